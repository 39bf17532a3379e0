//! Decides whether a bundle is intact and whether its signers are trusted, and is the only way to read one.
//!
//! A bundle is untrusted input. [`Bundle::open`] accounts for every byte before it returns, and each later read
//! comes from the same open file and is checked against its signed digest again.

mod archive;
mod bundle;
mod chain;
mod content;
mod error;
mod find;
pub mod limits;
mod listing;
mod signature;
mod trust;

pub use bundle::Bundle;
pub use chain::Attested;
pub use error::{Problem, VerifyError};
pub use find::find_bundles;
pub use trust::{AllowedSigner, Signer, Standing, Trust, TrustError};
