//! The life of one action: its deadline, its retries, and the wait for what it started.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use reenact_browser::{Attempt, Error as BrowserError, Handle, Needs, Observed, Page, Ready, Rest};
use reenact_bundle_format::{Action, Failure, Outcome, Step};

use super::typing::Typed;
use super::{Carried, Done, Executor, Request, Seen, Verdict};
use crate::{Error, Locate, Result, Search, narrate};

/// Between tries, when no event comes sooner: a page's changes send none.
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// What the action is held up by, for a timeout to tell.
#[derive(Default)]
pub(super) enum Waiting {
    #[default]
    Page,
    /// For its target to be found.
    Target(String),
    /// For a target that was found to be ready, or a check to hold.
    Condition(String),
    /// For the target's place to be dropped on.
    DropTarget(String),
    /// After acting. True if the outcome is unknown without it.
    Settling(String, bool),
    Effect(String),
}

/// An action's deadline, which stands still while an observer holds the action.
#[derive(Clone)]
pub(super) struct Deadline(Arc<Mutex<Option<Instant>>>);

impl Deadline {
    async fn passed(&self, timeout: Duration) {
        loop {
            let at = *self.0.lock();
            if at.is_some_and(|at| at <= Instant::now()) {
                return;
            }
            tokio::time::sleep_until(at.unwrap_or(Instant::now() + timeout.min(LONGEST_PAUSE)).into()).await;
        }
    }

    pub async fn excluding<T>(&self, held: impl Future<Output = T>) -> T {
        let left = self.0.lock().take().map(|at| at.saturating_duration_since(Instant::now()));
        let result = held.await;
        *self.0.lock() = left.map(|left| Instant::now() + left);
        result
    }
}

pub(super) struct Run<'a> {
    pub executor: &'a Executor,
    pub carried: &'a mut Carried,
    pub request: Request<'a>,
    pub page: Page,
    /// It holds secrets until [`finish`](Self::finish).
    pub step: Step,
    pub seen: Seen,
    pub capturing: bool,
    pub value: serde_json::Value,
    pub element: Option<Handle>,
    pub typed: Typed,
    pub waiting: Waiting,
    /// What stands for the target in the narration, where there is no element.
    pub subject: Option<String>,
    /// Whether the page may have changed since the step began.
    pub disturbed: bool,
    pub deadline: Deadline,
    pub began: Instant,
    pause: Duration,
}

impl<'a> Run<'a> {
    pub fn new(
        executor: &'a Executor,
        carried: &'a mut Carried,
        request: Request<'a>,
        page: Page,
        capturing: bool,
    ) -> Self {
        let mut step = Step::new(request.actor, request.action.clone(), "");
        (step.author, step.goal) = (request.author.clone(), executor.goal());
        (step.page, step.url, step.viewport) = (page.number(), page.url(), page.viewport());
        if let Action::Navigate { url } = &mut step.action {
            *url = executor.gate.name_credentials_in(url);
        }
        // A timeout too long to add is as good as none.
        let deadline = Deadline(Arc::new(Mutex::new(Instant::now().checked_add(request.timeout))));
        let subject = request.target.map(Locate::describe);
        let (seen, value, typed, waiting) = Default::default();
        let (element, disturbed, began, pause) = (None, false, Instant::now(), Duration::ZERO);
        Self {
            executor,
            carried,
            request,
            page,
            step,
            seen,
            capturing,
            value,
            element,
            typed,
            waiting,
            subject,
            disturbed,
            deadline,
            began,
            pause,
        }
    }

    pub async fn perform(mut self) -> Done {
        let (deadline, timeout) = (self.deadline.clone(), self.request.timeout);
        let outcome = tokio::select! {
            biased;
            outcome = Box::pin(self.act_and_settle()) => Some(outcome.map_err(Failure::from)),
            () = deadline.passed(timeout) => None,
        };
        let outcome = match outcome {
            Some(outcome) => outcome,
            None => self.timed_out().await,
        };
        self.finish(outcome.err()).await
    }

    /// The step, with the page as it is and nothing done.
    pub async fn finish_untouched(mut self) -> Done {
        self.step.url = "about:blank".into();
        self.finish(None).await
    }

    async fn act_and_settle(&mut self) -> Result<()> {
        loop {
            match self.act().await {
                // The page changed under it before any input went in.
                Err(Error::Browser(BrowserError::Detached)) => self.pause().await,
                acted => break acted?,
            }
        }
        if matches!(self.step.action, Action::WaitFor { .. } | Action::Assert { .. }) {
            return Ok(());
        }
        self.disturbed = true;
        loop {
            self.waiting = Waiting::Settling("the page to answer".into(), false);
            let note = |what, essential| self.waiting = Waiting::Settling(what, essential);
            let context = self.page.context();
            match context.settle(self.element.as_ref(), note).await?.zip(context.current_if_any()) {
                Some((Rest { status, state }, page)) => self.note_outcome(&page.url(), Some(status), state)?,
                None => self.read_outcome().await?,
            }
            match self.request.expect.map_or(Verdict::Met, |expect| expect.judge(&self.so_far())) {
                Verdict::Met => return Ok(()),
                Verdict::Wrong(what) => return Err(effect_failure(what).into()),
                Verdict::Waiting(what) => self.waiting = Waiting::Effect(what),
            }
            self.pause().await;
        }
    }

    /// Waits a little longer each time, or until the browser says anything.
    pub async fn pause(&mut self) {
        self.disturbed = true;
        self.page.context().current_if_any().inspect(Page::hurry);
        self.pause = (self.pause * 2 + Duration::from_millis(2)).min(LONGEST_PAUSE);
        let _ = tokio::time::timeout(self.pause, self.page.context().changed()).await;
    }

