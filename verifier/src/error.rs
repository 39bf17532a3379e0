//! Why a bundle was refused.

use std::fmt::Display;
use std::io;
use std::path::PathBuf;

use reenact_bundle_format::{Diagnostic, Exit, FORMAT_VERSION};

/// One way in which a bundle is not what was signed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("{0} was altered: its digest is not the signed one")]
    Altered(String),
    #[error("{0} is missing")]
    Missing(String),
    #[error("{name} was added: it is not in the signed list{}", litter(name))]
    Added { name: String },
    #[error("{name} {reason}")]
    Invalid { name: String, reason: String },
    /// The zip file's own structure.
    #[error("the zip file {0}")]
    Zip(String),
    #[error("{0}, which is past the limit of {1}")]
    Limit(String, u64),
}

impl Problem {
    pub(crate) fn invalid(name: &str, reason: impl Display) -> Self {
        Self::Invalid { name: name.into(), reason: reason.to_string() }
    }
}

/// File managers leave these in any folder that they show, so they are the usual innocent cause of a failure.
fn litter(name: &str) -> &'static str {
    let file = name.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
    if file == ".ds_store" || file.starts_with("._") || name.starts_with("__MACOSX") {
        " (macOS Finder makes this; delete it and verify again)"
    } else if file == "thumbs.db" || file == "desktop.ini" {
        " (Windows Explorer makes this; delete it and verify again)"
    } else {
        ""
    }
}

#[derive(Debug, thiserror::Error)]
pub enum VerifyError {
    #[error("cannot read {}: {source}", path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("{} is not a bundle: {reason}", path.display())]
    NotABundle { path: PathBuf, reason: &'static str },
    #[error("{} has format version {version}, and this release reads version {FORMAT_VERSION}", path.display())]
    Version { path: PathBuf, version: u64 },
    #[error("{} is not intact: {}", path.display(), first_few(problems))]
    NotIntact { path: PathBuf, problems: Vec<Problem> },
    #[error("{} is intact, but {}", path.display(), doubts.join("; and "))]
    Untrusted { path: PathBuf, doubts: Vec<String>, hint: String },
}

fn first_few(problems: &[Problem]) -> String {
    const SHOWN: usize = 5;
    let mut parts: Vec<_> = problems.iter().take(SHOWN).map(Problem::to_string).collect();
    if problems.len() > SHOWN {
        parts.push(format!("and {} more", problems.len() - SHOWN));
    }
    parts.join("; ")
}

impl Diagnostic for VerifyError {
    fn code(&self) -> &'static str {
        match self {
            Self::Unreadable { .. } => "unreadable",
            Self::NotABundle { .. } => "not_a_bundle",
            Self::Version { .. } => "unsupported_version",
            Self::NotIntact { .. } => "not_intact",
            Self::Untrusted { .. } => "untrusted",
        }
    }

    fn hint(&self) -> String {
        match self {
            Self::Unreadable { .. } => "Check the path and its permissions.",
            Self::NotABundle { .. } => "Give a zip file that `record-stop` or `replay` wrote, or its unpacked folder.",
            Self::Version { .. } => "Install a newer release of Reenact.",
            Self::NotIntact { .. } => "Do not rely on this copy. Get the bundle again from whoever made it.",
            Self::Untrusted { hint, .. } => hint,
        }
        .into()
    }

    fn exit(&self) -> Exit {
        match self {
            Self::NotIntact { .. } => Exit::Failed,
            Self::Untrusted { .. } => Exit::Untrusted,
            _ => Exit::Usage,
        }
    }
}

/// A [`VerifyError`] that does not know its path yet.
#[derive(Debug)]
pub(crate) enum Refusal {
    Io(io::Error),
    NotABundle(&'static str),
    Version(u64),
    Problems(Vec<Problem>),
}

impl Refusal {
    pub fn of(self, path: &std::path::Path) -> VerifyError {
        let path = path.into();
        match self {
            Self::Io(source) => VerifyError::Unreadable { path, source },
            Self::NotABundle(reason) => VerifyError::NotABundle { path, reason },
            Self::Version(version) => VerifyError::Version { path, version },
            Self::Problems(problems) => VerifyError::NotIntact { path, problems },
        }
    }

    pub fn unless_empty(problems: Vec<Problem>) -> Result<(), Self> {
        if problems.is_empty() { Ok(()) } else { Err(Self::Problems(problems)) }
    }

    /// The problems found, to be reported with others. Any other refusal ends the check.
    pub fn into_problems(self) -> Result<Vec<Problem>, Self> {
        match self {
            Self::Problems(problems) => Ok(problems),
            other => Err(other),
        }
    }
}

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Self::Problems(vec![problem])
    }
}

/// A reader reports a [`Problem`] by wrapping it in an I/O error.
impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        error.downcast::<Problem>().map_or_else(Self::Io, Self::from)
    }
}

impl From<Problem> for io::Error {
    fn from(problem: Problem) -> Self {
        Self::other(problem)
    }
}
