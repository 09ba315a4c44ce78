//! A still's folders of images, listed once.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use hullcut_spec::{Failure, InputOptions};

use super::ImageIndex;
use crate::{CalibratedCamera, Calibration, CaptureFile, Folder, ImageHeader, Source, names};

pub(super) struct Shelves {
    pub photos: ImageIndex,
    /// What the photos' names start with.
    photo_prefix: String,
    /// By camera, where each has a subfolder with one photo.
    only_photos: HashMap<String, CaptureFile>,
    depth: ImageIndex,
    plates: ImageIndex,
    hints: ImageIndex,
    priors: ImageIndex,
    /// Whether the user named the photos' folder, which overrules the calibration's paths.
    is_named: bool,
}

/// A camera's photo, its depth, and the header of the first of them.
pub(super) type Found = (Option<CaptureFile>, Option<CaptureFile>, ImageHeader);

/// Other programs keep masks beside the photos, and our own exports may have been copied there.
pub(super) fn is_a_mask(file: &CaptureFile) -> bool {
    let stem = names::key(file.stem());
    stem.ends_with(".mask") || stem.ends_with("_mask") || stem.starts_with("dynamic_mask_")
}

impl Shelves {
    pub(super) fn of(
        capture: &Folder,
        photo_folder: &Folder,
        options: &InputOptions,
    ) -> Result<Self, Failure> {
        let photos = ImageIndex::of(photo_folder)?;
        let mut by_folder: BTreeMap<&str, Vec<&CaptureFile>> = BTreeMap::new();
        for (path, file) in
            photos.files.iter().filter(|(_, file)| file.is_image() && !is_a_mask(file))
        {
            by_folder.entry(names::folder(path)).or_default().push(file);
        }
        let only_photos =
            by_folder.into_iter().filter(|(folder, files)| !folder.is_empty() && files.len() == 1);
        let only_photos =
            only_photos.map(|(folder, files)| (names::key(folder), files[0].clone())).collect();
        let index = |name| ImageIndex::of_subfolder(capture, name);
        Ok(Self {
            only_photos,
            photos,
            photo_prefix: photo_folder.join("").name,
            depth: index("depth")?,
            plates: index("plates")?,
            hints: index("hints")?,
            priors: index("priors")?,
            is_named: options.images.is_some(),
        })
    }

    /// What the cameras may be called, going by the files.
    pub(super) fn names(&self) -> Vec<&str> {
        let files =
            self.photos.files.iter().chain(&self.depth.files).filter(|(_, file)| !is_a_mask(file));
        let mut names: Vec<&str> = files
            .map(|(path, _)| {
                match self.only_photos.contains_key(&names::key(names::folder(path))) {
                    true => names::folder(path),
                    false => names::without_extension(path),
                }
            })
            .collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    pub(super) fn find(
        &self,
        calibration: &Calibration,
        camera: &CalibratedCamera,
    ) -> Result<Option<Found>, Failure> {
        let photo = match &camera.photo {
            Some(path) => self.find_listed(&self.photos, calibration, path)?,
            None => match self.only_photos.get(&names::key(&camera.name)) {
                Some(only) if self.photos.find(&camera.name)?.is_none() => Some(only.clone()),
                _ => self.photos.find_by_ending(&camera.name)?,
            },
        };
        let depth = match &camera.depth {
            Some(path) => Some(
                self.find_listed(&self.depth, calibration, path)?
                    .unwrap_or_else(|| calibration.file.sibling(path)),
            ),
            None => self.beside(&self.depth, camera, photo.as_ref())?,
        };
        // A camera whose photo is listed and lost must not pass for a range camera.
        let Some(main) = photo.as_ref().or(depth.as_ref().filter(|_| camera.photo.is_none()))
        else {
            return Ok(None);
        };
        let header = main.read_header()?;
        Ok(Some((photo, depth, header)))
    }

    /// A path from another machine often survives only in its ending.
    fn find_listed(
        &self,
        index: &ImageIndex,
        calibration: &Calibration,
        path: &str,
    ) -> Result<Option<CaptureFile>, Failure> {
        // Blender's scenes leave off the extension.
        let spellings = [path.to_owned(), format!("{path}.png")];
        let mut listed = spellings.iter().map(|path| calibration.file.sibling(path));
        let as_listed = listed.find(|file| file.is_image() && file.exists());
        match as_listed {
            Some(file) if !self.is_named && Path::new(path).is_relative() => Ok(Some(file)),
            _ => Ok(index.find_by_ending(path)?.or(as_listed.filter(|_| !self.is_named))),
        }
    }

    /// The file named after the camera, or else one that mirrors its photo's path.
    fn beside(
        &self,
        index: &ImageIndex,
        camera: &CalibratedCamera,
        photo: Option<&CaptureFile>,
    ) -> Result<Option<CaptureFile>, Failure> {
        let mirrored = photo.and_then(|photo| photo.name.strip_prefix(&self.photo_prefix));
        match (index.find(&camera.name)?, mirrored) {
            (None, Some(path)) => index.find(path),
            (file, _) => Ok(file),
        }
    }

    pub(super) fn source(
        &self,
        calibration: &Calibration,
        camera: &CalibratedCamera,
        (photo, depth, header): Found,
    ) -> Result<Source, Failure> {
        let main = photo.as_ref().or(depth.as_ref()).unwrap_or(&calibration.file);
        let beside = |index| self.beside(index, camera, photo.as_ref());
        let fitted = calibration.camera_for(camera, main, header)?;
        let bare = Source::new(fitted, main, header, calibration.depth_step);
        let (plate, hints, prior) =
            (beside(&self.plates)?, beside(&self.hints)?, beside(&self.priors)?);
        Ok(Source { photo, depth, plate, hints, prior, ..bare })
    }

    /// A misnamed stroke or plate would otherwise do nothing, and nobody would know why.
    pub(super) fn unclaimed_warning(&self, sources: &[Source]) -> Option<String> {
        let used: HashSet<&str> =
            sources.iter().flat_map(Source::files).map(|file| file.name.as_str()).collect();
        let files = [&self.depth, &self.plates, &self.hints, &self.priors]
            .into_iter()
            .flat_map(|index| &index.files);
        let unclaimed: Vec<&str> =
            files.map(|(_, file)| file.name.as_str()).filter(|name| !used.contains(name)).collect();
        names::unclaimed_warning(&unclaimed).filter(|_| !sources.is_empty())
    }
}
