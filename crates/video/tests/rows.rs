//! Rendered takes from rows of cameras, with exact labels. The model is left out here: its own
//! tests need its weights, and a stand-in shows that its answers are used.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use hullcut_sample::{DepthSensors, Layout, Scene, Shot};
use hullcut_scene::{
    Hint, Impression, Mask, Outliner, PROPOSALS, Photo, Prompt, Proposal, Raster, View,
};
use hullcut_spec::{Failure, FailureKind, Method, Options, Volume};
use hullcut_video::{FootageInMemory, Labelled, ModelSource, NoModel, RowTracker, Setup};

const ONE_CHUNK: usize = 1_000;

fn row(views: usize, subjects: usize) -> Scene {
    let scene = Scene { layout: Layout::Row, frames: Some(1), plates: false, ..Scene::default() };
    Scene { views, subjects, width: 320, height: 240, ..scene }
}

/// The first figure passes before the second at about frame 13, the third enters at about frame 6,
/// and the second stands still from frame 18.
static CROSSING: LazyLock<Vec<Vec<Shot>>> = LazyLock::new(|| shoot(&row(3, 3), 0..24));

fn shoot(scene: &Scene, frames: impl Iterator<Item = usize>) -> Vec<Vec<Shot>> {
    frames.map(|frame| scene.render(frame)).collect()
}

fn views_of(shots: &[Vec<Shot>]) -> Vec<Vec<View>> {
    shots.iter().map(|shots| shots.iter().map(|shot| shot.view.clone()).collect()).collect()
}

fn one_camera(shots: &[Vec<Shot>]) -> Vec<Vec<View>> {
    shots.iter().map(|shots| vec![shots[0].view.clone()]).collect()
}

fn track_with(
    frames: Vec<Vec<View>>,
    options: &Options,
    model: &dyn ModelSource,
    chunk_frames: usize,
) -> Result<Vec<Labelled>, Failure> {
    let bare = |view: &View| View { plate: view.plate.clone(), ..View::of(view.camera.clone()) };
    let views: Vec<_> = frames[0].iter().map(bare).collect();
    FootageInMemory(frames)
        .track::<RowTracker>(Setup { views: &views, options, model }, chunk_frames)
}

fn track(frames: Vec<Vec<View>>) -> Vec<Labelled> {
    track_with(frames, &Options::default(), &NoModel, ONE_CHUNK).unwrap()
}

fn only(labels: &Mask, id: u8) -> Mask {
    labels.map(|&label| if label == id { 255 } else { 0 })
}

/// The id that most of a true figure was given.
fn id_of(figure: u8, found: &Labelled, shots: &[Shot], view: usize) -> u8 {
    let given = found.views[view]
        .labels
        .zip_map(&shots[view].labels, |&id, &truth| (truth == figure).then_some(id));
    (0..32).max_by_key(|&id| given.pixels().iter().filter(|&&at| at == Some(id)).count()).unwrap()
}

/// Over the cameras that take photos.
fn mean_iou(found: &[Labelled], shots: &[Vec<Shot>]) -> f32 {
    let pairs = found.iter().zip(shots).flat_map(|(found, shots)| found.views.iter().zip(shots));
    let ious: Vec<_> = (pairs.filter(|(_, shot)| shot.view.photo.is_some()))
        .map(|(found, shot)| found.labels.iou(&shot.mask))
        .collect();
    ious.iter().sum::<f32>() / ious.len() as f32
}

#[test]
fn people_who_cross_hide_stand_still_and_enter_keep_their_ids_in_every_camera() {
    let found = track(views_of(&CROSSING));
    let overlap = mean_iou(&found, &CROSSING);
    assert!(overlap > 0.9, "{overlap}");
    let ids = [1, 2, 3].map(|figure| id_of(figure, &found[10], &CROSSING[10], 1));
    assert!(!ids.contains(&0) && ids[0] != ids[1] && ids[2] == 3, "{ids:?}");
    for view in 0..3 {
        assert_eq!([1, 2].map(|figure| id_of(figure, &found[0], &CROSSING[0], view)), ids[..2]);
        assert_eq!([1, 2, 3].map(|figure| id_of(figure, &found[23], &CROSSING[23], view)), ids);
    }
    assert_eq!([0, 23].map(|frame| found[frame].objects.len()), [2, 3]);
    let centre = found[23].objects[usize::from(ids[0]) - 1].centre_in_world.unwrap();
    assert!(centre.truncate().distance(row(3, 3).position_in_world(0, 23).truncate()) < 0.4);
}

#[test]
fn a_volume_leaves_out_whoever_stands_outside_it() {
    let (centre, mut options) = (row(3, 3).position_in_world(0, 0), Options::default());
    let [min, max] = [-0.6, 0.6].map(|reach| [centre.x + reach, centre.y + reach, 5.0 * reach]);
    options.method.volume = Some(Volume { min, max, axes: None });
    let found = track_with(views_of(&CROSSING[..3]), &options, &NoModel, ONE_CHUNK).unwrap();
    for view in 0..3 {
        assert_eq!([1, 2].map(|figure| id_of(figure, &found[2], &CROSSING[2], view)), [1, 0]);
    }
}

