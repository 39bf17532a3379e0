//! Finds the element that serves a purpose, such as "the search field", on a page never seen before. Pure.

mod clues;
#[cfg(test)]
mod tests;

use clap::ValueEnum;
use reenact_bundle_format::{Action, Element, Fingerprint};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::heal::{self, Refusal, Rejected, describe, rounded};
use clues::Seen;

/// The least score that permits an action.
const STRONG: f64 = 0.6;
/// The least score that is worth listing or remembering.
const PLAUSIBLE: f64 = 0.35;
/// The least lead over the next candidate.
const MARGIN: f64 = 0.14;
/// What having served before adds: enough to settle a tie or lift a weak match, and too little to beat a clear one.
const REMEMBERED: f64 = 0.25;
const LISTED: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum Intent {
    FillEmail,
    FillUsername,
    FillPassword,
    SearchField,
    SubmitForm,
    PrimaryCta,
    NextStep,
    AuthAction,
    CloseDialog,
    Dismiss,
    AcceptCookies,
    BackNavigation,
    PaginationNext,
    PaginationPrev,
    MainContent,
}

impl Intent {
    /// Whether it is done by typing a value.
    pub fn takes_value(self) -> bool {
        matches!(self, Self::FillEmail | Self::FillUsername | Self::FillPassword | Self::SearchField)
    }

    /// The intents that `action` on `element` may have served.
    pub fn served_by(action: &Action, element: &Element) -> Vec<Self> {
        let typed = match action {
            Action::Fill { .. } | Action::Type { .. } => true,
            Action::Click { .. } => false,
            _ => return vec![],
        };
        let seen = Seen::new(element, None);
        let all = Self::value_variants().iter().copied();
        all.filter(|intent| intent.takes_value() == typed && may_be_remembered(element, seen.score(*intent))).collect()
    }
}

impl std::fmt::Display for Intent {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.to_possible_value().expect("no intent is hidden").get_name())
    }
}

/// What is known besides the page's elements.
#[derive(Default)]
pub struct Situation<'a> {
    /// The element that has the focus. Its form is the one being filled in.
    pub focus: Option<&'a Element>,
    /// What served this intent on this page before.
    pub remembered: Option<&'a Fingerprint>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Match {
    /// Its place among the candidates.
    #[serde(skip)]
    pub index: usize,
    pub description: String,
    /// From 0 to 1.
    pub score: f64,
    /// Whether it has served this intent before.
    pub cached: bool,
}

/// The plausible candidates for `intent`, if the first of them is clearly the one.
pub fn find(intent: Intent, candidates: &[Element], situation: &Situation) -> Result<Vec<Match>, Refusal> {
    let remembered = situation.remembered.and_then(|fingerprint| heal::locate(fingerprint, candidates).index());
    let scored = |(index, element)| {
        let score = Seen::new(element, situation.focus).score(intent);
        (index, if remembered == Some(index) && may_be_remembered(element, score) { score + REMEMBERED } else { score })
    };
    let mut ranking: Vec<_> = candidates.iter().enumerate().map(scored).filter(|(_, score)| *score > 0.0).collect();
    ranking.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut distinct: Vec<(usize, f64)> = vec![];
    for (index, score) in ranking {
        if distinct.len() < LISTED
            && !distinct.iter().any(|(other, _)| are_one(&candidates[*other], &candidates[index]))
        {
            distinct.push((index, score));
        }
    }
    let matches = distinct.iter().map(|&(index, score)| Match {
        index,
        description: describe(&candidates[index]),
        score: rounded(score.min(1.0)),
        cached: remembered == Some(index),
    });
    let score = |place: usize| distinct.get(place).map_or(0.0, |(_, score)| *score);
    let reason = match (score(0) >= STRONG, score(0) - score(1) >= MARGIN) {
        (true, true) => return Ok(matches.collect()),
        (true, false) => format!("several elements fit {intent} equally well"),
        (false, _) => format!("nothing on the page clearly fits {intent}"),
    };
    let reject = |Match { index, description, score, .. }| {
        let why = if score >= STRONG { "another element fits as well" } else { "the match is weak" };
        Rejected { index, description, score, why: why.into() }
    };
    Err(Refusal { reason, candidates: matches.map(reject).collect() })
}

/// A wrapper and its control, or a pager's two links to one page.
fn are_one(a: &Element, b: &Element) -> bool {
    let address =
        |element: &'_ Element| element.attributes.get("href").filter(|href| heal::leads_somewhere(href)).cloned();
    heal::nested(a, b) || (address(a).is_some() && address(a) == address(b))
}

/// A click that happened to resemble an intent must not turn a grave button into a match for it.
fn may_be_remembered(element: &Element, score: f64) -> bool {
    let is_grave = || heal::is_grave(heal::name_of(element)) || heal::is_grave(&element.context.dialog);
    score >= STRONG || (score >= PLAUSIBLE && !is_grave())
}
