//! The session's handle for a live viewer: what there is to see, and what a person may ask for.
//!
//! The viewer's server is in a crate that imports this one, so the program [`install`]s it.

mod hand;
mod notes;
mod order;
mod scene;
mod seat;

use std::rc::Rc;
use std::sync::OnceLock;
use std::time::Duration;

use reenact_bundle_format::Failure;
use tokio::sync::{Notify, watch};

pub use self::order::Order;
pub use self::seat::{Seat, Update, Updates};
use crate::call::Call;
use crate::{Caller, Result};

/// Someone who was invited. The caller's operator is their name in the evidence.
#[derive(Clone)]
pub struct Guest {
    pub caller: Caller,
    pub watch_only: bool,
    /// Whether they came to record by hand, with no agent to hand back to.
    pub solo: bool,
}

/// A viewer's server.
pub trait Viewer: Send + Sync {
    fn port(&self) -> u16;

    /// A link that lets one person in, once, within `life`.
    fn invite(&self, guest: Guest, life: Duration) -> String;
}

/// Starts a server on a loopback port, or any free one for 0. It is called inside the daemon's `LocalSet`.
pub type Start = fn(Desk, u16) -> std::io::Result<Box<dyn Viewer>>;

static START: OnceLock<Start> = OnceLock::new();

pub fn install(start: Start) {
    START.get_or_init(|| start);
}

/// What all of a session's viewers share.
#[derive(Clone)]
pub struct Desk(Rc<Shared>);

struct Shared {
    call: Call,
    scene: watch::Sender<scene::Scene>,
    shot: watch::Sender<Option<scene::Shot>>,
    /// Told whenever a seat has room for a frame.
    frame_wanted: Notify,
}

impl Call {
    /// Starts the viewer's server if it is not running, and makes a link to it.
    pub(crate) fn invite(&self, guest: Guest, port: Option<u16>, life: Duration) -> Result<String> {
        let viewer = match self.session.viewer.get() {
            Some(viewer) => viewer,
            None => {
                let viewer = self.start_viewer(port.unwrap_or(0))?;
                self.session.viewer.get_or_init(|| viewer)
            }
        };
        if port.is_some_and(|port| port != viewer.port()) {
            let message = format!("the viewer already listens on port {}", viewer.port());
            return Err(Failure::usage("viewer_port", message, "Leave out --port, or run `daemon stop` first."));
        }
        Ok(viewer.invite(guest, life))
    }

    fn start_viewer(&self, port: u16) -> Result<Box<dyn Viewer>> {
        let absent = || Failure::usage("no_viewer", "this program has no viewer", "Use the `reenact` program.");
        let call = Call::new(self.caller.clone(), self.session.clone());
        let (scene, shot, frame_wanted) = Default::default();
        let desk = Desk(Rc::new(Shared { call, scene, shot, frame_wanted }));
        let viewer = START.get().ok_or_else(absent)?(desk.clone(), port).map_err(|error| {
            Failure::new("viewer_port", format!("cannot listen on port {port}: {error}"), "Choose another --port.")
        })?;
        tokio::task::spawn_local(async move { desk.0.follow().await });
        Ok(viewer)
    }
}
