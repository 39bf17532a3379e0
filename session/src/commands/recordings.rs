use std::path::{Path, PathBuf};

use reenact_bundle_format::{Failure, fs};
use reenact_verifier::Bundle;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use super::show::Show;
use crate::call::Call;
use crate::recordings::{self, Listed};
use crate::{Caller, Reply, Result, daemon};

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    /// List those that are sealed, oldest first
    #[default]
    List,
    /// Verify one and print its timeline
    Show,
    /// Copy its bundle to --output
    Export,
    /// Throw away one that is open, or forget one that is sealed
    Discard,
}

/// List, show, export or discard this session's recordings
#[derive(Clone, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Recordings {
    #[arg(value_enum, default_value_t)]
    pub operation: Operation,
    /// The recording's id, or its name if no other has that
    #[arg(required_if_eq_any = [("operation", "show"), ("operation", "export"), ("operation", "discard")])]
    pub id: Option<String>,
    #[arg(long, short, value_name = "FILE.zip", required_if_eq("operation", "export"))]
    pub output: Option<PathBuf>,
}

impl Run for Recordings {
    async fn run(self, caller: &Caller) -> Result<Reply> {
        let news = daemon::recover_if_stopped(caller).await?;
        let mut reply = self.operate(caller).await.unwrap_or_else(Reply::from);
        reply.notices.splice(..0, news);
        Ok(reply)
    }

    async fn in_session(self, call: &Call) -> Result<Reply> {
        let which = self.id.unwrap_or_default();
        // A name that a sealed recording has too must not cost the open one.
        let is_sealed = recordings::list(&call.session.folder).iter().any(|listed| listed.name == which);
        match if is_sealed { None } else { call.discard_recording(&which).await } {
            Some(id) => Ok(Reply::new(format!("Discarded the open recording {id}")).with("id", id)),
            None => discard(&call.session.folder, &which),
        }
    }
}

impl Recordings {
    async fn operate(self, caller: &Caller) -> Result<Reply> {
        let (session, which) = (caller.session_folder()?, self.id.clone().unwrap_or_default());
        match self.operation {
            Operation::List => Ok(list(&session)),
            Operation::Show => {
                Show { bundle: find(&session, &which)?.path, open: false, tsa_ca: None }.run(caller).await
            }
            Operation::Export => {
                let missing = || Failure::usage("usage", "the copy has nowhere to go", "Give --output FILE.zip.");
                export(caller, &find(&session, &which)?, &caller.path(self.output.ok_or_else(missing)?))
            }
            Operation::Discard => {
                daemon::send_if_running(caller, self.into()).await?.map_or_else(|| discard(&session, &which), Ok)
            }
        }
    }
}

fn list(session: &Path) -> Reply {
    let (listed, open, damaged) =
        (recordings::list(session), recordings::journals(session), recordings::damaged(session));
    let sealed = listed.iter().map(|recording| {
        let note = if recording.complete { "" } else { " (incomplete)" };
        let gone = if recording.path.exists() { "" } else { " (moved or deleted)" };
        format!("{}  \"{}\"{note}  {}{gone}\n", recording.id, recording.name, recording.path.display())
    });
    let text: String = sealed
        .chain(open.iter().map(|id| format!("{id}  (open)\n")))
        .chain(damaged.iter().map(|path| format!("(altered on disk, and not sealed)  {}\n", path.display())))
        .collect();
    let text = if text.is_empty() { "No recordings".into() } else { text };
    Reply::new(text).with("recordings", listed).with("open", open).with("damaged", damaged)
}

fn find(session: &Path, which: &str) -> Result<Listed> {
    let mut found = recordings::list(session);
    found.retain(|listed| listed.id == which || listed.name == which);
    let problem = match found.pop() {
        Some(only) if found.is_empty() => return Ok(only),
        Some(_) => format!("{} recordings are named {which:?}", found.len() + 1),
        None => format!("this session has no sealed recording {which:?}"),
    };
    Err(Failure::usage("no_such_recording", problem, "Give an id from `recordings`."))
}

fn export(caller: &Caller, listed: &Listed, output: &Path) -> Result<Reply> {
    if Bundle::open(&listed.path, &caller.trust()?)?.digest() != listed.digest {
        let message = format!("{} is no longer the recording {}", listed.path.display(), listed.id);
        return Err(Failure::new("replaced", message, "Another bundle was written to that path. Look for a copy."));
    }
    let copy = || {
        let mut file = fs::temporary_beside(output)?;
        std::io::copy(&mut std::fs::File::open(&listed.path)?, &mut file)?;
        file.persist(output).map_err(std::io::Error::from)
    };
    copy().map_err(|error| Failure::writing(output, error))?;
    Ok(Reply::new(format!("Wrote {}", output.display())).with("id", &listed.id).with("path", output))
}

fn discard(session: &Path, which: &str) -> Result<Reply> {
    let listed = find(session, which)?;
    let kept = if recordings::forget(session, &listed)? {
        String::new()
    } else {
        format!(". {} is left as it is", listed.path.display())
    };
    Ok(Reply::new(format!("Discarded {}{kept}", listed.id)).with("id", listed.id))
}
