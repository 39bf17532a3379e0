//! An open recording on disk: a folder of content files, and a log with one authenticated line per step.
//!
//! A line is written after its files, so every line that exists is a whole step. Each line is authenticated with
//! this machine's key, so that what was altered on disk is sealed as a gap and never as a step.

mod log;
mod recover;

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use self::log::{Line, Log};
use crate::seal::Hashing;
use crate::{
    Action, BundleWriter, Diagnostic, Entry, Files, Manifest, Outline, Record, SecretUse, SigningKey, Step, fs, layout,
    salt,
};

#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    #[error("cannot write the recording to {}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("the journal in {} was altered on disk", .0.display())]
    Altered(PathBuf),
}

impl Diagnostic for JournalError {
    fn code(&self) -> &'static str {
        match self {
            Self::Io { .. } => "unwritable",
            Self::Altered(_) => "journal_altered",
        }
    }

    fn hint(&self) -> String {
        match self {
            Self::Io { .. } => format!("The steps recorded so far are kept. {}", fs::WRITE_HINT),
            Self::Altered(_) => "Find out what else writes to that folder, then record again.".into(),
        }
    }
}

/// What was seen around a step. Frames are JPEG images.
#[derive(Debug, Clone, Copy, Default)]
pub struct Captured<'a> {
    pub before: Option<&'a [u8]>,
    pub after: Option<&'a [u8]>,
    pub outline: Option<&'a Outline>,
}

pub struct Journal {
    folder: PathBuf,
    log: Log,
    /// What will be sealed. `steps` and `secrets` follow the appended steps.
    pub manifest: Manifest,
    /// The random part of each stored file's name, by the start of the hash of its unsalted content.
    stored: HashMap<[u8; 16], [u8; 16]>,
    /// Files written since the last line, with their digests.
    unlogged: Vec<(String, String)>,
}

impl Journal {
    /// Starts a journal in a new folder. `key` authenticates its lines; any key may sign the bundle.
    pub fn create(folder: &Path, manifest: Manifest, key: &SigningKey) -> Result<Self, JournalError> {
        let create = || {
            for part in [layout::STEPS, layout::FRAMES, layout::PAGES, layout::ATTACHMENTS] {
                fs::create_private_dir(&folder.join(part))?;
            }
            Log::create(folder, &manifest, key)
        };
        let log = create().map_err(|source| JournalError::Io { path: folder.into(), source })?;
        Ok(Self::over(folder, log, manifest))
    }

