use reenact_bundle_format::{Action, Value};
use reenact_recorder::Request;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::call::Call;
use crate::{Reply, Result};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Accept,
    Dismiss,
}

/// Answer the open alert, confirm or prompt
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Dialog {
    pub answer: Answer,
    /// What to answer a prompt with
    #[arg(allow_hyphen_values = true)]
    pub text: Option<String>,
    /// Keep the text out of all evidence, under this name
    #[arg(long, value_name = "NAME")]
    pub secret: Option<String>,
}

impl Run for Dialog {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        let action = Action::Dialog { accept: self.answer == Answer::Accept, text: self.text.map(Value::Text) };
        call.perform(Request { secret_name: self.secret, ..call.request(action) }).await
    }
}
