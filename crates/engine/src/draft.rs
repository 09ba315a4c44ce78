//! A view's mask at the size at which the views agree, for views that took no part in the vote too.

use glam::{DVec2, Vec3};
use hullcut_scene::{Camera, Mask, View};
use hullcut_spec::{KeyViewRule, KeyViews};

use crate::assisted::{open_holes, trace};
use crate::canvas::{Canvas, framed};
use crate::consensus::{Guide, ROAMING, SETTLING, recut};
use crate::cues::{Detail, Outline};
use crate::cut::Band;
use crate::finish::Solution;
use crate::layer::Layer;
use crate::locate::OVERVIEW_AREA_PX;
use crate::review::{SURE_AGREEMENT, agreement, contradicts, is_stray};

/// A moved camera's offset is found by moving the hull's reprojection on to the cut this many times.
const REAIM_STEPS: usize = 6;

pub(crate) struct Draft {
    pub(crate) mask: Layer,
    pub(crate) outline: Option<Outline>,
    /// The mask's overlap with the hull's reprojection.
    pub(crate) agreement: f32,
}

impl Draft {
    pub(crate) fn new(
        canvas: &Canvas,
        mask: &Mask,
        outline: Option<Outline>,
        agreement: f32,
    ) -> Self {
        Self { mask: Layer::of_mask(canvas.camera(), mask), outline, agreement }
    }

    /// The same draft for a camera whose principal point lies `shift_px` back, in `camera`'s pixels.
    fn unshifted(mut self, camera: &Camera, shift_px: DVec2) -> Self {
        let layers = [Some(&mut self.mask), self.outline.as_mut().map(|outline| &mut outline.0)];
        for intrinsics in layers.into_iter().flatten().map(|layer| &mut layer.camera.intrinsics) {
            intrinsics.principal_px -= shift_px * intrinsics.focal_px / camera.intrinsics.focal_px;
        }
        self
    }
}

impl Solution<'_> {
    /// Drafts a view from the others' hull, and says what seems wrong with it, if anything does.
    pub(crate) fn follow(&self, view: &View) -> (Draft, Option<String>) {
        let draft = self.draft(view);
        if !is_stray(draft.agreement, self.typical_agreement) {
            return (draft, None);
        }

        let shift_px = self.offset_px(view);
        let mut reaimed = view.clone();
        reaimed.camera.intrinsics.principal_px += shift_px;
        let second = self.draft(&reaimed);
        if !is_stray(second.agreement, self.typical_agreement) {
            let angle_deg =
                (shift_px / view.camera.intrinsics.focal_px).length().atan().to_degrees();
            let cause = format!(
                "the camera seems to have moved by about {angle_deg:.1}° since it was calibrated"
            );
            return (
                Draft { agreement: draft.agreement, ..second.unshifted(&view.camera, shift_px) },
                Some(cause),
            );
        }
        let cause = if contradicts(draft.agreement, self.typical_agreement) {
            "it does not show what the other views show: the image may be another camera's or another \
             instant's, or something hides the subject"
        } else {
            "its outline differs from the other views' hull: its calibration or its mask may be wrong"
        };
        (draft, Some(cause.into()))
    }

    fn draft(&self, view: &View) -> Draft {
        let mut canvas = Canvas::close(view, &self.surroundings, &self.cues, None);
        let guide = Guide::of_hull(&self.hull, canvas.camera(), SETTLING.reach);
        let (first, _) = recut(&canvas, &guide, None, SETTLING);

        let wants_tracing = match self.key_views {
            KeyViews::Count(_) => false,
            KeyViews::Rule(KeyViewRule::All) => true,
            KeyViews::Rule(KeyViewRule::Auto) => {
                agreement(&first, canvas.camera(), &self.hull) < SURE_AGREEMENT
            }
        };
        let outliner = self.outliner.filter(|_| wants_tracing);
        let mut outline =
            outliner.and_then(|outliner| trace(outliner, view, &self.hull, &self.cues));
        if let Some(outline) = &mut outline {
            let thumbnail = framed(view, view.camera.bounds(), OVERVIEW_AREA_PX);
            open_holes(outline, &thumbnail, &self.hull.mask_in(&thumbnail.camera));
            canvas.hear(outline);
        }
        let (mask, _) = recut(&canvas, &guide, Some(&first), SETTLING);
        Draft::new(&canvas, &mask, outline, agreement(&mask, canvas.camera(), &self.hull))
    }

    /// How far the subject lies from the hull's reprojection in a view.
    fn offset_px(&self, view: &View) -> DVec2 {
        let canvas = Canvas::new(
            framed(view, view.camera.bounds(), OVERVIEW_AREA_PX),
            &self.cues,
            Detail::Overview,
        );
        let mut camera = canvas.camera().clone();
        for _ in 0..REAIM_STEPS {
            let (mask, _) =
                recut(&canvas, &Guide::of_hull(&self.hull, &camera, ROAMING.reach), None, ROAMING);
            if let (Some(found), Some(expected)) =
                (centroid_px(&mask), centroid_px(&self.hull.mask_in(&camera)))
            {
                camera.intrinsics.principal_px += found - expected;
            }
        }
        let shift_px = camera.intrinsics.principal_px - canvas.camera().intrinsics.principal_px;
        shift_px * view.camera.intrinsics.focal_px / camera.intrinsics.focal_px
    }
}

fn centroid_px(mask: &Mask) -> Option<DVec2> {
    let sum: Vec3 = Band::of(mask, |&label| label != 0)
        .pixels()
        .map(|(x, y)| Vec3::new(x as f32, y as f32, 1.0))
        .sum();
    (sum.z > 0.0).then(|| (sum.truncate() / sum.z).as_dvec2())
}
