//! Statements added to a bundle after it was sealed. Each is a numbered folder under `attestations/`, with a list
//! and a signature of its own, so that nothing signed is ever edited.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// The SSHSIG namespace of an attestation's `SHA256SUMS.sig`.
pub const NAMESPACE: &str = "reenact-attestation";
pub const FOLDER: &str = "attestations";
/// The [`Attestation`].
pub const STATEMENT: &str = "statement.json";
/// A timestamp's RFC 3161 response.
pub const TOKEN: &str = "timestamp.tsr";

/// The path in the bundle of one of attestation `number`'s files.
pub fn path(number: u32, file: &str) -> String {
    format!("{FOLDER}/{number:03}/{file}")
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attestation {
    pub format_version: u32,
    /// From 1.
    pub number: u32,
    /// The bundle's digest.
    pub bundle: String,
    /// The SHA-256 of the `SHA256SUMS.sig` before this one: the last attestation's, or else the bundle's own.
    pub previous: String,
    /// By the signer's own clock.
    pub at: Timestamp,
    /// The name that the signer gave.
    pub by: String,
    #[serde(flatten)]
    pub statement: Statement,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Statement {
    /// An authority's token over `previous` is in [`TOKEN`].
    Timestamp,
    SignOff {
        note: String,
    },
    /// The report that replaces the withheld one is this attestation's `report.html`.
    Redaction(Redaction),
    /// A kind from a later release. It can excuse no missing file.
    #[serde(other)]
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Redaction {
    pub reason: String,
    /// The steps whose details are among `files`, in order.
    pub steps: Vec<u32>,
    /// Every file that was taken out, which includes what neighbouring steps show of the same pages.
    pub files: Vec<String>,
}
