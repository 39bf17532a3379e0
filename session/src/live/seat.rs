//! One connected viewer: what it is sent, and what its orders do.

use std::cell::RefCell;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reenact_bundle_format::{Actor, Annotation, Failure};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::hand::Hand;
use super::notes::Frozen;
use super::scene::{Scene, Shot};
use super::{Desk, Guest, Order};
use crate::Result;
use crate::call::Call;
use crate::control::{ControlState, Watcher};
use crate::idle::Hold;

pub struct Seat {
    desk: Desk,
    /// The same for each connection of one guest, so that a reload keeps control.
    pub(super) number: u64,
    pub(super) call: Call,
    watch_only: bool,
    solo: bool,
    pub(super) hand: Hand,
    pub(super) frozen: RefCell<Option<Frozen>>,
    _awake: Hold,
}

pub enum Update {
    /// A message for the page.
    Message(Value),
    /// A JPEG.
    Frame(Arc<[u8]>),
}

/// The changes that a seat has yet to be sent. Those that come faster than they are taken are merged.
pub struct Updates<'a> {
    seat: &'a Seat,
    control: watch::Receiver<ControlState>,
    scene: watch::Receiver<Scene>,
    shot: watch::Receiver<Option<Shot>>,
    history: watch::Receiver<u32>,
    sent_state: Value,
    sent_entry: u32,
}

impl Desk {
    pub fn seat(&self, number: u64, Guest { caller, watch_only, solo }: Guest) -> Seat {
        let call = Call::new(caller, self.0.call.session.clone());
        call.session.control.viewer_came(Watcher { seat: number, name: call.caller.operator() });
        let (desk, _awake) = (self.clone(), call.session.hold());
        Seat { desk, number, call, watch_only, solo, hand: Hand::default(), frozen: RefCell::default(), _awake }
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.call.session.control.viewer_left(self.number);
    }
}

impl Seat {
    /// It begins with everything as it stands.
    pub fn updates(&self) -> Updates<'_> {
        let (desk, session) = (&self.desk.0, &self.call.session);
        let (mut control, mut shot, mut history) =
            (session.control.subscribe(), desk.shot.subscribe(), session.timeline.subscribe());
        control.mark_changed();
        shot.mark_changed();
        history.mark_changed();
        let scene = desk.scene.subscribe();
        Updates { seat: self, control, scene, shot, history, sent_state: Value::Null, sent_entry: 0 }
    }

    /// Carries out an order. Neither its answer nor its failure holds a secret.
    pub async fn obey(&self, order: Order) -> Result<Value> {
        if self.watch_only && !order.only_looks() {
            return Err(Failure::new(
                "watch_only",
                "this link only lets you watch",
                "Ask for one without --watch-only.",
            ));
        }
        self.carry_out(order).await.or_else(|failure| {
            let mut reply = failure.into();
            self.call.session.scrub(&mut reply);
            reply.failure.map_or(Ok(Value::Null), Err)
        })
    }

    async fn carry_out(&self, order: Order) -> Result<Value> {
        let (call, control) = (&self.call, &self.call.session.control);
        match order {
            Order::Preview { number, moment } => {
                return Ok(call.session.timeline.frame(number, moment).map(|image| STANDARD.encode(image)).into());
            }
            Order::Elements => return self.elements().await,
            Order::Freeze => return self.freeze().await,
            Order::Drive { deed } => return self.drive(deed).await,
            Order::Pause => control.pause(),
            Order::Resume => control.resume(),
            Order::Step => control.step()?,
            Order::Abort => drop(control.abort()),
            Order::TakeControl => call.take_control(Some(self.number)).await?,
            Order::HandBack => drop(call.release_control(Some(self.number)).await?),
            Order::Sensitive { on } => call.set_sensitive(self.number, on).await?,
            Order::Annotate { text, frozen, marks, elements } => self.annotate(text, frozen, marks, &elements).await?,
            Order::Answer { question, text } => self.answer(question, text).await?,
            Order::RecordStart { name } => {
                self.ensure_not_sensitive()?;
                call.start_recording(&name, Default::default()).await?;
                control.stir();
            }
            Order::RecordStop => {
                let sealed = call.stop_recording(None).await?;
                control.stir();
                return Ok(json!(sealed));
            }
        }
        Ok(Value::Null)
    }

    async fn answer(&self, question: u64, text: String) -> Result<()> {
        self.ensure_not_sensitive()?;
        let control = &self.call.session.control;
        let asked = control.state().questions.into_iter().find(|asked| asked.id == question);
        let closed = || Failure::new("not_asked", "that question is no longer open", "Leave a note instead.");
        let prompt = Some(asked.ok_or_else(closed)?.text);
        self.call.annotate(Actor::Human, Annotation { text, prompt, marks: Vec::new() }, None).await?;
        control.withdraw(question);
        Ok(())
    }

    /// For what would capture the page, and so wait for a mode that only this person may be able to end.
    pub(super) fn ensure_not_sensitive(&self) -> Result<()> {
        if self.call.session.control.read(ControlState::is_sensitive) {
            return Err(Failure::new("sensitive", "nothing is captured in sensitive mode", "Try again once it ends."));
        }
        Ok(())
    }
}

impl Updates<'_> {
    /// Waits for the next update, which is not a frame unless one is wanted. It may be cancelled.
    pub async fn next(&mut self, frame_wanted: bool) -> Update {
        loop {
            if frame_wanted {
                self.seat.desk.0.frame_wanted.notify_one();
            }
            let update = tokio::select! {
                biased;
                Ok(()) = self.control.changed() => self.state(),
                Ok(()) = self.scene.changed() => self.state(),
                Ok(()) = self.history.changed() => Some(self.entries()),
                Ok(()) = self.shot.changed(), if frame_wanted => self.frame(),
                multiple = self.seat.hand.chooser_opened() => {
                    Some(Update::Message(json!({ "type": "chooser", "multiple": multiple })))
                }
            };
            if let Some(update) = update {
                return update;
            }
        }
    }

    fn state(&mut self) -> Option<Update> {
        let Seat { number, call, watch_only, solo, .. } = self.seat;
        let state = json!({
            "type": "state",
            "session": call.caller.session_name(),
            "you": { "seat": number, "name": call.caller.operator(), "watch_only": watch_only, "solo": solo },
            "control": *self.control.borrow(),
            "scene": self.scene.borrow().as_seen_from(*number),
        });
        (std::mem::replace(&mut self.sent_state, state.clone()) != state).then_some(Update::Message(state))
    }

    fn entries(&mut self) -> Update {
        let entries = self.seat.call.session.timeline.after(self.sent_entry);
        self.sent_entry = entries.last().map_or(self.sent_entry, |entry| entry.number);
        Update::Message(json!({ "type": "history", "entries": entries }))
    }

    fn frame(&self) -> Option<Update> {
        let Shot { image, only_for } = self.shot.borrow().clone()?;
        only_for.is_none_or(|seat| seat == self.seat.number).then_some(Update::Frame(image))
    }
}
