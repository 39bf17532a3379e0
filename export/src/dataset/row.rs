//! The data set's own columns: a row for each action.

use std::collections::VecDeque;
use std::rc::Rc;

use reenact_bundle_format::{Action, Actor, Entry, Mark, Node, Rect, Step, Target, Value};
use serde::{Serialize, Serializer};

use super::column::{Image, columns};
use super::episode::{Episode, View};
use super::{Rows, Settings};
use crate::Result;

columns! {
    /// `datasets` infers an image folder's types from each split's own lines, and refuses splits that differ. So text
    /// is empty rather than null, and what is rare is JSON text there.
    struct Row {
        /// The bundle's id.
        episode_id: String,
        /// The step's number in its bundle, from 1. Annotations, gaps and withheld steps have numbers but no rows.
        step_id: u32,
        /// The goal in force, or empty.
        goal: String,
        /// `agent` or `human`.
        actor: String,
        /// When the action began, in RFC 3339 and UTC.
        timestamp: String,
        /// The first site that the episode visits.
        site: String,
        /// The page's address before the action.
        url: String,
        /// The page's address after it.
        url_after: String,
        /// In CSS pixels. `scale` is the number of image pixels to one of those.
        viewport: Viewport,
        /// The page before the action, after scrolling to its target. Null if it was withheld or not captured.
        #[serde(rename = "screenshot_file_name")]
        screenshot: Option<Rc<Image>>,
        /// The page after the action.
        #[serde(rename = "screenshot_after_file_name")]
        screenshot_after: Option<Rc<Image>>,
        /// Such as `navigate`, `click`, `fill`, `type`, `press`, `select`, `check`, `drag`, `scroll` or `assert`.
        action: String,
        /// The text, key, option, address or file name. A secret is `[secret:NAME]`.
        value: String,
        /// The whole action as JSON, with a drag's `drop_box` and `drop_point`.
        action_json: String,
        /// The action in plain words.
        narration: String,
        /// The target's ARIA role.
        target_role: String,
        /// The target's accessible name, or else its text.
        target_name: String,
        /// The target's box in `screenshot`, in that image's pixels from its top left corner.
        target_box: Option<Area>,
        /// Where the pointer went, in the same pixels. For an action without the pointer, the middle of the target.
        click_point: Option<Spot>,
        /// The elements and runs of text in the viewport, in page order, with boxes in the same pixels.
        elements: Vec<Element>,
        /// The episode's earlier actions, oldest first.
        previous_actions: Vec<Rc<Earlier>>,
        /// `ok`, `healed` (done on an element that had changed since it was recorded) or `failed`.
        outcome: String,
        /// Why the action failed.
        error: String,
        /// A person did this after the agent had been acting.
        is_correction: bool,
        /// This is the agent's last action before a person took over.
        was_corrected: bool,
        /// Something that was not captured, or was withheld, came between the previous row and this one.
        after_gap: bool,
        /// This is the episode's last action.
        is_last: bool,
        /// Notes made since the previous action. The last row also has those made after it. JSON text in `metadata.jsonl`.
        #[serde(serialize_with = "as_json_text")]
        annotations: Vec<Note>,
        /// The recording's labels, as a JSON object.
        labels: String,
        /// `recording`, `replay` or `import`.
        episode_kind: String,
        /// False if the recording was cut short.
        episode_complete: bool,
        /// The SHA-256 that identifies the signed bundle.
        bundle_digest: String,
        /// The name that the exporter's list of trusted keys gives the bundle's signer.
        signer: String,
        /// The fingerprint of the signer's key.
        signer_key: String,
    }
}

columns! {
    struct Viewport { width: u32, height: u32, scale: f64, }
}

columns! {
    #[derive(Clone, Copy)]
    struct Area { x: f64, y: f64, width: f64, height: f64, }
}

columns! {
    struct Spot { x: f64, y: f64, }
}

columns! {
    struct Element { role: String, name: String, tag: String, value: String, states: String, interactive: bool, depth: u32, bbox: Area, }
}

columns! {
    struct Earlier { step_id: u32, actor: String, action: String, value: String, narration: String, outcome: String, }
}

columns! {
    struct Note { step_id: u32, actor: String, text: String, prompt: String, boxes: Vec<Area>, }
}

fn as_json_text<S: Serializer>(value: &impl Serialize, serializer: S) -> Result<S::Ok, S::Error> {
    json(value).serialize(serializer)
}

pub(super) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("plain data is JSON")
}

