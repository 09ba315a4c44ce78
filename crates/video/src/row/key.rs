//! The key view, in which objects are found and followed from frame to frame.

use glam::Affine2;
use hullcut_matching::{Flow, Grey};
use hullcut_scene::{Mask, Raster, View, distance_to_px};
use hullcut_spec::{Options, Part};
use serde::{Deserialize, Serialize};

use super::assist::Assistant;
use super::backdrop::Backdrop;
use super::cast::{Cast, areas_px, label_beside};
use super::claim::{Evidence, Source, add};
use super::cut::settle;
use super::floor::Floor;
use super::marks::{Strokes, add_given, prior_in_key};
use super::parallax::Neighbour;
use super::picture::Picture;
use super::rig::Rig;
use super::saliency::{Thing, has_moved, keep_near, near_things, new_things};
use super::steady::Hold;
use super::stored;
use crate::Motion;

/// Pixels this near an object may still be part of it, so they are neither backdrop nor newcomers.
const CLEARANCE_PX: usize = 3;
/// A new object's first mask is rough: it is cut, its models learned again, and so on.
const SETTLING_ROUNDS: usize = 3;

/// The model is spared while the cut overlaps its prediction this well, for this many frames at most.
const STEADY_IOU: f32 = 0.96;
const MOST_FRAMES_UNASSISTED: usize = 7;

/// All that the key view remembers between frames.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct KeyView {
    cast: Cast,
    pub(super) floor: Floor,
    #[serde(with = "stored")]
    labels: Mask,
    last: Option<LastFrame>,
    backdrop: Backdrop,
    strokes: Strokes,
    frames_unassisted: usize,
    /// In the first frame, which has no motion of its own: the pixels that move later.
    #[serde(with = "stored")]
    will_move: Raster<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct LastFrame {
    #[serde(with = "stored")]
    grey: Grey,
    #[serde(with = "stored")]
    flow_x_px: Raster<f32>,
    #[serde(with = "stored")]
    flow_y_px: Raster<f32>,
}

/// One instant at the tracking size.
pub(super) struct Instant<'a> {
    pub(super) rig: &'a Rig,
    pub(super) views: &'a [View],
    pub(super) pictures: &'a [Option<Picture>],
    pub(super) key: &'a Picture,
    pub(super) options: &'a Options,
    pub(super) assistant: Option<Assistant<'a>>,
}

impl<'a> Instant<'a> {
    /// The views that a view's depth was matched with.
    pub(super) fn neighbours(&self, view: usize) -> Vec<Neighbour<'a>> {
        let ends = self
            .rig
            .links
            .iter()
            .flat_map(|link| [(link.inner, link.outer), (link.outer, link.inner)]);
        let neighbour = |(_, other): (usize, usize)| {
            Some(Neighbour {
                picture: self.pictures[other].as_ref()?,
                transfer: self.rig.transfer(view, other),
            })
        };
        ends.filter(|&(own, _)| own == view && self.views[view].depth.is_none())
            .filter_map(neighbour)
            .collect()
    }
}

/// What the key view found in one frame: all that the other views and the outline need of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct KeyFrame {
    /// The labels as runs, since a chunk's frames are stored together.
    runs: Vec<(u8, u32)>,
    pub(super) cast: Cast,
    pub(super) floor: Floor,
    /// How well the labels match those that were predicted.
    pub(super) agreement: f32,
    /// The camera's movement, if any.
    pub(super) before_from_now: Option<Affine2>,
}

impl KeyFrame {
    pub(super) fn labels(&self, (width, height): (usize, usize)) -> Mask {
        let mut pixels = Vec::with_capacity(width * height);
        self.runs
            .iter()
            .for_each(|&(id, length)| pixels.resize(pixels.len() + length as usize, id));
        Mask::from_pixels(width, height, pixels)
    }
}

/// The pixels that are well away from every object.
pub(super) fn clear_of(labels: &Mask) -> Raster<bool> {
    let distances = distance_to_px(labels, |&label| label != 0, CLEARANCE_PX);
    distances.map(|&distance| distance >= CLEARANCE_PX as f32)
}

impl KeyView {
    pub(super) fn new(will_move: Raster<bool>) -> Self {
        Self {
            cast: Cast::default(),
            floor: Floor::default(),
            labels: will_move.map(|_| 0),
            last: None,
            backdrop: Backdrop::unseen(will_move.size()),
            strokes: Strokes(will_move.map(|_| 0)),
            frames_unassisted: 0,
            will_move,
        }
    }

