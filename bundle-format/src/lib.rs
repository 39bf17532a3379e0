//! The versioned bundle format: what a step is, how steps are journalled, and how a journal is sealed into a
//! signed zip. No browser and no async. `docs/bundle-format.md` specifies the same for other readers.

mod action;
pub mod attestation;
mod effects;
mod failure;
mod fingerprint;
pub mod fs;
mod geometry;
mod journal;
mod key;
pub mod layout;
mod manifest;
mod outline;
pub mod salt;
mod seal;
mod step;
mod text;
mod timeline;

pub use action::{
    Action, Attachment, Button, Check, Comparison, ElementQuery, HIDDEN, Mark, NetworkConditions, Value,
    secret_variable,
};
pub use effects::{ConsoleLine, Dialog, Effects, Navigation, Request};
pub use failure::{Diagnostic, Exit, Failure};
pub use fingerprint::{Context, Element, Fingerprint, FrameId, Heal};
pub use geometry::{Point, Rect, Viewport};
pub use jiff::Timestamp;
pub use journal::{Captured, Journal, JournalError};
pub use key::{KeyError, SigningKey};
pub use manifest::{BrowserInfo, FORMAT_VERSION, Kind, Manifest, RunStatus, SecretUse, Source};
pub use outline::{Node, Outline};
pub use seal::{BundleWriter, Sealed};
pub use step::{Actor, Annotation, Outcome, Step, Target};
pub use text::{decode_text, first_free, printable, shorten};
pub use timeline::{Entry, Files, Record};

/// For `skip_serializing_if`: stored JSON leaves out what a reader would assume anyway.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
