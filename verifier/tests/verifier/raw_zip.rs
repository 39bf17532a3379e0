//! Writes zip files that no zip library would.

#[derive(Clone, Default)]
pub struct Fields {
    pub name: String,
    pub flags: u16,
    pub method: u16,
    pub crc: u32,
    pub length: u32,
    pub size: u32,
    pub extra: Vec<u8>,
}

#[derive(Clone, Default)]
pub struct RawEntry {
    pub local: Fields,
    pub central: Fields,
    /// All that follows the local header.
    pub data: Vec<u8>,
    pub attributes: u32,
    pub comment: String,
    /// In place of the true one.
    pub offset: Option<u32>,
    /// Leaves it out of the directory.
    pub hidden: bool,
}

impl RawEntry {
    pub fn new(name: &str, content: &[u8]) -> Self {
        let (crc, size) = (crc32fast::hash(content), content.len() as u32);
        let fields = Fields { name: name.into(), crc, length: size, size, ..Fields::default() };
        Self { local: fields.clone(), central: fields, data: content.into(), ..Self::default() }
    }

    pub fn both(&mut self, change: impl Fn(&mut Fields)) {
        change(&mut self.local);
        change(&mut self.central);
    }

    /// Deflates the content, then puts `more` after the end of the stream and counts it as part of the entry.
    pub fn deflate(&mut self, more: &[u8]) {
        let mut encoder = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::best());
        std::io::Write::write_all(&mut encoder, &self.data).unwrap();
        self.data = [&encoder.finish().unwrap(), more].concat();
        let length = self.data.len() as u32;
        self.both(|fields| (fields.method, fields.length) = (8, length));
    }
}

impl Fields {
    fn write(&self, out: &mut Vec<u8>) {
        out.extend([20, self.flags, self.method, 0, 0x21].map(u16::to_le_bytes).concat());
        out.extend([self.crc, self.length, self.size].map(u32::to_le_bytes).concat());
        out.extend([self.name.len() as u16, self.extra.len() as u16].map(u16::to_le_bytes).concat());
    }
}

pub fn write(entries: &[RawEntry]) -> Vec<u8> {
    let (mut out, mut directory, mut count) = (Vec::new(), Vec::new(), 0u16);
    for RawEntry { local, central, data, attributes, comment, offset, hidden } in entries {
        let offset = offset.unwrap_or(out.len() as u32);
        out.extend(b"PK\x03\x04");
        local.write(&mut out);
        out.extend([local.name.as_bytes(), &local.extra, data].concat());
        if !hidden {
            count += 1;
            directory.extend(b"PK\x01\x02\x14\x03");
            central.write(&mut directory);
            directory.extend([comment.len() as u32].map(u32::to_le_bytes).concat());
            directory.extend([0, 0].into_iter().chain([*attributes, offset].map(u32::to_le_bytes).concat()));
            directory.extend([central.name.as_bytes(), &central.extra, comment.as_bytes()].concat());
        }
    }
    let place = [directory.len() as u32, out.len() as u32].map(u32::to_le_bytes).concat();
    [&out[..], &directory, b"PK\x05\x06\0\0\0\0", &count.to_le_bytes(), &count.to_le_bytes(), &place, &[0, 0]].concat()
}
