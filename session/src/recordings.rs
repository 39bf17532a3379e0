//! A session's recordings: starting and sealing the open one, and the list of those sealed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reenact_bundle_format::{Failure, Kind, Manifest, Sealed, fs};
use reenact_recorder::Recording;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::call::Call;

/// What is remembered of a sealed recording, as `recordings/<id>.json`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Listed {
    pub version: u32,
    pub id: String,
    pub name: String,
    pub path: PathBuf,
    pub complete: bool,
    pub steps: u32,
    pub digest: String,
}

fn folder(session: &Path) -> PathBuf {
    session.join("recordings")
}

/// Oldest first.
pub(crate) fn list(session: &Path) -> Vec<Listed> {
    let paths = std::fs::read_dir(folder(session)).into_iter().flatten().flatten().map(|entry| entry.path());
    let notes = paths.filter(|path| path.extension().is_some_and(|extension| extension == "json"));
    let mut listed: Vec<Listed> =
        notes.filter_map(|path| serde_json::from_slice(&std::fs::read(path).ok()?).ok()).collect();
    listed.sort_by(|a, b| a.id.cmp(&b.id));
    listed
}

fn remember(session: &Path, Sealed { path, digest }: Sealed, manifest: Manifest) -> Result<Listed> {
    let Manifest { id, name, complete, steps, .. } = manifest;
    let note = folder(session).join(format!("{id}.json"));
    let listed = Listed { version: 1, id, name, path, complete, steps, digest };
    let json = serde_json::to_vec_pretty(&listed).map_err(|error| Failure::writing(&note, error))?;
    fs::write_atomically(&note, &json).map_err(|error| Failure::writing(&note, error))?;
    Ok(listed)
}

impl Call {
    /// Returns the new recording's id.
    pub async fn start_recording(&self, name: &str, labels: BTreeMap<String, String>) -> Result<String> {
        let mut open = self.session.recording.lock().await;
        if let Some(other) = open.as_ref().and_then(|recording| recording.manifest(|manifest| manifest.name.clone())) {
            let message = format!("the recording \"{other}\" is already open");
            return Err(Failure::new("already_recording", message, "Seal it with `record-stop` first."));
        }
        let executor = self.executor().await?;
        let (browser, viewport) =
            self.look(async |page| Ok((page.context().browser_info().await?, page.viewport()))).await?;
        executor.gate().forget_names();
        let manifest = Manifest::new(Kind::Recording, name, &self.caller.operator(), browser, viewport);
        let manifest = Manifest { labels, goal: executor.goal(), ..manifest };
        let id = manifest.id.clone();
        let journal = self.session.folder.join("journals").join(&id);
        let recording = open.insert(Arc::new(Recording::start(&journal, manifest, self.caller.home.key()?)?));
        executor.attach(recording.clone(), true).await?;
        Ok(id)
    }

    /// Seals the open recording, if there is one. If that fails it stays open.
    pub async fn stop_recording(&self, output: Option<&Path>) -> Result<Option<Listed>> {
        let mut open = self.session.recording.lock().await;
        let Some(recording) = open.clone() else { return Ok(None) };
        let key = self.caller.signing_key()?;
        let id = recording.manifest(|manifest| manifest.id.clone()).unwrap_or_default();
        let path = output
            .map_or_else(|| folder(&self.session.folder).join(format!("{id}.zip")), |path| self.caller.path(path));
        let (sealed, manifest) = self.executor().await?.seal(&recording, key, path).await?;
        *open = None;
        remember(&self.session.folder, sealed, manifest).map(Some)
    }
}
