//! The search for a recorded target on the page as it is now.

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use reenact_browser::Page;
use reenact_bundle_format::{Failure, Fingerprint};
use reenact_recorder::{Gate, Locate, Result, Search, describe_element};

use crate::heal::{self, Refusal, Verdict};

pub struct Recorded {
    fingerprint: Fingerprint,
    refusal: Mutex<Option<Refusal>>,
}

impl Recorded {
    pub fn new(fingerprint: Fingerprint) -> Self {
        Self { fingerprint, refusal: Mutex::new(None) }
    }

    /// Why the last look found nothing, if it did not.
    pub fn refusal(&self) -> Option<Refusal> {
        self.refusal.lock().clone()
    }

    async fn look(&self, page: &Page, gate: &Gate) -> Result<Search> {
        let mut refusal = None;
        // Elements of the same role and name are cheap to collect, and usually enough.
        for like in [Some(&self.fingerprint.element), None] {
            let candidates = page.candidates(like).await?;
            let (index, heal) = match heal::locate(&self.fingerprint, &gate.scrub_all(&candidates.elements)) {
                Verdict::Same(index) => (index, None),
                Verdict::Healed(index, heal) if like.is_none() && !page.is_loading() => (index, Some(heal)),
                Verdict::Healed(..) => continue,
                Verdict::Refused(why) => {
                    refusal = Some(why);
                    continue;
                }
            };
            *self.refusal.lock() = None;
            return Ok(Search::Found(candidates.handles[index].clone(), heal));
        }
        *self.refusal.lock() = refusal;
        Ok(Search::Waiting("not on the page".into()))
    }
}

impl Locate for Recorded {
    fn locate<'a>(&'a self, page: &'a Page, gate: &'a Gate) -> BoxFuture<'a, Result<Search>> {
        Box::pin(self.look(page, gate))
    }

    fn describe(&self) -> String {
        describe_element(&self.fingerprint)
    }

    fn gave_up(&self) -> Option<Failure> {
        let message = format!("refused to guess at {}: {}", self.describe(), self.refusal()?.reason);
        Some(Failure::new("refused", message, "If the page was meant to change like this, record the flow again."))
    }
}
