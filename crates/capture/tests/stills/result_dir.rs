use std::fs;
use std::path::Path;

use hullcut_capture::{MANIFEST, ResultDir, read_mask};
use hullcut_scene::Mask;
use hullcut_spec::Failure;

use crate::{Studio, assert_mentions, files_below};

fn begin_with(
    out_dir: &Path,
    studio: &Studio,
    cameras: &[&str],
    level: u8,
) -> Result<ResultDir, Failure> {
    let result = ResultDir::begin(out_dir, studio.0.path())?;
    cameras
        .iter()
        .try_for_each(|camera| result.write_mask(camera, None, &Mask::filled(3, 2, level)))?;
    Ok(result)
}

#[test]
fn a_failed_run_leaves_nothing_and_keeps_the_earlier_result() {
    let (studio, parent) = (Studio::bare("rig_json"), tempfile::tempdir().unwrap());
    let out_dir = parent.path().join("new/result");
    drop(begin_with(&out_dir, &studio, &["a"], 1).unwrap());
    assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 0);

    begin_with(&out_dir, &studio, &["a"], 1).unwrap().commit_part().unwrap();
    drop(begin_with(&out_dir, &studio, &["a", "b"], 2).unwrap());
    assert_eq!(files_below(&out_dir), [MANIFEST, "masks/a.png"]);
    assert_eq!(read_mask(&out_dir.join("masks/a.png")), Ok(Mask::filled(3, 2, 1)));
}

#[test]
fn a_rerun_removes_its_stale_masks_and_nobody_elses_files() {
    let (studio, out) = (Studio::bare("rig_json"), tempfile::tempdir().unwrap());
    begin_with(out.path(), &studio, &["a", "b", "rig/c"], 1).unwrap().commit_part().unwrap();
    fs::write(out.path().join("masks/mine.png"), "mine").unwrap();
    begin_with(out.path(), &studio, &["a"], 2).unwrap().commit_part().unwrap();
    assert_eq!(files_below(out.path()), [MANIFEST, "masks/a.png", "masks/mine.png"]);
    assert!(!out.path().join("masks/rig").exists());
    assert_eq!(read_mask(&out.path().join("masks/a.png")), Ok(Mask::filled(3, 2, 2)));

    let refusal = begin_with(out.path(), &studio, &["mine"], 3).unwrap_err().message;
    assert_mentions(&refusal, &["mine.png", "not written by hullcut"]);
    assert_eq!(fs::read(out.path().join("masks/mine.png")).unwrap(), b"mine");
}

#[test]
fn the_manifest_lists_each_file_once_in_order_and_the_report_last() {
    let (studio, out) = (Studio::bare("rig_json"), tempfile::tempdir().unwrap());
    begin_with(out.path(), &studio, &["a", "stale"], 1).unwrap().commit_part().unwrap();
    let result = begin_with(out.path(), &studio, &["b", "a", "b"], 1).unwrap();
    ["report.json", "samples.ply"].iter().for_each(|path| result.write(path, b"").unwrap());
    result.commit_part().unwrap();
    let manifest = fs::read_to_string(out.path().join(MANIFEST)).unwrap();
    assert_eq!(manifest, "masks/a.png\nmasks/b.png\nsamples.ply\nreport.json\n");
}

#[test]
fn two_runs_cannot_share_a_folder() {
    let (studio, out) = (Studio::bare("rig_json"), tempfile::tempdir().unwrap());
    let first = begin_with(out.path(), &studio, &["a"], 1).unwrap();
    assert_mentions(
        &begin_with(out.path(), &studio, &[], 1).unwrap_err().message,
        &["another run"],
    );
    first.commit_part().unwrap();
    assert_eq!(files_below(out.path()), [MANIFEST, "masks/a.png"]);
}

#[cfg(unix)]
#[test]
fn nothing_is_written_into_the_capture() {
    let (studio, out) = (Studio::bare("rig_json"), tempfile::tempdir().unwrap());
    std::os::unix::fs::symlink(studio.0.path(), out.path().join("masks")).unwrap();
    for out_dir in [
        studio.path(""),
        studio.path("gone/../result"),
        out.path().join("masks/new"),
        out.path().to_owned(),
    ] {
        assert_mentions(
            &begin_with(&out_dir, &studio, &["a"], 1).unwrap_err().message,
            &["inside the capture"],
        );
    }
    assert_eq!(fs::read_dir(studio.0.path()).unwrap().count(), 1);
}