#[test]
fn chunks_leave_the_key_view_unchanged_and_no_seam_in_the_others() {
    let [whole, chunked] = [ONE_CHUNK, 6].map(|frames| {
        track_with(views_of(&CROSSING[..14]), &Options::default(), &NoModel, frames).unwrap()
    });
    for (whole, chunked) in whole.iter().zip(&chunked) {
        assert_eq!(whole.views[1].labels, chunked.views[1].labels);
        assert!(whole.views[0].labels.iou(&chunked.views[0].labels) > 0.96);
    }
}

#[test]
fn a_subject_who_never_moves_is_found_and_neither_flickers_nor_drifts() {
    // Frames this close in time differ only in their noise.
    let scene = Scene { frames_per_second: 1e6, noise: 3.0, ..row(2, 1) };
    let shots = shoot(&scene, 0..4);
    let found = track(views_of(&shots).into_iter().cycle().take(40).collect());
    for (view, shot) in shots[3].iter().enumerate() {
        let steadiness = found[8..]
            .windows(2)
            .map(|pair| pair[0].views[view].labels.iou(&pair[1].views[view].labels));
        let steadiness = steadiness.sum::<f32>() / 31.0;
        let overlap = found[39].views[view].labels.iou(&shot.mask);
        assert!(steadiness > 0.99 && overlap > 0.85, "{steadiness} {overlap}");
    }
}

#[test]
fn an_empty_stage_stays_empty_until_someone_comes_and_after_they_leave() {
    let empty = views_of(&shoot(&row(3, 0), 0..2));
    let found = track([&empty[..], &views_of(&CROSSING[..3]), &empty].concat());
    let counts: Vec<_> = found.iter().map(|found| found.objects.len()).collect();
    assert_eq!(counts, [0, 0, 2, 2, 2, 0, 0]);
}

#[test]
fn sensor_depth_or_a_plate_serves_in_place_of_stereo() {
    for scene in [
        Scene { depth: DepthSensors::Registered, ..row(1, 1) },
        Scene { depth: DepthSensors::Separate, ..row(1, 1) },
        Scene { plates: true, ..row(1, 1) },
    ] {
        let shots = shoot(&scene, 0..4);
        let overlap = mean_iou(&track(views_of(&shots)), &shots);
        assert!(overlap > 0.88, "{overlap} with {:?}", scene.depth);
    }
}

#[test]
fn people_are_told_from_a_floor_seen_from_above_and_from_a_corridors_walls() {
    let shots = shoot(&row(1, 1), 0..4);
    let figure = shots[0][0].mask.bounds_where(|&label| label != 0).unwrap();
    // A room's nearness, by the distances right of and below the figure's feet, in focal lengths.
    let rooms: [fn(f32, f32) -> f32; 2] = [
        |_, below| 0.25 + 0.15 * below,
        |right, below| (0.25 + 0.7 * below).max(right.abs()).max(0.08),
    ];
    for room in rooms {
        let mut frames = views_of(&shots);
        for (view, shot) in frames.iter_mut().flatten().zip(shots.iter().flatten()) {
            view.depth = Some(Raster::from_fn(320, 240, |x, y| {
                let right = (x as f32 - figure.left.midpoint(figure.right) as f32) / 288.0;
                let nearness = room(right, (y as f32 - figure.bottom as f32) / 288.0);
                1.0 / if shot.mask[(x, y)] == 0 { nearness } else { nearness.max(0.25) }
            }));
        }
        let overlap = mean_iou(&track(frames), &shots);
        assert!(overlap > 0.88, "{overlap}");
    }
}

#[test]
fn one_camera_follows_only_what_its_first_mask_shows_and_asks_for_one() {
    let mut frames = one_camera(&CROSSING[..9]);
    let refusal = track_with(frames.clone(), &Options::default(), &NoModel, ONE_CHUNK).unwrap_err();
    assert_eq!(refusal.kind, FailureKind::NoSubject);
    assert!(refusal.message.contains("priors/cam0.png"), "{refusal}");

    frames[0][0].prior = Some(only(&CROSSING[0][0].labels, 1));
    let found = track(frames);
    let overlap = found[8].views[0].labels.iou(&only(&CROSSING[8][0].labels, 1));
    assert!(overlap > 0.85, "{overlap}");
    assert_eq!(found[8].objects[0].centre_in_world, None);
}

#[test]
fn a_later_prior_in_a_side_view_carries_its_ids_forward_into_every_view() {
    let (mut frames, mut options) = (views_of(&CROSSING[..5]), Options::default());
    frames[2][0].prior = Some(CROSSING[2][0].labels.map(|&id| 10 * id));
    options.take.prior_ids = true;
    let found = track_with(frames, &options, &NoModel, ONE_CHUNK).unwrap();
    for view in 0..3 {
        assert_eq!([1, 2].map(|figure| id_of(figure, &found[4], &CROSSING[4], view)), [10, 20]);
    }
}

