//! The row's method as the pipeline drives it.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use glam::{DVec2, DVec3};
use hullcut_engine::plate::EmptyStage;
use hullcut_matching::Grey;
use hullcut_scene::{Mask, Outliner, View};
use hullcut_spec::{Failure, FailureKind, Method, Options};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::assist::Assistant;
use super::cast::areas_px;
use super::finish::{Tracked, full_size};
use super::floor::Floor;
use super::key::{Instant, KeyFrame, KeyView};
use super::marks::is_marked;
use super::opening::{frames_to_look_at, will_move};
use super::picture::{Picture, pictures};
use super::pixels_of;
use super::rig::{Link, Rig, middle};
use super::side::{Lead, SideView};
use super::steady::Hold;
use crate::{Footage, Frame, Labelled, LabelledView, Setup, Sighting, Tracker};

/// Objects are tracked in images of about this size: 640×480 is halved and 1920×1080 quartered.
const TRACKING_AREA_PX: usize = 120_000;

/// Which camera does what.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Roles {
    key: usize,
    colour_cameras: Vec<usize>,
    /// Whether the model outlines objects in the key view.
    is_assisted: bool,
}

/// A chunk's key view. To reach the last chunk, planning follows it through all the others, so they
/// are given what it found.
#[derive(Serialize, Deserialize)]
pub struct Start {
    planned: VecDeque<KeyFrame>,
    /// In the last chunk, for the frames after those.
    live: Option<KeyView>,
}

pub struct RowTracker {
    studio: Studio,
    key: Start,
    last_key_grey: Option<Grey>,
    /// In the order of the rig's links.
    sides: Vec<SideView>,
    /// Each view's, at full size.
    last_labels: Vec<Option<Mask>>,
}

/// What holds for every frame, at the tracking size.
struct Studio {
    rig: Rig,
    plates: Vec<Option<EmptyStage>>,
    reduction: usize,
    options: Options,
    outliner: Option<Arc<dyn Outliner>>,
}

fn tracking_reduction(setup: Setup) -> usize {
    setup
        .views
        .iter()
        .map(|view| view.camera.bounds().reduction_to(TRACKING_AREA_PX))
        .max()
        .unwrap_or(1)
}

impl Studio {
    fn new(setup: Setup, roles: &Roles) -> Result<Self, Failure> {
        let outliner = if roles.is_assisted { setup.model.outliner()? } else { None };
        let reduction = tracking_reduction(setup);
        let views: Vec<_> = setup.views.iter().map(|view| view.reduced(reduction)).collect();
        let plate_of = |view: &View| view.plate.as_ref().map(EmptyStage::new);
        let cameras = views.iter().map(|view| view.camera.clone()).collect();
        let rig = Rig::new(cameras, &roles.colour_cameras, roles.key);
        let (plates, options) = (views.iter().map(plate_of).collect(), setup.options.clone());
        Ok(Self { rig, plates, reduction, options, outliner })
    }

    /// Every view's picture, or only those that the key view needs.
    fn pictures(&self, views: &[View], of_all: bool, floor: &mut Floor) -> Vec<Option<Picture>> {
        let of_all = of_all || views.iter().any(is_marked);
        let links: Vec<_> =
            self.rig.links.iter().filter(|link| of_all || link.inner == self.rig.key).collect();
        pictures(&self.rig, &links, views, &self.plates, &self.options.method, floor)
    }

    fn missing_photo(&self) -> Failure {
        let name = &self.rig.cameras[self.rig.key].name;
        FailureKind::InvalidCapture.because(format!(
            "camera `{name}` has photos in some frames only; supply one for every frame"
        ))
    }

    fn key_picture(&self, frame: &Frame) -> Result<Picture, Failure> {
        self.pictures(&frame.views, false, &mut Floor::default())
            .swap_remove(self.rig.key)
            .ok_or_else(|| self.missing_photo())
    }

    /// `frame` is at full size if there is a model.
    fn instant<'a>(
        &'a self,
        frame: &'a Frame,
        views: &'a [View],
        pictures: &'a [Option<Picture>],
    ) -> Result<Instant<'a>, Failure> {
        let key = pictures[self.rig.key].as_ref().ok_or_else(|| self.missing_photo())?;
        let assistant = (self.outliner.as_deref().zip(frame.views[self.rig.key].photo.as_ref()))
            .map(|(outliner, photo)| Assistant { outliner, photo, reduction: self.reduction });
        Ok(Instant { rig: &self.rig, views, pictures, key, options: &self.options, assistant })
    }
}

