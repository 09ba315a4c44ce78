//! Storage in folders. The end-to-end tests cover S3.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use hullcut_spec::layout::{FRAME_FOLDERS, PHOTO_FOLDERS, VIDEO_FOLDERS};
use hullcut_store::{Listing, Location, Store, StoreConfig, StoreError};

/// A store inside the root `captures/`, which also has `outside/` beside it.
async fn studio(dir: &Path) -> (Store, [Location; 1]) {
    for folder in ["captures/day 1/take/images", "captures/day 1/notes", "outside/images"] {
        fs::create_dir_all(dir.join(folder)).unwrap();
    }
    symlink(dir.join("outside"), dir.join("captures/link")).unwrap();
    let store = Store::open(&StoreConfig::folder(dir.join("captures/store"))).await.unwrap();
    fs::create_dir_all(dir.join("captures/store/results/images")).unwrap();
    // As with `serve --captures .`, whose data folder lies in the root.
    fs::create_dir_all(dir.join("captures/hullcut-scratch-1/capture/images")).unwrap();
    (store, [Location::Folder(dir.join("captures"))])
}

#[tokio::test]
async fn only_folders_inside_a_root_and_outside_the_store_are_admitted() {
    let dir = tempfile::tempdir().unwrap();
    let (store, roots) = studio(dir.path()).await;
    let at = |path: &str| Location::Folder(dir.path().join(path));
    let admit = async |path| store.admit(&at(path), &roots).await;

    assert_eq!(admit("captures/day 1/take").await.unwrap(), at("captures/day 1/take"));
    assert_eq!(admit("captures/day%201/take").await.unwrap(), at("captures/day 1/take"));
    for path in ["captures/day 2", "captures/%2E%2E/outside", "captures/a%00"] {
        assert!(matches!(admit(path).await, Err(StoreError::NotFound(_))), "{path}");
    }
    for path in [
        "outside",
        "missing",
        "captures/link",
        "captures/store/results",
        "captures/hullcut-scratch-1/capture",
    ] {
        assert!(matches!(admit(path).await, Err(StoreError::NotAllowed(_))), "{path}");
    }
}

#[tokio::test]
async fn a_search_finds_captures_but_not_results_or_what_links_lead_to() {
    let dir = tempfile::tempdir().unwrap();
    let (store, roots) = studio(dir.path()).await;
    let found = store.find_captures(&roots[0], Some(&roots), 10).await.unwrap();
    assert_eq!(found, [roots[0].join("day 1/take")]);
}

#[tokio::test]
async fn a_write_that_is_cut_short_leaves_the_old_file() {
    let dir = tempfile::tempdir().unwrap();
    let store = Store::open(&StoreConfig::folder(dir.path())).await.unwrap();
    store.write(store.root(), "a/b", b"old".as_slice()).await.unwrap();

    let unreadable = tokio::fs::File::open(dir.path()).await.unwrap();
    let source = tokio::io::AsyncReadExt::chain(b"new".as_slice(), unreadable);
    assert!(matches!(store.write(store.root(), "a/b", source).await, Err(StoreError::Source(_))));
    assert_eq!(fs::read(dir.path().join("a/b")).unwrap(), b"old");
    assert_eq!(store.walk(store.root()).await.unwrap().len(), 1);
}

#[test]
fn every_layout_that_the_readers_know_counts_as_a_capture() {
    let is_capture = |folders: &[&str], files: &[&str]| {
        let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        Listing { folders: owned(folders), files: owned(files) }.is_capture()
    };
    for folder in [&PHOTO_FOLDERS[..], &FRAME_FOLDERS, &VIDEO_FOLDERS].concat() {
        assert!(is_capture(&[&folder.to_uppercase()], &[]), "{folder}");
    }
    assert!(is_capture(&[], &["a.PGM", "b.PGM", "cameras.bin"]));
    assert!(!is_capture(&["take 1"], &["._poster.jpg", "poster.jpg", "notes.txt"]));
    assert!(!is_capture(&["take 1"], &["transforms explained.pdf"]));
}
