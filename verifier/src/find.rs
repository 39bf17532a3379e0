//! Turns the paths that a user gave into the paths of bundles.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use reenact_bundle_format::layout;
use sha2::{Digest, Sha256};

use crate::VerifyError;
use crate::archive::{Archive, looks_like_bundle};
use crate::error::Refusal;

/// Replaces each folder of bundles by the bundles in it and below it, sorted. An unpacked bundle is one bundle.
/// Any other path stays as it is, for [`Bundle::open`](crate::Bundle::open) to judge.
pub fn find_bundles(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Vec<PathBuf>, VerifyError> {
    let mut bundles = Vec::new();
    for path in paths {
        let path = path.as_ref();
        if !path.is_dir() || is_unpacked(path) {
            bundles.push(path.into());
            continue;
        }
        let found = search(path).map_err(|error| Refusal::Io(error).of(path))?;
        if found.is_empty() {
            return Err(Refusal::NotABundle("it is a folder with no bundles in it").of(path));
        }
        bundles.extend(found);
    }
    Ok(bundles)
}

fn search(root: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut found, mut pending) = (Vec::new(), vec![root.to_owned()]);
    while let Some(folder) = pending.pop() {
        for entry in std::fs::read_dir(folder)? {
            let entry = entry?;
            let path = entry.path();
            // Hidden files include bundles still being written, and the `._` twins that macOS makes.
            if entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            }
            if is_zipped(&path) || is_unpacked(&path) {
                found.push(path);
            } else if entry.file_type()?.is_dir() {
                pending.push(path);
            }
        }
    }
    found.sort();
    Ok(found)
}

fn is_unpacked(path: &Path) -> bool {
    path.is_dir() && looks_like_bundle(|name| path.join(name).exists())
}

/// A bundle can have any name. One that we wrote begins with its manifest, which other kinds of zip do not.
fn is_zipped(path: &Path) -> bool {
    let begins_with_manifest = || {
        let mut start = [0; 30 + layout::MANIFEST.len()];
        File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && start.starts_with(b"PK\x03\x04")
            && start.ends_with(layout::MANIFEST.as_bytes())
    };
    path.is_file() && (path.extension().is_some_and(|it| it.eq_ignore_ascii_case("zip")) || begins_with_manifest())
}

/// The digest that a bundle has if it is intact. Nothing is checked, so it is fit only for sharing out work.
pub fn claimed_digest(path: &Path) -> Option<String> {
    let sums = Archive::open(path).ok()?.read(layout::SUMS, None).ok()?;
    Some(hex::encode(Sha256::digest(sums)))
}
