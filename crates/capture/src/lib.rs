//! Reading captures, and writing masks and exports.
//!
//! Every convention is converted once, here at the edge: what leaves this crate has OpenCV's axes,
//! pixel centres at whole numbers, and each photo's stored pixel order.

mod calibration;
mod capture;
mod checks;
mod export;
mod file;
mod folder;
mod limits;
mod media;
mod names;
mod picture;
mod pixels;
mod result_dir;
mod source;
mod take;

pub use calibration::{CalibratedCamera, Calibration, rig_camera, write_rig};
pub use capture::{Capture, Fault};
pub use checks::{PoseDoubt, check_depth_scale, lens_doubts, pose_doubts};
pub use export::{CocoObject, Exporter, LoadObjects, Masked, change_margin};
pub use file::CaptureFile;
pub use folder::Folder;
pub use picture::{DrawnCamera, PreviewTile, contact_sheet, draw_rig, plan_axes, shaded_depth};
pub(crate) use pixels::encode_grey_png;
pub use pixels::{
    DepthScale, ImageHeader, encode_jpeg, encode_rgb_png, read_mask, write_depth, write_file,
    write_mask, write_photo,
};
pub use result_dir::{MANIFEST, ResultDir, raster_path};
pub use source::Source;
pub use take::{Reel, ReelReader, Take, VideoIndexes, VideoWriter, join_videos};
