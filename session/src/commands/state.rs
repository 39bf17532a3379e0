use std::path::PathBuf;

use reenact_browser::StorageState;
use reenact_bundle_format::{Action, Failure};
use reenact_recorder::Request;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::call::Call;
use crate::states::{self, States};
use crate::{Caller, Reply, Result};

/// Save the session's cookies and storage, encrypted, for any session to restore
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct SaveState {
    pub name: String,
}

impl Run for SaveState {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        crate::home::require_plain(&self.name, "state")?;
        let (state, left_out) = call.look(async |page| page.context().save_state().await).await?;
        // An empty state is a slip when it would take the place of a login, as after `daemon stop`.
        let states = States::of(&call.caller);
        if state.cookies.is_empty() && state.origins.is_empty() && states.load(&self.name).is_ok() {
            let message = format!("this session has visited no site, so the state \"{}\" was not replaced", self.name);
            return Err(Failure::new("nothing_to_save", message, "Check --session, or run `state delete` first."));
        }
        let mut reply = save(&states, &self.name, &state)?;
        reply.notices.extend(left_out.iter().map(|what| format!("Left out, as they cannot be copied: {what}.")));
        Ok(reply)
    }
}

fn save(states: &States, name: &str, state: &StorageState) -> Result<Reply> {
    let verb = if states.save(name, state)? { "Replaced" } else { "Saved" };
    let (cookies, origins) = (state.cookies.len(), state.origins.len());
    let reply = Reply::new(format!("{verb} the state \"{name}\" (cookies: {cookies}, origins: {origins})"));
    Ok(reply.with("name", name).with("cookies", cookies).with("origins", origins))
}

/// Give the session a saved state's cookies and storage. An open page sees them when it is next loaded
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct RestoreState {
    pub name: String,
}

impl Run for RestoreState {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        let state = States::of(&call.caller).load(&self.name)?;
        call.perform(Request { state: Some(&state), ..call.request(Action::RestoreState { name: self.name }) }).await
    }
}

/// List, delete and convert saved states
#[derive(Clone, clap::Subcommand, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// List the saved states
    List,
    /// Delete a saved state
    Delete { name: String },
    /// Write a saved state as Playwright's storageState file, which is not encrypted
    Export {
        name: String,
        #[arg(long, short, value_name = "FILE.json")]
        output: PathBuf,
    },
    /// Save Playwright's storageState file as a state
    Import { name: String, file: PathBuf },
}

impl Run for State {
    async fn run(self, caller: &Caller) -> Result<Reply> {
        let states = States::of(caller);
        match self {
            Self::List => {
                let listed = states.list();
                let lines =
                    listed.iter().map(|saved| format!("{}  {}\n", saved.saved_at.strftime("%F %TZ"), saved.name));
                let text = if listed.is_empty() { "No saved states".into() } else { lines.collect::<String>() };
                Ok(Reply::new(text).with("states", listed))
            }
            Self::Delete { name } => states.delete(&name).map(|()| Reply::new(format!("Deleted the state \"{name}\""))),
            Self::Export { name, output } => {
                let path = caller.path(output);
                let left_out = states::write_playwright(states.load(&name)?, &path)?;
                let mut reply = Reply::new(format!("Wrote {}. Whoever has it is signed in.", path.display()));
                reply
                    .notices
                    .extend(left_out.then(|| "The file has no place for sessionStorage, which was left out.".into()));
                Ok(reply.with("path", path))
            }
            Self::Import { name, file } => save(&states, &name, &states::read_playwright(&caller.path(file))?),
        }
    }
}