fn reduced_views(frame: &Frame, factor: usize) -> Vec<View> {
    frame.views.par_iter().map(|view| view.reduced(factor)).collect()
}

impl Roles {
    /// The key view is the middle one, of those with a first mask if there are any.
    fn of(setup: Setup, first: &Frame) -> Result<Self, Failure> {
        let cameras: Vec<_> = first.views.iter().map(|view| view.camera.clone()).collect();
        let colour_cameras: Vec<_> =
            (0..cameras.len()).filter(|&i| first.views[i].photo.is_some()).collect();
        let given: Vec<_> =
            colour_cameras.iter().copied().filter(|&i| first.views[i].prior.is_some()).collect();
        let key = middle(&cameras, &given).or_else(|| middle(&cameras, &colour_cameras));
        let key = key.ok_or_else(|| {
            FailureKind::InvalidCapture.because("no camera has photos; add `frames/` or `videos/`")
        })?;
        let options = &setup.options.method;
        let has_plate = setup.views[key].plate.is_some();
        let has_depth =
            colour_cameras.len() > 1 || first.views.iter().any(|view| view.depth.is_some());
        // Colour and motion alone lose a subject among look-alikes; depth or a plate holds it.
        let is_assisted = match options.method {
            Method::Auto => !has_plate && !has_depth,
            method => method == Method::Assisted,
        };
        Ok(Self { key, colour_cameras, is_assisted })
    }
}

impl Tracker for RowTracker {
    type Shared = Roles;
    type Start = Start;

    /// The views beside the key view need a few frames to learn their backdrops.
    const LEAD_IN_FRAMES: usize = 4;

    fn plan(
        setup: Setup,
        footage: &dyn Footage,
        chunks: &[Range<usize>],
        keep: &mut dyn FnMut(Start) -> Result<(), Failure>,
    ) -> Result<Roles, Failure> {
        let mut ahead =
            footage.read(frames_to_look_at(footage.frame_count()), tracking_reduction(setup));
        let no_frames = || FailureKind::InvalidCapture.because("the take has no frames");
        let first = ahead.next().ok_or_else(no_frames)??;
        let roles = Roles::of(setup, &first)?;
        let mut studio = Studio::new(setup, &Roles { is_assisted: false, ..roles.clone() })?;
        let picture = studio.key_picture(&first)?;
        if !picture.singles_out_objects() && footage.marked_frames().is_empty() {
            let name = &studio.rig.cameras[roles.key].name;
            return Err(FailureKind::NoSubject.because(format!(
                "camera `{name}` has no stereo neighbour, depth or plate to tell the subject by; \
                 add a first mask as `priors/{name}.png`"
            )));
        }
        let is_given = first.views.iter().any(|view| view.prior.is_some());
        let mut key = KeyView::new(match is_given {
            true => picture.grey.map(|_| false),
            false => will_move(&picture, ahead.by_ref().map(|frame| studio.key_picture(&frame?)))?,
        });
        drop(ahead);
        if roles.is_assisted {
            studio.outliner = setup.model.outliner()?;
        }

        let planned_end = chunks.iter().rev().nth(1).map_or(0, |chunk| chunk.end);
        let read_at = if studio.outliner.is_some() { 1 } else { studio.reduction };
        let mut frames =
            (planned_end > 0).then(|| footage.read((0..planned_end).collect(), read_at));
        let (mut planned, mut held) = (VecDeque::new(), 0..0);
        for chunk in chunks {
            let wanted = chunk.start..chunk.end.min(planned_end);
            planned.drain(..wanted.start - held.start);
            for frame in frames.iter_mut().flatten().take(wanted.end - held.end) {
                let frame = frame?;
                let views = reduced_views(&frame, studio.reduction / read_at);
                let pictures = studio.pictures(&views, false, &mut key.floor);
                planned.push_back(key.advance(&studio.instant(&frame, &views, &pictures)?));
            }
            held = wanted;
            let live = (chunk.end > planned_end).then(|| key.clone());
            keep(Start { planned: planned.clone(), live })?;
        }
        Ok(roles)
    }

    fn resume(setup: Setup, roles: Roles, key: Start) -> Result<Self, Failure> {
        let is_assisted = roles.is_assisted && key.live.is_some();
        let studio = Studio::new(setup, &Roles { is_assisted, ..roles })?;
        let size_of = |camera: usize| studio.rig.cameras[camera].size();
        let sides =
            studio.rig.links.iter().map(|link| SideView::new(size_of(link.outer))).collect();
        Ok(Self {
            studio,
            key,
            last_key_grey: None,
            sides,
            last_labels: vec![None; setup.views.len()],
        })
    }

