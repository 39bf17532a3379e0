//! A set of tabs that share cookies and storage, one of which is current.

use std::path::PathBuf;
use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::browser::BrowserContextId;
use chromiumoxide::cdp::browser_protocol::{page, target};
use reenact_bundle_format::{BrowserInfo, ConsoleLine, Request, Viewport};
use serde::{Deserialize, Serialize};

use crate::model::{ContextState, DEFAULT_CONTEXT, Shared};
use crate::{Error, Identity, Observed, Page, Result};

#[derive(Clone)]
pub struct Context {
    pub(crate) shared: Arc<Shared>,
    pub(crate) id: String,
    pub(crate) downloads: PathBuf,
    pub(crate) product: Arc<str>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TabInfo {
    pub id: u32,
    pub url: String,
    pub title: String,
    pub current: bool,
}

impl Context {
    pub(crate) fn protocol_id(&self) -> Option<BrowserContextId> {
        (self.id != DEFAULT_CONTEXT).then(|| self.id.clone().into())
    }

    pub(crate) fn with<T>(&self, look: impl FnOnce(&mut ContextState) -> T) -> T {
        look(self.shared.model.lock().context(&self.id))
    }

    fn page_at(&self, target: Arc<str>, number: u32) -> Page {
        Page { context: self.clone(), target, number }
    }

    /// In the order in which they opened.
    pub fn pages(&self) -> Vec<Page> {
        let model = self.shared.model.lock();
        let mut pages: Vec<_> = model.tabs_of(&self.id).map(|(id, tab)| self.page_at(id.clone(), tab.number)).collect();
        pages.sort_by_key(Page::number);
        pages
    }

    pub fn page(&self, number: u32) -> Result<Page> {
        self.pages().into_iter().find(|page| page.number == number).ok_or(Error::NoSuchPage(number))
    }

    pub fn current_if_any(&self) -> Option<Page> {
        let current = self.with(|context| context.current.clone())?;
        self.pages().into_iter().find(|page| page.target == current)
    }

    /// The current tab. If there is none, a blank one is opened, and that is no step's effect.
    pub async fn current(&self) -> Result<Page> {
        if let Some(page) = self.current_if_any() {
            return Ok(page);
        }
        let page = self.new_page().await?;
        self.take_observed();
        Ok(page)
    }

    /// Opens a blank tab and makes it current.
    pub async fn new_page(&self) -> Result<Page> {
        let is_first = self.pages().is_empty();
        let create = target::CreateTargetParams {
            browser_context_id: self.protocol_id(),
            enable_begin_frame_control: (is_first && self.shared.model.lock().pacing.is_some()).then_some(true),
            ..target::CreateTargetParams::new("about:blank")
        };
        let created: target::CreateTargetReturns = self.shared.root.ask(create).await?;
        let page = self.adopt(created.target_id.as_ref()).await?;
        // A navigation would overtake the tab's set-up, which its renderer has to do first.
        page.main_frame().await?;
        Ok(page)
    }

    pub fn switch_to(&self, page: &Page) -> Result<()> {
        page.session()?.post(page::BringToFrontParams::default());
        self.with(|context| context.current = Some(page.target.clone()));
        self.shared.changed.notify_waiters();
        Ok(())
    }

    /// Titles come from the browser's process, so a hung tab is listed too.
    pub async fn list(&self) -> Result<Vec<TabInfo>> {
        let targets: serde_json::Value = self.shared.root.ask(target::GetTargetsParams::default()).await?;
        let current = self.with(|context| context.current.clone());
        let describe = |page: Page| {
            let mut infos = targets["targetInfos"].as_array().into_iter().flatten();
            let title = infos.find(|info| info["targetId"] == *page.target).and_then(|info| info["title"].as_str());
            let current = current.as_ref() == Some(&page.target);
            TabInfo { id: page.number, url: page.url(), title: title.unwrap_or_default().into(), current }
        };
        Ok(self.pages().into_iter().map(describe).collect())
    }

    pub fn identity(&self) -> Identity {
        self.with(|context| context.identity.clone())
    }

    /// The viewport of tabs that open from now on.
    pub fn set_default_viewport(&self, viewport: Viewport) {
        self.with(|context| context.identity.viewport = viewport);
    }

    /// What sites see of this browser, for the manifest.
    pub async fn browser_info(&self) -> Result<BrowserInfo> {
        let script = "[navigator.userAgent, navigator.language, Intl.DateTimeFormat().resolvedOptions().timeZone]";
        let (user_agent, locale, time_zone) = self.current().await?.main_frame().await?.evaluate(script).await?;
        Ok(BrowserInfo { product: self.product.to_string(), user_agent, locale, time_zone })
    }

    /// What happened since this was last called.
    pub fn take_observed(&self) -> Observed {
        self.with(|context| context.log.take(&self.downloads))
    }

    /// What [`take_observed`](Self::take_observed) would give now.
    pub fn peek_observed(&self) -> Observed {
        self.with(|context| context.log.peek(&self.downloads))
    }

    /// Replaces the text of each console line, and the query of each request, that no step has taken yet.
    pub fn blank_echoes(&self, with: &str) {
        self.with(|context| context.log.blank_echoes(with));
    }

    /// The latest requests, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.with(|context| context.log.requests())
    }

    /// The latest console lines, oldest first.
    pub fn console(&self) -> Vec<ConsoleLine> {
        self.with(|context| context.log.console())
    }

    /// Resolves at the browser's next event after this call.
    pub fn changed(&self) -> impl Future<Output = ()> + '_ {
        self.shared.changed.notified()
    }

    /// Closes a context from [`Browser::new_context`](crate::Browser::new_context), with its tabs.
    pub fn close(self) {
        let Some(id) = self.protocol_id() else { return };
        self.shared.root.post(target::DisposeBrowserContextParams::new(id));
        self.shared.model.lock().contexts.remove(&self.id);
    }
}
