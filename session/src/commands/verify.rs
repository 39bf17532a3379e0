use std::path::{Path, PathBuf};

use rayon::prelude::*;
use reenact_bundle_format::{Exit, Failure, Manifest};
use reenact_report::words::count;
use reenact_verifier::{Attested, Bundle, Signer, Trust, VerifyError, find_bundles};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::{Caller, Reply, Result};

/// Check that bundles are intact, and signed by someone you trust
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Verify {
    /// Zip files, unpacked bundles, or folders of bundles
    #[arg(required = true, value_name = "BUNDLE")]
    pub bundles: Vec<PathBuf>,
    /// Require a timestamp from an authority whose root certificate is in this file
    #[arg(long, value_name = "FILE")]
    pub tsa_ca: Option<PathBuf>,
}

impl Run for Verify {
    async fn run(self, caller: &Caller) -> Result<Reply> {
        let trust = trust(caller, self.tsa_ca.as_deref())?;
        let paths = find_bundles(self.bundles.iter().map(|path| caller.path(path)))?;
        let verdicts: Vec<_> =
            paths.par_iter().map(|path| Verdict::new(path, Bundle::open(path, &trust).as_ref())).collect();
        let mut text: Vec<_> = verdicts.iter().map(Verdict::to_string).collect();
        let failures: Vec<_> = verdicts.iter().filter_map(|verdict| verdict.failure.as_ref()).collect();
        let mut failure = failures.iter().copied().min_by_key(|failure| failure.exit as u8).cloned();
        if verdicts.len() > 1 {
            text.push(format!(
                "{} of {} bundles are intact and trusted",
                verdicts.len() - failures.len(),
                verdicts.len()
            ));
        }
        if let Some(gravest) = failure.as_mut().filter(|_| failures.len() > 1) {
            gravest.message = format!("{} bundles did not pass; for one, {gravest}", failures.len());
        }
        Ok(Reply::new(text.join("\n")).with("bundles", verdicts).failed(failure))
    }
}

/// The caller's trust, with the timestamp authorities of `--tsa-ca`.
pub(super) fn trust(caller: &Caller, tsa_ca: Option<&Path>) -> Result<Trust> {
    let mut trust = caller.trust()?;
    if let Some(path) = tsa_ca {
        trust.add_authorities(&caller.path(path))?;
    }
    Ok(trust)
}

#[derive(Serialize)]
pub(super) struct Verdict {
    path: String,
    intact: bool,
    trusted: bool,
    problems: Vec<String>,
    /// Nothing that a bundle says is repeated unless it is intact.
    #[serde(flatten)]
    facts: Option<Facts>,
    #[serde(skip)]
    pub failure: Option<Failure>,
}

#[derive(Serialize)]
struct Facts {
    digest: String,
    complete: bool,
    signer: Signer,
    attestations: Vec<Attested>,
    manifest: Manifest,
}

impl Verdict {
    pub fn new(path: &Path, opened: Result<&Bundle, &VerifyError>) -> Self {
        let doubt = opened.ok().and_then(|bundle| bundle.require_trusted().err());
        let error = opened.err().or(doubt.as_ref());
        let problems = match error {
            Some(VerifyError::NotIntact { problems, .. }) => problems.iter().map(ToString::to_string).collect(),
            Some(VerifyError::Untrusted { doubts, .. }) => doubts.clone(),
            other => other.iter().map(ToString::to_string).collect(),
        };
        let facts = opened.ok().map(|bundle| Facts {
            digest: bundle.digest().into(),
            complete: bundle.manifest().complete,
            signer: bundle.signer().clone(),
            attestations: bundle.attestations().to_vec(),
            manifest: bundle.manifest().clone(),
        });
        let (path, failure) = (path.display().to_string(), error.map(Failure::of));
        Self { path, intact: opened.is_ok(), trusted: error.is_none(), problems, facts, failure }
    }
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let verdict = match self.failure.as_ref().map(|failure| failure.exit) {
            None => "intact and trusted",
            Some(Exit::Untrusted) => "intact, but NOT TRUSTED",
            Some(Exit::Failed) => "NOT INTACT",
            Some(Exit::Usage) => "NOT CHECKED",
        };
        write!(f, "{}: {verdict}", self.path)?;
        let Some(Facts { digest, signer, attestations, manifest, .. }) = &self.facts else {
            return self.problems.iter().try_for_each(|problem| write!(f, "\n  {problem}"));
        };
        let Manifest { name, operator, steps, started_at, .. } = manifest;
        write!(
            f,
            "\n  {name:?}, {} by {operator:?}, begun {started_at:.0} by the signer's clock",
            count(*steps, "step")
        )?;
        if !manifest.complete {
            let recovered = if manifest.recovered { ", and was recovered from its journal" } else { "" };
            write!(f, "\n  It is incomplete: it was cut short{recovered}.")?;
        }
        write!(f, "\n  Digest {digest}\n  Signed by {signer}, {}.", signer.standing)?;
        attestations.iter().try_for_each(|attested| write!(f, "\n  {attested}"))
    }
}
