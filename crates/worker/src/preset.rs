//! Laying a capture over its preset's files.

use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use hullcut_spec::layout::{self, CORRECTION_FOLDERS, PLATE_FOLDERS};

/// Whether a preset lends the file at `path`. What belongs to one shot is never lent, so a whole
/// capture can be a preset.
pub(crate) fn is_lent(path: &str) -> bool {
    let top = path.split('/').next().unwrap_or(path);
    !layout::is_recording_folder(top)
        && !layout::is_one_of(top, &CORRECTION_FOLDERS)
        && !layout::is_image_or_video(top)
}

/// Makes `dir` a folder of links to what is in the capture, and to what only the preset has.
pub(crate) fn overlay(capture_dir: &Path, preset_dir: &Path, dir: PathBuf) -> io::Result<PathBuf> {
    std::fs::create_dir(&dir)?;
    let mut own_names = Vec::new();
    for entry in std::fs::read_dir(capture_dir)? {
        let entry = entry?;
        symlink(entry.path(), dir.join(entry.file_name()))?;
        own_names.push(entry.file_name().to_string_lossy().to_lowercase());
    }
    // A clip of the stage is preferred to a photo, so a lent one would overrule the capture's own.
    let is_plates = |name: &String| layout::is_one_of(name, &PLATE_FOLDERS);
    let has_plates = own_names.iter().any(is_plates);
    for entry in std::fs::read_dir(preset_dir)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let is_replaced = own_names.contains(&name) || has_plates && is_plates(&name);
        if is_lent(&name) && !is_replaced {
            symlink(entry.path(), dir.join(entry.file_name()))?;
        }
    }
    Ok(dir)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The names that a capture with `own` is given by a preset with `offered`.
    fn lent(own: &[&str], offered: &[&str]) -> Vec<String> {
        let dir = tempfile::tempdir().unwrap();
        let [capture, preset] = ["capture", "preset"].map(|name| dir.path().join(name));
        for (parent, names) in [(&capture, own), (&preset, offered)] {
            names.iter().for_each(|name| std::fs::create_dir_all(parent.join(name)).unwrap());
        }
        let both = overlay(&capture, &preset, dir.path().join("both")).unwrap();
        let links = both.read_dir().unwrap().map(Result::unwrap);
        let lent = links.filter(|link| link.path().read_link().unwrap().starts_with(&preset));
        lent.map(|link| link.file_name().into_string().unwrap()).collect()
    }

    #[test]
    fn nothing_of_the_presets_own_shot_is_lent() {
        let offered = ["rig.json", "Photos", "hdImgs", "hdVideos", "images_2", "Hints", "cam1.JPG"];
        assert_eq!(lent(&["rgb"], &offered), ["rig.json"]);
    }

    #[test]
    fn a_captures_own_plates_are_not_overruled() {
        assert_eq!(lent(&["frames"], &["plate-videos"]), ["plate-videos"]);
        assert_eq!(lent(&["frames", "Plates"], &["plates", "plate-videos"]), [""; 0]);
    }
}
