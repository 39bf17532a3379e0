//! The most that a bundle may hold. A step a second for a whole day is about 350,000 files.

const MIB: u64 = 1 << 20;

/// Files and folders.
pub const ENTRIES: u64 = 1_000_000;
/// Bytes in a path.
pub const NAME: usize = 512;
/// Folders within folders.
pub const FOLDER_DEPTH: usize = 8;
/// Arrays and objects within each other.
pub const JSON_DEPTH: usize = 100;
pub const ATTESTATIONS: u32 = 999;

/// Bytes in a `SHA256SUMS`, a `statement.json` or `timeline.jsonl`.
pub const INDEX: u64 = 256 * MIB;
/// Bytes in the manifest, a step or a page outline.
pub const DOCUMENT: u64 = 64 * MIB;
/// Bytes in a signature or a timestamp.
pub const PROOF: u64 = MIB;
/// Bytes in any other file.
pub const FILE: u64 = 4096 * MIB;

/// The bytes that a zip of `size` bytes may unpack to.
pub fn expansion(size: u64) -> u64 {
    size.saturating_mul(100).saturating_add(1024 * MIB)
}

/// The limit in bytes for the file at `name`.
pub(crate) fn size_of(name: &str) -> u64 {
    match name.rsplit(['/', '.']).next().unwrap_or_default() {
        "sig" | "tsr" => PROOF,
        "SHA256SUMS" | "jsonl" => INDEX,
        "json" if name.starts_with(reenact_bundle_format::attestation::FOLDER) => INDEX,
        "json" => DOCUMENT,
        _ => FILE,
    }
}
