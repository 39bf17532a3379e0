//! The page that shows where a replay first parted from its recording. It is one file, frames included, so that CI can
//! keep it as an artifact.

use std::io::{self, Write};

use askama::Template;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reenact_bundle_format::{Failure, Step, salt};

use crate::step::{Console, Frame, Requests, is_error, request_failed};
use crate::words;

#[derive(Debug, Clone)]
pub struct Divergence<'a> {
    /// The name of what was replayed.
    pub name: &'a str,
    /// The failing step's number in it.
    pub number: u32,
    pub failure: &'a Failure,
    pub recorded: Side<'a>,
    pub actual: Side<'a>,
    /// Best first.
    pub candidates: Vec<Candidate>,
    /// The earlier steps of this run that had already changed something.
    pub changed: Vec<Change>,
}

/// The failing step in one run. A Recorder file has no recorded side, so each part may be missing.
#[derive(Debug, Clone, Copy, Default)]
pub struct Side<'a> {
    pub step: Option<&'a Step>,
    /// JPEG frames, from before the action and after it.
    pub before: Option<&'a [u8]>,
    pub after: Option<&'a [u8]>,
}

/// An element that the healer considered.
#[derive(Debug, Clone, Default)]
pub struct Candidate {
    pub description: String,
    /// From 0 to 1.
    pub score: f64,
    /// Why it was refused.
    pub reason: String,
}

#[derive(Debug, Clone, Default)]
pub struct Change {
    pub number: u32,
    pub narration: String,
    /// What it changed, such as `POST /users/7/change/ answered 302`.
    pub effect: String,
}

pub fn write(out: &mut dyn Write, divergence: &Divergence) -> io::Result<()> {
    Page { it: divergence, salt: salt::random_hex() }.write_into(out)
}

#[derive(Template)]
#[template(path = "divergence.html")]
struct Page<'a> {
    it: &'a Divergence<'a>,
    salt: String,
}

impl<'a> Page<'a> {
    /// The frames of each moment that has any, under its heading.
    fn moments(&self) -> Vec<(&'static str, Vec<Frame<'a>>)> {
        let (recorded, actual) = (self.it.recorded, self.it.actual);
        // A step that never acted may have only the frame at which it gave up, which belongs with the recorded "before".
        let (before, after) = match actual.before {
            None if recorded.before.is_some() => (actual.after, None),
            _ => (actual.before, actual.after),
        };
        let pair = |then, now, marked| {
            let frames = [frame("Recorded", recorded, then, marked), frame("This run", actual, now, marked)];
            frames.into_iter().flatten().collect::<Vec<_>>()
        };
        let mut moments = vec![("Before the step", pair(recorded.before, before, true))];
        if after.is_some() {
            moments.push(("After the step", pair(recorded.after, after, false)));
        }
        moments.retain(|(_, frames)| !frames.is_empty());
        moments
    }

    fn sides(&self) -> Vec<(&'static str, &'a Step)> {
        let sides = [("Recorded", self.it.recorded.step), ("This run", self.it.actual.step)];
        sides.into_iter().filter_map(|(label, step)| Some((label, step?))).collect()
    }

    fn failed_requests(&self) -> Requests<'a> {
        let requests = self.it.actual.step.into_iter().flat_map(|step| &step.effects.requests);
        Requests(requests.filter(|request| request_failed(request)).collect())
    }

    fn console_errors(&self) -> Console<'a> {
        let lines = self.it.actual.step.into_iter().flat_map(|step| &step.effects.console);
        Console(lines.filter(|line| is_error(line)).collect())
    }
}

fn frame<'a>(caption: &'static str, side: Side<'a>, jpeg: Option<&[u8]>, marked: bool) -> Option<Frame<'a>> {
    Some(Frame {
        caption,
        source: Some(format!("data:image/jpeg;base64,{}", STANDARD.encode(jpeg?))),
        viewport: side.step.map(|step| step.viewport).unwrap_or_default(),
        marked: side.step.filter(|_| marked),
        lazy: false,
    })
}
