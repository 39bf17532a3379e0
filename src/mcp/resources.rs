//! The timeline and the annotations, as resources.

use std::time::Duration;

use reenact_session::{Caller, Reply};
use rmcp::ErrorData;
use rmcp::model::Resource;
use serde_json::{Value, json};

/// Each is the output of the command of that name.
const FEEDS: [(&str, &str); 2] = [
    ("timeline", "What has been done in this session, by the agent and by people"),
    ("annotations", "What people have written on the page for the agent"),
];
/// Between looks for a daemon that is not running. A subscription does not bring back one that was stopped.
const WHILE_STOPPED: Duration = Duration::from_millis(500);

pub(super) struct Feed {
    command: &'static str,
    caller: Caller,
    /// The number of the last entry that has been told of.
    last: Value,
}

fn uri(command: &str) -> String {
    format!("reenact://{command}")
}

impl Feed {
    pub fn list() -> Vec<Resource> {
        let resource =
            |(name, about)| Resource::new(uri(name), name).with_description(about).with_mime_type("text/plain");
        FEEDS.map(resource).into()
    }

    pub fn at(address: &str, caller: &Caller) -> Result<Self, ErrorData> {
        let unknown = || ErrorData::resource_not_found(format!("there is no {address}: list the resources"), None);
        let (command, _) = FEEDS.into_iter().find(|(command, _)| uri(command) == address).ok_or_else(unknown)?;
        Ok(Self { command, caller: caller.clone(), last: 0.into() })
    }

    async fn ask(&self, arguments: Value) -> Result<Reply, ErrorData> {
        let command = serde_json::from_value(json!({ self.command: arguments })).expect("the command takes these");
        let reply = super::run(command, self.caller.clone()).await;
        reply.failure.clone().map_or(Ok(reply), |failure| Err(ErrorData::internal_error(failure.message, None)))
    }

    pub async fn read(&self) -> Result<String, ErrorData> {
        Ok(self.ask(json!({})).await?.text)
    }

    pub async fn starting_now(self) -> Result<Self, ErrorData> {
        let reply = self.ask(json!({ "after": u32::MAX })).await?;
        Ok(Self { last: reply.to_json()["last"].take(), ..self })
    }

    /// Waits for a new entry.
    pub async fn changed(&mut self) {
        loop {
            let waited = match self.caller.is_running().await {
                true => self.ask(json!({ "after": self.last, "wait": true })).await.ok(),
                false => None,
            };
            let Some(Reply { mut fields, .. }) = waited else {
                tokio::time::sleep(WHILE_STOPPED).await;
                continue;
            };
            self.last = fields.remove("last").unwrap_or_default();
            if ["entries", "annotations"].iter().any(|name| fields.get(*name).is_some_and(|new| new.get(0).is_some())) {
                return;
            }
        }
    }
}
