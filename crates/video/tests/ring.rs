//! The ring method on rendered takes.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use glam::DVec3;
use hullcut_sample::{DepthSensors, Scene, Shot};
use hullcut_scene::{Hint, Mask, Raster, View};
use hullcut_spec::{Floor, Options};
use hullcut_video::{FootageInMemory, Labelled, NoModel, RingTracker, Setup};

const FRAMES: usize = 18;
const ONE_CHUNK: usize = 100;

/// Two people pass one another, one of them pauses, and a third walks in.
fn scene() -> Scene {
    Scene {
        views: 6,
        width: 240,
        height: 160,
        subjects: 3,
        frames: Some(FRAMES),
        frames_per_second: 7.0,
        ..Scene::default()
    }
}

static TAKE: LazyLock<Vec<Vec<Shot>>> = LazyLock::new(|| render(&scene()));

fn render(scene: &Scene) -> Vec<Vec<Shot>> {
    let cameras = scene.cameras().len();
    (0..scene.frames.unwrap())
        .map(|frame| (0..cameras).map(|camera| scene.shot(camera, frame)).collect())
        .collect()
}

fn views_of(take: &[Vec<Shot>]) -> Vec<Vec<View>> {
    take.iter().map(|shots| shots.iter().map(|shot| shot.view.clone()).collect()).collect()
}

fn track(scene: &Scene, frames: Vec<Vec<View>>, chunk_frames: usize) -> Vec<Labelled> {
    track_with(&Options::default(), scene, frames, chunk_frames)
}

fn track_with(
    options: &Options,
    scene: &Scene,
    frames: Vec<Vec<View>>,
    chunk_frames: usize,
) -> Vec<Labelled> {
    let stage = |(index, camera)| View { plate: scene.plate(index), ..View::of(camera) };
    let views: Vec<_> = scene.cameras().into_iter().enumerate().map(stage).collect();
    let setup = Setup { views: &views, options, model: &NoModel };
    FootageInMemory(frames).track::<RingTracker>(setup, chunk_frames).unwrap()
}

fn only(labels: &Mask, id: u8) -> Mask {
    labels.map(|&label| u8::from(label == id))
}

/// The id that best fits a true object over all views of all frames, and its IoU.
fn best_fit(results: &[Labelled], take: &[Vec<Shot>], true_id: u8) -> (u8, f32) {
    let iou = |id: u8| {
        let (mut both, mut either) = (0, 0);
        for (result, shot) in
            results.iter().flat_map(|frame| &frame.views).zip(take.iter().flatten())
        {
            let (found, truth) = (only(&result.labels, id), only(&shot.labels, true_id));
            both += found.zip_map(&truth, |a, b| a & b).area_px();
            either += found.zip_map(&truth, |a, b| a | b).area_px();
        }
        (id, both as f32 / either as f32)
    };
    ids_in(results).into_iter().map(iou).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap()
}

fn ids_in(results: &[Labelled]) -> BTreeSet<u8> {
    results.iter().flat_map(|frame| &frame.objects).map(|object| object.id).collect()
}

#[test]
fn people_keep_their_ids_as_they_cross_pause_and_enter_in_one_chunk_or_many() {
    let [whole, chunked] =
        [ONE_CHUNK, 5].map(|chunk_frames| track(&scene(), views_of(&TAKE), chunk_frames));
    for results in [&whole, &chunked] {
        assert_eq!((results[0].objects.len(), ids_in(results).len()), (2, 3));
        for subject in 0..3 {
            let since = if subject == 2 { FRAMES - 5 } else { 0 };
            let (id, iou) = best_fit(&results[since..], &TAKE[since..], subject as u8 + 1);
            assert!(iou > 0.9, "subject {subject}: {iou}");
            let sighting =
                results[FRAMES - 1].objects.iter().find(|object| object.id == id).unwrap();
            let waist = scene().position_in_world(subject, FRAMES - 1) + DVec3::Z;
            assert!(sighting.centre_in_world.unwrap().distance(waist) < 0.2);
        }
    }
    for (whole, chunked) in whole.iter().zip(&chunked).skip(FRAMES - 4) {
        assert!(
            whole.views.iter().zip(&chunked.views).all(|(a, b)| a.labels.iou(&b.labels) > 0.99)
        );
    }
}

