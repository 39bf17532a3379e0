//! Who uses which tab, so that those who share a browser keep out of each other's way.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use reenact_browser::Page;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Driver {
    /// One of Reenact's own commands.
    Command,
    Client(u64),
    Script(u32),
}

/// Tabs go by their target ids, which a restarted browser does not reuse.
#[derive(Default)]
pub(crate) struct Tabs(Mutex<State>);

#[derive(Default)]
struct State {
    /// Who last acted in each tab.
    drivers: HashMap<String, Driver>,
    /// The script session that has taken each tab. It matters while the tab is blank.
    claims: HashMap<String, u32>,
    /// The tab that each script session's code last acted in.
    latest: HashMap<u32, String>,
    /// Shared by those who are opening a tab, which is in the browser before anybody is known to have them.
    opening: Arc<()>,
}

pub(crate) struct Opening {
    _counted: Arc<()>,
}

impl Tabs {
    pub fn driven(&self, tab: &str, driver: Driver) {
        let mut state = self.0.lock();
        state.drivers.insert(tab.into(), driver);
        if let Driver::Script(script) = driver {
            state.claims.entry(tab.into()).or_insert(script);
            state.latest.insert(script, tab.into());
        }
    }

    /// Playwright dismisses any dialog that it is told of and has no handler for. So only whoever caused one is told.
    pub fn may_answer_dialog(&self, tab: &str, asker: Driver) -> bool {
        self.0.lock().drivers.get(tab).is_none_or(|driver| *driver == asker)
    }

    pub fn left(&self, driver: Driver) {
        self.0.lock().drivers.retain(|_, other| *other != driver);
    }

    /// Until the guard is dropped, no blank tab is taken to be free.
    pub fn opening(&self) -> Opening {
        Opening { _counted: self.0.lock().opening.clone() }
    }

    /// Takes a tab for a script session. False if it is, or may be, somebody else's.
    pub fn claim(&self, tab: &Page, script: u32) -> bool {
        let mut state = self.0.lock();
        let id = tab.target_id();
        let unsure = Arc::strong_count(&state.opening) > 1 || matches!(state.drivers.get(id), Some(Driver::Client(_)));
        if !(unsure && is_blank(tab)) {
            state.claims.entry(id.into()).or_insert(script);
        }
        state.claims.get(id) == Some(&script)
    }

    /// Gives a script session a tab that was opened for it, or that it chose.
    pub fn give(&self, tab: &Page, script: u32) {
        self.0.lock().claims.entry(tab.target_id().into()).or_insert(script);
    }

    /// The tabs that other script sessions have taken.
    pub fn taken_from(&self, script: u32) -> Vec<String> {
        self.0.lock().claims.iter().filter(|(_, other)| **other != script).map(|(tab, _)| tab.clone()).collect()
    }

    /// Lets go of all that a script session has taken but `kept`.
    pub fn release(&self, script: u32, kept: &[String]) {
        let mut state = self.0.lock();
        state.claims.retain(|tab, other| *other != script || kept.contains(tab));
        for tab in kept {
            state.claims.entry(tab.clone()).or_insert(script);
        }
    }

    pub fn latest(&self, script: u32) -> Option<String> {
        self.0.lock().latest.get(&script).cloned()
    }
}

pub(crate) fn is_blank(tab: &Page) -> bool {
    tab.url() == "about:blank"
}
