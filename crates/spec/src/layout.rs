//! The names in captures and results, for the services that go by names alone as well as the readers.

/// Where a still's photos are kept, in order of preference. A data set may ship only reduced copies.
pub const PHOTO_FOLDERS: [&str; 11] = [
    "images",
    "image",
    "imgs",
    "photos",
    "rgb",
    "color",
    "visualize",
    "input",
    "images_2",
    "images_4",
    "images_8",
];
/// Where a take's numbered images are kept: ours, then Panoptic's.
pub const FRAME_FOLDERS: [&str; 2] = ["frames", "hdImgs"];
/// Where a take's videos are kept: ours, then Panoptic's.
pub const VIDEO_FOLDERS: [&str; 2] = ["videos", "hdVideos"];

pub const IMAGE_EXTENSIONS: [&str; 11] =
    ["jpg", "jpeg", "jpe", "png", "tif", "tiff", "webp", "ppm", "pgm", "pnm", "exr"];
pub const VIDEO_EXTENSIONS: [&str; 11] =
    ["mp4", "m4v", "mov", "mkv", "webm", "avi", "mts", "m2ts", "ts", "mpg", "mxf"];

/// A result's [`Report`](crate::Report).
pub const REPORT_FILE: &str = "report.json";
