//! Reading takes. The video tests need ffmpeg, as reading video does.

use std::fs;
use std::path::Path;
use std::process::Command;

use glam::{DAffine3, DVec2};
use hullcut_capture::{
    Capture, Take, VideoWriter, join_videos, write_mask, write_photo, write_rig,
};
use hullcut_scene::{Camera, Intrinsics, Lens, Mask, Photo};
use hullcut_spec::{Failure, InputOptions, TakeOptions};
use tempfile::TempDir;

const SIZE: (usize, usize) = (64, 48);

fn capture_with(cameras: &[&str]) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    let intrinsics =
        Intrinsics { focal_px: DVec2::splat(50.0), principal_px: DVec2::splat(24.0), skew_px: 0.0 };
    let camera = |name: &&str| {
        Camera::new(*name, SIZE, intrinsics, Lens::Pinhole, DAffine3::IDENTITY).unwrap()
    };
    if !cameras.is_empty() {
        write_rig(dir.path(), &cameras.iter().map(camera).collect::<Vec<_>>(), None).unwrap();
    }
    dir
}

/// Each frame's grey level is its number.
fn add_frames(dir: &TempDir, camera: &str, numbers: impl IntoIterator<Item = usize>) {
    for number in numbers {
        let path = dir.path().join(format!("frames/{camera}/shot2_{number}_v1.png"));
        write_photo(&path, &Photo::filled(SIZE.0, SIZE.1, [number as u8; 3])).unwrap();
    }
}

fn add_video(dir: &TempDir, path: &str, encoding: &str) {
    let path = dir.path().join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let arguments =
        format!("-v error -f lavfi -i testsrc2=s=64x48:r=10:d=6,hue=H=n -threads 1 {encoding}");
    assert!(
        Command::new("ffmpeg")
            .args(arguments.split_whitespace())
            .arg(path)
            .status()
            .unwrap()
            .success()
    );
}

fn open(dir: &Path, options: &TakeOptions) -> Result<Take, Failure> {
    Take::open(&Capture::open(dir, &InputOptions::default(), None)?, options)
}

fn refusal(dir: &TempDir) -> String {
    open(dir.path(), &TakeOptions::default()).unwrap_err().message
}

fn span(frames: &str) -> TakeOptions {
    TakeOptions { frames: Some(frames.parse().unwrap()), ..TakeOptions::default() }
}

#[test]
fn offsets_bring_cameras_into_step() {
    let dir = capture_with(&["a", "b"]);
    add_frames(&dir, "a", 1..12);
    add_frames(&dir, "b", 1..12);
    let options =
        TakeOptions { frame_offsets: vec!["B=3".parse().unwrap()], ..TakeOptions::default() };
    let take = open(dir.path(), &options).unwrap();
    assert_eq!((take.frames, take.warnings.len()), (1..9, 1));
    let levels =
        take.reels.iter().map(|reel| reel.reader().read_photo(8).unwrap().unwrap()[(0, 0)][0]);
    assert_eq!(levels.collect::<Vec<_>>(), [8, 11]);
}

#[test]
fn a_short_camera_or_a_gap_is_named_and_a_span_gets_past_it() {
    let dir = capture_with(&["a", "b", "c"]);
    add_frames(&dir, "a", 0..6);
    add_frames(&dir, "b", [0, 1, 2, 4]);
    add_frames(&dir, "c", 0..6);
    assert!(
        refusal(&dir)
            .starts_with("frames/b: camera b has frames 0 to 4, but camera a has frames 0 to 5")
    );
    assert!(
        open(dir.path(), &span("..5")).unwrap_err().message.contains("camera b has no frame 3")
    );
    assert!(open(dir.path(), &span("4..9")).unwrap_err().message.contains("all cameras have 0..5"));
    assert_eq!(open(dir.path(), &span("1..3")).unwrap().frames, 1..3);
}

#[test]
fn one_camera_needs_no_calibration_and_two_do() {
    let dir = capture_with(&[]);
    add_frames(&dir, "a", 4..7);
    for prior in ["priors/a.png", "priors/a/000006.png"] {
        write_mask(&dir.path().join(prior), &Mask::filled(SIZE.0, SIZE.1, 255)).unwrap();
    }
    let take = open(dir.path(), &TakeOptions::default()).unwrap();
    let has_prior =
        take.frames.map(|frame| take.reels[0].reader().read_view(frame).unwrap().prior.is_some());
    assert_eq!(has_prior.collect::<Vec<_>>(), [true, false, true]);
    add_frames(&dir, "b", 4..7);
    assert!(refusal(&dir).contains("2 cameras and no calibration"));
}

#[test]
fn a_prior_of_small_values_marks_the_subject_unless_they_are_ids() {
    let dir = capture_with(&[]);
    add_frames(&dir, "a", 0..2);
    let prior = Mask::from_fn(SIZE.0, SIZE.1, |x, _| x.min(2) as u8);
    write_mask(&dir.path().join("priors/a.png"), &prior).unwrap();
    for (prior_ids, expected) in [(false, [0, 255, 255]), (true, [0, 1, 2])] {
        let take = open(dir.path(), &TakeOptions { prior_ids, ..TakeOptions::default() }).unwrap();
        let read = take.reels[0].reader().read_view(0).unwrap().prior.unwrap();
        assert_eq!(read.pixels()[..3], expected);
    }
}

