//! Takes, which workers run chunk by chunk.

use std::collections::BTreeSet;

use hullcut_tests::{Relay, Service, Stack, wait_until};
use serde_json::{Value, json};

use crate::studio::{SMALL, cli_masks, only_masks, quick};

pub(crate) const TAKE: &str = "s3://captures/take/";
pub(crate) const CHUNKS: usize = 6;
pub(crate) const CLI_FLAGS: &str = "--chunk-frames 4";

pub(crate) fn with_take(stack: Stack) -> Stack {
    stack.run(&format!("sample captures/take {SMALL} --frames 24"));
    std::fs::remove_dir_all(stack.path("captures/take/truth")).unwrap();
    stack.garage.put_folder(&stack.path("captures/take"), TAKE);
    stack
}

pub(crate) fn take_job() -> Value {
    let mut options = quick();
    options["chunk_frames"] = json!(4);
    json!({"capture": TAKE, "options": options})
}

/// The numbers of the job's chunks for which the worker logged `message`.
pub(crate) fn chunks_logged(worker: &Service, message: &str, job_id: &str) -> Vec<u64> {
    let spans = worker.logged(message).into_iter().map(|event| event["span"].clone());
    spans
        .filter(|span| span["job_id"] == job_id)
        .filter_map(|span| span["chunk"].as_u64())
        .collect()
}

#[test]
fn workers_share_a_take_and_a_rerun_reuses_the_chunks_that_its_stroke_does_not_affect() {
    let stack = with_take(Stack::start());
    let client = &stack.client;
    let workers = [stack.start_worker(), stack.start_worker()];
    let chunks_run =
        |id| workers.iter().flat_map(move |worker| chunks_logged(worker, "task claimed", id));
    let id = client.submit(take_job());
    client.wait_for_state(&id, "succeeded");
    let files = client.files(&id, "");
    assert!(
        files.contains_key("report.json") && !files.keys().any(|path| path.starts_with("chunks/"))
    );
    let masks = only_masks(files);
    assert!(masks == cli_masks(&stack, "take", CLI_FLAGS));

    let camera = masks.keys().next().unwrap().split('/').nth(1).unwrap();
    let stroke = json!({"camera": camera, "frame": 22, "label": "background", "points": [[80, 50]], "radius_px": 5});
    let rerun =
        client.create(&format!("/v1/jobs/{id}/rerun"), json!({"options": {"strokes": [stroke]}}));
    let options = client.wait_for_state(&rerun, "succeeded")["options"].clone();
    assert!((1..CHUNKS / 2).contains(&chunks_run(&rerun).count()));

    // What it shares outlives its parent, and is what a fresh job makes.
    client.delete(&format!("/v1/jobs/{id}")).json(204);
    wait_until("the sweep", || stack.sql("SELECT count(*) FROM garbage WHERE NOT swept") == "0");
    let fresh = client.submit(json!({"capture": TAKE, "options": options}));
    client.wait_for_state(&fresh, "succeeded");
    assert!(only_masks(client.files(&rerun, "")) == only_masks(client.files(&fresh, "")));
}

#[test]
fn a_worker_fetches_each_frame_once_and_only_for_a_task_that_reads_it() {
    let stack = with_take(Stack::start());
    let client = &stack.client;
    let mut job = take_job();
    job["options"]["export"] = json!(["nerfstudio", "rgba", "coco"]);
    let id = client.submit(job);
    // The chunks wait until the test lets them go.
    stack.sql("ALTER TABLE tasks ALTER due_at SET DEFAULT now() + interval '1 day'");
    stack.start_worker().wait_for_log("task done", 1);
    stack.sql("ALTER TABLE tasks ALTER due_at SET DEFAULT now()");

    let s3 = Relay::to(&stack.garage.endpoint());
    let fetched = || -> Vec<usize> {
        let requests = s3.requests();
        let paths = requests.split("GET /captures/take/frames/cam1/").skip(1);
        paths.map(|path| path[.."000000".len()].parse().unwrap()).collect()
    };
    let worker = stack.start_worker_with(&format!("--s3-endpoint {}", s3.url));
    stack.sql("UPDATE tasks SET due_at = now() WHERE chunk = 3");
    worker.wait_for_log("task done", 1);
    // Its own are 12 to 15. It begins a few early, and opening a take reads frame 0.
    let frames = BTreeSet::from_iter(fetched());
    assert!(
        frames.contains(&12) && !frames.contains(&1) && frames.last() == Some(&15),
        "{frames:?}"
    );

    stack.sql("UPDATE tasks SET due_at = now()");
    client.wait_for_state(&id, "succeeded");
    assert_eq!(fetched().len(), 24);
    assert!(only_masks(client.files(&id, "")) == cli_masks(&stack, "take", CLI_FLAGS));
    let copies = client.files(&id, "exports/nerfstudio/");
    assert!(copies.len() > 2 * 24 * 6 && copies.values().all(|bytes| !bytes.is_empty()));

    let review = client.post(&format!("/v1/jobs/{id}/review"), json!({})).bytes;
    let review: Value = serde_json::from_slice(&review).unwrap();
    client.wait_for_state(review["id"].as_str().unwrap(), "succeeded");
}
