//! The program as its users meet it: the real binary, a real browser, and pages served on loopback.

mod cases;
mod driving;
mod evidence;
mod recording;
mod replay;
mod export;
mod report;
mod support;
mod waiting;
