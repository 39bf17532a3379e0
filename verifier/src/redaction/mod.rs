//! Works out what must go when steps are withheld, and refuses if what they held would stay elsewhere.
//!
//! A page is seen from both sides: in the frame after one step, and in the frame and outline before the next.
//! Those go together. Then all that remains is searched for the withheld steps' values.

mod moments;
mod search;
mod terms;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use reenact_bundle_format::attestation::{Attestation, Redaction, Statement};
use reenact_bundle_format::{Diagnostic, Exit, layout};

use self::search::{Findings, Place};
use crate::chain::name_steps;
use crate::{AmendError, Author, Bundle, VerifyError};

/// How often the steps to suggest are searched again for values of their own.
const SUGGESTION_ROUNDS: usize = 8;

#[derive(Debug, Clone, Default)]
pub struct RedactionRequest {
    pub steps: BTreeSet<u32>,
    pub reason: String,
    /// More text that must not remain, such as a name that a page showed.
    pub texts: Vec<String>,
    /// Values that may remain in other steps.
    pub allowed: Vec<String>,
    /// Keeps later frames that have no page outline to search, which the last one never has.
    pub keep_unsearched: bool,
}

/// A redaction that leaves none of the withheld values behind.
#[derive(Debug, Clone)]
pub struct RedactionPlan {
    redaction: Redaction,
    /// Other steps that lose a frame, an outline or an attachment.
    pub neighbours: Vec<u32>,
    /// What the redactor should look at before handing the bundle on.
    pub notices: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum RedactError {
    #[error(transparent)]
    Verify(#[from] VerifyError),
    #[error("there is no step {step}: the bundle has {count}")]
    NoSuchStep { step: u32, count: usize },
    #[error("nothing is left to withhold in {}", name_steps(.0))]
    AlreadyWithheld(BTreeSet<u32>),
    #[error("nothing was written, because withheld content would remain: {}", places.join("; "))]
    Remains { places: Vec<String>, hint: String },
}

impl Diagnostic for RedactError {
    fn code(&self) -> &'static str {
        match self {
            Self::Verify(error) => error.code(),
            Self::NoSuchStep { .. } | Self::AlreadyWithheld(_) => "no_such_step",
            Self::Remains { .. } => "value_remains",
        }
    }

    fn hint(&self) -> String {
        match self {
            Self::Verify(error) => error.hint(),
            Self::NoSuchStep { .. } | Self::AlreadyWithheld(_) => "`reenact show BUNDLE` lists the steps.".into(),
            Self::Remains { hint, .. } => hint.clone(),
        }
    }

    fn exit(&self) -> Exit {
        match self {
            Self::Verify(error) => error.exit(),
            Self::NoSuchStep { .. } | Self::AlreadyWithheld(_) => Exit::Usage,
            Self::Remains { .. } => Exit::Failed,
        }
    }
}

impl RedactionPlan {
    pub fn redaction(&self) -> &Redaction {
        &self.redaction
    }
}

impl Bundle {
    pub fn plan_redaction(&self, request: &RedactionRequest) -> Result<RedactionPlan, RedactError> {
        let count = self.entries().len();
        if let Some(&step) = request.steps.iter().find(|step| !(1..=count).contains(&(**step as usize))) {
            return Err(RedactError::NoSuchStep { step, count });
        }
        let is_there = |step: &u32| !self.is_withheld(&self.entries()[*step as usize - 1].files.step);
        let steps: BTreeSet<_> = request.steps.iter().copied().filter(is_there).collect();
        if steps.is_empty() {
            return Err(RedactError::AlreadyWithheld(request.steps.clone()));
        }
        let findings = search::examine(self, &steps, request)?;
        if !findings.leaks.is_empty() {
            let places = findings.leaks.iter().map(|(place, text)| format!("{place} still has {text:?}")).collect();
            return Err(RedactError::Remains { places, hint: self.suggest(steps, findings, request)? });
        }

        let Findings { files, notices, .. } = findings;
        let others = self.entries().iter().filter(|entry| !steps.contains(&entry.number));
        let neighbours = others.filter(|entry| entry.files.iter().any(|file| files.contains(file)));
        let neighbours = neighbours.map(|entry| entry.number).collect();
        let reports = self.listing.present().map(|(name, _)| name).filter(|name| name.ends_with(layout::REPORT));
        let files = files.into_iter().chain(reports).map(str::to_owned).collect();
        let redaction = Redaction { reason: request.reason.clone(), steps: steps.into_iter().collect(), files };
        Ok(RedactionPlan { redaction, neighbours, notices })
    }

    /// Steps that are added bring values of their own, so this searches again until it has a set that will do.
    fn suggest<'a>(
        &'a self,
        mut steps: BTreeSet<u32>,
        mut findings: Findings<'a>,
        request: &RedactionRequest,
    ) -> Result<String, VerifyError> {
        const OR_ALLOW: &str = "If the text may be seen there, pass --allow TEXT.";
        if findings.leaks.contains_key(&Place::Reason) {
            return Ok(format!("Word the reason without it. {OR_ALLOW}"));
        }
        if findings.leaks.keys().any(|place| place.step().is_none()) {
            return Ok(format!("Only steps can be withheld, so keep this bundle back and record again. {OR_ALLOW}"));
        }
        for _ in 0..SUGGESTION_ROUNDS {
            let before = steps.len();
            steps.extend(findings.leaks.keys().filter_map(Place::step));
            if steps.len() == before {
                break;
            }
            findings = search::examine(self, &steps, request)?;
        }
        let flags: Vec<_> = steps.iter().map(|step| format!("--step {step}")).collect();
        Ok(format!("Withhold those too: {}. {OR_ALLOW}", flags.join(" ")))
    }

    /// Writes the redacted bundle to `output`. `report` writes the report that replaces the original, given this
    /// bundle and the new attestation.
    pub fn redact(
        self,
        plan: &RedactionPlan,
        author: &Author,
        output: &Path,
        report: impl FnOnce(&Self, &Attestation, &mut dyn Write) -> io::Result<()>,
    ) -> Result<Attestation, AmendError> {
        let mut draft = self.draft(Statement::Redaction(plan.redaction.clone()), author, output)?;
        let attestation = draft.attestation.clone();
        draft.add(layout::REPORT, |out| report(&self, &attestation, out))?;
        draft.sign(self)
    }
}
