//! Draws a tab's frames when they are needed, where the browser lets us decide.
//!
//! Left to itself Chromium draws sixty frames a second, which in software takes more time than the actions do, and a
//! screenshot has to wait for two of them. Under `HeadlessExperimental.beginFrame` a tab draws only when told to.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{Notify, OwnedMutexGuard};
use tokio::time::{Instant, sleep_until};

use crate::camera::Shot;
use crate::{Error, Page, Result, Session, script};

/// The page script calls this when it waits for a frame.
pub(crate) const BINDING: &str = "reenactWantsFrame";
const FRAME: Duration = Duration::from_micros(16_667);
/// Between frames that nobody has asked for, so that whatever needs one gets it in the end.
const SLACK: Duration = Duration::from_millis(200);
/// How long frames come at the full rate once somebody has asked.
const HURRY: Duration = Duration::from_millis(55);

pub(crate) struct Pace {
    session: Session,
    /// When the last frame began. It is held during a frame, since Chromium takes one at a time.
    turn: Arc<tokio::sync::Mutex<Instant>>,
    hurried_until: Mutex<Instant>,
    hurried: Notify,
}

/// The right to draw a tab's next frame.
pub(crate) struct Turn {
    session: Session,
    last: OwnedMutexGuard<Instant>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Drawn {
    screenshot_data: Option<String>,
}

impl Turn {
    /// Begins a frame now. Its picture, if one is asked for, is missing while the tab's surface is being replaced.
    pub fn draw(self, params: &Value) -> impl Future<Output = Result<Option<Shot>>> + use<> {
        let Self { session, mut last } = self;
        *last = Instant::now();
        let drawn = session.call::<Drawn, _>("HeadlessExperimental.beginFrame".into(), params);
        // The turn must last until the frame ends, even if nobody waits for it any more.
        let task = tokio::spawn(async move {
            let data = drawn.await?.screenshot_data;
            drop(last);
            Ok(data.map(Shot::new))
        });
        async { task.await.unwrap_or(Err(Error::BrowserGone)) }
    }
}

impl Pace {
    pub fn new(session: &Session) -> Arc<Self> {
        let binding = json!({ "name": BINDING, "executionContextName": script::WORLD });
        session.dispatch("Runtime.addBinding", &binding, |_| {});
        let (session, now) = (session.clone(), Instant::now());
        Arc::new(Self { session, turn: Arc::new(now.into()), hurried_until: now.into(), hurried: Notify::new() })
    }

    pub fn hurry(&self) {
        *self.hurried_until.lock() = Instant::now() + HURRY;
        self.hurried.notify_one();
    }

    pub async fn turn(&self) -> Turn {
        Turn { session: self.session.clone(), last: self.turn.clone().lock_owned().await }
    }

    /// Draws until the tab has gone, or turns out to draw by itself.
    pub async fn keep(&self) {
        loop {
            let turn = self.turn().await;
            let due = *turn.last + if Instant::now() < *self.hurried_until.lock() { FRAME } else { SLACK };
            if due <= Instant::now() {
                if turn.draw(&json!({})).await.is_err_and(|error| !matches!(error, Error::Detached)) {
                    return;
                }
            } else {
                drop(turn);
                tokio::select! {
                    () = sleep_until(due) => {}
                    () = self.hurried.notified() => {}
                }
            }
        }
    }
}

impl Page {
    pub(crate) fn pace(&self) -> Option<Arc<Pace>> {
        self.with(|tab| tab.pace.as_ref()?.0.upgrade()).ok()?
    }

    /// Says that somebody is waiting for the page, which may need frames to get on.
    pub fn hurry(&self) {
        self.pace().inspect(|pace| pace.hurry());
    }

    /// Has the page do what it does before painting, such as `autofocus`, layout and its observers' callbacks.
    pub(crate) async fn update_rendering(&self) -> Result<()> {
        let Some(pace) = self.pace() else { return Ok(()) };
        match self.unless_blocked(async { pace.turn().await.draw(&json!({ "noDisplayUpdates": true })).await }).await {
            Ok(_) | Err(Error::Protocol { .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }
}

/// A tab's pace, which is kept until this is dropped.
pub(crate) struct Pacer(std::sync::Weak<Pace>, tokio::task::AbortHandle);

impl Pacer {
    pub fn start(runtime: &tokio::runtime::Handle, session: &Session) -> Self {
        let pace = Pace::new(session);
        Self(Arc::downgrade(&pace), runtime.spawn(async move { pace.keep().await }).abort_handle())
    }

    pub fn hurry(&self) {
        self.0.upgrade().inspect(|pace| pace.hurry());
    }
}

impl Drop for Pacer {
    fn drop(&mut self) {
        self.1.abort();
    }
}
