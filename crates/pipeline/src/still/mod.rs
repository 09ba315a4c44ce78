//! One instant, from files to files.

mod hull;
mod panel;

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use hullcut_capture::{
    Capture, CocoObject, Exporter, PreviewTile, ResultDir, Source, check_depth_scale,
};

use hullcut_engine::{Solution, choose_method, solve};
use hullcut_scene::{Outliner, View};
use hullcut_spec::{
    Failure, FailureKind, Method, Part, Progress, REPORT_FORMAT, Report, Stage, ViewReport,
};
use hullcut_video::add_stereo_cues;
use rayon::prelude::*;

use self::panel::{choose_panel, held, read_view};
use crate::Job;
use crate::stopwatch::Stopwatch;
use crate::strokes::check_strokes;
use crate::write::ViewWriter;

pub(crate) fn segment(
    job: Job,
    capture: &Capture,
    out_dir: &Path,
    stopwatch: &Stopwatch,
) -> Result<Report, Failure> {
    let options = &job.options_for(capture).method;
    let is_named = |name: &str| capture.sources.iter().any(|source| source.camera.name == name);
    check_strokes(&options.strokes, is_named, &(0..1))?;
    if job.options.method.uses(Part::Depth) {
        check_depth_scale(&capture.sources)?;
    }
    let exporter = Exporter::new(capture, None, &job.options.output)?;
    let result = ResultDir::begin(out_dir, job.capture_dir)?;

    let panel = choose_panel(&capture.sources, options)?;
    let mut views = each(job, Stage::Read, &panel, |&index| {
        read_view(&capture.sources[index], options).map(held)
    })?;
    let priors_are_stereo = add_stereo_cues(&mut views, job.options)?;
    let (method, mut method_reason) = choose_method(&views, options);
    if priors_are_stereo && method != options.method && method == Method::Em {
        method_reason = "stereo singles out the subject";
    }
    let cue_name = |&name: &&str| {
        if priors_are_stereo && name == "priors" { "stereo" } else { name }.to_owned()
    };
    let sam = (method == Method::Assisted).then(|| job.sam()).transpose()?;
    let outliner = sam.as_deref().map(|sam| sam as &dyn Outliner);
    let solution = solve(&views, options, outliner, &|progress| job.checkpoint(progress))?;

    let writer = ViewWriter { result: &result, exporter: &exporter, options: &job.options.output };
    let finished = each(job, Stage::Finish, &capture.sources, |source: &Source| {
        let is_whole = |view: &&View| view.camera == source.camera;
        match views.iter().find(is_whole) {
            Some(view) => finish(view, &solution, writer),
            None => finish(&read_view(source, options)?, &solution, writer),
        }
    })?;
    let (reports, tiles, objects): (Vec<_>, Vec<_>, Vec<_>) = finished.into_iter().collect();

    job.checkpoint(Progress { stage: Stage::Export, done: 0, total: 1 })?;
    if job.options.output.hull {
        hull::write_hull(&result, &solution.hull)?;
    }
    let export_warnings =
        exporter.finish(&result, objects.len(), &|view| Ok(objects[view].clone()))?;
    // Giving the photos' memory back takes about as long as the preview, which only one thread can encode.
    rayon::join(|| result.write_preview(&tiles), || drop(views)).0?;
    let report = Report {
        format: REPORT_FORMAT,
        version: env!("CARGO_PKG_VERSION").into(),
        options: job.options.clone(),
        method,
        method_reason: method_reason.into(),
        cues: solution.cue_names.iter().map(cue_name).collect(),
        warnings: [&capture.warnings[..], &solution.warnings, &export_warnings].concat(),
        timings: stopwatch.timings(),
        megapixels: reports.iter().map(|view| (view.width * view.height) as f64 / 1e6).sum(),
        views: reports,
        take: None,
    };
    result.commit(&report)?;
    Ok(report)
}

/// Maps in parallel and reports progress. Of several failures it returns the first in order.
fn each<T: Sync, U: Send>(
    job: Job,
    stage: Stage,
    items: &[T],
    work: impl Fn(&T) -> Result<U, Failure> + Sync,
) -> Result<Vec<U>, Failure> {
    let (done, total) = (AtomicU64::new(0), items.len() as u64);
    let outcomes = items.par_iter().with_max_len(1).map(|item| {
        job.checkpoint(Progress { stage, done: done.load(Ordering::Relaxed), total })?;
        work(item).inspect(|_| _ = done.fetch_add(1, Ordering::Relaxed))
    });
    outcomes.collect::<Vec<_>>().into_iter().collect()
}

fn finish(
    view: &View,
    solution: &Solution,
    writer: ViewWriter,
) -> Result<(ViewReport, PreviewTile, Vec<CocoObject>), Failure> {
    let (mut finished, camera) = (solution.finish(view), &view.camera);
    let could_vanish = writer.options.shrink > 0 && finished.mask.area_px() > 0;
    let objects = writer.write(view, None, &mut finished.mask)?;
    if could_vanish && finished.mask.area_px() == 0 {
        return Err(FailureKind::InvalidOptions.because(format!(
            "`shrink` leaves nothing of the subject in camera {}; use a smaller one",
            camera.name
        )));
    }

    let report = ViewReport {
        camera: camera.name.clone(),
        width: camera.width,
        height: camera.height,
        agreement: finished.agreement,
        suspect: finished.doubt.is_some(),
        cause: finished.doubt,
        coverage: finished.mask.area_px() as f32 / camera.bounds().area() as f32,
        key_view: finished.is_key_view,
    };
    let tile = PreviewTile::new(view, &finished.mask, report.suspect);
    Ok((report, tile, objects))
}
