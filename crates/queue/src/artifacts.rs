//! The files of a result.

use uuid::Uuid;

use crate::{JobState, Queue, QueueError, Result, Step};

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Artifact {
    pub path: String,
    pub size: i64,
    /// Whose folder holds the file.
    pub attempt_id: Uuid,
}

impl Queue {
    /// Fails unless the project has this job and its result is published.
    pub async fn require_result(&self, project_id: Uuid, job_id: Uuid) -> Result<()> {
        let query = sqlx::query_scalar("SELECT state FROM jobs WHERE id = $1 AND project_id = $2");
        match query.bind(job_id).bind(project_id).fetch_optional(&self.pool).await? {
            Some(JobState::Succeeded) => Ok(()),
            Some(state) => Err(QueueError::WrongState(state)),
            None => Err(QueueError::NotFound("job")),
        }
    }

    /// Up to `limit` files whose paths start with `prefix` and come after `after`. The caller has
    /// checked that the result is published and may be read.
    pub async fn artifacts(
        &self,
        job_id: Uuid,
        prefix: &str,
        after: &str,
        limit: i64,
    ) -> Result<Vec<Artifact>> {
        let query = sqlx::query_as(
            "SELECT path, size, attempt_id FROM artifacts
            WHERE job_id = $1 AND path >= $2 AND path ^@ $2 AND path > $3 ORDER BY path LIMIT $4",
        );
        Ok(query.bind(job_id).bind(prefix).bind(after).bind(limit).fetch_all(&self.pool).await?)
    }

    /// How many files of these jobs have paths that start with `prefix`, counting up to `limit`.
    pub async fn count_artifacts(&self, job_ids: &[Uuid], prefix: &str, limit: i64) -> Result<i64> {
        let query = sqlx::query_scalar(
            "SELECT count(*) FROM (
                SELECT FROM artifacts WHERE job_id = ANY($1) AND path >= $2 AND path ^@ $2 LIMIT $3
            ) counted",
        );
        Ok(query.bind(job_ids).bind(prefix).bind(limit).fetch_one(&self.pool).await?)
    }

    /// The caller has checked that the result is published and may be read.
    pub async fn artifact(&self, job_id: Uuid, path: &str) -> Result<Artifact> {
        let query = sqlx::query_as(
            "SELECT path, size, attempt_id FROM artifacts WHERE job_id = $1 AND path = $2",
        );
        let found = query.bind(job_id).bind(path).fetch_optional(&self.pool).await?;
        found.ok_or(QueueError::NotFound("file"))
    }

    /// The attempts whose folders the job has kept from this step.
    pub async fn outputs(&self, job_id: Uuid, step: Step) -> Result<Vec<Uuid>> {
        let query =
            sqlx::query_scalar("SELECT attempt_id FROM outputs WHERE job_id = $1 AND step = $2");
        Ok(query.bind(job_id).bind(step).fetch_all(&self.pool).await?)
    }
}
