//! A result folder, which changes only when a run has succeeded.
//!
//! Files are gathered in a hidden folder inside it and moved into place by `commit`. A manifest
//! lists what hullcut wrote, so that a rerun removes its own stale files and nobody else's. A take
//! has millions of files, so their names stay on disk.

use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use hullcut_scene::Mask;
use hullcut_spec::layout::REPORT_FILE;
use hullcut_spec::{Failure, FailureKind, Report};
use walkdir::WalkDir;

use crate::pixels::{cannot_write, write_file};
use crate::{CaptureFile, PreviewTile, contact_sheet, encode_grey_png, encode_jpeg, names};

/// The hidden file in a result that lists its other files, one path a line.
pub const MANIFEST: &str = ".hullcut-files";
const WORK_DIR: &str = ".hullcut-partial";
const PREVIEW: &str = "preview.jpg";
const PREVIEW_QUALITY: u8 = 88;

/// Where a view's image goes in a result: `masks/cam1.png`, or `masks/cam1/000007.png` in a take.
pub fn raster_path(folder: &str, camera: &str, frame: Option<usize>) -> String {
    match frame {
        Some(frame) => format!("{folder}/{camera}/{frame:06}.png"),
        None => format!("{folder}/{camera}.png"),
    }
}

/// A result being written, from any number of threads. Dropping it discards what was written.
#[derive(Debug)]
pub struct ResultDir {
    out_dir: PathBuf,
    capture_dir: PathBuf,
    staging_dir: PathBuf,
    /// The folders that `begin` made, innermost first.
    made_dirs: Vec<PathBuf>,
    /// The hashes of the earlier result's paths, sorted.
    earlier_hashes: Vec<u64>,
    hasher: RandomState,
    _lock: File,
}

impl ResultDir {
    /// Fails if `out_dir` lies in the capture, or another run is writing to it.
    pub fn begin(out_dir: &Path, capture_dir: &Path) -> Result<Self, Failure> {
        let (out_dir, made_dirs) = resolve(out_dir).map_err(cannot_write(out_dir))?;
        let capture_dir = capture_dir.canonicalize().unwrap_or_else(|_| capture_dir.to_owned());
        if out_dir.starts_with(&capture_dir) {
            return Err(refusal(&out_dir, "lies inside the capture, which is never written to"));
        }
        if out_dir.is_file() {
            return Err(refusal(&out_dir, "is a file"));
        }
        let work_dir = out_dir.join(WORK_DIR);
        let lock = fs::create_dir_all(&work_dir).and_then(|()| File::create(work_dir.join("lock")));
        let lock = lock.map_err(cannot_write(&out_dir))?;
        // Some network file systems have no locks, which is no reason to refuse the run.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(refusal(&out_dir, "is being written by another run"));
        }
        let staging_dir = work_dir.join("files");
        let hasher = RandomState::new();
        let mut earlier_hashes: Vec<u64> =
            listed_in(&out_dir).map(|path| hasher.hash_one(path)).collect();
        earlier_hashes.sort_unstable();
        let result = Self {
            out_dir,
            capture_dir,
            staging_dir,
            made_dirs,
            earlier_hashes,
            hasher,
            _lock: lock,
        };
        // A run that was killed leaves its files here.
        unless_missing(fs::remove_dir_all(&result.staging_dir))
            .and_then(|()| fs::create_dir(&result.staging_dir))
            .map_err(cannot_write(&work_dir))?;
        result.check_free(REPORT_FILE)?;
        result.check_free(PREVIEW)?;
        Ok(result)
    }

    pub fn write_mask(
        &self,
        camera: &str,
        frame: Option<usize>,
        mask: &Mask,
    ) -> Result<(), Failure> {
        self.write(&raster_path("masks", camera, frame), &encode_grey_png(mask))
    }

    pub fn write_alpha(
        &self,
        camera: &str,
        frame: Option<usize>,
        alpha: &Mask,
    ) -> Result<(), Failure> {
        self.write(&raster_path("alpha", camera, frame), &encode_grey_png(alpha))
    }

    pub fn write_labels(
        &self,
        camera: &str,
        frame: Option<usize>,
        ids: &Mask,
    ) -> Result<(), Failure> {
        self.write(&raster_path("labels", camera, frame), &encode_grey_png(ids))
    }

    pub fn write_preview(&self, tiles: &[PreviewTile]) -> Result<(), Failure> {
        self.write(PREVIEW, &encode_jpeg(&contact_sheet(tiles), PREVIEW_QUALITY))
    }

    /// Adds any file. `path` leads from the result's folder, with `/` between its parts.
    pub fn write(&self, path: &str, bytes: &[u8]) -> Result<(), Failure> {
        write_file(&self.reserve(path)?, bytes)
    }

    /// Adds a file that is too large to hold in memory.
    pub fn create(&self, path: &str) -> Result<File, Failure> {
        let staged = self.reserve(path)?;
        write_file(&staged, &[])?;
        File::create(&staged).map_err(cannot_write(&staged))
    }

    /// Adds a copy of one of the capture's files.
    pub(crate) fn copy(&self, path: &str, file: &CaptureFile) -> Result<(), Failure> {
        let copied = io::copy(&mut file.open()?, &mut self.create(path)?);
        copied.map(drop).map_err(cannot_write(&self.out_dir.join(path)))
    }

    /// Adds `report.json` and replaces the earlier result with this one.
    pub fn commit(self, report: &Report) -> Result<(), Failure> {
        let text = serde_json::to_string_pretty(report).expect("a report is plain data");
        self.write(REPORT_FILE, (text + "\n").as_bytes())?;
        self.publish().map_err(cannot_write(&self.out_dir))
    }

    /// Publishes one chunk of a take, which has no report of its own.
    pub fn commit_part(self) -> Result<(), Failure> {
        self.publish().map_err(cannot_write(&self.out_dir))
    }

    /// The report goes first and comes last, so a folder that has one is whole. The manifest lists
    /// both results meanwhile, so a rerun after a crash here still knows every file for its own.
    fn publish(&self) -> io::Result<()> {
        let own_list = self.staging_dir.with_file_name("own");
        write_list(&own_list, self.staged())?;
        let own = || File::open(&own_list).map(|list| BufReader::new(list).lines());
        let (both, manifest) = (own_list.with_file_name("both"), self.out_dir.join(MANIFEST));
        write_list(&both, listed_in(&self.out_dir).map(Ok).chain(own()?))?;
        fs::rename(both, &manifest)?;

        unless_missing(fs::remove_file(self.out_dir.join(REPORT_FILE)))?;
        let is_staged = |file: &str| self.staging_dir.join(file).is_file();
        for stale in listed_in(&self.out_dir).filter(|file| !is_staged(file)) {
            let path = self.out_dir.join(stale);
            unless_missing(fs::remove_file(&path))?;
            remove_empty_dirs(path.ancestors().skip(1).take_while(|dir| *dir != self.out_dir));
        }
        for file in own()? {
            let file = file?;
            let path = self.out_dir.join(&file);
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::rename(self.staging_dir.join(file), path)?;
        }
        fs::rename(own_list, manifest)
    }

    /// The paths that were written, in order of name but for the report, which is last.
    fn staged(&self) -> impl Iterator<Item = io::Result<String>> {
        let order = |entry: &walkdir::DirEntry| {
            (entry.file_name() == REPORT_FILE, entry.file_name().to_owned())
        };
        let entries = WalkDir::new(&self.staging_dir).sort_by_key(order).into_iter();
        entries.filter(|entry| !entry.as_ref().is_ok_and(|entry| entry.file_type().is_dir())).map(
            |entry| {
                let path = entry?.into_path();
                Ok(path
                    .strip_prefix(&self.staging_dir)
                    .unwrap_or(&path)
                    .to_string_lossy()
                    .into_owned())
            },
        )
    }

    fn reserve(&self, path: &str) -> Result<PathBuf, Failure> {
        if !names::stays_inside(path) {
            let message = format!("{path:?} cannot name a file of the result; rename its camera");
            return Err(FailureKind::InvalidCapture.because(message));
        }
        self.check_free(path)?;

        Ok(self.staging_dir.join(path))
    }

    fn check_free(&self, path: &str) -> Result<(), Failure> {
        let target = self.out_dir.join(path);
        let (folder, _) =
            resolve(target.parent().unwrap_or(&target)).map_err(cannot_write(&target))?;
        if folder.starts_with(&self.capture_dir) {
            return Err(refusal(&target, "lies inside the capture, which is never written to"));
        }
        let is_ours = self.earlier_hashes.binary_search(&self.hasher.hash_one(path)).is_ok();
        if !is_ours && target.symlink_metadata().is_ok() {
            return Err(refusal(&target, "was not written by hullcut, and would be overwritten"));
        }
        Ok(())
    }
}

