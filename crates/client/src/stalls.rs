//! Tests against a stand-in for the service that takes requests and then says nothing.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::Request;
use axum::{Json, Router};
use futures::StreamExt;
use serde_json::json;
use tokio::time::{sleep, timeout};
use uuid::Uuid;

use crate::{Client, NewJob};

const STALL: Duration = Duration::from_secs(1);
const DEADLINE: Duration = Duration::from_secs(60);

/// Never answers the first request for each path. It reads the later ones slowly.
async fn client_of_a_stalling_service() -> Client {
    let seen = Arc::new(Mutex::new(HashSet::new()));
    let answer = move |request: Request| async move {
        if seen.lock().unwrap().insert(request.uri().clone()) {
            std::future::pending::<()>().await;
        }
        let mut body = request.into_body().into_data_stream();
        while let Some(Ok(piece)) = body.next().await {
            sleep(STALL.mul_f64(piece.len() as f64 / 32e6)).await;
        }
        Json(json!({"id": Uuid::nil(), "capture": "upload://", "state": "succeeded"}))
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
    Client::new(url.parse().unwrap(), "key", STALL).unwrap()
}

#[tokio::test]
async fn an_unanswered_request_is_made_again() {
    let client = client_of_a_stalling_service().await;
    let submitted = timeout(DEADLINE, client.submit(&NewJob::default())).await;
    assert_eq!(submitted.unwrap().unwrap(), Uuid::nil());
}

#[tokio::test]
async fn a_stalled_upload_is_made_again_and_a_slow_one_is_left_to_finish() {
    let client = client_of_a_stalling_service().await;
    let dir = tempfile::tempdir().unwrap();
    // The stand-in takes over twice as long as a stall to read this.
    std::fs::File::create(dir.path().join("cam1.mp4")).unwrap().set_len(80_000_000).unwrap();
    let uploaded = timeout(DEADLINE, client.upload(dir.path(), |_, _| {})).await;
    assert_eq!(uploaded.unwrap().unwrap(), "upload://");
}
