//! Chromium: launching it, its tabs and frames, the page script, real input, waiting and snapshots.
//!
//! This crate answers questions and sends input. It knows nothing of steps, retries or stored secrets: the
//! recorder's executor owns those.

mod aim;
mod attach;
mod browser;
mod camera;
mod cdp;
mod checks;
mod context;
mod error;
mod events;
mod fields;
mod find;
mod frames;
mod guest;
mod instrument;
mod keyboard;
mod launch;
mod log;
mod model;
mod mouse;
mod pace;
mod page;
mod platform;
mod relay;
mod screencast;
mod script;
mod settle;
mod snapshot;
mod storage;
mod watch;

pub use aim::{Attempt, FieldKind, Needs, Ready};
pub use attach::AnyTab;
pub use browser::Browser;
pub use camera::{Exposure, Frame, ImageFormat};
pub use cdp::Session;
pub use context::{Context, TabInfo};
pub use error::{Error, Result};
pub use fields::{Caret, FieldState};
pub use find::{Candidates, Selector};
pub use guest::{Guest, GuestCommand, ToGuest};
pub use keyboard::Chord;
pub use launch::{Identity, LaunchOptions, withhold_our_variables};
pub use log::{Download, Observed};
pub use mouse::Click;
pub use pace::FullRate;
pub use page::{Page, Status};
pub use platform::find_browser;
pub use relay::{FileChooser, Input, Widget};
pub use screencast::Screencast;
pub use script::Handle;
pub use settle::Rest;
pub use snapshot::{Snapshot, Structure};
pub use storage::{Cookie, KeptTab, OriginStorage, StorageState, StoredItem};
pub use watch::{Choice, Gesture, Happening, Layout, Left, Listener, Moment, NavigationKind, Release, Scene, Spot};
