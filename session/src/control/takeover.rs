//! A person takes the page, perhaps works on it unseen, and hands it back.

use std::sync::Arc;

use reenact_browser::Page;
use reenact_bundle_format::{Actor, Failure, Step, Timestamp};
use reenact_recorder::{Executor, Watcher, Watching};

use super::{ControlState, Person};
use crate::call::Call;
use crate::{Reply, Result};

pub(super) struct Takeover {
    /// The last entry of the timeline before it.
    since: u32,
    capture: Capture,
}

/// What becomes of the person's input.
enum Capture {
    Steps(Watching),
    /// Sensitive mode: it is all one gap, begun as this step.
    Gap {
        step: Box<Step>,
        acted: bool,
    },
    Stopped,
}

/// What the agent has yet to be told.
pub(super) struct Handback {
    deeds: String,
    /// The fresh snapshot, and the version of its refs.
    page: Option<(String, u32)>,
}

const GAP: &str = "a person worked in sensitive mode";

fn not_in_control(person: Option<Person>) -> Failure {
    let who = person.map_or("the agent".into(), |person| person.name);
    Failure::new("not_in_control", format!("{who} has control"), "Press Take Control first.")
}

impl Call {
    /// Holds the agent, and gives the page to the caller's operator, who may take it from another person.
    pub async fn take_control(&self, seat: Option<u64>) -> Result<()> {
        let control = &self.session.control;
        let mut takeover = control.takeover.lock().await;
        if seat.is_none() && takeover.is_some() {
            return Ok(());
        }
        self.ensure_not_private(seat)?;
        let executor = self.executor().await?;
        executor.context().current().await?;
        let since = self.session.timeline.last();
        let takeover = takeover.get_or_insert(Takeover { since, capture: Capture::Stopped });
        self.stop_capture(takeover).await;
        control.change(|state| state.person = Some(Person { name: self.caller.operator(), seat, sensitive: false }));
        takeover.capture = self.start_capture(&executor).await;
        Ok(())
    }

    /// Fails unless `seat` may drive. After a takeover by command, the first seat that `acts` gets control.
    pub async fn claim_control(&self, seat: u64, acts: bool) -> Result<()> {
        let control = &self.session.control;
        // This waits for a takeover that is still starting, so that no input goes uncaptured.
        let mut takeover = control.takeover.lock().await;
        match control.read(|state| state.person.clone()) {
            Some(Person { seat: None, .. }) if acts => {
                drop(takeover);
                return self.take_control(Some(seat)).await;
            }
            Some(person) if person.seat.is_none_or(|own| own == seat) => {}
            other => return Err(not_in_control(other)),
        }
        if let Some(Takeover { capture: Capture::Gap { acted, .. }, .. }) = takeover.as_mut() {
            *acted |= acts;
        }
        Ok(())
    }

    /// Only the person in sensitive mode may end it, unless they have left the viewer.
    fn ensure_not_private(&self, seat: Option<u64>) -> Result<()> {
        let ControlState { person, viewers, .. } = self.session.control.state();
        let present = |person: &Person| viewers.iter().any(|viewer| Some(viewer.seat) == person.seat);
        match person.filter(|person| person.sensitive && person.seat != seat && present(person)) {
            Some(Person { name, .. }) => {
                let message = format!("{name} has the page in sensitive mode");
                Err(Failure::new("sensitive", message, "Wait until they end it in the viewer."))
            }
            None => Ok(()),
        }
    }

    pub async fn set_sensitive(&self, seat: u64, on: bool) -> Result<()> {
        self.claim_control(seat, false).await?;
        if self.session.control.read(|state| state.person.as_ref().is_some_and(|person| person.seat.is_none())) {
            self.take_control(Some(seat)).await?;
        }
        let (control, executor) = (&self.session.control, self.executor().await?);
        let mut takeover = control.takeover.lock().await;
        let Some(takeover) = takeover.as_mut().filter(|_| control.read(ControlState::is_sensitive) != on) else {
            return Ok(());
        };
        self.stop_capture(takeover).await;
        takeover.capture = if on { self.start_gap(&executor) } else { self.start_capture(&executor).await };
        Ok(())
    }

    async fn start_capture(&self, executor: &Arc<Executor>) -> Capture {
        let watching = executor.watch(Watcher { actor: Actor::Human, author: Some(self.caller.operator()) });
        watching.ready().await;
        Capture::Steps(watching)
    }

    fn start_gap(&self, executor: &Executor) -> Capture {
        let mut step = Step::gap(Actor::Human, GAP, false);
        if let Some(page) = executor.context().current_if_any() {
            (step.page, step.url, step.viewport) = (page.number(), page.url(), page.viewport());
        }
        (step.author, step.goal) = (Some(self.caller.operator()), executor.goal());
        executor.context().veil();
        self.session.control.change(|state| state.person.iter_mut().for_each(|person| person.sensitive = true));
        Capture::Gap { step: Box::new(step), acted: false }
    }

