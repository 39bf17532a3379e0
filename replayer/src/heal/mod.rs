//! Finds a recorded element among a page's elements, or refuses to. Pure: no browser, clock or disk.
//!
//! Ranking and deciding are separate. [`score`] orders the candidates. A candidate is acceptable only if something
//! identifies it ([`identity`]), it belongs to the same thing ([`context`]), it is not a recorded look-alike, and no
//! other acceptable candidate is about as good.

mod address;
mod changes;
mod context;
mod identity;
mod lexicon;
mod nameless;
mod profile;
mod row;
mod score;
mod section;
mod target;
#[cfg(test)]
mod tests;
mod wording;
mod words;

use reenact_bundle_format::{Element, Fingerprint, Heal};
use serde::{Deserialize, Serialize};

pub(crate) use address::{leads_somewhere, page_pattern};
pub use changes::describe;
use profile::{Kind, Profile};
pub(crate) use profile::{attribute, name_of, nested};
use score::{Rarity, Score, score};
use target::{Objection, Target};
use wording::{Wording, compare};

/// How many candidates a refusal lists.
const LISTED: usize = 5;
/// How many acceptable candidates are examined closely. The rest can still tie, but not win.
const CONSIDERED: usize = 32;
/// The least lead in [`Score::total`] over a rival.
const MARGIN: f64 = 0.04;
/// The least lead in [`Score::identity`]: more than generated ids can give.
const IDENTITY_MARGIN: f64 = 0.45;

const TIE: Objection = "another element fits as well";

#[derive(Debug, Clone, PartialEq)]
pub enum Verdict {
    /// The candidate at this index, in which nothing that identifies it has changed.
    Same(usize),
    Healed(usize, Heal),
    Refused(Refusal),
}

