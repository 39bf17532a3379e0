//! The lines of `timeline.jsonl`: a skeleton that says nothing of any page, so that it survives redaction.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Actor, Outcome, Step, is_default};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub number: u32,
    pub at: Timestamp,
    pub actor: Actor,
    /// The action's kind.
    pub kind: String,
    pub outcome: Outcome,
    pub files: Files,
}

/// The paths of a step's files. Steps with identical content cite the same file.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Files {
    /// The [`Step`].
    pub step: String,
    /// The frame from just before the action, after scrolling to its target.
    #[serde(default, skip_serializing_if = "is_default")]
    pub before: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub after: Option<String>,
    /// The [`Outline`](crate::Outline) that goes with `before`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub page: Option<String>,
    /// Uploads and downloads.
    #[serde(default, skip_serializing_if = "is_default")]
    pub attachments: Vec<String>,
}

impl Files {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        let optional = [&self.before, &self.after, &self.page].into_iter().flatten();
        [&self.step].into_iter().chain(optional).chain(&self.attachments).map(String::as_str)
    }
}

/// A timeline entry with its content.
#[derive(Debug, Clone, PartialEq)]
pub struct Record {
    pub entry: Entry,
    /// Absent when the step was withheld by a redaction.
    pub step: Option<Step>,
}
