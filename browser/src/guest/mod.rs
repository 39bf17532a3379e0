//! Another program's protocol client, carried over our own connection.
//!
//! Each guest has a browser-level session of its own, which it takes for the root. Chromium then keeps its
//! auto-attachment, its contexts and its overrides apart from ours, and undoes them when it leaves.

mod downloads;
mod routes;
mod veil;

use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::{emulation, target};
use chromiumoxide::cdp::js_protocol::runtime;
use futures_util::future::{FutureExt, OptionFuture};
use reenact_bundle_format::Viewport;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

pub(crate) use self::routes::Guests;
use self::routes::Mailbox;
use crate::cdp::no_such_session;
use crate::{Context, Page, Result, Session, instrument};

/// A guest that falls this many messages behind is cut off.
const BACKLOG: usize = 200_000;

/// Its sessions end when this is dropped.
pub struct Guest {
    context: Context,
    mailbox: Arc<Mailbox>,
}

/// A command as a guest wrote it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GuestCommand {
    pub id: i64,
    pub method: String,
    pub params: Option<Box<RawValue>>,
    pub session_id: Option<String>,
}

/// A reply or an event, which serializes as the guest expects it.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ToGuest {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub params: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
}

fn loose(json: Option<&RawValue>) -> Value {
    json.and_then(|json| serde_json::from_str(json.get()).ok()).unwrap_or_default()
}

impl GuestCommand {
    pub fn params(&self) -> Value {
        loose(self.params.as_deref())
    }

    /// A reply that says "done".
    pub fn granted(&self) -> ToGuest {
        self.reply().holding(Ok(&raw(&json!({}))))
    }

    pub fn refused(&self, why: &str) -> ToGuest {
        self.reply().holding(Err(&raw(&json!({ "code": -32000, "message": why }))))
    }

    fn reply(&self) -> ToGuest {
        ToGuest { id: Some(self.id), session_id: self.session_id.clone(), ..ToGuest::default() }
    }
}

fn raw(value: &Value) -> Box<RawValue> {
    serde_json::value::to_raw_value(value).expect("a value is JSON")
}

impl ToGuest {
    /// The answer to something that is not a command.
    pub fn unreadable() -> Self {
        let error = json!({ "code": -32600, "message": "a command is a JSON object with an integer id and a method" });
        Self::default().holding(Err(&raw(&error)))
    }

    /// An event's parameters, or a reply's result.
    pub fn content(&self) -> Value {
        loose(self.params.as_deref().or(self.result.as_deref()))
    }

    fn holding(self, outcome: Result<&RawValue, &RawValue>) -> Self {
        Self { result: outcome.ok().map(ToOwned::to_owned), error: outcome.err().map(ToOwned::to_owned), ..self }
    }
}

impl Guest {
    /// The receiver gives the guest's events and replies in order, and ends when the browser does.
    pub async fn admit(context: Context) -> Result<(Self, mpsc::Receiver<ToGuest>)> {
        let root = &context.shared.root;
        let attached: target::AttachToBrowserTargetReturns =
            root.ask(target::AttachToBrowserTargetParams::default()).await?;
        let (sender, receiver) = mpsc::channel(BACKLOG);
        let mailbox = root.connection.guests.add(attached.session_id.as_ref(), sender);
        Ok((Self { context, mailbox }, receiver))
    }

    fn root(&self) -> &Session {
        &self.context.shared.root
    }

    /// One of the guest's own sessions. It can reach no other.
    fn session(&self, id: Option<&str>) -> Option<Session> {
        let id = id.unwrap_or(&self.mailbox.root);
        self.root().connection.guests.belongs_to(id, &self.mailbox).then(|| self.root().child(id))
    }

    /// The tab that one of the guest's sessions is in.
    pub fn tab(&self, session: Option<&str>) -> Option<Page> {
        self.context.page_of_target(&self.root().connection.guests.tab_of(session?)?)
    }

    /// Sends a command to the browser. Its reply goes straight to the guest.
    pub fn forward(&self, command: &GuestCommand) {
        let mailbox = self.mailbox.clone();
        self.dispatch(command, move |reply| mailbox.post(reply));
    }

    /// Sends a command to the browser now, and gives its reply for [`deliver`](Self::deliver).
    pub fn ask(&self, command: &GuestCommand) -> impl Future<Output = ToGuest> + use<> {
        let (sender, receiver) = oneshot::channel();
        self.dispatch(command, move |reply| drop(sender.send(reply)));
        let gone = command.refused("the browser has exited");
        async { receiver.await.unwrap_or(gone) }
    }

    pub fn deliver(&self, message: ToGuest) {
        self.mailbox.post(message);
    }

    /// Makes this the guest's last message.
    pub fn dismiss(&self, farewell: ToGuest) {
        self.mailbox.post(farewell);
        self.mailbox.close();
    }

    /// Ends the guest's sessions. The future resolves when Chromium has undone what they set.
    pub fn leave(&self) -> impl Future<Output = ()> + use<> {
        let connection = &self.root().connection;
        let sessions = connection.guests.remove(&self.mailbox);
        sessions.iter().for_each(|session| connection.fail_session(session));
        let detach = target::DetachFromTargetParams { session_id: Some(self.mailbox.root.to_string().into()) };
        let detached = (!sessions.is_empty()).then(|| self.root().send(detach));
        OptionFuture::from(detached).map(drop)
    }

    fn dispatch(&self, command: &GuestCommand, on_reply: impl FnOnce(ToGuest) + Send + 'static) {
        let reply = command.reply();
        let Some(session) = self.session(command.session_id.as_deref()) else {
            return on_reply(reply.holding(Err(no_such_session())));
        };
        if matches!(&*command.method, "Browser.setDownloadBehavior" | "Page.setDownloadBehavior") {
            self.share_downloads(&command.params());
            return on_reply(command.granted());
        }
        let answer = |outcome: Result<&RawValue, &RawValue>| on_reply(reply.holding(outcome));
        match &command.params {
            Some(params) => session.dispatch_raw(&command.method, params, answer),
            None => session.dispatch_raw(&command.method, &json!({}), answer),
        }
    }

    /// Lets a new target run that is still waiting for this guest, and so for everybody.
    pub fn resume(&self, session: &str) {
        self.session(Some(session)).inspect(|session| session.post(runtime::RunIfWaitingForDebuggerParams::default()));
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        drop(self.leave());
    }
}

impl Context {
    /// As [`switch_to`](Self::switch_to), without raising the tab.
    pub fn make_current(&self, page: &Page) {
        self.with(|context| context.current = Some(page.target.clone()));
        self.shared.changed.notify_waiters();
    }
}

impl Page {
    /// The protocol's name for the tab, which is the same for every client.
    pub fn target_id(&self) -> &str {
        &self.target
    }

    /// Takes on a size that a guest has given the tab.
    pub fn assume_viewport(&self, viewport: Viewport) {
        let _ = self.with(|tab| tab.viewport = viewport);
    }

    /// Sets the tab's size again, after a guest that left took it along.
    pub fn restore_viewport(&self) {
        let Ok(session) = self.session() else { return };
        // Chromium ignores a size that it believes this session has already set.
        session.post(emulation::ClearDeviceMetricsOverrideParams::default());
        drop(instrument::set_viewport(&session, self.viewport()));
    }
}