    /// Lets the observer stop an action that has done nothing yet.
    pub fn may_go_on(&self) -> Result<()> {
        Ok(self.executor.observer.as_ref().map_or(Ok(()), |observer| observer.may_go_on(self.step.actor))?)
    }

    /// Looks once for a target and gets it ready. `None` means "not yet", with the reason noted.
    pub async fn try_aim(&mut self, locate: &dyn Locate, needs: Needs) -> Result<Option<Ready>> {
        self.may_go_on()?;
        let (handle, heal) = match locate.locate(&self.page, &self.executor.gate).await? {
            Search::Found(handle, heal) => (handle, heal),
            Search::Waiting(why) => {
                self.waiting = Waiting::Target(why);
                return Ok(None);
            }
        };
        let ready = handle.prepare(needs).await?;
        self.step.heal = heal.or(self.step.heal.take());
        Ok(self.unless_hindered(ready))
    }

    /// Waits until a target is ready.
    pub async fn aim(&mut self, locate: &dyn Locate, needs: Needs) -> Result<Ready> {
        loop {
            // A popup may have closed, or opened, in the meantime.
            if self.page.ensure_usable().is_err_and(|error| matches!(error, BrowserError::Closed)) {
                self.page = self.page.context().current().await?;
                self.step.page = self.page.number();
            }
            if let Some(ready) = self.try_aim(locate, needs).await? {
                self.disturbed |= ready.scrolled;
                return Ok(ready);
            }
            self.pause().await;
        }
    }

    pub fn unless_hindered<T>(&mut self, attempt: Attempt<T>) -> Option<T> {
        attempt.map_err(|why| self.waiting = Waiting::Condition(format!("{} is {why}", self.sought()))).ok()
    }

    fn sought(&self) -> &str {
        self.subject.as_deref().unwrap_or("the target")
    }

    async fn timed_out(&mut self) -> Result<(), Failure> {
        let current = self.page.context().current_if_any().unwrap_or_else(|| self.page.clone());
        let stopped = current.unstick().await;
        let after = format!("timed out after {} ms", self.request.timeout.as_millis());
        let look = "Take a `snapshot` to see the page, or allow more time with --timeout.";
        let message = match (&self.waiting, stopped) {
            (_, Some(stopped)) => format!("{after}: {stopped}"),
            // What is left is not needed to know that the action worked.
            (Waiting::Settling(_, false), _) => return self.judge_at_deadline().await,
            (Waiting::Settling(what, true), _) => format!("the action was done, but {after} waiting for {what}"),
            (Waiting::Effect(what), _) => return Err(effect_failure(format!("{what} never came ({after})"))),
            (Waiting::Target(why), _) => match self.request.target.and_then(Locate::gave_up) {
                Some(failure) => return Err(failure),
                None => format!("{after}: {} is {why}", self.sought()),
            },
            (Waiting::DropTarget(what), _) => match self.request.drop_target.and_then(Locate::gave_up) {
                Some(failure) => return Err(failure),
                None => format!("{after}: {what}"),
            },
            (Waiting::Condition(what), _) if matches!(self.step.action, Action::Assert { .. }) => {
                return Err(assertion_failure(what));
            }
            (Waiting::Condition(what), _) => format!("{after}: {what}"),
            (Waiting::Page, _) => format!("{after} waiting for the page"),
        };
        Err(Failure::new("timeout", message, look))
    }

    async fn judge_at_deadline(&mut self) -> Result<(), Failure> {
        if let Ok(read) = tokio::time::timeout(super::capture::PATIENCE, self.read_outcome()).await {
            read?;
        }
        match self.request.expect.map_or(Verdict::Met, |expect| expect.judge(&self.so_far())) {
            Verdict::Met => Ok(()),
            Verdict::Waiting(what) => Err(effect_failure(format!("{what} never came"))),
            Verdict::Wrong(what) => Err(effect_failure(what)),
        }
    }

    async fn finish(mut self, failure: Option<Failure>) -> Done {
        self.step.duration_ms = self.began.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
        self.step.outcome = match (&failure, &self.step.heal) {
            (Some(_), _) => Outcome::Failed,
            (None, Some(_)) => Outcome::Healed,
            (None, None) => Outcome::Ok,
        };
        self.step.error = failure;
        self.hide_unplaced_text();
        let _ = tokio::time::timeout(super::capture::PATIENCE, self.capture_after()).await;
        self.hide_keystroke_echoes();
        let observed = self.page.context().take_observed();
        self.through_gate(observed)
    }

    pub fn through_gate(mut self, mut observed: Observed) -> Done {
        let downloads = std::mem::take(&mut observed.downloads);
        self.step.masked = self.seen.is_masked();
        let step = self.scrubbed(observed, &downloads);
        let gate = &self.executor.gate;
        gate.scrub_answer(&mut self.value);
        self.seen.outline.iter_mut().for_each(|outline| gate.scrub_outline(outline));
        let secrets = self.secrets_used(&step);
        Done { failure: step.error.clone(), step, seen: self.seen, secrets, downloads, value: self.value }
    }

    pub fn narrated(&self, mut step: Step) -> Step {
        let subject = self.subject.as_deref().map(|subject| self.executor.gate.scrub(subject));
        step.narration = narrate(&step, subject.as_deref());
        step
    }
}

pub(super) fn assertion_failure(what: &str) -> Failure {
    Failure::new("assertion_failed", what, "Take a `snapshot` to see what the page shows instead.")
}

fn effect_failure(what: String) -> Failure {
    Failure::new(
        "effect_differs",
        what,
        "The application now behaves otherwise than when this was recorded. If that is intended, record again.",
    )
}
