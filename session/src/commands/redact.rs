use std::io::{self, Write};
use std::path::PathBuf;

use reenact_bundle_format::attestation::{self, Attestation};
use reenact_bundle_format::{Failure, Record, layout};
use reenact_verifier::{Bundle, RedactionRequest, name_steps};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::{Caller, Reply, Result};

/// Write a copy of a bundle that withholds some steps, and still verifies
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Redact {
    /// The bundle
    pub bundle: PathBuf,
    /// A step whose frames, page content and values to withhold; repeat it, or give several as 2,3
    #[arg(long, required = true, value_name = "N", value_delimiter = ',')]
    pub step: Vec<u32>,
    /// Why, for whoever gets the copy
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub reason: String,
    /// Where to write the copy
    #[arg(long, value_name = "FILE")]
    pub output: PathBuf,
    /// Other text that must not remain, such as a name that a page showed; repeatable
    #[arg(long, value_name = "TEXT")]
    #[serde(default)]
    pub text: Vec<String>,
    /// A withheld value that may remain in other steps; repeatable
    #[arg(long, value_name = "TEXT")]
    #[serde(default)]
    pub allow: Vec<String>,
    /// Keep later frames that have no page text to search for the withheld values, such as the very last
    #[arg(long)]
    #[serde(default)]
    pub keep_unsearched: bool,
}

impl Run for Redact {
    async fn run(self, caller: &Caller) -> Result<Reply> {
        let (path, output) = (caller.path(&self.bundle), caller.path(&self.output));
        if output.canonicalize().is_ok_and(|output| path.canonicalize().is_ok_and(|path| output == path)) {
            let message = "the output is the bundle itself, whose withheld steps would be lost for good";
            return Err(Failure::usage("usage", message, "Give --output another file name."));
        }
        let author = caller.author()?;
        let bundle = Bundle::open(&path, &caller.trust()?)?;
        let plan = bundle.plan_redaction(&RedactionRequest {
            steps: self.step.into_iter().collect(),
            reason: self.reason,
            texts: self.text,
            allowed: self.allow,
            keep_unsearched: self.keep_unsearched,
        })?;
        let doubt = bundle.require_trusted().err().map(|error| error.to_string());
        let report = attestation::path(bundle.redact(&plan, &author, &output, write_report)?.number, layout::REPORT);

        let steps = &plan.redaction().steps;
        let mut text = format!("Withheld {} in {}", name_steps(steps), output.display());
        if !plan.neighbours.is_empty() {
            text += &format!("\nAlso withheld: frames and page content of {}", name_steps(&plan.neighbours));
        }
        text += &format!("\nIts report is {report}. Read it before you hand the copy on.");
        let reply = Reply::new(text)
            .with("path", output)
            .with("report", report)
            .with("steps", steps)
            .with("neighbours", &plan.neighbours);
        Ok(Reply { notices: plan.notices.into_iter().chain(doubt).collect(), ..reply })
    }
}

/// The report of `bundle` as it will be once `latest` is added.
fn write_report(bundle: &Bundle, latest: &Attestation, out: &mut dyn Write) -> io::Result<()> {
    let attestations = bundle.attestations().iter().map(|it| &it.attestation).chain([latest]);
    let options = reenact_report::Options::after(attestations, "../..");
    let records = bundle.records().map(|record| {
        let Record { entry, step } = record.map_err(io::Error::other)?;
        Ok(Record { step: step.filter(|_| !options.withheld.contains(&entry.files.step)), entry })
    });
    reenact_report::write(out, bundle.manifest(), records, &options)
}
