use std::path::{Path, PathBuf};
use std::time::Instant;

use anstream::println;
use anyhow::Context;
use hullcut_capture::{Capture, ResultDir};
use hullcut_client::{Client, Error, JobState, NewJob};
use hullcut_spec::{FailureKind, Report};
use url::Url;
use uuid::Uuid;

use crate::given_options::GivenOptions;
use crate::progress::Bar;
use crate::{interrupt, service, summary};

const EXAMPLES: &str = "\
Examples:
  hullcut submit capture --out result                  Upload a folder
  hullcut submit s3://captures/day1/take3/ --out result --preset stage-a
  hullcut submit capture --no-wait --label shot=12     Print the job's id and return
  hullcut submit --job ID --out result                 Wait for that job and download it";

/// Stands for the folder of a capture that is not on this machine: no result lies inside it.
const NOWHERE: &str = "/dev/null";

/// Run a capture on a service: upload it, show progress and download the result.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A folder to upload, or a stored capture: `s3://bucket/prefix/` or `file:///dir/`.
    #[arg(required_unless_present = "job")]
    capture: Option<PathBuf>,

    /// The folder for the result, which is written whole or not at all.
    #[arg(long, short, env = "HULLCUT_OUT", value_name = "DIR")]
    #[arg(required_unless_present = "no_wait")]
    out: Option<PathBuf>,

    /// The service's address.
    #[arg(long, env = "HULLCUT_URL", default_value = "http://127.0.0.1:8080")]
    url: Url,

    /// The key. Prefer the variable, since other users can see a command's flags.
    #[arg(long, env = "HULLCUT_API_KEY", value_name = "KEY", hide_env_values = true)]
    api_key: String,

    /// Print the job's id as soon as it is accepted, and leave it running.
    #[arg(long)]
    no_wait: bool,

    /// Follow and download an earlier job, rather than submit one.
    #[arg(long, value_name = "ID", conflicts_with_all = ["capture", "no_wait"])]
    job: Option<Uuid>,

    /// A preset that supplies calibration, plates and options.
    #[arg(long, env = "HULLCUT_PRESET", value_name = "NAME")]
    preset: Option<String>,

    /// A label to find the job by. May be repeated.
    #[arg(long, value_name = "NAME=VALUE", value_parser = label)]
    label: Vec<(String, String)>,

    /// From -100 to 100; the project's higher jobs run first.
    #[arg(long, env = "HULLCUT_PRIORITY", default_value_t = 0, allow_negative_numbers = true)]
    #[arg(value_parser = clap::value_parser!(i16).range(-100..=100))]
    priority: i16,

    #[command(flatten)]
    options: GivenOptions,
}

fn label(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    service::block_on(submit_and_collect(args))
}

async fn submit_and_collect(args: Args) -> anyhow::Result<()> {
    let started = Instant::now();
    args.check_locally()?;
    let interrupted = interrupt::token()?;
    let stopped = |what: &str| FailureKind::Cancelled.because(what);
    let out = args.out.as_deref().filter(|_| !args.no_wait);
    let capture_dir = args.local_dir().unwrap_or(Path::new(NOWHERE));
    let result = out.map(|out| ResultDir::begin(out, capture_dir)).transpose()?;

    let bar = Bar::new();
    let connecting =
        interrupted.run_until_cancelled(Client::connect(args.url.clone(), &args.api_key));
    let client = connecting.await.ok_or(stopped("cancelled"))?.map_err(explain)?;
    let id = match args.job {
        Some(id) => id,
        None => {
            let submitting = interrupted.run_until_cancelled(args.submit(&client, &bar));
            submitting.await.ok_or(stopped("cancelled"))?.map_err(explain)?
        }
    };
    let Some((out, result)) = out.zip(result) else {
        drop(bar);
        println!("{id}");
        return Ok(());
    };

    bar.note(&format!("Job {id}"));
    match interrupted.run_until_cancelled(collect(&client, id, result, &bar)).await {
        Some(report) => {
            drop(bar);
            summary::print(&report.map_err(explain)?, out, started.elapsed());
            Ok(())
        }
        // A job that another command submitted is not this one's to cancel.
        None if args.job.is_some() => Err(stopped("stopped following the job").into()),
        None => {
            client
                .cancel(id)
                .await
                .context(stopped("interrupted, but the job was not cancelled"))?;
            Err(stopped("cancelled").into())
        }
    }
}

impl Args {
    fn local_dir(&self) -> Option<&Path> {
        self.capture.as_deref().filter(|capture| !capture.to_string_lossy().contains("://"))
    }

    /// Finds mistakes before the upload, and keeps a folder that is no capture from being sent.
    fn check_locally(&self) -> anyhow::Result<()> {
        self.options.all.validate()?;
        if let (Some(dir), None) = (self.local_dir(), &self.preset) {
            Capture::open(dir, &self.options.all.input, None)?;
        }
        Ok(())
    }

    async fn submit(&self, client: &Client, bar: &Bar) -> Result<Uuid, Error> {
        let capture = match self.local_dir() {
            Some(dir) => {
                client.upload(dir, |sent, all| bar.transfer("Uploading", sent, all)).await?
            }
            None => self.capture.iter().map(|stored| stored.to_string_lossy()).collect(),
        };
        let job = NewJob {
            capture,
            options: self.options.given.clone(),
            preset: self.preset.clone(),
            labels: self.label.iter().cloned().collect(),
            priority: self.priority,
        };
        client.submit(&job).await
    }
}

async fn collect(client: &Client, id: Uuid, result: ResultDir, bar: &Bar) -> Result<Report, Error> {
    let mut last_cause = String::new();
    let following = client.follow(id, |job| {
        if let Some(cause) = job.retry_cause().filter(|cause| *cause != last_cause) {
            bar.note(&format!("The job will be tried again: {cause}"));
            cause.clone_into(&mut last_cause);
        }
        match (job.state, job.progress) {
            (JobState::Queued, _) => bar.wait("Waiting for a worker"),
            (_, Some(progress)) => bar.advance(progress),
            (_, None) => bar.wait("Moving files, or next in line"),
        }
    });
    following.await?;
    client.download(id, result, |fetched, all| bar.transfer("Downloading", fetched, all)).await
}

fn explain(error: Error) -> anyhow::Error {
    error.into_failure().map_or_else(Into::into, Into::into)
}
