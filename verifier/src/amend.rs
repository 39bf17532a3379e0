//! Writes a copy of a bundle with one more attestation. What was signed before is copied, never edited.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use reenact_bundle_format::attestation::{self, Attestation, Statement};
use reenact_bundle_format::{BundleWriter, Diagnostic, Exit, FORMAT_VERSION, SigningKey, Timestamp, fs, layout};

use crate::error::Refusal;
use crate::{Bundle, VerifyError, limits};

/// Who makes an attestation.
pub struct Author {
    pub name: String,
    pub key: SigningKey,
}

#[derive(Debug, thiserror::Error)]
pub enum AmendError {
    #[error(transparent)]
    Verify(#[from] VerifyError),
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("{} is a folder, and an attestation is added only to a zip file", .0.display())]
    Folder(PathBuf),
    #[error("the bundle has {} attestations, which is the limit", limits::ATTESTATIONS)]
    Full,
    #[error("the timestamp authority's answer {0}")]
    Token(String),
}

impl AmendError {
    /// Tells a bundle that changed while it was copied from a copy that could not be written.
    pub(crate) fn copying(from: &Path, to: &Path, error: io::Error) -> Self {
        match Refusal::from(error) {
            Refusal::Io(source) => Self::Write { path: to.into(), source },
            changed => changed.of(from).into(),
        }
    }
}

impl Diagnostic for AmendError {
    fn code(&self) -> &'static str {
        match self {
            Self::Verify(error) => error.code(),
            Self::Write { .. } => "unwritable",
            Self::Folder(_) => "usage",
            Self::Full => "too_many_attestations",
            Self::Token(_) => "timestamp_failed",
        }
    }

    fn hint(&self) -> String {
        match self {
            Self::Verify(error) => error.hint(),
            Self::Write { .. } => fs::WRITE_HINT.into(),
            Self::Folder(_) => "Pass --output FILE.zip.".into(),
            Self::Full => "Start from an earlier copy of the bundle.".into(),
            Self::Token(_) => "Check that the URL is that of an RFC 3161 service.".into(),
        }
    }

    fn exit(&self) -> Exit {
        match self {
            Self::Verify(error) => error.exit(),
            Self::Folder(_) => Exit::Usage,
            _ => Exit::Failed,
        }
    }
}

/// A bundle's copy, with the new statement in it, that is not signed yet.
pub(crate) struct Draft<'a> {
    writer: BundleWriter,
    pub attestation: Attestation,
    author: &'a Author,
    output: &'a Path,
}

impl Bundle {
    /// Writes the bundle to `output`, which may be its own path, with a reviewer's sign-off.
    pub fn countersign(self, note: &str, author: &Author, output: &Path) -> Result<Attestation, AmendError> {
        self.draft(Statement::SignOff { note: note.into() }, author, output)?.sign(self)
    }

    pub(crate) fn draft<'a>(
        &self,
        statement: Statement,
        author: &'a Author,
        output: &'a Path,
    ) -> Result<Draft<'a>, AmendError> {
        let number = self.attestations().len() as u32 + 1;
        if number > limits::ATTESTATIONS {
            return Err(AmendError::Full);
        }
        if output.is_dir() {
            return Err(AmendError::Folder(output.into()));
        }
        let writer = self.copy(&statement, output).map_err(|error| AmendError::copying(self.path(), output, error))?;
        let attestation = Attestation {
            format_version: FORMAT_VERSION,
            number,
            bundle: self.digest().into(),
            previous: hex::encode(self.head),
            at: Timestamp::now(),
            by: author.name.clone(),
            statement,
        };
        let json = serde_json::to_vec_pretty(&attestation).expect("an attestation is plain data");
        let mut draft = Draft { writer, attestation, author, output };
        draft.add(attestation::STATEMENT, |out| out.write_all(&json))?;
        Ok(draft)
    }

    fn copy(&self, statement: &Statement, output: &Path) -> io::Result<BundleWriter> {
        let taken: HashSet<_> = match statement {
            Statement::Redaction(redaction) => redaction.files.iter().map(String::as_str).collect(),
            _ => HashSet::new(),
        };
        let mut kept: Vec<_> = self.listing.present().filter(|(name, _)| !taken.contains(name)).collect();
        // `find_bundles` knows a bundle of any name by its first entry.
        kept.sort_by_key(|(name, _)| *name != layout::MANIFEST);
        let mut writer = BundleWriter::create(output)?;
        for (name, digest) in kept {
            writer.add_unlisted(name, &mut self.archive.reader(name, Some(digest))?)?;
        }
        Ok(writer)
    }
}

impl Draft<'_> {
    /// Adds a file to the attestation's folder.
    pub fn add(&mut self, file: &str, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), AmendError> {
        let added = self.writer.add(&attestation::path(self.attestation.number, file), write);
        added.map(drop).map_err(|source| AmendError::Write { path: self.output.into(), source })
    }

    /// Closes the `original` first, since Windows will not replace a file that is open.
    pub fn sign(self, original: Bundle) -> Result<Attestation, AmendError> {
        drop(original);
        let finish = || {
            let replaced = std::fs::metadata(self.output).ok();
            let path = self.writer.finish_attestation(self.attestation.number, &self.author.key)?;
            replaced.map_or(Ok(()), |replaced| std::fs::set_permissions(path, replaced.permissions()))
        };
        finish().map_err(|source| AmendError::Write { path: self.output.into(), source })?;
        Ok(self.attestation)
    }
}
