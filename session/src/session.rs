//! A session's live state: its browser, its executor, its refs and its open recording.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use reenact_browser::{Browser, LaunchOptions};
use reenact_bundle_format::{Actor, Step};
use reenact_recorder::{Executor, Recording};
use tokio::sync::Notify;

use crate::control::Control;
use crate::idle::{Activity, Hold};
use crate::refs::Refs;
use crate::timeline::Timeline;
use crate::{Caller, Reply, Result};

pub(crate) struct Session {
    pub folder: PathBuf,
    pub refs: Mutex<Refs>,
    pub timeline: Arc<Timeline>,
    pub control: Arc<Control>,
    pub recording: tokio::sync::Mutex<Option<Arc<Recording>>>,
    /// Tells the daemon to exit.
    pub stopped: Notify,
    browser: tokio::sync::Mutex<Option<Arc<Browser>>>,
    executor: OnceLock<Arc<Executor>>,
    notices: Mutex<Vec<String>>,
    closed: AtomicBool,
    activity: Activity,
}

impl Session {
    pub fn new(folder: PathBuf) -> Self {
        let timeline = Arc::new(Timeline::open(&folder));
        Self {
            folder,
            refs: Mutex::default(),
            control: Arc::new(Control::new(timeline.clone())),
            timeline,
            recording: Default::default(),
            stopped: Notify::new(),
            browser: Default::default(),
            executor: OnceLock::new(),
            notices: Mutex::default(),
            closed: AtomicBool::new(false),
            activity: Activity::default(),
        }
    }

    /// The executor, on a running browser. One is started if there is none, or if the last has crashed.
    pub async fn executor(&self, caller: &Caller) -> Result<Arc<Executor>> {
        let mut browser = self.browser.lock().await;
        if let Some(executor) =
            self.executor.get().filter(|_| browser.as_ref().is_some_and(|browser| browser.is_running()))
        {
            return Ok(executor.clone());
        }
        let crashed = browser.take().is_some();
        let options = LaunchOptions { profile: Some(self.folder.join("profile")), ..caller.launch_options() };
        let context = browser.insert(Arc::new(Browser::launch(&options).await?)).default_context();
        let executor =
            self.executor.get_or_init(|| Arc::new(Executor::new(context.clone(), Some(self.control.clone()))));
        executor.replace_context(context);
        if crashed {
            executor.note(Step::gap(Actor::Agent, "the browser crashed", false), Default::default());
            self.notify("The browser had crashed, so a new one was started.");
        }
        Ok(executor.clone())
    }

    /// The browser, if one is running.
    pub async fn browser(&self) -> Option<Arc<Browser>> {
        self.browser.lock().await.clone().filter(|browser| browser.is_running())
    }

    /// Keeps the daemon from shutting down for idleness, until the guard is dropped.
    pub fn hold(&self) -> Hold {
        self.activity.hold()
    }

    /// Tells the next caller something that it did not ask about.
    pub fn notify(&self, notice: impl Into<String>) {
        self.notices.lock().push(notice.into());
    }

    /// Every reply passes here, so none can hold a known secret.
    pub fn finish_reply(&self, reply: &mut Reply) {
        reply.notices.append(&mut self.notices.lock());
        self.scrub(reply);
    }

    pub fn scrub(&self, reply: &mut Reply) {
        if let Some(executor) = self.executor.get() {
            reply.scrub(executor.gate());
        }
    }

    /// Ends the browser. The daemon exits once it has answered.
    pub async fn close(&self) {
        if let Some(browser) = self.browser.lock().await.take() {
            browser.close().await;
        }
        self.closed.store(true, Ordering::Relaxed);
    }

    pub fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Relaxed)
    }
}
