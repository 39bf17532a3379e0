//! How a replay went.

use std::path::{Path, PathBuf};

use reenact_bundle_format::{Failure, Heal, RunStatus};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunOutcome {
    pub input: PathBuf,
    pub name: String,
    pub status: RunStatus,
    /// The run's own evidence.
    pub bundle: Option<PathBuf>,
    /// The page that shows the first divergence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure_page: Option<PathBuf>,
    /// False when the input was a recording that had been cut short.
    pub complete: bool,
    pub duration_ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
    /// What a person needs to understand the failure, a line each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<String>,
    pub steps: Vec<StepOutcome>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StepOutcome {
    pub number: usize,
    pub status: StepStatus,
    pub narration: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heal: Option<Heal>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepStatus {
    Passed,
    Healed,
    Failed,
    Skipped,
}

impl RunOutcome {
    /// A run that could not begin.
    pub fn refused(input: &Path, failure: Failure) -> Self {
        Self {
            input: input.into(),
            name: input.file_stem().unwrap_or_default().to_string_lossy().into(),
            status: RunStatus::Failed,
            bundle: None,
            failure_page: None,
            complete: true,
            duration_ms: 0,
            error: Some(failure),
            details: Vec::new(),
            steps: Vec::new(),
        }
    }

    /// A line for the run, then what failed or was healed.
    pub fn summary(&self) -> String {
        let status = match self.status {
            RunStatus::Passed => "passed",
            RunStatus::Healed => "healed",
            RunStatus::Failed => "FAILED",
        };
        let steps = reenact_report::words::count(self.steps.len(), "step");
        let mut lines =
            vec![format!("{status}  {} ({steps}, {:.1} s)", self.input.display(), self.duration_ms as f64 / 1e3)];
        lines.extend((!self.complete).then(|| "The recording is incomplete: it was cut short.".into()));
        lines.extend(self.steps.iter().flat_map(StepOutcome::heal_lines));
        lines.extend(self.error.iter().map(|error| error.message.clone()).chain(self.details.clone()));
        lines.extend(self.failure_page.iter().map(|page| format!("Side by side: {}", page.display())));
        lines.extend(self.bundle.iter().map(|bundle| format!("Evidence: {}", bundle.display())));
        lines.join("\n  ")
    }
}

impl StepOutcome {
    fn heal_lines(&self) -> Vec<String> {
        let Some(heal) = &self.heal else { return Vec::new() };
        let runner_up =
            heal.runner_up.as_ref().map(|(who, score)| format!("; next best {who}, {score:.2}")).unwrap_or_default();
        let head = format!("Step {} healed: {} (score {:.2}{runner_up})", self.number, self.narration, heal.score);
        [head].into_iter().chain(heal.changes.iter().map(|change| format!("  {change}"))).collect()
    }
}
