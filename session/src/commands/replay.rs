use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use reenact_browser::{Browser, LaunchOptions};
use reenact_bundle_format::{Exit, Failure, RunStatus, Timestamp, first_free, fs, printable, salt};
use reenact_export::dataset::Shard;
use reenact_recorder::Executor;
use reenact_replayer::{Changes, Evidence, Flow, RunOutcome, Settings};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::{Run, name_and_value};
use crate::call::Call;
use crate::states::States;
use crate::vault::Vault;
use crate::{Caller, Reply, Result};

/// Verify bundles and run them again, healing what has changed harmlessly
///
/// With --session it runs in that session's browser and leaves the last tab open. Without, it starts a browser of its
/// own and gives each input a clean context.
#[derive(Clone, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Replay {
    /// Bundles, folders of bundles, or Chrome DevTools Recorder .json files
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Run against this copy of the site that the flow opens first
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// Move another origin too, such as that of a sign-in page
    #[arg(long, value_name = "FROM=TO")]
    pub map_origin: Vec<String>,
    /// Type something else. NAME is the field's label, name or id, or the text that was recorded
    #[arg(long, value_name = "NAME=VALUE")]
    pub var: Vec<String>,
    /// Begin with this saved state, or use it for the first that the flow restores
    #[arg(long, value_name = "NAME")]
    pub state: Option<String>,
    /// The run's own bundle, or with several inputs a folder for them [default: in the session's folder]
    #[arg(long, short, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// Write JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Fail a run in which a step was healed
    #[arg(long)]
    pub strict: bool,
    /// Write no bundle, which is faster. Every check is still made
    #[arg(long)]
    pub no_evidence: bool,
    /// How many to run at once [default: 1]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    pub jobs: Option<u16>,
    /// Run only this share of the inputs, counting from 1
    #[arg(long, value_name = "I/N")]
    pub shard: Option<String>,
    /// Add an RFC 3161 timestamp from this authority to each run's bundle
    #[arg(long, value_name = "URL", value_parser = crate::tsa::parse_url, conflicts_with = "no_evidence")]
    pub tsa: Option<String>,
}

/// Where the runs happen.
enum Stage<'a> {
    Session(&'a Executor),
    /// The browsers that are free. Each job has one, since a browser draws for one run at a time. It is started
    /// when an input has been found fit to run.
    Own(Mutex<Vec<Browser>>),
}

impl Run for Replay {
    async fn run(self, caller: &Caller) -> Result<Reply> {
        if caller.options.session.is_some() {
            return crate::daemon::send(caller, self.into()).await;
        }
        self.run_all(caller, Stage::Own(Mutex::default())).await
    }

    async fn in_session(self, call: &Call) -> Result<Reply> {
        if self.jobs > Some(1) {
            return Err(Failure::usage(
                "usage",
                "a session runs one replay at a time",
                "Leave out --session or --jobs.",
            ));
        }
        self.run_all(&call.caller, Stage::Session(&*call.executor().await?)).await
    }
}

