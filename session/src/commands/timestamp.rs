use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::{Caller, Reply, Result, tsa};

/// Add an RFC 3161 timestamp over a bundle's signature, and over any sign-off or redaction so far
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Timestamp {
    /// The bundle
    pub bundle: PathBuf,
    /// The timestamp authority
    #[arg(long, env = "REENACT_TSA", hide_env_values = true, value_name = "URL", value_parser = tsa::parse_url)]
    pub tsa: String,
    /// Where to write the result [default: in place]
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

impl Run for Timestamp {
    async fn run(self, caller: &Caller) -> Result<Reply> {
        let output = caller.path(self.output.as_ref().unwrap_or(&self.bundle));
        let at = tsa::timestamp_into(caller, caller.path(&self.bundle), output.clone(), &self.tsa).await?;
        Ok(Reply::new(format!("Timestamped {} at {at:.0}", output.display())).with("path", output).with("at", at))
    }
}
