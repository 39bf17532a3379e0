//! The bundle's own signature, and the attestations that follow it, each citing the one before.

use reenact_bundle_format::attestation::{self, Attestation, Redaction, Statement};
use reenact_bundle_format::layout;
use serde::Serialize;

use crate::archive::Archive;
use crate::content::parse_versioned;
use crate::error::Refusal;
use crate::listing::{Listing, SignedList};
use crate::timestamp::Token;
use crate::{Problem, Signer, Stamp, Trust, limits};

/// An attestation whose signature holds, and what is known of its signer.
#[derive(Debug, Clone, Serialize)]
pub struct Attested {
    #[serde(flatten)]
    pub attestation: Attestation,
    pub signer: Signer,
    /// What the token of a timestamp says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stamp: Option<Stamp>,
}

pub(crate) struct Chain {
    pub root: SignedList,
    pub links: Vec<Link>,
}

pub(crate) struct Link {
    pub list: SignedList,
    pub attestation: Attestation,
    token: Option<Token>,
}

/// One sentence: who said what, and whether they are trusted.
impl std::fmt::Display for Attested {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some(stamp) = &self.stamp {
            return stamp.fmt(f);
        }
        let Self { attestation: Attestation { at, by, statement, .. }, signer, .. } = self;
        let (what, words) = match statement {
            Statement::SignOff { note } => ("Signed off".into(), note.as_str()),
            Statement::Redaction(Redaction { reason, steps, files }) => {
                (format!("Redacted ({} withheld, {} files in all)", name_steps(steps), files.len()), reason.as_str())
            }
            _ => ("Attested in a way that this release cannot read".into(), ""),
        };
        // Quoted, so that the signer's own words cannot pass for the verifier's.
        write!(f, "{what} by {by:?} at {at:.0}: {words:?}. Key {signer}, {}.", signer.standing)
    }
}

/// `step 2`, or `steps 2, 3, 7`.
pub fn name_steps<'a>(steps: impl IntoIterator<Item = &'a u32>) -> String {
    let numbers: Vec<_> = steps.into_iter().map(u32::to_string).collect();
    format!("step{} {}", if numbers.len() == 1 { "" } else { "s" }, numbers.join(", "))
}

impl Chain {
    /// Reads every signed list, and checks that the archive holds just the files that they call for.
    pub fn verify(archive: &Archive) -> Result<(Self, Listing), Refusal> {
        let mut listing = Listing::default();
        let is_attestation = |path: &str| path.split('/').next() == Some(attestation::FOLDER);
        let root = listing.add(archive, layout::SUMS, layout::NAMESPACE, |path| !is_attestation(path))?;
        let chain = root.and_then(|root| Self { root, links: Vec::new() }.follow(archive, &mut listing));
        let found = listing.compare(archive)?;
        match chain {
            Ok(chain) => Refusal::unless_empty(found).map(|()| (chain, listing)),
            Err(refusal) => {
                let mut problems = refusal.into_problems()?;
                // Past a break in the chain, nothing is known of which attestations belong.
                let is_noise = |problem: &Problem| matches!(problem, Problem::Added { name } if is_attestation(name));
                let others: Vec<_> = found.into_iter().filter(|it| !is_noise(it) && !problems.contains(it)).collect();
                problems.extend(others);
                Err(Refusal::Problems(problems))
            }
        }
    }

