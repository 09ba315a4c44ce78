//! Colour histograms, such as the subjects' one for all views (Djelouah et al. 2015, Eq. 21).

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use hullcut_engine::plate::SUBJECT_COLOUR_VOLUME;
use hullcut_scene::{Photo, Raster, Rgb, squared_distance};

use super::backdrop::Glance;
use super::silhouettes::{BodySet, Silhouettes};

/// Each way, in luma and the two chromas.
const BINS: usize = 32;
const ALL_BINS: usize = BINS.pow(3);
const COARSE_SIDE: usize = 8;
pub(super) const COARSE_BINS: usize = COARSE_SIDE.pow(3);
/// One surface keeps its 8-bit colour to within this distance, across it and through time.
const SAME_COLOUR: u32 = 28;
/// In 8-bit levels. Chroma is binned finely, and its rare extremes share the outer bins.
const LUMA_BIN: i32 = 8;
const CHROMA_BIN: i32 = 4;
/// The bounds of familiarity. A colour that was not seen may still be on a small part of a subject.
const LEAST_FAMILIARITY: f32 = 0.05;
const MOST_FAMILIARITY: f32 = 100.0;
/// A glance's pixel with these log-odds is wholly on the subject, and is no shadow.
const EXAMPLE_LOG_ODDS: f32 = 4.0;

/// A value for each bin of colour.
pub(super) struct ColourTable(Box<[f32; ALL_BINS]>);

/// For each colour, how many times more of it the subjects have than subjects in general.
pub(super) type SubjectColours = ColourTable;

impl ColourTable {
    pub(super) fn of_values(values: impl IntoIterator<Item = f32>) -> Self {
        let values: Vec<f32> =
            values.into_iter().chain(std::iter::repeat(0.0)).take(ALL_BINS).collect();
        Self(values.try_into().expect("there is one for each bin"))
    }

    pub(super) fn values(&self) -> &[f32] {
        &*self.0
    }

    /// The familiarity of the colours that differ plainly from their plates, where the bodies that cover
    /// them pass `test`.
    pub(super) fn of_hull(
        glances: &[Glance],
        silhouettes: &[Silhouettes],
        test: impl Fn(BodySet) -> bool + Copy,
    ) -> Self {
        let views = glances
            .iter()
            .zip(silhouettes)
            .filter_map(|(glance, silhouettes)| Some((glance.colour.as_ref()?, silhouettes)));
        Self::familiarity_of(views.flat_map(|(change, silhouettes)| {
            let pixels = change
                .photo
                .pixels()
                .iter()
                .zip(change.log_odds.pixels())
                .zip(silhouettes.covering.pixels());
            pixels.filter_map(move |((&colour, &log_odds), &covering)| {
                (test(covering) && log_odds > EXAMPLE_LOG_ODDS).then_some(colour)
            })
        }))
    }

    pub(super) fn familiarity_of(examples: impl Iterator<Item = Rgb>) -> Self {
        let mut counts = vec![0.0_f32; ALL_BINS];
        examples.for_each(|colour| counts[bin_of(colour)] += 1.0);
        for stride in [1, BINS, BINS * BINS] {
            let before = counts.clone();
            let neighbours = before.iter().zip(&before[2 * stride..]);
            counts[stride..]
                .iter_mut()
                .zip(neighbours)
                .for_each(|(count, (below, above))| *count += (below + above) / 2.0);
        }
        let bin_volume = (LUMA_BIN * CHROMA_BIN * CHROMA_BIN) as f32;
        let scale = SUBJECT_COLOUR_VOLUME / bin_volume / counts.iter().sum::<f32>().max(1.0);
        Self::of_values(
            counts
                .into_iter()
                .map(|count| (LEAST_FAMILIARITY + count * scale).min(MOST_FAMILIARITY)),
        )
    }

    #[inline]
    pub(super) fn at(&self, colour: Rgb) -> f32 {
        self.0[bin_of(colour)]
    }

    /// The value of each pixel's colour.
    pub(super) fn look_up(&self, photo: &Photo) -> Raster<f32> {
        dispatch!(Level::new(), simd => look_up(simd, &self.0, photo))
    }
}

#[simd]
fn look_up<S: Simd>(_: S, table: &[f32; ALL_BINS], photo: &Photo) -> Raster<f32> {
    let mut values = Raster::filled(photo.width(), photo.height(), 0.0);
    // Binning a row first lets that part vectorise.
    let mut bins = vec![0_u16; photo.width()];
    for y in 0..photo.height() {
        for (bin, &colour) in bins.iter_mut().zip(photo.row(y)) {
            *bin = bin_of(colour) as u16;
        }
        for (value, &bin) in values.row_mut(y).iter_mut().zip(&bins) {
            *value = table[usize::from(bin) % ALL_BINS];
        }
    }
    values
}

/// Fewer bins, for the EM, which has a histogram for each view to fill.
#[inline]
pub(super) fn coarse_bin_of(colour: Rgb) -> usize {
    let bin = bin_of(colour);
    let [luma, blue, red] = [bin / (BINS * BINS), bin / BINS % BINS, bin % BINS]
        .map(|fine| fine / (BINS / COARSE_SIDE));
    (luma * COARSE_SIDE + blue) * COARSE_SIDE + red
}

#[inline]
pub(super) fn is_same_colour(a: Rgb, b: Rgb) -> bool {
    squared_distance(a, b) <= SAME_COLOUR * SAME_COLOUR
}

#[inline(always)]
fn bin_of([red, green, blue]: Rgb) -> usize {
    const SIDE: i32 = BINS as i32;
    let (red, green, blue) = (i32::from(red), i32::from(green), i32::from(blue));
    // BT.601, in 256ths.
    let luma = (77 * red + 150 * green + 29 * blue) >> 8;
    let chroma = |difference: i32| {
        ((difference >> 8) + SIDE * CHROMA_BIN / 2).clamp(0, SIDE * CHROMA_BIN - 1) / CHROMA_BIN
    };
    ((luma / LUMA_BIN * SIDE + chroma(144 * (blue - luma))) * SIDE + chroma(183 * (red - luma)))
        as usize
}
