//! Results as one zip, made as it is sent.

use std::io;

use async_zip::tokio::write::ZipFileWriter;
use async_zip::{Compression, ZipDateTimeBuilder, ZipEntryBuilder};
use axum::body::{Body, Bytes};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use chrono::{DateTime, Datelike, Timelike, Utc};
use futures::{StreamExt, TryStreamExt, stream};
use hullcut_queue::{Artifact, Job};
use hullcut_store::Download;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::io::{AsyncReadExt, DuplexStream};
use tokio_util::compat::FuturesAsyncWriteCompatExt;
use tokio_util::io::ReaderStream;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use super::artifacts::{self, CHUNK_BYTES};
use crate::page::LARGEST_PAGE;
use crate::state::AppState;

/// Files up to this size are read ahead, which hides S3's latency. Their sizes then go before
/// their data, as some unzippers require.
const LARGEST_READ_AHEAD_BYTES: i64 = 8 << 20;
const FILES_READ_AHEAD: usize = 8;

pub(super) struct Zip {
    pub(super) state: AppState,
    /// Succeeded jobs, each after what its paths start with in the zip.
    pub(super) results: Vec<(String, Job)>,
    /// Only the files of a result whose paths start with this.
    pub(super) prefix: String,
    /// One more file, with its path.
    pub(super) note: Option<(&'static str, Vec<u8>)>,
}

/// Masks, previews and videos are compressed already.
fn entry(path: String, time: DateTime<Utc>) -> ZipEntryBuilder {
    let date = ZipDateTimeBuilder::new().year(time.year()).month(time.month()).day(time.day());
    let modified = date.hour(time.hour()).minute(time.minute()).second(time.second()).build();
    let entry = ZipEntryBuilder::new(path.into(), Compression::Stored);
    entry.last_modification_date(modified).unix_permissions(0o100_644)
}

impl Zip {
    /// A browser saves it as `name.zip`.
    pub(super) fn send_as(self, name: &str) -> Response {
        let (writer, reader) = tokio::io::duplex(CHUNK_BYTES);
        let writing = AbortOnDropHandle::new(tokio::spawn(self.write(writer).in_current_span()));
        // A failure breaks the connection, so that no client takes part of a zip for the whole.
        let ending = stream::once(async { writing.await?.map(|()| Bytes::new()) })
            .inspect_err(|error| tracing::error!(%error, "a zip was cut short"));
        let plain = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        let escaped = utf8_percent_encode(name, NON_ALPHANUMERIC);
        let file = format!("attachment; filename=\"{plain}.zip\"; filename*=UTF-8''{escaped}.zip");
        let headers = [(CONTENT_TYPE, "application/zip".to_owned()), (CONTENT_DISPOSITION, file)];
        let bytes = ReaderStream::with_capacity(reader, CHUNK_BYTES).chain(ending);
        (headers, Body::from_stream(bytes)).into_response()
    }

    async fn write(self, writer: DuplexStream) -> io::Result<()> {
        let mut zip = ZipFileWriter::with_tokio(writer);
        if let Some((path, bytes)) = &self.note {
            let note = entry((*path).to_owned(), Utc::now());
            zip.write_entry_whole(note, bytes).await.map_err(io::Error::other)?;
        }
        for (folder, job) in &self.results {
            self.add(&mut zip, folder, job).await?;
        }
        zip.close().await.map(drop).map_err(io::Error::other)
    }

    async fn add(
        &self,
        zip: &mut ZipFileWriter<DuplexStream>,
        folder: &str,
        job: &Job,
    ) -> io::Result<()> {
        let (queue, mut after) = (&self.state.queue, String::new());
        loop {
            let page = queue.artifacts(job.id, &self.prefix, &after, LARGEST_PAGE.into());
            let page = page.await.map_err(io::Error::other)?;
            let Some(last) = page.last() else { break };
            after.clone_from(&last.path);
            let files = stream::iter(page).map(|artifact| self.read_ahead(artifact));
            let mut files = files.buffered(FILES_READ_AHEAD);
            while let Some((artifact, bytes)) = files.try_next().await? {
                let path = format!("{folder}{}", artifact.path);
                let entry = entry(path, job.finished_at.unwrap_or(job.created_at));
                if let Some(bytes) = bytes {
                    zip.write_entry_whole(entry, &bytes).await.map_err(io::Error::other)?;
                } else {
                    let entry = zip.write_entry_stream(entry).await.map_err(io::Error::other)?;
                    let mut entry = entry.compat_write();
                    tokio::io::copy_buf(&mut self.open(&artifact).await?, &mut entry).await?;
                    entry.into_inner().close().await.map_err(io::Error::other)?;
                }
            }
        }
        // A job that was deleted meanwhile has no next page either.
        queue.require_result(job.project_id, job.id).await.map_err(io::Error::other)
    }

    async fn read_ahead(&self, artifact: Artifact) -> io::Result<(Artifact, Option<Vec<u8>>)> {
        if artifact.size > LARGEST_READ_AHEAD_BYTES {
            return Ok((artifact, None));
        }
        let mut bytes = Vec::with_capacity(artifact.size as usize);
        self.open(&artifact).await?.read_to_end(&mut bytes).await?;
        Ok((artifact, Some(bytes)))
    }

    async fn open(&self, artifact: &Artifact) -> io::Result<Download> {
        let opened = artifacts::open(&self.state, artifact).await;
        opened.map_err(|problem| io::Error::other(problem.detail))
    }
}
