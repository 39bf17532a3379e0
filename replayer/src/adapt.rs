//! Fits a flow to this run: another copy of the site, and other typed values.

use reenact_browser::Selector;
use reenact_bundle_format::{Action, Failure, Step, Value};
use reenact_recorder::origin_of;
use url::Url;

use crate::Flow;
use crate::flow::Cue;

/// What the caller asked to change.
#[derive(Debug, Clone, Default)]
pub struct Changes {
    /// Takes the place of the origin that the flow opens first.
    pub base_url: Option<Url>,
    /// Other origins, each with its replacement.
    pub origins: Vec<(Url, Url)>,
    /// A field's label, name or id, or the text that was typed; and what to type instead.
    pub variables: Vec<(String, String)>,
}

#[derive(Debug, Default)]
pub(crate) struct Adapter {
    origins: Vec<(String, Url)>,
    /// The typed text that is replaced, by the index of its cue.
    typed: Vec<(usize, String, String)>,
}

impl Changes {
    /// The variables that name something that `flow` types.
    pub fn variables_used_by(&self, flow: &Flow) -> Vec<&str> {
        let cues = || flow.cues().flatten();
        let used = |name: &&str| cues().any(|cue| typed_for(&cue, name).is_some());
        self.variables.iter().map(|(name, _)| name.as_str()).filter(used).collect()
    }

    pub(crate) fn fit(&self, flow: &Flow) -> Result<Adapter, Failure> {
        let mut origins: Vec<_> =
            self.origins.iter().map(|(from, to)| (origin_of(from.as_str()), to.clone())).collect();
        if let Some(base) = &self.base_url {
            let opened = flow.cues().flatten().find_map(|cue| match action_of(&cue)? {
                Action::Navigate { url } if url.starts_with("http") => Some(origin_of(url)),
                _ => None,
            });
            origins.extend(opened.map(|origin| (origin, base.clone())));
        }
        let mut typed = Vec::new();
        for (index, cue) in flow.cues().enumerate().filter(|_| !self.variables.is_empty()) {
            let cue = cue?;
            let replaced = self
                .variables
                .iter()
                .find_map(|(name, value)| Some((index, typed_for(&cue, name)?.into(), value.clone())));
            typed.extend(replaced);
        }
        Ok(Adapter { origins, typed })
    }
}

fn action_of(cue: &Cue) -> Option<&Action> {
    match cue {
        Cue::Recorded(step) => Some(&step.action),
        Cue::Scripted(step) => Some(&step.action),
        Cue::Merged | Cue::Skipped(_) => None,
    }
}

/// The text that a cue types, if `name` names it or its field.
fn typed_for<'a>(cue: &'a Cue, name: &str) -> Option<&'a str> {
    let (Action::Fill { value: Value::Text(text) } | Action::Type { value: Value::Text(text) }) = action_of(cue)?
    else {
        return None;
    };
    let letters =
        |words: &str| words.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect::<String>();
    let names: Vec<&str> = match cue {
        Cue::Recorded(step) => {
            let element = &step.target.as_ref()?.fingerprint.element;
            let attributes =
                ["name", "id", "placeholder"].iter().filter_map(|attribute| element.attributes.get(*attribute));
            [&element.name, &element.label].into_iter().chain(attributes).map(String::as_str).collect()
        }
        Cue::Scripted(step) => match &step.target {
            Some(Selector::Recorder { alternatives, .. }) => {
                let last = alternatives.iter().filter_map(|chain| chain.last());
                last.filter_map(|selector| selector.rsplit(['/', '#', '=']).next()).collect()
            }
            _ => Vec::new(),
        },
        _ => Vec::new(),
    };
    (text == name || names.iter().any(|own| !own.is_empty() && letters(own) == letters(name))).then_some(text)
}

impl Adapter {
    pub fn url(&self, url: &str) -> String {
        let origin = origin_of(url);
        let Some((_, to)) = self.origins.iter().find(|(from, _)| *from == origin) else { return url.into() };
        // The rest is cut from the text, since parsing would escape a secret's placeholder.
        let rest =
            url.splitn(3, '/').nth(2).map_or("", |rest| &rest[rest.find(['/', '?', '#']).unwrap_or(rest.len())..]);
        let prefix = to.path().trim_end_matches('/');
        let has_prefix =
            rest.strip_prefix(prefix).is_some_and(|after| after.is_empty() || after.starts_with(['/', '?', '#']));
        format!("{}{}{rest}", origin_of(to.as_str()), if has_prefix { "" } else { prefix })
    }

