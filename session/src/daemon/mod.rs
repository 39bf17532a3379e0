//! A session's daemon, and how commands reach it: one line of JSON each way over a private local socket.

mod client;
mod platform;
mod server;

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt};

pub(crate) use self::client::{is_running, send, send_if_running, wait_until_gone};
pub(crate) use self::server::serve;
use crate::{Caller, Command, Reply};

/// Held by the daemon for as long as it lives.
const LOCK: &str = "daemon.lock";
const ADDRESS: &str = "daemon.json";
const LARGEST_MESSAGE: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
struct Request {
    caller: Caller,
    command: Command,
}

/// What the daemon sends back: any number of notices, then the reply.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Answer {
    Notice(String),
    Reply(Reply),
}

/// Where a running daemon listens.
#[derive(Serialize, Deserialize)]
struct Address {
    socket: String,
}

fn open_lock(folder: &Path, name: &str) -> std::io::Result<std::fs::File> {
    reenact_bundle_format::fs::create_private_dir(folder)?;
    reenact_bundle_format::fs::private_file().open(folder.join(name))
}

async fn write_message(stream: &mut (impl AsyncWrite + Unpin), message: &impl Serialize) -> std::io::Result<()> {
    let mut line = zeroize::Zeroizing::new(serde_json::to_vec(message)?);
    line.push(b'\n');
    stream.write_all(&line).await
}

async fn read_message<T: DeserializeOwned>(stream: &mut (impl AsyncBufRead + Unpin)) -> std::io::Result<T> {
    let mut line = zeroize::Zeroizing::new(Vec::new());
    stream.take(LARGEST_MESSAGE).read_until(b'\n', &mut line).await?;
    Ok(serde_json::from_slice(&line)?)
}