/// The word under which an enum's value is stored.
fn word(value: impl Serialize) -> String {
    json(&value).trim_matches('"').into()
}

fn pixels(css: f64, scale: f64) -> f64 {
    (css * scale * 10.0).round() / 10.0
}

impl Area {
    pub fn new(rect: Rect, scale: f64) -> Self {
        let [x, y, width, height] = <[f64; 4]>::from(rect).map(|css| pixels(css, scale));
        Self { x, y, width, height }
    }
}

/// The part of a box that the viewport shows.
fn shown(rect: Rect, step: &Step) -> Option<Rect> {
    let (x, y) = (rect.x.max(0.0), rect.y.max(0.0));
    let width = (rect.x + rect.width).min(step.viewport.width.into()) - x;
    let height = (rect.y + rect.height).min(step.viewport.height.into()) - y;
    (width > 0.0 && height > 0.0).then_some(Rect { x, y, width, height })
}

fn place(target: Option<&Target>, step: &Step, scale: f64) -> (Option<Area>, Option<Spot>) {
    let placed = target.and_then(|target| {
        let rect = shown(target.rect, step)?;
        let point = target.point.unwrap_or(rect.center());
        Some((Area::new(rect, scale), Spot { x: pixels(point.x, scale), y: pixels(point.y, scale) }))
    });
    placed.unzip()
}

impl Element {
    fn new(node: Node, step: &Step, scale: f64) -> Option<Self> {
        // An option has no box of its own, only that of its list.
        let bbox = Area::new(shown(node.rect, step).filter(|_| node.tag != "option")?, scale);
        let Node { role, name, tag, value, states, interactive, depth, .. } = node;
        Some(Self { role, name, tag, value, states: states.join(" "), interactive, depth, bbox })
    }
}

pub(super) fn value_of(action: &Action) -> String {
    let text = |value: &Value| match value {
        Value::Text(text) => text.clone(),
        Value::Secret { secret, .. } => format!("[secret:{secret}]"),
    };
    match action {
        Action::Fill { value } | Action::Type { value } | Action::Dialog { text: Some(value), .. } => text(value),
        Action::Dialog { accept, .. } => if *accept { "accept" } else { "dismiss" }.into(),
        Action::Navigate { url } => url.clone(),
        Action::Press { key } | Action::KeyDown { key } | Action::KeyUp { key } => key.clone(),
        Action::Select { labels } => labels.join(", "),
        Action::Check { checked } => checked.to_string(),
        Action::Upload { files } => files.iter().map(|file| file.name.as_str()).collect::<Vec<_>>().join(", "),
        Action::Scroll { x, y, .. } => format!("{x},{y}"),
        Action::Eval { code } => code.clone(),
        _ => String::new(),
    }
}

pub(super) fn name_of(target: &Target) -> String {
    let element = &target.fingerprint.element;
    if element.name.is_empty() { &element.text } else { &element.name }.clone()
}

/// What a walk through an episode carries from one action to the next.
struct Walk<'a> {
    episode: &'a Episode<'a>,
    site: String,
    labels: String,
    history: VecDeque<Rc<Earlier>>,
    notes: Vec<Note>,
    gap: bool,
    agent_acted: bool,
}

impl Rows for Row {
    fn each(episode: &Episode, settings: &Settings, emit: &mut dyn FnMut(Self) -> Result<()>) -> Result<()> {
        let mut walk = Walk::new(episode)?;
        // A row waits for the next action, which says whether it was corrected or was the last.
        let mut waiting: Option<Self> = None;
        for entry in episode.bundle.entries() {
            let Some(step) = walk.action(episode.step(entry)?) else { continue };
            let row = walk.row(entry, &step)?;
            walk.remember(&row, settings.history);
            if let Some(mut previous) = waiting.take() {
                previous.was_corrected = row.is_correction && previous.actor != row.actor;
                if episode.is_masked() && previous.screenshot_after.is_none() && !row.after_gap {
                    previous.screenshot_after.clone_from(&row.screenshot);
                }
                emit(previous)?;
            }
            waiting = Some(row);
        }
        let Some(mut last) = waiting else { return Ok(()) };
        last.is_last = true;
        last.annotations.append(&mut walk.notes);
        emit(last)
    }
}

impl<'a> Walk<'a> {
    fn new(episode: &'a Episode<'a>) -> Result<Self> {
        let labels = episode.bundle.manifest().labels.iter();
        let labels: serde_json::Map<_, _> =
            labels.map(|(key, value)| (episode.text(key), episode.text(value).into())).collect();
        let (site, labels) = (episode.site()?, json(&labels));
        Ok(Self { episode, site, labels, history: VecDeque::new(), notes: Vec::new(), gap: false, agent_acted: false })
    }

