//! The `reenact` program: a thin front end over the commands of `reenact-session`.

mod demo;
mod mcp;
mod output;
mod reference;

use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser};
use reenact_bundle_format::Failure;
use reenact_session::commands::Execute;
use reenact_session::{Caller, Command, Globals, Reply};

const ONE_TASK: &str = "give a command, or -e CODE";

/// Record, sign, verify and replay what happens in a browser.
#[derive(Parser)]
#[command(name = "reenact", version, arg_required_else_help = true)]
struct Cli {
    /// Print one JSON object
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    /// Short for `execute CODE`
    #[arg(short = 'e', value_name = "CODE", allow_hyphen_values = true)]
    code: Option<String>,
    #[command(subcommand)]
    task: Option<Task>,
    #[command(flatten)]
    globals: Globals,
}

/// A command, or something that only this program does.
#[derive(clap::Subcommand)]
enum Task {
    Demo(demo::Demo),
    #[command(flatten)]
    Command(Box<Command>),
    Mcp(mcp::Mcp),
    /// Print completions for a shell
    Completions {
        shell: clap_complete::Shell,
    },
    /// Print the command reference, in Markdown
    #[command(hide = true)]
    Reference,
}

impl Task {
    async fn run(self, globals: Globals, json: bool) -> Result<Reply, Failure> {
        match self {
            Self::Demo(demo) => demo.run(&Caller::new(globals)?, json).await,
            Self::Command(command) => command.run(&Caller::new(globals)?).await,
            Self::Mcp(mcp) => mcp.serve(Caller::new(globals)?).await,
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "reenact", &mut script);
                Ok(Reply::new(String::from_utf8_lossy(&script)))
            }
            Self::Reference => Ok(Reply::new(reference::markdown(Cli::command()))),
        }
    }
}

impl Cli {
    /// Tries first with only the commands that the line names: giving the global options to all the others would take
    /// a sixth of the time of a click.
    fn read() -> Result<Self, clap::Error> {
        let (mut whole, words) = (Self::command(), Vec::from_iter(std::env::args_os()));
        let is_named = |command: &&clap::Command| words.iter().any(|word| word == command.get_name());
        let named = whole.get_subcommands().filter(is_named).cloned();
        let part = clap::Command::new("reenact").args(whole.get_arguments().cloned()).subcommands(named);
        let matches = part.arg_required_else_help(true).try_get_matches_from(&words).or_else(|_| {
            whole.build();
            whole.try_get_matches_from(words)
        })?;
        Self::from_arg_matches(&matches)
    }
}

fn main() -> ExitCode {
    let cli = match Cli::read() {
        Ok(cli) => cli,
        Err(error) => return output::usage_error(&error),
    };
    let task = match (cli.task, cli.code) {
        (Some(task), None) => task,
        (None, Some(code)) => Task::Command(Box::new(Execute::new(code).into())),
        _ => return output::usage_error(&Cli::command().error(ErrorKind::MissingSubcommand, ONE_TASK)),
    };
    reenact_session::live::install(reenact_viewer::start);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime starts");
    let json = cli.json;
    let reply = runtime.block_on(task.run(cli.globals, json));
    // A blocked read of standard input must not hold up the exit.
    runtime.shutdown_background();
    output::print(&reply.unwrap_or_else(Reply::from), json)
}
