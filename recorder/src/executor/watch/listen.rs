//! Decides, at the very event, whether something is somebody's action and whose, and learns secrets as they are
//! typed. It runs on the browser's reading thread, so it waits for nothing.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use reenact_browser::{
    Chord, Gesture, Handle, Happening, Left, Listener, Moment, NavigationKind, Page, Release, Scene, Spot,
};
use reenact_bundle_format::{Action, Dialog, Value};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use zeroize::Zeroizing;

use super::Watcher;
use super::client::Call;
use super::looks::Looks;
use crate::gate::card_digits;
use crate::{Executor, HIDDEN};

/// What the browser does this soon after a step, unasked, is the page's answer to it.
const ANSWER: Duration = Duration::from_millis(700);

/// Somebody's action, which may yet grow, or join the one before.
pub(super) struct Deed {
    pub watcher: Watcher,
    pub page: Page,
    pub url: String,
    pub action: Action,
    pub spot: Option<Spot>,
    pub onto: Option<Spot>,
    pub moment: Moment,
    pub left: Left,
    /// When its first and last input came.
    pub began: Instant,
    pub ended: Instant,
    pub tentative: bool,
    pub focuses: bool,
    pub afresh: bool,
    pub opened_chooser: bool,
    pub through_history: bool,
    pub answers: Option<Dialog>,
    pub files: Option<JoinHandle<Vec<PathBuf>>>,
}

pub(super) enum Heard {
    Began(Box<Deed>),
    Ended(Box<Release>),
    Holds(Handle, Zeroizing<String>),
    /// The page is blocked or gone, and will not say what became of its input.
    Interrupted,
    ChooserOpened,
}

struct Typing {
    spot: Spot,
    since: Instant,
}

struct Ear {
    looks: Arc<Looks>,
    heard: mpsc::UnboundedSender<Heard>,
    runtime: tokio::runtime::Handle,
    /// Whether a step is waiting for what it started.
    settling: Arc<AtomicBool>,
    typing: Option<Typing>,
    /// When the last step began, until the page answers it by navigating; and whether its tab may do so unannounced.
    unanswered: Option<(Instant, bool)>,
    /// Tabs that are yet to load the page that they were opened for.
    popups: HashSet<u32>,
    /// Tabs that may close themselves at any time, which Chromium does not tell from a person's closing them.
    dialogues: HashSet<u32>,
}

pub(super) fn listener(
    executor: Weak<Executor>,
    looks: Arc<Looks>,
    heard: mpsc::UnboundedSender<Heard>,
) -> (Listener, Arc<AtomicBool>) {
    let (runtime, settling) = (tokio::runtime::Handle::current(), Arc::<AtomicBool>::default());
    let (typing, unanswered, popups, dialogues) = Default::default();
    let ear =
        Mutex::new(Ear { looks, heard, runtime, settling: settling.clone(), typing, unanswered, popups, dialogues });
    let listener = move |page, happening, scene: &mut Scene| {
        executor.upgrade().map(|executor| ear.lock().hear(&executor, page, happening, scene));
    };
    (Arc::new(listener), settling)
}

impl Ear {
    fn hear(&mut self, executor: &Executor, page: Page, happening: Happening, scene: &mut Scene) -> Option<()> {
        let watchers = &executor.watchers;
        if let Happening::Opened { dialogue: true, .. } = happening {
            self.dialogues.insert(page.number());
        }
        let heard = match happening {
            Happening::Stirred { by_input } => {
                self.looks.stir(page, by_input);
                return None;
            }
            Happening::Refocused => {
                watchers.end_typing();
                return None;
            }
            Happening::Navigated { same_document } => {
                self.popups.remove(&page.number());
                self.unanswered = None;
                (!same_document).then_some(Heard::Interrupted)?
            }
            Happening::Opened { .. } if watchers.is_acting() => return self.popups.insert(page.number()).then_some(()),
            _ if watchers.is_acting() => return None,
            Happening::Began(gesture) => self.gesture(executor, page, *gesture, scene)?,
            Happening::Ended(release) => Heard::Ended(release),
            Happening::Holds(handle, value) => {
                self.typing.as_ref().filter(|typing| typing.spot.handle == handle)?;
                self.learn(executor, &value, scene);
                self.looks.stir(page, true);
                Heard::Holds(handle, value.into())
            }
            Happening::Navigating { url, kind } => self.navigation(executor, page, url, kind, scene)?,
            Happening::DialogOpened => Heard::Interrupted,
            Happening::ChooserOpened => Heard::ChooserOpened,
            Happening::Answered { dialog, accept, text } => {
                let action = Action::Dialog { accept, text: text.map(Value::Text) };
                let deed = self.deed(watchers.doer(Call::Answer)?, page, action, scene);
                self.unanswered = Some((deed.began, dialog.kind == "beforeunload"));
                Heard::Began(Box::new(Deed { answers: Some(dialog), ..deed }))
            }
            Happening::Opened { url, by_page, .. } => self.opened(executor, page, &url, by_page, scene)?,
            Happening::Closed { last } => {
                let by_page = self.dialogues.remove(&page.number()) || self.settling.load(Ordering::SeqCst);
                let by_hand = || watchers.person().filter(|_| !last && !by_page && !self.is_answer(executor));
                match watchers.caller(Call::Close, ANSWER).or_else(by_hand) {
                    Some(watcher) => {
                        let action = Action::ClosePage { page: page.number() };
                        Heard::Began(Box::new(self.deed(watcher, page, action, scene)))
                    }
                    None => Heard::Interrupted,
                }
            }
        };
        self.heard.send(heard).ok()
    }

