use std::path::PathBuf;

use reenact_bundle_format::{Diagnostic, Dialog, Exit};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("no Chromium, Chrome or Edge was found on this machine")]
    NoBrowser,
    #[error("cannot start the browser {}: {reason}", path.display())]
    Launch { path: PathBuf, reason: String },
    #[error("cannot attach to the browser: {0}")]
    Attach(String),
    #[error("the browser has exited")]
    BrowserGone,
    #[error("the tab has crashed")]
    Crashed,
    #[error("the tab was closed")]
    Closed,
    #[error("there is no tab {0}")]
    NoSuchPage(u32),
    #[error("a native {} dialog is open: \"{}\"", .0.kind, .0.message)]
    DialogOpen(Dialog),
    #[error("no dialog is open")]
    NoDialog,
    #[error("cannot load {url}: {reason}")]
    Unreachable { url: String, reason: String },
    #[error("there is no page to go {0} to")]
    NoHistory(&'static str),
    /// The element, or its whole document, went away. Whoever was looking for it looks again.
    #[error("the element is no longer on the page")]
    Detached,
    #[error("bad selector {selector:?}: {reason}")]
    BadSelector { selector: String, reason: String },
    #[error("{selector:?} matches {count} visible elements: {}", listed.join("; "))]
    Ambiguous { selector: String, count: usize, listed: Vec<String> },
    #[error("unknown key {0:?}")]
    UnknownKey(String),
    #[error("{0}")]
    Unsuitable(String),
    #[error("the script threw {0}")]
    Script(String),
    #[error("the browser refused {method}: {message}")]
    Protocol { method: String, message: String },
}

impl Diagnostic for Error {
    fn code(&self) -> &'static str {
        match self {
            Self::NoBrowser | Self::Launch { .. } | Self::Attach(_) => "no_browser",
            Self::BrowserGone => "browser_gone",
            Self::Crashed => "tab_crashed",
            Self::Closed | Self::NoSuchPage(_) => "no_page",
            Self::DialogOpen(_) => "dialog_open",
            Self::NoDialog => "no_dialog",
            Self::Unreachable { .. } => "unreachable",
            Self::NoHistory(_) => "no_history",
            Self::Detached => "detached",
            Self::BadSelector { .. } => "bad_selector",
            Self::Ambiguous { .. } => "ambiguous",
            Self::UnknownKey(_) => "unknown_key",
            Self::Unsuitable(_) => "wrong_element",
            Self::Script(_) => "script_error",
            Self::Protocol { .. } => "protocol",
        }
    }

    fn hint(&self) -> String {
        match self {
            Self::NoBrowser | Self::Launch { .. } => crate::platform::INSTALL_HINT,
            Self::Attach(_) => {
                "Start it with --remote-debugging-port=9222 and a --user-data-dir, and pass --cdp-url http://127.0.0.1:9222."
            }
            Self::BrowserGone => "Run the command again: a new browser will start.",
            Self::Crashed => "Use `reload` or `navigate` to bring it back.",
            Self::Closed | Self::NoSuchPage(_) => "Use `list-pages` to see the open tabs.",
            Self::DialogOpen(_) => "Answer it with `dialog accept` or `dialog dismiss`.",
            Self::NoDialog => "The action that opens a dialog reports it; answer it after that.",
            Self::Unreachable { .. } => "Check the address, and that its server is running.",
            Self::NoHistory(_) => "Use `navigate` with an address.",
            Self::Detached | Self::Unsuitable(_) => "Take a `snapshot` to see what is on the page.",
            Self::BadSelector { .. } => "A target is a ref such as @v1:e2, a CSS selector, xpath=... or text=...",
            Self::Ambiguous { .. } => "Use a narrower selector, or a ref from `snapshot`.",
            Self::UnknownKey(_) => "Use a name such as Enter, Tab, ArrowDown, F5 or Control+A.",
            Self::Script(_) => "Fix the script and run it again.",
            Self::Protocol { .. } => "Try again; if it persists, check that the browser is a recent Chromium.",
        }
        .into()
    }

    fn exit(&self) -> Exit {
        match self {
            Self::BadSelector { .. } | Self::UnknownKey(_) => Exit::Usage,
            _ => Exit::Failed,
        }
    }
}
