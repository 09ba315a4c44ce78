//! The pool of connections, and the schema.

use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use sqlx::migrate::{MigrateError, Migrator};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, Connection, Executor, PgPool};

use crate::claim::WakeGate;
use crate::{JobState, Result, metrics};

static MIGRATOR: Migrator = sqlx::migrate!();

const DEFAULT_CONNECTIONS: u32 = 10;
/// Clients hear of an outage after this long, rather than hanging.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(3);
/// A connection that has just worked is not tested again, which saves a round trip under load.
const TRUSTED_IDLE_TIME: Duration = Duration::from_millis(100);
const CHECK_TIMEOUT: Duration = Duration::from_secs(2);
/// A thousand times what a routine query takes.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);
/// A process that freezes inside a transaction holds its job's lock until Postgres cuts it off.
/// `tasks` swings between empty and huge faster than statistics follow, and a plan made for the
/// empty table would read all of the huge one on each claim. No query runs long enough for JIT.
const SESSION_SETTINGS: &str =
    "SET idle_in_transaction_session_timeout = '10s'; SET enable_seqscan = off; SET jit = off";

/// Not `Debug`, so that its password cannot reach a log.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Database")]
pub struct DatabaseConfig {
    /// The Postgres database, as `postgres://user:password@host/name`.
    #[arg(long, env = "HULLCUT_DATABASE_URL", value_name = "URL", hide_env_values = true)]
    pub database_url: String,

    /// The most connections that this process opens.
    #[arg(long, env = "HULLCUT_DATABASE_CONNECTIONS", value_name = "N")]
    #[arg(default_value_t = DEFAULT_CONNECTIONS, value_parser = clap::value_parser!(u32).range(3..))]
    pub database_connections: u32,
}

impl DatabaseConfig {
    pub fn new(database_url: impl Into<String>) -> Self {
        Self { database_url: database_url.into(), database_connections: DEFAULT_CONNECTIONS }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum QueueError {
    #[error("there is no such {0}")]
    NotFound(&'static str),
    #[error("the job is {0}")]
    WrongState(JobState),
    #[error("this Idempotency-Key was used with a different request")]
    IdempotencyMismatch,
    #[error("an unfinished job uses the upload")]
    UploadInUse,
    #[error("text may not hold the character U+0000")]
    UnstorableText,
    #[error("the database's schema is out of date; run `hullcut migrate`")]
    NotMigrated,
    #[error("the database does not answer; check that it is running and that its URL is right")]
    Unreachable,
    #[error("the database could not be migrated: {0}")]
    Migration(MigrateError),
    #[error("the database failed: {0}")]
    Database(sqlx::Error),
}

impl From<sqlx::Error> for QueueError {
    fn from(error: sqlx::Error) -> Self {
        match error.as_database_error().and_then(|error| error.code()).as_deref() {
            // character_not_in_repertoire and untranslatable_character
            Some("22021" | "22P05") => Self::UnstorableText,
            // undefined_table
            Some("42P01") => Self::NotMigrated,
            _ if matches!(error, sqlx::Error::PoolTimedOut) => Self::Unreachable,
            _ => Self::Database(error),
        }
    }
}

/// Bounds a routine call. A query in flight when the database fails over may never be answered,
/// which must not end a loop or keep a lock for good.
pub async fn in_time<T>(call: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(ANSWER_TIMEOUT, call).await.unwrap_or(Err(QueueError::Unreachable))
}

#[derive(Clone)]
pub struct Queue {
    pub(crate) pool: PgPool,
    pub(crate) wake_gate: Arc<WakeGate>,
}

impl Queue {
    /// Connects on first use, so that a service can start before its database does.
    pub fn connect(config: &DatabaseConfig) -> Result<Self> {
        metrics::publish_counters();
        let options = PgConnectOptions::from_str(&config.database_url)?;
        let pool = PgPoolOptions::new()
            .max_connections(config.database_connections)
            .acquire_timeout(ACQUIRE_TIMEOUT)
            .test_before_acquire(false)
            .before_acquire(|connection, meta| {
                Box::pin(async move {
                    Ok(meta.idle_for < TRUSTED_IDLE_TIME || connection.ping().await.is_ok())
                })
            })
            // sqlx waits for ever on a returned connection, which would cost the pool a place for
            // each one that has gone silent.
            .after_release(|connection, _| {
                Box::pin(async move {
                    let answer = tokio::time::timeout(CHECK_TIMEOUT, connection.ping()).await;
                    answer.map_err(std::io::Error::from)?.map(|()| true)
                })
            })
            .after_connect(|connection, _| {
                Box::pin(async move { connection.execute(SESSION_SETTINGS).await.map(drop) })
            })
            .connect_lazy_with(options.application_name("hullcut").disable_statement_logging());
        Ok(Self { pool, wake_gate: Arc::default() })
    }

    /// Brings the schema up to date. Any number of processes may call it at once.
    pub async fn migrate(&self) -> Result<()> {
        let mut connection = self.pool.acquire().await?;
        let migrated = MIGRATOR.run_direct(None, &mut *connection, false).await;
        migrated.map_err(QueueError::Migration)
    }

    /// Whether the database answers, takes writes and has this version's schema.
    pub async fn check(&self) -> Result<()> {
        let needed = MIGRATOR.iter().map(|migration| migration.version).max();
        // Postgres refuses a row lock on a standby or in read-only mode.
        let query = sqlx::query("SELECT 1 FROM _sqlx_migrations WHERE version = $1 FOR KEY SHARE");
        let found = tokio::time::timeout(CHECK_TIMEOUT, query.bind(needed).execute(&self.pool));
        let found = found.await.unwrap_or(Err(sqlx::Error::PoolTimedOut))?;
        if found.rows_affected() == 0 { Err(QueueError::NotMigrated) } else { Ok(()) }
    }

    /// The key that every API process signs links with.
    pub async fn signing_key(&self) -> Result<Vec<u8>> {
        Ok(sqlx::query_scalar("SELECT signing_key FROM installation").fetch_one(&self.pool).await?)
    }
}
