//! Every command, defined once, and the per-session daemon that owns a browser. This crate wires the others together.

mod annotate;
mod attach;
mod call;
mod caller;
pub mod commands;
mod control;
mod daemon;
mod endpoint;
mod home;
mod identity;
mod idle;
mod lifecycle;
pub mod live;
mod marks;
mod recordings;
mod refs;
mod reply;
mod resume;
mod safe;
mod scripts;
mod session;
mod settings;
mod states;
mod stored;
mod timeline;
mod tree;
pub mod tsa;
mod vault;

pub use caller::{Caller, Globals};
pub use commands::Command;
pub use home::Home;
pub use reply::Reply;

pub type Result<T, E = reenact_bundle_format::Failure> = std::result::Result<T, E>;
