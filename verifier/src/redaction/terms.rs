//! What to look for in the rest of a bundle, and how to recognise it in another form.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use aho_corasick::AhoCorasick;
use percent_encoding::percent_decode_str;
use reenact_bundle_format::{Action, Check, Node, Outline, Step, Value};

/// Captured text is often cut short, so a long value is known by its start.
const LONGEST_PATTERN: usize = 32;
/// The roles of what a site repeats on every page.
const CHROME: [&str; 3] = ["banner", "navigation", "contentinfo"];

/// Why a text is looked for. A later kind wins over an earlier one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// A withheld page showed it, and it looks like a person's or an account's: an email address or a long number.
    Shown,
    /// A withheld step entered it, or the redactor named it.
    Value,
}

#[derive(Default)]
pub(super) struct Terms {
    anywhere: BTreeMap<String, Kind>,
    /// Values that are too short or common to mean anything outside their field, by its name and their words.
    by_field: HashMap<(String, String), String>,
}

impl Terms {
    pub fn add_text(&mut self, text: &str, kind: Kind) {
        let known = self.anywhere.entry(text.into()).or_insert(kind);
        *known = kind.max(*known);
    }

    /// Adds what a withheld step entered. `page` is the one that it began on.
    pub fn add_step(&mut self, step: &Step, page: &Outline) {
        let field = step.target.as_ref().map_or("", |target| &target.fingerprint.element.name);
        let chrome = with_chrome(page).filter(|(_, is_chrome)| *is_chrome).map(|(node, _)| node.name.as_str());
        let site = words(&chrome.chain([step.url.as_str(), field]).collect::<Vec<_>>().join(" "));
        // A list's options are on the page whichever is chosen.
        let is_choice = matches!(step.action, Action::Select { .. });
        for value in values(step) {
            if is_choice || is_common(&value, &site) {
                self.by_field.insert((field.into(), words(&value)), value);
            } else {
                self.add_text(&value, Kind::Value);
            }
        }
    }

    pub fn add_page(&mut self, page: &Outline) {
        let own = with_chrome(page).filter(|(_, is_chrome)| !is_chrome).map(|(node, _)| node);
        let tokens = own.flat_map(|node| node.name.split_whitespace().chain(node.value.split_whitespace()));
        for token in tokens.map(|token| token.trim_matches(|c: char| !c.is_alphanumeric())) {
            let is_email = token.split_once('@').is_some_and(|(_, host)| host.contains('.'));
            // A slash or a colon marks an address, a date or a time.
            if !token.contains(['/', ':']) && (is_email || token.bytes().filter(u8::is_ascii_digit).count() >= 6) {
                self.add_text(token, Kind::Shown);
            }
        }
    }

    pub fn into_matcher(mut self, allowed: &[String]) -> Matcher {
        let allowed: BTreeSet<_> = allowed.iter().map(|text| words(text)).chain([words("")]).collect();
        self.by_field.retain(|(_, value), _| !allowed.contains(value));
        let terms: Vec<_> = self.anywhere.into_iter().filter(|(text, _)| !allowed.contains(&words(text))).collect();
        let patterns = AhoCorasick::new(terms.iter().map(|(text, _)| pattern(text))).expect("patterns are short");
        Matcher { patterns, terms, by_field: self.by_field }
    }
}

pub(super) struct Matcher {
    patterns: AhoCorasick,
    terms: Vec<(String, Kind)>,
    by_field: HashMap<(String, String), String>,
}

/// The terms that were found, each with its kind.
pub(super) type Hits<'a> = BTreeSet<(Kind, &'a str)>;

impl Matcher {
    pub fn has_values(&self) -> bool {
        !self.by_field.is_empty() || self.terms.iter().any(|(_, kind)| *kind == Kind::Value)
    }

    /// The values that are looked for only in their own fields.
    pub fn common_values(&self) -> BTreeSet<&str> {
        self.by_field.values().map(String::as_str).collect()
    }

