//! Replay: finding a recorded target again on a page that may have changed, and refusing when that would be a guess.

pub mod cache;
pub mod heal;
pub mod intent;
#[cfg(test)]
mod sample;
