//! Which frames all cameras of a take have.

use std::ops::Range;

use hullcut_spec::{Failure, FailureKind, FrameSpan};

use super::Reel;
use crate::CaptureFile;

/// Rates that differ by less may be one rate, measured by two clocks.
const CLOCK_ERROR_SHARE: f64 = 0.02;

/// A video, a folder of photos or a folder of depth images.
struct Stream<'a> {
    place: &'a CaptureFile,
    camera: &'a str,
    /// By the take's numbers, which an offset can make negative.
    frames: Range<i64>,
}

impl Stream<'_> {
    fn describe(&self) -> String {
        format!(
            "camera {} has frames {} to {}",
            self.camera,
            self.frames.start,
            self.frames.end - 1
        )
    }
}

fn streams(reel: &Reel) -> impl Iterator<Item = Stream<'_>> {
    let video = reel.video().map(|video| (&video.file, 0..video.frame_count()));
    let folders = reel.sequences().map(|sequence| (&sequence.folder, sequence.numbers()));
    video.into_iter().chain(folders).map(|(place, own)| Stream {
        place,
        camera: &reel.camera().name,
        frames: (own.start as i64).saturating_sub(reel.offset)
            ..(own.end as i64).saturating_sub(reel.offset),
    })
}

/// Frames are matched by number, so videos must run at one rate. Stated rates are often wrong, and
/// get only warnings unless the videos' lengths bear them out.
pub(super) fn check_rates(reels: &[Reel]) -> Result<Vec<String>, Failure> {
    let videos = reels.iter().filter_map(Reel::video);
    let mut timed = videos.filter_map(|video| Some((video, video.index.frames_per_second?)));
    let mut warnings = Vec::new();
    let Some((first, first_rate)) = timed.next() else { return Ok(warnings) };
    for (video, rate) in timed {
        let by_rate = rate / first_rate - 1.0;
        let by_length = video.frame_count() as f64 / first.frame_count() as f64 - 1.0;
        let rates = format!(
            "runs at {rate:.3} frames a second, and {} at {first_rate:.3}",
            first.file.name
        );
        if by_rate.abs() > CLOCK_ERROR_SHARE && by_length / by_rate > 0.5 {
            return Err(video.file.invalid(format!("{rates}; convert the videos to one rate")));
        }
        if by_rate.abs() * video.frame_count() as f64 > 1.0 {
            warnings.push(format!(
                "{} {rates}; if that is so, convert the videos to one rate",
                video.file.name
            ));
        }
    }
    Ok(warnings)
}

pub(super) fn common_frames(
    reels: &[Reel],
    wanted: FrameSpan,
    warnings: &mut Vec<String>,
) -> Result<Range<usize>, Failure> {
    let streams: Vec<_> = reels.iter().flat_map(streams).collect();
    let latest =
        streams.iter().max_by_key(|stream| stream.frames.start).expect("a take has a camera");
    let shortest =
        streams.iter().min_by_key(|stream| stream.frames.end).expect("a take has a camera");
    let common = latest.frames.start.max(0)..shortest.frames.end;
    if common.is_empty() {
        return Err(latest.place.invalid(format!(
            "{}, but {}, so they share none; number the frames alike, or set `frame_offsets`",
            latest.describe(),
            shortest.describe()
        )));
    }

    let frames = wanted.start.map_or(common.start, |start| start as i64)
        ..wanted.end.map_or(common.end, |end| end as i64);
    if frames.is_empty() || frames.start < common.start || frames.end > common.end {
        let lacking = if frames.start < common.start { latest } else { shortest };
        return Err(FailureKind::InvalidOptions.because(format!(
            "`frames` is {wanted}, but {}; all cameras have {}..{}",
            lacking.describe(),
            common.start,
            common.end
        )));
    }

    // An end that the user has not chosen must be the same for all cameras, or they may be out of step.
    let ends = |stream: &Stream| {
        (
            wanted.start.map_or(stream.frames.start, |_| 0),
            wanted.end.map_or(stream.frames.end, |_| 0),
        )
    };
    let peers =
        |stream: &&Stream| streams.iter().filter(|other| ends(other) == ends(stream)).count();
    let usual = streams.iter().rev().max_by_key(peers).expect("a take has a camera");
    if let Some(odd) = streams.iter().find(|stream| ends(stream) != ends(usual)) {
        if reels.iter().all(|reel| reel.offset == 0) {
            return Err(odd.place.invalid(format!(
                "{}, but {} ({}); if they started together, segment the shared frames with `--frames {}..{}`, and if not, set `--frame-offsets`",
                odd.describe(),
                usual.describe(),
                usual.place.name,
                frames.start,
                frames.end
            )));
        }
        warnings.push(format!(
            "after the offsets, {} and {}; only the shared frames {}..{} were segmented",
            odd.describe(),
            usual.describe(),
            frames.start,
            frames.end
        ));
    }

    let frames = frames.start as usize..frames.end as usize;
    reels.iter().try_for_each(|reel| check_for_gaps(reel, &frames))?;
    Ok(frames)
}

fn check_for_gaps(reel: &Reel, frames: &Range<usize>) -> Result<(), Failure> {
    for sequence in reel.sequences() {
        let mut numbers = frames.clone().map(|frame| reel.own_number(frame));
        if let Some(missing) = numbers.find(|number| !sequence.files.contains_key(number)) {
            return Err(sequence.folder.invalid(format!(
                "camera {} has no frame {missing}; restore it, renumber the frames, or stop before it with `--frames`",
                reel.camera().name
            )));
        }
    }
    Ok(())
}
