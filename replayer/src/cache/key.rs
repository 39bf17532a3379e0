//! What entries are filed under, and what a step teaches.

use reenact_bundle_format::{Fingerprint, Outcome, Step};
use serde::Serialize;
use sha2::{Digest, Sha256};
use url::Url;

use crate::heal;
use crate::intent::Intent;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Key {
    /// The host, without its port: test servers take whichever is free.
    pub site: String,
    /// The path, with `*` for numbers and tokens.
    pub page: String,
    /// An intent's name, or `target:` and a digest of a recorded target.
    pub intent: String,
}

impl Key {
    pub fn of_intent(url: &str, intent: Intent) -> Self {
        Self::new(url, intent.to_string())
    }

    /// For what `recorded` was healed to. Only that very recording finds the entry.
    pub fn of_target(url: &str, recorded: &Fingerprint) -> Self {
        let digest = Sha256::digest(serde_json::to_vec(recorded).expect("a fingerprint is plain data"));
        Self::new(url, format!("target:{}", hex::encode(&digest[..8])))
    }

    fn new(url: &str, intent: String) -> Self {
        let url = Url::parse(url).ok();
        let site = url.as_ref().map_or("", |url| url.host_str().unwrap_or(url.scheme()));
        let path = url.as_ref().filter(|url| !url.cannot_be_a_base()).map_or("", Url::path);
        Self { site: site.into(), page: heal::page_pattern(path), intent }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Lesson {
    pub key: Key,
    pub fingerprint: Fingerprint,
}

impl Lesson {
    /// What a step teaches about intents. It must be a step as stored, with its secrets already removed.
    pub fn from_step(step: &Step) -> Vec<Self> {
        let succeeded = step.outcome != Outcome::Failed && step.effects.invalid.is_empty();
        let Some(fingerprint) = step.target.as_ref().filter(|_| succeeded).map(|target| &target.fingerprint) else {
            return vec![];
        };
        let lesson = |intent| Self { key: Key::of_intent(&step.url, intent), fingerprint: fingerprint.clone() };
        Intent::served_by(&step.action, &fingerprint.element).into_iter().map(lesson).collect()
    }
}
