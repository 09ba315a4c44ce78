//! Video files: how many frames they hold, and decoding from any one of them exactly.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};
use std::sync::Arc;

use hullcut_scene::Photo;
use hullcut_spec::Failure;
use hullcut_spec::layout::VIDEO_EXTENSIONS;
use image::metadata::Orientation;
use serde::{Deserialize, Serialize};

use super::ffmpeg::{Tool, ffmpeg, ffprobe, guarded_input};
use super::sequence::check_frame_count;
use crate::{CaptureFile, ImageHeader, limits};

/// Streams without an index are searched by decoding time, which runs ahead of showing time.
const UNINDEXED_SEEK_MARGIN_S: f64 = 1.0;

impl CaptureFile {
    /// Whether its extension is that of a video that can be read.
    pub(crate) fn is_video(&self) -> bool {
        VIDEO_EXTENSIONS.contains(&self.extension().as_str())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct VideoIndex {
    size: (usize, usize),
    /// Anticlockwise, as a player would turn the stored picture.
    rotation_deg: i32,
    pub(super) frames_per_second: Option<f64>,
    /// When each frame shows.
    times_s: Vec<Option<f64>>,
    /// Where decoding can begin, ascending.
    key_times_s: Vec<f64>,
    seek_margin_s: f64,
}

/// What has been learned of a take's videos, by file name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct VideoIndexes(BTreeMap<String, VideoIndex>);

impl<'a> FromIterator<&'a Video> for VideoIndexes {
    fn from_iter<I: IntoIterator<Item = &'a Video>>(videos: I) -> Self {
        Self(
            videos
                .into_iter()
                .map(|video| (video.file.name.clone(), (*video.index).clone()))
                .collect(),
        )
    }
}

#[derive(Clone, Debug)]
pub(super) struct Video {
    pub(super) file: CaptureFile,
    pub(super) index: Arc<VideoIndex>,
}

impl Video {
    pub(super) fn open(file: &CaptureFile, known: &VideoIndexes) -> Result<Self, Failure> {
        // This refuses pipes and devices, on which ffmpeg would wait for ever.
        file.open()?;
        let index = known.0.get(&file.name).cloned().map_or_else(|| index(file), Ok)?;
        Ok(Self { file: file.clone(), index: Arc::new(index) })
    }

    pub(super) fn frame_count(&self) -> usize {
        self.index.times_s.len()
    }

    pub(super) fn header(&self) -> ImageHeader {
        let orientation = match self.index.rotation_deg.rem_euclid(360) {
            90 => Orientation::Rotate270,
            180 => Orientation::Rotate180,
            270 => Orientation::Rotate90,
            _ => Orientation::NoTransforms,
        };
        ImageHeader { orientation, ..ImageHeader::of_size(self.index.size) }
    }

    /// Whether a new decoder can reach `frame` without decoding from the start.
    pub(super) fn can_seek_to(&self, frame: usize) -> bool {
        self.index.seek_to(frame).is_some()
    }

