//! Overhears what is done in a context by others: reports from the page script, and the browser's own events.
//!
//! The listener runs on the thread that reads events, so it can divide the log between steps at the very event
//! with which a step began.

mod overhear;
mod report;

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use reenact_bundle_format::{Action, Dialog, Timestamp};
use serde_json::{Value, json};

pub(crate) use self::overhear::overhear;
pub use self::report::{Choice, Gesture, Layout, Left, Release, Spot};
use crate::model::{FrameState, Model};
use crate::{Context, Handle, Observed, Page, Session, script};

const BINDING: &str = "reenactReport";
/// How long a document may take to report what it still holds.
const CATCH_UP_PATIENCE: Duration = Duration::from_secs(2);

pub enum Happening {
    Began(Box<Gesture>),
    /// What became of a tentative gesture.
    Ended(Box<Release>),
    /// What the field that is being typed into holds now.
    Holds(Handle, String),
    /// The page may look different.
    Stirred {
        by_input: bool,
    },
    /// The top document is about to change, and did not ask to.
    Navigating {
        url: String,
        kind: NavigationKind,
    },
    /// The top document or its address changed.
    Navigated {
        same_document: bool,
    },
    /// Another element took the focus.
    Refocused,
    DialogOpened,
    Answered {
        dialog: Dialog,
        accept: bool,
        text: Option<String>,
    },
    ChooserOpened,
    /// `by_page` if it has an opener, and `dialogue` if it can talk to that one, as a sign-in window does.
    Opened {
        url: String,
        by_page: bool,
        dialogue: bool,
    },
    Closed {
        last: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NavigationKind {
    Address,
    Reload,
    History,
}

/// It runs under the model's lock, so it must not call the browser.
pub type Listener = Arc<dyn Fn(Page, Happening, &mut Scene) + Send + Sync>;

pub(crate) struct Watch {
    context: Context,
    listener: Listener,
    runtime: tokio::runtime::Handle,
    /// The scripts that start the watch in each new document, with their sessions.
    scripts: Vec<(Session, Value)>,
    /// What stands for console lines and queries while a secret is typed.
    blank: Option<&'static str>,
    last_loader: String,
}

/// A context at one event.
pub struct Scene<'a> {
    model: &'a mut Model,
    context: &'a Context,
}

/// The end of one step, or the start of another.
pub struct Moment {
    pub at: Instant,
    pub time: Timestamp,
    /// What happened since the last moment.
    pub observed: Observed,
    /// The tab that was current until now, with its address and its dialog.
    pub current: Option<Page>,
    pub url: String,
    pub dialog: Option<Dialog>,
}

impl Scene<'_> {
    fn moment(&mut self) -> Moment {
        let state = self.model.context(&self.context.id);
        if let Some(blank) = state.watch.as_mut().and_then(|watch| watch.blank.take()) {
            state.log.blank_echoes(blank);
        }
        let (observed, target) = (state.log.take(&self.context.downloads), state.current.clone());
        let tab = target.and_then(|target| Some((self.model.tabs.get(&target)?, target)));
        let current = tab.as_ref().map(|(tab, target)| Page {
            context: self.context.clone(),
            target: target.clone(),
            number: tab.number,
        });
        let dialog = tab.and_then(|(tab, _)| Some(tab.dialog.as_ref()?.dialog.clone()));
        let url = current.as_ref().map(|page| self.url_of(page)).unwrap_or_default();
        Moment { at: Instant::now(), time: Timestamp::now(), observed, current, url, dialog }
    }

    /// Starts a step. The tab that it is done in becomes the current one.
    pub fn begin(&mut self, done_in: Option<&Page>) -> Moment {
        let moment = self.moment();
        let state = self.model.context(&self.context.id);
        state.log.begin_action();
        state.current = done_in.map(|page| page.target.clone()).or(state.current.take());
        moment
    }

    pub fn url_of(&self, page: &Page) -> String {
        let frame = self.model.tabs.get(&page.target).and_then(|tab| tab.frames.get(&page.target));
        frame.map(|frame| frame.url.clone()).unwrap_or_default()
    }

    /// Until the next moment, whatever the page logs or sends may be part of a secret.
    pub fn blank_echoes(&mut self, with: &'static str) {
        self.model.context(&self.context.id).watch.iter_mut().for_each(|watch| watch.blank = Some(with));
    }
}