    fn follow(mut self, archive: &Archive, listing: &mut Listing) -> Result<Self, Refusal> {
        for number in 1..=limits::ATTESTATIONS {
            let [folder, sums, statement] =
                ["", layout::SUMS, attestation::STATEMENT].map(|file| attestation::path(number, file));
            if archive.find(&sums).is_none() && archive.find(&statement).is_none() {
                break;
            }
            let list = listing.add(archive, &sums, attestation::NAMESPACE, |path| path.starts_with(&folder))??;
            let attestation: Attestation = parse_versioned(&statement, &listing.read(archive, &statement)?)?;
            if attestation.bundle != hex::encode(self.root.digest) {
                return Err(Problem::invalid(&statement, "is about another bundle").into());
            }
            if attestation.number != number || attestation.previous != hex::encode(self.last().signature_digest) {
                return Err(Problem::invalid(&statement, "does not follow from the signature before it").into());
            }
            check_files(listing, &attestation.statement, &folder)?;
            if let Statement::Redaction(redaction) = &attestation.statement {
                withhold(listing, redaction, &folder).map_err(|reason| Problem::invalid(&statement, reason))?;
            }
            let is_timestamp = attestation.statement == Statement::Timestamp;
            let token = is_timestamp.then(|| self.read_token(archive, listing, number)).transpose()?;
            self.links.push(Link { list, attestation, token });
        }
        Ok(self)
    }

    fn read_token(&self, archive: &Archive, listing: &Listing, number: u32) -> Result<Token, Refusal> {
        let name = attestation::path(number, attestation::TOKEN);
        let token = Token::over(&self.last().signature_digest, &listing.read(archive, &name)?);
        Ok(token.map_err(|reason| Problem::invalid(&name, reason))?)
    }

    pub fn last(&self) -> &SignedList {
        self.links.last().map_or(&self.root, |link| &link.list)
    }

    /// The bundle's signer and its attestations, as `trust` sees them.
    pub fn judge(&self, trust: &Trust) -> (Signer, Vec<Attested>) {
        // A trusted timestamp dates every signature before it, since each cites the last.
        let mut signed_by = None;
        let mut attested = Vec::new();
        for Link { list, attestation, token } in self.links.iter().rev() {
            let signer = trust.judge(&list.key, attestation::NAMESPACE, signed_by);
            let stamp = token.as_ref().map(|token| token.judge(trust.authorities()));
            let dated = stamp.as_ref().filter(|stamp| stamp.is_trusted()).map(|stamp| stamp.at);
            signed_by = signed_by.into_iter().chain(dated).min();
            attested.push(Attested { attestation: attestation.clone(), signer, stamp });
        }
        attested.reverse();
        (trust.judge(&self.root.key, layout::NAMESPACE, signed_by), attested)
    }
}

/// An attestation holds just the files of its kind, so that it cannot serve to slip others in.
fn check_files(listing: &Listing, statement: &Statement, folder: &str) -> Result<(), Problem> {
    let own = match statement {
        Statement::Timestamp => attestation::TOKEN,
        Statement::Redaction(_) => layout::REPORT,
        Statement::SignOff { .. } => attestation::STATEMENT,
        Statement::Unknown => return Ok(()),
    };
    let expected = [layout::SUMS, layout::SIGNATURE, attestation::STATEMENT, own];
    let mut listed = listing.names_from(folder).map_while(|name| name.strip_prefix(folder));
    match listed.find(|file| !expected.contains(file)) {
        Some(file) => Err(Problem::invalid(&format!("{folder}{file}"), "does not belong in this kind of attestation")),
        None if listing.digests.contains_key(&*format!("{folder}{own}")) => Ok(()),
        None => Err(Problem::Missing(format!("{folder}{own}"))),
    }
}

/// A redaction may take out content and earlier reports, but nothing that says what happened or who said so.
fn withhold(listing: &mut Listing, redaction: &Redaction, own_folder: &str) -> Result<(), String> {
    for name in &redaction.files {
        let is_content = matches!(
            name.split_once('/'),
            Some((layout::STEPS | layout::FRAMES | layout::PAGES | layout::ATTACHMENTS, _))
        );
        let is_report = name.rsplit('/').next() == Some(layout::REPORT) && !name.starts_with(own_folder);
        if !(is_content || is_report)
            || !listing.digests.contains_key(name.as_str())
            || !listing.withheld.insert(name.clone())
        {
            return Err(format!("withholds {name}, which it may not"));
        }
    }
    Ok(())
}
