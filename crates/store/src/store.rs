//! One face for both kinds of storage.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use hullcut_spec::layout::is_image_or_video;
use tokio::fs;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncWriteExt, BufWriter};

use crate::error::Operation;
use crate::s3::{Key, S3};
use crate::{Location, StoreConfig, StoreError, folder, is_plain_path};

/// Enough requests in flight to hide S3's latency on small files.
pub(crate) const TRANSFERS_AT_ONCE: usize = 16;
const WRITE_BUFFER_BYTES: usize = 512 << 10;
/// Rewritten by every check, since only a write shows that a disk is full.
const PROBE_PATH: &str = "probe";
const CHECK_TIMEOUT: Duration = Duration::from_secs(2);

pub type Download = Pin<Box<dyn AsyncBufRead + Send>>;

/// A file, by its path from the location that was walked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub path: String,
    pub size: u64,
}

/// The names directly in a location, sorted.
#[derive(Debug, Default)]
pub struct Listing {
    pub folders: Vec<String>,
    pub files: Vec<String>,
}

#[derive(Clone)]
pub struct Store {
    root: Location,
    s3: Option<S3>,
}

enum Target<'a> {
    Path(PathBuf),
    Key(Key<'a>),
}

impl Store {
    /// Makes the root if it is a folder. S3 is not contacted yet.
    pub async fn open(config: &StoreConfig) -> Result<Self, StoreError> {
        Operation::publish_counters();
        let mut store = Self { root: config.store.clone(), s3: S3::connect(&config.s3).await };
        if let Target::Path(dir) = store.target(&config.store, "")? {
            let failed = |cause| Operation::Write.failed(dir.display(), cause);
            fs::create_dir_all(&dir).await.map_err(failed)?;
            store.root = Location::Folder(fs::canonicalize(&dir).await.map_err(failed)?);
        }
        Ok(store)
    }

    /// Where results and uploads are kept.
    pub fn root(&self) -> &Location {
        &self.root
    }

    fn target<'a>(&'a self, location: &'a Location, path: &str) -> Result<Target<'a>, StoreError> {
        match location {
            Location::Folder(dir) => Ok(Target::Path(dir.join(path))),
            Location::S3 { bucket, prefix } => {
                let s3 = self.s3.as_ref().ok_or(StoreError::NoCredentials)?;
                Ok(Target::Key(s3.at(bucket, format!("{prefix}{path}"))))
            }
        }
    }

    /// Being refused the store's own files is a fault for the operator to mend, not a bad capture.
    fn blame(&self, operation: Operation, at: &Location) -> impl Fn(StoreError) -> StoreError {
        let is_own = self.root.contains(at);
        move |error| match error {
            StoreError::Denied { location, cause } if is_own => operation.failed(location, cause),
            error => error,
        }
    }

    pub(crate) fn has_s3(&self) -> bool {
        self.s3.is_some()
    }

    pub async fn list(&self, location: &Location) -> Result<Listing, StoreError> {
        let listing = match self.target(location, "")? {
            Target::Path(dir) => folder::list(&dir).await,
            Target::Key(prefix) => prefix.list().await,
        };
        let mut listing = listing.map_err(self.blame(Operation::List, location))?;
        for names in [&mut listing.folders, &mut listing.files] {
            names.retain(|name| is_plain_path(name));
            names.sort_unstable();
        }
        Ok(listing)
    }

