//! The DevTools protocol's framing: commands matched to their replies, and events in the order that they came.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use chromiumoxide::Command;
use parking_lot::Mutex;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::sync::{mpsc, oneshot};

use crate::guest::Guests;
use crate::{Error, Result};

/// Runs on the reading thread, in order with events. It gets the reply's `result`, or its `error`.
type OnReply = Box<dyn FnOnce(Result<&RawValue, &RawValue>) + Send>;
/// Unanswered commands by id, each with the session that it went to.
type Pending = HashMap<u64, (Option<Arc<str>>, OnReply)>;

/// Chromium's own answer for a session that it does not know.
pub(crate) fn no_such_session() -> &'static RawValue {
    serde_json::from_str(r#"{"code":-32001,"message":"Session with given id not found."}"#).expect("it is JSON")
}

pub(crate) struct Connection {
    outgoing: mpsc::UnboundedSender<String>,
    next_id: AtomicU64,
    /// `None` once the browser has gone.
    pending: Mutex<Option<Pending>>,
    pub guests: Guests,
}

pub(crate) struct Event<'a> {
    pub session: Option<&'a str>,
    pub method: &'a str,
    pub params: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Incoming<'a> {
    id: Option<u64>,
    method: Option<&'a str>,
    session_id: Option<&'a str>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    result: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Refusal<'a> {
    #[serde(borrow)]
    message: Cow<'a, str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Outgoing<'a, P> {
    id: u64,
    method: &'a str,
    params: &'a P,
    #[serde(skip_serializing_if = "Option::is_none")]
    session_id: Option<&'a str>,
}

/// Chromium's words for a command whose document or target has gone.
const GONE: &[&str] = &[
    "uniqueContextId not found",
    "Cannot find context",
    "Execution context was destroyed",
    "Inspected target navigated or closed",
    "Session with given id not found",
    "Could not find object with given id",
    "Not attached to an active page",
    "Frame with the given id was not found",
    "Promise was collected",
];

impl Connection {
    pub fn new(outgoing: mpsc::UnboundedSender<String>) -> Self {
        let pending = Mutex::new(Some(HashMap::new()));
        Self { outgoing, next_id: AtomicU64::new(1), pending, guests: Guests::default() }
    }

    /// Settles the command that `message` answers, or returns it as an event unless it is a guest's.
    pub fn receive<'a>(self: &Arc<Self>, message: &'a str) -> Option<Event<'a>> {
        let incoming: Incoming = serde_json::from_str(message).ok()?;
        let Some(id) = incoming.id else {
            let event = Event { session: incoming.session_id, method: incoming.method?, params: incoming.params? };
            return (!self.guests.route(self, &event)).then_some(event);
        };
        let (_, on_reply) = self.pending.lock().as_mut()?.remove(&id)?;
        on_reply(incoming.result.ok_or(incoming.error.unwrap_or(RawValue::NULL)));
        None
    }

    /// Chromium never answers what was sent to a session that has since detached.
    pub fn fail_session(&self, session: &str) {
        let orphans: Vec<_> = (self.pending.lock().iter_mut())
            .flat_map(|pending| pending.extract_if(|_, (to, _)| to.as_deref() == Some(session)))
            .collect();
        for (_, (_, on_reply)) in orphans {
            on_reply(Err(no_such_session()));
        }
    }

    pub fn close(&self) {
        self.pending.lock().take();
        self.guests.dismiss_all();
    }
}

/// The browser itself, a tab, or a cross-process frame, as something to send commands to.
#[derive(Clone)]
pub struct Session {
    pub(crate) connection: Arc<Connection>,
    pub(crate) id: Option<Arc<str>>,
}

impl Session {
    pub(crate) fn child(&self, id: &str) -> Self {
        Self { connection: self.connection.clone(), id: Some(id.into()) }
    }

    /// Sends a command now, not when the future is first polled, so that several can be in flight in order.
    pub fn send<C: Command>(&self, command: C) -> impl Future<Output = Result<()>> + use<C> {
        let reply = self.ask::<IgnoredAny, C>(command);
        async { reply.await.map(drop) }
    }

    /// As [`send`](Self::send), and reads the parts of the reply that `R` names. The library's own reply types
    /// lag behind Chromium, and fail on values that they do not know.
    pub fn ask<R: DeserializeOwned + Send + 'static, C: Command>(
        &self,
        command: C,
    ) -> impl Future<Output = Result<R>> + use<R, C> {
        self.call(command.identifier(), &command)
    }

    /// As [`ask`](Self::ask), for a command or parameter that the library does not have.
    pub fn call<R: DeserializeOwned + Send + 'static, P: Serialize>(
        &self,
        method: Cow<'static, str>,
        params: &P,
    ) -> impl Future<Output = Result<R>> + use<R, P> {
        let (sender, receiver) = oneshot::channel();
        self.dispatch(&method.clone(), params, move |reply| {
            let refused = |message: String| Error::Protocol { method: method.into(), message };
            let _ = sender.send(match reply {
                Ok(result) => serde_json::from_str(result.get()).map_err(|error| refused(error.to_string())),
                Err(message) if GONE.iter().any(|gone| message.contains(gone)) => Err(Error::Detached),
                Err(message) => Err(refused(message.into())),
            });
        });
        async { receiver.await.unwrap_or(Err(Error::BrowserGone)) }
    }

    /// Sends a command whose reply does not matter.
    pub fn post<C: Command>(&self, command: C) {
        self.dispatch(&command.identifier(), &command, |_| {});
    }

    pub(crate) fn dispatch(
        &self,
        method: &str,
        params: &impl Serialize,
        on_reply: impl FnOnce(Result<&RawValue, &str>) + Send + 'static,
    ) {
        self.dispatch_raw(method, params, |reply| match reply {
            Ok(result) => on_reply(Ok(result)),
            Err(error) => {
                let refusal = serde_json::from_str::<Refusal>(error.get());
                on_reply(Err(refusal.as_ref().map_or("no result", |refusal| &refusal.message)));
            }
        });
    }

    pub(crate) fn dispatch_raw(
        &self,
        method: &str,
        params: &impl Serialize,
        on_reply: impl FnOnce(Result<&RawValue, &RawValue>) + Send + 'static,
    ) {
        let id = self.connection.next_id.fetch_add(1, Ordering::Relaxed);
        let message = Outgoing { id, method, params, session_id: self.id.as_deref() };
        let message = serde_json::to_string(&message).expect("commands are plain data");
        if let Some(pending) = self.connection.pending.lock().as_mut() {
            pending.insert(id, (self.id.clone(), Box::new(on_reply)));
            // A failed send means that the browser has gone, and then `close` fails every pending command.
            let _ = self.connection.outgoing.send(message);
        }
    }
}
