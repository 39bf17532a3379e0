use std::path::{Path, PathBuf};

use reenact_bundle_format::{Action, Attachment, Failure};
use reenact_recorder::Request;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::call::Call;
use crate::{Reply, Result};

/// Give files to a file input, or to the button that opens a file chooser
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct UploadFile {
    /// A ref such as @v1:e2, a CSS selector, xpath=... or text=...
    pub target: String,
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
}

impl Run for UploadFile {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        let files: Vec<_> = self.files.iter().map(|file| call.caller.path(file)).collect();
        let request =
            call.request(Action::Upload { files: files.iter().map(|file| attachment(file)).collect::<Result<_>>()? });
        call.perform(Request { target: Some(&*call.target(&self.target)?), files, ..request }).await
    }
}

pub(crate) fn attachment(path: &Path) -> Result<Attachment> {
    let file =
        std::fs::File::open(path).and_then(|file| file.metadata()).map_err(|error| Failure::reading(path, error))?;
    if !file.is_file() {
        return Err(Failure::reading(path, "it is not a file"));
    }
    Ok(Attachment { name: path.file_name().unwrap_or_default().to_string_lossy().into(), size: file.len(), file: None })
}
