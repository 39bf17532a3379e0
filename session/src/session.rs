//! A session's live state: its browser, its executor, its refs and its open recording.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::SystemTime;

use parking_lot::Mutex;
use reenact_browser::Browser;
use reenact_bundle_format::Failure;
use reenact_recorder::{Executor, Recording};

use crate::control::Control;
use crate::endpoint::Endpoint;
use crate::idle::{Activity, Hold};
use crate::lifecycle::Launched;
use crate::refs::Refs;
use crate::resume::Resume;
use crate::scripts::Scripts;
use crate::timeline::Timeline;
use crate::vault::Vault;
use crate::{Caller, Reply, Result};

pub(crate) struct Session {
    pub folder: PathBuf,
    pub refs: Mutex<Refs>,
    pub timeline: Arc<Timeline>,
    pub control: Arc<Control>,
    pub endpoint: Endpoint,
    pub scripts: Scripts,
    pub recording: tokio::sync::Mutex<Option<Arc<Recording>>>,
    pub activity: Activity,
    pub launched: tokio::sync::Mutex<Option<Launched>>,
    /// What the last daemon left, until a browser has been given it.
    pub resume: Mutex<Option<Resume>>,
    process: Mutex<Weak<Browser>>,
    recorder: Mutex<Option<(Caller, Hold)>>,
    vault_taught: Mutex<Option<SystemTime>>,
    pub marks: Mutex<Vec<crate::marks::Marked>>,
    pub viewer: OnceLock<Box<dyn crate::live::Viewer>>,
    executor: OnceLock<Arc<Executor>>,
    notices: Mutex<Vec<String>>,
    closed: AtomicBool,
}

impl Session {
    pub fn new(folder: PathBuf) -> Self {
        let timeline = Arc::new(Timeline::open(&folder));
        Self {
            refs: Mutex::new(Refs::open(&folder)),
            folder,
            control: Arc::new(Control::new(timeline.clone())),
            timeline,
            endpoint: Endpoint::default(),
            scripts: Scripts::default(),
            recording: Default::default(),
            launched: Default::default(),
            resume: Mutex::default(),
            process: Mutex::default(),
            recorder: Mutex::default(),
            vault_taught: Mutex::default(),
            marks: Mutex::default(),
            viewer: OnceLock::new(),
            executor: OnceLock::new(),
            notices: Mutex::default(),
            closed: AtomicBool::new(false),
            activity: Activity::default(),
        }
    }

    /// The executor, on a running browser. One is started if there is none, or if the last has crashed.
    pub async fn executor(&self, caller: &Caller) -> Result<Arc<Executor>> {
        let mut launched = self.launched.lock().await;
        if self.closed.load(Ordering::Relaxed) {
            return Err(Failure::new("stopped", "the session was stopped meanwhile", "Run the command again."));
        }
        launched.iter_mut().for_each(|launched| self.note_crash(launched));
        let executor = match launched.as_ref().filter(|launched| launched.browser.is_running()).zip(self.started()) {
            Some((running, executor)) => {
                crate::attach::require_same(running.attached.as_deref(), caller)?;
                running.remembered.require_compatible(&running.options, caller).map(|()| executor)?
            }
            None => {
                let new = self.launch(caller, launched.as_ref()).await?;
                *self.process.lock() = Arc::downgrade(&new.browser);
                let context = launched.insert(new).browser.default_context();
                let executor =
                    self.executor.get_or_init(|| Arc::new(Executor::new(context.clone(), Some(self.control.clone()))));
                // The tab that a window starts with is no step's effect.
                context.take_observed();
                executor.replace_context(context);
                self.resume_in(executor, caller).await?;
                executor.clone()
            }
        };
        Vault::of(caller)?.teach(executor.gate(), &mut self.vault_taught.lock());
        Ok(executor)
    }

    /// The executor, if a browser has ever been started.
    pub fn started(&self) -> Option<Arc<Executor>> {
        self.executor.get().cloned()
    }

    /// The executor, if a browser is running.
    pub async fn running_executor(&self) -> Option<Arc<Executor>> {
        self.browser().await.and_then(|_| self.started())
    }

    /// The browser, if one is running.
    pub async fn browser(&self) -> Option<Arc<Browser>> {
        let mut launched = self.launched.lock().await;
        let launched = launched.as_mut()?;
        self.note_crash(launched);
        Some(launched.browser.clone()).filter(|browser| browser.is_running())
    }

    /// Answers at once, even while a browser is being started.
    pub fn browser_pid(&self) -> Option<u32> {
        self.process.lock().upgrade().filter(|browser| browser.is_running())?.process_id()
    }

    /// Who began the open recording.
    pub fn recorder(&self) -> Option<Caller> {
        self.recorder.lock().as_ref().map(|(caller, _)| caller.clone())
    }

    pub fn set_recorder(&self, caller: Option<&Caller>) {
        *self.recorder.lock() = caller.map(|caller| (caller.clone(), self.hold()));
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

    /// Ends the browser for good.
    pub(super) async fn close(&self) {
        self.scripts.end_all();
        let mut launched = self.launched.lock().await;
        self.closed.store(true, Ordering::Relaxed);
        if let Some(mut launched) = launched.take() {
            self.note_crash(&mut launched);
            launched.browser.close().await;
        }
    }
}
