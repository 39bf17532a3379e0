use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::call::Call;
use crate::live::Guest;
use crate::{Caller, Reply, Result, daemon};

pub(super) const LINK_SECONDS: u64 = 600;

/// Open the live viewer, with a link that works once
#[derive(Clone, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct View {
    /// Print the link, and do not open it
    #[arg(long)]
    pub print_only: bool,
    /// Open on the history, and start no browser
    #[arg(long)]
    pub history: bool,
    /// The name that the evidence gives whoever uses the link [default: the operator's]
    #[arg(long = "as", value_name = "NAME")]
    #[serde(rename = "as")]
    pub name: Option<String>,
    /// Let them watch, and nothing more
    #[arg(long)]
    pub watch_only: bool,
    /// How long the link stays good if it is not used [default: 600]
    #[arg(long, value_name = "SECONDS")]
    pub expires_in: Option<u64>,
    /// The loopback port to listen on [default: any that is free]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    pub port: Option<u16>,
}

impl Run for View {
    async fn run(self, caller: &Caller) -> Result<Reply> {
        let to_open = !self.print_only && daemon::has_display();
        let mut reply = daemon::send(caller, self.into()).await?;
        let url = reply.fields.get("url").and_then(|url| url.as_str()).filter(|_| to_open);
        if let Some(Err(error)) = url.map(open::that_detached) {
            reply.notices.push(format!("No browser could be opened ({error}), so open the link yourself."));
        }
        Ok(reply)
    }

    async fn in_session(self, call: &Call) -> Result<Reply> {
        if !self.history {
            call.executor().await?.context().current().await?;
        }
        let mut caller = call.caller.clone();
        caller.options.operator = self.name.filter(|name| !name.trim().is_empty()).or(caller.options.operator);
        let seconds = self.expires_in.unwrap_or(LINK_SECONDS);
        let guest = Guest { caller, watch_only: self.watch_only, solo: false };
        let url = call.invite(guest, self.port, Duration::from_secs(seconds))?;
        let url = if self.history { url + "#history" } else { url };
        let life = if seconds < 120 { format!("{seconds} seconds") } else { format!("{} minutes", seconds / 60) };
        let text = format!("This link works once, within {life}:\n{url}");
        Ok(Reply::new(text).with("url", url).with("expires_in", seconds))
    }
}
