//! Who may come in. A link's token is exchanged, once, for a pass that the page keeps in its own session storage.
//! There is no cookie, since a browser would send one to every other port of this host.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use axum::http::{HeaderMap, header};
use parking_lot::Mutex;
use reenact_bundle_format::salt::random_hex;
use reenact_session::live::Guest;

/// A guest, with the number of their seat.
pub(crate) type Admitted = (u64, Guest);

struct Invitation {
    guest: Guest,
    made: Instant,
    life: Duration,
}

impl Invitation {
    fn is_good(&self) -> bool {
        self.made.elapsed() < self.life
    }
}

#[derive(Default)]
pub(crate) struct Access {
    invitations: Mutex<HashMap<String, Invitation>>,
    passes: Mutex<HashMap<String, Admitted>>,
}

impl Access {
    /// Returns the link's token.
    pub fn invite(&self, guest: Guest, life: Duration) -> String {
        let (token, mut invitations) = (random_hex(), self.invitations.lock());
        invitations.retain(|_, invitation| invitation.is_good());
        invitations.insert(token.clone(), Invitation { guest, made: Instant::now(), life });
        token
    }

    /// Uses up a token, and returns a pass.
    pub fn redeem(&self, token: &str) -> Option<String> {
        let Invitation { guest, .. } = self.invitations.lock().remove(token).filter(Invitation::is_good)?;
        let (pass, mut passes) = (random_hex(), self.passes.lock());
        let seat = passes.len() as u64 + 1;
        passes.insert(pass.clone(), (seat, guest));
        Some(pass)
    }

    pub fn admit(&self, pass: &str) -> Option<Admitted> {
        self.passes.lock().get(pass).cloned()
    }
}

pub(crate) fn field(headers: &HeaderMap, name: impl header::AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// Whether a request is addressed to this machine by name, and comes from no page but the viewer's own. The port is
/// not checked against ours, since a tunnel may end on any.
pub(crate) fn is_own(headers: &HeaderMap) -> bool {
    let Some(host) = field(headers, header::HOST) else { return false };
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    matches!(name, "127.0.0.1" | "localhost" | "[::1]")
        && field(headers, header::ORIGIN).is_none_or(|origin| origin.strip_prefix("http://") == Some(host))
}

/// Whether a request opens a page for a person, unlike a prefetch, a frame or an image, which would waste the link.
pub(crate) fn is_visit(headers: &HeaderMap) -> bool {
    field(headers, "sec-purpose").is_none() && field(headers, "sec-fetch-dest").is_none_or(|what| what == "document")
}
