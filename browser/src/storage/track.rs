//! Which origins have been visited: the browser has no list of those that hold storage.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::page;
use serde_json::Value;

use super::StoredItem;
use super::aside::Awaited;
use crate::Context;
use crate::events::text;
use crate::model::Tab;

#[derive(Default)]
pub(crate) struct ContextStorage {
    visited: BTreeSet<String>,
    pub(super) awaited: Option<Awaited>,
    /// Held by the context's one aside.
    pub(super) turn: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Default)]
pub(crate) struct TabStorage {
    pub(super) visited: BTreeSet<String>,
    /// By origin, the sessionStorage that waits for the tab to go there, and the script that will write it.
    pub(super) waiting: BTreeMap<String, (Vec<StoredItem>, page::ScriptIdentifier)>,
    /// The top document's origin, and its site.
    pub(super) origin: String,
    site: String,
}

/// Notes a frame's new document. A frame from another site than its tab has storage that only that site can reach.
pub(crate) fn navigated(context: &mut ContextStorage, tab: &mut Tab, frame: &Value) {
    let (origin, storage) = (text(&frame["securityOrigin"]), &mut tab.storage);
    let url = url::Url::parse(origin).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let domain = Some(text(&frame["domainAndRegistry"])).filter(|domain| !domain.is_empty());
    let site = url.as_ref().and_then(|url| domain.or(url.host_str())).unwrap_or_default();
    if frame["parentId"].is_null() {
        (storage.origin, storage.site) = (origin.into(), site.into());
        if let Some((_, script)) = storage.waiting.remove(origin) {
            tab.session.post(page::RemoveScriptToEvaluateOnNewDocumentParams::new(script));
        }
    }
    if url.is_some() && storage.site == site {
        storage.visited.insert(origin.into());
        context.visited.insert(origin.into());
    }
}

impl Context {
    pub fn visited(&self) -> BTreeSet<String> {
        self.with(|context| context.storage.visited.clone())
    }

    /// Adds those that the profile visited in an earlier browser.
    pub fn add_visited(&self, origins: impl IntoIterator<Item = String>) {
        self.with(|context| context.storage.visited.extend(origins));
    }
}
