//! The two headers of an entry: one in the directory, and one before its content.

use std::fs::File;
use std::io::{self, BufReader, Read};

use super::{Section, bytes_at, malformed, number, take};
use crate::Problem;

const CENTRAL: usize = 46;
const LOCAL: usize = 30;
const STORED: u64 = 0;
const DEFLATED: u64 = 8;
/// The checksum and sizes come after the content.
const HAS_DESCRIPTOR: u64 = 1 << 3;
/// The two bits of the compression level, and the one that marks a UTF-8 name.
const HARMLESS_FLAGS: u64 = 0b110 | 1 << 11;
/// Stands for a number that is in the zip64 extra field.
const SEE_ZIP64: u64 = 0xFFFF_FFFF;

pub(super) struct Header {
    name: Vec<u8>,
    flags: u64,
    method: u64,
    pub crc: u32,
    /// In the zip.
    pub length: u64,
    /// Unpacked.
    pub size: u64,
    /// Of the local header.
    pub offset: u64,
}

impl Header {
    pub fn central(reader: &mut impl Read) -> io::Result<Self> {
        let record = take(reader, CENTRAL)?;
        if !record.starts_with(b"PK\x01\x02") {
            return Err(malformed("has a damaged directory").into());
        }
        let header = Self::parse(&record[6..], number(&record, 42, 4), reader)?;
        if number(&record, 32, 2) != 0 || number(&record, 34, 2) != 0 {
            return Err(header.invalid("has a comment, or is on another disk").into());
        }
        header.check_type(number(&record, 38, 4))?;
        Ok(header)
    }

    /// Reads the fields that both headers have in the same order, then the name and extra fields after them.
    fn parse(fields: &[u8], offset: u64, reader: &mut impl Read) -> io::Result<Self> {
        let mut header = Self {
            flags: number(fields, 2, 2),
            method: number(fields, 4, 2),
            crc: number(fields, 10, 4) as u32,
            length: number(fields, 14, 4),
            size: number(fields, 18, 4),
            name: take(reader, number(fields, 22, 2) as usize)?,
            offset,
        };
        header.apply_extra(&take(reader, number(fields, 24, 2) as usize)?)?;
        // `unzip` skips an entry that asks for more than version 4.5, or for a system other than DOS or Unix.
        let is_ordinary = matches!(fields, [0..=45, 0 | 3, ..]) && matches!(header.method, STORED | DEFLATED);
        if !is_ordinary || header.flags & !(HARMLESS_FLAGS | HAS_DESCRIPTOR) != 0 {
            return Err(header.invalid("is encrypted, or packed by a method other than deflate").into());
        }
        Ok(header)
    }

    /// Extra fields can rename an entry or change its type, so only those known to do neither are let through.
    fn apply_extra(&mut self, mut extra: &[u8]) -> Result<(), Problem> {
        let mut seen = Vec::new();
        while !extra.is_empty() {
            let field = extra.split_at_checked(4).and_then(|(head, rest)| {
                Some((number(head, 0, 2), rest.split_at_checked(number(head, 2, 2) as usize)?))
            });
            let Some((id, (body, rest))) = field else { return Err(self.invalid("has a damaged extra field")) };
            let harmless = match id {
                0x0001 => self.apply_zip64(body),
                // Times and owners, from Windows, Info-ZIP and macOS; and the empty mark that `jar` leaves.
                0x000A | 0x5455 | 0x5855 | 0x7855 | 0x7875 | 0xCAFE => body.len() <= 32,
                // The name again, in Unicode.
                0x7075 => body.get(5..) == Some(&self.name),
                _ => false,
            };
            if !harmless || seen.contains(&id) {
                return Err(self.invalid(format!("has an extra field ({id:#06x}) that unzip tools read differently")));
            }
            seen.push(id);
            extra = rest;
        }
        Ok(())
    }

