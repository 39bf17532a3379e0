//! A page's outline as text for a model to read: few tokens, and a ref on whatever can be acted on.

use std::fmt::Write;

use reenact_bundle_format::{Node, shorten};

const LONGEST_ADDRESS: usize = 80;

/// `refs[i]` is the ref of `nodes[i]`, if it has one.
pub(crate) fn render(nodes: &[Node], refs: &[Option<&str>]) -> String {
    let mut text = String::new();
    // The depths of the ancestors that were printed.
    let mut shown: Vec<u32> = Vec::new();
    let mut run: Option<(u32, f64)> = None;
    for (index, node) in nodes.iter().enumerate() {
        if refs[index].is_none() && is_noise(nodes, index) {
            shown.retain(|depth| *depth < node.depth);
            continue;
        }
        // Runs of text that share a line on the page share one here.
        let line = (node.role == "text").then_some((node.depth, node.rect.y.round()));
        if line.is_some() && line == run {
            let _ = write!(text, " {}", node.name);
            continue;
        }
        run = line;
        shown.retain(|depth| *depth < node.depth);
        let _ = write!(text, "\n{:indent$}", "", indent = shown.len() * 2);
        describe(&mut text, node, refs[index]);
        shown.push(node.depth);
    }
    text
}

/// A wrapper that adds nothing to what is inside it, or a label that its field repeats.
fn is_noise(nodes: &[Node], index: usize) -> bool {
    let node = &nodes[index];
    let inside = nodes[index + 1..].iter().take_while(|next| next.depth > node.depth).take(2).count();
    match node.role.as_str() {
        "text" => {
            let mut neighbours = [index.wrapping_sub(1), index + 1].into_iter().filter_map(|at| nodes.get(at));
            neighbours.any(|other| {
                other.interactive && other.name == node.name && !matches!(other.tag.as_str(), "a" | "button")
            })
        }
        _ if !node.name.is_empty() || !node.states.is_empty() => false,
        "cell" | "gridcell" | "columnheader" | "rowheader" | "group" | "generic" | "list" => true,
        "listitem" => inside < 2,
        _ => inside == 0 && node.role != "canvas",
    }
}

fn describe(text: &mut String, node: &Node, reference: Option<&str>) {
    if node.role == "text" {
        // The dash marks page text, so that none can pass for an element with a ref.
        let _ = write!(text, "- {}", node.name);
        return;
    }
    if let Some(reference) = reference {
        let _ = write!(text, "{reference} ");
    }
    text.push_str(&node.role);
    if !node.name.is_empty() {
        let _ = write!(text, " {}", serde_json::Value::from(node.name.as_str()));
    }
    let _ = match node.role.as_str() {
        _ if node.value.is_empty() => Ok(()),
        "link" => write!(text, " -> {}", shorten(&node.value, LONGEST_ADDRESS)),
        _ => write!(text, " = {}", serde_json::Value::from(node.value.as_str())),
    };
    if !node.states.is_empty() {
        let _ = write!(text, " [{}]", node.states.join(", "));
    }
}
