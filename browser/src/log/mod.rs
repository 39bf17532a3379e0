//! What has happened in one context: requests, console lines, navigations, tabs and downloads.

mod console;
mod network;

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use reenact_bundle_format::{ConsoleLine, Effects, Navigation, Request};
use serde_json::Value;

use self::network::Network;
use crate::events::text;

/// How many requests and console lines are remembered, and so how many one step can keep.
const CAPACITY: usize = 500;
/// A longer address or console line is cut.
const LONGEST_TEXT: usize = 2000;
// How long something that was announced may take to appear. A download waits for its server.
const TAB_PATIENCE: Duration = Duration::from_secs(1);
const DOWNLOAD_PATIENCE: Duration = Duration::from_secs(10);

/// What happened since the last look. Nothing in it has been cleared of secrets.
#[derive(Debug, Default)]
pub struct Observed {
    /// With no downloads, value or validation errors.
    pub effects: Effects,
    pub downloads: Vec<Download>,
    /// Cookies and authorization headers that went by, as names and values.
    pub credentials: Vec<(String, String)>,
}

#[derive(Debug, Clone)]
pub struct Download {
    /// The name that the page or server suggested.
    pub name: String,
    /// Where the browser put it. It is deleted with the browser.
    pub path: PathBuf,
}

/// Something that an action started and that has not ended.
pub(crate) struct Busy {
    pub what: String,
    /// When to stop waiting for it, if ever.
    pub until: Option<Instant>,
    /// Whether the action's outcome is unknown without it.
    pub essential: bool,
}

#[derive(Default)]
pub(crate) struct Log {
    network: Network,
    console: Ring<ConsoleLine>,
    effects: Effects,
    /// By id, with whether each has finished.
    downloads: Vec<(String, String, bool)>,
    pub action_began: Option<Instant>,
    tabs_expected: i32,
    downloads_expected: i32,
    announced: Option<Instant>,
    /// Whether the browser tells us of downloads, as one that we only attached to does not.
    pub hears_downloads: bool,
    /// Counts what an action may have caused, so that a waiter can tell that nothing new began.
    pub stirs: u64,
}

impl Log {
    pub fn begin_action(&mut self) {
        self.action_began = Some(Instant::now());
        (self.tabs_expected, self.downloads_expected) = (0, 0);
        self.effects.navigations.clear();
        self.network.begin_action();
    }

    pub fn stir(&mut self) {
        self.stirs += 1;
    }

    pub fn observe(&mut self, tab: u32, method: &str, params: &Value) {
        if let Some(event) = method.strip_prefix("Network.") {
            self.stirs += u64::from(self.network.observe(tab, event, params));
        } else if let Some(line) = console::line(method, params) {
            self.console.push(line);
        }
    }

    pub fn document_loaded(&mut self, tab: u32, loader: &str, url: String) {
        let status = self.network.document_loaded(tab, loader);
        self.navigated(Navigation { url, same_document: false, status });
    }

    pub fn navigated(&mut self, navigation: Navigation) {
        if self.effects.navigations.len() == CAPACITY {
            self.effects.navigations.remove(0);
        }
        self.effects.navigations.push(navigation);
    }

    pub fn expect_tab(&mut self) {
        self.tabs_expected += 1;
        self.announced = Some(Instant::now());
    }

    pub fn expect_download(&mut self) {
        self.downloads_expected += i32::from(self.hears_downloads);
        self.announced = Some(Instant::now());
    }

    pub fn tab_opened(&mut self, number: u32) {
        self.tabs_expected -= 1;
        self.effects.opened.push(number);
        self.stir();
    }

    pub fn tab_closed(&mut self, number: u32) {
        self.network.abandon(tab_is(number));
        self.effects.closed.push(number);
        self.stir();
    }

    pub fn download_began(&mut self, params: &Value) {
        self.downloads_expected -= 1;
        self.downloads.push((text(&params["guid"]).into(), text(&params["suggestedFilename"]).into(), false));
        self.stir();
    }

    pub fn download_progressed(&mut self, params: &Value) {
        let Some(index) = self.downloads.iter().position(|(id, ..)| params["guid"] == **id) else { return };
        match text(&params["state"]) {
            "completed" => self.downloads[index].2 = true,
            "canceled" => drop(self.downloads.remove(index)),
            _ => {}
        }
    }

