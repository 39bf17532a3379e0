use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::call::Call;
use crate::scripts::{self, Surroundings, registry};
use crate::{Caller, Reply, Result, daemon};

/// Run Playwright code in Node, with `page`, `context` and a lasting `state`
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Execute {
    /// JavaScript, in which `await` is allowed. What it logs, or its value if it is one expression, is printed
    #[arg(allow_hyphen_values = true)]
    code: String,
    #[arg(skip)]
    #[serde(default)]
    #[schemars(skip)]
    surroundings: Surroundings,
}

impl Execute {
    pub fn new(code: String) -> Self {
        Self { code, surroundings: Surroundings::default() }
    }
}

impl Run for Execute {
    async fn run(self, caller: &Caller) -> Result<Reply> {
        // A mistyped number would otherwise start a browser of its own.
        if caller.session_name().parse::<u32>().is_ok() && !caller.session_folder()?.exists() {
            return Err(registry::unknown(caller.session_name()));
        }
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            name.into_string().ok().zip(value.into_string().ok())
        };
        let environment = std::env::vars_os().filter_map(text).collect();
        let surroundings = Surroundings { playwright: scripts::playwright(caller).await?, environment };
        daemon::send(caller, Self { surroundings, ..self }.into()).await
    }

    async fn in_session(self, call: &Call) -> Result<Reply> {
        call.run_script(&self.code, &self.surroundings).await
    }
}
