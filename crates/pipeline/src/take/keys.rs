//! Digests of all that each chunk depends on, by which a rerun knows what it can reuse.

use std::collections::HashMap;
use std::fs;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use hullcut_capture::CaptureFile;
use hullcut_spec::{Failure, Progress, Stage};
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::footage::OpenTake;
use super::plan::PlanDir;
use super::scratch_failure;

/// `stepped` holds the frames that each chunk steps through.
pub(super) fn keys_of(
    take: &OpenTake,
    dir: PlanDir,
    stepped: &[Range<usize>],
) -> Result<Vec<String>, Failure> {
    let mut options = take.options.clone();
    let strokes = std::mem::take(&mut options.method.strokes);
    let read = |path: PathBuf| fs::read(&path).map_err(scratch_failure(&path));
    let mut common = Sha256::new_with_prefix(format!("{} {options:?}", env!("CARGO_PKG_VERSION")));
    for reel in &take.take.reels {
        common.update(format!("{:?} {}", reel.camera(), reel.own_number(take.take.frames.start)));
    }
    common.update(format!(
        "{:?}",
        take.capture.calibration.as_ref().map(|calibration| calibration.depth_step)
    ));
    common.update(Sha256::digest(read(dir.shared())?));

    // Videos and plates belong to every chunk, and are read once.
    let mut last_digests = HashMap::new();
    let mut keys = Vec::new();
    for (chunk, range) in stepped.iter().enumerate() {
        take.job.checkpoint(Progress {
            stage: Stage::Plan,
            done: chunk as u64,
            total: stepped.len() as u64,
        })?;
        let frames = take.take.frames.start + range.start..take.take.frames.start + range.end;
        let files: Vec<_> =
            take.take.reels.iter().flat_map(|reel| reel.files(frames.clone())).collect();
        let digest = |file: &&CaptureFile| {
            let digest =
                last_digests.get(&file.name).copied().map_or_else(|| digest_of(file), Ok)?;
            Ok((file.name.clone(), digest))
        };
        let digests: Vec<(String, [u8; 32])> =
            files.par_iter().map(digest).collect::<Result<_, Failure>>()?;
        let own_strokes: Vec<_> =
            strokes.iter().filter(|stroke| frames.contains(&stroke.frame)).collect();
        let key = common.clone().chain_update(format!("{frames:?} {own_strokes:?} {digests:?}"));
        keys.push(hex::encode(key.chain_update(read(dir.start(chunk))?).finalize()));
        last_digests = digests.into_iter().collect();
    }
    Ok(keys)
}

fn digest_of(file: &CaptureFile) -> Result<[u8; 32], Failure> {
    let (mut reader, mut digest, mut block) = (file.open()?, Sha256::new(), vec![0; 1 << 16]);
    loop {
        match reader.read(&mut block).map_err(scratch_failure(Path::new(&file.name)))? {
            0 => return Ok(digest.finalize().into()),
            length => digest.update(&block[..length]),
        }
    }
}
