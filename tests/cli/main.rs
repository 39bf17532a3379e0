//! The program as its users meet it: the real binary, a real browser, and pages served on loopback.

mod attach;
mod capture;
mod cases;
mod demo;
mod driving;
mod endpoint;
mod evidence;
mod export;
mod healing;
mod intents;
mod layers;
mod mcp;
mod recording;
mod recovery;
mod reference;
mod replay;
mod report;
mod scripts;
mod sessions;
mod state;
mod support;
mod vault;
mod viewer;
mod waiting;
mod widgets;
