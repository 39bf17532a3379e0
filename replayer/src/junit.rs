//! Runs as JUnit XML, which CI systems read: a test case for each.

use askama::Template;
use reenact_bundle_format::{RunStatus, printable};

use crate::RunOutcome;

#[derive(Template)]
#[template(
    ext = "xml",
    source = r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="reenact" tests="{{ runs.len() }}" failures="{{ failures }}" time="{{ time }}">
  <testsuite name="reenact" tests="{{ runs.len() }}" failures="{{ failures }}" errors="0" skipped="0" time="{{ time }}">
  {%- for run in runs %}
    <testcase name="{{ self.legal(run.name) }}" classname="{{ self.legal(&run.input.display().to_string()) }}" time="{{ self.seconds(*run.duration_ms) }}">
    {%- if let Some(error) = run.error %}
      <failure type="{{ error.code }}" message="{{ self.legal(error.message) }}">{{ self.legal(&run.summary()) }}</failure>
    {%- else %}
      <system-out>{{ self.legal(&run.summary()) }}</system-out>
    {%- endif %}
    </testcase>
  {%- endfor %}
  </testsuite>
</testsuites>
"#
)]
struct Report<'a> {
    runs: &'a [RunOutcome],
    failures: usize,
    time: f64,
}

impl Report<'_> {
    /// XML cannot hold control characters or these two, even escaped.
    fn legal(&self, text: &str) -> String {
        printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
    }

    fn seconds(&self, milliseconds: u64) -> f64 {
        milliseconds as f64 / 1e3
    }
}

pub fn junit(runs: &[RunOutcome]) -> String {
    let failures = runs.iter().filter(|run| run.status == RunStatus::Failed).count();
    let time = runs.iter().map(|run| run.duration_ms).sum::<u64>() as f64 / 1e3;
    Report { runs, failures, time }.render().expect("a string takes any text")
}
