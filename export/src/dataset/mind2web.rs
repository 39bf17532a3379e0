//! The columns of Multimodal-Mind2Web (osunlp/Multimodal-Mind2Web on Hugging Face), in its order and types.

use std::fmt::Write;
use std::rc::Rc;

use reenact_bundle_format::{Action, Entry, Node, Outcome, Step, Target};
use serde::Serialize;

use super::column::{Image, columns};
use super::episode::{Episode, View};
use super::row::{Area, json, name_of, value_of};
use super::{Rows, Settings};
use crate::Result;
use crate::outline::find_target;

/// Each row repeats all of its task's actions, so a longer episode is cut into several tasks.
pub(super) const TASK_ACTIONS: usize = 250;

columns! {
    struct Mind2Web {
        /// The episode's id and the step's number.
        action_uid: String,
        /// The same as `cleaned_html`: a bundle keeps a page's structure, not its source.
        raw_html: Rc<String>,
        /// The page's visible elements and text as markup, each with a `backend_node_id`.
        cleaned_html: Rc<String>,
        /// JSON: `op` is `CLICK`, `TYPE` or `SELECT`; `original_op` may also be `HOVER` or `ENTER`; `value`.
        operation: String,
        /// The target, as JSON. Its `attributes` hold `bounding_box_rect`, as `x,y,width,height` in the screenshot.
        pos_candidates: Vec<String>,
        /// The page's other interactive elements, in the same form.
        neg_candidates: Vec<String>,
        /// The first site that the episode visits.
        website: String,
        /// The recording's `domain` label, or empty.
        domain: String,
        /// The recording's `subdomain` label, or empty.
        subdomain: String,
        /// The bundle's id, and the task's number in it from the second task on.
        annotation_id: String,
        /// The goal in force, or else the recording's name.
        confirmed_task: String,
        /// The viewport before the action, not the whole page.
        screenshot: Rc<Image>,
        /// All of the task's actions, such as `[button]  Save -> CLICK`.
        action_reprs: Rc<Vec<String>>,
        /// This action's place in `action_reprs`, from 0.
        target_action_index: String,
        /// This action's entry in `action_reprs`.
        target_action_reprs: String,
    }
}

#[derive(Serialize)]
struct Operation {
    original_op: &'static str,
    value: String,
    op: &'static str,
}

/// A step that the format can express.
struct Act<'a> {
    entry: &'a Entry,
    step: Step,
    target: Target,
    operation: Operation,
}

impl<'a> Act<'a> {
    fn new(entry: &'a Entry, mut step: Step) -> Option<Self> {
        let (original_op, op) = match &step.action {
            Action::Click { .. } | Action::Check { .. } => ("CLICK", "CLICK"),
            Action::Hover => ("HOVER", "CLICK"),
            Action::Press { key } if key == "Enter" => ("ENTER", "CLICK"),
            Action::Fill { .. } | Action::Type { .. } => ("TYPE", "TYPE"),
            Action::Select { .. } => ("SELECT", "SELECT"),
            _ => return None,
        };
        let value = if op == "CLICK" { String::new() } else { value_of(&step.action) };
        // No column could mark a failed action, so it would be learnt as a right one.
        let target = step.target.take().filter(|_| step.outcome != Outcome::Failed)?;
        Some(Self { entry, step, target, operation: Operation { original_op, value, op } })
    }

    fn repr(&self) -> String {
        let (element, Operation { original_op, value, op }) = (&self.target.fingerprint.element, &self.operation);
        let kind = if element.role.is_empty() { &element.tag } else { &element.role };
        let value = if *op == "CLICK" { String::new() } else { format!(": {value}") };
        format!("[{kind}]  {} -> {original_op}{value}", name_of(&self.target))
    }
}

impl Rows for Mind2Web {
    fn each(episode: &Episode, _: &Settings, emit: &mut dyn FnMut(Self) -> Result<()>) -> Result<()> {
        let (mut task, mut number) = (Vec::<Act>::new(), 1);
        for entry in episode.bundle.entries() {
            let Some(act) = episode.step(entry)?.and_then(|step| Act::new(entry, step)) else { continue };
            if task.len() == TASK_ACTIONS || task.last().is_some_and(|last| last.step.goal != act.step.goal) {
                emit_task(episode, &std::mem::take(&mut task), number, emit)?;
                number += 1;
            }
            task.push(act);
        }
        emit_task(episode, &task, number, emit)
    }
}

fn emit_task(episode: &Episode, task: &[Act], number: u32, emit: &mut dyn FnMut(Mind2Web) -> Result<()>) -> Result<()> {
    let manifest = episode.bundle.manifest();
    let label = |key| manifest.labels.get(key).map(|value| episode.text(value)).unwrap_or_default();
    let reprs = Rc::new(task.iter().map(Act::repr).collect::<Vec<_>>());
    let website = episode.site()?;
    for (index, act) in task.iter().enumerate() {
        let View { screenshot: Some(screenshot), outline, scale } = episode.view(act.entry, &act.step)? else {
            continue;
        };
        let (nodes, target) = with_target(outline.nodes, &act.target);
        let html = Rc::new(html(&nodes));
        let others = nodes.iter().enumerate().filter(|&(at, node)| node.interactive && at != target);
        let goal = episode.goal(&act.step);
        emit(Mind2Web {
            action_uid: format!("{}-{}", manifest.id, act.step.number),
            raw_html: html.clone(),
            cleaned_html: html,
            operation: json(&act.operation),
            pos_candidates: vec![candidate(target, &nodes[target], scale, Some(true))],
            neg_candidates: others.map(|(at, node)| candidate(at, node, scale, None)).collect(),
            website: website.clone(),
            domain: label("domain"),
            subdomain: label("subdomain"),
            annotation_id: if number == 1 { manifest.id.clone() } else { format!("{}-task{number}", manifest.id) },
            confirmed_task: if goal.is_empty() { episode.text(&manifest.name) } else { goal },
            screenshot,
            action_reprs: reprs.clone(),
            target_action_index: index.to_string(),
            target_action_reprs: reprs[index].clone(),
        })?;
    }
    Ok(())
}

