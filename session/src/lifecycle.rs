//! How a session's browser starts, is found to have crashed, and ends.

use std::sync::Arc;

use reenact_browser::{Browser, LaunchOptions};
use reenact_bundle_format::{Actor, Step};
use reenact_recorder::Executor;
use serde::{Deserialize, Serialize};

use crate::call::Call;
use crate::identity::Remembered;
use crate::recordings::{self, Listed};
use crate::resume::Resume;
use crate::session::Session;
use crate::{Caller, Home, Result, attach};

/// A session's browser, with what it was started with.
pub(crate) struct Launched {
    pub browser: Arc<Browser>,
    pub options: LaunchOptions,
    pub remembered: Remembered,
    /// The address of a browser that is somebody else's.
    pub attached: Option<String>,
    /// Whether its crash has been recorded.
    mourned: bool,
}

/// Why a daemon ends.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ending {
    Stop,
    Signal,
    Idle,
    /// A caller of another version wants a daemon of its own.
    Replaced,
}

impl Ending {
    /// How to explain the restart, if the next daemon is to carry on.
    fn resumed(self) -> Option<&'static str> {
        match self {
            Self::Stop | Self::Signal => None,
            Self::Idle => Some("after being idle"),
            Self::Replaced => Some("for another version of Reenact"),
        }
    }
}

impl Session {
    /// Takes up what the last daemon left. Nothing that is wrong with that keeps this one from starting.
    pub async fn take_over(self: &Arc<Self>, caller: &Caller) {
        recordings::recover(&self.folder, caller).into_iter().for_each(|news| self.notify(news));
        let mut resume = match Resume::read(&caller.home, &self.folder) {
            Ok(Some(resume)) => resume,
            Ok(None) => return,
            Err(failure) => {
                let _ = Resume::forget(&self.folder);
                return self.notify(format!("The session's tabs could not be reopened: {failure}."));
            }
        };
        if resume.paused {
            self.control.pause();
        }
        let recording = resume.recording.take();
        *self.resume.lock() = Some(resume);
        if let Some((name, labels)) = recording {
            let started = Call::new(caller.clone(), self.clone()).start_recording(&name, labels).await;
            self.notify(match started {
                Ok(id) => format!("The recording \"{name}\" goes on as {id}."),
                Err(failure) => format!("The recording \"{name}\" could not go on: {failure}."),
            });
        }
    }

    /// Starts a browser as the session last had it, but for what the caller asks.
    pub(super) async fn launch(&self, caller: &Caller, crashed: Option<&Launched>) -> Result<Launched> {
        let remembered = Remembered::read(&self.folder)?.given(&caller.options);
        let before = crashed.map(|crashed| (crashed.options.headed, crashed.options.executable.clone()));
        let before =
            before.or_else(|| self.resume.lock().as_ref().map(|resume| (resume.headed, resume.executable.clone())));
        let ((headed, executable), asked) = (before.unwrap_or_default(), caller.launch_options());
        let options = LaunchOptions {
            profile: Some(self.folder.join("profile")),
            identity: remembered.identity.clone(),
            headed: headed || asked.headed,
            executable: asked.executable.clone().or(executable),
            ..asked
        };
        let attached = attach::asked(caller).map(Into::into).or_else(|| crashed?.attached.clone());
        let attached = attached.or_else(|| self.resume.lock().as_ref()?.attached.clone());
        let browser = Arc::new(match &attached {
            Some(address) => attach::connect(address, options.identity.clone()).await?,
            None => {
                let held_open = self.wait_for_profile().await.map(Arc::new);
                Browser::launch(&LaunchOptions { held_open, ..options.clone() }).await?
            }
        });
        // Our own browser's tabs and cookies do not belong in another's.
        if let Some(resume) = self.resume.lock().as_mut().filter(|_| attached.is_some()) {
            (resume.tabs, resume.cookies) = Default::default();
        }
        browser.default_context().add_visited(remembered.visited.clone());
        if remembered != Remembered::default() {
            remembered.write(&self.folder)?;
        }
        Ok(Launched { browser, options, remembered, attached, mourned: false })
    }

    /// The browser of a killed daemon takes a moment to end, and two must never write one profile.
    async fn wait_for_profile(&self) -> Option<std::fs::File> {
        let lock = crate::daemon::open_lock(&self.folder, "browser.lock").ok()?;
        let locked = tokio::task::spawn_blocking(move || lock.lock().map(|()| lock));
        tokio::time::timeout(crate::daemon::PATIENCE, locked).await.ok()?.ok()?.ok()
    }

