//! What has been done in a session, whether or not it was being recorded. It outlives the daemon, as
//! `history/timeline.jsonl` and the latest frames beside it.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use reenact_bundle_format::{Action, Actor, Annotation, Outcome, Rect, Timestamp, Viewport, fs};
use reenact_recorder::Done;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

const VERSION: u32 = 1;
const FILE: &str = "timeline.jsonl";
const KEPT: usize = 2000;
/// How many of the latest entries keep their frames. An annotation keeps its own for as long as it is kept.
const FRAMES_KEPT: usize = 300;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TimelineEntry {
    pub number: u32,
    pub at: Timestamp,
    pub actor: Actor,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    pub kind: String,
    pub narration: String,
    pub outcome: Outcome,
    pub url: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub viewport: Viewport,
    /// The target's box in the frame from before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rect: Option<Rect>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub annotation: Option<Annotation>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Moment {
    Before,
    After,
}

#[derive(Serialize, Deserialize)]
struct Line {
    version: u32,
    #[serde(flatten)]
    entry: TimelineEntry,
}

pub(crate) struct Timeline {
    folder: PathBuf,
    entries: Mutex<VecDeque<TimelineEntry>>,
    last: watch::Sender<u32>,
}

impl Timeline {
    /// A line that a crash cut short is left out.
    pub fn open(session: &Path) -> Self {
        let timeline = Self { folder: session.join("history"), entries: Mutex::default(), last: watch::Sender::new(0) };
        let stored = std::fs::read(timeline.folder.join(FILE)).unwrap_or_default();
        let lines = stored.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice::<Line>(line).ok());
        lines.filter(|line| line.version == VERSION).for_each(|line| timeline.keep(line.entry));
        if !stored.is_empty() {
            report(timeline.rewrite());
        }
        timeline
    }

    /// The number of the latest entry, or 0.
    pub fn last(&self) -> u32 {
        *self.last.borrow()
    }

    /// Follows [`last`](Self::last).
    pub fn subscribe(&self) -> watch::Receiver<u32> {
        self.last.subscribe()
    }

    pub fn after(&self, number: u32) -> Vec<TimelineEntry> {
        self.entries.lock().iter().filter(|entry| entry.number > number).cloned().collect()
    }

    /// Waits until there are entries after `number` that are `wanted`.
    pub async fn next(&self, number: u32, wanted: impl Fn(&TimelineEntry) -> bool) {
        let _ = self.subscribe().wait_for(|_| self.after(number).iter().any(&wanted)).await;
    }

    pub fn frame(&self, number: u32, moment: Moment) -> Option<Vec<u8>> {
        std::fs::read(self.frame_path(number, moment)).ok()
    }

    pub fn add(&self, Done { step, seen, .. }: &Done) -> TimelineEntry {
        let entry = TimelineEntry {
            number: self.last() + 1,
            at: step.at,
            actor: step.actor,
            author: step.author.clone(),
            kind: step.action.kind(),
            narration: step.narration.clone(),
            outcome: step.outcome,
            url: step.url_after.clone(),
            error: step.error.as_ref().map(|error| error.message.clone()),
            viewport: step.viewport,
            rect: step.target.as_ref().map(|target| target.rect),
            annotation: if let Action::Annotation { annotation } = &step.action {
                Some(annotation.clone())
            } else {
                None
            },
        };
        let store = || {
            fs::create_private_dir(&self.folder)?;
            for (frame, moment) in [(&seen.before, Moment::Before), (&seen.after, Moment::After)] {
                let Some(frame) = frame else { continue };
                fs::private_file()
                    .truncate(true)
                    .open(self.frame_path(entry.number, moment))?
                    .write_all(&frame.image)?;
            }
            fs::private_file().append(true).open(self.folder.join(FILE))?.write_all(&line(&entry))
        };
        report(store());
        self.keep(entry.clone());
        if (entry.number as usize).is_multiple_of(KEPT) {
            report(self.rewrite());
        }
        entry
    }

    fn keep(&self, entry: TimelineEntry) {
        let (mut entries, number) = (self.entries.lock(), entry.number);
        entries.push_back(entry);
        let aging = entries.len().checked_sub(FRAMES_KEPT + 1).map(|index| &entries[index]);
        aging.filter(|entry| entry.annotation.is_none()).into_iter().for_each(|entry| self.delete_frames(entry));
        if entries.len() > KEPT {
            // What a person wrote goes last.
            let oldest = entries.iter().take(KEPT / 2).position(|entry| entry.annotation.is_none()).unwrap_or(0);
            entries.remove(oldest).iter().for_each(|entry| self.delete_frames(entry));
        }
        drop(entries);
        self.last.send_replace(number);
    }

    fn rewrite(&self) -> io::Result<()> {
        fs::write_atomically(&self.folder.join(FILE), &self.entries.lock().iter().flat_map(line).collect::<Vec<_>>())
    }

    fn frame_path(&self, number: u32, moment: Moment) -> PathBuf {
        self.folder.join(format!("{number}-{}.jpg", if moment == Moment::Before { "before" } else { "after" }))
    }

    fn delete_frames(&self, entry: &TimelineEntry) {
        for moment in [Moment::Before, Moment::After] {
            // Most entries have none.
            let _ = std::fs::remove_file(self.frame_path(entry.number, moment));
        }
    }
}

fn line(entry: &TimelineEntry) -> Vec<u8> {
    let mut line = serde_json::to_vec(&Line { version: VERSION, entry: entry.clone() }).expect("it is plain data");
    line.push(b'\n');
    line
}

/// The history is not the evidence, so failing to store it fails no action. It goes to the daemon's log.
fn report(stored: io::Result<()>) {
    if let Err(error) = stored {
        eprintln!("cannot store the history: {error}");
    }
}

#[cfg(test)]
mod tests {
    use reenact_bundle_format::Step;

    use super::*;

    fn note(timeline: &Timeline, action: Action) {
        timeline.add(&Step::new(Actor::Human, action, "Did it").into());
    }

    #[test]
    fn the_golden_history_opens_and_goes_on_after_a_line_that_was_cut_short() {
        let session = tempfile::tempdir().unwrap();
        let golden = include_str!("../golden/history-v1.jsonl");
        fs::write_atomically(&session.path().join("history").join(FILE), format!("{golden}{{\"vers").as_bytes())
            .unwrap();
        note(&Timeline::open(session.path()), Action::Back);
        let entries = Timeline::open(session.path()).after(0);
        assert_eq!(entries.iter().map(|entry| entry.number).collect::<Vec<_>>(), [1, 2, 3]);
        assert_eq!(entries[0].narration, "Clicked \"Save\"");
        assert_eq!(entries[1].annotation.as_ref().unwrap().text, "Check this");
    }

    #[test]
    fn a_long_history_drops_its_oldest_entries_but_not_its_annotations() {
        let session = tempfile::tempdir().unwrap();
        let timeline = Timeline::open(session.path());
        note(&timeline, Action::Annotation { annotation: Annotation::default() });
        (0..KEPT + 10).for_each(|_| note(&timeline, Action::Back));
        let entries = Timeline::open(session.path()).after(0);
        assert_eq!((entries.len(), entries[0].number, entries[1].number), (KEPT, 1, 13));
        assert_eq!(entries, timeline.after(0));
    }
}