    /// The field holds just the numbers that did not fit, or else restates them all from the first.
    fn apply_zip64(&mut self, body: &[u8]) -> bool {
        let (values, []) = body.as_chunks::<8>() else { return false };
        let mut fields = vec![&mut self.size, &mut self.length, &mut self.offset];
        let overflowed = fields.iter().filter(|field| ***field == SEE_ZIP64).count();
        if values.len() == overflowed {
            fields.retain(|field| **field == SEE_ZIP64);
        } else if values.len() > fields.len() || fields.iter().skip(overflowed).any(|field| **field == SEE_ZIP64) {
            return false;
        }
        values.len() >= overflowed
            && fields.into_iter().zip(values).all(|(field, value)| {
                let stated = std::mem::replace(field, u64::from_le_bytes(*value));
                stated == SEE_ZIP64 || stated == *field
            })
    }

    /// The attributes are DOS's in the low half and a Unix mode in the high, and some readers heed either.
    fn check_type(&self, attributes: u64) -> Result<(), Problem> {
        const DOS_FOLDER: u64 = 0x10;
        const DOS_VOLUME_OR_LINK: u64 = 0x408;
        let is_folder = self.name.ends_with(b"/");
        let unix_type = attributes >> 16 & 0o170_000;
        let unix_agrees = unix_type == 0 || unix_type == if is_folder { 0o040_000 } else { 0o100_000 };
        if !unix_agrees || attributes & DOS_VOLUME_OR_LINK != 0 || (attributes & DOS_FOLDER != 0 && !is_folder) {
            return Err(self.invalid("is a symlink or a special file"));
        }
        Ok(())
    }

    /// Checks the local header and all else up to `end` against this one, and returns where the content starts.
    pub fn check_local(&self, file: &File, end: u64) -> io::Result<u64> {
        let overlaps = || self.invalid("overlaps another entry");
        let room = end.checked_sub(self.offset).filter(|room| *room >= LOCAL as u64).ok_or_else(overlaps)?;
        let mut reader = BufReader::with_capacity(256, Section::new(file, self.offset, room));
        let record = take(&mut reader, LOCAL)?;
        if !record.starts_with(b"PK\x03\x04") {
            return Err(self.invalid("has no header where the zip's directory says").into());
        }
        let local = Self::parse(&record[4..], self.offset, &mut reader)?;
        let deferred = self.flags & HAS_DESCRIPTOR != 0;
        let facts = [(local.crc.into(), self.crc.into()), (local.length, self.length), (local.size, self.size)];
        let agrees = (&local.name, local.flags, local.method) == (&self.name, self.flags, self.method)
            && facts.iter().all(|(local, central)| local == central || (deferred && *local == 0));
        if !agrees {
            return Err(self.invalid("has two zip headers that disagree").into());
        }

        let start = self.offset + LOCAL as u64 + number(&record, 26, 2) + number(&record, 28, 2);
        let spare = (end - start).checked_sub(self.length).ok_or_else(overlaps)?;
        let accounted = if deferred { self.is_descriptor(file, end - spare, spare)? } else { spare == 0 };
        if !accounted {
            return Err(self.invalid("is followed by bytes that belong to no entry").into());
        }
        Ok(start)
    }

    /// A descriptor may have a signature, and its two sizes have four bytes each or eight.
    fn is_descriptor(&self, file: &File, at: u64, length: u64) -> io::Result<bool> {
        let (signature, width): (&[u8], _) = match length {
            12 => (b"", 4),
            16 => (b"PK\x07\x08", 4),
            20 => (b"", 8),
            24 => (b"PK\x07\x08", 8),
            _ => return Ok(false),
        };
        Ok(bytes_at(file, at, length as usize)?.strip_prefix(signature).is_some_and(|record| {
            (number(record, 0, 4), number(record, 4, width), number(record, 4 + width, width))
                == (self.crc.into(), self.length, self.size)
        }))
    }

    pub fn is_deflated(&self) -> bool {
        self.method == DEFLATED
    }

    /// Only a top folder can have a name that is not ASCII. Bytes that are not UTF-8 stay distinct from each other.
    pub fn name(&self) -> String {
        let mut name = String::with_capacity(self.name.len());
        for chunk in self.name.utf8_chunks() {
            name.push_str(chunk.valid());
            name.extend(chunk.invalid().iter().map(|byte| format!("\u{fffd}{byte:02x}")));
        }
        name
    }

    fn invalid(&self, reason: impl std::fmt::Display) -> Problem {
        Problem::invalid(&self.name(), reason)
    }
}
