//! An open recording: steps go in, a signed bundle comes out.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use reenact_bundle_format::{
    Action, Actor, Attachment, Captured, Failure, Journal, JournalError, Manifest, Sealed, SigningKey, Step, fs, layout,
};

use crate::{Done, Gate};

/// A larger upload or download is named in its step, but not kept.
const LARGEST_ATTACHMENT: u64 = 512 << 20;

pub struct Recording {
    key: SigningKey,
    open: Mutex<Option<Open>>,
}

struct Open {
    journal: Journal,
    /// Whether a step could not be written. The next one that can is preceded by a gap.
    missed: bool,
}

impl Recording {
    /// `key` authenticates the journal on disk.
    pub fn start(folder: &Path, manifest: Manifest, key: SigningKey) -> Result<Self, Failure> {
        let journal = Journal::create(folder, manifest, &key)?;
        Ok(Self { key, open: Mutex::new(Some(Open { journal, missed: false })) })
    }

    /// Reads or amends the manifest that will be sealed. None once it has been.
    pub fn manifest<T>(&self, look: impl FnOnce(&mut Manifest) -> T) -> Option<T> {
        self.open.lock().as_mut().map(|open| look(&mut open.journal.manifest))
    }

    pub(crate) fn append(&self, done: &Done, uploads: &[PathBuf], gate: &Gate) -> Result<(), Failure> {
        let mut open = self.open.lock();
        let Some(open) = open.as_mut() else { return Ok(()) };
        let written = open.close_gap().and_then(|()| open.append(done, uploads, gate));
        open.missed = written.is_err();
        written
    }

    /// Seals the bundle and deletes the journal. After a failure the recording is still open, with nothing lost.
    pub fn seal(&self, key: &SigningKey, path: &Path) -> Result<(Sealed, Manifest), Failure> {
        let mut guard = self.open.lock();
        let closed = || Failure::new("not_recording", "the recording has already been sealed", "See `recordings`.");
        let open = guard.as_mut().ok_or_else(closed)?;
        // With the journal's disk still full, what it holds can yet be sealed onto another.
        let whole = open.close_gap().is_ok();
        open.journal.manifest.complete &= whole;
        open.journal.manifest.ended_at = reenact_bundle_format::Timestamp::now();
        let sealed = match seal(&open.journal, key, path) {
            Err(JournalError::Altered(folder)) => {
                open.journal = Journal::recover(&folder, &self.key, "the recording was sealed from a damaged journal")?;
                seal(&open.journal, key, path)
            }
            other => other,
        }?;
        let manifest = open.journal.manifest.clone();
        drop(guard);
        self.discard();
        Ok((sealed, manifest))
    }

    pub fn discard(&self) {
        // A journal that cannot be deleted costs only space.
        let _ = self.open.lock().take().map(|open| open.journal.discard());
    }
}

impl Open {
    fn close_gap(&mut self) -> Result<(), Failure> {
        if self.missed {
            let mut gap = Step::gap(Actor::Agent, "a step could not be written to disk", true);
            self.journal.append(&mut gap, Captured::default(), &[])?;
            self.missed = false;
        }
        Ok(())
    }

    fn append(&mut self, done: &Done, uploads: &[PathBuf], gate: &Gate) -> Result<(), Failure> {
        let mut step = done.step.clone();
        if let Action::Upload { files } = &mut step.action {
            files.iter_mut().zip(uploads).try_for_each(|(file, path)| self.keep(file, path, gate))?;
        }
        for (file, download) in step.effects.downloads.iter_mut().zip(&done.downloads) {
            self.keep(file, &download.path, gate)?;
        }
        if self.journal.manifest.goal.is_none() {
            self.journal.manifest.goal.clone_from(&step.goal);
        }
        let seen = Captured {
            before: done.seen.before.as_ref().map(|frame| &*frame.image),
            after: done.seen.after.as_ref().map(|frame| &*frame.image),
            outline: done.seen.outline.as_ref(),
        };
        self.journal.append(&mut step, seen, &done.secrets)?;
        Ok(())
    }

    fn keep(&mut self, attachment: &mut Attachment, path: &Path, gate: &Gate) -> Result<(), Failure> {
        attachment.file = None;
        if attachment.size > LARGEST_ATTACHMENT {
            return Ok(());
        }
        let source = File::open(path).map_err(|error| Failure::reading(path, error))?;
        let folder = self.journal.folder().join(layout::ATTACHMENTS);
        let scrub = || {
            let mut clean = fs::temporary_beside(&folder)?;
            gate.scrub_stream(source, &mut clean)?;
            clean.rewind()?;
            Ok::<_, std::io::Error>(clean)
        };
        let mut clean = scrub().map_err(|error| Failure::writing(&folder, error))?;
        attachment.file = Some(self.journal.attach(&mut clean)?);
        Ok(())
    }
}

/// Packs a journal with its report, and signs it.
pub fn seal(journal: &Journal, key: &SigningKey, path: &Path) -> Result<Sealed, JournalError> {
    let mut bundle = journal.pack(path)?;
    let manifest = &journal.manifest;
    let finish = || {
        bundle
            .add(layout::REPORT, |out| reenact_report::write(out, manifest, journal.records(), &Default::default()))?;
        bundle.add(layout::INSTRUCTIONS, |out| {
            Write::write_all(out, reenact_report::instructions(manifest).as_bytes())
        })?;
        bundle.finish(key)
    };
    finish().map_err(|source| JournalError::Io { path: path.into(), source })
}
