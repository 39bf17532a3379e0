//! The latest pictures and outlines of the page. Nobody's input waits for them, so they are taken beforehand.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use reenact_browser::{Frame, ImageFormat, Layout, Page, Status};
use reenact_bundle_format::Outline;
use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use crate::Executor;
use crate::executor::capture::{FRESH, PATIENCE};

const KEPT: usize = 16;
/// A page that changes by itself, as with a clock, is looked at no more often than this.
const IDLE_PACE: Duration = Duration::from_millis(500);

pub(super) struct Look {
    pub tab: u32,
    pub url: String,
    pub began: Instant,
    pub ended: Instant,
    pub frame: Frame,
    /// Not cleared of secrets.
    pub outline: Outline,
    pub layout: Layout,
    pub status: Status,
}

/// A look, with the page's [activity](Page::activity) just before it.
type Ahead = (u64, Arc<Look>);

#[derive(Default)]
struct State {
    kept: VecDeque<Arc<Look>>,
    /// When a secret last grew. A look that began earlier did not know what to paint over.
    secret_grew: Option<Instant>,
    /// The tab that the pointer or the keyboard was last in.
    attended: Option<Page>,
    /// A look that was begun because a click is about to come.
    ahead: Option<JoinHandle<Option<Ahead>>>,
}

pub(super) struct Looks {
    executor: Weak<Executor>,
    state: Mutex<State>,
    stirred: Notify,
    stirred_by_input: Notify,
}

impl Looks {
    pub fn new(executor: Weak<Executor>) -> Self {
        Self { executor, state: Mutex::default(), stirred: Notify::new(), stirred_by_input: Notify::new() }
    }

    /// Looks now, if frames are wanted and the tab can be seen.
    pub async fn take(&self, page: &Page) -> Option<Arc<Look>> {
        let executor = self.executor.upgrade().filter(|executor| executor.is_capturing())?;
        if page.ensure_usable().is_err() || executor.observer.as_ref().is_some_and(|observer| observer.is_private()) {
            return None;
        }
        let began = Instant::now();
        let needles = executor.gate.needles();
        let frame = page.frame(ImageFormat::Jpeg, &needles);
        let look = async { tokio::try_join!(frame, page.structure(), page.layout(), page.read_status(true)) };
        let (frame, structure, layout, status) = timeout(PATIENCE, look).await.ok()?.ok()?;
        executor.gate.note_hidden_fields(&structure.hidden);
        let (tab, url, ended) = (page.number(), page.url(), Instant::now());
        let look = Arc::new(Look { tab, url, began, ended, frame, outline: structure.outline, layout, status });
        let mut state = self.state.lock();
        if state.secret_grew.is_some_and(|at| at >= began) {
            return None;
        }
        if state.kept.len() == KEPT {
            state.kept.pop_front();
        }
        state.kept.push_back(look.clone());
        Some(look)
    }

    /// Looks in the background, where a picture is quick enough to be still fresh when the click comes.
    pub fn take_ahead(self: Arc<Self>, page: Page) {
        let (looks, mut state) = (self.clone(), self.state.lock());
        // A client that waits long for its target asks again and again.
        if state.ahead.is_none() && page.is_paced() {
            state.ahead = Some(tokio::spawn(async move { Some((page.activity().await?, looks.take(&page).await?)) }));
        }
    }

    /// Whether a look was taken ahead, is fresh, and the page has neither changed nor scrolled since.
    pub async fn confirm_ahead(&self, page: &Page) -> bool {
        let ahead = self.state.lock().ahead.take();
        let confirmed = async {
            let (activity, look) = ahead?.await.ok()??;
            (look.tab == page.number() && look.url == page.url()).then_some(())?;
            // A page hears of a scroll only with its next frame.
            page.update_rendering().await.ok()?;
            (page.activity().await? == activity && look.ended.elapsed() < FRESH).then_some(())
        };
        confirmed.await.is_some()
    }

    /// The latest look at a tab that had ended by then.
    pub fn by(&self, tab: u32, then: Instant) -> Option<Arc<Look>> {
        self.state.lock().kept.iter().rfind(|look| look.tab == tab && look.ended <= then).cloned()
    }

    /// Drops every look that may show the start of a secret that has been typed since then.
    pub fn spoil_since(&self, then: Instant) {
        let mut state = self.state.lock();
        state.secret_grew = Some(Instant::now());
        state.kept.retain(|look| look.ended < then);
    }

    pub fn stir(&self, page: Page, by_input: bool) {
        if by_input {
            self.state.lock().attended = Some(page);
            self.stirred_by_input.notify_one();
        }
        self.stirred.notify_one();
    }

    /// Looks whenever the page has changed while a person is at it, leaving it most of the time for itself.
    pub async fn keep_up(self: Arc<Self>) {
        loop {
            self.stirred.notified().await;
            let Some(executor) = self.executor.upgrade() else { return };
            let attended = self.state.lock().attended.take();
            let page = attended.or_else(|| executor.context().current_if_any());
            let wanted = executor.watchers.person().is_some() && !executor.watchers.is_acting();
            drop(executor);
            let Some(page) = page.filter(|_| wanted) else { continue };
            let began = Instant::now();
            self.take(&page).await;
            let cost = began.elapsed().min(IDLE_PACE);
            sleep(cost / 2).await;
            let _ = timeout(IDLE_PACE.max(cost * 4), self.stirred_by_input.notified()).await;
        }
    }
}
