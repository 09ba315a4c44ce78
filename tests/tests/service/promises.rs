//! One test for each promise in `docs/jobs.md`, under the same name.

use std::collections::BTreeSet;
use std::process::Command;
use std::time::{Duration, Instant};

use hullcut_tests::{Client, Service, Stack, files_below, wait_for, wait_until};
use rustix::process::{Resource, Rlimit, Signal, kill_process, prlimit};
use serde_json::json;

use crate::studio::{STILL, Studio, cli_masks, freeze_engine, job_of, only_masks, with_still};
use crate::takes::{CHUNKS, CLI_FLAGS, chunks_logged, take_job, with_take};

const SHORT_LEASE: &str = "--lease-seconds 3";

/// The attempts that have files in the store.
fn stored_attempts(stack: &Stack) -> BTreeSet<String> {
    let paths = stack.garage.paths("s3://store/results");
    paths.iter().map(|path| path.split('/').next().unwrap().to_owned()).collect()
}

fn attempt_id(worker: &Service, message: &str, count: usize) -> String {
    worker.wait_for_log(message, count)["span"]["attempt_id"].as_str().unwrap().to_owned()
}

#[track_caller]
fn assert_succeeds(stack: &Stack, id: &str) {
    stack.client.wait_for_state(id, "succeeded");
    assert!(stack.client.files(id, "masks/") == cli_masks(stack, "still", ""));
}

#[track_caller]
fn wait_for_readiness(probes: &Client, dependency: &str, is_up: bool) {
    wait_until(&format!("/readyz to say that {dependency} is {is_up}"), || {
        let status = if is_up { 200 } else { 503 };
        let answer = probes.get("/readyz");
        answer.status == status && answer.json(status)[dependency] == is_up
    });
    assert_eq!(probes.get("/healthz").status, 200);
}

fn wait_for_retries(client: &Client, id: &str, retries: u64) -> serde_json::Value {
    wait_for("a retry", || {
        Some(client.job(id)).filter(|job| job["retries"].as_u64() >= Some(retries))
    })
}

#[test]
fn an_accepted_job_is_never_lost() {
    let mut stack = with_still(Stack::start());
    let id = stack.client.submit(job_of(STILL));
    stack.api.kill();
    stack.postgres.kill();
    let _worker = stack.start_worker();
    stack.postgres.resume().unwrap();
    stack.restart_api("");
    assert_succeeds(&stack, &id);
}

#[test]
fn exactly_one_attempts_result_is_ever_visible_whole() {
    let stack = with_still(Stack::start());
    let client = &stack.client;
    // The first attempts get some of their files in before the store refuses the rest.
    stack.garage.admin("bucket set-quotas store --max-objects 3");
    let (id, worker) = (client.submit(job_of(STILL)), stack.start_worker());
    wait_for_retries(client, &id, 1);
    client.get(&format!("/v1/jobs/{id}/artifacts")).refused(409, "wrong_state");
    client.get(&format!("/v1/jobs/{id}/archive")).refused(409, "wrong_state");

    stack.garage.admin("bucket set-quotas store --max-objects none");
    assert_succeeds(&stack, &id);
    let winner = attempt_id(&worker, "job succeeded", 1);
    let listed = client.list(&format!("/v1/jobs/{id}/artifacts"));
    assert!(listed.iter().all(|file| file["url"].as_str().unwrap().contains(&winner)));
    assert_eq!(listed.len(), stack.garage.paths(&format!("s3://store/results/{winner}")).len());
}

