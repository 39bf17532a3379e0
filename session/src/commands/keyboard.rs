use reenact_bundle_format::{Action, Value};
use reenact_recorder::Request;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::call::Call;
use crate::{Reply, Result};

#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    /// A ref such as @v1:e2, a CSS selector, xpath=... or text=...
    pub target: String,
    #[arg(allow_hyphen_values = true)]
    pub text: String,
    /// Keep the text out of all evidence, under this name. Passwords, codes and cards are kept out anyway
    #[arg(long, value_name = "NAME")]
    pub secret: Option<String>,
}

impl Entry {
    async fn perform(self, call: &Call, action: fn(Value) -> Action) -> Result<Reply> {
        let target = call.target(&self.target)?;
        let request = call.request(action(Value::Text(self.text)));
        call.perform(Request { target: Some(&*target), secret_name: self.secret, ..request }).await
    }
}

/// Replace a field's value
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Fill {
    #[command(flatten)]
    #[serde(flatten)]
    pub entry: Entry,
}

impl Run for Fill {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        self.entry.perform(call, |value| Action::Fill { value }).await
    }
}

/// Type at the end of a field, key by key
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Type {
    #[command(flatten)]
    #[serde(flatten)]
    pub entry: Entry,
}

impl Run for Type {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        self.entry.perform(call, |value| Action::Type { value }).await
    }
}

/// Press a key in whatever has the focus
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Press {
    /// Such as Enter, Tab, ArrowDown or Control+A
    #[arg(id = "chord", value_name = "KEY", allow_hyphen_values = true)]
    pub key: String,
}

impl Run for Press {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        reenact_browser::Chord::parse(&self.key)?;
        call.act(Action::Press { key: self.key }).await
    }
}
