//! What the browser's events have told us: its contexts, tabs and frames.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use reenact_bundle_format::{Dialog, Viewport};
use tokio::sync::Notify;

use crate::log::Log;
use crate::storage::{ContextStorage, TabStorage};
use crate::{Error, Identity, Result, Session};

/// The key of the profile's own context, and of any that we did not create.
pub(crate) const DEFAULT_CONTEXT: &str = "";

/// The model, shared between the thread that reads events and those who wait on them.
pub(crate) struct Shared {
    pub root: Session,
    pub model: Mutex<Model>,
    pub changed: Notify,
}

impl Shared {
    /// Waits until `look` gives an answer. It is asked again after every event.
    pub async fn until<T>(&self, mut look: impl FnMut(&mut Model) -> Option<Result<T>>) -> Result<T> {
        loop {
            let changed = self.changed.notified();
            {
                let mut model = self.model.lock();
                if model.gone {
                    return Err(Error::BrowserGone);
                }
                if let Some(answer) = look(&mut model) {
                    return answer;
                }
            }
            changed.await;
        }
    }
}

#[derive(Default)]
pub(crate) struct Model {
    pub gone: bool,
    /// The browser's own, which an override of the locale has to repeat.
    pub user_agent: String,
    /// In a browser that is not ours, the tabs that we have taken.
    pub adopted: Option<crate::attach::Adopted>,
    /// In a browser that lets us begin its frames.
    pub pacing: Option<crate::pace::Pacing>,
    pub contexts: HashMap<String, ContextState>,
    /// By target id, which is also the id of the tab's main frame.
    pub tabs: HashMap<Arc<str>, Tab>,
    /// The tab of each session, its cross-process frames' included.
    pub sessions: HashMap<Arc<str>, Arc<str>>,
    /// The sessions of the tabs through which storage is copied.
    pub asides: Vec<Arc<str>>,
}

#[derive(Default)]
pub(crate) struct ContextState {
    pub identity: Identity,
    pub current: Option<Arc<str>>,
    pub tabs_opened: u32,
    pub log: Log,
    pub watch: Option<crate::watch::Watch>,
    pub storage: ContextStorage,
}

pub(crate) struct Tab {
    /// From 1, within its context.
    pub number: u32,
    pub context: String,
    pub session: Session,
    pub opener: Option<Arc<str>>,
    pub viewport: Viewport,
    pub frames: HashMap<Arc<str>, FrameState>,
    pub dialog: Option<OpenDialog>,
    /// The input whose file chooser is open, as its session and backend node id.
    pub chooser: Option<(Session, i64)>,
    pub cast: Option<crate::screencast::Cast>,
    pub pace: Option<crate::pace::Pacer>,
    /// Whether a document has come since the page last prepared a frame for us.
    pub unrendered: bool,
    pub crashed: bool,
    pub storage: TabStorage,
}

pub(crate) struct OpenDialog {
    pub dialog: Dialog,
    pub default_text: String,
}

pub(crate) struct FrameState {
    pub parent: Option<Arc<str>>,
    pub session: Session,
    pub url: String,
    /// Where the page script runs. Each document has a new one.
    pub world: Option<World>,
    /// The unique id of the context in which the page's own scripts run.
    pub page_world: Option<String>,
    pub load: Option<(Load, Instant)>,
    /// The handle of the element that holds this frame, and the parent's world in which it is valid.
    pub owner: Option<(Arc<str>, u32)>,
}

#[derive(Clone)]
pub(crate) struct World {
    /// Unlike `id`, never reused by another process.
    pub unique_id: Arc<str>,
    pub id: i64,
    /// The protocol's handle on the document.
    pub document: Option<String>,
    /// How many closed shadow roots the markup showed, and how many were known, after the last search for them.
    pub closed_roots: (usize, usize),
}

/// How far a frame's navigation has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Load {
    Requested,
    Started,
    Committed,
    Parsed,
}

impl FrameState {
    pub fn new(session: Session) -> Self {
        Self { parent: None, session, url: String::new(), world: None, page_world: None, load: None, owner: None }
    }

    pub fn advance(&mut self, load: Load) {
        self.load = Some((load, Instant::now()));
    }
}

impl Tab {
    pub fn frame(&mut self, id: &str, session: &Session) -> &mut FrameState {
        self.frames.entry(id.into()).or_insert_with(|| FrameState::new(session.clone()))
    }

    pub fn remove_children(&mut self, parent: &str) {
        let children: Vec<_> = self.frames.extract_if(|_, frame| frame.parent.as_deref() == Some(parent)).collect();
        for (child, _) in children {
            self.remove_children(&child);
        }
    }

    /// What keeps the tab from answering.
    pub fn obstacle(&self) -> Option<Error> {
        let dialog = self.dialog.as_ref().map(|open| Error::DialogOpen(open.dialog.clone()));
        if self.crashed { Some(Error::Crashed) } else { dialog }
    }
}

impl Model {
    pub fn context(&mut self, id: &str) -> &mut ContextState {
        self.contexts.entry(id.into()).or_default()
    }

    pub fn tabs_of<'a>(&'a self, context: &'a str) -> impl Iterator<Item = (&'a Arc<str>, &'a Tab)> {
        self.tabs.iter().filter(move |(_, tab)| tab.context == context)
    }

    /// When the current tab closes, its opener becomes current, or else the newest tab.
    pub fn remove_tab(&mut self, target: &str) {
        let Some(tab) = self.tabs.remove(target) else { return };
        let newest = self.tabs_of(&tab.context).max_by_key(|(_, tab)| tab.number).map(|(id, _)| id.clone());
        let next = tab.opener.filter(|opener| self.tabs.contains_key(opener)).or(newest);
        let Some(context) = self.contexts.get_mut(&tab.context) else { return };
        context.log.tab_closed(tab.number);
        if context.current.as_deref() == Some(target) {
            context.current = next;
        }
    }
}
