//! Requests, and when they are repeated.

use std::time::{Duration, Instant};

use hullcut_spec::FailureKind;
use reqwest::{Method, RequestBuilder, Response};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use url::Url;

use crate::Error;

/// Enough to fill a link with small files, and few enough to be fair to other clients.
pub(crate) const TRANSFERS_AT_ONCE: usize = 8;
const LONGEST_CONNECT: Duration = Duration::from_secs(10);
/// A request that moves no byte for this long is made again. Event streams send keep-alives.
const LONGEST_STALL: Duration = Duration::from_secs(60);
/// Outlasts a restart of the service or of its database.
const PATIENCE: Duration = Duration::from_secs(120);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

pub struct Client {
    pub(crate) http: reqwest::Client,
    /// `http`'s limit on waiting for an answer would also count the time that a large file takes to send.
    pub(crate) uploader: reqwest::Client,
    pub(crate) longest_stall: Duration,
    base: Url,
    key: String,
}

#[derive(Deserialize)]
struct Problem {
    detail: String,
}

impl Client {
    /// Tries the address and the key once, so that a mistake in either shows at once.
    pub async fn connect(base: Url, key: &str) -> Result<Self, Error> {
        let client = Self::new(base, key, LONGEST_STALL)?;
        read::<IgnoredAny>(client.request(Method::GET, "me").timeout(LONGEST_CONNECT)).await?;
        Ok(client)
    }

    pub(crate) fn new(base: Url, key: &str, longest_stall: Duration) -> Result<Self, Error> {
        if !matches!(base.scheme(), "http" | "https") {
            let message = format!("`{base}` is not the service's address; write http://HOST:PORT");
            return Err(FailureKind::InvalidOptions.because(message).into());
        }
        // Fails only if the process has chosen its provider already.
        #[expect(deprecated, reason = "ring is the provider that builds with only a C compiler")]
        rustls::crypto::ring::default_provider().install_default().ok();
        let builder = || reqwest::Client::builder().connect_timeout(LONGEST_CONNECT);
        let (http, uploader) = (builder().read_timeout(longest_stall).build()?, builder().build()?);
        Ok(Self { http, uploader, longest_stall, base, key: key.trim().to_owned() })
    }

    /// A request with the key, to `path` below `/v1/`. Each name in the path is escaped.
    pub(crate) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.request_by(&self.http, method, path)
    }

    pub(crate) fn request_by(
        &self,
        http: &reqwest::Client,
        method: Method,
        path: &str,
    ) -> RequestBuilder {
        let mut url = self.base.clone();
        let mut segments = url.path_segments_mut().expect("an HTTP address has a path");
        segments.pop_if_empty().push("v1").extend(path.split('/'));
        drop(segments);
        http.request(method, url).bearer_auth(&self.key)
    }
}

pub(crate) async fn send(request: RequestBuilder) -> Result<Response, Error> {
    let response = request.send().await?;
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    let problem = response.json::<Problem>().await;
    let detail = problem.map_or_else(|_| "it gave no reason".to_owned(), |problem| problem.detail);
    Err(Error::Refused { status, detail })
}

pub(crate) async fn read<T: DeserializeOwned>(request: RequestBuilder) -> Result<T, Error> {
    Ok(serde_json::from_slice(&send(request).await?.bytes().await?)?)
}

/// Repeats `attempt` while it fails in a way that may pass, for up to [`PATIENCE`].
pub(crate) async fn patiently<T>(
    mut attempt: impl AsyncFnMut() -> Result<T, Error>,
) -> Result<T, Error> {
    let (mut first_failure, mut pause) = (None, FIRST_PAUSE);
    loop {
        let error = match attempt().await {
            Err(error) if error.may_pass() => error,
            outcome => return outcome,
        };
        if first_failure.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
            return Err(error);
        }
        tokio::time::sleep(pause).await;
        pause = LONGEST_PAUSE.min(2 * pause);
    }
}
