use reenact_bundle_format::{Actor, Request};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::call::Call;
use crate::{Reply, Result};

/// Print the latest console lines and uncaught errors
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Console {}

impl Run for Console {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        let executor = call.executor().await?;
        let lines = executor.scrubbed(&executor.context().console());
        let text: String = lines.iter().map(|line| format!("[{}] {}\n", line.level, line.text)).collect();
        Ok(Reply::new(text).with("entries", lines))
    }
}

/// Print the latest requests
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Network {}

impl Run for Network {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        let executor = call.executor().await?;
        let requests = executor.scrubbed(&executor.context().requests());
        let line = |Request { method, url, status, failure, .. }: &Request| {
            let outcome =
                status.map(|status| status.to_string()).or(failure.clone()).unwrap_or_else(|| "pending".into());
            format!("{outcome} {method} {url}\n")
        };
        Ok(Reply::new(requests.iter().map(line).collect::<String>()).with("entries", requests))
    }
}

/// Print what has been done in this session
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Timeline {}

impl Run for Timeline {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        let entries = call.session.timeline.entries();
        let lines = entries.iter().map(|entry| {
            let actor = if entry.actor == Actor::Human { "human" } else { "agent" };
            let error = entry.error.as_ref().map(|error| format!(": {error}")).unwrap_or_default();
            format!("{:>4}  {}  {actor}  {}{error}\n", entry.number, entry.at.strftime("%H:%M:%S"), entry.narration)
        });
        Ok(Reply::new(lines.collect::<String>()).with("entries", entries))
    }
}
