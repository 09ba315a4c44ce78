//! Cameras and rasters: the vocabulary that all pixel code shares.
//!
//! Axes are OpenCV's (x right, y down, z forward) and pixel centres lie at whole numbers.

mod camera;
mod colour;
mod components;
mod distance;
mod filter;
mod lens;
mod outliner;
mod quantile;
mod raster;
mod rect;
mod resample;
mod view;

pub use camera::{Camera, CameraError, Intrinsics};
pub use colour::squared_distance;
pub use components::Component;
pub use distance::{distance_to_px, signed_distance_px};
pub use filter::box_blur;
pub use lens::Lens;
pub use outliner::{Click, Impression, Outliner, PROPOSALS, Prompt, Proposal};
pub use quantile::{median, quantile};
pub use raster::{DepthMap, Mask, Photo, Raster, Rgb, SUBJECT};
pub use rect::Rect;
pub use view::{Hint, Plate, View};
