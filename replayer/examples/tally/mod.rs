//! Counts the healer's answers.

use reenact_bundle_format::Element;
use reenact_replayer::heal::{self, Verdict};

#[derive(Default)]
pub struct Tally {
    present: u32,
    right: u32,
    wrong: u32,
    gone: u32,
    answered_when_gone: u32,
}

impl Tally {
    /// `is_right` is `None` for a refusal.
    pub fn add(&mut self, is_gone: bool, is_right: Option<bool>) {
        if is_gone {
            self.gone += 1;
            self.answered_when_gone += u32::from(is_right.is_some());
        } else {
            self.present += 1;
            self.right += u32::from(is_right == Some(true));
            self.wrong += u32::from(is_right == Some(false));
        }
    }

    pub fn percentages(&self) -> serde_json::Value {
        let percent = |count: u32, of: u32| (f64::from(count) * 10_000.0 / f64::from(of.max(1))).round() / 100.0;
        serde_json::json!({
            "right": percent(self.right, self.present),
            "wrong": percent(self.wrong, self.present),
            "answered_when_gone": percent(self.answered_when_gone, self.gone),
        })
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { present, right, wrong, gone, answered_when_gone } = self;
        write!(f, "{right} right and {wrong} wrong of {present}; {answered_when_gone} answered of {gone} gone")
    }
}

/// With `--verbose`, tells of a case that was not answered as it should be.
pub fn explain(id: &str, is_gone: bool, is_right: Option<bool>, verdict: &Verdict, candidates: &[Element]) {
    if !std::env::args().any(|argument| argument == "--verbose") {
        return;
    }
    match verdict {
        Verdict::Refused(refusal) if !is_gone => println!("{id} REFUSED: {refusal}"),
        Verdict::Same(index) | Verdict::Healed(index, _) if is_gone || is_right == Some(false) => {
            let outcome = if is_gone { "ANSWERED WHEN GONE" } else { "WRONG" };
            println!("{id} {outcome}: {}", heal::describe(&candidates[*index]));
        }
        _ => {}
    }
}
