//! The first look at a capture: its common volume, its floor and its cues.

use hullcut_scene::{Camera, View, median};
use hullcut_spec::{Failure, MethodOptions};
use rayon::prelude::*;

use crate::canvas::{Canvas, framed};
use crate::consensus::Assembly;
use crate::cues::{Cues, Detail, Survey};
use crate::floor;
use crate::space::{Cloud, CommonVolume};

/// A thumbnail of this many pixels still shows a limb, and averages away noise and fine texture.
pub(crate) const OVERVIEW_AREA_PX: usize = 25_000;

/// At most this many sensors check the others' points.
const GHOST_WITNESSES: usize = 12;

pub(crate) struct Located {
    pub(crate) volume: CommonVolume,
    pub(crate) cues: Cues,
    /// Thumbnails of the whole views, and samples of the whole volume.
    pub(crate) overview: Assembly,
}

pub(crate) fn locate(views: &[&View], options: &MethodOptions) -> Result<Located, Failure> {
    let thumbnail = |view: &&View| framed(view, view.camera.bounds(), OVERVIEW_AREA_PX);
    let overviews: Vec<View> = views.par_iter().with_max_len(1).map(thumbnail).collect();
    let cameras: Vec<&Camera> = views.iter().map(|view| &view.camera).collect();
    let volume = CommonVolume::find(&cameras, options.volume.as_ref(), typical_depth(&overviews))?;
    let mut clouds: Vec<Cloud> =
        views.par_iter().filter_map(|view| Cloud::of(view, &volume)).collect();
    let ranges = overviews
        .iter()
        .filter_map(|view| Some((&view.camera, view.depth.as_ref()?.least_of_neighbours())));
    let ranges: Vec<_> = ranges.step_by(clouds.len() / GHOST_WITNESSES + 1).collect();
    clouds.par_iter_mut().for_each(|cloud| cloud.drop_ghosts(&ranges, &volume));
    let (samples, floor) = rayon::join(
        || volume.draw(options.samples, options.seed),
        || floor::find(&overviews, &clouds, &volume, options),
    );
    let cues = Cues::find(&Survey {
        views,
        overviews: &overviews,
        options,
        volume: &volume,
        samples: &samples,
        clouds: &clouds,
        floor,
    });
    let canvases = overviews
        .into_par_iter()
        .with_max_len(1)
        .map(|view| Canvas::new(view, &cues, Detail::Overview));
    let overview = Assembly::new(canvases.collect(), &samples, &cues);
    Ok(Located { volume, cues, overview })
}

fn typical_depth(views: &[View]) -> Option<f64> {
    let readings =
        views.iter().filter_map(|view| view.depth.as_ref()).flat_map(|depth| depth.pixels());
    median(readings.copied().filter(|&z| z > 0.0)).map(f64::from)
}
