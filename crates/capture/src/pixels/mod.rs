//! Image files, to and from rasters in their stored pixel order.

mod decode;
mod encode;
mod float;
mod header;
mod jpeg;

pub use decode::{DepthScale, read_mask};
pub(crate) use encode::{PHOTO_QUALITY, cannot_write, encode_grey_png, encode_png};
pub use encode::{encode_jpeg, encode_rgb_png, write_depth, write_file, write_mask, write_photo};
pub use header::ImageHeader;
pub(crate) use header::{Size, UNREAD_EXTENSIONS, is_reduction, resized, transposed};
