//! The program as its users meet it: the real binary, a real browser, and pages served on loopback.

mod driving;
mod support;
