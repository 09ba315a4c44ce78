//! A take's result is the same however its chunks are run, and says what it holds.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use hullcut_capture::read_mask;
use hullcut_pipeline::{
    CHUNK_NOTES_DIR, Job, Models, SampleScene, assemble_take, evaluate, plan_take, run_chunk,
    segment, write_sample,
};
use hullcut_spec::{FailureKind, FrameRun, Options};
use serde_json::{Value, json};
use tempfile::TempDir;

const FRAMES: usize = 12;

struct Studio(TempDir);

impl Studio {
    fn new(subjects: usize) -> Self {
        let studio = Self(tempfile::tempdir().unwrap());
        let scene = SampleScene {
            views: 4,
            width: 200,
            height: 150,
            subjects,
            frames: Some(FRAMES),
            ..Default::default()
        };
        write_sample(&scene, &studio.path("take")).unwrap();
        studio
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn run<T>(&self, options: Value, work: impl FnOnce(Job) -> T) -> T {
        work(Job {
            capture_dir: &self.path("take"),
            readable_dirs: None,
            options: &Options::from_json(options.as_object().unwrap()).unwrap(),
            models: &Models::new(Some(self.path("no model"))),
            on_progress: &|_| {},
            cancelled: &AtomicBool::new(false),
        })
    }
}

/// The masks and labels below a folder, by their paths.
fn images_in(dir: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = |dir: PathBuf| fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    let files =
        ["masks", "labels"].into_iter().flat_map(|name| entries(dir.join(name))).flat_map(entries);
    files
        .map(|path| (path.strip_prefix(dir).unwrap().to_owned(), fs::read(path).unwrap()))
        .collect()
}

#[test]
fn chunks_run_apart_and_backwards_on_one_thread_give_the_same_result() {
    let studio = Studio::new(2);
    let options = json!({"chunk_frames": 5});
    let whole = studio.run(options.clone(), |job| segment(job, &studio.path("whole"))).unwrap();
    assert!(
        evaluate(&studio.path("whole"), &studio.path("take/truth")).unwrap().objects_iou.unwrap()
            > 0.88
    );

    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let (plan_dir, notes_dir, mut images) =
        (studio.path("plan"), studio.path("notes"), BTreeMap::new());
    fs::create_dir(&notes_dir).unwrap();
    let assembled = one_thread.install(|| {
        studio.run(options, |job| {
            for index in (0..plan_take(job, &plan_dir).unwrap().chunks.len()).rev() {
                let chunk_dir = studio.path(&format!("chunk {index}"));
                run_chunk(job, &plan_dir, index, &chunk_dir).unwrap();
                images.extend(images_in(&chunk_dir));
                for note in
                    fs::read_dir(chunk_dir.join(CHUNK_NOTES_DIR)).unwrap().map(Result::unwrap)
                {
                    fs::rename(note.path(), notes_dir.join(note.file_name())).unwrap();
                }
            }
            assemble_take(job, &plan_dir, &notes_dir, &studio.path("assembled")).unwrap()
        })
    });
    assert_eq!(images.len(), 2 * 4 * FRAMES);
    assert!(images == images_in(&studio.path("whole")));
    assert_eq!(
        (assembled.take, assembled.views, assembled.warnings),
        (whole.take, whole.views, Vec::new())
    );
    assert!(
        ["preview.jpg", "preview.mp4"]
            .iter()
            .all(|name| studio.path("assembled").join(name).is_file())
    );
}

#[test]
fn a_stroke_or_a_changed_frame_changes_only_the_keys_that_it_can_affect() {
    let studio = Studio::new(1);
    let plan = |strokes: Value| {
        let options = json!({"chunk_frames": 4, "strokes": strokes});
        studio.run(options, |job| plan_take(job, &studio.path("plan"))).unwrap().chunks
    };
    let first = plan(json!([]));
    let kept =
        |strokes| first.iter().zip(plan(strokes)).map(|(a, b)| a.key == b.key).collect::<Vec<_>>();
    let stroke = json!({"camera": "cam1", "frame": 9, "label": "background", "points": [[9, 9]], "radius_px": 3});
    assert_eq!(kept(json!([stroke])), [true, true, false]);
    fs::copy(studio.path("take/plates/cam0.jpg"), studio.path("take/frames/cam0/000001.jpg"))
        .unwrap();
    // The second chunk's lead-in reaches back to that frame.
    assert_eq!(kept(json!([])), [false, false, true]);
}

#[test]
fn a_span_keeps_its_numbers_and_reports_empty_frames_and_dropped_objects() {
    let studio = Studio::new(2);
    for camera in 0..4 {
        let plate = studio.path(&format!("take/plates/cam{camera}.jpg"));
        fs::copy(plate, studio.path(&format!("take/frames/cam{camera}/000005.jpg"))).unwrap();
    }
    let options = json!({"frames": "3..7", "drop": [1], "alpha": true});
    let take = studio.run(options, |job| segment(job, &studio.path("out"))).unwrap().take.unwrap();
    assert_eq!((take.first_frame, take.empty_frames), (3, vec![FrameRun { first: 5, last: 5 }]));
    let objects: Vec<_> =
        take.objects.iter().map(|object| (object.id, object.kept, object.track.len())).collect();
    assert_eq!(objects, [(1, false, 3), (2, true, 3)]);
    let [labels, alpha] = ["labels", "alpha"]
        .map(|name| read_mask(&studio.path(&format!("out/{name}/cam1/000006.png"))).unwrap());
    assert!(
        labels.pixels().contains(&2) && !labels.pixels().contains(&1) && labels.iou(&alpha) > 0.5
    );
}

#[test]
fn a_take_that_is_empty_throughout_fails_and_leaves_nothing() {
    let studio = Studio::new(0);
    let failure = studio.run(json!({}), |job| segment(job, &studio.path("out"))).unwrap_err();
    assert!(failure.kind == FailureKind::NoSubject && !studio.path("out").exists());
}
