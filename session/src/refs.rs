//! The refs of the latest snapshot. A ref means the element that the snapshot showed, or is an error.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::BoxFuture;
use reenact_browser::{Error as BrowserError, Handle, Page};
use reenact_bundle_format::{Failure, fs};
use reenact_recorder::{Gate, Locate, Search};

use crate::Result;

pub(crate) struct Refs {
    /// Holds the version, so that a later daemon never gives out a ref that an earlier one did.
    counter: PathBuf,
    version: u32,
    elements: Vec<(Handle, Arc<AtomicBool>)>,
    /// Set by a takeover. It is shared with the refs of actions that were held meanwhile.
    expired: Arc<AtomicBool>,
}

pub(crate) struct Ref {
    name: String,
    handle: Handle,
    /// Whether an earlier command used it.
    used_before: bool,
    expired: Arc<AtomicBool>,
}

fn stale(name: &str, why: &str) -> Failure {
    Failure::new("stale_ref", format!("{name} is stale: {why}"), "Take a new `snapshot` and use its refs.")
}

impl Refs {
    pub fn open(session: &Path) -> Self {
        let counter = session.join("snapshots");
        let version = std::fs::read_to_string(&counter).ok().and_then(|text| text.parse().ok()).unwrap_or_default();
        Self { counter, version, elements: Vec::new(), expired: Arc::default() }
    }

    /// Written in place, since the number only grows: a kill leaves the old one or the new.
    fn next_version(&mut self) {
        self.version += 1;
        let text = self.version.to_string();
        if let Err(error) = fs::private_file().open(&self.counter).and_then(|mut file| file.write_all(text.as_bytes()))
        {
            eprintln!("cannot count the snapshot: {error}");
        }
    }

    /// Makes every earlier ref stale, and returns the names of the new ones.
    pub fn replace(&mut self, handles: impl Iterator<Item = Handle>) -> Vec<String> {
        self.next_version();
        self.elements = handles.map(|handle| (handle, Arc::default())).collect();
        (1..=self.elements.len()).map(|number| format!("@v{}:e{number}", self.version)).collect()
    }

    /// Makes every ref so far stale, even one that a waiting action has already resolved.
    pub fn expire(&mut self) {
        std::mem::take(&mut self.expired).store(true, Ordering::Relaxed);
        self.elements.clear();
    }

    pub fn name_of(&self, handle: &Handle) -> Option<String> {
        let index = self.elements.iter().position(|(other, _)| other == handle)?;
        Some(format!("@v{}:e{}", self.version, index + 1))
    }

    pub fn version(&self) -> u32 {
        self.version
    }

    /// Whether `version` is the latest snapshot, and no command has used a ref of it.
    pub fn are_unused(&self, version: u32) -> bool {
        version == self.version && !self.elements.iter().any(|(_, used)| used.load(Ordering::Relaxed))
    }

    /// A ref for one more element. The others stay good.
    pub fn add(&mut self, handle: Handle) -> String {
        // The numbers of refs that have expired are not given out again.
        self.version += u32::from(self.elements.is_empty());
        self.elements.push((handle, Arc::default()));
        format!("@v{}:e{}", self.version, self.elements.len())
    }

    pub fn resolve(&self, name: &str) -> Result<Ref> {
        let parse = || {
            let (version, number) = name.strip_prefix("@v")?.split_once(":e")?;
            Some((version.parse::<u32>().ok()?, number.parse::<usize>().ok()?))
        };
        let malformed = || {
            Failure::usage(
                "bad_ref",
                format!("{name:?} is not a ref"),
                "A ref looks like @v1:e2. Take one from `snapshot`.",
            )
        };
        let (version, number) = parse().ok_or_else(malformed)?;
        if version != self.version {
            return Err(stale(name, "it is not from the latest snapshot"));
        }
        let found = number.checked_sub(1).and_then(|index| self.elements.get(index));
        let (handle, used) = found.ok_or_else(|| stale(name, "the latest snapshot has no such element"))?;
        let (used_before, expired) = (used.swap(true, Ordering::Relaxed), self.expired.clone());
        Ok(Ref { name: name.into(), handle: handle.clone(), used_before, expired })
    }
}

impl Locate for Ref {
    fn locate<'a>(&'a self, page: &'a Page, _: &'a Gate) -> BoxFuture<'a, reenact_recorder::Result<Search>> {
        Box::pin(async move {
            let why = match self.handle.change_since_snapshot(self.used_before).await {
                _ if self.expired.load(Ordering::Relaxed) => "a person has had control since its snapshot".into(),
                Ok(None) if self.handle.page().number() == page.number() => {
                    return Ok(Search::Found(self.handle.clone(), None));
                }
                Ok(None) => format!("it is on tab {}, which is not the current one", self.handle.page().number()),
                Ok(Some(change)) => change,
                Err(BrowserError::Detached | BrowserError::Closed | BrowserError::BrowserGone) => {
                    "it is no longer on the page".into()
                }
                Err(error) => return Err(error.into()),
            };
            Err(stale(&self.name, &why).into())
        })
    }

    fn describe(&self) -> String {
        self.name.clone()
    }
}
