//! Running one chunk. Reading a frame, segmenting the one before and writing the one before that
//! overlap, and no more than these three are in memory.

use std::time::Instant;

use hullcut_capture::{Exporter, ResultDir};
use hullcut_spec::{Arrangement, Failure, Progress};
use hullcut_video::{Frame, Labelled, RingTracker, RowTracker, Tracker, with_lead_in};
use rayon::prelude::*;

use super::footage::OpenTake;
use super::notes::{ChunkNotes, FrameNote, NotesDir};
use super::plan::{PlanDir, TakePlan};
use super::preview::Previews;
use super::{load, store};
use crate::write::ViewWriter;

type Outputs<'a> = (&'a ResultDir, NotesDir<'a>);

/// `progress` describes a number of the chunk's frames as done.
pub(super) fn run(
    take: &OpenTake,
    plan: &TakePlan,
    plan_dir: PlanDir,
    index: usize,
    outputs: Outputs,
    progress: &(dyn Fn(u64) -> Progress + Sync),
) -> Result<(), Failure> {
    let run = match plan.arrangement {
        Arrangement::Row => run_with::<RowTracker>,
        _ => run_with::<RingTracker>,
    };
    run(take, plan, plan_dir, index, outputs, progress)
}

fn run_with<T: Tracker>(
    take: &OpenTake,
    plan: &TakePlan,
    plan_dir: PlanDir,
    index: usize,
    (result, notes_dir): Outputs,
    progress: &(dyn Fn(u64) -> Progress + Sync),
) -> Result<(), Failure> {
    let started = Instant::now();
    take.job.checkpoint(progress(0))?;
    let (first, numbers) = (take.take.frames.start, &plan.chunks[index].frames);
    let own = numbers.start - first..numbers.end - first;
    let setup = take.setup()?;
    let mut tracker = T::resume(setup, load(&plan_dir.shared())?, load(&plan_dir.start(index))?)?;

    let exporter = Exporter::new(&take.capture, Some(&take.take), &take.options.output)?;
    let writer = ViewWriter { result, exporter: &exporter, options: &take.options.output };
    let mut notes = ChunkNotes::default();
    let mut previews = Previews::new(take, notes_dir, index);
    let mut record = |(frame, mut labelled): (Frame, Labelled)| {
        let number = first + frame.index;
        notes.frames.push(FrameNote::of(&labelled));
        let written = labelled.views.par_iter_mut().zip(&frame.views).map(|(labelled, view)| {
            labelled.keep_only(&take.options.take);
            writer.write(view, Some(number), &mut labelled.labels)
        });
        notes.coco_objects.extend(written.collect::<Result<Vec<_>, _>>()?.into_iter().flatten());
        previews.add(number, &frame, &labelled)?;
        take.job.checkpoint(progress(notes.frames.len() as u64))
    };

    let (mut reader, mut unread) = (take.reader(1), with_lead_in::<T>(&own));
    let (mut to_segment, mut to_record) = (None, None);
    while !unread.is_empty() || to_segment.is_some() || to_record.is_some() {
        let next = unread.next();
        let segment = |frame: Frame| tracker.step(&frame).map(|labelled| (frame, labelled));
        let (segmented, (read, recorded)) = rayon::join(
            || to_segment.take().map(segment).transpose(),
            || {
                rayon::join(
                    || next.map(|index| reader.read(index, 1)).transpose(),
                    || to_record.take().map(&mut record),
                )
            },
        );
        recorded.transpose()?;
        to_record = segmented?.filter(|(frame, _)| own.contains(&frame.index));
        to_segment = read?;
    }
    notes.video_fault = previews.finish();
    notes.seconds = started.elapsed().as_secs_f64();
    store(&notes_dir.notes(index), &notes)
}
