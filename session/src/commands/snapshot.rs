use reenact_bundle_format::Node;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::call::Call;
use crate::{Reply, Result};

/// Print the page as a tree, with a ref for each element that can be acted on
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Snapshot {}

impl Run for Snapshot {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        let snapshot = call.snapshot().await?;
        call.session.marks.lock().clear();
        Ok(snapshot)
    }
}

#[derive(Serialize)]
struct Listed {
    r#ref: String,
    role: String,
    name: String,
}

impl Call {
    /// Makes every earlier ref stale.
    pub async fn snapshot(&self) -> Result<Reply> {
        let executor = self.executor().await?;
        let look = self.look(async |page| Ok((page.snapshot().await?, page.title().await?, page.url())));
        let (reenact_browser::Snapshot { mut structure, handles }, title, url) = look.await?;
        let gate = executor.gate();
        gate.note_hidden_fields(&structure.hidden);
        gate.scrub_outline(&mut structure.outline);
        let (mut nodes, url) = (structure.outline.nodes, gate.scrub(&url));
        let (indexes, handles): (Vec<_>, Vec<_>) = handles.into_iter().unzip();
        let names = self.session.refs.lock().replace(handles.into_iter());
        let mut refs = vec![None; nodes.len()];
        indexes.iter().zip(&names).for_each(|(index, name)| refs[*index] = Some(name.as_str()));
        let text = format!("\"{title}\" at {url}{}", crate::tree::render(&nodes, &refs));
        let listed = |(index, r#ref): (usize, String)| {
            let Node { role, name, .. } = std::mem::take(&mut nodes[index]);
            Listed { r#ref, role, name }
        };
        let elements: Vec<_> = indexes.into_iter().zip(names).map(listed).collect();
        drop(nodes);
        let mut reply = Reply::new(text).with("url", url).with("title", title).with("elements", elements);
        crate::marks::put_first(&self.session.marks.lock(), &self.session.refs.lock(), &mut reply);
        Ok(reply)
    }
}
