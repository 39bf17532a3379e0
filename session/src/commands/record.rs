use std::path::PathBuf;

use reenact_bundle_format::Failure;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::call::Call;
use crate::{Caller, Reply, Result, daemon, tsa};

/// Start recording what is done in this session
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct RecordStart {
    #[arg(long, default_value_t = unnamed())]
    #[serde(default = "unnamed")]
    pub name: String,
    /// A label for the report, such as control=CC6.2
    #[arg(long = "label", value_name = "NAME=VALUE")]
    #[serde(default)]
    pub labels: Vec<String>,
}

fn unnamed() -> String {
    "recording".into()
}

impl Run for RecordStart {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        let labels = self.labels.iter().map(|label| super::name_and_value("--label", label)).collect::<Result<_>>()?;
        let id = call.start_recording(&self.name, labels).await?;
        Ok(Reply::new(format!("Recording \"{}\"", self.name)).with("id", id).with("name", self.name))
    }
}

/// Seal the recording into a signed bundle
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct RecordStop {
    /// Where to put it [default: in the session's folder]
    #[arg(long, short, value_name = "FILE.zip")]
    pub output: Option<PathBuf>,
    /// Add an RFC 3161 timestamp from this authority
    #[arg(long, env = "REENACT_TSA", hide_env_values = true, value_name = "URL", value_parser = tsa::parse_url)]
    pub tsa: Option<String>,
}

impl Run for RecordStop {
    async fn run(mut self, caller: &Caller) -> Result<Reply> {
        let authority = self.tsa.take();
        let reply = daemon::send(caller, self.into()).await?;
        let sealed = reply.fields.get("path").and_then(|path| path.as_str()).map(PathBuf::from);
        let Some((url, path)) = authority.zip(sealed) else { return Ok(reply) };
        Ok(match tsa::timestamp(caller, &path, &url).await {
            Ok(at) => Reply { text: format!("{}, timestamped {at:.0}", reply.text), ..reply }.with("timestamp", at),
            Err(failure) => reply.failed(failure),
        })
    }

    async fn in_session(self, call: &Call) -> Result<Reply> {
        let idle = || {
            Failure::new(
                "not_recording",
                "nothing is being recorded",
                "Start with `record-start`, or see `recordings`.",
            )
        };
        let sealed = call.stop_recording(self.output.as_deref()).await?.ok_or_else(idle)?;
        let note = if sealed.complete { "" } else { ", marked incomplete" };
        let text = format!("Sealed {} steps into {}{note}", sealed.steps, sealed.path.display());
        let reply = Reply::new(text).with("id", sealed.id).with("path", sealed.path).with("steps", sealed.steps);
        Ok(reply.with("digest", sealed.digest).with("complete", sealed.complete))
    }
}
