use reenact_bundle_format::{Action, Failure, Viewport};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::call::Call;
use crate::{Reply, Result};

#[derive(Clone, Copy, Default, clap::ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    #[default]
    Down,
    Up,
    Left,
    Right,
    Top,
    Bottom,
}

/// Scroll the page, or the box that holds an element. Actions scroll to their own targets
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Scroll {
    #[arg(value_enum, default_value_t)]
    #[serde(default)]
    pub direction: Direction,
    /// How far [default: 600]
    pub pixels: Option<u32>,
    /// An element in the box to scroll
    #[arg(long, value_name = "TARGET")]
    pub within: Option<String>,
}

impl Run for Scroll {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        let far = f64::from(self.pixels.unwrap_or(600));
        let (x, y, relative) = match self.direction {
            Direction::Down => (0.0, far, true),
            Direction::Up => (0.0, -far, true),
            Direction::Left => (-far, 0.0, true),
            Direction::Right => (far, 0.0, true),
            Direction::Top => (0.0, 0.0, false),
            Direction::Bottom => (0.0, 1e7, false),
        };
        match self.within {
            Some(target) => call.act_on(&target, Action::Scroll { x, y, relative }).await,
            None => call.act(Action::Scroll { x, y, relative }).await,
        }
    }
}

/// Set the size of the viewport, for this tab and later ones
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct SetViewport {
    /// In CSS pixels
    pub width: u32,
    pub height: u32,
    /// Image pixels to a CSS pixel [default: 1]
    #[arg(long)]
    pub scale: Option<f64>,
}

impl Run for SetViewport {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        let viewport =
            Viewport { width: self.width, height: self.height, scale: self.scale.unwrap_or(1.0), ..Default::default() };
        if !viewport.is_possible() {
            return Err(Failure::usage("bad_viewport", "that viewport is out of range", Viewport::LIMITS));
        }
        call.act(Action::SetViewport { viewport }).await
    }
}
