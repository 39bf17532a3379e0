//! From the address that a person gives for their own browser to a connection.

use std::time::Duration;

use reenact_browser::{Browser, Error, Identity};
use reenact_bundle_format::Failure;
use url::Url;

use crate::{Caller, Result};

const PATIENCE: Duration = Duration::from_secs(10);

/// The address that the caller wants the session attached to.
pub(crate) fn asked(caller: &Caller) -> Option<&str> {
    caller.options.cdp_url.as_deref().filter(|address| !address.is_empty())
}

/// A session never changes its browser without being stopped.
pub(crate) fn require_same(attached: Option<&str>, caller: &Caller) -> Result<()> {
    if asked(caller).is_none_or(|asked| Some(asked) == attached) {
        return Ok(());
    }
    let hint = "Run `daemon stop` first, or attach another --session.";
    Err(Failure::usage("other_browser", "this session already has another browser", hint))
}

/// `address` is the browser's WebSocket address, or its debugging port's: `http://127.0.0.1:9222`, or only `9222`.
pub(crate) async fn connect(address: &str, identity: Identity) -> Result<Browser> {
    let whole = match address.trim() {
        port if port.parse::<u16>().is_ok() => format!("http://127.0.0.1:{port}"),
        whole if whole.contains("://") => whole.into(),
        host => format!("http://{host}"),
    };
    let url = Url::parse(&whole).map_err(|error| Error::Attach(format!("that is not an address: {error}")))?;
    let socket = match url.scheme() {
        "http" => tokio::task::spawn_blocking(move || discover(&url)).await.expect("asking does not panic")?,
        _ => whole,
    };
    Ok(Browser::attach(&socket, identity).await?)
}

fn discover(url: &Url) -> Result<String, Error> {
    let config = ureq::Agent::config_builder().timeout_global(Some(PATIENCE)).proxy(None).max_redirects(0).build();
    let version = url.join("/json/version").expect("the path is valid");
    let answer = config.new_agent().get(version.as_str()).call().and_then(|mut answer| answer.body_mut().read_to_vec());
    let answer = answer.map_err(|error| Error::Attach(error.to_string()))?;
    let version: serde_json::Value = serde_json::from_slice(&answer).unwrap_or_default();
    let socket = version["webSocketDebuggerUrl"].as_str().map(Into::into);
    socket.ok_or_else(|| Error::Attach("what answers there is not a browser's debugging port".into()))
}
