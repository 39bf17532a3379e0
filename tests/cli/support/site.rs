//! A web server on loopback.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;

use super::repository;

/// Serves `fixtures/`, and pages that a test sets. It stops on drop.
pub struct Site {
    pub port: u16,
    pages: Arc<Mutex<HashMap<String, String>>>,
    requests: Arc<Mutex<Vec<String>>>,
    runtime: Option<tokio::runtime::Runtime>,
}

impl Site {
    pub fn new() -> Self {
        Self::with(Router::new())
    }

    /// With routes of the test's own in front.
    pub fn with(routes: Router) -> Self {
        let (pages, requests) =
            (Arc::<Mutex<HashMap<String, String>>>::default(), Arc::<Mutex<Vec<String>>>::default());
        let (served, seen) = (pages.clone(), requests.clone());
        let app = routes.fallback(async move |request: Request| {
            seen.lock().unwrap().push(format!("{} {}", request.method(), request.uri()));
            let path = request.uri().path();
            let page = served.lock().unwrap().get(path).cloned().map(String::into_bytes);
            let file =
                if path.ends_with('/') { format!("fixtures{path}index.html") } else { format!("fixtures{path}") };
            match page.or_else(|| std::fs::read(repository(&file)).ok()) {
                Some(body) => ([(header::CONTENT_TYPE, content_type(path)), (header::CACHE_CONTROL, "no-store")], body)
                    .into_response(),
                None => StatusCode::NOT_FOUND.into_response(),
            }
        });
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let port = listener.local_addr().unwrap().port();
        runtime.spawn(axum::serve(listener, app).into_future());
        Self { port, pages, requests, runtime: Some(runtime) }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// Serves a page at `path` from now on, and gives its address.
    pub fn page(&self, path: &str, html: &str) -> String {
        let page = if content_type(path).contains("html") { format!("<!doctype html>{html}") } else { html.into() };
        self.pages.lock().unwrap().insert(path.into(), page);
        self.url(path)
    }

    /// Each as `GET /path?query`, except those for the test's own routes.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

fn content_type(path: &str) -> &'static str {
    match Path::new(path).extension().and_then(|extension| extension.to_str()) {
        Some("js") => "text/javascript",
        Some("css") => "text/css",
        Some("json") => "application/json",
        Some("csv" | "txt") => "text/plain",
        _ => "text/html; charset=utf-8",
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(tokio::runtime::Runtime::shutdown_background);
    }
}
