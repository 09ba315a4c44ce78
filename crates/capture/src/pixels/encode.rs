//! Encoding masks, photos and depth.

use std::fs;
use std::io;
use std::path::Path;

use hullcut_scene::{DepthMap, Mask, Photo};
use hullcut_spec::{Failure, FailureKind};
use jpeg_encoder::SamplingFactor;
use png::{BitDepth, ColorType, Compression, Filter};

/// High enough that a written capture's edges are those of the original.
pub(crate) const PHOTO_QUALITY: u8 = 95;
const MILLIMETRES_PER_METRE: f32 = 1000.0;

/// An 8-bit grey PNG of a mask, a matte or labels.
pub(crate) fn encode_grey_png(mask: &Mask) -> Vec<u8> {
    // Most rows of a mask repeat the one above, and the fast deflate packs only runs of zeros.
    encode_png(mask.pixels(), mask.size(), ColorType::Grayscale, BitDepth::Eight, Filter::Up)
}

pub fn encode_rgb_png(photo: &Photo) -> Vec<u8> {
    let samples = photo.pixels().as_flattened();
    encode_png(samples, photo.size(), ColorType::Rgb, BitDepth::Eight, Filter::Paeth)
}

/// `quality` runs from 1 to 100.
///
/// # Panics
/// If the photo is empty or has a side longer than JPEG allows, as none read from a capture has.
pub fn encode_jpeg(photo: &Photo, quality: u8) -> Vec<u8> {
    let (mut bytes, (width, height)) = (Vec::new(), photo.size());
    let mut encoder = jpeg_encoder::Encoder::new(&mut bytes, quality);
    // Halving the colour would blur outlines one pixel wide.
    encoder.set_sampling_factor(SamplingFactor::R_4_4_4);
    encoder
        .encode(
            photo.pixels().as_flattened(),
            width as u16,
            height as u16,
            jpeg_encoder::ColorType::Rgb,
        )
        .expect("the size is one that JPEG allows");
    bytes
}

pub(crate) fn encode_png(
    samples: &[u8],
    (width, height): (usize, usize),
    colour: ColorType,
    depth: BitDepth,
    filter: Filter,
) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, height as u32);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    encoder.set_compression(Compression::Fast);
    encoder.set_filter(filter);
    encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(samples).and_then(|()| writer.finish()))
        .expect("the samples fill the image, and memory takes all writes");
    bytes
}

/// Writes an 8-bit grey PNG, and any folders above it.
pub fn write_mask(path: &Path, mask: &Mask) -> Result<(), Failure> {
    write_file(path, &encode_grey_png(mask))
}

/// Writes a PNG if `path` ends in `.png` and else a JPEG, and any folders above it.
pub fn write_photo(path: &Path, photo: &Photo) -> Result<(), Failure> {
    let is_png = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
    write_file(
        path,
        &if is_png { encode_rgb_png(photo) } else { encode_jpeg(photo, PHOTO_QUALITY) },
    )
}

/// Writes depth in metres as a 16-bit PNG in millimetres. What lies too far becomes no reading.
pub fn write_depth(path: &Path, depth_m: &DepthMap) -> Result<(), Failure> {
    let samples = depth_m.map(|metres| {
        let millimetres = (metres * MILLIMETRES_PER_METRE).round() as u32;
        u16::try_from(millimetres).unwrap_or(0).to_be_bytes()
    });
    let (samples, size) = (samples.pixels().as_flattened(), samples.size());
    let bytes = encode_png(samples, size, ColorType::Grayscale, BitDepth::Sixteen, Filter::Paeth);
    write_file(path, &bytes)
}

/// Writes any file, and any folders above it.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let folders = path.parent().map_or(Ok(()), fs::create_dir_all);
    folders.and_then(|()| fs::write(path, bytes)).map_err(cannot_write(path))
}

pub(crate) fn cannot_write(path: &Path) -> impl Fn(io::Error) -> Failure {
    move |cause| {
        FailureKind::Io.because(format!(
            "{}: cannot be written ({cause}); check the free space and the permissions",
            path.display()
        ))
    }
}
