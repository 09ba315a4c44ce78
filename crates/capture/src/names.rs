//! Names of files and cameras, compared as people mean them. Paths use `/` on every system.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

use hullcut_spec::layout::IMAGE_EXTENSIONS;
use unicode_normalization::UnicodeNormalization;

use crate::pixels::UNREAD_EXTENSIONS;

/// What two spellings of a name share: macOS decomposes accents, and Windows ignores case.
pub(crate) fn key(name: &str) -> String {
    name.nfc().flat_map(char::to_lowercase).collect()
}

pub(crate) fn base_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// Empty for a path of one part.
pub(crate) fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(crate) fn is_below(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

/// The names in a path from any system, without its drive and its `.` and `..`.
pub(crate) fn tidy(path: &str) -> String {
    let is_name = |part: &&str| !matches!(*part, "" | "." | "..") && !part.ends_with(':');
    path.split(['/', '\\']).filter(is_name).collect::<Vec<_>>().join("/")
}

/// In lower case, and empty if there is none.
pub(crate) fn extension(path: &str) -> String {
    base_name(path).rsplit_once('.').map_or("", |(_, extension)| extension).to_ascii_lowercase()
}

pub(crate) fn without_extension(path: &str) -> &str {
    match base_name(path).rsplit_once('.') {
        Some((_, extension)) => &path[..path.len() - extension.len() - 1],
        None => path,
    }
}

/// Leaves a name such as `1305031102.17` or `take.2` whole.
pub(crate) fn without_image_extension(path: &str) -> &str {
    let extension = extension(path);
    let is_image = [&IMAGE_EXTENSIONS[..], &UNREAD_EXTENSIONS].concat().contains(&&*extension);
    if is_image { without_extension(path) } else { path }
}

/// Whether `path`, joined to a folder, stays inside it on every system.
pub(crate) fn stays_inside(path: &str) -> bool {
    let has_drive = path.as_bytes().get(1) == Some(&b':');
    !has_drive
        && !path.contains(|letter: char| letter == '\\' || letter.is_control())
        && path.split('/').all(|part| !matches!(part, "" | "." | ".."))
}

/// Orders `2` before `10`, whatever the padding.
pub(crate) fn natural_order(left: &str, right: &str) -> Ordering {
    fn runs(name: &str) -> impl Iterator<Item = (usize, &[u8])> {
        name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).map(|run| {
            let zeros = run.iter().take_while(|&&byte| byte == b'0').count();
            let length = if run[0].is_ascii_digit() { run.len() - zeros } else { usize::MAX };
            (length, &run[zeros..])
        })
    }
    runs(left).cmp(runs(right)).then_with(|| left.cmp(right))
}

/// The first few names, for a message.
pub(crate) fn list_a_few(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 5;
    let shown: Vec<&str> = names.iter().take(SHOWN).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

pub(crate) fn unclaimed_warning(files: &[impl AsRef<str>]) -> Option<String> {
    (!files.is_empty())
        .then(|| format!("not used, since no camera has that name: {}", list_a_few(files)))
}

/// "camera a", or "cameras a, b".
pub(crate) fn cameras(names: &[&str]) -> String {
    format!("camera{} {}", if names.len() > 1 { "s" } else { "" }, list_a_few(names))
}

/// For each name, the index of the other name that means the same camera.
///
/// If no two are equal, a looser rule may pair `cam_01` with `hd_cam01` or with `01`, but only if it
/// leaves no doubt and nobody over on the shorter side.
pub(crate) fn pair(names: &[&str], others: &[&str]) -> Vec<Option<usize>> {
    let by_key: HashMap<String, usize> = others.iter().map(|other| key(other)).zip(0..).collect();
    let equal: Vec<_> = names.iter().map(|name| by_key.get(&key(name)).copied()).collect();
    if equal.iter().any(Option::is_some) {
        return equal;
    }
    let bare = |name: &&str| key(name).replace(|letter: char| !letter.is_alphanumeric(), "");
    let ends_alike = |name: &str, other: &str| {
        let splits_a_number = |start: &str| start.ends_with(is_digit) && name.starts_with(is_digit);
        other.strip_suffix(name).is_some_and(|start| !splits_a_number(start))
    };
    let last_number = |name: &&str| {
        let digits = name.rsplit(|letter| !is_digit(letter)).find(|run| !run.is_empty());
        digits.map_or(String::new(), |digits| format!("#{}", digits.trim_start_matches('0')))
    };
    (pair_loosely(names, others, bare, ends_alike))
        .or_else(|| pair_loosely(names, others, last_number, str::eq))
        .unwrap_or(equal)
}

fn pair_loosely(
    names: &[&str],
    others: &[&str],
    reduce: impl Fn(&&str) -> String,
    is_same: impl Fn(&str, &str) -> bool,
) -> Option<Vec<Option<usize>>> {
    let others: Vec<String> = others.iter().map(&reduce).collect();
    let (mut partners, mut taken) = (Vec::new(), HashSet::new());
    for name in names.iter().map(&reduce) {
        let mut alike =
            (0..others.len()).filter(|&at| !name.is_empty() && is_same(&name, &others[at]));
        let partner = alike.next();
        if alike.next().is_some() || partner.is_some_and(|partner| !taken.insert(partner)) {
            return None;
        }
        partners.push(partner);
    }
    (taken.len() == names.len().min(others.len())).then_some(partners)
}

fn is_digit(letter: char) -> bool {
    letter.is_ascii_digit()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_sort_by_value_whatever_their_padding() {
        let mut names = ["f10.png", "f9.png", "f0011.png", "f0.png", "e20.png"];
        names.sort_by(|left, right| natural_order(left, right));
        assert_eq!(names, ["e20.png", "f0.png", "f9.png", "f10.png", "f0011.png"]);
    }

    #[test]
    fn names_are_paired_loosely_only_when_that_leaves_no_doubt() {
        assert_eq!(pair(&["A", "B"], &["vid-camB", "vid-camA"]), [Some(1), Some(0)]);
        assert_eq!(pair(&["00_01", "01_01"], &["hd_00_01"]), [Some(0), None]);
        assert_eq!(pair(&["int_cam1_img", "int_cam2_img"], &["c02", "c01"]), [Some(1), Some(0)]);
        assert_eq!(pair(&["1", "11"], &["cam11", "cam1"]), [Some(1), Some(0)]);
        assert_eq!(pair(&["cam_0", "cam_1"], &["cam1", "cam2"]), [None, None]);
    }

    #[test]
    fn case_and_composition_do_not_tell_names_apart() {
        assert_eq!(key("Came\u{301}ra 1"), key("CAMÉRA 1"));
    }

    #[test]
    fn paths_that_leave_their_folder_are_told_from_those_that_stay() {
        for path in ["../a", "/a", "a/../../b", "C:/a", "a\\b", "", "a//b", "a\nb"] {
            assert!(!stays_inside(path), "{path:?}");
        }
        assert!(stays_inside("cam 1/é..png"));
    }
}
