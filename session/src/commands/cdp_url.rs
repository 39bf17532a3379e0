use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::call::Call;
use crate::{Reply, Result};

/// Print an address for Playwright's connectOverCDP or Puppeteer's connect. What they do becomes steps
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct CdpUrl {}

impl Run for CdpUrl {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        let url = call.endpoint_url().await?;
        Ok(Reply::new(&url).with("url", url))
    }
}