    /// Gives back a step that is an action, and takes note of any other.
    fn action(&mut self, step: Option<Step>) -> Option<Step> {
        match step.as_ref().map(|step| (step, &step.action)) {
            None | Some((_, Action::Gap { .. } | Action::Unknown)) => self.gap = true,
            Some((_, Action::Note { .. })) => {}
            Some((step, Action::Annotation { annotation })) => self.notes.push(Note {
                step_id: step.number,
                actor: word(step.actor),
                text: annotation.text.clone(),
                prompt: annotation.prompt.clone().unwrap_or_default(),
                boxes: annotation.marks.iter().map(|mark| Area::new(bounds(mark), step.viewport.scale)).collect(),
            }),
            Some(_) => return step,
        }
        None
    }

    fn remember(&mut self, row: &Row, limit: usize) {
        self.history.push_back(Rc::new(Earlier {
            step_id: row.step_id,
            actor: row.actor.clone(),
            action: row.action.clone(),
            value: row.value.clone(),
            narration: row.narration.clone(),
            outcome: row.outcome.clone(),
        }));
        if self.history.len() > limit {
            self.history.pop_front();
        }
    }

    fn row(&mut self, entry: &Entry, step: &Step) -> Result<Row> {
        let View { screenshot, outline, scale } = self.episode.view(entry, step)?;
        let unchanged = entry.files.after == entry.files.before;
        let bundle = &self.episode.bundle;
        let (target_box, click_point) = place(step.target.as_ref(), step, scale);
        self.agent_acted |= step.actor == Actor::Agent;
        Ok(Row {
            episode_id: bundle.manifest().id.clone(),
            step_id: step.number,
            goal: self.episode.goal(step),
            actor: word(step.actor),
            timestamp: format!("{:.3}", step.at),
            site: self.site.clone(),
            url: step.url.clone(),
            url_after: step.url_after.clone(),
            viewport: Viewport { width: step.viewport.width, height: step.viewport.height, scale },
            screenshot_after: if unchanged { screenshot.clone() } else { self.episode.after(entry, step)? },
            screenshot,
            action: entry.kind.clone(),
            value: value_of(&step.action),
            action_json: action_json(step, scale),
            narration: step.narration.clone(),
            target_role: step.target.as_ref().map(|it| it.fingerprint.element.role.clone()).unwrap_or_default(),
            target_name: step.target.as_ref().map(name_of).unwrap_or_default(),
            target_box,
            click_point,
            elements: outline.nodes.into_iter().filter_map(|node| Element::new(node, step, scale)).collect(),
            previous_actions: self.history.iter().cloned().collect(),
            outcome: word(step.outcome),
            error: step.error.as_ref().map(|error| error.message.clone()).unwrap_or_default(),
            is_correction: step.actor == Actor::Human && self.agent_acted,
            was_corrected: false,
            after_gap: std::mem::take(&mut self.gap),
            is_last: false,
            annotations: std::mem::take(&mut self.notes),
            labels: self.labels.clone(),
            episode_kind: word(bundle.manifest().kind),
            episode_complete: bundle.manifest().complete,
            bundle_digest: bundle.digest().into(),
            signer: bundle.signer().name.clone().unwrap_or_default(),
            signer_key: bundle.signer().fingerprint.clone(),
        })
    }
}

fn action_json(step: &Step, scale: f64) -> String {
    #[derive(Serialize)]
    struct Whole<'a> {
        #[serde(flatten)]
        action: &'a Action,
        #[serde(skip_serializing_if = "Option::is_none")]
        drop_box: Option<Area>,
        #[serde(skip_serializing_if = "Option::is_none")]
        drop_point: Option<Spot>,
    }
    let (drop_box, drop_point) = place(step.drop_target.as_ref(), step, scale);
    json(&Whole { action: &step.action, drop_box, drop_point })
}

fn bounds(mark: &Mark) -> Rect {
    match mark {
        Mark::Box { rect } | Mark::Element { rect, .. } => *rect,
        Mark::Stroke { points } => {
            let corners = points.iter().map(|point| [point.x, point.y, point.x, point.y]);
            let widest = corners.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])]);
            let [left, top, right, bottom] = widest.unwrap_or_default();
            Rect { x: left, y: top, width: right - left, height: bottom - top }
        }
    }
}