    /// A decoder of every `stride`th frame from `frame` on.
    pub(super) fn decode_from(&self, frame: usize, stride: usize) -> Result<Decoder, Failure> {
        let mut command = ffmpeg();
        // Cameras are decoded side by side, so more threads would only add memory.
        command.args([
            "-nostdin",
            "-xerror",
            "-threads",
            "1",
            "-filter_threads",
            "1",
            "-noautorotate",
        ]);
        let seek = self.index.seek_to(frame);
        if let Some((key_s, _)) = seek {
            command.args([
                "-copyts",
                "-seek_timestamp",
                "1",
                "-noaccurate_seek",
                "-ss",
                &format!("{key_s:.6}"),
            ]);
        }
        command.args(guarded_input(&self.file.resolved_path()?));
        let start =
            seek.map_or(format!("gte(n\\,{frame})"), |(_, cut_s)| format!("gte(t\\,{cut_s:.6})"));
        let select = format!("select={start},select=not(mod(n\\,{stride})),");
        // Restamping at the output's own rate passes each frame exactly once, in any version of ffmpeg.
        command.args(["-map", "0:V:0", "-vf", &format!("{select}settb=1/25,setpts=N"), "-r", "25"]);
        command.args(["-threads", "1"]);
        command.args(["-sws_flags", "bilinear+full_chroma_int+accurate_rnd"]);
        command.args(["-pix_fmt", "rgb24", "-f", "rawvideo", "pipe:1"]);
        Ok(Decoder { video: self.clone(), tool: Tool::start(&mut command)?, next: frame, stride })
    }
}

impl VideoIndex {
    /// Where to seek, and the time between `frame` and the one before.
    fn seek_to(&self, frame: usize) -> Option<(f64, f64)> {
        let (before_s, at_s) = (self.times_s[frame.checked_sub(1)?]?, self.times_s[frame]?);
        let cut_s = (before_s + at_s) / 2.0;
        let (earlier, later) = self.times_s.split_at(frame);
        let splits = earlier.iter().flatten().all(|&time_s| time_s < cut_s)
            && later.iter().flatten().all(|&time_s| time_s > cut_s);
        let key_s = self.key_times_s.iter().rfind(|&&key_s| key_s <= at_s)? - self.seek_margin_s;
        (splits && key_s > self.key_times_s[0]).then_some((key_s, cut_s))
    }
}

fn index(file: &CaptureFile) -> Result<VideoIndex, Failure> {
    let mut index = probe(file, "packet=pts_time,flags")?;
    if index.times_s.contains(&None) {
        // Such containers also hold packets that show nothing, so only decoding gives the count.
        index = probe(file, "frame=best_effort_timestamp_time,key_frame")?;
    } else {
        index.times_s.sort_by(|a, b| a.unwrap_or(0.0).total_cmp(&b.unwrap_or(0.0)));
    }
    index.key_times_s.sort_by(f64::total_cmp);
    if index.times_s.is_empty() || index.size.0 == 0 || index.size.1 == 0 {
        return Err(damaged(file, "it holds no pictures"));
    }
    limits::check_image_size(&file.name, index.size)?;
    Ok(index)
}

fn probe(file: &CaptureFile, per_frame: &str) -> Result<VideoIndex, Failure> {
    let entries = format!(
        "{per_frame}:stream=width,height,avg_frame_rate:stream_side_data=rotation:format=format_name"
    );
    let mut command = ffprobe();
    command.args(["-select_streams", "V:0", "-of", "compact", "-show_entries", &entries]);
    let mut tool = Tool::start(command.args(guarded_input(&file.resolved_path()?)))?;
    let mut index = VideoIndex::default();
    for line in BufReader::new(tool.output()).lines() {
        index.read_line(&line.map_err(|cause| file.unreadable(cause))?);
        check_frame_count(file, index.times_s.len())?;
    }
    tool.finish().map_err(|cause| damaged(file, &cause))?;
    Ok(index)
}

impl VideoIndex {
    /// A line of ffprobe's compact output is `section|name=value|…`.
    fn read_line(&mut self, line: &str) {
        let field = |name: &str| {
            line.split('|').find_map(|field| field.strip_prefix(name)?.strip_prefix('='))
        };
        let number =
            |name: &str| field(name)?.parse::<f64>().ok().filter(|value| value.is_finite());
        match line.split('|').next() {
            Some("packet" | "frame") => {
                let flags = field("flags").unwrap_or_default();
                let time_s = number("pts_time").or(number("best_effort_timestamp_time"));
                // An edit list marks the packets that are decoded but not shown.
                if !flags.contains('D') {
                    self.times_s.push(time_s);
                }
                self.key_times_s.extend(
                    time_s.filter(|_| flags.contains('K') || field("key_frame") == Some("1")),
                );
            }
            Some("format") if field("format_name").is_some_and(|name| name.starts_with("mpeg")) => {
                self.seek_margin_s = UNINDEXED_SEEK_MARGIN_S;
            }
            _ => {}
        }
        if let Some((width, height)) = number("width").zip(number("height")) {
            self.size = (width as usize, height as usize);
            let ratio = field("avg_frame_rate").and_then(|rate| rate.split_once('/'));
            let rate = ratio.and_then(|(frames, seconds)| {
                Some(frames.parse::<f64>().ok()? / seconds.parse::<f64>().ok()?)
            });
            self.frames_per_second = rate.filter(|rate| rate.is_normal());
        }
        // Some versions put the side data's own name before the field's.
        let rotation =
            line.split_once("rotation=").and_then(|(_, rest)| rest.split('|').next()?.parse().ok());
        self.rotation_deg = rotation.unwrap_or(self.rotation_deg);
    }
}

fn damaged(file: &CaptureFile, cause: &str) -> Failure {
    file.invalid(format!(
        "is damaged, or is not a plain video file ({cause}); copy it again, or save it as MP4"
    ))
}

/// Gives a video's frames in order.
pub(super) struct Decoder {
    video: Video,
    tool: Tool,
    /// The number of the frame that comes next.
    next: usize,
    stride: usize,
}

impl Decoder {
    /// How many frames would be passed over before `frame`, if it is still to come.
    pub(super) fn distance_to(&self, frame: usize) -> Option<usize> {
        frame.checked_sub(self.next)
    }

    pub(super) fn keeps_step_with(&self, frame: usize) -> bool {
        frame % self.stride == self.next % self.stride
    }

    /// Reads on to `frame`, which must keep step and still be to come.
    pub(super) fn read(&mut self, frame: usize) -> Result<Photo, Failure> {
        let (width, height) = self.video.index.size;
        let mut photo = Photo::filled(width, height, [0; 3]);
        while self.next <= frame {
            if self.tool.output().read_exact(photo.pixels_mut().as_flattened_mut()).is_err() {
                let cause = self.tool.finish().err().unwrap_or_else(|| "it ends early".to_owned());
                return Err(damaged(&self.video.file, &format!("at frame {}: {cause}", self.next)));
            }
            self.next += self.stride;
        }
        Ok(photo)
    }
}
