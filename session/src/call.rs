//! One request inside the daemon, and the way from a command to an action and back to a reply.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use reenact_browser::{Download, Page, Selector};
use reenact_bundle_format::{Action, Failure, first_free, fs};
use reenact_recorder::{Done, Executor, Locate, Request};
use reenact_replayer::cache::Lesson;
use tokio::sync::mpsc::UnboundedSender;

use crate::session::Session;
use crate::{Caller, Reply, Result};

#[derive(Clone)]
pub(crate) struct Call {
    pub caller: Caller,
    pub session: Arc<Session>,
    /// The way to the caller before the reply. It closes when the caller goes.
    line: Option<UnboundedSender<String>>,
}

impl Call {
    /// A call from inside the daemon, whose caller cannot go away.
    pub fn new(caller: Caller, session: Arc<Session>) -> Self {
        Self { caller, session, line: None }
    }

    /// A call that sends its interim notices down `line`.
    pub fn over(line: UnboundedSender<String>, caller: Caller, session: Arc<Session>) -> Self {
        Self { line: Some(line), ..Self::new(caller, session) }
    }

    /// Tells the caller something now, such as why the command is waiting.
    pub fn tell(&self, text: impl Into<String>) {
        if let Some(line) = &self.line {
            let _ = line.send(text.into());
        }
    }

    /// Ends when the caller has gone. A command is never cut off halfway, so one that waits should race this.
    pub fn caller_gone(&self) -> impl Future<Output = ()> + Send + 'static {
        let line = self.line.clone();
        async move {
            match line {
                Some(line) => line.closed().await,
                None => std::future::pending().await,
            }
        }
    }

    pub async fn executor(&self) -> Result<Arc<Executor>> {
        self.session.executor(&self.caller).await
    }

    /// A ref, or a selector.
    pub fn target(&self, target: &str) -> Result<Box<dyn Locate>> {
        if target.starts_with('@') {
            return Ok(Box::new(self.session.refs.lock().resolve(target)?));
        }
        Ok(Box::new(Selector::Anywhere(target.into())))
    }

    pub fn request<'a>(&self, action: Action) -> Request<'a> {
        Request { lead_in: !self.caller.options.no_narration_delay, ..Request::new(action, self.caller.timeout()) }
    }

    pub async fn act(&self, action: Action) -> Result<Reply> {
        self.perform(self.request(action)).await
    }

    pub async fn act_on(&self, target: &str, action: Action) -> Result<Reply> {
        self.perform(Request { target: Some(&*self.target(target)?), ..self.request(action) }).await
    }

    pub async fn perform(&self, request: Request<'_>) -> Result<Reply> {
        let done = self.perform_in_own_tab(request).await?;
        // The action is done, so a cache that cannot be written is no reason to call it failed.
        if let Err(error) = self.caller.cache()?.learn(&Lesson::from_step(&done.step)) {
            self.session.notify(error.to_string());
        }
        self.reply_to(done)
    }

    /// Reads from the current page without acting on it, within the caller's timeout.
    pub async fn look<T>(&self, look: impl AsyncFn(&Page) -> reenact_browser::Result<T>) -> Result<T> {
        self.session.control.admit_look().await?;
        let executor = self.executor().await?;
        let context = executor.context();
        let mut own = if self.caller.script.is_some() { Some(self.own_tab(&executor).await?) } else { None };
        let looking = async {
            loop {
                match look(own.as_ref().unwrap_or(&context.current().await?)).await {
                    // It navigated, or a popup closed, just then.
                    Err(reenact_browser::Error::Detached | reenact_browser::Error::Closed) => {
                        own.take_if(|page| context.page(page.number()).is_err());
                        context.settle(None, |_, _| {}).await?;
                    }
                    seen => return seen,
                }
            }
        };
        let Ok(seen) = tokio::time::timeout(self.caller.timeout(), looking).await else {
            let stopped = context.current().await?.unstick().await.unwrap_or("the page did not answer");
            let message = format!("timed out after {} ms: {stopped}", self.caller.timeout().as_millis());
            return Err(Failure::new("timeout", message, "Try again, or `reload` the page."));
        };
        Ok(seen?)
    }

    pub fn reply_to(&self, done: Done) -> Result<Reply> {
        let Done { step, downloads, value, failure, .. } = done;
        let effects = &step.effects;
        let mut told = Vec::from_iter(failure.is_none().then(|| step.narration.clone()));
        if failure.is_none() && (step.url_after != step.url || !effects.navigations.is_empty()) {
            let status =
                effects.navigations.last().and_then(|navigation| navigation.status).filter(|status| *status >= 400);
            let status = status.map(|status| format!(" (HTTP {status})")).unwrap_or_default();
            told.push(format!("Now on \"{}\" at {}{status}", step.title, step.url_after));
        }
        let saved = downloads.iter().zip(&effects.downloads).map(|(download, kept)| self.save(download, &kept.name));
        let saved = saved.collect::<Result<Vec<_>>>()?;
        let lines = (effects.opened.iter().map(|tab| format!("Tab {tab} opened")))
            .chain(effects.closed.iter().map(|tab| format!("Tab {tab} closed")))
            .chain(saved.iter().map(|path| format!("Downloaded {}", path.display())))
            .chain(effects.invalid.iter().map(|error| format!("The page says: {error}")))
            .chain(effects.dialog.iter().map(|dialog| {
                format!(
                    "A {} dialog is open: \"{}\". Answer with `dialog accept` or `dialog dismiss`.",
                    dialog.kind, dialog.message
                )
            }));
        told.extend(lines);
        let mut reply = Reply::new(told.join("\n"))
            .with("narration", &step.narration)
            .with("url", &step.url_after)
            .with("title", &step.title);
        if let Action::Eval { .. } = step.action {
            let shown = value.as_str().map_or_else(|| value.to_string(), Into::into);
            reply.text = if failure.is_none() && effects.dialog.is_none() { shown } else { reply.text };
            reply = reply.with("value", value);
        }
        if let Some(dialog) = &effects.dialog {
            reply = reply.with("dialog", dialog);
        }
        for (field, tabs) in [("opened", &effects.opened), ("closed", &effects.closed)] {
            reply = if tabs.is_empty() { reply } else { reply.with(field, tabs) };
        }
        Ok(if saved.is_empty() { reply } else { reply.with("downloads", saved) }.failed(failure))
    }

    /// Moves a download into the session's folder, under its own name, numbered if that is taken.
    fn save(&self, download: &Download, name: &str) -> Result<PathBuf> {
        let folder = self.session.folder.join("downloads");
        let name = Path::new(name).file_name().map_or("download".into(), |name| name.to_string_lossy());
        let numbered = |number: Option<u32>| folder.join(number.map_or(name.to_string(), |n| format!("{n}-{name}")));
        let path = first_free(numbered, |path| !path.exists());
        let moved = fs::create_private_dir(&folder).and_then(|()| std::fs::rename(&download.path, &path));
        moved.map_err(|error| Failure::writing(&path, error))?;
        Ok(path)
    }
}
