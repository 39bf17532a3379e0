//! Whether what was signed makes sense as a bundle: steps in sequence, and every cited file there.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Read};

use rayon::prelude::*;
use reenact_bundle_format::attestation::{self, Statement};
use reenact_bundle_format::{Action, Entry, FORMAT_VERSION, Manifest, Step, layout};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::archive::Archive;
use crate::chain::Chain;
use crate::error::Refusal;
use crate::listing::Listing;
use crate::{Problem, limits};

pub(crate) fn check(archive: &Archive, listing: &Listing, chain: &Chain) -> Result<(Manifest, Vec<Entry>), Refusal> {
    let manifest: Manifest = parse_versioned(layout::MANIFEST, &listing.read(archive, layout::MANIFEST)?)?;
    let entries = timeline(listing.reader(archive, layout::TIMELINE)?)?;
    if entries.len() != manifest.steps as usize {
        let reason = format!("has {} steps, but the manifest says {}", entries.len(), manifest.steps);
        return Err(Problem::invalid(layout::TIMELINE, reason).into());
    }
    Refusal::unless_empty(entries.iter().flat_map(|entry| check_citations(entry, listing)).collect())?;
    check_redactions(&entries, chain)?;
    let kept = entries.par_iter().with_min_len(16).filter(|entry| !listing.withheld.contains(&entry.files.step));
    let failure = kept.find_map_first(|entry| read_step(archive, listing, entry).err());
    failure.map_or(Ok((manifest, entries)), Err)
}

fn timeline(reader: impl Read) -> Result<Vec<Entry>, Refusal> {
    let mut entries = Vec::new();
    for (line, number) in BufReader::new(reader).split(b'\n').zip(1..) {
        let name = format!("{} line {number}", layout::TIMELINE);
        let entry: Entry = parse(&name, &line?)?;
        if entry.number != number {
            return Err(Problem::invalid(&name, format!("is out of sequence: it holds step {}", entry.number)).into());
        }
        entries.push(entry);
    }
    Ok(entries)
}

fn check_citations(entry: &Entry, listing: &Listing) -> Vec<Problem> {
    let files = &entry.files;
    let cited = [
        (layout::STEPS, std::slice::from_ref(&files.step)),
        (layout::FRAMES, files.before.as_slice()),
        (layout::FRAMES, files.after.as_slice()),
        (layout::PAGES, files.page.as_slice()),
        (layout::ATTACHMENTS, &files.attachments),
    ];
    let check = |folder: &str, name: &String| {
        let fault = if !listing.digests.contains_key(name.as_str()) {
            "is missing from the signed list".into()
        } else if name.split_once('/').is_none_or(|(top, _)| top != folder) {
            format!("is not in {folder}/")
        } else {
            return None;
        };
        Some(Problem::invalid(name, format!("is cited by step {} but {fault}", entry.number)))
    };
    cited.iter().flat_map(|(folder, names)| names.iter().filter_map(|name| check(folder, name))).collect()
}

/// A redaction must own up to every step whose details it took, and to no other.
fn check_redactions(entries: &[Entry], chain: &Chain) -> Result<(), Problem> {
    for link in &chain.links {
        let Statement::Redaction(redaction) = &link.attestation.statement else { continue };
        let files: HashSet<_> = redaction.files.iter().collect();
        let taken = entries.iter().filter(|entry| files.contains(&entry.files.step)).map(|entry| entry.number);
        if !taken.eq(redaction.steps.iter().copied()) {
            let name = attestation::path(link.attestation.number, attestation::STATEMENT);
            return Err(Problem::invalid(&name, "does not name the steps whose files it withholds"));
        }
    }
    Ok(())
}

/// Reads a step's details, which must tell the same story as its line in the timeline.
pub(crate) fn read_step(archive: &Archive, listing: &Listing, entry: &Entry) -> Result<Step, Refusal> {
    let name = &entry.files.step;
    let step: Step = parse(name, &listing.read(archive, name)?)?;
    let uploads = match &step.action {
        Action::Upload { files } => files.as_slice(),
        _ => &[],
    };
    let cited: HashSet<_> = entry.files.attachments.iter().collect();
    let mut attachments = uploads.iter().chain(&step.effects.downloads).filter_map(|it| it.file.as_ref());
    let agrees = (step.number, step.at, step.actor, step.outcome)
        == (entry.number, entry.at, entry.actor, entry.outcome)
        && (step.action == Action::Unknown || step.action.kind() == entry.kind)
        && attachments.all(|file| cited.contains(file));
    if !agrees {
        return Err(Problem::invalid(name, format!("disagrees with the timeline about step {}", entry.number)).into());
    }
    Ok(step)
}

/// Looks at the version first, since a later one may have any shape.
pub(crate) fn parse_versioned<T: DeserializeOwned>(name: &str, bytes: &[u8]) -> Result<T, Refusal> {
    #[derive(Deserialize)]
    struct Versioned {
        format_version: u64,
    }
    match parse::<Versioned>(name, bytes)?.format_version {
        version if version == u64::from(FORMAT_VERSION) => Ok(parse(name, bytes)?),
        version => Err(Refusal::Version(version)),
    }
}

pub(crate) fn parse<T: DeserializeOwned>(name: &str, bytes: &[u8]) -> Result<T, Problem> {
    let depth = json_depth(bytes);
    if depth > limits::JSON_DEPTH {
        return Err(Problem::Limit(format!("{name} is nested {depth} deep"), limits::JSON_DEPTH as u64));
    }
    serde_json::from_slice(bytes).map_err(|error| Problem::invalid(name, format!("is malformed: {error}")))
}

/// serde_json limits only the nesting of fields that it knows. Other readers would choke on the rest.
fn json_depth(bytes: &[u8]) -> usize {
    let (mut depth, mut deepest, mut in_string) = (0usize, 0, false);
    let mut bytes = bytes.iter();
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => _ = bytes.next(),
            (b'[' | b'{', false) => depth += 1,
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}
