//! The page's structure at one moment.

use serde::{Deserialize, Serialize};

use crate::{Rect, is_default};

/// The visible elements and text of a page and its frames, in page order.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub nodes: Vec<Node>,
    /// A very large page keeps all that is in the viewport and only the start of the rest.
    #[serde(default, skip_serializing_if = "is_default")]
    pub truncated: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Node {
    /// A node's parent is the nearest earlier node of smaller depth.
    pub depth: u32,
    /// The ARIA role; `text` for a run of text, which is then in `name`.
    pub role: String,
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub tag: String,
    /// In the top frame's viewport.
    pub rect: Rect,
    /// A field's content, or a link's address. Never that of a secret field.
    #[serde(skip_serializing_if = "is_default")]
    pub value: String,
    /// Words such as `checked`, `disabled`, `expanded`, `focused`, `invalid`, `secret`.
    #[serde(skip_serializing_if = "is_default")]
    pub states: Vec<String>,
    /// Whether a person could click it or type into it.
    #[serde(skip_serializing_if = "is_default")]
    pub interactive: bool,
}
