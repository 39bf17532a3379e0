//! One tab: its address, navigation, dialogs and scripts.

use std::sync::Arc;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::{network, page, target};
use chromiumoxide::cdp::js_protocol::runtime::{self, EvaluateParams};
use reenact_bundle_format::{Dialog, NetworkConditions, Viewport};
use serde::Deserialize;
use serde_json::Value;

use crate::model::{Load, Tab};
use crate::script::{Document, Evaluated};
use crate::{Context, Error, Result, Session, instrument};

/// A page that takes longer than this to answer the simplest question is taken to be hung.
const HUNG_AFTER: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Page {
    pub(crate) context: Context,
    pub(crate) target: Arc<str>,
    pub(crate) number: u32,
}

#[derive(Debug, Clone, Default, Deserialize)]
pub struct Status {
    pub title: String,
    /// The validation errors that the page shows.
    pub invalid: Vec<String>,
}

impl Page {
    /// From 1, within its context.
    pub fn number(&self) -> u32 {
        self.number
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    pub(crate) fn with<T>(&self, look: impl FnOnce(&mut Tab) -> T) -> Result<T> {
        let mut model = self.context.shared.model.lock();
        if model.gone {
            return Err(Error::BrowserGone);
        }
        model.tabs.get_mut(&self.target).map(look).ok_or(Error::Closed)
    }

    /// Waits until `look` gives an answer, or something keeps the tab from answering.
    pub(crate) async fn until<T>(&self, mut look: impl FnMut(&mut Tab) -> Option<T>) -> Result<T> {
        let shared = &self.context.shared;
        let check = |tab: &mut Tab| tab.obstacle().map(Err).or_else(|| look(tab).map(Ok));
        let mut check = check;
        shared.until(|model| model.tabs.get_mut(&self.target).map_or(Some(Err(Error::Closed)), &mut check)).await
    }

    /// A renderer answers nothing while it shows a dialog or after it has crashed, so every wait on one comes here.
    pub async fn unless_blocked<T>(&self, reply: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            reply = reply => reply,
            blocked = self.until(|_| None) => blocked,
        }
    }

    /// The tab's own protocol session.
    pub fn session(&self) -> Result<Session> {
        self.with(|tab| tab.session.clone())
    }

    /// Fails if the tab is closed, has crashed or shows a dialog.
    pub fn ensure_usable(&self) -> Result<()> {
        self.with(|tab| tab.obstacle())?.map_or(Ok(()), Err)
    }

    /// Empty once the tab has closed.
    pub fn url(&self) -> String {
        self.with(|tab| tab.frames.get(&self.target).map(|frame| frame.url.clone())).ok().flatten().unwrap_or_default()
    }

    pub fn viewport(&self) -> Viewport {
        self.with(|tab| tab.viewport).unwrap_or_default()
    }

    pub fn dialog(&self) -> Option<Dialog> {
        self.with(|tab| Some(tab.dialog.as_ref()?.dialog.clone())).ok()?
    }

    /// The top document, once there is one.
    pub(crate) async fn main_frame(&self) -> Result<Document> {
        self.until(|tab| self.document_of(tab, &self.target)).await
    }

    pub(crate) fn document_of(&self, tab: &Tab, frame: &Arc<str>) -> Option<Document> {
        let state = tab.frames.get(frame)?;
        Some(Document {
            page: self.clone(),
            frame: frame.clone(),
            session: state.session.clone(),
            world: state.world.clone()?,
        })
    }

    /// Marks the start of a navigation that we ask for, so that a wait cannot slip in before the browser's word of it.
    fn begin_navigation(&self) -> Result<Session> {
        self.with(|tab| {
            tab.crashed = false;
            let session = tab.session.clone();
            tab.frame(&self.target, &session).advance(Load::Requested);
            session
        })
    }

    /// Returns when the server has answered. The page may still be loading.
    pub async fn navigate(&self, url: &str) -> Result<()> {
        let reply = self.begin_navigation()?.ask(page::NavigateParams::new(url));
        let unreachable = |reason: &str| Error::Unreachable { url: url.into(), reason: reason.into() };
        let reply: Value = match self.unless_blocked(reply).await {
            Err(Error::Protocol { message, .. }) => return Err(unreachable(&message)),
            reply => reply?,
        };
        match reply["errorText"].as_str() {
            _ if reply["isDownload"] == true => self.context.with(|context| context.log.expect_download()),
            // The server did answer: with no content, or with an error status and an empty page.
            None | Some("" | "net::ERR_ABORTED" | "net::ERR_HTTP_RESPONSE_CODE_FAILURE") => {}
            Some(reason) => return Err(unreachable(reason)),
        }
        Ok(())
    }

    pub async fn reload(&self) -> Result<()> {
        let reply = self.begin_navigation()?.send(page::ReloadParams::default());
        self.unless_blocked(reply).await
    }

