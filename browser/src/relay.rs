//! A remote person's input, passed on as it came, and the controls that the browser would draw outside the page.

use std::path::PathBuf;

use chromiumoxide::cdp::browser_protocol::dom::{BackendNodeId, DescribeNodeParams, SetFileInputFilesParams};
use chromiumoxide::cdp::browser_protocol::input::{
    DispatchKeyEventParams, DispatchKeyEventType, DispatchMouseEventParams, DispatchMouseEventType,
    ImeSetCompositionParams,
};
use chromiumoxide::cdp::browser_protocol::page::SetInterceptFileChooserDialogParams;
use reenact_bundle_format::{Button, Point, Rect};
use serde::{Deserialize, Serialize};

use crate::frames::to_top;
use crate::{Chord, Context, Handle, Page, Result, Session, keyboard, mouse};

#[derive(Clone, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Input {
    Move(Pointer),
    Down(Pointer),
    Up(Pointer),
    Wheel {
        at: Point,
        by: Point,
        modifiers: i64,
    },
    KeyDown(Keystroke),
    KeyUp(Keystroke),
    /// Text that an input method is still composing. With none, the composition is given up.
    Compose {
        text: String,
    },
    /// Text that was pasted, or that an input method committed.
    Text {
        text: String,
    },
}

#[derive(Clone, Deserialize)]
pub struct Pointer {
    pub at: Point,
    pub button: Option<Button>,
    /// The bits of the buttons that are held, as in `MouseEvent.buttons`.
    buttons: i64,
    clicks: i64,
    /// Alt is 1, Control 2, Meta 4 and Shift 8.
    modifiers: i64,
}

