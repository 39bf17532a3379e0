//! The small JSON files of the home. Each has a version, and is replaced in one move.

use std::io::ErrorKind;
use std::path::Path;

use reenact_bundle_format::{Failure, fs};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Result;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

/// None if there is no such file.
pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let bytes = match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.map_err(|error| Failure::reading(path, error))?,
    };
    let parsed = |error: serde_json::Error| damaged(path, &format!("line {} is not as it was written", error.line()));
    let Versioned { version, content } =
        serde_json::from_slice::<Versioned<serde_json::Value>>(&bytes).map_err(parsed)?;
    if version != VERSION {
        let message = format!("{} is of version {version}, which this release cannot read", path.display());
        return Err(Failure::usage("newer_format", message, "Upgrade Reenact."));
    }
    serde_json::from_value(content).map(Some).map_err(|_| damaged(path, "it is not as it was written"))
}

pub(crate) fn write(path: &Path, content: &impl Serialize) -> Result<()> {
    let json = serde_json::to_vec_pretty(&Versioned { version: VERSION, content });
    let written = json.map_err(std::io::Error::from).and_then(|json| fs::write_atomically(path, &json));
    written.map_err(|error| Failure::writing(path, error))
}

/// Says whether there was such a file.
pub(crate) fn remove(path: &Path) -> Result<bool> {
    match std::fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        removed => removed.map(|()| true).map_err(|error| Failure::writing(path, error)),
    }
}

/// What is in a folder, in order. Nothing if there is no such folder.
pub(crate) fn children(folder: &Path) -> Vec<std::path::PathBuf> {
    let mut paths: Vec<_> =
        std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

pub(crate) fn damaged(path: &Path, why: &str) -> Failure {
    let hint = "Put back a copy of the file, or move it away to start afresh.";
    Failure::usage("damaged_file", format!("{} is damaged: {why}", path.display()), hint)
}

#[cfg(test)]
pub(crate) fn golden(name: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("golden").join(name)
}
