//! The fixed names inside a bundle.

pub const SUMS: &str = "SHA256SUMS";
pub const SIGNATURE: &str = "SHA256SUMS.sig";
pub const MANIFEST: &str = "manifest.json";
pub const TIMELINE: &str = "timeline.jsonl";
pub const REPORT: &str = "report.html";
pub const INSTRUCTIONS: &str = "VERIFY.txt";

pub const STEPS: &str = "steps";
pub const FRAMES: &str = "frames";
pub const PAGES: &str = "pages";
pub const ATTACHMENTS: &str = "files";

/// The SSHSIG namespace of `SHA256SUMS.sig`.
pub const NAMESPACE: &str = "reenact-bundle";
