//! Which sessions are guests', and the way from the reading thread to each guest.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::mpsc;

use super::downloads::Downloads;
use super::{ToGuest, loose};
use crate::cdp::{Connection, Event};
use crate::events::text;

/// By session id.
#[derive(Default)]
pub(crate) struct Guests(Mutex<HashMap<Arc<str>, Route>>);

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
}

impl Mailbox {
    /// A guest never sees a hole in its messages: once one does not fit, they end.
    pub fn post(&self, message: ToGuest) {
        self.sender.lock().take_if(|sender| sender.try_send(message).is_err());
    }

    pub fn close(&self) {
        self.sender.lock().take();
    }

    pub fn post_event(&self, event: &Event) {
        self.post(ToGuest {
            method: Some(event.method.into()),
            params: Some(event.params.to_owned()),
            session_id: event.session.filter(|session| **session != *self.root).map(Into::into),
            ..ToGuest::default()
        });
    }
}

impl Guests {
    pub(super) fn add(&self, root: &str, sender: mpsc::Sender<ToGuest>) -> Arc<Mailbox> {
        let mailbox = Arc::new(Mailbox { root: root.into(), downloads: Mutex::default(), sender: Some(sender).into() });
        self.0.lock().insert(root.into(), Route { mailbox: mailbox.clone(), tab: None, parent: None });
        mailbox
    }

    /// Forgets a guest, and returns its sessions.
    pub(super) fn remove(&self, mailbox: &Arc<Mailbox>) -> Vec<Arc<str>> {
        self.0.lock().extract_if(|_, route| Arc::ptr_eq(&route.mailbox, mailbox)).map(|(id, _)| id).collect()
    }

    pub(super) fn belongs_to(&self, session: &str, mailbox: &Arc<Mailbox>) -> bool {
        self.0.lock().get(session).is_some_and(|route| Arc::ptr_eq(&route.mailbox, mailbox))
    }

    pub(super) fn tab_of(&self, session: &str) -> Option<Arc<str>> {
        self.0.lock().get(session)?.tab.clone()
    }

    pub fn dismiss_all(&self) {
        self.0.lock().drain().for_each(|(_, route)| route.mailbox.close());
    }

    /// Passes an event on to the guests that it concerns. True if it is not ours.
    pub fn route(&self, connection: &Connection, event: &Event) -> bool {
        let Some(session) = event.session else {
            if event.method.starts_with("Browser.download") {
                self.mailboxes().iter().for_each(|mailbox| mailbox.tell_of_download(event));
            }
            return false;
        };
        let Some(route) = self.0.lock().get(session).cloned() else { return false };
        match event.method {
            "Target.attachedToTarget" => {
                let params = loose(Some(event.params));
                let info = &params["targetInfo"];
                let tab = if info["type"] == "page" { Some(text(&info["targetId"]).into()) } else { route.tab };
                let child = Route { mailbox: route.mailbox.clone(), tab, parent: Some(session.into()) };
                self.0.lock().insert(text(&params["sessionId"]).into(), child);
            }
            "Target.detachedFromTarget" => self.forget(connection, text(&loose(Some(event.params))["sessionId"])),
            _ => {}
        }
        route.mailbox.post_event(event);
        true
    }

    fn mailboxes(&self) -> Vec<Arc<Mailbox>> {
        self.0.lock().values().filter(|route| route.parent.is_none()).map(|route| route.mailbox.clone()).collect()
    }

    /// The sessions under one that has detached end with it, unannounced.
    fn forget(&self, connection: &Connection, session: &str) {
        self.0.lock().remove(session);
        connection.fail_session(session);
        let children: Vec<_> = self.0.lock().extract_if(|_, route| route.parent.as_deref() == Some(session)).collect();
        children.iter().for_each(|(child, _)| self.forget(connection, child));
    }
}
