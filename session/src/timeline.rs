//! What has been done in a session, whether or not it was being recorded.

use std::collections::VecDeque;

use parking_lot::Mutex;
use reenact_bundle_format::{Actor, Outcome, Timestamp};
use reenact_recorder::{Done, Observer};
use serde::{Deserialize, Serialize};

const KEPT: usize = 2000;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TimelineEntry {
    pub number: u32,
    pub at: Timestamp,
    pub actor: Actor,
    pub kind: String,
    pub narration: String,
    pub outcome: Outcome,
    pub url: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Default)]
pub(crate) struct Timeline(Mutex<VecDeque<TimelineEntry>>);

impl Timeline {
    pub fn entries(&self) -> Vec<TimelineEntry> {
        self.0.lock().iter().cloned().collect()
    }
}

impl Observer for Timeline {
    fn recorded(&self, Done { step, .. }: &Done) {
        let mut entries = self.0.lock();
        let number = entries.back().map_or(1, |last| last.number + 1);
        if entries.len() == KEPT {
            entries.pop_front();
        }
        entries.push_back(TimelineEntry {
            number,
            at: step.at,
            actor: step.actor,
            kind: step.action.kind(),
            narration: step.narration.clone(),
            outcome: step.outcome,
            url: step.url_after.clone(),
            error: step.error.as_ref().map(|error| error.message.clone()),
        });
    }
}
