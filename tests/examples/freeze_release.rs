//! Writes `tests/releases/VERSION`: a database dump and a store, as this version leaves them.

use std::fs;
use std::process::Command;

use hullcut_tests::desk::Ended;
use hullcut_tests::{Stack, checkout};
use serde_json::json;

fn main() {
    let dir = checkout("tests/releases").join(env!("CARGO_PKG_VERSION"));
    assert!(!dir.exists(), "{} exists, and a released one must never change", dir.display());
    let store = dir.join("store");
    fs::create_dir_all(&store).unwrap();
    let stack = Stack::start_with(&[("HULLCUT_STORE", store.to_str().unwrap())]);
    stack.run("keys project studio --no-captures");
    stack.run("keys create --project studio --name fixture --given-key fixture");
    let client = stack.client_with("fixture");
    let preset = json!({"options": {"method": "em", "seed": 3}});
    let saved = client.request(reqwest::Method::PUT, "/v1/presets/stage").json(&preset).send();
    assert!(saved.unwrap().status().is_success());

    let mut worker = stack.start_worker();
    stack.run("sample capture --views 4 --width 96 --height 72");
    fs::remove_dir_all(stack.path("capture/truth")).unwrap();
    let submit = stack.command("submit capture --preset stage --label shot=12 --out result");
    Ended::of(&mut client.lend_to(submit)).ok();
    worker.terminate();

    // A batch that is still queued, which a later version must finish.
    let capture = &client.list("/v1/jobs")[0]["capture"];
    client.create("/v1/batches", json!({"captures": [capture], "preset": "stage"}));

    let mut pg_dump = Command::new(stack.postgres.program("pg_dump"));
    let dump = Ended::of(pg_dump.args(["--no-owner", &stack.postgres.url()])).ok();
    // An older psql does not know `\restrict`.
    let is_kept = |line: &&str| {
        !line.is_empty()
            && !["--", "\\restrict", "\\unrestrict"].iter().any(|it| line.starts_with(it))
    };
    let lines: Vec<_> = dump.lines().filter(is_kept).collect();
    fs::write(dir.join("database.sql"), lines.join("\n") + "\n").unwrap();
}
