//! Which sessions are guests', and the way from the reading thread to each guest.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::mpsc;

use super::downloads::Downloads;
use super::veil::Veil;
use super::{ToGuest, loose};
use crate::Session;
use crate::cdp::{Connection, Event};
use crate::events::text;

#[derive(Default)]
pub(crate) struct Guests {
    /// By session id.
    routes: Mutex<HashMap<Arc<str>, Route>>,
    veiled: Mutex<bool>,
}

#[derive(Clone)]
struct Route {
    mailbox: Arc<Mailbox>,
    /// The target id of the tab that the session is in.
    tab: Option<Arc<str>>,
    parent: Option<Arc<str>>,
}

pub(super) struct Mailbox {
    /// The session that the guest takes for the root.
    pub root: Arc<str>,
    pub downloads: Mutex<Option<Downloads>>,
    sender: Mutex<Option<mpsc::Sender<ToGuest>>>,
    veil: Mutex<Veil>,
}

impl Mailbox {
    /// A guest never sees a hole in its messages: once one does not fit, they end.
    pub fn post(&self, message: ToGuest) {
        self.sender.lock().take_if(|sender| sender.try_send(message).is_err());
    }

    pub fn close(&self) {
        self.sender.lock().take();
    }

    fn post_event(&self, event: &Event, veiled: bool, connection: &Arc<Connection>) {
        let message = ToGuest {
            method: Some(event.method.into()),
            params: Some(event.params.to_owned()),
            session_id: event.session.filter(|session| **session != *self.root).map(Into::into),
            ..ToGuest::default()
        };
        let session = Session { connection: connection.clone(), id: event.session.map(Into::into) };
        let Some(message) = self.veil.lock().sift(veiled, event, message, &session) else { return };
        if event.session.is_some() || self.share_download(event) {
            self.post(message);
        }
    }
}

impl Guests {
    pub(super) fn add(&self, root: &str, sender: mpsc::Sender<ToGuest>) -> Arc<Mailbox> {
        let (downloads, veil) = Default::default();
        let mailbox = Arc::new(Mailbox { root: root.into(), downloads, sender: Some(sender).into(), veil });
        self.routes.lock().insert(root.into(), Route { mailbox: mailbox.clone(), tab: None, parent: None });
        mailbox
    }

    /// Forgets a guest, and returns its sessions.
    pub(super) fn remove(&self, mailbox: &Arc<Mailbox>) -> Vec<Arc<str>> {
        self.routes.lock().extract_if(|_, route| Arc::ptr_eq(&route.mailbox, mailbox)).map(|(id, _)| id).collect()
    }

    pub(super) fn belongs_to(&self, session: &str, mailbox: &Arc<Mailbox>) -> bool {
        self.routes.lock().get(session).is_some_and(|route| Arc::ptr_eq(&route.mailbox, mailbox))
    }

    pub(super) fn tab_of(&self, session: &str) -> Option<Arc<str>> {
        self.routes.lock().get(session)?.tab.clone()
    }

    pub fn dismiss_all(&self) {
        self.routes.lock().drain().for_each(|(_, route)| route.mailbox.close());
    }

    pub(super) fn veil(&self) {
        *self.veiled.lock() = true;
    }

    pub(super) fn unveil(&self, addresses: &[String]) {
        let mut veiled = self.veiled.lock();
        for mailbox in self.mailboxes() {
            mailbox.veil.lock().lift(addresses).for_each(|message| mailbox.post(message));
        }
        *veiled = false;
    }

    /// Passes an event on to the guests that it concerns. True if it is not ours.
    pub fn route(&self, connection: &Arc<Connection>, event: &Event) -> bool {
        let post = |mailbox: &Arc<Mailbox>| {
            let veiled = self.veiled.lock();
            mailbox.post_event(event, *veiled, connection);
        };
        let Some(session) = event.session else {
            if event.method.starts_with("Browser.download") {
                self.mailboxes().iter().for_each(post);
            }
            return false;
        };
        let Some(route) = self.routes.lock().get(session).cloned() else { return false };
        match event.method {
            "Target.attachedToTarget" => {
                let params = loose(Some(event.params));
                let info = &params["targetInfo"];
                let tab = if info["type"] == "page" { Some(text(&info["targetId"]).into()) } else { route.tab };
                let child = Route { mailbox: route.mailbox.clone(), tab, parent: Some(session.into()) };
                self.routes.lock().insert(text(&params["sessionId"]).into(), child);
            }
            "Target.detachedFromTarget" => self.forget(connection, text(&loose(Some(event.params))["sessionId"])),
            _ => {}
        }
        post(&route.mailbox);
        true
    }

    fn mailboxes(&self) -> Vec<Arc<Mailbox>> {
        self.routes.lock().values().filter(|route| route.parent.is_none()).map(|route| route.mailbox.clone()).collect()
    }

    /// The sessions under one that has detached end with it, unannounced.
    fn forget(&self, connection: &Connection, session: &str) {
        self.routes.lock().remove(session);
        connection.fail_session(session);
        let children: Vec<_> =
            self.routes.lock().extract_if(|_, route| route.parent.as_deref() == Some(session)).collect();
        children.iter().for_each(|(child, _)| self.forget(connection, child));
    }
}
