//! Each tab's sessionStorage, and tabs that outlive their browser.

use std::collections::BTreeMap;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::page;
use futures_util::future::join_all;
use reenact_bundle_format::Viewport;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;

use super::aside::Aside;
use super::{StoredItem, with_input};
use crate::{Context, Error, Page, Result};

/// A tab that has not given its sessionStorage by now is hung, and is kept without it.
const READ_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Serialize, Deserialize)]
pub struct KeptTab {
    pub number: u32,
    pub url: String,
    pub current: bool,
    pub opener: Option<u32>,
    pub viewport: Viewport,
    /// By origin.
    pub session_storage: BTreeMap<String, Vec<StoredItem>>,
}

impl Page {
    /// By origin, for those that have any.
    pub(super) async fn session_storage(&self) -> Result<BTreeMap<String, Vec<StoredItem>>> {
        let read = with_input("readItems(sessionStorage)", &());
        let (here, mut left, waiting) =
            self.with(|tab| (tab.storage.origin.clone(), tab.storage.visited.clone(), tab.storage.waiting.clone()))?;
        let mut found = BTreeMap::new();
        if left.remove(&here) {
            match self.main_frame().await?.evaluate(&read).await {
                // A sandboxed document has none.
                Err(Error::Script(_)) => {}
                items => drop(found.insert(here, items?)),
            }
        }
        if !left.is_empty() {
            match Aside::copy_of(self).await {
                Err(Error::Unsuitable(_)) => {}
                aside => {
                    let aside = aside?;
                    for origin in left {
                        found.extend(aside.at(&origin, &read).await?.map(|items| (origin, items)));
                    }
                }
            }
        }
        found.extend(waiting.into_iter().map(|(origin, (items, _))| (origin, items)));
        found.retain(|_, items: &mut Vec<_>| !items.is_empty());
        Ok(found)
    }

    /// Now if the tab is at the origin. Otherwise when it gets there, before any script of the page.
    pub(super) async fn set_session_storage(&self, origin: &str, items: &[StoredItem]) -> Result<()> {
        let call = "window === top && origin === input[0] && writeItems(sessionStorage, input[1])";
        let (write, session) = (with_input(call, &(origin, items)), self.session()?);
        let (is_here, has_been, earlier) = self.with(|tab| {
            let storage = &mut tab.storage;
            (storage.origin == origin, storage.visited.contains(origin), storage.waiting.remove(origin))
        })?;
        if let Some((_, script)) = earlier {
            session.post(page::RemoveScriptToEvaluateOnNewDocumentParams::new(script));
        }
        if is_here {
            return self.main_frame().await?.evaluate::<Option<bool>>(&write).await.map(drop);
        }
        if has_been || !items.is_empty() {
            let add = page::AddScriptToEvaluateOnNewDocumentParams::new(write);
            let added: page::AddScriptToEvaluateOnNewDocumentReturns = self.unless_blocked(session.ask(add)).await?;
            self.with(|tab| tab.storage.waiting.insert(origin.into(), (items.to_vec(), added.identifier)))?;
        }
        Ok(())
    }
}

impl Context {
    /// What another browser needs in order to open the same tabs.
    pub async fn keep_tabs(&self) -> Vec<KeptTab> {
        let (pages, current) = (self.pages(), self.current_if_any().map(|page| page.number));
        let mut kept = Vec::new();
        for page in &pages {
            if page.dialog().is_some() {
                let _ = timeout(READ_PATIENCE, page.answer_dialog(false, None)).await;
            }
            let opener = page.with(|tab| tab.opener.clone()).ok().flatten();
            let session_storage = timeout(READ_PATIENCE, page.session_storage()).await;
            kept.push(KeptTab {
                number: page.number,
                url: page.url(),
                current: Some(page.number) == current,
                opener: pages.iter().find(|other| Some(&other.target) == opener.as_ref()).map(Page::number),
                viewport: page.viewport(),
                session_storage: session_storage.ok().and_then(Result::ok).unwrap_or_default(),
            });
        }
        kept
    }

    /// Opens tabs under their old numbers, in a context that has had none, and gives their pages `patience` to load.
    pub async fn reopen_tabs(&self, tabs: &[KeptTab], patience: Duration) -> Result<()> {
        // A browser with a window starts with a blank tab.
        let first = self.pages();
        let mut pages = Vec::new();
        for kept in tabs {
            let opener = kept.opener.and_then(|number| self.pages().into_iter().rfind(|page| page.number == number));
            self.with(|context| context.tabs_opened = kept.number.saturating_sub(1));
            let page = self.new_page().await?;
            page.with(|tab| tab.opener = opener.map(|opener| opener.target))?;
            if page.viewport() != kept.viewport {
                page.set_viewport(kept.viewport).await?;
            }
            for (origin, items) in &kept.session_storage {
                page.set_session_storage(origin, items).await?;
            }
            pages.push((page, kept));
        }
        for blank in first.iter().filter(|_| !tabs.is_empty()) {
            blank.close().await?;
        }
        // A page that cannot be loaded shows why, as it would after a reload.
        let load = async {
            let addressed = pages.iter().filter(|(_, kept)| kept.url != "about:blank");
            join_all(addressed.map(|(page, kept)| page.navigate(&kept.url))).await;
        };
        let deadline = tokio::time::Instant::now() + patience;
        let _ = tokio::time::timeout_at(deadline, load).await;
        if let Some((page, _)) = pages.iter().find(|(_, kept)| kept.current) {
            self.switch_to(page)?;
        }
        let _ = tokio::time::timeout_at(deadline, self.settle(None, |_, _| {})).await;
        self.take_observed();
        Ok(())
    }
}
