//! Telling a take from a still, and finding the folders of its frames or videos.

use std::collections::HashSet;

use hullcut_spec::Failure;
use hullcut_spec::layout::{FRAME_FOLDERS, VIDEO_FOLDERS};

use super::adopt_names;
use crate::{Calibration, CaptureFile, Folder, names};

#[derive(Default)]
pub(crate) struct Sequences {
    /// Holds a subfolder of images for each camera.
    pub frames: Option<Folder>,
    pub videos: Option<Folder>,
    /// The calibration's cameras that have nothing in them, and no depth either.
    pub missing: Vec<String>,
}

/// Neither folder is set for a still.
pub(crate) fn find_sequences(
    capture: &Folder,
    calibration: Option<&mut Calibration>,
) -> Result<Sequences, Failure> {
    let first_of = |names: [&str; 2]| -> Result<_, Failure> {
        Ok(capture.subfolder(names[0])?.or(capture.subfolder(names[1])?))
    };
    let (mut frames, mut videos) = (first_of(FRAME_FOLDERS)?, first_of(VIDEO_FOLDERS)?);
    let Some(calibration) = calibration else {
        return Ok(Sequences { frames, videos, missing: Vec::new() });
    };
    let names_photos = calibration.cameras.iter().any(|camera| camera.photo.is_some());
    let images = capture.subfolder("images")?;
    // EasyMocap unpacks its videos into images/<camera>/, and Panoptic's tools into hdImgs/.
    let is_unpacked = frames.is_none() && !names_photos && holds_sequences(images.as_ref())?;
    let may_be_still = names_photos || images.is_some() && !is_unpacked;
    if is_unpacked {
        frames = images;
    }
    if is_unpacked || capture.has_subfolder(FRAME_FOLDERS[1]) {
        videos = None;
    }

    let folders = frames.iter().flat_map(|frames| &frames.subfolders).map(CaptureFile::base_name);
    let clips = videos.iter().flat_map(|videos| &videos.files).filter(|file| file.is_video());
    let present: Vec<&str> = folders.chain(clips.map(CaptureFile::stem)).collect();
    // A photogrammetry project may keep the clip that its photos came from.
    let keys: HashSet<String> = present.iter().map(|name| names::key(name)).collect();
    let names_a_camera =
        calibration.cameras.iter().any(|camera| keys.contains(&names::key(&camera.name)));
    if frames.is_none() && videos.is_none() || may_be_still && !names_a_camera {
        return Ok(Sequences::default());
    }

    let partners = adopt_names(calibration, &present);
    let spare: Vec<&str> = (0..present.len())
        .filter(|&index| !partners.contains(&Some(index)))
        .map(|index| present[index])
        .collect();
    if !spare.is_empty() {
        let (file, spare) = (&calibration.file.name, names::list_a_few(&spare));
        calibration.warnings.push(format!("{file} has no pose for {spare}, which get no masks"));
    }
    let depth = capture.subfolder("depth")?;
    let mut missing = Vec::new();
    for (camera, partner) in calibration.cameras.iter().zip(partners) {
        let has_depth = depth.as_ref().is_some_and(|depth| depth.has_subfolder(&camera.name));
        // A name with folders in it is left to the take's own search.
        if partner.is_none() && !has_depth && !camera.name.contains('/') {
            missing.push(camera.name.clone());
        }
    }
    Ok(Sequences { frames, videos, missing })
}

/// Whether the first subfolder holds more than one image, and no image lies beside it.
fn holds_sequences(images: Option<&Folder>) -> Result<bool, Failure> {
    let nested = images.filter(|images| !images.files.iter().any(CaptureFile::is_image));
    let Some(first) = nested.and_then(|images| images.subfolders.first()) else { return Ok(false) };
    let images = Folder::of(first)?.files.into_iter().filter(CaptureFile::is_image);
    Ok(images.filter(|image| !super::shelves::is_a_mask(image)).nth(1).is_some())
}
