//! What an operator does, from signing in to correcting a mask.

use std::fs;

use hullcut_tests::{Browser, Stack, files_below, keys, wait_for, wait_until};
use serde_json::json;

const SMALL: &str = "--views 6 --width 240 --height 180";
/// It must stay text on every page.
const AWKWARD_NAME: &str = "Zoë's <img src=x> & #2 100%";
const SHOWN_PHOTO: &str = ".pane:not([hidden])[aria-busy=false]";

fn open_job_id(browser: &Browser) -> String {
    let path = browser.evaluate("location.hash.split('?')[0]");
    path.as_str().unwrap().strip_prefix("#/jobs/").unwrap().to_owned()
}

/// Where a pixel of the viewer's photo is in the window.
fn on_screen(browser: &Browser, x: u32, y: u32) -> [f64; 2] {
    let point = browser.evaluate(&format!(
        "new DOMPoint({x} + 0.5, {y} + 0.5)
            .matrixTransform(document.querySelector('{SHOWN_PHOTO} > svg').getScreenCTM()).toJSON()"
    ));
    ["x", "y"].map(|axis| point[axis].as_f64().unwrap())
}

fn mask_of(png: &[u8]) -> image::GrayImage {
    image::load_from_memory(png).unwrap().into_luma8()
}

#[test]
fn a_batch_is_submitted_followed_and_reviewed_and_one_stroke_corrects_other_views() {
    let stack = Stack::start();
    stack.run(&format!("sample captures/first {SMALL}"));
    stack.run(&format!("sample captures/second {SMALL} --seed 1"));
    let capture_dir = stack.path("captures").join(AWKWARD_NAME);
    fs::rename(stack.path("captures/second"), &capture_dir).unwrap();
    let capture_before = files_below(&capture_dir);
    let _worker = stack.start_worker();

    let browser = Browser::open(&stack.client);
    browser.type_into("[name=key]", &format!("wrong{}", keys::ENTER));
    browser.wait_for_text("[role=alert]", "unknown or revoked");
    browser.press(&format!("{}{}", stack.client.key, keys::ENTER));
    browser.wait_for_text("button", "Try the sample capture");
    assert_eq!(browser.evaluate("document.cookie"), "");
    browser.take_errors();

    browser.click("a", "New job");
    browser.click(".folders button", "file://");
    browser.click(".folders label", "first");
    browser.click(".folders label", AWKWARD_NAME);
    browser.wait_for_text(".chosen article:nth-child(2) .findings", "6 at 240 × 180");
    browser.type_into("[data-option=method] select", "em");
    browser.click("[data-option=export] label", "colmap");
    browser.click("button", "Submit 2 captures");
    browser.wait_for_text(".page-header .state", "Succeeded");
    browser.wait_for_text("tbody tr:nth-child(2)", "6 views");
    wait_until("both reviews to be made unasked", || {
        stack.client.list("/v1/jobs?kind=review&state=succeeded").len() == 2
    });

    browser.click(".row-link", AWKWARD_NAME);
    browser.wait_for(".tile:nth-child(6) .subject");
    assert_eq!(browser.texts("h1"), [AWKWARD_NAME]);
    let first = open_job_id(&browser);
    assert_eq!(stack.client.job(&first)["options"], json!({"method": "em", "export": ["colmap"]}));
    browser.click("button", "Rig order");
    browser.click(".tile", "cam0");
    browser.press(&format!("{}2", keys::RIGHT));
    browser.wait_for_text(".toolbar strong", "cam1");
    browser.wait_for(&format!("[data-mode=tint] {SHOWN_PHOTO} .subject"));

    // Paint out the figure's shins and feet, with the widest brush.
    let masks_before = stack.client.files(&first, "masks/");
    let mask = mask_of(&masks_before["masks/cam1.png"]);
    let subject = || mask.enumerate_pixels().filter(|pixel| pixel.2[0] != 0);
    let row = subject().map(|pixel| pixel.1).max().unwrap() - 12;
    let columns = || subject().filter(|pixel| pixel.1 == row).map(|pixel| pixel.0);
    let (left, right) = (columns().min().unwrap() - 4, columns().max().unwrap() + 4);
    browser.press(&format!("b{}", "]".repeat(25)));
    browser.drag(on_screen(&browser, left, row), on_screen(&browser, right, row));
    browser.click("button", "Rerun with the strokes");
    browser.wait_for_text(".tile .pane-label", "Before");

    let second = stack.client.job(&open_job_id(&browser));
    assert_eq!(second["parent_id"], first);
    let stroke = &second["options"]["strokes"][0];
    assert_eq!((&stroke["camera"], &stroke["label"]), (&json!("cam1"), &json!("background")));
    for (axis, painted) in [left, row].into_iter().enumerate() {
        let stored = stroke["points"][0][axis].as_f64().unwrap();
        assert!((stored - f64::from(painted)).abs() < 0.4, "{painted} was stored as {stored}");
    }
    let masks_after = stack.client.files(second["id"].as_str().unwrap(), "masks/");
    let lost_px = |camera: &str| {
        let path = format!("masks/{camera}.png");
        let (before, after) = (mask_of(&masks_before[&path]), mask_of(&masks_after[&path]));
        before.iter().zip(after.iter()).filter(|(before, after)| before > after).count()
    };
    let shown_as_changed = browser.texts(".tile[data-changed] .truncate");
    let others = shown_as_changed.iter().filter(|&camera| camera != "cam1" && lost_px(camera) > 20);
    assert!(others.count() >= 3, "{shown_as_changed:?}");
    assert_eq!(files_below(&capture_dir), capture_before);

    // The batch lists the first job, so the way from there to the fix must show.
    browser.go(&format!("/#/jobs/{first}"));
    browser.click(".page-header a", "Has a newer rerun");
    wait_until("the rerun to open", || second["id"] == open_job_id(&browser));
    browser.go(&format!("/#/batches/{}", stack.client.job(&first)["batch_id"].as_str().unwrap()));
    browser.wait_for_text("a[href^='/v1/batches/'][href$='/archive']:not([hidden])", "Download");
    assert_eq!(browser.take_errors(), [""; 0]);

    browser.click("[aria-label='Sign out']", "");
    browser.wait_for("[name=key]");
}