/// The fields of a `KeyboardEvent`, and the text that it types.
#[derive(Clone, Deserialize)]
pub struct Keystroke {
    pub key: String,
    code: String,
    key_code: i64,
    location: i64,
    repeat: bool,
    modifiers: i64,
    text: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Widget {
    List {
        options: Vec<ListOption>,
    },
    /// `input` is the type of a date, time or colour input.
    Picker {
        input: String,
        value: String,
        min: String,
        max: String,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ListOption {
    pub label: String,
    group: String,
    disabled: bool,
    selected: bool,
}

#[derive(Deserialize)]
struct Hit {
    frame: Option<String>,
    handle: Option<u32>,
    widget: Option<Widget>,
}

/// A page's request for files.
pub struct FileChooser {
    pub multiple: bool,
    page: Page,
    session: Session,
    node: BackendNodeId,
}

impl FileChooser {
    pub async fn answer(self, files: &[PathBuf]) -> Result<()> {
        let set = SetFileInputFilesParams::new(files.iter().map(|path| path.to_string_lossy().into()).collect());
        let set = SetFileInputFilesParams { backend_node_id: Some(self.node), ..set };
        self.page.unless_blocked(self.session.send(set)).await
    }
}

impl Pointer {
    fn event(&self, phase: DispatchMouseEventType) -> DispatchMouseEventParams {
        DispatchMouseEventParams {
            buttons: Some(self.buttons),
            click_count: Some(self.clicks),
            modifiers: Some(self.modifiers),
            ..mouse::event(phase, self.at, self.button, 0)
        }
    }
}

impl Keystroke {
    /// Whether it would open the list or picker of a control that has the focus.
    pub fn opens_widget(&self) -> bool {
        matches!(self.key.as_str(), " " | "F4") || (self.key == "ArrowDown" && self.modifiers == keyboard::ALT)
    }

    /// Whether it would press a button that has the focus, or leave the field that has it.
    pub fn may_activate(&self) -> bool {
        matches!(self.key.as_str(), " " | "Enter" | "Tab")
    }

    fn event(self, down: bool) -> DispatchKeyEventParams {
        let text = self.text.filter(|_| down);
        let phase = match (down, &text) {
            (false, _) => DispatchKeyEventType::KeyUp,
            (true, Some(_)) => DispatchKeyEventType::KeyDown,
            (true, None) => DispatchKeyEventType::RawKeyDown,
        };
        let shortcut = down && [keyboard::CONTROL, keyboard::META].contains(&self.modifiers);
        let chord = Chord::parse(&format!("Control+{}", self.key)).ok().filter(|_| shortcut);
        DispatchKeyEventParams {
            commands: chord.and_then(|chord| chord.editing_command()).map(|command| vec![command.into()]),
            key: Some(self.key),
            code: Some(self.code),
            windows_virtual_key_code: Some(self.key_code),
            location: Some(self.location),
            auto_repeat: Some(self.repeat),
            modifiers: Some(self.modifiers),
            unmodified_text: text.clone(),
            text,
            ..DispatchKeyEventParams::new(phase)
        }
    }
}

impl Page {
    /// Returns when the page has handled it. Moves and wheel turns are not waited for, since Chromium holds them
    /// until its next frame, and merges those that come meanwhile.
    pub async fn relay(&self, input: Input) -> Result<()> {
        self.ensure_usable()?;
        self.hurry();
        match input {
            Input::Move(pointer) => self.session()?.post(pointer.event(DispatchMouseEventType::MouseMoved)),
            Input::Wheel { at, by, modifiers } => self.session()?.post(DispatchMouseEventParams {
                delta_x: Some(by.x),
                delta_y: Some(by.y),
                modifiers: Some(modifiers),
                ..DispatchMouseEventParams::new(DispatchMouseEventType::MouseWheel, at.x, at.y)
            }),
            Input::Down(pointer) => self.deliver([pointer.event(DispatchMouseEventType::MousePressed)]).await?,
            Input::Up(pointer) => self.deliver([pointer.event(DispatchMouseEventType::MouseReleased)]).await?,
            Input::KeyDown(key) => self.deliver([key.event(true)]).await?,
            Input::KeyUp(key) => self.deliver([key.event(false)]).await?,
            Input::Compose { text } => {
                let end = text.encode_utf16().count() as i64;
                self.deliver([ImeSetCompositionParams::new(text, end, end)]).await?;
            }
            Input::Text { text } => self.insert_text(&text).await?,
        }
        Ok(())
    }

    /// The drop-down or picker at a point, or with none, under the focus.
    pub async fn widget_at(&self, point: Option<Point>) -> Result<Option<(Handle, Widget)>> {
        let documents = self.documents().await?;
        let mut placed = &documents[0];
        loop {
            let unit = to_top(&placed.owners, Rect { x: 0.0, y: 0.0, width: 1.0, height: 1.0 });
            let inside = point.map(|at| Point { x: (at.x - unit.x) / unit.width, y: (at.y - unit.y) / unit.height });
            let Some(hit) = placed.answer(placed.document.call::<Hit, _>("widgetAt", (inside,))).await? else {
                return Ok(None);
            };
            match hit.frame.and_then(|frame| documents.iter().find(|placed| *placed.document.frame == frame)) {
                Some(inner) => placed = inner,
                None => return Ok(hit.handle.map(|id| placed.document.handle(id)).zip(hit.widget)),
            }
        }
    }

    /// Has each of the tab's present frames report a file chooser rather than show it, or stop doing so.
    pub fn intercept_choosers(&self, intercept: bool) {
        let _ = self.with(|tab| {
            let command = SetInterceptFileChooserDialogParams::new(intercept);
            tab.frames.values().for_each(|frame| frame.session.post(command.clone()));
            tab.chooser = None;
        });
    }

    /// Waits for an intercepted file chooser.
    pub async fn next_chooser(&self) -> Result<FileChooser> {
        let (session, node) = self.until(|tab| tab.chooser.take()).await?;
        let node = BackendNodeId::new(node);
        let described = session.ask(DescribeNodeParams { backend_node_id: Some(node), ..Default::default() });
        let described: serde_json::Value = self.unless_blocked(described).await?;
        let mut names = described["node"]["attributes"].as_array().into_iter().flatten().step_by(2);
        Ok(FileChooser { multiple: names.any(|name| name == "multiple"), page: self.clone(), session, node })
    }

    /// The selection in the frame that has the focus. It has not been cleared of secrets.
    pub async fn selected_text(&self) -> Result<String> {
        let texts = self.ask_all(|document| document.call::<String, _>("selectedText", ())).await?;
        Ok(texts.into_iter().map(|(_, text)| text).rfind(|text| !text.is_empty()).unwrap_or_default())
    }
}

impl Context {
    /// A place for files that pages may read for as long as the browser lives. It is deleted with the browser.
    pub fn uploads_folder(&self) -> PathBuf {
        self.downloads.with_file_name("uploads")
    }

    /// As [`take_observed`](Self::take_observed), and the requests and console lines leave the logs too.
    pub fn forget_observed(&self) -> crate::Observed {
        self.with(|context| {
            context.log.forget_unread();
            context.log.take(&self.downloads)
        })
    }
}
