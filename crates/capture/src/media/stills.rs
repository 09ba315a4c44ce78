//! Matching each camera of a still with its files.

use std::collections::{HashMap, HashSet};

use hullcut_spec::layout::PHOTO_FOLDERS;
use hullcut_spec::{Failure, InputOptions};
use image::metadata::Orientation;
use rayon::prelude::*;

use super::adopt_names;
use super::shelves::{Found, Shelves, is_a_mask};
use crate::{Calibration, CaptureFile, Fault, Folder, Source, names};

/// With none of [`PHOTO_FOLDERS`], photos are sought in the whole capture but for folders that start so.
const NOT_PHOTOS: [&str; 8] =
    ["depth", "exports", "hints", "mask", "plate", "priors", "silhouette", "truth"];

pub(crate) struct Stills {
    pub sources: Vec<Source>,
    /// The folder that the photos' paths are given from in exports.
    pub photo_folder: Folder,
    /// Photos that no camera claims.
    pub unposed: Vec<CaptureFile>,
    /// Cameras with neither a photo nor depth.
    pub missing: Vec<String>,
    pub faults: Vec<Fault>,
}

pub(crate) fn find_stills(
    capture: &Folder,
    calibration: &mut Calibration,
    options: &InputOptions,
) -> Result<Stills, Failure> {
    let (photo_folder, is_whole_capture) = photo_folder(capture, options)?;
    let shelves = Shelves::of(capture, &photo_folder, options)?;
    if calibration.cameras.iter().all(|camera| camera.photo.is_none()) {
        adopt_names(calibration, &shelves.names());
    }
    let found: Vec<_> =
        calibration.cameras.par_iter().map(|camera| shelves.find(calibration, camera)).collect();
    settle_orientation(calibration, &found);

    let (mut sources, mut missing, mut faults) = (Vec::new(), Vec::new(), Vec::new());
    let mut owners = HashMap::new();
    for (camera, found) in calibration.cameras.iter().zip(found) {
        let Some(found) = found.transpose() else {
            missing.push(camera.name.clone());
            continue;
        };
        let source = found.and_then(|found| {
            if let Some(photo) = &found.0
                && let Some(other) = owners.insert(names::key(&photo.name), &camera.name)
            {
                let cause = format!(
                    "cameras {other} and {} both claim it; add the other photo",
                    camera.name
                );
                return Err(photo.invalid(cause));
            }
            shelves.source(calibration, camera, found)
        });
        match source {
            Ok(source) => sources.push(source),
            Err(failure) => faults.push(Fault { camera: Some(camera.name.clone()), failure }),
        }
    }

    let faulty: HashSet<String> =
        faults.iter().flat_map(|fault| &fault.camera).map(|name| names::key(name)).collect();
    let used_folders: HashSet<&str> = owners.keys().map(|name| names::folder(name)).collect();
    let is_unposed = |file: &&CaptureFile| {
        let name = names::key(&file.name);
        file.is_image()
            && !owners.contains_key(&name)
            && !is_a_mask(file)
            && !faulty.contains(&names::key(file.stem()))
            && (!is_whole_capture || used_folders.contains(names::folder(&name)))
    };
    let unposed =
        shelves.photos.files.iter().map(|(_, file)| file).filter(is_unposed).cloned().collect();
    calibration.warnings.extend(reduction_warning(calibration, &sources));
    calibration.warnings.extend(shelves.unclaimed_warning(&sources).filter(|_| faults.is_empty()));
    Ok(Stills { sources, photo_folder, unposed, missing, faults })
}

/// The folder, and whether it is the capture itself.
fn photo_folder(capture: &Folder, options: &InputOptions) -> Result<(Folder, bool), Failure> {
    if let Some(path) = &options.images {
        return Ok((Folder::of(&capture.named_by_user(path)?)?, false));
    }
    for name in PHOTO_FOLDERS {
        if let Some(folder) = capture.subfolder(name)? {
            return Ok((folder, false));
        }
    }
    let mut whole = capture.clone();
    whole.subfolders.retain(|place| {
        let name = names::key(place.base_name());
        place.exists() && !NOT_PHOTOS.iter().any(|start| name.starts_with(start))
    });
    Ok((whole, true))
}

/// Where some photos' shape tells how they were calibrated, it decides for the rest.
fn settle_orientation(calibration: &mut Calibration, found: &[Result<Option<Found>, Failure>]) {
    let turned = calibration.cameras.iter().zip(found).filter_map(|(camera, found)| {
        let (_, _, header) = found.as_ref().ok()?.as_ref()?;
        (header.orientation != Orientation::NoTransforms)
            .then(|| (&camera.name, camera.was_upright(*header)))
    });
    let (names, verdicts): (Vec<&String>, Vec<Option<bool>>) = turned.unzip();
    match verdicts.into_iter().flatten().next() {
        Some(is_upright) => calibration.is_upright = is_upright,
        None if names.is_empty() => {}
        None => calibration.warnings.push(format!(
            "the EXIF orientation of {} does not change the size; they are taken as calibrated {}",
            names::list_a_few(&names),
            if calibration.is_upright { "upright, as OpenCV reads them" } else { "as stored" }
        )),
    }
}

fn reduction_warning(calibration: &Calibration, sources: &[Source]) -> Option<String> {
    let sizes: HashMap<&str, _> =
        calibration.cameras.iter().map(|camera| (camera.name.as_str(), camera.size)).collect();
    let reduced = sources.iter().map(|source| &source.camera).filter(|camera| {
        sizes[camera.name.as_str()]
            .is_some_and(|(width, height)| camera.width * camera.height < width * height)
    });
    let reduced: Vec<&str> = reduced.map(|camera| camera.name.as_str()).collect();
    (!reduced.is_empty()).then(|| {
        format!(
            "the images of {} are smaller than calibrated, and are taken as reduced copies",
            names::list_a_few(&reduced)
        )
    })
}
