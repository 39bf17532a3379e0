//! Explains the first step that went otherwise than it was recorded.

use std::path::Path;

use reenact_bundle_format::{Failure, Step, fs};
use reenact_recorder::Done;
use reenact_report::divergence::{self, Candidate, Change, Divergence, Side};

use crate::Flow;
use crate::expect::changes_state;
use crate::heal::Refusal;

/// How many lines of each kind the terminal gets. The page has them all.
const SHOWN: usize = 5;

pub(crate) struct Diverged {
    /// From 1.
    pub number: usize,
    pub failure: Failure,
    pub recorded: Option<Step>,
    pub done: Option<Done>,
    pub refusal: Option<Refusal>,
}

/// What a step changed outside the browser, as far as can be seen.
pub(crate) fn change_made_by(number: usize, step: &Step) -> Option<Change> {
    let request = step.effects.requests.iter().find(|request| changes_state(request, &step.url))?;
    let number = number.try_into().unwrap_or(u32::MAX);
    Some(Change { number, narration: step.narration.clone(), effect: format!("{} {}", request.method, request.url) })
}

impl Diverged {
    fn candidates(&self) -> Vec<Candidate> {
        let rejected = self.refusal.iter().flat_map(|refusal| &refusal.candidates);
        rejected
            .map(|it| Candidate { description: it.description.clone(), score: it.score, reason: it.why.clone() })
            .collect()
    }

    pub fn details(&self, changed: &[Change]) -> Vec<String> {
        let effects = self.done.iter().map(|done| &done.step.effects);
        let candidates =
            self.candidates().into_iter().map(|it| format!("Not {} ({:.2}): {}", it.description, it.score, it.reason));
        let console = effects.clone().flat_map(|effects| &effects.console).filter(|line| line.level == "error");
        let requests = effects.flat_map(|effects| &effects.requests).filter_map(|request| {
            let why = request
                .status
                .filter(|status| *status >= 400)
                .map(|status| status.to_string())
                .or(request.failure.clone())?;
            Some(format!("Network: {} {} gave {why}", request.method, request.url))
        });
        let changes = changed.iter().rev().take(SHOWN).rev();
        (self.recorded.iter().map(|step| format!("Recorded: {}", step.narration)))
            .chain(candidates.take(SHOWN))
            .chain(
                console.take(SHOWN).map(|line| format!("Console: {}", reenact_bundle_format::shorten(&line.text, 300))),
            )
            .chain(requests.take(SHOWN))
            .chain(changes.map(|it| {
                format!("Step {} had already changed something: {} ({})", it.number, it.narration, it.effect)
            }))
            .collect()
    }

    pub fn write_page(&self, flow: &Flow, changed: Vec<Change>, path: &Path) -> Result<(), Failure> {
        let files = flow.bundle().and_then(|bundle| Some((bundle, &bundle.entries().get(self.number - 1)?.files)));
        let read = |after: bool| {
            let (bundle, files) = files?;
            bundle.read(if after { files.after.as_ref()? } else { files.before.as_ref()? }).ok()?
        };
        let (before, after) = (read(false), read(true));
        let seen = self.done.as_ref().map(|done| &done.seen);
        let divergence = Divergence {
            name: &flow.name,
            number: self.number.try_into().unwrap_or(u32::MAX),
            failure: &self.failure,
            recorded: Side { step: self.recorded.as_ref(), before: before.as_deref(), after: after.as_deref() },
            actual: Side {
                step: self.done.as_ref().map(|done| &done.step),
                before: seen.and_then(|seen| Some(&*seen.before.as_ref()?.image)),
                after: seen.and_then(|seen| Some(&*seen.after.as_ref()?.image)),
            },
            candidates: self.candidates(),
            changed,
        };
        let mut page = Vec::new();
        divergence::write(&mut page, &divergence)
            .and_then(|()| fs::write_atomically(path, &page))
            .map_err(|error| Failure::writing(path, error))
    }
}
