use reenact_bundle_format::{Actor, Request};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::call::Call;
use crate::timeline::TimelineEntry;
use crate::{Reply, Result};

/// Print the latest console lines and uncaught errors
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Console {}

impl Run for Console {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        call.session.control.admit_look().await?;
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
        call.session.control.admit_look().await?;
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

/// Which of the history's entries to give.
#[derive(Clone, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Since {
    /// Only those after this entry
    #[arg(long, value_name = "NUMBER", default_value_t = 0, hide_default_value = true)]
    pub after: u32,
    /// If there are none, wait for one, until the timeout
    #[arg(long)]
    pub wait: bool,
}

impl Since {
    pub(super) async fn entries(&self, call: &Call, wanted: fn(&TimelineEntry) -> bool) -> Vec<TimelineEntry> {
        let timeline = &call.session.timeline;
        if self.wait {
            tokio::select! {
                _ = tokio::time::timeout(call.caller.timeout(), timeline.next(self.after, wanted)) => {}
                () = call.caller_gone() => {}
            }
        }
        timeline.after(self.after).into_iter().filter(wanted).collect()
    }
}

/// Print what has been done in this session
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Timeline {
    #[command(flatten)]
    #[serde(flatten)]
    pub since: Since,
}

impl Run for Timeline {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        let entries = self.since.entries(call, |_| true).await;
        let lines = entries.iter().map(|entry| {
            let actor = if entry.actor == Actor::Human { "human" } else { "agent" };
            let error = entry.error.as_ref().map(|error| format!(": {error}")).unwrap_or_default();
            format!("{:>4}  {}  {actor}  {}{error}\n", entry.number, entry.at.strftime("%H:%M:%S"), entry.narration)
        });
        Ok(Reply::new(lines.collect::<String>()).with("entries", entries).with("last", call.session.timeline.last()))
    }
}
