use std::time::Duration;

use reenact_bundle_format::{Action, Check, Failure};
use reenact_recorder::Request;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Run;
use crate::call::Call;
use crate::{Reply, Result};

/// An assertion is about the page as it is, so by default it allows only for a late paint.
const ASSERTION_PATIENCE: Duration = Duration::from_secs(5);
const CHECKS: &str = "Each check is an object such as {\"kind\": \"text_visible\", \"text\": \"Saved\"}. The kinds are \
    text_visible, text_hidden, url_contains and title_contains (with text), selector_visible and selector_hidden (with \
    selector), value_equals (selector, value), checked (selector, checked), expression (code) and network_idle.";

#[derive(Clone, Copy, clap::ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum Condition {
    NetworkIdle,
    SelectorVisible,
    SelectorHidden,
    TextVisible,
    TextHidden,
    UrlContains,
    TitleContains,
    Expression,
}

/// Wait until something is so
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct WaitFor {
    #[arg(long)]
    pub condition: Condition,
    /// The selector, text or JavaScript expression
    #[arg(long, allow_hyphen_values = true)]
    pub value: Option<String>,
}

impl Run for WaitFor {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        let check = serde_json::from_value(serde_json::json!({ "kind": self.condition, "value": self.value }));
        let check =
            check.map_err(|_| Failure::usage("usage", "that condition needs a value", "Give it with --value."))?;
        call.act(Action::WaitFor { check }).await
    }
}

/// Fail unless every check holds, within 5 seconds or --timeout
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Assert {
    /// A JSON list such as [{"kind": "text_visible", "text": "Saved"}]. Other kinds: text_hidden, url_contains,
    /// title_contains (text); selector_visible, selector_hidden (selector); value_equals (selector, value); checked
    /// (selector, checked); expression (code)
    #[arg(long, value_name = "JSON", value_parser = |json: &str| serde_json::from_str::<Value>(json))]
    #[schemars(with = "Vec<serde_json::Map<String, Value>>")]
    pub checks: Value,
}

impl Run for Assert {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        let bad = |reason: String| Failure::usage("bad_checks", format!("bad --checks: {reason}"), CHECKS);
        let checks: Vec<Check> = serde_json::from_value(self.checks).map_err(|error| bad(error.to_string()))?;
        if checks.is_empty() {
            return Err(bad("the list is empty".into()));
        }
        let timeout = call.caller.options.timeout.map_or(ASSERTION_PATIENCE, Duration::from_millis);
        call.perform(Request { timeout, ..call.request(Action::Assert { checks }) }).await
    }
}
