//! Which views are solved together, and at what size they are held.
//!
//! Time and memory for the joint stages are bounded: a large rig's other views follow one at a time.

use hullcut_capture::Source;
use hullcut_engine::space::{CommonVolume, spread_out};
use hullcut_scene::{Camera, View};
use hullcut_spec::{Failure, FailureKind, KeyViews, MethodOptions, Part};

use crate::strokes::paint_strokes;

/// More well-spread views than this hardly change the hull.
const PANEL_VIEWS: usize = 48;
/// Keeps the votes' counts within a byte, and memory bounded, however many views carry hints.
const MOST_PANEL_VIEWS: usize = 128;
/// A held view is reduced until it has no more pixels than this. Smaller ones are decoded only once.
const HELD_AREA_PX: usize = 2_500_000;

/// The indices of the views to solve: those with strokes, then well-spread ones with priors, then others.
pub(super) fn choose_panel(
    sources: &[Source],
    options: &MethodOptions,
) -> Result<Vec<usize>, Failure> {
    if sources.len() < 2 {
        return Err(FailureKind::NoCommonVolume
            .because("a still needs two or more calibrated cameras, and this capture has one"));
    }
    let size = match options.key_views {
        KeyViews::Count(count) => count.clamp(PANEL_VIEWS, MOST_PANEL_VIEWS),
        KeyViews::Rule(_) => PANEL_VIEWS,
    };
    if sources.len() <= size {
        return Ok((0..sources.len()).collect());
    }
    let cameras: Vec<&Camera> = sources.iter().map(|source| &source.camera).collect();
    let aim = CommonVolume::find(&cameras, options.volume.as_ref(), None)?.aim_in_world();
    let spread_among = |wanted: &dyn Fn(&Source) -> bool, count: usize| {
        let members: Vec<usize> =
            (0..sources.len()).filter(|&index| wanted(&sources[index])).collect();
        let cameras: Vec<&Camera> = members.iter().map(|&index| cameras[index]).collect();
        spread_out(&cameras, aim, count, &[]).into_iter().map(move |rank| members[rank])
    };
    let is_stroked = |source: &Source| {
        source.hints.is_some()
            || options.strokes.iter().any(|stroke| stroke.camera == source.camera.name)
    };
    let mut chosen: Vec<usize> =
        spread_among(&is_stroked, MOST_PANEL_VIEWS - PANEL_VIEWS).collect();
    chosen.extend(spread_among(&|source| source.prior.is_some(), PANEL_VIEWS / 2));
    chosen.extend(spread_among(&|source| source.depth.is_some(), PANEL_VIEWS / 4));
    chosen.sort_unstable();
    chosen.dedup();
    let mut panel = spread_out(&cameras, aim, size, &chosen);
    panel.sort_unstable();
    Ok(panel)
}

/// A view at full size, with the options' strokes and without what they leave out.
pub(super) fn read_view(source: &Source, options: &MethodOptions) -> Result<View, Failure> {
    let mut source = source.clone();
    for (part, file) in [
        (Part::Colour, &mut source.photo),
        (Part::Depth, &mut source.depth),
        (Part::Plates, &mut source.plate),
        (Part::Priors, &mut source.prior),
    ] {
        file.take_if(|_| !options.uses(part));
    }
    let mut view = source.read_view()?;

    paint_strokes(&mut view, &options.strokes, 0);
    Ok(view)
}

pub(super) fn held(view: View) -> View {
    match ((view.camera.bounds().area() as f32 / HELD_AREA_PX as f32).sqrt().ceil()) as usize {
        1 => view,
        factor => view.reduced(factor),
    }
}
