//! Runs actions one at a time, and hands each resulting step to the open recordings and the observer.

mod act;
mod capture;
mod overlap;
mod request;
mod run;
mod typing;
mod watch;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use reenact_browser::{Context, Frame, Handle, Page};
use reenact_bundle_format::{Action, Failure, Manifest, Sealed, SigningKey, Step};

pub use self::request::{Done, Expect, Observer, Request, Seen, Verdict};
use self::run::Run;
use self::watch::Watchers;
pub use self::watch::{ClientCall, Watcher, Watching};
use crate::{Gate, Recording};

pub struct Executor {
    context: Mutex<Context>,
    gate: Gate,
    observer: Option<Arc<dyn Observer>>,
    recordings: Mutex<Vec<Arc<Recording>>>,
    goal: Mutex<Option<String>>,
    /// Held for the whole of an action.
    turn: tokio::sync::Mutex<Carried>,
    watchers: Watchers,
}

/// What one step leaves for the next.
#[derive(Default)]
struct Carried {
    /// The latest frame, with its tab and when it was taken.
    frame: Option<(Frame, u32, Instant)>,
    overlap: overlap::Overlap,
    invalid: Vec<String>,
    /// The field that a secret last went into, and the secret's name.
    secret_field: Option<(Handle, String)>,
}

impl Executor {
    pub fn new(context: Context, observer: Option<Arc<dyn Observer>>) -> Self {
        Self {
            context: Mutex::new(context),
            gate: Gate::default(),
            observer,
            recordings: Mutex::default(),
            goal: Mutex::default(),
            turn: tokio::sync::Mutex::default(),
            watchers: Watchers::default(),
        }
    }

    pub fn context(&self) -> Context {
        self.context.lock().clone()
    }

    /// Carries on in another browser, with the same secrets and recordings.
    pub fn replace_context(&self, context: Context) {
        *self.context.lock() = context;
        self.watchers.follow();
    }

    pub fn gate(&self) -> &Gate {
        &self.gate
    }

    /// Passes something through the gate, once that has learnt the tokens that went by since the last step.
    pub fn scrubbed<T: serde::Serialize + serde::de::DeserializeOwned>(&self, value: &T) -> T {
        self.gate.note_credentials(&self.context().peek_observed().credentials);
        self.gate.scrub_all(value)
    }

    /// Learns a secret that was typed while nothing was captured, if the field that has the focus holds one.
    pub async fn hide_focused_secret(&self, page: &Page) {
        let read = async { page.focused().await.ok()??.state().await.ok().filter(|state| state.secret)?.value };
        if let Ok(Some(value)) = tokio::time::timeout(capture::PATIENCE, read).await {
            self.gate.hide(&value);
        }
    }

    pub fn goal(&self) -> Option<String> {
        self.goal.lock().as_deref().map(|goal| self.gate.scrub(goal))
    }

    pub fn set_goal(&self, goal: Option<String>) {
        *self.goal.lock() = goal;
    }

    /// Sends every later step to `recording`. If it is to begin `from_here` and a page is open, its first step says
    /// which, so that a replay starts there.
    pub async fn attach(&self, recording: Arc<Recording>, from_here: bool) -> Result<(), Failure> {
        self.flush().await;
        let mut carried = self.turn.lock().await;
        carried.secret_field = None;
        let context = self.context();
        self.gate.note_credentials(&context.take_observed().credentials);
        let mut written = Ok(());
        if let Some(page) = context.current_if_any().filter(|page| from_here && page.url() != "about:blank") {
            written = recording.append(&self.beginning(&mut carried, page).await, &[], &self.gate);
        }
        self.recordings.lock().push(recording);
        self.look_for_person().await;
        written
    }

