//! How the executor asks for leave to act, and tells what it did.

use std::time::Duration;

use futures_util::future::BoxFuture;
use reenact_bundle_format::{Actor, Failure, Step};
use reenact_recorder::{Done, Observer, Request};

use super::admit::aborted;
use super::{Control, Running};
use crate::Result;

/// How long the viewer's cursor takes to reach a target.
const LEAD_IN: Duration = Duration::from_millis(350);

/// An action before its target is found, in words that hold nothing of what it will type.
fn describe(request: &Request) -> String {
    let kind = request.action.kind().replace('_', " ");
    request.target.map_or(kind.clone(), |target| format!("{kind} {}", target.describe()))
}

impl Observer for Control {
    fn admit<'a>(&'a self, request: &'a Request<'a>, gate: &'a reenact_recorder::Gate) -> BoxFuture<'a, Result<()>> {
        Box::pin(async {
            if request.actor == Actor::Agent {
                let what = gate.scrub(&describe(request));
                Control::admit(self, &what).await?;
                self.change(|state| {
                    let id = state.next_id();
                    state.running.get_or_insert(Running { id, what, ..Running::default() });
                });
            }
            Ok(())
        })
    }

    fn may_go_on(&self, actor: Actor) -> Result<()> {
        if actor == Actor::Human {
            return Ok(());
        }
        self.change(|state| {
            if let Some(person) = &state.person {
                let message = format!("{} took control first, and nothing was done", person.name);
                let hint = "Run the command again; it will wait until they hand back.";
                return Err(Failure::new("taken_over", message, hint));
            }
            if std::mem::take(&mut state.abort_next) { Err(aborted()) } else { Ok(()) }
        })
    }

    fn aimed<'a>(&'a self, step: &'a Step, lead_in: bool) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            if step.actor == Actor::Human {
                return;
            }
            let (rect, point) = step.target.as_ref().map_or((None, None), |target| (Some(target.rect), target.point));
            let watched = self.change(|state| {
                let id = state.next_id();
                state.running = Some(Running { id, what: step.narration.clone(), rect, point, begun: false });
                !state.viewers.is_empty()
            });
            if lead_in && watched && rect.is_some() {
                tokio::time::sleep(LEAD_IN).await;
            }
            self.change(|state| state.running.iter_mut().for_each(|running| running.begun = true));
        })
    }

    fn wants_frames(&self) -> bool {
        self.read(|state| !state.viewers.is_empty() && !state.is_sensitive())
    }

    fn is_private(&self) -> bool {
        self.state.borrow().is_sensitive()
    }

    fn recorded(&self, done: &Done) {
        self.timeline.add(done);
        if done.step.actor == Actor::Agent {
            self.change(|state| state.running = None);
        }
    }
}
