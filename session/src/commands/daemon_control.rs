use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::call::Call;
use crate::daemon::{self, Greeting};
use crate::{Caller, Reply, Result};

#[derive(Clone, Copy, clap::ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    /// Start it and its browser. Any command does this by itself
    Start,
    /// Seal any open recording, and end the browser and the daemon
    Stop,
    /// Say whether it is running, without starting it
    Health,
    /// Be the daemon
    #[value(hide = true)]
    #[schemars(skip)]
    Serve,
}

/// Start, stop or check the session's daemon
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Daemon {
    pub operation: Operation,
}

impl Run for Daemon {
    async fn run(self, caller: &Caller) -> Result<Reply> {
        match self.operation {
            Operation::Serve => daemon::serve(caller).await.map(|()| Reply::default()),
            Operation::Start => daemon::send(caller, self.into()).await,
            Operation::Stop => daemon::stop(caller).await.map(not_running),
            Operation::Health => {
                Ok(daemon::health(caller).await?.map_or_else(|| not_running(Reply::new("Not running")), running))
            }
        }
    }

    async fn in_session(self, call: &Call) -> Result<Reply> {
        call.executor().await?.context().current().await?;
        Ok(running(Greeting::of(&call.session)))
    }
}

fn running(Greeting { pid, version, browser_pid, recording }: Greeting) -> Reply {
    let doing = if recording { ", and recording" } else { "" };
    let reply = Reply::new(format!("Running, with process id {pid}{doing}")).with("running", true).with("pid", pid);
    reply.with("version", version).with("browser_pid", browser_pid).with("recording", recording)
}

fn not_running(reply: Reply) -> Reply {
    reply.with("running", false).with("pid", ())
}