    /// Finds terms whatever their case, punctuation and URL encoding.
    pub fn in_text(&self, text: &str) -> Hits<'_> {
        let decoded = text.contains('%').then(|| percent_decode_str(text).decode_utf8_lossy());
        let spaced = [Some(text), decoded.as_deref()].into_iter().flatten().map(words);
        let mut hits = Hits::new();
        for form in spaced.flat_map(|spaced| [spaced.replace(' ', ""), spaced]) {
            let found = self.patterns.find_overlapping_iter(&form).map(|hit| &self.terms[hit.pattern()]);
            hits.extend(found.map(|(text, kind)| (*kind, text.as_str())));
        }
        hits
    }

    pub fn in_page(&self, page: &Outline) -> Hits<'_> {
        let mut hits = Hits::new();
        for Node { name, value, .. } in &page.nodes {
            hits.extend(self.in_text(value));
            hits.extend(self.in_field(name, value));
        }
        // Markup can split one value over several nodes.
        let text: Vec<_> = page.nodes.iter().map(|node| node.name.as_str()).collect();
        hits.extend(self.in_text(&text.join(" ")));
        hits
    }

    pub fn in_step(&self, step: &Step) -> Hits<'_> {
        let mut hits = Hits::new();
        self.in_json(&serde_json::to_value(step).expect("a step is plain data"), &mut hits);
        if let Some(target) = &step.target {
            hits.extend(values(step).iter().filter_map(|value| self.in_field(&target.fingerprint.element.name, value)));
        }
        hits
    }

    fn in_field(&self, name: &str, value: &str) -> Option<(Kind, &str)> {
        self.by_field.get(&(name.into(), words(value))).map(|value| (Kind::Value, value.as_str()))
    }

    /// Searches every string, so that a field added to the format later is searched too.
    fn in_json<'a>(&'a self, json: &serde_json::Value, hits: &mut Hits<'a>) {
        /// Fields that hold the format's or the browser's vocabulary, and never a page's or a person's text.
        const VOCABULARY: [&str; 17] = [
            "actor",
            "at",
            "author",
            "cache-control",
            "content-type",
            "file",
            "hint",
            "kind",
            "level",
            "method",
            "outcome",
            "path",
            "protocol",
            "resource",
            "role",
            "tag",
            "type",
        ];
        match json {
            serde_json::Value::String(text) => hits.extend(self.in_text(text)),
            serde_json::Value::Array(items) => items.iter().for_each(|item| self.in_json(item, hits)),
            serde_json::Value::Object(fields) => {
                let texts = fields.iter().filter(|(name, _)| !VOCABULARY.contains(&name.as_str()));
                texts.for_each(|(_, field)| self.in_json(field, hits));
            }
            _ => {}
        }
    }
}

/// What a step put into the page, or said about it. A secret is in no bundle to begin with.
fn values(step: &Step) -> Vec<String> {
    let mut values = match &step.action {
        Action::Fill { value: Value::Text(text) }
        | Action::Type { value: Value::Text(text) }
        | Action::Dialog { text: Some(Value::Text(text)), .. }
        | Action::Eval { code: text } => vec![text.clone()],
        Action::Select { labels } => labels.clone(),
        Action::Upload { files } => files.iter().map(|file| file.name.clone()).collect(),
        Action::Annotation { annotation } => vec![annotation.text.clone()],
        Action::Navigate { url } => query_values(url),
        Action::Assert { checks } => checks.iter().filter_map(expected_value).collect(),
        _ => Vec::new(),
    };
    // A checkbox reports its state as its value, which nobody entered.
    values.extend(step.effects.value.clone().filter(|value| !matches!(value.as_str(), "checked" | "unchecked")));
    values.extend(step.effects.downloads.iter().map(|file| file.name.clone()));
    values
}

fn expected_value(check: &Check) -> Option<String> {
    if let Check::ValueEquals { value, .. } = check { Some(value.clone()) } else { None }
}

/// A parameter that is a path, such as where to go after signing in, names a page and not a value.
fn query_values(url: &str) -> Vec<String> {
    let query = url.split('#').next().and_then(|url| url.split_once('?')).map_or("", |(_, query)| query);
    let values = query.split('&').filter_map(|pair| Some(pair.split_once('=')?.1.replace('+', " ")));
    let decoded = values.map(|value| percent_decode_str(&value).decode_utf8_lossy().into_owned());
    decoded.filter(|value| !value.starts_with('/') && !value.contains("://")).collect()
}

/// True for `12` or `no`, and for `admin` on a site that has that word in its address or its menus.
fn is_common(value: &str, site: &str) -> bool {
    let words = words(value);
    let word = words.trim();
    let is_number = word.bytes().all(|byte| byte.is_ascii_digit() || byte == b' ');
    let is_plain = word.chars().all(char::is_alphabetic) || word.len() < 6;
    word.replace(' ', "").len() < if is_number { 4 } else { 3 } || (is_plain && site.contains(&words))
}

/// A distinctive text is found inside other words too; any other only as whole words.
fn pattern(text: &str) -> String {
    let words = words(text);
    let joined: String = words.chars().filter(|c| *c != ' ').take(LONGEST_PATTERN).collect();
    let shortest = if joined.bytes().all(|byte| byte.is_ascii_alphabetic()) { 8 } else { 6 };
    if joined.len() >= shortest { joined } else { words }
}

/// The letters and digits in lower case, with one space around each run of them.
fn words(text: &str) -> String {
    let lower = text.to_lowercase();
    let runs: Vec<_> = lower.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty()).collect();
    format!(" {} ", runs.join(" "))
}

/// Each node, and whether it is inside the site's header, menus or footer.
fn with_chrome(page: &Outline) -> impl Iterator<Item = (&Node, bool)> {
    page.nodes.iter().scan(None, |landmark: &mut Option<u32>, node| {
        let opened = CHROME.contains(&node.role.as_str()).then_some(node.depth);
        *landmark = landmark.filter(|depth| node.depth > *depth).or(opened);
        Some((node, landmark.is_some()))
    })
}
