//! The caller's side: send a command to the session's daemon, starting or replacing it if need be.

use std::io::{self, Read};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use reenact_bundle_format::{Failure, fs};
use tokio::time::timeout;

use super::reach::{Found, Line, Turn, clear_remains, has_remains, if_stopped};
use super::{Address, Greeting, LISTENING, PATIENCE, Request, platform, version, write_message};
use crate::lifecycle::Ending;
use crate::resume::Resume;
use crate::{Caller, Command, Reply, Result, recordings};

/// How long a daemon may take to end. Sealing a long recording is the slowest part.
const ENDING_PATIENCE: Duration = Duration::from_secs(300);

pub(crate) async fn send(caller: &Caller, command: Command) -> Result<Reply> {
    let (folder, mut notices) = (caller.session_folder()?, Vec::new());
    let mut line = match greeted(&folder, caller.timeout()).await?.filter(is_our_version) {
        Some(line) => line,
        None => start(caller, &folder, &mut notices).await?,
    };
    let request = Request::Run { caller: Box::new(caller.clone()), command: Box::new(command) };
    let mut reply = line.ask(&request).await.map_err(|error| failed(&folder, "lost", &error))?;
    reply.notices.splice(..0, notices);
    Ok(reply)
}

pub(crate) async fn send_if_running(caller: &Caller, command: Command) -> Result<Option<Reply>> {
    if health(caller).await?.is_none() {
        return Ok(None);
    }
    send(caller, command).await.map(Some)
}

/// Starts nothing, and does not count as use.
pub(crate) async fn health(caller: &Caller) -> Result<Option<Greeting>> {
    greeting(&caller.session_folder()?, caller.timeout()).await
}

/// A daemon that is ending is waited for, so that "not running" means that it has gone.
async fn greeting(folder: &Path, patience: Duration) -> Result<Option<Greeting>> {
    let line = greeted(folder, patience).await?;
    if line.is_some() || !has_remains(folder) {
        return Ok(line.map(|line| line.greeting));
    }
    let find = async { Turn::take(folder).await?.find(patience.max(PATIENCE)).await };
    match find.await.map_err(|error| Failure::reading(folder, error))?.ok_or_else(not_answering)? {
        Found::Running(line) => Ok(Some(line.greeting)),
        Found::Stopped(_) => Ok(None),
    }
}

/// One that does not answer is still running.
pub(crate) async fn is_running(folder: &Path) -> bool {
    !matches!(greeting(folder, Duration::ZERO).await, Ok(None))
}

/// Seals what a killed daemon left open, and returns what the user should be told.
pub(crate) async fn recover_if_stopped(caller: &Caller) -> Result<Vec<String>> {
    let folder = caller.session_folder()?;
    if recordings::journals(&folder).is_empty() {
        return Ok(Vec::new());
    }
    let news = if_stopped(&folder, || recordings::recover(&folder, caller)).await;
    Ok(news.map_err(|error| Failure::writing(&folder, error))?.unwrap_or_default())
}

/// Returns when the daemon and its browser have gone.
pub(crate) async fn stop(caller: &Caller) -> Result<Reply> {
    let (folder, mut reply) = (caller.session_folder()?, Reply::new("Not running"));
    if !folder.exists() {
        return Ok(reply);
    }
    let cannot = |error| failed(&folder, "cannot stop", &error);
    let turn = Turn::take(&folder).await.map_err(cannot)?;
    loop {
        match turn.find(caller.timeout().max(PATIENCE)).await.map_err(cannot)? {
            Some(Found::Running(line)) => {
                if line.greeting.recording {
                    caller.signing_key()?;
                }
                // One that dies instead of answering has stopped too.
                reply = end(line, Ending::Stop, caller).await.unwrap_or_else(|_| Reply::new("Stopped"));
            }
            Some(Found::Stopped(_lock)) => {
                clear_remains(&folder);
                reply.notices.extend(recordings::recover(&folder, caller));
                return Resume::forget(&folder).map(|()| reply);
            }
            // It still holds its lock, so the process id is still its own.
            None => {
                Address::read(&folder).and_then(|address| platform::kill(address.pid)).map_err(cannot)?;
                reply = Reply::new("Stopped by force, since it did not answer");
            }
        }
    }
}

async fn greeted(folder: &Path, patience: Duration) -> Result<Option<Line>> {
    timeout(patience.max(PATIENCE), Line::open(folder)).await.map_err(|_| not_answering())
}

fn is_our_version(line: &Line) -> bool {
    version().is_none_or(|ours| ours == line.version)
}

async fn end(mut line: Line, ending: Ending, caller: &Caller) -> io::Result<Reply> {
    let request = Request::End { ending, caller: serde_json::to_value(caller)? };
    let reply = timeout(ENDING_PATIENCE, line.ask(&request)).await??;
    timeout(PATIENCE, line.closed()).await?;
    Ok(reply)
}

async fn start(caller: &Caller, folder: &Path, notices: &mut Vec<String>) -> Result<Line> {
    let cannot = |error| failed(folder, "cannot start", &error);
    let turn = Turn::take(folder).await.map_err(cannot)?;
    let mut spawned = false;
    loop {
        match turn.find(caller.timeout().max(PATIENCE)).await.map_err(cannot)?.ok_or_else(not_answering)? {
            Found::Running(line) if spawned || is_our_version(&line) => return Ok(line),
            Found::Running(line) => {
                let ended = end(line, Ending::Replaced, caller).await.map_err(cannot)?;
                let sealed = ended.fields.get("sealed").and_then(|sealed| sealed["path"].as_str());
                notices.extend(
                    sealed.map(|path| format!("Another version was recording. Its steps are sealed in {path}.")),
                );
                notices.extend(ended.notices.into_iter().chain(ended.failure.map(|failure| failure.message)));
            }
            Found::Stopped(_) if spawned => return Err(cannot(io::Error::other("it ended at once"))),
            Found::Stopped(lock) => {
                drop(lock);
                spawned = spawn(caller, folder).await.map_err(cannot)?;
            }
        }
    }
}

/// Says whether the new daemon listens, rather than having found the session taken. It is given its first caller
/// on standard input, so that no secret is in its environment.
async fn spawn(caller: &Caller, folder: &Path) -> io::Result<bool> {
    let mut command = std::process::Command::new(platform::own_executable()?);
    reenact_browser::withhold_our_variables(&mut command);
    platform::keep_lean(&mut command);
    command.args(["--session", caller.session_name(), "daemon", "serve"]).env("REENACT_HOME", caller.home.path());
    let log = fs::private_file().truncate(true).open(folder.join("daemon.log"))?;
    platform::detach(&mut command).current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log);
    let mut child = command.spawn()?;
    let (input, mut output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
    std::thread::spawn(move || child.wait());
    write_message(&mut tokio::process::ChildStdin::from_std(input)?, caller).await?;
    let mut said = [0];
    tokio::task::spawn_blocking(move || output.read_exact(&mut said).map(|()| said == [LISTENING])).await?
}

fn not_answering() -> Failure {
    Failure::new("daemon", "the session's daemon does not answer", "Run `daemon stop`, which ends it by force.")
}

fn failed(folder: &Path, how: &str, error: &io::Error) -> Failure {
    let log = folder.join("daemon.log");
    let hint =
        format!("Check whether the command took effect, and run it again. If this goes on, see {}.", log.display());
    Failure::new("daemon", format!("{how} the session's daemon: {error}"), hint)
}
