//! Decides whether a bundle is intact and whether its signers are trusted, and is the only way to read one.
//!
//! A bundle is untrusted input. [`Bundle::open`] accounts for every byte before it returns, and each later read
//! comes from the same open file and is checked against its signed digest again. A bundle that is open
//! can be given an attestation: a timestamp, a sign-off or a redaction.

mod amend;
mod archive;
mod bundle;
mod chain;
mod content;
mod error;
mod find;
pub mod limits;
mod listing;
mod redaction;
mod signature;
mod timestamp;
mod trust;

pub use amend::{AmendError, Author};
pub use bundle::Bundle;
pub use chain::{Attested, name_steps};
pub use error::{Problem, VerifyError};
pub use find::{claimed_digest, find_bundles};
pub use redaction::{RedactError, RedactionPlan, RedactionRequest};
pub use timestamp::{Stamp, TimestampQuery};
pub use trust::{AllowedSigner, Signer, Standing, Trust, TrustError, public_key};
