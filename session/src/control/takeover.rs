//! A person takes the page, perhaps works on it unseen, and hands it back.

use reenact_bundle_format::{Actor, Failure};

use super::Person;
use crate::call::Call;
use crate::{Reply, Result};

pub(super) struct Takeover {
    /// The last entry of the timeline before it.
    since: u32,
}

/// What the agent has yet to be told.
pub(super) struct Handback {
    deeds: String,
    /// The fresh snapshot, and the version of its refs.
    page: Option<(String, u32)>,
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
        self.executor().await?.context().current().await?;
        control.change(|state| state.person = Some(Person { name: self.caller.operator(), seat, sensitive: false }));
        takeover.get_or_insert(Takeover { since: self.session.timeline.last() });
        Ok(())
    }

    /// Only the person in sensitive mode may end it, unless nobody is left in the viewer.
    fn ensure_not_private(&self, seat: Option<u64>) -> Result<()> {
        let state = self.session.control.state();
        match state.person {
            Some(person) if person.sensitive && person.seat != seat && state.viewers > 0 => {
                let message = format!("{} has the page in sensitive mode", person.name);
                Err(Failure::new("sensitive", message, "Wait until they end it in the viewer."))
            }
            _ => Ok(()),
        }
    }

    /// Ends any takeover or pause. The reply tells what the person did, and shows the page.
    pub async fn release_control(&self, seat: Option<u64>) -> Result<Reply> {
        let control = &self.session.control;
        let mut takeover = control.takeover.lock().await;
        self.ensure_not_private(seat)?;
        let Some(Takeover { since }) = takeover.take() else {
            control.resume();
            return Ok(Reply::new("The agent is running"));
        };
        let mut entries = self.session.timeline.after(since);
        entries.retain(|entry| entry.actor == Actor::Human);
        let name = control.state().person.map(|person| person.name).unwrap_or_default();
        let listed: String = entries.iter().map(|entry| format!("\n  {}", entry.narration)).collect();
        let did = if entries.is_empty() { " They did nothing.".into() } else { format!(" What they did:{listed}") };
        let deeds = format!("{name} had control and has handed it back, so earlier refs are stale.{did}");
        self.session.refs.lock().expire();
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
