//! The `reenact` program: a thin front end over the commands of `reenact-session`.

mod demo;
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
    command: Program,
    #[command(flatten)]
    globals: Globals,
}

/// A command, or something that only this program does.
#[derive(clap::Subcommand)]
enum Program {
    Demo(demo::Demo),
    #[command(flatten)]
    Command(Command),
}

impl Cli {
    async fn run(self) -> reenact_session::Result<Reply> {
        let caller = Caller::new(self.globals)?;
        match self.command {
            Program::Demo(demo) => demo.run(&caller, self.json).await,
            Program::Command(command) => command.run(&caller).await,
        }
    }
}

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return output::usage_error(&error),
    };
    reenact_session::live::install(reenact_viewer::start);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime starts");
    let json = cli.json;
    let reply = runtime.block_on(cli.run());
    // A blocked read of standard input must not hold up the exit.
    runtime.shutdown_background();
    output::print(&reply.unwrap_or_else(Reply::from), json)
}
