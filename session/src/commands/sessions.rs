use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Run;
use crate::call::Call;
use crate::scripts::registry;
use crate::{Caller, Reply, Result, daemon};

/// List and manage sessions
#[derive(Clone, clap::Subcommand, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Sessions {
    /// Make a script session, with a `state` and a current tab of its own, and print its number
    New {
        /// The session whose browser it shares [default: default, or --session]
        #[arg(long, value_name = "NAME")]
        join: Option<String>,
    },
    /// List the script sessions with their state keys, and the named sessions with their status
    List,
    /// Clear a script session's state and listeners, and reconnect it
    Reset { id: u32 },
    /// Delete a script session. Its tabs stay open
    Delete { id: u32 },
}

#[derive(Serialize)]
struct Row {
    name: String,
    status: &'static str,
}

impl Run for Sessions {
    async fn run(self, caller: &Caller) -> Result<Reply> {
        match self {
            Self::New { join } => {
                let id = registry::create(&caller.home, join.as_deref().unwrap_or(caller.session_name()))?;
                Ok(Reply::new(id.to_string()).with("id", id))
            }
            Self::List => list(caller).await,
            Self::Reset { id } | Self::Delete { id } => {
                let found = registry::find(&caller.home, &id.to_string())?;
                let (_, joined) = found.ok_or_else(|| registry::unknown(&id.to_string()))?;
                let deleting = matches!(self, Self::Delete { .. });
                daemon::send_if_running(&caller.in_session(&joined), self.into()).await?;
                if deleting {
                    registry::delete(&caller.home, id)?;
                }
                Ok(Reply::new(format!("Session {id} is {}", if deleting { "deleted" } else { "reset" })).with("id", id))
            }
        }
    }

    async fn in_session(self, call: &Call) -> Result<Reply> {
        if let Self::Reset { id } | Self::Delete { id } = self {
            call.end_script(id);
        }
        Ok(Reply::default().with("keys", call.session.scripts.keys()))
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
    let scripts = script_rows(caller).await?;
    let text = format!("{}{}", script_table(&scripts), lines.collect::<String>());
    let all: Vec<_> = scripts.iter().map(|row| json!(row)).chain(rows.iter().map(|row| json!(row))).collect();
    Ok(Reply::new(text).with("sessions", all))
}

#[derive(Serialize)]
struct ScriptRow {
    id: u32,
    name: String,
    joined: String,
    state_keys: Vec<String>,
}

async fn script_rows(caller: &Caller) -> Result<Vec<ScriptRow>> {
    let mut rows = Vec::new();
    for (id, joined) in registry::list(&caller.home) {
        let reply = daemon::send_if_running(&caller.in_session(&joined), Sessions::List.into()).await?;
        let keys = reply.unwrap_or_default().to_json()["keys"][id.to_string()].take();
        rows.push(ScriptRow {
            id,
            name: id.to_string(),
            joined,
            state_keys: serde_json::from_value(keys).unwrap_or_default(),
        });
    }
    Ok(rows)
}

fn script_table(rows: &[ScriptRow]) -> String {
    let line = |ScriptRow { id, joined, state_keys, .. }: &ScriptRow| {
        let keys = if state_keys.is_empty() { "-".into() } else { state_keys.join(", ") };
        let joined = if joined == "default" { String::new() } else { format!("  (in {joined})") };
        format!("{id:<3} {keys}{joined}\n")
    };
    let lines: String = rows.iter().map(line).collect();
    if rows.is_empty() { lines } else { format!("ID  State Keys\n--------------\n{lines}\n") }
}
