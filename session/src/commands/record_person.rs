use std::path::PathBuf;
use std::time::Duration;

use reenact_bundle_format::{Action, Actor, Failure, fs, salt};
use reenact_recorder::{Executor, Request};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::control::ReleaseControl;
use super::record::{RecordStart, RecordStop};
use super::{Run, complete_address};
use crate::call::Call;
use crate::live::Guest;
use crate::{Caller, Reply, Result, daemon};

/// A viewer that has been gone this long was closed, not reloaded.
const RELOAD_PATIENCE: Duration = Duration::from_secs(10);

/// Record what you do by hand, in a window or in the viewer, until you close it or press Ctrl-C
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    /// Where to begin
    pub url: String,
    /// Where to put the bundle
    #[arg(long, short, value_name = "FILE.zip")]
    pub output: PathBuf,
    /// [default: the output's name]
    #[arg(long)]
    pub name: Option<String>,
    /// A label for the report, such as control=CC6.2
    #[arg(long = "label", value_name = "NAME=VALUE")]
    #[serde(default)]
    pub labels: Vec<String>,
    /// Use the viewer, even where a window could be opened
    #[arg(long)]
    #[serde(default)]
    pub viewer: bool,
    /// Whether the session was made for this recording, and ends with it.
    #[arg(skip)]
    #[schemars(skip)]
    #[serde(default)]
    own_session: bool,
}

impl Run for Record {
    async fn run(mut self, caller: &Caller) -> Result<Reply> {
        self.url = complete_address(&self.url)?;
        // Better now than after the person's work.
        let output = caller.path(&self.output);
        let writable = if output.is_dir() { Err(std::io::ErrorKind::IsADirectory.into()) } else { Ok(()) };
        writable.and_then(|()| fs::temporary_beside(&output)).map_err(|error| Failure::writing(&output, error))?;
        caller.signing_key()?;

        // A session of its own has no logins, so that the bundle replays anywhere.
        let mut caller = caller.clone();
        let own_session = caller.options.session.is_none();
        caller.options.session.get_or_insert_with(|| format!("record-{}", &salt::random_hex()[..8]));
        caller.options.headed = !self.viewer && daemon::has_display();
        let mut recording = std::pin::pin!(daemon::send(&caller, Self { own_session, ..self }.into()));
        let reply = loop {
            tokio::select! {
                reply = &mut recording => break reply?,
                _ = tokio::signal::ctrl_c() => drop(daemon::send_if_running(&caller, ReleaseControl {}.into()).await?),
            }
        };
        // After a failure to seal, the session still has the steps.
        if own_session && !reply.fields.contains_key("session") {
            daemon::stop(&caller).await?;
            let _ = std::fs::remove_dir_all(caller.session_folder()?);
        }
        Ok(reply)
    }

    async fn in_session(self, call: &Call) -> Result<Reply> {
        let stem = || self.output.file_stem().unwrap_or_default().to_string_lossy().into();
        let started = RecordStart { name: self.name.clone().unwrap_or_else(stem), labels: self.labels };
        let started = started.in_session(call).await?;
        let executor = call.executor().await?;
        let in_window = match begin(call, &executor, self.url).await {
            Ok(in_window) => in_window,
            Err(failure) => {
                call.end_takeover().await;
                call.discard_recording(started.fields["id"].as_str().unwrap_or_default()).await;
                return Err(failure);
            }
        };
        let mut control = call.session.control.subscribe();
        let abandoned = tokio::select! {
            _ = control.wait_for(|state| state.person.is_none()) => false,
            () = last_tab_closed(&executor) => false,
            () = viewer_closed(call), if !in_window => false,
            () = call.caller_gone() => true,
        };
        if in_window && executor.context().pages().is_empty() {
            call.session.expect_exit().await;
        }
        call.end_takeover().await;
        let sealed = RecordStop { output: Some(self.output), tsa: None }.in_session(call).await;
        if abandoned && self.own_session && sealed.is_ok() {
            let caller = call.caller.clone();
            tokio::task::spawn_local(async move { daemon::stop(&caller).await });
        }
        Ok(sealed.unwrap_or_else(|failure| {
            let session = call.caller.session_name();
            let hint = format!("{} Then run `reenact -s {session} record-stop --output FILE.zip`.", failure.hint);
            Reply::from(Failure { hint, ..failure }).with("session", session)
        }))
    }
}

/// Opens the page and gives it to the person. Returns whether they have a window.
async fn begin(call: &Call, executor: &Executor, url: String) -> Result<bool> {
    call.take_control(None).await?;
    let open = call.request(Action::Navigate { url });
    let opened =
        executor.perform(Request { actor: Actor::Human, author: Some(call.caller.operator()), ..open }).await?;
    opened.failure.map_or(Ok(()), Err)?;
    if call.caller.options.headed && call.session.browser().await.is_some_and(|browser| browser.has_window()) {
        call.tell("Recording. Close the browser's window, or press Ctrl-C, to seal the bundle.");
        return Ok(true);
    }
    let guest = Guest { caller: call.caller.clone(), watch_only: false, solo: true };
    let url = call.invite(guest, None, Duration::from_secs(super::view::LINK_SECONDS))?;
    call.tell(format!("Recording. Open this link, and when done press Finish there or Ctrl-C here:\n{url}"));
    Ok(false)
}

async fn last_tab_closed(executor: &Executor) {
    let context = executor.context();
    loop {
        let changed = context.changed();
        if context.current_if_any().is_none_or(|page| page.session().is_err()) {
            return;
        }
        changed.await;
    }
}

async fn viewer_closed(call: &Call) {
    let mut control = call.session.control.subscribe();
    let mut until = async |open: bool| drop(control.wait_for(|state| state.viewers.is_empty() != open).await);
    until(true).await;
    loop {
        until(false).await;
        if tokio::time::timeout(RELOAD_PATIENCE, until(true)).await.is_err() {
            return;
        }
    }
}
