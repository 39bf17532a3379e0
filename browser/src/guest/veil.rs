//! Keeps what happens in the browser from guests for a while, and leaves them able to carry on afterwards.

use std::collections::HashSet;

use chromiumoxide::cdp::js_protocol::runtime;
use serde_json::{Value, json};

use super::{ToGuest, loose, raw};
use crate::cdp::Event;
use crate::events::text;
use crate::{Context, Session};

/// Without these a guest would lose track of tabs, frames and worlds, or wait for ever for a request to end.
const STRUCTURE: &[&str] = &[
    "Inspector.",
    "Network.loadingFailed",
    "Network.loadingFinished",
    "Page.domContentEventFired",
    "Page.frameAttached",
    "Page.frameDetached",
    "Page.frameNavigated",
    "Page.frameStartedLoading",
    "Page.frameStoppedLoading",
    "Page.lifecycleEvent",
    "Page.loadEventFired",
    "Page.navigatedWithinDocument",
    "Runtime.executionContext",
    "Target.attachedToTarget",
    "Target.detachedFromTarget",
    "Target.target",
];
/// The fields of those events that tell where a tab has been.
const PLACES: &[&str] =
    &["url", "urlFragment", "unreachableUrl", "origin", "securityOrigin", "domainAndRegistry", "title"];

/// What one guest has been spared.
#[derive(Default)]
pub(super) struct Veil {
    held: Vec<ToGuest>,
    /// The requests and downloads that began unseen, and so stay unseen.
    unseen: HashSet<String>,
}

impl Veil {
    /// Gives the event back if the guest may have it now. `session` is the one that it came from.
    pub fn sift(&mut self, drawn: bool, event: &Event, message: ToGuest, session: &Session) -> Option<ToGuest> {
        if !drawn && self.unseen.is_empty() {
            return Some(message);
        }
        let params = loose(Some(event.params));
        let id = params["requestId"].as_str().or(params["guid"].as_str()).unwrap_or_default();
        if drawn && matches!(event.method, "Network.requestWillBeSent" | "Browser.downloadWillBegin") {
            self.unseen.insert(id.into());
        }
        if self.unseen.contains(id) {
            return None;
        }
        if !drawn {
            return Some(message);
        }
        stand_in(event.method, &params, session);
        self.held.extend(STRUCTURE.iter().any(|start| event.method.starts_with(start)).then_some(message));
        None
    }

    /// What was held, naming no place but those in `addresses`.
    pub fn lift(&mut self, addresses: &[String]) -> impl Iterator<Item = ToGuest> {
        std::mem::take(&mut self.held).into_iter().map(|message| {
            let mut params = message.content();
            forget_places(&mut params, addresses);
            ToGuest { params: Some(raw(&params)), ..message }
        })
    }
}

/// Answers, in the guest's place, an event that holds the page up until it is answered.
fn stand_in(method: &str, params: &Value, session: &Session) {
    let request = &params["requestId"];
    let (answer, params) = match method {
        "Debugger.paused" => ("Debugger.resume", json!({})),
        "Fetch.authRequired" => (
            "Fetch.continueWithAuth",
            json!({ "requestId": request, "authChallengeResponse": { "response": "Default" } }),
        ),
        "Fetch.requestPaused" => ("Fetch.continueRequest", json!({ "requestId": request })),
        "Page.screencastFrame" => ("Page.screencastFrameAck", json!({ "sessionId": params["sessionId"] })),
        "Target.attachedToTarget" => {
            return session.child(text(&params["sessionId"])).post(runtime::RunIfWaitingForDebuggerParams::default());
        }
        _ => return,
    };
    session.dispatch(answer, &params, |_| {});
}

fn forget_places(value: &mut Value, addresses: &[String]) {
    for (name, value) in value.as_object_mut().into_iter().flatten() {
        let is_past = |place: &str| !addresses.iter().any(|address| address.contains(place));
        if PLACES.contains(&name.as_str()) && value.as_str().is_some_and(is_past) {
            *value = if name == "url" { "about:blank" } else { "" }.into();
        }
        forget_places(value, addresses);
    }
}

impl Context {
    /// Until [`unveil`](Self::unveil), guests are told of nothing that happens.
    pub fn veil(&self) {
        self.shared.root.connection.guests.veil();
    }

    /// Tells guests which tabs and frames there are now.
    pub fn unveil(&self) {
        let model = self.shared.model.lock();
        // Chromium would repeat its console's lines to whoever attaches next.
        let sessions = model.sessions.keys().map(|id| self.shared.root.child(id));
        sessions.for_each(|session| session.post(runtime::DiscardConsoleEntriesParams::default()));
        let frames = model.tabs.values().flat_map(|tab| tab.frames.values());
        let addresses: Vec<_> = frames.map(|frame| frame.url.clone()).collect();
        self.shared.root.connection.guests.unveil(&addresses);
    }
}
