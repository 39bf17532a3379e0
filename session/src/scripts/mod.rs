//! Script sessions: each has a Node process that runs Playwright against the endpoint, a `state` and a current tab.

mod install;
pub(crate) mod registry;
mod worker;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use reenact_browser::{Context, Page};
use reenact_bundle_format::{Action, Failure, shorten};
use reenact_recorder::{Done, Executor, Request};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) use self::install::playwright;
use self::worker::{Finished, Stopped, Worker};
use crate::call::Call;
use crate::endpoint::{Driver, is_blank};
use crate::{Reply, Result};

/// Stands for the named session itself, when `-e` is given no number. Its current tab is the browser's.
const UNNUMBERED: u32 = 0;

/// What the calling process gives its code to run with.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Surroundings {
    pub playwright: PathBuf,
    pub environment: HashMap<String, String>,
}

#[derive(Default)]
pub(crate) struct Scripts {
    sessions: Mutex<BTreeMap<u32, Arc<Script>>>,
    /// Held while a script session is given a tab.
    choosing: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Script {
    /// Held for the whole of a run.
    worker: tokio::sync::Mutex<Option<Worker>>,
    last: Mutex<Finished>,
    /// The target id of its current tab.
    tab: Mutex<Option<String>>,
    ended: tokio::sync::Notify,
}

impl Scripts {
    fn get(&self, id: u32) -> Arc<Script> {
        self.sessions.lock().entry(id).or_default().clone()
    }

    pub fn keys(&self) -> BTreeMap<u32, Vec<String>> {
        self.sessions.lock().iter().map(|(id, script)| (*id, script.last.lock().keys.clone())).collect()
    }

    /// Ends every worker.
    pub fn end_all(&self) {
        std::mem::take(&mut *self.sessions.lock()).values().for_each(|script| script.ended.notify_waiters());
    }
}

impl Call {
    /// Ends a script session's process and forgets its state. Its tabs stay open.
    pub fn end_script(&self, id: u32) {
        self.session.scripts.sessions.lock().remove(&id).inspect(|script| script.ended.notify_waiters());
        self.session.endpoint.tabs.release(id, &[]);
    }

    /// Acts in the caller's current tab, which for a script session need not be the browser's.
    pub async fn perform_in_own_tab(&self, request: Request<'_>) -> Result<Done> {
        let executor = self.executor().await?;
        let (context, tabs) = (executor.context(), &self.session.endpoint.tabs);
        let tab = self.own_tab(&executor).await?;
        tabs.driven(tab.target_id(), Driver::Command);
        let Some(id) = self.caller.script else { return executor.perform(request).await };
        let switched = if let Action::SwitchPage { page } = request.action { Some(page) } else { None };
        let _opening = tabs.opening();
        let done = executor.perform(Request { tab: Some(tab.clone()), ..request }).await?;
        // It follows its own popups and switches, but not a tab that another session opened meanwhile.
        let taken = tabs.taken_from(id);
        let own = |page: &Page| !taken.iter().any(|tab| tab == page.target_id());
        let moved = !done.step.effects.opened.is_empty() || !done.step.effects.closed.is_empty();
        let next = switched.and_then(|number| context.page(number).ok());
        if let Some(next) = next.or_else(|| context.current_if_any().filter(|page| moved && own(page))) {
            self.make_current(id, &next);
        }
        Ok(done)
    }

    fn make_current(&self, id: u32, page: &Page) {
        *self.session.scripts.get(id).tab.lock() = Some(page.target_id().into());
        self.session.endpoint.tabs.give(page, id);
    }

    /// The caller's current tab. For a script session that is at first the one that its code last used, or else the
    /// browser's current tab if no other script session has it, or else a new one.
    pub async fn own_tab(&self, executor: &Executor) -> Result<Page> {
        let (context, tabs) = (executor.context(), &self.session.endpoint.tabs);
        let Some(id) = self.caller.script else { return Ok(context.current().await?) };
        let _turn = self.session.scripts.choosing.lock().await;
        let own = self.session.scripts.get(id).tab.lock().clone();
        let known = [own, tabs.latest(id)].into_iter().flatten().find_map(|tab| context.page_of_target(&tab));
        let page = match known.or_else(|| context.current_if_any().filter(|page| tabs.claim(page, id))) {
            Some(page) => page,
            None => {
                let _opening = tabs.opening();
                let page = self.open_tab(executor, &context).await?;
                tabs.give(&page, id);
                page
            }
        };
        self.make_current(id, &page);
        Ok(page)
    }

