use std::fs::DirBuilder;
use std::net::{Ipv4Addr, SocketAddr};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::builder::NonEmptyStringValueParser;
use hullcut_api::ApiConfig;
use hullcut_postgres::{Cluster, Durability};
use hullcut_queue::{DatabaseConfig, Queue, new_key_secret};
use hullcut_spec::FailureKind;
use hullcut_store::{Location, S3Config, Store, StoreConfig};
use hullcut_worker::WorkerConfig;
use tokio::net::TcpListener;
use tokio::task::spawn_blocking;

use crate::interrupt;
use crate::service::{self, Logs, POSTGRES_DIR};

const EXAMPLES: &str = "\
Examples:
  hullcut serve --captures /mnt/captures
  hullcut serve --data-dir /srv/hullcut --listen 0.0.0.0:8080 --captures /mnt/captures
  hullcut serve --captures s3://captures/ --s3-endpoint https://s3.studio.example
      with HULLCUT_S3_ACCESS_KEY_ID and HULLCUT_S3_SECRET_ACCESS_KEY set
  hullcut keys list --database-url \"$(cat hullcut-data/postgres/url)\"     While it runs";

const PROJECT: &str = "default";
const POSTGRES_CHECK_INTERVAL: Duration = Duration::from_secs(2);

/// Run the whole service on this machine: API, dashboard, worker and a private Postgres.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Where the database, uploads and results are kept.
    #[arg(long, env = "HULLCUT_DATA_DIR", value_name = "DIR", default_value = "hullcut-data")]
    data_dir: PathBuf,

    /// The address to serve on.
    #[arg(long, env = "HULLCUT_LISTEN", value_name = "ADDRESS", default_value = "127.0.0.1:8080")]
    listen: SocketAddr,

    /// A folder or S3 prefix that jobs may read. May be repeated. [default: uploads only]
    #[arg(long, env = "HULLCUT_CAPTURES", value_name = "LOCATION", value_delimiter = ',')]
    captures: Vec<Location>,

    /// Accept this key, rather than make one on the first start.
    #[arg(long, env = "HULLCUT_API_KEY", value_name = "KEY", hide_env_values = true)]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    api_key: Option<String>,

    /// Make one more key and show it, as on the first start.
    #[arg(long)]
    new_key: bool,

    #[command(flatten)]
    api: ApiConfig,
    #[command(flatten)]
    worker: WorkerConfig,
    #[command(flatten)]
    s3: S3Config,
    #[command(flatten)]
    logs: Logs,
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    args.logs.start()?;
    for dir in args.captures.iter().filter_map(Location::as_folder) {
        let message = format!("{}: is not a folder; check `--captures`", dir.display());
        ensure!(dir.is_dir(), FailureKind::InvalidOptions.because(message));
    }
    service::block_on(serve(args))
}

async fn serve(mut args: Args) -> anyhow::Result<()> {
    let shutdown = interrupt::token()?;
    let listener = TcpListener::bind(args.listen).await.with_context(|| {
        format!("cannot listen on {}; choose another address with `--listen`", args.listen)
    })?;
    let data_dir = private_dir(&args.data_dir)?;
    let cluster = Cluster::start(&data_dir.join(POSTGRES_DIR), Durability::Durable)?;
    let queue = Queue::connect(&DatabaseConfig::new(cluster.url()))?;
    queue.migrate().await?;
    let store_dir = private_dir(&data_dir.join("store"))?;
    let store = StoreConfig { store: Location::Folder(store_dir), s3: args.s3.clone() };
    let store = Store::open(&store).await?;
    args.worker.scratch_dir.get_or_insert(data_dir.join("scratch"));

    let new_key = args.prepare_project(&queue).await?;
    announce(listener.local_addr()?, new_key.as_deref());

    let api = hullcut_api::run(args.api, listener, queue.clone(), store.clone(), shutdown.clone());
    let worker = hullcut_worker::run(args.worker, queue, store, shutdown);
    let (services_alive, services_ended) = mpsc::channel();
    let postgres = spawn_blocking(move || keep_running(cluster, &services_ended));
    let ended = tokio::try_join!(api, worker);
    drop(services_alive);
    postgres.await?;
    Ok(ended.map(drop)?)
}

/// Makes the folder for this user alone, if it is new.
fn private_dir(dir: &Path) -> anyhow::Result<PathBuf> {
    let made = DirBuilder::new().recursive(true).mode(0o700).create(dir);
    made.and_then(|()| dir.canonicalize()).with_context(|| format!("cannot use {}", dir.display()))
}

impl Args {
    /// Sets what the project may read, and returns a key if one was made.
    async fn prepare_project(&self, queue: &Queue) -> anyhow::Result<Option<String>> {
        let roots: Vec<String> = self.captures.iter().map(Location::to_string).collect();
        let project = queue.save_project(PROJECT, Some(&roots)).await?;
        if let Some(given) = &self.api_key {
            let key = queue.add_key(project.id, "HULLCUT_API_KEY", given.trim(), false).await?;
            let revoked = "the given key has been revoked; unset HULLCUT_API_KEY or choose another";
            ensure!(key.revoked_at.is_none(), FailureKind::InvalidOptions.because(revoked));
        }
        if !self.new_key && !queue.keys().await?.is_empty() {
            return Ok(None);
        }
        let secret = new_key_secret();
        queue.add_key(project.id, "serve", &secret, false).await?;
        Ok(Some(secret))
    }
}

/// Scripts read these lines, so they are written at once: a reader may stop after the first.
fn announce(mut address: SocketAddr, new_key: Option<&str>) {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let key_lines = match new_key {
        Some(key) => format!("API key:   {key}\nKeep the key: it cannot be shown again."),
        None => "Use a key that you have, or start with --new-key.".to_owned(),
    };
    let text = format!(
        "Dashboard: http://{address}/\nAPI docs:  http://{address}/docs/\n{key_lines}\n\
         Ready. Ctrl-C stops the service; unfinished jobs go on at its next start.\n"
    );
    print!("{text}");
}

/// Starts Postgres again whenever it has died, and stops it when the channel closes.
fn keep_running(mut cluster: Cluster, services_ended: &mpsc::Receiver<()>) {
    while services_ended.recv_timeout(POSTGRES_CHECK_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        if let Err(error) = cluster.resume() {
            tracing::error!(%error, "Postgres has stopped and could not be started");
        }
    }
}
