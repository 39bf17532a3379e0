//! Where state lives on disk.

use std::path::{Path, PathBuf};

use reenact_bundle_format::{Failure, SigningKey};
use serde::{Deserialize, Serialize};

use crate::Result;

/// The folder that holds all state: `REENACT_HOME`, or the platform's data folder.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Home(PathBuf);

impl Home {
    pub fn locate(cwd: &Path) -> Result<Self> {
        let chosen = std::env::var_os("REENACT_HOME").filter(|path| !path.is_empty()).map(|path| cwd.join(path));
        let path = chosen.or_else(|| dirs::data_local_dir().map(|data| data.join("reenact")));
        path.map(Self).ok_or_else(|| Failure::usage("no_home", "this account has no data folder", "Set REENACT_HOME."))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn session_folder(&self, name: &str) -> Result<PathBuf> {
        require_plain(name, "session").map(|()| self.0.join("sessions").join(name))
    }

    /// The names of the sessions that have a folder, in order.
    pub fn session_names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.join("sessions")).into_iter().flatten().flatten();
        let mut names: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.retain(|name| self.session_folder(name).is_ok_and(|folder| folder.is_dir()));
        names.sort();
        names
    }

    pub fn key_path(&self) -> PathBuf {
        self.0.join("signing_key")
    }

    /// The key to the vaults and the saved states, where no passphrase is given.
    pub fn vault_key_path(&self) -> PathBuf {
        self.0.join("vault_key")
    }

    /// The `allowed_signers` file that `key trust` adds to.
    pub fn signers_path(&self) -> PathBuf {
        self.0.join("allowed_signers")
    }

    /// The list of public keys that `key revoke` adds to.
    pub fn revoked_path(&self) -> PathBuf {
        self.0.join("revoked_keys")
    }

    /// This machine's key, made on first use.
    pub fn key(&self) -> Result<SigningKey> {
        Ok(SigningKey::load_or_create(&self.key_path(), &account())?)
    }
}

/// Refuses a name that could not be one file's on every platform.
pub(crate) fn require_plain(name: &str, of: &str) -> Result<()> {
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.'));
    if !plain || name.len() > 64 || !name.starts_with(|c: char| c.is_ascii_alphanumeric()) || name.ends_with('.') {
        let hint = "Use up to 64 letters, digits, dots, dashes and underscores, starting with a letter or digit.";
        return Err(Failure::usage(&format!("bad_{of}_name"), format!("{name:?} cannot name a {of}"), hint));
    }
    Ok(())
}

/// `user@host`, with no spaces, so that it can be an `allowed_signers` principal.
pub fn account() -> String {
    let user = whoami::username().unwrap_or_else(|_| "unknown".into());
    let host = whoami::hostname().unwrap_or_else(|_| "localhost".into());
    format!("{user}@{host}").replace(char::is_whitespace, "_")
}
