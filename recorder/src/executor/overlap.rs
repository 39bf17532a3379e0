//! Lets a step's last picture be drawn, and the step be written, while the next one looks for its target.
//!
//! The next step's input waits for the picture, so one that is lost can still be taken again.

use std::path::PathBuf;
use std::time::Instant;

use reenact_browser::Exposure;
use reenact_bundle_format::Failure;

use super::capture::PATIENCE;
use super::{Carried, Done, Executor};

#[derive(Default)]
pub(super) struct Overlap {
    /// The picture that the step under way has just begun, with its tab.
    begun: Option<(Exposure, u32)>,
    unwritten: Option<Unwritten>,
}

struct Unwritten {
    done: Done,
    uploads: Vec<PathBuf>,
    /// Until it is the step's frame from after.
    exposure: Option<(Exposure, u32)>,
}

impl Overlap {
    pub fn begin(&mut self, exposure: Exposure, tab: u32) {
        self.begun = Some((exposure, tab));
    }
}

impl Executor {
    /// Gives the unwritten step its frame from after.
    pub(super) async fn develop(&self, carried: &mut Carried) {
        let Some(Unwritten { done, exposure, .. }) = &mut carried.overlap.unwritten else { return };
        let Some((exposure, tab)) = exposure.take() else { return };
        let (frame, at) = match exposure.develop().await {
            Ok(Some((frame, at))) => (Some(frame), at),
            _ => (async { self.picture(&self.context().page(tab).ok()?).await.ok()? }.await, Instant::now()),
        };
        carried.frame = frame.clone().map(|frame| (frame, tab, at));
        done.seen.after = frame;
        done.step.masked = done.seen.is_masked();
    }

    /// Writes the step that was left unwritten, and then this one, unless its own picture is still on its way.
    pub(super) fn commit_in_order(&self, carried: &mut Carried, mut done: Done, uploads: Vec<PathBuf>) -> Done {
        let Overlap { begun, unwritten } = &mut carried.overlap;
        let earlier = unwritten.take().and_then(|earlier| self.commit(earlier.done, &earlier.uploads).failure);
        done.failure = done.failure.or(earlier);
        let Some(exposure) = begun.take() else { return self.commit(done, &uploads) };
        let seen = std::mem::take(&mut done.seen);
        *unwritten =
            Some(Unwritten { done: Done { seen, failure: None, ..done.clone() }, uploads, exposure: Some(exposure) });
        done
    }

    pub(super) async fn write_overlapped(&self, carried: &mut Carried) -> Result<(), Failure> {
        let _ = tokio::time::timeout(PATIENCE, self.develop(carried)).await;
        let last = carried.overlap.unwritten.take();
        last.and_then(|last| self.commit(last.done, &last.uploads).failure).map_or(Ok(()), Err)
    }
}
