use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::{Caller, Reply, Result};

/// Manage signing keys and whom to trust
#[derive(Clone, clap::Subcommand, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Key {
    /// Print this machine's allowed_signers line
    Show,
}

impl Run for Key {
    async fn run(self, caller: &Caller) -> Result<Reply> {
        let mut key = caller.signing_key()?.public_key().clone();
        key.set_comment("");
        let line = format!("{} {}", crate::home::account(), key.to_string());
        Ok(Reply::new(&line).with("line", line))
    }
}
