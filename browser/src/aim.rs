//! Gets an element ready for an action, through however many frames hold it.

use futures_util::future::{join_all, try_join_all};
use reenact_bundle_format::{Fingerprint, Point, Target};
use serde::{Deserialize, Serialize};

use crate::frames::{Placed, to_top};
use crate::{Handle, Result};

/// A result, or in words what stands in its way for now: `covered by #cookie-banner`.
pub type Attempt<T> = std::result::Result<T, String>;

/// What an action requires of its element.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Needs {
    /// Visible and not covered. Without this the element is only described.
    pub visible: bool,
    /// Neither disabled nor busy.
    pub enabled: bool,
    pub editable: bool,
    /// Still, with a point that the pointer can reach.
    pub pointer: bool,
    /// A label or wrapper stands for its field.
    pub field: bool,
    pub scroll: bool,
    /// The point to prefer, from the element's top left corner.
    pub offset: Option<Point>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FieldKind {
    Text,
    /// A date, time, colour or range input.
    Picker,
    Select,
    File,
    Other,
}

/// An element that can take an action now.
#[derive(Clone)]
pub struct Ready {
    pub handle: Handle,
    /// In the top viewport.
    pub target: Target,
    pub kind: FieldKind,
    pub checked: Option<bool>,
    /// The kind of secret that the field takes, such as `password`.
    pub secret: Option<String>,
    /// Its document's origin.
    pub origin: String,
    /// Whether the page may have been scrolled to reach it.
    pub scrolled: bool,
    pub(crate) placed: Placed,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Prepared {
    Waiting { waiting: String },
    Ready(Box<Aimed>),
}

#[derive(Deserialize)]
struct Aimed {
    handle: u32,
    #[serde(flatten)]
    target: Target,
    kind: FieldKind,
    checked: Option<bool>,
    secret: Option<String>,
    origin: String,
    scrolled: bool,
}

impl Handle {
    pub async fn prepare(&self, needs: Needs) -> Result<Attempt<Ready>> {
        let aimed = match self.document.call("prepare", (self.id, needs)).await? {
            Prepared::Waiting { waiting } => return Ok(Err(waiting)),
            Prepared::Ready(aimed) => *aimed,
        };
        let Aimed { handle, mut target, kind, checked, secret, origin, scrolled } = aimed;
        let framed = self.document.frame != self.document.page.target;
        if framed && needs.visible {
            // The browser routes input between processes by where frames were last painted, and a frame scrolls
            // its ancestors only by a message to them.
            let top = self.document.page.main_frame().await?;
            top.evaluate::<()>("reenact.nextFrame().then(reenact.nextFrame)").await?;
        }
        let placed = self.document.placed().await?;
        if let Some(point) = &mut target.point {
            for owner in placed.owners.iter().rev() {
                *point = owner.place.to_parent(*point);
                if let Some(cover) = owner.handle.document.call("frameCover", (owner.handle.id, *point)).await? {
                    return Ok(Err(cover));
                }
            }
        }
        target.rect = to_top(&placed.owners, target.rect);
        target.point = target.point.filter(|_| needs.pointer);
        placed.stamp(&mut target.fingerprint);
        let handle = self.document.handle(handle);
        Ok(Ok(Ready { handle, target, kind, checked, secret, origin, scrolled: scrolled || framed, placed }))
    }
}

impl Ready {
    pub fn fingerprint(&self) -> &Fingerprint {
        &self.target.fingerprint
    }

    pub(crate) fn point(&self) -> Point {
        self.target.point.unwrap_or(self.target.rect.center())
    }

    fn guarded(&self) -> impl Iterator<Item = &Handle> {
        self.placed.owners.iter().map(|owner| &owner.handle).chain([&self.handle])
    }

    /// Has the element's document, and each around it, swallow pointer input that does not go to the element.
    pub(crate) async fn arm(&self) -> Result<()> {
        try_join_all(self.guarded().map(|handle| handle.document.call::<(), _>("arm", (handle.id,)))).await.map(drop)
    }

    /// Ends the guard, and says whether the input arrived. A document that cannot answer has been navigated, closed
    /// or blocked by the input, so it did.
    pub(crate) async fn disarm(&self) -> Attempt<()> {
        let answers =
            join_all(self.guarded().map(|handle| handle.document.call::<Option<String>, _>("disarm", ()))).await;
        answers.into_iter().find_map(|answer| answer.ok()?).map_or(Ok(()), Err)
    }
}
