//! Requests, and which of them an action should wait for.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use reenact_bundle_format::{Request, Timestamp};
use serde_json::Value;

use super::{Busy, CAPACITY, Ring, clip};
use crate::events::text;

/// The function through which `causes.js` sends what no action caused.
const BACKGROUND_MARK: &str = "reenactBackground";
const KEPT_HEADERS: [&str; 3] = ["content-type", "cache-control", "location"];

// Nothing tells a slow answer from a long poll, so each kind of request is waited for only so long.
const ASSET_PATIENCE: Duration = Duration::from_secs(1);
const ON_LOAD_PATIENCE: Duration = Duration::from_secs(3);
const READ_PATIENCE: Duration = Duration::from_secs(6);
const WRITE_PATIENCE: Duration = Duration::from_secs(20);
/// A page that is still starting requests this long after an action, or a load, is not going to stop.
const RESTLESS_AFTER: Duration = Duration::from_secs(10);
/// A response that pauses this long, or lasts that long, is a stream.
const STREAM_PAUSE: Duration = Duration::from_millis(500);
const STREAM_LENGTH: Duration = Duration::from_secs(3);

pub(super) struct Tracked {
    pub request: Request,
    pub tab: u32,
    id: String,
    loader: String,
    sent: Instant,
    /// When the first and the latest part of the response came.
    answered: Option<(Instant, Instant)>,
    /// How long to wait for the first part. `None` once it has ended, or if no action is waiting for it.
    patience: Option<Duration>,
}

impl Tracked {
    fn awaited_until(&self) -> Option<Instant> {
        let patience = self.patience?;
        Some(
            self.answered
                .map_or(self.sent + patience, |(first, last)| (first + STREAM_LENGTH).min(last + STREAM_PAUSE)),
        )
    }

    fn answer(&mut self, response: &Value) {
        self.answered = Some((Instant::now(), Instant::now()));
        self.request.status = response["status"].as_u64().and_then(|status| status.try_into().ok());
        self.request.protocol = text(&response["protocol"]).into();
        let kept = headers(&response["headers"]).filter(|(name, _)| KEPT_HEADERS.contains(&name.as_str()));
        self.request.headers = kept.map(|(name, value)| (name, clip(value))).collect();
        if response["mimeType"] == "text/event-stream" {
            self.patience = None;
        }
    }

    fn end(&mut self) {
        self.patience = None;
        self.request.duration_ms = Some((self.sent.elapsed().as_secs_f64() * 1e4).round() / 10.0);
    }
}

#[derive(Default)]
pub(super) struct Network {
    pub requests: Ring<Tracked>,
    pub credentials: BTreeSet<(String, String)>,
    /// Whether this action has loaded a document, whose own requests are more often polls.
    loaded: bool,
    /// When the action began, or its document came.
    since: Option<Instant>,
    last_stir: Option<Instant>,
}

impl Network {
    pub fn begin_action(&mut self) {
        (self.loaded, self.since) = (false, Some(Instant::now()));
        // What is in flight or unread now is not this action's doing.
        self.requests.unread_mut().for_each(|tracked| tracked.request.background = true);
        self.abandon(|_| true);
    }

    /// Returns whether a request that an action may have caused began or ended.
    pub fn observe(&mut self, tab: u32, event: &str, params: &Value) -> bool {
        let stirred = match event {
            "requestWillBeSent" => self.sent(tab, params),
            "requestWillBeSentExtraInfo" | "responseReceivedExtraInfo" => {
                self.note_credentials(&params["headers"]);
                false
            }
            _ => self.find(text(&params["requestId"])).is_some_and(|tracked| progress(tracked, event, params)),
        };
        if stirred {
            self.last_stir = Some(Instant::now());
        }
        stirred
    }

    fn find(&mut self, id: &str) -> Option<&mut Tracked> {
        self.requests.items.iter_mut().rev().find(|tracked| tracked.id == id)
    }

