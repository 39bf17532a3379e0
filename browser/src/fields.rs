//! Typing into fields, choosing options and files, and scrolling.

use std::path::PathBuf;

use chromiumoxide::cdp::browser_protocol::{dom, page};
use serde::{Deserialize, Serialize};

use crate::{Attempt, Chord, Click, Error, FieldKind, Handle, Page, Ready, Result};

/// Where the caret goes when a field takes the focus.
#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Caret {
    All,
    End,
    Keep,
}

#[derive(Debug, Clone, Default, Deserialize)]
pub struct FieldState {
    /// Not cleared of secrets.
    pub value: Option<String>,
    pub checked: Option<bool>,
    pub secret: bool,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Options {
    Found { indexes: Vec<u32>, labels: Vec<String> },
    Waiting { waiting: String },
}

impl Handle {
    pub async fn state(&self) -> Result<FieldState> {
        self.document.call("stateOf", (self.id,)).await
    }

    /// From now on, the field is left out of outlines and painted over in frames.
    pub async fn mark_secret(&self) -> Result<()> {
        self.document.call("markSecret", (self.id,)).await
    }
}

impl Ready {
    fn require(&self, kinds: &[FieldKind], wanted: &str) -> Result<()> {
        let tag = &self.fingerprint().element.tag;
        if kinds.contains(&self.kind) { Ok(()) } else { Err(Error::Unsuitable(format!("the <{tag}> is not {wanted}"))) }
    }

    /// Focuses the element and sends the first input, which is swallowed if the focus has moved in between.
    async fn focused(&self, caret: Caret, input: impl AsyncFnOnce(FieldState) -> Result<()>) -> Result<Attempt<()>> {
        let Some(state) = self.handle.document.call("focus", (self.handle.id, caret)).await? else {
            return Ok(Err("not taking the focus".into()));
        };
        input(state).await?;
        Ok(self.disarm().await)
    }

    /// Replaces the field's value, as pasting over it would.
    pub async fn fill(&self, text: &str) -> Result<Attempt<()>> {
        self.require(&[FieldKind::Text, FieldKind::Picker], "a text field")?;
        if self.kind == FieldKind::Picker {
            let taken: bool = self.handle.document.call("setPicker", (self.handle.id, text)).await?;
            let refusal = "the field does not take that value; it needs a form such as 2027-01-31, 13:45 or #336699";
            return if taken { Ok(Ok(())) } else { Err(Error::Unsuitable(refusal.into())) };
        }
        let page = self.handle.page();
        self.focused(Caret::All, async |state| match (text, state.value.as_deref()) {
            ("", Some("")) => Ok(()),
            ("", _) => page.press(&Chord::parse("Delete")?).await,
            _ => page.insert_text(text).await,
        })
        .await
    }

    /// Types at the end of the field, key by key. After the first key the page may move the focus, as a row of
    /// one-digit boxes does.
    pub async fn type_text(&self, text: &str) -> Result<Attempt<()>> {
        let page = self.handle.page();
        let mut characters = text.chars().filter(|character| *character != '\r');
        let Some(first) = characters.next() else { return Ok(Ok(())) };
        if let Err(astray) = self.focused(Caret::End, async |_| page.type_character(first).await).await? {
            return Ok(Err(astray));
        }
        for character in characters {
            page.type_character(character).await?;
        }
        Ok(Ok(()))
    }

    pub async fn press(&self, chord: &Chord) -> Result<Attempt<()>> {
        self.focused(Caret::Keep, async |_| self.handle.page().press(chord).await).await
    }

    /// Chooses options by label, or failing that by value (the other way round if `value_first`), and returns
    /// their labels. A drop-down's list is not part of the page, so the events are scripted.
    pub async fn select(&self, wanted: &[String], value_first: bool) -> Result<Attempt<Vec<String>>> {
        self.require(&[FieldKind::Select], "a <select>; click a custom drop-down and then its option")?;
        let Handle { document, id } = &self.handle;
        match document.call("findOptions", (id, wanted, value_first)).await? {
            Options::Waiting { waiting } => Ok(Err(waiting)),
            Options::Found { indexes, labels } => match document.call("chooseOptions", (id, indexes)).await {
                Ok(()) | Err(Error::DialogOpen(_) | Error::Detached) => Ok(Ok(labels)),
                Err(error) => Err(error),
            },
        }
    }

    /// Gives files to a file input, or clicks any other element and gives them to the chooser that opens.
    pub async fn upload(&self, files: &[PathBuf]) -> Result<Attempt<()>> {
        let document = &self.handle.document;
        let mut set =
            dom::SetFileInputFilesParams::new(files.iter().map(|path| path.to_string_lossy().into()).collect());
        let session = if self.kind == FieldKind::File {
            set.object_id = Some(document.object_id(&format!("reenact.elementOf({})", self.handle.id)).await?.into());
            document.session.clone()
        } else {
            let _intercepting = Intercepting::start(&document.session).await?;
            document.page.with(|tab| tab.chooser = None)?;
            if let Err(astray) = self.click(&Click::default()).await? {
                return Ok(Err(astray));
            }
            let (session, node) = document.page.until(|tab| tab.chooser.take()).await?;
            set.backend_node_id = Some(dom::BackendNodeId::new(node));
            session
        };
        document.page.unless_blocked(session.send(set)).await.map(Ok)
    }
}

/// While this lives, a file chooser is reported rather than shown.
struct Intercepting<'a>(&'a crate::Session);

impl<'a> Intercepting<'a> {
    async fn start(session: &'a crate::Session) -> Result<Self> {
        let guard = Self(session);
        session.send(page::SetInterceptFileChooserDialogParams::new(true)).await?;
        Ok(guard)
    }
}

impl Drop for Intercepting<'_> {
    fn drop(&mut self) {
        self.0.post(page::SetInterceptFileChooserDialogParams::new(false));
    }
}

impl Page {
    /// Scrolls the box that holds an element, or the page.
    pub async fn scroll(&self, element: Option<&Handle>, x: f64, y: f64, relative: bool) -> Result<()> {
        let document = match element {
            Some(handle) => handle.document.clone(),
            None => self.main_frame().await?.into(),
        };
        document.call("scroll", (element.map(|handle| handle.id), x, y, relative)).await
    }
}
