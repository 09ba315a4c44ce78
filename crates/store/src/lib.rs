//! Object storage: S3 or a folder.
//!
//! A [`Store`] reads captures wherever they are, and keeps results and uploads under its own root.

mod admit;
mod config;
mod discover;
mod error;
mod folder;
mod location;
mod s3;
mod store;

pub use admit::SCRATCH_PREFIX;
pub use config::{S3Config, StoreConfig};
pub use discover::Subfolder;
pub use error::StoreError;
pub use location::{InvalidLocation, Location, is_plain_path};
pub use store::{Download, Entry, Listing, Store};
