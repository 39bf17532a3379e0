use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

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

impl Call {
    /// Makes every earlier ref stale.
    pub async fn snapshot(&self) -> Result<Reply> {
        let executor = self.executor().await?;
        let look = self.look(async |page| Ok((page.snapshot().await?, page.title().await?, page.url())));
        let (reenact_browser::Snapshot { mut structure, handles }, title, url) = look.await?;
        let gate = executor.gate();
        gate.note_hidden_fields(&structure.hidden);
        gate.scrub_outline(&mut structure.outline);
        let (nodes, url) = (&structure.outline.nodes, gate.scrub(&url));
        let names = self.session.refs.lock().replace(handles.iter().map(|(_, handle)| handle.clone()));
        let mut refs = vec![None; nodes.len()];
        let mut elements = Vec::with_capacity(names.len());
        for ((index, _), name) in handles.iter().zip(&names) {
            refs[*index] = Some(name.as_str());
            elements.push(json!({ "ref": name, "role": nodes[*index].role, "name": nodes[*index].name }));
        }
        let text = format!("\"{title}\" at {url}{}", crate::tree::render(nodes, &refs));
        let mut reply = Reply::new(text).with("url", url).with("title", title).with("elements", elements);
        crate::marks::put_first(&self.session.marks.lock(), &self.session.refs.lock(), &mut reply);
        Ok(reply)
    }
}
