//! What a caller can ask. A command is one struct: its fields are its arguments, its doc comment is its help, and
//! its [`Run`] is its function. The command line, the MCP tools and the reference all derive from it.

mod annotations;
mod batch;
mod cache;
mod cdp_url;
mod checks;
mod choose;
mod control;
mod countersign;
mod daemon_control;
mod dialog;
mod doctor;
mod eval;
mod execute;
mod export;
mod goal;
mod intent;
mod key;
mod keyboard;
mod login;
mod logs;
mod navigate;
mod pages;
mod pointer;
mod record;
mod record_person;
mod recordings;
mod redact;
mod replay;
mod screenshot;
mod sessions;
mod show;
mod snapshot;
mod state;
mod timestamp;
mod upload;
mod use_tab;
mod vault;
mod verify;
mod view;
mod viewport;

use reenact_bundle_format::Failure;
use serde::{Deserialize, Serialize};

pub use self::execute::Execute;
pub(crate) use self::navigate::complete as complete_address;
use crate::call::Call;
use crate::{Caller, Reply, Result, daemon};

/// A command has one of these functions, or both if it has work to do on each side.
pub(crate) trait Run: Into<Command> {
    /// What happens in the caller's own process.
    async fn run(self, caller: &Caller) -> Result<Reply> {
        daemon::send(caller, self.into()).await
    }

    /// What happens in the session's daemon.
    async fn in_session(self, _call: &Call) -> Result<Reply> {
        Err(Failure::usage("usage", "this command does not run in a session", "Run it from the command line."))
    }
}

macro_rules! commands {
    ($($(#[$attribute:meta])* $name:ident($arguments:ty),)*) => {
        #[derive(Clone, clap::Subcommand, Serialize, Deserialize, schemars::JsonSchema)]
        // Only the command that is used has its arguments defined.
        #[command(defer = true)]
        #[serde(rename_all = "kebab-case")]
        pub enum Command {
            $($(#[$attribute])* $name($arguments),)*
        }

        $(impl From<$arguments> for Command {
            fn from(arguments: $arguments) -> Self {
                Self::$name(arguments)
            }
        })*

        impl Command {
            pub(crate) async fn in_session(self, call: &Call) -> Result<Reply> {
                match self {
                    $(Self::$name(command) => call.attend(Box::pin(command.in_session(call))).await,)*
                }
            }

            pub async fn run(self, caller: &Caller) -> Result<Reply> {
                match self {
                    $(Self::$name(command) => Box::pin(command.run(caller)).await,)*
                }
            }
        }
    };
}

commands! {
    Navigate(navigate::Navigate),
    Back(navigate::Back),
    Forward(navigate::Forward),
    Reload(navigate::Reload),
    Snapshot(snapshot::Snapshot),
    #[command(visible_alias = "click-ref")]
    Click(pointer::Click),
    Dblclick(pointer::Dblclick),
    Hover(pointer::Hover),
    Drag(pointer::Drag),
    #[command(visible_alias = "fill-ref")]
    Fill(keyboard::Fill),
    Type(keyboard::Type),
    Press(keyboard::Press),
    SelectOption(choose::SelectOption),
    Check(choose::Check),
    Uncheck(choose::Uncheck),
    UploadFile(upload::UploadFile),
    Act(intent::Act),
    FindBest(intent::FindBest),
    Scroll(viewport::Scroll),
    SetViewport(viewport::SetViewport),
    Dialog(dialog::Dialog),
    ListPages(pages::ListPages),
    NewPage(pages::NewPage),
    SwitchPage(pages::SwitchPage),
    ClosePage(pages::ClosePage),
    UseTab(use_tab::UseTab),
    Eval(eval::Eval),
    WaitFor(checks::WaitFor),
    Assert(checks::Assert),
    Screenshot(screenshot::Screenshot),
    Console(logs::Console),
    Network(logs::Network),
    Timeline(logs::Timeline),
    Batch(batch::Batch),
    Execute(execute::Execute),
    CdpUrl(cdp_url::CdpUrl),
    Goal(goal::Goal),
    View(view::View),
    Pause(control::Pause),
    Resume(control::Resume),
    Step(control::Step),
    Abort(control::Abort),
    Takeover(control::Takeover),
    ReleaseControl(control::ReleaseControl),
    Annotate(annotations::Annotate),
    AnnotationRequest(annotations::AnnotationRequest),
    Annotations(annotations::Annotations),
    RecordStart(record::RecordStart),
    RecordStop(record::RecordStop),
    Record(record_person::Record),
    Recordings(recordings::Recordings),
    Replay(replay::Replay),
    #[command(subcommand)]
    Cache(cache::Cache),
    SaveState(state::SaveState),
    RestoreState(state::RestoreState),
    #[command(subcommand)]
    State(state::State),
    #[command(subcommand)]
    Vault(vault::Vault),
    Doctor(doctor::Doctor),
    Daemon(daemon_control::Daemon),
    #[command(subcommand)]
    Session(sessions::Sessions),
    #[command(subcommand)]
    Key(key::Key),
    Verify(verify::Verify),
    Show(show::Show),
    Timestamp(timestamp::Timestamp),
    Countersign(countersign::Countersign),
    Redact(redact::Redact),
    #[command(subcommand)]
    Export(export::Export),
}

#[derive(clap::Parser)]
#[command(name = "reenact", no_binary_name = true)]
struct Line {
    #[command(subcommand)]
    command: Command,
}

impl Command {
    /// Reads a command as it is typed, less `reenact` and its global options.
    pub fn from_words(words: &[impl AsRef<str>]) -> Result<Self, clap::Error> {
        Ok(<Line as clap::Parser>::try_parse_from(words.iter().map(AsRef::as_ref))?.command)
    }
}

/// Splits the argument of an option such as `--label`.
fn name_and_value(option: &str, argument: &str) -> Result<(String, String)> {
    let pair = argument.split_once('=').filter(|(name, _)| !name.trim().is_empty());
    let malformed =
        || Failure::usage("usage", format!("{option} needs a name and a value"), format!("Write {option} NAME=VALUE."));
    pair.map(|(name, value)| (name.trim().into(), value.into())).ok_or_else(malformed)
}
