//! Metrics, logs and the API's own documents.

use hullcut_tests::{Answer, Garage, Stack, checkout, wait_until};
use reqwest::Method;
use serde_json::Value;

use crate::studio::{STILL, Studio, job_of, with_still};

#[test]
fn metrics_and_logs_follow_a_job_and_hold_no_secret() {
    let stack = with_still(Stack::start_with(&[("HULLCUT_LOG", "hullcut=trace")]));
    let client = &stack.client;
    let request = client.request(Method::POST, "/v1/jobs").header("x-request-id", "shot-42");
    let answer = Answer::of(request.json(&job_of(STILL)));
    assert_eq!(answer.headers["x-request-id"], "shot-42");
    let id = answer.json(202)["id"].as_str().unwrap().to_owned();
    assert_eq!(client.metric("hullcut_queue_tasks{state=\"waiting\"}"), 1.0);
    assert!(client.metric("hullcut_queue_oldest_wait_seconds") > 0.0);
    assert_eq!(client.get("/v1/status").json(200)["queued"], 1);

    let worker = stack.start_worker();
    assert_eq!(worker.wait_for_log("job succeeded", 1)["span"]["job_id"], id);
    let accepted = stack.api.wait_for_log("job accepted", 1);
    assert_eq!(
        (&accepted["job_id"], &accepted["span"]["request_id"]),
        (&id.clone().into(), &"shot-42".into())
    );
    client.files(&id, "");
    client.get(&format!("/no/{id}")).refused(404, "not_found");
    assert_eq!(client.metric("hullcut_queue_tasks"), 0.0);
    assert_eq!(
        client.metric("hullcut_http_requests_total{method=\"POST\",route=\"/v1/jobs\""),
        1.0
    );
    assert!(!client.get("/metrics").text().contains(&id));
    wait_until("the worker to check in", || client.metric("hullcut_workers") == 1.0);

    let probes = worker.probes();
    assert_eq!(
        probes.metric("hullcut_jobs_finished_total{kind=\"segment\",outcome=\"succeeded\"}"),
        1.0
    );
    assert_eq!(probes.metric("hullcut_views_total"), 6.0);
    assert!((probes.metric("hullcut_megapixels_total") - 6.0 * 160.0 * 120.0 / 1e6).abs() < 1e-6);
    assert_eq!(probes.metric("hullcut_stage_duration_seconds_count{stage=\"upload\"}"), 1.0);

    let url = reqwest::Url::parse(&stack.postgres.url()).unwrap();
    for line in [stack.api.log(), worker.log()].concat() {
        serde_json::from_str::<Value>(&line).unwrap();
        for secret in [&*client.key, Garage::SECRET, url.password().unwrap(), "Signature"] {
            assert!(!line.contains(secret), "{line}");
        }
    }
}

#[test]
fn the_interactive_docs_come_from_the_binary() {
    let studio = Studio::open("docs");
    let get = |path| studio.client.fetch(&format!("{}{path}", studio.client.base_url));
    assert!(get("/openapi.json").json(200)["paths"]["/v1/jobs"]["post"].is_object());
    let page = get("/docs/").text();
    assert!(page.contains("swagger-ui-bundle.js") && !page.contains("://"), "{page}");
    assert_eq!(get("/docs/swagger-ui-bundle.js").status, 200);
    assert!(get("/docs/swagger-initializer.js").text().contains("\"validatorUrl\": \"none\""));
}

/// A counter that first appears at 1 has no rate, so its alert would miss the first failure.
#[test]
fn each_failure_code_of_the_api_and_the_docs_is_counted_from_zero() {
    let stack = Stack::start();
    let document = stack.client.get("/openapi.json").json(200);
    let page = std::fs::read_to_string(checkout("docs/jobs.md")).unwrap();
    for code in document["components"]["schemas"]["FailureCode"]["enum"].as_array().unwrap() {
        assert_eq!(stack.client.metric(&format!("hullcut_job_failures_total{{code={code}}}")), 0.0);
        assert!(page.contains(&format!("`{}`", code.as_str().unwrap())), "{code}");
    }
}
