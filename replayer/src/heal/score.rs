//! How much a candidate resembles the target. A score ranks; it never permits an action by itself.

use std::collections::HashMap;

use reenact_bundle_format::Rect;

use super::profile::{IDENTIFIERS, Profile, is_counted, is_generated};
use super::wording::{Wording, compare};

/// Each part is from 0 to 1.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Score {
    pub total: f64,
    /// The weight of the features that agree, leaving out place and the text around it. Not bounded by 1.
    pub identity: f64,
    /// Position, size and path.
    pub place: f64,
    pub path: f64,
    pub surroundings: f64,
    /// The text around it is much the same, or there is none.
    pub surroundings_agree: bool,
    pub address: f64,
    pub classes: f64,
}

/// How many candidates share each of the target's features. What many have says little.
#[derive(Default)]
pub(crate) struct Rarity<'a> {
    classes: HashMap<&'a str, usize>,
    same_page: usize,
    clickable: usize,
}

impl<'a> Rarity<'a> {
    pub fn new(target: &Profile<'a>, candidates: &[Profile]) -> Self {
        let mut classes: HashMap<_, _> = target.attribute("class").split_whitespace().map(|class| (class, 0)).collect();
        for class in candidates.iter().flat_map(|candidate| candidate.attribute("class").split_whitespace()) {
            if let Some(count) = classes.get_mut(class) {
                *count += 1;
            }
        }
        let same_page = candidates.iter().filter(|candidate| target.same_page(candidate)).count();
        Self {
            classes,
            same_page,
            clickable: candidates.iter().filter(|candidate| candidate.kind.is_clickable()).count(),
        }
    }

    /// Whether the page has so few controls that two are unlikely to share a name by chance.
    pub fn page_is_sparse(&self) -> bool {
        self.clickable <= 40
    }

    pub fn address_is_rare(&self) -> bool {
        self.same_page <= 4
    }

    /// Whether one of the target's classes is on a single element.
    pub fn classes_are_rare(&self) -> bool {
        self.classes.values().any(|&count| count == 1)
    }

    /// The share of the old classes that remain, the rare ones counting for more.
    fn classes_kept(&self, old: &str, new: &str) -> f64 {
        let mut kept = Tally::default();
        for class in old.split_whitespace() {
            let weight = 1.0 / (self.classes.get(class).copied().unwrap_or(1).max(1) as f64).sqrt();
            kept.add(weight, new.split_whitespace().any(|other| other == class));
        }
        kept.share()
    }
}

#[derive(Default)]
struct Tally {
    agreed: f64,
    possible: f64,
}

impl Tally {
    fn add(&mut self, weight: f64, agreement: impl Into<f64>) {
        self.agreed += weight * agreement.into();
        self.possible += weight;
    }

    /// A feature that the target lacked counts a little against a candidate that has it.
    fn feature(&mut self, weight: f64, old: &str, new: &str, agreement: impl FnOnce() -> f64) {
        match (old.is_empty(), new.is_empty()) {
            (true, _) => self.add(weight * 0.1, new.is_empty()),
            (false, true) => self.add(weight, 0.0),
            (false, false) => self.add(weight, if old == new { 1.0 } else { agreement() }),
        }
    }

    fn share(&self) -> f64 {
        if self.possible > 0.0 { self.agreed / self.possible } else { 0.0 }
    }
}

