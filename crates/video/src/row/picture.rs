//! One instant at the size at which objects are tracked, with all that is measured from it alone.

use glam::Vec3;
use hullcut_engine::colour::LabColours;
use hullcut_engine::plate::EmptyStage;
use hullcut_matching::{Grey, grey_of};
use hullcut_scene::{Photo, Raster, Rect, View};
use hullcut_spec::{MethodOptions, Part};
use rayon::prelude::*;

use super::depth::{Depth, measure};
use super::equalise::equalised;
use super::floor::Floor;
use super::rig::{Link, Rig};

pub(super) struct Picture {
    /// In the key view's colours.
    pub(super) photo: Photo,
    pub(super) lab: Lab,
    pub(super) grey: Grey,
    pub(super) depth: Option<Depth>,
    /// The plate's log-odds of subject.
    pub(super) unlike_plate: Option<Raster<f32>>,
}

impl Picture {
    /// Whether objects can be found in it with no help.
    pub(super) fn singles_out_objects(&self) -> bool {
        self.depth.is_some() || self.unlike_plate.is_some()
    }
}

/// L*, a* and b*.
pub(super) struct Lab(pub(super) [Raster<f32>; 3]);

impl Lab {
    fn of(photo: &Photo) -> Self {
        let LabColours { l, a, b } = LabColours::from_srgb(photo.pixels());
        Self([l, a, b].map(|plane| Raster::from_pixels(photo.width(), photo.height(), plane)))
    }

    #[inline]
    pub(super) fn at(&self, pixel: (usize, usize)) -> Vec3 {
        Vec3::new(self.0[0][pixel], self.0[1][pixel], self.0[2][pixel])
    }

    pub(super) fn within(&self, window: Rect) -> LabColours {
        let [l, a, b] = self.0.each_ref().map(|plane| plane.cropped(window).into_pixels());
        LabColours { l, a, b }
    }
}

/// Pictures of the key view and of the outer ends of `links`. `floor` is brought up to date.
pub(super) fn pictures(
    rig: &Rig,
    links: &[&Link],
    views: &[View],
    plates: &[Option<EmptyStage>],
    options: &MethodOptions,
    floor: &mut Floor,
) -> Vec<Option<Picture>> {
    let is_wanted = |index| index == rig.key || links.iter().any(|link| link.outer == index);
    let wanted =
        views.iter().enumerate().map(|(i, view)| view.photo.as_ref().filter(|_| is_wanted(i)));
    let mut photos: Vec<_> = wanted.map(Option::<&Photo>::cloned).collect();
    let greys: Vec<_> = photos.iter().map(|photo| photo.as_ref().map(grey_of)).collect();
    let mut depths = measure(rig, links, views, &greys);

    if let Some(depth) = depths[rig.key].as_ref().filter(|_| options.uses(Part::Floor)) {
        let given = Floor::given(options.floor, &rig.cameras[rig.key]);
        *floor = given.extended(depth, &rig.rays[rig.key], floor);
    }
    if let Some((depth, volume)) = depths[rig.key].as_mut().zip(options.volume.as_ref()) {
        depth.confine(volume, &rig.cameras[rig.key], &rig.rays[rig.key]);
    }
    for (index, depth) in depths.iter_mut().enumerate() {
        if let Some(depth) = depth {
            let floor = floor.seen_from(rig.transfer(rig.key, index).to_from_source);
            depth.floor = floor.nearness(&rig.rays[index]);
        }
    }
    for &&Link { inner, outer, .. } in links.iter().filter(|_| options.uses(Part::Equalisation)) {
        if let (Some(photo), Some(reference), Some(depth)) =
            (&photos[outer], &photos[inner], &depths[inner])
        {
            photos[outer] = Some(equalised(photo, reference, depth, &rig.transfer(inner, outer)));
        }
    }
    let parts = (photos, greys, depths, views, plates).into_par_iter();
    parts
        .map(|(photo, grey, depth, view, plate)| {
            let (photo, recorded) = (photo?, view.photo.as_ref()?);
            let compare = |plate: &EmptyStage| {
                plate.log_odds(recorded, plate.lighting(recorded), recorded.bounds())
            };
            let unlike_plate = plate.as_ref().map(compare);
            Some(Picture { lab: Lab::of(&photo), photo, grey: grey?, depth, unlike_plate })
        })
        .collect()
}