impl Context {
    /// Tells `listener` what happens from now on, or with none, stops.
    pub fn listen(&self, listener: Option<Listener>) {
        let mut model = self.shared.model.lock();
        let watch = listener.map(|listener| Watch {
            context: self.clone(),
            listener,
            runtime: tokio::runtime::Handle::current(),
            scripts: Vec::new(),
            blank: None,
            last_loader: String::new(),
        });
        if let Some(former) = std::mem::replace(&mut model.context(&self.id).watch, watch) {
            former.scripts.iter().for_each(|(session, script)| forget_script(session, script));
            model.tabs_of(&self.id).flat_map(|(_, tab)| tab.frames.values()).for_each(|frame| tell(frame, false));
        }
        let ours = |target: &Arc<str>| model.tabs.get(target).is_some_and(|tab| tab.context == self.id);
        let sessions = model.sessions.iter().filter(|(_, target)| ours(target));
        for session in sessions.map(|(id, _)| self.shared.root.child(id)).collect::<Vec<_>>() {
            join(&mut model, &self.id, &session);
        }
    }

    /// Ends a step now, if `nothing_heard` since its end was found.
    pub fn moment_if(&self, nothing_heard: impl FnOnce() -> bool) -> Option<Moment> {
        let mut model = self.shared.model.lock();
        nothing_heard().then(|| Scene { model: &mut model, context: self }.moment())
    }

    /// The tab with this target id.
    pub fn page_of_target(&self, target: &str) -> Option<Page> {
        self.pages().into_iter().find(|page| *page.target == *target)
    }
}

/// Has a tab's or a cross-process frame's documents report, if their context is watched.
pub(crate) fn join(model: &mut Model, context: &str, session: &Session) {
    let Some(watch) = &model.context(context).watch else { return };
    session.dispatch("Page.enable", &json!({ "enableFileChooserOpenedEvent": true }), |_| {});
    session.dispatch("Runtime.addBinding", &json!({ "name": BINDING, "executionContextName": script::WORLD }), |_| {});
    // Chromium runs a document's scripts in no promised order.
    let source = "globalThis.reenact ? reenact.watch(true) : globalThis.reenactWatched = true";
    let start = json!({ "source": source, "worldName": script::WORLD, "runImmediately": true });
    let (context, listener, added_to) = (watch.context.clone(), watch.listener.clone(), session.clone());
    session.dispatch("Page.addScriptToEvaluateOnNewDocument", &start, move |reply| {
        let Some(script) = reply.ok().and_then(|reply| serde_json::from_str(reply.get()).ok()) else { return };
        context.with(|state| match state.watch.as_mut().filter(|watch| Arc::ptr_eq(&watch.listener, &listener)) {
            Some(watch) => watch.scripts.push((added_to, script)),
            None => forget_script(&added_to, &script),
        });
    });
}

/// Starts the capture afresh in a frame's document, or stops it.
fn tell(frame: &FrameState, watched: bool) {
    let Some(world) = &frame.world else { return };
    let call = json!({ "expression": format!("reenact.watch({watched})"), "uniqueContextId": *world.unique_id });
    frame.session.dispatch("Runtime.evaluate", &call, |_| {});
}

fn forget_script(session: &Session, script: &Value) {
    session.dispatch("Page.removeScriptToEvaluateOnNewDocument", script, |_| {});
}

impl Page {
    /// Returns when the listener has heard of all input that this tab has taken.
    pub async fn catch_up(&self) {
        let documents = self.with(|tab| tab.frames.keys().filter_map(|id| self.document_of(tab, id)).collect());
        let documents: Vec<_> = documents.unwrap_or_default();
        let answers = join_all(documents.iter().map(|document| document.call::<(), _>("catchUp", ())));
        let _ = tokio::time::timeout(CATCH_UP_PATIENCE, answers).await;
    }

    /// Whether a move through the history, which is under way or done, was one entry back or forward.
    pub async fn traversal(&self, from: &str, to: &str) -> Option<Action> {
        let history: Value = loop {
            let changed = self.context.changed();
            match self.session().ok()?.call("Page.getNavigationHistory".into(), &json!({})).await {
                // Chromium refuses while the new document is taking the old one's place.
                Err(crate::Error::Detached) => tokio::time::timeout(CATCH_UP_PATIENCE, changed).await.ok()?,
                history => break history.ok()?,
            }
        };
        let current = usize::try_from(history["currentIndex"].as_u64()?).ok()?;
        let pairs = history["entries"].as_array()?.windows(2).enumerate();
        let ways = pairs.filter_map(|(index, pair)| match (pair[0]["url"].as_str()?, pair[1]["url"].as_str()?) {
            urls if urls == (to, from) => Some((index, Action::Back)),
            urls if urls == (from, to) => Some((index + 1, Action::Forward)),
            _ => None,
        });
        // The tab may have moved on since.
        ways.min_by_key(|(arrival, _)| arrival.abs_diff(current)).map(|(_, action)| action)
    }
}