impl Replay {
    async fn run_all(&self, caller: &Caller, stage: Stage<'_>) -> Result<Reply> {
        let (settings, trust) = (self.settings(caller)?, caller.trust()?);
        let inputs = self.plan(caller)?;
        self.require_variables_used(&settings.changes, &inputs, &trust)?;
        let one = async |(index, (input, output)): (usize, &(PathBuf, PathBuf))| {
            let outcome = async {
                run_one(caller, &stage, &Flow::open(input, &trust)?, &settings, self.state.as_deref(), output).await
            };
            (index, outcome.await.unwrap_or_else(|failure| RunOutcome::refused(input, failure)))
        };
        let mut running =
            stream::iter(inputs.iter().enumerate()).map(one).buffer_unordered(self.jobs.unwrap_or(1).into());
        let (mut runs, mut unstamped) = (Vec::new(), None);
        while let Some((index, run)) = running.next().await {
            if inputs.len() > 1 && matches!(stage, Stage::Own(_)) {
                let head = run.summary().lines().next().map(printable).unwrap_or_default();
                let _ = writeln!(std::io::stderr(), "[{}/{}] {head}", runs.len() + 1, inputs.len());
            }
            if let Some((url, bundle)) = self.tsa.as_ref().zip(run.bundle.as_ref()) {
                unstamped = unstamped.or(crate::tsa::timestamp(caller, bundle, url).await.err());
            }
            runs.push((index, run));
        }
        runs.sort_by_key(|(index, _)| *index);
        let runs: Vec<_> = runs.into_iter().map(|(_, run)| run).collect();
        if let Some(path) = self.junit.as_ref().map(|path| caller.path(path)) {
            fs::write_atomically(&path, reenact_replayer::junit(&runs).as_bytes())
                .map_err(|error| Failure::writing(&path, error))?;
        }
        let reply = reply(runs);
        Ok(Reply { failure: reply.failure.or(unstamped), ..reply })
    }

    fn settings(&self, caller: &Caller) -> Result<Settings> {
        let origin = |text: &str| {
            let url = Url::parse(text).ok().filter(|url| url.scheme().starts_with("http"));
            url.ok_or_else(|| {
                Failure::usage(
                    "bad_url",
                    format!("{text:?} is not a web address"),
                    "Write it like http://localhost:8000.",
                )
            })
        };
        let moved = |argument: &String| {
            name_and_value("--map-origin", argument).and_then(|(from, to)| Ok((origin(&from)?, origin(&to)?)))
        };
        let evidence = || Ok::<_, Failure>(Evidence { key: caller.signing_key()?, operator: caller.operator() });
        Ok(Settings {
            changes: Changes {
                base_url: self.base_url.as_deref().map(origin).transpose()?,
                origins: self.map_origin.iter().map(moved).collect::<Result<_>>()?,
                variables: self.var.iter().map(|argument| name_and_value("--var", argument)).collect::<Result<_>>()?,
            },
            timeout: caller.options.timeout.map(Duration::from_millis),
            default_timeout: caller.timeout(),
            strict: self.strict,
            cache: caller.cache()?,
            lead_in: !caller.options.no_narration_delay,
            evidence: (!self.no_evidence).then(evidence).transpose()?,
        })
    }

    /// This shard's inputs, each with the path of its run's bundle.
    fn plan(&self, caller: &Caller) -> Result<Vec<(PathBuf, PathBuf)>> {
        let given: Vec<_> = self.inputs.iter().map(|input| caller.path(input)).collect();
        let inputs = reenact_verifier::find_bundles(&given)?;
        let shard = self.shard.as_deref().map(str::parse::<Shard>).transpose()?.unwrap_or_default();
        let output = self.output.as_ref().map(|output| caller.path(output));
        let is_folder = |path: &Path| path.is_dir() || path.as_os_str().to_string_lossy().ends_with(['/', '\\']);
        let mut planned: Vec<(PathBuf, PathBuf)> = Vec::new();
        for input in &inputs {
            let stem = input.file_stem().unwrap_or_default().to_string_lossy();
            let path = match &output {
                Some(file) if inputs == given && inputs.len() == 1 && !is_folder(file) => file.clone(),
                Some(folder) => {
                    let name =
                        |number: Option<u32>| number.map_or(format!("{stem}.zip"), |n| format!("{stem}-{n}.zip"));
                    first_free(
                        |number| folder.join(name(number)),
                        |path| planned.iter().all(|(_, taken)| taken != path),
                    )
                }
                None => {
                    let name = format!(
                        "{}-{}-{stem}.zip",
                        Timestamp::now().strftime("%Y%m%dT%H%M%SZ"),
                        &salt::random_hex()[..6]
                    );
                    caller.session_folder()?.join("replays").join(name)
                }
            };
            planned.push((input.clone(), path));
        }
        let originals: std::collections::HashSet<_> =
            inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
        if let Some((_, path)) =
            planned.iter().find(|(_, path)| path.canonicalize().is_ok_and(|path| originals.contains(&path)))
        {
            let message = format!("the run's bundle would replace its input {}", path.display());
            return Err(Failure::usage("usage", message, "Give another --output. An original is never rewritten."));
        }
        Ok(planned
            .into_iter()
            .enumerate()
            .filter(|(index, _)| shard.takes(*index))
            .map(|(_, planned)| planned)
            .collect())
    }

