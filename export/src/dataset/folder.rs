//! The data set's folder, which several shards may write at once. Each replaces only its own files, and only when
//! it has finished.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::json;
use tempfile::TempDir;

use super::jsonl::METADATA;
use super::settings::{SPLITS, Settings, Shard};
use crate::{ExportError, Result};

/// Says that the folder is ours, and how it was made. `datasets` passes over hidden files.
const MARKER: &str = ".reenact-dataset.json";
const VERSION: u32 = 1;
pub(super) const IMAGES: &str = "images";
const DATA: &str = "data";
const CARD: &str = "README.md";

pub(super) struct Folder {
    path: PathBuf,
    shard: Shard,
    split: bool,
    marker: String,
    staging: TempDir,
}

impl Folder {
    pub fn open(path: &Path, settings: &Settings, shard: Shard) -> Result<Self> {
        let failed = ExportError::writing(path);
        let occupied = |reason| ExportError::Occupied { path: path.into(), reason };
        std::fs::create_dir_all(path).map_err(&failed)?;
        // Listed before the marker is read, since another shard writes its marker first and its files later.
        let has_files = names(path).map_err(&failed)?.iter().any(|name| !name.starts_with('.'));
        if has_files && !path.join(MARKER).exists() {
            return Err(occupied("holds files that are not a data set from Reenact"));
        }
        let marker = json!({ "version": VERSION, "shards": shard.count, "settings": settings }).to_string();
        // Shards that disagree would leave, say, one unmasked among the masked.
        if shard.count > 1 && claim(&path.join(MARKER), &marker).map_err(&failed)? != marker {
            return Err(occupied("holds a data set made with other options or another number of shards"));
        }
        let staging = tempfile::Builder::new().prefix(".reenact-").tempdir_in(path).map_err(&failed)?;
        Ok(Self { path: path.into(), shard, split: settings.splits.0.len() > 1, marker, staging })
    }

    fn label(&self) -> String {
        format!("{:05}-of-{:05}", self.shard.index - 1, self.shard.count)
    }

    /// Where to write a split's Parquet files. From names of this form, `datasets` finds the splits by itself.
    pub fn parquet_stem(&self, split: &str) -> PathBuf {
        self.staging.path().join(DATA).join(format!("{split}-{}", self.label()))
    }

    /// Where to write a split's images and metadata.
    pub fn image_folder(&self, split: &str) -> PathBuf {
        match (self.shard.count, self.split) {
            (1, false) => self.staging.path().into(),
            (1, true) => self.staging.path().join(split),
            _ => self.staging.path().join(split).join(self.label()),
        }
    }

    /// Replaces what an earlier run of this shard wrote. A run without shards replaces the whole data set.
    pub fn publish(self, card: &str) -> Result<()> {
        let publish = || {
            std::fs::write(self.staging.path().join(CARD), card)?;
            if self.shard.count == 1 {
                std::fs::write(self.path.join(MARKER), &self.marker)?;
                [METADATA, IMAGES].into_iter().try_for_each(|name| remove(&self.path.join(name)))?;
            }
            for part in SPLITS.into_iter().chain([DATA]).map(|part| self.path.join(part)) {
                let stale = |name: &String| self.shard.count == 1 || name.contains(&self.label());
                let held = if part.is_dir() { names(&part)? } else { Vec::new() };
                held.into_iter().filter(stale).try_for_each(|name| remove(&part.join(name)))?;
            }
            move_into(self.staging.path(), &self.path)
        };
        publish().map_err(ExportError::writing(&self.path))
    }
}

/// Writes `content` to `path` unless a file is there, and returns what is there afterwards.
fn claim(path: &Path, content: &str) -> io::Result<String> {
    let mut file = reenact_bundle_format::fs::temporary_beside(path)?;
    file.write_all(content.as_bytes())?;
    match file.persist_noclobber(path) {
        Err(refused) if refused.error.kind() != io::ErrorKind::AlreadyExists => Err(refused.error),
        _ => std::fs::read_to_string(path),
    }
}

fn names(folder: &Path) -> io::Result<Vec<String>> {
    std::fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
}

fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => std::fs::remove_dir_all(path),
        Ok(_) => std::fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

/// Moves what `from` holds into `to`, merging the folders that shards share.
fn move_into(from: &Path, to: &Path) -> io::Result<()> {
    std::fs::create_dir_all(to)?;
    names(from)?.into_iter().try_for_each(|name| {
        let shared = name == DATA || SPLITS.contains(&name.as_str());
        let (from, to) = (from.join(&name), to.join(&name));
        if shared { move_into(&from, &to) } else { std::fs::rename(from, to) }
    })
}