#[test]
fn a_killed_workers_job_resumes_elsewhere_from_its_last_finished_chunk() {
    let stack = with_take(Stack::start());
    let (mut first, id) = (stack.start_worker(), stack.client.submit(take_job()));
    // The plan, and two chunks.
    first.wait_for_log("task done", 3);
    first.kill();
    let killed_at = Instant::now();
    let finished = chunks_logged(&first, "task done", &id);
    assert!(finished.len() < CHUNKS);
    assert!(stack.client.job(&id)["progress"]["done"].as_u64().unwrap() >= 8);

    let second = stack.start_worker();
    second.wait_for_log("task queued again", 1);
    println!("the task was queued again {:.1?} after the kill", killed_at.elapsed());
    assert!(killed_at.elapsed() < Duration::from_secs(30));
    stack.client.wait_for_state(&id, "succeeded");
    assert!(
        chunks_logged(&second, "task claimed", &id).iter().all(|chunk| !finished.contains(chunk))
    );
    assert!(only_masks(stack.client.files(&id, "")) == cli_masks(&stack, "take", CLI_FLAGS));
}

#[test]
fn a_paused_worker_that_wakes_cannot_publish() {
    let stack = with_still(Stack::start());
    let client = &stack.client;
    let sleeper = stack.start_worker_with(SHORT_LEASE);
    let engine = freeze_engine(&stack, &sleeper);
    let id = client.submit(job_of(STILL));
    let stale = attempt_id(&sleeper, "computing", 2);
    sleeper.pause();
    drop(engine);

    let successor = stack.start_worker_with(SHORT_LEASE);
    let job = client.wait_for_state(&id, "succeeded");
    sleeper.resume();
    wait_until("the woken worker to let go", || {
        sleeper.probes().metric("hullcut_worker_tasks") == 0.0
    });
    assert_eq!(sleeper.logged("job succeeded").len(), 1);
    assert_eq!(client.job(&id), job);
    let winner = attempt_id(&successor, "job succeeded", 1);
    assert_ne!(winner, stale);
    wait_until("only one result to be stored", || {
        stored_attempts(&stack) == [winner.clone()].into()
    });
    assert_succeeds(&stack, &id);
}

#[test]
fn sigterm_hands_work_back_without_spending_a_retry() {
    let mut stack = with_still(Stack::start());
    let mut worker = stack.start_worker_with("--lease-seconds 600");
    let _engine = freeze_engine(&stack, &worker);
    // One is computing and one has been fetched ahead.
    let ids = [(); 2].map(|()| stack.client.submit(job_of(STILL)));
    worker.wait_for_log("task claimed", 3);
    assert!(worker.terminate().success());
    assert_eq!(stack.sql("SELECT sum(crashes + faults) FROM tasks"), "0");
    assert_eq!(stack.path("scratch").read_dir().unwrap().count(), 0);

    for id in &ids {
        let job = stack.client.job(id);
        assert_eq!((&job["state"], &job["retries"]), (&json!("queued"), &json!(0)));
    }
    let _worker = stack.start_worker();
    ids.iter().for_each(|id| assert_succeeds(&stack, id));
    assert!(stack.api.terminate().success());
}

#[test]
fn bad_input_fails_at_once_with_its_cause() {
    let studio = Studio::open("bad-input");
    let capture = "s3://captures/truncated/";
    studio.garage.put_folder(&studio.path("captures/still"), capture);
    let (name, photo) = files_below(&studio.path("captures/still/images")).pop_first().unwrap();
    studio.garage.put(capture, &format!("images/{name}"), &photo[..photo.len() / 2]);

    let job = studio.client.wait_for_state(&studio.client.submit(job_of(capture)), "failed");
    assert_eq!((&job["error"]["code"], &job["retries"]), (&json!("invalid_capture"), &json!(0)));
    let message = job["error"]["message"].as_str().unwrap();
    assert!(
        message.contains(&format!("images/{name}")) && !message.contains("scratch"),
        "{message}"
    );
}

