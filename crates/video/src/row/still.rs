//! Cues for a still from a row of cameras.

use hullcut_matching::{StereoDepth, grey_of};
use hullcut_scene::{DepthMap, View, distance_to_px};
use hullcut_spec::{Failure, Options, Part};
use rayon::prelude::*;

use super::RowTracker;
use super::depth::{Depth, measure};
use super::rig::{Rig, is_row, middle};
use crate::{FootageInMemory, NoModel, Setup};

/// A still's views are matched at about this size.
const MATCHING_AREA_PX: usize = 350_000;
/// Depth this near an outline, in matched pixels, is often the background's.
const EDGE_PX: usize = 3;
/// The EM carves away what lies before a reading, trusting it as it would a sensor's. Stereo's are
/// moved nearer by this much disparity, so that their noise carves nothing.
const SAFETY_PX: f32 = 1.0;

/// If the views form a [row](is_row), adds what stereo can tell. Other rigs are left alone.
///
/// Outlines seen from one side hardly bound a volume. So the things that stand out in depth are cut
/// as in a take's first frame, and become the prior of each view that has none. Each view without a
/// sensor also gets their depth, which places them in 3D.
///
/// Returns whether the views now have priors, and none of them is the user's.
pub fn add_stereo_cues(views: &mut [View], options: &Options) -> Result<bool, Failure> {
    let cameras: Vec<_> = views.iter().map(|view| view.camera.clone()).collect();
    let colour_cameras: Vec<_> = (0..views.len()).filter(|&i| views[i].photo.is_some()).collect();
    let is_stereo =
        colour_cameras.len() > 1 && options.method.uses(Part::Depth) && is_row(&cameras);
    let Some(key) = middle(&cameras, &colour_cameras).filter(|_| is_stereo) else {
        return Ok(false);
    };
    let setup = Setup { views, options, model: &NoModel };
    let found = FootageInMemory(vec![views.to_vec()]).track::<RowTracker>(setup, 1)?.remove(0);
    if found.objects.is_empty() {
        return Ok(false);
    }
    let had_priors = views.iter().any(|view| view.prior.is_some());

    let factor = cameras[key].bounds().reduction_to(MATCHING_AREA_PX);
    let rig = Rig::new(
        cameras.iter().map(|camera| camera.reduced(factor)).collect(),
        &colour_cameras,
        key,
    );
    let reduced: Vec<_> = views.par_iter().map(|view| view.reduced(factor)).collect();
    let greys: Vec<_> = reduced.par_iter().map(|view| view.photo.as_ref().map(grey_of)).collect();
    let depths = match views.iter().any(|view| view.depth.is_some()) {
        true => vec![None; views.len()],
        false => measure(&rig, &rig.links.iter().collect::<Vec<_>>(), &reduced, &greys),
    };
    let with_photos =
        (views, found.views, depths).into_par_iter().filter(|(view, ..)| view.photo.is_some());
    with_photos.for_each(|(view, found, depth)| {
        if let Some(Depth { nearness, sight, step, .. }) = depth {
            let inside_px =
                distance_to_px(&found.labels.subsampled(factor), |&id| id == 0, EDGE_PX);
            let safe =
                StereoDepth { nearness: nearness.map(|value| value + SAFETY_PX * step), sight };
            let inner = safe
                .depth()
                .zip_map(&inside_px, |&z, &px| if px < EDGE_PX as f32 { 0.0 } else { z });
            let (width, height) = view.camera.size();
            view.depth =
                Some(DepthMap::from_fn(width, height, |x, y| inner[(x / factor, y / factor)]));
        }
        view.prior.get_or_insert_with(|| found.labels.without_ids());
    });
    Ok(!had_priors)
}

#[cfg(test)]
mod tests {
    use hullcut_sample::{DepthSensors, Layout, Scene};

    use super::*;

    #[test]
    fn a_row_gets_its_subject_as_a_prior_and_depth_just_short_of_a_sensors() {
        let scene = Scene { layout: Layout::Row, views: 3, plates: false, ..Scene::default() };
        let shots =
            Scene { width: 400, height: 300, depth: DepthSensors::Registered, ..scene }.render(0);
        let mut views: Vec<_> =
            shots.iter().map(|shot| View { depth: None, ..shot.view.clone() }).collect();
        assert!(add_stereo_cues(&mut views, &Options::default()).unwrap());
        for (view, shot) in views.iter().zip(&shots) {
            let overlap = view.prior.as_ref().unwrap().iou(&shot.mask);
            assert!(overlap > 0.8, "{overlap}");
            let shares = view
                .depth
                .as_ref()
                .unwrap()
                .zip_map(shot.view.depth.as_ref().unwrap(), |a, b| a / b);
            let read: Vec<_> = shares.pixels().iter().filter(|&&share| share > 0.0).collect();
            let sound = read.iter().filter(|&&&share| (0.85..1.0).contains(&share)).count();
            assert!(read.len() > shot.mask.area_px() / 3 && sound > read.len() * 9 / 10);
        }
    }

    #[test]
    fn a_ring_is_left_alone() {
        let mut views = Scene { width: 64, height: 48, ..Scene::default() }.views(0);
        assert!(!add_stereo_cues(&mut views, &Options::default()).unwrap());
        assert!(views.iter().all(|view| view.depth.is_none() && view.prior.is_none()));
    }
}
