//! The one capture path for input that the executor did not send: a person's, or another program's.
//!
//! `listen` decides, event by event, what is somebody's action and whose. `steps` joins those into steps, `looks`
//! keeps frames from before anybody acts, and `write` takes each step through the executor's own gate.

mod client;
mod listen;
mod looks;
mod steps;
mod write;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::time::Instant;

use parking_lot::Mutex;
use reenact_browser::Context;
use reenact_bundle_format::{Action, Actor};
use tokio::sync::{mpsc, oneshot};

use self::client::Calls;
pub use self::client::ClientCall;
use self::looks::Looks;
use super::Executor;

/// Whose steps they will be.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Watcher {
    pub actor: Actor,
    pub author: Option<String>,
}

/// Input is captured while one of these lives. However many there are, each action is one step.
pub struct Watching {
    executor: Arc<Executor>,
    member: Arc<Member>,
}

struct Member {
    watcher: Watcher,
    calls: Mutex<Calls>,
}

/// An executor's watchers, and the capture that runs for them.
#[derive(Default)]
pub(super) struct Watchers {
    members: Mutex<Vec<Arc<Member>>>,
    capture: Mutex<Option<Capture>>,
    /// How many of the executor's own actions are under way.
    acting: AtomicUsize,
    acted: Mutex<Option<Instant>>,
}

/// Its tasks end when it is dropped.
struct Capture {
    context: Context,
    looks: Arc<Looks>,
    flushes: mpsc::UnboundedSender<oneshot::Sender<()>>,
    looker: tokio::task::AbortHandle,
    executor: Weak<Executor>,
}

impl Drop for Capture {
    fn drop(&mut self) {
        self.context.listen(None);
        self.looker.abort();
    }
}

/// While this lives, input is the executor's own.
pub(super) struct Acting<'a>(&'a Watchers);

impl Drop for Acting<'_> {
    fn drop(&mut self) {
        *self.0.acted.lock() = Some(Instant::now());
        self.0.acting.fetch_sub(1, Ordering::SeqCst);
    }
}

impl Watchers {
    pub fn acting(&self, action: &Action) -> Option<Acting<'_>> {
        // A wait sends no input, and may well be waiting for a person's.
        if matches!(action, Action::WaitFor { .. } | Action::Assert { .. }) {
            return None;
        }
        self.acting.fetch_add(1, Ordering::SeqCst);
        Some(Acting(self))
    }

    fn is_acting(&self) -> bool {
        self.acting.load(Ordering::SeqCst) > 0
    }

    fn person(&self) -> Option<Watcher> {
        let members = self.members.lock();
        members.iter().rfind(|member| member.watcher.actor == Actor::Human).map(|member| member.watcher.clone())
    }

    fn looks(&self) -> Option<Arc<Looks>> {
        self.capture.lock().as_ref().map(|capture| capture.looks.clone())
    }

    /// Carries on in the executor's new browser.
    pub fn follow(&self) {
        let former = self.capture.lock().take();
        if let Some(executor) = former.and_then(|capture| capture.executor.upgrade()) {
            executor.fit_capture();
        }
    }
}

impl Executor {
    /// Turns input that this executor did not send into steps. A person's is always captured; a client's only while
    /// steps are [being kept](Self::is_capturing), and only in the course of its [calls](Watching::client_call).
    pub fn watch(self: &Arc<Self>, watcher: Watcher) -> Watching {
        let member = Arc::new(Member { watcher, calls: Mutex::default() });
        self.watchers.members.lock().push(member.clone());
        self.fit_capture();
        Watching { executor: self.clone(), member }
    }

    /// Starts or stops the capture, to suit who is watching.
    fn fit_capture(self: &Arc<Self>) {
        let watched = !self.watchers.members.lock().is_empty();
        let wanted = self.watchers.person().is_some() || (watched && self.is_capturing());
        let mut capture = self.watchers.capture.lock();
        if wanted == capture.is_some() {
            return;
        }
        *capture = wanted.then(|| {
            let (context, executor) = (self.context(), Arc::downgrade(self));
            let looks = Arc::new(Looks::new(executor.clone()));
            let ((flushes, asked), (heard, hearing)) = (mpsc::unbounded_channel(), mpsc::unbounded_channel());
            let (listener, settling) = listen::listener(executor.clone(), looks.clone(), heard);
            tokio::spawn(steps::run(self.clone(), looks.clone(), settling, hearing, asked));
            context.listen(Some(listener));
            let looker = tokio::spawn(looks.clone().keep_up()).abort_handle();
            Capture { context, looks, flushes, looker, executor }
        });
    }

    /// Records whatever a watcher has begun, such as typing, so that what is recorded next comes after it.
    pub async fn flush(&self) {
        let (done, flushed) = oneshot::channel();
        let asked = self.watchers.capture.lock().as_ref().is_some_and(|capture| capture.flushes.send(done).is_ok());
        if asked {
            let _ = flushed.await;
        }
    }

    /// A person may act at any time, so the frame from before has to be there already.
    pub(super) async fn look_for_person(&self) {
        if let (Some(looks), Some(_)) = (self.watchers.looks(), self.watchers.person())
            && let Some(page) = self.context().current_if_any()
        {
            looks.take(&page).await;
        }
    }
}

impl Watching {
    /// Returns once even input that comes at once will be captured with its frame from before.
    pub async fn ready(&self) {
        self.executor.flush().await;
        self.executor.look_for_person().await;
    }

    /// Records what is pending, and stops.
    pub async fn stop(self) {
        self.executor.flush().await;
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        self.executor.watchers.members.lock().retain(|member| !Arc::ptr_eq(member, &self.member));
        if tokio::runtime::Handle::try_current().is_ok() {
            self.executor.fit_capture();
        }
    }
}
