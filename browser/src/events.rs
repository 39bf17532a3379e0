//! Applies the browser's events to the model, in the order that they came.
//!
//! Events are read as loose JSON: a field that a newer Chromium adds or drops must not lose the whole event.

use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::page;
use reenact_bundle_format::{Dialog, Navigation};
use serde_json::Value;

use crate::cdp::Event;
use crate::instrument::instrument;
use crate::log::Log;
use crate::model::{DEFAULT_CONTEXT, Load, Model, OpenDialog, Shared, Tab, World};
use crate::pace::Pacer;
use crate::{Session, script, storage, watch};

/// A string field, or the empty string.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn apply(shared: &Arc<Shared>, event: &Event) {
    let Ok(params) = serde_json::from_str::<Value>(event.params.get()) else { return };
    if event.method == "Target.detachedFromTarget" {
        shared.root.connection.fail_session(text(&params["sessionId"]));
    }
    let mut guard = shared.model.lock();
    let model = &mut *guard;
    if storage::intercept(model, &shared.root, event, &params) {
        return;
    }
    watch::overhear(model, event, &params);
    let tab = event.session.and_then(|session| model.sessions.get(session)).cloned();
    match (event.method, tab) {
        (_, None) if event.session.is_some() => return,
        ("Target.attachedToTarget", parent) => attached(shared, model, parent, &params),
        ("Target.detachedFromTarget", _) => detached(model, text(&params["sessionId"])),
        ("Browser.downloadWillBegin", _) => download_began(model, &params),
        ("Browser.downloadProgress", _) => model.contexts.values_mut().for_each(|c| c.log.download_progressed(&params)),
        (method, Some(target)) => {
            let Some(tab) = model.tabs.get_mut(&target) else { return };
            let Some(context) = model.contexts.get_mut(&tab.context) else { return };
            let session = shared.root.child(event.session.unwrap_or_default());
            if method == "Page.frameNavigated" {
                storage::navigated(&mut context.storage, tab, &params["frame"]);
            }
            TabEvent { target: &target, tab, session, log: &mut context.log, params: &params }.apply(method);
            tab.pace.iter().for_each(|pace| pace.set_blocked(tab.dialog.is_some()));
        }
        _ => return,
    }
    drop(guard);
    shared.changed.notify_waiters();
}

fn attached(shared: &Arc<Shared>, model: &mut Model, parent: Option<Arc<str>>, params: &Value) {
    let info = &params["targetInfo"];
    let session = shared.root.child(text(&params["sessionId"]));
    let id: Arc<str> = text(&info["targetId"]).into();
    // Announces a session that someone asked for by hand, not a new tab.
    if parent.is_none() && (info["type"] != "page" || model.tabs.contains_key(&id)) {
        return;
    }
    let target = parent.clone().unwrap_or_else(|| open_tab(model, &id, &session, info));
    let Some(tab) = model.tabs.get_mut(&target) else { return };
    let frame = tab.frame(&id, &session);
    (frame.session, frame.world, frame.page_world) = (session.clone(), None, None);
    let context = tab.context.clone();
    model.sessions.insert(text(&params["sessionId"]).into(), target.clone());

    session.post(page::EnableParams::default());
    let (shared, tree_session) = (shared.clone(), session.clone());
    session.dispatch("Page.getFrameTree", &page::GetFrameTreeParams::default(), move |reply| {
        let tree = reply.ok().and_then(|reply| serde_json::from_str::<Value>(reply.get()).ok());
        if let (Some(tree), Some(tab)) = (tree, shared.model.lock().tabs.get_mut(&target)) {
            add_frames(tab, &tree_session, &tree["frameTree"]);
        }
    });
    instrument(&session, &model.context(&context).identity.clone(), &model.user_agent, parent.is_none());
    watch::join(model, &context, &session);
}

