//! A recording as a script for another tool to run. Neither tool heals, so each element is named in the way most
//! likely to fail, rather than to hit another element, once the page has changed.

mod identity;
mod playwright;
mod recorder;

use reenact_bundle_format::{Action, HIDDEN, Outcome, Step, Target};
use reenact_verifier::Bundle;

use self::identity::Identity;
pub use self::playwright::playwright;
pub use self::recorder::{Secrets, recorder};
use crate::outline::find_target;
use crate::{ExportError, Notices, Result};

/// How a secret's placeholder begins.
const SECRET: &str = "[secret:";

/// A step, with what its page's outline says about it.
struct Planned {
    step: Step,
    target: Option<Identity>,
    drop_target: Option<Identity>,
    /// The target's states before the step, such as `checked`, where they are known.
    states: Option<Vec<String>>,
    has_frames: bool,
    /// Whether some part of the page was marked `aria-busy` when the step went ahead.
    was_busy: bool,
}

impl Planned {
    /// Whether a script has something to do for it. Like a replay, it does not repeat what failed.
    fn acts(&self) -> bool {
        let told = matches!(self.step.action, Action::Annotation { .. } | Action::Note { .. } | Action::Gap { .. });
        !told && self.step.outcome != Outcome::Failed
    }

    fn is(&self, state: &str) -> Option<bool> {
        self.states.as_ref().map(|states| states.iter().any(|held| held == state))
    }

    fn required(&self) -> Result<&Identity> {
        self.target.as_ref().ok_or_else(|| ExportError::step(&self.step, "it has no target", RECORD_AGAIN))
    }
}

const RECORD_AGAIN: &str = "A script without it would not do what was recorded. Record the flow again.";

/// The steps, unless one of them is missing from the record.
fn plan(bundle: &Bundle) -> Result<Vec<Planned>> {
    let planned = bundle.records().map(|record| {
        let record = record?;
        let Some(step) = record.step else {
            let (number, narration, reason) = (record.entry.number, record.entry.kind, "it was withheld".into());
            return Err(ExportError::Step {
                number,
                narration,
                reason,
                hint: "Export the bundle from before its redaction.",
            });
        };
        let lost = match &step.action {
            Action::Gap { acted: true, .. } => Some("what was done in it was not captured"),
            Action::Unknown => Some("it is of a kind that this release does not know"),
            Action::Navigate { url } if url.contains(HIDDEN) && step.outcome != Outcome::Failed => {
                Some("a token was removed from its address")
            }
            _ => None,
        };
        if let Some(reason) = lost {
            return Err(ExportError::step(&step, reason, RECORD_AGAIN));
        }
        let nodes = bundle.outline(&record.entry)?.unwrap_or_default().nodes;
        let identify = |target: &Option<Target>| target.as_ref().map(|target| Identity::of(target, &nodes));
        let node = step.target.as_ref().and_then(|target| find_target(&nodes, target));
        Ok(Planned {
            target: identify(&step.target),
            drop_target: identify(&step.drop_target),
            states: node.map(|index| nodes[index].states.clone()),
            was_busy: nodes.iter().any(|node| node.states.iter().any(|state| state == "busy")),
            has_frames: nodes.iter().any(|node| node.role == "iframe"),
            step,
        })
    });
    let planned = planned.collect::<Result<Vec<_>>>()?;
    if planned.iter().any(Planned::acts) { Ok(planned) } else { Err(ExportError::Empty("the bundle holds no action")) }
}

/// Where a script is weaker than the recording. `by_position` are the steps whose elements are found by place alone.
fn notices(bundle: &Bundle, steps: &[Planned], by_position: &[u32]) -> Notices {
    let failed: Vec<_> =
        steps.iter().map(|it| &it.step).filter(|it| it.outcome == Outcome::Failed).map(|it| it.number).collect();
    let about = |numbers: &[u32], remark: &str| {
        let list = numbers.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
        (!numbers.is_empty())
            .then(|| format!("{remark}: {} {list}.", if numbers.len() == 1 { "step" } else { "steps" }))
    };
    let notices = [
        (!bundle.manifest().complete).then(|| "The recording was cut short, so the script is too.".into()),
        about(&failed, "Left out, having failed when recorded"),
        about(by_position, "Found by position alone, since nothing else tells the element from others"),
    ];
    notices.into_iter().flatten().collect()
}

/// `eval` allows `await` at the top level, as the console does. Other tools need a function around it.
fn awaitable(code: &str) -> String {
    if code.contains("await") { format!("(async () => {{ {code}\n}})()") } else { code.into() }
}

fn is_blank(url: &str) -> bool {
    url.is_empty() || url == "about:blank"
}

/// A string in double quotes, as JSON, JavaScript and Playwright's selectors all read it.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A string in CSS.
fn css_string(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        '\0'..' ' => format!("\\{:x} ", u32::from(c)),
        _ => c.into(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
