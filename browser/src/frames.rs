//! A tab's frames: where each lies in the viewport, and the closed shadow roots inside it.

use std::sync::Arc;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::dom;
use chromiumoxide::cdp::js_protocol::runtime::{self, EvaluateParams};
use futures_util::future::{join_all, try_join_all};
use reenact_bundle_format::{FrameId, Point, Rect};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::script::Document;
use crate::{Error, Handle, Page, Result};

/// A third party's frame that hangs or never loads must not take the whole page with it.
const FRAME_PATIENCE: Duration = Duration::from_secs(2);

/// A document, and the way to it from the top one.
#[derive(Clone)]
pub(crate) struct Placed {
    pub document: Document,
    /// The elements that hold it, outermost first.
    pub owners: Vec<Owner>,
}

#[derive(Clone)]
pub(crate) struct Owner {
    pub handle: Handle,
    pub place: Place,
}

/// A frame's place in its parent's viewport.
#[derive(Clone, Deserialize)]
pub(crate) struct Place {
    x: f64,
    y: f64,
    scale_x: f64,
    scale_y: f64,
    pub rect: Rect,
    pub visible: bool,
    pub identity: FrameId,
}

impl Place {
    pub fn to_parent(&self, point: Point) -> Point {
        Point { x: self.x + point.x * self.scale_x, y: self.y + point.y * self.scale_y }
    }
}

/// A box inside the innermost of `owners`, in the top viewport.
pub(crate) fn to_top(owners: &[Owner], rect: Rect) -> Rect {
    owners.iter().rev().fold(rect, |rect, Owner { place, .. }| {
        let Point { x, y } = place.to_parent(Point { x: rect.x, y: rect.y });
        Rect { x, y, width: rect.width * place.scale_x, height: rect.height * place.scale_y }
    })
}

impl Placed {
    pub fn identities(&self) -> Vec<FrameId> {
        self.owners.iter().map(|owner| owner.place.identity.clone()).collect()
    }

    /// The answer, or `None` from a child frame that has gone or does not give one.
    pub async fn answer<T>(&self, question: impl Future<Output = Result<T>>) -> Result<Option<T>> {
        if self.owners.is_empty() { question.await.map(Some) } else { leniently(question).await }
    }
}

async fn leniently<T>(question: impl Future<Output = Result<T>>) -> Result<Option<T>> {
    match tokio::time::timeout(FRAME_PATIENCE, question).await {
        Ok(Err(Error::Detached | Error::Protocol { .. })) | Err(_) => Ok(None),
        Ok(answer) => answer.map(Some),
    }
}

impl Page {
    /// The top document, then every visible frame's, parents before their children.
    pub(crate) async fn documents(&self) -> Result<Vec<Placed>> {
        let mut placed = vec![Placed { document: self.main_frame().await?, owners: Vec::new() }];
        let mut next = 0;
        while let Some(parent) = placed.get(next).cloned() {
            let children: Vec<_> = self.with(|tab| {
                let ids = tab.frames.iter().filter(|(_, frame)| frame.parent.as_ref() == Some(&parent.document.frame));
                ids.filter_map(|(id, _)| self.document_of(tab, id)).collect()
            })?;
            let owners = children.iter().map(|child| leniently(parent.document.owner_of(&child.frame)));
            let mut found: Vec<_> = children.iter().zip(try_join_all(owners).await?).collect();
            found.sort_by_key(|(_, owner)| owner.as_ref().map(|owner| owner.place.identity.index));
            for (child, owner) in found {
                let Some(owner) = owner.filter(|owner| owner.place.visible) else { continue };
                let owners = parent.owners.iter().cloned().chain([owner]).collect();
                placed.push(Placed { document: child.clone(), owners });
            }
            next += 1;
        }
        Ok(placed)
    }

    /// Asks every document at once, and leaves out child frames that do not answer.
    pub(crate) async fn ask_all<T, F: Future<Output = Result<T>>>(
        &self,
        question: impl Fn(Document) -> F,
    ) -> Result<Vec<(Placed, T)>> {
        let documents = self.documents().await?;
        let answers =
            try_join_all(documents.iter().map(|placed| placed.answer(question(placed.document.clone())))).await?;
        Ok(documents.into_iter().zip(answers).filter_map(|(placed, answer)| Some((placed, answer?))).collect())
    }