    fn deed(&mut self, watcher: Watcher, page: Page, action: Action, scene: &mut Scene) -> Deed {
        let in_tab = !matches!(action, Action::NewPage | Action::ClosePage { .. });
        let (url, moment) = (scene.url_of(&page), scene.begin(Some(&page).filter(|_| in_tab)));
        self.unanswered = Some((moment.at, false));
        Deed::new(watcher, page, url, action, moment)
    }

    fn gesture(&mut self, executor: &Executor, page: Page, gesture: Gesture, scene: &mut Scene) -> Option<Heard> {
        let Gesture { action, spot, left, tentative, scripted, focuses, afresh, ago, choice } = gesture;
        let watchers = &executor.watchers;
        let watcher = if scripted { watchers.caller(Call::Script, Duration::ZERO) } else { watchers.doer(Call::Input) };
        if matches!(&action, Action::Press { key } if Chord::parse(key).is_err()) {
            return None;
        }
        let mut deed = self.deed(watcher?, page, action, scene);
        self.unanswered = Some((deed.began, spot.as_ref().is_some_and(Spot::is_framed)));
        match (&deed.action, &spot) {
            (Action::Fill { value: Value::Text(value) }, Some(spot)) => {
                if afresh || self.typing.as_ref().is_none_or(|typing| typing.spot.handle != spot.handle) {
                    executor.gate.keep_draft();
                    self.typing = Some(Typing { spot: spot.clone(), since: deed.began });
                }
                self.learn(executor, value, scene);
            }
            (Action::Upload { files }, _) => {
                deed.files = choice.map(|choice| self.runtime.spawn(choice.paths(files.clone())));
            }
            _ => self.typing = None,
        }
        deed.began = deed.began.checked_sub(ago).unwrap_or(deed.began);
        Some(Heard::Began(Box::new(Deed { spot, left, tentative, focuses, afresh, ended: deed.began, ..deed })))
    }

    /// A secret is hidden from its first key on, long before its step is written.
    fn learn(&self, executor: &Executor, value: &str, scene: &mut Scene) {
        let Some(Typing { spot, since }) = &self.typing else { return };
        let secret = spot.secret.is_some() || card_digits(value).is_some() || executor.gate.knows(value);
        if executor.gate.draft(secret.then_some(value)) && secret {
            self.looks.spoil_since(*since);
        }
        if secret {
            scene.blank_echoes(HIDDEN);
        }
    }

    /// Whether the page may still be answering the last step, the executor's included.
    fn is_answer(&self, executor: &Executor) -> bool {
        self.unanswered.map(|(at, _)| at).max(*executor.watchers.acted.lock()).is_some_and(|at| at.elapsed() < ANSWER)
    }

    fn navigation(
        &mut self,
        executor: &Executor,
        page: Page,
        url: String,
        kind: NavigationKind,
        scene: &mut Scene,
    ) -> Option<Heard> {
        // Chromium does not say who asked when a script moves through the history, or a frame moves its top page.
        let recent = self.unanswered.filter(|(at, _)| at.elapsed() < ANSWER);
        let by_page = recent.is_some_and(|(_, unannounced)| unannounced || kind == NavigationKind::History);
        let opening = self.popups.remove(&page.number());
        let by_hand = || executor.watchers.person().filter(|_| !by_page && !opening && !is_start_page(&url));
        let watcher = executor.watchers.caller(Call::Navigate, Duration::ZERO).or_else(by_hand);
        let traversing = || executor.watchers.caller(Call::Navigate, ANSWER).filter(|_| recent.is_none());
        let watcher = watcher.or_else(|| traversing().filter(|_| kind != NavigationKind::Address))?;
        let action = if kind == NavigationKind::Reload { Action::Reload } else { Action::Navigate { url } };
        let deed = self.deed(watcher, page, action, scene);
        Some(Heard::Began(Box::new(Deed { through_history: kind == NavigationKind::History, ..deed })))
    }

    fn opened(
        &mut self,
        executor: &Executor,
        page: Page,
        url: &str,
        by_page: bool,
        scene: &mut Scene,
    ) -> Option<Heard> {
        let blank = is_start_page(url) || url == "about:blank";
        let by_hand = || executor.watchers.person().filter(|_| blank || !self.is_answer(executor));
        let watcher = executor.watchers.caller(Call::Open, Duration::ZERO).or_else(by_hand).filter(|_| !by_page);
        if watcher.is_none() || !blank {
            self.popups.insert(page.number());
        }
        let new_page = self.deed(watcher.clone()?, page.clone(), Action::NewPage, scene);
        if blank || url.is_empty() {
            return Some(Heard::Began(Box::new(new_page)));
        }
        self.heard.send(Heard::Began(Box::new(new_page))).ok()?;
        let mut opening = self.deed(watcher?, page.clone(), Action::Navigate { url: url.into() }, scene);
        opening.moment.current = Some(page);
        Some(Heard::Began(Box::new(opening)))
    }
}

fn is_start_page(url: &str) -> bool {
    ["chrome://newtab", "chrome://new-tab-page"].iter().any(|start| url.starts_with(start))
}

impl Deed {
    pub fn new(watcher: Watcher, page: Page, url: String, action: Action, moment: Moment) -> Self {
        Self {
            watcher,
            page,
            url,
            action,
            spot: None,
            onto: None,
            left: Left::default(),
            began: moment.at,
            ended: moment.at,
            moment,
            tentative: false,
            focuses: false,
            afresh: false,
            opened_chooser: false,
            through_history: false,
            answers: None,
            files: None,
        }
    }
}
