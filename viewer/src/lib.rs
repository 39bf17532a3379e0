//! The live viewer: a loopback web server, who may use it, and the page that it serves. What the page shows and
//! does is the session's business, reached through [`reenact_session::live`].

mod access;
mod connection;
mod routes;

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use reenact_session::live::{Desk, Guest, Viewer};
use tokio::task::spawn_local;

use crate::access::Access;

struct Server {
    port: u16,
    access: Arc<Access>,
}

impl Viewer for Server {
    fn port(&self) -> u16 {
        self.port
    }

    fn invite(&self, guest: Guest, life: Duration) -> String {
        format!("http://127.0.0.1:{}/viewer?token={}", self.port, self.access.invite(guest, life))
    }
}

/// Serves until the daemon ends. Hand this to [`reenact_session::live::install`].
pub fn start(desk: Desk, port: u16) -> std::io::Result<Box<dyn Viewer>> {
    let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
    listener.set_nonblocking(true)?;
    let (port, access) = (listener.local_addr()?.port(), Arc::<Access>::default());
    // Without this, a small message can wait 40 ms for the one before it to be acknowledged.
    let listener = tokio::net::TcpListener::from_std(listener)?.tap_io(|stream| drop(stream.set_nodelay(true)));
    // A seat belongs to the daemon's thread, so the server hands each socket over.
    let (arrivals, mut arrived) = tokio::sync::mpsc::unbounded_channel();
    tokio::spawn(axum::serve(listener, routes::router(access.clone(), arrivals)).into_future());
    spawn_local(async move {
        while let Some((socket, (number, guest))) = arrived.recv().await {
            spawn_local(connection::serve(socket, desk.seat(number, guest)));
        }
    });
    Ok(Box::new(Server { port, access }))
}
