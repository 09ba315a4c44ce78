//! What one camera usually shows, and where that may be a person rather than the stage.

use hullcut_engine::plate::{EmptyStage, MOST_LOG_ODDS};
use hullcut_scene::{
    Camera, Mask, Photo, Plate, Raster, Rect, Rgb, View, box_blur, distance_to_px, squared_distance,
};

use super::tally::DOUBTFUL;
use crate::ring::backdrop::{Backdrop, Glance, glance_reduction};

/// A pixel that differs from its usual colour in more than this share of the frames is restless.
const RESTLESS_SHARE: f32 = 0.2;
/// A change is a passer-by if the usual picture draws less than this share of its outline. Somebody who sways
/// leaves half of it there, and somebody who has gone leaves it all.
const LEAST_GHOST_SHARE: f32 = 0.3;
/// 8-bit colours further apart than this are simply different.
const ALIKE_LEVELS: u32 = 20;
/// An outline is looked for over this many pixels of a glance, since lenses blur it.
const OUTLINE_REACH_PX: usize = 2;
/// Somebody who sways on the spot is restless only along edges. Gaps of twice this many pixels of a
/// glance are closed, and what the edges then enclose is filled.
const CLOSING_PX: usize = 4;

pub(super) struct Habits {
    /// Its plate is the usual picture, at a glance's size, unless the camera has a real one.
    backdrop: Backdrop,
    reduction: usize,
    is_learned: bool,
    /// Where the take changes often.
    restless: Mask,
    /// Where the usual picture may show somebody.
    lingering: Mask,
    /// Where the first frame shows what is usual.
    first_is_usual: Mask,
}

impl Habits {
    /// `photos` are glances from across the take.
    pub(super) fn learn(stage: &View, photos: &[Photo]) -> Self {
        let reduction = glance_reduction(&stage.camera);
        let mut usual = stage.reduced(reduction);
        let (width, height) = usual.camera.size();
        let mut lingering = Mask::filled(width, height, 0);
        let (mut restless, mut first_is_usual) = (lingering.clone(), lingering.clone());
        let is_learned = usual.plate.is_none() && !photos.is_empty();
        if is_learned {
            let plate =
                usual.plate.insert(Plate { colour: commonest_colours(photos), noise: None });
            let empty = EmptyStage::new(plate);
            let log_odds: Vec<_> = photos
                .iter()
                .map(|photo| empty.log_odds(photo, empty.lighting(photo), photo.bounds()))
                .collect();
            let changed =
                |log_odds: &Raster<f32>| log_odds.map(|&log_odds| u8::from(log_odds > 0.0));
            let changes: Vec<Mask> = log_odds.iter().map(changed).collect();
            let ghosts = changes
                .iter()
                .zip(photos)
                .map(|(changed, photo)| ghosts(changed, photo, &plate.colour));
            lingering = closed_and_filled(&often(&ghosts.collect::<Vec<_>>()));
            restless = closed_and_filled(&often(&changes));
            first_is_usual = changed(&box_blur(&log_odds[0], 1)).map(|changed| 1 - changed);
        }
        Self {
            backdrop: Backdrop::new(&usual, None),
            reduction,
            is_learned,
            restless,
            lingering,
            first_is_usual,
        }
    }

    /// Takes the word of a mask of the first frame for what the usual picture holds of a subject.
    pub(super) fn add_motionless(&mut self, subject: &Mask) {
        let stays =
            subject.zip_map(&self.first_is_usual, |&subject, &is_usual| subject.min(is_usual));
        self.lingering = self.lingering.zip_map(&stays, |a, b| a | b);
    }

    /// Whether the camera has photos and no plate.
    pub(super) fn is_learned(&self) -> bool {
        self.is_learned
    }

    pub(super) fn camera(&self) -> &Camera {
        &self.backdrop.glance_camera
    }

    /// A glance in which wherever somebody lingers counts as changed.
    pub(super) fn glance(&self, view: &View) -> Glance {
        let mut glance = self.backdrop.glance(&view.reduced(self.reduction));
        if let Some(change) = &mut glance.colour {
            let raised = |&log_odds: &f32, &lingering: &u8| {
                if lingering == 0 { log_odds } else { MOST_LOG_ODDS }
            };
            change.log_odds = change.log_odds.zip_map(&self.lingering, raised);
        }
        glance
    }

    pub(super) fn blank(&self) -> Mask {
        self.lingering.map(|_| 0)
    }

    pub(super) fn doubted_where_lingering(&self, mask: &Mask) -> Mask {
        mask.zip_map(
            &self.lingering,
            |&value, &lingering| if lingering == 0 { value } else { value & DOUBTFUL },
        )
    }