    async fn open_tab(&self, executor: &Executor, context: &Context) -> Result<Page> {
        if context.pages().is_empty() {
            return Ok(context.current().await?);
        }
        let done = executor.perform(self.request(Action::NewPage)).await?;
        let opened = done.step.effects.opened.last().copied().unwrap_or_default();
        done.failure.map_or_else(|| Ok(context.page(opened)?), Err)
    }

    pub async fn run_script(&self, code: &str, surroundings: &Surroundings) -> Result<Reply> {
        let id = self.caller.script.unwrap_or(UNNUMBERED);
        let script = self.session.scripts.get(id);
        let mut slot = script.worker.lock().await;
        let (endpoint, executor) = (self.endpoint_url().await?, self.executor().await?);
        // The worker would otherwise open the first tab by connecting, too late to be given it.
        executor.context().current().await?;
        let _full_rate = executor.context().full_rate();
        let browser = self.session.browser().await.map(|browser| Arc::downgrade(&browser)).unwrap_or_default();
        let alive = slot.take().and_then(|worker| worker.if_usable(&browser));
        let saved = if alive.is_some() { Value::Null } else { script.last.lock().saved.clone() };
        let mut worker = alive.map_or_else(|| Worker::start(&self.session.folder, surroundings, browser), Ok)?;

        let page = match id == UNNUMBERED || names_page(code) || script.tab.lock().is_some() {
            true => Some(self.own_tab(&executor).await?),
            false => None,
        };
        // Free blank tabs are this session's for the run, since `context.pages()` cannot stop to ask.
        let (tabs, pages) = (&self.session.endpoint.tabs, executor.context().pages());
        let blanks = pages.iter().filter(|page| is_blank(page) && tabs.claim(page, id)).map(Page::target_id);
        let run = json!({
            "code": code,
            "cwd": self.caller.path(""),
            "environment": surroundings.environment,
            "playwright": surroundings.playwright,
            "endpoint": format!("{endpoint}?script={id}"),
            "artifacts": worker.artifacts(),
            "timeout": self.caller.timeout().as_millis(),
            "page": page.as_ref().map(Page::target_id),
            "blanks": blanks.collect::<Vec<_>>(),
            "taken": tabs.taken_from(id),
            "saved": saved,
        });
        let mut output = String::new();
        let outcome = tokio::select! {
            outcome = worker.run(&run, self.caller.timeout(), self.session.control.subscribe(), &mut output) => outcome,
            () = self.caller_gone() => Err(Stopped::Cancelled),
            () = script.ended.notified() => Err(Stopped::Cancelled),
        };
        let failure = match outcome {
            Ok(mut finished) => {
                let thrown = finished.error.take().map(|error| thrown(&error.message, error.line, code));
                (*script.last.lock(), *slot) = (finished, Some(worker));
                thrown
            }
            Err(stopped) => Some(stopped.into()),
        };
        tabs.release(id, &script.last.lock().held);
        Ok(Reply::new(&output).with("output", output).failed(failure))
    }
}

/// Whether code may use the global `page`. A session whose code never does needs no tab.
fn names_page(code: &str) -> bool {
    code.split(|c: char| !c.is_alphanumeric() && c != '.').any(|path| path.split('.').next() == Some("page"))
        || code.contains("globalThis")
}

fn thrown(message: &str, line: Option<usize>, code: &str) -> Failure {
    // A mistake at the very end is reported on the line after it.
    let line = line.map(|line| line.clamp(1, code.lines().count().max(1)));
    let place = line.map(|line| format!("line {line}: ")).unwrap_or_default();
    Failure::new(
        "script_error",
        format!("{place}{}", shorten(message, 4000)),
        "Fix the code and run it again. `state` is kept.",
    )
}