    /// Records what is still pending: the last of the typing, or the gap.
    async fn stop_capture(&self, takeover: &mut Takeover) {
        match std::mem::replace(&mut takeover.capture, Capture::Stopped) {
            Capture::Steps(watching) => watching.stop().await,
            Capture::Gap { step, acted } => {
                self.record_gap(&step, acted).await;
                self.session.started().inspect(|executor| executor.context().unveil());
                self.session
                    .control
                    .change(|state| state.person.iter_mut().for_each(|person| person.sensitive = false));
            }
            Capture::Stopped => {}
        }
    }

    async fn record_gap(&self, begun: &Step, acted: bool) {
        let Some(executor) = self.session.started() else { return };
        let context = executor.context();
        if let Some(page) = context.current_if_any() {
            self.learn_unseen_secret(&executor, &page).await;
        }
        executor.gate().note_credentials(&context.forget_observed().credentials);
        // What is done in a real window passes us by, so there something may always have been.
        let acted = acted || self.session.browser().await.is_some_and(|browser| browser.has_window());
        let duration_ms = Timestamp::now().duration_since(begun.at).as_millis().try_into().unwrap_or_default();
        let action = Step::gap(Actor::Human, GAP, acted).action;
        let step = Step { action, duration_ms, url_after: begun.url.clone(), ..begun.clone() };
        executor.commit(executor.scrubbed(&step).into(), &[]);
    }

    /// A password that was typed in sensitive mode must stay hidden if the page shows it afterwards.
    pub async fn learn_unseen_secret(&self, executor: &Executor, page: &Page) {
        if self.session.control.read(ControlState::is_sensitive) {
            executor.hide_focused_secret(page).await;
        }
    }

    /// Gives a recording that is about to be sealed the gap that it ends in.
    pub async fn note_open_gap(&self) {
        if let Some(Takeover { capture: Capture::Gap { step, acted }, .. }) =
            self.session.control.takeover.lock().await.as_mut()
        {
            self.record_gap(step, std::mem::take(acted)).await;
            step.at = Timestamp::now();
        }
    }

    /// Stops capturing the person, whose page it still is. Gives the entry after which their steps begin.
    async fn finish(&self, mut takeover: Takeover) -> u32 {
        self.stop_capture(&mut takeover).await;
        let pages = self.session.started().map(|executor| executor.context().pages());
        pages.iter().flatten().for_each(|page| page.intercept_choosers(false));
        self.session.refs.lock().expire();
        takeover.since
    }

    /// Ends any takeover, with no agent to tell of it.
    pub async fn end_takeover(&self) {
        let control = &self.session.control;
        if let Some(takeover) = control.takeover.lock().await.take() {
            self.finish(takeover).await;
            control.change(|state| state.person = None);
        }
    }

    /// Ends any takeover or pause. The reply tells what the person did, and shows the page.
    pub async fn release_control(&self, seat: Option<u64>) -> Result<Reply> {
        let control = &self.session.control;
        let mut takeover = control.takeover.lock().await;
        self.ensure_not_private(seat)?;
        let Some(ended) = takeover.take() else {
            control.resume();
            return Ok(Reply::new("The agent is running"));
        };
        let mut entries = self.session.timeline.after(self.finish(ended).await);
        entries.retain(|entry| entry.actor == Actor::Human);
        let name = control.state().person.map(|person| person.name).unwrap_or_default();
        let listed: String = entries.iter().map(|entry| format!("\n  {}", entry.narration)).collect();
        let did = if entries.is_empty() { " They did nothing.".into() } else { format!(" What they did:{listed}") };
        let deeds = format!("{name} had control and has handed it back, so earlier refs are stale.{did}");
        // A page that shows a dialog has no snapshot to give.
        let snapshot = self.snapshot().await.ok();
        let page = snapshot.as_ref().map(|snapshot| (snapshot.text.clone(), self.session.refs.lock().version()));
        let mut reply = snapshot.unwrap_or_default().with("entries", entries);
        reply.text = format!("{deeds}\n{}", reply.text);
        *control.handback.lock() = Some(Handback { deeds, page });
        control.change(|state| state.person = None);
        control.resume();
        Ok(reply)
    }

    /// What the agent's first command after a takeover is told. One that has the new refs needs no snapshot.
    pub(super) fn news_of_takeover(&self) -> Option<String> {
        let Handback { deeds, page } = self.session.control.handback.lock().take()?;
        let page = page.filter(|(_, version)| self.session.refs.lock().are_unused(*version));
        Some(page.map_or(deeds.clone(), |(page, _)| format!("{deeds}\nThe page as they left it: {page}")))
    }
}
