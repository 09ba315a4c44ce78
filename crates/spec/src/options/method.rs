//! How the subject is found.

use std::ops::RangeInclusive;
use std::str::FromStr;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Floor, Stroke, Volume, invalid};
use crate::Failure;

/// 50³, as in Djelouah et al. 2015, §4.
const DEFAULT_SAMPLES: usize = 125_000;
const SAMPLES: RangeInclusive<usize> = 1_000..=2_000_000;
/// The EM usually converges well before this.
const DEFAULT_ITERATIONS: usize = 12;
const ITERATIONS: RangeInclusive<usize> = 1..=200;
/// One outline cannot place anything in 3D.
const FEWEST_KEY_VIEWS: usize = 2;

#[derive(Clone, Debug, PartialEq, clap::Args, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct MethodOptions {
    /// How to find the subject.
    #[arg(long, env = "HULLCUT_METHOD", value_enum, default_value_t)]
    pub method: Method,

    /// How many views the model outlines: a number, `all`, or `auto` for a few and then more where
    /// the views disagree.
    #[arg(long, env = "HULLCUT_KEY_VIEWS", value_name = "N|all", default_value = "auto")]
    pub key_views: KeyViews,

    /// A box in the rig's coordinates that holds the subject. Replaces the calibration's own.
    #[arg(long, env = "HULLCUT_VOLUME", value_name = "X0,Y0,Z0,X1,Y1,Z1")]
    #[arg(allow_hyphen_values = true)]
    pub volume: Option<Volume>,

    /// The plane that the subject stands on, as an up direction and a height along it. Found from
    /// the capture if not given.
    #[arg(long, env = "HULLCUT_FLOOR", value_name = "UPX,UPY,UPZ,HEIGHT")]
    #[arg(allow_hyphen_values = true)]
    pub floor: Option<Floor>,

    /// The colour of a chroma screen behind the subject.
    #[arg(long, env = "HULLCUT_SCREEN", value_enum, default_value_t)]
    pub screen: Screen,

    /// Evidence or steps to leave out. `depth` gives colour only and `colour` gives depth only.
    #[arg(long, env = "HULLCUT_WITHOUT", value_enum, value_delimiter = ',', value_name = "PART")]
    pub without: Vec<Part>,

    /// What a depth reading says of the space behind it.
    #[arg(long, env = "HULLCUT_OCCUPANCY", value_enum, default_value_t)]
    pub occupancy: Occupancy,

    /// Whether background colours are learned per region of a view or for the whole view.
    #[arg(long, env = "HULLCUT_HISTOGRAMS", value_enum, default_value_t)]
    pub histograms: Histograms,

    /// How many 3D samples to draw.
    #[arg(long, env = "HULLCUT_SAMPLES", default_value_t = DEFAULT_SAMPLES)]
    #[schema(minimum = 1_000, maximum = 2_000_000)]
    pub samples: usize,

    /// The most EM iterations to run.
    #[arg(long, env = "HULLCUT_ITERATIONS", default_value_t = DEFAULT_ITERATIONS)]
    #[schema(minimum = 1, maximum = 200)]
    pub iterations: usize,

    /// Seeds the 3D samples.
    #[arg(long, env = "HULLCUT_SEED", default_value_t = 0)]
    pub seed: u32,

    /// Corrections painted on any views, in addition to the capture's `hints/`.
    #[arg(skip)]
    pub strokes: Vec<Stroke>,
}

impl Default for MethodOptions {
    fn default() -> Self {
        Self {
            method: Method::default(),
            key_views: KeyViews::default(),
            volume: None,
            floor: None,
            screen: Screen::default(),
            without: Vec::new(),
            occupancy: Occupancy::default(),
            histograms: Histograms::default(),
            samples: DEFAULT_SAMPLES,
            iterations: DEFAULT_ITERATIONS,
            seed: 0,
            strokes: Vec::new(),
        }
    }
}

impl MethodOptions {
    pub fn uses(&self, part: Part) -> bool {
        !self.without.contains(&part)
    }

    pub(super) fn validate(&self) -> Result<(), Failure> {
        for (name, value, range) in
            [("samples", self.samples, SAMPLES), ("iterations", self.iterations, ITERATIONS)]
        {
            if !range.contains(&value) {
                let (least, most) = range.into_inner();
                return Err(invalid(format!("`{name}` must be from {least} to {most}")));
            }
        }
        if matches!(self.key_views, KeyViews::Count(count) if count < FEWEST_KEY_VIEWS) {
            return Err(invalid(format!("`key_views` must be at least {FEWEST_KEY_VIEWS}")));
        }
        self.volume.iter().try_for_each(Volume::validate)?;
        self.floor.iter().try_for_each(Floor::validate)?;
        Stroke::validate_all(&self.strokes)
    }
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// `em` where plates, priors or a screen already single out the subject, otherwise `assisted`.
    #[default]
    Auto,
    /// Geometry, colour and depth alone; needs no model.
    Em,
    /// SAM 2.1 outlines a few key views, and the EM and the cut carry them to the rest.
    Assisted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "expected a number, \"all\" or \"auto\"")]
pub enum KeyViews {
    Count(usize),
    Rule(KeyViewRule),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum KeyViewRule {
    Auto,
    All,
}

impl Default for KeyViews {
    fn default() -> Self {
        Self::Rule(KeyViewRule::Auto)
    }
}

impl FromStr for KeyViews {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let count = text.parse().map(Self::Count);
        let either = count.or_else(|_| KeyViewRule::from_str(text, true).map(Self::Rule));
        either.map_err(|_| "expected a number, `all` or `auto`")
    }
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Screen {
    /// Used if one saturated green or blue surrounds the subject in most views.
    #[default]
    Auto,
    Green,
    Blue,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Part {
    Colour,
    Depth,
    /// The search for a floor or turntable.
    Floor,
    Plates,
    Priors,
    /// The rounds of voting between the views.
    Consensus,
    /// In a row: matching the cameras' colours.
    Equalisation,
    /// In a row: the penalty on pixels that a neighbouring camera cannot see.
    Occlusion,
    /// In a row: the local and motion terms that make an object's outline cheap to cut.
    Enhancement,
    /// In a take: carrying masks by dense motion, and widening the band where it varies.
    Motion,
    /// In a row: the memory of what lies behind the objects.
    Backdrop,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Occupancy {
    /// Everything behind a reading is equally likely to be subject (Djelouah et al. 2015, Eq. 34).
    #[default]
    Solid,
    /// The space round a reading is likelier to be subject than what lies behind it (Eq. 33).
    Surface,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Histograms {
    /// One histogram per region (Djelouah et al. 2015, §6.2).
    #[default]
    Local,
    /// One histogram per view.
    Global,
}
