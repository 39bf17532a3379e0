//! Draws a tab's frames when they are needed, where the browser lets us decide.
//!
//! Left to itself Chromium draws sixty frames a second, which in software takes more time than the actions do, and a
//! screenshot has to wait for two of them. Under `HeadlessExperimental.beginFrame` a tab draws only when told to.
//!
//! Such tabs must take turns: Chromium's GPU process exits if two of their frames overlap. A tab that is stuck in a
//! frame thus holds up the others, so we pace only one tab of a context, and its popups, which inherit that.

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio::sync::{Notify, OwnedMutexGuard};
use tokio::task::AbortHandle;
use tokio::time::{Instant, sleep_until};

use crate::camera::Shot;
use crate::{Context, Error, Page, Result, Session};

/// Timers round up to the millisecond, which makes this about sixty a second.
const FRAME: Duration = Duration::from_millis(16);
/// Between frames that nobody has asked for, so that whatever needs one gets it in the end.
const SLACK: Duration = Duration::from_millis(200);
/// How long frames come at the full rate once somebody has asked.
const HURRY: Duration = Duration::from_millis(55);

/// What the paced tabs of one browser share.
pub(crate) struct Pacing {
    runtime: Handle,
    turn: Arc<tokio::sync::Mutex<()>>,
    /// Shared with each [`FullRate`].
    holders: Arc<()>,
}

impl Pacing {
    pub fn new() -> Self {
        Self { runtime: Handle::current(), turn: Arc::default(), holders: Arc::default() }
    }

    /// Only its first frame tells whether a tab is paced.
    pub fn start(&self, session: &Session) -> Pacer {
        let ((state, hurried), holders) = (Default::default(), Arc::downgrade(&self.holders));
        let pace = Arc::new(Pace { session: session.clone(), turn: self.turn.clone(), state, holders, hurried });
        Pacer(Arc::downgrade(&pace), self.runtime.spawn(pace.keep()).abort_handle())
    }
}

/// A tab's hold on its pace, which is kept until this is dropped or the tab turns out to draw by itself.
pub(crate) struct Pacer(Weak<Pace>, AbortHandle);

impl Pacer {
    pub fn hurry(&self) {
        self.0.upgrade().inspect(|pace| pace.hurry());
    }

    /// A frame of a tab that shows a dialog would not end.
    pub fn set_blocked(&self, blocked: bool) {
        self.0.upgrade().inspect(|pace| pace.state.lock().blocked = blocked);
    }
}

impl Drop for Pacer {
    fn drop(&mut self) {
        self.1.abort();
    }
}

pub(crate) struct Pace {
    session: Session,
    turn: Arc<tokio::sync::Mutex<()>>,
    state: Mutex<State>,
    holders: Weak<()>,
    hurried: Notify,
}

#[derive(Default)]
struct State {
    last_began: Option<Instant>,
    hurried_until: Option<Instant>,
    blocked: bool,
    /// Whether the browser has drawn a frame for us.
    obeyed: bool,
}

/// A browser's tabs draw sixty frames a second while one of these lives.
pub struct FullRate {
    _counted: Option<Arc<()>>,
}

/// The right to draw a tab's next frame.
pub(crate) struct Turn {
    pace: Arc<Pace>,
    held: OwnedMutexGuard<()>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Drawn {
    screenshot_data: Option<String>,
}

impl Turn {
    /// Begins a frame now. Its picture, if one is asked for, is missing while the tab's surface is being replaced.
    pub fn draw(self, params: &Value) -> impl Future<Output = Result<Option<Shot>>> + use<> {
        let Self { pace, held } = self;
        pace.state.lock().last_began = Some(Instant::now());
        let drawn = pace.session.call::<Drawn, _>("HeadlessExperimental.beginFrame".into(), params);
        // The turn must last until the frame ends, even if nobody waits for it any more.
        let task = tokio::spawn(async move {
            let data = drawn.await?.screenshot_data;
            drop(held);
            pace.state.lock().obeyed = true;
            Ok(data.map(Shot::new))
        });
        async { task.await.unwrap_or(Err(Error::BrowserGone)) }
    }
}

impl Pace {
    fn hurry(&self) {
        self.state.lock().hurried_until = Some(Instant::now() + HURRY);
        self.hurried.notify_one();
    }

    /// When the next frame is to begin, if not now.
    fn due(&self) -> Option<Instant> {
        let (state, now) = (self.state.lock(), Instant::now());
        let hurried = self.holders.strong_count() > 1 || Some(now) < state.hurried_until;
        let due = if state.blocked { now + SLACK } else { state.last_began? + if hurried { FRAME } else { SLACK } };
        Some(due).filter(|due| *due > now)
    }

    pub async fn turn(self: &Arc<Self>) -> Turn {
        Turn { pace: self.clone(), held: self.turn.clone().lock_owned().await }
    }

    async fn keep(self: Arc<Self>) {
        loop {
            while let Some(due) = self.due() {
                tokio::select! {
                    () = sleep_until(due) => {}
                    () = self.hurried.notified() => {}
                }
            }
            let turn = self.turn().await;
            let is_final = |error: Error| !matches!(error, Error::Detached);
            if self.due().is_none() && turn.draw(&json!({})).await.is_err_and(is_final) {
                return;
            }
        }
    }
}

impl Context {
    pub fn full_rate(&self) -> FullRate {
        let model = self.shared.model.lock();
        let counted = model.pacing.as_ref().map(|pacing| pacing.holders.clone());
        model.tabs.values().flat_map(|tab| &tab.pace).for_each(Pacer::hurry);
        FullRate { _counted: counted }
    }
}

impl Page {
    fn possible_pace(&self) -> Option<Arc<Pace>> {
        self.with(|tab| tab.pace.as_ref()?.0.upgrade()).ok()?
    }

    /// The tab's pace, once it is known to have one.
    pub(crate) fn pace(&self) -> Option<Arc<Pace>> {
        self.possible_pace().filter(|pace| pace.state.lock().obeyed)
    }

    pub fn is_paced(&self) -> bool {
        self.pace().is_some()
    }

    /// Says that somebody is waiting for the page, which may need frames to get on.
    pub fn hurry(&self) {
        self.possible_pace().inspect(|pace| pace.hurry());
    }

    /// Has the page do what it does before painting, such as `autofocus`, layout and its observers' callbacks.
    pub async fn update_rendering(&self) -> Result<()> {
        let Some(pace) = self.possible_pace() else { return Ok(()) };
        let update = async { pace.turn().await.draw(&json!({ "noDisplayUpdates": true })).await };
        match tokio::time::timeout(SLACK, self.unless_blocked(update)).await {
            Ok(Ok(_) | Err(Error::Protocol { .. })) | Err(_) => Ok(()),
            Ok(Err(error)) => Err(error),
        }
    }
}
