//! Lets in WebSocket clients that are on this machine, are not web pages, and have the token.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::Router;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{WebSocket, WebSocketUpgrade};
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::serve::ListenerExt;
use reenact_bundle_format::salt;
use serde::Deserialize;
use tokio::sync::mpsc;

/// As much as Chromium's own endpoint takes.
const LARGEST_MESSAGE: usize = 100 << 20;

pub(super) struct Arrival {
    pub socket: WebSocket,
    /// The script session whose worker this is.
    pub script: Option<u32>,
}

#[derive(Deserialize)]
struct Introduction {
    script: Option<u32>,
}

struct Door {
    port: u16,
    token: String,
    arrivals: mpsc::UnboundedSender<Arrival>,
}

pub(super) async fn open() -> io::Result<(String, mpsc::UnboundedReceiver<Arrival>)> {
    let listener = tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let (port, token) = (listener.local_addr()?.port(), salt::random_hex());
    let url = format!("ws://127.0.0.1:{port}/cdp/{token}");
    let (arrivals, receiver) = mpsc::unbounded_channel();
    let routes = Router::new().route("/cdp/{token}", get(knock)).fallback(async || forbidden());
    // The protocol is many small messages, each waited for.
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    tokio::spawn(axum::serve(listener, routes.with_state(Arc::new(Door { port, token, arrivals }))).into_future());
    Ok((url, receiver))
}

async fn knock(
    State(door): State<Arc<Door>>,
    Path(token): Path<String>,
    Query(Introduction { script }): Query<Introduction>,
    headers: HeaderMap,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Response {
    match upgrade {
        _ if !door.admits(&token, &headers) => forbidden(),
        Ok(upgrade) => (upgrade.max_message_size(LARGEST_MESSAGE).max_frame_size(LARGEST_MESSAGE))
            .on_upgrade(async move |socket| drop(door.arrivals.send(Arrival { socket, script }))),
        Err(rejection) => rejection.into_response(),
    }
}

fn forbidden() -> Response {
    let advice = "Connect from a program on this machine, to the whole address that `reenact cdp-url` prints.\n";
    (StatusCode::FORBIDDEN, advice).into_response()
}

impl Door {
    /// A web page always sends its own origin. Some libraries send the address that they connect to.
    fn admits(&self, token: &str, headers: &HeaderMap) -> bool {
        let is_ours = |value: &header::HeaderValue, scheme: &str| {
            ["127.0.0.1", "localhost"].iter().any(|host| *value == format!("{scheme}{host}:{}", self.port))
        };
        // Every byte is compared, so the time taken tells nothing.
        let difference = token.bytes().zip(self.token.bytes()).fold(0, |difference, (a, b)| difference | (a ^ b));
        (token.len() == self.token.len() && difference == 0)
            && headers.get(header::HOST).is_some_and(|host| is_ours(host, ""))
            && headers.get(header::ORIGIN).is_none_or(|origin| is_ours(origin, "http://"))
    }
}
