//! Options, progress events, failures and the report, as plain types.
//!
//! The same types serve the command line, the JSON API, the OpenAPI document and the dashboard.

mod failure;
mod inspection;
pub mod layout;
mod options;
mod progress;
mod report;
mod take_report;

pub use failure::{Failure, FailureKind};
pub use inspection::*;
pub use options::*;
pub use progress::{Progress, Stage};
pub use report::*;
pub use take_report::*;
