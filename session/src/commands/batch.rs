use std::io::Read;
use std::path::Path;

use reenact_bundle_format::{Failure, decode_text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::{Caller, Reply, Result};

/// Run several commands in order, stopping at the first that fails
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Batch {
    /// Each a whole command, such as "click #save". With none, they are read from standard input: one a line, or as
    /// a JSON list of lists of words
    #[arg(value_name = "COMMAND")]
    pub commands: Vec<String>,
}

impl Run for Batch {
    async fn run(self, caller: &Caller) -> Result<Reply> {
        let lines = if self.commands.is_empty() {
            from_standard_input()?
        } else {
            split(self.commands.iter().map(String::as_str))?
        };
        // All are parsed first, so that a slip in the last does not leave the job half done.
        let commands = lines.iter().zip(1..).map(|(words, number)| parse(words, number)).collect::<Result<Vec<_>>>()?;
        let (mut all, mut results) = (Reply::default(), Vec::new());
        for (command, number) in commands.into_iter().zip(1..) {
            let mut reply = Box::pin(command.run(caller)).await.unwrap_or_else(Reply::from);
            results.push(reply.to_json());
            all.text += &format!("{}\n", reply.text.trim_end());
            all.notices.append(&mut reply.notices);
            if let Some(failure) = reply.failure {
                all.failure = Some(Failure { message: format!("command {number}: {failure}"), ..failure });
                break;
            }
        }
        Ok(all.with("results", results))
    }
}

fn bad(message: String) -> Failure {
    Failure::usage(
        "usage",
        message,
        "Write each command as on the command line, less `reenact` and its global options.",
    )
}

/// The error gives only the kind of mistake, since the words may hold a password.
fn parse(words: &[String], number: u32) -> Result<super::Command> {
    super::Command::from_words(words).map_err(|error| bad(format!("command {number}: {}", error.kind())))
}

fn split<'a>(lines: impl Iterator<Item = &'a str>) -> Result<Vec<Vec<String>>> {
    let commands = lines.map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    // A shell would take the rest of `click #save` for a comment.
    let words = |line: &str| {
        shell_words::split(&line.replace('#', "\0"))
            .map(|words| words.iter().map(|word| word.replace('\0', "#")).collect())
    };
    commands
        .zip(1..)
        .map(|(line, number)| words(line).map_err(|error| bad(format!("command {number}: {error}"))))
        .collect()
}

fn from_standard_input() -> Result<Vec<Vec<String>>> {
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes).map_err(|error| Failure::reading(Path::new("standard input"), error))?;
    let text = decode_text(&bytes);
    if !text.trim_start().starts_with('[') {
        return split(text.lines());
    }
    serde_json::from_str(&text)
        .map_err(|error| bad(format!("standard input is not a list of lists of words, at line {}", error.line())))
}