    /// A frame as the Recorder format names it: by child indexes from the top document.
    pub(crate) async fn document_at(&self, path: &[u32]) -> Result<Option<Document>> {
        let leads_there = |placed: &Placed| placed.owners.iter().map(|owner| &owner.place.identity.index).eq(path);
        Ok(self.documents().await?.into_iter().find(leads_there).map(|placed| placed.document))
    }
}

impl Document {
    /// The way to this document, as it is now.
    pub async fn placed(&self) -> Result<Placed> {
        let mut owners = Vec::new();
        let mut frame = self.frame.clone();
        while frame != self.page.target {
            let parent = self.page.with(|tab| self.page.document_of(tab, tab.frames.get(&frame)?.parent.as_ref()?))?;
            let parent = parent.ok_or(Error::Detached)?;
            owners.insert(0, parent.owner_of(&frame).await?);
            frame = parent.frame;
        }
        Ok(Placed { document: self.clone(), owners })
    }

    async fn owner_of(&self, child: &Arc<str>) -> Result<Owner> {
        let state =
            self.page.with(|tab| tab.frames.get(child).map(|frame| (frame.owner.clone(), frame.url.clone())))?;
        let (known, url) = state.ok_or(Error::Detached)?;
        let id = match known {
            Some((world, id)) if world == self.world.unique_id => id,
            _ => {
                let owner = self.session.ask(dom::GetFrameOwnerParams::new(child.to_string()));
                let owner: Value = self.page.unless_blocked(owner).await?;
                let node = owner["backendNodeId"].as_i64().ok_or(Error::Detached)?;
                let id = serde_json::from_value(self.call_with_node("adoptFrame", node, child).await?);
                let id = id.map_err(|_| Error::Detached)?;
                let known = Some((self.world.unique_id.clone(), id));
                self.page.with(|tab| tab.frames.get_mut(child).map(|frame| frame.owner = known))?;
                id
            }
        };
        let mut place: Place = self.call("placeOfFrame", (id,)).await?;
        place.identity.url = url;
        Ok(Owner { handle: self.handle(id), place })
    }

    /// Hands the page script any closed shadow roots that it does not know. Returns whether there were any.
    ///
    /// Listing a large document's nodes is slow and serialising it is fast, so the markup is checked first.
    pub async fn adopt_closed_roots(&self) -> Result<bool> {
        let mut world = self.world.clone();
        let document = match world.document.take() {
            Some(id) => id,
            None => self.object_id("document").await?,
        };
        let markup = self.session.ask(dom::GetOuterHtmlParams {
            object_id: Some(document.clone().into()),
            include_shadow_dom: Some(true),
            ..Default::default()
        });
        let markup: dom::GetOuterHtmlReturns = self.page.unless_blocked(markup).await?;
        let shown = markup.outer_html.matches("<template shadowrootmode=\"closed\"").count();
        drop(markup);
        let mut adopted = false;
        if shown > 0 && world.closed_roots != (shown, self.call("knownClosedRoots", ()).await?) {
            // Each round reaches one level deeper.
            while self.adopt_outermost_roots().await? {
                adopted = true;
            }
            world.closed_roots = (shown, self.call("knownClosedRoots", ()).await?);
        }
        world.document = Some(document);
        self.page.with(|tab| {
            let current = tab.frames.get_mut(&self.frame)?.world.as_mut()?;
            (current.unique_id == world.unique_id).then(|| *current = world)
        })?;
        Ok(adopted)
    }

    async fn adopt_outermost_roots(&self) -> Result<bool> {
        let options = runtime::SerializationOptions {
            additional_parameters: Some(json!({ "includeShadowTree": "all", "maxNodeDepth": 0 })),
            ..runtime::SerializationOptions::new(runtime::SerializationOptionsSerialization::Deep)
        };
        let hosts =
            EvaluateParams { serialization_options: Some(options), ..EvaluateParams::new("reenact.possibleHosts()") };
        let hosts = self.remote(hosts).await?;
        let roots = hosts["deepSerializedValue"]["value"].as_array().into_iter().flatten();
        let roots = roots.map(|host| &host["value"]["shadowRoot"]["value"]).filter(|root| root["mode"] == "closed");
        let nodes = roots.filter_map(|root| root["backendNodeId"].as_i64());
        Ok(join_all(nodes.map(|node| self.call_with_node("adoptRoot", node, ""))).await.iter().any(Result::is_ok))
    }
}
