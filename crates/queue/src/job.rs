//! A job as clients see it.

use std::collections::BTreeMap;
use std::fmt;

use chrono::{DateTime, Utc};
use hullcut_spec::{Method, Options, Progress, Report};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::JobError;

/// The report has them all; a job's row keeps enough to show.
const MOST_WARNINGS: usize = 20;

pub type Labels = BTreeMap<String, String>;
/// Only the options that were given, so that a rerun can tell them from defaults.
pub type OptionValues = Map<String, Value>;

/// The columns of `jobs` that make a [`Job`].
macro_rules! job_columns {
    () => {
        "id, project_id, kind, state, capture, preset, preset_files, options, labels, priority,
        webhook_url, batch_id, parent_id, review_part, prepare_review, retries, error, summary,
        created_at, started_at, finished_at,
        CASE WHEN finished_at IS NULL THEN job_progress(id, frames_done, frames_total) END
            AS progress"
    };
}
pub(crate) use job_columns;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema, sqlx::FromRow)]
pub struct Job {
    pub id: Uuid,
    #[serde(skip)]
    pub project_id: Uuid,
    pub kind: JobKind,
    pub state: JobState,
    pub capture: String,
    pub preset: Option<String>,
    #[serde(skip)]
    pub preset_files: Option<String>,
    /// The options that were given, laid over the preset's.
    #[sqlx(json)]
    #[schema(value_type = Options)]
    pub options: OptionValues,
    #[sqlx(json)]
    #[schema(value_type = BTreeMap<String, String>)]
    pub labels: Labels,
    pub priority: i16,
    pub webhook_url: Option<String>,
    pub batch_id: Option<Uuid>,
    /// The job that this one reruns or reviews.
    pub parent_id: Option<Uuid>,
    #[serde(skip)]
    pub review_part: Option<i32>,
    /// Whether its review is made as soon as it succeeds.
    pub prepare_review: bool,
    /// How many times a fault or a crash has put some of the job back in the queue.
    pub retries: i32,
    /// Set while a worker computes.
    #[sqlx(json(nullable))]
    pub progress: Option<Progress>,
    /// Why the job failed or, until it ends, why it was last retried.
    #[sqlx(json(nullable))]
    pub error: Option<JobError>,
    /// Set once a segmentation has succeeded.
    #[sqlx(json(nullable))]
    pub summary: Option<Summary>,
    pub created_at: DateTime<Utc>,
    pub started_at: Option<DateTime<Utc>>,
    pub finished_at: Option<DateTime<Utc>>,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type,
)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum JobKind {
    /// Makes the masks.
    #[default]
    Segment,
    /// Reads a capture and says what is wrong with it.
    Inspect,
    /// Makes pictures of a result for a browser.
    Review,
}

impl JobKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Segment => "segment",
            Self::Inspect => "inspect",
            Self::Review => "review",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum JobState {
    Queued,
    Running,
    Succeeded,
    Failed,
    Cancelled,
}

impl JobState {
    pub fn is_final(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        }
    }
}

impl fmt::Display for JobState {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The gist of `report.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Summary {
    pub method: Method,
    pub views: usize,
    pub suspect_views: usize,
    pub lowest_agreement: f32,
    pub megapixels: f64,
    /// The first 20 warnings.
    pub warnings: Vec<String>,
}

impl From<&Report> for Summary {
    fn from(report: &Report) -> Self {
        let warnings = report.warnings.iter().take(MOST_WARNINGS);
        Self {
            method: report.method,
            views: report.views.len(),
            suspect_views: report.views.iter().filter(|view| view.suspect).count(),
            lowest_agreement: report.views.iter().map(|view| view.agreement).fold(1.0, f32::min),
            megapixels: report.megapixels,
            warnings: warnings.map(|warning| warning.replace('\0', "\u{fffd}")).collect(),
        }
    }
}
