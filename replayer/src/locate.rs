//! The search for a recorded target on the page as it is now.

use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use reenact_browser::Page;
use reenact_bundle_format::{Element, Failure, Fingerprint, Target};
use reenact_recorder::{Gate, Locate, Result, Search, describe_element};

use crate::cache::{Cache, Key, Lesson};
use crate::heal::{self, Refusal, Verdict};

/// How long a page must have been at rest before a changed element is taken. The recorded one may only be late.
const REST: Duration = Duration::from_millis(500);
/// Some pages always have a timer or a spinner, and are not waited for beyond this.
const PATIENCE: Duration = Duration::from_secs(5);

const STILL_LOADING: &str = "not there as recorded, and the page is still loading";

pub struct Recorded<'a> {
    fingerprint: &'a Fingerprint,
    /// The page that the step begins on.
    url: &'a str,
    cache: &'a Cache,
    timeout: Duration,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    refusal: Option<Refusal>,
    /// Since when a changed element has been on offer, and since when the page has been at rest.
    offered: Option<(Instant, Instant)>,
    /// Whether the last element found was a changed one.
    healed: bool,
}

impl<'a> Recorded<'a> {
    pub fn new(fingerprint: &'a Fingerprint, url: &'a str, cache: &'a Cache, timeout: Duration) -> Self {
        Self { fingerprint, url, cache, timeout, state: Mutex::default() }
    }

    /// Why the last look found nothing, if it did not.
    pub fn refusal(&self) -> Option<Refusal> {
        self.state.lock().refusal.clone()
    }

    /// What there is to remember, given what the step acted on.
    pub fn lesson(&self, found: &Target) -> Option<Lesson> {
        self.state.lock().healed.then(|| Lesson { key: self.key(), fingerprint: found.fingerprint.clone() })
    }

    fn key(&self) -> Key {
        Key::of_target(self.url, self.fingerprint)
    }

    async fn look(&self, page: &Page, gate: &Gate) -> Result<Search> {
        // Elements of the same role and name are cheap to collect, and usually enough.
        let namesakes = page.candidates(Some(&self.fingerprint.element)).await?;
        if let Verdict::Same(index) = heal::locate(self.fingerprint, &gate.scrub_all(&namesakes.elements)) {
            *self.state.lock() = State::default();
            return Ok(Search::Found(namesakes.handles[index].clone(), None));
        }
        // Asked first: a page that finishes just after its elements were read is not at rest as they show it.
        let (loading, restless) = (page.is_loading(), page.may_change().await?);
        let has_waited = self.has_waited(loading, restless);
        if has_waited == Some(false) {
            return Ok(Search::Waiting(STILL_LOADING.into()));
        }
        let candidates = page.stand_ins(&self.fingerprint.element.role).await?;
        let elements = gate.scrub_all(&candidates.elements);
        let (index, heal) = match heal::locate(self.fingerprint, &elements) {
            Verdict::Same(index) => (index, None),
            Verdict::Healed(index, heal)
                if has_waited.is_some() || (!loading && !restless && self.is_remembered(&elements, index)) =>
            {
                (index, Some(heal))
            }
            Verdict::Healed(..) => {
                *self.state.lock() = State { offered: Some((Instant::now(), Instant::now())), ..State::default() };
                return Ok(Search::Waiting(STILL_LOADING.into()));
            }
            Verdict::Refused(refusal) => {
                *self.state.lock() = State { refusal: Some(refusal), ..State::default() };
                return Ok(Search::Waiting("not on the page".into()));
            }
        };
        let mut state = self.state.lock();
        (state.refusal, state.healed) = (None, heal.is_some());
        Ok(Search::Found(candidates.handles[index].clone(), heal))
    }

    /// Whether a run that passed took this very element. The cache never proposes one: the signed fingerprint has
    /// already chosen it, so heals cannot build on each other.
    fn is_remembered(&self, elements: &[Element], index: usize) -> bool {
        let remembered = self.cache.recall(&self.key()).ok().flatten();
        remembered.is_some_and(|it| heal::locate(&it, &elements[index..=index]) == Verdict::Same(0))
    }

    /// Whether the changed element that is on offer, if one is, may now be taken.
    fn has_waited(&self, loading: bool, restless: bool) -> Option<bool> {
        let mut state = self.state.lock();
        let (offered, rested) = state.offered.as_mut()?;
        if loading || restless {
            *rested = Instant::now();
        }
        Some(!loading && (rested.elapsed() >= REST || offered.elapsed() >= PATIENCE.min(self.timeout / 2)))
    }
}

impl Locate for Recorded<'_> {
    fn locate<'a>(&'a self, page: &'a Page, gate: &'a Gate) -> BoxFuture<'a, Result<Search>> {
        Box::pin(self.look(page, gate))
    }

    fn describe(&self) -> String {
        describe_element(self.fingerprint)
    }

    fn gave_up(&self) -> Option<Failure> {
        let message = format!("refused to guess: {}", self.refusal()?.reason);
        Some(Failure::new("refused", message, "If the page was meant to change like this, record the flow again."))
    }
}
