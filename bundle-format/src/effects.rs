//! What a step caused. A replay waits for the same, and fails if it does not come.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Attachment, is_default};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Effects {
    /// Of the top document, in order.
    #[serde(skip_serializing_if = "is_default")]
    pub navigations: Vec<Navigation>,
    #[serde(skip_serializing_if = "is_default")]
    pub requests: Vec<Request>,
    /// The native dialog that the step left open.
    #[serde(skip_serializing_if = "is_default")]
    pub dialog: Option<Dialog>,
    /// The numbers of the tabs that opened.
    #[serde(skip_serializing_if = "is_default")]
    pub opened: Vec<u32>,
    /// The numbers of the tabs that closed.
    #[serde(skip_serializing_if = "is_default")]
    pub closed: Vec<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub downloads: Vec<Attachment>,
    #[serde(skip_serializing_if = "is_default")]
    pub console: Vec<ConsoleLine>,
    /// What the target field held afterwards, unless it is secret.
    #[serde(skip_serializing_if = "is_default")]
    pub value: Option<String>,
    /// Validation errors that the page showed afterwards and had not shown before.
    #[serde(skip_serializing_if = "is_default")]
    pub invalid: Vec<String>,
    /// Requests and console lines beyond a step's limit, which were counted but not kept.
    #[serde(skip_serializing_if = "is_default")]
    pub dropped: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Navigation {
    pub url: String,
    /// A change of fragment or a `pushState`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub same_document: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub status: Option<u16>,
}

/// One hop of a request; a redirect is two. Bodies, cookies and credentials are never kept.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    pub method: String,
    pub url: String,
    /// Chromium's resource type in lower case: `document`, `fetch`, `xhr`, `image`, ...
    pub resource: String,
    pub at: Timestamp,
    /// Absent when no response had come by the end of the step.
    #[serde(skip_serializing_if = "is_default")]
    pub status: Option<u16>,
    /// Why it failed, such as `net::ERR_CONNECTION_REFUSED`.
    #[serde(skip_serializing_if = "is_default")]
    pub failure: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub duration_ms: Option<f64>,
    /// Such as `http/1.1` or `h2`.
    #[serde(skip_serializing_if = "is_default")]
    pub protocol: String,
    /// Bytes received over the network.
    #[serde(skip_serializing_if = "is_default")]
    pub size: u64,
    /// The response's `content-type`, `cache-control` and `location`.
    #[serde(skip_serializing_if = "is_default")]
    pub headers: BTreeMap<String, String>,
    /// Polling, a stream or a beacon: traffic that the step did not cause.
    #[serde(skip_serializing_if = "is_default")]
    pub background: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dialog {
    /// `alert`, `confirm`, `prompt` or `beforeunload`.
    pub kind: String,
    pub message: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConsoleLine {
    /// `log`, `info`, `warning`, `error` or `debug`. An uncaught exception is an `error`.
    pub level: String,
    pub text: String,
    pub at: Timestamp,
}
