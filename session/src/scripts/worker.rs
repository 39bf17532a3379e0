//! A script session's Node process. See `js/worker.mjs` for its side.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Weak;
use std::time::{Duration, Instant};

use reenact_browser::Browser;
use reenact_bundle_format::{Diagnostic, Failure, fs};
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Split};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::sync::watch;

use super::Surroundings;
use crate::Result;
use crate::control::ControlState;

const SOURCE: &str = include_str!("../../js/worker.mjs");

/// The process is killed when this is dropped.
pub(super) struct Worker {
    child: Child,
    orders: ChildStdin,
    messages: Split<BufReader<ChildStdout>>,
    /// The one that its Playwright is connected to.
    browser: Weak<Browser>,
    folder: TempDir,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Message {
    Output(String),
    Done(Finished),
}

/// How a run left the session.
#[derive(Default, Deserialize)]
pub(super) struct Finished {
    pub error: Option<Thrown>,
    pub keys: Vec<String>,
    /// The tabs that it keeps hold of.
    pub held: Vec<String>,
    /// What another process can restore of `state`.
    pub saved: Value,
}

#[derive(Deserialize)]
pub(super) struct Thrown {
    pub message: String,
    pub line: Option<usize>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Stopped {
    #[error("the script timed out after {} ms, and was stopped", .0.as_millis())]
    TimedOut(Duration),
    #[error("the script was stopped before it finished")]
    Cancelled,
    #[error("the script's Node process exited")]
    Exited,
}

impl Diagnostic for Stopped {
    fn code(&self) -> &'static str {
        if matches!(self, Self::TimedOut(_)) { "timeout" } else { "script_stopped" }
    }

    fn hint(&self) -> String {
        let advice = match self {
            Self::TimedOut(_) => "Look for an endless loop, or allow more time with --timeout.",
            Self::Cancelled => "Run it again.",
            Self::Exited => "Scripts need Node.js 20 or later, and must not call process.exit().",
        };
        format!(
            "{advice} `state` keeps the data and pages that it had before this call, but no functions or listeners."
        )
    }
}

impl Worker {
    pub fn start(session: &Path, surroundings: &Surroundings, browser: Weak<Browser>) -> Result<Self> {
        let unwritable = |error| Failure::writing(session, error);
        let folder = fs::private_temporary_dir(session).map_err(unwritable)?;
        let source = folder.path().join("worker.mjs");
        std::fs::write(&source, SOURCE).map_err(unwritable)?;
        let mut node = Command::new("node");
        node.arg(source).env_clear().envs(&surroundings.environment).kill_on_drop(true);
        let mut child = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(no_node)?;
        let (orders, messages) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        Ok(Self { child, orders, messages: BufReader::new(messages).split(b'\n'), browser, folder })
    }

    pub fn if_usable(mut self, browser: &Weak<Browser>) -> Option<Self> {
        (self.browser.ptr_eq(browser) && matches!(self.child.try_wait(), Ok(None))).then_some(self)
    }

    pub fn artifacts(&self) -> PathBuf {
        self.folder.path().into()
    }

    /// What the code prints is in `output` even if this is cut short. Time for which it is held does not count.
    pub async fn run(
        &mut self,
        run: &Value,
        timeout: Duration,
        mut control: watch::Receiver<ControlState>,
        output: &mut String,
    ) -> Result<Finished, Stopped> {
        let (mut left, mut held) = (timeout, false);
        let mut order = json!({ "run": run });
        loop {
            let began = Instant::now();
            let exchange = async {
                self.orders.write_all(format!("{order}\n").as_bytes()).await.map_err(|_| Stopped::Exited)?;
                tokio::select! {
                    finished = read(&mut self.messages, output) => finished.map(Some),
                    _ = control.wait_for(|state| is_held(state) != held) => Ok(None),
                }
            };
            let limited = tokio::time::timeout(if held { Duration::MAX } else { left }, exchange).await;
            if let Some(finished) = limited.map_err(|_| Stopped::TimedOut(timeout))?? {
                return Ok(finished);
            }
            left = if held { left } else { left.saturating_sub(began.elapsed()) };
            held = !held;
            order = json!({ "held": held });
        }
    }
}

fn is_held(state: &ControlState) -> bool {
    state.person.is_some() || (state.paused && !state.held.is_empty())
}

/// Nothing is lost if this is dropped and called again.
async fn read(messages: &mut Split<BufReader<ChildStdout>>, output: &mut String) -> Result<Finished, Stopped> {
    while let Ok(Some(line)) = messages.next_segment().await {
        match serde_json::from_slice(&line) {
            Ok(Message::Done(finished)) => return Ok(finished),
            Ok(Message::Output(text)) => *output += &text,
            Err(_) if line.is_empty() => {}
            // A program that the script started writes to the same pipe.
            Err(_) => *output += &format!("{}\n", String::from_utf8_lossy(&line)),
        }
    }
    Err(Stopped::Exited)
}

fn no_node(error: io::Error) -> Failure {
    let hint = "Scripts need Node.js 20 or later on the PATH: see https://nodejs.org/. No other command needs it.";
    Failure::new("no_node", format!("cannot start node: {error}"), hint)
}
