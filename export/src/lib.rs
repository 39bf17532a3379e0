//! A verified bundle, turned into another tool's format. Every export reads through [`reenact_verifier::Bundle`] and
//! requires a trusted signer, and its output appears whole or not at all.

pub mod dataset;
mod error;
mod har;
mod outline;
mod output;
mod pdf;
mod script;
mod video;

pub use error::ExportError;
pub use har::har;
pub use pdf::pdf;
pub use script::{Secrets, playwright, recorder};
pub use video::video;

type Result<T, E = ExportError> = std::result::Result<T, E>;

/// What the user should know about an export that succeeded, a sentence each.
pub type Notices = Vec<String>;