    fn step(&mut self, frame: &Frame) -> Result<Labelled, Failure> {
        let Self { studio, key, last_key_grey, sides, last_labels } = self;
        let views = reduced_views(frame, studio.reduction);
        let planned = key.planned.pop_front();
        let mut floor = planned.as_ref().map(|planned| planned.floor.clone()).unwrap_or_default();
        let live = key.live.as_mut().filter(|_| planned.is_none());
        let pictures =
            studio.pictures(&views, true, live.map_or(&mut floor, |live| &mut live.floor));
        let instant = studio.instant(frame, &views, &pictures)?;
        let found = planned.or_else(|| Some(key.live.as_mut()?.advance(&instant)));
        let found = found.expect("a chunk is stepped through no more frames than were planned");

        let grey = &instant.key.grey;
        let hold = Hold::between(grey, last_key_grey.replace(grey.clone()).as_ref());
        let labels = &found.labels(grey.size());
        let mut tracked: Vec<_> = views.iter().map(|_| None).collect();
        tracked[studio.rig.key] = Some(Tracked { labels, agreement: found.agreement, hold });
        let anywhere = sides.iter().map(|side| &side.labels).chain([labels]);
        let (models, nearnesses) = (found.cast.colour_models(anywhere), found.cast.nearnesses());
        let lead = Lead {
            models: &models,
            nearnesses: &nearnesses,
            before_from_now: found.before_from_now,
        };
        let mut waiting: Vec<_> = studio.rig.links.iter().zip(sides).collect();
        let is_ready = |link: &Link, tracked: &[Option<Tracked>]| tracked[link.inner].is_some();
        while waiting.iter().any(|(link, _)| is_ready(link, &tracked)) {
            let ready: Vec<_> =
                waiting.extract_if(.., |(link, _)| is_ready(link, &tracked)).collect();
            let advanced = ready.into_par_iter().filter_map(|(link, side)| {
                let inner = tracked[link.inner].as_ref()?.labels;
                Some((link.outer, side.advance(&instant, link, inner, &lead)?))
            });
            for (view, result) in advanced.collect::<Vec<_>>() {
                tracked[view] = Some(result);
            }
        }

        let finish = |(view, reduced, tracked, last): (
            &View,
            &View,
            &Option<Tracked>,
            &mut Option<Mask>,
        )| {
            let Some(tracked) = tracked else {
                let (width, height) = view.camera.size();
                return LabelledView { labels: Mask::filled(width, height, 0), agreement: 1.0 };
            };
            let labels = full_size(
                tracked,
                reduced,
                studio.reduction,
                (view, last.as_ref()),
                &studio.options,
            );
            *last = Some(labels.clone());
            LabelledView { labels, agreement: tracked.agreement }
        };
        let finished =
            (&frame.views, &views, &tracked, last_labels).into_par_iter().map(finish).collect();
        Ok(Labelled { views: finished, objects: sightings(&studio.rig, &tracked, &nearnesses) })
    }
}

/// Each object that some view shows, placed by the view nearest the key view that does.
fn sightings(rig: &Rig, tracked: &[Option<Tracked>], nearnesses: &[f32; 256]) -> Vec<Sighting> {
    let mut found = Vec::<Sighting>::new();
    for index in [rig.key].into_iter().chain(rig.links.iter().map(|link| link.outer)) {
        let Some(Tracked { labels, .. }) = tracked[index] else { continue };
        for (id, &area_px) in (1..=u8::MAX).zip(&areas_px(labels)[1..]) {
            if area_px > 0 && found.iter().all(|sighting| sighting.id != id) {
                let own = pixels_of(labels.bounds()).filter(|&pixel| labels[pixel] == id);
                let centre = own.map(|(x, y)| DVec2::new(x as f64, y as f64)).sum::<DVec2>()
                    / area_px as f64;
                let point = rig.cameras[index]
                    .unproject(centre, f64::from(nearnesses[usize::from(id)]).recip());
                found.push(Sighting {
                    id,
                    centre_in_world: Some(point).filter(|point: &DVec3| point.is_finite()),
                });
            }
        }
    }
    found.sort_by_key(|sighting| sighting.id);
    found
}
