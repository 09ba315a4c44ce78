//! What an image says of itself before its pixels, and how sizes relate. A file's format is told by
//! its content.

use std::fmt::Display;
use std::fs::File;
use std::io::BufReader;

use hullcut_scene::Raster;
use hullcut_spec::Failure;
use hullcut_spec::layout::IMAGE_EXTENSIONS;
use image::metadata::Orientation;
use image::{ImageDecoder, ImageFormat, ImageReader};

use super::{float, jpeg};
use crate::{CaptureFile, limits};

/// Width and height in pixels.
pub(crate) type Size = (usize, usize);

/// Photos that are refused by name: four other formats, and then camera RAW.
pub(crate) const UNREAD_EXTENSIONS: [&str; 21] = [
    "avif", "bmp", "heic", "heif", "3fr", "arw", "cr2", "cr3", "crw", "dng", "fff", "iiq", "nef",
    "nrw", "orf", "pef", "raf", "raw", "rw2", "srw", "x3f",
];
const FIRST_RAW: usize = 4;
/// Four channels of 32-bit floats.
pub(super) const MOST_BYTES: usize = 16 * limits::PIXELS_PER_IMAGE;

/// Of an image or a video.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ImageHeader {
    /// As stored.
    pub size: Size,
    /// What a viewer does to the stored pixels to show them.
    pub orientation: Orientation,
}

impl ImageHeader {
    /// The header of something that is shown as it is stored.
    pub(crate) fn of_size(size: Size) -> Self {
        Self { size, orientation: Orientation::NoTransforms }
    }

    /// As a viewer shows it.
    pub(crate) fn upright_size(self) -> Size {
        use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
        match self.orientation {
            Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH => transposed(self.size),
            _ => self.size,
        }
    }

    /// The quarter turns that take the stored pixels upright.
    pub(crate) fn clockwise_turns(self, file: &CaptureFile) -> Result<usize, Failure> {
        match self.orientation {
            Orientation::NoTransforms => Ok(0),
            Orientation::Rotate90 => Ok(1),
            Orientation::Rotate180 => Ok(2),
            Orientation::Rotate270 => Ok(3),
            _ => Err(file.invalid("is mirrored by its EXIF orientation; save it as it is shown")),
        }
    }
}

impl CaptureFile {
    /// Whether its extension is that of an image that can be read.
    pub fn is_image(&self) -> bool {
        IMAGE_EXTENSIONS.contains(&self.extension().as_str())
    }

    /// Fails for an image past the limits.
    pub fn read_header(&self) -> Result<ImageHeader, Failure> {
        let reader = self.reader()?;
        let header = match reader.format() {
            Some(ImageFormat::Jpeg) => jpeg::header(reader.into_inner()).map_err(self.damaged())?,
            Some(ImageFormat::OpenExr) => {
                ImageHeader::of_size(float::exr_size(reader.into_inner()).map_err(self.damaged())?)
            }
            Some(ImageFormat::Tiff) => {
                float::tiff_header(reader.into_inner()).map_err(self.damaged())?
            }
            _ => {
                let mut decoder = reader.into_decoder().map_err(self.damaged())?;
                let (width, height) = decoder.dimensions();
                let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
                ImageHeader { size: (width as usize, height as usize), orientation }
            }
        };
        limits::check_image_size(&self.name, header.size)?;
        if header.size.0 == 0 || header.size.1 == 0 {
            return Err(self.damaged()("it has no pixels"));
        }
        Ok(header)
    }

    pub(super) fn reader(&self) -> Result<ImageReader<BufReader<File>>, Failure> {
        // Most RAW files are TIFF inside, and would be read as their own thumbnails.
        let extension = self.extension();
        if let Some(place) = UNREAD_EXTENSIONS.iter().position(|&unread| unread == extension) {
            let kind =
                if place >= FIRST_RAW { "camera RAW".to_owned() } else { extension.to_uppercase() };
            return Err(
                self.invalid(format!("{kind} is not read; convert it to JPEG, PNG or TIFF"))
            );
        }
        let reader = ImageReader::new(BufReader::new(self.open()?)).with_guessed_format();
        let mut reader = reader.map_err(|cause| self.unreadable(cause))?;
        if reader.format().is_none() && extension.starts_with("tif") {
            // `image` reads BigTIFF, but does not know its signature.
            reader.set_format(ImageFormat::Tiff);
        }
        let mut limits = image::Limits::default();
        limits.max_alloc = Some(MOST_BYTES as u64);
        reader.limits(limits);
        Ok(reader)
    }

    pub(super) fn damaged<E: Display>(&self) -> impl Fn(E) -> Failure {
        |cause| {
            self.invalid(format!(
                "is cut short, damaged or not an image ({}); copy or export it again",
                cause.to_string().trim()
            ))
        }
    }
}

pub(crate) fn transposed((width, height): Size) -> Size {
    (height, width)
}

/// Whether one scale of at most 1, and rounding either way, takes `full` to `reduced`.
pub(crate) fn is_reduction(reduced: Size, full: Size) -> bool {
    let mismatch = (reduced.0 * full.1).abs_diff(reduced.1 * full.0);
    reduced == full || reduced.0 < full.0 && reduced.1 < full.1 && mismatch < full.0 + full.1
}

/// By the nearest pixel, which invents no depths and no labels.
pub(crate) fn resized<T: Copy>(raster: &Raster<T>, (width, height): Size) -> Raster<T> {
    let nearest = |index: usize, new: usize, old: usize| (2 * index + 1) * old / (2 * new);
    let columns: Vec<usize> = (0..width).map(|x| nearest(x, width, raster.width())).collect();
    let rows: Vec<&[T]> =
        (0..height).map(|y| raster.row(nearest(y, height, raster.height()))).collect();
    Raster::from_fn(width, height, |x, y| rows[y][columns[x]])
}
