//! Text as words, less what changes from one visit to the next.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::lexicon::{self, LONGEST_PHRASE, Sense};

/// More than any label needs; it bounds the cost of comparing two texts.
const MOST_WORDS: usize = 120;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Word {
    /// In the singular, and the same for synonyms.
    pub stem: Cow<'static, str>,
    pub sense: Sense,
}

impl Word {
    pub fn is_verb(&self) -> bool {
        self.sense.is_verb()
    }

    /// A number, a currency or a code with digits in it.
    pub fn is_figure(&self) -> bool {
        self.stem.chars().any(|c| c.is_numeric() || is_currency(c))
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Words {
    pub list: Vec<Word>,
    /// The words as written, in lower case and run together, so that "Log out" and "LOGOUT" agree.
    pub spelling: String,
    /// Signs and arrows, which are decoration until they point the other way.
    pub signs: String,
}

impl Words {
    pub fn new(text: &str) -> Self {
        let mut words = Self::from_tokens(tokens(&RELATIVE_TIME.replace_all(text, " ")));
        words.signs = text.chars().filter_map(sign).collect();
        if words.list.is_empty() {
            words.spelling = text.split_whitespace().collect();
        }
        words
    }

    /// A name, less its counters and generated codes. A grave action keeps them: they say what it will affect.
    pub fn of_name(text: &str) -> Self {
        let words = Self::new(text);
        if words.is_grave() || !words.list.iter().any(Word::is_figure) {
            return words;
        }
        let mut tokens = tokens(&BADGE.replace_all(&RELATIVE_TIME.replace_all(text, " "), " "));
        let counted = |token: Option<&String>| {
            token.is_some_and(|token| word(token).sense == Sense::Counted || token == "unread" || token == "new")
        };
        let is_counter = |at: usize| {
            let after_holder = at > 0 && ["cart", "inbox", "notifications", "messages"].contains(&&*tokens[at - 1]);
            let acts = words.list.iter().any(|word| word.is_verb() && word.stem != "view");
            tokens[at].parse::<u32>().is_ok() && !acts && (after_holder || counted(tokens.get(at + 1)))
        };
        let mut keep =
            (0..tokens.len()).map(|at| !is_counter(at) && !is_code(&tokens[at])).collect::<Vec<_>>().into_iter();
        tokens.retain(|_| keep.next().unwrap_or(true));
        if tokens.is_empty() { words } else { Self { signs: words.signs, ..Self::from_tokens(tokens) } }
    }

    /// The words of an identifier or an address: `saveButton`, `save-button`.
    pub fn of_identifier(text: &str) -> Self {
        let mut spaced = String::with_capacity(text.len() + 8);
        let mut after_lower = false;
        for c in text.chars() {
            if after_lower && c.is_uppercase() {
                spaced.push(' ');
            }
            after_lower = c.is_lowercase();
            spaced.push(c);
        }
        Self::from_tokens(tokens(&spaced))
    }

    fn from_tokens(tokens: Vec<String>) -> Self {
        let mut list = Vec::with_capacity(tokens.len());
        let mut rest = &tokens[..];
        while let Some(first) = rest.first() {
            let phrase = (2..=LONGEST_PHRASE.min(rest.len())).rev().filter(|_| lexicon::starts_phrase(first)).find_map(
                |length| {
                    lexicon::look_up(&rest[..length].join("_"))
                        .map(|(stem, sense)| (length, Word { stem: stem.into(), sense }))
                },
            );
            let (length, next) = phrase.unwrap_or_else(|| (1, word(first)));
            list.push(next);
            rest = &rest[length..];
        }
        // "Plan A": at the end, the letter is a name.
        if let Some(last) = list.last_mut().filter(|last| last.stem == "a") {
            last.sense = Sense::Other;
        }
        let mut spelling = String::new();
        for token in &tokens {
            // "1 2" is not "12".
            if spelling.ends_with(char::is_numeric) && token.starts_with(char::is_numeric) {
                spelling.push(' ');
            }
            spelling.push_str(token);
        }
        Self { list, spelling, signs: String::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.spelling.is_empty()
    }

    pub fn has(&self, stem: &str) -> bool {
        self.list.iter().any(|word| word.stem == stem)
    }

    pub fn is_grave(&self) -> bool {
        self.list.iter().any(|word| word.sense.is_grave())
    }

    pub fn destroys(&self) -> bool {
        self.list.iter().any(|word| word.sense == Sense::Destroys)
    }

    /// "Open" or "Edit": a verb that leaves its object to the words around it.
    pub fn is_bare_verb(&self) -> bool {
        let moves_on =
            ["next", "back", "close", "cancel", "ok", "search", "sign_in", "sign_out", "sign_up", "save", "add"];
        self.has_verb() && self.content().all(|word| word.is_verb() && !moves_on.contains(&&*word.stem))
    }

    pub fn has_verb(&self) -> bool {
        self.list.iter().any(Word::is_verb)
    }

    /// The words that carry meaning.
    pub fn content(&self) -> impl Iterator<Item = &Word> {
        self.list.iter().filter(|word| word.sense != Sense::Filler)
    }

    /// The share of words that the two have in common, from 0 to 1.
    pub fn overlap(&self, other: &Self) -> f64 {
        let shared = |a: &Self, b: &Self| a.content().filter(|word| b.has(&word.stem)).count();
        let total = self.content().count() + other.content().count();
        (shared(self, other) + shared(other, self)) as f64 / total.max(1) as f64
    }
}

fn word(token: &str) -> Word {
    let singular = match token.strip_suffix("ies") {
        Some(start) if start.len() > 2 => Cow::Owned(format!("{start}y")),
        _ => token.strip_suffix('s').filter(|start| start.len() > 2 && !start.ends_with('s')).unwrap_or(token).into(),
    };
    // The plural of a verb is a noun: "Downloads".
    let known =
        lexicon::look_up(token).or_else(|| lexicon::look_up(&singular).filter(|(_, sense)| *sense == Sense::Counted));
    if let Some((stem, sense)) = known {
        return Word { stem: stem.into(), sense };
    }
    let undoes = token.strip_prefix("un").and_then(lexicon::look_up).map(|(_, sense)| sense);
    let sense = undoes.filter(|sense| sense.is_verb()).unwrap_or(Sense::Other);
    Word { stem: singular.into_owned().into(), sense }
}

/// Lower-case runs of letters and digits. A number keeps its sign and its decimal point. A currency is a token, and
/// so is each character of a script that is written without spaces.
fn tokens(text: &str) -> Vec<String> {
    let mut tokens = vec![];
    let mut current = String::new();
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next().filter(|_| tokens.len() < MOST_WORDS) {
        let before_digit = chars.peek().is_some_and(char::is_ascii_digit);
        let in_number = before_digit
            && match c {
                '.' | ',' | ':' => current.ends_with(|last: char| last.is_ascii_digit()),
                '-' | '−' => tokens.is_empty() && current.is_empty(),
                _ => false,
            };
        let alone = is_currency(c) || matches!(c, '\u{3040}'..='\u{9fff}');
        if !alone && (c.is_alphanumeric() || in_number || (matches!(c, '+' | '#') && current.len() == 1)) {
            current.extend(c.to_lowercase());
            continue;
        }
        tokens.extend((!current.is_empty()).then(|| std::mem::take(&mut current)));
        tokens.extend(alone.then(|| c.to_string()));
    }
    tokens.extend((!current.is_empty()).then_some(current));
    tokens
}

fn is_currency(c: char) -> bool {
    matches!(c, '$' | '£' | '¥' | '%' | '\u{20a0}'..='\u{20bf}')
}

fn sign(c: char) -> Option<char> {
    let classes = ["+＋", "-−", "<‹«←◀", ">›»→▶", "↑▲", "↓▼", "✓✔👍", "✗✘👎"];
    if c.is_alphanumeric() || c == ' ' {
        return None;
    }
    classes.iter().find(|class| class.contains(c)).and_then(|class| class.chars().next())
}

/// A hash or a random token: long, with digits scattered among its letters.
pub(crate) fn is_code(token: &str) -> bool {
    let switches = token.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
    token.len() >= 7 && token.bytes().all(|byte| byte.is_ascii_alphanumeric()) && switches.count() >= 3
}

/// `text` without its dates, times and generated codes.
pub(crate) fn timeless(text: &str) -> String {
    let text = RELATIVE_TIME.replace_all(text, " ");
    let text = MOMENT.replace_all(&text, " ");
    text.split_whitespace().filter(|token| !is_code(token)).collect::<Vec<_>>().join(" ")
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

static BADGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"[(\[][0-9]{1,3}\+?[)\]]"));

static RELATIVE_TIME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi-u) \b(?:
            (?:about\ )? (?:(?:\d+\ ?|an?\ |a\ few\ )[a-z]{1,7},?\ )+ ago | just\ now
          | in\ \d+\ ?(?:s|sec|second|min|minute)s? | \d\d?:\d\d:\d\d(?:\.\d+)?(?:\ ?[ap]m)?
        )\b",
    )
});

static MOMENT: LazyLock<Regex> = LazyLock::new(|| {
    let month =
        r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?";
    pattern(&format!(
        r"(?xi-u) \b(?:
            [0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}
          | \d{{4}}-\d\d-\d\d(?:T[\d:.]+Z?)? | \d\d?[/.]\d\d?[/.]\d{{2,4}}
          | {month}\ \d\d?\b(?:,?\ \d{{4}})? | \d\d?\ {month}(?:,?\ \d{{4}})?
          | \d\d?:\d\d(?:\ ?[ap]\.?m)? | \d\d?\ ?[ap]\.?m
        )\b"
    ))
});
