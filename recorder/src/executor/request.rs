//! What goes into the executor, and what comes out.

use std::path::PathBuf;
use std::time::Duration;

use futures_util::future::BoxFuture;
use reenact_browser::{Download, Frame, Page, StorageState};
use reenact_bundle_format::{Action, Actor, Failure, Outline, SecretUse, Step};

use crate::{Gate, Locate, Secret};

pub struct Request<'a> {
    /// Its text is as the caller gave it, secrets included.
    pub action: Action,
    /// Where to act, if not in the current tab. It becomes current.
    pub tab: Option<Page>,
    pub target: Option<&'a dyn Locate>,
    pub drop_target: Option<&'a dyn Locate>,
    /// Marks the typed text as a secret of this name.
    pub secret_name: Option<String>,
    /// The local files of an upload, in the action's order.
    pub files: Vec<PathBuf>,
    /// What a replayed action's secrets and placeholders stand for.
    pub secrets: &'a [Secret],
    /// The saved state that the action names.
    pub state: Option<&'a StorageState>,
    /// What must come of it.
    pub expect: Option<&'a dyn Expect>,
    pub actor: Actor,
    pub author: Option<String>,
    pub timeout: Duration,
    /// Whether an observer may delay the action to show where it will land.
    pub lead_in: bool,
    /// Whether the step may come back before it has its last frame and is written, so that the next can begin to look
    /// for its target meanwhile. A failure to write it then falls on the next step, or on the sealing.
    pub overlap: bool,
}

impl Request<'_> {
    pub fn new(action: Action, timeout: Duration) -> Self {
        Self {
            action,
            tab: None,
            target: None,
            drop_target: None,
            secret_name: None,
            files: Vec::new(),
            secrets: &[],
            state: None,
            expect: None,
            actor: Actor::Agent,
            author: None,
            timeout,
            lead_in: false,
            overlap: false,
        }
    }
}

pub trait Expect: Send + Sync {
    /// Judges a step that has settled, with its effects so far and no secrets.
    fn judge(&self, step: &Step) -> Verdict;
}

#[derive(Debug, Clone, PartialEq)]
pub enum Verdict {
    Met,
    /// What has not come yet, but may.
    Waiting(String),
    /// What came instead.
    Wrong(String),
}

/// The page around a step, with no secrets.
#[derive(Debug, Clone, Default)]
pub struct Seen {
    pub before: Option<Frame>,
    pub after: Option<Frame>,
    pub outline: Option<Outline>,
}

impl Seen {
    pub(super) fn is_masked(&self) -> bool {
        [&self.before, &self.after].into_iter().flatten().any(|frame| frame.masked)
    }
}

/// What happened, with no secrets.
#[derive(Debug, Clone)]
pub struct Done {
    pub step: Step,
    pub seen: Seen,
    /// The secrets that replaying the step needs.
    pub secrets: Vec<SecretUse>,
    /// The files behind `step.effects.downloads`, as they came.
    pub downloads: Vec<Download>,
    /// What a script gave.
    pub value: serde_json::Value,
    /// The step's own failure, or that of writing it down.
    pub failure: Option<Failure>,
}

impl From<Step> for Done {
    fn from(step: Step) -> Self {
        let failure = step.error.clone();
        Self {
            step,
            seen: Seen::default(),
            secrets: Vec::new(),
            downloads: Vec::new(),
            value: Default::default(),
            failure,
        }
    }
}

/// Whoever watches and controls an executor. Time spent here does not count against an action's timeout.
pub trait Observer: Send + Sync {
    /// Before an action begins. It may wait, or refuse.
    fn admit<'a>(&'a self, _request: &'a Request<'a>, _gate: &'a Gate) -> BoxFuture<'a, Result<(), Failure>> {
        Box::pin(async { Ok(()) })
    }

    /// Asked again and again while an admitted action has done nothing yet. An error ends it.
    fn may_go_on(&self, _actor: Actor) -> Result<(), Failure> {
        Ok(())
    }

    /// When the target is known and nothing has been done yet. The step is narrated, and has no secrets.
    fn aimed<'a>(&'a self, _step: &'a Step, _lead_in: bool) -> BoxFuture<'a, ()> {
        Box::pin(async {})
    }

    /// Whether frames are wanted even with no recording open.
    fn wants_frames(&self) -> bool {
        false
    }

    /// Whether every step but a gap is to go unrecorded for now.
    fn is_private(&self) -> bool {
        false
    }

    fn recorded(&self, done: &Done);
}
