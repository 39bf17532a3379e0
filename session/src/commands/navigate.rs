use reenact_bundle_format::{Action, Failure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::call::Call;
use crate::{Reply, Result};

/// Open an address in the current tab
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Navigate {
    /// With no scheme, https:// is assumed, or http:// for this machine
    pub url: String,
}

impl Run for Navigate {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        call.act(Action::Navigate { url: complete(&self.url)? }).await
    }
}

pub(crate) fn complete(given: &str) -> Result<String> {
    let given = given.trim();
    let has_scheme =
        given.contains("://") || ["about:", "data:", "file:"].iter().any(|scheme| given.starts_with(scheme));
    let local = ["localhost", "127.", "[::1]"].iter().any(|host| given.starts_with(host));
    let whole = if has_scheme { given.into() } else { format!("{}://{given}", if local { "http" } else { "https" }) };
    let hint = "Give a whole address, such as https://example.com/.";
    url::Url::parse(&whole)
        .map_err(|error| Failure::usage("bad_url", format!("that is not an address: {error}"), hint))?;
    Ok(whole)
}

/// Go back in the tab's history
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Back {}

impl Run for Back {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        call.act(Action::Back).await
    }
}

/// Go forward in the tab's history
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Forward {}

impl Run for Forward {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        call.act(Action::Forward).await
    }
}

/// Load the page again
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Reload {}

impl Run for Reload {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        call.act(Action::Reload).await
    }
}