pub(crate) fn score(old: &Profile, new: &Profile, rarity: &Rarity) -> Score {
    let (a, b) = (old.element, new.element);
    let classes = rarity.classes_kept(old.attribute("class"), new.attribute("class"));
    let surroundings = shared_words(&a.nearby, &b.nearby);
    let address = address(old, new);
    let mut tally = Tally::default();
    tally.add(3.0, name(old, new));
    tally.add(0.75, a.tag == b.tag);
    tally.add(0.75, old.kind == new.kind);
    tally.add(0.5, a.disabled == b.disabled);
    for name in IDENTIFIERS {
        let (was, is) = (old.attribute(name), new.attribute(name));
        let weight = match is_generated(was) {
            false => 1.5,
            true if name == "name" && is_counted(was) => 1.0,
            true => 0.2,
        };
        tally.feature(weight, was, is, || 0.5 * shared_words(was, is));
    }
    for (name, weight) in [("type", 0.5), ("icon", 1.0), ("placeholder", 0.5), ("value", 0.2)] {
        tally.feature(weight, old.attribute(name), new.attribute(name), || 0.0);
    }
    tally.feature(1.5, old.attribute("href"), new.attribute("href"), || address * 0.9);
    tally.feature(0.75, old.attribute("class"), new.attribute("class"), || classes * 0.9);
    tally.feature(1.0, &a.context.form, &b.context.form, || 0.0);
    for (was, is) in [(&a.context.group, &b.context.group), (&a.context.heading, &b.context.heading)] {
        tally.feature(1.0, was, is, || 0.5 * shared_words(was, is));
    }
    if !a.context.row.is_empty() {
        let kept = a.context.row.iter().filter(|cell| b.context.row.contains(cell)).count();
        tally.add(1.5, kept as f64 / a.context.row.len().max(b.context.row.len()) as f64);
    }
    for (was, is) in a.context.frames.iter().zip(&b.context.frames) {
        for (was, is) in [
            (&was.url, &is.url),
            (&was.name, &is.name),
            (&was.id, &is.id),
            (&was.title, &is.title),
            (&was.heading, &is.heading),
        ] {
            tally.feature(0.6, was, is, || 0.0);
        }
    }
    let identity = tally.agreed;
    tally.feature(1.0, &a.nearby, &b.nearby, || surroundings);
    let path = same_path(&a.path, &b.path);
    let place = 0.45 * closeness(a.rect, b.rect) + 0.2 * same_size(a.rect, b.rect) + 0.35 * path;
    tally.add(3.0, place);
    let surroundings_agree = surroundings >= 0.5 || a.nearby == b.nearby;
    Score { total: tally.share(), identity, place, path, surroundings, surroundings_agree, address, classes }
}

fn name(old: &Profile, new: &Profile) -> f64 {
    match compare(&old.name, &new.name) {
        Wording::Equal if super::profile::name_of(old.element) == super::profile::name_of(new.element) => 1.0,
        Wording::Equal => 0.92,
        Wording::Equivalent => 0.8,
        Wording::Missing => 0.3,
        _ => 0.75 * old.name.overlap(&new.name),
    }
}

/// The share of words that two texts have in common. It runs for every candidate, so it does not ask what they mean.
fn shared_words(a: &str, b: &str) -> f64 {
    fn words(text: &str) -> Vec<&str> {
        text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(40).collect()
    }
    let (a, b) = (words(a), words(b));
    let found = |these: &[&str], those: &[&str]| {
        these.iter().filter(|a| those.iter().any(|b| a.eq_ignore_ascii_case(b))).count()
    };
    (found(&a, &b) + found(&b, &a)) as f64 / (a.len() + b.len()).max(1) as f64
}

fn address(old: &Profile, new: &Profile) -> f64 {
    match (&old.address, &new.address) {
        (Some(a), Some(b)) if a.same_page(b) => 1.0,
        (Some(a), Some(b)) => 0.8 * a.words().overlap(&b.words()),
        _ => 0.0,
    }
}

/// Falls to a half at 200 pixels. Far down a page, vertical distance matters less: everything above pushes it about.
fn closeness(a: Rect, b: Rect) -> f64 {
    // A closed drawer waits off the page's edge.
    if (a.x < 0.0) != (b.x < 0.0) {
        return 0.0;
    }
    let (a, b) = (a.center(), b.center());
    let slack = 1.0 + a.y.min(b.y).max(0.0) / 300.0;
    200.0 / (200.0 + (a.x - b.x).hypot((a.y - b.y) / slack))
}

fn same_size(a: Rect, b: Rect) -> f64 {
    let ratio = |a: f64, b: f64| (a.min(b).max(0.0) + 1.0) / (a.max(b).max(0.0) + 1.0);
    ratio(a.width, b.width) * ratio(a.height, b.height)
}

/// The mean of how many steps the paths share from their ends, and how many kinds of ancestor they share.
fn same_path(a: &str, b: &str) -> f64 {
    fn tag(step: &str) -> &str {
        step.split('[').next().unwrap_or(step)
    }
    if a == b {
        return 1.0;
    }
    let telling =
        |path| str::split(path, '/').map(tag).filter(|tag| !["", "html", "body", "div", "span"].contains(tag));
    let shared = |a, b| telling(a).filter(|tag| telling(b).any(|other| other == *tag)).count();
    let kinds = (shared(a, b) + shared(b, a) + 1) as f64 / (telling(a).count() + telling(b).count() + 1) as f64;
    let ends = a.rsplit('/').zip(b.rsplit('/')).take(6).take_while(|(a, b)| tag(a) == tag(b));
    let ending: f64 = ends.map(|(a, b)| if a == b { 1.0 } else { 0.6 }).sum();
    0.95 * (kinds + ending / 6.0) / 2.0
}
