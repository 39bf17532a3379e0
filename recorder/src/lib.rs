//! The one executor: it finds a target, acts, waits, and turns what happened into a step. Every step passes the
//! secrets [`Gate`] before it reaches a journal, an observer or a caller.

mod error;
mod executor;
mod gate;
mod locate;
mod narrate;
mod recording;

pub use error::{Error, Result};
pub use executor::{ClientCall, Done, Executor, Expect, Observer, Request, Seen, Verdict, Watcher, Watching};
pub use gate::{Gate, HIDDEN, Secret, edit_text, origin_of, secret_variable};
pub use locate::{Locate, Search};
pub use narrate::{describe_check, describe_element, narrate};
pub use recording::{Recording, seal};
