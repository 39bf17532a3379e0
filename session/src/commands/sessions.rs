use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::{Caller, Reply, Result, daemon};

/// List and manage sessions
#[derive(Clone, clap::Subcommand, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Sessions {
    /// List the sessions, each with its status
    List,
}

#[derive(Serialize)]
struct Row {
    name: String,
    status: &'static str,
}

impl Run for Sessions {
    async fn run(self, caller: &Caller) -> Result<Reply> {
        match self {
            Self::List => list(caller).await,
        }
    }
}

async fn list(caller: &Caller) -> Result<Reply> {
    let mut rows = Vec::new();
    for name in caller.home.session_names() {
        let running = daemon::is_running(&caller.home.session_folder(&name)?).await;
        rows.push(Row { name, status: if running { "running" } else { "stopped" } });
    }
    let width = rows.iter().map(|row| row.name.len()).max().unwrap_or_default();
    let lines = rows.iter().map(|Row { name, status }| format!("{name:width$}  {status}\n"));
    Ok(Reply::new(lines.collect::<String>()).with("sessions", rows))
}