#[test]
fn a_storage_or_database_fault_retries_with_backoff() {
    let stack = with_still(Stack::start());
    let client = &stack.client;
    stack.garage.admin("bucket set-quotas store --max-objects 3");
    let (id, worker) = (client.submit(job_of(STILL)), stack.start_worker());
    assert_eq!(wait_for_retries(client, &id, 2)["error"]["code"], "storage_unavailable");
    let claimed_at = |nth| {
        let time = worker.wait_for_log("task claimed", nth)["timestamp"].clone();
        chrono::DateTime::parse_from_rfc3339(time.as_str().unwrap()).unwrap()
    };
    assert!((claimed_at(3) - claimed_at(2)).as_seconds_f32() >= 1.5);

    // The database answers, but refuses to take the result.
    stack.sql("ALTER TABLE artifacts ADD CONSTRAINT refuse CHECK (false)");
    stack.garage.admin("bucket set-quotas store --max-objects none");
    wait_until("a database fault", || client.job(&id)["error"]["code"] == "database_unavailable");
    stack.sql("ALTER TABLE artifacts DROP CONSTRAINT refuse; UPDATE tasks SET due_at = now()");
    assert_succeeds(&stack, &id);
    assert!(client.job(&id)["error"].is_null());
}

#[test]
fn a_job_that_crashes_or_exhausts_its_worker_fails_alone_after_three_attempts() {
    let stack = with_still(Stack::start());
    let client = &stack.client;
    let worker = stack.start_worker_with("--job-memory-mb 80 --threads 1");
    let engine = freeze_engine(&stack, &worker);
    let unlucky = client.submit(job_of(STILL));
    worker.wait_for_log("computing", 2);
    kill_process(engine.0, Signal::ABORT).unwrap();
    drop(engine);
    assert_eq!(client.wait_for_state(&unlucky, "succeeded")["retries"], 1);

    let options = json!({"method": "em", "samples": 2_000_000});
    let greedy = client.submit(json!({"capture": STILL, "options": options}));
    let bystanders = [(); 3].map(|()| client.submit(job_of(STILL)));
    let job = client.wait_for_state(&greedy, "failed");
    assert_eq!((&job["error"]["code"], &job["retries"]), (&json!("out_of_memory"), &json!(2)));
    for id in bystanders {
        assert_eq!(client.wait_for_state(&id, "succeeded")["retries"], 0);
    }
}

#[test]
fn a_job_that_hangs_is_stopped_and_tried_again() {
    let stack = with_still(Stack::start());
    let worker = stack.start_worker_with("--stall-seconds 5");
    let _engine = freeze_engine(&stack, &worker);
    let id = stack.client.submit(job_of(STILL));
    let retry = worker.wait_for_log("task queued again", 1);
    assert!(retry["cause"].as_str().unwrap().contains("no progress"), "{retry}");
    assert_succeeds(&stack, &id);
}

#[test]
fn restarting_postgres_loses_nothing() {
    let mut stack = with_still(Stack::start());
    let worker = stack.start_worker_with(SHORT_LEASE);
    let engine = freeze_engine(&stack, &worker);
    let id = stack.client.submit(job_of(STILL));
    worker.wait_for_log("computing", 2);

    stack.postgres.kill();
    wait_for_readiness(&stack.client, "database", false);
    wait_for_readiness(&worker.probes(), "database", false);
    stack.client.post("/v1/jobs", job_of(STILL)).refused(503, "database_unavailable");
    drop(engine);
    worker.wait_for_log("could not record the attempt", 1);

    stack.postgres.resume().unwrap();
    wait_for_readiness(&stack.client, "database", true);
    assert_succeeds(&stack, &id);
    assert_eq!(worker.logged("computing").len(), 2, "the finished work was done again");
    assert_succeeds(&stack, &stack.client.submit(job_of(STILL)));
}

#[test]
fn restarting_s3_loses_nothing() {
    let mut stack = with_still(Stack::start());
    let worker = stack.start_worker();
    let engine = freeze_engine(&stack, &worker);
    let interrupted = stack.client.submit(job_of(STILL));
    worker.wait_for_log("computing", 2);

    stack.garage.kill();
    drop(engine);
    wait_for_retries(&stack.client, &interrupted, 1);
    let waiting = stack.client.submit(job_of(STILL));
    wait_for_readiness(&stack.client, "storage", false);
    wait_for_readiness(&worker.probes(), "storage", false);
    assert!(worker.probes().metric("hullcut_storage_errors_total") > 0.0);

    stack.garage.resume();
    wait_for_readiness(&stack.client, "storage", true);
    for (id, retries) in [(interrupted, 1), (waiting, 0)] {
        assert_succeeds(&stack, &id);
        assert_eq!(stack.client.job(&id)["retries"], retries);
    }
}

