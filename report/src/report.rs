//! `report.html`.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, Seek, Write};

use askama::Template;
use reenact_bundle_format::attestation::{Attestation, Statement};
use reenact_bundle_format::{Kind, Manifest, Record, RunStatus, Timestamp, salt};

use crate::step::{Card, Flag};
use crate::summary::Summary;
use crate::words;

/// The steps wait in memory up to this size, and beyond it in an unnamed file, until their summary is written.
const SPOOL_BYTES: usize = 8 << 20;

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// From the report's folder to the bundle's root, such as `../..`. Empty when the report is at the root.
    pub root: String,
    /// The bundle's files that were withheld. A frame among them is shown as withheld in every step that cites it.
    pub withheld: BTreeSet<String>,
    pub redactions: Vec<Redaction>,
    /// Makes the page a document for paper, with no script, that names the bundle and ends in a declaration.
    pub custody: Option<Custody>,
}

#[derive(Debug, Clone, Default)]
pub struct Redaction {
    pub steps: Vec<u32>,
    pub by: String,
    pub at: Timestamp,
    pub reason: String,
}

/// What a printed copy says of the bundle that it was made from, which a report inside that bundle cannot know.
#[derive(Debug, Clone, Default)]
pub struct Custody {
    pub digest: String,
    pub signer: String,
    /// The signing key's fingerprint, as `ssh-keygen -l` prints it.
    pub fingerprint: String,
    /// Timestamps and sign-offs, a sentence each.
    pub attestations: Vec<String>,
    pub checked_at: Timestamp,
}

#[derive(Template)]
#[template(path = "opening.html")]
struct Opening<'a> {
    manifest: &'a Manifest,
    options: &'a Options,
    summary: &'a Summary,
    salt: &'a str,
}

#[derive(Template)]
#[template(path = "closing.html")]
struct Closing<'a> {
    manifest: &'a Manifest,
    options: &'a Options,
    salt: &'a str,
}

/// Writes the report, reading each record once and keeping none.
pub fn write(
    out: &mut dyn Write,
    manifest: &Manifest,
    records: impl Iterator<Item = io::Result<Record>>,
    options: &Options,
) -> io::Result<()> {
    let mut cards = BufWriter::with_capacity(64 << 10, tempfile::spooled_tempfile(SPOOL_BYTES));
    let mut summary = Summary::default();
    let mut goal = manifest.goal.clone();
    for record in records {
        let record = record?;
        let mut card = Card::new(&record, options);
        if let Some(step) = record.step.as_ref().filter(|step| step.goal.is_some() && step.goal != goal) {
            goal.clone_from(&step.goal);
            card.new_goal = step.goal.as_deref();
        }
        summary.add(&record, &card.flags);
        card.write_into(&mut cards)?;
    }
    let mut cards = cards.into_inner()?;
    cards.rewind()?;
    let salt = &salt::random_hex();
    Opening { manifest, options, summary: &summary, salt }.write_into(out)?;
    io::copy(&mut cards, out)?;
    Closing { manifest, options, salt }.write_into(out)
}

impl Options {
    /// For a bundle with these attestations, whose root is `root` away from the report.
    pub fn after<'a>(attestations: impl IntoIterator<Item = &'a Attestation>, root: &str) -> Self {
        let mut options = Self { root: root.into(), ..Self::default() };
        for Attestation { statement, by, at, .. } in attestations {
            if let Statement::Redaction(redaction) = statement {
                let (steps, reason) = (redaction.steps.clone(), redaction.reason.clone());
                options.redactions.push(Redaction { steps, by: by.clone(), at: *at, reason });
                options.withheld.extend(redaction.files.iter().cloned());
            }
        }
        options
    }

    /// The address of one of the bundle's files. It is always relative, whatever the name.
    pub(crate) fn href(&self, file: &str) -> String {
        let root = self.root.trim_end_matches('/');
        format!("{}/{file}", if root.is_empty() { "." } else { root })
    }
}

impl Opening<'_> {
    fn kind(&self) -> &'static str {
        match self.manifest.kind {
            Kind::Recording => "Browser recording",
            Kind::Replay => "Replay",
            Kind::Import => "Run of a Recorder file",
        }
    }

    fn status(&self) -> Option<(&'static str, &'static str)> {
        self.manifest.status.map(|status| match status {
            RunStatus::Passed => ("passed", "Passed"),
            RunStatus::Healed => ("healed", "Passed with heals"),
            RunStatus::Failed => ("failed", "Failed"),
        })
    }

    fn length(&self) -> String {
        let length = self.manifest.ended_at.duration_since(self.manifest.started_at);
        words::duration(length.as_millis().try_into().unwrap_or(0))
    }

    fn is_clean(&self) -> bool {
        let troubled = |flag| matches!(flag, Flag::Failed | Flag::Gap | Flag::Healed | Flag::Withheld);
        self.manifest.complete && !self.summary.flagged.iter().any(|flagged| troubled(flagged.flag))
    }
}