impl Verdict {
    /// The chosen candidate.
    pub fn index(&self) -> Option<usize> {
        match self {
            Self::Same(index) | Self::Healed(index, _) => Some(*index),
            Self::Refused(_) => None,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Refusal {
    pub reason: String,
    /// The closest first.
    pub candidates: Vec<Rejected>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Rejected {
    /// Its place among the candidates.
    pub index: usize,
    pub description: String,
    /// From 0 to 1.
    pub score: f64,
    pub why: String,
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.reason)?;
        self.candidates.iter().try_for_each(|it| write!(f, "\n  {:.2}  {}: {}", it.score, it.description, it.why))
    }
}

struct Ranked<'a> {
    index: usize,
    profile: &'a Profile<'a>,
    score: Score,
    objection: Option<Objection>,
}

/// Decides which of `candidates`, if any, is the element that `fingerprint` describes.
///
/// [`Verdict::Same`] holds as well when `candidates` are only the page's elements of the recorded role and name.
pub fn locate(fingerprint: &Fingerprint, candidates: &[Element]) -> Verdict {
    let target = Target::new(&fingerprint.element, &fingerprint.look_alikes);
    let profiles: Vec<_> = candidates.iter().map(Profile::new).collect();
    let rarity = Rarity::new(&target.profile, &profiles);
    let mut ranking: Vec<_> =
        profiles.iter().enumerate().map(|(index, profile)| assess(&target, index, profile, &rarity)).collect();
    ranking.sort_by(|a, b| b.score.total.total_cmp(&a.score.total));
    match choose(&target, &mut ranking, &rarity) {
        Some(best) => accept(&target, &ranking[best], &ranking),
        None => Verdict::Refused(refuse(&fingerprint.element, &ranking)),
    }
}

fn assess<'a>(target: &Target, index: usize, profile: &'a Profile<'a>, rarity: &Rarity) -> Ranked<'a> {
    let score = score(&target.profile, profile, rarity);
    let objection =
        identity::check(target, profile, &score, rarity).and_then(|()| context::check(target, profile)).err();
    Ranked { index, profile, score, objection }
}

/// The place in `ranking` of the one candidate that can be trusted. Those that fall here are given their objection.
fn choose(target: &Target, ranking: &mut [Ranked], rarity: &Rarity) -> Option<usize> {
    let mut pool = vec![];
    for (at, entry) in ranking.iter_mut().enumerate().filter(|(_, entry)| entry.objection.is_none()) {
        if pool.len() < CONSIDERED && target.look_alikes.iter().any(|other| is_look_alike(target, other, entry, rarity))
        {
            entry.objection = Some("it was there at the recording too, as another element");
        } else {
            pool.push(at);
        }
    }
    // An unchanged element has only its namesakes for rivals, which is what lets a caller offer only those.
    let named = |at: &usize| ranking[*at].profile.name.spelling == target.profile.name.spelling;
    if pool.iter().any(|at| named(at) && changes::between(&target.profile, ranking[*at].profile).is_empty()) {
        pool.retain(named);
    }
    let best = *pool.first()?;
    pool.retain(|&at| at == best || ties(&ranking[best], &ranking[at]));
    let in_same_state = |at: &usize| ranking[*at].profile.element.disabled == target.profile.element.disabled;
    if pool.iter().any(in_same_state) {
        pool.retain(in_same_state);
    }
    let twins: Vec<_> = target.namesakes().filter(|other| is_twin(target, other, rarity)).collect();
    let chosen =
        if twins.is_empty() { (pool.len() == 1).then(|| pool[0]) } else { among_twins(target, &twins, &pool, ranking) };
    if chosen.is_none() {
        let objection = if pool.len() > 1 { TIE } else { "only its place told the recorded element from its twins" };
        pool.iter().for_each(|&at| ranking[at].objection = Some(objection));
    }
    chosen
}

/// Whether nothing but place told the target from this namesake.
fn is_twin(target: &Target, other: &Profile, rarity: &Rarity) -> bool {
    let old = &target.profile;
    !interchangeable(old, other)
        && context::check(target, other).is_ok()
        && score(old, old, rarity).identity - score(old, other, rarity).identity < IDENTITY_MARGIN
}

/// Whether the candidate is more likely to be `other`, which stood beside the target when it was recorded.
fn is_look_alike(target: &Target, other: &Profile, entry: &Ranked, rarity: &Rarity) -> bool {
    let (old, new) = (&target.profile, entry.profile);
    let (as_target, as_other) = (compare(&old.name, &new.name), compare(&other.name, &new.name));
    if as_target != as_other {
        return as_other < as_target && as_other <= Wording::Equivalent;
    }
    let settled_by_row = target.is_in_row() && target.row.as_ref().is_some_and(|row| !row.is_row_of(other.element));
    !settled_by_row
        && !interchangeable(old, other)
        && score(new, other, rarity).identity - score(new, old, rarity).identity >= 0.2
}

/// Links of one name to one address do the same thing.
fn interchangeable(a: &Profile, b: &Profile) -> bool {
    let unnumbered = a.address.as_ref().is_some_and(|address| !address.is_numbered());
    let same_address =
        a.same_page(b) && ((unnumbered && !a.name.has_verb()) || a.attribute("href") == b.attribute("href"));
    same_address && a.name.spelling == b.name.spelling && a.address == b.address
}

fn ties(best: &Ranked, rival: &Ranked) -> bool {
    let (a, b) = (best.profile, rival.profile);
    if nested(a.element, b.element) || interchangeable(a, b) {
        return false;
    }
    // Links and plain text are echoed all over a page, and the echo is known by its other place and company.
    let echoes = a.kind != Kind::Button && !a.kind.is_field();
    let is_echo = echoes && best.score.place - rival.score.place >= 0.3 && a.element.nearby != b.element.nearby;
    best.score.total - rival.score.total < MARGIN
        || (best.score.identity - rival.score.identity < IDENTITY_MARGIN && !is_echo)
}

/// Elements that differ only in place can be told apart only while all of them stand exactly as they stood.
fn among_twins(target: &Target, twins: &[&Profile], pool: &[usize], ranking: &[Ranked]) -> Option<usize> {
    let stands_as = |recorded: &Profile, entry: &Ranked| {
        let (a, b) = (recorded.element, entry.profile.element);
        a.path == b.path
            && a.context.frames.iter().map(|frame| frame.index).eq(b.context.frames.iter().map(|frame| frame.index))
    };
    let all_there = twins.iter().all(|twin| {
        ranking.iter().any(|entry| stands_as(twin, entry) && entry.profile.name.spelling == twin.name.spelling)
    });
    let none_new = pool.len() <= twins.len() + 1 || twins.len() >= Fingerprint::NAMESAKES;
    pool.iter().copied().find(|&at| all_there && none_new && stands_as(&target.profile, &ranking[at]))
}

fn accept(target: &Target, best: &Ranked, ranking: &[Ranked]) -> Verdict {
    let changes = changes::between(&target.profile, best.profile);
    if changes.is_empty() {
        return Verdict::Same(best.index);
    }
    let runner_up =
        ranking.iter().find(|other| other.index != best.index && !nested(other.profile.element, best.profile.element));
    let runner_up = runner_up.map(|other| (describe(other.profile.element), rounded(other.score.total)));
    Verdict::Healed(best.index, Heal { changes, score: rounded(best.score.total), runner_up })
}

fn refuse(recorded: &Element, ranking: &[Ranked]) -> Refusal {
    let mut listed: Vec<&Ranked> = vec![];
    for entry in ranking {
        if listed.len() < LISTED && !listed.iter().any(|other| nested(other.profile.element, entry.profile.element)) {
            listed.push(entry);
        }
    }
    let candidates: Vec<_> = listed
        .into_iter()
        .map(|entry| Rejected {
            index: entry.index,
            description: describe(entry.profile.element),
            score: rounded(entry.score.total),
            why: entry.objection.unwrap_or("others fit better").into(),
        })
        .collect();
    let wanted = describe(recorded);
    let reason = match candidates.first() {
        _ if ranking.iter().any(|entry| entry.objection == Some(TIE)) => {
            format!("several elements could be the {wanted}")
        }
        Some(closest) => {
            format!("the {wanted} is not on the page; the closest is the {}, but {}", closest.description, closest.why)
        }
        None => format!("the {wanted} is not on the page"),
    };
    Refusal { reason, candidates }
}

pub(crate) fn rounded(score: f64) -> f64 {
    (score * 100.0).round() / 100.0
}

/// Whether a text speaks of destroying, spending or deciding.
pub(crate) fn is_grave(text: &str) -> bool {
    words::Words::new(text).is_grave()
}
