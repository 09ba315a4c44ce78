//! A view, or a window of it, at the size that one stage works at.

use std::borrow::Cow;

use hullcut_scene::{Camera, Mask, Photo, Raster, Rect, View, median};

use crate::colour::Palette;
use crate::cues::{Cue, Cues, Detail, Outline};
use crate::cut::{Band, Contrast, Pixel};
use crate::space::Samples;

/// Enough to separate subject from background in one view, and few enough to bin at speed.
const PALETTE_BINS: usize = 64;

/// A photo whose middle level is below this is brightened towards it, by a gamma no lower than this.
const WELL_LIT_LEVEL: f32 = 130.0;
const LEAST_GAMMA: f32 = 0.55;
/// The views are brought to agree at this many pixels for the window round the subject.
const CLOSE_AREA_PX: usize = 70_000;

/// A drop of this many log-odds between neighbours is an outline, whatever their colours.
const CUE_STEP: f32 = 1.0;

pub(crate) struct Canvas {
    pub(crate) view: View,
    /// The photo, or what stands in for it.
    pub(crate) photo: Photo,
    pub(crate) palette: Palette,
    pub(crate) bins: Raster<u8>,
    /// The cues' log-odds of subject.
    pub(crate) evidence: Raster<f32>,
}

impl Canvas {
    pub(crate) fn new(view: View, cues: &Cues, detail: Detail) -> Self {
        let evidence = cues.weigh_pixels(&view, detail);
        let photo = brightened(picture_of(&view).into_owned());
        let palette = Palette::fit(photo.pixels(), PALETTE_BINS);
        Self { view, bins: palette.bins_of_photo(&photo), photo, palette, evidence }
    }

    /// The window of a view that shows `surroundings`.
    pub(crate) fn close(
        view: &View,
        surroundings: &Samples,
        cues: &Cues,
        outline: Option<&Outline>,
    ) -> Self {
        let window = surroundings.window_in(&view.camera).unwrap_or(view.camera.bounds());
        let mut canvas = Self::new(framed(view, window, CLOSE_AREA_PX), cues, Detail::Close);
        outline.into_iter().for_each(|outline| canvas.hear(outline));
        canvas
    }

    /// The mean [`Contrast::share`] across a mask's outline, or 0 where the cues place it; 1 if it has none.
    pub(crate) fn outline_cost(&self, mask: &Mask) -> f32 {
        let contrast = Contrast::new(&self.photo, &Band::of(mask, |_| true));
        let cost = |a: Pixel, b: Pixel| {
            if self.evidence[a] > self.evidence[b] + CUE_STEP { 0.0 } else { contrast.share(a, b) }
        };
        let rim = mask.zip_map(&mask.least_of_neighbours(), |&own, &least| own != 0 && least == 0);
        let inner = Band::of(&rim, |&is_rim| is_rim);
        let beside = |(x, y): Pixel| {
            [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)]
                .map(|other| ((x, y), other))
        };
        let crossings = inner
            .pixels()
            .flat_map(beside)
            .filter(|&(_, (x, y))| mask.bounds().contains(x, y) && mask[(x, y)] == 0);
        let (sum, count) =
            crossings.fold((1.0, 1.0), |(sum, count), (a, b)| (sum + cost(a, b), count + 1.0));
        sum / count
    }

    pub(crate) fn camera(&self) -> &Camera {
        &self.view.camera
    }

    /// Takes in a cue that was found later than the others.
    pub(crate) fn hear(&mut self, cue: &dyn Cue) {
        cue.weigh_pixels(&self.view, &mut self.evidence);
    }
}

/// `window` of the view, reduced to about `area_px` pixels or fewer.
pub(crate) fn framed(view: &View, window: Rect, area_px: usize) -> View {
    let factor = window.reduction_to(area_px);
    if window == view.camera.bounds() {
        return view.reduced(factor);
    }
    view.cropped(window).reduced(factor)
}

/// The camera of a [`framed`] view.
pub(crate) fn framed_camera(camera: &Camera, window: Rect, area_px: usize) -> Camera {
    camera.cropped(window).reduced(window.reduction_to(area_px))
}

/// A dark photo with its shadows lifted, so that a dark subject shows against a dark ground.
pub(crate) fn brightened(mut photo: Photo) -> Photo {
    let step = photo.pixels().len() / 4096 + 1;
    let levels =
        photo.pixels().iter().step_by(step).map(|rgb| f32::from(rgb[0].max(rgb[1]).max(rgb[2])));
    let middle = median(levels).unwrap_or(0.0).clamp(1.0, WELL_LIT_LEVEL);
    let gamma = ((WELL_LIT_LEVEL / 255.0).ln() / (middle / 255.0).ln()).max(LEAST_GAMMA);
    if gamma < 1.0 {
        let lifted: [u8; 256] =
            std::array::from_fn(|level| (255.0 * (level as f32 / 255.0).powf(gamma)).round() as u8);
        photo
            .pixels_mut()
            .as_flattened_mut()
            .iter_mut()
            .for_each(|level| *level = lifted[usize::from(*level)]);
    }
    photo
}

/// The photo or, for a range camera, its depth as shades of grey, so that depth steps act as edges and
/// depth histograms as colour models.
pub(crate) fn picture_of(view: &View) -> Cow<'_, Photo> {
    /// Grey levels per e-fold of distance: a step of 2 % is a clear edge.
    const LEVELS_PER_LOG_DEPTH: f32 = 200.0;
    if let Some(photo) = &view.photo {
        return Cow::Borrowed(photo);
    }
    let Some(depth) = &view.depth else {
        return Cow::Owned(Photo::filled(view.camera.width, view.camera.height, [0; 3]));
    };
    let readings = depth.pixels().iter().copied().filter(|&z| z > 0.0);
    let middle = median(readings).unwrap_or(1.0);
    let level = |z: f32| (140.0 - LEVELS_PER_LOG_DEPTH * (z / middle).ln()).max(30.0) as u8;
    Cow::Owned(depth.map(|&z| [if z > 0.0 { level(z) } else { 0 }; 3]))
}
