//! Replay: finding a recorded target again on a page that may have changed, and refusing when that would be a guess.

pub mod heal;
