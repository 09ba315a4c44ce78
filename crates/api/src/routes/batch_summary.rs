//! A batch as a spreadsheet.

use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use csv::{QuoteStyle, Terminator, WriterBuilder};
use hullcut_queue::{Job, JobFilter};
use serde::Serialize;
use utoipa_axum::routes;
use uuid::Uuid;

use super::Routes;
use super::jobs::Id;
use crate::auth::Caller;
use crate::extract::Path;
use crate::problem::Problem;
use crate::state::AppState;

/// Excel reads a file as UTF-8 only if it starts with this.
const BYTE_ORDER_MARK: &str = "\u{feff}";

pub(super) fn routes() -> Routes {
    Routes::new().routes(routes!(summarise_batch))
}

#[derive(Serialize)]
struct Row {
    job: Uuid,
    capture: String,
    state: &'static str,
    views: Option<usize>,
    suspect_views: Option<usize>,
    lowest_agreement: Option<f32>,
    megapixels: Option<f32>,
    seconds: Option<f64>,
    retries: i32,
    error_code: Option<&'static str>,
    error: Option<String>,
    warnings: Option<String>,
    labels: String,
}

impl From<Job> for Row {
    fn from(job: Job) -> Self {
        let summary = job.summary.as_ref();
        let times = job.started_at.zip(job.finished_at);
        let labels = job.labels.iter().map(|(name, value)| format!("{name}={value}"));
        Self {
            job: job.id,
            capture: as_text(&job.capture),
            state: job.state.name(),
            views: summary.map(|summary| summary.views),
            suspect_views: summary.map(|summary| summary.suspect_views),
            lowest_agreement: summary.map(|summary| summary.lowest_agreement),
            megapixels: summary.map(|summary| summary.megapixels as f32),
            seconds: times.map(|(start, end)| (end - start).num_milliseconds() as f64 / 1e3),
            retries: job.retries,
            error: job.error.as_ref().map(|error| as_text(&error.message)),
            error_code: job.error.map(|error| error.code.name()),
            warnings: summary.map(|summary| as_text(&summary.warnings.join(" | "))),
            labels: as_text(&labels.collect::<Vec<_>>().join(" | ")),
        }
    }
}

/// A spreadsheet reads a cell that starts with a sign as a formula, and one that starts with a
/// digit as a number or a date. An apostrophe keeps it text.
fn as_text(text: &str) -> String {
    match text.chars().next() {
        Some(first) if !first.is_alphabetic() => format!("'{text}"),
        _ => text.to_owned(),
    }
}

/// Export a batch as CSV, a row for each job
#[utoipa::path(get, path = "/v1/batches/{id}/summary.csv", tag = "batches", params(Id),
    responses((status = 200, description = "UTF-8 CSV.", content_type = "text/csv")))]
async fn summarise_batch(
    State(state): State<AppState>,
    key: Caller,
    Path(id): Path<Uuid>,
) -> Result<Response, Problem> {
    let batch = state.queue.batch(key.project_id, id).await?;
    let filter = JobFilter { batch_id: Some(id), ..JobFilter::default() };
    let jobs = state.queue.jobs(key.project_id, &filter, None, batch.totals.jobs).await?;
    let headers = [
        (CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()),
        (CONTENT_DISPOSITION, format!("attachment; filename=\"batch-{id}.csv\"")),
    ];
    Ok((headers, sheet_of(jobs.into_iter().rev())).into_response())
}

pub(super) fn sheet_of(jobs: impl IntoIterator<Item = Job>) -> Vec<u8> {
    let mut sheet = WriterBuilder::new()
        .quote_style(QuoteStyle::NonNumeric)
        .terminator(Terminator::CRLF)
        .from_writer(Vec::from(BYTE_ORDER_MARK));
    for job in jobs {
        sheet.serialize(Row::from(job)).expect("a row is flat, and memory does not fail");
    }
    sheet.into_inner().expect("memory does not fail")
}
