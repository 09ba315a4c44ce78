//! Shapes in the rig's coordinates that bound the subject.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::invalid;
use crate::Failure;

/// The points `X` with `min <= axes·X <= max`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, expecting = r#"a box such as {"min": [-1, -1, 0], "max": [1, 1, 2]}"#)]
pub struct Volume {
    pub min: [f64; 3],
    pub max: [f64; 3],
    /// The box's three unit axes, for a box that is not aligned with the rig's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub axes: Option<[[f64; 3]; 3]>,
}

impl Volume {
    pub fn validate(&self) -> Result<(), Failure> {
        let spans = |axis: usize| self.max[axis] - self.min[axis];
        if !(0..3).map(spans).all(|span| span.is_finite() && span > 0.0) {
            return Err(invalid("`volume` needs each `min` below its `max`"));
        }
        let is_orthonormal = |axes: [[f64; 3]; 3]| {
            let dot = |i: usize, j: usize| (0..3).map(|k| axes[i][k] * axes[j][k]).sum::<f64>();
            (0..3).all(|i| (0..3).all(|j| (dot(i, j) - f64::from(i == j)).abs() < 1e-2))
        };
        if !self.axes.is_none_or(is_orthonormal) {
            return Err(invalid("`volume` needs three perpendicular `axes` of length 1"));
        }
        Ok(())
    }
}

impl FromStr for Volume {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let [x0, y0, z0, x1, y1, z1] = numbers(text)?;
        Ok(Self { min: [x0, y0, z0], max: [x1, y1, z1], axes: None })
    }
}

/// The plane `up·X = height`. The subject is on the side that `up` points to.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, expecting = r#"a plane such as {"up": [0, 0, 1], "height": 0}"#)]
pub struct Floor {
    pub up: [f64; 3],
    pub height: f64,
}

impl Floor {
    pub fn validate(&self) -> Result<(), Failure> {
        let length_squared: f64 = self.up.iter().map(|part| part * part).sum();
        if length_squared.is_normal() && self.height.is_finite() {
            Ok(())
        } else {
            Err(invalid("`floor` needs finite numbers and an `up` that is not zero"))
        }
    }
}

impl FromStr for Floor {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let [x, y, z, height] = numbers(text)?;
        Ok(Self { up: [x, y, z], height })
    }
}

pub(super) fn numbers<const N: usize>(text: &str) -> Result<[f64; N], String> {
    let parsed: Option<Vec<f64>> = text.split(',').map(|part| part.trim().parse().ok()).collect();
    let numbers = parsed.and_then(|numbers| numbers.try_into().ok());
    numbers.ok_or_else(|| format!("expected {N} numbers separated by commas"))
}
