//! What `capture.js` reports. Nothing in it has been cleared of secrets.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reenact_bundle_format::{Action, Attachment, Target};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Happening;
use crate::frames::{Placed, to_top};
use crate::script::Document;
use crate::{FieldState, Handle, Page, Result, Status};

/// The start of a step.
pub struct Gesture {
    pub action: Action,
    pub spot: Option<Spot>,
    pub left: Left,
    /// A [`Release`] may yet change it or take it back. A fill stands once its field changes.
    pub tentative: bool,
    /// Its event came from a script, which may be the page's.
    pub scripted: bool,
    /// A click that may only be putting the caret in a field.
    pub focuses: bool,
    /// Typing that does not carry on from any before it.
    pub afresh: bool,
    /// How long ago it happened, if it has only now proved to matter.
    pub ago: Duration,
    pub choice: Option<Choice>,
}

pub struct Release {
    pub stands: bool,
    pub action: Option<Action>,
    pub onto: Option<Spot>,
    /// It came soon enough after the last click to make a double click of it.
    pub again: bool,
}

/// The page as the step before left it.
#[derive(Default, Clone)]
pub struct Left {
    pub status: Option<Status>,
    pub field: Option<(Handle, FieldState)>,
}

/// An element as it was when input reached it.
#[derive(Clone)]
pub struct Spot {
    pub handle: Handle,
    /// The kind of secret that the field takes.
    pub secret: Option<String>,
    pub origin: String,
    /// In its own document's viewport.
    target: Target,
}

/// Where a tab's frames lay at some time.
#[derive(Default)]
pub struct Layout(Vec<Placed>);

/// The files that were given to a file input.
pub struct Choice {
    document: Document,
    id: u32,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Report {
    Began {
        action: Action,
        spot: Option<ReportedSpot>,
        left: Option<ReportedLeft>,
        #[serde(default)]
        tentative: bool,
        #[serde(default)]
        scripted: bool,
        #[serde(default)]
        focuses: bool,
        #[serde(default)]
        afresh: bool,
        #[serde(default)]
        ago: f64,
        files: Option<u32>,
    },
    Ended {
        stands: bool,
        action: Option<Action>,
        onto: Option<ReportedSpot>,
        #[serde(default)]
        again: bool,
    },
    Holds {
        handle: u32,
        value: String,
    },
    Stirred {
        by_input: bool,
    },
    Refocused,
}

#[derive(Deserialize)]
struct ReportedSpot {
    handle: u32,
    secret: Option<String>,
    origin: String,
    target: Box<Target>,
}

#[derive(Deserialize)]
struct ReportedLeft {
    status: Option<Status>,
    field: Option<(u32, FieldState)>,
}

pub(super) fn read(document: &Document, payload: &str) -> Option<Happening> {
    let spot_of = |ReportedSpot { handle, secret, origin, target }| Spot {
        handle: document.handle(handle),
        secret,
        origin,
        target: *target,
    };
    let left_of = |ReportedLeft { status, field }| Left {
        status,
        field: field.map(|(handle, state)| (document.handle(handle), state)),
    };
    Some(match serde_json::from_str(payload).ok()? {
        Report::Began { action, spot, left, tentative, scripted, focuses, afresh, ago, files } => {
            Happening::Began(Box::new(Gesture {
                action,
                spot: spot.map(spot_of),
                left: left.map(left_of).unwrap_or_default(),
                tentative,
                scripted,
                focuses,
                afresh,
                ago: Duration::from_millis(ago as u64),
                choice: files.map(|id| Choice { document: document.clone(), id }),
            }))
        }
        Report::Ended { stands, action, onto, again } => {
            Happening::Ended(Box::new(Release { stands, action, onto: onto.map(spot_of), again }))
        }
        Report::Holds { handle, value } => Happening::Holds(document.handle(handle), value),
        Report::Stirred { by_input } => Happening::Stirred { by_input },
        Report::Refocused => Happening::Refocused,
    })
}

impl Page {
    pub async fn layout(&self) -> Result<Layout> {
        Ok(Layout(self.documents().await?))
    }
}

impl Spot {
    /// Whether it is the same element, or one that the page has drawn in its place.
    pub fn is_at(&self, other: &Self) -> bool {
        let path = |spot: &Self| (spot.handle.document.frame.clone(), spot.target.fingerprint.element.path.clone());
        self.handle == other.handle || (path(self) == path(other) && self.target.rect == other.target.rect)
    }

    pub fn is_framed(&self) -> bool {
        self.handle.document.frame != self.handle.document.page.target
    }

    /// In the top viewport, by where the frames lay before the step if that is known: its own may have gone since.
    pub async fn target(&self, before: Option<&Layout>) -> Target {
        let (document, mut target) = (&self.handle.document, self.target.clone());
        let known = before.and_then(|layout| layout.0.iter().find(|placed| placed.document.frame == document.frame));
        let placed = match known {
            Some(placed) => placed.clone(),
            None => match document.placed().await {
                Ok(placed) => placed,
                Err(_) => return target,
            },
        };
        let outward = placed.owners.iter().rev();
        target.point = target.point.map(|point| outward.fold(point, |point, owner| owner.place.to_parent(point)));
        target.rect = to_top(&placed.owners, target.rect);
        placed.stamp(&mut target.fingerprint);
        target
    }
}

impl Choice {
    /// Where each file can be read, or nothing if the page has let go of any.
    pub async fn paths(self, files: Vec<Attachment>) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for (index, file) in files.iter().enumerate() {
            let on_disk = self.path(index).await.filter(|path| path.metadata().is_ok_and(|it| it.len() == file.size));
            paths.push(if on_disk.is_some() { on_disk } else { self.copy(index, file.size).await });
        }
        paths.into_iter().collect::<Option<_>>().unwrap_or_default()
    }

    async fn path(&self, index: usize) -> Option<PathBuf> {
        let object = self.document.object_id(&format!("reenact.chosenFile({}, {index})", self.id)).await.ok()?;
        let info = self.document.session.call("DOM.getFileInfo".into(), &json!({ "objectId": object }));
        let info: Value = self.document.page.unless_blocked(info).await.ok()?;
        info["path"].as_str().map(Into::into)
    }

    /// A client may hand a page a file that is only in memory. The copy is deleted with the browser.
    async fn copy(&self, index: usize, size: u64) -> Option<PathBuf> {
        let mut copy = tempfile::NamedTempFile::new_in(self.document.page.context.downloads.parent()?).ok()?;
        let mut written = 0;
        while written < size {
            let part: String = self.document.call("chosenBytes", (self.id, index, written)).await.ok()?;
            let bytes = STANDARD.decode(part).ok().filter(|bytes| !bytes.is_empty())?;
            copy.write_all(&bytes).ok()?;
            written += bytes.len() as u64;
        }
        copy.into_temp_path().keep().ok()
    }
}
