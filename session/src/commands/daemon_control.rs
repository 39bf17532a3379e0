use reenact_bundle_format::Failure;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::call::Call;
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
        let operation = self.operation;
        let reply = match operation {
            Operation::Serve => return crate::daemon::serve(caller).await.map(|()| Reply::default()),
            Operation::Start => return crate::daemon::send(caller, self.into()).await,
            Operation::Stop | Operation::Health => crate::daemon::send_if_running(caller, self.into()).await?,
        };
        if let (Operation::Stop, Some(Reply { failure: None, .. })) = (operation, &reply) {
            let folder = caller.session_folder()?;
            crate::daemon::wait_until_gone(&folder).await.map_err(|error| Failure::reading(&folder, error))?;
        }
        Ok(reply.unwrap_or_else(|| Reply::new("Not running").with("running", false).with("pid", ())))
    }

    async fn in_session(self, call: &Call) -> Result<Reply> {
        match self.operation {
            Operation::Stop => {
                let sealed = call.stop_recording(None).await?;
                call.session.close().await;
                let note =
                    sealed.as_ref().map(|sealed| format!(". The open recording is in {}", sealed.path.display()));
                return Ok(Reply::new(format!("Stopped{}", note.unwrap_or_default()))
                    .with("running", false)
                    .with("sealed", sealed));
            }
            Operation::Start => drop(call.executor().await?.context().current().await?),
            Operation::Health | Operation::Serve => {}
        }
        let (pid, browser) =
            (std::process::id(), call.session.browser().await.and_then(|browser| browser.process_id()));
        Ok(Reply::new(format!("Running, with process id {pid}"))
            .with("running", true)
            .with("pid", pid)
            .with("browser_pid", browser))
    }
}
