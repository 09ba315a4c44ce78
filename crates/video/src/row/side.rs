//! The views beside the key view, each predicted from its inner neighbour and cut again.

use glam::Affine2;
use hullcut_matching::Grey;
use hullcut_scene::Mask;

use super::backdrop::Backdrop;
use super::claim::{Evidence, Source};
use super::cut::settle;
use super::finish::Tracked;
use super::key::{Instant, clear_of};
use super::marks::add_given;
use super::object::ColourModel;
use super::project::{keep_unshared, project};
use super::rig::Link;
use super::steady::Hold;
use crate::Motion;

pub(super) struct SideView {
    pub(super) labels: Mask,
    last_grey: Option<Grey>,
    backdrop: Backdrop,
}

/// What the key view passes outwards.
pub(super) struct Lead<'a> {
    pub(super) models: &'a [ColourModel],
    pub(super) nearnesses: &'a [f32; 256],
    pub(super) before_from_now: Option<Affine2>,
}

impl SideView {
    pub(super) fn new((width, height): (usize, usize)) -> Self {
        let labels = Mask::filled(width, height, 0);
        Self { backdrop: Backdrop::unseen(labels.size()), labels, last_grey: None }
    }

    pub(super) fn advance(
        &mut self,
        instant: &Instant,
        link: &Link,
        inner_labels: &Mask,
        lead: &Lead,
    ) -> Option<Tracked<'_>> {
        let (picture, inner) =
            (instant.pictures[link.outer].as_ref()?, instant.pictures[link.inner].as_ref()?);
        let (outwards, inwards) = (
            instant.rig.transfer(link.inner, link.outer),
            instant.rig.transfer(link.outer, link.inner),
        );
        let depths = [inner.depth.as_ref(), picture.depth.as_ref()];
        let mut predicted =
            project(inner_labels, lead.nearnesses, &outwards, depths, self.labels.size());
        keep_unshared(&mut predicted, &self.labels, lead.nearnesses, &inwards);

        let motion = self.last_grey.as_ref().map(|before| Motion::ignored(&picture.grey, before));
        let hold = Hold::between(&picture.grey, self.last_grey.as_ref());
        let mut bias = hold.towards(&self.labels);
        add_given(&mut bias, &instant.views[link.outer], instant.options);
        lead.before_from_now.inspect(|&map| self.backdrop.follow(map));
        let evidence = Evidence {
            picture,
            neighbours: instant.neighbours(link.outer),
            predicted: &predicted,
            motion: motion.as_ref(),
            source: Source::Projected,
            backdrop: &self.backdrop,
            bias: &bias,
            options: &instant.options.method,
        };
        self.labels = settle(&evidence.claims(lead.models), picture, false);
        self.backdrop.learn(&picture.lab, &clear_of(&self.labels));
        self.last_grey = Some(picture.grey.clone());
        Some(Tracked { labels: &self.labels, agreement: self.labels.iou(&predicted), hold })
    }
}