    pub(super) fn restless_px(&self, within: &Mask) -> usize {
        self.restless.zip_map(within, |&restless, &within| restless.min(within)).area_px()
    }

    pub(super) fn lingering_px(&self, within: &Mask) -> usize {
        self.lingering.zip_map(within, |&lingering, &within| lingering.min(within)).area_px()
    }
}

/// Where several people share a place, the stage may show less than half of the time and still lead.
fn commonest_colours(photos: &[Photo]) -> Photo {
    let mut colours = Vec::new();
    Photo::from_fn(photos[0].width(), photos[0].height(), |x, y| {
        colours.clear();
        colours.extend(photos.iter().map(|photo| photo[(x, y)]));
        let dissent = |&colour: &Rgb| -> u32 {
            colours
                .iter()
                .map(|&other| squared_distance(colour, other).min(ALIKE_LEVELS.pow(2)))
                .sum()
        };
        colours.iter().copied().min_by_key(dissent).expect("there is a photo")
    })
}

fn often(masks: &[Mask]) -> Mask {
    Mask::from_fn(masks[0].width(), masks[0].height(), |x, y| {
        let count = masks.iter().filter(|mask| mask[(x, y)] != 0).count();
        u8::from(count as f32 > RESTLESS_SHARE * masks.len() as f32)
    })
}

/// The changes that are outlined in the usual picture, and so show where somebody was rather than is.
fn ghosts(changed: &Mask, photo: &Photo, usual: &Photo) -> Mask {
    let mut ghosts = changed.map(|_| 0);
    for region in changed.components(|&changed| changed != 0) {
        let (mut in_usual, mut in_photo) = (0.0, 0.0);
        for (x, y) in region.pixels() {
            let near = Rect::of_pixel(x, y).grown(OUTLINE_REACH_PX, changed.bounds());
            let beside = [(near.left, y), (near.right - 1, y), (x, near.top), (x, near.bottom - 1)];
            for outside in beside.into_iter().filter(|&other| changed[other] == 0) {
                let step =
                    |image: &Photo| (squared_distance(image[(x, y)], image[outside]) as f32).sqrt();
                let excess = step(usual) - step(photo);
                in_usual += excess.max(0.0);
                in_photo -= excess.min(0.0);
            }
        }
        if in_usual > LEAST_GHOST_SHARE * (in_usual + in_photo) {
            region.paint(&mut ghosts, 1);
        }
    }
    ghosts
}

fn closed_and_filled(mask: &Mask) -> Mask {
    let within =
        |distances: Raster<f32>| distances.map(|&distance| u8::from(distance <= CLOSING_PX as f32));
    let mut grown = within(distance_to_px(mask, |&value| value != 0, CLOSING_PX + 1));
    let (width, height) = mask.size();
    for gap in grown.components(|&value| value == 0) {
        let bounds = gap.bounds;
        if bounds.left > 0 && bounds.top > 0 && bounds.right < width && bounds.bottom < height {
            gap.paint(&mut grown, 1);
        }
    }
    within(distance_to_px(&grown, |&value| value == 0, CLOSING_PX + 1))
        .map(|near_outside| 1 - near_outside)
}

#[cfg(test)]
mod tests {
    use hullcut_sample::Scene;

    use super::*;

    /// What is learned of a dark figure, 20 px wide, whose left side is at each of `lefts` in turn.
    fn habits(lefts: [usize; 12]) -> Habits {
        let camera = Scene { width: 120, height: 80, ..Scene::default() }.cameras().remove(0);
        let photo = |left: usize| {
            Photo::from_fn(120, 80, |x, y| {
                match (left..left + 20).contains(&x) && (20..60).contains(&y) {
                    true => [120, 20, 30],
                    false => [100 + x as u8 / 4, 150, 160 + y as u8 / 4],
                }
            })
        };
        Habits::learn(&View::of(camera), &lefts.map(photo))
    }

    #[test]
    fn somebody_who_sways_lingers_and_somebody_who_walks_to_and_fro_does_not() {
        let swaying = habits([50, 50, 50, 53, 53, 53, 50, 50, 50, 47, 47, 47]);
        assert_eq!(swaying.lingering[(49, 40)], 1);
        let walking = habits([20, 40, 60, 80, 60, 40, 20, 40, 60, 80, 60, 40]);
        assert_eq!((walking.restless[(50, 40)], walking.lingering.area_px()), (1, 0));
    }

    #[test]
    fn somebody_who_stands_for_most_of_the_take_lingers_where_they_stood() {
        let habits = habits([20, 20, 20, 20, 20, 20, 20, 20, 60, 80, 80, 80]);
        assert_eq!((habits.lingering[(30, 40)], habits.lingering[(90, 40)]), (1, 0));
    }
}
