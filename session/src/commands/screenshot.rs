use std::path::PathBuf;

use reenact_browser::ImageFormat;
use reenact_bundle_format::{Failure, fs};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::call::Call;
use crate::{Reply, Result};

/// Save a picture of the viewport, with secrets painted over
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Screenshot {
    /// A PNG, or a JPEG if its name ends in .jpg
    #[arg(long, short, value_name = "FILE")]
    pub output: PathBuf,
}

impl Run for Screenshot {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        let path = call.caller.path(&self.output);
        let jpeg = path
            .extension()
            .is_some_and(|extension| ["jpg", "jpeg"].iter().any(|name| extension.eq_ignore_ascii_case(name)));
        let format = if jpeg { ImageFormat::Jpeg } else { ImageFormat::Png };
        let needles = call.executor().await?.gate().needles();
        let frame = call.look(async |page| page.frame(format, &needles).await).await?;
        fs::write_atomically(&path, &frame.image).map_err(|error| Failure::writing(&path, error))?;
        Ok(Reply::new(format!("Saved {}", path.display())).with("path", path))
    }
}
