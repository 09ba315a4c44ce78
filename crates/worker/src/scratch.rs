//! The worker's private folder.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use hullcut_store::SCRATCH_PREFIX;
use tempfile::Builder;

/// With less than this free, even a small job is likely to fail.
const LEAST_FREE_BYTES: u64 = 16 << 20;

/// It is locked while the worker lives, which tells other workers when it may be removed.
pub(crate) struct Scratch {
    dir: PathBuf,
    _lock: File,
}

impl Scratch {
    pub(crate) fn open(parent: &Path) -> io::Result<Self> {
        let open = || {
            fs::create_dir_all(parent)?;
            let private = Permissions::from_mode(0o700);
            let draft = Builder::new().permissions(private).tempdir_in(parent)?;
            let lock = File::open(draft.path())?;
            lock.lock()?;
            // It gets its name only once it is locked.
            let dir =
                parent.canonicalize()?.join(format!("{SCRATCH_PREFIX}{}", uuid::Uuid::new_v4()));
            fs::rename(draft.keep(), &dir)?;
            Ok(Self { dir, _lock: lock })
        };
        open().map_err(|cause: io::Error| {
            let message = format!("cannot use {} as scratch space: {cause}", parent.display());
            io::Error::new(cause.kind(), message)
        })
    }

    pub(crate) fn new_dir(&self) -> io::Result<ScratchDir> {
        Ok(ScratchDir(Builder::new().prefix("task-").tempdir_in(&self.dir)?.keep()))
    }

    pub(crate) fn check(&self) -> io::Result<()> {
        let disk = rustix::fs::statvfs(&self.dir)?;
        if disk.f_bavail.saturating_mul(disk.f_frsize) < LEAST_FREE_BYTES {
            return Err(io::Error::other(format!("the disk of {} is full", self.dir.display())));
        }
        fs::write(self.dir.join("probe"), "ok\n")
    }

    /// Removes the scratch folders of workers that were killed.
    pub(crate) async fn remove_orphans(&self) {
        let parent = self.dir.parent().expect("it was made in a folder").to_owned();
        let removal = tokio::task::spawn_blocking(move || {
            for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
                if entry.file_name().to_string_lossy().starts_with(SCRATCH_PREFIX)
                    && entry.file_type().is_ok_and(|kind| kind.is_dir())
                    && File::open(entry.path()).is_ok_and(|dir| dir.try_lock().is_ok())
                {
                    remove(&entry.path());
                }
            }
        });
        removal.await.expect("removing files does not panic");
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(&self.dir);
    }
}

/// Removed in the background when dropped, since a take has very many files.
pub(crate) struct ScratchDir(PathBuf);

impl ScratchDir {
    pub(crate) fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for ScratchDir {
    fn drop(&mut self) {
        let dir = std::mem::take(&mut self.0);
        tokio::task::spawn_blocking(move || remove(&dir));
    }
}

/// It tries twice, since an engine that has just been killed may have got one more file in.
fn remove(dir: &Path) {
    if let Err(error) = fs::remove_dir_all(dir).or_else(|_| fs::remove_dir_all(dir))
        && error.kind() != io::ErrorKind::NotFound
    {
        tracing::warn!(dir = %dir.display(), %error, "could not remove a scratch folder");
    }
}
