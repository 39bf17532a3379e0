//! One thing that happened, as stored in `steps/`.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Action, Effects, Failure, Fingerprint, Heal, Mark, Point, Rect, Viewport, is_default};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// From 1.
    pub number: u32,
    pub at: Timestamp,
    pub duration_ms: u64,
    pub actor: Actor,
    /// The person's name, where one was given.
    #[serde(default, skip_serializing_if = "is_default")]
    pub author: Option<String>,
    pub action: Action,
    pub outcome: Outcome,
    /// Why it failed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub error: Option<Failure>,
    /// In plain words: `Unchecked "Staff status"`.
    pub narration: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub goal: Option<String>,
    /// The tab's number. Numbers only tell a bundle's tabs apart.
    pub page: u32,
    /// The page's address when the step began.
    pub url: String,
    /// The page's address and title when the step ended.
    pub url_after: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub title: String,
    pub viewport: Viewport,
    #[serde(default, skip_serializing_if = "is_default")]
    pub target: Option<Target>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub drop_target: Option<Target>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub effects: Effects,
    #[serde(default, skip_serializing_if = "is_default")]
    pub heal: Option<Heal>,
    /// Whether a secret on the page is painted over in this step's frames.
    #[serde(default, skip_serializing_if = "is_default")]
    pub masked: bool,
}

impl Step {
    /// A step that happens now, went well and touched no page. The journal gives it its number.
    pub fn new(actor: Actor, action: Action, narration: impl Into<String>) -> Self {
        Self {
            number: 0,
            at: Timestamp::now(),
            duration_ms: 0,
            actor,
            author: None,
            action,
            outcome: Outcome::Ok,
            error: None,
            narration: narration.into(),
            goal: None,
            page: 0,
            url: String::new(),
            url_after: String::new(),
            title: String::new(),
            viewport: Viewport::default(),
            target: None,
            drop_target: None,
            effects: Effects::default(),
            heal: None,
            masked: false,
        }
    }

    /// A stretch that was not captured.
    pub fn gap(actor: Actor, reason: &str, acted: bool) -> Self {
        Self::new(actor, Action::Gap { reason: reason.into(), acted }, format!("Not captured: {reason}"))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Actor {
    #[default]
    Agent,
    Human,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Ok,
    /// Done, on an element that had changed since it was recorded.
    Healed,
    Failed,
}

/// The element that a step acted on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub fingerprint: Fingerprint,
    /// Its box in the frame from before the step, in CSS pixels.
    pub rect: Rect,
    /// Where the pointer went, in the same coordinates.
    #[serde(default, skip_serializing_if = "is_default")]
    pub point: Option<Point>,
}

/// A note on the page as it stood. Its frame is its step's frame from before; its author and time are its step's.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Annotation {
    pub text: String,
    /// The agent's question, when this is an answer.
    #[serde(skip_serializing_if = "is_default")]
    pub prompt: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub marks: Vec<Mark>,
}
