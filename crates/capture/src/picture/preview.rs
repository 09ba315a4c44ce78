//! The contact sheet: every view, small, with the subject outlined.

use hullcut_scene::{DepthMap, Mask, Photo, Rgb, View};

use super::canvas::{Canvas, LETTER_WIDTH_PX, PAPER, TEXT};
use crate::pixels::resized;

/// Large enough to judge an outline by, and small enough that the sheet costs little to encode.
const TILE_SIDE_PX: usize = 320;
/// With many views, tiles shrink so that the sheet still opens at once.
const SHEET_SIDE_PX: usize = 4096;
const CAPTION_HEIGHT_PX: usize = 19;
const GAP_PX: usize = 4;
const SUSPECT: Rgb = [200, 30, 30];
/// For object ids 1, 2, …, and round again. A mask's 255 takes the first. The dashboard uses the same.
const OUTLINES: [Rgb; 8] = [
    [23, 230, 255],
    [255, 95, 210],
    [166, 240, 46],
    [165, 139, 255],
    [255, 107, 74],
    [255, 240, 77],
    [61, 139, 255],
    [47, 230, 160],
];

/// One view of the sheet. It keeps only a small picture, so thousands fit in memory.
#[derive(Clone, Debug)]
pub struct PreviewTile {
    pub caption: String,
    pub suspect: bool,
    picture: Photo,
}

impl PreviewTile {
    /// `mask` may be at any scale, and may hold object ids.
    pub fn new(view: &View, mask: &Mask, suspect: bool) -> Self {
        let factor = view.camera.width.max(view.camera.height).div_ceil(TILE_SIDE_PX);
        let photo = match (&view.photo, &view.depth) {
            (Some(photo), _) => photo.reduced(factor),
            (None, Some(depth)) => shaded_depth(&depth.subsampled(factor)),
            (None, None) => Photo::filled(1, 1, PAPER),
        };
        let ((width, height), ids) = (photo.size(), resized(mask, photo.size()));
        let picture = Photo::from_fn(width, height, |x, y| {
            let (left, right) = (x.saturating_sub(1), (x + 1).min(width - 1));
            let (above, below) = (y.saturating_sub(1), (y + 1).min(height - 1));
            let beside = [(left, y), (right, y), (x, above), (x, below)].map(|at| ids[at]);
            // The line lies just outside its object, so that thin parts stay visible.
            match (ids[(x, y)], beside.into_iter().fold(0, u8::max)) {
                (own, other) if other > own => outline_colour(other),
                (0, _) => photo[(x, y)].map(|level| level / 2 + level / 8),
                _ => photo[(x, y)],
            }
        });
        Self { caption: view.camera.name.clone(), suspect, picture }
    }
}

fn outline_colour(id: u8) -> Rgb {
    OUTLINES[usize::from(id - 1) % 254 % OUTLINES.len()]
}

/// Near is light and far is dark; no reading is dark blue.
pub fn shaded_depth(depth: &DepthMap) -> Photo {
    let readings = || depth.pixels().iter().copied().filter(|&z| z > 0.0);
    let (near, far) = (readings().fold(f32::MAX, f32::min), readings().fold(0.0, f32::max));
    depth.map(|&z| match z > 0.0 {
        true => [(255.0 - 200.0 * (z - near) / (far - near).max(f32::MIN_POSITIVE)) as u8; 3],
        false => [0, 0, 48],
    })
}

/// The tiles in a grid, each above its caption. A suspect view is framed in red.
pub fn contact_sheet(tiles: &[PreviewTile]) -> Photo {
    let across = tiles.len().isqrt() + 1;
    let factor = (across * TILE_SIDE_PX).div_ceil(SHEET_SIDE_PX);
    let pictures: Vec<Photo> = tiles.iter().map(|tile| tile.picture.reduced(factor)).collect();
    let largest = |side: fn(&Photo) -> usize| pictures.iter().map(side).max().unwrap_or(1);
    let (width, height) = (largest(Photo::width), largest(Photo::height));
    let cell = (width + 2 * GAP_PX, height + GAP_PX + CAPTION_HEIGHT_PX);
    let screen_shaped =
        (1.5 * (tiles.len() * cell.1) as f32 / cell.0 as f32).sqrt().ceil() as usize;
    let rows = tiles.len().div_ceil(screen_shaped.max(1)).max(1);
    let columns = tiles.len().div_ceil(rows).max(1);

    let mut sheet = Photo::filled(columns * cell.0, rows * cell.1, PAPER);
    for (index, (tile, picture)) in tiles.iter().zip(&pictures).enumerate() {
        let paper = if tile.suspect { SUSPECT } else { PAPER };
        let mut card = Canvas(Photo::filled(cell.0, cell.1, paper));
        let margin = (cell.0 - picture.width()) / 2;
        card.0.paste(picture, margin, GAP_PX + (height - picture.height()) / 2);
        let caption = format!("{}{}", tile.caption, if tile.suspect { " (suspect)" } else { "" });
        // Names tend to differ at their ends, so a long one loses its start.
        let excess = caption.chars().count().saturating_sub(width / LETTER_WIDTH_PX);
        let caption: String = caption.chars().skip(excess).collect();
        card.text(&caption, (GAP_PX as i32, (height + GAP_PX + 3) as i32), TEXT);
        sheet.paste(&card.0, index % columns * cell.0, index / columns * cell.1);
    }
    sheet
}
