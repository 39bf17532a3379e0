//! Does one cue after another through the executor.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use reenact_browser::{Page, StorageState};
use reenact_bundle_format::{Action, Attachment, Failure, Step, fs, salt};
use reenact_recorder::{Done, Executor, Locate, Request, Secret};

use crate::Flow;
use crate::cache::{Cache, Lesson};
use crate::expect::AsRecorded;
use crate::flow::Scripted;
use crate::heal::Refusal;
use crate::locate::Recorded;
use crate::tabs::Tabs;

pub(crate) struct Player<'a> {
    pub flow: &'a Flow,
    pub executor: &'a Executor,
    pub secrets: &'a [Secret],
    pub states: &'a HashMap<String, StorageState>,
    /// The caller's own, if it gave one.
    pub timeout: Option<Duration>,
    pub default_timeout: Duration,
    pub lead_in: bool,
    /// Where uploads are unpacked. A page may read one at any later step.
    pub scratch: &'a Path,
    pub tabs: Tabs,
    pub early_downloads: usize,
    /// Why the last step's target was not found.
    pub refusal: Option<Refusal>,
    pub cache: &'a Cache,
    /// What the cache is to learn if the run passes.
    pub lessons: Vec<Lesson>,
}

impl Player<'_> {
    pub async fn recorded(&mut self, step: &Step) -> Result<Done, Failure> {
        let mut action = step.action.clone();
        match &mut action {
            Action::Gap { reason, .. } => {
                let message = format!("something was done here that was not captured: {reason}");
                return Err(Failure::new("gap", message, "Record the flow again without the gap."));
            }
            Action::SwitchPage { page } | Action::ClosePage { page } => {
                let _ = self.tabs.for_recorded(step.page);
                *page = self.tabs.for_recorded(*page)?.number();
            }
            // After a browser's crash, or the closing of the last tab, a recording goes on in a tab that no step opened.
            Action::Navigate { .. } | Action::NewPage if self.tabs.for_recorded(step.page).is_err() => {
                self.tabs.adopt(step.page, &self.executor.context().current().await?);
            }
            _ => enter(&self.tabs.for_recorded(step.page)?)?,
        }
        let files = match &action {
            Action::Upload { files } => files.iter().map(|file| self.unpack(file)).collect::<Result<_, _>>()?,
            _ => Vec::new(),
        };
        let (cache, timeout) = (self.cache, self.timeout.unwrap_or(self.default_timeout));
        let [target, drop_target] = [&step.target, &step.drop_target]
            .map(|target| target.as_ref().map(|target| Recorded::new(&target.fingerprint, &step.url, cache, timeout)));
        // A lone key's going down or up goes to whatever has the focus.
        let aimed = !matches!(action, Action::KeyDown { .. } | Action::KeyUp { .. });
        let target = target.filter(|_| aimed);
        let expect =
            AsRecorded { recorded: step, early_tabs: self.tabs.surplus(), early_downloads: self.early_downloads };
        let request = Request {
            target: target.as_ref().map(|target| target as &dyn Locate),
            drop_target: drop_target.as_ref().map(|target| target as &dyn Locate),
            files,
            expect: Some(&expect),
            ..self.request(action, None)
        };
        let done = self.executor.perform(request).await?;
        let found = [(&target, &done.step.target), (&drop_target, &done.step.drop_target)];
        self.lessons.extend(found.into_iter().filter_map(|(sought, found)| sought.as_ref()?.lesson(found.as_ref()?)));
        self.lessons.extend(Lesson::from_step(&done.step));
        self.refusal = [target, drop_target].iter().flatten().find_map(Recorded::refusal);
        self.tabs.opened(&step.effects.opened, &done.step.effects.opened);
        self.early_downloads =
            (self.early_downloads + done.downloads.len()).saturating_sub(step.effects.downloads.len());
        Ok(done)
    }

    pub async fn scripted(&mut self, step: &Scripted) -> Result<Done, Failure> {
        let mut request = self.request(step.action.clone(), step.timeout);
        let page = self.tabs.for_scripted(step.tab.as_deref(), request.timeout).await?;
        enter(&page)?;
        if let Action::ClosePage { page: number } = &mut request.action {
            *number = page.number();
        }
        let target = step.target.as_ref().map(|target| target as &dyn Locate);
        self.executor.perform(Request { target, expect: Some(step), ..request }).await
    }

    fn request(&self, action: Action, own_timeout: Option<Duration>) -> Request<'_> {
        let timeout = self.timeout.or(own_timeout).unwrap_or(self.default_timeout);
        let state = if let Action::RestoreState { name } = &action { self.states.get(name) } else { None };
        Request { state, secrets: self.secrets, lead_in: self.lead_in, overlap: true, ..Request::new(action, timeout) }
    }

    /// An upload comes from the bundle alone. Of its recorded name only the last part is used, so that it can
    /// name no file of this machine.
    fn unpack(&self, attachment: &Attachment) -> Result<PathBuf, Failure> {
        let stored = self
            .flow
            .bundle()
            .zip(attachment.file.as_ref())
            .map(|(bundle, file)| bundle.read(file))
            .transpose()?
            .flatten();
        let missing = || {
            Failure::new(
                "cannot_replay",
                format!("the upload \"{}\" is not in the bundle", attachment.name),
                "Replay the original bundle.",
            )
        };
        let name = attachment.name.rsplit(['/', '\\', ':']).next().filter(|name| !["", ".", ".."].contains(name));
        let path = self.scratch.join(salt::random_hex()).join(name.unwrap_or("upload"));
        fs::write_atomically(&path, salt::attachment_content(&stored.ok_or_else(missing)?))
            .map_err(|error| Failure::writing(&path, error))?;
        Ok(path)
    }
}

fn enter(page: &Page) -> Result<(), Failure> {
    let is_current = page.context().current_if_any().is_some_and(|current| current.number() == page.number());
    if is_current { Ok(()) } else { Ok(page.context().switch_to(page)?) }
}
