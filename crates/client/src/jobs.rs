//! Submitting a job and following it to its end.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use futures::TryStreamExt;
use hullcut_spec::{FailureKind, Progress};
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tokio::io::AsyncBufReadExt;
use tokio::time::sleep;
use tokio_util::io::StreamReader;
use uuid::Uuid;

use crate::client::{patiently, read, send};
use crate::{Client, Error};

const PAUSE_BEFORE_REOPENING: Duration = Duration::from_millis(500);

#[derive(Clone, Debug, Default, Serialize)]
pub struct NewJob {
    /// `s3://`, `file://` or what [`Client::upload`] returned.
    pub capture: String,
    /// Only those that were chosen, so that a preset supplies the rest.
    pub options: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preset: Option<String>,
    pub labels: BTreeMap<String, String>,
    pub priority: i16,
}

#[derive(Debug, Deserialize)]
pub struct Job {
    pub id: Uuid,
    pub state: JobState,
    pub progress: Option<Progress>,
    error: Option<JobError>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobState {
    Queued,
    Running,
    Succeeded,
    Failed,
    Cancelled,
}

#[derive(Debug, Deserialize)]
struct JobError {
    code: Value,
    message: String,
}

impl Job {
    /// Why the job is being tried again, if it is.
    pub fn retry_cause(&self) -> Option<&str> {
        let is_unfinished = matches!(self.state, JobState::Queued | JobState::Running);
        self.error.as_ref().filter(|_| is_unfinished).map(|error| error.message.as_str())
    }

    /// `None` while the job is queued or running.
    fn outcome(self) -> Option<Result<(), Error>> {
        let error = match (self.state, self.error) {
            (JobState::Queued | JobState::Running, _) => return None,
            (JobState::Succeeded, _) => return Some(Ok(())),
            (JobState::Failed, Some(JobError { code, message })) => {
                match FailureKind::deserialize(&code) {
                    Ok(kind) => kind.because(message).into(),
                    Err(_) if code == "capture_not_found" || code == "capture_not_allowed" => {
                        FailureKind::InvalidCapture.because(message).into()
                    }
                    Err(_) => Error::JobFailed(message),
                }
            }
            _ => Error::JobFailed("it was cancelled".to_owned()),
        };
        Some(Err(error))
    }
}

impl Client {
    /// Makes one job, however often the request must be repeated.
    pub async fn submit(&self, job: &NewJob) -> Result<Uuid, Error> {
        let once = Uuid::new_v4().to_string();
        let request = || self.request(Method::POST, "jobs").header("Idempotency-Key", &once);
        Ok(patiently(|| read::<Job>(request().json(job))).await?.id)
    }

    pub async fn cancel(&self, id: Uuid) -> Result<(), Error> {
        send(self.request(Method::POST, &format!("jobs/{id}/cancel"))).await.map(drop)
    }

    /// Reports each change of the job, and returns when it has succeeded.
    pub async fn follow(&self, id: Uuid, mut on_change: impl FnMut(&Job)) -> Result<(), Error> {
        let path = format!("jobs/{id}/events");
        loop {
            let events = patiently(|| send(self.request(Method::GET, &path))).await?;
            let mut lines =
                StreamReader::new(events.bytes_stream().map_err(io::Error::other)).lines();
            while let Ok(Some(line)) = lines.next_line().await {
                let Some(data) = line.strip_prefix("data:") else { continue };
                let job: Job = serde_json::from_str(data)?;
                on_change(&job);
                if let Some(outcome) = job.outcome() {
                    return outcome;
                }
            }
            sleep(PAUSE_BEFORE_REOPENING).await;
        }
    }
}
