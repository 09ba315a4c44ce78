//! A folder of a capture, listed without the litter that file managers leave.

use std::fs;
use std::path::{Path, PathBuf};

use hullcut_spec::Failure;
use hullcut_spec::layout::is_litter;

use crate::{CaptureFile, limits, names};

/// A folder's files and subfolders, each in natural order (`2` before `10`).
#[derive(Clone, Debug)]
pub struct Folder {
    pub place: CaptureFile,
    pub files: Vec<CaptureFile>,
    pub subfolders: Vec<CaptureFile>,
    /// What the names of its entries start with.
    prefix: String,
}

impl Folder {
    /// A capture's own folder. With `readable_dirs`, nothing reached from it is read outside those.
    pub fn open(dir: &Path, readable_dirs: Option<&[PathBuf]>) -> Result<Self, Failure> {
        let readable_dirs = readable_dirs
            .map(|dirs| dirs.iter().filter_map(|dir| dir.canonicalize().ok()).collect());
        Self::list(CaptureFile { readable_dirs, ..CaptureFile::at(dir) }, String::new())
    }

    /// One of another folder's `subfolders`.
    pub fn of(place: &CaptureFile) -> Result<Self, Failure> {
        let prefix = if place.name.is_empty() { String::new() } else { format!("{}/", place.name) };
        Self::list(place.clone(), prefix)
    }

    /// The folder that holds a file.
    pub(crate) fn around(file: &CaptureFile) -> Result<Self, Failure> {
        Self::of(&file.sibling("."))
    }

    /// A path from an option: from the capture, or on the command line from the working folder.
    pub(crate) fn named_by_user(&self, path: &str) -> Result<CaptureFile, Failure> {
        let in_capture = self.join("option").sibling(path.trim_end_matches(['/', '\\']));
        let as_typed = CaptureFile::at(Path::new(path));
        if self.place.readable_dirs.is_none() && !in_capture.exists() && as_typed.exists() {
            return Ok(as_typed);
        }
        in_capture.resolved_path().map(|_| in_capture)
    }

    fn list(place: CaptureFile, prefix: String) -> Result<Self, Failure> {
        let entries = fs::read_dir(place.resolved_path()?);
        let entries = entries.map_err(|cause| place.unreadable(cause))?;
        let mut folder = Self { place, files: Vec::new(), subfolders: Vec::new(), prefix };
        for entry in entries {
            let entry = entry.map_err(|cause| folder.place.unreadable(cause))?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if is_litter(&name) {
                continue;
            }
            let file = CaptureFile {
                path: folder.place.path.join(entry.file_name()),
                ..folder.join(&name)
            };
            let is_dir = entry
                .file_type()
                .is_ok_and(|kind| kind.is_dir() || kind.is_symlink() && file.path.is_dir());
            if is_dir { &mut folder.subfolders } else { &mut folder.files }.push(file);
        }
        for entries in [&mut folder.files, &mut folder.subfolders] {
            entries.sort_by(|left, right| names::natural_order(&left.name, &right.name));
        }
        Ok(folder)
    }

    /// The file at `path` from here, whether or not it exists.
    pub fn join(&self, path: &str) -> CaptureFile {
        let prefix = if Path::new(path).is_absolute() { "" } else { &self.prefix };
        CaptureFile {
            path: self.place.path.join(path),
            name: format!("{prefix}{path}"),
            readable_dirs: self.place.readable_dirs.clone(),
        }
    }

    /// The file of that name, in any letter case.
    pub fn file(&self, name: &str) -> Option<&CaptureFile> {
        named(&self.files, name)
    }

    /// The subfolder of that name, in any letter case.
    pub fn subfolder(&self, name: &str) -> Result<Option<Self>, Failure> {
        named(&self.subfolders, name).map(Self::of).transpose()
    }

    pub(crate) fn has_subfolder(&self, name: &str) -> bool {
        named(&self.subfolders, name).is_some()
    }

    /// The path from here to a file that was listed below here.
    pub(crate) fn path_to<'a>(&self, file: &'a CaptureFile) -> &'a str {
        file.name.strip_prefix(&self.prefix).unwrap_or(&file.name)
    }

    /// The files here and in all subfolders.
    pub fn all_files(&self) -> Result<Vec<CaptureFile>, Failure> {
        let mut files = Vec::new();
        self.gather(&mut files, &mut Vec::new())?;
        Ok(files)
    }

    fn gather(
        &self,
        files: &mut Vec<CaptureFile>,
        above: &mut Vec<PathBuf>,
    ) -> Result<(), Failure> {
        let here = self.place.resolved_path()?;
        if above.contains(&here) || above.len() > limits::FOLDER_DEPTH {
            return Ok(());
        }
        files.extend_from_slice(&self.files);
        above.push(here);
        for subfolder in &self.subfolders {
            Self::of(subfolder)?.gather(files, above)?;
        }
        above.pop();
        Ok(())
    }
}

fn named<'a>(entries: &'a [CaptureFile], name: &str) -> Option<&'a CaptureFile> {
    let exact = entries.iter().find(|entry| entry.base_name() == name);
    let wanted = names::key(name);
    exact.or_else(|| entries.iter().find(|entry| names::key(entry.base_name()) == wanted))
}
