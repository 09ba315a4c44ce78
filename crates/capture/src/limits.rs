//! The largest input that is read. Each limit is checked before the memory for it is taken.

use hullcut_spec::{Failure, FailureKind};

pub(crate) const VIEWS: usize = 5_000;
/// Above the 200 MP of the largest phone sensors and the 151 MP of medium format.
pub(crate) const PIXELS_PER_IMAGE: usize = 256_000_000;
/// JPEG's own limit.
pub(crate) const IMAGE_SIDE_PX: usize = 65_535;
/// For one camera.
pub(crate) const FRAMES: usize = 2_000_000;
/// For a calibration file that is parsed whole. COLMAP's lists of keypoints are streamed.
pub(crate) const CALIBRATION_BYTES: u64 = 128 << 20;
/// How deep the folders of a capture are followed, which also ends a loop of links.
pub(crate) const FOLDER_DEPTH: usize = 8;

/// `owner` is the file or camera that claims the size.
pub(crate) fn check_image_size(
    owner: &str,
    (width, height): (usize, usize),
) -> Result<(), Failure> {
    if width.max(height) > IMAGE_SIDE_PX || width * height > PIXELS_PER_IMAGE {
        return Err(FailureKind::LimitExceeded.because(format!(
            "{owner}: {width}x{height} pixels is past the limit of {} MP and {IMAGE_SIDE_PX} a \
             side; reduce the images",
            PIXELS_PER_IMAGE / 1_000_000
        )));
    }
    Ok(())
}

pub(crate) fn check_view_count(owner: &str, count: usize) -> Result<(), Failure> {
    if count > VIEWS {
        return Err(FailureKind::LimitExceeded.because(format!(
            "{owner}: {count} views is past the limit of {VIEWS}; split the capture"
        )));
    }
    Ok(())
}