#[test]
fn frames_far_apart_and_an_empty_stage_between_them_do_not_confuse_ids() {
    let scene = Scene { subjects: 2, frames: Some(4), frames_per_second: 0.4, ..scene() };
    let mut take = render(&scene);
    let empty = render(&Scene { subjects: 0, frames: Some(1), ..scene.clone() });
    take.splice(2..2, std::iter::repeat_n(empty[0].clone(), 4));
    let results = track(&scene, views_of(&take), ONE_CHUNK);
    assert!(
        results[3].objects.is_empty() && results[3].views.iter().all(|view| view.coverage() == 0.0)
    );
    assert_eq!(ids_in(&results).len(), 2);
    assert!([1, 2].iter().all(|&true_id| best_fit(&results, &take, true_id).1 > 0.9));
}

#[test]
fn a_still_subject_does_not_flicker_in_noise() {
    let scene =
        Scene { subjects: 1, frames: Some(5), frames_per_second: 1e6, noise: 5.0, ..scene() };
    let results = track(&scene, views_of(&render(&scene)), ONE_CHUNK);
    for pair in results[1..].windows(2) {
        assert!(
            pair[0]
                .views
                .iter()
                .zip(&pair[1].views)
                .all(|(a, b)| a.coverage() > 0.0 && a.labels.iou(&b.labels) > 0.98)
        );
    }
}

#[test]
fn a_stroke_on_one_view_strikes_a_person_from_all_views_and_later_chunks() {
    const MARKED: usize = 4;
    let mut frames = views_of(&TAKE);
    let labels = &TAKE[MARKED][1].labels;
    let person = labels.bounds_where(|&id| id == 1).unwrap();
    let middle = (person.left + person.right) / 2;
    let stroke = |x: usize, y| {
        if x.abs_diff(middle) < 3 && labels[(x, y)] == 1 { Hint::Background } else { Hint::None }
    };
    frames[MARKED][1].hints = Some(Raster::from_fn(labels.width(), labels.height(), stroke));
    let results = track(&scene(), frames, 6);
    assert!(best_fit(&results[..MARKED], &TAKE[..MARKED], 1).1 > 0.9);
    assert!(best_fit(&results[MARKED..], &TAKE[MARKED..], 1).1 < 0.05);
    assert!(best_fit(&results[MARKED..], &TAKE[MARKED..], 2).1 > 0.88);
}

#[test]
fn priors_that_omit_a_person_hold_until_others_include_them() {
    let mut frames = views_of(&TAKE[..8]);
    for (view, shot) in frames[0].iter_mut().zip(&TAKE[0]) {
        view.prior = Some(only(&shot.labels, 2).without_ids());
    }
    frames[6][0].prior = Some(TAKE[6][0].mask.clone());
    let results = track(&scene(), frames, ONE_CHUNK);
    assert!(best_fit(&results[..6], &TAKE, 1).1 < 0.05 && best_fit(&results, &TAKE, 2).1 > 0.88);
    assert!(best_fit(&results[6..], &TAKE[6..], 1).1 > 0.88);
}

#[test]
fn without_plates_the_stage_is_learned_from_the_take() {
    let scene =
        Scene { plates: false, green_screen: true, subjects: 2, frames: Some(3), ..scene() };
    let take = render(&scene);
    let results = track(&scene, views_of(&take), ONE_CHUNK);
    for true_id in [1, 2] {
        let (_, iou) = best_fit(&results, &take, true_id);
        assert!(iou > 0.85, "{iou}");
    }
}

#[test]
fn range_cameras_get_labels_too() {
    let scene = Scene { depth: DepthSensors::Separate, subjects: 2, frames: Some(1), ..scene() };
    let take = render(&scene);
    let results = track(&scene, views_of(&take), ONE_CHUNK);
    for (result, shot) in results[0].views.iter().zip(&take[0]).skip(scene.views) {
        let iou = result.labels.iou(&shot.labels);
        assert!(iou > 0.85, "{iou}");
    }
}

#[test]
fn nothing_beneath_a_given_floor_is_tracked() {
    let centre_heights = |height: f64| -> Vec<f64> {
        let mut options = Options::default();
        options.method.floor = Some(Floor { up: [0.0, 0.0, 2.0], height: 2.0 * height });
        let results = track_with(&options, &scene(), views_of(&TAKE[..1]), ONE_CHUNK);
        results[0].objects.iter().map(|object| object.centre_in_world.unwrap().z).collect()
    };
    let (whole, upper) = (centre_heights(0.0), centre_heights(1.0));
    assert!(whole.len() == 2 && whole.iter().all(|&z| z < 1.15), "{whole:?}");
    assert!(upper.len() == 2 && upper.iter().all(|&z| z > 1.2), "{upper:?}");
}
