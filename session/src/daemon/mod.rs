//! A session's daemon, and how commands reach it: lines of JSON over a private local socket.
//!
//! The daemon speaks first, and once it has greeted a caller it answers that caller before it ends. So a caller
//! that was not greeted has had nothing done, and can safely try again. [`Address`], [`Greeting`] and
//! [`Request::End`] are how versions replace each other, and must stay readable by all of them.

mod client;
pub(crate) mod platform;
mod reach;
mod server;

use std::path::Path;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt};

pub(crate) use self::client::{health, is_running, recover_if_stopped, send, send_if_running, stop};
pub(crate) use self::platform::has_display;
pub(crate) use self::reach::{clear_remains, has_remains, if_stopped};
pub(crate) use self::server::serve;
use crate::lifecycle::Ending;
use crate::{Caller, Command, Reply};

/// Held by the daemon for as long as it lives.
const LOCK: &str = "daemon.lock";
const ADDRESS: &str = "daemon.json";
const LARGEST_MESSAGE: u64 = 256 << 20;
/// What a new daemon writes to its standard output when it listens, and when another has the session.
const LISTENING: u8 = b'\n';
const TAKEN: u8 = b'-';
/// How long something that should be prompt may take on a loaded machine.
pub(crate) const PATIENCE: Duration = Duration::from_secs(10);

/// Where a running daemon listens, and what it is.
#[derive(Serialize, Deserialize)]
struct Address {
    socket: String,
    pid: u32,
    version: String,
}

impl Address {
    fn read(folder: &Path) -> std::io::Result<Self> {
        Ok(serde_json::from_slice(&std::fs::read(folder.join(ADDRESS))?)?)
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Greeting {
    pub pid: u32,
    pub version: String,
    pub browser_pid: Option<u32>,
    pub recording: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    Run {
        caller: Box<Caller>,
        command: Box<Command>,
    },
    /// The caller may be of a form that this version cannot read.
    End {
        ending: Ending,
        caller: serde_json::Value,
    },
}

/// What the daemon sends back: any number of notices, then the reply.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Answer {
    Notice(String),
    Reply(Reply),
}

/// The release, and the size of its executable, which tells two builds of one release apart. None once the
/// executable has been replaced under this process: it would then start a daemon that is not of its version either.
fn version() -> Option<String> {
    let size = std::env::current_exe().and_then(std::fs::metadata).ok()?.len();
    Some(format!("{}+{size}", env!("CARGO_PKG_VERSION")))
}

pub(crate) fn open_lock(folder: &Path, name: &str) -> std::io::Result<std::fs::File> {
    reenact_bundle_format::fs::create_private_dir(folder)?;
    reenact_bundle_format::fs::private_file().open(folder.join(name))
}

/// None if another process has it.
fn try_lock(folder: &Path, name: &str) -> std::io::Result<Option<std::fs::File>> {
    let file = open_lock(folder, name)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(std::fs::TryLockError::WouldBlock) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

async fn write_message(stream: &mut (impl AsyncWrite + Unpin), message: &impl Serialize) -> std::io::Result<()> {
    let mut line = zeroize::Zeroizing::new(serde_json::to_vec(message)?);
    line.push(b'\n');
    stream.write_all(&line).await
}

async fn read_message<T: DeserializeOwned>(stream: &mut (impl AsyncBufRead + Unpin)) -> std::io::Result<T> {
    let mut line = zeroize::Zeroizing::new(Vec::new());
    if stream.take(LARGEST_MESSAGE).read_until(b'\n', &mut line).await? == 0 {
        return Err(std::io::Error::new(std::io::ErrorKind::UnexpectedEof, "it ended before it answered"));
    }
    Ok(serde_json::from_slice(&line)?)
}
