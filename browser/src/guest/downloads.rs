//! Chromium saves a context's downloads to one folder, and the last client to name one wins. So the folder stays
//! ours, and each guest is given its own copy, where it asked for it, before it hears that the file is complete.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::routes::Mailbox;
use super::{Guest, loose};
use crate::cdp::Event;
use crate::events::text;

pub(super) struct Downloads {
    ours: PathBuf,
    theirs: Option<PathBuf>,
    /// Whether the guest expects files under their ids rather than their names.
    by_id: bool,
    names: HashMap<String, String>,
}

impl Guest {
    /// Stands in for `setDownloadBehavior`.
    pub(super) fn share_downloads(&self, params: &Value) {
        let ours = self.context.downloads.clone();
        if let Some(context) = params["browserContextId"].as_str() {
            let behavior = json!({
                "behavior": "allowAndName",
                "browserContextId": context,
                "downloadPath": ours.to_string_lossy(),
                "eventsEnabled": true,
            });
            self.root().dispatch("Browser.setDownloadBehavior", &behavior, |_| {});
        }
        let theirs = params["downloadPath"].as_str().filter(|_| params["behavior"] != "deny").map(Into::into);
        let by_id = params["behavior"] == "allowAndName";
        *self.mailbox.downloads.lock() = Some(Downloads { ours, theirs, by_id, names: HashMap::new() });
    }
}

impl Mailbox {
    /// Returns whether the guest wants to hear of downloads.
    pub fn share_download(&self, event: &Event) -> bool {
        let mut downloads = self.downloads.lock();
        let Some(downloads) = downloads.as_mut() else { return false };
        let params = loose(Some(event.params));
        let id = text(&params["guid"]);
        if let Some(name) = params["suggestedFilename"].as_str() {
            downloads.names.insert(id.into(), name.into());
        }
        if params["state"] == "completed" {
            downloads.copy(id);
        }
        true
    }
}

impl Downloads {
    /// If it fails, the guest finds no file, as it would if Chromium could not write there.
    fn copy(&mut self, id: &str) -> Option<()> {
        let name = self.names.remove(id).filter(|_| !self.by_id).unwrap_or_else(|| id.into());
        let folder = self.theirs.as_ref()?;
        let (from, to) = (self.ours.join(id), folder.join(Path::new(&name).file_name()?));
        std::fs::create_dir_all(folder).ok()?;
        // An earlier file of that name may be a link to one of ours, which must not be written through.
        let _ = std::fs::remove_file(&to);
        std::fs::hard_link(&from, &to).or_else(|_| std::fs::copy(&from, &to).map(drop)).ok()
    }
}
