use reenact_bundle_format::{Action, Button};
use reenact_recorder::Request;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::call::Call;
use crate::{Reply, Result};

/// Click an element
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Click {
    /// A ref such as @v1:e2, a CSS selector, xpath=... or text=...
    pub target: String,
    /// Use the right button
    #[arg(long)]
    #[serde(default)]
    pub right: bool,
    /// A key to hold down: Alt, Control, Meta or Shift
    #[arg(long = "modifier", value_name = "KEY")]
    #[serde(default)]
    pub modifiers: Vec<String>,
}

impl Run for Click {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        let button = if self.right { Button::Right } else { Button::Left };
        call.act_on(
            &self.target,
            Action::Click { button, count: 1, modifiers: self.modifiers, offset: None, hold_ms: 0 },
        )
        .await
    }
}

/// Double-click an element
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Dblclick {
    /// A ref such as @v1:e2, a CSS selector, xpath=... or text=...
    pub target: String,
}

impl Run for Dblclick {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        call.act_on(&self.target, Action::clicks(2)).await
    }
}

/// Move the pointer over an element
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Hover {
    /// A ref such as @v1:e2, a CSS selector, xpath=... or text=...
    pub target: String,
}

impl Run for Hover {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        call.act_on(&self.target, Action::Hover).await
    }
}

/// Drag one element onto another
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Drag {
    /// A ref such as @v1:e2, a CSS selector, xpath=... or text=...
    pub target: String,
    /// Where to drop it, given in the same way
    pub onto: String,
}

impl Run for Drag {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        let (target, onto) = (call.target(&self.target)?, call.target(&self.onto)?);
        let request = call.request(Action::Drag { from: None, to: None });
        call.perform(Request { target: Some(&*target), drop_target: Some(&*onto), ..request }).await
    }
}
