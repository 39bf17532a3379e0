//! The one place where secrets stop. It learns them as they go by, and removes them from whatever leaves.
//!
//! A secret that someone typed becomes `[secret:NAME]`, which a replay can fill in again. A cookie or token
//! becomes `[hidden]`.

mod forms;
mod secret;
#[cfg(test)]
mod tests;
mod tokens;

use std::collections::VecDeque;
use std::io::{self, Read, Write};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use parking_lot::Mutex;
use reenact_browser::{StorageState, StoredItem};
use reenact_bundle_format::{Outline, first_free};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use zeroize::Zeroizing;

pub(crate) use self::forms::card_digits;
pub use self::secret::{Secret, origin_of};
pub use reenact_bundle_format::{HIDDEN, secret_variable};

/// Older tokens have expired by the time that this many newer ones have gone by.
const TOKENS_KEPT: usize = 300;
/// A stored value longer than any cookie is a page's data.
const LONGEST_TOKEN: usize = 4096;
/// Fields whose values are our own words, which a secret may happen to equal.
const OUR_FIELDS: &[&str] =
    &["kind", "actor", "outcome", "at", "button", "exit", "operator", "shape", "file", "secret"];

fn placeholder(name: &str) -> String {
    format!("[secret:{name}]")
}

struct Known {
    /// None for one that this recording has not been given, or that a later value replaced.
    name: Option<String>,
    value: Zeroizing<String>,
}

impl Known {
    fn replacement(&self) -> String {
        self.name.as_deref().map_or_else(|| HIDDEN.into(), placeholder)
    }
}

struct Matcher {
    patterns: AhoCorasick,
    replacements: Vec<String>,
}

impl Matcher {
    fn new(pairs: impl Iterator<Item = (String, String)>, kind: MatchKind) -> Self {
        let (patterns, replacements): (Vec<_>, _) = pairs.unzip();
        // Quick to build, since it is rebuilt whenever a token goes by. Case is ignored for the sake of `%2f`.
        let mut builder = AhoCorasick::builder();
        builder.match_kind(kind).kind(Some(AhoCorasickKind::NoncontiguousNFA)).ascii_case_insensitive(true);
        Self { patterns: builder.build(patterns).expect("the patterns are few"), replacements }
    }

    fn apply(&self, text: &mut String) {
        if self.patterns.is_match(text.as_str()) {
            *text = self.patterns.replace_all(text, &self.replacements);
        }
    }
}

#[derive(Default)]
struct State {
    secrets: Vec<Known>,
    /// The names that values go by elsewhere, and so are best given when typed.
    usual_names: Vec<(String, Zeroizing<String>)>,
    /// As much of a secret as somebody has typed so far.
    draft: Option<Known>,
    tokens: VecDeque<Zeroizing<String>>,
    secret_matcher: Option<Matcher>,
    token_matcher: Option<Matcher>,
}

impl State {
    fn searchable(&self) -> impl Iterator<Item = &Known> {
        self.secrets.iter().chain(&self.draft).filter(|known| forms::is_searchable(&known.value))
    }

    fn whole_forms(&self) -> impl Iterator<Item = (String, String)> {
        self.searchable()
            .flat_map(|known| forms::whole(&known.value).into_iter().map(|form| (form, known.replacement())))
    }

    fn scrub_secrets(&mut self, text: &mut String) {
        if self.secret_matcher.is_none() {
            let prefixes = self.searchable().flat_map(|known| forms::prefixes(&known.value));
            let pairs = self.whole_forms().chain(prefixes.map(|form| (form, HIDDEN.to_owned())));
            self.secret_matcher = Some(Matcher::new(pairs, MatchKind::LeftmostLongest));
        }
        self.secret_matcher.iter().for_each(|matcher| matcher.apply(text));
    }

    fn scrub(&mut self, text: &mut String) {
        self.scrub_secrets(text);
        let tokens = &self.tokens;
        let forms = || tokens.iter().flat_map(|token| forms::of_token(token)).map(|form| (form, HIDDEN.to_owned()));
        self.token_matcher.get_or_insert_with(|| Matcher::new(forms(), MatchKind::LeftmostLongest)).apply(text);
        if let std::borrow::Cow::Owned(hidden) = tokens::hide_in_urls(text, |_, _| HIDDEN.into()) {
            *text = hidden;
        }
    }

