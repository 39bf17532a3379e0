//! The `reenact` program: a thin front end over the commands of `reenact-session`.

mod output;

use std::process::ExitCode;

use clap::Parser;
use reenact_session::{Caller, Command, Globals, Reply};

/// Record, sign, verify and replay what happens in a browser.
#[derive(Parser)]
#[command(name = "reenact", version)]
struct Cli {
    /// Print one JSON object
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    globals: Globals,
}

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return output::usage_error(&error),
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime starts");
    let reply = runtime.block_on(async { cli.command.run(&Caller::new(cli.globals)?).await });
    // A blocked read of standard input must not hold up the exit.
    runtime.shutdown_background();
    output::print(&reply.unwrap_or_else(Reply::from), cli.json)
}
