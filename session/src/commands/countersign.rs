use std::path::PathBuf;

use reenact_verifier::Bundle;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::{Caller, Reply, Result};

/// Add a reviewer's signed sign-off to a bundle
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Countersign {
    /// The bundle
    pub bundle: PathBuf,
    /// What the reviewer states
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub note: String,
    /// Where to write the result [default: in place]
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

impl Run for Countersign {
    async fn run(self, caller: &Caller) -> Result<Reply> {
        let author = caller.author()?;
        let bundle = Bundle::open(&caller.path(&self.bundle), &caller.trust()?)?;
        let notices = bundle.require_trusted().err().iter().map(ToString::to_string).collect();
        let output = caller.path(self.output.as_ref().unwrap_or(&self.bundle));
        let attestation = bundle.countersign(&self.note, &author, &output)?;
        let reply = Reply { notices, ..Reply::new(format!("Signed off {} as {}", output.display(), author.name)) };
        Ok(reply.with("path", output).with("attestation", attestation))
    }
}
