//! The signed lists of a bundle, and whether its files are those.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::ops::Bound;
use std::sync::Arc;

use rayon::prelude::*;
use sha2::{Digest as _, Sha256};
use ssh_key::PublicKey;

use crate::archive::{Archive, Digest, is_portable};
use crate::error::Refusal;
use crate::{Problem, limits, signature};

/// A `SHA256SUMS` whose signature holds.
pub(crate) struct SignedList {
    pub key: PublicKey,
    pub digest: Digest,
    pub signature_digest: Digest,
}

/// Every file that the bundle should hold, the lists and signatures included.
#[derive(Default)]
pub(crate) struct Listing {
    /// The names are shared with the archive's, since a long recording has hundreds of thousands.
    pub digests: BTreeMap<Arc<str>, Digest>,
    /// Listed files that a redaction took out.
    pub withheld: BTreeSet<String>,
}

impl Listing {
    /// Adds the list at `name`, which may hold the paths that `allowed` accepts. The paths are added even if the
    /// signature fails, so that the other problems can be named as well.
    pub fn add(
        &mut self,
        archive: &Archive,
        name: &str,
        namespace: &str,
        allowed: impl Fn(&str) -> bool,
    ) -> Result<Result<SignedList, Refusal>, Refusal> {
        let list = archive.read(name, None)?;
        let digest = Sha256::digest(&list).into();
        let signature_name = format!("{name}.sig");
        self.digests.insert(name.into(), digest);
        for (index, line) in list.split_inclusive(|byte| *byte == b'\n').enumerate() {
            let invalid = |reason: &str| Problem::invalid(name, format!("was altered: line {} {reason}", index + 1));
            let (path, digest) = parse_line(line).ok_or_else(|| invalid("is not a digest, two spaces and a path"))?;
            if !is_portable(path) || !allowed(path) || path == signature_name {
                return Err(invalid("has a path that it may not list").into());
            }
            let shared = archive.find(path).map_or_else(|| path.into(), |member| member.name.clone());
            if self.digests.insert(shared, digest).is_some() {
                return Err(invalid(&format!("lists {path} a second time")).into());
            }
            if self.digests.len() as u64 > limits::ENTRIES {
                return Err(Problem::Limit(format!("{name} lists {index} files or more"), limits::ENTRIES).into());
            }
        }
        Ok(archive.read(&signature_name, None).map_err(Refusal::from).and_then(|armoured| {
            let signature_digest = Sha256::digest(&armoured).into();
            self.digests.insert(signature_name.as_str().into(), signature_digest);
            let key = signature::check(&armoured, namespace, &list)
                .map_err(|reason| Problem::invalid(&signature_name, reason))?;
            Ok(SignedList { key, digest, signature_digest })
        }))
    }

    /// Reads a listed file, checked against its digest.
    pub fn reader<'a>(&self, archive: &'a Archive, name: &'a str) -> io::Result<impl Read + use<'a>> {
        archive.reader(name, Some(self.digest_of(name)?))
    }

    pub fn read(&self, archive: &Archive, name: &str) -> io::Result<Vec<u8>> {
        archive.read(name, Some(self.digest_of(name)?))
    }

    fn digest_of(&self, name: &str) -> Result<Digest, Problem> {
        self.digests.get(name).copied().ok_or_else(|| Problem::invalid(name, "is missing from the signed list"))
    }

    /// The listed paths from `start` on, in order.
    pub fn names_from(&self, start: &str) -> impl Iterator<Item = &str> {
        self.digests.range::<str, _>((Bound::Included(start), Bound::Unbounded)).map(|(name, _)| &**name)
    }

    /// The listed files that are not withheld.
    pub fn present(&self) -> impl Iterator<Item = (&str, Digest)> {
        self.digests.iter().map(|(name, digest)| (&**name, *digest)).filter(|(name, _)| !self.withheld.contains(*name))
    }

    /// Names every file that is altered, missing or added.
    pub fn compare(&self, archive: &Archive) -> Result<Vec<Problem>, Refusal> {
        let present: Vec<_> = self.present().collect();
        let failures: Vec<_> = present
            .into_par_iter()
            .with_min_len(8)
            .map_init(|| vec![0; 1 << 17], |buffer, (name, digest)| drain(archive.reader(name, Some(digest))?, buffer))
            .filter_map(Result::err)
            .collect();
        let mut problems = Vec::new();
        for failure in failures {
            problems.extend(Refusal::from(failure).into_problems()?);
        }
        for name in archive.members().iter().map(|member| &*member.name) {
            if self.withheld.contains(name) {
                problems.push(Problem::invalid(name, "is in the bundle, although a redaction says it was withheld"));
            } else if !self.expects(name) {
                problems.push(Problem::Added { name: name.into() });
            }
        }
        problems.extend(archive.outside.iter().map(|name| Problem::Added { name: name.clone() }));
        Ok(problems)
    }

    /// Whether `name` is a listed file, or a folder on the way to one.
    fn expects(&self, name: &str) -> bool {
        let next = self.names_from(name).next();
        next.is_some_and(|listed| listed == name || (name.ends_with('/') && listed.starts_with(name)))
    }
}

fn parse_line(line: &[u8]) -> Option<(&str, Digest)> {
    let (hexadecimal, path) = str::from_utf8(line).ok()?.strip_suffix('\n')?.split_once("  ")?;
    let mut digest = Digest::default();
    hex::decode_to_slice(hexadecimal, &mut digest).ok()?;
    Some((path, digest))
}

fn drain(mut reader: impl Read, buffer: &mut [u8]) -> io::Result<()> {
    while reader.read(buffer)? > 0 {}
    Ok(())
}