    pub async fn traverse(&self, forward: bool) -> Result<()> {
        let history: Value = self.session()?.ask(page::GetNavigationHistoryParams::default()).await?;
        let index = history["currentIndex"].as_i64().unwrap_or_default() + if forward { 1 } else { -1 };
        let entry = usize::try_from(index).ok().and_then(|index| history["entries"][index]["id"].as_i64());
        let entry = entry.ok_or(Error::NoHistory(if forward { "forward" } else { "back" }))?;
        self.unless_blocked(self.begin_navigation()?.send(page::NavigateToHistoryEntryParams::new(entry))).await
    }

    /// Accepting a prompt with no text keeps its default.
    pub async fn answer_dialog(&self, accept: bool, text: Option<&str>) -> Result<()> {
        let open = self.with(|tab| tab.dialog.take())?.ok_or(Error::NoDialog)?;
        let prompt_text = Some(text.map_or(open.default_text, Into::into));
        let session =
            if accept && open.dialog.kind == "beforeunload" { self.begin_navigation() } else { self.session() };
        session?.send(page::HandleJavaScriptDialogParams { accept, prompt_text }).await
    }

    pub async fn close(&self) -> Result<()> {
        let shared = &self.context.shared;
        shared.root.send(target::CloseTargetParams::new(self.target.to_string())).await?;
        shared.until(|model| (!model.tabs.contains_key(&self.target)).then_some(Ok(()))).await
    }

    pub async fn set_viewport(&self, viewport: Viewport) -> Result<()> {
        self.unless_blocked(instrument::set_viewport(&self.session()?, viewport)).await?;
        self.with(|tab| tab.viewport = viewport)?;
        // The page hears of its new size in its next frame.
        self.main_frame().await?.call("nextFrame", ()).await
    }

    pub async fn emulate_network(&self, conditions: NetworkConditions) -> Result<()> {
        let NetworkConditions { download, upload, latency_ms } = conditions;
        #[expect(deprecated, reason = "its replacement is only in the newest browsers")]
        let command = network::EmulateNetworkConditionsParams::new(false, latency_ms, download, upload);
        self.session()?.send(command).await
    }

    /// Runs the caller's script in the page's own world, as the console would, and waits for a promise.
    pub async fn eval(&self, code: &str) -> Result<Value> {
        self.eval_in(&self.main_frame().await?, code).await
    }

    pub(crate) async fn eval_in(&self, document: &Document, code: &str) -> Result<Value> {
        const GROUP: &str = "reenact-eval";
        let _full_rate = self.context.full_rate();
        let world = self.until(|tab| tab.frames.get(&document.frame)?.page_world.clone()).await?;
        let evaluate = EvaluateParams {
            unique_context_id: Some(world),
            object_group: Some(GROUP.into()),
            repl_mode: Some(true),
            await_promise: Some(true),
            user_gesture: Some(true),
            ..EvaluateParams::new(code)
        };
        let mut object = Evaluated::object(self.unless_blocked(document.session.ask(evaluate)).await?)?;
        // Console mode allows a top-level `await`, but leaves a promise that the code ends with unawaited.
        if let Some(id) = object["objectId"].as_str() {
            let value = runtime::CallFunctionOnParams {
                object_id: Some(id.to_owned().into()),
                await_promise: Some(true),
                return_by_value: Some(true),
                ..runtime::CallFunctionOnParams::new("function () { return this }")
            };
            let reply = self.unless_blocked(document.session.ask(value)).await;
            document.session.post(runtime::ReleaseObjectGroupParams::new(GROUP));
            object = match reply {
                Err(Error::Protocol { .. }) => return Ok(object["description"].take()),
                reply => Evaluated::object(reply?)?,
            };
        }
        Ok(object.get("unserializableValue").unwrap_or(&object["value"]).clone())
    }

    pub async fn title(&self) -> Result<String> {
        self.main_frame().await?.evaluate("document.title.toWellFormed()").await
    }

    /// The top document's title, and the complaints of every frame.
    pub async fn status(&self) -> Result<Status> {
        self.read_status(false).await
    }

    /// With `peek`, a refusal to submit is left to be read again.
    pub async fn read_status(&self, peek: bool) -> Result<Status> {
        let answers = self.ask_all(|document| document.call::<Status, _>("status", (peek,))).await?;
        let merged = answers.into_iter().map(|(_, status)| status).reduce(|mut top, frame| {
            top.invalid.extend(frame.invalid);
            top
        });
        Ok(merged.unwrap_or_default())
    }

    /// After a timeout: stops a load that has not been answered or a script that does not end, so that the tab can
    /// be used again. Returns what it stopped.
    pub async fn unstick(&self) -> Option<&'static str> {
        let session = self.session().ok()?;
        self.ensure_usable().ok()?;
        if self.with(|tab| tab.frames.get(&self.target)?.load).ok()?.is_some_and(|(load, _)| load == Load::Started) {
            session.post(page::StopLoadingParams::default());
            return Some("the server did not answer, so loading was stopped");
        }
        tokio::time::timeout(HUNG_AFTER, session.send(EvaluateParams::new("0"))).await.err()?;
        let _ = tokio::time::timeout(HUNG_AFTER, session.send(runtime::TerminateExecutionParams::default())).await;
        Some("the page was hung, so its running script was stopped")
    }
}
