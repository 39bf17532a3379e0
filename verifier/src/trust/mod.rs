//! Whom the verifier trusts. None of it ever comes from a bundle.

mod allowed;
mod signer;

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use reenact_bundle_format::{Diagnostic, Exit, decode_text, layout};
use rustls_pki_types::CertificateDer;
use rustls_pki_types::pem::PemObject;
use ssh_key::{HashAlg, PublicKey};

pub use self::allowed::AllowedSigner;
pub use self::signer::{Signer, Standing};

#[derive(Debug, thiserror::Error)]
pub enum TrustError {
    #[error("cannot read {}: {source}", path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("line {line} of {} is not an allowed signer: {reason}", path.display())]
    Signer { path: PathBuf, line: usize, reason: String },
    #[error("line {line} of {} is not a public key", path.display())]
    Revoked { path: PathBuf, line: usize },
    #[error("{} is not a file of X.509 certificates", .0.display())]
    Certificates(PathBuf),
}

impl Diagnostic for TrustError {
    fn code(&self) -> &'static str {
        match self {
            Self::Unreadable { .. } => "unreadable",
            _ => "bad_trust_file",
        }
    }

    fn hint(&self) -> String {
        match self {
            Self::Unreadable { .. } => "Check the path and its permissions.",
            Self::Signer { .. } => "Each line is `NAME [OPTIONS] ssh-ed25519 KEY`, as `reenact key show` prints.",
            Self::Revoked { .. } => "List one `ssh-ed25519 KEY` a line. A binary key revocation list is not read.",
            Self::Certificates(_) => "Give the root certificate that the timestamp authority publishes, as PEM or DER.",
        }
        .into()
    }

    fn exit(&self) -> Exit {
        Exit::Usage
    }
}

/// The default trusts nobody.
#[derive(Debug, Clone, Default)]
pub struct Trust {
    own: Vec<AllowedSigner>,
    allowed: Vec<AllowedSigner>,
    revoked: Vec<PublicKey>,
    authorities: Vec<CertificateDer<'static>>,
}

impl Trust {
    /// Trusts a key that the verifier holds, unless an `allowed_signers` line sets terms for it.
    pub fn add_own_key(&mut self, name: &str, key: &PublicKey) {
        self.own.push(AllowedSigner::new(name, key.clone()));
    }

    pub fn add_signer(&mut self, signer: AllowedSigner) {
        self.allowed.push(signer);
    }

    /// Reads an `allowed_signers` file.
    pub fn add_signers(&mut self, path: &Path) -> Result<(), TrustError> {
        for (line, text) in lines(path)? {
            self.add_signer(text.parse().map_err(|reason| TrustError::Signer { path: path.into(), line, reason })?);
        }
        Ok(())
    }

    /// Reads a file of public keys or `allowed_signers` lines, whose keys are then never trusted.
    pub fn add_revoked(&mut self, path: &Path) -> Result<(), TrustError> {
        for (line, text) in lines(path)? {
            self.revoked.push(public_key(&text).ok_or_else(|| TrustError::Revoked { path: path.into(), line })?);
        }
        Ok(())
    }

    /// Reads the certificates of timestamp authorities. From then on a bundle is trusted only with a timestamp
    /// from one of them.
    pub fn add_authorities(&mut self, path: &Path) -> Result<(), TrustError> {
        let bytes = read(path)?;
        let text = decode_text(&bytes);
        let pem: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(text.as_bytes()).collect();
        let found = pem.ok().filter(|found| !found.is_empty()).unwrap_or_else(|| vec![bytes.into()]);
        if found.iter().any(|certificate| webpki::anchor_from_trusted_cert(certificate).is_err()) {
            return Err(TrustError::Certificates(path.into()));
        }
        self.authorities.extend(found);
        Ok(())
    }

    pub(crate) fn authorities(&self) -> &[CertificateDer<'static>] {
        &self.authorities
    }

    /// Every key that this knows of, as it stands now for signing bundles.
    pub fn keys(&self) -> Vec<Signer> {
        let known = self.own.iter().chain(&self.allowed).map(|line| &line.key).chain(&self.revoked);
        let mut keys: Vec<_> = known.map(|key| self.judge(key, layout::NAMESPACE, None)).collect();
        let mut seen = HashSet::new();
        keys.retain(|signer| seen.insert(signer.key.clone()));
        keys
    }

    /// `stamped` is a trusted timestamp's time. Without one a key must be valid now, whatever the bundle claims.
    pub(crate) fn judge(&self, key: &PublicKey, namespace: &str, stamped: Option<Timestamp>) -> Signer {
        let at = stamped.unwrap_or_else(Timestamp::now);
        let is_for_key = |line: &&AllowedSigner| !line.cert_authority && line.key.key_data() == key.key_data();
        let lines = if self.allowed.iter().any(|line| is_for_key(&line)) { &self.allowed } else { &self.own };
        let verdicts =
            lines.iter().filter(is_for_key).map(|line| (line.principals.clone(), line.standing(namespace, at)));
        let (name, standing) = verdicts.min_by_key(|(_, standing)| *standing != Standing::Trusted).unzip();
        let is_revoked = self.revoked.iter().any(|revoked| revoked.key_data() == key.key_data());
        Signer {
            key: PublicKey::from(key.key_data().clone()).to_string(),
            fingerprint: key.fingerprint(HashAlg::Sha256).to_string(),
            name,
            standing: if is_revoked { Standing::Revoked } else { standing.unwrap_or(Standing::Unknown) },
        }
    }
}

/// The key in a line of a `.pub` file or of an `allowed_signers` file.
pub fn public_key(line: &str) -> Option<PublicKey> {
    allowed::parse_key(line).or_else(|| line.parse().ok().map(|signer: AllowedSigner| signer.key))
}

fn read(path: &Path) -> Result<Vec<u8>, TrustError> {
    std::fs::read(path).map_err(|source| TrustError::Unreadable { path: path.into(), source })
}

/// The numbered lines of a text file, less blank ones and comments.
fn lines(path: &Path) -> Result<Vec<(usize, String)>, TrustError> {
    let text = decode_text(&read(path)?);
    let lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    Ok(lines.map(|(number, line)| (number, line.to_owned())).collect())
}
