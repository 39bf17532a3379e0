//! The demo's shop, served on loopback in either of two designs.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::response::Html;
use axum::routing::{get, post};
use reenact_bundle_format::Failure;
use reenact_session::Result;

#[derive(Clone, Copy)]
pub enum Design {
    Original,
    Redesigned,
}

/// It serves until the program ends.
pub struct Shop {
    pub url: String,
    orders: Arc<Mutex<Vec<String>>>,
}

impl Shop {
    pub async fn open(design: Design) -> Result<Self> {
        let page = match design {
            Design::Original => include_str!("original.html"),
            Design::Redesigned => include_str!("redesigned.html"),
        };
        let orders = Arc::<Mutex<Vec<String>>>::default();
        let placed = orders.clone();
        let routes = Router::new()
            .route("/", get(Html(page)))
            .route("/shop.css", get(([(CONTENT_TYPE, "text/css")], include_str!("shop.css"))))
            .route("/shop.js", get(([(CONTENT_TYPE, "text/javascript")], include_str!("shop.js"))))
            .route("/orders", post(async move |order: String| placed.lock().expect("no holder panics").push(order)));
        let closed = |error| {
            Failure::new(
                "demo",
                format!("cannot serve the shop: {error}"),
                "Check that programs may listen on 127.0.0.1.",
            )
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.map_err(closed)?;
        let url = format!("http://{}/", listener.local_addr().map_err(closed)?);
        tokio::spawn(axum::serve(listener, routes).into_future());
        Ok(Self { url, orders })
    }

    pub fn orders(&self) -> Vec<String> {
        self.orders.lock().expect("no holder panics").clone()
    }
}
