//! Matching each camera of a take with its files.

use std::collections::HashSet;

use glam::{DAffine3, DVec2};
use hullcut_scene::{Camera, Intrinsics, Lens};
use hullcut_spec::{Failure, FailureKind, TakeOptions};
use rayon::prelude::*;

use super::reel::{Pictures, Reel};
use super::sequence::Sequence;
use super::video::{Video, VideoIndexes};
use crate::media::ImageIndex;
use crate::{CalibratedCamera, Capture, CaptureFile, DepthScale, Folder, Source, names};

/// A capture's subfolders, listed once.
struct Shelves {
    frames: Option<Folder>,
    depth: Option<Folder>,
    hints: Option<Folder>,
    priors: Option<Folder>,
    /// Each video, with its path from the subfolder without the extension.
    videos: Vec<(String, CaptureFile)>,
    plate_clips: Vec<(String, CaptureFile)>,
    plates: ImageIndex,
    unnumbered_hints: ImageIndex,
    unnumbered_priors: ImageIndex,
}

pub(super) fn reels(
    capture: &Capture,
    options: &TakeOptions,
    known: &VideoIndexes,
) -> Result<Vec<Reel>, Failure> {
    let shelves = Shelves::of(capture)?;
    let mut reels = match &capture.calibration {
        Some(calibration) => {
            let find = |camera: &CalibratedCamera| {
                shelves.reel(capture, &camera.name, Some(camera), known)
            };
            // Collected in order first, so that the same camera is blamed in every run.
            let found: Vec<_> = calibration.cameras.par_iter().map(find).collect();
            found.into_iter().collect::<Result<_, _>>()?
        }
        None => vec![shelves.reel(capture, shelves.only_camera(capture)?, None, known)?],
    };
    for offset in &options.frame_offsets {
        let is_named =
            |reel: &&mut Reel| names::key(&reel.camera().name) == names::key(&offset.camera);
        let Some(reel) = reels.iter_mut().find(is_named) else {
            return Err(FailureKind::InvalidOptions.because(format!(
                "`frame_offsets` names camera {}, which the take does not have",
                offset.camera
            )));
        };
        reel.offset = offset.frames.into();
    }
    Ok(reels)
}

/// A misnamed stroke or plate would otherwise do nothing, and nobody would know why.
pub(super) fn unclaimed_warning(
    capture: &Folder,
    reels: &[Reel],
) -> Result<Option<String>, Failure> {
    let top_of = |reel: &Reel| reel.camera().name.split('/').next().map(names::key);
    let cameras: HashSet<String> = reels.iter().filter_map(top_of).collect();
    let mut unclaimed = Vec::new();
    for name in ["depth", "plates", "plate-videos", "hints", "priors"] {
        let Some(folder) = capture.subfolder(name)? else { continue };
        let files = folder.files.iter().filter(|file| file.is_image() || file.is_video());
        let owned = (files.map(|file| (file, names::without_image_extension(file.stem()))))
            .chain(folder.subfolders.iter().map(|place| (place, place.base_name())));
        let strays = owned.filter(|(_, owner)| !cameras.contains(&names::key(owner)));
        unclaimed.extend(strays.map(|(stray, _)| stray.name.clone()));
    }
    Ok(names::unclaimed_warning(&unclaimed))
}

impl Shelves {
    fn of(capture: &Capture) -> Result<Self, Failure> {
        let folder = &capture.folder;
        let videos = |folder: &Option<Folder>| -> Result<Vec<_>, Failure> {
            let Some(folder) = folder else { return Ok(Vec::new()) };
            let files = folder.all_files()?.into_iter().filter(CaptureFile::is_video);
            Ok(files
                .map(|file| (names::without_extension(folder.path_to(&file)).to_owned(), file))
                .collect())
        };
        Ok(Self {
            frames: capture.frames.clone(),
            depth: folder.subfolder("depth")?,
            hints: folder.subfolder("hints")?,
            priors: folder.subfolder("priors")?,
            videos: videos(&capture.videos)?,
            plate_clips: videos(&folder.subfolder("plate-videos")?)?,
            plates: ImageIndex::of_subfolder(folder, "plates")?,
            unnumbered_hints: ImageIndex::of_subfolder(folder, "hints")?,
            unnumbered_priors: ImageIndex::of_subfolder(folder, "priors")?,
        })
    }