    fn over(folder: &Path, log: Log, manifest: Manifest) -> Self {
        Self { folder: folder.into(), log, manifest, stored: HashMap::new(), unlogged: Vec::new() }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Stores an upload or a download, and returns the path for the next step's [`Attachment`](crate::Attachment).
    pub fn attach(&mut self, content: &mut (impl Read + io::Seek)) -> Result<String, JournalError> {
        let mut store = || {
            let mut hash = Hashing::new(io::sink());
            io::copy(content, &mut hash)?;
            content.rewind()?;
            self.store(layout::ATTACHMENTS, "bin", hash.digest().as_bytes(), |out| {
                out.write_all(salt::attachment_header().as_bytes())?;
                io::copy(content, out).map(drop)
            })
        };
        store().map_err(|source| self.io(source))
    }

    /// Numbers the step and puts it on disk. `secrets` are those that replaying it needs.
    pub fn append(&mut self, step: &mut Step, seen: Captured, secrets: &[SecretUse]) -> Result<Entry, JournalError> {
        self.try_append(step, seen, secrets).map_err(|source| self.io(source))
    }

    fn try_append(&mut self, step: &mut Step, seen: Captured, secrets: &[SecretUse]) -> io::Result<Entry> {
        step.number = self.manifest.steps + 1;
        let mut frame = |image| self.store(layout::FRAMES, "jpg", image, |out| out.write_all(&salt::jpeg(image)));
        let (before, after) = (seen.before.map(&mut frame).transpose()?, seen.after.map(&mut frame).transpose()?);
        let page = seen.outline.map(|outline| self.store_json(layout::PAGES, outline)).transpose()?;
        let uploads = match &step.action {
            Action::Upload { files } => files.as_slice(),
            _ => &[],
        };
        let attachments = uploads.iter().chain(&step.effects.downloads).filter_map(|a| a.file.clone()).collect();
        let files = Files { step: self.store_json(layout::STEPS, step)?, before, after, page, attachments };
        let Step { number, at, actor, outcome, .. } = *step;
        let entry = Entry { number, at, actor, kind: step.action.kind(), outcome, files };
        let line = Line { entry, stored: self.unlogged.clone(), secrets: secrets.to_vec() };
        self.log.append(&line)?;
        self.unlogged.clear();
        self.count(&line);
        Ok(line.entry)
    }

    fn count(&mut self, line: &Line) {
        self.manifest.steps = line.entry.number;
        self.manifest.ended_at = line.entry.at;
        for secret in &line.secrets {
            if !self.manifest.secrets.contains(secret) {
                self.manifest.secrets.push(secret.clone());
            }
        }
    }

    fn store_json(&mut self, part: &str, value: &impl serde::Serialize) -> io::Result<String> {
        let plain = serde_json::to_vec(value)?;
        self.store(part, "json", &plain, |out| out.write_all(&salt::json(&plain)))
    }

    /// Writes a file under a random name, unless one with the same `identity` is there already.
    fn store(
        &mut self,
        part: &str,
        extension: &str,
        identity: &[u8],
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<String> {
        let path = |name: &[u8; 16]| format!("{part}/{}.{extension}", hex::encode(name));
        let hash = Sha256::new().chain_update(part).chain_update(identity).finalize();
        let identity = *hash.first_chunk().expect("a SHA-256 has 32 bytes");
        if let Some(name) = self.stored.get(&identity) {
            return Ok(path(name));
        }
        let name = salt::random();
        let target = self.folder.join(path(&name));
        let mut out = Hashing::new(fs::private_file().open(&target)?);
        if let Err(error) = write(&mut out) {
            // On a full disk, the part that was written would only hold the space.
            let _ = std::fs::remove_file(target);
            return Err(error);
        }
        self.unlogged.push((path(&name), out.digest()));
        self.stored.insert(identity, name);
        Ok(path(&name))
    }

    /// The steps so far, read back from disk one at a time.
    pub fn records(&self) -> impl Iterator<Item = io::Result<Record>> + '_ {
        self.log.lines().map(|line| {
            let entry = line?.entry;
            let step = serde_json::from_slice(&std::fs::read(self.folder.join(&entry.files.step))?)?;
            Ok(Record { entry, step: Some(step) })
        })
    }

    /// Packs the manifest, the timeline and the steps' files. The caller adds the report, and signs.
    pub fn pack(&self, path: &Path) -> Result<BundleWriter, JournalError> {
        self.try_pack(path).map_err(|source| match source.kind() {
            io::ErrorKind::InvalidData => JournalError::Altered(self.folder.clone()),
            _ => JournalError::Io { path: path.into(), source },
        })
    }

    fn try_pack(&self, path: &Path) -> io::Result<BundleWriter> {
        let altered = || io::Error::from(io::ErrorKind::InvalidData);
        let mut bundle = BundleWriter::create(path)?;
        bundle.add(layout::MANIFEST, |out| Ok(serde_json::to_writer_pretty(out, &self.manifest)?))?;
        bundle.add(layout::TIMELINE, |out| {
            let mut count = 0;
            for line in self.log.lines() {
                let entry = line?.entry;
                count += 1;
                if entry.number != count {
                    return Err(altered());
                }
                serde_json::to_writer(&mut *out, &entry)?;
                out.write_all(b"\n")?;
            }
            if count == self.manifest.steps { Ok(()) } else { Err(altered()) }
        })?;
        for line in self.log.lines() {
            let line = line?;
            for (name, digest) in &line.stored {
                let mut file = File::open(self.folder.join(name)).map_err(|_| altered())?;
                if bundle.add(name, |out| io::copy(&mut file, out).map(drop))? != *digest {
                    return Err(altered());
                }
            }
        }
        Ok(bundle)
    }

    /// Deletes the journal, once it is sealed or unwanted.
    pub fn discard(self) -> io::Result<()> {
        drop(self.log);
        std::fs::remove_dir_all(self.folder)
    }

    fn io(&self, source: io::Error) -> JournalError {
        JournalError::Io { path: self.folder.clone(), source }
    }
}
