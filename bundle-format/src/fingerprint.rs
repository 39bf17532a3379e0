//! How a step's target is described, so that it can be found again on a changed page.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Rect, is_default};

/// An element as a person would describe it. Recorded targets and a replay's candidates share this type.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Element {
    pub tag: String,
    /// The ARIA role, or empty.
    #[serde(skip_serializing_if = "is_default")]
    pub role: String,
    /// The accessible name.
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    /// The text of a form field's label.
    #[serde(skip_serializing_if = "is_default")]
    pub label: String,
    /// The visible text inside it. Never a field's value.
    #[serde(skip_serializing_if = "is_default")]
    pub text: String,
    /// Attributes that tell elements apart: `id`, `name`, `type`, `class`, `href`, `alt`, test ids and the like.
    /// Two are not the page's own: `icon` names its picture, and `cursor` marks a plain element that invites a click.
    #[serde(skip_serializing_if = "is_default")]
    pub attributes: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "is_default")]
    pub disabled: bool,
    /// Its box within its own document, whatever the scroll position.
    pub rect: Rect,
    /// Its position in the tree, as an absolute XPath. A shadow root is the step `#shadow-root`.
    pub path: String,
    /// The text around it.
    #[serde(skip_serializing_if = "is_default")]
    pub nearby: String,
    #[serde(skip_serializing_if = "is_default")]
    pub context: Context,
}

/// What an element belongs to. Two identical buttons differ only here.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Context {
    /// The texts of the table row, list item or card that holds it, in page order. Empty if it has only its own.
    #[serde(skip_serializing_if = "is_default")]
    pub row: Vec<String>,
    /// Where there is no row: the few texts in the small box that it stands in, which may be a lone card.
    #[serde(skip_serializing_if = "is_default")]
    pub beside: Vec<String>,
    /// The title and question of the dialog that holds it.
    #[serde(skip_serializing_if = "is_default")]
    pub dialog: String,
    /// The name of the nearest fieldset, form or region.
    #[serde(skip_serializing_if = "is_default")]
    pub group: String,
    /// The id, name and action of its form.
    #[serde(skip_serializing_if = "is_default")]
    pub form: String,
    /// The heading that it comes under.
    #[serde(skip_serializing_if = "is_default")]
    pub heading: String,
    /// Whether that heading titles a part of the page rather than all of it.
    #[serde(skip_serializing_if = "is_default")]
    pub is_subheading: bool,
    /// The language that its document declares.
    #[serde(skip_serializing_if = "is_default")]
    pub language: String,
    /// The frames that hold it, outermost first. Empty in the top document.
    #[serde(skip_serializing_if = "is_default")]
    pub frames: Vec<FrameId>,
}

/// A frame, as its parent document presents it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FrameId {
    pub url: String,
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub title: String,
    #[serde(skip_serializing_if = "is_default")]
    pub id: String,
    /// Its place among its parent's frames, from 0.
    pub index: u32,
    /// The heading that it comes under.
    #[serde(skip_serializing_if = "is_default")]
    pub heading: String,
    /// How many of its parent's other frames differ from it only in place.
    #[serde(skip_serializing_if = "is_default")]
    pub twins: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    pub element: Element,
    /// Elements that resembled the target when it was recorded, and so are known not to be it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub look_alikes: Vec<Element>,
    /// Whether an icon font draws a character in it. Its `name` leaves that out, and other tools' names do not.
    #[serde(default, skip_serializing_if = "is_default")]
    pub icon: bool,
}

impl Fingerprint {
    /// How many of the look-alikes may have the target's very name. With this many, the page may have had more.
    pub const NAMESAKES: usize = 4;
}

/// Why a replay took a changed element for the recorded one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Heal {
    /// What changed, in words: `name "Save" became "Save changes"`.
    pub changes: Vec<String>,
    /// From 0 to 1.
    pub score: f64,
    /// The next best candidate in words, and its score.
    #[serde(default, skip_serializing_if = "is_default")]
    pub runner_up: Option<(String, f64)>,
}
