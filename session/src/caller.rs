//! Who asks, and with what settings. The daemon takes these from each request, never from its own environment.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use reenact_browser::LaunchOptions;
use reenact_bundle_format::{Failure, SigningKey, Viewport};
use reenact_replayer::cache::Cache;
use reenact_verifier::{Author, Trust};
use serde::{Deserialize, Serialize};

use crate::identity::Remembered;
use crate::safe::Safe;
use crate::scripts::registry;
use crate::{Home, Result, home, settings};

/// The options that every command takes.
#[derive(Debug, Clone, Default, clap::Args, Serialize, Deserialize)]
#[command(next_help_heading = "Global options")]
pub struct Globals {
    /// The session to use [default: default]
    #[arg(short, long, global = true, env = "REENACT_SESSION", value_name = "NAME")]
    pub session: Option<String>,
    /// How long a command, or one replayed step, may wait, not counting a pause [default: 30000]
    #[arg(long, global = true, env = "REENACT_TIMEOUT", value_name = "MS")]
    pub timeout: Option<u64>,
    /// Skip the viewer's cursor lead-in
    #[arg(long, global = true)]
    pub no_narration_delay: bool,
    /// Show the browser's window
    #[arg(long, global = true)]
    pub headed: bool,
    /// The browser's executable [default: found on this machine]
    #[arg(long, global = true, env = "REENACT_BROWSER", value_name = "FILE")]
    pub browser: Option<PathBuf>,
    /// Attach the session to a browser that is already running, at its debugging address
    #[arg(long, global = true, env = "REENACT_CDP_URL", hide_env_values = true, value_name = "URL")]
    pub cdp_url: Option<String>,
    /// The user agent that sites see. The session keeps it
    #[arg(long, global = true, env = "REENACT_USER_AGENT", value_name = "TEXT")]
    pub user_agent: Option<String>,
    /// The language that sites see, such as de-DE. The session keeps it
    #[arg(long, global = true, env = "REENACT_LOCALE", value_name = "TAG")]
    pub locale: Option<String>,
    /// The time zone that sites see, such as Europe/Berlin. The session keeps it
    #[arg(long, global = true, env = "REENACT_TIME_ZONE", value_name = "NAME", alias = "timezone")]
    pub time_zone: Option<String>,
    /// The size of the page. The session keeps it [default: 1280x720]
    #[arg(long, global = true, env = "REENACT_VIEWPORT", value_name = "WxH", value_parser = settings::parse_viewport)]
    pub viewport: Option<Viewport>,
    /// How long the daemon lives unused, or 0 for ever [default: 3600]
    #[arg(long, global = true, env = "REENACT_IDLE_SHUTDOWN_SECONDS", value_name = "SECONDS")]
    pub idle_shutdown_seconds: Option<u64>,
    /// The OpenSSH Ed25519 private key to sign with [default: this machine's]
    #[arg(long, global = true, env = "REENACT_SIGNING_KEY", value_name = "FILE")]
    pub key: Option<PathBuf>,
    /// An allowed_signers file of the keys to trust
    #[arg(long, global = true, env = "REENACT_SIGNERS", value_name = "FILE")]
    pub signers: Option<PathBuf>,
    /// A file of public keys never to trust, one a line
    #[arg(long, global = true, env = "REENACT_REVOKED", value_name = "FILE")]
    pub revoked: Option<PathBuf>,
    /// The intent cache's file [default: the session's own]
    #[arg(long, global = true, env = "REENACT_CACHE", value_name = "FILE")]
    pub cache: Option<PathBuf>,
    /// The name to put in the evidence [default: user@host]
    #[arg(long, global = true, env = "REENACT_OPERATOR", value_name = "NAME")]
    pub operator: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Caller {
    pub options: Globals,
    pub home: Home,
    /// The script session that `--session` named. `options` then names the session that it joined.
    pub(crate) script: Option<u32>,
    cwd: PathBuf,
    /// Each `REENACT_SECRET_` variable, by its whole name.
    secrets: HashMap<String, zeroize::Zeroizing<String>>,
    key_passphrase: Option<zeroize::Zeroizing<String>>,
    vault_passphrase: Option<zeroize::Zeroizing<String>>,
}

impl Caller {
    /// This process, as a caller.
    pub fn new(options: Globals) -> Result<Self> {
        let cwd = std::env::current_dir().map_err(|error| Failure::reading(Path::new("."), error))?;
        let key_passphrase = std::env::var("REENACT_KEY_PASSPHRASE").ok().map(Into::into);
        let variables =
            std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        let secrets = variables.filter(|(name, _)| name.starts_with("REENACT_SECRET_"));
        let secrets = secrets.map(|(name, value)| (name.to_ascii_uppercase(), value.into())).collect();
        let vault_passphrase = std::env::var_os("REENACT_VAULT_KEY").filter(|text| !text.is_empty());
        let vault_passphrase = vault_passphrase.map(|text| text.to_string_lossy().into_owned().into());
        let home = Home::locate(&cwd)?;
        let mut options = settings::complete(options, &cwd, &home)?;
        let (script, joined) = registry::find(&home, options.session.as_deref().unwrap_or_default())?.unzip();
        options.session = joined.or(options.session);
        Ok(Self { options, home, script, cwd, secrets, key_passphrase, vault_passphrase })
    }

