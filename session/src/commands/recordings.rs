use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::{Caller, Reply, Result};

/// List this session's sealed recordings
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Recordings {}

impl Run for Recordings {
    async fn run(self, caller: &Caller) -> Result<Reply> {
        let listed = crate::recordings::list(&caller.session_folder()?);
        let lines = listed.iter().map(|recording| {
            let note = if recording.complete { "" } else { " (incomplete)" };
            format!("{}  \"{}\"{note}  {}\n", recording.id, recording.name, recording.path.display())
        });
        Ok(Reply::new(lines.collect::<String>()).with("recordings", listed))
    }
}
