//! Finds elements, by selector or as candidates for a fingerprint, in every frame.

use reenact_bundle_format::{Element, Fingerprint};
use serde::Deserialize;
use serde_json::json;

use crate::script::Document;
use crate::{Attempt, Error, Handle, Page, Result};

#[derive(Debug, Clone)]
pub enum Selector {
    /// CSS, `xpath=...` or `text=...`, in any frame and any shadow root.
    Anywhere(String),
    /// The Recorder format's alternatives, in one frame. The first that singles out an element is used.
    Recorder { alternatives: Vec<Vec<String>>, frame: Vec<u32> },
}

impl std::fmt::Display for Selector {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Anywhere(selector) => f.write_str(selector),
            Self::Recorder { alternatives, .. } => {
                f.write_str(&alternatives.iter().map(|chain| chain.join(" >> ")).collect::<Vec<_>>().join(" or "))
            }
        }
    }
}

/// Elements of a page, described. `handles[i]` is `elements[i]`.
#[derive(Default)]
pub struct Candidates {
    pub elements: Vec<Element>,
    pub handles: Vec<Handle>,
}

#[derive(Deserialize)]
struct Summary {
    total: usize,
    visible: usize,
    /// The first of the visible matches, or if there is none, of the hidden ones.
    first: Vec<(u32, String)>,
}

/// A selector's matches in all the documents that were asked.
pub(crate) struct Matches(Vec<(Document, Summary)>);

impl Matches {
    pub fn visible(&self) -> usize {
        self.0.iter().map(|(_, summary)| summary.visible).sum()
    }

    fn total(&self) -> usize {
        self.0.iter().map(|(_, summary)| summary.total).sum()
    }

    /// The one visible match, or else the only match. Several visible ones are an error.
    pub fn single(&self, selector: &dyn std::fmt::Display) -> Result<Attempt<Handle>> {
        let visible = self.visible();
        let relevant = self.0.iter().filter(|(_, summary)| summary.visible > 0 || visible == 0);
        let mut listed =
            relevant.flat_map(|(document, summary)| summary.first.iter().map(move |found| (document, found)));
        if visible > 1 {
            let listed = listed.take(10).map(|(_, (_, brief))| brief.clone()).collect();
            return Err(Error::Ambiguous { selector: selector.to_string(), count: visible, listed });
        }
        Ok(match (listed.next(), self.total()) {
            (Some((document, (id, _))), total) if visible == 1 || total == 1 => Ok(document.handle(*id)),
            (_, 0) => Err("not on the page".into()),
            (_, total) => Err(format!("not visible in any of its {total} matches")),
        })
    }
}

fn blame_selector(error: Error, selector: &dyn std::fmt::Display) -> Error {
    let Error::Script(thrown) = error else { return error };
    let reason = thrown.rsplit("': ").next().unwrap_or_default().into();
    Error::BadSelector { selector: selector.to_string(), reason }
}

impl Page {
    /// The element that a selector singles out, or why there is none yet.
    pub async fn find(&self, selector: &Selector) -> Result<Attempt<Handle>> {
        let found = self.find_once(selector).await?;
        if found.is_err() && self.adopt_closed_roots().await? { self.find_once(selector).await } else { Ok(found) }
    }

    async fn find_once(&self, selector: &Selector) -> Result<Attempt<Handle>> {
        let (alternatives, frame) = match selector {
            Selector::Anywhere(text) => return self.matches(text).await?.single(selector),
            Selector::Recorder { alternatives, frame } => (alternatives, frame),
        };
        let Some(document) = self.document_at(frame).await? else {
            return Ok(Err("in a frame that is not there".into()));
        };
        let mut outcomes = Vec::new();
        for chain in alternatives {
            let summary = document.call("selectChain", (chain,)).await.map_err(|error| blame_selector(error, selector));
            match summary.and_then(|summary| Matches(vec![(document.clone(), summary)]).single(selector)) {
                Ok(Ok(handle)) => return Ok(Ok(handle)),
                outcome => outcomes.push(outcome),
            }
        }
        // One that matches nothing may yet match, whatever is wrong with the others.
        let hopeful = outcomes.iter().position(Result::is_ok).unwrap_or_default();
        outcomes.into_iter().nth(hopeful).unwrap_or(Ok(Err("given no selector".into())))
    }

