//! Takes a client's actions, one at a time, past the pause and the capture to the browser.

use std::rc::Rc;
use std::time::{Duration, Instant};

use reenact_browser::{GuestCommand, Page};
use reenact_bundle_format::{Action, Actor, Failure, Step, Viewport};
use reenact_recorder::Seen;
use serde_json::Value;
use tokio::sync::mpsc;
use tokio::task::spawn_local;

use super::client::Client;
use super::meaning::{Meaning, RESIZE, awaits_stillness, describe, types};
use crate::Result;

/// Playwright fills a field with two commands. The second is part of the same action if it comes this soon.
const SAME_ACTION: Duration = Duration::from_secs(1);

pub(super) struct Lane {
    client: Rc<Client>,
    /// When a field was made ready for its text.
    filling: Option<Instant>,
    /// The script that was last noted, so that polling is noted once.
    noted: String,
}

impl Lane {
    pub fn new(client: Rc<Client>) -> Self {
        Self { client, filling: None, noted: String::new() }
    }

    pub async fn run(mut self, mut commands: mpsc::UnboundedReceiver<GuestCommand>) {
        while let Some(command) = commands.recv().await {
            let params = command.params();
            let session = command.session_id.as_deref().unwrap_or_default();
            let meaning = self.client.worlds.borrow().meaning(session, &command.method, &params);
            match self.admit(&command.method, &params, &meaning).await {
                Ok(()) => self.send(command, params, meaning).await,
                Err(Failure { message, .. }) => {
                    self.client.guest.deliver(command.refused(&format!("Reenact: {message}")))
                }
            }
        }
    }

    async fn admit(&mut self, method: &str, params: &Value, meaning: &Meaning) -> Result<()> {
        let session = &self.client.call.session;
        let before = session.timeline.last();
        let is_input = method.starts_with("Input.");
        let continues = is_input && self.filling.take().is_some_and(|at| at.elapsed() < SAME_ACTION);
        match meaning {
            // A key or a button must not be left down.
            Meaning::Ends => return Ok(()),
            Meaning::Acts | Meaning::Fills | Meaning::Script(_) if !continues => {
                session.control.admit(&describe(method, params)).await?;
            }
            // Even a look waits for a person, so that the client finds its target in the page as they leave it.
            _ => drop(session.control.subscribe().wait_for(|state| state.person.is_none()).await),
        }
        if *meaning == Meaning::Fills {
            self.filling = Some(Instant::now());
        }
        // Input is aimed at a point or at the focus, and there is no telling what is there now.
        let was_held = is_input && session.timeline.last() != before;
        let by_hand =
            |entry: &crate::timeline::TimelineEntry| entry.actor == Actor::Human && entry.annotation.is_none();
        if was_held && session.timeline.after(before).iter().any(by_hand) {
            let message = "a person changed the page while this input was held, so it was not sent";
            return Err(Failure::new("taken_over", message, "Find the element again."));
        }
        Ok(())
    }

    async fn send(&mut self, command: GuestCommand, params: Value, meaning: Meaning) {
        let client = self.client.clone();
        let typing = types(&command.method, &params);
        if !typing {
            client.learn_typed().await;
        }
        if meaning == Meaning::Reads && command.method != RESIZE {
            client.guest.forward(&command);
            if awaits_stillness(&params)
                && let Some(tab) = client.guest.tab(command.session_id.as_deref())
            {
                client.watching.expect_click(tab);
            }
            return;
        }
        let tab = client.guest.tab(command.session_id.as_deref());
        let tab = tab.or_else(|| client.executor.context().page_of_target(params["targetId"].as_str()?));
        if let Some(tab) = tab.as_ref().filter(|_| command.method != RESIZE) {
            client.call.session.endpoint.tabs.driven(tab.target_id(), client.driver);
        }
        if typing && !client.executor.is_capturing() {
            client.typed_in.set(tab.clone());
        }
        match meaning {
            Meaning::Script(code) if code != self.noted => {
                client.executor.flush().await;
                client.note(
                    tab.as_ref(),
                    Action::Note { text: code.clone() },
                    format!("Ran a script in the page: {code}"),
                );
                self.noted = code;
            }
            Meaning::Script(_) => {}
            _ => self.noted.clear(),
        }
        let captured = client.watching.client_call(&command.method, &params, tab.as_ref().map(Page::target_id)).await;
        let opening = (command.method == "Target.createTarget").then(|| client.call.session.endpoint.tabs.opening());
        let reply = client.guest.ask(&command);
        // The next command cannot wait for this reply: it may be the one that answers the dialog which this opens.
        spawn_local(async move {
            let reply = reply.await;
            if let Some(opened) = reply.content()["targetId"].as_str().filter(|_| opening.is_some()) {
                client.call.session.endpoint.tabs.driven(opened, client.driver);
                let _ = client.executor.context().adopt(opened).await;
            }
            drop(opening);
            captured.done().await;
            if let Some(tab) = tab.filter(|_| command.method == RESIZE && reply.error.is_none()) {
                client.follow_resize(&tab, &params).await;
            }
            client.guest.deliver(reply);
        });
    }
}

impl Client {
    /// A password from before a recording began must stay hidden if the page shows it later.
    pub async fn learn_typed(&self) {
        if let Some(tab) = self.typed_in.take() {
            self.executor.hide_focused_secret(&tab).await;
        }
    }

    fn note(&self, tab: Option<&Page>, action: Action, narration: String) {
        let step = Step::new(Actor::Agent, action, narration);
        if let Some(tab) = tab {
            tab.context().make_current(tab);
        }
        self.executor.note(step, Seen::default());
    }

    /// Frames are measured, masked and replayed by the size that we know of.
    async fn follow_resize(&self, tab: &Page, params: &Value) {
        let old = tab.viewport();
        let side = |name, old| {
            params[name].as_u64().and_then(|side| side.try_into().ok()).filter(|side| *side > 0).unwrap_or(old)
        };
        let viewport = Viewport {
            width: side("width", old.width),
            height: side("height", old.height),
            scale: params["deviceScaleFactor"].as_f64().filter(|scale| *scale > 0.0).unwrap_or(1.0),
            mobile: params["mobile"] == true,
            ..old
        };
        self.resized.set(true);
        if viewport != old {
            tab.assume_viewport(viewport);
            self.executor.flush().await;
            let narration = format!("Set the viewport to {}x{}", viewport.width, viewport.height);
            self.note(Some(tab), Action::SetViewport { viewport }, narration);
        }
    }
}
