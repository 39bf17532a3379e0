//! Decides whether typed text is a secret, before it is typed.

use reenact_browser::{FieldState, Ready};
use reenact_bundle_format::{Action, Dialog, Failure, Outcome, SecretUse, Step, Value, shorten};
use zeroize::Zeroizing;

use super::run::Run;
use crate::gate::card_digits;
use crate::{HIDDEN, Result, Secret, origin_of};

#[derive(Default)]
pub(super) enum Typed {
    /// No field has been judged, so nobody knows what the text is.
    #[default]
    Unplaced,
    Plain {
        origin: String,
    },
    /// `text` is none for a single key, which only the field's whole value makes a secret of.
    Secret {
        name: String,
        origin: String,
        text: Option<Zeroizing<String>>,
    },
}

impl Typed {
    pub fn is_secret(&self) -> bool {
        matches!(self, Self::Secret { .. })
    }
}

fn value_of(action: &mut Action) -> Option<&mut Value> {
    match action {
        Action::Fill { value } | Action::Type { value } | Action::Dialog { text: Some(value), .. } => Some(value),
        _ => None,
    }
}

impl Run<'_> {
    /// The text to type at `origin`, into a field for secrets of `kind` if it is one. The step is given a secret's
    /// name in place of its value.
    pub fn text_for(&mut self, value: &Value, origin: &str, kind: Option<&str>) -> Result<Zeroizing<String>> {
        let gate = &self.executor.gate;
        let (text, name) = match value {
            Value::Secret { secret: name, .. } => {
                let missing = || {
                    Failure::usage(
                        "missing_secret",
                        format!("no value was given for the secret \"{name}\""),
                        format!("Set {}.", crate::secret_variable(name)),
                    )
                };
                let secret = self.request.secrets.iter().find(|secret| secret.name == *name).ok_or_else(missing)?;
                (Zeroizing::new(secret.value_for(origin)?.to_owned()), Some(name.clone()))
            }
            Value::Text(text) => {
                let text = Zeroizing::new(Secret::expand(self.request.secrets, text, origin, false)?);
                let known = gate.usual_name(&text);
                let recognised = card_digits(&text).map(|_| "card_number").or(known.as_deref());
                let wanted = self.request.secret_name.as_deref().or(kind).or(recognised).filter(|_| !text.is_empty());
                let name = wanted.map(|wanted| gate.remember(wanted, &text));
                (text, name)
            }
        };
        self.typed = Typed::Plain { origin: origin.into() };
        if let Some(name) = name {
            self.type_secret(name, origin, Some(text.clone()));
        }
        Ok(text)
    }

    /// The text with which to answer a dialog.
    pub fn answer_for(&mut self, dialog: &Dialog, text: Option<&Value>) -> Result<Option<Zeroizing<String>>> {
        self.subject = Some(format!("the dialog \"{}\"", shorten(&dialog.message, 80)));
        let (here, kind) = (origin_of(&self.page.url()), dialog.message.to_lowercase().contains("password"));
        text.map(|text| self.text_for(text, &here, kind.then_some("password"))).transpose()
    }

    fn type_secret(&mut self, name: String, origin: &str, text: Option<Zeroizing<String>>) {
        let value = Value::Secret { secret: name.clone(), origin: origin.into() };
        match value_of(&mut self.step.action).filter(|_| text.is_some()) {
            Some(typed) => *typed = value,
            None => self.step.action = Action::Fill { value },
        }
        self.typed = Typed::Secret { name, origin: origin.into(), text };
    }

    /// The name of the secret that this field already holds the start of.
    fn continued(&self) -> Option<String> {
        let (field, name) = self.carried.secret_field.as_ref()?;
        (Some(field) == self.element.as_ref()).then(|| name.clone())
    }

    /// A key that edits a secret field is recorded as filling it with the whole secret, so that no step tells a
    /// single character, and a replay needs only the finished value.
    pub fn key_into(&mut self, field: &Ready) {
        let Some(kind) = &field.secret else { return };
        // The value is not known until the key has gone in; this one only claims the name.
        let claim = || self.executor.gate.remember(kind, "");
        self.type_secret(self.continued().unwrap_or_else(claim), &field.origin, None);
    }

    /// Learns what a secret field holds after typing.
    pub fn note_typed(&mut self, state: &FieldState) {
        let (Typed::Secret { name, origin, text }, Some(held)) = (&self.typed, &state.value) else { return };
        let (mut name, origin, gate) = (name.clone(), origin.clone(), &self.executor.gate);
        match text {
            None => gate.assign(&name, held),
            Some(text)
                if held != &**text && held.ends_with(&**text) && matches!(self.step.action, Action::Type { .. }) =>
            {
                name = self.continued().unwrap_or(name);
                gate.assign(&name, held);
                self.type_secret(name.clone(), &origin, None);
            }
            // The page may have put its own format on it.
            Some(_) => gate.hide(held),
        }
        self.carried.secret_field = self.element.clone().map(|field| (field, name));
    }

    /// Text for a field that was never found may well have been a password.
    pub fn hide_unplaced_text(&mut self) {
        if let (Typed::Unplaced, Some(Value::Text(text))) = (&self.typed, value_of(&mut self.step.action)) {
            if self.request.secret_name.is_some() {
                self.executor.gate.hide(text);
            }
            *text = HIDDEN.into();
        }
    }

    /// While a secret is typed, a page may log or send any part of it, however short.
    pub fn hide_keystroke_echoes(&self) {
        if self.typed.is_secret() {
            self.page.context().blank_echoes(HIDDEN);
        }
    }

    /// The secrets that a replay of the finished step must be given.
    pub fn secrets_used(&self, step: &Step) -> Vec<SecretUse> {
        let origin = match (&self.typed, &step.action) {
            _ if step.outcome == Outcome::Failed => return Vec::new(),
            (Typed::Secret { name, origin, .. }, _) => {
                return vec![SecretUse { name: name.clone(), origin: origin.clone() }];
            }
            (Typed::Plain { origin }, _) => origin.clone(),
            (_, Action::Navigate { url }) => origin_of(url),
            _ => origin_of(&step.url),
        };
        let names = self.executor.gate.named_in(&serde_json::to_string(&step.action).unwrap_or_default());
        names.into_iter().map(|name| SecretUse { name, origin: origin.clone() }).collect()
    }
}
