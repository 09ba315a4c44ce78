//! A take's files, as the frames that a tracker sees.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use hullcut_capture::{Capture, Reel, ReelReader, Take, VideoIndexes};
use hullcut_scene::{Outliner, View};
use hullcut_spec::{Failure, Method, Options, Part, Progress, Stage};
use hullcut_video::{Footage, Frame, Frames, ModelSource, Setup};
use rayon::prelude::*;

use crate::Job;
use crate::strokes::{check_strokes, paint_strokes};

pub(super) struct OpenTake<'a> {
    pub(super) job: Job<'a>,
    pub(super) capture: Capture,
    pub(super) take: Take,
    /// The job's, with the calibration's volume if they give none.
    pub(super) options: Options,
    /// Whether a tracker has asked for the model.
    pub(super) is_assisted: AtomicBool,
    empty_stage: OnceLock<Result<Vec<View>, Failure>>,
}

impl<'a> OpenTake<'a> {
    pub(super) fn new(
        job: Job<'a>,
        capture: Capture,
        known: &VideoIndexes,
    ) -> Result<Self, Failure> {
        let take = Take::reopen(&capture, &job.options.take, known)?;
        let options = job.options_for(&capture);
        let is_named = |name: &str| take.reels.iter().any(|reel| reel.camera().name == name);
        check_strokes(&options.method.strokes, is_named, &take.frames)?;
        Ok(Self {
            job,
            capture,
            take,
            options,
            is_assisted: AtomicBool::new(false),
            empty_stage: OnceLock::new(),
        })
    }

    /// The first call reads the plates.
    pub(super) fn setup(&self) -> Result<Setup<'_>, Failure> {
        let read = |reel: &Reel| match self.options.method.uses(Part::Plates) {
            true => reel.read_empty_stage(),
            false => Ok(View::of(reel.camera().clone())),
        };
        let views = self
            .empty_stage
            .get_or_init(|| in_order(self.take.reels.par_iter().map(read).collect()));
        Ok(Setup {
            views: views.as_deref().map_err(Failure::clone)?,
            options: &self.options,
            model: self,
        })
    }

    pub(super) fn reader(&self, stride: usize) -> FrameReader<'_> {
        FrameReader {
            take: self,
            readers: self.take.reels.iter().map(|reel| reel.reader_of_every(stride)).collect(),
        }
    }

    /// The kinds of evidence that the take offers and the options allow.
    pub(super) fn cues(&self) -> Vec<String> {
        let (method, frames) = (&self.options.method, &self.take.frames);
        let any = |has: &dyn Fn(&Reel) -> bool| self.take.reels.iter().any(has);
        let found = [
            ("colour", any(&Reel::has_photos)),
            ("depth", method.uses(Part::Depth) && any(&Reel::has_depth)),
            ("plates", method.uses(Part::Plates) && any(&Reel::has_plate)),
            (
                "hints",
                !method.strokes.is_empty()
                    || any(&|reel| reel.hinted_frames().any(|frame| frames.contains(&frame))),
            ),
            (
                "priors",
                method.uses(Part::Priors)
                    && any(&|reel| reel.frames_with_priors().any(|frame| frames.contains(&frame))),
            ),
        ];
        found
            .into_iter()
            .filter(|&(_, is_found)| is_found)
            .map(|(name, _)| name.to_owned())
            .collect()
    }
}

pub(super) struct FrameReader<'a> {
    take: &'a OpenTake<'a>,
    readers: Vec<ReelReader<'a>>,
}

impl FrameReader<'_> {
    pub(super) fn read(&mut self, index: usize, reduction: usize) -> Result<Frame, Failure> {
        let (number, method) = (self.take.take.frames.start + index, &self.take.options.method);
        let read = |reader: &mut ReelReader| {
            let mut view = reader.read_view(number)?;
            view.prior = view.prior.filter(|_| method.uses(Part::Priors));
            view.depth = view.depth.filter(|_| method.uses(Part::Depth));
            paint_strokes(&mut view, &method.strokes, number);
            Ok(if reduction > 1 { view.reduced(reduction) } else { view })
        };
        Ok(Frame { index, views: in_order(self.readers.par_iter_mut().map(read).collect())? })
    }
}

impl ModelSource for OpenTake<'_> {
    fn outliner(&self) -> Result<Option<Arc<dyn Outliner>>, Failure> {
        if self.options.method.method == Method::Em {
            return Ok(None);
        }
        self.is_assisted.store(true, Ordering::Relaxed);
        Ok(Some(self.job.sam()?))
    }
}

impl Footage for OpenTake<'_> {
    fn frame_count(&self) -> usize {
        self.take.frames.len()
    }

    fn marked_frames(&self) -> Vec<usize> {
        let (reels, frames, method) = (&self.take.reels, &self.take.frames, &self.options.method);
        let priors =
            reels.iter().flat_map(Reel::frames_with_priors).filter(|_| method.uses(Part::Priors));
        let hints = reels.iter().flat_map(Reel::hinted_frames);
        let numbers = priors.chain(hints).chain(method.strokes.iter().map(|stroke| stroke.frame));
        let mut marked: Vec<_> = numbers
            .filter(|number| frames.contains(number))
            .map(|number| number - frames.start)
            .collect();
        marked.sort_unstable();
        marked.dedup();
        marked
    }

    fn read(&self, frames: Vec<usize>, reduction: usize) -> Frames<'_> {
        // A frame out of step costs a second decoder, so the commonest step is the stride.
        let mut steps: Vec<_> = frames.windows(2).map(|pair| pair[1] - pair[0]).collect();
        steps.sort_unstable();
        let stride = steps.chunk_by(usize::eq).max_by_key(|run| run.len()).map_or(1, |run| run[0]);
        let (mut reader, total) = (self.reader(stride), frames.len() as u64);
        Box::new(frames.into_iter().zip(0..).map(move |(index, done)| {
            self.job.checkpoint(Progress { stage: Stage::Plan, done, total })?;
            reader.read(index, reduction)
        }))
    }
}

/// Blames the first camera at fault, whichever thread met a fault first.
fn in_order<T>(results: Vec<Result<T, Failure>>) -> Result<Vec<T>, Failure> {
    results.into_iter().collect()
}