/// A new tab becomes the current one.
fn open_tab(model: &mut Model, id: &Arc<str>, session: &Session, info: &Value) -> Arc<str> {
    let given = text(&info["browserContextId"]);
    let key = if model.contexts.contains_key(given) { given } else { DEFAULT_CONTEXT };
    let pace = model.pacing.as_ref().map(|pacing| pacing.start(session));
    let context = model.context(key);
    context.tabs_opened += 1;
    context.current = Some(id.clone());
    context.log.tab_opened(context.tabs_opened);
    let mut tab = Tab {
        number: context.tabs_opened,
        context: key.into(),
        session: session.clone(),
        opener: info["openerId"].as_str().map(Into::into),
        viewport: context.identity.viewport,
        frames: Default::default(),
        dialog: None,
        chooser: None,
        cast: None,
        pace,
        unrendered: false,
        crashed: false,
        storage: Default::default(),
    };
    tab.frame(id, session).url = text(&info["url"]).into();
    // Until its first commit a tab has no address, whether it is a popup on its way or a blank one.
    if info["url"] != "about:blank" && (info["url"] != "" || tab.opener.is_some()) {
        tab.frame(id, session).advance(Load::Requested);
    }
    model.tabs.insert(id.clone(), tab);
    id.clone()
}

/// Learns of the frames that were there before we were.
fn add_frames(tab: &mut Tab, session: &Session, tree: &Value) {
    let frame = tab.frame(text(&tree["frame"]["id"]), session);
    frame.parent = tree["frame"]["parentId"].as_str().map(Into::into).or(frame.parent.take());
    if frame.url.is_empty() {
        frame.url = url_of(&tree["frame"]);
    }
    for child in tree["childFrames"].as_array().into_iter().flatten() {
        add_frames(tab, session, child);
    }
}

/// For an error page, the address that could not be loaded.
fn url_of(frame: &Value) -> String {
    let url = frame["unreachableUrl"].as_str().map(Into::into);
    let url = url.unwrap_or_else(|| format!("{}{}", text(&frame["url"]), text(&frame["urlFragment"])));
    if url.len() > 1 { url } else { "about:blank".into() }
}

fn detached(model: &mut Model, session: &str) {
    let Some(target) = model.sessions.remove(session) else { return };
    let Some(tab) = model.tabs.get_mut(&target) else { return };
    if tab.session.id.as_deref() == Some(session) {
        return model.remove_tab(&target);
    }
    // The frame is either gone, which its parent reports, or back in its parent's process.
    for frame in tab.frames.values_mut().filter(|frame| frame.session.id.as_deref() == Some(session)) {
        (frame.world, frame.page_world, frame.load) = (None, None, None);
    }
}

fn download_began(model: &mut Model, params: &Value) {
    let tab = model.tabs.values().find(|tab| tab.frames.contains_key(text(&params["frameId"])));
    let context = tab.map_or(DEFAULT_CONTEXT, |tab| &tab.context).to_owned();
    model.context(&context).log.download_began(params);
}

struct TabEvent<'a> {
    target: &'a str,
    tab: &'a mut Tab,
    session: Session,
    log: &'a mut Log,
    params: &'a Value,
}