/// The nodes, and the target's index among them. A target with no role is listed only as its text, or not at all.
fn with_target(mut nodes: Vec<Node>, target: &Target) -> (Vec<Node>, usize) {
    if let Some(index) = find_target(&nodes, target) {
        return (nodes, index);
    }
    let (element, name) = (&target.fingerprint.element, name_of(target));
    let its_text = |node: &Node| node.role == "text" && node.name == name && target.rect.contains(node.rect.center());
    let index = nodes.iter().position(its_text).unwrap_or_else(|| {
        nodes.push(Node::default());
        nodes.len() - 1
    });
    let (tag, role, depth) = (element.tag.clone(), element.role.clone(), nodes[index].depth);
    nodes[index] = Node { depth, role, name, tag, rect: target.rect, interactive: true, ..Node::default() };
    (nodes, index)
}

/// The two elements that [`html`] puts around the nodes have the ids before this.
const FIRST_ID: usize = 3;

fn candidate(index: usize, node: &Node, scale: f64, is_target: Option<bool>) -> String {
    #[derive(Serialize)]
    struct Attributes<'a> {
        backend_node_id: &'a str,
        bounding_box_rect: String,
        role: &'a str,
        aria_label: &'a str,
        is_clickable: &'static str,
    }
    #[derive(Serialize)]
    struct Candidate<'a> {
        tag: &'a str,
        attributes: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        is_original_target: Option<bool>,
        #[serde(skip_serializing_if = "Option::is_none")]
        is_top_level_target: Option<bool>,
        backend_node_id: &'a str,
    }
    let (backend_node_id, Area { x, y, width, height }) =
        (&(index + FIRST_ID).to_string(), Area::new(node.rect, scale));
    let (bounding_box_rect, role, aria_label) = (format!("{x},{y},{width},{height}"), &node.role, &node.name);
    let attributes = json(&Attributes { backend_node_id, bounding_box_rect, role, aria_label, is_clickable: "true" });
    let (is_original_target, is_top_level_target) = (is_target, is_target);
    json(&Candidate { tag: tag(node), attributes, is_original_target, is_top_level_target, backend_node_id })
}

/// Mind2Web's own code reads this markup as XML, and takes text only from `text` elements.
fn html(nodes: &[Node]) -> String {
    let mut out = String::from(r#"<html backend_node_id="1"><body backend_node_id="2">"#);
    let mut open: Vec<&Node> = Vec::new();
    let close = |out: &mut String, node| out.extend(["</", tag(node), ">"]);
    for (index, node) in nodes.iter().enumerate() {
        while let Some(finished) = open.pop_if(|outer| outer.depth >= node.depth) {
            close(&mut out, finished);
        }
        let id = index + FIRST_ID;
        write!(out, r#"<{} backend_node_id="{id}""#, tag(node)).expect("a string takes any text");
        let is_text = node.role == "text";
        let is_field = matches!(node.tag.as_str(), "input" | "select" | "textarea" | "img");
        let holds_text = nodes.get(index + 1).is_some_and(|next| next.depth > node.depth);
        let shows_name = !is_field && !holds_text && !node.name.is_empty();
        let attributes = [
            ("role", &node.role, !is_text),
            ("aria_label", &node.name, !shows_name),
            (if node.role == "link" { "href" } else { "input_value" }, &node.value, true),
        ];
        for (name, value, _) in attributes.into_iter().filter(|(_, value, wanted)| *wanted && !value.is_empty()) {
            out.extend([" ", name, "=\""]);
            escape(&mut out, value);
            out.push('"');
        }
        out.push('>');
        if shows_name && !is_text {
            write!(out, r#"<text backend_node_id="{}">"#, id + nodes.len()).expect("a string takes any text");
            escape(&mut out, &node.name);
            out.push_str("</text>");
        } else if shows_name {
            escape(&mut out, &node.name);
        }
        open.push(node);
    }
    open.into_iter().rev().for_each(|node| close(&mut out, node));
    out + "</body></html>"
}

/// A page chooses its own tag names, and not all are names in XML.
fn tag(node: &Node) -> &str {
    let tag = node.tag.as_str();
    let plain = tag.starts_with(|c: char| c.is_ascii_alphabetic())
        && tag.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    match (node.role.as_str(), plain) {
        ("text", _) => "text",
        (_, true) => tag,
        _ => "div",
    }
}

fn escape(out: &mut String, text: &str) {
    for c in text.chars() {
        match c {
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '"' => out.push_str("&quot;"),
            // XML has no way to write these.
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => out.push(' '),
            _ => out.push(c),
        }
    }
}
