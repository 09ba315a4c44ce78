//! Sending the outbox, signed as Standard Webhooks.

use std::sync::LazyLock;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hullcut_queue::{QueueError, Webhook, in_time};
use prometheus::{IntCounterVec, register_int_counter_vec};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, StatusCode, redirect};
use tokio::task::JoinSet;
use url::Url;

use crate::signer::Signer;
use crate::state::AppState;

const POLL_INTERVAL: Duration = Duration::from_millis(500);
const TIMEOUT: Duration = Duration::from_secs(15);
const DELIVERIES_AT_ONCE: usize = 32;
const LONGEST_URL: usize = 2_048;
/// The waits between tries: a restart is bridged in seconds, and a weekend in the end.
const RETRY_SECONDS: [u64; 11] =
    [2, 10, 60, 300, 1_800, 7_200, 18_000, 36_000, 50_400, 72_000, 86_400];

static DELIVERIES: LazyLock<IntCounterVec> = LazyLock::new(|| {
    let help = "Tries to deliver a webhook.";
    register_int_counter_vec!("hullcut_webhook_deliveries_total", help, &["outcome"])
        .expect("each metric is registered once")
});

/// A project's secret as Standard Webhooks libraries take it.
pub fn display_secret(secret: &[u8]) -> String {
    format!("whsec_{}", BASE64_STANDARD.encode(secret))
}

/// `text` as a URL, if it leads to one of the operator's `hosts`.
pub(crate) fn allowed_url(text: &str, hosts: &[String]) -> Result<Url, String> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.filter(|_| text.len() <= LONGEST_URL);
    let url = url.ok_or("`webhook_url` must be an http or https URL")?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(
            "`webhook_url` may not hold a user or password; check signatures instead".into()
        );
    }
    // Both go through the same parser, so case, default ports and spellings of an address agree.
    let is_listed = hosts.iter().any(|host| {
        let listed = Url::parse(&format!("{}://{}", url.scheme(), host.trim()));
        listed.is_ok_and(|listed| listed.origin() == url.origin())
    });
    if !is_listed {
        let host = url.authority();
        return Err(format!("ask the operator to add `{host}` to HULLCUT_WEBHOOK_HOSTS"));
    }
    Ok(url)
}

/// A redirect could lead to a host that is not listed, so none is followed.
pub(crate) fn client() -> reqwest::Result<Client> {
    // It fails only if the process already has a provider.
    #[expect(deprecated, reason = "ring is the provider that builds without CMake")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let agent = concat!("hullcut/", env!("CARGO_PKG_VERSION"));
    Client::builder().redirect(redirect::Policy::none()).timeout(TIMEOUT).user_agent(agent).build()
}

pub(crate) async fn run(state: &AppState, client: Option<Client>) {
    for outcome in ["delivered", "retried", "abandoned"] {
        DELIVERIES.with_label_values(&[outcome]);
    }
    let Some(client) = client else { return };
    let mut deliveries = JoinSet::new();
    loop {
        let room = (DELIVERIES_AT_ONCE - deliveries.len()) as i64;
        // An outage of the database is reported by the readiness check.
        let due = in_time(state.queue.claim_webhooks(room, TIMEOUT * 2)).await;
        for webhook in due.unwrap_or_default() {
            deliveries.spawn(deliver(state.clone(), client.clone(), webhook));
        }
        tokio::select! {
            Some(_) = deliveries.join_next() => {}
            () = tokio::time::sleep(POLL_INTERVAL) => {}
        }
    }
}

/// If the outcome cannot be recorded, the webhook is sent again when its lease ends.
async fn deliver(state: AppState, client: Client, webhook: Webhook) -> Result<(), QueueError> {
    let sent = send(&client, &state.config.webhook_hosts, &webhook).await;
    let wait = RETRY_SECONDS.get(webhook.tries as usize - 1);
    let wait = wait.filter(|_| sent != Ok(StatusCode::GONE));
    let (outcome, wait) = match &sent {
        Ok(status) if status.is_success() => ("delivered", None),
        _ if wait.is_some() => ("retried", wait),
        _ => ("abandoned", None),
    };
    DELIVERIES.with_label_values(&[outcome]).inc();
    let answer = sent.map_or_else(|cause| cause, |status| status.to_string());
    tracing::info!(webhook_id = %webhook.id, tries = webhook.tries, answer, "webhook {outcome}");
    match wait {
        Some(&seconds) => {
            in_time(state.queue.postpone_webhook(webhook.id, Duration::from_secs(seconds))).await
        }
        None => in_time(state.queue.remove_webhook(webhook.id)).await,
    }
}

/// The list is checked again, since the operator may have shortened it after the submission.
async fn send(client: &Client, hosts: &[String], webhook: &Webhook) -> Result<StatusCode, String> {
    let (id, timestamp) = (format!("msg_{}", webhook.id.simple()), chrono::Utc::now().timestamp());
    let request = client
        .post(allowed_url(&webhook.url, hosts)?)
        .header(CONTENT_TYPE, "application/json")
        .header("webhook-signature", signature(&webhook.secret, &id, timestamp, &webhook.body))
        .header("webhook-timestamp", timestamp)
        .header("webhook-id", id);
    let response = request.body(webhook.body.clone()).send().await;
    // The URL may carry a token.
    response.map(|response| response.status()).map_err(|error| error.without_url().to_string())
}

fn signature(secret: &[u8], id: &str, timestamp: i64, body: &str) -> String {
    let digest = Signer::new(secret).sign(&format!("{id}.{timestamp}.{body}"));
    format!("v1,{}", BASE64_STANDARD.encode(digest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_listed_hosts_and_ports_are_allowed() {
        let hosts = ["Hooks.studio.test".to_owned(), " build.studio.test:8443".to_owned()];
        for url in [
            "https://hooks.studio.test/done?token=1",
            "http://HOOKS.studio.test:80/",
            "https://build.studio.test:8443/",
        ] {
            assert!(allowed_url(url, &hosts).is_ok(), "{url}");
            assert!(allowed_url(url, &[]).is_err(), "{url}");
        }
        for url in [
            "https://hooks.studio.test:5432/",
            "https://build.studio.test/",
            "https://hooks.studio.test.other.test/",
            "https://sub.hooks.studio.test/",
            "https://hooks.studio.test@other.test/",
            "https://user:password@hooks.studio.test/",
            "https://other.test/#hooks.studio.test",
            "ftp://hooks.studio.test/",
            "hooks.studio.test",
        ] {
            assert!(allowed_url(url, &hosts).is_err(), "{url}");
        }
    }

    /// The expected value is from the Python package `standardwebhooks`.
    #[test]
    fn signatures_agree_with_the_reference_library() {
        assert_eq!(display_secret(b"hullcut"), "whsec_aHVsbGN1dA==");
        assert_eq!(
            signature(b"hullcut", "msg_1", 1_800_000_000, r#"{"a":"é"}"#),
            "v1,kM0BsPUaNDpvjmxX9y+RtdWqWp+NYMVeaDudqWQ+PKU="
        );
    }
}