impl TabEvent<'_> {
    fn apply(mut self, method: &str) {
        let params = self.params;
        let frame_id = text(&params["frameId"]);
        match method {
            "Page.frameAttached" => {
                self.tab.frame(frame_id, &self.session).parent = Some(text(&params["parentFrameId"]).into());
            }
            // A frame that moves to another process is reported as detached too.
            "Page.frameDetached" if params["reason"] != "swap" && frame_id != self.target => {
                self.tab.remove_children(frame_id);
                self.tab.frames.remove(frame_id);
            }
            "Page.frameRequestedNavigation" if params["disposition"] == "currentTab" => {
                self.advance(frame_id, Load::Requested);
            }
            "Page.frameRequestedNavigation" if params["disposition"] == "download" => self.log.expect_download(),
            "Page.windowOpen" => self.log.expect_tab(),
            "Page.frameStartedNavigating" if !text(&params["navigationType"]).contains("ameDocument") => {
                self.advance(frame_id, Load::Started);
            }
            "Page.frameNavigated" => self.navigated(&params["frame"]),
            "Page.navigatedWithinDocument" => self.navigated_within(frame_id),
            "Page.domContentEventFired" if self.is_main_session() => {
                self.pass(self.target, Load::Committed, Some(Load::Parsed))
            }
            "Page.frameStoppedLoading" => {
                // One that was only requested is yet to start: this is the end of the load before it.
                for load in [Load::Started, Load::Committed, Load::Parsed] {
                    self.pass(frame_id, load, None);
                }
            }
            "Page.javascriptDialogOpening" => {
                let dialog = Dialog { kind: text(&params["type"]).into(), message: text(&params["message"]).into() };
                self.tab.dialog = Some(OpenDialog { dialog, default_text: text(&params["defaultPrompt"]).into() });
            }
            "Page.screencastFrame" => crate::screencast::frame_arrived(self.tab, params),
            "Page.javascriptDialogClosed" => self.tab.dialog = None,
            "Page.fileChooserOpened" => {
                self.tab.chooser = params["backendNodeId"].as_i64().map(|node| (self.session, node));
            }
            "Runtime.bindingCalled" if params["name"] == script::EXPECT => match text(&params["payload"]) {
                "download" => self.log.expect_download(),
                _ => self.tab.pace.iter().for_each(Pacer::hurry),
            },
            "Runtime.executionContextCreated" => self.world_created(&params["context"]),
            "Runtime.executionContextDestroyed" => self.drop_worlds(params["executionContextUniqueId"].as_str()),
            "Runtime.executionContextsCleared" => self.drop_worlds(None),
            "Inspector.targetCrashed" => {
                self.drop_worlds(None);
                self.tab.crashed |= self.is_main_session();
            }
            "Inspector.targetReloadedAfterCrash" if self.is_main_session() => self.tab.crashed = false,
            _ => self.log.observe(self.tab.number, method, params),
        }
    }

    fn is_main_session(&self) -> bool {
        self.session.id == self.tab.session.id
    }

    fn advance(&mut self, frame: &str, load: Load) {
        self.tab.frame(frame, &self.session).advance(load);
        self.log.stir();
    }

    /// Moves a frame's load on, if it is at `from`.
    fn pass(&mut self, frame: &str, from: Load, to: Option<Load>) {
        if let Some(frame) = self.tab.frames.get_mut(frame).filter(|f| f.load.is_some_and(|(load, _)| load == from)) {
            frame.load = to.map(|load| (load, std::time::Instant::now()));
        }
    }

    fn navigated(&mut self, info: &Value) {
        let id = text(&info["id"]);
        self.tab.remove_children(id);
        self.advance(id, Load::Committed);
        self.tab.unrendered = true;
        let frame = self.tab.frame(id, &self.session);
        frame.url = url_of(info);
        if id == self.target {
            let url = frame.url.clone();
            self.tab.crashed = false;
            self.log.document_loaded(self.tab.number, text(&info["loaderId"]), url);
        }
    }

    fn navigated_within(&mut self, id: &str) {
        self.pass(id, Load::Requested, None);
        let url = text(&self.params["url"]);
        let former = std::mem::replace(&mut self.tab.frame(id, &self.session).url, url.into());
        if id == self.target && former != url {
            self.log.navigated(Navigation { url: url.into(), same_document: true, status: None });
        }
    }

    fn world_created(&mut self, context: &Value) {
        let unique_id = text(&context["uniqueId"]);
        let frame = self.tab.frame(text(&context["auxData"]["frameId"]), &self.session);
        frame.session = self.session.clone();
        if context["name"] == script::WORLD {
            let id = context["id"].as_i64().unwrap_or_default();
            frame.world = Some(World { unique_id: unique_id.into(), id, document: None, closed_roots: (0, 0) });
        } else if context["auxData"]["isDefault"] == true {
            frame.page_world = Some(unique_id.into());
        }
    }

    /// Forgets one world, or all of this session's.
    fn drop_worlds(&mut self, only: Option<&str>) {
        for frame in self.tab.frames.values_mut().filter(|frame| frame.session.id == self.session.id) {
            frame.world.take_if(|world| only.is_none_or(|id| *world.unique_id == *id));
            frame.page_world.take_if(|world| only.is_none_or(|id| world == id));
        }
    }
}