#[test]
fn strokes_add_a_person_and_remove_a_part_in_later_frames_too() {
    let mut frames = views_of(&CROSSING[..6]);
    frames[0][1].prior = Some(only(&CROSSING[0][1].labels, 1));
    let band_across = |frame: usize, view: usize, figure: u8, height_share: f32| {
        let labels = &CROSSING[frame][view].labels;
        let bounds = labels.bounds_where(|&id| id == figure).unwrap();
        let row = bounds.top + (height_share * bounds.height() as f32) as usize;
        Mask::from_fn(320, 240, |x, y| u8::from(labels[(x, y)] == figure && y.abs_diff(row) < 2))
    };
    let stroke = |band: Mask, hint| Some(band.map(|&set| if set == 0 { Hint::None } else { hint }));
    frames[2][2].hints = stroke(band_across(2, 2, 2, 0.3), Hint::Subject);
    frames[2][1].hints = stroke(band_across(2, 1, 1, 0.7), Hint::Background);
    let found = track(frames);
    assert_eq!([1, 5].map(|frame| id_of(2, &found[frame], &CROSSING[frame], 1)), [0, 2]);
    let kept_share = |frame: usize| {
        let band = band_across(frame, 1, 1, 0.7);
        band.zip_map(&found[frame].views[1].labels, |a, b| a * b).area_px() as f32
            / band.area_px() as f32
    };
    assert!(
        kept_share(1) > 0.8 && kept_share(2) == 0.0 && kept_share(4) < 0.3,
        "{}",
        kept_share(4)
    );
}

/// Sees nothing anywhere, and counts how often it looks.
#[derive(Default)]
struct Blind(AtomicUsize);
struct Lender(Arc<Blind>);

impl ModelSource for Lender {
    fn outliner(&self) -> Result<Option<Arc<dyn Outliner>>, Failure> {
        Ok(Some(self.0.clone()))
    }
}

impl Outliner for Blind {
    fn look_at(&self, _: &Photo, _: (usize, usize)) -> Box<dyn Impression + '_> {
        self.0.fetch_add(1, Ordering::Relaxed);
        Box::new(Blind::default())
    }
}

impl Impression for Blind {
    fn outline(&self, prompts: &[Prompt]) -> Vec<[Proposal; PROPOSALS]> {
        let nothing = || Proposal { logits: Raster::filled(8, 8, -20.0), predicted_iou: 1.0 };
        prompts.iter().map(|_| std::array::from_fn(|_| nothing())).collect()
    }
}

#[test]
fn the_model_is_asked_only_without_depth_or_on_request_and_cannot_lose_the_subject() {
    let mut alone = one_camera(&CROSSING[..3]);
    alone[0][0].prior = Some(CROSSING[0][0].mask.clone());
    for (frames, method, is_asked) in [
        (alone, Method::Auto, true),
        (views_of(&CROSSING[..3]), Method::Auto, false),
        (views_of(&CROSSING[..3]), Method::Assisted, true),
    ] {
        let (lender, mut options) = (Lender(Arc::default()), Options::default());
        options.method.method = method;
        let found = track_with(frames, &options, &lender, ONE_CHUNK).unwrap();
        assert_eq!(lender.0.0.load(Ordering::Relaxed) > 0, is_asked, "{method:?}");
        assert!(mean_iou(&found, &CROSSING) > 0.8, "{method:?}");
    }
}

#[test]
fn chunks_do_not_ask_the_model_again() {
    let mut frames = one_camera(&CROSSING[..9]);
    frames[0][0].prior = Some(CROSSING[0][0].mask.clone());
    let looks = [ONE_CHUNK, 5, 2].map(|chunk_frames| {
        let lender = Lender(Arc::default());
        track_with(frames.clone(), &Options::default(), &lender, chunk_frames).unwrap();
        lender.0.0.load(Ordering::Relaxed)
    });
    assert!(looks[0] > 0 && looks == [looks[0]; 3], "{looks:?}");
}

#[test]
fn tiny_black_frames_give_empty_masks() {
    let scene = Scene { width: 32, height: 32, ..row(2, 0) };
    for factor in [1, 11, 32] {
        let mut views: Vec<_> = scene.views(0).iter().map(|view| view.reduced(factor)).collect();
        views
            .iter_mut()
            .flat_map(|view| &mut view.photo)
            .for_each(|photo| photo.pixels_mut().fill([0; 3]));
        assert!(track(vec![views.clone(); 2]).iter().all(|found| found.objects.is_empty()));
        views[0].prior = views[0].photo.as_ref().map(|photo| photo.map(|_| 255));
        let found = track(vec![views; 2]);
        assert_eq!(found[1].views[0].coverage(), 1.0);
    }
}
