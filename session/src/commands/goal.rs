use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::call::Call;
use crate::{Reply, Result};

/// Say what is being done, for the viewer and the evidence
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Goal {
    #[arg(required_unless_present = "clear")]
    pub text: Option<String>,
    /// Take the goal away
    #[arg(long, conflicts_with = "text")]
    #[serde(default)]
    pub clear: bool,
}

impl Run for Goal {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        let executor = call.executor().await?;
        executor.set_goal(self.text.filter(|_| !self.clear));
        let goal = executor.goal();
        Ok(Reply::new(goal.as_ref().map_or("The goal is cleared".into(), |goal| format!("Goal: {goal}")))
            .with("goal", goal))
    }
}
