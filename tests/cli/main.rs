//! The program as its users meet it: the real binary, a real browser, and pages served on loopback.

mod capture;
mod cases;
mod demo;
mod driving;
mod evidence;
mod export;
mod healing;
mod intents;
mod layers;
mod recording;
mod recovery;
mod replay;
mod report;
mod sessions;
mod state;
mod support;
mod vault;
mod viewer;
mod waiting;
mod widgets;
