//! A camera as a calibration gives it, and its fit to the image that was stored.

use std::fmt;
use std::sync::Arc;

use glam::{DAffine3, DMat2, DMat3, DVec2};
use hullcut_scene::{Camera, CameraError, Intrinsics, Lens};
use hullcut_spec::Failure;

use crate::pixels::{Size, is_reduction, transposed};
use crate::{Calibration, CaptureFile, ImageHeader, limits};

/// A principal point is near the image's middle. This far across and down, by the same share both
/// ways, it is the middle of a larger image.
const REDUCED_PRINCIPAL_SHARE: f64 = 0.72;
/// How much the two shares may differ and still count as the same.
const SAME_SHARE_RATIO: f64 = 1.2;

#[derive(Clone, Debug)]
pub struct CalibratedCamera {
    pub name: String,
    /// Many formats do not give it.
    pub size: Option<Size>,
    pub lens: Lens,
    pub camera_from_world: DAffine3,
    /// In a take: this camera's frame `n + frame_offset` was exposed at the take's frame `n`.
    pub frame_offset: i64,
    pub(crate) optics: Optics,
    /// The paths of its files, as the calibration spells them.
    pub(crate) photo: Option<String>,
    pub(crate) depth: Option<String>,
    /// What Meshroom knows the view by.
    pub(crate) view_id: Option<u64>,
}

#[derive(Clone)]
pub(crate) enum Optics {
    Fixed(Intrinsics),
    /// For formats that give lengths as shares of the image's width and height.
    OfSize(Arc<dyn Fn(DVec2) -> Intrinsics + Send + Sync>),
}

impl fmt::Debug for Optics {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Fixed(intrinsics) => intrinsics.fmt(formatter),
            Self::OfSize(_) => formatter.write_str("OfSize"),
        }
    }
}

impl CalibratedCamera {
    pub(super) fn new(
        name: String,
        optics: Optics,
        lens: Lens,
        camera_from_world: DAffine3,
    ) -> Self {
        let (size, photo, depth, view_id) = (None, None, None, None);
        Self { name, size, lens, camera_from_world, frame_offset: 0, optics, photo, depth, view_id }
    }

    /// `None` if they depend on a size that the calibration does not give.
    pub fn intrinsics(&self) -> Option<Intrinsics> {
        match self.optics {
            Optics::Fixed(intrinsics) => Some(intrinsics),
            Optics::OfSize(_) => self.size.map(|size| self.intrinsics_at(size)),
        }
    }

    fn intrinsics_at(&self, size: Size) -> Intrinsics {
        match &self.optics {
            Optics::Fixed(intrinsics) => *intrinsics,
            Optics::OfSize(intrinsics) => intrinsics(lengths(size)),
        }
    }

    /// Whether the image was turned upright for calibration, if its shape tells.
    pub(crate) fn was_upright(&self, header: ImageHeader) -> Option<bool> {
        let (stored, upright) = (header.size, header.upright_size());
        if stored == upright {
            return None;
        }
        let calibrated = self.size.map(lengths).or(self.intrinsics().map(|k| k.principal_px))?;
        Some((calibrated.x > calibrated.y) == (upright.0 > upright.1))
    }
}

impl Calibration {
    /// The camera of `media`, an image or video of `camera`, at its stored size and pixel order.
    pub(crate) fn camera_for(
        &self,
        camera: &CalibratedCamera,
        media: &CaptureFile,
        header: ImageHeader,
    ) -> Result<Camera, Failure> {
        let is_upright = camera.was_upright(header).unwrap_or(self.is_upright);
        let shown = if is_upright { header.upright_size() } else { header.size };
        let calibrated = self.camera_of_size(camera, camera.size.unwrap_or(shown))?;
        if !is_reduction(shown, calibrated.size()) {
            let Camera { name, width, height, .. } = calibrated;
            return Err(media.invalid(format!(
                "is {}x{}, but {} calibrates camera {name} at {width}x{height}; use the images \
                 that were calibrated, or copies reduced without cropping",
                header.size.0, header.size.1, self.file.name
            )));
        }
        let share = calibrated.intrinsics.principal_px / lengths(shown);
        if camera.size.is_none()
            && share.min_element() > REDUCED_PRINCIPAL_SHARE
            && share.max_element() < SAME_SHARE_RATIO * share.min_element()
        {
            let guess = 2.0 * calibrated.intrinsics.principal_px;
            return Err(media.invalid(format!(
                "is {}x{}, but the principal point in {} suggests about {:.0}x{:.0}; give the size \
                 that was calibrated with --calibrated-size",
                shown.0, shown.1, self.file.name, guess.x, guess.y
            )));
        }

        let mut fitted = match calibrated.size() {
            size if size == shown => calibrated,
            size => calibrated.rescaled(lengths(shown) / lengths(size), shown),
        };
        let turns = if is_upright { header.clockwise_turns(media)? } else { 0 };
        for _ in 0..turns {
            fitted = turned_anticlockwise(&fitted).map_err(self.fault_of(camera))?;
        }
        Ok(fitted)
    }

