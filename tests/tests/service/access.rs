//! Keys, projects and what each may see.

use std::os::unix::fs::symlink;

use hullcut_tests::Stack;
use hullcut_tests::desk::Ended;
use serde_json::json;

use crate::studio::{SMALL, STILL, Studio, job_of};

#[test]
fn a_key_is_needed_is_stored_hashed_and_can_be_revoked() {
    let studio = Studio::open("keys");
    studio.client_with("").get("/v1/jobs").refused(401, "unauthorized");
    studio.client_with("hc_guess").get("/v1/jobs").refused(401, "unauthorized");

    let key = studio.run("keys create --project keys --name doomed");
    let client = studio.client_with(&key);
    assert_eq!(client.get("/v1/me").json(200)["project"], "keys");
    let rows = studio.sql("SELECT k::text, encode(secret_sha256, 'escape') FROM api_keys k");
    assert!(rows.contains("doomed") && !rows.contains(&key["hc_".len()..]));

    let listed = studio.run("keys list");
    let line = listed.lines().find(|line| line.ends_with("doomed")).unwrap();
    studio.run(&format!("keys revoke {}", line.split('\t').next().unwrap()));
    client.get("/v1/me").refused(401, "unauthorized");
    studio.client.get("/v1/me").json(200);
}

#[test]
fn a_read_only_key_changes_nothing_and_another_project_sees_nothing() {
    let studio = Studio::open("owner");
    let reader = studio.client_with(&studio.run("keys create --project owner --read-only"));
    let stranger = studio.add_project("stranger", &["s3://captures/"]);
    let job = format!("/v1/jobs/{}", studio.finish(job_of(STILL)));
    let body = json!({"captures": ["s3://captures/missing"]});
    let batch = format!("/v1/batches/{}", studio.client.create("/v1/batches", body));
    let upload = studio.client.post("/v1/uploads", json!({})).json(201);
    let upload_path = format!("/v1/uploads/{}", upload["id"].as_str().unwrap());
    let preset = "/v1/presets/stage".to_owned();
    studio.client.put(&preset, "{}").json(200);

    let below = |path: &str, ends: &[&str]| ends.iter().map(|end| format!("{path}{end}")).collect();
    let reads: [Vec<_>; 3] = [
        below(&job, &["", "/events", "/artifacts", "/artifacts/report.json", "/archive"]),
        below(&batch, &["", "/events", "/summary.csv"]),
        vec![preset.clone()],
    ];
    for path in reads.concat() {
        assert_eq!(reader.get(&path).status, 200, "{path}");
        stranger.get(&path).refused(404, "not_found");
    }
    for (client, status, code) in [(&reader, 403, "read_only_key"), (&stranger, 404, "not_found")] {
        for path in
            [below(&job, &["/cancel", "/retry", "/rerun"]), below(&batch, &["/cancel", "/retry"])]
                .concat()
        {
            client.post(&path, json!({})).refused(status, code);
        }
        for path in [&job, &batch, &upload_path, &preset] {
            client.delete(path).refused(status, code);
        }
        client.put(&format!("{upload_path}/files/rig.json"), "{}").refused(status, code);
    }
    reader.post("/v1/jobs", job_of(STILL)).refused(403, "read_only_key");
    stranger.post(&format!("{job}/review"), json!({})).refused(404, "not_found");
    stranger
        .post("/v1/jobs", json!({"capture": upload["capture"]}))
        .refused(422, "capture_not_found");
    for list in ["/v1/jobs", "/v1/batches", "/v1/presets"] {
        assert!(stranger.list(list).is_empty() && !reader.list(list).is_empty());
    }
}

#[test]
fn captures_are_read_only_from_the_roots_of_the_project() {
    let studio = Studio::open("roots");
    studio.run(&format!("sample fenced/inside {SMALL}"));
    let client = studio.add_project("fenced", &["s3://captures/fenced", "s3://store/", "fenced"]);
    symlink(studio.path("captures/still"), studio.path("fenced/link")).unwrap();
    for capture in [
        STILL,
        "s3://captures/fenced-off/",
        "s3://store/results/",
        &studio.url_of("captures/still"),
        &studio.url_of("fenced/link"),
    ] {
        client.post("/v1/jobs", job_of(capture)).refused(403, "capture_not_allowed");
        client.get(&format!("/v1/captures?under={capture}")).refused(403, "capture_not_allowed");
    }
    let climbing = studio.url_of("fenced/../captures/still");
    client.post("/v1/jobs", job_of(&climbing)).refused(422, "invalid_request");

    let listed = client.list(&format!("/v1/captures?under={}", studio.url_of("fenced")));
    let inside = studio.url_of("fenced/inside");
    assert_eq!(listed, [json!({"name": "inside", "location": inside, "is_capture": true})]);

    // A link inside a capture is no way out either.
    std::fs::remove_dir_all(studio.path("fenced/inside/images")).unwrap();
    symlink(studio.path("captures/still/images"), studio.path("fenced/inside/images")).unwrap();
    let job = client.wait_for_state(&client.submit(job_of(&inside)), "failed");
    assert_eq!(job["error"]["code"], "invalid_capture");
}

#[test]
fn no_link_leads_into_a_store_that_lies_in_a_root() {
    let stack = Stack::start_with(&[("HULLCUT_STORE", "store")]);
    let _worker = stack.start_worker();
    stack.run(&format!("sample own {SMALL}"));
    let client = stack.add_project("wide", &[stack.path("").to_str().unwrap()]);
    let capture = format!("file://{}", stack.path("own").display());
    client.wait_for_state(&client.submit(job_of(&capture)), "succeeded");

    std::fs::rename(stack.path("own/images"), stack.path("store/theirs")).unwrap();
    symlink(stack.path("store/theirs"), stack.path("own/images")).unwrap();
    let job = client.wait_for_state(&client.submit(job_of(&capture)), "failed");
    assert_eq!(job["error"]["code"], "invalid_capture");
}

#[test]
fn a_shells_variables_for_other_commands_grant_nothing() {
    let studio = Studio::open("variables");
    let run = |line| {
        let variables = [("HULLCUT_API_KEY", "hc_elsewhere"), ("HULLCUT_CAPTURES", "s3://other/")];
        Ended::of(studio.command(line).envs(variables)).ok()
    };
    let key = run("keys create --project variables");
    studio.client_with("hc_elsewhere").get("/v1/me").refused(401, "unauthorized");
    studio.client_with(key.trim()).get("/v1/me").json(200);
    run("keys project variables --webhook-secret");
    studio.client.post("/v1/jobs", job_of("s3://other/a/")).refused(403, "capture_not_allowed");
}
