//! Reopens a journal that its writer did not seal.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io;
use std::path::Path;

use super::log::{self, Line, Log};
use super::{Captured, Journal, JournalError};
use crate::seal::Hashing;
use crate::{Actor, SigningKey, Step};

const ALTERED: &str = "the journal was altered on disk";

impl Journal {
    /// Keeps every step that is as it was written, puts a gap in place of any other, and ends with a gap that
    /// gives `reason`. The manifest says incomplete and recovered.
    pub fn recover(folder: &Path, key: &SigningKey, reason: &str) -> Result<Self, JournalError> {
        let (mut manifest, lines) = log::read(folder, key).map_err(|_| JournalError::Altered(folder.into()))?;
        (manifest.complete, manifest.recovered) = (false, true);
        let rebuild = || {
            let mut journal = Self::over(folder, Log::draft(folder, &manifest, key)?, manifest);
            journal.adopt(lines, reason)?;
            journal.log.commit()?;
            Ok(journal)
        };
        rebuild().map_err(|source| JournalError::Io { path: folder.into(), source })
    }

    fn adopt(&mut self, lines: impl Iterator<Item = io::Result<Line>>, reason: &str) -> io::Result<()> {
        // A sound file waits here for the first sound step that cites it.
        let mut sound = HashMap::new();
        let mut logged = HashSet::new();
        let mut damaged = false;
        for line in lines {
            let Some(mut line) = line.ok().filter(|line| line.entry.number > self.manifest.steps) else {
                damaged = true;
                continue;
            };
            damaged = false;
            while self.manifest.steps + 1 < line.entry.number {
                self.add_gap(ALTERED, true)?;
            }
            sound.extend(line.stored.drain(..).filter(|(name, digest)| self.holds(name, digest)));
            if !line.entry.files.iter().all(|name| sound.contains_key(name) || logged.contains(name)) {
                self.add_gap(ALTERED, true)?;
                continue;
            }
            line.stored = line.entry.files.iter().filter_map(|name| sound.remove_entry(name)).collect();
            logged.extend(line.stored.iter().map(|(name, _)| name.clone()));
            self.log.append(&line)?;
            self.count(&line);
        }
        if damaged {
            self.add_gap(ALTERED, true)?;
        }
        self.add_gap(reason, false)
    }

    fn holds(&self, name: &str, digest: &str) -> bool {
        let mut hash = Hashing::new(io::sink());
        let read = File::open(self.folder.join(name)).and_then(|mut file| io::copy(&mut file, &mut hash));
        read.is_ok() && hash.digest() == digest
    }

    /// The gap is dated by the step before it, since nothing later is known.
    fn add_gap(&mut self, reason: &str, acted: bool) -> io::Result<()> {
        let mut gap = Step::gap(Actor::Agent, reason, acted);
        (gap.at, gap.viewport) = (self.manifest.ended_at, self.manifest.viewport);
        self.try_append(&mut gap, Captured::default(), &[]).map(drop)
    }
}
