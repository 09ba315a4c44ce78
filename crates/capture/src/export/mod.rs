//! Masks named and encoded for the programs that load them. Each view is written as it is finished,
//! so a take needs no more memory than a still.

mod catalogue;
mod formats;
mod margin;
mod rle;
mod undistort;

use std::collections::HashMap;
use std::sync::OnceLock;

use hullcut_scene::{Camera, Mask, Photo, SUBJECT};
use hullcut_spec::{ExportFormat, Failure, FailureKind, OutputOptions, Undistortion};
use rayon::prelude::*;

use self::catalogue::{Catalogue, Picture};
pub use self::formats::CocoObject;
use self::formats::{Format, format_of};
pub use self::margin::change_margin;
use self::undistort::{Warp, undistorted_camera};
use crate::{Capture, ResultDir, Take, encode_grey_png, names};

/// One finished view. All rasters have its camera's size.
#[derive(Clone, Copy)]
pub struct Masked<'a> {
    pub camera: &'a str,
    /// In a take, the frame's number.
    pub frame: Option<usize>,
    /// 0 for the background, and else [`SUBJECT`] or an object's id.
    pub labels: &'a Mask,
    pub alpha: Option<&'a Mask>,
    /// Read from its file if it is needed and not given.
    pub photo: Option<&'a Photo>,
}

/// Loads one batch of what [`Exporter::write`] returned.
pub type LoadObjects<'a> = &'a dyn Fn(usize) -> Result<Vec<CocoObject>, Failure>;

pub struct Exporter<'a> {
    catalogue: Catalogue<'a>,
    targets: Vec<Target>,
    /// For each kind of undistortion in use, the catalogue's cameras after it.
    undistorted: Vec<(Undistortion, Vec<Camera>)>,
}

/// One folder under `exports/`.
struct Target {
    format: Format,
    dir: String,
    undistortion: Option<Undistortion>,
}

/// A view in one geometry, shared by all exports in that geometry.
struct Shot<'a> {
    picture: &'a Picture,
    labels: &'a Mask,
    alpha: Option<&'a Mask>,
    given_photo: Option<&'a Photo>,
    warp: Option<&'a Warp<'a>>,
    mask_png: OnceLock<Vec<u8>>,
}

/// Where one export's files go.
struct Shelf<'a> {
    result: &'a ResultDir,
    target: &'a Target,
    catalogue: &'a Catalogue<'a>,
    /// In the export's geometry.
    cameras: &'a [Camera],
}

impl<'a> Exporter<'a> {
    /// Fails, before any work is done, if two photos would share an export's file.
    pub fn new(
        capture: &'a Capture,
        take: Option<&'a Take>,
        options: &OutputOptions,
    ) -> Result<Self, Failure> {
        let only_undistorted = options.export.is_empty() && options.undistort.is_some();
        let chosen = if only_undistorted { &[ExportFormat::Colmap] } else { &options.export[..] };
        let catalogue = Catalogue::of(capture, take);
        let mut targets: Vec<Target> = Vec::new();
        for format in chosen.iter().copied().map(format_of) {
            let dir = format!("exports/{}", format.name);
            if targets.iter().any(|target| target.dir == dir) {
                continue;
            }
            let demanded = (format.demands)(&catalogue.cameras);
            let undistortion = demanded.map(|kind| options.undistort.unwrap_or(kind));
            targets.push(Target { format, dir: dir.clone(), undistortion });
            if demanded.is_none() && options.undistort.is_some() {
                let (dir, undistortion) = (format!("{dir}-undistorted"), options.undistort);
                targets.push(Target { format, dir, undistortion });
            }
        }
        let is_used =
            |kind: &Undistortion| targets.iter().any(|target| target.undistortion == Some(*kind));
        let undistorted =
            [Undistortion::Colmap, Undistortion::Opencv].into_iter().filter(is_used).map(|kind| {
                (
                    kind,
                    catalogue
                        .cameras
                        .par_iter()
                        .map(|camera| undistorted_camera(camera, kind))
                        .collect(),
                )
            });
        let exporter = Self { undistorted: undistorted.collect(), catalogue, targets };
        exporter.check_names()?;
        Ok(exporter)
    }

    /// Writes a view's file of each export. The objects it returns are for [`finish`](Self::finish).
    pub fn write(&self, result: &ResultDir, masked: Masked) -> Result<Vec<CocoObject>, Failure> {
        let picture =
            self.catalogue.find(masked.camera, masked.frame).filter(|_| !self.targets.is_empty());
        let Some((index, picture)) = picture else { return Ok(Vec::new()) };
        let raw = Shot::new(&picture, masked.labels, masked.alpha, masked.photo, None);
        let mut objects = self.write_shot(result, None, &raw)?;
        for (kind, cameras) in &self.undistorted {
            let warp = Warp { raw: &self.catalogue.cameras[index], undistorted: &cameras[index] };
            let (labels, alpha) =
                (warp.mask(masked.labels), masked.alpha.map(|alpha| warp.mask(alpha)));
            let shot = Shot::new(&picture, &labels, alpha.as_ref(), masked.photo, Some(&warp));
            objects.extend(self.write_shot(result, Some(*kind), &shot)?);
        }
        Ok(objects)
    }

