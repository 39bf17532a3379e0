//! One client's connection. Commands that may act go through a lane, in order; the rest go straight to the browser.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use axum::extract::ws::{Message, WebSocket};
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use reenact_browser::{Guest, GuestCommand, Page, ToGuest};
use reenact_recorder::{Executor, Watcher, Watching};
use tokio::sync::mpsc;
use tokio::task::spawn_local;

use super::Driver;
use super::door::Arrival;
use super::lane::Lane;
use super::meaning::{Worlds, is_ordered, lets_page_go_on};
use crate::Result;
use crate::call::Call;

/// How long a new tab or frame waits for a client to set it up. A hung client must not hold up the others.
const SET_UP_PATIENCE: Duration = Duration::from_secs(2);

pub(super) struct Client {
    pub call: Arc<Call>,
    pub executor: Arc<Executor>,
    pub guest: Guest,
    pub watching: Watching,
    pub driver: Driver,
    pub worlds: RefCell<Worlds>,
    /// Whether it has resized a tab. Chromium undoes that when it leaves, and our own size with it.
    pub resized: Cell<bool>,
    /// The tab in which it has just typed, with nothing captured.
    pub typed_in: Cell<Option<Page>>,
}

pub(super) async fn serve(call: Arc<Call>, Arrival { socket, script }: Arrival) {
    // A worker lives as long as the daemon, and its runs are commands.
    let _busy = script.is_none().then(|| call.session.hold());
    let (client, messages) = match Client::admit(call, script).await {
        Ok(admitted) => admitted,
        Err(failure) => return eprintln!("cannot admit a CDP client: {failure}"),
    };
    // A program expects its pages to animate whether or not it is asking anything of them.
    let _full_rate = script.is_none().then(|| client.executor.context().full_rate());
    let (mut sink, stream) = socket.split();
    let (lane, waiting) = mpsc::unbounded_channel();
    tokio::select! {
        () = client.read(stream, lane) => {}
        () = Lane::new(client.clone()).run(waiting) => {}
        () = client.write(&mut sink, messages) => {}
    }
    let _ = sink.close().await;
    let (executor, resized) = (client.executor.clone(), client.resized.get());
    client.call.session.endpoint.tabs.left(client.driver);
    client.learn_typed().await;
    executor.flush().await;
    client.guest.leave().await;
    for page in executor.context().pages().iter().filter(|_| resized) {
        page.restore_viewport();
    }
}

impl Client {
    async fn admit(call: Arc<Call>, script: Option<u32>) -> Result<(Rc<Self>, mpsc::Receiver<ToGuest>)> {
        static CLIENTS: AtomicU64 = AtomicU64::new(0);
        let executor = call.executor().await?;
        // Programs expect a browser to have a tab.
        executor.context().current().await?;
        let (guest, messages) = Guest::admit(executor.context()).await?;
        let driver = script.map_or_else(|| Driver::Client(CLIENTS.fetch_add(1, Ordering::Relaxed)), Driver::Script);
        let (worlds, resized, typed_in) = Default::default();
        let watching = executor.watch(Watcher::default());
        Ok((Rc::new(Self { call, executor, guest, watching, driver, worlds, resized, typed_in }), messages))
    }

    async fn read(&self, mut stream: SplitStream<WebSocket>, lane: mpsc::UnboundedSender<GuestCommand>) {
        while let Some(Ok(message)) = stream.next().await {
            let Message::Text(text) = message else { continue };
            let Ok(command) = serde_json::from_str::<GuestCommand>(&text) else {
                self.guest.deliver(ToGuest::unreadable());
                continue;
            };
            match command.method.as_str() {
                // For this client it is as if the browser had closed.
                "Browser.close" => self.guest.dismiss(command.granted()),
                "Browser.crash" | "Browser.crashGpuProcess" | "Browser.executeBrowserCommand" => {
                    self.guest.deliver(command.refused("the browser is shared: end it with `reenact daemon stop`"));
                }
                // These would carry commands past the pause and the recording.
                "Target.sendMessageToTarget" | "Target.exposeDevToolsProtocol" => {
                    self.guest
                        .deliver(command.refused("Reenact carries flat sessions only: attach with flatten: true"));
                }
                method if is_ordered(method) || (self.is_veiled() && !lets_page_go_on(method)) => {
                    drop(lane.send(command));
                }
                _ => self.guest.forward(&command),
            }
        }
    }

    fn is_veiled(&self) -> bool {
        self.call.session.control.read(|state| state.is_sensitive())
    }

    async fn write(self: &Rc<Self>, sink: &mut SplitSink<WebSocket, Message>, mut messages: mpsc::Receiver<ToGuest>) {
        while let Some(message) = messages.recv().await {
            let text = self.passes(&message).then(|| serde_json::to_string(&message).expect("it is plain data"));
            let fed = match text {
                Some(text) => sink.feed(Message::text(text)).await,
                None => Ok(()),
            };
            if fed.is_err() || (messages.is_empty() && sink.flush().await.is_err()) {
                return;
            }
        }
    }

    /// Takes note of an event on its way to the client. False if it is not for this one.
    fn passes(self: &Rc<Self>, message: &ToGuest) -> bool {
        let session = message.session_id.as_deref().unwrap_or_default();
        match message.method.as_deref().unwrap_or_default() {
            "Runtime.executionContextCreated" => {
                self.worlds.borrow_mut().created(session, &message.content()["context"])
            }
            "Runtime.executionContextsCleared" => self.worlds.borrow_mut().cleared(session),
            "Target.attachedToTarget" => self.resume_in_time(&message.content()),
            "Page.javascriptDialogOpening" => {
                let tabs = &self.call.session.endpoint.tabs;
                return self.call.session.control.state().person.is_none()
                    && self
                        .guest
                        .tab(Some(session))
                        .is_none_or(|tab| tabs.may_answer_dialog(tab.target_id(), self.driver));
            }
            _ => {}
        }
        true
    }

    fn resume_in_time(self: &Rc<Self>, attached: &serde_json::Value) {
        let Some(session) = attached["sessionId"].as_str().filter(|_| attached["waitingForDebugger"] == true) else {
            return;
        };
        let (client, session) = (Rc::downgrade(self), session.to_owned());
        spawn_local(async move {
            tokio::time::sleep(SET_UP_PATIENCE).await;
            client.upgrade().inspect(|client| client.guest.resume(&session));
        });
    }
}
