//! The caller's side: reach the session's daemon, starting it if need be.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::Stdio;

use interprocess::local_socket::tokio::{Stream, prelude::*};
use reenact_bundle_format::{Failure, fs, printable};
use tokio::io::BufReader;

use super::{ADDRESS, Address, Answer, LOCK, Request, open_lock, platform, read_message, write_message};
use crate::{Caller, Command, Reply, Result};

pub(crate) async fn send(caller: &Caller, command: Command) -> Result<Reply> {
    let folder = caller.session_folder()?;
    let stream = match connect(&folder).await {
        Ok(stream) => stream,
        Err(_) => start(caller, &folder).await.map_err(|error| lost(&folder, "cannot start", &error))?,
    };
    exchange(stream, caller, command).await
}

pub(crate) async fn send_if_running(caller: &Caller, command: Command) -> Result<Option<Reply>> {
    match connect(&caller.session_folder()?).await {
        Ok(stream) => exchange(stream, caller, command).await.map(Some),
        Err(_) => Ok(None),
    }
}

pub(crate) async fn is_running(folder: &Path) -> bool {
    connect(folder).await.is_ok()
}

/// Returns when no daemon holds the session.
pub(crate) async fn wait_until_gone(folder: &Path) -> io::Result<()> {
    lock(folder, LOCK).await.map(drop)
}

async fn lock(folder: &Path, name: &str) -> io::Result<std::fs::File> {
    let file = open_lock(folder, name)?;
    tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await?
}

async fn connect(folder: &Path) -> io::Result<Stream> {
    let address: Address = serde_json::from_slice(&std::fs::read(folder.join(ADDRESS))?)?;
    Stream::connect(platform::socket_name(&address.socket)?).await
}

async fn exchange(mut stream: Stream, caller: &Caller, command: Command) -> Result<Reply> {
    let request = Request { caller: caller.clone(), command };
    let reply = async {
        write_message(&mut stream, &request).await?;
        let mut answers = BufReader::new(stream);
        loop {
            match read_message(&mut answers).await? {
                Answer::Notice(text) => drop(writeln!(io::stderr(), "note: {}", printable(&text))),
                Answer::Reply(reply) => return Ok(reply),
            }
        }
    };
    let folder = caller.session_folder()?;
    reply.await.map_err(|error| lost(&folder, "lost", &error))
}

/// Callers that race take turns, and all but the first find the daemon running.
async fn start(caller: &Caller, folder: &Path) -> io::Result<Stream> {
    let _turn = lock(folder, "start.lock").await?;
    if let Ok(stream) = connect(folder).await {
        return Ok(stream);
    }
    let mut command = std::process::Command::new(std::env::current_exe()?);
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("REENACT_")) {
        command.env_remove(name);
    }
    command.args(["--session", caller.session_name(), "daemon", "serve"]).env("REENACT_HOME", caller.home.path());
    let log = fs::private_file().truncate(true).open(folder.join("daemon.log"))?;
    let mut child = platform::detach(&mut command)
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(log)
        .spawn()?;
    // It writes a byte when it listens.
    let mut ready = child.stdout.take().expect("the output is piped");
    tokio::task::spawn_blocking(move || ready.read_exact(&mut [0])).await??;
    std::thread::spawn(move || child.wait());
    connect(folder).await
}

fn lost(folder: &Path, how: &str, error: &io::Error) -> Failure {
    let hint = format!("Run the command again. If it fails again, see {}.", folder.join("daemon.log").display());
    Failure::new("daemon", format!("{how} the session's daemon: {error}"), hint)
}
