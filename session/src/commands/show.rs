use std::path::PathBuf;

use reenact_bundle_format::{Failure, Outcome, Record, shorten};
use reenact_report::words;
use reenact_verifier::Bundle;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Run;
use super::verify::{Verdict, trust};
use crate::{Caller, Reply, Result};

/// Verify a bundle and print its timeline
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Show {
    /// A zip file or an unpacked bundle
    pub bundle: PathBuf,
    /// Also open its report in the default browser, if the bundle is trusted
    #[arg(long)]
    #[serde(default)]
    pub open: bool,
    /// Require a timestamp from an authority whose root certificate is in this file
    #[arg(long, value_name = "FILE")]
    pub tsa_ca: Option<PathBuf>,
}

impl Run for Show {
    async fn run(self, caller: &Caller) -> Result<Reply> {
        let bundle = Bundle::open(&caller.path(&self.bundle), &trust(caller, self.tsa_ca.as_deref())?)?;
        let verdict = Verdict::new(bundle.path(), Ok(&bundle));
        let mut lines = vec![verdict.to_string()];
        lines.extend(bundle.manifest().goal.iter().map(|goal| format!("  Goal: {goal:?}")));
        lines.extend(bundle.manifest().labels.iter().map(|(name, value)| format!("  Label {name:?}: {value:?}")));
        lines.push(String::new());
        let mut entries = Vec::new();
        for record in bundle.records() {
            let Record { entry, step } = record?;
            let narration = step.as_ref().map_or("(withheld)", |step| &step.narration);
            let mark = match entry.outcome {
                Outcome::Ok => "",
                Outcome::Healed => " [healed]",
                Outcome::Failed => " [failed]",
            };
            let (time, actor) = (entry.at.strftime("%H:%M:%SZ"), words::actor(&entry.actor));
            lines.push(format!("{:>4}  {time}  {actor:<6}  {}{mark}", entry.number, shorten(narration, 200)));
            entries.push(json!({
                "number": entry.number, "at": entry.at, "actor": entry.actor, "kind": entry.kind,
                "outcome": entry.outcome, "narration": narration, "withheld": step.is_none(),
                "url": step.as_ref().map(|step| &step.url_after),
            }));
        }
        let mut reply = Reply::new(lines.join("\n")).with("bundle", &verdict).with("entries", entries);
        // A report is a page with a script, which only its signer vouches for.
        if self.open && verdict.failure.is_none() {
            reply = open_report(caller, &bundle, reply)?;
        }
        Ok(reply.failed(verdict.failure))
    }
}

fn open_report(caller: &Caller, bundle: &Bundle, mut reply: Reply) -> Result<Reply> {
    // One folder serves every bundle in turn, so that copies of evidence do not pile up.
    let folder = caller.home.path().join("shown");
    if folder.exists() {
        std::fs::remove_dir_all(&folder).map_err(|error| Failure::writing(&folder, error))?;
    }
    let report = bundle.unpack_report(&folder)?;
    reply.text += &format!("\n\nReport: {}", report.display());
    if let Err(error) = open::that_detached(&report) {
        reply.notices.push(format!("No browser could be started ({error}). Open the report yourself."));
    }
    Ok(reply.with("report", report))
}
