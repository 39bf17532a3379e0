//! Real pointer input.

use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::input::{
    CancelDraggingParams, DispatchMouseEventParams, DispatchMouseEventType as Phase, MouseButton,
};
use futures_util::future::try_join_all;
use reenact_bundle_format::{Button, Point};

use crate::{Attempt, Error, Page, Ready, Result, keyboard};

/// Libraries that drag by pointer events want to see it travel.
const DRAG_MOVES: u32 = 8;
/// Past the distance at which a press becomes a drag.
const DRAG_START: f64 = 8.0;

#[derive(Debug, Clone, Default)]
pub struct Click {
    pub button: Button,
    pub count: u32,
    pub modifiers: Vec<String>,
    pub hold: Duration,
}

/// The protocol's name for a button, and its bit among those held.
fn protocol_button(button: Button) -> (MouseButton, i64) {
    match button {
        Button::Left => (MouseButton::Left, 1),
        Button::Right => (MouseButton::Right, 2),
        Button::Middle => (MouseButton::Middle, 4),
        Button::Back => (MouseButton::Back, 8),
        Button::Forward => (MouseButton::Forward, 16),
    }
}

pub(crate) fn event(phase: Phase, at: Point, button: Option<Button>, count: u32) -> DispatchMouseEventParams {
    let (button, bit) = button.map_or((MouseButton::None, 0), protocol_button);
    let held = if phase == Phase::MouseReleased { 0 } else { bit };
    DispatchMouseEventParams {
        button: Some(button),
        buttons: Some(held),
        click_count: Some(count.into()),
        force: Some(if held == 0 { 0.0 } else { 0.5 }),
        ..DispatchMouseEventParams::new(phase, at.x, at.y)
    }
}

impl Page {
    /// Sends events together, and waits until the page has handled them. Input that opens a dialog, or closes or
    /// navigates the tab, is never acknowledged, but it has been delivered.
    pub(crate) async fn deliver<C: chromiumoxide::Command>(&self, events: impl IntoIterator<Item = C>) -> Result<()> {
        self.ensure_usable()?;
        let session = self.session()?;
        let sent: Vec<_> = events.into_iter().map(|event| session.send(event)).collect();
        match self.unless_blocked(try_join_all(sent)).await {
            Ok(_) | Err(Error::DialogOpen(_) | Error::Closed | Error::Detached) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// A page is told of a move with its next frame.
    async fn move_pointer(&self, to: Point, held: Option<Button>) -> Result<()> {
        let _full_rate = self.context.full_rate();
        self.deliver([event(Phase::MouseMoved, to, held, 0)]).await
    }

    /// Carries what [`Ready::grab`] took to a point, and lets go.
    pub async fn drop_at(&self, from: Point, to: Point) -> Result<()> {
        // One move more at the end, since a drop target is told of the pointer's arrival one move late.
        for step in (1..=DRAG_MOVES).chain([DRAG_MOVES]) {
            let part = f64::from(step) / f64::from(DRAG_MOVES);
            let at = Point { x: from.x + (to.x - from.x) * part, y: from.y + (to.y - from.y) * part };
            self.move_pointer(at, Some(Button::Left)).await?;
        }
        self.main_frame().await?.call::<(), _>("nextFrame", ()).await?;
        self.deliver([event(Phase::MouseReleased, to, Some(Button::Left), 1)]).await
    }

    /// Puts back what [`Ready::grab`] took.
    pub fn abandon_drag(&self, from: Point) {
        if let Ok(session) = self.session() {
            session.post(CancelDraggingParams::default());
            session.post(event(Phase::MouseReleased, from, Some(Button::Left), 0));
        }
    }
}

impl Ready {
    pub async fn hover(&self) -> Result<()> {
        self.handle.document.call::<(), _>("beginAction", ()).await?;
        self.handle.page().move_pointer(self.point(), None).await
    }

    /// Clicks, unless something has come in the way since the element was prepared.
    pub async fn click(&self, click: &Click) -> Result<Attempt<()>> {
        let (page, at, button) = (self.handle.page(), self.point(), Some(click.button));
        let modifiers = Some(keyboard::modifier_bits(&click.modifiers)?);
        let mut events = vec![event(Phase::MouseMoved, at, None, 0)];
        for count in 1..=click.count.max(1) {
            events.extend([
                event(Phase::MousePressed, at, button, count),
                event(Phase::MouseReleased, at, button, count),
            ]);
        }
        events.iter_mut().for_each(|event| event.modifiers = modifiers);
        self.arm().await?;
        if !click.hold.is_zero() {
            page.deliver(events.drain(..2)).await?;
            let _full_rate = page.context.full_rate();
            // A long press is the action itself.
            tokio::time::sleep(click.hold).await;
        }
        page.deliver(events).await?;
        Ok(self.disarm().await)
    }

    /// Presses on the element and moves far enough to begin a drag. Returns where the pointer is.
    pub async fn grab(&self, toward: Point) -> Result<Attempt<Point>> {
        let (page, at, left) = (self.handle.page(), self.point(), Some(Button::Left));
        self.arm().await?;
        page.deliver([event(Phase::MouseMoved, at, None, 0), event(Phase::MousePressed, at, left, 1)]).await?;
        if let Err(astray) = self.disarm().await {
            page.abandon_drag(Point { x: -1.0, y: -1.0 });
            return Ok(Err(astray));
        }
        let distance = (toward.x - at.x).hypot(toward.y - at.y).max(DRAG_START);
        let part = DRAG_START / distance;
        let moved = Point { x: at.x + (toward.x - at.x) * part, y: at.y + (toward.y - at.y) * part };
        page.move_pointer(moved, left).await?;
        Ok(Ok(moved))
    }
}
