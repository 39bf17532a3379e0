//! Searches all that a redaction would leave.

use std::collections::{BTreeMap, BTreeSet};

use reenact_bundle_format::attestation::Statement;
use reenact_bundle_format::{Entry, salt, shorten};

use super::RedactionRequest;
use super::moments::{Moment, files_showing};
use super::terms::{Hits, Kind, Matcher, Terms};
use crate::chain::name_steps;
use crate::{Bundle, VerifyError};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    Step(u32),
    Manifest,
    Attestation(u32),
    Reason,
}

impl Place {
    pub fn step(&self) -> Option<u32> {
        if let Self::Step(number) = self { Some(*number) } else { None }
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Step(number) => write!(f, "step {number}"),
            Self::Manifest => f.write_str("the manifest's name, goal or labels"),
            Self::Attestation(number) => write!(f, "attestation {number}"),
            Self::Reason => f.write_str("the reason"),
        }
    }
}

pub(super) struct Findings<'a> {
    /// The content to take out.
    pub files: BTreeSet<&'a str>,
    /// Where something withheld would remain, with one example each.
    pub leaks: BTreeMap<Place, String>,
    pub notices: Vec<String>,
}

pub(super) fn examine<'a>(
    bundle: &'a Bundle,
    steps: &BTreeSet<u32>,
    request: &RedactionRequest,
) -> Result<Findings<'a>, VerifyError> {
    let (withheld, kept): (Vec<_>, Vec<_>) = bundle.entries().iter().partition(|entry| steps.contains(&entry.number));
    let moments = Moment::all(bundle.entries());
    let mut files = files_showing(&moments, |moment| moment.steps().any(|step| steps.contains(&step)));
    files.extend(withheld.iter().flat_map(|entry| entry.files.iter()));
    let matcher = terms(bundle, &withheld, &files, request)?.into_matcher(&request.allowed);

    let mut search = Search { bundle, matcher: &matcher, files, found: BTreeMap::new(), on_pages: BTreeMap::new() };
    search.pages(&moments)?;
    for entry in kept {
        search.step(entry)?;
    }
    search.statements(&request.reason);
    let mut notices = search.notices();
    if matcher.has_values() && !request.keep_unsearched {
        notices.extend(search.unsearched(&moments, steps.first().copied())?);
    }
    let leaks = search.leaks();
    search.files.retain(|file| !bundle.is_withheld(file));
    Ok(Findings { files: search.files, leaks, notices })
}

fn terms(
    bundle: &Bundle,
    withheld: &[&Entry],
    files: &BTreeSet<&str>,
    request: &RedactionRequest,
) -> Result<Terms, VerifyError> {
    let mut terms = Terms::default();
    request.texts.iter().for_each(|text| terms.add_text(text, Kind::Value));
    for entry in withheld {
        if let Some(step) = bundle.record(entry)?.step {
            terms.add_step(&step, &bundle.outline(entry)?.unwrap_or_default());
        }
    }
    for entry in bundle.entries().iter().filter(|it| it.files.page.as_deref().is_some_and(|it| files.contains(it))) {
        terms.add_page(&bundle.outline(entry)?.unwrap_or_default());
    }
    Ok(terms)
}

struct Search<'a, 'm> {
    bundle: &'a Bundle,
    matcher: &'m Matcher,
    files: BTreeSet<&'a str>,
    found: BTreeMap<Place, Hits<'m>>,
    /// What withheld pages showed that other pages show too, and the steps that began on those.
    on_pages: BTreeMap<&'m str, BTreeSet<u32>>,
}

