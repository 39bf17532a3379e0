//! A session's recordings: starting and sealing the open one, and the list of those sealed.

mod recover;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reenact_bundle_format::{Failure, Kind, Manifest, Sealed};
use reenact_recorder::Recording;
use serde::{Deserialize, Serialize};

pub(crate) use self::recover::{damaged, journals, recover};
use crate::call::Call;
use crate::{Result, stored};

/// What is remembered of a sealed recording, as `recordings/<id>.json`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Listed {
    pub id: String,
    pub name: String,
    pub path: PathBuf,
    pub complete: bool,
    pub recovered: bool,
    pub steps: u32,
    pub digest: String,
    pub started_at: reenact_bundle_format::Timestamp,
}

fn own_file(session: &Path, id: &str, extension: &str) -> PathBuf {
    session.join("recordings").join(format!("{id}.{extension}"))
}

/// Oldest first.
pub(crate) fn list(session: &Path) -> Vec<Listed> {
    let notes = stored::children(&session.join("recordings")).into_iter();
    let notes = notes.filter(|path| path.extension().is_some_and(|extension| extension == "json"));
    let mut listed: Vec<Listed> = notes.filter_map(|path| stored::read(&path).ok()?).collect();
    listed.sort_by_key(|listed| listed.started_at);
    listed
}

fn remember(session: &Path, Sealed { path, digest }: Sealed, manifest: Manifest) -> Result<Listed> {
    let Manifest { id, name, complete, recovered, steps, started_at, .. } = manifest;
    let listed = Listed { id, name, path, complete, recovered, steps, digest, started_at };
    stored::write(&own_file(session, &listed.id, "json"), &listed).map(|()| listed)
}

/// Takes a recording off the list, and says whether its bundle was deleted: one that was sealed elsewhere is the
/// user's own file.
pub(crate) fn forget(session: &Path, listed: &Listed) -> Result<bool> {
    let deleted = stored::remove(&own_file(session, &listed.id, "zip"))?;
    stored::remove(&own_file(session, &listed.id, "json")).map(|_| deleted)
}

impl Call {
    /// Returns the new recording's id.
    pub async fn start_recording(&self, name: &str, labels: BTreeMap<String, String>) -> Result<String> {
        let mut open = self.session.recording.lock().await;
        if let Some(other) = open.as_ref().and_then(|recording| recording.manifest(|manifest| manifest.name.clone())) {
            let message = format!("the recording \"{other}\" is already open");
            return Err(Failure::new("already_recording", message, "Seal it with `record-stop` first."));
        }
        // A key that cannot sign is better found now than after the work.
        self.caller.signing_key()?;
        let executor = self.executor().await?;
        let (browser, viewport) =
            self.look(async |page| Ok((page.context().browser_info().await?, page.viewport()))).await?;
        executor.gate().forget_names();
        let manifest = Manifest::new(Kind::Recording, name, &self.caller.operator(), browser, viewport);
        let manifest = Manifest { labels, goal: executor.goal(), ..manifest };
        let id = manifest.id.clone();
        let journal = recover::journal(&self.session.folder, &id);
        let recording = open.insert(Arc::new(Recording::start(&journal, manifest, self.caller.home.key()?)?));
        self.session.set_recorder(Some(&self.caller));
        executor.attach(recording.clone(), true).await?;
        Ok(id)
    }

    /// Seals the open recording, if there is one. If that fails it stays open.
    pub async fn stop_recording(&self, output: Option<&Path>) -> Result<Option<Listed>> {
        let mut open = self.session.recording.lock().await;
        let (Some(recording), Some(executor)) = (open.clone(), self.session.started()) else { return Ok(None) };
        self.note_open_gap().await;
        // Asking for the browser puts a crash on record.
        self.session.browser().await;
        let (key, folder) = (self.caller.signing_key()?, &self.session.folder);
        let id = recording.manifest(|manifest| manifest.id.clone()).unwrap_or_default();
        let path = output.map_or_else(|| own_file(folder, &id, "zip"), |path| self.caller.path(path));
        let sealing = recover::announce_sealing(folder, &id, &path);
        let (sealed, manifest) = executor.seal(&recording, key, path).await?;
        *open = None;
        self.session.set_recorder(None);
        let listed = remember(folder, sealed, manifest)?;
        stored::remove(&sealing).map(|_| Some(listed))
    }

    /// Throws the open recording away if it has this id or name, and returns its id.
    pub async fn discard_recording(&self, which: &str) -> Option<String> {
        let mut open = self.session.recording.lock().await;
        let (id, name) = open.as_ref()?.manifest(|manifest| (manifest.id.clone(), manifest.name.clone()))?;
        let recording = open.take_if(|_| id == which || name == which)?;
        self.session.started()?.detach(&recording);
        recording.discard();
        self.session.set_recorder(None);
        Some(id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_golden_note_of_a_recording_opens() {
        let listed: Listed = stored::read(&stored::golden("recording-v1.json")).unwrap().unwrap();
        assert_eq!((listed.name.as_str(), listed.steps, listed.recovered), ("checkout", 4, true));
    }
}
