//! Who may act in a session. Every agent action passes [`Control::admit`], whichever interface it came through.

mod admit;
mod observer;
mod takeover;

use std::sync::Arc;

use parking_lot::Mutex;
use reenact_bundle_format::{Failure, Point, Rect};
use serde::Serialize;
use tokio::sync::watch;

use crate::Result;
use crate::timeline::Timeline;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct ControlState {
    pub paused: bool,
    /// How many actions may go ahead although the agent is paused.
    pub steps: u32,
    /// Whether the agent's next action will be refused.
    pub abort_next: bool,
    pub person: Option<Person>,
    /// The agent's actions that wait for their turn, oldest first.
    pub held: Vec<Held>,
    /// The agent's action that is under way.
    pub running: Option<Running>,
    /// What the agent has asked a person, oldest first.
    pub questions: Vec<Question>,
    /// One for each connection to the viewer.
    pub viewers: Vec<Watcher>,
    #[serde(skip)]
    last_id: u64,
}

/// Whoever has taken control.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Person {
    pub name: String,
    /// The viewer's seat that they drive from. With none, the first to send input gets it.
    pub seat: Option<u64>,
    /// Whether nothing is captured, or shown to others.
    pub sensitive: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Held {
    pub id: u64,
    pub what: String,
    #[serde(skip)]
    aborted: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Running {
    pub id: u64,
    pub what: String,
    /// Its target, once that is known.
    pub rect: Option<Rect>,
    pub point: Option<Point>,
    /// Whether it is past the point at which it can be stopped.
    #[serde(skip)]
    begun: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Question {
    pub id: u64,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Watcher {
    pub seat: u64,
    pub name: String,
}

impl ControlState {
    /// The one seat that may see the page, in sensitive mode.
    pub fn private_seat(&self) -> Option<u64> {
        self.person.as_ref().filter(|person| person.sensitive)?.seat
    }

    pub fn is_sensitive(&self) -> bool {
        self.person.as_ref().is_some_and(|person| person.sensitive)
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }
}

pub(crate) struct Control {
    state: watch::Sender<ControlState>,
    timeline: Arc<Timeline>,
    takeover: tokio::sync::Mutex<Option<takeover::Takeover>>,
    handback: Mutex<Option<takeover::Handback>>,
}

impl Control {
    pub fn new(timeline: Arc<Timeline>) -> Self {
        let (state, takeover, handback) = (watch::Sender::default(), Default::default(), Mutex::default());
        Self { state, timeline, takeover, handback }
    }

    pub fn state(&self) -> ControlState {
        self.state.borrow().clone()
    }

    pub fn read<T>(&self, look: impl FnOnce(&ControlState) -> T) -> T {
        look(&self.state.borrow())
    }

    /// Wakes those who follow the state, since something else that they show may have changed.
    pub fn stir(&self) {
        self.state.send_modify(|_| {});
    }

    pub fn subscribe(&self) -> watch::Receiver<ControlState> {
        self.state.subscribe()
    }

    fn change<T>(&self, change: impl FnOnce(&mut ControlState) -> T) -> T {
        let mut result = None;
        self.state.send_if_modified(|state| {
            let before = state.clone();
            result = Some(change(state));
            *state != before
        });
        result.expect("the closure has run")
    }

    pub fn pause(&self) {
        self.change(|state| (state.paused, state.steps) = (true, 0));
    }

    /// Also forgets an abort that no action has met.
    pub fn resume(&self) {
        self.change(|state| (state.paused, state.steps, state.abort_next) = (false, 0, false));
    }

    /// Lets one more action through, and pauses after it. Steps are not saved up beyond the actions that wait.
    pub fn step(&self) -> Result<()> {
        self.change(|state| {
            if let Some(Person { name, .. }) = &state.person {
                return Err(Failure::new("taken_over", format!("{name} has control"), "Run `release-control` first."));
            }
            let waiting = u32::try_from(state.held.len()).unwrap_or(u32::MAX);
            (state.paused, state.steps) = (true, (state.steps + 1).min(waiting.max(1)));
            Ok(())
        })
    }

    /// Refuses the agent's next action: one that is still looking for its target, else the first that is held, else
    /// the next to come. Returns what it was, if it is already here.
    pub fn abort(&self) -> Option<String> {
        self.change(|state| {
            let looking = state.running.as_ref().filter(|running| !running.begun).map(|running| running.what.clone());
            if let Some(held) = state.held.iter_mut().find(|held| !held.aborted && looking.is_none()) {
                held.aborted = true;
                return Some(held.what.clone());
            }
            state.abort_next = true;
            looking
        })
    }

    /// Shows a question in the viewer until it is withdrawn.
    pub fn ask(&self, text: String) -> u64 {
        self.change(|state| {
            let id = state.next_id();
            state.questions.push(Question { id, text });
            id
        })
    }

    /// Returns the question, if it was still open.
    pub fn withdraw(&self, id: u64) -> Option<String> {
        self.change(|state| state.questions.extract_if(.., |question| question.id == id).next().map(|asked| asked.text))
    }

    pub fn viewer_came(&self, viewer: Watcher) {
        self.change(|state| state.viewers.push(viewer));
    }

    pub fn viewer_left(&self, seat: u64) {
        self.change(|state| state.viewers.extract_if(.., |viewer| viewer.seat == seat).next());
    }
}
