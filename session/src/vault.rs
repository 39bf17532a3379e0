//! A session's credentials. An entry belongs to one origin, and is filled in nowhere else.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

use reenact_bundle_format::{Action, Failure, SecretUse, Value};
use reenact_recorder::{Gate, Locate, Request, Secret, origin_of, secret_variable};
use reenact_replayer::intent::Intent;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::call::Call;
use crate::safe::Safe;
use crate::{Caller, Reply, Result};

const PURPOSE: &str = "vault";

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// The sign-in page.
    pub url: String,
    /// By name: `username`, `email`, `password`, or that of any secret in a recording.
    pub values: BTreeMap<String, Zeroizing<String>>,
}

impl Entry {
    /// Names are compared as their variables are.
    pub fn value(&self, name: &str) -> Option<&Zeroizing<String>> {
        self.values.iter().find(|(own, _)| secret_variable(own) == secret_variable(name)).map(|(_, value)| value)
    }
}

/// By origin.
pub(crate) type Entries = BTreeMap<String, Entry>;

pub(crate) struct Vault {
    path: PathBuf,
    safe: Safe,
}

impl Vault {
    pub fn of(caller: &Caller) -> Result<Self> {
        Ok(Self { path: caller.session_folder()?.join("vault.json"), safe: caller.safe(PURPOSE) })
    }

    pub fn entries(&self) -> Result<Entries> {
        Ok(self.safe.read(&self.path)?.unwrap_or_default())
    }

    /// A replay's secret. A recording numbers its second password, as `password_2`. That is an origin's `password`
    /// if the origin is given no other, as it would be on a form that changes one.
    pub fn secret(&self, name: &str, origin: &str, all: &[SecretUse]) -> Result<Option<Zeroizing<String>>> {
        fn stem(name: &str) -> &str {
            name.rsplit_once('_').filter(|(_, number)| number.parse::<u32>().is_ok()).map_or(name, |(stem, _)| stem)
        }
        let Some(entry) = self.entries()?.remove(origin) else { return Ok(None) };
        let rivals = |own: &SecretUse| {
            all.iter().filter(|other| other.origin == own.origin && stem(&other.name) == stem(name)).count() > 1
        };
        let alone = !all.iter().filter(|used| used.name == name).any(rivals);
        Ok(entry.value(name).or_else(|| entry.value(stem(name)).filter(|_| alone)).cloned())
    }

    /// Callers take turns, so that none loses another's change.
    pub fn change<T>(&self, change: impl FnOnce(&mut Entries) -> Result<T>) -> Result<T> {
        let lock = crate::daemon::open_lock(self.path.parent().expect("it is in a session's folder"), "vault.lock");
        let _turn =
            lock.and_then(|lock| lock.lock().map(|()| lock)).map_err(|error| Failure::writing(&self.path, error))?;
        let mut entries = self.entries()?;
        let changed = change(&mut entries)?;
        self.safe.write(&self.path, &entries).map(|()| changed)
    }

    /// Has the gate hide every value, unless the vault is as it was when `taught`. A caller without the key cannot
    /// fill any of them in either.
    pub fn teach(&self, gate: &Gate, taught: &mut Option<SystemTime>) {
        let modified = self.path.metadata().and_then(|file| file.modified()).ok();
        if let Some(Ok(entries)) = (modified != *taught).then(|| self.entries()) {
            entries.values().flat_map(|entry| &entry.values).for_each(|(name, value)| gate.hide_as(name, value));
            *taught = modified;
        }
    }
}

/// The values that serve an intent, the best first.
pub(crate) fn names_for(intent: Intent) -> &'static [&'static str] {
    match intent {
        Intent::FillEmail => &["email", "username"],
        Intent::FillUsername => &["username", "email"],
        Intent::FillPassword => &["password"],
        _ => &[],
    }
}

pub(crate) fn no_entry(origin: &str, what: &str) -> Failure {
    let hint = format!("Give it with --value, or keep it with `vault save {origin}`.");
    Failure::usage("no_value", format!("no value was given, and the vault has no {what} for {origin}"), hint)
}

impl Call {
    /// Fills a field with the first of `names` that the current origin's entry has. The executor refuses a field
    /// in a frame of another origin, and one that the page has left by the time that it is found.
    pub async fn fill_from_vault(&self, target: &dyn Locate, names: &[&str]) -> Result<Reply> {
        let origin = origin_of(&self.look(async |page| Ok(page.url())).await?);
        let entries = Vault::of(&self.caller)?.entries()?;
        let found =
            entries.get(&origin).and_then(|entry| names.iter().find_map(|name| Some((name, entry.value(name)?))));
        let (name, value) = found.ok_or_else(|| no_entry(&origin, names[0]))?;
        let name = self.executor().await?.gate().remember(name, value);
        let secrets = [Secret { name: name.clone(), value: value.clone(), origins: vec![origin.clone()] }];
        let request = self.request(Action::Fill { value: Value::Secret { secret: name, origin } });
        let mut reply = self.perform(Request { target: Some(target), secrets: &secrets, ..request }).await?;
        if let Some(failure) = reply.failure.as_mut().filter(|failure| failure.code == "secret_origin") {
            failure.hint = "The field is not of the origin that the vault's entry is for. Give --value instead.".into();
        }
        Ok(reply)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_golden_vault_opens() {
        let vault = Vault { path: crate::stored::golden("vault-v1.json"), safe: crate::safe::tests::golden(PURPOSE) };
        let entry = &vault.entries().unwrap()["https://example.com"];
        assert_eq!(entry.url, "https://example.com/login");
        assert_eq!(entry.value("PASSWORD").unwrap().as_str(), "golden-Pw-1");
    }
}
