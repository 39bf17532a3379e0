//! The journal's log: the manifest as it began, then a line per step. Each line is `MAC JSON`.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Entry, Manifest, SecretUse, SigningKey, fs};

const FILE: &str = "journal.log";
/// The first line is authenticated under this purpose, and the others under it and the recording's id.
const PURPOSE: &str = "reenact-journal-1";

#[derive(Serialize, Deserialize)]
pub(super) struct Line {
    pub entry: Entry,
    /// The files first stored with this step, and their digests.
    pub stored: Vec<(String, String)>,
    pub secrets: Vec<SecretUse>,
}

pub(super) struct Log {
    path: PathBuf,
    file: File,
    /// The end of the last whole line.
    length: u64,
    key: SigningKey,
    purpose: String,
}

impl Log {
    pub fn create(folder: &Path, manifest: &Manifest, key: &SigningKey) -> io::Result<Self> {
        Self::start(folder.join(FILE), manifest, key)
    }

    /// A log that replaces this folder's own on [`commit`](Self::commit).
    pub fn draft(folder: &Path, manifest: &Manifest, key: &SigningKey) -> io::Result<Self> {
        Self::start(folder.join("journal.new"), manifest, key)
    }

    pub fn commit(&mut self) -> io::Result<()> {
        let path = self.path.with_file_name(FILE);
        std::fs::rename(&self.path, &path)?;
        self.path = path;
        Ok(())
    }

    fn start(path: PathBuf, manifest: &Manifest, key: &SigningKey) -> io::Result<Self> {
        let file = fs::private_file().truncate(true).open(&path)?;
        let mut log = Self { path, file, length: 0, key: key.clone(), purpose: PURPOSE.into() };
        log.append(manifest)?;
        log.purpose = step_purpose(manifest);
        Ok(log)
    }

    pub fn append(&mut self, value: &impl Serialize) -> io::Result<()> {
        let json = serde_json::to_string(value)?;
        let line = format!("{} {json}\n", self.key.authenticate(&self.purpose, json.as_bytes()));
        if let Err(error) = self.file.write_all(line.as_bytes()) {
            self.file.set_len(self.length)?;
            self.file.seek(SeekFrom::Start(self.length))?;
            return Err(error);
        }
        self.length += line.len() as u64;
        Ok(())
    }

    /// The steps' lines. One that was altered is an `InvalidData` error.
    pub fn lines(&self) -> impl Iterator<Item = io::Result<Line>> + '_ {
        whole_lines(&self.path).skip(1).map(|line| parse(&line, &self.key, &self.purpose))
    }
}

/// Reads a log that another process left: its manifest, and its lines as [`Log::lines`] gives them.
pub(super) fn read<'a>(
    folder: &Path,
    key: &'a SigningKey,
) -> io::Result<(Manifest, impl Iterator<Item = io::Result<Line>> + use<'a>)> {
    let mut lines = whole_lines(&folder.join(FILE));
    let manifest: Manifest = parse(&lines.next().unwrap_or_default(), key, PURPOSE)?;
    let purpose = step_purpose(&manifest);
    Ok((manifest, lines.map(move |line| parse(&line, key, &purpose))))
}

fn step_purpose(manifest: &Manifest) -> String {
    format!("{PURPOSE} {}", manifest.id)
}

/// Leaves out a last line without its line feed: a write that was cut, and so never acknowledged.
fn whole_lines(path: &Path) -> impl Iterator<Item = Vec<u8>> + use<> {
    let mut reader = File::open(path).ok().map(BufReader::new);
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        reader.as_mut()?.read_until(b'\n', &mut line).ok()?;
        (line.pop() == Some(b'\n')).then_some(line)
    })
}

fn parse<T: DeserializeOwned>(line: &[u8], key: &SigningKey, purpose: &str) -> io::Result<T> {
    match line.split_at_checked(64) {
        Some((mac, [b' ', json @ ..])) if mac == key.authenticate(purpose, json).as_bytes() => {
            Ok(serde_json::from_slice(json)?)
        }
        _ => Err(io::ErrorKind::InvalidData.into()),
    }
}