    pub fn busy(&mut self) -> Option<Busy> {
        if let Some((_, name, _)) = self.downloads.iter().find(|(.., finished)| !finished) {
            return Some(Busy { what: format!("the download of \"{name}\""), until: None, essential: true });
        }
        let patience = if self.downloads_expected > 0 { DOWNLOAD_PATIENCE } else { TAB_PATIENCE };
        let until = self.announced.map(|at| at + patience).filter(|until| *until > Instant::now());
        if until.is_some() && (self.tabs_expected > 0 || self.downloads_expected > 0) {
            return Some(Busy { what: "a new tab or a download".into(), until, essential: false });
        }
        self.network.busy()
    }

    /// How long no request of the page's own has been in flight.
    pub fn network_idle_for(&mut self) -> Option<Duration> {
        self.network.idle_for()
    }

    /// What happened since the last [`take`](Self::take). `folder` is where downloads go.
    pub fn peek(&self, folder: &Path) -> Observed {
        let finished = self.downloads.iter().filter(|(.., finished)| *finished);
        Observed {
            effects: Effects {
                requests: self.network.requests.unread().map(|tracked| tracked.request.clone()).collect(),
                console: self.console.unread().cloned().collect(),
                dropped: self.network.requests.lost() + self.console.lost(),
                ..self.effects.clone()
            },
            downloads: finished.map(|(id, name, _)| Download { name: name.clone(), path: folder.join(id) }).collect(),
            credentials: self.network.credentials.iter().cloned().collect(),
        }
    }

    pub fn take(&mut self, folder: &Path) -> Observed {
        let observed = self.peek(folder);
        (self.network.requests.unread, self.console.unread) = (0, 0);
        self.effects = Effects::default();
        self.downloads.retain(|(.., finished)| !finished);
        self.network.credentials.clear();
        observed
    }

    pub fn forget_unread(&mut self) {
        self.network.requests.forget_unread();
        self.console.forget_unread();
    }

    pub fn blank_echoes(&mut self, with: &str) {
        self.console.unread_mut().for_each(|line| line.text = with.into());
        for url in self.network.requests.unread_mut().map(|tracked| &mut tracked.request.url) {
            if let Some(query) = url.find('?') {
                url.replace_range(query + 1.., with);
            }
        }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.network.requests.items.iter().map(|tracked| tracked.request.clone()).collect()
    }

    pub fn console(&self) -> Vec<ConsoleLine> {
        self.console.items.iter().cloned().collect()
    }
}

fn tab_is(number: u32) -> impl Fn(&network::Tracked) -> bool {
    move |tracked| tracked.tab == number
}

fn clip(text: &str) -> String {
    let cut = text.floor_char_boundary(LONGEST_TEXT);
    if cut == text.len() { text.into() } else { format!("{}…", &text[..cut]) }
}

/// The latest items, and how many of them no step has taken.
struct Ring<T> {
    items: VecDeque<T>,
    unread: usize,
}

impl<T> Default for Ring<T> {
    fn default() -> Self {
        Self { items: VecDeque::new(), unread: 0 }
    }
}

impl<T> Ring<T> {
    fn push(&mut self, item: T) {
        self.push_sparing(item, |_| false);
    }

    /// When full, drops the oldest item, unless it is unread and `precious`.
    fn push_sparing(&mut self, item: T, precious: impl Fn(&T) -> bool) {
        if self.items.len() == CAPACITY {
            let all_unread = self.unread >= CAPACITY;
            let oldest = self.items.iter().position(|item| !(all_unread && precious(item)));
            self.items.remove(oldest.unwrap_or(0));
        }
        self.items.push_back(item);
        self.unread += 1;
    }

    fn unread(&self) -> impl Iterator<Item = &T> {
        self.items.iter().skip(self.items.len().saturating_sub(self.unread))
    }

    fn unread_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.items.iter_mut().rev().take(self.unread)
    }

    fn forget_unread(&mut self) {
        self.items.truncate(self.items.len().saturating_sub(std::mem::take(&mut self.unread)));
    }

    fn lost(&self) -> u32 {
        u32::try_from(self.unread.saturating_sub(self.items.len())).unwrap_or(u32::MAX)
    }
}
