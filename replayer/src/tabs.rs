//! Which of this run's tabs stands for each of the recording's.

use std::collections::{HashMap, VecDeque};

use reenact_browser::{Context, Page};
use reenact_bundle_format::Failure;

use crate::expect::same_place;

pub(crate) struct Tabs {
    context: Context,
    first: u32,
    known: HashMap<u32, u32>,
    /// Tabs that have opened in the recording, and in this run, and are not paired yet.
    recorded: VecDeque<u32>,
    actual: VecDeque<u32>,
}

impl Tabs {
    pub fn new(first: &Page) -> Self {
        let (known, recorded, actual) = Default::default();
        Self { context: first.context().clone(), first: first.number(), known, recorded, actual }
    }

    /// Tabs are paired in the order in which they open.
    pub fn opened(&mut self, recorded: &[u32], actual: &[u32]) {
        self.recorded.extend(recorded);
        self.actual.extend(actual);
        let pairs = self.recorded.len().min(self.actual.len());
        self.known.extend(self.recorded.drain(..pairs).zip(self.actual.drain(..pairs)));
    }

    pub fn adopt(&mut self, recorded: u32, page: &Page) {
        self.known.insert(recorded, page.number());
    }

    /// How many more have opened in this run than had by now in the recording.
    pub fn surplus(&self) -> usize {
        self.actual.len()
    }

    pub fn for_recorded(&mut self, number: u32) -> Result<Page, Failure> {
        if self.known.is_empty() {
            self.known.insert(number, self.first);
        }
        let missing = || {
            let message = format!("the step is on tab {number} of the recording, which is not open");
            Failure::new(
                "no_page",
                message,
                "A recording replays only the tab that it began on, and those that it opened.",
            )
        };
        self.known.get(&number).and_then(|actual| self.context.page(*actual).ok()).ok_or_else(missing)
    }

    /// The Recorder format names a tab by its address, and the first one by none.
    pub async fn for_scripted(&self, address: Option<&str>, patience: std::time::Duration) -> Result<Page, Failure> {
        let Some(address) = address else { return Ok(self.context.page(self.first)?) };
        let appears = async {
            loop {
                let changed = self.context.changed();
                let pages = self.context.pages();
                let exact = pages.iter().rfind(|page| page.url() == address);
                match exact.or_else(|| pages.iter().rfind(|page| same_place(address, &page.url()))) {
                    Some(page) => return page.clone(),
                    None => changed.await,
                }
            }
        };
        let missing = |_| Failure::new("no_page", format!("no tab is open at {address}"), "Check the step's `target`.");
        tokio::time::timeout(patience, appears).await.map_err(missing)
    }
}
