//! The Ed25519 key that signs bundles, in OpenSSH's file format.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use ssh_key::private::Ed25519Keypair;
use ssh_key::{HashAlg, LineEnding, PrivateKey, PublicKey};

use crate::{Diagnostic, Exit, decode_text, fs, salt};

#[derive(Debug, thiserror::Error)]
pub enum KeyError {
    #[error("cannot read the signing key {}: {source}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot write the signing key {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("{} is not an OpenSSH private key: {source}", path.display())]
    Malformed { path: PathBuf, source: ssh_key::Error },
    #[error("{} is not an Ed25519 key", .0.display())]
    Algorithm(PathBuf),
    #[error("the signing key {} is protected by a passphrase", .0.display())]
    Encrypted(PathBuf),
}

impl Diagnostic for KeyError {
    fn code(&self) -> &'static str {
        "bad_key"
    }

    fn hint(&self) -> String {
        match self {
            Self::Write { .. } => fs::WRITE_HINT,
            Self::Encrypted(_) => "Set REENACT_KEY_PASSPHRASE to the right one, or leave out --key.",
            _ => "Give the private half of a key from `ssh-keygen -t ed25519`, or leave out --key.",
        }
        .into()
    }

    fn exit(&self) -> Exit {
        Exit::Usage
    }
}

/// Always an unencrypted Ed25519 key. Its memory is zeroed on drop.
#[derive(Clone)]
pub struct SigningKey(PrivateKey);

impl SigningKey {
    pub fn generate(comment: &str) -> Self {
        let mut key = PrivateKey::from(Ed25519Keypair::from_seed(&salt::random()));
        key.set_comment(comment);
        Self(key)
    }

    pub fn load(path: &Path) -> Result<Self, KeyError> {
        Self::unlock(path, None)
    }

    /// Loads a key that may be protected by a passphrase.
    pub fn unlock(path: &Path, passphrase: Option<&str>) -> Result<Self, KeyError> {
        let bytes = std::fs::read(path).map_err(|source| KeyError::Read { path: path.into(), source })?;
        let mut key = PrivateKey::from_openssh(decode_text(&bytes).trim())
            .map_err(|source| KeyError::Malformed { path: path.into(), source })?;
        if key.is_encrypted() {
            let unlocked = passphrase.and_then(|passphrase| key.decrypt(passphrase).ok());
            key = unlocked.ok_or_else(|| KeyError::Encrypted(path.into()))?;
        }
        if !key.algorithm().is_ed25519() {
            return Err(KeyError::Algorithm(path.into()));
        }
        Ok(Self(key))
    }

    /// Loads the key at `path`, making it first if need be. Callers that race all get the same key.
    pub fn load_or_create(path: &Path, comment: &str) -> Result<Self, KeyError> {
        if !path.exists() {
            match Self::generate(comment).save_new(path) {
                Err(KeyError::Write { source, .. }) if source.kind() == io::ErrorKind::AlreadyExists => {}
                other => other?,
            }
        }
        Self::load(path)
    }

    /// Writes the key to a file that must not exist yet.
    pub fn save_new(&self, path: &Path) -> Result<(), KeyError> {
        let pem = self.0.to_openssh(LineEnding::LF).expect("an Ed25519 key encodes");
        let write = || {
            let mut file = fs::temporary_beside(path)?;
            file.write_all(pem.as_bytes())?;
            file.as_file().sync_data()?;
            file.persist_noclobber(path)?;
            Ok(())
        };
        write().map_err(|source| KeyError::Write { path: path.into(), source })
    }

    pub fn public_key(&self) -> &PublicKey {
        self.0.public_key()
    }

    /// An armoured SSHSIG signature, as `ssh-keygen -Y sign` makes.
    pub fn sign(&self, namespace: &str, message: &[u8]) -> String {
        let signature = self.0.sign(namespace, HashAlg::Sha512, message).expect("an Ed25519 key signs");
        signature.to_pem(LineEnding::LF).expect("a signature encodes")
    }

    /// A keyed hash that only this key's holder can compute, for use under `purpose` alone.
    pub(crate) fn authenticate(&self, purpose: &str, message: &[u8]) -> String {
        let seed = self.0.key_data().ed25519().expect("checked when loaded").private.to_bytes();
        let mac = Hmac::<Sha256>::new_from_slice(&seed).expect("HMAC takes a key of any length");
        hex::encode(mac.chain_update(purpose).chain_update([0]).chain_update(message).finalize().into_bytes())
    }
}