    fn learn(&mut self, name: Option<String>, value: &str) {
        self.secrets.retain(|known| *known.value != value);
        self.secrets.push(Known { name, value: value.to_owned().into() });
        self.secret_matcher = None;
    }
}

#[derive(Default)]
pub struct Gate(Mutex<State>);

impl Gate {
    /// Learns a secret and returns its name: the one that it has, or else `wanted`, numbered if another has that.
    pub fn remember(&self, wanted: &str, value: &str) -> String {
        let mut state = self.0.lock();
        if let Some(name) =
            state.secrets.iter().find(|known| *known.value == value).and_then(|known| known.name.clone())
        {
            return name;
        }
        let taken = |name: &String| {
            state
                .secrets
                .iter()
                .flat_map(|known| &known.name)
                .any(|other| secret_variable(other) == secret_variable(name))
        };
        let name = first_free(|number| number.map_or(wanted.into(), |n| format!("{wanted}_{n}")), |name| !taken(name));
        state.learn(Some(name.clone()), value);
        name
    }

    /// Gives a name a value. Any that it had stays hidden, unless it was only the start of the new one.
    pub fn assign(&self, name: &str, value: &str) {
        let mut state = self.0.lock();
        if state.secrets.iter().any(|known| known.name.as_deref() == Some(name) && *known.value == value) {
            return;
        }
        state.secrets.retain(|known| known.name.as_deref() != Some(name) || !value.starts_with(known.value.as_str()));
        state.secrets.iter_mut().for_each(|known| drop(known.name.take_if(|other| other == name)));
        state.learn(Some(name.into()), value);
    }

    /// Hides a value that no replay will need.
    pub fn hide(&self, value: &str) {
        let mut state = self.0.lock();
        if !state.secrets.iter().any(|known| *known.value == value) {
            state.learn(None, value);
        }
    }

    /// Hides a secret that is still being typed, in place of what it was a key ago. Returns whether that differs.
    pub(crate) fn draft(&self, value: Option<&str>) -> bool {
        let mut state = self.0.lock();
        let differs = state.draft.as_ref().map(|known| known.value.as_str()) != value;
        if differs {
            state.draft = value.map(|value| Known { name: None, value: value.to_owned().into() });
            state.secret_matcher = None;
        }
        differs
    }

    /// The typing has ended, so what was typed stays hidden.
    pub(crate) fn keep_draft(&self) {
        let mut state = self.0.lock();
        let Some(draft) = state.draft.take() else { return };
        if !state.secrets.iter().any(|known| known.value == draft.value) {
            state.secrets.push(draft);
        }
    }

    /// Hides a value that a replay would find under `name`.
    pub fn hide_as(&self, name: &str, value: &str) {
        self.hide(value);
        let usual = &mut self.0.lock().usual_names;
        usual.retain(|(_, known)| **known != value);
        usual.push((name.into(), value.to_owned().into()));
    }

    /// What to call a known secret that is typed into an ordinary field.
    pub fn usual_name(&self, value: &str) -> Option<String> {
        let usual = self.0.lock().usual_names.iter().find(|(_, known)| **known == value).map(|(name, _)| name.clone());
        self.knows(value).then(|| usual.unwrap_or_else(|| "secret".into()))
    }

    /// Names belong to one recording. The values stay hidden.
    pub fn forget_names(&self) {
        let mut state = self.0.lock();
        state.secrets.iter_mut().for_each(|known| known.name = None);
        state.secret_matcher = None;
    }

    /// Whether this is a secret that could be recognised anywhere.
    pub fn knows(&self, value: &str) -> bool {
        self.0.lock().searchable().any(|known| *known.value == value)
    }

    /// The names of the secrets whose placeholders are in `text`.
    pub fn named_in(&self, text: &str) -> Vec<String> {
        let state = self.0.lock();
        state
            .secrets
            .iter()
            .flat_map(|known| known.name.clone())
            .filter(|name| text.contains(&placeholder(name)))
            .collect()
    }

    /// Learns the tokens among cookies and request headers.
    pub fn note_credentials(&self, pairs: &[(String, String)]) {
        self.note_tokens(pairs, tokens::is_cookie_token);
    }

    /// Learns the tokens among hidden fields.
    pub fn note_hidden_fields(&self, pairs: &[(String, String)]) {
        self.note_tokens(pairs, tokens::is_field_token);
    }

