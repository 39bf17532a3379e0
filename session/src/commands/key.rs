use std::io;
use std::path::{Path, PathBuf};

use reenact_bundle_format::{Failure, SigningKey, decode_text, fs};
use reenact_verifier::{AllowedSigner, public_key};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::{Caller, Reply, Result, home};

/// Manage signing keys and whom to trust
#[derive(Clone, clap::Subcommand, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Key {
    /// Make a signing key and print its allowed_signers line. A key that exists is never replaced
    Generate {
        /// Where to write it, for use with --key [default: this machine's]
        #[arg(long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Print this machine's allowed_signers line
    Show,
    /// Trust a signer from now on
    Trust {
        /// The line that the signer's `key show` printed, or a file of such lines, or a .pub file
        #[arg(required = true, value_name = "LINE|FILE")]
        signer: Vec<String>,
    },
    /// Never trust a key again, whatever other lists say
    Revoke {
        /// A public key, an allowed_signers line, or a file of either
        #[arg(required = true, value_name = "LINE|FILE")]
        signer: Vec<String>,
    },
    /// List the keys that are trusted or revoked
    List,
}

impl Run for Key {
    async fn run(self, caller: &Caller) -> Result<Reply> {
        match self {
            Self::Generate { output } => generate(&output.map_or(caller.home.key_path(), |path| caller.path(path))),
            Self::Show => Ok(show(&caller.signing_key()?)),
            Self::Trust { signer } => store(&caller.home.signers_path(), &given(caller, &signer)?, "Trusting"),
            Self::Revoke { signer } => store(&caller.home.revoked_path(), &given(caller, &signer)?, "Revoked"),
            Self::List => {
                let keys = caller.trust()?.keys();
                let lines: Vec<_> = keys.iter().map(|key| format!("{key}: {}", key.standing)).collect();
                let text = if keys.is_empty() { "No keys yet.".into() } else { lines.join("\n") };
                Ok(Reply::new(text).with("keys", keys))
            }
        }
    }
}

fn show(key: &SigningKey) -> Reply {
    let line = AllowedSigner::new(&home::account(), key.public_key().clone()).to_string();
    Reply::new(&line).with("line", line)
}

fn generate(path: &Path) -> Result<Reply> {
    if path.exists() {
        let hint = "`reenact key show` prints this machine's key. For another, pass --output with a new file name.";
        return Err(Failure::usage("key_exists", format!("{} exists already", path.display()), hint));
    }
    let key = SigningKey::generate(&home::account());
    key.save_new(path)?;
    Ok(show(&key).with("path", path))
}

/// The signers in a file, or in a line that the shell may have split into words.
fn given(caller: &Caller, words: &[String]) -> Result<Vec<AllowedSigner>> {
    let argument = words.join(" ");
    let text = if argument.contains("ssh-ed25519 ") {
        argument
    } else {
        let path = caller.path(argument);
        decode_text(&std::fs::read(&path).map_err(|error| Failure::reading(&path, error))?)
    };
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let signers = lines.map(signer).collect::<Result<Vec<_>, _>>();
    signers.and_then(|all| if all.is_empty() { Err("there is no key in it".into()) } else { Ok(all) }).map_err(
        |reason| {
            let hint = "Give the line that the signer's `reenact key show` prints: NAME ssh-ed25519 KEY.";
            Failure::usage("bad_key", format!("that is not a signer: {reason}"), hint)
        },
    )
}

/// A `.pub` file's line has no name before the key, so its comment serves as one.
fn signer(line: &str) -> Result<AllowedSigner, String> {
    line.parse().or_else(|reason| {
        let name = line.split_whitespace().nth(2).unwrap_or("unnamed").replace('"', "");
        public_key(line).map(|key| AllowedSigner::new(name.trim_start_matches('#'), key)).ok_or(reason)
    })
}

/// Puts the signers' lines in place of any that the file has for their keys, so that new terms replace old ones.
fn store(path: &Path, signers: &[AllowedSigner], verb: &str) -> Result<Reply> {
    let old = match std::fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        read => decode_text(&read.map_err(|error| Failure::reading(path, error))?),
    };
    let is_replaced = |line: &str| public_key(line).is_some_and(|key| signers.iter().any(|signer| signer.key == key));
    let new: Vec<_> = signers.iter().map(AllowedSigner::to_string).collect();
    let kept = old.lines().filter(|line| !is_replaced(line));
    let text: String = kept.chain(new.iter().map(String::as_str)).flat_map(|line| [line, "\n"]).collect();
    fs::write_atomically(path, text.as_bytes()).map_err(|error| Failure::writing(path, error))?;
    let lines: Vec<_> = new.iter().map(|line| format!("{verb} {line}")).collect();
    Ok(Reply::new(lines.join("\n")).with("lines", new).with("path", path))
}
