//! What is remembered of each object, whether or not it is in sight.

use hullcut_engine::colour::LabColours;
use hullcut_scene::{Mask, Rect, Rgb, distance_to_px, median};
use serde::{Deserialize, Serialize};

use super::backdrop::Backdrop;
use super::cast::areas_px;
use super::layers::{THICKNESS_SHARE, nearness_of};
use super::mixture::Mixture;
use super::picture::Picture;
use super::{pixels_of, survey_of};

/// Zhang and Ngan 2010, §3.2.1.1.
const OBJECT_COMPONENTS: usize = 5;
const BACKGROUND_COMPONENTS: usize = 10;
const COLOUR_SAMPLES: usize = 768;
/// The samples taken when an object was found or last given stay for good, which stops its model
/// from drifting onto the background. The rest are renewed a few each frame.
const ANCHORED_SAMPLES: usize = 256;
const RENEWED_SAMPLES: usize = 64;
/// The paper's object rectangle: wider than the object by this share of its size, and a few pixels.
const MARGIN_SHARE: f32 = 0.2;
const LEAST_MARGIN_PX: usize = 8;
/// An object that shows less of its usual area is half hidden.
const WHOLE_SHARE: f32 = 0.6;
/// How far from the mask a missed rim or a missed foot may lie.
const BESIDE_PX: f32 = 2.0;
const FOOT_PX: usize = 8;
/// The backdrop's log-odds, either way, from which it is believed.
const CHANGED_LOG_ODDS: f32 = 1.0;
/// An object's own colours seldom have a log-density below this.
const FAMILIAR_LOG_DENSITY: f32 = -14.0;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Object {
    pub(super) id: u8,
    colours: Vec<Rgb>,
    next_renewal: usize,
    /// The background of its rectangle, in two parts because they look so different.
    colours_behind: Vec<Rgb>,
    floor_colours: Vec<Rgb>,
    /// In the key view, when last seen there.
    pub(super) nearness: Option<f32>,
    /// Its largest recent area in the key view.
    pub(super) usual_area_px: f32,
    /// The nearer object that covers most or all of it.
    pub(super) hidden_by: Option<u8>,
}

pub(super) struct ColourModel {
    pub(super) id: u8,
    pub(super) object: Mixture,
    pub(super) background: Mixture,
    pub(super) floor: Mixture,
    pub(super) hidden_by: Option<u8>,
    pub(super) nearness: Option<f32>,
}

impl ColourModel {
    /// The rectangle within which the object is cut. One that is hidden may come out on any side of
    /// what hides it.
    pub(super) fn window(&self, labels: &Mask) -> Option<Rect> {
        let ids = [self.id].into_iter().chain(self.hidden_by);
        ids.filter_map(|id| window_of(labels, id)).reduce(Rect::union)
    }
}

fn window_of(labels: &Mask, id: u8) -> Option<Rect> {
    let bounds = labels.bounds_where(|&label| label == id)?;
    let margin_px = (MARGIN_SHARE * (bounds.area() as f32).sqrt()) as usize + LEAST_MARGIN_PX;
    Some(bounds.grown(margin_px, labels.bounds()))
}

impl Object {
    pub(super) fn new(id: u8) -> Self {
        Self { id, ..Self::default() }
    }

    /// Whether it has yet to come through a cut.
    pub(super) fn is_new(&self) -> bool {
        self.usual_area_px == 0.0
    }

    /// Forgets its colours, so that the next lesson anchors new ones.
    pub(super) fn start_afresh(&mut self) {
        self.colours.clear();
    }

