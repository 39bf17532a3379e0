//! One replay from start to end: its secrets, its steps, its evidence and its outcome.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use reenact_browser::{ImageFormat, StorageState};
use reenact_bundle_format::{Action, Failure, Manifest, Outcome, RunStatus, SigningKey, fs};
use reenact_recorder::{Done, Executor, Recording, Request, Secret, secret_variable};
use reenact_report::divergence::Change;
use zeroize::Zeroizing;

use crate::adapt::Adapter;
use crate::cache::Cache;
use crate::diverge::{Diverged, change_made_by};
use crate::flow::Cue;
use crate::player::Player;
use crate::tabs::Tabs;
use crate::{Changes, Flow, RunOutcome, StepOutcome, StepStatus};

/// What is the same for every run of one call.
pub struct Settings {
    pub changes: Changes,
    /// Each step's, if the caller gave one. It overrides a Recorder file's own.
    pub timeout: Option<Duration>,
    pub default_timeout: Duration,
    /// Whether a heal fails the run.
    pub strict: bool,
    pub lead_in: bool,
    pub evidence: Option<Evidence>,
    pub cache: Cache,
}

pub struct Evidence {
    pub key: SigningKey,
    pub operator: String,
}

/// A flow that has all that it needs to run.
pub struct Replay<'a> {
    flow: &'a Flow,
    settings: &'a Settings,
    adapter: Adapter,
    secrets: Vec<Secret>,
    /// By name.
    states: HashMap<String, StorageState>,
    /// The state to begin with.
    first_state: Option<String>,
    steps: Vec<StepOutcome>,
    changed: Vec<Change>,
}

impl<'a> Replay<'a> {
    /// `value_of` gives a secret by its name and the origin that it will go to. A missing one fails here, before
    /// any browser is needed.
    pub fn prepare(
        flow: &'a Flow,
        settings: &'a Settings,
        value_of: impl Fn(&str, &str) -> Result<Option<Zeroizing<String>>, Failure>,
    ) -> Result<Self, Failure> {
        let adapter = settings.changes.fit(flow)?;
        let (mut secrets, mut missing) = (Vec::<Secret>::new(), Vec::new());
        for used in flow.secrets() {
            let origin = adapter.origin(&used.origin);
            // A value given for one origin goes to another only if it is given for that one too.
            match (value_of(&used.name, &origin)?, secrets.iter_mut().find(|secret| secret.name == used.name)) {
                (Some(value), Some(known)) if known.value == value => known.origins.push(origin),
                (Some(value), None) => secrets.push(Secret { name: used.name.clone(), value, origins: vec![origin] }),
                _ => missing.push(secret_variable(&used.name)),
            }
        }
        missing.dedup();
        if !missing.is_empty() {
            let variables = missing.join(" and ");
            let message = format!("the recording types a secret that it does not hold, and {variables} is not set");
            return Err(Failure::usage(
                "missing_secret",
                message,
                format!("Set {variables}, or keep it with `vault save`, and run it again."),
            ));
        }
        let (states, first_state) = Default::default();
        Ok(Self { flow, settings, adapter, secrets, states, first_state, steps: Vec::new(), changed: Vec::new() })
    }

    /// Loads the saved states that the flow restores. `chosen` stands in for the first of them, or if there is
    /// none, is restored before the first step.
    pub fn with_states(
        mut self,
        mut chosen: Option<&str>,
        load: impl Fn(&str) -> Result<StorageState, Failure>,
    ) -> Result<Self, Failure> {
        for name in self.flow.states()? {
            if let std::collections::hash_map::Entry::Vacant(entry) = self.states.entry(name) {
                let state = load(chosen.take().unwrap_or(entry.key()))?;
                entry.insert(state);
            }
        }
        if let Some(name) = chosen {
            self.states.insert(name.into(), load(name)?);
            self.first_state = Some(name.into());
        }
        Ok(self)
    }