    /// Writes the files that cover all views, from `batches` of objects in order. Returns warnings.
    pub fn finish(
        &self,
        result: &ResultDir,
        batches: usize,
        load: LoadObjects,
    ) -> Result<Vec<String>, Failure> {
        let mut warnings = Vec::from_iter(self.write_unposed(result)?);
        for target in &self.targets {
            warnings.extend((target.format.finish)(&self.shelf(result, target), batches, load)?);
        }
        Ok(warnings)
    }

    /// Programs stop at a photo that has no mask, or pair the rest wrongly. A mask that keeps
    /// everything leaves such a photo as it was.
    fn write_unposed(&self, result: &ResultDir) -> Result<Option<String>, Failure> {
        let unposed = self.catalogue.unposed();
        if self.targets.is_empty() || unposed.is_empty() {
            return Ok(None);
        }
        unposed.par_iter().try_for_each(|picture| {
            // A stray file that is not an image is no reason to lose the result.
            let Some(Ok(photo)) = picture.file.as_ref().map(|file| file.read_photo()) else {
                return Ok(());
            };
            let everything = photo.map(|_| SUBJECT);
            self.write_shot(
                result,
                None,
                &Shot::new(picture, &everything, None, Some(&photo), None),
            )
            .map(drop)
        })?;
        Ok(Some(
            "in the exports, photos without a pose have masks that keep every pixel".to_owned(),
        ))
    }

    fn write_shot(
        &self,
        result: &ResultDir,
        geometry: Option<Undistortion>,
        shot: &Shot,
    ) -> Result<Vec<CocoObject>, Failure> {
        let mut objects = Vec::new();
        for target in self.targets.iter().filter(|target| target.undistortion == geometry) {
            let path = (target.format.path)(shot.picture);
            objects.extend((target.format.write)(&self.shelf(result, target), &path, shot)?);
        }
        Ok(objects)
    }

    fn shelf<'b>(&'b self, result: &'b ResultDir, target: &'b Target) -> Shelf<'b> {
        let undistorted =
            self.undistorted.iter().find(|(kind, _)| Some(*kind) == target.undistortion);
        let cameras = undistorted.map_or(&self.catalogue.cameras, |(_, cameras)| cameras);
        Shelf { result, target, catalogue: &self.catalogue, cameras }
    }

    /// In a take each camera's frames have a number each, so its first instant stands for all.
    fn check_names(&self) -> Result<(), Failure> {
        for Target { format, .. } in &self.targets {
            let first_instant = self.catalogue.pictures().take(self.catalogue.cameras.len());
            let mut owners = HashMap::new();
            for picture in first_instant.map(|(_, picture)| picture).chain(self.catalogue.unposed())
            {
                let path = (format.path)(&picture);
                if let Some(other) =
                    owners.insert(names::key(&path), picture.path_in_capture.clone())
                {
                    return Err(FailureKind::InvalidCapture.because(format!(
                        "{other}: both it and {} would have {path} as their {} mask; rename or \
                         remove one",
                        picture.path_in_capture, format.name
                    )));
                }
            }
        }
        Ok(())
    }
}

impl<'a> Shot<'a> {
    fn new(
        picture: &'a Picture,
        labels: &'a Mask,
        alpha: Option<&'a Mask>,
        given_photo: Option<&'a Photo>,
        warp: Option<&'a Warp<'a>>,
    ) -> Self {
        Self { picture, labels, alpha, given_photo, warp, mask_png: OnceLock::new() }
    }

    fn mask(&self) -> Mask {
        self.labels.without_ids()
    }

    fn mask_png(&self) -> &[u8] {
        self.mask_png.get_or_init(|| encode_grey_png(&self.mask()))
    }

    fn photo(&self) -> Result<Photo, Failure> {
        let raw = match (self.given_photo, &self.picture.file) {
            (Some(photo), _) => photo.clone(),
            (None, Some(file)) => file.read_photo()?,
            (None, None) => {
                let message = "this export needs the video's frames; do not leave out `colour`";
                return Err(FailureKind::InvalidOptions.because(message));
            }
        };
        Ok(self.warp.map(|warp| warp.photo(&raw)).unwrap_or(raw))
    }
}

impl Shelf<'_> {
    fn path(&self, path: &str) -> String {
        format!("{}/{path}", self.target.dir)
    }

    fn write(&self, path: &str, bytes: &[u8]) -> Result<(), Failure> {
        self.result.write(&self.path(path), bytes)
    }
}
