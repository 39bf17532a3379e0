//! The gate at which an agent's action waits, and the tie between that wait and the command that caused it.

use std::cell::Cell;

use reenact_bundle_format::{Action, Actor, Failure, Outcome, Step};

use super::{Control, ControlState, Held};
use crate::call::Call;
use crate::{Reply, Result};

struct Attended {
    call: Call,
    /// Whether the command acted on the page or read it, which is how an agent's commands are told from others.
    used_page: Cell<bool>,
}

tokio::task_local! {
    /// The command being run. The executor knows nothing of callers, and so cannot hand it to the gate.
    static ATTENDED: Attended;
}

impl Call {
    /// Runs a command so that its caller hears why it is held, and what a person did meanwhile.
    pub async fn attend(&self, command: impl Future<Output = Result<Reply>>) -> Result<Reply> {
        let work = async {
            let reply = command.await;
            self.session.control.stir();
            let news = ATTENDED.with(|attended| attended.used_page.get()).then(|| self.news_of_takeover()).flatten();
            let Some(news) = news else { return reply };
            let mut reply = reply.unwrap_or_else(Reply::from);
            reply.notices.push(news);
            Ok(reply)
        };
        ATTENDED.scope(Attended { call: self.clone(), used_page: Cell::new(false) }, work).await
    }
}

/// Waits until `decide` gives `Ok`, telling the caller each reason that it gives for waiting.
async fn wait<T>(control: &Control, mut decide: impl FnMut(&mut ControlState) -> Result<T, String>) -> Result<T> {
    let call = ATTENDED.try_with(|attended| (attended.used_page.set(true), attended.call.clone()).1).ok();
    let mut gone = std::pin::pin!(async {
        match &call {
            Some(call) => call.caller_gone().await,
            None => std::future::pending().await,
        }
    });
    let (mut changes, mut told) = (control.subscribe(), String::new());
    loop {
        let why = match control.change(&mut decide) {
            Ok(decided) => return Ok(decided),
            Err(why) => why,
        };
        if let Some(call) = call.as_ref().filter(|_| why != told) {
            call.tell(&why);
            told = why;
        }
        tokio::select! {
            biased;
            () = &mut gone => return Err(Failure::new("caller_gone", "its caller has gone", "Run the command again.")),
            _ = changes.changed() => {}
        }
    }
}

/// A place in the line of held actions, given up on drop.
struct Place<'a>(&'a Control, u64);

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.0.change(|state| state.held.retain(|held| held.id != self.1));
    }
}

pub(super) fn aborted() -> Failure {
    Failure::new("aborted", "the action was aborted, and nothing was done", "Ask why before you try it again.")
}

impl Control {
    /// Waits until an agent may act, in the order of asking. `what` is shown in the viewer, so it must hold no
    /// secret. Dropping the future gives up its place.
    pub async fn admit(&self, what: &str) -> Result<()> {
        let id = self.change(|state| {
            let (id, aborted) = (state.next_id(), state.running.is_none() && std::mem::take(&mut state.abort_next));
            state.held.push(Held { id, what: what.into(), aborted });
            id
        });
        let _place = Place(self, id);
        if wait(self, |state| state.decide(id)).await? {
            return Ok(());
        }
        let mut step = Step::new(Actor::Agent, Action::Note { text: String::new() }, format!("Aborted: {what}"));
        (step.outcome, step.error) = (Outcome::Failed, Some(aborted()));
        self.timeline.add(&step.into());
        Err(aborted())
    }

    /// Waits until the page may be read: at any time but in sensitive mode.
    pub async fn admit_look(&self) -> Result<()> {
        wait(self, |state| match state.person.as_ref().filter(|person| person.sensitive) {
            Some(person) => Err(format!("Waiting: {} has the page in sensitive mode.", person.name)),
            None => Ok(()),
        })
        .await
    }
}

impl ControlState {
    /// Whether a held action goes ahead or is refused, or else why it waits.
    fn decide(&mut self, id: u64) -> Result<bool, String> {
        if self.held.iter().any(|held| held.id == id && held.aborted) {
            return Ok(false);
        }
        if let Some(person) = &self.person {
            return Err(format!("Waiting: {} has control, until Resume Agent or `release-control`.", person.name));
        }
        let first = self.held.iter().find(|held| !held.aborted).is_some_and(|held| held.id == id);
        if !first || (self.paused && self.steps == 0) {
            return Err("Waiting: the agent is paused, until `resume`, `step` or `abort`.".into());
        }
        self.steps = self.steps.saturating_sub(1);
        Ok(true)
    }
}
