//! A person's annotations, and the elements that they can see outlined and mark for the agent.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reenact_browser::{Handle, Snapshot};
use reenact_bundle_format::{Actor, Annotation, Failure, Mark, Node};
use serde_json::{Value, json};

use super::Seat;
use crate::Result;
use crate::annotate::Still;
use crate::marks::Marked;

/// Of all of an annotation's strokes and boxes together.
const MOST_POINTS: usize = 20_000;

/// The page as it stood when a person began to draw. The agent may since have gone on.
#[derive(Clone)]
pub(super) struct Frozen {
    still: Still,
    elements: Vec<(Node, Handle)>,
}

impl Seat {
    /// The elements in view that a snapshot would give a ref.
    async fn survey(&self) -> Result<Vec<(Node, Handle)>> {
        self.ensure_not_sensitive()?;
        let Some(executor) = self.call.session.running_executor().await else { return Ok(Vec::new()) };
        let (Snapshot { mut structure, handles }, viewport) =
            self.call.look(async |page| Ok((page.survey().await?, page.viewport()))).await?;
        executor.gate().scrub_outline(&mut structure.outline);
        let in_view = |(Node { rect, .. }, _): &(Node, Handle)| {
            (-rect.width..f64::from(viewport.width)).contains(&rect.x)
                && (-rect.height..f64::from(viewport.height)).contains(&rect.y)
        };
        let elements = handles.into_iter().map(|(index, handle)| (structure.outline.nodes[index].clone(), handle));
        Ok(elements.filter(in_view).collect())
    }

    fn describe(&self, elements: &[(Node, Handle)]) -> Value {
        let refs = self.call.session.refs.lock();
        let describe = |(Node { role, name, rect, interactive, .. }, handle): &(Node, Handle)| json!({ "role": role, "name": name, "rect": rect, "interactive": interactive, "ref": refs.name_of(handle) });
        elements.iter().map(describe).collect()
    }

    pub(super) async fn elements(&self) -> Result<Value> {
        Ok(self.describe(&self.survey().await?))
    }

    pub(super) async fn freeze(&self) -> Result<Value> {
        let (elements, still) = (self.survey().await?, self.call.still().await?);
        let image = still.frame.as_ref().map(|frame| STANDARD.encode(&frame.image));
        let answer = json!({ "image": image, "viewport": still.viewport, "elements": self.describe(&elements) });
        self.frozen.replace(Some(Frozen { still, elements }));
        Ok(answer)
    }

    pub(super) async fn annotate(&self, text: String, frozen: bool, mut marks: Vec<Mark>, of: &[usize]) -> Result<()> {
        self.ensure_not_sensitive()?;
        let points = |mark: &Mark| if let Mark::Stroke { points } = mark { points.len().max(1) } else { 1 };
        if marks.iter().map(points).sum::<usize>() + of.len() > MOST_POINTS {
            let message = format!("the drawing has more than {MOST_POINTS} points");
            return Err(Failure::usage("too_large", message, "Undo some of it, and make two annotations."));
        }
        let lost = || Failure::new("frame_lost", "the frame that you drew on was lost", "Cancel, and draw again.");
        let frozen = frozen.then(|| self.frozen.borrow().clone().ok_or_else(lost)).transpose()?;
        let (still, elements) = frozen.map(|Frozen { still, elements }| (Some(still), elements)).unwrap_or_default();
        let chosen: Vec<_> = of.iter().filter_map(|index| elements.get(*index)).collect();
        marks.extend(chosen.iter().map(|(node, _)| {
            let Node { rect, role, name, .. } = node.clone();
            Mark::Element { rect, role, name }
        }));
        let entry = self.call.annotate(Actor::Human, Annotation { text, prompt: None, marks }, still).await?;
        let (author, note) = (entry.author.unwrap_or_default(), entry.annotation.unwrap_or_default().text);
        self.call.session.marks.lock().extend(chosen.into_iter().cloned().map(|(node, handle)| Marked {
            node,
            handle,
            author: author.clone(),
            note: note.clone(),
        }));
        Ok(())
    }
}
