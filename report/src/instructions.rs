//! `VERIFY.txt`: how to check a bundle with stock tools.

use reenact_bundle_format::{Manifest, printable, shorten};

/// The text of `VERIFY.txt`. Its commands are its lines that are indented by four spaces, and hold no text from the
/// manifest, since people paste them into a shell.
pub fn instructions(manifest: &Manifest) -> String {
    let line = |text: &str| printable(&shorten(text, 100));
    format!(include_str!("../templates/VERIFY.txt"), name = line(&manifest.name), id = line(&manifest.id))
}
