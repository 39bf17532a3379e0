//! What the end-to-end tests share.

mod django;
mod lab;
mod node;
pub mod process;
mod site;

use std::path::{Path, PathBuf};

pub use self::django::Django;
pub use self::lab::{Lab, Outcome};
pub use self::site::Site;

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Every file in a bundle, by name.
pub fn unzip(bundle: &Path) -> std::collections::BTreeMap<String, Vec<u8>> {
    let mut zip = zip::ZipArchive::new(std::fs::File::open(bundle).unwrap()).unwrap();
    let read = |index| {
        let (mut file, mut bytes) = (zip.by_index(index).unwrap(), Vec::new());
        std::io::Read::read_to_end(&mut file, &mut bytes).unwrap();
        (String::from_utf8(file.name_raw().into()).unwrap(), bytes)
    };
    let count = zip::ZipArchive::new(std::fs::File::open(bundle).unwrap()).unwrap().len();
    (0..count).map(read).collect()
}

/// A bundle's steps, each with its timeline entry's `files` added.
pub fn steps(bundle: &Path) -> Vec<serde_json::Value> {
    let files = unzip(bundle);
    let step = |line: &str| {
        let entry: serde_json::Value = serde_json::from_str(line).unwrap();
        let mut step: serde_json::Value =
            serde_json::from_slice(&files[entry["files"]["step"].as_str().unwrap()]).unwrap();
        step["files"] = entry["files"].clone();
        step
    };
    std::str::from_utf8(&files["timeline.jsonl"]).unwrap().lines().map(step).collect()
}