    /// Runs in the executor's current tab. The run's bundle goes to `output`, and a failure's page beside it.
    pub async fn run(mut self, executor: &Executor, output: &Path) -> Result<RunOutcome, Failure> {
        let began = Instant::now();
        let scratch = fs::private_temporary_dir(&std::env::temp_dir())
            .map_err(|error| Failure::writing(&std::env::temp_dir(), error))?;
        let page = executor.context().current().await?;
        let viewport = self.flow.identity().viewport;
        if self.flow.bundle().is_some() && page.viewport() != viewport {
            page.set_viewport(viewport).await?;
        }
        if let Some(name) = &self.first_state {
            let request = Request::new(Action::RestoreState { name: name.clone() }, self.settings.default_timeout);
            let done = executor.perform(Request { state: self.states.get(name), ..request }).await?;
            done.failure.map_or(Ok(()), Err)?;
        }
        let recording = self.start_recording(executor, &scratch.path().join("journal")).await?;
        let mut player = Player {
            flow: self.flow,
            executor,
            secrets: &self.secrets.clone(),
            states: &std::mem::take(&mut self.states),
            timeout: self.settings.timeout,
            default_timeout: self.settings.default_timeout,
            lead_in: self.settings.lead_in,
            scratch: scratch.path(),
            tabs: Tabs::new(&page),
            early_downloads: 0,
            refusal: None,
            cache: &self.settings.cache,
            lessons: Vec::new(),
        };
        let goal = executor.goal();
        let diverged = self.play(&mut player).await;
        executor.set_goal(goal);
        let mut outcome = self.outcome(diverged.as_ref());
        if outcome.status != RunStatus::Failed {
            // A cache that cannot be written costs later runs some time, and this one nothing.
            outcome.details.extend(self.settings.cache.learn(&player.lessons).err().map(|error| error.to_string()));
        }
        if let Some(recording) = recording {
            outcome.bundle = Some(self.seal(executor, &recording, outcome.status, output).await?);
        }
        if let Some(diverged) = diverged {
            let page = output.with_extension("failure.html");
            diverged.write_page(self.flow, self.changed, &page)?;
            outcome.failure_page = Some(page);
        }
        outcome.duration_ms = began.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
        Ok(outcome)
    }

    async fn start_recording(&self, executor: &Executor, journal: &Path) -> Result<Option<Arc<Recording>>, Failure> {
        let Some(Evidence { key, operator }) = &self.settings.evidence else { return Ok(None) };
        let (context, (kind, source)) = (executor.context(), self.flow.kind_and_source());
        let viewport = context.current().await?.viewport();
        let mut manifest = Manifest::new(kind, &self.flow.name, operator, context.browser_info().await?, viewport);
        manifest.source = Some(source);
        if let Some(original) = self.flow.bundle().map(|bundle| bundle.manifest()) {
            (manifest.goal, manifest.labels) = (original.goal.clone(), original.labels.clone());
        }
        if !executor.has_recording() {
            executor.gate().forget_names();
        }
        let recording = Arc::new(Recording::start(journal, manifest, key.clone())?);
        executor.attach(recording.clone(), false).await?;
        Ok(Some(recording))
    }

