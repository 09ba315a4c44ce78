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
pub const DEPTH_FOLDER: &str = "depth";
/// Strokes, and another program's masks.
pub const CORRECTION_FOLDERS: [&str; 2] = ["hints", "priors"];
/// The empty stage, as photos and as clips.
pub const PLATE_FOLDERS: [&str; 2] = ["plates", "plate-videos"];
/// Where COLMAP keeps its models.
pub const COLMAP_FOLDER: &str = "sparse";
/// Besides hidden files, what file managers and file servers leave in a folder.
const LITTER: [&str; 5] = ["thumbs.db", "desktop.ini", "__macosx", "@eadir", "lost+found"];

pub const IMAGE_EXTENSIONS: [&str; 11] =
    ["jpg", "jpeg", "jpe", "png", "tif", "tiff", "webp", "ppm", "pgm", "pnm", "exr"];
pub const VIDEO_EXTENSIONS: [&str; 11] =
    ["mp4", "m4v", "mov", "mkv", "webm", "avi", "mts", "m2ts", "ts", "mpg", "mxf"];
pub const CALIBRATION_EXTENSIONS: [&str; 13] = [
    "json",
    "xml",
    "xmp",
    "yml",
    "yaml",
    "toml",
    "sfm",
    "bin",
    "txt",
    "csv",
    "pa",
    "p",
    "projmatrix",
];

/// A result's [`Report`](crate::Report).
pub const REPORT_FILE: &str = "report.json";

/// Names are compared in any letter case, as the readers do.
pub fn is_one_of(name: &str, names: &[&str]) -> bool {
    names.iter().any(|known| known.eq_ignore_ascii_case(name))
}

pub fn has_extension(path: &str, extensions: &[&str]) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| is_one_of(extension, extensions))
}

/// Whether the readers pass over a file or folder of this name.
pub fn is_litter(name: &str) -> bool {
    name.starts_with('.') || is_one_of(name, &LITTER)
}

/// Whether a capture's subfolder of this name holds what the cameras recorded of the subject.
pub fn is_recording_folder(name: &str) -> bool {
    let lists = [&PHOTO_FOLDERS[..], &FRAME_FOLDERS, &VIDEO_FOLDERS, &[DEPTH_FOLDER]];
    lists.iter().any(|names| is_one_of(name, names))
}

pub fn is_image_or_video(path: &str) -> bool {
    has_extension(path, &IMAGE_EXTENSIONS) || has_extension(path, &VIDEO_EXTENSIONS)
}
