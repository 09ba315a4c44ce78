//! Colour equalisation (Zhang and Ngan 2010, §2), so that one colour model serves every camera.

use hullcut_scene::{Photo, quantile};

use super::depth::Depth;
use super::rig::Transfer;
use super::survey_of;

const SURVEY_POINTS: usize = 1_500;
/// Fewer matches than this say too little, and the photo is left as it is.
const FEWEST_MATCHES: usize = 50;
/// The curve passes through these quantiles of the matched levels, which allows for a difference in
/// gamma and black level as well as in gain.
const KNOTS: [f32; 3] = [0.15, 0.5, 0.85];

/// `photo` with the colours that `reference` gives the same surfaces. `transfer` leads from the
/// reference, whose depth is given, to the photo.
pub(super) fn equalised(
    photo: &Photo,
    reference: &Photo,
    depth: &Depth,
    transfer: &Transfer,
) -> Photo {
    let pair = |at| Some([photo[transfer.land(at, depth.measured(at)?)?.0], reference[at]]);
    let pairs: Vec<_> = survey_of(reference.bounds(), SURVEY_POINTS).filter_map(pair).collect();
    if pairs.len() < FEWEST_MATCHES {
        return photo.clone();
    }
    let curves = [0, 1, 2].map(|channel| curve(pairs.iter().map(|pair| pair.map(|c| c[channel]))));
    photo.map(|colour| [0, 1, 2].map(|channel| curves[channel][usize::from(colour[channel])]))
}

/// Maps the first level of each pair towards the second.
fn curve(pairs: impl Iterator<Item = [u8; 2]> + Clone) -> [u8; 256] {
    let level = |side: usize, share| quantile(pairs.clone().map(|pair| pair[side]), share);
    let knot = |share| [0, 1].map(|side| f32::from(level(side, share).unwrap_or_default()));
    let mut knots = vec![[0.0, 0.0]];
    knots.extend(KNOTS.map(knot));
    knots.dedup_by(|later, earlier| later[0] <= earlier[0]);
    let [last_own, last_wanted] = knots[knots.len() - 1];
    std::array::from_fn(|level| {
        let level = level as f32;
        let mapped = match knots.windows(2).find(|span| level <= span[1][0]) {
            Some(&[[x0, y0], [x1, y1]]) => y0 + (y1 - y0) * (level - x0) / (x1 - x0),
            _ => level * (last_wanted + 1.0) / (last_own + 1.0),
        };
        (mapped + 0.5) as u8
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gain_and_gamma_are_undone_and_black_frames_do_no_harm() {
        let recorded = |level: u8| (220.0 * (f32::from(level) / 255.0).powf(1.15)) as u8;
        let fitted = curve((20..230).map(|level| [recorded(level), level]));
        assert!((50..200).all(|level| fitted[usize::from(recorded(level))].abs_diff(level) <= 2));
        assert_eq!(curve([[0, 0]; 60].into_iter())[200], 200);
    }
}
