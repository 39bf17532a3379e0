use reenact_browser::TabInfo;
use reenact_bundle_format::Action;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::call::Call;
use crate::{Reply, Result};

/// List the open tabs
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct ListPages {}

impl Run for ListPages {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        call.session.control.admit_look().await?;
        let executor = call.executor().await?;
        let own = call.own_tab(&executor).await?;
        let mut pages = executor.gate().scrub_all(&executor.context().list().await?);
        pages.iter_mut().for_each(|page| page.current = page.id == own.number());
        let line = |TabInfo { id, url, title, current }: &TabInfo| {
            format!("{} {id}  \"{title}\"  {url}\n", if *current { "*" } else { " " })
        };
        Ok(Reply::new(pages.iter().map(line).collect::<String>()).with("pages", pages))
    }
}

/// Open a blank tab and make it current
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct NewPage {}

impl Run for NewPage {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        call.act(Action::NewPage).await
    }
}

/// Make a tab the current one
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct SwitchPage {
    /// As `list-pages` gives it
    pub id: u32,
}

impl Run for SwitchPage {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        call.act(Action::SwitchPage { page: self.id }).await
    }
}

/// Close a tab
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct ClosePage {
    /// As `list-pages` gives it
    pub id: u32,
}

impl Run for ClosePage {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        call.act(Action::ClosePage { page: self.id }).await
    }
}
