//! Whom the verifier trusts. None of it ever comes from a bundle.

mod allowed;
mod signer;

use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use reenact_bundle_format::{Diagnostic, Exit, decode_text};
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
            let key = allowed::parse_key(&text).or_else(|| text.parse().ok().map(|it: AllowedSigner| it.key));
            self.revoked.push(key.ok_or_else(|| TrustError::Revoked { path: path.into(), line })?);
        }
        Ok(())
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

/// The numbered lines of a text file, less blank ones and comments.
fn lines(path: &Path) -> Result<Vec<(usize, String)>, TrustError> {
    let bytes = std::fs::read(path).map_err(|source| TrustError::Unreadable { path: path.into(), source })?;
    let text = decode_text(&bytes);
    let lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    Ok(lines.map(|(number, line)| (number, line.to_owned())).collect())
}
