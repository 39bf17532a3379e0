//! The live viewer, driven in a second real browser.

mod access;
mod annotations;
mod control;
mod person;
mod record;
mod takeover;

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStderr, Stdio};

use serde_json::Value;

use crate::support::{Lab, Site};

/// The button's clicks are counted in the title.
const COUNTER: &str = "<title>0</title><body style='background: #00f'><h1>Orders</h1>
    <button onclick='document.title++'>Add</button> <button onclick='document.title = 99'>Remove</button>";

fn open(html: &str) -> (Lab, Site) {
    let (lab, site) = (Lab::new(), Site::new());
    lab.ok(&["navigate", &site.page("/", html)]);
    (lab, site)
}

/// Reading the page is not held by a pause or a takeover.
fn title(lab: &Lab) -> String {
    lab.ok(&["list-pages"])["pages"][0]["title"].as_str().unwrap().into()
}

fn narrations(lab: &Lab, actor: &str) -> Vec<String> {
    let timeline = lab.ok(&["timeline"]);
    let entries = timeline["entries"].as_array().unwrap().iter().filter(|entry| entry["actor"] == actor);
    entries.map(|entry| entry["narration"].as_str().unwrap().into()).collect()
}

/// A command that has said why it waits.
struct Waiting {
    child: Child,
    notices: BufReader<ChildStderr>,
    why: String,
}

impl Waiting {
    fn start(lab: &Lab, arguments: &[&str]) -> Self {
        let mut command = lab.command(&[&["--json"], arguments].concat());
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let notices = BufReader::new(child.stderr.take().unwrap());
        let mut waiting = Self { child, notices, why: String::new() };
        waiting.why = waiting.next_line();
        waiting
    }

    fn next_line(&mut self) -> String {
        let mut line = String::new();
        self.notices.read_line(&mut line).unwrap();
        line
    }

    fn kill(mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }

    fn reply(self) -> Value {
        serde_json::from_slice(&self.child.wait_with_output().unwrap().stdout).unwrap()
    }
}
