//! Decoding photos, depth, masks and strokes.

use std::io::Read;
use std::path::Path;

use hullcut_scene::{DepthMap, Hint, Mask, Photo, Raster};
use hullcut_spec::Failure;
use image::{DynamicImage, ImageFormat, RgbImage};

use super::{Size, float, jpeg};
use crate::CaptureFile;

/// How far green or red must lead the other channels to be a stroke. It admits any painting
/// program's green or red, and no grey.
const STROKE_LEAD: u8 = 64;
/// Machine-vision cameras store their 12 bits in the low end of 16, which would read as black.
const TWELVE_BITS: u16 = 1 << 12;
/// Renderers give the sky a depth of 1e10 or infinity.
const FURTHEST_READING: f32 = 1e9;

/// The length, in the rig's units, of a value of 1 in a depth image of each kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DepthScale {
    pub integer: f64,
    pub float: f64,
}

impl Default for DepthScale {
    /// For a rig in metres: whole millimetres, or metres.
    fn default() -> Self {
        Self { integer: 1e-3, float: 1.0 }
    }
}

/// A mask or label image outside any capture, with its values as stored.
pub fn read_mask(path: &Path) -> Result<Mask, Failure> {
    CaptureFile::at(path).read_mask()
}

impl CaptureFile {
    /// Grey becomes RGB, 16 bits become 8, floats are taken as linear light, and alpha is dropped.
    pub fn read_photo(&self) -> Result<Photo, Failure> {
        self.read_photo_of(|| true)
    }

    /// A 16-bit image that could hold only 12 bits is taken so if its camera `has_twelve_bits`.
    pub(crate) fn read_photo_of(
        &self,
        has_twelve_bits: impl Fn() -> bool,
    ) -> Result<Photo, Failure> {
        let (size, reader) = (self.read_header()?.size, self.reader()?);
        match reader.format() {
            Some(ImageFormat::Jpeg) => {
                let mut bytes = Vec::new();
                self.open()?.read_to_end(&mut bytes).map_err(|cause| self.unreadable(cause))?;
                // Some cameras leave out the end marker. Rows that are missing are still noticed.
                bytes.extend(jpeg::END_MARKER);
                jpeg::decode(&bytes, size).map_err(self.damaged())
            }
            Some(ImageFormat::OpenExr) => {
                let channels =
                    float::Channels::read(reader.into_inner()).map_err(self.damaged())?;
                let colour = channels.colour().ok_or("it has no R, G and B channels");
                let [red, green, blue] = colour.map_err(self.damaged())?;
                let pixels = red.into_iter().zip(green).zip(blue);
                self.raster(size, pixels.map(|((r, g), b)| [r, g, b].map(srgb_from_linear)))
            }
            _ => {
                let levels = eight_bit_rgb(self.decode()?, has_twelve_bits);
                self.raster(size, levels.as_chunks().0.iter().copied())
            }
        }
    }

    pub(crate) fn fits_twelve_bits(&self) -> bool {
        self.decode().is_ok_and(|image| fit_twelve_bits(&image.into_rgb16()))
    }

    pub fn read_depth(&self, scale: DepthScale) -> Result<DepthMap, Failure> {
        let (size, reader) = (self.read_header()?.size, self.reader()?);
        let from_float = |value: f32| match value > 0.0 && value < FURTHEST_READING {
            true => value * scale.float as f32,
            false => 0.0,
        };
        // The largest value is what a sensor or a conversion gives when out of range.
        let from_integer = |&value: &u16| match value {
            u16::MAX => 0.0,
            _ => f32::from(value) * scale.integer as f32,
        };
        if reader.format() == Some(ImageFormat::OpenExr) {
            let channels = float::Channels::read(reader.into_inner()).map_err(self.damaged())?;
            let depth = channels.depth().ok_or("it has no Z channel").map_err(self.damaged())?;
            return self.raster(size, depth.into_iter().map(from_float));
        }
        match self.decode()? {
            DynamicImage::ImageRgb32F(depth) => {
                self.raster(size, depth.pixels().map(|rgb| from_float(rgb[0])))
            }
            DynamicImage::ImageLuma16(depth) => self.raster(size, depth.iter().map(from_integer)),
            _ => Err(self
                .invalid("is not a depth image; save depth as 16-bit grey PNG or TIFF, or as EXR")),
        }
    }

