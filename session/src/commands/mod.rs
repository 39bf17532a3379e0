//! What a caller can ask. A command is one struct: its fields are its arguments, its doc comment is its help, and
//! its [`Run`] is its function. The command line, the MCP tools and the reference all derive from it.

mod countersign;
mod export;
mod key;
mod redact;
mod show;
mod timestamp;
mod verify;

use serde::{Deserialize, Serialize};

use crate::{Caller, Reply, Result};

pub(crate) trait Run {
    /// What happens in the caller's own process.
    async fn run(self, caller: &Caller) -> Result<Reply>;
}

macro_rules! commands {
    ($($(#[$attribute:meta])* $name:ident($arguments:ty),)*) => {
        #[derive(Clone, clap::Subcommand, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum Command {
            $($(#[$attribute])* $name($arguments),)*
        }

        impl Command {
            pub async fn run(self, caller: &Caller) -> Result<Reply> {
                match self {
                    $(Self::$name(command) => Box::pin(command.run(caller)).await,)*
                }
            }
        }
    };
}

commands! {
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
