//! Packs files into a zip, lists and signs them, and renames the result into place.

use std::fmt::Write as _;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::{SigningKey, attestation, fs, layout};

/// A bundle on disk.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sealed {
    pub path: PathBuf,
    /// The SHA-256 of `SHA256SUMS`, in hexadecimal.
    pub digest: String,
}

/// Writes a bundle. Nothing appears at its path until [`finish`](Self::finish).
pub struct BundleWriter {
    zip: ZipWriter<BufWriter<NamedTempFile>>,
    sums: String,
    path: PathBuf,
}

impl BundleWriter {
    pub fn create(path: &Path) -> io::Result<Self> {
        let file = BufWriter::with_capacity(256 * 1024, fs::temporary_beside(path)?);
        Ok(Self { zip: ZipWriter::new(file), sums: String::new(), path: path.into() })
    }

    /// Adds the file that `write` produces to the zip and to the signed list, and returns its digest.
    pub fn add(&mut self, name: &str, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<String> {
        self.start(name)?;
        let mut out = BufWriter::new(Hashing::new(&mut self.zip));
        write(&mut out)?;
        let digest = out.into_inner()?.digest();
        writeln!(self.sums, "{digest}  {name}").expect("a string takes any text");
        Ok(digest)
    }

    /// Adds a file that the list of this writer does not cover.
    pub fn add_unlisted(&mut self, name: &str, content: &mut dyn io::Read) -> io::Result<()> {
        self.start(name)?;
        io::copy(content, &mut self.zip).map(drop)
    }

    /// Signs the list and moves the bundle into place.
    pub fn finish(mut self, key: &SigningKey) -> io::Result<Sealed> {
        let digest = self.sign(layout::SUMS, layout::NAMESPACE, key)?;
        Ok(Sealed { digest, path: self.persist()? })
    }

    /// Signs the list as attestation `number` of a bundle whose own files were added unlisted, and moves the
    /// bundle into place.
    pub fn finish_attestation(mut self, number: u32, key: &SigningKey) -> io::Result<PathBuf> {
        self.sign(&attestation::path(number, layout::SUMS), attestation::NAMESPACE, key)?;
        self.persist()
    }

    /// Writes the list as `name` with its signature beside it, and returns the list's digest.
    fn sign(&mut self, name: &str, namespace: &str, key: &SigningKey) -> io::Result<String> {
        let sums = std::mem::take(&mut self.sums);
        self.add_unlisted(name, &mut sums.as_bytes())?;
        self.add_unlisted(&format!("{name}.sig"), &mut key.sign(namespace, sums.as_bytes()).as_bytes())?;
        Ok(hex::encode(Sha256::digest(sums)))
    }

    fn persist(self) -> io::Result<PathBuf> {
        let file = self.zip.finish()?.into_inner()?;
        file.as_file().sync_data()?;
        file.persist(&self.path)?;
        Ok(self.path)
    }

    fn start(&mut self, name: &str) -> io::Result<()> {
        let options = SimpleFileOptions::default().unix_permissions(0o644);
        // A frame is compressed already.
        let options = if name.starts_with(layout::FRAMES) {
            options.compression_method(CompressionMethod::Stored)
        } else {
            options.compression_method(CompressionMethod::Deflated).compression_level(Some(2))
        };
        Ok(self.zip.start_file(name, options)?)
    }
}

/// Hashes what passes through it.
pub(crate) struct Hashing<W> {
    inner: W,
    hash: Sha256,
}

impl<W> Hashing<W> {
    pub(crate) fn new(inner: W) -> Self {
        Self { inner, hash: Sha256::new() }
    }

    pub(crate) fn digest(self) -> String {
        hex::encode(self.hash.finalize())
    }
}

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.inner.write(bytes)?;
        self.hash.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
