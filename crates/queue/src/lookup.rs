//! Reading jobs.

use sqlx::QueryBuilder;
use sqlx::types::Json;
use uuid::Uuid;

use crate::job::job_columns;
use crate::{Job, JobKind, JobState, Labels, Queue, QueueError, Result};

#[derive(Clone, Debug, Default)]
pub struct JobFilter {
    pub kind: JobKind,
    pub state: Option<JobState>,
    pub batch_id: Option<Uuid>,
    pub parent_id: Option<Uuid>,
    /// A job must have all of these.
    pub labels: Labels,
    pub capture_prefix: Option<String>,
    pub only_suspect: bool,
}

impl Queue {
    pub async fn job(&self, project_id: Uuid, id: Uuid) -> Result<Job> {
        let query = sqlx::query_as(concat!(
            "SELECT ",
            job_columns!(),
            " FROM jobs WHERE id = $1 AND project_id = $2"
        ));
        let found = query.bind(id).bind(project_id).fetch_optional(&self.pool).await?;
        found.ok_or(QueueError::NotFound("job"))
    }

    /// For each job of a batch, in order, the newest among it and its reruns that has or may yet have
    /// a result. Failing that, the newest of them.
    pub async fn newest_of_batch(&self, project_id: Uuid, batch_id: Uuid) -> Result<Vec<Job>> {
        let query = sqlx::query_as(concat!(
            "WITH RECURSIVE family (first_id, member_id, member_state) AS (
                SELECT id, id, state FROM jobs WHERE project_id = $1 AND batch_id = $2
                UNION ALL
                SELECT first_id, id, state FROM family JOIN jobs ON parent_id = member_id
                WHERE kind = 'segment'
            ), newest AS (
                SELECT DISTINCT ON (first_id) first_id, member_id FROM family
                ORDER BY first_id, member_state IN ('failed', 'cancelled'), member_id DESC
            )
            SELECT ",
            job_columns!(),
            " FROM newest JOIN jobs ON id = member_id ORDER BY first_id"
        ));
        Ok(query.bind(project_id).bind(batch_id).fetch_all(&self.pool).await?)
    }

    /// Up to `limit` jobs, newest first, that were submitted before the job `before`.
    pub async fn jobs(
        &self,
        project_id: Uuid,
        filter: &JobFilter,
        before: Option<Uuid>,
        limit: i64,
    ) -> Result<Vec<Job>> {
        let mut sql = QueryBuilder::new(concat!("SELECT ", job_columns!(), " FROM jobs"));
        sql.push(" WHERE project_id = ").push_bind(project_id);
        sql.push(" AND kind = ").push_bind(filter.kind);
        let ids = [
            (" AND id < ", before),
            (" AND batch_id = ", filter.batch_id),
            (" AND parent_id = ", filter.parent_id),
        ];
        for (condition, id) in ids {
            if let Some(id) = id {
                sql.push(condition).push_bind(id);
            }
        }
        if let Some(state) = filter.state {
            sql.push(" AND state = ").push_bind(state);
        }
        if !filter.labels.is_empty() {
            sql.push(" AND labels <> '{}' AND labels @> ").push_bind(Json(&filter.labels));
        }
        if let Some(prefix) = &filter.capture_prefix {
            sql.push(" AND capture ^@ ").push_bind(prefix);
        }
        if filter.only_suspect {
            sql.push(" AND (summary -> 'suspect_views')::integer > 0");
        }
        sql.push(" ORDER BY id DESC LIMIT ").push_bind(limit);
        // The best index depends on the values, so no plan is kept.
        Ok(sql.build_query_as().persistent(false).fetch_all(&self.pool).await?)
    }
}
