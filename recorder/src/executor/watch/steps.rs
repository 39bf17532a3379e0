//! Joins what was heard into steps. One is open at a time, until the page has settled or the next begins.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use reenact_browser::{Context, Left, Moment, Observed, Release};
use reenact_bundle_format::{Action, Value};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{sleep_until, timeout};

use super::listen::{Deed, Heard};
use super::looks::{Look, Looks};
use super::write::{Ending, write};
use crate::Executor;
use crate::executor::capture::PATIENCE;

/// How long a click waits to become a double click.
const DOUBLE_CLICK: Duration = Duration::from_millis(550);
/// A client's next action often comes this soon, and its frame from before then serves both steps.
const NEXT_ACTION: Duration = Duration::from_millis(150);

struct Steps {
    executor: Arc<Executor>,
    context: Context,
    looks: Arc<Looks>,
    /// With the page as it was before.
    open: Option<(Deed, Option<Arc<Look>>)>,
    /// A button or a key that is down.
    pressed: Option<Deed>,
    /// What has happened since the open step began.
    observed: Observed,
}

pub(super) async fn run(
    executor: Arc<Executor>,
    looks: Arc<Looks>,
    settling: Arc<AtomicBool>,
    mut heard: mpsc::UnboundedReceiver<Heard>,
    mut flushes: mpsc::UnboundedReceiver<oneshot::Sender<()>>,
) {
    let context = executor.context();
    let mut steps = Steps { executor, context, looks, open: None, pressed: None, observed: Observed::default() };
    loop {
        let may_end = steps.pressed.is_none() && steps.open.as_ref().is_some_and(|(deed, _)| !deed.lingers());
        settling.store(may_end, Ordering::SeqCst);
        tokio::select! {
            biased;
            Some(next) = heard.recv() => steps.hear(next).await,
            asked = flushes.recv() => {
                steps.flush(&mut heard).await;
                let Some(done) = asked else { return };
                let _ = done.send(());
            }
            left = steps.settled(true), if may_end => steps.end_if_quiet(left, &heard).await,
        }
    }
}

impl Deed {
    /// Whether only what comes next can tell that it is complete.
    fn lingers(&self) -> bool {
        matches!(self.action, Action::Fill { .. }) || self.focuses || self.opened_chooser
    }

    fn is_on(&self, other: &Self) -> bool {
        self.watcher == other.watcher && self.spot.as_ref().zip(other.spot.as_ref()).is_some_and(|(a, b)| a.is_at(b))
    }
}

impl Steps {
    async fn hear(&mut self, heard: Heard) {
        match heard {
            Heard::Began(deed) => {
                self.release(None).await;
                if deed.tentative && !matches!(deed.action, Action::Fill { .. }) {
                    self.pressed = Some(*deed);
                } else {
                    self.begin(*deed, false).await;
                }
            }
            Heard::Ended(release) => self.release(Some(*release)).await,
            Heard::Interrupted => self.release(None).await,
            Heard::Holds(handle, value) => {
                let Some((deed, _)) = &mut self.open else { return };
                if let (Action::Fill { .. }, Some(spot)) = (&deed.action, &deed.spot)
                    && spot.handle == handle
                {
                    deed.action = Action::Fill { value: Value::Text(value.to_string()) };
                    (deed.tentative, deed.ended) = (false, Instant::now());
                }
            }
            Heard::ChooserOpened => {
                self.release(None).await;
                let opens = |deed: &Deed| matches!(deed.action, Action::Click { .. } | Action::Press { .. });
                self.open.iter_mut().for_each(|(deed, _)| deed.opened_chooser = opens(deed));
            }
        }
    }

    /// With no word from the page, a press stands as it was first reported.
    async fn release(&mut self, release: Option<Release>) {
        let Some(mut deed) = self.pressed.take() else { return };
        let Release { stands, action, onto, again } =
            release.unwrap_or(Release { stands: true, action: None, onto: None, again: false });
        if !stands {
            return gather(&mut self.observed, &mut deed.moment);
        }
        if let Some(action) = action {
            (deed.action, deed.ended) = (action, Instant::now());
        }
        (deed.onto, deed.tentative) = (onto, false);
        self.begin(deed, again).await;
    }

    async fn begin(&mut self, mut deed: Deed, again: bool) {
        gather(&mut self.observed, &mut deed.moment);
        let quiet = self.observed.effects.requests.iter().all(|request| request.background);
        if let Some((open, _)) = &mut self.open
            && join(open, &mut deed, again, quiet)
        {
            return;
        }
        if deed.through_history
            && let Action::Navigate { url } = &deed.action
            && let Some(traversal) = deed.page.traversal(&deed.url, url).await
        {
            deed.action = traversal;
        }
        let before = self.before(&deed);
        let same_tab = deed.moment.current.as_ref().is_some_and(|page| page.number() == deed.page.number());
        self.end(&deed.moment, if same_tab { deed.left.clone() } else { Left::default() }).await;
        // What went on between steps is kept, but is not this one's doing.
        self.observed.effects.navigations.clear();
        self.observed.effects.requests.iter_mut().for_each(|request| request.background = true);
        self.switch_for(&deed, before.clone()).await;
        self.open = Some((deed, before));
    }

