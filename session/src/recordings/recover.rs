//! Seals what a daemon that was killed left open. Only whoever holds the session's lock may call this.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use reenact_bundle_format::{Failure, Journal, JournalError, Kind, Sealed, fs, layout};
use reenact_verifier::Bundle;
use serde::{Deserialize, Serialize};

use super::{own_file, remember};
use crate::{Caller, Result, stored};

const JOURNALS: &str = "journals";
const DAMAGED: &str = "damaged";

/// Beside a journal while it is being sealed, and so also while it is half deleted.
#[derive(Serialize, Deserialize)]
struct Sealing {
    path: PathBuf,
}

pub(super) fn journal(session: &Path, id: &str) -> PathBuf {
    session.join(JOURNALS).join(id)
}

fn sealing_note(session: &Path, id: &str) -> PathBuf {
    journal(session, id).with_extension("sealing")
}

/// Notes where a bundle is about to go, and returns the note's path.
pub(super) fn announce_sealing(session: &Path, id: &str, path: &Path) -> PathBuf {
    let note = sealing_note(session, id);
    // A full disk here must not keep a recording from being sealed to another.
    let _ = stored::write(&note, &Sealing { path: path.into() });
    note
}

/// The ids of the recordings that are not sealed.
pub(crate) fn journals(session: &Path) -> BTreeSet<String> {
    let ids = stored::children(&session.join(JOURNALS))
        .into_iter()
        .filter_map(|path| Some(path.file_stem()?.to_str()?.to_owned()));
    ids.filter(|id| !id.starts_with('.')).collect()
}

/// The journals of which nothing can be vouched for, and which were set aside.
pub(crate) fn damaged(session: &Path) -> Vec<PathBuf> {
    stored::children(&session.join(DAMAGED))
}

/// Returns what the user should be told. A journal that cannot be sealed now stays for the next try.
pub(crate) fn recover(session: &Path, caller: &Caller) -> Vec<String> {
    let recover = |id: String| {
        let news = recover_one(session, &id, caller)
            .and_then(|news| stored::remove(&sealing_note(session, &id)).map(|_| news));
        news.unwrap_or_else(|failure| {
            Some(format!("The recording {id} was cut short, and cannot be sealed yet: {failure}."))
        })
    };
    journals(session).into_iter().filter_map(recover).collect()
}

fn recover_one(session: &Path, id: &str, caller: &Caller) -> Result<Option<String>> {
    let folder = journal(session, id);
    let delete = || if folder.exists() { std::fs::remove_dir_all(&folder) } else { Ok(()) };
    let delete = || delete().map_err(|error| Failure::writing(&folder, error));
    if let Some(bundle) = already_sealed(session, id, caller) {
        remember(
            session,
            Sealed { path: bundle.path().into(), digest: bundle.digest().into() },
            bundle.manifest().clone(),
        )?;
        return delete().map(|()| None);
    }
    let key = caller.signing_key()?;
    let journal = match Journal::recover(&folder, &caller.home.key()?, "the daemon ended without sealing the recording")
    {
        Ok(journal) if journal.manifest.kind == Kind::Recording => journal,
        // A replay's evidence is of no use without its outcome.
        Ok(_) => return delete().map(|()| None),
        Err(JournalError::Altered(_)) if stored::children(&folder.join(layout::STEPS)).is_empty() => {
            return delete().map(|()| None);
        }
        Err(JournalError::Altered(_)) => return set_aside(session, id).map(Some),
        Err(error) => return Err(error.into()),
    };
    let path = own_file(session, id, "zip");
    announce_sealing(session, id, &path);
    let listed = remember(session, reenact_recorder::seal(&journal, &key, &path)?, journal.manifest.clone())?;
    drop(journal);
    delete()?;
    Ok(Some(format!(
        "The recording \"{}\" was cut short. It is sealed, marked incomplete, in {}.",
        listed.name,
        path.display()
    )))
}

fn already_sealed(session: &Path, id: &str, caller: &Caller) -> Option<Bundle> {
    let Sealing { path } = stored::read(&sealing_note(session, id)).ok()??;
    Bundle::open(&path, &caller.trust().unwrap_or_default()).ok().filter(|bundle| bundle.manifest().id == id)
}

fn set_aside(session: &Path, id: &str) -> Result<String> {
    let aside = session.join(DAMAGED).join(id);
    let moved =
        fs::create_private_dir(&session.join(DAMAGED)).and_then(|()| std::fs::rename(journal(session, id), &aside));
    moved.map_err(|error| Failure::writing(&aside, error))?;
    Ok(format!(
        "The journal of the recording {id} was altered on disk, so it was not sealed. It is in {}.",
        aside.display()
    ))
}