    pub fn origin(&self, origin: &str) -> String {
        if origin == "null" { origin.into() } else { origin_of(&self.url(origin)) }
    }

    pub fn apply(&self, index: usize, mut cue: Cue) -> Cue {
        match &mut cue {
            Cue::Recorded(step) => {
                // What was typed before now shows in rows, links and checks under its new value.
                let action = step.action.clone();
                **step = self.with_new_values(index, &**step);
                step.action = action;
                self.apply_to_action(index, &mut step.action);
                self.move_addresses(step);
            }
            Cue::Scripted(step) => {
                self.apply_to_action(index, &mut step.action);
                if let Some(Selector::Recorder { alternatives, .. }) = &mut step.target {
                    *alternatives = self.with_new_values(index, alternatives);
                }
                [&mut step.tab, &mut step.destination].into_iter().flatten().for_each(|url| *url = self.url(url));
            }
            Cue::Merged | Cue::Skipped(_) => {}
        }
        cue
    }

    fn apply_to_action(&self, index: usize, action: &mut Action) {
        match action {
            Action::Navigate { url } => *url = self.url(url),
            Action::Fill { value } | Action::Type { value } => {
                if let Some((.., new)) = self.typed.iter().find(|(at, ..)| *at == index) {
                    *value = Value::Text(new.clone());
                }
            }
            Action::WaitFor { .. } | Action::Assert { .. } => *action = self.with_new_values(index, action),
            _ => {}
        }
        let checks = match action {
            Action::WaitFor { check } => std::slice::from_mut(check),
            Action::Assert { checks } => checks,
            _ => &mut [],
        };
        for check in checks {
            if let reenact_bundle_format::Check::UrlContains { text } = check {
                *text = self.url(text);
            }
        }
    }

    fn move_addresses(&self, step: &mut Step) {
        let effects = &mut step.effects;
        let visited = effects.navigations.iter_mut().map(|navigation| &mut navigation.url);
        let requested = effects.requests.iter_mut().map(|request| &mut request.url);
        visited.chain(requested).chain([&mut step.url, &mut step.url_after]).for_each(|url| *url = self.url(url));
    }

    /// Replaces, as whole words, each value that was typed anew by the cue at `index` or one before it.
    fn with_new_values<T: Clone + serde::Serialize + serde::de::DeserializeOwned>(&self, index: usize, value: &T) -> T {
        let earlier: Vec<_> = self.typed.iter().filter(|(at, old, _)| *at <= index && !old.is_empty()).collect();
        if earlier.is_empty() {
            return value.clone();
        }
        reenact_recorder::edit_text(value, |text| {
            earlier.iter().for_each(|(_, old, new)| *text = replace_words(text, old, new))
        })
    }
}

fn replace_words(text: &str, old: &str, new: &str) -> String {
    let (mut replaced, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(old) {
        let joins = |neighbour: Option<char>| neighbour.is_some_and(char::is_alphanumeric);
        if !joins(text[..at].chars().next_back()) && !joins(text[at + old.len()..].chars().next()) {
            replaced.extend([&text[done..at], new]);
            done = at + old.len();
        }
    }
    replaced + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_mapped_origin_moves() {
        let to = |base: &str| Adapter {
            origins: vec![("http://a.test:1".into(), base.parse().unwrap())],
            typed: Vec::new(),
        };
        assert_eq!(to("https://b.test").url("http://a.test:1/x?t=[secret:t]#y"), "https://b.test/x?t=[secret:t]#y");
        assert_eq!(to("https://b.test/app/").url("http://a.test:1/x"), "https://b.test/app/x");
        assert_eq!(to("https://b.test/app/").url("http://a.test:1/app/x"), "https://b.test/app/x");
        assert_eq!(to("https://b.test").url("http://a.test:10/x"), "http://a.test:10/x");
        assert_eq!(to("https://b.test/app").origin("http://a.test:1"), "https://b.test");
    }

    #[test]
    fn a_value_is_replaced_only_as_a_whole_word() {
        assert_eq!(replace_words("bob, bobby and (bob)", "bob", "ann"), "ann, bobby and (ann)");
    }
}
