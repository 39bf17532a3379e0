use reenact_bundle_format::Action;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::call::Call;
use crate::{Reply, Result};

/// Choose options of a drop-down or a list
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct SelectOption {
    /// A ref such as @v1:e2, a CSS selector, xpath=... or text=...
    pub target: String,
    /// Each option's label, or failing that its value
    #[arg(required = true, value_name = "LABEL", allow_negative_numbers = true)]
    pub labels: Vec<String>,
}

impl Run for SelectOption {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        call.act_on(&self.target, Action::Select { labels: self.labels }).await
    }
}

/// Check a checkbox, a radio button or a switch
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Check {
    /// A ref such as @v1:e2, a CSS selector, xpath=... or text=...
    pub target: String,
}

impl Run for Check {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        call.act_on(&self.target, Action::Check { checked: true }).await
    }
}

/// Uncheck a checkbox or a switch
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Uncheck {
    /// A ref such as @v1:e2, a CSS selector, xpath=... or text=...
    pub target: String,
}

impl Run for Uncheck {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        call.act_on(&self.target, Action::Check { checked: false }).await
    }
}
