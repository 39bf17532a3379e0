//! A command's answer, for people and for programs.

use reenact_bundle_format::Failure;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Reply {
    /// For people and models. It may hold page text, so a front end escapes it for its own medium.
    pub text: String,
    /// For `--json`.
    pub fields: Map<String, Value>,
    /// Things that the caller did not ask about but should know.
    pub notices: Vec<String>,
    /// Set when the command failed. It may still have text and fields, such as the list of problems found.
    pub failure: Option<Failure>,
}

impl Reply {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    #[must_use]
    pub fn with(mut self, field: &str, value: impl Serialize) -> Self {
        self.fields.insert(field.into(), serde_json::to_value(value).unwrap_or_default());
        self
    }

    #[must_use]
    pub fn failed(self, failure: impl Into<Option<Failure>>) -> Self {
        Self { failure: failure.into(), ..self }
    }

    pub(crate) fn scrub(&mut self, gate: &reenact_recorder::Gate) {
        let failure = self.failure.iter_mut().flat_map(|failure| [&mut failure.message, &mut failure.hint]);
        for text in failure.chain(&mut self.notices).chain([&mut self.text]) {
            gate.scrub_secrets(text);
        }
        self.fields.values_mut().for_each(|value| gate.scrub_answer(value));
    }

    /// The object that `--json` prints.
    pub fn to_json(&self) -> Value {
        let mut object = Map::from_iter([("ok".to_owned(), self.failure.is_none().into())]);
        if let Some(Failure { code, message, hint, .. }) = &self.failure {
            object.insert("error".into(), json!({ "code": code, "message": message, "hint": hint }));
        }
        object.extend(self.fields.clone());
        if !self.notices.is_empty() {
            object.insert("notices".into(), json!(self.notices));
        }
        object.into()
    }
}

impl From<Failure> for Reply {
    fn from(failure: Failure) -> Self {
        Self::default().failed(failure)
    }
}
