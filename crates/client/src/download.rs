//! Fetching a job's result into a folder, whole or not at all.

use std::cell::Cell;
use std::io::Write;

use futures::{StreamExt, TryStreamExt, stream};
use hullcut_capture::ResultDir;
use hullcut_spec::Report;
use hullcut_spec::layout::REPORT_FILE;
use reqwest::Method;
use serde::Deserialize;
use url::Url;
use uuid::Uuid;

use crate::client::{TRANSFERS_AT_ONCE, patiently, read, send};
use crate::{Client, Error};

#[derive(Deserialize)]
struct Page {
    items: Vec<Artifact>,
    next: Option<String>,
}

#[derive(Deserialize)]
struct Artifact {
    path: String,
    size: u64,
    url: Url,
}

impl Client {
    /// Downloads a succeeded job and commits `result`. Progress is the bytes fetched and the bytes
    /// listed so far: each page is listed just before it is fetched, since links expire.
    pub async fn download(
        &self,
        id: Uuid,
        result: ResultDir,
        on_progress: impl Fn(u64, u64),
    ) -> Result<Report, Error> {
        let get = |path: &str| self.request(Method::GET, &format!("jobs/{id}/{path}"));
        let (fetched_bytes, mut listed_bytes, mut cursor) = (Cell::new(0), 0, None);
        loop {
            let query = [("limit", Some("1000")), ("cursor", cursor.as_deref())];
            let mut page: Page = patiently(|| read(get("artifacts").query(&query))).await?;
            page.items.retain(|artifact| artifact.path != REPORT_FILE);
            listed_bytes += page.items.iter().map(|artifact| artifact.size).sum::<u64>();
            stream::iter(&page.items)
                .map(Ok::<_, Error>)
                .try_for_each_concurrent(TRANSFERS_AT_ONCE, async |artifact| {
                    patiently(|| self.fetch(artifact, &result)).await?;
                    fetched_bytes.set(fetched_bytes.get() + artifact.size);
                    on_progress(fetched_bytes.get(), listed_bytes);
                    Ok(())
                })
                .await?;
            cursor = page.next;
            if cursor.is_none() {
                break;
            }
        }
        let report = patiently(|| read(get(&format!("artifacts/{REPORT_FILE}")))).await?;
        result.commit(&report)?;
        Ok(report)
    }

    /// The link may lead to another host, so it is not sent the key.
    async fn fetch(&self, artifact: &Artifact, result: &ResultDir) -> Result<(), Error> {
        let mut file = result.create(&artifact.path)?;
        let mut response = send(self.http.get(artifact.url.clone())).await?;
        let mut bytes = 0;
        while let Some(chunk) = response.chunk().await? {
            file.write_all(&chunk).map_err(|cause| Error::of_file(&artifact.path, cause))?;
            bytes += chunk.len() as u64;
        }
        if bytes == artifact.size { Ok(()) } else { Err(Error::Cut) }
    }
}