    /// A part that the mask missed must not be learned as background, or it is lost for good. So
    /// nothing is learned beside the object, where the backdrop has changed, or at the object's depth.
    pub(super) fn learn(&mut self, picture: &Picture, labels: &Mask, backdrop: &Backdrop) {
        let Some(window) = window_of(labels, self.id) else { return };
        let depth = picture.depth.as_ref();
        let nearness = depth.and_then(|depth| nearness_of(depth, labels, self.id, window, None));
        let away_px = distance_to_px(&labels.cropped(window), |&id| id != 0, FOOT_PX);
        let change = backdrop.log_odds(picture, window);
        // What is darker than the floor is far more often a shadow than a missed shoe.
        let on_floor = survey_of(window, COLOUR_SAMPLES)
            .filter(|&at| depth.is_some_and(|depth| depth.is_on_floor(at)));
        let floor_level = median(on_floor.map(|at| picture.grey[at])).unwrap_or(0.0);
        let (mut own, mut behind, mut floor) = (Vec::new(), Vec::new(), Vec::new());
        for (pixel, (&away_px, &change)) in
            pixels_of(window).zip(away_px.pixels().iter().zip(change.pixels()))
        {
            let is_on_floor = depth.is_some_and(|depth| depth.is_on_floor(pixel));
            // Shadows on the floor are what most often creeps into a mask.
            if labels[pixel] == self.id && !is_on_floor {
                own.push(picture.photo[pixel]);
            }
            let is_level = depth.zip(nearness).is_some_and(|(depth, nearness)| {
                (depth.nearness[pixel] - nearness).abs() < 0.5 * THICKNESS_SHARE * nearness
            });
            let could_be_object = match is_on_floor {
                true => away_px < FOOT_PX as f32 && picture.grey[pixel] > floor_level,
                false => is_level || away_px < BESIDE_PX,
            };
            if labels[pixel] == 0
                && change < CHANGED_LOG_ODDS
                && (change < -CHANGED_LOG_ODDS || !could_be_object)
            {
                let is_floor = depth.is_some_and(|depth| depth.looks_at_floor(pixel));
                if is_floor { &mut floor } else { &mut behind }.push(picture.photo[pixel]);
            }
        }
        if self.colours.is_empty() {
            self.colours = spread_sample(&own, COLOUR_SAMPLES).collect();
        }
        // The sliver of a half-hidden object is no fair sample of it.
        let is_whole = own.len() as f32 >= WHOLE_SHARE * self.usual_area_px;
        let mut others = areas_px(&labels.cropped(window));
        others[usize::from(self.id)] = 0;
        let largest = (1..=u8::MAX).max_by_key(|&id| others[usize::from(id)]);
        self.hidden_by = largest.filter(|&id| !is_whole && others[usize::from(id)] > own.len());
        for colour in spread_sample(&own, RENEWED_SAMPLES).filter(|_| is_whole) {
            self.colours[ANCHORED_SAMPLES + self.next_renewal] = colour;
            self.next_renewal = (self.next_renewal + 1) % (COLOUR_SAMPLES - ANCHORED_SAMPLES);
        }
        self.colours_behind = spread_sample(&behind, 2 * COLOUR_SAMPLES).collect();
        self.floor_colours = spread_sample(&floor, COLOUR_SAMPLES).collect();
        self.nearness = nearness.filter(|_| self.hidden_by.is_none()).or(self.nearness);
        self.usual_area_px = (0.98 * self.usual_area_px).max(own.len() as f32);
    }

    pub(super) fn colour_model(&self) -> ColourModel {
        ColourModel {
            id: self.id,
            object: Mixture::fit(&self.colours, OBJECT_COMPONENTS),
            background: Mixture::fit(&self.colours_behind, BACKGROUND_COMPONENTS),
            floor: Mixture::fit(&self.floor_colours, OBJECT_COMPONENTS),
            nearness: self.nearness,
            hidden_by: self.hidden_by,
        }
    }

    /// The share of `colours` that this object is known to wear.
    pub(super) fn familiarity(&self, colours: &[Rgb]) -> f32 {
        let colours: Vec<_> = spread_sample(colours, COLOUR_SAMPLES).collect();
        let mixture = Mixture::fit(&self.colours, OBJECT_COMPONENTS);
        let densities = mixture.log_densities(&LabColours::from_srgb(&colours));
        densities.iter().filter(|&&density| density > FAMILIAR_LOG_DENSITY).count() as f32
            / COLOUR_SAMPLES as f32
    }
}

/// `count` of the colours, if there are any. Every run of them is spread over the whole list.
fn spread_sample(colours: &[Rgb], count: usize) -> impl Iterator<Item = Rgb> {
    let place =
        |index: usize| (index as f64 * std::f64::consts::SQRT_2).fract() * colours.len() as f64;
    (0..count).filter_map(move |index| colours.get(place(index) as usize).copied())
}
