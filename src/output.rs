//! Prints a reply, and turns it into an exit code.

use std::io::{Write, stderr, stdout};
use std::process::ExitCode;

use reenact_bundle_format::{Failure, printable};
use reenact_session::Reply;

/// Write errors are ignored: a reader that has closed the pipe wants no more, and the exit code still tells.
pub fn print(reply: &Reply, json: bool) -> ExitCode {
    if json {
        let _ = writeln!(stdout(), "{}", reply.to_json());
    } else {
        for notice in &reply.notices {
            let _ = writeln!(stderr(), "note: {}", printable(notice));
        }
        if !reply.text.is_empty() {
            let _ = writeln!(stdout(), "{}", printable(reply.text.trim_end()));
        }
        if let Some(Failure { message, hint, .. }) = &reply.failure {
            let _ = writeln!(stderr(), "error: {}\n{}", printable(message), printable(hint));
        }
    }
    reply.failure.as_ref().map_or(ExitCode::SUCCESS, |failure| ExitCode::from(failure.exit as u8))
}

pub fn usage_error(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() || !std::env::args_os().any(|argument| argument == "--json") {
        error.exit();
    }
    let message = error.to_string();
    let message = message.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    print(&Failure::usage("usage", message, "Run `reenact --help`.").into(), true)
}
