//! The files of one view, at one instant.

use hullcut_capture::{CocoObject, Exporter, Masked, ResultDir, change_margin};
use hullcut_engine::matte::matte;
use hullcut_scene::{Mask, View};
use hullcut_spec::{Failure, OutputOptions};

#[derive(Clone, Copy)]
pub(crate) struct ViewWriter<'a> {
    pub(crate) result: &'a ResultDir,
    pub(crate) exporter: &'a Exporter<'a>,
    pub(crate) options: &'a OutputOptions,
}

impl ViewWriter<'_> {
    /// Grows or shrinks `labels` as asked. `frame` is `None` in a still, which has no label image.
    pub(crate) fn write(
        self,
        view: &View,
        frame: Option<usize>,
        labels: &mut Mask,
    ) -> Result<Vec<CocoObject>, Failure> {
        let Self { result, exporter, options } = self;
        let (camera, photo) = (&view.camera.name, view.photo.as_ref());
        let alpha = options.alpha.then(|| match photo {
            Some(photo) => matte(photo, &labels.without_ids()),
            None => labels.without_ids(),
        });
        if let Some(alpha) = &alpha {
            result.write_alpha(camera, frame, alpha)?;
        }
        change_margin(labels, options);
        if frame.is_some() {
            result.write_mask(camera, frame, &labels.without_ids())?;
            result.write_labels(camera, frame, labels)?;
        } else {
            result.write_mask(camera, frame, labels)?;
        }
        // A matte belongs to the outline as it was cut.
        let alpha = alpha.as_ref().filter(|_| options.grow == 0 && options.shrink == 0);
        exporter.write(result, Masked { camera, frame, labels, alpha, photo })
    }
}