    pub(crate) fn camera_of_size(
        &self,
        camera: &CalibratedCamera,
        size: Size,
    ) -> Result<Camera, Failure> {
        limits::check_image_size(&format!("{}: camera {}", self.file.name, camera.name), size)?;
        let intrinsics = camera.intrinsics_at(size);
        Camera::new(&camera.name, size, intrinsics, camera.lens, camera.camera_from_world)
            .map_err(self.fault_of(camera))
    }

    fn fault_of(&self, camera: &CalibratedCamera) -> impl Fn(CameraError) -> Failure {
        move |cause| {
            let name = &camera.name;
            let is_mirrored = camera.camera_from_world.matrix3.determinant() < 0.0;
            let mend = match cause {
                CameraError::NotARotation if is_mirrored => "look for swapped or negated axes",
                _ => "correct it or export it again",
            };
            self.file.invalid(format!("camera {name}: {cause}; {mend}"))
        }
    }
}

/// The camera of the same image after a quarter turn, which takes (u, v) to (v, width − 1 − u).
fn turned_anticlockwise(camera: &Camera) -> Result<Camera, CameraError> {
    let Intrinsics { focal_px, principal_px, skew_px } = camera.intrinsics;
    // With skew the turned K is not upper triangular, so the camera rolls by a little more or less.
    let (top_row, bottom_row) = (DVec2::new(0.0, focal_px.y), -DVec2::new(focal_px.x, skew_px));
    let down = bottom_row.normalize();
    let right = -down.perp();
    let intrinsics = Intrinsics {
        focal_px: DVec2::new(top_row.dot(right), bottom_row.length()),
        principal_px: DVec2::new(principal_px.y, camera.width as f64 - 1.0 - principal_px.x),
        skew_px: top_row.dot(down),
    };
    let new_from_old = DMat2::from_cols(right, down).transpose();
    let camera_from_world =
        DAffine3::from_mat3(DMat3::from_mat2(new_from_old)) * camera.camera_from_world;
    let lens = camera.lens().rolled(new_from_old);
    Camera::new(&camera.name, transposed(camera.size()), intrinsics, lens, camera_from_world)
}

fn lengths((width, height): Size) -> DVec2 {
    DVec2::new(width as f64, height as f64)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_turned_camera_sees_each_point_at_the_turned_pixel(
            x in -0.5..0.5, y in -0.5..0.5, skew_px in -40.0..40.0, fisheye: bool,
        ) {
            let (radial, tangential) = ([-0.1, 0.02, 0.0, 0.01], [0.01, -0.02]);
            let lens = match fisheye {
                true => Lens::PrismFisheye { radial, tangential, prism: [0.03, -0.01] },
                false => Lens::Brown { radial, rational: [0.0; 3], tangential },
            };
            let (focal_px, principal_px) = (DVec2::new(500.0, 540.0), DVec2::new(310.0, 250.0));
            let intrinsics = Intrinsics { focal_px, principal_px, skew_px };
            let camera = Camera::new("a", (640, 480), intrinsics, lens, DAffine3::IDENTITY).unwrap();
            let point = glam::DVec3::new(x, y, 1.0);
            let before = camera.project(point).unwrap();
            let after = turned_anticlockwise(&camera).unwrap().project(point).unwrap();
            prop_assert!(after.abs_diff_eq(DVec2::new(before.y, 639.0 - before.x), 1e-9));
        }
    }
}