impl<'a, 'm> Search<'a, 'm> {
    fn note(&mut self, place: Place, hits: impl IntoIterator<Item = (Kind, &'m str)>) {
        self.found.entry(place).or_default().extend(hits);
    }

    fn remains(&self, file: &str) -> bool {
        !self.files.contains(file) && !self.bundle.is_withheld(file)
    }

    /// An outline stands for the frames of its moment, which cannot be searched themselves.
    fn pages(&mut self, moments: &[Moment]) -> Result<(), VerifyError> {
        for moment in moments {
            let Some(entry) = moment.found_by.filter(|_| moment.files().any(|file| self.remains(file))) else {
                continue;
            };
            let hits = self.matcher.in_page(&self.bundle.outline(entry)?.unwrap_or_default());
            for (_, text) in hits.iter().filter(|(kind, _)| *kind == Kind::Shown) {
                self.on_pages.entry(text).or_default().insert(entry.number);
            }
            moment.steps().for_each(|step| self.note(Place::Step(step), hits.iter().copied()));
        }
        Ok(())
    }

    fn step(&mut self, entry: &Entry) -> Result<(), VerifyError> {
        let place = Place::Step(entry.number);
        if let Some(step) = self.bundle.record(entry)?.step {
            self.note(place, self.matcher.in_step(&step));
        }
        for name in &entry.files.attachments {
            if self.remains(name)
                && let Some(stored) = self.bundle.read(name)?
            {
                let text = reenact_bundle_format::decode_text(salt::attachment_content(&stored));
                text.lines().for_each(|line| self.note(place, self.matcher.in_text(line)));
            }
        }
        Ok(())
    }

    /// What people wrote about the bundle, none of which can be withheld.
    fn statements(&mut self, reason: &str) {
        let manifest = self.bundle.manifest();
        let source = manifest.source.iter().map(|source| &source.name);
        let about = [&manifest.name].into_iter().chain(&manifest.goal).chain(manifest.labels.values()).chain(source);
        let mut texts: Vec<_> = about.map(|text| (Place::Manifest, text.as_str())).collect();
        for earlier in self.bundle.attestations().iter().map(|it| &it.attestation) {
            match &earlier.statement {
                Statement::SignOff { note } => texts.push((Place::Attestation(earlier.number), note)),
                Statement::Redaction(redaction) => texts.push((Place::Attestation(earlier.number), &redaction.reason)),
                _ => {}
            }
        }
        for (place, text) in texts.into_iter().chain([(Place::Reason, reason)]) {
            self.note(place, self.matcher.in_text(text));
        }
    }

    /// Withholds the frames that follow step `first` and have no outline, since any of them may show a value.
    fn unsearched(&mut self, moments: &[Moment<'a>], first: Option<u32>) -> Result<Option<String>, VerifyError> {
        let mut steps = BTreeSet::new();
        for moment in moments.iter().filter(|moment| moment.outline().is_none()) {
            let Some(entry) = moment.left_by.filter(|entry| Some(entry.number) >= first) else { continue };
            if !moment.files().any(|file| self.remains(file)) {
                continue;
            }
            // A step that stayed on a page with a value still shows it, as surely as if it had an outline.
            if self.bundle.record(entry)?.step.is_some_and(|step| step.effects.navigations.is_empty()) {
                let hits = self.matcher.in_page(&self.bundle.outline(entry)?.unwrap_or_default());
                self.note(Place::Step(entry.number), hits.into_iter().filter(|(kind, _)| *kind == Kind::Value));
            }
            self.files.extend(moment.files());
            steps.insert(entry.number);
        }
        Ok((!steps.is_empty()).then(|| {
            format!(
                "The frame after {} has no page text to search, so it is withheld too. If it shows nothing that you \
                 withheld, pass --keep-unsearched.",
                name_steps(&steps)
            )
        }))
    }

    /// Any value is a leak. So is what a withheld page showed, unless it is plain to see on another page anyway.
    fn leaks(&self) -> BTreeMap<Place, String> {
        let is_leak = |(kind, text): &&(Kind, &str)| *kind == Kind::Value || !self.on_pages.contains_key(text);
        let leaks = self.found.iter().filter_map(|(place, hits)| Some((*place, hits.iter().rfind(is_leak)?.1)));
        leaks.map(|(place, text)| (place, shorten(text, 60))).collect()
    }

    fn notices(&self) -> Vec<String> {
        const NAMED_STEPS: usize = 20;
        let mut notices = Vec::new();
        if !self.on_pages.is_empty() {
            let steps: BTreeSet<_> = self.on_pages.values().flatten().collect();
            notices.push(format!(
                "Some of what the withheld pages showed, such as {}, is also on the page of {}{}. To have that \
                 refused, name it with --text.",
                quote(self.on_pages.keys().copied()),
                name_steps(steps.iter().copied().take(NAMED_STEPS)),
                if steps.len() > NAMED_STEPS { " and others" } else { "" }
            ));
        }
        let common = self.matcher.common_values();
        if !common.is_empty() {
            notices.push(format!("Too short or common to look for outside its own field: {}.", quote(common)));
        }
        notices
    }
}

fn quote<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    texts.into_iter().take(3).map(|text| format!("{:?}", shorten(text, 60))).collect::<Vec<_>>().join(", ")
}