#[test]
fn the_sample_an_uploaded_take_and_a_failure_are_each_followed_to_their_end() {
    let stack = Stack::start();
    let browser = Browser::signed_in(&stack.client);

    browser.click("button", "Try the sample capture");
    browser.wait_for_text("main", "Waiting for a worker");
    browser.wait_for_text(".load", "No workers");
    browser.click("button", "Cancel");
    browser.wait_for_text(".notice", "was cancelled");
    let _worker = stack.start_worker();
    browser.click("button", "Retry");
    browser.wait_for(".tile .subject");

    stack.run("sample take --views 4 --width 160 --height 120 --frames 27");
    browser.click("a", "New job");
    browser.type_into("[type=file]", stack.path("take").to_str().unwrap());
    browser.wait_for_text(".findings", "27 frames");
    browser.type_into("[data-option=method] select", "em");
    browser.click("button", "Submit 1 capture");
    browser.wait_for_text(".timeline .legend", "Object 1");
    browser.press(&[keys::RIGHT, keys::ENTER, &keys::DOWN.repeat(26)].concat());
    browser.wait_for(&format!("{SHOWN_PHOTO} image[href*='/26/photos/']"));
    browser.press(&["s", keys::ENTER, keys::ESCAPE].concat());
    browser.wait_for(".tile img[src*='/26/thumbnails/']");
    browser.click("button", "Rerun with the strokes");
    let rerun = wait_for("the rerun", || {
        stack.client.list("/v1/jobs").into_iter().find(|job| !job["parent_id"].is_null())
    });
    assert_eq!(rerun["options"]["strokes"][0]["frame"], 26);

    stack.run(&format!("sample captures/damaged {SMALL}"));
    let photo = stack.path("captures/damaged/images/cam2.jpg");
    let whole = fs::read(&photo).unwrap();
    fs::write(&photo, &whole[..whole.len() / 2]).unwrap();
    let captures = [stack.url_of("captures/damaged")];
    let batch = json!({"captures": captures, "options": {"method": "em"}});
    browser.go(&format!("/#/batches/{}", stack.client.create("/v1/batches", batch)));
    browser.wait_for_text(".cause", "images/cam2.jpg");
    fs::write(&photo, whole).unwrap();
    browser.click("button", "Retry the failed");
    browser.wait_for_text(".page-header .state", "Succeeded");

    browser.click("nav a", "Jobs");
    browser.wait_for("tbody tr:nth-child(4)");
    browser.type_into("[name=capture]", &format!("sample://{}", keys::ENTER));
    browser.wait_for_text("tbody tr:only-child", "Sample still");
    browser.click("nav a", "Workers");
    browser.wait_for_text("tbody", env!("CARGO_PKG_VERSION"));
    assert_eq!(browser.take_errors(), [""; 0]);
}