impl Drop for ResultDir {
    fn drop(&mut self) {
        // If this fails, the next run into the same folder clears what is left.
        let _ = fs::remove_dir_all(self.out_dir.join(WORK_DIR));
        remove_empty_dirs(self.made_dirs.iter().map(PathBuf::as_path));
    }
}

/// The paths in a result's manifest, as far as it can be read.
fn listed_in(out_dir: &Path) -> impl Iterator<Item = String> + use<> {
    let manifest = File::open(out_dir.join(MANIFEST)).into_iter();
    let lines =
        manifest.flat_map(|manifest| BufReader::new(manifest).lines().map_while(Result::ok));
    lines.filter(|path| names::stays_inside(path))
}

fn write_list(path: &Path, mut files: impl Iterator<Item = io::Result<String>>) -> io::Result<()> {
    let mut list = BufWriter::new(File::create(path)?);
    files.try_for_each(|file| writeln!(list, "{}", file?))?;
    list.flush()
}

/// The canonical form of a path that need not exist, and its missing folders, innermost first.
fn resolve(path: &Path) -> io::Result<(PathBuf, Vec<PathBuf>)> {
    let (mut resolved, mut missing) = (PathBuf::new(), Vec::new());
    for part in std::path::absolute(path)?.components() {
        if part == std::path::Component::ParentDir {
            resolved.pop();
            missing.pop();
            continue;
        }
        resolved.push(part);
        match resolved.symlink_metadata() {
            Ok(found) if found.is_symlink() => resolved = resolved.canonicalize()?,
            Ok(_) => {}
            Err(cause) if cause.kind() == ErrorKind::NotFound => missing.push(resolved.clone()),
            Err(cause) => return Err(cause),
        }
    }
    missing.reverse();
    Ok((resolved, missing))
}

/// Stops at the first folder that holds anything.
fn remove_empty_dirs<'a>(mut innermost_first: impl Iterator<Item = &'a Path>) {
    innermost_first.all(|dir| fs::remove_dir(dir).is_ok());
}

fn unless_missing(removal: io::Result<()>) -> io::Result<()> {
    removal.or_else(|cause| if cause.kind() == ErrorKind::NotFound { Ok(()) } else { Err(cause) })
}

fn refusal(path: &Path, cause: &str) -> Failure {
    let message = format!("{}: {cause}; choose another folder for the result", path.display());
    FailureKind::InvalidOptions.because(message)
}
