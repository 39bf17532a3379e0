//! Many bundles, as one data set for training. Rows stream from bundle to file, so memory does not grow with either.

mod card;
mod column;
mod episode;
mod folder;
mod jsonl;
mod mask;
mod mind2web;
mod parquet;
mod row;
mod settings;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use reenact_bundle_format::Failure;
use reenact_verifier::{Bundle, Trust, claimed_digest};
use serde::Serialize;

use self::card::Card;
use self::column::Column;
use self::episode::Episode;
use self::folder::Folder;
use self::jsonl::ImageFolder;
use self::mask::Masker;
use self::mind2web::Mind2Web;
use self::parquet::ParquetFiles;
use self::row::Row;
pub use self::settings::{Format, Masks, Settings, Shard, SplitBy, Splits};
use crate::{ExportError, Result};

/// A type of row, and how an episode becomes such rows.
trait Rows: Column + Sized {
    fn each(episode: &Episode, settings: &Settings, emit: &mut dyn FnMut(Self) -> Result<()>) -> Result<()>;
}

/// Where one split's rows go.
trait Sink<R> {
    fn push(&mut self, row: &R) -> io::Result<()>;
    fn finish(self) -> io::Result<()>;
}

pub struct Export<'a> {
    pub bundles: &'a [PathBuf],
    pub trust: &'a Trust,
    pub output: &'a Path,
    pub settings: Settings,
    pub shard: Shard,
}

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub splits: Vec<Count>,
    /// Bundles that were skipped as copies of another.
    pub duplicates: Vec<PathBuf>,
    /// Bundles that could not be exported.
    pub rejected: Vec<Rejected>,
}

#[derive(Debug, Serialize)]
pub struct Count {
    pub name: String,
    pub episodes: u64,
    pub rows: u64,
}

#[derive(Debug, Serialize)]
pub struct Rejected {
    pub path: PathBuf,
    pub error: Failure,
}

impl Summary {
    pub fn rows(&self) -> u64 {
        self.splits.iter().map(|count| count.rows).sum()
    }
}

impl Export<'_> {
    /// A bundle that cannot be exported is listed in the summary, and does not stop the others.
    pub fn run(&self) -> Result<Summary> {
        let folder = Folder::open(self.output, &self.settings, self.shard)?;
        match self.settings.format {
            Format::Parquet => self.write(folder, |it, split| ParquetFiles::<Row>::new(it.parquet_stem(split))),
            Format::Mind2web => self.write(folder, |it, split| ParquetFiles::<Mind2Web>::new(it.parquet_stem(split))),
            Format::Jsonl => self.write(folder, |it, split| ImageFolder::new(it.image_folder(split))),
        }
    }

    fn write<R: Rows, S: Sink<R>>(&self, folder: Folder, sink: impl Fn(&Folder, &str) -> S) -> Result<Summary> {
        let names = self.settings.splits.0.iter().map(|(name, _)| name);
        let mut sinks: Vec<_> = names.clone().map(|name| sink(&folder, name)).collect();
        let splits = names.map(|name| Count { name: name.clone(), episodes: 0, rows: 0 }).collect();
        let mut summary = Summary { splits, ..Summary::default() };
        let masker = self.settings.masks.any().then(|| Masker::new(self.settings.masks));
        let groups = self.own_groups();
        let progress = Progress::new(groups.len());
        for (index, copies) in groups.iter().enumerate() {
            let Some(episode) = self.open(copies, masker.as_ref(), &mut summary) else { continue };
            let mut rows = 0;
            let written = episode.split(&self.settings).and_then(|split| {
                R::each(&episode, &self.settings, &mut |row| {
                    sinks[split].push(&row).map_err(ExportError::writing(self.output))?;
                    summary.splits[split].episodes += u64::from(rows == 0);
                    summary.splits[split].rows += 1;
                    rows += 1;
                    progress.show(index, rows, episode.bundle.entries().len());
                    Ok(())
                })
            });
            match written {
                Err(error @ ExportError::Write { .. }) => return Err(error),
                Err(error) => summary.reject(episode.bundle.path(), error, rows),
                Ok(()) => {}
            }
        }
        sinks.into_iter().try_for_each(Sink::finish).map_err(ExportError::writing(self.output))?;
        let whole = self.shard == Shard::default();
        // With nothing to put in its place, an earlier data set stays.
        if summary.rows() > 0 || !whole {
            let counts = whole.then_some(summary.splits.as_slice());
            folder.publish(&Card { settings: &self.settings, fields: column::fields::<R>(), counts }.to_string())?;
        } else if summary.rejected.is_empty() {
            return Err(ExportError::Empty("the bundles hold no action that this format has a row for"));
        }
        Ok(summary)
    }

    /// This shard's bundles, with the copies of each together, in an order that the arguments' order does not change.
    /// Going by digest puts copies in the same shard, and spares each machine from verifying the others' bundles.
    fn own_groups(&self) -> Vec<Vec<&Path>> {
        let mut groups = BTreeMap::<_, Vec<&Path>>::new();
        for path in self.bundles {
            let name = || path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let key = claimed_digest(path).unwrap_or_else(name);
            if self.shard.owns(&key) {
                groups.entry(key).or_default().push(path);
            }
        }
        groups.into_values().collect()
    }

    fn open<'a>(&self, copies: &[&Path], masker: Option<&'a Masker>, summary: &mut Summary) -> Option<Episode<'a>> {
        let mut episode: Option<Episode> = None;
        for &path in copies {
            let opened = Bundle::open(path, self.trust).and_then(|bundle| bundle.require_trusted().map(|()| bundle));
            match (opened, &mut episode) {
                (Err(error), _) => summary.reject(path, error.into(), 0),
                (Ok(bundle), None) => episode = Some(Episode::new(bundle, masker)),
                (Ok(copy), Some(first)) => {
                    first.honour(&copy);
                    summary.duplicates.push(path.into());
                }
            }
        }
        episode
    }
}

impl Summary {
    fn reject(&mut self, path: &Path, error: ExportError, rows_written: usize) {
        let mut error = Failure::from(error);
        if rows_written > 0 {
            error.message += &format!(" (its first {rows_written} rows are in the data set)");
        }
        self.rejected.push(Rejected { path: path.into(), error });
    }
}

/// Drawn on standard error, if that is a terminal.
struct Progress(ProgressBar);

impl Progress {
    const PER_BUNDLE: usize = 1000;

    fn new(bundles: usize) -> Self {
        let style = ProgressStyle::with_template("Exporting {msg} {wide_bar} {percent}% ({eta} left)");
        let bar =
            ProgressBar::new((bundles * Self::PER_BUNDLE) as u64).with_style(style.expect("the template is valid"));
        Self(bar.with_message(reenact_report::words::count(bundles, "bundle")))
    }

    fn show(&self, bundle: usize, rows: usize, steps: usize) {
        self.0.set_position((bundle * Self::PER_BUNDLE + rows * Self::PER_BUNDLE / steps) as u64);
    }
}
