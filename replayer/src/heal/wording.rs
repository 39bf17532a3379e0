//! How a text changed, and whether it can still mean the same.

use super::lexicon::{Sense, opposed};
use super::words::{Word, Words};

/// From the most alike to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Wording {
    Equal,
    /// Only synonyms and filler differ: "Save" and "Save changes".
    Equivalent,
    /// Words were added, or dropped, but not both.
    Extended,
    /// One of the two is empty.
    Missing,
    /// Some words stay and others were replaced.
    Replaced,
    Unrelated,
    Contradicts(Contradiction),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Contradiction {
    Figure,
    Scope,
    Verb,
    Opposite,
}

impl Contradiction {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Figure => "it names another number or amount",
            Self::Scope => "it acts on something wider or narrower",
            Self::Verb => "it names another action",
            Self::Opposite => "it means the opposite",
        }
    }
}

/// The meaningful words of `words` that `other` lacks.
pub(crate) fn only_in<'a>(words: &'a Words, other: &'a Words) -> impl Iterator<Item = &'a Word> {
    words.content().filter(|word| !other.has(&word.stem))
}

pub(crate) fn compare(old: &Words, new: &Words) -> Wording {
    if old.is_empty() != new.is_empty() {
        return Wording::Missing;
    }
    if !old.signs.is_empty() && !new.signs.is_empty() && !old.signs.contains(|sign| new.signs.contains(sign)) {
        return Wording::Contradicts(Contradiction::Opposite);
    }
    if old.spelling == new.spelling {
        return Wording::Equal;
    }
    let (dropped, added): (Vec<_>, Vec<_>) = (only_in(old, new).collect(), only_in(new, old).collect());
    if let Some(contradiction) = contradiction(&dropped, &added, old.has_verb() && new.has_verb()) {
        return Wording::Contradicts(contradiction);
    }
    if dropped.len() == old.content().count() {
        return Wording::Unrelated;
    }
    match (dropped.is_empty(), added.is_empty()) {
        (true, true) if old.content().eq(new.content()) => Wording::Equivalent,
        // The same words in another order: "Savings to Checking".
        (true, true) | (false, false) => Wording::Replaced,
        _ => Wording::Extended,
    }
}

fn contradiction(dropped: &[&Word], added: &[&Word], both_act: bool) -> Option<Contradiction> {
    let any = |test: &dyn Fn(&Word) -> bool| dropped.iter().chain(added).any(|word| test(word));
    if any(&|word| word.sense == Sense::Negation)
        || dropped.iter().any(|a| added.iter().any(|b| opposed(&a.stem, &b.stem)))
    {
        Some(Contradiction::Opposite)
    } else if any(&|word| word.sense.is_grave() || (both_act && word.is_verb())) {
        Some(Contradiction::Verb)
    } else if both_act && any(&|word| word.sense == Sense::Scope) {
        Some(Contradiction::Scope)
    } else if any(&Word::is_figure) {
        Some(Contradiction::Figure)
    } else {
        None
    }
}

/// Whether each names an action that the other does not, or the two are opposed.
pub(crate) fn other_action(old: &Words, new: &Words) -> bool {
    let acts = |a, b| only_in(a, b).any(Word::is_verb);
    let turns_grave = only_in(new, old).any(|word| word.sense.is_grave() && word.stem != "send");
    (acts(old, new) && acts(new, old))
        || turns_grave
        || only_in(old, new).any(|a| only_in(new, old).any(|b| opposed(&a.stem, &b.stem)))
}