    /// A mistyped name would otherwise run with the recorded value, unnoticed.
    fn require_variables_used(
        &self,
        changes: &Changes,
        inputs: &[(PathBuf, PathBuf)],
        trust: &reenact_verifier::Trust,
    ) -> Result<()> {
        let mut unused: Vec<_> = changes.variables.iter().map(|(name, _)| name.as_str()).collect();
        for (input, _) in inputs {
            // One that cannot be opened is reported by its own run.
            let Some(flow) = (!unused.is_empty()).then(|| Flow::open(input, trust).ok()).flatten() else {
                return Ok(());
            };
            let used = changes.variables_used_by(&flow);
            unused.retain(|name| !used.contains(name));
        }
        let hint = "Name the field by its label, name or id, or give the text that was recorded.";
        let unknown = unused.first().filter(|_| self.shard.is_none());
        unknown.map_or(Ok(()), |name| {
            Err(Failure::usage("unknown_variable", format!("--var {name}: nothing is typed into such a field"), hint))
        })
    }
}

async fn run_one(
    caller: &Caller,
    stage: &Stage<'_>,
    flow: &Flow,
    settings: &Settings,
    state: Option<&str>,
    output: &Path,
) -> Result<RunOutcome> {
    let replay = reenact_replayer::Replay::prepare(flow, settings, |name, origin| match caller.secret(name) {
        None => Vault::of(caller)?.secret(name, origin, flow.secrets()),
        given => Ok(given),
    })?;
    let replay = replay.with_states(state, |name| States::of(caller).load(name))?;
    let free = match stage {
        Stage::Session(executor) => return replay.run(executor, output).await,
        Stage::Own(free) => free,
    };
    let used = free.lock().pop().filter(Browser::is_running);
    let browser = match used {
        Some(browser) => browser,
        None => {
            Browser::launch(&LaunchOptions { eager: settings.evidence.is_some(), ..caller.launch_options() }).await?
        }
    };
    let context = browser.new_context(crate::identity::overridden(flow.identity(), &caller.options)).await?;
    let outcome = replay.run(&Executor::new(context.clone(), None), output).await;
    context.close();
    free.lock().push(browser);
    outcome
}

fn reply(runs: Vec<RunOutcome>) -> Reply {
    let count = |status| runs.iter().filter(|run| run.status == status).count();
    let totals = format!(
        "{} passed, {} healed, {} failed",
        count(RunStatus::Passed),
        count(RunStatus::Healed),
        count(RunStatus::Failed)
    );
    let errors: Vec<_> = runs.iter().filter_map(|run| run.error.as_ref()).collect();
    // A run that never began has nothing to show but its error.
    let shown = runs.iter().filter(|run| runs.len() > 1 || !run.steps.is_empty() || run.error.is_none());
    let text: Vec<_> = shown.map(RunOutcome::summary).chain((runs.len() != 1).then(|| totals.clone())).collect();
    let failure = errors.first().map(|&first| match runs.len() {
        1 => first.clone(),
        _ if errors.iter().all(|error| error.exit == first.exit) => {
            Failure { message: format!("{totals}; first: {first}"), ..first.clone() }
        }
        _ => Failure { message: totals, exit: Exit::Failed, ..first.clone() },
    });
    Reply::new(text.join("\n")).with("runs", runs).failed(failure)
}