    fn sent(&mut self, tab: u32, params: &Value) -> bool {
        let (id, request) = (text(&params["requestId"]), &params["request"]);
        if !text(&request["url"]).starts_with("http") {
            return false;
        }
        self.note_credentials(&request["headers"]);
        let resource = text(&params["type"]).to_lowercase();
        let mut callers = params["initiator"]["stack"]["callFrames"].as_array().into_iter().flatten();
        let mut background = callers.any(|caller| caller["functionName"] == BACKGROUND_MARK)
            || matches!(resource.as_str(), "ping" | "eventsource" | "media" | "prefetch" | "cspviolationreport");
        if let Some(hop) = self.find(id).filter(|_| params["redirectResponse"].is_object()) {
            hop.answer(&params["redirectResponse"]);
            hop.end();
            background = hop.request.background;
        }
        let method = text(&request["method"]).to_owned();
        let patience = match resource.as_str() {
            // A document is waited for as its frame's load, and the rest never hold a page up.
            _ if background => None,
            _ if self.since.is_some_and(|since| since.elapsed() > RESTLESS_AFTER) => None,
            "document" | "other" | "manifest" | "preflight" => None,
            "image" | "font" => Some(ASSET_PATIENCE),
            _ if self.loaded => Some(ON_LOAD_PATIENCE),
            _ if method == "GET" => Some(READ_PATIENCE),
            _ => Some(WRITE_PATIENCE),
        };
        let url = clip(text(&request["url"]));
        let request = Request { method, url, resource, at: Timestamp::now(), background, ..Request::default() };
        let loader = text(&params["loaderId"]).into();
        let tracked = Tracked { request, tab, id: id.into(), loader, sent: Instant::now(), answered: None, patience };
        self.requests.push_sparing(tracked, |old| old.request.method != "GET" && !old.request.background);
        !background
    }

    fn note_credentials(&mut self, all: &Value) {
        for (name, value) in headers(all) {
            let pairs: Vec<_> = match name.as_str() {
                "cookie" => value.split(';').filter_map(|cookie| cookie.split_once('=')).collect(),
                "set-cookie" => value.lines().filter_map(|line| line.split(';').next()?.split_once('=')).collect(),
                "authorization" | "proxy-authorization" => {
                    value.rsplit(' ').take(1).map(|token| ("token", token)).collect()
                }
                _ if name.starts_with("x-") && (name.ends_with("token") || name.ends_with("key")) => {
                    vec![("token", value)]
                }
                _ => continue,
            };
            let room = CAPACITY.saturating_sub(self.credentials.len());
            self.credentials
                .extend(pairs.iter().take(room).map(|(name, value)| (name.trim().into(), value.trim().into())));
        }
    }

    /// Returns the status of the document's own request.
    pub fn document_loaded(&mut self, tab: u32, loader: &str) -> Option<u16> {
        (self.loaded, self.since) = (true, Some(Instant::now()));
        self.abandon(|tracked| tracked.tab == tab && tracked.loader != loader);
        self.find(loader)?.request.status
    }

    /// Stops waiting for requests whose end may never be reported.
    pub fn abandon(&mut self, which: impl Fn(&Tracked) -> bool) {
        self.requests.items.iter_mut().filter(|tracked| which(tracked)).for_each(|tracked| tracked.patience = None);
    }

    pub fn busy(&mut self) -> Option<Busy> {
        let now = Instant::now();
        self.requests.items.iter_mut().find_map(|tracked| {
            let until = tracked.awaited_until()?;
            if until <= now {
                tracked.patience = None;
                tracked.request.background |= tracked.answered.is_none();
                return None;
            }
            let Request { method, url, status, .. } = &tracked.request;
            let essential = tracked.patience == Some(WRITE_PATIENCE) && status.is_none();
            Some(Busy { what: format!("the answer to {method} {url}"), until: Some(until), essential })
        })
    }

    pub fn idle_for(&mut self) -> Option<Duration> {
        self.busy().is_none().then(|| self.last_stir.map_or(Duration::MAX, |at| at.elapsed()))
    }
}

fn progress(tracked: &mut Tracked, event: &str, params: &Value) -> bool {
    match event {
        "responseReceived" => tracked.answer(&params["response"]),
        "dataReceived" => tracked.answered = tracked.answered.map(|(first, _)| (first, Instant::now())),
        "loadingFinished" | "loadingFailed" => {
            tracked.request.size = params["encodedDataLength"].as_f64().unwrap_or_default() as u64;
            // Chromium also reports an answer that the page never read, or a download, as aborted.
            let unanswered = tracked.request.status.is_none();
            tracked.request.failure = params["errorText"].as_str().filter(|_| unanswered).map(Into::into);
            tracked.end();
            return !tracked.request.background;
        }
        _ => {}
    }
    false
}

/// With names in lower case.
fn headers(object: &Value) -> impl Iterator<Item = (String, &str)> {
    object.as_object().into_iter().flatten().map(|(name, value)| (name.to_lowercase(), text(value)))
}