    /// Learns the tokens in a saved state, before any request has carried them.
    pub fn note_state(&self, state: &StorageState) {
        let items = state.origins.iter().flat_map(|origin| origin.local_storage.iter().chain(&origin.session_storage));
        let short = items.filter_map(StoredItem::text).filter(|(_, value)| value.len() <= LONGEST_TOKEN);
        self.note_hidden_fields(&short.collect::<Vec<_>>());
        let cookies = state.cookies.iter().map(|cookie| (cookie.name.clone(), cookie.value.clone()));
        self.note_credentials(&cookies.collect::<Vec<_>>());
    }

    fn note_tokens(&self, pairs: &[(String, String)], is_token: fn(&str, &str) -> bool) {
        let mut state = self.0.lock();
        for (_, value) in pairs.iter().filter(|(name, value)| is_token(name, value)) {
            // One that is still in use goes to the back of the line.
            match state.tokens.iter().position(|token| **token == *value) {
                Some(index) => drop(state.tokens.remove(index)),
                None => state.token_matcher = None,
            }
            state.tokens.push_back(value.clone().into());
            if state.tokens.len() > TOKENS_KEPT {
                state.tokens.pop_front();
            }
        }
    }

    /// Names the credentials in an address that the caller gave, so that a replay can be given them too.
    pub fn name_credentials_in(&self, url: &str) -> String {
        let name = |name: &str, value: &str| {
            let value = percent_encoding::percent_decode_str(value).decode_utf8_lossy();
            placeholder(&self.remember(&name.to_lowercase(), &value))
        };
        tokens::hide_in_urls(url, name).into_owned()
    }

    /// Removes secrets and tokens.
    pub fn scrub(&self, text: &str) -> String {
        let mut text = text.to_owned();
        self.0.lock().scrub(&mut text);
        text
    }

    /// Removes secrets and tokens from every string in a value.
    pub fn scrub_all<T: Serialize + DeserializeOwned>(&self, value: &T) -> T {
        let mut state = self.0.lock();
        edit_text(value, |text| state.scrub(text))
    }

    /// Removes secrets, but not tokens, from an answer to the caller, who may be asking for a cookie.
    pub fn scrub_answer(&self, json: &mut Value) {
        let mut state = self.0.lock();
        each_string(json, &[], &mut |text| state.scrub_secrets(text));
    }

    /// As [`scrub_answer`](Self::scrub_answer), for text.
    pub fn scrub_secrets(&self, text: &mut String) {
        self.0.lock().scrub_secrets(text);
    }

    pub fn scrub_outline(&self, outline: &mut Outline) {
        let mut state = self.0.lock();
        let texts = outline.nodes.iter_mut().flat_map(|node| [&mut node.name, &mut node.value]);
        texts.filter(|text| !text.is_empty()).for_each(|text| state.scrub(text));
    }

    /// Copies an upload or a download, less any secret.
    pub fn scrub_stream(&self, from: impl Read, to: impl Write) -> io::Result<()> {
        let Matcher { patterns, replacements } = Matcher::new(self.0.lock().whole_forms(), MatchKind::Standard);
        patterns.try_stream_replace_all(from, to, &replacements)
    }

    /// What to paint over where a page shows it, in lower case.
    pub fn needles(&self) -> Vec<String> {
        self.0
            .lock()
            .searchable()
            .flat_map(|known| forms::whole(&known.value))
            .map(|form| form.to_lowercase())
            .collect()
    }
}

/// A copy of a stored value with each piece of its free text changed.
pub fn edit_text<T: Serialize + DeserializeOwned>(value: &T, mut change: impl FnMut(&mut String)) -> T {
    let mut json = serde_json::to_value(value).expect("stored types are plain data");
    each_string(&mut json, OUR_FIELDS, &mut change);
    serde_json::from_value(json).expect("only free text was changed")
}

fn each_string(json: &mut Value, except: &[&str], change: &mut impl FnMut(&mut String)) {
    match json {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_string(item, except, change)),
        Value::Object(fields) if except.is_empty() => {
            // In a page's own data, a key may be a secret too.
            let renamed = |(mut name, mut value): (String, Value)| {
                change(&mut name);
                each_string(&mut value, except, change);
                (name, value)
            };
            *fields = std::mem::take(fields).into_iter().map(renamed).collect();
        }
        Value::Object(fields) => {
            let theirs = fields.iter_mut().filter(|(name, _)| !except.contains(&name.as_str()));
            theirs.for_each(|(_, value)| each_string(value, except, change));
        }
        _ => {}
    }
}
