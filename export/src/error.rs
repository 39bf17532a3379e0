//! Why an export failed.

use std::io;
use std::path::{Path, PathBuf};

use reenact_bundle_format::{Diagnostic, Exit, Failure, Step, shorten};
use reenact_verifier::{AmendError, VerifyError};

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error(transparent)]
    Bundle(#[from] VerifyError),
    #[error(transparent)]
    Browser(#[from] reenact_browser::Error),
    #[error(transparent)]
    Unpack(#[from] AmendError),
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("{} is the bundle, or is inside it", .0.display())]
    WouldAlterBundle(PathBuf),
    #[error("step {number} ({narration}) cannot be exported: {reason}")]
    Step { number: u32, narration: String, reason: String, hint: &'static str },
    #[error("the frame {name} of {} is not a JPEG image: {source}", path.display())]
    Frame { path: PathBuf, name: String, source: image::ImageError },
    #[error("{0}")]
    Empty(&'static str),
    #[error("{given:?} is not {wanted}")]
    Setting { given: String, wanted: &'static str, example: &'static str },
    #[error("{} {reason}", path.display())]
    Occupied { path: PathBuf, reason: &'static str },
    #[error("cannot start ffmpeg: {0}")]
    NoFfmpeg(io::Error),
    #[error("ffmpeg failed: {0}")]
    Ffmpeg(String),
}

impl ExportError {
    /// For `map_err`.
    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self + '_ {
        move |source| Self::Write { path: path.into(), source }
    }

    pub(crate) fn step(step: &Step, reason: impl Into<String>, hint: &'static str) -> Self {
        Self::Step { number: step.number, narration: shorten(&step.narration, 80), reason: reason.into(), hint }
    }
}

impl Diagnostic for ExportError {
    fn code(&self) -> &'static str {
        match self {
            Self::Bundle(error) => error.code(),
            Self::Unpack(error) => error.code(),
            Self::Browser(error) => error.code(),
            Self::Write { .. } => "unwritable",
            Self::WouldAlterBundle(_) | Self::Occupied { .. } => "output_in_use",
            Self::Step { .. } => "inexpressible_step",
            Self::Frame { .. } => "bad_frame",
            Self::Empty(_) => "nothing_to_export",
            Self::Setting { .. } => "usage",
            Self::NoFfmpeg(_) => "no_ffmpeg",
            Self::Ffmpeg(_) => "ffmpeg_failed",
        }
    }

    fn hint(&self) -> String {
        match self {
            Self::Bundle(error) => error.hint(),
            Self::Unpack(error) => error.hint(),
            Self::Browser(error) => error.hint(),
            Self::Write { path, source } => Failure::writing(path, source).hint,
            Self::WouldAlterBundle(_) => "Give --output another path.".into(),
            Self::Occupied { .. } => "Give --output a new or empty folder.".into(),
            Self::Step { hint, .. } => (*hint).into(),
            Self::Frame { .. } => "Ask whoever signed the bundle how it was made.".into(),
            Self::Empty(_) => "See what a bundle holds with `reenact show BUNDLE`.".into(),
            Self::Setting { example, .. } => format!("For example: {example}"),
            Self::NoFfmpeg(_) => "Install ffmpeg and put it on PATH: `apt install ffmpeg`, for one.".into(),
            Self::Ffmpeg(_) => "It must be a build with libass, which `ffmpeg -filters` lists as `ass`.".into(),
        }
    }

    fn exit(&self) -> Exit {
        match self {
            Self::Bundle(error) => error.exit(),
            Self::Unpack(error) => error.exit(),
            Self::Browser(error) => error.exit(),
            Self::WouldAlterBundle(_) | Self::Occupied { .. } | Self::Setting { .. } | Self::NoFfmpeg(_) => Exit::Usage,
            _ => Exit::Failed,
        }
    }
}