    fn before(&self, deed: &Deed) -> Option<Arc<Look>> {
        let in_tab = !matches!(deed.action, Action::NewPage);
        let tab = if in_tab { deed.page.number() } else { deed.moment.current.as_ref()?.number() };
        let earlier = self.looks.by(tab, deed.began);
        // Until a button is let go, a page has seldom done more than show it pressed.
        earlier.clone().filter(|look| look.url == deed.url).or_else(|| self.looks.by(tab, deed.ended))
    }

    /// Acting in another tab is the only sign of having gone to it.
    async fn switch_for(&mut self, deed: &Deed, look: Option<Arc<Look>>) {
        let Some(former) = deed.moment.current.clone().filter(|former| former.number() != deed.page.number()) else {
            return;
        };
        if matches!(deed.action, Action::NewPage | Action::ClosePage { .. }) {
            return;
        }
        let (at, time, current, url) = (deed.began, deed.moment.time, Some(deed.page.clone()), deed.url.clone());
        let moment = || Moment {
            at,
            time,
            observed: Observed::default(),
            current: current.clone(),
            url: url.clone(),
            dialog: None,
        };
        let before = self.looks.by(former.number(), at);
        let action = Action::SwitchPage { page: deed.page.number() };
        let switch = Deed::new(deed.watcher.clone(), former, deed.moment.url.clone(), action, moment());
        let ending = Ending { moment: &moment(), left: Left::default(), observed: Observed::default(), after: look };
        write(&self.executor, switch, before, ending).await;
    }

    /// Waits for what the open step started, and reads the page.
    async fn settled(&self, patient: bool) -> Left {
        let Some((deed, _)) = &self.open else { return Left::default() };
        if patient {
            let wait = if matches!(deed.action, Action::Click { .. }) { DOUBLE_CLICK } else { NEXT_ACTION };
            sleep_until((deed.ended + wait).into()).await;
        }
        let element = deed.spot.as_ref().map(|spot| &spot.handle);
        let _ = self.context.settle(element, |_, _| {}).await;
        let Some(page) = self.context.current_if_any() else { return Left::default() };
        let field = async { Some((element?.clone(), element?.state().await.ok()?)) };
        let (_, status, field) = tokio::join!(self.looks.take(&page), page.status(), field);
        Left { status: status.ok(), field }
    }

    async fn end_if_quiet(&mut self, left: Left, heard: &mpsc::UnboundedReceiver<Heard>) {
        if let Some(mut moment) = self.context.moment_if(|| heard.is_empty()) {
            gather(&mut self.observed, &mut moment);
            self.end(&moment, left).await;
        }
    }

    async fn end(&mut self, moment: &Moment, left: Left) {
        let Some((deed, before)) = self.open.take() else { return };
        // Keys that changed nothing, and a chooser that was given no file, leave nothing to do again.
        if deed.tentative || deed.opened_chooser {
            return;
        }
        let mut after = moment.current.as_ref().and_then(|page| self.looks.by(page.number(), moment.at));
        if after.as_ref().is_none_or(|look| look.began < deed.ended)
            && let (Some(page), None) = (&moment.current, &moment.dialog)
        {
            after = self.looks.take(page).await.or(after);
        }
        let observed = std::mem::take(&mut self.observed);
        write(&self.executor, deed, before, Ending { moment, left, observed, after }).await;
    }

    async fn flush(&mut self, heard: &mut mpsc::UnboundedReceiver<Heard>) {
        if let Some(page) = self.context.current_if_any() {
            page.catch_up().await;
        }
        // Somebody who keeps acting must not hold a flush up for ever.
        let deadline = Instant::now() + PATIENCE;
        loop {
            while let Ok(next) = heard.try_recv() {
                self.hear(next).await;
            }
            self.release(None).await;
            if self.open.is_none() {
                return;
            }
            let patience = deadline.saturating_duration_since(Instant::now());
            let left = timeout(patience, self.settled(false)).await.unwrap_or_default();
            self.end_if_quiet(left, heard).await;
            if self.open.is_none() {
                return;
            }
        }
    }
}

/// Makes `next` part of the open step, if it is. `quiet` if that step has sent no request.
fn join(open: &mut Deed, next: &mut Deed, again: bool, quiet: bool) -> bool {
    let same = open.is_on(next);
    match (&mut open.action, &next.action) {
        (Action::Fill { .. }, Action::Fill { .. }) if same && !next.afresh => {
            (open.action, open.tentative) = (next.action.clone(), open.tentative && next.tentative);
        }
        (Action::Fill { .. }, Action::Click { .. }) if same && next.focuses => return true,
        (Action::Click { .. }, Action::Fill { .. }) if same && open.focuses && quiet => {
            (open.action, open.tentative, open.focuses) = (next.action.clone(), next.tentative, false);
        }
        (Action::Click { count, .. }, Action::Click { .. }) if same && again => *count += 1,
        (_, Action::Upload { .. }) if open.opened_chooser => {
            (open.action, open.files, open.opened_chooser) = (next.action.clone(), next.files.take(), false);
        }
        _ => return false,
    }
    open.ended = next.ended;
    true
}

/// Adds what happened up to a moment.
fn gather(all: &mut Observed, moment: &mut Moment) {
    let Observed { effects, downloads, credentials } = std::mem::take(&mut moment.observed);
    all.downloads.extend(downloads);
    all.credentials.extend(credentials);
    all.effects.navigations.extend(effects.navigations);
    all.effects.requests.extend(effects.requests);
    all.effects.opened.extend(effects.opened);
    all.effects.closed.extend(effects.closed);
    all.effects.console.extend(effects.console);
    all.effects.dropped += effects.dropped;
}
