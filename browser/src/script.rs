//! The scripts that run in every document, and calls into them.

use std::sync::{Arc, LazyLock};

use chromiumoxide::cdp::js_protocol::runtime::{CallArgument, CallFunctionOnParams, EvaluateParams};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::World;
use crate::{Error, Page, Result, Session};

/// The name of the isolated world in which the page script runs.
pub(crate) const WORLD: &str = "reenact";
/// Through this the page script says what it expects: a `frame` or a `download`.
pub(crate) const EXPECT: &str = "reenactExpect";
/// What `tree.js` throws for a handle whose element has gone.
const DETACHED: &str = "reenact: detached";

/// The page script's modules. Only `api.js` uses another while loading, so only it must come last.
const MODULES: &[&str] = &[
    include_str!("../js/tree.js"),
    include_str!("../js/aria.js"),
    include_str!("../js/secrets.js"),
    include_str!("../js/rows.js"),
    include_str!("../js/titles.js"),
    include_str!("../js/describe.js"),
    include_str!("../js/frames.js"),
    include_str!("../js/outline.js"),
    include_str!("../js/query.js"),
    include_str!("../js/quiet.js"),
    include_str!("../js/aim.js"),
    include_str!("../js/guard.js"),
    include_str!("../js/fields.js"),
    include_str!("../js/checks.js"),
    include_str!("../js/capture.js"),
    include_str!("../js/capture-keys.js"),
    include_str!("../js/capture-pointer.js"),
    include_str!("../js/capture-reveals.js"),
    include_str!("../js/widgets.js"),
    include_str!("../js/api.js"),
];

pub(crate) fn page_script() -> &'static str {
    static SCRIPT: LazyLock<String> = LazyLock::new(|| link(MODULES));
    &SCRIPT
}

pub(crate) fn causes_script() -> &'static str {
    static SCRIPT: LazyLock<String> = LazyLock::new(|| link(&[include_str!("../js/causes.js")]));
    &SCRIPT
}

/// Chromium injects only classic scripts, so modules are joined into one scope. Their top-level names must
/// differ, and each `import` must be on one line.
pub(crate) fn join(modules: &[&str]) -> String {
    let lines = modules.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import "));
    let body: Vec<_> = lines.map(|line| line.strip_prefix("export ").unwrap_or(line)).collect();
    body.join("\n")
}

fn link(modules: &[&str]) -> String {
    format!("(() => {{ 'use strict';\n{}\n}})()", join(modules))
}

/// One document of a tab. Once its frame has navigated, every call fails with [`Error::Detached`].
#[derive(Clone)]
pub(crate) struct Document {
    pub page: Page,
    pub frame: Arc<str>,
    pub session: Session,
    pub world: World,
}

/// An element. It never comes to mean another: it is bound to one document, which never reuses its numbers.
#[derive(Clone)]
pub struct Handle {
    pub(crate) document: Arc<Document>,
    pub(crate) id: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Evaluated {
    result: Value,
    exception_details: Option<Value>,
}

impl Evaluated {
    /// The protocol's `RemoteObject`.
    pub fn object(self) -> Result<Value> {
        let Some(details) = self.exception_details else { return Ok(self.result) };
        let thrown = &details["exception"];
        let message = [&thrown["description"], &thrown["value"], &details["text"]].into_iter().find_map(Value::as_str);
        match message.unwrap_or_default().split("\n    at ").next().unwrap_or_default() {
            message if message.ends_with(DETACHED) => Err(Error::Detached),
            message => Err(Error::Script(message.into())),
        }
    }
}

impl Document {
    /// Calls a function of `api.js` with a tuple of arguments.
    pub fn call<R: DeserializeOwned, A: Serialize>(
        &self,
        function: &str,
        arguments: A,
    ) -> impl Future<Output = Result<R>> + use<R, A> {
        let arguments = serde_json::to_string(&arguments).expect("arguments are plain data");
        self.evaluate(&format!("reenact.{function}(...{arguments} ?? [])"))
    }

    /// Evaluates our own expression in the isolated world. JSON text crosses the protocol faster than objects do.
    pub fn evaluate<R: DeserializeOwned>(&self, expression: &str) -> impl Future<Output = Result<R>> + use<R> {
        let reply = self.remote(EvaluateParams {
            await_promise: Some(true),
            ..EvaluateParams::new(format!("(async () => JSON.stringify(await ({expression}) ?? null))()"))
        });
        async {
            serde_json::from_str(reply.await?["value"].as_str().unwrap_or_default())
                .map_err(|error| Error::Script(format!("an unexpected answer: {error}")))
        }
    }

    /// Evaluates in the isolated world, and gives the protocol's `RemoteObject`.
    pub fn remote(&self, params: EvaluateParams) -> impl Future<Output = Result<Value>> + use<> {
        let unique_context_id = Some(self.world.unique_id.to_string());
        let (page, reply) = (self.page.clone(), self.session.ask(EvaluateParams { unique_context_id, ..params }));
        async move { Evaluated::object(page.unless_blocked(reply).await?) }
    }

    /// The protocol's id for the object that an expression gives.
    pub async fn object_id(&self, expression: &str) -> Result<String> {
        let object = self.remote(EvaluateParams::new(expression)).await?;
        object["objectId"].as_str().map(Into::into).ok_or(Error::Detached)
    }

    /// Calls a function of `api.js` with a node that only the protocol can name, and one more argument.
    pub async fn call_with_node(&self, function: &str, node: i64, argument: &str) -> Result<Value> {
        let params = serde_json::json!({ "backendNodeId": node, "executionContextId": self.world.id });
        let resolved: Value = self.page.unless_blocked(self.session.call("DOM.resolveNode".into(), &params)).await?;
        let call = CallFunctionOnParams {
            object_id: Some(resolved["object"]["objectId"].as_str().ok_or(Error::Detached)?.to_owned().into()),
            arguments: Some(vec![CallArgument { value: Some(argument.into()), ..Default::default() }]),
            return_by_value: Some(true),
            ..CallFunctionOnParams::new(format!("function (argument) {{ return reenact.{function}(this, argument) }}"))
        };
        Ok(Evaluated::object(self.page.unless_blocked(self.session.ask(call)).await?)?["value"].take())
    }

    pub fn handle(&self, id: u32) -> Handle {
        Handle { document: Arc::new(self.clone()), id }
    }
}

impl Handle {
    pub fn page(&self) -> &Page {
        &self.document.page
    }
}

impl PartialEq for Handle {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && self.document.world.unique_id == other.document.world.unique_id
    }
}
