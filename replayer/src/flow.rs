//! What a replay runs: a verified bundle or a Recorder file, as one sequence of cues.

use std::path::{Path, PathBuf};
use std::time::Duration;

use reenact_browser::{Identity, Selector};
use reenact_bundle_format::{Action, Entry, Failure, Kind, Outcome, SecretUse, Source, Step};
use reenact_verifier::{Bundle, Trust};

use crate::import;

pub struct Flow {
    pub path: PathBuf,
    pub name: String,
    pub(crate) content: Content,
}

pub(crate) enum Content {
    Bundle(Box<Bundle>),
    Recorder(Vec<Cue>),
}

/// What to do for one step of the input.
#[derive(Debug, Clone)]
pub(crate) enum Cue {
    Recorded(Box<Step>),
    Scripted(Box<Scripted>),
    /// Done as part of another step, as a key's release is.
    Merged,
    /// There is nothing to do again: a note, or an attempt that failed when it was recorded.
    Skipped(String),
}

/// A step of a Recorder file.
#[derive(Debug, Clone)]
pub(crate) struct Scripted {
    pub action: Action,
    pub target: Option<Selector>,
    /// The address of the tab that it is for, or none for the first tab.
    pub tab: Option<String>,
    pub timeout: Option<Duration>,
    pub navigates: bool,
    /// Where it must lead, if the file says.
    pub destination: Option<String>,
}

impl Flow {
    /// Reads a Recorder file, or verifies a bundle and requires that its signer is trusted.
    pub fn open(path: &Path, trust: &Trust) -> Result<Self, Failure> {
        if import::is_recorder_file(path) {
            let (name, cues) = import::read(path)?;
            return Ok(Self { path: path.into(), name, content: Content::Recorder(cues) });
        }
        let bundle = Bundle::open(path, trust)?;
        bundle.require_trusted()?;
        let flow =
            Self { path: path.into(), name: bundle.manifest().name.clone(), content: Content::Bundle(bundle.into()) };
        // Whatever can be known to stop it stops it before it has changed anything.
        flow.cues().try_for_each(|cue| cue.map(drop))?;
        Ok(flow)
    }

    pub(crate) fn bundle(&self) -> Option<&Bundle> {
        match &self.content {
            Content::Bundle(bundle) => Some(bundle),
            Content::Recorder(_) => None,
        }
    }

    pub(crate) fn len(&self) -> usize {
        match &self.content {
            Content::Bundle(bundle) => bundle.entries().len(),
            Content::Recorder(cues) => cues.len(),
        }
    }

    pub(crate) fn cues(&self) -> impl Iterator<Item = Result<Cue, Failure>> + '_ {
        (0..self.len()).map(|index| match &self.content {
            Content::Bundle(bundle) => recorded_cue(bundle, &bundle.entries()[index]),
            Content::Recorder(cues) => Ok(cues[index].clone()),
        })
    }

    /// The secrets that it needs, by the origins at which they were recorded.
    pub fn secrets(&self) -> &[SecretUse] {
        self.bundle().map_or(&[], |bundle| &bundle.manifest().secrets)
    }

    /// The names of the saved states that it restores, in order.
    pub(crate) fn states(&self) -> Result<Vec<String>, Failure> {
        let Some(bundle) = self.bundle() else { return Ok(Vec::new()) };
        let mut names = Vec::new();
        for entry in bundle.entries().iter().filter(|entry| entry.kind == "restore_state") {
            if let Cue::Recorded(step) = recorded_cue(bundle, entry)?
                && let Action::RestoreState { name } = step.action
            {
                names.push(name);
            }
        }
        Ok(names)
    }

    /// False for a recording that was cut short.
    pub fn is_complete(&self) -> bool {
        self.bundle().is_none_or(|bundle| bundle.manifest().complete)
    }

    /// The browser as the site saw it. A stock user agent stays the present browser's own.
    pub fn identity(&self) -> Identity {
        let Some(manifest) = self.bundle().map(Bundle::manifest) else { return Identity::default() };
        let given = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
        Identity {
            user_agent: given(&manifest.browser.user_agent).filter(|agent| !agent.contains("Chrome/")),
            locale: given(&manifest.browser.locale),
            time_zone: given(&manifest.browser.time_zone),
            viewport: Some(manifest.viewport).filter(|viewport| viewport.is_possible()).unwrap_or_default(),
        }
    }

    pub(crate) fn kind_and_source(&self) -> (Kind, Source) {
        let digest = self.bundle().map(|bundle| bundle.digest().to_owned());
        (if digest.is_some() { Kind::Replay } else { Kind::Import }, Source { name: self.name.clone(), digest })
    }
}

fn recorded_cue(bundle: &Bundle, entry: &Entry) -> Result<Cue, Failure> {
    let cannot = |why: String, hint| Failure::new("cannot_replay", format!("step {} {why}", entry.number), hint);
    let step = bundle
        .record(entry)?
        .step
        .ok_or_else(|| cannot("was withheld by a redaction".into(), "Replay the original bundle."))?;
    Ok(match &step.action {
        // Passing over it would make a pass of the very run that failed.
        _ if step.outcome == Outcome::Failed && bundle.manifest().kind != Kind::Recording => {
            return Err(cannot(
                "failed in the run that made this bundle".into(),
                "Replay the bundle that that run was given.",
            ));
        }
        Action::Unknown => return Err(cannot(format!("is of the unknown kind {:?}", entry.kind), "Upgrade Reenact.")),
        Action::Upload { files } if step.outcome != Outcome::Failed && files.iter().any(|file| file.file.is_none()) => {
            return Err(cannot("uploads a file that was too large to keep".into(), "Record it with a smaller file."));
        }
        Action::Annotation { .. } | Action::Note { .. } | Action::Gap { acted: false, .. } => {
            Cue::Skipped(step.narration)
        }
        _ if step.outcome == Outcome::Failed => Cue::Skipped(step.narration),
        _ => Cue::Recorded(step.into()),
    })
}
