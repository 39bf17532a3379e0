use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::call::Call;
use crate::{Reply, Result};

fn with_state(reply: Reply, call: &Call) -> Result<Reply> {
    let state = call.session.control.state();
    Ok(reply.with("paused", state.paused).with("person", state.person.map(|person| person.name)))
}

/// Hold the agent before its next action
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Pause {}

impl Run for Pause {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        call.session.control.pause();
        with_state(Reply::new("The agent is paused"), call)
    }
}

/// Let the agent go on, after a pause or a takeover
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Resume {}

impl Run for Resume {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        ReleaseControl {}.in_session(call).await
    }
}

/// Let the agent do one action, and then pause
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Step {}

impl Run for Step {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        call.session.control.step()?;
        with_state(Reply::new("One action may go ahead"), call)
    }
}

/// Refuse the agent's next action
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Abort {}

impl Run for Abort {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        let coming = || "The next action will be aborted, unless `resume` comes first".into();
        let aborted = call.session.control.abort();
        with_state(Reply::new(aborted.map_or_else(coming, |what| format!("Aborted: {what}"))), call)
    }
}

/// Hold the agent, and give the page to a person in the viewer or in the browser's window
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Takeover {}

impl Run for Takeover {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        call.take_control(None).await?;
        with_state(Reply::new("A person has control, until `release-control`. `view` opens the viewer"), call)
    }
}

/// Hand the page back to the agent, with what the person did and a fresh snapshot
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct ReleaseControl {}

impl Run for ReleaseControl {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        with_state(call.release_control(None).await?, call)
    }
}
