//! The server's addresses. Only the socket carries anything of the session.

use std::sync::Arc;

use axum::Router;
use axum::extract::ws::{WebSocket, WebSocketUpgrade};
use axum::extract::{Path, Query, Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::{Next, from_fn};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use serde::Deserialize;
use tokio::sync::mpsc::UnboundedSender;

use crate::access::{self, Access, Admitted};

/// Room for the 64 MiB of files that the page lets a person upload at once, in base64.
const LARGEST_MESSAGE: usize = 96 << 20;

const HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
    ("cache-control", "no-store"),
];

macro_rules! assets {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("../page/", $name)))),*] };
}

const ASSETS: &[(&str, &str)] = &assets![
    "annotate.js",
    "bar.js",
    "dom.js",
    "history.js",
    "icon.svg",
    "input.js",
    "link.js",
    "main.js",
    "prompts.js",
    "stage.js",
    "style.css",
];

#[derive(Clone)]
struct Door {
    access: Arc<Access>,
    arrivals: UnboundedSender<(WebSocket, Admitted)>,
}

pub(crate) fn router(access: Arc<Access>, arrivals: UnboundedSender<(WebSocket, Admitted)>) -> Router {
    Router::new()
        .route("/viewer", get(page))
        .route("/assets/{name}", get(asset))
        .route("/pass", get(pass))
        .route("/socket", get(socket))
        .layer(from_fn(guard))
        .with_state(Door { access, arrivals })
}

async fn guard(request: Request, next: Next) -> Response {
    if !access::is_own(request.headers()) {
        return StatusCode::FORBIDDEN.into_response();
    }
    (HEADERS, next.run(request).await).into_response()
}

#[derive(Deserialize)]
struct Link {
    token: Option<String>,
}

/// A refusal has the page as its body too: after a reload it finds its pass, and without one it says what to do.
async fn page(State(door): State<Door>, Query(link): Query<Link>, method: Method, headers: HeaderMap) -> Response {
    let token = link.token.filter(|_| method == Method::GET && access::is_visit(&headers));
    let pass = token.and_then(|token| door.access.redeem(&token));
    let status = if pass.is_some() { StatusCode::OK } else { StatusCode::FORBIDDEN };
    (status, Html(include_str!("../page/index.html").replace("{pass}", &pass.unwrap_or_default()))).into_response()
}

async fn asset(Path(name): Path<String>) -> Response {
    let Some((_, content)) = ASSETS.iter().find(|asset| asset.0 == name) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let kind = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    ([(header::CONTENT_TYPE, kind)], *content).into_response()
}

/// A page is not told why its socket failed, so it asks here whether trying again can help.
async fn pass(State(door): State<Door>, headers: HeaderMap) -> StatusCode {
    let pass = access::field(&headers, header::AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer "));
    if pass.and_then(|pass| door.access.admit(pass)).is_some() { StatusCode::NO_CONTENT } else { StatusCode::FORBIDDEN }
}

/// The pass comes as the subprotocol, the one header of a socket that a page can set.
async fn socket(State(door): State<Door>, headers: HeaderMap, upgrade: WebSocketUpgrade) -> Response {
    let pass = access::field(&headers, header::SEC_WEBSOCKET_PROTOCOL).unwrap_or_default();
    let Some(admitted) = door.access.admit(pass) else { return StatusCode::FORBIDDEN.into_response() };
    let upgrade =
        upgrade.protocols([pass.to_owned()]).max_message_size(LARGEST_MESSAGE).max_frame_size(LARGEST_MESSAGE);
    upgrade.on_upgrade(async move |socket| drop(door.arrivals.send((socket, admitted))))
}