#[test]
fn a_dark_plate_or_frame_has_as_many_bits_as_the_cameras_first_photo() {
    for (first_level, expected) in [(40_000, 3), (4_000, 62)] {
        let dir = capture_with(&[]);
        for (path, level) in
            [("frames/a/0", first_level), ("frames/a/1", 1_000), ("plates/a", 1_000)]
        {
            let path = dir.path().join(path).with_extension("png");
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            image::ImageBuffer::from_pixel(4, 3, image::Luma::<u16>([level])).save(path).unwrap();
        }
        let reel = &open(dir.path(), &TakeOptions::default()).unwrap().reels[0];
        let plate = reel.read_empty_stage().unwrap().plate.unwrap().colour;
        let frame = reel.reader().read_photo(1).unwrap().unwrap();
        assert_eq!([plate[(0, 0)], frame[(0, 0)]], [[expected; 3]; 2]);
    }
}

#[test]
fn videos_at_two_rates_are_refused_unless_their_lengths_say_otherwise() {
    let open_with = |encoding| {
        let dir = capture_with(&["a", "b"]);
        add_video(&dir, "videos/a.mp4", "");
        add_video(&dir, "videos/b.mp4", encoding);
        open(dir.path(), &span("..60"))
    };
    assert!(open_with("-r 20").unwrap_err().message.starts_with("videos/b.mp4: runs at 20.000"));
    assert_eq!(open_with("-r 20 -frames:v 60").unwrap().warnings.len(), 1);
}

#[test]
fn a_misnamed_plate_or_folder_of_priors_is_named() {
    let dir = capture_with(&["a"]);
    add_frames(&dir, "a", 0..2);
    for path in ["plates/A.png", "plates/left.png", "priors/a/0.png", "priors/cam_a/0.png"] {
        write_mask(&dir.path().join(path), &Mask::filled(SIZE.0, SIZE.1, 255)).unwrap();
    }
    let warnings = open(dir.path(), &TakeOptions::default()).unwrap().warnings;
    assert_eq!(
        warnings,
        ["not used, since no camera has that name: plates/left.png, priors/cam_a"]
    );
}

#[test]
fn seeking_gives_the_frames_that_reading_on_does() {
    for (path, encoding) in [
        ("videos/a.mp4", "-c:v libx264 -g 12 -bf 3 -x264-params open-gop=1"),
        ("videos/a.mkv", "-c:v libx264 -g 12 -vf setpts=N*N/20/TB"),
        ("videos/a.mts", "-c:v libx264 -g 12 -bf 2"),
        ("videos/a.avi", "-c:v mpeg4 -g 12 -bf 2"),
    ] {
        let dir = capture_with(&["a"]);
        add_video(&dir, path, encoding);
        let take = open(dir.path(), &TakeOptions::default()).unwrap();
        assert!(take.frames.len() >= 59, "{path}");
        let mut reader = take.reels[0].reader();
        let in_order: Vec<_> =
            take.frames.clone().map(|frame| reader.read_photo(frame).unwrap()).collect();
        assert!(in_order.windows(2).all(|pair| pair[0] != pair[1]), "{path}");
        let mut reader = take.reels[0].reader_of_every(7);
        for frame in [take.frames.end - 1, 36, 35, 3, 10, 24] {
            assert!(reader.read_photo(frame).unwrap() == in_order[frame], "{path} at {frame}");
        }
    }
}

#[test]
fn a_playlist_named_like_a_video_is_refused() {
    let dir = capture_with(&["a"]);
    add_video(&dir, "videos/other.mp4", "");
    fs::write(dir.path().join("videos/a.mp4"), "ffconcat version 1.0\nfile other.mp4\n").unwrap();
    assert!(refusal(&dir).starts_with("videos/a.mp4: is damaged, or is not a plain video file"));
}

#[test]
fn a_video_that_is_cut_short_fails_by_name() {
    let dir = capture_with(&["a"]);
    add_video(&dir, "videos/a.mp4", "-movflags +faststart");
    let path = dir.path().join("videos/a.mp4");
    let bytes = fs::read(&path).unwrap();
    fs::write(&path, &bytes[..bytes.len() * 2 / 3]).unwrap();
    let read_all = || {
        let take = open(dir.path(), &TakeOptions::default())?;
        let mut reader = take.reels[0].reader();
        take.frames.clone().try_for_each(|frame| reader.read_photo(frame).map(drop))
    };
    assert!(read_all().unwrap_err().message.starts_with("videos/a.mp4: is damaged"));
}

#[test]
fn written_videos_join_and_a_clip_gives_the_plate_its_noise() {
    let dir = capture_with(&["a"]);
    add_frames(&dir, "a", 0..2);
    let parts = [90, 110].map(|level| {
        let path = dir.path().join(format!("it's {level}.mp4"));
        let mut writer = VideoWriter::create(&path, SIZE, 25.0).unwrap();
        (0..3).for_each(|_| writer.write(&Photo::filled(SIZE.0, SIZE.1, [level; 3])).unwrap());
        writer.finish().unwrap();
        path
    });
    fs::create_dir(dir.path().join("plate-videos")).unwrap();
    join_videos(&parts, &dir.path().join("plate-videos/a.mp4")).unwrap();
    let take = open(dir.path(), &TakeOptions::default()).unwrap();
    let plate = take.reels[0].read_empty_stage().unwrap().plate.unwrap();
    assert!(
        plate.colour[(9, 9)][1].abs_diff(100) <= 2
            && (plate.noise.unwrap()[(9, 9)] - 10.0).abs() <= 1.5
    );
}
