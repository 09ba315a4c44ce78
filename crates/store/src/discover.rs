//! Telling captures from the folders that hold them, by file names alone.

use futures::{StreamExt, TryStreamExt, stream};
use hullcut_spec::layout::{self, CALIBRATION_EXTENSIONS, COLMAP_FOLDER};

use crate::store::TRANSFERS_AT_ONCE;
use crate::{Listing, Location, Store, StoreError};

/// One picture beside a note is a thumbnail, not a capture.
const FEWEST_LOOSE_PICTURES: usize = 2;
/// Deeper than show, day, stage, setup and take; it also ends a loop of links.
const DEEPEST_SEARCH: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub struct Subfolder {
    pub name: String,
    pub location: Location,
    pub is_capture: bool,
}

impl Listing {
    /// Whether this looks like a capture. Only a worker can tell whether it is a sound one.
    pub fn is_capture(&self) -> bool {
        let files = || self.files.iter().filter(|name| !layout::is_litter(name));
        let is_telling = |folder: &String| {
            layout::is_recording_folder(folder) || layout::is_one_of(folder, &[COLMAP_FOLDER])
        };
        let is_transforms = |name: &String| {
            name.to_ascii_lowercase().starts_with("transforms")
                && layout::has_extension(name, &["json"])
        };
        self.folders.iter().any(is_telling)
            || files().any(is_transforms)
            || files().filter(|name| layout::is_image_or_video(name)).count()
                >= FEWEST_LOOSE_PICTURES
                && files().any(|name| layout::has_extension(name, &CALIBRATION_EXTENSIONS))
    }

    /// The folders but for hidden ones, such as `.snapshot` and `@Recycle` on a file server.
    pub fn visible_folders(&self) -> impl Iterator<Item = &String> {
        self.folders.iter().filter(|name| !name.starts_with('@') && !layout::is_litter(name))
    }
}

impl Store {
    /// The subfolders `names` of `parent`, less those that lead outside `roots`, if given.
    pub async fn describe(
        &self,
        parent: &Location,
        names: Vec<String>,
        roots: Option<&[Location]>,
    ) -> Result<Vec<Subfolder>, StoreError> {
        let described = stream::iter(names).map(|name| async move {
            let location = parent.join(&name);
            let listing = match self.list_if_admitted(&location, roots).await {
                // It must not hide its neighbours, and opening it gives the cause.
                Err(StoreError::Denied { .. }) => Some(Listing::default()),
                listing => listing?,
            };
            Ok(listing.map(|listing| Subfolder {
                name,
                location,
                is_capture: listing.is_capture(),
            }))
        });
        let found: Vec<_> = described.buffered(TRANSFERS_AT_ONCE).try_collect().await?;
        Ok(found.into_iter().flatten().collect())
    }

    /// The captures at or below `top`, sorted. It stops soon after finding more than `most`.
    pub async fn find_captures(
        &self,
        top: &Location,
        roots: Option<&[Location]>,
        most: usize,
    ) -> Result<Vec<Location>, StoreError> {
        let (mut captures, mut level) = (Vec::new(), vec![top.clone()]);
        for _ in 0..=DEEPEST_SEARCH {
            let listings = stream::iter(std::mem::take(&mut level)).map(|location| async move {
                self.list_if_admitted(&location, roots).await.map(|listing| (location, listing))
            });
            let mut listings = listings.buffer_unordered(TRANSFERS_AT_ONCE);
            while captures.len() <= most
                && let Some((location, listing)) = listings.try_next().await?
            {
                match listing {
                    Some(listing) if listing.is_capture() => captures.push(location),
                    Some(listing) => {
                        level.extend(listing.visible_folders().map(|name| location.join(name)))
                    }
                    None => {}
                }
            }
        }
        captures.sort_by_cached_key(Location::to_string);
        Ok(captures)
    }

    async fn list_if_admitted(
        &self,
        location: &Location,
        roots: Option<&[Location]>,
    ) -> Result<Option<Listing>, StoreError> {
        let admitted = match roots {
            Some(roots) => self.admit(location, roots).await,
            None => Ok(location.clone()),
        };
        match admitted {
            Ok(location) => self.list(&location).await.map(Some),
            Err(StoreError::NotAllowed(_) | StoreError::NotFound(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }
}
