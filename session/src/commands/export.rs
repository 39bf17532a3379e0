use std::path::{Path, PathBuf};

use reenact_bundle_format::Failure;
use reenact_export::dataset::{self, Settings, Summary};
use reenact_export::{ExportError, Notices, Secrets};
use reenact_report::words::count;
use reenact_verifier::{Bundle, find_bundles};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::{Caller, Reply, Result};

/// Turn verified bundles into another format
#[derive(Clone, clap::Subcommand, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Export {
    /// Write a data set for training, with a row for each action
    Dataset(Dataset),
    /// Write a test for Playwright's runner
    Playwright(One),
    /// Write a Chrome DevTools Recorder file
    Recorder {
        #[command(flatten)]
        #[serde(flatten)]
        one: One,
        /// Write [secret:NAME] where a secret was typed, rather than refuse
        #[arg(long)]
        #[serde(default)]
        secret_placeholders: bool,
    },
    /// Write the requests as a HAR file
    Har(One),
    /// Write the report as a PDF, with the digest, the signer and a declaration to sign
    Pdf(One),
    /// Write a video with captions and click marks: MP4, or by its extension WebM, GIF, MOV or MKV. Needs ffmpeg
    Video(One),
}

#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct One {
    /// A zip file or an unpacked bundle
    pub bundle: PathBuf,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
}

#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Dataset {
    /// Zip files, unpacked bundles, or folders of bundles
    #[arg(required = true, value_name = "BUNDLE")]
    pub bundles: Vec<PathBuf>,
    /// A new or empty folder, or a data set to replace
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
    /// parquet, mind2web (Multimodal-Mind2Web's columns) or jsonl (an image folder) [default: parquet]
    #[arg(long)]
    pub format: Option<String>,
    /// What to mask in text and pixels: any of email,phone,card, or all [default: none]
    #[arg(long, value_name = "KINDS")]
    #[serde(default)]
    pub mask: Vec<String>,
    /// Weights, such as train=80,validation=10,test=10 [default: all in train]
    #[arg(long, value_name = "WEIGHTS")]
    pub split: Option<String>,
    /// What stays together in one split: episode or site [default: episode]
    #[arg(long, value_name = "UNIT", requires = "split")]
    pub split_by: Option<String>,
    /// Another number gives other splits [default: 0]
    #[arg(long, value_name = "N", requires = "split")]
    pub seed: Option<u64>,
    /// How many earlier actions a row holds [default: 50]
    #[arg(long, value_name = "N")]
    pub history: Option<usize>,
    /// Write only part I of N, from 1. Give each part the same bundles, options and folder
    #[arg(long, value_name = "I/N")]
    pub shard: Option<String>,
}

impl Run for Export {
    async fn run(self, caller: &Caller) -> Result<Reply> {
        match self {
            Self::Dataset(dataset) => dataset.export(caller),
            Self::Playwright(one) => one.export(caller, reenact_export::playwright),
            Self::Recorder { one, secret_placeholders } => {
                let secrets = if secret_placeholders { Secrets::Placeholder } else { Secrets::Refuse };
                one.export(caller, |bundle, path| reenact_export::recorder(bundle, path, secrets))
            }
            Self::Har(one) => one.export(caller, reenact_export::har),
            Self::Pdf(one) => {
                let (bundle, path) = one.open(caller)?;
                Ok(written(&bundle, &path, reenact_export::pdf(&bundle, &path, &caller.launch_options()).await?))
            }
            Self::Video(one) => one.export(caller, reenact_export::video),
        }
    }
}

impl One {
    fn export(
        &self,
        caller: &Caller,
        write: impl FnOnce(&Bundle, &Path) -> Result<Notices, ExportError>,
    ) -> Result<Reply> {
        let (bundle, path) = self.open(caller)?;
        Ok(written(&bundle, &path, write(&bundle, &path)?))
    }

    fn open(&self, caller: &Caller) -> Result<(Bundle, PathBuf)> {
        Ok((Bundle::open(&caller.path(&self.bundle), &caller.trust()?)?, caller.path(&self.output)))
    }
}

fn written(bundle: &Bundle, path: &Path, notices: Notices) -> Reply {
    let reply = Reply::new(format!("Wrote {}", path.display())).with("path", path).with("digest", bundle.digest());
    Reply { notices, ..reply }
}

fn parsed<T: std::str::FromStr<Err = ExportError>>(given: Option<&String>, default: T) -> Result<T> {
    Ok(given.map_or(Ok(default), |text| text.parse())?)
}

impl Dataset {
    fn settings(&self) -> Result<Settings> {
        let default = Settings::default();
        Ok(Settings {
            format: parsed(self.format.as_ref(), default.format)?,
            masks: parsed((!self.mask.is_empty()).then(|| self.mask.join(",")).as_ref(), default.masks)?,
            splits: parsed(self.split.as_ref(), default.splits)?,
            split_by: parsed(self.split_by.as_ref(), default.split_by)?,
            seed: self.seed.unwrap_or(default.seed),
            history: self.history.unwrap_or(default.history),
        })
    }

    fn export(&self, caller: &Caller) -> Result<Reply> {
        let (settings, shard) = (self.settings()?, parsed(self.shard.as_ref(), dataset::Shard::default())?);
        let bundles = &find_bundles(self.bundles.iter().map(|path| caller.path(path)))?;
        let output = &caller.path(&self.output);
        let summary = dataset::Export { bundles, trust: &caller.trust()?, output, settings, shard }.run()?;
        let empty =
            summary.splits.iter().filter(|split| split.rows == 0 && self.split.is_some() && self.shard.is_none());
        let notices =
            empty.map(|split| format!("Nothing fell in the split {}. Add bundles, or try another --seed.", split.name));
        let reply = Reply { notices: notices.collect(), ..Reply::new(describe(&summary, output)) };
        let episodes: u64 = summary.splits.iter().map(|split| split.episodes).sum();
        let reply = reply.with("path", output).with("rows", summary.rows()).with("episodes", episodes);
        let reply = reply.with("splits", &summary.splits).with("duplicates", &summary.duplicates);
        Ok(reply.with("rejected", &summary.rejected).failed(failure(&summary)))
    }
}

fn describe(summary: &Summary, output: &Path) -> String {
    let splits = summary.splits.iter().filter(|split| split.rows > 0);
    let splits =
        splits.map(|it| format!("  {}: {} from {}", it.name, count(it.rows, "row"), count(it.episodes, "episode")));
    let duplicates = summary.duplicates.iter().map(|path| format!("Skipped {}, a duplicate", path.display()));
    let headline = format!("Wrote {} to {}", count(summary.rows(), "row"), output.display());
    [headline].into_iter().chain(splits).chain(duplicates).collect::<Vec<_>>().join("\n")
}

/// The gravest refusal, with the messages of all.
fn failure(summary: &Summary) -> Option<Failure> {
    let errors = summary.rejected.iter().map(|rejected| &rejected.error);
    let gravest = errors.clone().min_by_key(|error| error.exit as u8)?;
    let messages: String = errors.map(|error| format!("\n  {error}")).collect();
    let message = format!("{} could not be exported:{messages}", count(summary.rejected.len(), "bundle"));
    Some(Failure { message, ..gravest.clone() })
}
