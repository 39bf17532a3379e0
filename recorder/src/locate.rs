//! How the executor finds a target: by selector here, by ref in a session, by fingerprint in a replay.

use futures_util::future::BoxFuture;
use reenact_browser::{Handle, Page, Selector};
use reenact_bundle_format::{Failure, Heal};

use crate::{Gate, Result};

pub enum Search {
    Found(Handle, Option<Heal>),
    /// Not now. The words complete "it is ...": `not on the page`.
    Waiting(String),
}

pub trait Locate: Send + Sync {
    /// Looks once. The executor asks again until its deadline; an error ends the action.
    fn locate<'a>(&'a self, page: &'a Page, gate: &'a Gate) -> BoxFuture<'a, Result<Search>>;

    /// What is looked for, in words.
    fn describe(&self) -> String;

    /// The failure to report, in place of a plain timeout, when it was never found.
    fn gave_up(&self) -> Option<Failure> {
        None
    }
}

impl Locate for Selector {
    fn locate<'a>(&'a self, page: &'a Page, _: &'a Gate) -> BoxFuture<'a, Result<Search>> {
        Box::pin(async {
            Ok(page.find(self).await?.map_or_else(Search::Waiting, |handle| Search::Found(handle, None)))
        })
    }

    fn describe(&self) -> String {
        self.to_string()
    }
}
