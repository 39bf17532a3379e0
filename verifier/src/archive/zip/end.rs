//! The records at the end of a zip, which say where its directory is.

use std::fs::File;

use super::{bytes_at, malformed, number};
use crate::error::Refusal;
use crate::{Problem, limits};

const END: usize = 22;
const LOCATOR: usize = 20;
const END_64: usize = 56;

pub(super) struct Directory {
    pub start: u64,
    pub length: u64,
    pub entries: u64,
}

pub(super) fn directory(file: &File, size: u64) -> Result<Directory, Refusal> {
    let tail_length = size.min((END_64 + LOCATOR + END) as u64);
    let tail = bytes_at(file, size - tail_length, tail_length as usize)?;
    let end =
        tail.split_last_chunk::<END>().filter(|(_, end)| end.starts_with(b"PK\x05\x06") && end.ends_with(&[0; 2]));
    let Some((before, end)) = end else { return Err(explain_missing_end(file, size)?) };

    // This disk, the directory's disk, entries on this disk, entries, length, start.
    let short = [(4, 2), (6, 2), (8, 2), (10, 2), (12, 4), (16, 4)];
    let mut fields = short.map(|(at, width)| number(end, at, width));
    let mut directory_end = size - END as u64;
    if let Some((end_64, locator)) = before.split_last_chunk::<LOCATOR>()
        && locator.starts_with(b"PK\x06\x07")
    {
        directory_end = size - tail_length;
        let long = zip64_fields(end_64, locator, directory_end)?;
        let agrees = |i: usize| fields[i] == long[i] || fields[i] == (1 << (8 * short[i].1)) - 1;
        if !(0..fields.len()).all(agrees) {
            return Err(malformed("has two end records that disagree").into());
        }
        fields = long;
    }

    let [disk, directory_disk, entries_here, entries, length, start] = fields;
    if disk != 0 || directory_disk != 0 || entries_here != entries {
        return Err(malformed("has entry counts that disagree, or is one part of several").into());
    }
    if entries > limits::ENTRIES {
        return Err(Problem::Limit(format!("the zip file has {entries} entries"), limits::ENTRIES).into());
    }
    if start.checked_add(length) != Some(directory_end) {
        return Err(malformed("has had bytes put in or taken out: its directory is not where it says").into());
    }
    Ok(Directory { start, length, entries })
}

fn zip64_fields(end: &[u8], locator: &[u8], at: u64) -> Result<[u64; 6], Problem> {
    let sound = end.len() == END_64
        && end.starts_with(b"PK\x06\x06")
        && number(end, 4, 8) == END_64 as u64 - 12
        && (number(locator, 4, 4), number(locator, 8, 8), number(locator, 16, 4)) == (0, at, 1);
    if !sound {
        return Err(malformed("has a damaged zip64 end record"));
    }
    Ok([(16, 4), (20, 4), (24, 8), (32, 8), (40, 8), (48, 8)].map(|(at, width)| number(end, at, width)))
}

/// Tells a damaged zip from a file that never was one.
fn explain_missing_end(file: &File, size: u64) -> std::io::Result<Refusal> {
    let searched = size.min(u64::from(u16::MAX) + END as u64);
    let tail = bytes_at(file, size - searched, searched as usize)?;
    Ok(if tail.windows(END).any(|record| record.starts_with(b"PK\x05\x06")) {
        malformed("has a comment or other bytes after its end").into()
    } else if size >= 4 && bytes_at(file, 0, 4)? == b"PK\x03\x04" {
        malformed("does not finish with an end record: it was cut short, or has bytes after its end").into()
    } else {
        Refusal::NotABundle("it is not a zip file")
    })
}
