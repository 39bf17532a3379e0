use reenact_replayer::cache::{Entry, Stats};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::{Caller, Reply, Result};

/// Show or empty what the session has learned of intents and heals
#[derive(Clone, clap::Subcommand, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Cache {
    /// Count the entries
    Stats,
    /// List the entries
    List,
    /// Forget everything
    Clear,
}

impl Run for Cache {
    async fn run(self, caller: &Caller) -> Result<Reply> {
        let cache = caller.cache()?;
        let reply = match self {
            Self::Stats => {
                let Stats { entries, sites, successes, bytes } = cache.stats()?;
                let path = cache.path().display();
                Reply::new(format!(
                    "Entries: {entries}\nSites: {sites}\nSuccesses: {successes}\nFile: {path} ({bytes} bytes)"
                ))
                .with("entries", entries)
                .with("sites", sites)
                .with("successes", successes)
                .with("bytes", bytes)
            }
            Self::List => {
                let entries = cache.list()?;
                let line = |Entry { key, element, successes, .. }: &Entry| {
                    format!("{}{}  {}  {element}  ({successes}×)\n", key.site, key.page, key.intent)
                };
                let text = if entries.is_empty() {
                    "The cache is empty.".into()
                } else {
                    entries.iter().map(line).collect::<String>()
                };
                Reply::new(text).with("entries", entries)
            }
            Self::Clear => {
                let cleared = cache.clear()?;
                Reply::new(format!("Entries forgotten: {cleared}")).with("cleared", cleared)
            }
        };
        Ok(reply.with("path", cache.path()))
    }
}
