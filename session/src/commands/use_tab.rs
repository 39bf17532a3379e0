use reenact_bundle_format::{Action, Failure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::call::Call;
use crate::{Reply, Result};

/// Drive and record a tab that is already open in the browser that --cdp-url attached to
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct UseTab {
    /// Part of its address or title
    pub text: String,
}

impl Run for UseTab {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        let executor = call.executor().await?;
        let mut tabs = executor.context().all_tabs().await?;
        tabs.retain(|tab| tab.url.contains(&self.text) || tab.title.contains(&self.text));
        let [tab] = &tabs[..] else {
            let message = format!("{} tabs have {:?} in their address or title", tabs.len(), self.text);
            let code = if tabs.is_empty() { "no_page" } else { "ambiguous" };
            return Err(Failure::new(code, message, "Give text that only the wanted tab has."));
        };
        if let Some(page) = executor.context().page_of_target(&tab.target_id) {
            return call.act(Action::SwitchPage { page: page.number() }).await;
        }
        call.session.control.admit("use an open tab").await?;
        let silent = |_| Failure::new("timeout", "that tab did not answer", "Bring it to the front, and try again.");
        call.reply_to(
            tokio::time::timeout(call.caller.timeout(), executor.take_up(&tab.target_id)).await.map_err(silent)??,
        )
    }
}
