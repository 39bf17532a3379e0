//! A zip reader that accepts only what all readers see alike. Entries lie end to end from the first byte, the
//! directory follows them, the end record follows that, and every fact that is stated twice must agree.

mod content;
mod end;
mod header;

use std::fs::File;
use std::io::{self, BufReader, Read};

use reenact_bundle_format::fs::read_at;

pub(super) use self::content::Content;
use self::header::Header;
use super::{Member, names};
use crate::error::Refusal;
use crate::{Problem, limits};

/// Where and how a member's content is stored.
#[derive(Default)]
pub(super) struct Data {
    start: u64,
    length: u64,
    crc: u32,
    deflated: bool,
}

pub(super) fn members(file: &File) -> Result<Vec<Member>, Refusal> {
    let size = file.metadata()?.len();
    let directory = end::directory(file, size)?;
    let mut reader = BufReader::with_capacity(1 << 16, Section::new(file, directory.start, directory.length));
    let mut headers = Vec::new();
    for _ in 0..directory.entries {
        headers.push(Header::central(&mut reader)?);
    }
    if reader.read(&mut [0])? != 0 {
        return Err(malformed("has more in its directory than its entry count says").into());
    }
    let unpacked = headers.iter().fold(0u64, |sum, header| sum.saturating_add(header.size));
    if unpacked > limits::expansion(size) {
        return Err(Problem::Limit(format!("the zip file expands to {unpacked} bytes"), limits::expansion(size)).into());
    }

    headers.sort_by_key(|header| header.offset);
    if headers.first().map_or(directory.start, |first| first.offset) != 0 {
        return Err(malformed("has bytes before its first entry").into());
    }
    let ends: Vec<_> = headers.iter().skip(1).map(|next| next.offset).chain([directory.start]).collect();
    headers.into_iter().zip(ends).map(|(header, end)| member(file, header, end)).collect()
}

/// Checks that the entry fills the bytes from its own offset to `end`, and says there what the directory says.
fn member(file: &File, header: Header, end: u64) -> Result<Member, Refusal> {
    let name = header.name();
    names::check(&name)?;
    let start = header.check_local(file, end)?;
    let data = Data { start, length: header.length, crc: header.crc, deflated: header.is_deflated() };
    let member = Member { name: name.into(), size: header.size, data };
    if member.name.ends_with('/') {
        if member.size != 0 {
            return Err(Problem::invalid(&member.name, "is a folder with content of its own").into());
        }
        io::copy(&mut Content::new(file, &member), &mut io::sink())?;
    }
    Ok(member)
}

fn malformed(reason: &str) -> Problem {
    Problem::Zip(reason.into())
}

/// A stretch of the file, with a cursor of its own.
struct Section<'a> {
    file: &'a File,
    at: u64,
    left: u64,
}

impl<'a> Section<'a> {
    fn new(file: &'a File, at: u64, length: u64) -> Self {
        Self { file, at, left: length }
    }
}

impl Read for Section<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.left.min(buffer.len() as u64) as usize;
        let count = if wanted == 0 { 0 } else { read_at(self.file, &mut buffer[..wanted], self.at)? };
        self.at += count as u64;
        self.left -= count as u64;
        Ok(count)
    }
}

/// Reads exactly `count` bytes of a record.
fn take(reader: &mut impl Read, count: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; count];
    match reader.read_exact(&mut bytes) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            Err(malformed("has a record that is cut short or overlaps the next").into())
        }
        other => other.map(|()| bytes),
    }
}

fn bytes_at(file: &File, at: u64, count: usize) -> io::Result<Vec<u8>> {
    take(&mut Section::new(file, at, count as u64), count)
}

/// The little-endian number of `width` bytes at `at`, which the caller has made sure are there.
fn number(record: &[u8], at: usize, width: usize) -> u64 {
    record[at..at + width].iter().rev().fold(0, |number, byte| number << 8 | u64::from(*byte))
}
