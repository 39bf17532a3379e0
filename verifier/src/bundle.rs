//! A bundle that has been found intact.

use std::io;
use std::path::{Path, PathBuf};

use reenact_bundle_format::attestation::{self, Statement};
use reenact_bundle_format::{Entry, Manifest, Outline, Record, fs, layout};

use crate::archive::{Archive, Digest};
use crate::chain::Chain;
use crate::error::Refusal;
use crate::listing::Listing;
use crate::{AmendError, Attested, Signer, Stamp, Trust, VerifyError, content};

/// Intact, though not necessarily trusted: see [`require_trusted`](Self::require_trusted).
pub struct Bundle {
    path: PathBuf,
    pub(crate) archive: Archive,
    pub(crate) listing: Listing,
    /// Of the latest signature, which the next attestation must cite.
    pub(crate) head: Digest,
    digest: String,
    manifest: Manifest,
    entries: Vec<Entry>,
    signer: Signer,
    attestations: Vec<Attested>,
    needs_timestamp: bool,
}

impl Bundle {
    /// Checks every byte of the zip file or unpacked folder at `path`, and judges its signers by `trust`.
    pub fn open(path: &Path, trust: &Trust) -> Result<Self, VerifyError> {
        let open = || {
            let archive = Archive::open(path)?;
            let (chain, listing) = Chain::verify(&archive)?;
            let (manifest, entries) = content::check(&archive, &listing, &chain)?;
            let (signer, attestations) = chain.judge(trust);
            Ok(Self {
                path: path.into(),
                archive,
                listing,
                head: chain.last().signature_digest,
                digest: hex::encode(chain.root.digest),
                manifest,
                entries,
                signer,
                attestations,
                needs_timestamp: !trust.authorities().is_empty(),
            })
        };
        open().map_err(|refusal: Refusal| refusal.of(path))
    }

    /// Fails unless the bundle's signer is trusted, and so is everyone who added an attestation to it. If
    /// any timestamp authority is trusted, the bundle also needs a timestamp from one.
    pub fn require_trusted(&self) -> Result<(), VerifyError> {
        let later = self.attestations.iter().filter_map(|it| match it.attestation.statement {
            // A trusted token speaks for itself, whoever fetched it.
            Statement::Timestamp if it.stamp.as_ref().is_some_and(Stamp::is_trusted) => None,
            Statement::Timestamp if it.signer.key == self.signer.key => None,
            Statement::Timestamp => Some(("the key that added a timestamp", &it.signer)),
            Statement::SignOff { .. } => Some(("the sign-off's signer", &it.signer)),
            Statement::Redaction(_) => Some(("the redaction's signer", &it.signer)),
            Statement::Unknown => Some(("an attestation's signer", &it.signer)),
        });
        let signers = [("its signer", &self.signer)].into_iter().chain(later);
        let doubts = signers.filter_map(|(role, signer)| signer.doubt(role)).chain(self.timestamp_doubt());
        let (doubts, mut hints): (Vec<_>, Vec<_>) = doubts.unzip();
        if doubts.is_empty() {
            return Ok(());
        }
        hints.dedup();
        Err(VerifyError::Untrusted { path: self.path.clone(), doubts, hint: hints.join("\n") })
    }

    fn timestamp_doubt(&self) -> Option<(String, String)> {
        let mut stamps = self.attestations.iter().filter_map(|it| it.stamp.as_ref());
        if !self.needs_timestamp || stamps.clone().any(Stamp::is_trusted) {
            return None;
        }
        Some(match stamps.find_map(|stamp| stamp.fault.as_ref()) {
            Some(fault) => (
                format!("its timestamp is not trusted: {fault}"),
                "Check that --tsa-ca holds the root certificate of the authority that made the timestamp.".into(),
            ),
            None => (
                "it has no timestamp".into(),
                "Leave out --tsa-ca, or add a timestamp with `reenact timestamp BUNDLE --tsa URL`.".into(),
            ),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The SHA-256 of `SHA256SUMS`, in hexadecimal. Zipping again and attestations leave it as it is.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    pub fn signer(&self) -> &Signer {
        &self.signer
    }

    /// In the order in which they were added.
    pub fn attestations(&self) -> &[Attested] {
        &self.attestations
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The steps in order, read one at a time.
    pub fn records(&self) -> impl Iterator<Item = Result<Record, VerifyError>> + Send + '_ {
        self.entries.iter().map(|entry| self.record(entry))
    }

    pub fn record(&self, entry: &Entry) -> Result<Record, VerifyError> {
        let read = || content::read_step(&self.archive, &self.listing, entry).map_err(|it| it.of(&self.path));
        Ok(Record { entry: entry.clone(), step: (!self.is_withheld(&entry.files.step)).then(read).transpose()? })
    }

    pub fn is_withheld(&self, name: &str) -> bool {
        self.listing.withheld.contains(name)
    }

    /// A file's content, checked against its digest again, or `None` if it was withheld.
    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>, VerifyError> {
        let read = || self.listing.read(&self.archive, name).map_err(|error| self.refuse(error));
        (!self.is_withheld(name)).then(read).transpose()
    }

    /// The page's structure before a step, or `None` if it has none or that was withheld.
    pub fn outline(&self, entry: &Entry) -> Result<Option<Outline>, VerifyError> {
        let Some(name) = &entry.files.page else { return Ok(None) };
        self.read(name)?.map(|bytes| content::parse(name, &bytes).map_err(|it| self.refuse(it))).transpose()
    }

    /// The name of the report to read: the latest redaction's, or else the original.
    pub fn report(&self) -> String {
        let latest = self.attestations.iter().rfind(|it| matches!(it.attestation.statement, Statement::Redaction(_)));
        latest.map_or(layout::REPORT.into(), |it| attestation::path(it.attestation.number, layout::REPORT))
    }

    /// Writes the report and the frames that it shows into `folder`, and returns the report's path.
    pub fn unpack_report(&self, folder: &Path) -> Result<PathBuf, AmendError> {
        let report = self.report();
        let is_shown = |name: &str| name == report || name.starts_with(layout::FRAMES);
        for (name, digest) in self.listing.present().filter(|(name, _)| is_shown(name)) {
            let path = folder.join(name);
            let unpack = || {
                fs::create_private_dir(path.parent().unwrap_or(folder))?;
                io::copy(
                    &mut self.archive.reader(name, Some(digest))?,
                    &mut fs::private_file().truncate(true).open(&path)?,
                )
            };
            unpack().map_err(|error| AmendError::copying(&self.path, &path, error))?;
        }
        Ok(folder.join(report))
    }

    pub(crate) fn refuse(&self, refusal: impl Into<Refusal>) -> VerifyError {
        refusal.into().of(&self.path)
    }
}

impl std::fmt::Debug for Bundle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Bundle").field("path", &self.path).field("digest", &self.digest).finish_non_exhaustive()
    }
}
