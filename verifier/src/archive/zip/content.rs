//! An entry's content, which must use all of its bytes and be just what its headers declare.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use flate2::{Decompress, FlushDecompress, Status};

use super::Section;
use crate::Problem;
use crate::archive::Member;

pub(in crate::archive) struct Content<'a> {
    member: &'a Member,
    stored: BufReader<Section<'a>>,
    inflater: Option<Decompress>,
    inflated_all: bool,
    crc: crc32fast::Hasher,
    produced: u64,
}

impl<'a> Content<'a> {
    pub fn new(file: &'a File, member: &'a Member) -> Self {
        let data = &member.data;
        // Stored content needs no buffer between the file and the caller's.
        let capacity = if data.deflated { data.length.min(1 << 16) as usize } else { 0 };
        Self {
            member,
            stored: BufReader::with_capacity(capacity, Section::new(file, data.start, data.length)),
            inflater: data.deflated.then(|| Decompress::new(false)),
            inflated_all: false,
            crc: crc32fast::Hasher::new(),
            produced: 0,
        }
    }

    fn unpack(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(inflater) = &mut self.inflater else { return self.stored.read(buffer) };
        while !self.inflated_all {
            let (taken, given) = (inflater.total_in(), inflater.total_out());
            let status = inflater.decompress(self.stored.fill_buf()?, buffer, FlushDecompress::None);
            let (taken, given) = (inflater.total_in() - taken, inflater.total_out() - given);
            self.stored.consume(taken as usize);
            match status {
                Ok(Status::StreamEnd) if inflater.total_in() == self.member.data.length => self.inflated_all = true,
                Ok(Status::StreamEnd) => return Err(damaged(self.member, "bytes follow its compressed data")),
                Ok(_) if taken + given > 0 => {}
                _ => return Err(damaged(self.member, "its compressed data is broken")),
            }
            if given > 0 {
                return Ok(given as usize);
            }
        }
        Ok(0)
    }
}

impl Read for Content<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if buffer.is_empty() {
            return Ok(0);
        }
        let count = self.unpack(buffer)?;
        self.crc.update(&buffer[..count]);
        self.produced += count as u64;
        if self.produced > self.member.size || (count == 0 && self.produced < self.member.size) {
            return Err(damaged(self.member, "its size is not the one that the zip declares"));
        }
        if count == 0 && self.crc.clone().finalize() != self.member.data.crc {
            return Err(damaged(self.member, "its zip checksum is wrong"));
        }
        Ok(count)
    }
}

fn damaged(member: &Member, how: &str) -> io::Error {
    Problem::invalid(&member.name, format!("was altered or damaged: {how}")).into()
}
