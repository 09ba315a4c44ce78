//! Sending a local capture to the service.

use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use hullcut_capture::{CaptureFile, Folder};
use reqwest::header::CONTENT_LENGTH;
use reqwest::{Body, Method};
use serde::Deserialize;
use tokio::sync::Notify;
use tokio::time::timeout;
use tokio_util::io::ReaderStream;
use uuid::Uuid;

use crate::client::{TRANSFERS_AT_ONCE, patiently, read, send};
use crate::{Client, Error};

/// Even a slow link takes one such piece in far less time than counts as a stall.
const PIECE_BYTES: usize = 64 << 10;

#[derive(Deserialize)]
struct Upload {
    id: Uuid,
    capture: String,
}

impl Client {
    /// Uploads all but the hidden files of `capture_dir`, and returns the address to submit.
    /// Progress is the bytes sent and the bytes in all.
    pub async fn upload(
        &self,
        capture_dir: &Path,
        on_progress: impl Fn(u64, u64),
    ) -> Result<String, Error> {
        let files = Folder::open(capture_dir, None)?.all_files()?;
        let sizes: Vec<u64> = files.iter().map(size_in_bytes).collect::<Result<_, _>>()?;
        let (sent_bytes, total_bytes) = (Cell::new(0), sizes.iter().sum());
        on_progress(0, total_bytes);

        let upload: Upload = patiently(|| read(self.request(Method::POST, "uploads"))).await?;
        let sent = stream::iter(files.iter().zip(sizes))
            .map(Ok)
            .try_for_each_concurrent(TRANSFERS_AT_ONCE, async |(file, bytes)| {
                patiently(|| self.put(upload.id, file, bytes)).await?;
                sent_bytes.set(sent_bytes.get() + bytes);
                on_progress(sent_bytes.get(), total_bytes);
                Ok(())
            })
            .await;
        if sent.is_err() {
            send(self.request(Method::DELETE, &format!("uploads/{}", upload.id))).await.ok();
        }
        sent.map(|()| upload.capture)
    }

    async fn put(&self, upload_id: Uuid, file: &CaptureFile, bytes: u64) -> Result<(), Error> {
        let contents = tokio::fs::File::open(file.resolved_path()?).await;
        let contents = contents.map_err(|cause| Error::of_file(&file.name, cause))?;
        let moved = Arc::new(Notify::new());
        let on_piece = Arc::clone(&moved);
        let pieces = ReaderStream::with_capacity(contents, PIECE_BYTES);
        let body = Body::wrap_stream(pieces.inspect(move |_| on_piece.notify_one()));
        let stall = async { while timeout(self.longest_stall, moved.notified()).await.is_ok() {} };

        let path = format!("uploads/{upload_id}/files/{}", file.name);
        let request = self.request_by(&self.uploader, Method::PUT, &path);
        tokio::select! {
            sent = send(request.header(CONTENT_LENGTH, bytes).body(body)) => sent.map(drop),
            () = stall => Err(Error::Cut),
        }
    }
}

fn size_in_bytes(file: &CaptureFile) -> Result<u64, Error> {
    let metadata = file.resolved_path()?.metadata();
    Ok(metadata.map_err(|cause| Error::of_file(&file.name, cause))?.len())
}
