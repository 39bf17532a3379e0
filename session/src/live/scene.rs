//! Follows the browser for as long as anyone watches. Only the latest frame and scene are kept, so a slow viewer
//! misses some, and holds up nothing.

use std::sync::Arc;
use std::time::Duration;

use reenact_browser::{Page, Screencast, TabInfo};
use reenact_bundle_format::{Dialog, Viewport};
use reenact_recorder::Executor;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::Shared;
use crate::control::ControlState;

/// At most forty frames a second.
const FRAME_INTERVAL: Duration = Duration::from_millis(25);
/// When no viewer has had room for a frame for this long, the screencast stops until one has. It would cost the
/// agent time, and a frame that had waited could show a secret that has since left the page.
const VIEWER_PATIENCE: Duration = Duration::from_millis(100);
/// A busy page sends events without end, so they are looked at no more often than this.
const SCENE_INTERVAL: Duration = Duration::from_millis(60);

/// What there is to tell about the browser, with no secrets.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Scene {
    tabs: Vec<TabInfo>,
    viewport: Viewport,
    dialog: Option<Dialog>,
    goal: Option<String>,
    /// The name of the open recording.
    recording: Option<String>,
    /// The one seat that may see it, in sensitive mode.
    #[serde(skip)]
    only_for: Option<u64>,
}

#[derive(Clone)]
pub(super) struct Shot {
    pub image: Arc<[u8]>,
    pub only_for: Option<u64>,
}

impl Scene {
    pub fn as_seen_from(&self, seat: u64) -> Self {
        match self.only_for {
            Some(other) if other != seat => Self { tabs: Vec::new(), dialog: None, ..self.clone() },
            _ => self.clone(),
        }
    }
}

/// What a screencast is of. When any of it changes, a new one starts.
#[derive(PartialEq)]
struct Subject {
    tab: u32,
    usable: bool,
    only_for: Option<u64>,
    secrets: usize,
}

impl Shared {
    pub async fn follow(&self) {
        let mut control = self.call.session.control.subscribe();
        while control.wait_for(|state| !state.viewers.is_empty()).await.is_ok() {
            tokio::select! {
                _ = control.wait_for(|state| state.viewers.is_empty()) => {}
                () = self.follow_scene() => {}
                () = self.follow_frames() => {}
            }
            self.shot.send_replace(None);
        }
    }

    fn only_for(&self) -> Option<u64> {
        self.call.session.control.read(ControlState::private_seat)
    }

    /// Runs `look`, and gives its answer or else waits until the browser or the session may have changed.
    async fn until<T>(&self, look: impl AsyncFn(Option<&Arc<Executor>>) -> Option<T>) -> T {
        let session = &self.call.session;
        let mut control = session.control.subscribe();
        loop {
            let executor = session.running_executor().await;
            let context = executor.as_ref().map(|executor| executor.context());
            let browser = futures_util::future::OptionFuture::from(context.as_ref().map(|context| context.changed()));
            if let Some(answer) = look(executor.as_ref()).await {
                return answer;
            }
            tokio::select! {
                Some(()) = browser => {}
                _ = control.changed() => {}
            }
        }
    }

    async fn follow_scene(&self) {
        self.until(async |executor| {
            let only_for = self.only_for();
            let scene = match executor {
                Some(executor) => self.scene_of(executor).await,
                None => Scene::default(),
            };
            let scene = Scene { only_for: only_for.or(self.only_for()), ..scene };
            self.scene.send_if_modified(|old| std::mem::replace(old, scene.clone()) != scene);
            sleep(SCENE_INTERVAL).await;
            None
        })
        .await
    }

    async fn scene_of(&self, executor: &Executor) -> Scene {
        let context = executor.context();
        let (tabs, page) = (context.list().await.unwrap_or_default(), context.current_if_any());
        let recording = match self.call.session.recording.try_lock() {
            Ok(open) => open.as_ref().and_then(|recording| recording.manifest(|manifest| manifest.name.clone())),
            Err(_) => self.scene.borrow().recording.clone(),
        };
        let (viewport, dialog) = page.map(|page| (page.viewport(), page.dialog())).unwrap_or_default();
        executor.scrubbed(&Scene { tabs, viewport, dialog, goal: executor.goal(), recording, only_for: None })
    }

    fn subject(&self, executor: Option<&Arc<Executor>>) -> Option<(Subject, Page, Arc<Executor>)> {
        let (executor, page) = (executor?, executor?.context().current_if_any()?);
        let (usable, secrets) = (page.ensure_usable().is_ok(), executor.gate().needles().len());
        Some((Subject { tab: page.number(), usable, only_for: self.only_for(), secrets }, page, executor.clone()))
    }

    async fn follow_frames(&self) {
        loop {
            let (subject, page, executor) =
                self.until(async |executor| self.subject(executor).filter(|(subject, ..)| subject.usable)).await;
            let changed = self
                .until(async |executor| self.subject(executor).is_none_or(|(now, ..)| now != subject).then_some(()));
            tokio::select! {
                biased;
                () = changed => {}
                // It navigated, or opened a dialog, while a frame was being checked for secrets.
                _ = self.cast(page, &executor, subject.only_for) => sleep(FRAME_INTERVAL).await,
            }
        }
    }

    async fn cast(&self, page: Page, executor: &Executor, only_for: Option<u64>) -> reenact_browser::Result<()> {
        let mut cast = Screencast::start(page, &executor.gate().needles()).await?;
        loop {
            let image = cast.next(|| executor.gate().needles()).await?.image;
            let earliest = Instant::now() + FRAME_INTERVAL;
            if self.only_for() != only_for {
                return Ok(());
            }
            let new = self.shot.send_if_modified(|shot| {
                let old = shot.replace(Shot { image: image.clone(), only_for });
                old.is_none_or(|old| old.image != image || old.only_for != only_for)
            });
            if new && timeout(VIEWER_PATIENCE, self.frame_wanted.notified()).await.is_err() {
                drop(cast);
                self.frame_wanted.notified().await;
                return Ok(());
            }
            sleep_until(earliest).await;
        }
    }
}
