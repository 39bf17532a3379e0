//! What is seen of the page around an action.

use std::time::{Duration, Instant};

use reenact_browser::{Download, Error as BrowserError, FieldState, Frame, ImageFormat, Observed, Page, Status};
use reenact_bundle_format::{Action, Attachment, Effects, Failure, Step};

use super::run::Run;
use crate::{Executor, Result};

/// How long the last look at a page may take, whatever became of the action.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);
/// A frame this fresh is as true as a new one would be by the time that it was taken.
pub(super) const FRESH: Duration = Duration::from_millis(25);

impl Run<'_> {
    /// Called when the target is in view and nothing has been done.
    pub async fn capture_before(&mut self) -> Result<()> {
        self.step.url = self.page.url();
        if self.capturing {
            let page = self.page.clone();
            let (frame, structure) = tokio::join!(self.frame_of(&page, !self.disturbed), page.structure());
            self.seen.before = frame?;
            if let Some(structure) = unless_blocked(structure)? {
                self.executor.gate.note_hidden_fields(&structure.hidden);
                self.seen.outline = Some(structure.outline);
            }
        }
        if let Some(observer) = &self.executor.observer {
            let preview = self.narrated(self.executor.gate.scrub_all(&self.step));
            self.deadline.excluding(observer.aimed(&preview, self.request.lead_in)).await;
        }
        self.disturbed = false;
        self.may_go_on()
    }

    pub async fn capture_after(&mut self) {
        self.executor.develop(self.carried).await;
        let Some(page) = self.page.context().current_if_any().filter(|_| self.capturing) else { return };
        if self.seen.before.is_none() {
            // Nothing was done, so the page is as it was.
            self.seen.outline = page.structure().await.ok().map(|structure| structure.outline);
            self.seen.before = self.frame_of(&page, !self.disturbed).await.ok().flatten();
            self.disturbed = false;
        }
        let changed = self.disturbed && page.dialog().is_none();
        let overlaps = changed && self.request.overlap && self.executor.observer.is_none() && self.step.error.is_none();
        if overlaps && let Ok(exposure) = page.expose(ImageFormat::Jpeg, &self.executor.gate.needles()).await {
            return self.carried.overlap.begin(exposure, page.number());
        }
        // Behind a native dialog a page neither paints nor answers, so it still shows its last frame.
        self.seen.after = match changed {
            true => self.frame_of(&page, false).await.ok().flatten(),
            false => self.seen.before.clone(),
        };
        self.carried.frame = self.seen.after.clone().map(|frame| (frame, page.number(), Instant::now()));
    }

    async fn frame_of(&mut self, page: &Page, may_reuse: bool) -> Result<Option<Frame>> {
        self.executor.develop(self.carried).await;
        let last = self.carried.frame.as_ref().filter(|(_, number, _)| *number == page.number());
        let fresh = |at: &Instant| may_reuse && at.elapsed() < FRESH;
        if let Some((frame, ..)) = last.filter(|(.., at)| fresh(at) || page.dialog().is_some()) {
            return Ok(Some(frame.clone()));
        }
        self.executor.picture(page).await
    }

    /// Reads what the settled page says of the action: its title, its complaints, and the target's state.
    pub async fn read_outcome(&mut self) -> Result<()> {
        let Some(page) = self.page.context().current_if_any() else { return Ok(()) };
        let state = async { self.element.as_ref()?.state().await.ok() };
        let (status, state) = tokio::join!(page.status(), state);
        self.note_outcome(&page.url(), status.ok(), state)
    }

    pub fn note_outcome(&mut self, url: &str, status: Option<Status>, state: Option<FieldState>) -> Result<()> {
        if let Some(status) = status {
            self.step.title = status.title;
            let known = if url == self.step.url { self.carried.invalid.as_slice() } else { &[] };
            self.step.effects.invalid.extend(status.invalid.iter().filter(|error| !known.contains(error)).cloned());
            self.carried.invalid = status.invalid;
        }
        let Some(state) = state else { return Ok(()) };
        self.note_typed(&state);
        let sets_value = matches!(self.step.action, Action::Fill { .. } | Action::Type { .. } | Action::Select { .. });
        self.step.effects.value = match (state.checked, &self.step.action) {
            (Some(now), Action::Check { checked }) if now != *checked => {
                let message = format!("it was clicked, but is still {}checked", if now { "" } else { "un" });
                return Err(Failure::new(
                    "not_changed",
                    message,
                    "The page refused the change; a radio button is unchecked by checking another.",
                )
                .into());
            }
            (Some(now), Action::Check { .. } | Action::Click { .. }) => {
                Some(if now { "checked" } else { "unchecked" }.into())
            }
            _ => state.value.filter(|_| sets_value && !state.secret && !self.typed.is_secret()),
        };
        Ok(())
    }

    /// The step as it stands, through the gate.
    pub fn so_far(&self) -> Step {
        let mut observed = self.page.context().peek_observed();
        let downloads = std::mem::take(&mut observed.downloads);
        self.scrubbed(observed, &downloads)
    }

    pub fn scrubbed(&self, observed: Observed, downloads: &[Download]) -> Step {
        let gate = &self.executor.gate;
        gate.note_credentials(&observed.credentials);
        let page = self.page.context().current_if_any();
        let attachment = |Download { name, path }: &Download| Attachment {
            name: name.clone(),
            size: path.metadata().map_or(0, |file| file.len()),
            file: None,
        };
        let mut step = self.step.clone();
        step.url_after = page.as_ref().map(Page::url).unwrap_or_default();
        step.effects = Effects {
            dialog: page.and_then(|page| page.dialog()),
            downloads: downloads.iter().map(attachment).collect(),
            value: step.effects.value,
            invalid: step.effects.invalid,
            ..observed.effects
        };
        self.narrated(gate.scrub_all(&step))
    }
}

impl Executor {
    pub(super) async fn picture(&self, page: &Page) -> Result<Option<Frame>> {
        loop {
            match page.frame(ImageFormat::Jpeg, &self.gate.needles()).await {
                // It navigated while the picture was taken.
                Err(BrowserError::Detached) => drop(page.context().settle(None, |_, _| {}).await?),
                frame => return unless_blocked(frame),
            }
        }
    }
}

/// A tab that shows a dialog or has crashed cannot be seen, but can still be answered or reloaded.
fn unless_blocked<T>(result: reenact_browser::Result<T>) -> Result<Option<T>> {
    match result {
        Err(BrowserError::DialogOpen(_) | BrowserError::Crashed) => Ok(None),
        other => Ok(Some(other?)),
    }
}
