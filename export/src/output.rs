//! The one file that an export of one bundle writes.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use reenact_bundle_format::fs;
use reenact_verifier::Bundle;
use tempfile::{NamedTempFile, TempDir};

use crate::{ExportError, Result};

/// Nothing appears at its path until [`finish`](Self::finish).
pub(crate) struct Output<'a> {
    path: &'a Path,
    file: BufWriter<NamedTempFile>,
}

impl<'a> Output<'a> {
    /// Fails unless the bundle is trusted, so that no export can be written from one that is not.
    pub fn create(bundle: &Bundle, path: &'a Path) -> Result<Self> {
        bundle.require_trusted()?;
        let existing = path.ancestors().find_map(|ancestor| ancestor.canonicalize().ok());
        if existing.zip(bundle.path().canonicalize().ok()).is_some_and(|(output, input)| output.starts_with(input)) {
            return Err(ExportError::WouldAlterBundle(path.into()));
        }
        Ok(Self { path, file: BufWriter::new(fs::temporary_beside(path).map_err(ExportError::writing(path))?) })
    }

    pub fn write(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        write(&mut self.file).map_err(ExportError::writing(self.path))
    }

    pub fn finish(self) -> Result<()> {
        let persist = || -> io::Result<_> { Ok(self.file.into_inner()?.persist(self.path)?) };
        persist().map(drop).map_err(ExportError::writing(self.path))
    }
}

/// A folder for work in progress. It holds pages' content, so it is closed to other users.
pub(crate) fn scratch() -> Result<TempDir> {
    let parent = std::env::temp_dir();
    fs::private_temporary_dir(&parent).map_err(ExportError::writing(&parent))
}
