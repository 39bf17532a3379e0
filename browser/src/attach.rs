//! A browser that somebody else started. We use only the tabs that we open or are told to use, and their popups.

use std::collections::HashSet;
use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::target;
use chromiumoxide::cdp::js_protocol::runtime;
use futures_util::{SinkExt, StreamExt};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::mpsc;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;

use crate::cdp::Event;
use crate::events::text;
use crate::model::Shared;
use crate::{Context, Error, Page, Result};

/// The connection ends when this is dropped. The browser goes on.
pub(crate) struct Link {
    task: tokio::task::AbortHandle,
}

impl Link {
    /// As [`Process::start`](crate::launch::Process::start), over a WebSocket.
    pub async fn open(
        url: &str,
        mut commands: mpsc::UnboundedReceiver<String>,
        receive: impl FnMut(Option<&str>) + Send + 'static,
    ) -> Result<Self> {
        let unlimited = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
        let connected = tokio_tungstenite::connect_async_with_config(url, Some(unlimited), true).await;
        let (mut sink, mut stream) = connected.map_err(|error| Error::Attach(error.to_string()))?.0.split();
        let mut receiver = Receiver(receive);
        let task = tokio::spawn(async move {
            let write = async {
                while let Some(command) = commands.recv().await {
                    sink.send(Message::text(command)).await.ok()?;
                }
                Some(())
            };
            let read = async {
                while let Some(Ok(message)) = stream.next().await {
                    if let Message::Text(text) = message {
                        receiver.take(&text);
                    }
                }
            };
            tokio::select! {
                _ = write => {}
                () = read => {}
            }
        });
        Ok(Self { task: task.abort_handle() })
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Tells of the end of the connection, however that comes.
struct Receiver<F: FnMut(Option<&str>)>(F);

impl<F: FnMut(Option<&str>)> Receiver<F> {
    fn take(&mut self, message: &str) {
        self.0(Some(message));
    }
}

impl<F: FnMut(Option<&str>)> Drop for Receiver<F> {
    fn drop(&mut self) {
        self.0(None);
    }
}

/// Lets go of a tab that is not ours. Every tab is offered, since only that can catch our popups before they run.
pub(crate) fn declines(shared: &Arc<Shared>, event: &Event) -> bool {
    if event.method != "Target.attachedToTarget" || event.session.is_some() {
        return false;
    }
    let model = shared.model.lock();
    let (Some(adopted), Ok(params)) = (&model.adopted, serde_json::from_str::<Value>(event.params.get())) else {
        return false;
    };
    let (info, session) = (&params["targetInfo"], text(&params["sessionId"]));
    let is_our_popup = params["waitingForDebugger"] == true && model.tabs.contains_key(text(&info["openerId"]));
    if info["type"] != "page" || is_our_popup || adopted.contains(text(&info["targetId"])) {
        return false;
    }
    shared.root.child(session).post(runtime::RunIfWaitingForDebuggerParams::default());
    shared.root.post(target::DetachFromTargetParams { session_id: Some(session.to_owned().into()) });
    true
}

/// The target ids of the tabs that we have taken in a browser that is not ours.
pub(crate) type Adopted = HashSet<String>;

/// A tab of the browser, whether or not we use it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AnyTab {
    pub target_id: String,
    pub title: String,
    pub url: String,
    r#type: String,
}

impl Context {
    pub async fn all_tabs(&self) -> Result<Vec<AnyTab>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Targets {
            target_infos: Vec<AnyTab>,
        }
        let Targets { mut target_infos } = self.shared.root.ask(target::GetTargetsParams::default()).await?;
        target_infos.retain(|tab| tab.r#type == "page");
        Ok(target_infos)
    }

    /// Makes a tab one of ours. In a browser that we started, every tab already is.
    pub async fn adopt(&self, target: &str) -> Result<Page> {
        let is_new = {
            let mut model = self.shared.model.lock();
            !model.tabs.contains_key(target) && model.adopted.as_mut().is_some_and(|all| all.insert(target.into()))
        };
        if is_new {
            let attach = target::AttachToTargetParams { target_id: target.to_owned().into(), flatten: Some(true) };
            self.shared.root.send(attach).await?;
        }
        let number = self.shared.until(|model| model.tabs.get(target).map(|tab| Ok(tab.number))).await?;
        let page = Page { context: self.clone(), target: target.into(), number };
        if is_new {
            page.main_frame().await?;
            // A tab that had loaded before we came will never say that it has.
            page.with(|tab| tab.frames.values_mut().for_each(|frame| frame.load = None))?;
        }
        Ok(page)
    }
}
