//! The files of a bundle, whether zipped or unpacked, under names that mean the same to every reader.

mod folder;
mod names;
mod zip;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reenact_bundle_format::layout;
use sha2::{Digest as _, Sha256};

pub(crate) use self::names::is_portable;
use crate::error::Refusal;
use crate::{Problem, limits};

pub(crate) type Digest = [u8; 32];

/// A file, or a folder if its name ends in a slash.
pub(crate) struct Member {
    pub name: Arc<str>,
    pub size: u64,
    /// Unused in an unpacked bundle.
    data: zip::Data,
}

enum Store {
    Zip(File),
    Folder(PathBuf),
}

pub(crate) struct Archive {
    store: Store,
    /// Sorted by name, and named from the bundle's root.
    members: Vec<Member>,
    /// What a zip holds beside the top folder that the bundle is in.
    pub outside: Vec<String>,
}

impl Archive {
    pub fn open(path: &Path) -> Result<Self, Refusal> {
        let kind = std::fs::metadata(path)?.file_type();
        let (store, mut members) = if kind.is_dir() {
            (Store::Folder(path.into()), folder::members(path)?)
        } else if kind.is_file() {
            let file = File::open(path)?;
            let members = zip::members(&file)?;
            (Store::Zip(file), members)
        } else {
            return Err(Refusal::NotABundle("it is neither a regular file nor a folder"));
        };
        members.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        names::check_distinct(&members)?;
        let mut archive = Self { store, members, outside: Vec::new() };
        archive.enter_root()?;
        Ok(archive)
    }

    /// Finds the bundle at the top, or inside the one folder that zipping it again may have put around it.
    fn enter_root(&mut self) -> Result<(), Refusal> {
        let holds_bundle = |top: &str| looks_like_bundle(|name| self.find(&format!("{top}{name}")).is_some());
        let mut tops: Vec<_> = self.members.iter().filter_map(|m| Some(&m.name[..=m.name.find('/')?])).collect();
        tops.dedup();
        let Some(top) = [""].into_iter().chain(tops).find(|top| holds_bundle(top)).map(str::to_owned) else {
            return Err(Refusal::NotABundle("it has no manifest.json and SHA256SUMS"));
        };
        self.members.retain_mut(|member| {
            let Some(inside) = member.name.strip_prefix(&top) else {
                self.outside.push(member.name.to_string());
                return false;
            };
            member.name = inside.into();
            !member.name.is_empty()
        });
        if let Store::Folder(folder) = &mut self.store {
            folder.push(top);
        }
        Ok(())
    }

    pub fn members(&self) -> &[Member] {
        &self.members
    }

    pub fn find(&self, name: &str) -> Option<&Member> {
        self.members.binary_search_by(|member| (*member.name).cmp(name)).ok().map(|at| &self.members[at])
    }

    /// Reads a file. If its content does not have the `expected` digest, the read that reaches its end fails.
    pub fn reader<'a>(&'a self, name: &'a str, expected: Option<Digest>) -> io::Result<impl Read + 'a> {
        let member = self.find(name).ok_or_else(|| Problem::Missing(name.into()))?;
        let limit = limits::size_of(name);
        if member.size > limit {
            return Err(Problem::Limit(format!("{name} has {} bytes", member.size), limit).into());
        }
        let content: Box<dyn Read> = match &self.store {
            Store::Zip(file) => Box::new(zip::Content::new(file, member)),
            // One byte more, so that a file that has grown since it was listed does not pass for what it was.
            Store::Folder(folder) => Box::new(File::open(folder.join(name))?.take(member.size + 1)),
        };
        Ok(Checked { content, name, expected, hash: Sha256::new() })
    }

    pub fn read(&self, name: &str, expected: Option<Digest>) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.reader(name, expected)?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// True for a bundle that has lost some of its fixed files, but not for any folder with a `SHA256SUMS`.
pub(crate) fn looks_like_bundle(has: impl Fn(&str) -> bool) -> bool {
    let signed = has(layout::SUMS) || has(layout::SIGNATURE);
    let parts = [layout::MANIFEST, layout::TIMELINE, layout::INSTRUCTIONS].into_iter().filter(|name| has(name));
    parts.count() + usize::from(signed) >= 2
}

struct Checked<'a> {
    content: Box<dyn Read + 'a>,
    name: &'a str,
    expected: Option<Digest>,
    hash: Sha256,
}

impl Read for Checked<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.content.read(buffer)?;
        let Some(expected) = self.expected else { return Ok(count) };
        self.hash.update(&buffer[..count]);
        if count == 0 && !buffer.is_empty() && self.hash.clone().finalize() != expected {
            return Err(Problem::Altered(self.name.into()).into());
        }
        Ok(count)
    }
}