    pub(super) fn advance(&mut self, instant: &Instant) -> KeyFrame {
        let (picture, method) = (instant.key, &instant.options.method);
        let (before, motion) = (self.last.take())
            .map(|LastFrame { grey, flow_x_px: x_px, flow_y_px: y_px }| {
                let motion = Motion::between(&picture.grey, &grey, Some(&Flow { x_px, y_px }));
                (grey, motion)
            })
            .unzip();
        let carrier = motion.as_ref().filter(|_| method.uses(Part::Motion));
        let carried =
            carrier.map_or_else(|| self.labels.clone(), |motion| motion.flow.carry(&self.labels));
        let before_from_now = motion.as_ref().and_then(|motion| motion.before_from_now(&carried));
        before_from_now.inspect(|&map| self.backdrop.follow(map));
        motion.as_ref().inspect(|motion| self.strokes.carry(motion));

        let hold = Hold::between(&picture.grey, before.as_ref());
        let held = hold.towards(&std::mem::replace(&mut self.labels, carried.clone()));
        let is_given = self.take_prior(instant, before.is_none());
        let is_hinted = self.take_strokes(instant);
        let mut bias = self.strokes.log_odds();
        add_given(&mut bias, &instant.views[instant.rig.key], instant.options);
        if is_given || is_hinted {
            self.settle_afresh(instant, motion.as_ref(), &bias);
        } else {
            add(&mut bias, &held);
            self.cut(
                instant,
                motion.as_ref(),
                (Source::Carried, instant.assistant.as_ref()),
                &bias,
            );
        }

        let mut clear = clear_of(&self.labels);
        let is_stirred = |pixel| match before.as_ref().zip(motion.as_ref()) {
            Some((before, motion)) => {
                has_moved(pixel, [&picture.grey, before], motion, before_from_now)
            }
            None => self.will_move[pixel],
        };
        let movers = self.movers(picture, &clear, before_from_now.is_none(), is_stirred);
        if !is_given && self.admit(movers, picture, false) {
            self.settle_afresh(instant, motion.as_ref(), &bias);
            clear = clear_of(&self.labels);
        }
        self.cast.learn(picture, &self.labels, &self.backdrop);
        self.backdrop.learn(&picture.lab, &clear);

        let agreement = if motion.is_some() && !is_given { self.labels.iou(&carried) } else { 1.0 };
        let (width, height) = picture.grey.size();
        let flow = motion.map_or_else(|| Flow::still(width, height), |motion| motion.flow);
        self.last = Some(LastFrame {
            grey: picture.grey.clone(),
            flow_x_px: flow.x_px,
            flow_y_px: flow.y_px,
        });
        let runs =
            self.labels.pixels().chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as u32));
        let (cast, floor) = (self.cast.clone(), self.floor.clone());
        KeyFrame { runs: runs.collect(), cast, floor, agreement, before_from_now }
    }

    /// Cuts the objects again, with the present labels as the prediction.
    fn cut(
        &mut self,
        instant: &Instant,
        motion: Option<&Motion>,
        (source, assistant): (Source, Option<&Assistant>),
        bias: &Raster<f32>,
    ) {
        let (picture, options, backdrop) = (instant.key, &instant.options.method, &self.backdrop);
        let evidence = Evidence {
            picture,
            neighbours: instant.neighbours(instant.rig.key),
            predicted: &self.labels,
            motion,
            source,
            backdrop,
            bias,
            options,
        };
        let mut claims = evidence.claims(&self.cast.colour_models([&self.labels]));
        let may_part = self.may_discover(picture);
        let mut labels = settle(&claims, picture, may_part);
        let is_due = self.frames_unassisted >= MOST_FRAMES_UNASSISTED
            || labels.iou(&self.labels) < STEADY_IOU;
        self.frames_unassisted += 1;
        if let Some(assistant) = assistant.filter(|_| is_due || source == Source::Rough) {
            claims.iter_mut().for_each(|claim| assistant.weigh_in(claim, [&self.labels, &labels]));
            (labels, self.frames_unassisted) = (settle(&claims, picture, may_part), 0);
        }
        self.labels = labels;
    }

    fn settle_afresh(&mut self, instant: &Instant, motion: Option<&Motion>, bias: &Raster<f32>) {
        let unproven: Vec<_> = self
            .cast
            .objects
            .iter()
            .filter(|object| object.is_new())
            .map(|object| object.id)
            .collect();
        let is_given = instant.views[instant.rig.key].prior.is_some();
        for round in 0..SETTLING_ROUNDS {
            let assistant = instant.assistant.as_ref().filter(|_| !is_given && round > 0);
            self.cast.learn(instant.key, &self.labels, &self.backdrop);
            self.cut(instant, motion, (Source::Rough, assistant), bias);
            unproven.iter().for_each(|&id| self.cast.start_afresh(id));
        }
        self.cast.forget_unproven(&self.labels, &unproven);
    }

    /// Replaces the labels by this frame's prior, if it has one.
    fn take_prior(&mut self, instant: &Instant, is_first_frame: bool) -> bool {
        let has_ids = instant.options.take.prior_ids;
        let Some(prior) = prior_in_key(instant.rig, instant.views, instant.pictures, has_ids)
        else {
            return false;
        };
        self.labels = if has_ids { prior } else { self.cast.label_prior(&prior, &self.labels) };
        let areas = areas_px(&self.labels);
        (1..=u8::MAX)
            .filter(|&id| areas[usize::from(id)] > 0)
            .for_each(|id| self.cast.start_afresh(id));
        self.cast.is_closed |= is_first_frame && !self.cast.objects.is_empty();
        self.strokes = Strokes(self.labels.map(|_| 0));
        true
    }

    /// Applies this frame's strokes to the labels, if it has any.
    fn take_strokes(&mut self, instant: &Instant) -> bool {
        let picture = instant.key;
        let Some(is_subject) =
            self.strokes.add(instant.rig, instant.views, instant.pictures, picture)
        else {
            return false;
        };
        self.labels =
            self.labels.zip_map(&self.strokes.0, |&id, &side| if side < 0 { 0 } else { id });
        if let Some(depth) = &picture.depth {
            let mut things = near_things(depth, &self.unclaimed(&clear_of(&self.labels)));
            things.retain(|thing| thing.stirs(|pixel| is_subject[pixel]));
            self.admit(things, picture, true);
        }
        let mut newcomer = None;
        for surface in is_subject.components(|&is_subject| is_subject) {
            let beside = label_beside(&surface, &self.labels, CLEARANCE_PX);
            let id = beside.unwrap_or_else(|| *newcomer.get_or_insert_with(|| self.cast.enrol()));
            for pixel in surface.pixels() {
                self.labels[pixel] = if self.labels[pixel] == 0 { id } else { self.labels[pixel] };
            }
        }
        true
    }

    fn may_discover(&self, picture: &Picture) -> bool {
        picture.singles_out_objects() && !self.cast.is_closed
    }

    fn unclaimed(&self, clear: &Raster<bool>) -> Raster<bool> {
        clear.zip_map(&self.strokes.0, |&clear, &side| clear && side >= 0)
    }

    /// The salient things that are not yet labelled.
    fn movers(
        &self,
        picture: &Picture,
        clear: &Raster<bool>,
        is_camera_still: bool,
        is_stirred: impl Fn((usize, usize)) -> bool,
    ) -> Vec<Thing> {
        let is_anyone_missing = self.cast.in_sight(&self.labels).count() < self.cast.objects.len();
        // From a moving camera every near thing seems to move, and may resemble a missing object.
        if self.cast.is_closed && !(is_anyone_missing && is_camera_still) {
            return Vec::new();
        }
        let free = self.unclaimed(clear);
        match (&picture.depth, &picture.unlike_plate) {
            (Some(depth), plate) => {
                let mut things = near_things(depth, &free);
                things.retain(|thing| match plate {
                    Some(unlike_plate) => thing.is_mostly(|pixel| unlike_plate[pixel] > 0.0),
                    None => thing.stirs(&is_stirred),
                });
                let known = self.cast.in_sight(&self.labels).filter_map(|object| object.nearness);
                keep_near(&mut things, known, depth);
                things
            }
            (None, Some(unlike_plate)) => new_things(unlike_plate, &free),
            (None, None) if is_anyone_missing => {
                new_things(&self.backdrop.log_odds(picture, free.bounds()), &free)
            }
            (None, None) => Vec::new(),
        }
    }

    /// Labels the things that are known objects or may be new ones. Returns whether there were any.
    fn admit(&mut self, mut things: Vec<Thing>, picture: &Picture, is_asked_for: bool) -> bool {
        let may_enrol = is_asked_for || self.may_discover(picture);
        // Bodies come first, so that their parts find them.
        things.sort_by_key(|thing| std::cmp::Reverse(thing.region.area_px));
        let mut any = false;
        for thing in things {
            let known = self.cast.recognise(&thing, picture, &self.labels);
            if let Some(id) = known.or_else(|| may_enrol.then(|| self.cast.enrol())) {
                thing.region.paint(&mut self.labels, id);
                self.cast.introduce(id, picture, &self.labels, &self.backdrop);
                any = true;
            }
        }
        any
    }
}
