//! What a browser needs to review a result.
//!
//! ```text
//! review.json                        the cameras, in the report's order
//! FRAME/photos/VIEW.jpg              at full size, in stored pixel order, with no EXIF
//! FRAME/outlines/VIEW.json           [{"id", "path"}]
//! FRAME/thumbnails/VIEW.jpg
//! FRAME/thumbnail-outlines.json      the same for every view's thumbnail
//! ```
//!
//! `VIEW` is a view's index in the report, and a still's `FRAME` is 0. A long take would fill the
//! store with pictures that nobody looks at, so a take is reviewed in parts, as they are asked for.

mod outline;
mod recording;

use std::fs;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use hullcut_capture::{Capture, Take, encode_jpeg, raster_path, read_mask, write_file};
use hullcut_scene::{Camera, Mask, Photo};
use hullcut_spec::layout::REPORT_FILE;
use hullcut_spec::{Failure, FailureKind, Progress, Report, Stage};
use rayon::prelude::*;
use serde::Serialize;

use self::recording::{Recording, recordings_of};
use crate::Job;

/// Frame `n` is in part `n / FRAMES_PER_PART`, as the API promises: about a second of video.
pub const FRAMES_PER_PART: usize = 25;
/// Sharp in a grid's tile on a dense screen.
const THUMBNAIL_SIDE_PX: usize = 640;
const THUMBNAIL_QUALITY: u8 = 80;
/// Edges are judged at several times full size, where a lower quality rings.
const PHOTO_QUALITY: u8 = 92;

#[derive(Serialize)]
struct Index<'a> {
    cameras: Vec<IndexedCamera<'a>>,
}

#[derive(Serialize)]
struct IndexedCamera<'a> {
    name: &'a str,
    thumbnail_factor: usize,
    /// Seen from above.
    position: [f64; 2],
    direction: [f64; 2],
}

#[derive(Serialize)]
struct Outline {
    /// A still's subject has none.
    id: Option<u8>,
    path: String,
}

/// Whether [`review`] reads the file at `path` in a result that is a take's, or else a still's.
pub fn review_reads(path: &str, is_take: bool, part: usize) -> bool {
    let labelled_frame = || -> Option<usize> {
        path.strip_prefix("labels/")?.strip_suffix(".png")?.rsplit('/').next()?.parse().ok()
    };
    path == REPORT_FILE
        || !is_take && path.starts_with("masks/")
        || labelled_frame().is_some_and(|frame| frame / FRAMES_PER_PART == part)
}

/// Writes one part of the review of the result in `result_dir`. A still has only part 0.
pub fn review(job: Job, result_dir: &Path, part: usize, out_dir: &Path) -> Result<(), Failure> {
    let report = read_report(result_dir)?;
    let frames = frames_of(&report, part)?;
    let capture = Capture::open(job.capture_dir, &report.options.input, job.readable_dirs)?;
    let take = capture.is_take().then(|| Take::open(&capture, &report.options.take)).transpose()?;
    let recordings = recordings_of(&report, &capture, take.as_ref())?;

    let (done, total) = (AtomicU64::new(0), (recordings.len() * frames.len()) as u64);
    // A video decodes quickly only forwards, so each thread takes one camera through all the frames.
    let review_camera = |(view, &recording): (usize, &Recording)| {
        let mut read_photo = recording.photo_reader();
        let review_frame = |frame| {
            let name = &recording.camera().name;
            let mask = read_mask(&result_dir.join(match recording {
                Recording::Still(_) => raster_path("masks", name, None),
                Recording::Take(_) => raster_path("labels", name, Some(frame)),
            }))?;
            let dir = out_dir.join(frame.to_string());
            let outlines = write_view(&dir, view, &read_photo(frame)?, &mask, take.is_some())?;
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            job.checkpoint(Progress { stage: Stage::Export, done, total })?;
            Ok(outlines)
        };
        frames.clone().map(review_frame).collect::<Result<Vec<_>, Failure>>()
    };
    let by_camera: Result<Vec<_>, _> =
        recordings.par_iter().enumerate().map(review_camera).collect();
    let by_camera = by_camera?;

    for (index, frame) in frames.enumerate() {
        let sheet: Vec<_> = by_camera.iter().map(|outlines| &outlines[index]).collect();
        write_json(&out_dir.join(format!("{frame}/thumbnail-outlines.json")), &sheet)?;
    }
    let cameras: Vec<_> = recordings.iter().map(|recording| recording.camera().clone()).collect();
    write_json(&out_dir.join("review.json"), &index_of(&cameras))
}

fn read_report(result_dir: &Path) -> Result<Report, Failure> {
    let unreadable = |cause: &dyn std::fmt::Display| {
        FailureKind::Io.because(format!("{REPORT_FILE}: cannot be read ({cause}); rerun the job"))
    };
    let bytes = fs::read(result_dir.join(REPORT_FILE)).map_err(|cause| unreadable(&cause))?;
    serde_json::from_slice(&bytes).map_err(|cause| unreadable(&cause))
}

fn frames_of(report: &Report, part: usize) -> Result<Range<usize>, Failure> {
    let (first, count) = report.take.as_ref().map_or((0, 1), |t| (t.first_frame, t.frame_count));
    let parts = first / FRAMES_PER_PART..=(first + count.max(1) - 1) / FRAMES_PER_PART;
    if !parts.contains(&part) {
        let (first, last) = parts.into_inner();
        let message = format!("`part` is {part}, but this result has parts {first} to {last}");
        return Err(FailureKind::InvalidOptions.because(message));
    }
    Ok((part * FRAMES_PER_PART).max(first)..((part + 1) * FRAMES_PER_PART).min(first + count))
}

fn thumbnail_factor((width, height): (usize, usize)) -> usize {
    width.max(height).div_ceil(THUMBNAIL_SIDE_PX)
}

/// Returns the thumbnail's outlines, which go into one file for all views.
fn write_view(
    dir: &Path,
    view: usize,
    photo: &Photo,
    mask: &Mask,
    has_ids: bool,
) -> Result<Vec<Outline>, Failure> {
    let outlines = |mask: &Mask| -> Vec<Outline> {
        let paths = outline::trace(mask).into_iter();
        paths.map(|(id, path)| Outline { id: has_ids.then_some(id), path }).collect()
    };
    let factor = thumbnail_factor(photo.size());
    let thumbnail = encode_jpeg(&photo.reduced(factor), THUMBNAIL_QUALITY);
    write_file(&dir.join(format!("thumbnails/{view}.jpg")), &thumbnail)?;
    write_file(&dir.join(format!("photos/{view}.jpg")), &encode_jpeg(photo, PHOTO_QUALITY))?;
    write_json(&dir.join(format!("outlines/{view}.json")), &outlines(mask))?;
    Ok(outlines(&mask.subsampled(factor)))
}

fn index_of(cameras: &[Camera]) -> Index<'_> {
    let [east, north, _] =
        hullcut_capture::plan_axes(cameras.iter().map(|camera| camera.camera_from_world));
    let cameras = cameras.iter().map(|camera| {
        let (centre, forward) = (camera.centre_in_world(), camera.axes_in_world().z_axis);
        IndexedCamera {
            name: &camera.name,
            thumbnail_factor: thumbnail_factor(camera.size()),
            position: [centre.dot(east), -centre.dot(north)],
            direction: [forward.dot(east), -forward.dot(north)],
        }
    });
    Index { cameras: cameras.collect() }
}

fn write_json(path: &Path, value: &impl Serialize) -> Result<(), Failure> {
    write_file(path, &serde_json::to_vec(value).expect("plain values with text keys"))
}
