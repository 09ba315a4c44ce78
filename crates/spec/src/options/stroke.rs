//! Corrections painted on a view.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::invalid;
use crate::Failure;

/// Far more than anyone paints; it bounds the work of drawing them.
const MOST_POINTS: usize = 50_000;
const WIDEST_RADIUS_PX: f32 = 1_000.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, expecting = "an object with camera, label, points and radius_px")]
pub struct Stroke {
    pub camera: String,
    /// In a take, the frame as the result numbers it.
    #[serde(default)]
    pub frame: usize,
    pub label: StrokeLabel,
    /// The brush's path, as `[x, y]` in the photo's stored pixels.
    pub points: Vec<[f32; 2]>,
    pub radius_px: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum StrokeLabel {
    Subject,
    Background,
}

impl Stroke {
    pub(super) fn validate_all(strokes: &[Self]) -> Result<(), Failure> {
        if strokes.iter().map(|stroke| stroke.points.len()).sum::<usize>() > MOST_POINTS {
            return Err(invalid(format!("`strokes` may hold {MOST_POINTS} points in all")));
        }
        for Self { points, radius_px, .. } in strokes {
            if points.is_empty() || !points.as_flattened().iter().all(|value| value.is_finite()) {
                return Err(invalid("each of `strokes` needs one or more finite `points`"));
            }
            if !(0.5..=WIDEST_RADIUS_PX).contains(radius_px) {
                return Err(invalid(format!(
                    "each of `strokes` needs a `radius_px` from 0.5 to {WIDEST_RADIUS_PX}"
                )));
            }
        }
        Ok(())
    }
}
