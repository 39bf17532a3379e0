//! The structure of a page and its frames, as one tree.

use std::collections::HashMap;

use reenact_bundle_format::{Node, Outline, Rect};
use serde::Deserialize;

use crate::frames::{Placed, to_top};
use crate::{Handle, Page, Result};

/// How many nodes of a document a step keeps, besides all that are in the viewport.
const STEP_BUDGET: usize = 1500;

/// The page's structure for a step's evidence. Nothing in it has been cleared of secrets.
#[derive(Debug, Clone, Default)]
pub struct Structure {
    pub outline: Outline,
    /// Hidden fields and meta tags, as names and values. They are not in the outline.
    pub hidden: Vec<(String, String)>,
}

/// The whole structure, with a handle for each node that can be acted on.
#[derive(Default)]
pub struct Snapshot {
    pub structure: Structure,
    /// Each with the index of its node, in page order.
    pub handles: Vec<(usize, Handle)>,
}

/// What an outline's elements are given.
#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "snake_case")]
enum Naming {
    None,
    Handles,
    Refs,
}

#[derive(Deserialize)]
struct Part {
    nodes: Vec<PartNode>,
    truncated: bool,
    hidden: Vec<(String, String)>,
}

/// A [`Node`] and two fields more. Flattening one into the other would make a large page's several times slower.
#[derive(Default, Deserialize)]
#[serde(default)]
struct PartNode {
    depth: u32,
    role: String,
    name: String,
    tag: String,
    rect: Rect,
    value: String,
    states: Vec<String>,
    interactive: bool,
    handle: Option<u32>,
    frame: Option<String>,
}

impl Page {
    pub async fn snapshot(&self) -> Result<Snapshot> {
        self.outline(Naming::Refs, usize::MAX).await
    }

    /// A snapshot for a person's eyes, which leaves alone what the last one's refs are checked against.
    pub async fn survey(&self) -> Result<Snapshot> {
        self.outline(Naming::Handles, STEP_BUDGET).await
    }

    pub async fn structure(&self) -> Result<Structure> {
        Ok(self.outline(Naming::None, STEP_BUDGET).await?.structure)
    }

    async fn outline(&self, naming: Naming, budget: usize) -> Result<Snapshot> {
        let parts = self.ask_all(|document| async move {
            document.adopt_closed_roots().await?;
            document.call::<Part, _>("outline", (naming, budget)).await
        });
        let mut parts: HashMap<_, _> =
            parts.await?.into_iter().map(|part| (part.0.document.frame.to_string(), part)).collect();
        let mut snapshot = Snapshot::default();
        snapshot.splice(&self.target, 0, &mut parts);
        Ok(snapshot)
    }
}

impl Snapshot {
    /// Adds a frame's nodes, and those of each frame inside it at the element that holds it.
    fn splice(&mut self, frame: &str, base: u32, parts: &mut HashMap<String, (Placed, Part)>) {
        let Some((placed, part)) = parts.remove(frame) else { return };
        let document = std::sync::Arc::new(placed.document);
        self.structure.outline.truncated |= part.truncated;
        self.structure.hidden.extend(part.hidden);
        self.structure.outline.nodes.reserve(part.nodes.len());
        for PartNode { depth, role, name, tag, rect, value, states, interactive, handle, frame } in part.nodes {
            let nodes = &mut self.structure.outline.nodes;
            self.handles.extend(handle.map(|id| (nodes.len(), Handle { document: document.clone(), id })));
            let (depth, rect) = (base + depth, to_top(&placed.owners, rect));
            nodes.push(Node { depth, role, name, tag, rect, value, states, interactive });
            if let Some(frame) = frame {
                self.splice(&frame, depth + 1, parts);
            }
        }
    }
}
