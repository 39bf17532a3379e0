//! The states of the page between steps, and the files that show each.

use std::collections::{BTreeSet, HashMap};

use reenact_bundle_format::Entry;

/// The page as one step left it and the next found it. Steps that show no page are passed over.
#[derive(Clone, Copy)]
pub(super) struct Moment<'a> {
    pub left_by: Option<&'a Entry>,
    pub found_by: Option<&'a Entry>,
}

impl<'a> Moment<'a> {
    pub fn all(entries: &'a [Entry]) -> Vec<Self> {
        let shows_page =
            |entry: &&Entry| entry.files.before.is_some() || entry.files.after.is_some() || entry.files.page.is_some();
        let showing = entries.iter().filter(shows_page).map(Some);
        let pairs = [None].into_iter().chain(showing.clone()).zip(showing.chain([None]));
        pairs.map(|(left_by, found_by)| Self { left_by, found_by }).collect()
    }

    pub fn outline(self) -> Option<&'a str> {
        self.found_by?.files.page.as_deref()
    }

    pub fn files(self) -> impl Iterator<Item = &'a str> {
        let after = self.left_by.and_then(|entry| entry.files.after.as_deref());
        let before = self.found_by.and_then(|entry| entry.files.before.as_deref());
        [after, before, self.outline()].into_iter().flatten()
    }

    pub fn steps(self) -> impl Iterator<Item = u32> {
        self.left_by.into_iter().chain(self.found_by).map(|entry| entry.number)
    }
}

/// The files of the `chosen` moments, and of every moment that shares a file with one, and so shows the same.
pub(super) fn files_showing<'a>(moments: &[Moment<'a>], chosen: impl Fn(Moment) -> bool) -> BTreeSet<&'a str> {
    let mut showing = HashMap::<_, Vec<_>>::new();
    for moment in moments {
        moment.files().for_each(|file| showing.entry(file).or_default().push(*moment));
    }
    let mut pending: Vec<_> = moments.iter().copied().filter(|moment| chosen(*moment)).collect();
    let mut files = BTreeSet::new();
    while let Some(moment) = pending.pop() {
        for file in moment.files() {
            files.insert(file);
            pending.extend(showing.remove(file).unwrap_or_default());
        }
    }
    files
}
