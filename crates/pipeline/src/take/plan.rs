//! The pass that fixes a take's chunks, its ids and each chunk's start.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::Instant;

use hullcut_capture::{Reel, VideoIndexes, check_depth_scale};
use hullcut_spec::{Arrangement, ExportFormat, Failure, FailureKind, Part};
use hullcut_video::{
    Footage, RingTracker, RowTracker, Tracker, chunk_ranges, is_row, with_lead_in,
};

use serde::{Deserialize, Serialize};

use super::footage::OpenTake;
use super::keys::keys_of;
use super::{load, store};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TakePlan {
    pub chunks: Vec<PlannedChunk>,
    pub(super) arrangement: Arrangement,
    /// Whether the model was run.
    pub(super) is_assisted: bool,
    pub(super) seconds: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlannedChunk {
    /// By the numbers in the result's file names.
    pub frames: Range<usize>,
    /// The frames that it reads: its own, and a few before them.
    pub read_frames: Range<usize>,
    /// A digest of all that the chunk's files depend on. Chunks with one key have the same files.
    pub key: String,
}

impl TakePlan {
    /// The file in a plan's folder that [`Self::frame_files`] reads.
    pub const FRAME_FILES: &str = "frame-files.bin";

    /// The capture's files that are opened only to read one frame, each after that frame's number.
    pub fn frame_files(plan_dir: &Path) -> Result<Vec<(usize, String)>, Failure> {
        load(&plan_dir.join(Self::FRAME_FILES))
    }

    pub fn read(plan_dir: &Path) -> Result<Self, Failure> {
        load(&PlanDir(plan_dir).plan())
    }

    pub(super) fn frames(&self) -> Range<usize> {
        let ranges = self.chunks.iter().map(|chunk| chunk.frames.clone());
        ranges.reduce(|first, last| first.start..last.end).unwrap_or_default()
    }
}

#[derive(Clone, Copy)]
pub(super) struct PlanDir<'a>(pub(super) &'a Path);

impl PlanDir<'_> {
    fn plan(self) -> PathBuf {
        self.0.join("plan.bin")
    }

    fn videos(self) -> PathBuf {
        self.0.join("videos.bin")
    }

    pub(super) fn shared(self) -> PathBuf {
        self.0.join("shared.bin")
    }

    pub(super) fn start(self, chunk: usize) -> PathBuf {
        self.0.join(format!("start-{chunk:06}.bin"))
    }

    pub(super) fn video_indexes(self) -> Result<VideoIndexes, Failure> {
        load(&self.videos())
    }
}

/// Keys cost a read of the whole capture.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Keys {
    Wanted,
    Unwanted,
}

pub(super) fn make(take: &OpenTake, dir: PlanDir, keys: Keys) -> Result<TakePlan, Failure> {
    let started = Instant::now();
    if take.options.method.uses(Part::Depth) {
        let first = |reel: &Reel| reel.reader().source(take.take.frames.start);
        check_depth_scale(&take.take.reels.iter().map(first).collect::<Vec<_>>())?;
    }
    let arrangement = arrangement_of(take)?;
    let ranges = chunk_ranges(take.frame_count(), take.options.take.chunk_frames);
    let stepped = match arrangement {
        Arrangement::Row => plan_with::<RowTracker>(take, dir, &ranges)?,
        _ => plan_with::<RingTracker>(take, dir, &ranges)?,
    };
    let keys = match keys {
        Keys::Wanted => keys_of(take, dir, &stepped)?,
        Keys::Unwanted => vec![String::new(); ranges.len()],
    };
    let first = take.take.frames.start;
    let numbered = |range: Range<usize>| first + range.start..first + range.end;
    let chunk = |((own, stepped), key)| PlannedChunk {
        frames: numbered(own),
        read_frames: numbered(stepped),
        key,
    };
    let plan = TakePlan {
        chunks: ranges.into_iter().zip(stepped).zip(keys).map(chunk).collect(),
        arrangement,
        is_assisted: take.is_assisted.load(Ordering::Relaxed),
        seconds: started.elapsed().as_secs_f64(),
    };
    store(&dir.videos(), &take.take.video_indexes())?;
    store(&dir.0.join(TakePlan::FRAME_FILES), &frame_files(take))?;
    store(&dir.plan(), &plan)?;
    Ok(plan)
}

fn frame_files(take: &OpenTake) -> Vec<(usize, String)> {
    // This export copies whichever depth images the calibration names.
    let copies_depth = take.options.output.export.contains(&ExportFormat::Nerfstudio);
    let mut files = Vec::new();
    for reader in take.take.reels.iter().map(Reel::reader) {
        // Opening a take reads each camera's first image.
        for frame in take.take.frames.clone().skip(1) {
            let source = reader.source(frame);
            let own = source.photo.into_iter().chain(source.depth.filter(|_| !copies_depth));
            files.extend(own.map(|file| (frame, file.name)));
        }
    }
    files
}

fn arrangement_of(take: &OpenTake) -> Result<Arrangement, Failure> {
    match take.options.take.arrangement {
        Arrangement::Ring if take.take.reels.len() < 2 => Err(FailureKind::InvalidOptions
            .because("`arrangement` cannot be `ring` with one camera; leave it at `auto`")),
        Arrangement::Auto => {
            let cameras: Vec<_> = take
                .take
                .reels
                .iter()
                .filter(|reel| reel.has_photos())
                .map(|reel| reel.camera().clone())
                .collect();
            Ok(if cameras.len() == 1 || is_row(&cameras) {
                Arrangement::Row
            } else {
                Arrangement::Ring
            })
        }
        given => Ok(given),
    }
}

/// Returns the frames that each chunk steps through.
fn plan_with<T: Tracker>(
    take: &OpenTake,
    dir: PlanDir,
    chunks: &[Range<usize>],
) -> Result<Vec<Range<usize>>, Failure> {
    let stepped: Vec<_> = chunks.iter().map(with_lead_in::<T>).collect();
    let setup = take.setup()?;
    let mut kept = 0;
    let shared = T::plan(setup, take, &stepped, &mut |start| {
        kept += 1;
        store(&dir.start(kept - 1), &start)
    })?;
    store(&dir.shared(), &shared)?;
    Ok(stepped)
}
