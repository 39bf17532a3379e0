use reenact_bundle_format::Action;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::call::Call;
use crate::{Reply, Result};

/// Run JavaScript in the page and print its value. This is a step, and is replayed
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Eval {
    /// As for the console: `await` is allowed
    #[arg(value_name = "JS", allow_hyphen_values = true)]
    pub code: String,
}

impl Run for Eval {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        call.act(Action::Eval { code: self.code }).await
    }
}