    /// Stops at the first step that fails. Those after it are listed as skipped.
    async fn play(&mut self, player: &mut Player<'_>) -> Option<Diverged> {
        let mut diverged = None;
        for (index, cue) in self.flow.cues().enumerate() {
            let number = index + 1;
            let mut outcome = StepOutcome { number, status: StepStatus::Skipped, narration: String::new(), heal: None };
            let mut recorded = None;
            let done = match cue.map(|cue| self.adapter.apply(index, cue)) {
                Ok(Cue::Recorded(step)) => {
                    outcome.narration.clone_from(&step.narration);
                    player.executor.set_goal(step.goal.clone());
                    let step = recorded.insert(*step);
                    if diverged.is_none() { Some(player.recorded(step).await) } else { None }
                }
                Ok(Cue::Scripted(step)) if diverged.is_none() => Some(player.scripted(&step).await),
                Ok(Cue::Merged) if diverged.is_none() => {
                    outcome.status = StepStatus::Passed;
                    None
                }
                Ok(Cue::Skipped(narration)) => {
                    outcome.narration = narration;
                    None
                }
                Err(failure) if diverged.is_none() => Some(Err(failure)),
                _ => None,
            };
            if let Some(done) = done
                && let Some((failure, done)) = self.judge(&mut outcome, done)
            {
                let done = pictured(player.executor, done).await;
                diverged = Some(Diverged { number, failure, recorded, done, refusal: player.refusal.take() });
            }
            self.steps.push(outcome);
        }
        diverged
    }

    /// Fills in a step's outcome, and returns its failure if it has one.
    fn judge(&mut self, outcome: &mut StepOutcome, done: Result<Done, Failure>) -> Option<(Failure, Option<Done>)> {
        outcome.status = StepStatus::Failed;
        let done = match done {
            Ok(done) => done,
            Err(failure) => return Some((failure, None)),
        };
        self.changed.extend(change_made_by(outcome.number, &done.step));
        if let Some(failure) = done.failure.clone() {
            outcome.narration.clone_from(&done.step.narration);
            return Some((failure, Some(done)));
        }
        outcome.status = if done.step.outcome == Outcome::Healed { StepStatus::Healed } else { StepStatus::Passed };
        (outcome.narration, outcome.heal) = (done.step.narration, done.step.heal);
        None
    }

    fn outcome(&mut self, diverged: Option<&Diverged>) -> RunOutcome {
        let healed = self.steps.iter().find(|step| step.status == StepStatus::Healed);
        let error = match (diverged, healed) {
            (Some(Diverged { number, failure, .. }), _) => {
                Some(Failure::new(&failure.code, format!("step {number}: {failure}"), &failure.hint))
            }
            (None, Some(step)) if self.settings.strict => {
                let hint = "If the change is intended, keep this run's bundle as the new baseline.";
                Some(Failure::new(
                    "healed",
                    format!("step {} was healed, which --strict does not allow", step.number),
                    hint,
                ))
            }
            (None, _) => None,
        };
        let passed = if healed.is_some() { RunStatus::Healed } else { RunStatus::Passed };
        RunOutcome {
            input: self.flow.path.clone(),
            name: self.flow.name.clone(),
            status: if error.is_some() { RunStatus::Failed } else { passed },
            bundle: None,
            failure_page: None,
            complete: self.flow.is_complete(),
            duration_ms: 0,
            error,
            details: diverged.map(|diverged| diverged.details(&self.changed)).unwrap_or_default(),
            steps: std::mem::take(&mut self.steps),
        }
    }

    async fn seal(
        &self,
        executor: &Executor,
        recording: &Arc<Recording>,
        status: RunStatus,
        output: &Path,
    ) -> Result<PathBuf, Failure> {
        recording.manifest(|manifest| manifest.status = Some(status));
        let key = self.settings.evidence.as_ref().expect("only evidence is sealed").key.clone();
        let sealed = executor.seal(recording, key, output.into()).await;
        executor.detach(recording);
        Ok(sealed?.0.path)
    }
}

/// A run that keeps no evidence still gets a picture of where it failed.
async fn pictured(executor: &Executor, done: Option<Done>) -> Option<Done> {
    let mut done = done?;
    if let (None, Some(page)) = (&done.seen.before, executor.context().current_if_any()) {
        let needles = executor.gate().needles();
        let frame = tokio::time::timeout(Duration::from_secs(5), page.frame(ImageFormat::Jpeg, &needles)).await;
        done.seen.after = frame.ok().and_then(Result::ok);
        done.seen.before.clone_from(&done.seen.after);
    }
    Some(done)
}
