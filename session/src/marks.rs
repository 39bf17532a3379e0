//! Elements that a person marked for the agent. They come first in its next snapshot.

use reenact_browser::Handle;
use reenact_bundle_format::Node;
use serde_json::{Value, json};

use crate::Reply;
use crate::refs::Refs;

pub(crate) struct Marked {
    pub node: Node,
    pub handle: Handle,
    pub author: String,
    pub note: String,
}

/// Puts the marks at the head of a snapshot's text and of its elements. `refs` are that snapshot's.
pub(crate) fn put_first(marks: &[Marked], refs: &Refs, snapshot: &mut Reply) {
    let Some(Value::Array(elements)) = snapshot.fields.get_mut("elements") else { return };
    for Marked { node, handle, author, note } in marks.iter().rev() {
        // A framework may have reused the node for something else.
        let reference = refs.name_of(handle);
        let index = elements.iter().position(|element| {
            reference.as_deref().is_some_and(|reference| element["ref"] == reference) && element["name"] == node.name
        });
        let described = format!("{} {}", node.role, json!(node.name));
        let element = match index.zip(reference) {
            Some((index, reference)) => {
                elements[..=index].rotate_right(1);
                (elements[0]["marked_by"], elements[0]["note"]) = (json!(author), json!(note));
                format!("{reference} {described}")
            }
            None => format!("{described}, which is no longer on the page"),
        };
        let note = if note.is_empty() { String::new() } else { format!(": {}", json!(note)) };
        snapshot.text.insert_str(0, &format!("{author} marked {element}{note}\n"));
    }
}
