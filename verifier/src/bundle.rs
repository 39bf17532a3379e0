//! A bundle that has been found intact.

use std::path::{Path, PathBuf};

use reenact_bundle_format::attestation::Statement;
use reenact_bundle_format::{Entry, Manifest, Outline, Record};

use crate::archive::Archive;
use crate::chain::Chain;
use crate::error::Refusal;
use crate::listing::Listing;
use crate::{Attested, Signer, Trust, VerifyError, content};

/// Intact, though not necessarily trusted: see [`require_trusted`](Self::require_trusted).
pub struct Bundle {
    path: PathBuf,
    pub(crate) archive: Archive,
    pub(crate) listing: Listing,
    digest: String,
    manifest: Manifest,
    entries: Vec<Entry>,
    signer: Signer,
    attestations: Vec<Attested>,
}

impl Bundle {
    /// Checks every byte of the zip file or unpacked folder at `path`, and judges its signers by `trust`.
    pub fn open(path: &Path, trust: &Trust) -> Result<Self, VerifyError> {
        let open = || {
            let archive = Archive::open(path)?;
            let (chain, listing) = Chain::verify(&archive)?;
            let (manifest, entries) = content::check(&archive, &listing, &chain)?;
            let (signer, attestations) = chain.judge(trust);
            let digest = hex::encode(chain.root.digest);
            Ok(Self { path: path.into(), archive, listing, digest, manifest, entries, signer, attestations })
        };
        open().map_err(|refusal: Refusal| refusal.of(path))
    }

    /// Fails unless the bundle's signer is trusted, and so is everyone who redacted it or signed it off.
    pub fn require_trusted(&self) -> Result<(), VerifyError> {
        let later = self.attestations.iter().filter_map(|it| match it.attestation.statement {
            // The token speaks for itself, whoever fetched it.
            Statement::Timestamp => None,
            Statement::SignOff { .. } => Some(("the sign-off's signer", &it.signer)),
            Statement::Redaction(_) => Some(("the redaction's signer", &it.signer)),
            Statement::Unknown => Some(("an attestation's signer", &it.signer)),
        });
        let signers = [("its signer", &self.signer)].into_iter().chain(later);
        let (doubts, mut hints): (Vec<_>, Vec<_>) = signers.filter_map(|(role, signer)| signer.doubt(role)).unzip();
        if doubts.is_empty() {
            return Ok(());
        }
        hints.dedup();
        Err(VerifyError::Untrusted { path: self.path.clone(), doubts, hint: hints.join("\n") })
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

    pub(crate) fn refuse(&self, refusal: impl Into<Refusal>) -> VerifyError {
        refusal.into().of(&self.path)
    }
}

impl std::fmt::Debug for Bundle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Bundle").field("path", &self.path).field("digest", &self.digest).finish_non_exhaustive()
    }
}
