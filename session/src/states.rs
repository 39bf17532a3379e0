//! Saved states. They belong to the home, so that one session can restore what another saved.

use std::io::Read;
use std::path::{Path, PathBuf};

use reenact_browser::StorageState;
use reenact_bundle_format::{Failure, Timestamp, decode_text, fs};
use serde::Serialize;
use serde::de::IgnoredAny;
use zeroize::Zeroizing;

use crate::safe::Safe;
use crate::{Caller, Result, home, stored};

const PURPOSE: &str = "state";
const LARGEST_IMPORT: u64 = 256 << 20;

pub(crate) struct States {
    folder: PathBuf,
    safe: Safe,
}

#[derive(Serialize)]
pub(crate) struct Saved {
    pub name: String,
    pub saved_at: Timestamp,
}

fn unknown(name: &str) -> Failure {
    let hint = "See `state list`. Make one with `save-state`, or with `state import`.";
    Failure::usage("no_such_state", format!("there is no saved state \"{name}\""), hint)
}

impl States {
    pub fn of(caller: &Caller) -> Self {
        Self { folder: caller.home.path().join("states"), safe: caller.safe(PURPOSE) }
    }

    fn path(&self, name: &str) -> Result<PathBuf> {
        home::require_plain(name, "state").map(|()| self.folder.join(format!("{name}.json")))
    }

    pub fn load(&self, name: &str) -> Result<StorageState> {
        self.safe.read(&self.path(name)?)?.ok_or_else(|| unknown(name))
    }

    /// Says whether it replaced another. One that this key does not open is left as it is.
    pub fn save(&self, name: &str, state: &StorageState) -> Result<bool> {
        let path = self.path(name)?;
        let replaces = self.safe.read::<IgnoredAny>(&path)?.is_some();
        self.safe.write(&path, state).map(|()| replaces)
    }

    pub fn delete(&self, name: &str) -> Result<()> {
        stored::remove(&self.path(name)?)?.then_some(()).ok_or_else(|| unknown(name))
    }

    pub fn list(&self) -> Vec<Saved> {
        let describe = |path: PathBuf| {
            let name = path.file_name()?.to_str()?.strip_suffix(".json")?.into();
            Some(Saved { name, saved_at: path.metadata().ok()?.modified().ok()?.try_into().ok()? })
        };
        stored::children(&self.folder).into_iter().filter_map(describe).collect()
    }
}

/// Reads Playwright's `storageState` file. An error never quotes it, since it is full of credentials.
pub(crate) fn read_playwright(path: &Path) -> Result<StorageState> {
    let bad = |why: String| {
        let hint = "Give a file that Playwright's `context.storageState({ path })` or `state export` wrote.";
        Failure::usage("bad_state", format!("{} is not a storageState file: {why}", path.display()), hint)
    };
    let mut bytes = Zeroizing::new(Vec::new());
    let read = std::fs::File::open(path).and_then(|file| file.take(LARGEST_IMPORT + 1).read_to_end(&mut bytes));
    if read.map_err(|error| Failure::reading(path, error))? as u64 > LARGEST_IMPORT {
        return Err(bad("it is larger than 256 MiB".into()));
    }
    let mut state: StorageState = serde_json::from_str(&Zeroizing::new(decode_text(&bytes))).map_err(|error| {
        let place = format!("at line {} column {}", error.line(), error.column());
        let safe_to_quote = !error.is_data() || error.to_string().starts_with("missing field");
        bad(if safe_to_quote { error.to_string() } else { format!("a value of the wrong type {place}") })
    })?;
    for (stored, number) in state.origins.iter_mut().zip(1..) {
        stored.origin =
            web_origin(&stored.origin).ok_or_else(|| bad(format!("origin {number} is not a web address")))?;
    }
    Ok(state)
}

/// Writes what Playwright reads, and says whether sessionStorage, which it has no place for, was left out.
pub(crate) fn write_playwright(mut state: StorageState, path: &Path) -> Result<bool> {
    let left_out = state.origins.iter().any(|stored| !stored.session_storage.is_empty());
    state.origins.iter_mut().for_each(|stored| stored.session_storage.clear());
    // Playwright requires the field, and this is how the browser treats a cookie without it.
    for cookie in &mut state.cookies {
        cookie.same_site.get_or_insert_with(|| "Lax".into());
    }
    let json = Zeroizing::new(serde_json::to_vec_pretty(&state).map_err(|error| Failure::writing(path, error))?);
    fs::write_atomically(path, &json).map(|()| left_out).map_err(|error| Failure::writing(path, error))
}

/// The origin of an http or https address.
pub(crate) fn web_origin(address: &str) -> Option<String> {
    let url = url::Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    Some(url.origin().ascii_serialization())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_golden_state_opens() {
        let states = States { folder: stored::golden(""), safe: crate::safe::tests::golden(PURPOSE) };
        let state = states.load("state-v1").unwrap();
        assert_eq!((state.cookies[0].name.as_str(), state.cookies[0].http_only), ("sid", true));
        assert_eq!(state.origins[0].session_storage[0].text(), Some(("step".into(), "2".into())));
    }
}
