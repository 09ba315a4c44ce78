//! Keeping captures inside the folders and prefixes that a project may read.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::error::Operation;
use crate::{Location, Store, StoreError, folder};

/// What the name of a worker's own folder starts with. It holds copies from every project.
pub const SCRATCH_PREFIX: &str = "hullcut-scratch-";

impl Store {
    /// Checks that `location` is inside one of `roots`, wherever its links lead, and not inside
    /// the store or a scratch folder, which hold every project's files.
    /// Returns it as it is named on disk.
    pub async fn admit(
        &self,
        location: &Location,
        roots: &[Location],
    ) -> Result<Location, StoreError> {
        Ok(self.admit_all(vec![location.clone()], roots).await?.remove(0))
    }

    /// As [`Self::admit`], failing for the first that is refused.
    pub async fn admit_all(
        &self,
        locations: Vec<Location>,
        roots: &[Location],
    ) -> Result<Vec<Location>, StoreError> {
        let folders = locations.iter().filter_map(Location::as_folder).count();
        let (has_folder, has_s3) = (folders > 0, folders < locations.len());
        let mut fence = Fence { roots: roots.to_vec(), store_root: self.root().clone() };
        let admitted: Result<_, StoreError> = if has_folder {
            folder::off_thread(move || {
                fence.add_real_roots();
                locations.into_iter().map(|location| fence.admit(location)).collect()
            })
            .await
        } else {
            locations.into_iter().map(|location| fence.admit(location)).collect()
        };
        if admitted.is_ok() && has_s3 && !self.has_s3() {
            return Err(StoreError::NoCredentials);
        }
        admitted
    }
}

struct Fence {
    roots: Vec<Location>,
    store_root: Location,
}

impl Fence {
    /// A root may itself be reached through a link.
    fn add_real_roots(&mut self) {
        let dirs = self.roots.iter().filter_map(Location::as_folder);
        let real: Vec<_> = dirs.filter_map(|dir| dir.canonicalize().ok()).collect();
        self.roots.extend(real.into_iter().map(Location::Folder));
    }

    fn holds(&self, location: &Location) -> bool {
        let is_scratch = |name: &OsStr| name.to_string_lossy().starts_with(SCRATCH_PREFIX);
        !location.as_folder().is_some_and(|dir| dir.iter().any(is_scratch))
            && !self.store_root.contains(location)
            && self.roots.iter().any(|root| root.contains(location))
    }

    fn admit(&self, location: Location) -> Result<Location, StoreError> {
        let refused = || StoreError::NotAllowed(location.to_string());
        let Some(dir) = location.as_folder() else {
            return if self.holds(&location) { Ok(location) } else { Err(refused()) };
        };
        let named = name_on_disk(dir);
        match named.canonicalize() {
            Ok(real) if !self.holds(&Location::Folder(real.clone())) => Err(refused()),
            Ok(real) if real.is_dir() => Ok(Location::Folder(named)),
            Ok(_) => Err(StoreError::NotFound(format!("the folder {location}"))),
            // Outside the roots, a folder that is missing looks like one that is not.
            Err(_) if !self.holds(&Location::Folder(named)) => Err(refused()),
            Err(cause) => Err(Operation::List.failed_on(dir, cause)),
        }
    }
}

/// URL libraries percent-encode a path, but a name that is on disk as it is given comes first.
fn name_on_disk(dir: &Path) -> PathBuf {
    let decoded = PathBuf::from(&*percent_decode_str(&dir.to_string_lossy()).decode_utf8_lossy());
    let climbs = decoded.components().any(|part| part == Component::ParentDir);
    if decoded != dir && !climbs && !dir.exists() && decoded.exists() {
        decoded
    } else {
        dir.to_owned()
    }
}
