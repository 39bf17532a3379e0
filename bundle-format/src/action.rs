//! What a step did.

use serde::{Deserialize, Serialize};

use crate::{Annotation, Point, Rect, Viewport, is_default};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Action {
    Navigate {
        url: String,
    },
    Back,
    Forward,
    Reload,
    Click {
        #[serde(default, skip_serializing_if = "is_default")]
        button: Button,
        /// 2 for a double click.
        count: u32,
        /// Keys held down: `Alt`, `Control`, `Meta`, `Shift`.
        #[serde(default, skip_serializing_if = "is_default")]
        modifiers: Vec<String>,
        /// From the target's top left corner. Absent when any point of the target will do.
        #[serde(default, skip_serializing_if = "is_default")]
        offset: Option<Point>,
        /// How long the button stays down.
        #[serde(default, skip_serializing_if = "is_default")]
        hold_ms: u64,
    },
    Hover,
    /// Replaces the target's value.
    Fill {
        value: Value,
    },
    /// Adds to the target's value, key by key.
    Type {
        value: Value,
    },
    /// A key or a chord, such as `Control+A`, sent to the target, or to whatever has the focus.
    Press {
        key: String,
    },
    KeyDown {
        key: String,
    },
    KeyUp {
        key: String,
    },
    /// Chooses options of a `<select>` by their labels.
    Select {
        labels: Vec<String>,
    },
    Check {
        checked: bool,
    },
    /// Drags the step's target onto its `drop_target`. The offsets are from their top left corners.
    Drag {
        #[serde(default, skip_serializing_if = "is_default")]
        from: Option<Point>,
        #[serde(default, skip_serializing_if = "is_default")]
        to: Option<Point>,
    },
    Upload {
        files: Vec<Attachment>,
    },
    /// Scrolls the target, or the page, to a position, or by a distance if `relative`.
    Scroll {
        x: f64,
        y: f64,
        relative: bool,
    },
    SetViewport {
        viewport: Viewport,
    },
    EmulateNetwork {
        conditions: NetworkConditions,
    },
    /// Answers the open native dialog.
    Dialog {
        accept: bool,
        #[serde(default, skip_serializing_if = "is_default")]
        text: Option<Value>,
    },
    /// Opens a blank tab, whose number is in the step's `effects.opened`.
    NewPage,
    SwitchPage {
        page: u32,
    },
    ClosePage {
        page: u32,
    },
    Eval {
        code: String,
    },
    WaitFor {
        check: Check,
    },
    Assert {
        checks: Vec<Check>,
    },
    /// Loads a saved login. The state itself is never in a bundle.
    RestoreState {
        name: String,
    },
    Annotation {
        annotation: Annotation,
    },
    /// Something worth telling that a replay has nothing to do for, such as a client's own script.
    Note {
        text: String,
    },
    /// A stretch that was not captured. A replay fails here if something was done in it.
    Gap {
        reason: String,
        acted: bool,
    },
    /// A kind from a later release. It verifies, but does not replay.
    #[serde(other)]
    Unknown,
}

impl Action {
    /// A plain left click.
    pub fn click() -> Self {
        Self::clicks(1)
    }

    /// `count` plain left clicks in quick succession.
    pub fn clicks(count: u32) -> Self {
        Self::Click { button: Button::Left, count, modifiers: Vec::new(), offset: None, hold_ms: 0 }
    }

    /// The `kind` under which it is stored.
    pub fn kind(&self) -> String {
        let stored = serde_json::to_value(self).expect("an action is plain data");
        stored["kind"].as_str().expect("actions are tagged by kind").to_owned()
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Button {
    #[default]
    Left,
    Middle,
    Right,
    Back,
    Forward,
}

/// What was typed. A secret is stored by name and origin, never by value or hash.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    Text(String),
    Secret { secret: String, origin: String },
}

/// What stands in a text where a token was removed.
pub const HIDDEN: &str = "[hidden]";

/// The environment variable from which a replay, or an exported test, takes a secret.
pub fn secret_variable(name: &str) -> String {
    format!("REENACT_SECRET_{}", name.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
}

/// An uploaded or downloaded file.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attachment {
    /// The name that the page saw.
    pub name: String,
    pub size: u64,
    /// Where the bundle keeps it. Absent when it was too large to keep.
    #[serde(default, skip_serializing_if = "is_default")]
    pub file: Option<String>,
}

/// A statement about the page, which `wait-for` waits for and `assert` requires.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Check {
    NetworkIdle,
    TextVisible {
        #[serde(alias = "value")]
        text: String,
    },
    TextHidden {
        #[serde(alias = "value")]
        text: String,
    },
    SelectorVisible {
        #[serde(alias = "value")]
        selector: String,
    },
    SelectorHidden {
        #[serde(alias = "value")]
        selector: String,
    },
    UrlContains {
        #[serde(alias = "value")]
        text: String,
    },
    TitleContains {
        #[serde(alias = "value")]
        text: String,
    },
    ValueEquals {
        selector: String,
        value: String,
    },
    Checked {
        selector: String,
        checked: bool,
    },
    /// A JavaScript expression is truthy.
    Expression {
        #[serde(alias = "value")]
        code: String,
        /// The frame, as child indexes from the top document.
        #[serde(default, skip_serializing_if = "is_default")]
        frame: Vec<u32>,
    },
    /// The Recorder format's `waitForElement`.
    Elements(ElementQuery),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ElementQuery {
    /// Alternatives, each a chain of selectors from ancestor to target, in the Recorder format's syntax.
    pub selectors: Vec<Vec<String>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub frame: Vec<u32>,
    pub operator: Comparison,
    pub count: u32,
    /// When false, the check holds where the rest of this query does not.
    pub visible: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub attributes: serde_json::Map<String, serde_json::Value>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub properties: serde_json::Map<String, serde_json::Value>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Comparison {
    #[default]
    #[serde(rename = ">=")]
    AtLeast,
    #[serde(rename = "==")]
    Exactly,
    #[serde(rename = "<=")]
    AtMost,
}

/// Throughput is in bytes a second, or -1 for no limit.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct NetworkConditions {
    pub download: f64,
    pub upload: f64,
    pub latency_ms: f64,
}

/// Something drawn on an annotation's frame, in viewport coordinates.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "shape", rename_all = "snake_case")]
pub enum Mark {
    Stroke {
        points: Vec<Point>,
    },
    Box {
        rect: Rect,
    },
    /// An element flagged for the agent.
    Element {
        rect: Rect,
        role: String,
        name: String,
    },
}
