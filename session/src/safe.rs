//! Files encrypted at rest, with XChaCha20-Poly1305. The key is the home's key file, or comes from a passphrase by
//! Argon2id.

use std::io::Write;
use std::path::{Path, PathBuf};

use argon2::{Algorithm, Argon2, Params, Version};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use reenact_bundle_format::{Failure, fs, salt};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::{Home, Result, stored};

const SALT: usize = 16;
const NONCE: usize = 24;
/// Memory in KiB, passes and lanes. They are part of the format.
const ARGON2_COST: (u32, u32, u32) = (19 * 1024, 2, 1);

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Lock {
    KeyFile,
    Passphrase,
}

#[derive(Serialize, Deserialize)]
struct Envelope {
    lock: Lock,
    /// In base64: the salt, the nonce, then the ciphertext.
    data: String,
}

pub(crate) struct Safe {
    key_file: PathBuf,
    passphrase: Option<Zeroizing<String>>,
    /// What the content is for. It is authenticated, so that one kind of file cannot be read as another.
    purpose: &'static str,
}

impl Safe {
    pub fn new(home: &Home, passphrase: Option<Zeroizing<String>>, purpose: &'static str) -> Self {
        Self { key_file: home.vault_key_path(), passphrase, purpose }
    }

    /// None if there is no such file.
    pub fn read<T: DeserializeOwned>(&self, path: &Path) -> Result<Option<T>> {
        let Some(Envelope { lock, data }) = stored::read(path)? else { return Ok(None) };
        let wrong =
            |why: &str, hint: &str| Failure::usage("wrong_key", format!("cannot open {}: {why}", path.display()), hint);
        let restore = format!("Put back the {} that it was saved with.", self.key_file.display());
        match (lock, &self.passphrase) {
            (Lock::Passphrase, None) => return Err(wrong("it is locked with a passphrase", "Set REENACT_VAULT_KEY.")),
            (Lock::KeyFile, Some(_)) => {
                return Err(wrong("it is locked with the key file, not a passphrase", "Unset REENACT_VAULT_KEY."));
            }
            (Lock::KeyFile, None) if !self.key_file.exists() => return Err(wrong("the key file is missing", &restore)),
            _ => {}
        }
        let cut = || stored::damaged(path, "its content was cut or changed");
        let data = BASE64.decode(data).map_err(|_| cut())?;
        let (salt, rest) = data.split_first_chunk::<SALT>().ok_or_else(cut)?;
        let (nonce, sealed) = rest.split_first_chunk::<NONCE>().ok_or_else(cut)?;
        let opened = self.cipher(salt)?.decrypt(&(*nonce).into(), Payload { msg: sealed, aad: &self.bound_to(salt) });
        let hint = if lock == Lock::Passphrase {
            "Set REENACT_VAULT_KEY to the passphrase that it was saved with."
        } else {
            &restore
        };
        let plain = Zeroizing::new(opened.map_err(|_| wrong("the key is wrong, or the file was altered", hint))?);
        serde_json::from_slice(&plain).map(Some).map_err(|_| cut())
    }

    pub fn write(&self, path: &Path, content: &impl Serialize) -> Result<()> {
        let plain = Zeroizing::new(serde_json::to_vec(content).map_err(|error| Failure::writing(path, error))?);
        let (salt, nonce) = (salt::random::<SALT>(), salt::random::<NONCE>());
        let sealed = self.cipher(&salt)?.encrypt(&nonce.into(), Payload { msg: &plain, aad: &self.bound_to(&salt) });
        let sealed = sealed.map_err(|error| Failure::writing(path, error))?;
        let lock = if self.passphrase.is_some() { Lock::Passphrase } else { Lock::KeyFile };
        stored::write(path, &Envelope { lock, data: BASE64.encode([&salt[..], &nonce, &sealed].concat()) })
    }

    fn bound_to(&self, salt: &[u8]) -> Vec<u8> {
        [b"reenact-1 ", self.purpose.as_bytes(), salt].concat()
    }

    fn cipher(&self, salt: &[u8]) -> Result<XChaCha20Poly1305> {
        let mut key = Zeroizing::new(vec![0; 32]);
        if let Some(passphrase) = &self.passphrase {
            let (memory, passes, lanes) = ARGON2_COST;
            let params = Params::new(memory, passes, lanes, None).expect("the cost is valid");
            Argon2::new(Algorithm::Argon2id, Version::V0x13, params)
                .hash_password_into(passphrase.as_bytes(), salt, &mut key)
                .map_err(|error| {
                    Failure::usage("wrong_key", format!("no key can be made: {error}"), "Check REENACT_VAULT_KEY.")
                })?;
        } else {
            let text = self.read_or_create_key().map_err(|error| Failure::reading(&self.key_file, error))?;
            *key = BASE64.decode(text.trim_ascii()).unwrap_or_default();
        }
        XChaCha20Poly1305::new_from_slice(&key).map_err(|_| stored::damaged(&self.key_file, "it does not hold a key"))
    }

    /// Of those who race to make it, one wins, and all read the winner's.
    fn read_or_create_key(&self) -> std::io::Result<Zeroizing<Vec<u8>>> {
        if !self.key_file.exists() {
            let mut file = fs::temporary_beside(&self.key_file)?;
            writeln!(file, "{}", BASE64.encode(salt::random::<32>()))?;
            file.as_file().sync_data()?;
            match file.persist_noclobber(&self.key_file) {
                Err(lost) if lost.error.kind() != std::io::ErrorKind::AlreadyExists => return Err(lost.error),
                _ => {}
            }
        }
        std::fs::read(&self.key_file).map(Zeroizing::new)
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    /// Opens the golden files.
    pub(crate) fn golden(purpose: &'static str) -> Safe {
        Safe { key_file: PathBuf::new(), passphrase: Some(String::from("golden").into()), purpose }
    }

    #[test]
    fn no_changed_byte_and_no_other_purpose_opens_a_file() {
        let folder = tempfile::tempdir().unwrap();
        let safe = |purpose| Safe { key_file: folder.path().join("key"), passphrase: None, purpose };
        let path = folder.path().join("file");
        safe("vault").write(&path, &"content").unwrap();
        assert_eq!(safe("vault").read::<String>(&path).unwrap().unwrap(), "content");
        assert_eq!(safe("state").read::<String>(&path).unwrap_err().code, "wrong_key");
        let whole = std::fs::read(&path).unwrap();
        for at in 0..whole.len() {
            let mut changed = whole.clone();
            changed[at] ^= 1;
            std::fs::write(&path, changed).unwrap();
            assert!(safe("vault").read::<String>(&path).is_err(), "byte {at}");
        }
    }
}
