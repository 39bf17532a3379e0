//! The daemon's side: listen, and run each request in the session.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use interprocess::local_socket::ListenerOptions;
use interprocess::local_socket::tokio::{Listener, Stream, prelude::*};
use reenact_bundle_format::{Failure, fs};
use tokio::io::{AsyncReadExt, BufReader};
use tokio::task::{LocalSet, spawn_local};

use super::{ADDRESS, Address, Answer, LOCK, Request, open_lock, platform, read_message, write_message};
use crate::call::Call;
use crate::session::Session;
use crate::{Caller, Reply, Result};

/// Runs until the session is stopped.
pub(crate) async fn serve(caller: &Caller) -> Result<()> {
    let folder = caller.session_folder()?;
    let failed = |error| Failure::writing(&folder, error);
    let lock = open_lock(&folder, LOCK).map_err(failed)?;
    lock.lock().map_err(failed)?;
    let (listener, socket) = listen(&folder).map_err(failed)?;
    let session = Arc::new(Session::new(folder.clone()));
    let _ = io::stdout().write_all(b"\n").and_then(|()| io::stdout().flush());
    let accept = async {
        while let Ok(stream) = listener.accept().await {
            spawn_local(answer(stream, session.clone()));
        }
    };
    LocalSet::new()
        .run_until(async {
            tokio::select! {
                () = accept => {}
                () = session.stopped.notified() => {}
            }
        })
        .await;
    let _ = std::fs::remove_file(folder.join(ADDRESS));
    platform::remove_socket(&socket, &folder);
    // The lock ends with the process, so that whoever waits for it knows that we are gone.
    std::mem::forget(lock);
    Ok(())
}

fn listen(folder: &Path) -> io::Result<(Listener, String)> {
    let stale = std::fs::read(folder.join(ADDRESS)).ok().and_then(|json| serde_json::from_slice::<Address>(&json).ok());
    stale.iter().for_each(|address| platform::remove_socket(&address.socket, folder));
    let socket = platform::new_socket(folder)?;
    let _ = std::fs::remove_file(&socket);
    let listener = ListenerOptions::new().name(platform::socket_name(&socket)?).create_tokio()?;
    let address = serde_json::to_vec(&Address { socket: socket.clone() })?;
    fs::private_file().truncate(true).open(folder.join(ADDRESS))?.write_all(&address)?;
    Ok((listener, socket))
}

async fn answer(stream: Stream, session: Arc<Session>) {
    let (from_caller, mut to_caller) = tokio::io::split(stream);
    let mut from_caller = BufReader::new(from_caller);
    let Ok(Request { caller, command }) = read_message(&mut from_caller).await else { return };
    let _busy = session.hold();
    let (line, mut notices) = tokio::sync::mpsc::unbounded_channel();
    let call = Call::over(line, caller, session);
    let mut work = std::pin::pin!(command.in_session(&call));
    // Writes may fail unheeded: a caller that has gone wants no answer.
    let reply = loop {
        tokio::select! {
            biased;
            // A caller sends nothing after its request, so this is the end of the connection.
            _ = from_caller.read_u8(), if !notices.is_closed() => notices.close(),
            Some(notice) = notices.recv() => {
                let mut told = Reply::new(notice);
                call.session.scrub(&mut told);
                let _ = write_message(&mut to_caller, &Answer::Notice(told.text)).await;
            }
            reply = &mut work => break reply,
        }
    };
    let mut reply = reply.unwrap_or_else(Reply::from);
    reply.notices.extend(std::iter::from_fn(|| notices.try_recv().ok()));
    call.session.finish_reply(&mut reply);
    let _ = write_message(&mut to_caller, &Answer::Reply(reply)).await;
    if call.session.is_closed() {
        call.session.stopped.notify_one();
    }
}