    /// Opens and writes encrypted files with this caller's passphrase, or else the home's key file.
    pub(crate) fn safe(&self, purpose: &'static str) -> Safe {
        Safe::new(&self.home, self.vault_passphrase.clone(), purpose)
    }

    /// A path that the caller gave, made absolute.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.cwd.join(path)
    }

    pub fn session_name(&self) -> &str {
        self.options.session.as_deref().filter(|name| !name.is_empty()).unwrap_or("default")
    }

    /// The folder of the session's state.
    pub fn session_folder(&self) -> Result<PathBuf> {
        self.home.session_folder(self.session_name())
    }

    /// The intent cache that the caller chose, or the session's.
    pub fn cache(&self) -> Result<Cache> {
        let chosen = self.options.cache.as_ref().map(|path| self.path(path));
        Ok(Cache::at(chosen.unwrap_or(self.session_folder()?.join("cache.sqlite"))))
    }

    /// The same caller, in another session.
    pub(crate) fn in_session(&self, name: &str) -> Self {
        let mut caller = Self { script: None, ..self.clone() };
        caller.options.session = Some(name.into());
        caller
    }

    /// Whether the session's daemon is running.
    pub async fn is_running(&self) -> bool {
        let Ok(folder) = self.session_folder() else { return false };
        crate::daemon::is_running(&folder).await
    }

    /// The value that the caller's environment gives for a secret.
    pub fn secret(&self, name: &str) -> Option<zeroize::Zeroizing<String>> {
        self.secrets.get(&reenact_recorder::secret_variable(name)).filter(|value| !value.is_empty()).cloned()
    }

    /// As if the caller's environment had it.
    pub fn give_secret(&mut self, name: &str, value: &str) {
        self.secrets.insert(reenact_recorder::secret_variable(name), value.to_owned().into());
    }

    /// How to start a browser for this caller.
    pub fn launch_options(&self) -> LaunchOptions {
        LaunchOptions {
            executable: self.options.browser.as_ref().map(|path| settings::executable(&self.cwd, path)),
            identity: Remembered::default().given(&self.options).identity,
            headed: self.options.headed,
            ..Default::default()
        }
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.options.timeout.unwrap_or(30_000))
    }

    pub fn operator(&self) -> String {
        self.options.operator.clone().unwrap_or_else(home::account)
    }

    /// The key that the caller chose, or this machine's.
    pub fn signing_key(&self) -> Result<SigningKey> {
        match &self.options.key {
            Some(path) => Ok(SigningKey::unlock(&self.path(path), self.key_passphrase.as_deref().map(String::as_str))?),
            None => self.home.key(),
        }
    }

    /// This caller, as the maker of an attestation.
    pub fn author(&self) -> Result<Author> {
        Ok(Author { name: self.operator(), key: self.signing_key()? })
    }

    /// Whom this caller trusts: its own keys, those from `key trust`, and those in `--signers`, less the revoked.
    pub fn trust(&self) -> Result<Trust> {
        let mut trust = Trust::default();
        let given = |path: &Option<PathBuf>| path.as_ref().map(|path| self.path(path));
        let stored = |path: PathBuf| path.exists().then_some(path);
        // Checking a bundle makes no key, and needs none: one that cannot be loaded is only not trusted.
        let chosen = self.options.key.as_ref().map(|_| self.signing_key().ok());
        for key in [SigningKey::load(&self.home.key_path()).ok(), chosen.flatten()].into_iter().flatten() {
            trust.add_own_key(&home::account(), key.public_key());
        }
        for path in [stored(self.home.signers_path()), given(&self.options.signers)].into_iter().flatten() {
            trust.add_signers(&path)?;
        }
        for path in [stored(self.home.revoked_path()), given(&self.options.revoked)].into_iter().flatten() {
            trust.add_revoked(&path)?;
        }
        Ok(trust)
    }
}
