//! The daemon's side: listen, run each request in the session, and end in order.

use std::cell::Cell;
use std::io::{self, Write};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use interprocess::local_socket::ListenerOptions;
use interprocess::local_socket::tokio::{Listener, Stream, prelude::*};
use reenact_bundle_format::{Failure, fs};
use tokio::io::{AsyncReadExt, BufReader};
use tokio::sync::mpsc;
use tokio::task::{LocalSet, spawn_local};

use super::reach::{clear_remains, has_remains};
use super::{ADDRESS, Address, Answer, Greeting, LISTENING, LOCK, PATIENCE, Request, TAKEN};
use super::{platform, read_message, try_lock, version, write_message};
use crate::call::Call;
use crate::idle::{Activity, Hold};
use crate::lifecycle::Ending;
use crate::session::Session;
use crate::{Caller, Command, Reply, Result};

const DEFAULT_IDLE_SECONDS: u64 = 3600;

struct Daemon {
    session: Arc<Session>,
    /// The callers that have been greeted and not yet answered.
    connected: Activity,
    idle_seconds: Cell<u64>,
    ends: mpsc::UnboundedSender<End>,
}

struct End {
    ending: Ending,
    caller: Option<Caller>,
    /// Where the answer goes.
    line: Option<BufReader<Stream>>,
}

impl From<Ending> for End {
    fn from(ending: Ending) -> Self {
        Self { ending, caller: None, line: None }
    }
}

/// Runs until the session is stopped, signalled, idle or replaced.
pub(crate) async fn serve(started: &Caller) -> Result<()> {
    let folder = started.session_folder()?;
    let failed = |error| Failure::writing(&folder, error);
    let say = |byte| drop(io::stdout().write_all(&[byte]).and_then(|()| io::stdout().flush()));
    let caller: Caller = read_message(&mut BufReader::new(tokio::io::stdin())).await.map_err(failed)?;
    let Some(lock) = try_lock(&folder, LOCK).map_err(failed)? else {
        say(TAKEN);
        return Ok(());
    };
    let signalled = platform::signalled().map_err(failed)?;
    let session = Arc::new(Session::new(folder.clone()));
    if has_remains(&folder) {
        session.notify("The session's daemon had ended without warning, and its tabs were lost.");
        clear_remains(&folder);
    }
    let (ends, mut asked) = mpsc::unbounded_channel();
    let idle_seconds = Cell::new(caller.options.idle_shutdown_seconds.unwrap_or(DEFAULT_IDLE_SECONDS));
    let daemon = Rc::new(Daemon { session, connected: Activity::default(), idle_seconds, ends });
    let live = async {
        let listener = listen(&folder).map_err(failed)?;
        daemon.session.take_over(&caller).await;
        drop(caller);
        say(LISTENING);
        let window = || Duration::from_secs(daemon.idle_seconds.get());
        let end = tokio::select! {
            biased;
            Some(end) = asked.recv() => end,
            () = signalled => Ending::Signal.into(),
            () = daemon.session.activity.idle(window, &daemon.connected) => Ending::Idle.into(),
            () = accept(&listener, &daemon) => unreachable!("it never ends"),
        };
        drop(listener);
        daemon.end(end, started).await;
        Ok(())
    };
    let lived = LocalSet::new().run_until(live).await;
    clear_remains(&folder);
    // The lock ends with the process, so that whoever waits for it knows that we are gone.
    std::mem::forget(lock);
    lived
}

fn listen(folder: &Path) -> io::Result<Listener> {
    let socket = platform::new_socket(folder)?;
    let _ = std::fs::remove_file(&socket);
    let listener = ListenerOptions::new().name(platform::socket_name(&socket)?).create_tokio()?;
    let address = Address { socket, pid: std::process::id(), version: version().unwrap_or_default() };
    fs::private_file().truncate(true).open(folder.join(ADDRESS))?.write_all(&serde_json::to_vec(&address)?)?;
    Ok(listener)
}

async fn accept(listener: &Listener, daemon: &Rc<Daemon>) {
    let mut connected = daemon.connected.subscribe();
    loop {
        match listener.accept().await {
            Ok(stream) => drop(spawn_local(daemon.clone().answer(BufReader::new(stream), daemon.connected.hold()))),
            // Most likely there is no descriptor left, until a caller goes.
            Err(_) => drop(tokio::time::timeout(Duration::from_secs(1), connected.changed()).await),
        }
    }
}

impl Greeting {
    pub fn of(session: &Session) -> Self {
        let (browser_pid, recording) = (session.browser_pid(), session.recorder().is_some());
        Self { pid: std::process::id(), version: env!("CARGO_PKG_VERSION").into(), browser_pid, recording }
    }
}

impl Daemon {
    async fn answer(self: Rc<Self>, mut line: BufReader<Stream>, _connected: Hold) {
        let greeting = Greeting::of(&self.session);
        let request = async {
            write_message(&mut line, &greeting).await?;
            read_message(&mut line).await
        };
        match request.await {
            Ok(Request::Run { caller, command }) => self.run(*caller, *command, line).await,
            Ok(Request::End { ending, caller }) => {
                let _ = self.ends.send(End { ending, caller: serde_json::from_value(caller).ok(), line: Some(line) });
            }
            Err(_) => {}
        }
    }

    async fn run(&self, caller: Caller, command: Command, line: BufReader<Stream>) {
        let _busy = self.session.hold();
        self.idle_seconds.set(caller.options.idle_shutdown_seconds.unwrap_or(self.idle_seconds.get()));
        let (mut from_caller, mut to_caller) = tokio::io::split(line);
        let (line, mut notices) = mpsc::unbounded_channel();
        let call = Call::over(line, caller, self.session.clone());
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
        call.session.remember().await;
        call.session.finish_reply(&mut reply);
        let _ = write_message(&mut to_caller, &Answer::Reply(reply)).await;
    }

    /// Lets the commands under way finish, for as long as one does now and then. A held one may never.
    async fn drain(&self) {
        let (mut connected, mut control) = (self.connected.subscribe(), self.session.control.subscribe());
        let mut deadline = tokio::time::Instant::now() + PATIENCE;
        loop {
            let state = control.borrow_and_update().clone();
            let held = if state.paused || state.person.is_some() { state.held.len() } else { 0 };
            if *connected.borrow_and_update() <= held {
                return;
            }
            tokio::select! {
                _ = connected.changed() => deadline = tokio::time::Instant::now() + PATIENCE,
                _ = control.changed() => {}
                () = tokio::time::sleep_until(deadline) => return,
            }
        }
    }

    async fn end(&self, End { ending, caller, line }: End, started: &Caller) {
        self.drain().await;
        let mut reply = match self.session.end(ending, &started.home, caller).await {
            Ok(sealed) => {
                let note =
                    sealed.as_ref().map(|sealed| format!(". The open recording is in {}", sealed.path.display()));
                Reply::new(format!("Stopped{}", note.unwrap_or_default())).with("sealed", sealed)
            }
            Err(failure) => failure.into(),
        };
        self.session.finish_reply(&mut reply);
        match line {
            Some(mut line) => {
                let _ = write_message(&mut line, &Answer::Reply(reply)).await;
                // As with the lock, its closing says that the process has gone.
                std::mem::forget(line);
            }
            None => eprintln!("{ending:?}: {}", reply.to_json()),
        }
    }
}