    /// Every file below `location`, sorted by path. Links are left out, and so are S3 keys that no
    /// folder could hold: those with `..`, and the empty ones that some tools write for folders.
    /// A picture with such a key is an error, since a result would silently be made without it.
    pub async fn walk(&self, location: &Location) -> Result<Vec<Entry>, StoreError> {
        let files = match self.target(location, "")? {
            Target::Path(dir) => folder::walk(&dir).await,
            Target::Key(prefix) => prefix.walk().await,
        };
        let mut files = files.map_err(self.blame(Operation::List, location))?;
        let is_odd = |file: &&Entry| !is_plain_path(&file.path) && is_image_or_video(&file.path);
        if let Some(picture) = files.iter().find(is_odd) {
            return Err(StoreError::OddKey(format!("{location}{}", picture.path)));
        }
        let parents = files.iter().flat_map(|file| Path::new(&file.path).ancestors().skip(1));
        let folders: HashSet<&Path> = parents.collect();
        let folders: HashSet<PathBuf> = folders.into_iter().map(Path::to_owned).collect();
        files.retain(|file| is_plain_path(&file.path) && !folders.contains(Path::new(&file.path)));
        files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    pub async fn read(&self, location: &Location, path: &str) -> Result<Download, StoreError> {
        let download = match self.target(location, path)? {
            Target::Path(path) => folder::read(&path).await,
            Target::Key(key) => key.read().await,
        };
        download.map_err(self.blame(Operation::Read, location))
    }

    /// Writes one file, whole or not at all.
    pub async fn write(
        &self,
        location: &Location,
        path: &str,
        source: impl AsyncRead + Unpin,
    ) -> Result<(), StoreError> {
        let media_type = mime_guess::from_path(path).first_or_octet_stream();
        match self.target(location, path)? {
            Target::Path(path) => folder::write(&path, source).await,
            Target::Key(key) => key.write(source, media_type.as_ref()).await,
        }
    }

    pub async fn delete_all(&self, location: &Location) -> Result<(), StoreError> {
        let deleted = match self.target(location, "")? {
            Target::Path(dir) => folder::delete_all(&dir).await,
            Target::Key(prefix) => prefix.delete_all().await,
        };
        deleted.map_err(self.blame(Operation::Delete, location))
    }

    /// A link that needs no credentials, or `None` if the storage cannot give one that lasts.
    pub async fn presign(
        &self,
        location: &Location,
        path: &str,
        lifetime: Duration,
    ) -> Result<Option<String>, StoreError> {
        match self.target(location, path)? {
            Target::Path(_) => Ok(None),
            Target::Key(key) => key.presign(lifetime).await,
        }
    }

    /// Copies each file, given as its location and its path there, to that path in `dir`.
    pub async fn download(
        &self,
        files: Vec<(Location, String)>,
        dir: &Path,
    ) -> Result<(), StoreError> {
        let copies = stream::iter(files).map(|(location, path)| async move {
            let mut source = self.read(&location, &path).await?;
            let target = dir.join(&path);
            let failed = |cause| Operation::Write.failed_on(&target, cause);
            let cut_short = |cause| Operation::Read.failed(format!("{location}{path}"), cause);
            fs::create_dir_all(target.parent().unwrap_or(dir)).await.map_err(failed)?;
            let file = fs::File::create(&target).await.map_err(failed)?;
            let mut file = BufWriter::with_capacity(WRITE_BUFFER_BYTES, file);
            while let bytes @ [_, ..] = source.fill_buf().await.map_err(cut_short)? {
                file.write_all(bytes).await.map_err(failed)?;
                let length = bytes.len();
                source.consume(length);
            }
            file.flush().await.map_err(failed)
        });
        copies.buffer_unordered(TRANSFERS_AT_ONCE).try_collect().await
    }

    /// Copies every file in `dir` to `location`, and returns them.
    pub async fn upload(&self, dir: &Path, location: &Location) -> Result<Vec<Entry>, StoreError> {
        let copies = stream::iter(folder::walk(dir).await?).map(|file| async move {
            self.write(location, &file.path, folder::read(&dir.join(&file.path)).await?).await?;
            Ok(file)
        });
        copies.buffer_unordered(TRANSFERS_AT_ONCE).try_collect().await
    }

    /// Whether a result could be stored now.
    pub async fn check(&self) -> Result<(), StoreError> {
        let probe = self.write(&self.root, PROBE_PATH, b"ok\n".as_slice());
        let written = tokio::time::timeout(CHECK_TIMEOUT, probe).await;
        written.map_err(|_| Operation::Write.failed(&self.root, "no answer in time"))?
    }
}
