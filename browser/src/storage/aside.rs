//! A tab of our own that the model never sees. It visits origins with an empty page in place of the server's.

use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::{fetch, network, page, storage, target};
use chromiumoxide::cdp::js_protocol::runtime;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::{OwnedMutexGuard, oneshot};

use crate::cdp::Event;
use crate::events::text;
use crate::model::{DEFAULT_CONTEXT, Model};
use crate::script::Evaluated;
use crate::{Context, Error, Page, Result, Session};

/// The next tab that opens in a context from this opener is ours.
pub(super) struct Awaited {
    opener: Option<Arc<str>>,
    opened: oneshot::Sender<(Session, String)>,
}

/// It closes on drop.
pub(super) struct Aside {
    context: Context,
    session: Session,
    target: String,
    _turn: OwnedMutexGuard<()>,
}

/// Deals with an event if it is an aside's, and says whether it was.
pub(crate) fn intercept(model: &mut Model, root: &Session, event: &Event, params: &Value) -> bool {
    match (event.method, event.session) {
        ("Target.attachedToTarget", None) => {
            claim(model, &root.child(text(&params["sessionId"])), &params["targetInfo"])
        }
        ("Fetch.requestPaused", Some(session)) if model.asides.iter().any(|aside| **aside == *session) => {
            answer_blank(&root.child(session), params);
            true
        }
        _ => false,
    }
}

fn claim(model: &mut Model, session: &Session, info: &Value) -> bool {
    if info["type"] != "page" || model.tabs.contains_key(text(&info["targetId"])) {
        return false;
    }
    let given = text(&info["browserContextId"]);
    let key = if model.contexts.contains_key(given) { given } else { DEFAULT_CONTEXT };
    let is_it = |awaited: &mut Awaited| awaited.opener.as_deref() == info["openerId"].as_str();
    let Some(awaited) = model.context(key).storage.awaited.take_if(is_it) else { return false };
    if awaited.opened.send((session.clone(), text(&info["targetId"]).into())).is_err() {
        return false;
    }
    model.asides.extend(session.id.clone());
    session.post(fetch::EnableParams::default());
    session.post(network::EnableParams::default());
    session.post(network::SetBypassServiceWorkerParams::new(true));
    session.post(runtime::RunIfWaitingForDebuggerParams::default());
    true
}

fn answer_blank(session: &Session, paused: &Value) {
    session.post(fetch::FulfillRequestParams {
        response_headers: Some(vec![fetch::HeaderEntry::new("Content-Type", "text/html")]),
        body: Some(String::new().into()),
        ..fetch::FulfillRequestParams::new(text(&paused["requestId"]).to_owned(), 200)
    });
}

impl Aside {
    pub async fn open(context: &Context) -> Result<Self> {
        let create = target::CreateTargetParams {
            browser_context_id: context.protocol_id(),
            background: Some(true),
            ..target::CreateTargetParams::new("about:blank")
        };
        Self::opened_by(context, None, async { context.shared.root.send(create).await }).await
    }

    /// A tab that `page` opens starts with a copy of its sessionStorage, for every origin.
    pub async fn copy_of(page: &Page) -> Result<Self> {
        let open = async {
            let opened: bool = page.main_frame().await?.evaluate("Boolean(open('about:blank'))").await?;
            page.context.with(|context| context.log.begin_action());
            if opened { Ok(()) } else { Err(Error::Unsuitable("the page may not open a tab".into())) }
        };
        Self::opened_by(&page.context, Some(page.target.clone()), open).await
    }

    async fn opened_by(
        context: &Context,
        opener: Option<Arc<str>>,
        open: impl Future<Output = Result<()>>,
    ) -> Result<Self> {
        let turn = context.with(|context| context.storage.turn.clone()).lock_owned().await;
        let (opened, tab) = oneshot::channel();
        context.with(|context| context.storage.awaited = Some(Awaited { opener, opened }));
        open.await?;
        let (session, target) = tab.await.map_err(|_| Error::Closed)?;
        Ok(Self { context: context.clone(), session, target, _turn: turn })
    }

    /// Evaluates at an origin. None where the browser will not go, such as plain HTTP to a host that forbids it.
    pub async fn at<R: DeserializeOwned>(&self, origin: &str, expression: &str) -> Result<Option<R>> {
        self.session.send(page::NavigateParams::new(format!("{origin}/"))).await?;
        let origin = Value::from(origin);
        let guarded =
            format!("(async () => JSON.stringify(origin === {origin} ? await {expression} ?? null : null))()");
        let evaluate = runtime::EvaluateParams { await_promise: Some(true), ..runtime::EvaluateParams::new(guarded) };
        let answer = Evaluated::object(self.session.ask(evaluate).await?)?;
        serde_json::from_str(text(&answer["value"])).map_err(|error| Error::Script(error.to_string()))
    }

    /// Unlike a page's own `deleteDatabase`, this does not wait for open tabs to let go.
    pub async fn delete_databases(&self, origin: &str) -> Result<()> {
        self.session.send(storage::ClearDataForOriginParams::new(origin, "indexeddb")).await
    }
}

impl Drop for Aside {
    fn drop(&mut self) {
        let shared = &self.context.shared;
        shared.root.post(target::CloseTargetParams::new(self.target.clone()));
        shared.model.lock().asides.retain(|id| Some(id) != self.session.id.as_ref());
    }
}
