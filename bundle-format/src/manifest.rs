//! `manifest.json`: who made the bundle, with what, and when.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Viewport, is_default, salt};

/// The version of the bundle format that this release writes.
pub const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub format_version: u32,
    pub kind: Kind,
    pub id: String,
    pub name: String,
    /// The account that ran the tool, as `user@host`, or the name that it gave.
    pub operator: String,
    /// Such as `reenact 0.1.0`.
    pub tool: String,
    pub browser: BrowserInfo,
    /// When the recording began. A step holds its own.
    pub viewport: Viewport,
    pub started_at: Timestamp,
    pub ended_at: Timestamp,
    /// The number of lines in the timeline.
    pub steps: u32,
    /// False when the recording was cut short.
    pub complete: bool,
    /// True when it was sealed from a journal found on disk, not by the process that wrote it.
    #[serde(default)]
    pub recovered: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub goal: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub labels: BTreeMap<String, String>,
    /// The secrets that a replay needs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub secrets: Vec<SecretUse>,
    /// What a replay or an import ran.
    #[serde(default, skip_serializing_if = "is_default")]
    pub source: Option<Source>,
    /// How a replay or an import ended.
    #[serde(default, skip_serializing_if = "is_default")]
    pub status: Option<RunStatus>,
}

impl Manifest {
    /// The manifest of a bundle that begins now, with a new id that sorts by time.
    pub fn new(kind: Kind, name: &str, operator: &str, browser: BrowserInfo, viewport: Viewport) -> Self {
        let now = Timestamp::now();
        Self {
            format_version: FORMAT_VERSION,
            kind,
            id: format!("{}-{}", now.strftime("%Y%m%dT%H%M%SZ"), &salt::random_hex()[..8]),
            name: name.into(),
            operator: operator.into(),
            tool: concat!("reenact ", env!("CARGO_PKG_VERSION")).into(),
            browser,
            viewport,
            started_at: now,
            ended_at: now,
            steps: 0,
            complete: true,
            recovered: false,
            goal: None,
            labels: BTreeMap::new(),
            secrets: Vec::new(),
            source: None,
            status: None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Recording,
    Replay,
    /// The run of a Chrome DevTools Recorder file.
    Import,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BrowserInfo {
    /// Such as `HeadlessChrome/156.0.8078.73`.
    pub product: String,
    pub user_agent: String,
    pub locale: String,
    pub time_zone: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SecretUse {
    pub name: String,
    /// An origin that it was typed into.
    pub origin: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub name: String,
    /// The replayed bundle's digest. A Recorder file has none: it holds passwords, which a digest would give away.
    #[serde(default, skip_serializing_if = "is_default")]
    pub digest: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    Passed,
    Healed,
    Failed,
}
