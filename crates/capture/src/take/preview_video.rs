//! Writing a preview as H.264 in MP4, which browsers and players all show.

use std::io::Write;
use std::path::{Path, PathBuf};

use hullcut_scene::Photo;
use hullcut_spec::{Failure, FailureKind};

use super::ffmpeg::{Tool, ffmpeg, file_url};

/// A preview should cost little beside the masks, and one thread keeps its bytes the same everywhere.
const ENCODER: [&str; 10] = [
    "-c:v",
    "libx264",
    "-preset",
    "ultrafast",
    "-crf",
    "24",
    "-threads",
    "1",
    "-pix_fmt",
    "yuv420p",
];
/// With its index first, so that a browser can play it as it arrives.
const CONTAINER: [&str; 5] = ["-movflags", "+faststart", "-f", "mp4", "-y"];
/// H.264 needs even sides.
const PAD_TO_EVEN: &str = "pad=ceil(iw/2)*2:ceil(ih/2)*2";

pub struct VideoWriter {
    tool: Tool,
}

impl VideoWriter {
    pub fn create(
        path: &Path,
        (width, height): (usize, usize),
        frames_per_second: f64,
    ) -> Result<Self, Failure> {
        let mut command = ffmpeg();
        command.args(["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", &format!("{width}x{height}")]);
        command.args([
            "-r",
            &frames_per_second.to_string(),
            "-i",
            "pipe:0",
            "-filter_threads",
            "1",
            "-vf",
            PAD_TO_EVEN,
        ]);
        command.args(ENCODER).args(CONTAINER).arg(file_url(path));
        Ok(Self { tool: Tool::start(&mut command)? })
    }

    /// Every picture has the size that was given at the start.
    pub fn write(&mut self, picture: &Photo) -> Result<(), Failure> {
        let written = self.tool.input().write_all(picture.pixels().as_flattened());
        written.map_err(|cause| not_written(self.tool.finish().err().unwrap_or(cause.to_string())))
    }

    pub fn finish(mut self) -> Result<(), Failure> {
        self.tool.finish().map_err(not_written)
    }
}

/// Joins videos from [`VideoWriter`] end to end, without encoding them again.
pub fn join_videos(parts: &[PathBuf], path: &Path) -> Result<(), Failure> {
    if let [only] = parts {
        return std::fs::copy(only, path).map(drop).map_err(|cause| not_written(cause.to_string()));
    }
    let mut command = ffmpeg();
    command.args([
        "-protocol_whitelist",
        "file,pipe",
        "-f",
        "concat",
        "-safe",
        "0",
        "-i",
        "pipe:0",
    ]);
    command.args(["-c", "copy"]).args(CONTAINER).arg(file_url(path));
    let mut tool = Tool::start(&mut command)?;
    let listed = parts.iter().try_for_each(|part| {
        let url = file_url(&std::path::absolute(part)?);
        writeln!(tool.input(), "file '{}'", url.to_string_lossy().replace('\'', r"'\''"))
    });
    tool.finish().and(listed.map_err(|cause| cause.to_string())).map_err(not_written)
}

fn not_written(cause: String) -> Failure {
    FailureKind::Io.because(format!("ffmpeg could not write the preview video ({cause})"))
}