    /// Whether a depth image's values are floats.
    pub(crate) fn holds_floats(&self) -> bool {
        !matches!(self.decode(), Ok(DynamicImage::ImageLuma16(_)))
    }

    /// The alpha channel of a cut-out, or else the grey level.
    pub fn read_mask(&self) -> Result<Mask, Failure> {
        let image = self.decode()?;
        let size = (image.width() as usize, image.height() as usize);
        match image {
            DynamicImage::ImageLuma16(ids) if ids.iter().all(|&id| id <= u8::MAX.into()) => {
                self.raster(size, ids.iter().map(|&id| id as u8))
            }
            _ if image.color().has_alpha() => {
                let image = image.into_luma_alpha8();
                let pixels = image.as_chunks::<2>().0;
                let is_cut_out = pixels.iter().any(|&[_, alpha]| alpha < u8::MAX);
                self.raster(size, pixels.iter().map(|pixel| pixel[usize::from(is_cut_out)]))
            }
            _ => self.raster(size, image.into_luma8().into_raw().into_iter()),
        }
    }

    /// Green strokes mark the subject and red ones the background.
    pub(crate) fn read_hints(&self) -> Result<Raster<Hint>, Failure> {
        let image = self.decode()?.into_rgba8();
        let hints = image.as_chunks().0.iter().map(|&[red, green, blue, alpha]| {
            let leads = |one: u8, other: u8| one.saturating_sub(other.max(blue)) >= STROKE_LEAD;
            match (alpha > u8::MAX / 4, leads(green, red), leads(red, green)) {
                (true, true, _) => Hint::Subject,
                (true, _, true) => Hint::Background,
                _ => Hint::None,
            }
        });
        self.raster((image.width() as usize, image.height() as usize), hints)
    }

    fn decode(&self) -> Result<DynamicImage, Failure> {
        let ((width, height), reader) = (self.read_header()?.size, self.reader()?);
        if reader.format() == Some(ImageFormat::Tiff)
            && let Some(image) =
                float::unusual_tiff(self.reader()?.into_inner()).map_err(self.damaged())?
        {
            return Ok(image);
        }
        if !matches!(reader.format(), Some(ImageFormat::Jpeg | ImageFormat::OpenExr)) {
            return reader.decode().map_err(self.damaged());
        }
        let bytes = self.read_photo()?.into_pixels().into_flattened();
        let image = RgbImage::from_raw(width as u32, height as u32, bytes);
        image.map(DynamicImage::from).ok_or("it changed while being read").map_err(self.damaged())
    }

    fn raster<T>(
        &self,
        (width, height): Size,
        pixels: impl Iterator<Item = T>,
    ) -> Result<Raster<T>, Failure> {
        let pixels: Vec<T> = pixels.collect();
        if pixels.len() != width * height {
            return Err(self.damaged()("its pixels do not fill it"));
        }
        Ok(Raster::from_pixels(width, height, pixels))
    }
}

fn fit_twelve_bits(levels: &[u16]) -> bool {
    levels.iter().all(|&level| level < TWELVE_BITS)
}

fn eight_bit_rgb(image: DynamicImage, has_twelve_bits: impl Fn() -> bool) -> Vec<u8> {
    match image.color().bytes_per_pixel() / image.color().channel_count() {
        1 => image.into_rgb8().into_raw(),
        2 => {
            let levels = image.into_rgb16();
            let shift = if fit_twelve_bits(&levels) && has_twelve_bits() { 4 } else { 8 };
            levels.iter().map(|level| (level >> shift) as u8).collect()
        }
        _ => image.into_rgb32f().iter().map(|&light| srgb_from_linear(light)).collect(),
    }
}

/// The transfer curve of IEC 61966-2-1.
fn srgb_from_linear(light: f32) -> u8 {
    let level =
        if light <= 0.003_130_8 { 12.92 * light } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 };
    (level * 255.0 + 0.5) as u8
}
