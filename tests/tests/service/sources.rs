//! Where captures come from: folders, S3, uploads, presets and the sample.

use axum::http::{StatusCode, Uri};
use hullcut_tests::{Client, Garage, Stack, files_below};
use serde_json::json;

use crate::studio::{STILL, Studio, job_of, quick};

#[test]
fn a_folder_and_the_sample_can_be_submitted() {
    let studio = Studio::open("folder");
    let id = studio.finish(job_of(&studio.url_of("captures/still")));
    assert!(studio.client.files(&id, "masks/") == *studio.masks());
    let id = studio.finish(job_of("sample://still"));
    assert!(studio.client.files(&id, "masks/").len() >= 6);
}

#[test]
fn a_prefix_with_accents_litter_and_over_a_thousand_keys_is_read_whole() {
    let studio = Studio::open("litter");
    let capture = "s3://captures/prise n°1 + été & co/";
    studio.garage.put_folder(&studio.path("captures/still"), capture);
    // These sort before every file that matters, and so fill the first page of the listing.
    std::thread::scope(|scope| {
        for thread in 0..8 {
            let put = |key: String| studio.garage.put(capture, &key, b"");
            scope.spawn(move || (0..126).for_each(|n| put(format!("a notes/{thread}-{n}.txt"))));
        }
    });
    for folder_marker in ["images/", "plates", "empty/"] {
        studio.garage.put(capture, folder_marker, b"");
    }
    let id = studio.finish(job_of(capture));
    assert!(studio.client.files(&id, "masks/") == *studio.masks());
}

#[test]
fn an_upload_is_a_capture_and_is_sealed_by_its_job() {
    let studio = Studio::open("upload");
    let client = &studio.client;
    let upload = client.post("/v1/uploads", json!({})).json(201);
    let (capture, id) = (upload["capture"].as_str().unwrap(), upload["id"].as_str().unwrap());
    let put = |path: &str, bytes| client.put(&format!("/v1/uploads/{id}/files/{path}"), bytes);
    for (path, bytes) in files_below(&studio.path("captures/still")) {
        put(&format!("día 1/{path}"), bytes).json(204);
    }
    put("..%2Fother", vec![]).refused(422, "invalid_request");

    let batch = client.create("/v1/batches", json!({"prefix": capture, "options": quick()}));
    let job = client.list(&format!("/v1/jobs?batch_id={batch}")).pop().unwrap();
    assert_eq!(job["capture"], format!("{capture}día 1/"));
    put("more", vec![]).refused(409, "upload_in_use");
    let job = job["id"].as_str().unwrap();
    client.wait_for_state(job, "succeeded");

    client.delete(&format!("/v1/uploads/{id}")).json(204);
    let folder = format!("s3://store/uploads/{id}");
    hullcut_tests::wait_until("the upload to be swept", || studio.garage.paths(&folder).is_empty());
    assert!(client.files(job, "masks/") == *studio.masks());
}

#[test]
fn a_preset_lends_its_calibration_plates_and_options_but_not_its_pictures() {
    let studio = Studio::open("preset");
    let client = &studio.client;
    studio.garage.put_folder(&studio.path("captures/still/images"), "s3://captures/bare/images");
    studio.garage.put("s3://captures/blank", "notes.txt", b"");
    let preset = json!({"files": STILL, "options": {"method": "em", "samples": 50_000}});
    client.put("/v1/presets/stage a", preset.to_string()).json(200);
    let job =
        |capture| json!({"capture": capture, "preset": "stage a", "options": {"samples": 20_000}});

    let [bare, blank] =
        ["s3://captures/bare", "s3://captures/blank"].map(|at| client.submit(job(at)));
    client.delete("/v1/presets/stage a").json(204);
    assert_eq!(client.wait_for_state(&bare, "succeeded")["options"], quick());
    assert!(client.files(&bare, "masks/") == *studio.masks());
    client.wait_for_state(&blank, "failed");
}

/// The message of a job that must fail with `code`, untried again.
#[track_caller]
fn refusal(client: &Client, capture: &str, code: &str) -> String {
    let job = client.wait_for_state(&client.submit(job_of(capture)), "failed");
    assert_eq!((&job["error"]["code"], &job["retries"]), (&json!(code), &json!(0)));
    job["error"]["message"].as_str().unwrap().to_owned()
}

#[test]
fn a_capture_that_s3_refuses_fails_at_once_but_a_refused_store_is_a_fault() {
    let studio = Studio::open("denied");
    studio.garage.admin("bucket create locked");
    let client = studio.add_project("denied", &["s3://locked/"]);
    client.get("/v1/captures?under=s3://locked/").refused(403, "capture_not_allowed");
    assert!(refusal(&client, "s3://locked/a/", "capture_not_allowed").contains("s3://locked/a/"));

    let stack = Stack::start();
    let upload = stack.client.post("/v1/uploads", json!({})).json(201);
    stack.garage.admin(&format!("bucket deny --read store --key {}", Garage::KEY_ID));
    let browse = format!("/v1/captures?under={}", upload["capture"].as_str().unwrap());
    stack.client.get(&browse).refused(503, "storage_unavailable");
}

#[test]
fn a_picture_whose_key_cannot_be_a_path_is_named_rather_than_left_out() {
    let studio = Studio::open("odd-key");
    let capture = "s3://captures/odd/";
    studio.garage.put_folder(&studio.path("captures/still"), capture);
    studio.garage.put(capture, "hints\\cam1.png", b"from Windows");
    assert!(refusal(&studio.client, capture, "invalid_capture").contains("hints\\cam1.png"));
}

/// Garage has no storage classes, so a stand-in answers as Amazon does.
#[test]
fn a_capture_in_archive_storage_fails_at_once() {
    let answer = async |uri: Uri| match uri.path().ends_with("rig.json") {
        true => (StatusCode::FORBIDDEN, "<Error><Code>InvalidObjectState</Code></Error>"),
        false => (
            StatusCode::OK,
            "<ListBucketResult><Contents><Key>still/rig.json</Key><Size>9</Size></Contents>\
             </ListBucketResult>",
        ),
    };
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    runtime.spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());

    let stack =
        Stack::start_with(&[("HULLCUT_STORE", "store"), ("HULLCUT_S3_ENDPOINT", &endpoint)]);
    let _worker = stack.start_worker();
    assert!(refusal(&stack.client, STILL, "invalid_capture").contains("restore it"));
}