    /// Gives a new browser the cookies and tabs of the last daemon's.
    pub(super) async fn resume_in(&self, executor: &Executor, caller: &Caller) -> Result<()> {
        let Some(resume) = self.resume.lock().take() else { return Ok(()) };
        let context = executor.context();
        executor.set_goal(resume.goal);
        let pairs: Vec<_> = resume.cookies.iter().map(|cookie| (cookie.name.clone(), cookie.value.clone())).collect();
        executor.gate().note_credentials(&pairs);
        // One cookie that the browser no longer takes must not cost the others.
        for cookie in resume.cookies.chunks(1) {
            let _ = context.set_cookies(cookie).await;
        }
        context.reopen_tabs(&resume.tabs, caller.timeout()).await?;
        if resume.tabs.iter().any(|tab| tab.url != "about:blank") {
            self.notify(format!("The session was restarted {}, so its pages were reloaded.", resume.reason));
        }
        Resume::forget(&self.folder)
    }

    /// The browser's exit will be no crash, since a person has closed its last window.
    pub async fn expect_exit(&self) {
        self.launched.lock().await.iter_mut().for_each(|launched| launched.mourned = true);
    }

    /// Records a crash, once, as a gap.
    pub(super) fn note_crash(&self, launched: &mut Launched) {
        if !launched.browser.is_running()
            && !std::mem::replace(&mut launched.mourned, true)
            && let Some(executor) = self.started()
        {
            executor.note(Step::gap(Actor::Agent, "the browser crashed", false), Default::default());
            self.notify("The browser had crashed, and its tabs were lost.");
        }
    }

    /// Stores what a command has changed of the browser's identity, and the origins that it has visited.
    pub async fn remember(&self) {
        // Whoever is starting the browser will come here too.
        let Ok(mut launched) = self.launched.try_lock() else { return };
        let Some(Launched { browser, remembered, .. }) = launched.as_mut() else { return };
        let now = remembered.updated(&browser.default_context());
        if now != *remembered {
            match now.write(&self.folder) {
                Ok(()) => *remembered = now,
                Err(failure) => self.notify(failure.message),
            }
        }
    }

    /// Ends the browser, and seals the open recording with the key of `caller`, or else of whoever began it.
    pub async fn end(self: &Arc<Self>, ending: Ending, home: &Home, caller: Option<Caller>) -> Result<Option<Listed>> {
        self.remember().await;
        let mut resume = match ending.resumed() {
            Some(reason) => self.keep(reason).await,
            None => None,
        };
        // First, so that an action that is still waiting gives up and the recording has its step.
        self.close().await;
        let sealed = self.seal_at_end(ending, caller, resume.as_mut()).await;
        match resume {
            // A folder that was deleted meanwhile stays deleted.
            Some(resume) if self.folder.exists() => resume.write(home, &self.folder)?,
            _ => Resume::forget(&self.folder)?,
        }
        sealed
    }

    async fn seal_at_end(
        self: &Arc<Self>,
        ending: Ending,
        caller: Option<Caller>,
        resume: Option<&mut Resume>,
    ) -> Result<Option<Listed>> {
        let (Some(recording), Some(began)) = (self.recording.lock().await.clone(), self.recorder()) else {
            return Ok(None);
        };
        if let (Ending::Signal, Some(executor)) = (ending, self.started()) {
            executor.note(Step::gap(Actor::Agent, "the daemon was ended by a signal", false), Default::default());
            recording.manifest(|manifest| manifest.complete = false);
        }
        if let Some(resume) = resume {
            resume.recording = recording.manifest(|manifest| {
                let mut labels = manifest.labels.clone();
                labels.insert("continues".into(), manifest.id.clone());
                (manifest.name.clone(), labels)
            });
        }
        Call::new(caller.unwrap_or(began), self.clone()).stop_recording(None).await
    }

    async fn keep(&self, reason: &str) -> Option<Resume> {
        let control = self.control.state();
        let running =
            self.launched.lock().await.as_ref().map(|launched| (launched.browser.clone(), launched.options.clone()));
        let mut resume =
            self.resume.lock().take().unwrap_or_else(|| Resume { reason: reason.into(), ..Resume::default() });
        // A person who had control has not handed it back.
        resume.paused = control.paused || control.person.is_some();
        resume.attached =
            self.launched.lock().await.as_ref().map_or(resume.attached, |launched| launched.attached.clone());
        // A browser that we attached to keeps its own tabs and cookies.
        if let Some((browser, options)) = running.filter(|_| resume.attached.is_none()) {
            let context = browser.default_context();
            (resume.headed, resume.executable) = (options.headed, options.executable);
            resume.goal = self.started().and_then(|executor| executor.goal());
            resume.tabs = context.keep_tabs().await;
            let cookies = tokio::time::timeout(crate::daemon::PATIENCE, context.cookies()).await;
            resume.cookies = cookies.ok().and_then(Result::ok).unwrap_or_default();
        }
        (resume.paused
            || resume.attached.is_some()
            || resume.goal.is_some()
            || !resume.tabs.is_empty()
            || !resume.cookies.is_empty())
        .then_some(resume)
    }
}