    /// Takes up a tab that was open before we came. A replay opens one of its own, and goes to the same address.
    pub async fn take_up(&self, target: &str) -> Result<Done, Failure> {
        let mut carried = self.turn.lock().await;
        let context = self.context();
        let former = context.current_if_any();
        let page = context.adopt(target).await?;
        match former {
            Some(former) => {
                let request = Request::new(Action::NewPage, capture::PATIENCE);
                let mut done = Run::new(self, &mut carried, request, former, false).finish_untouched().await;
                done.step.narration = format!("Took up an open tab as tab {}", page.number());
                self.commit(done, &[]);
            }
            None => drop(context.take_observed()),
        }
        let title = page.title().await?;
        let mut done = self.beginning(&mut carried, page).await;
        done.step.title = self.gate.scrub(&title);
        Ok(self.commit(done, &[]))
    }

    async fn beginning(&self, carried: &mut Carried, page: Page) -> Done {
        let request = Request::new(Action::Navigate { url: page.url() }, capture::PATIENCE);
        let mut done = Run::new(self, carried, request, page, true).finish_untouched().await;
        done.step.narration = done.step.narration.replacen("Opened", "Began on", 1);
        done
    }

    /// Waits for the action under way, so that the recording has its step, and seals it. If that fails, the
    /// recording goes on.
    pub async fn seal(
        &self,
        recording: &Arc<Recording>,
        key: SigningKey,
        path: PathBuf,
    ) -> Result<(Sealed, Manifest), Failure> {
        self.flush().await;
        let mut carried = self.turn.lock().await;
        self.write_overlapped(&mut carried).await?;
        // A goal, a label or a name may hold a secret that was not known when it was given.
        recording.manifest(|manifest| {
            let words = (manifest.name.clone(), manifest.goal.clone(), manifest.labels.clone());
            (manifest.name, manifest.goal, manifest.labels) = self.gate.scrub_all(&words);
        });
        let sealing = recording.clone();
        let sealed =
            tokio::task::spawn_blocking(move || sealing.seal(&key, &path)).await.expect("sealing does not panic")?;
        self.detach(recording);
        Ok(sealed)
    }

    pub fn detach(&self, recording: &Arc<Recording>) {
        self.recordings.lock().retain(|other| !Arc::ptr_eq(other, recording));
    }

    pub fn has_recording(&self) -> bool {
        !self.recordings.lock().is_empty()
    }

    /// Whether steps are being kept with their frames.
    pub fn is_capturing(&self) -> bool {
        self.has_recording() || self.observer.as_ref().is_some_and(|observer| observer.wants_frames())
    }

    /// Does the action and records it, whether or not it works. An `Err` means that it never began.
    pub async fn perform(&self, request: Request<'_>) -> Result<Done, Failure> {
        if let Some(observer) = &self.observer {
            observer.admit(&request, &self.gate).await?;
        }
        self.flush().await;
        let mut carried = self.turn.lock().await;
        request.tab.iter().try_for_each(|tab| tab.context().switch_to(tab))?;
        let acting = self.watchers.acting(&request.action);
        let page = self.context().current().await?;
        let uploads = request.files.clone();
        request.secrets.iter().for_each(|secret| self.gate.assign(&secret.name, &secret.value));
        let done = Run::new(self, &mut carried, request, page, self.is_capturing()).perform().await;
        drop(acting);
        let done = self.commit_in_order(&mut carried, done, uploads);
        self.look_for_person().await;
        Ok(done)
    }

    /// Records a step that needs no action: a gap, a note, an annotation.
    pub fn note(&self, mut step: Step, seen: Seen) -> Done {
        if let Some(page) = self.context().current_if_any() {
            (step.page, step.url, step.url_after, step.viewport) =
                (page.number(), page.url(), page.url(), page.viewport());
        }
        step.goal = self.goal();
        self.commit(Done { seen, ..self.gate.scrub_all(&step).into() }, &[])
    }

    /// The one way into the recordings and to the observer. `done` has passed the gate.
    pub fn commit(&self, mut done: Done, uploads: &[PathBuf]) -> Done {
        let private = self.observer.as_ref().is_some_and(|observer| observer.is_private());
        if private && !matches!(done.step.action, Action::Gap { .. }) {
            return done;
        }
        for recording in self.recordings.lock().iter() {
            if let Err(failure) = recording.append(&done, uploads, &self.gate) {
                done.failure.get_or_insert(failure);
            }
        }
        if let Some(observer) = &self.observer {
            observer.recorded(&done);
        }
        done
    }
}