/// A limit on file size fails writes as a full disk does, and needs no privileges.
#[test]
fn a_full_disk_loses_nothing() {
    let stack = with_still(Stack::start_with(&[("HULLCUT_STORE", "store")]));
    let plain = stack.command("worker");
    let mut command = Command::new("sh");
    command.args(["-c", "trap '' XFSZ; exec \"$0\" worker"]).arg(plain.get_program());
    command.env_clear().envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let worker = Service::start(command.current_dir(stack.path("")));
    let leave_room = |current| {
        prlimit(Some(worker.pid()), Resource::Fsize, Rlimit { current, maximum: None }).unwrap()
    };
    let engine = freeze_engine(&stack, &worker);
    let id = stack.client.submit(job_of(STILL));
    worker.wait_for_log("computing", 2);

    leave_room(Some(0));
    drop(engine);
    assert_eq!(wait_for_retries(&stack.client, &id, 1)["error"]["code"], "storage_unavailable");
    wait_for_readiness(&worker.probes(), "storage", false);
    wait_for_readiness(&worker.probes(), "scratch", false);

    leave_room(None);
    wait_for_readiness(&worker.probes(), "storage", true);
    assert_succeeds(&stack, &id);
    assert_eq!(stack.client.job(&id)["retries"], 1);
}

#[test]
fn abandoned_attempts_are_cleaned_up() {
    let stack = with_still(Stack::start());
    let mut worker = stack.start_worker_with(SHORT_LEASE);
    let engine = freeze_engine(&stack, &worker);
    let id = stack.client.submit(job_of(STILL));
    let abandoned = attempt_id(&worker, "computing", 2);
    stack.garage.put(&format!("s3://store/results/{abandoned}"), "masks/half.png", b"half");
    worker.kill();
    drop(engine);
    let left_behind = stack.path("scratch").read_dir().unwrap().next().unwrap().unwrap().path();

    let successor = stack.start_worker_with(SHORT_LEASE);
    let winner = attempt_id(&successor, "job succeeded", 1);
    wait_until("the store to be swept", || stored_attempts(&stack) == [winner.clone()].into());
    wait_until("the scratch folder to go", || !left_behind.exists());
    assert_succeeds(&stack, &id);
}

#[test]
fn results_are_kept_until_deleted_unless_the_operator_sets_a_retention() {
    let mut stack = with_still(Stack::start());
    let _worker = stack.start_worker();
    let [old, recent] = [(); 2].map(|()| stack.client.submit(job_of(STILL)));
    for (id, days) in [(&old, 3_000), (&recent, 6)] {
        stack.client.wait_for_state(id, "succeeded");
        stack.sql(&format!(
            "UPDATE jobs SET finished_at = now() - interval '{days} days' WHERE id = '{id}'"
        ));
    }
    // This upload going shows that the chore which would delete the job has run.
    stack.client.post("/v1/uploads", json!({})).json(201);
    stack.sql("UPDATE uploads SET touched_at = now() - interval '2 days'");
    stack.restart_api("");
    wait_until("the unused upload to go", || stack.sql("SELECT count(*) FROM uploads") == "0");
    assert_succeeds(&stack, &old);

    stack.restart_api("--retention-days 7");
    wait_until("the old result to go", || stored_attempts(&stack).len() == 1);
    stack.client.get(&format!("/v1/jobs/{old}")).refused(404, "not_found");
    assert_succeeds(&stack, &recent);

    stack.client.delete(&format!("/v1/jobs/{recent}")).json(204);
    wait_until("the deleted result to go", || stored_attempts(&stack).is_empty());
}
