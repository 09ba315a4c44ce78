//! The price of cutting between two pixels: low across an edge of the photo.

use hullcut_scene::{Photo, squared_distance};

use super::{Band, Pixel};

/// Even the strongest edge costs this share of the full price, which keeps outlines from fraying.
const LEAST_SHARE: f32 = 0.04;
/// Sensor noise, as a squared difference of 8-bit colours. Flat images have no edges to amplify.
const NOISE: f32 = 12.0;
/// The typical difference is estimated from every this-many-th pixel of the band.
const SURVEY_STEP: usize = 7;

pub struct Contrast<'a> {
    photo: &'a Photo,
    sensitivity: f32,
}

impl<'a> Contrast<'a> {
    /// Edges are judged against the typical difference between neighbours in `band`.
    pub fn new(photo: &'a Photo, band: &Band) -> Self {
        let inner = band.pixels().step_by(SURVEY_STEP).filter(|&(x, y)| x > 0 && y > 0);
        let differences = inner.map(|(x, y)| {
            difference(photo, (x, y), (x - 1, y)).sqrt()
                + difference(photo, (x, y), (x, y - 1)).sqrt()
        });
        let (sum, count) = differences.fold((0.0, 1e-6), |(sum, count), d| (sum + d, count + 2.0));
        let typical: f32 = sum / count;
        Self { photo, sensitivity: 1.0 / (2.0 * (typical.powi(2) + NOISE)) }
    }

    /// From nearly 0 across a strong edge to 1 between equal colours. It falls off as a Cauchy curve,
    /// not Rother et al.'s Gaussian, so that a strong edge is still cheaper than a middling one.
    #[inline]
    pub fn share(&self, a: Pixel, b: Pixel) -> f32 {
        LEAST_SHARE + (1.0 - LEAST_SHARE) / (1.0 + self.sensitivity * difference(self.photo, a, b))
    }
}

#[inline]
fn difference(photo: &Photo, a: Pixel, b: Pixel) -> f32 {
    squared_distance(photo[a], photo[b]) as f32
}
