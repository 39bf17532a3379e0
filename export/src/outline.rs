//! Questions about a page's outline, which is a tree stored as a list.

use std::ops::Range;

use reenact_bundle_format::{Node, Rect, Target};

/// The index of the node that is a step's target. An element with no role has none.
pub(crate) fn find_target(nodes: &[Node], target: &Target) -> Option<usize> {
    let element = &target.fingerprint.element;
    let distance = |rect: Rect| -> f64 {
        <[f64; 4]>::from(rect).into_iter().zip(<[f64; 4]>::from(target.rect)).map(|(a, b)| (a - b).abs()).sum()
    };
    let alike = nodes.iter().enumerate().filter(|(_, node)| {
        let same = node.tag == element.tag && (node.role == element.role || element.role.is_empty());
        same && node.rect.contains(target.rect.center())
    });
    let (index, node) = alike.min_by(|(_, a), (_, b)| distance(a.rect).total_cmp(&distance(b.rect)))?;
    // A name in common allows for a box that was cut to its visible part.
    (distance(node.rect) <= 8.0 || (!node.name.is_empty() && node.name == element.name)).then_some(index)
}

/// The indexes of the nodes inside one.
pub(crate) fn descendants(nodes: &[Node], index: usize) -> Range<usize> {
    let count = nodes[index + 1..].iter().take_while(|node| node.depth > nodes[index].depth).count();
    index + 1..index + 1 + count
}

/// The nodes that hold one, innermost first.
pub(crate) fn ancestors(nodes: &[Node], index: usize) -> impl Iterator<Item = &Node> {
    let mut depth = nodes[index].depth;
    nodes[..index].iter().rev().filter(move |node| {
        let holds = node.depth < depth;
        depth = depth.min(node.depth);
        holds
    })
}
