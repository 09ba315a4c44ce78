//! A chunk's part of the previews: a contact sheet of one frame, and a video of a few cameras.

use std::path::PathBuf;

use hullcut_capture::{PreviewTile, VideoWriter, contact_sheet, encode_jpeg, write_file};
use hullcut_scene::Photo;
use hullcut_spec::Failure;
use hullcut_video::{Frame, Labelled};
use rayon::prelude::*;

use super::footage::OpenTake;
use super::notes::NotesDir;
use super::scratch_failure;
use super::suspects::SUSPECT_AGREEMENT;

/// Enough to follow every object, and few enough that the video costs little on any rig.
const VIDEO_CAMERAS: usize = 4;
/// For folders of frames, which state no rate.
const USUAL_FRAMES_PER_SECOND: f64 = 25.0;
const SHEET_QUALITY: u8 = 88;

pub(super) struct Previews {
    /// Until the sheet is written.
    sheet_path: Option<PathBuf>,
    video_path: PathBuf,
    frames_per_second: f64,
    /// Started by the first picture. A fault here, such as no ffmpeg, does not cost the masks.
    video: Result<Option<VideoWriter>, Failure>,
}

impl Previews {
    pub(super) fn new(take: &OpenTake, dir: NotesDir, chunk: usize) -> Self {
        Self {
            sheet_path: Some(dir.contact_sheet(chunk)),
            video_path: dir.video(chunk),
            frames_per_second: take.take.frames_per_second().unwrap_or(USUAL_FRAMES_PER_SECOND),
            video: std::fs::create_dir_all(dir.0).map(|()| None).map_err(scratch_failure(dir.0)),
        }
    }

    pub(super) fn add(
        &mut self,
        number: usize,
        frame: &Frame,
        labelled: &Labelled,
    ) -> Result<(), Failure> {
        let sheet_of = |count: usize| {
            let tile = |place: usize| {
                let index = place * frame.views.len() / count;
                let (view, labelled) = (&frame.views[index], &labelled.views[index]);
                let mut tile = PreviewTile::new(
                    view,
                    &labelled.labels,
                    labelled.agreement < SUSPECT_AGREEMENT,
                );
                tile.caption = format!("{}, frame {number}", tile.caption);
                tile
            };
            contact_sheet(&(0..count).into_par_iter().map(tile).collect::<Vec<_>>())
        };
        if let Some(path) = self.sheet_path.take_if(|_| !labelled.objects.is_empty()) {
            write_file(&path, &encode_jpeg(&sheet_of(frame.views.len()), SHEET_QUALITY))?;
        }
        if self.video.is_ok()
            && let Err(fault) = self.film(&sheet_of(frame.views.len().min(VIDEO_CAMERAS)))
        {
            self.video = Err(fault);
        }
        Ok(())
    }

    fn film(&mut self, picture: &Photo) -> Result<(), Failure> {
        if let Ok(None) = self.video {
            self.video = Ok(Some(VideoWriter::create(
                &self.video_path,
                picture.size(),
                self.frames_per_second,
            )?));
        }
        self.video.iter_mut().flatten().try_for_each(|video| video.write(picture))
    }

    /// Returns why there is no video, if there is none.
    pub(super) fn finish(self) -> Option<String> {
        let finished = self.video.and_then(|video| video.map_or(Ok(()), VideoWriter::finish));
        finished.err().map(|fault| fault.message)
    }
}
