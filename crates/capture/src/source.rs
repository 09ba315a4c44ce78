//! One camera of a still, and the files that hold what it recorded.

use std::sync::{Arc, OnceLock};

use hullcut_scene::{Camera, DepthMap, Mask, Photo, Plate, Raster, SUBJECT, View};
use hullcut_spec::Failure;

use crate::pixels::{is_reduction, resized};
use crate::{CaptureFile, DepthScale, ImageHeader};

/// It has a photo, depth or both. Its methods may be called from many threads.
#[derive(Clone, Debug)]
pub struct Source {
    /// Matches the photo's stored size and pixel order, or a range camera's depth image.
    pub camera: Camera,
    pub photo: Option<CaptureFile>,
    pub depth: Option<CaptureFile>,
    pub plate: Option<CaptureFile>,
    pub hints: Option<CaptureFile>,
    pub prior: Option<CaptureFile>,
    pub(crate) depth_step: DepthScale,
    /// Whether the prior's values are object ids that must be kept.
    pub(crate) keeps_prior_ids: bool,
    /// The camera's first photo, its video, or a range camera's first depth image.
    pub(crate) first: CaptureFile,
    pub(crate) header: ImageHeader,
    /// Whether `first` has only 12 of its 16 bits. A dark plate or frame cannot tell by itself.
    pub(crate) has_twelve_bits: Arc<OnceLock<bool>>,
}

impl Source {
    /// A camera with no files yet. `header` is that of `first`.
    pub(crate) fn new(
        camera: Camera,
        first: &CaptureFile,
        header: ImageHeader,
        depth_step: DepthScale,
    ) -> Self {
        let [photo, depth, plate, hints, prior] = Default::default();
        let (keeps_prior_ids, first, has_twelve_bits) = (false, first.clone(), Arc::default());
        Self {
            camera,
            photo,
            depth,
            plate,
            hints,
            prior,
            depth_step,
            keeps_prior_ids,
            first,
            header,
            has_twelve_bits,
        }
    }

    /// Everything that the camera recorded, at full size, with depth in the rig's units.
    pub fn read_view(&self) -> Result<View, Failure> {
        let plate = self.read_colours(&self.plate)?;
        Ok(View {
            camera: self.camera.clone(),
            photo: self.read_photo()?,
            depth: self.read_depth()?,
            plate: plate.map(|colour| Plate { colour, noise: None }),
            hints: self.read_overlay(&self.hints, CaptureFile::read_hints)?,
            prior: self.read_prior()?,
        })
    }

    /// `None` for a range camera.
    pub fn read_photo(&self) -> Result<Option<Photo>, Failure> {
        self.read_colours(&self.photo)
    }

    pub fn read_depth(&self) -> Result<Option<DepthMap>, Failure> {
        self.read_overlay(&self.depth, |file| file.read_depth(self.depth_step))
    }

    pub fn files(&self) -> impl Iterator<Item = &CaptureFile> {
        [&self.photo, &self.depth, &self.plate, &self.hints, &self.prior].into_iter().flatten()
    }

    /// A mask saved as 0 and 1, or as object ids, would otherwise read as all background.
    fn read_prior(&self) -> Result<Option<Mask>, Failure> {
        let mut prior = self.read_overlay(&self.prior, CaptureFile::read_mask)?;
        let is_faint = |prior: &&mut Mask| prior.pixels().iter().all(|&level| level <= SUBJECT / 2);
        if let Some(prior) = prior.as_mut().filter(|_| !self.keeps_prior_ids).filter(is_faint) {
            *prior = prior.without_ids();
        }
        Ok(prior)
    }

    fn read_colours(&self, file: &Option<CaptureFile>) -> Result<Option<Photo>, Failure> {
        let Some(file) = file else { return Ok(None) };
        let has_twelve_bits = || {
            file.name == self.first.name
                || *self.has_twelve_bits.get_or_init(|| self.first.fits_twelve_bits())
        };
        let photo = self.in_stored_order(file.read_photo_of(has_twelve_bits)?, file)?;
        if photo.size() != self.camera.size() {
            return Err(self.wrong_size(file, photo.size()));
        }
        Ok(Some(photo))
    }

    /// Depth, strokes and masks may cover the photo at any scale.
    fn read_overlay<T: Copy>(
        &self,
        file: &Option<CaptureFile>,
        decode: impl Fn(&CaptureFile) -> Result<Raster<T>, Failure>,
    ) -> Result<Option<Raster<T>>, Failure> {
        let Some(file) = file else { return Ok(None) };
        let (raster, due) = (self.in_stored_order(decode(file)?, file)?, self.camera.size());
        match raster.size() {
            size if size == due => Ok(Some(raster)),
            size if is_reduction(size, due) || is_reduction(due, size) => {
                Ok(Some(resized(&raster, due)))
            }
            size => Err(self.wrong_size(file, size)),
        }
    }

    /// Painting and matting programs turn a photo upright, and save what they make that way.
    fn in_stored_order<T: Copy>(
        &self,
        mut raster: Raster<T>,
        file: &CaptureFile,
    ) -> Result<Raster<T>, Failure> {
        let is_wide = |(width, height)| width > height;
        let own = is_wide(raster.size());
        if own != is_wide(self.header.size) && own == is_wide(self.header.upright_size()) {
            for _ in 0..self.header.clockwise_turns(file)? {
                let (width, height) = raster.size();
                raster = Raster::from_fn(height, width, |x, y| raster[(width - 1 - y, x)]);
            }
        }
        Ok(raster)
    }

    fn wrong_size(&self, file: &CaptureFile, (width, height): (usize, usize)) -> Failure {
        let camera = &self.camera;
        file.invalid(format!(
            "is {width}x{height}, but camera {} is {}x{}; save it at the camera's size",
            camera.name, camera.width, camera.height
        ))
    }
}
