//! Finds out whether a session has a daemon, however callers and shutdowns race.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use interprocess::local_socket::tokio::{Stream, prelude::*};
use reenact_bundle_format::printable;
use tokio::io::{AsyncReadExt, BufReader};

use super::{
    ADDRESS, Address, Answer, Greeting, LOCK, Request, open_lock, platform, read_message, try_lock, write_message,
};
use crate::Reply;

/// Between looks at a daemon that holds its lock but does not listen, and so has no event to give.
const LOOK_AGAIN: Duration = Duration::from_millis(5);

/// A connection on which the daemon has greeted us.
pub(super) struct Line {
    stream: BufReader<Stream>,
    pub greeting: Greeting,
    /// As its address file gives it.
    pub version: String,
}

impl Line {
    /// None if no daemon listens.
    pub async fn open(folder: &Path) -> Option<Self> {
        let Address { socket, version, .. } = Address::read(folder).ok()?;
        let mut stream = BufReader::new(Stream::connect(platform::socket_name(&socket).ok()?).await.ok()?);
        Some(Self { greeting: read_message(&mut stream).await.ok()?, stream, version })
    }

    pub async fn ask(&mut self, request: &Request) -> io::Result<Reply> {
        write_message(&mut self.stream, request).await?;
        loop {
            match read_message(&mut self.stream).await? {
                Answer::Notice(text) => drop(writeln!(io::stderr(), "note: {}", printable(&text))),
                Answer::Reply(reply) => return Ok(reply),
            }
        }
    }

    /// After a request to end, the line closes when the process does.
    pub async fn closed(mut self) {
        let _ = self.stream.read_u8().await;
    }
}

/// The right to start or stop the session's daemon. Callers that race take turns.
pub(super) struct Turn<'a> {
    folder: &'a Path,
    _lock: File,
}

pub(super) enum Found {
    Running(Line),
    /// With the daemon's lock.
    Stopped(File),
}

impl<'a> Turn<'a> {
    pub async fn take(folder: &'a Path) -> io::Result<Self> {
        let file = open_lock(folder, "start.lock")?;
        Ok(Self { folder, _lock: tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await?? })
    }

    /// Waits out a daemon that is starting or ending. None if it does neither within `patience`.
    pub async fn find(&self, patience: Duration) -> io::Result<Option<Found>> {
        let find = async {
            loop {
                if let Some(lock) = try_lock(self.folder, LOCK)? {
                    return Ok(Found::Stopped(lock));
                }
                if let Some(line) = Line::open(self.folder).await {
                    return Ok(Found::Running(line));
                }
                tokio::time::sleep(LOOK_AGAIN).await;
            }
        };
        tokio::time::timeout(patience, find).await.ok().transpose()
    }
}

/// Does `work` with the session to itself, unless a daemon has it.
pub(crate) async fn if_stopped<T>(folder: &Path, work: impl FnOnce() -> T) -> io::Result<Option<T>> {
    let turn = Turn::take(folder).await?;
    Ok(match turn.find(super::PATIENCE).await? {
        Some(Found::Stopped(_lock)) => Some(work()),
        _ => None,
    })
}

/// Whether a daemon has left its address. If its lock is free, it did not end in order.
pub(crate) fn has_remains(folder: &Path) -> bool {
    folder.join(ADDRESS).exists()
}

/// Deletes the socket and the address of a daemon that has ended.
pub(crate) fn clear_remains(folder: &Path) {
    if let Ok(address) = Address::read(folder) {
        platform::remove_socket(&address.socket, folder);
    }
    let _ = std::fs::remove_file(folder.join(ADDRESS));
}
