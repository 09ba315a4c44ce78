//! `hullcut keys`

use anstream::println;
use anyhow::ensure;
use clap::builder::NonEmptyStringValueParser;
use hullcut_queue::{DatabaseConfig, Queue, new_key_secret};
use hullcut_store::Location;
use uuid::Uuid;

use crate::service;

const EXAMPLES: &str = "\
Examples:
  hullcut keys project stage-a --captures s3://captures/stage-a/ --captures /mnt/stage-a
  hullcut keys create --project stage-a --name backend
  hullcut keys create --project stage-a --name reviewers --read-only
  hullcut keys list";

/// Manage projects and their API keys.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make, change or show a project.
    Project {
        #[arg(value_parser = NonEmptyStringValueParser::new())]
        name: String,
        /// A folder or S3 prefix that the project may read. Those given replace all earlier ones.
        // No variable: the one that `serve` reads would grant its folders to any project that is shown.
        #[arg(long, value_name = "LOCATION", value_delimiter = ',')]
        captures: Vec<Location>,
        /// Let the project read nothing but its uploads.
        #[arg(long, conflicts_with = "captures")]
        no_captures: bool,
        /// Print only the secret that the project's webhooks are signed with.
        #[arg(long)]
        webhook_secret: bool,
        #[command(flatten)]
        database: DatabaseConfig,
    },
    /// Make a key and print it. Only its hash is kept, so it cannot be shown again.
    Create {
        /// The key's project, which is made if it is new.
        #[arg(long, env = "HULLCUT_PROJECT", value_parser = NonEmptyStringValueParser::new())]
        project: String,
        /// Who or what the key is for.
        #[arg(long, default_value = "unnamed")]
        name: String,
        /// The key can see jobs and results, but change nothing.
        #[arg(long)]
        read_only: bool,
        /// Register this key rather than a new one. It is not printed, and repeating is safe.
        // Not `HULLCUT_API_KEY`, which a shell may hold for another service altogether.
        #[arg(long, env = "HULLCUT_GIVEN_KEY", value_name = "KEY", hide_env_values = true)]
        #[arg(value_parser = NonEmptyStringValueParser::new())]
        given_key: Option<String>,
        #[command(flatten)]
        database: DatabaseConfig,
    },
    /// List every key's id, project, rights, date and name.
    List {
        #[command(flatten)]
        database: DatabaseConfig,
    },
    /// Stop a key from working, at once and for good.
    Revoke {
        /// The id that `keys list` shows.
        id: Uuid,
        #[command(flatten)]
        database: DatabaseConfig,
    },
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    service::block_on(async {
        match args.action {
            Action::Project { name, captures, no_captures, webhook_secret, database } => {
                let roots: Vec<String> = captures.iter().map(Location::to_string).collect();
                let roots = (no_captures || !roots.is_empty()).then_some(roots.as_slice());
                let project = Queue::connect(&database)?.save_project(&name, roots).await?;
                if webhook_secret {
                    println!("{}", hullcut_api::display_webhook_secret(&project.webhook_secret));
                } else {
                    let roots = project.capture_roots.iter().map(|root| format!(", {root}"));
                    println!("{name} may read its uploads{}", roots.collect::<String>());
                }
            }
            Action::Create { project, name, read_only, given_key, database } => {
                create(&Queue::connect(&database)?, &project, &name, read_only, given_key).await?;
            }
            Action::List { database } => list(&Queue::connect(&database)?).await?,
            Action::Revoke { id, database } => Queue::connect(&database)?.revoke_key(id).await?,
        }
        Ok(())
    })
}

async fn create(
    queue: &Queue,
    project: &str,
    name: &str,
    read_only: bool,
    given: Option<String>,
) -> anyhow::Result<()> {
    let project = queue.save_project(project, None).await?;
    let secret = given.clone().unwrap_or_else(new_key_secret);
    let key = queue.add_key(project.id, name, secret.trim(), read_only).await?;
    ensure!(
        key.project_id == project.id && key.read_only == read_only && key.revoked_at.is_none(),
        "the given key is revoked, or has another project or other rights; leave it out \
         to make a new one"
    );
    match given {
        Some(_) => eprintln!("The given key is registered, with the id {}.", key.id),
        None => println!("{secret}"),
    }
    Ok(())
}

async fn list(queue: &Queue) -> anyhow::Result<()> {
    for key in queue.keys().await? {
        let rights = match (key.revoked_at, key.read_only) {
            (Some(_), _) => "revoked",
            (None, true) => "read-only",
            (None, false) => "read-write",
        };
        let created = key.created_at.date_naive();
        println!("{}\t{}\t{rights}\t{created}\t{}", key.id, key.project_name, key.name);
    }
    Ok(())
}
