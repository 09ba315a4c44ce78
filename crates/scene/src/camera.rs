//! A calibrated camera: `x_camera = R·X + t`, then the lens, then K.

use glam::{DAffine3, DMat3, DVec2, DVec3};

use crate::{Lens, Rect};

/// Calibration files often print rotations with as few as four decimals.
const ROTATION_TOLERANCE: f64 = 2e-3;

/// The upper triangle of K, in pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Intrinsics {
    pub focal_px: DVec2,
    pub principal_px: DVec2,
    pub skew_px: f64,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum CameraError {
    #[error("its calibration holds a value that is not a finite number")]
    NotFinite,
    #[error("its width and height must be at least 1")]
    NoPixels,
    #[error("its focal lengths must be positive")]
    FocalLength,
    #[error("its R is not a rotation: the rows must be orthonormal and the determinant +1")]
    NotARotation,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Camera {
    pub name: String,
    pub width: usize,
    pub height: usize,
    pub intrinsics: Intrinsics,
    pub camera_from_world: DAffine3,
    lens: Lens,
    fold_radius: f64,
}

impl Camera {
    pub fn new(
        name: impl Into<String>,
        (width, height): (usize, usize),
        intrinsics: Intrinsics,
        lens: Lens,
        camera_from_world: DAffine3,
    ) -> Result<Self, CameraError> {
        let Intrinsics { focal_px, principal_px, skew_px } = intrinsics;
        let k_is_finite = focal_px.is_finite() && principal_px.is_finite() && skew_px.is_finite();
        if !(k_is_finite && lens.is_finite() && camera_from_world.is_finite()) {
            return Err(CameraError::NotFinite);
        }
        if width == 0 || height == 0 {
            return Err(CameraError::NoPixels);
        }
        if focal_px.min_element() <= 0.0 {
            return Err(CameraError::FocalLength);
        }
        let rotation = camera_from_world.matrix3;
        let gram = rotation * rotation.transpose();
        if !gram.abs_diff_eq(DMat3::IDENTITY, ROTATION_TOLERANCE) || rotation.determinant() < 0.0 {
            return Err(CameraError::NotARotation);
        }
        let (name, fold_radius) = (name.into(), lens.fold_radius());
        Ok(Self { name, width, height, intrinsics, camera_from_world, lens, fold_radius })
    }

    pub fn lens(&self) -> &Lens {
        &self.lens
    }

    /// See [`Lens::fold_radius`].
    pub fn fold_radius(&self) -> f64 {
        self.fold_radius
    }

    pub fn size(&self) -> (usize, usize) {
        (self.width, self.height)
    }

    pub fn bounds(&self) -> Rect {
        Rect::of_size(self.width, self.height)
    }

    pub fn centre_in_world(&self) -> DVec3 {
        self.camera_from_world.inverse().translation
    }

    /// The camera's right (x), down (y) and forward (z) directions, as columns.
    pub fn axes_in_world(&self) -> DMat3 {
        self.camera_from_world.matrix3.transpose()
    }

    /// Where a point lands, in the image or beside it. `None` behind the camera or beyond the lens.
    #[inline]
    pub fn project(&self, point_in_world: DVec3) -> Option<DVec2> {
        let point = self.camera_from_world.transform_point3(point_in_world);
        let ideal = point.truncate() / point.z;
        let in_view = point.z > 0.0 && ideal.length_squared() < self.fold_radius.powi(2);
        in_view.then(|| {
            let Intrinsics { focal_px, principal_px, skew_px } = self.intrinsics;
            let distorted = self.lens.distort(ideal);
            distorted * focal_px + principal_px + DVec2::X * skew_px * distorted.y
        })
    }

    /// The point at z = 1 that a pixel shows.
    pub fn ray_in_camera(&self, pixel: DVec2) -> DVec3 {
        let Intrinsics { focal_px, principal_px, skew_px } = self.intrinsics;
        let y = (pixel.y - principal_px.y) / focal_px.y;
        let x = (pixel.x - principal_px.x - skew_px * y) / focal_px.x;
        self.lens.undistort(DVec2::new(x, y)).extend(1.0)
    }

    /// The world point that a pixel shows at the given z.
    pub fn unproject(&self, pixel: DVec2, depth: f64) -> DVec3 {
        let point = self.ray_in_camera(pixel) * depth;
        self.axes_in_world() * (point - self.camera_from_world.translation)
    }

    /// The camera of an image of `size` whose lengths are `scale` times this one's.
    pub fn rescaled(&self, scale: DVec2, (width, height): (usize, usize)) -> Self {
        let Intrinsics { focal_px, principal_px, skew_px } = self.intrinsics;
        let intrinsics = Intrinsics {
            focal_px: focal_px * scale,
            principal_px: (principal_px + 0.5) * scale - 0.5,
            skew_px: skew_px * scale.x,
        };
        Self { width, height, intrinsics, ..self.clone() }
    }

    /// The camera of this one's image reduced by a whole factor.
    pub fn reduced(&self, factor: usize) -> Self {
        let size = (self.width.div_ceil(factor), self.height.div_ceil(factor));
        self.rescaled(DVec2::splat(1.0 / factor as f64), size)
    }

    /// The camera of a window of this one's image.
    pub fn cropped(&self, window: Rect) -> Self {
        let mut camera = Self { width: window.width(), height: window.height(), ..self.clone() };
        camera.intrinsics.principal_px -= DVec2::new(window.left as f64, window.top as f64);
        camera
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const K: Intrinsics = Intrinsics {
        focal_px: DVec2::new(500.0, 520.0),
        principal_px: DVec2::new(300.0, 250.0),
        skew_px: 12.0,
    };

    fn camera(lens: Lens) -> Camera {
        let rotation = DMat3::from_axis_angle(DVec3::new(0.6, 0.0, 0.8), 0.7);
        let camera_from_world = DAffine3::from_mat3_translation(rotation, DVec3::new(1., 2., 3.));
        Camera::new("a", (640, 480), K, lens, camera_from_world).unwrap()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn unprojecting_then_projecting_returns_the_pixel(
            x in 0.0..640.0, y in 0.0..480.0, depth in 0.1..50.0, k1 in -0.1..0.2, fisheye: bool,
        ) {
            let camera = camera(match fisheye {
                true => Lens::Fisheye { radial: [k1, 0.01, 0.0, 0.0] },
                false => Lens::from_opencv([k1, 0.02, 1e-3, -2e-3, 0.0, 0.01, 0.0, 0.0]),
            });
            let pixel = DVec2::new(x, y);
            let point = camera.unproject(pixel, depth);
            prop_assert!(camera.project(point).unwrap().abs_diff_eq(pixel, 1e-6));
            let in_reduced = camera.reduced(4).project(point).unwrap();
            prop_assert!(in_reduced.abs_diff_eq((pixel - 1.5) / 4.0, 1e-6));
        }
    }

    #[test]
    fn a_point_folded_back_by_the_polynomial_is_not_seen() {
        let lens = Lens::from_opencv([-0.3, 0., 0., 0., 0., 0., 0., 0.]);
        let camera = Camera::new("a", (640, 480), K, lens, DAffine3::IDENTITY).unwrap();
        assert!(lens.distort(DVec2::new(1.8, 0.0)).length() < 0.1);
        assert_eq!(camera.project(DVec3::new(1.8, 0.0, 1.0)), None);
        assert!(camera.project(DVec3::new(0.3, 0.0, 1.0)).is_some());
    }

    #[test]
    fn mirrors_scales_and_nans_are_refused() {
        let refusal = |scale| {
            Camera::new("a", (2, 2), K, Lens::Pinhole, DAffine3::from_scale(scale)).unwrap_err()
        };
        assert_eq!(refusal(DVec3::new(1.0, 1.0, -1.0)), CameraError::NotARotation);
        assert_eq!(refusal(DVec3::splat(1.1)), CameraError::NotARotation);
        assert_eq!(refusal(DVec3::NAN), CameraError::NotFinite);
    }
}
