//! Replay: finding a recorded target again on a page that may have changed, and refusing when that would be a guess.

mod adapt;
pub mod by_intent;
pub mod cache;
mod diverge;
mod expect;
mod flow;
pub mod heal;
mod import;
pub mod intent;
mod junit;
mod locate;
mod outcome;
mod player;
mod run;
#[cfg(test)]
mod sample;
mod tabs;

pub use adapt::Changes;
pub use flow::Flow;
pub use junit::junit;
pub use outcome::{RunOutcome, StepOutcome, StepStatus};
pub use run::{Evidence, Replay, Settings};