    pub(crate) async fn matches(&self, selector: &str) -> Result<Matches> {
        let answers = self.ask_all(|document| document.call("select", (selector,))).await;
        let answers = answers.map_err(|error| blame_selector(error, &selector))?;
        Ok(Matches(answers.into_iter().map(|(placed, summary)| (placed.document, summary)).collect()))
    }

    /// Returns whether any was new.
    pub(crate) async fn adopt_closed_roots(&self) -> Result<bool> {
        let adopted = self.ask_all(|document| async move { document.adopt_closed_roots().await }).await?;
        Ok(adopted.iter().any(|(_, adopted)| *adopted))
    }

    /// Every visible element of every frame, or only those with the role and name of `like`.
    pub async fn candidates(&self, like: Option<&Element>) -> Result<Candidates> {
        if like.is_none_or(|like| like.path.contains("#shadow-root")) {
            self.adopt_closed_roots().await?;
        }
        let like = like.map(|like| json!({ "tag": like.tag, "role": like.role, "name": like.name }));
        self.describe_all("candidates", json!(like)).await
    }

    /// Every visible element that could take the place of one with this role.
    pub async fn stand_ins(&self, role: &str) -> Result<Candidates> {
        self.adopt_closed_roots().await?;
        self.describe_all("standIns", json!(role)).await
    }

    async fn describe_all(&self, function: &'static str, argument: serde_json::Value) -> Result<Candidates> {
        let mut all = Candidates::default();
        for (placed, found) in
            self.ask_all(|document| document.call::<Vec<(u32, Element)>, _>(function, (argument.clone(),))).await?
        {
            let frames = placed.identities();
            for (id, mut element) in found {
                element.context.frames.clone_from(&frames);
                all.elements.push(element);
                all.handles.push(placed.document.handle(id));
            }
        }
        Ok(all)
    }

    /// The element that keys would go to, in whichever frame.
    pub async fn focused(&self) -> Result<Option<Handle>> {
        let documents = self.documents().await?;
        let mut document = &documents[0].document;
        loop {
            let Some((id, frame)) = document.call::<Option<(u32, Option<String>)>, _>("focused", ()).await? else {
                return Ok(None);
            };
            match frame.and_then(|frame| documents.iter().find(|placed| *placed.document.frame == frame)) {
                Some(inner) => document = &inner.document,
                None => return Ok(Some(document.handle(id))),
            }
        }
    }
}

impl Handle {
    pub async fn fingerprint(&self) -> Result<Fingerprint> {
        let mut fingerprint = self.document.call("fingerprint", (self.id,)).await?;
        self.document.placed().await?.stamp(&mut fingerprint);
        Ok(fingerprint)
    }

    /// The text that a person sees in it, cut at about `limit` characters.
    pub async fn text(&self, limit: usize) -> Result<String> {
        self.document.call("textOf", (self.id, limit)).await
    }

    /// Why this is no longer what the last snapshot showed, if it is not. An element that was `acted` on may have
    /// changed its own label.
    pub async fn change_since_snapshot(&self, acted: bool) -> Result<Option<String>> {
        self.document.call("refChange", (self.id, acted)).await
    }
}

impl crate::frames::Placed {
    /// A document cannot see the frames around it, so they are added here.
    pub fn stamp(&self, fingerprint: &mut Fingerprint) {
        for element in fingerprint.look_alikes.iter_mut().chain([&mut fingerprint.element]) {
            element.context.frames = self.identities();
        }
    }
}
