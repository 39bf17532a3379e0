//! What every crate's errors become when they reach a caller or a stored step.

use serde::{Deserialize, Serialize};

/// The process's exit code.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    /// An action, assertion, replay or integrity check failed.
    #[default]
    Failed = 1,
    /// Bad usage or unreadable input.
    Usage = 2,
    /// Intact, but the signer is not trusted.
    Untrusted = 3,
}

/// A typed error that knows its stable code and the user's next step.
pub trait Diagnostic: std::error::Error {
    fn code(&self) -> &'static str;
    fn hint(&self) -> String;
    fn exit(&self) -> Exit {
        Exit::Failed
    }
}

/// An error as it is shown, sent and stored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub code: String,
    pub message: String,
    pub hint: String,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub exit: Exit,
}

impl Failure {
    pub fn new(code: &str, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), hint: hint.into(), exit: Exit::Failed }
    }

    pub fn usage(code: &str, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { exit: Exit::Usage, ..Self::new(code, message, hint) }
    }

    pub fn of(error: &impl Diagnostic) -> Self {
        Self { code: error.code().into(), message: error.to_string(), hint: error.hint(), exit: error.exit() }
    }

    /// An input file that could not be read.
    pub fn reading(path: &std::path::Path, error: impl std::fmt::Display) -> Self {
        Self::usage(
            "unreadable",
            format!("cannot read {}: {error}", path.display()),
            "Check the path and its permissions.",
        )
    }

    /// An output file that could not be written.
    pub fn writing(path: &std::path::Path, error: impl std::fmt::Display) -> Self {
        Self::new("unwritable", format!("cannot write {}: {error}", path.display()), crate::fs::WRITE_HINT)
    }
}

impl<E: Diagnostic> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::of(&error)
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}
