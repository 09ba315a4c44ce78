//! Downloading the results of a job or of a batch at once.

use std::collections::HashSet;

use axum::extract::State;
use axum::response::Response;
use hullcut_queue::{Job, JobState};
use utoipa_axum::routes;
use uuid::Uuid;

use super::Routes;
use super::artifacts::Selection;
use super::batch_summary::sheet_of;
use super::jobs::Id;
use super::zip::Zip;
use crate::auth::Caller;
use crate::extract::{Path, Query};
use crate::problem::{Code, Problem};
use crate::state::AppState;

/// A zip's index is held in memory until its end, at a few hundred bytes a file.
const MOST_FILES_OF_A_BATCH: i64 = 1_000_000;

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(get_archive)).routes(routes!(get_batch_archive))
}

/// Download a result as a zip
#[utoipa::path(get, path = "/v1/jobs/{id}/archive", tag = "results", params(Id, Selection),
    responses((status = 200, description = "A zip file.", content_type = "application/zip")))]
async fn get_archive(
    State(state): State<AppState>,
    key: Caller,
    Path(id): Path<Uuid>,
    Query(Selection { prefix }): Query<Selection>,
) -> Result<Response, Problem> {
    state.queue.require_result(key.project_id, id).await?;
    let job = state.queue.job(key.project_id, id).await?;
    let name = tagged(parts_of(&job.capture).last().unwrap_or(&""), id);
    Ok(Zip { state, results: vec![(String::new(), job)], prefix, note: None }.send_as(&name))
}

/// Download the results of a batch as a zip
///
/// Each capture has a folder with the result of its job, or of that job's newest rerun that
/// succeeded. `summary.csv` names those jobs, and the ones with no result. Refused with 409 while
/// any of them is unfinished.
#[utoipa::path(get, path = "/v1/batches/{id}/archive", tag = "results", params(Id, Selection),
    responses((status = 200, description = "A zip file.", content_type = "application/zip")))]
async fn get_batch_archive(
    State(state): State<AppState>,
    key: Caller,
    Path(id): Path<Uuid>,
    Query(Selection { prefix }): Query<Selection>,
) -> Result<Response, Problem> {
    let batch = state.queue.batch(key.project_id, id).await?;
    let jobs = state.queue.newest_of_batch(key.project_id, id).await?;
    if let Some(Job { id, capture, state, .. }) = jobs.iter().find(|job| !job.state.is_final()) {
        let detail = format!("job {id} of {capture} is {state}; wait for it or cancel it");
        return Err(Code::WrongState.because(detail));
    }
    let ids: Vec<_> = jobs.iter().map(|job| job.id).collect();
    let files = state.queue.count_artifacts(&ids, &prefix, MOST_FILES_OF_A_BATCH + 1).await?;
    if files > MOST_FILES_OF_A_BATCH {
        return Err(Code::TooLarge.because(format!(
            "the batch has over {MOST_FILES_OF_A_BATCH} files; give a `prefix`, or download each job"
        )));
    }
    let folders = folders_of(jobs.iter().map(|job| (job.capture.as_str(), job.id)).collect());
    let note = Some(("summary.csv", sheet_of(jobs.clone())));
    let results = folders.into_iter().zip(jobs).filter(|(_, job)| job.state == JobState::Succeeded);
    let name = tagged(batch.name.as_deref().unwrap_or("batch"), id);
    Ok(Zip { state, results: results.collect(), prefix, note }.send_as(&name))
}

fn parts_of(capture: &str) -> Vec<&str> {
    capture.split('/').skip(1).filter(|part| !matches!(*part, "" | "." | "..")).collect()
}

/// The end of an id tells a rerun from its parent; its start is only the time.
fn tagged(name: &str, id: Uuid) -> String {
    format!("{name}-{:08x}", id.as_u128() as u32)
}

/// Each capture's path below the folder that holds them all.
fn folders_of(captures: Vec<(&str, Uuid)>) -> Vec<String> {
    let paths: Vec<_> = captures.iter().map(|(capture, _)| parts_of(capture)).collect();
    let is_shared = |&depth: &usize| {
        paths.iter().all(|path| depth + 1 < path.len() && path[depth] == paths[0][depth])
    };
    let deepest = paths.first().map_or(0, Vec::len);
    let shared = (0..deepest).take_while(is_shared).count();
    let mut taken = HashSet::new();
    let folder = |(path, &(_, id)): (&Vec<&str>, _)| {
        let name = path[shared..].join("/").replace(['\\', ':'], "_");
        // Some file systems ignore case.
        let is_free = !name.is_empty() && taken.insert(name.to_lowercase());
        if is_free { name + "/" } else { tagged(&name, id) + "/" }
    };
    paths.iter().zip(&captures).map(folder).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_keep_what_tells_captures_apart() {
        let of = |captures: &[&'static str]| {
            folders_of(captures.iter().map(|&capture| (capture, Uuid::from_u128(7))).collect())
        };
        assert_eq!(of(&["s3://b/day/take/"]), ["take/"]);
        assert_eq!(of(&["s3://b/mon/take/", "s3://b/tue/take/"]), ["mon/take/", "tue/take/"]);
        assert_eq!(of(&["file:///a/Take/", "file:///a/take/"]), ["Take/", "take-00000007/"]);
        assert_eq!(of(&[]), [""; 0]);
    }
}
