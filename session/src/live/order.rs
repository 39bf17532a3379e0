//! What a person in the viewer can ask for.

use reenact_browser::Input;
use reenact_bundle_format::Mark;
use serde::Deserialize;

use crate::timeline::Moment;

#[derive(Deserialize)]
#[serde(tag = "order", rename_all = "snake_case")]
pub enum Order {
    /// The frame of an entry in the history.
    Preview {
        number: u32,
        moment: Moment,
    },
    /// The boxes of what can be acted on.
    Elements,
    Pause,
    Resume,
    Step,
    Abort,
    TakeControl,
    HandBack,
    Sensitive {
        on: bool,
    },
    RecordStart {
        name: String,
    },
    RecordStop,
    /// Takes the frame that the next annotation will be drawn on, and gives it with its elements.
    Freeze,
    /// With `frozen`, it is on the frozen frame, and `elements` are indexes among that frame's.
    Annotate {
        text: String,
        frozen: bool,
        marks: Vec<Mark>,
        elements: Vec<usize>,
    },
    Answer {
        question: u64,
        text: String,
    },
    /// Something for the page, from the person who has control.
    Drive {
        deed: Deed,
    },
}

#[derive(Deserialize)]
#[serde(tag = "deed", rename_all = "snake_case")]
pub enum Deed {
    /// If it would open a drop-down or a picker, that is given back instead, for the viewer to draw.
    Input {
        input: Input,
    },
    /// Chooses an option of that drop-down.
    Choose {
        index: usize,
    },
    /// Sets that picker.
    Pick {
        value: String,
    },
    /// Answers the file chooser.
    Upload {
        files: Vec<Upload>,
    },
    /// Gives the selected text.
    Copy,
    Navigate {
        url: String,
    },
    Back,
    Forward,
    Reload,
    NewTab,
    SwitchTab {
        tab: u32,
    },
    CloseTab {
        tab: u32,
    },
    Dialog {
        accept: bool,
        text: Option<String>,
    },
}

#[derive(Deserialize)]
pub struct Upload {
    pub(super) name: String,
    pub(super) base64: String,
}

impl Order {
    /// Whether it should be done at once, rather than after the seat's earlier orders, which a page can hold up.
    pub fn is_urgent(&self) -> bool {
        matches!(self, Self::Preview { .. } | Self::Pause | Self::Resume | Self::Step | Self::Abort)
    }

    pub(super) fn only_looks(&self) -> bool {
        matches!(self, Self::Preview { .. } | Self::Elements)
    }
}
