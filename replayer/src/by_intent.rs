//! The search of a live page for what serves an intent.

use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use reenact_browser::{Handle, Page};
use reenact_bundle_format::Failure;
use reenact_recorder::{Gate, Locate, Search};

use crate::cache::{Cache, Key};
use crate::heal::Refusal;
use crate::intent::{self, Intent, Match, Situation};

/// How long a page that is not loading has to come up with a match. A banner often appears a moment after the page.
const PATIENCE: Duration = Duration::from_secs(2);

/// The matches, the chosen one first.
pub type Choice = Result<Vec<Match>, Refusal>;

pub struct ByIntent {
    intent: Intent,
    cache: Cache,
    first_look: Mutex<Option<Instant>>,
    choice: Mutex<Option<Choice>>,
}

impl ByIntent {
    pub fn new(intent: Intent, cache: Cache) -> Self {
        Self { intent, cache, first_look: Mutex::default(), choice: Mutex::default() }
    }

    /// Looks once.
    pub async fn look(&self, page: &Page, gate: &Gate) -> reenact_browser::Result<Option<Handle>> {
        let candidates = page.stand_ins(if self.intent == Intent::MainContent { "main" } else { "button" }).await?;
        let elements = gate.scrub_all(&candidates.elements);
        let focus = match page.focused().await? {
            Some(focused) => Some(focused.fingerprint().await?.element),
            None => None,
        };
        // The cache only helps. If it cannot be used, learning from the step says so.
        let remembered = self.cache.recall(&Key::of_intent(&gate.scrub(&page.url()), self.intent)).ok().flatten();
        let choice =
            intent::find(self.intent, &elements, &Situation { focus: focus.as_ref(), remembered: remembered.as_ref() });
        let handle = choice.as_ref().ok().map(|matches| candidates.handles[matches[0].index].clone());
        *self.choice.lock() = Some(choice);
        Ok(handle)
    }

    /// What the last look found.
    pub fn choice(&self) -> Option<Choice> {
        self.choice.lock().clone()
    }

    /// Why the last look chose nothing.
    pub fn refusal(&self) -> Option<Failure> {
        let hint =
            "Take a `snapshot` and use the element's ref. If it was a candidate, the intent will then prefer it here.";
        Some(Failure::new("no_clear_match", self.choice()?.err()?.to_string(), hint))
    }
}

impl Locate for ByIntent {
    fn locate<'a>(&'a self, page: &'a Page, gate: &'a Gate) -> BoxFuture<'a, reenact_recorder::Result<Search>> {
        Box::pin(async {
            let began = *self.first_look.lock().get_or_insert_with(Instant::now);
            if let Some(handle) = self.look(page, gate).await? {
                return Ok(Search::Found(handle, None));
            }
            match self.refusal().filter(|_| began.elapsed() > PATIENCE && !page.is_loading()) {
                Some(failure) => Err(failure.into()),
                None => Ok(Search::Waiting("not on the page".into())),
            }
        })
    }

    fn describe(&self) -> String {
        format!("the element for {}", self.intent)
    }

    fn gave_up(&self) -> Option<Failure> {
        self.refusal()
    }
}
