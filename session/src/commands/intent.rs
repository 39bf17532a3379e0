use reenact_bundle_format::{Action, Failure, Value};
use reenact_recorder::Request;
use reenact_replayer::by_intent::ByIntent;
use reenact_replayer::intent::Intent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::call::Call;
use crate::{Reply, Result, vault};

/// How much of the main content is returned, in characters.
const LONGEST_CONTENT: usize = 20_000;

/// Fill or click the element that serves a purpose. A weak match is refused
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Act {
    #[arg(long, value_name = "NAME")]
    pub intent: Intent,
    /// What to put in the field [default: the vault's entry for the page's origin]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub value: Option<String>,
}

impl Act {
    /// What to do to the element.
    fn action(&self) -> Result<Action> {
        let intent = self.intent;
        match (self.value.clone(), intent.takes_value()) {
            (Some(text), true) => Ok(Action::Fill { value: Value::Text(text) }),
            (None, _) => Ok(Action::click()),
            (Some(_), false) => Err(Failure::usage("usage", format!("{intent} takes no value"), "Leave out --value.")),
        }
    }
}

impl Run for Act {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        let action = self.action()?;
        if self.intent == Intent::MainContent {
            return FindBest { intent: self.intent }.in_session(call).await;
        }
        let target = ByIntent::new(self.intent, call.caller.cache()?);
        let reply = match vault::names_for(self.intent) {
            names @ [_, ..] if self.value.is_none() => call.fill_from_vault(&target, names).await?,
            _ => call.perform(Request { target: Some(&target), ..call.request(action) }).await?,
        };
        Ok(with_candidates(reply, &target))
    }
}

/// Say which element `act` would choose for a purpose, and do nothing to it
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct FindBest {
    #[arg(long, value_name = "NAME")]
    pub intent: Intent,
}

impl Run for FindBest {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        let (executor, target) = (call.executor().await?, ByIntent::new(self.intent, call.caller.cache()?));
        let Some(handle) = call.look(async |page| target.look(page, executor.gate()).await).await? else {
            return Ok(with_candidates(Reply::default().failed(target.refusal()), &target));
        };
        let name = call.session.refs.lock().add(handle.clone());
        let mut reply = with_candidates(Reply::default().with("ref", &name), &target);
        if let Some(Ok(matches)) = target.choice() {
            reply.text = format!("{name}  {}  (score {:.2})", matches[0].description, matches[0].score);
        }
        if self.intent == Intent::MainContent {
            let text = executor.gate().scrub(&call.look(async |_| handle.text(LONGEST_CONTENT).await).await?);
            reply.text += &format!("\n{text}");
            reply = reply.with("text", text);
        }
        Ok(reply)
    }
}

fn with_candidates(reply: Reply, target: &ByIntent) -> Reply {
    match target.choice() {
        Some(Ok(matches)) => {
            reply.with("score", matches[0].score).with("cached", matches[0].cached).with("candidates", matches)
        }
        Some(Err(refusal)) => reply.with("candidates", refusal.candidates),
        None => reply,
    }
}
