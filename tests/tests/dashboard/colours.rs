//! An object has one colour, in the previews and in the dashboard.

use hullcut_capture::{Capture, PreviewTile, contact_sheet};
use hullcut_scene::{Mask, Photo};
use hullcut_tests::desk::Desk;
use hullcut_tests::{Browser, Served};

#[test]
fn every_id_is_outlined_in_the_previews_colour() {
    let desk = Desk::with_capture();
    let served = Served::start(&desk, "");
    let browser = Browser::open(&served.client(served.new_key().unwrap()));
    let shown = browser.evaluate(
        "import('/assets/js/review/overlay.js').then(({objectColour}) =>
            Array.from({length: 254}, (_, index) => objectColour(index + 1)))",
    );

    let capture = Capture::open(&desk.path("capture"), &Default::default(), None).unwrap();
    let mut view = capture.sources[0].read_view().unwrap();
    let (width, height) = view.camera.size();
    view.photo = Some(Photo::filled(width, height, [0; 3]));
    for id in 1..=254 {
        let mask = Mask::from_fn(width, height, |x, _| if x < width / 2 { id } else { 0 });
        let sheet = contact_sheet(&[PreviewTile::new(&view, &mask, false)]);
        // Along this row, only the outline has a strong colour.
        let [red, green, blue] =
            sheet.row(height / 2).iter().max_by_key(|rgb| rgb.iter().max()).unwrap();
        assert_eq!(shown[usize::from(id - 1)], format!("#{red:02x}{green:02x}{blue:02x}"), "{id}");
    }
}