    fn only_camera(&self, capture: &Capture) -> Result<&str, Failure> {
        let folders =
            self.frames.iter().flat_map(|frames| &frames.subfolders).map(CaptureFile::base_name);
        let cameras: Vec<&str> =
            folders.chain(self.videos.iter().map(|(name, _)| name.as_str())).collect();
        match cameras[..] {
            [only] => Ok(only),
            [] => Err(capture.folder.place.invalid("holds no frames; add frames/<camera>/000000.jpg or videos/<camera>.mp4")),
            _ => Err(capture.folder.place.invalid(format!(
                "holds {} cameras and no calibration; add a rig.json, or keep one camera and give it a first mask in priors/",
                cameras.len()
            ))),
        }
    }

    fn reel(
        &self,
        capture: &Capture,
        name: &str,
        calibrated: Option<&CalibratedCamera>,
        known: &VideoIndexes,
    ) -> Result<Reel, Failure> {
        let photos =
            match (Sequence::find(self.frames.as_ref(), name)?, video_of(&self.videos, name)?) {
                (Some(images), Some(video)) => {
                    return Err(video.invalid(format!(
                        "both it and {}/ hold camera {name}'s frames; remove one",
                        images.folder.name
                    )));
                }
                (Some(images), None) => Some(Pictures::Images(images)),
                (None, Some(video)) => Some(Pictures::Video(Video::open(video, known)?)),
                (None, None) => None,
            };
        let depth = Sequence::find(self.depth.as_ref(), name)?;
        let (main, header) = match (&photos, &depth) {
            (Some(Pictures::Video(video)), _) => (&video.file, video.header()),
            (Some(Pictures::Images(images)), _) | (None, Some(images)) => {
                (images.first(), images.first().read_header()?)
            }
            (None, None) => {
                let owner = capture
                    .calibration
                    .as_ref()
                    .map_or(&capture.folder.place, |calibration| &calibration.file);
                return Err(owner.invalid(format!(
                    "camera {name} has no frames; add frames/{name}/000000.jpg or videos/{name}.mp4, or remove the camera"
                )));
            }
        };
        let (camera, depth_step) = match capture.calibration.as_ref().zip(calibrated) {
            Some((calibration, camera)) => {
                (calibration.camera_for(camera, main, header)?, calibration.depth_step)
            }
            None => (nominal_camera(name, header.size), DepthScale::default()),
        };
        let marks = |folder: &Option<Folder>| -> Result<_, Failure> {
            Ok(Sequence::find(folder.as_ref(), name)?
                .map(|sequence| sequence.files)
                .unwrap_or_default())
        };
        Ok(Reel {
            source: Source {
                plate: self.plates.find(name)?,
                hints: self.unnumbered_hints.find(name)?,
                prior: self.unnumbered_priors.find(name)?,
                ..Source::new(camera, main, header, depth_step)
            },
            photos,
            depth,
            plate_clip: video_of(&self.plate_clips, name)?.cloned(),
            hints: marks(&self.hints)?,
            priors: marks(&self.priors)?,
            offset: calibrated.map_or(0, |camera| camera.frame_offset),
        })
    }
}

fn video_of<'a>(
    videos: &'a [(String, CaptureFile)],
    camera: &str,
) -> Result<Option<&'a CaptureFile>, Failure> {
    let wanted = names::key(camera);
    let mut named =
        videos.iter().filter(|(name, _)| names::key(name) == wanted).map(|(_, file)| file);
    match (named.next(), named.next()) {
        (Some(first), Some(second)) => Err(first.invalid(format!(
            "both it and {} could belong to camera {camera}; remove one",
            second.name
        ))),
        (only, _) => Ok(only),
    }
}

/// A normal lens at the origin.
fn nominal_camera(name: &str, (width, height): (usize, usize)) -> Camera {
    let size_px = DVec2::new(width as f64, height as f64);
    let intrinsics = Intrinsics {
        focal_px: DVec2::splat(size_px.max_element()),
        principal_px: (size_px - 1.0) / 2.0,
        skew_px: 0.0,
    };
    Camera::new(name, (width, height), intrinsics, Lens::Pinhole, DAffine3::IDENTITY)
        .expect("the image has pixels")
}
