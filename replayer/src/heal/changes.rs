//! What has changed about an element, and what an element is, in words.

use reenact_bundle_format::{Element, shorten};

use super::context::caption;
use super::profile::{IDENTIFIERS, Profile, name_of};
use super::row;
use super::wording::{Contradiction, Wording, compare};

/// The changes that bear on which element this is. Place, size, state and generated values do not.
pub(crate) fn between(old: &Profile, new: &Profile) -> Vec<String> {
    let (a, b) = (old.element, new.element);
    let mut changes = vec![];
    let mut note = |changed: bool, what: &str, was: &str, is: &str| {
        changes.extend(changed.then(|| match (shorten(was, 80), shorten(is, 80)) {
            (was, is) if is.is_empty() => format!("{what} \"{was}\" is gone"),
            (was, is) if was.is_empty() => format!("{what} \"{is}\" is new"),
            (was, is) => format!("{what} \"{was}\" became \"{is}\""),
        }));
    };
    note(a.role != b.role, "role", &a.role, &b.role);
    note(a.role == b.role && a.tag != b.tag, "tag", &a.tag, &b.tag);
    let named_by_content = (old.is_record() && new.is_record()) || (old.is_region() && new.is_region());
    note(!named_by_content && compare(&old.name, &new.name) != Wording::Equal, "name", name_of(a), name_of(b));
    let mut identified = old.same_page(new);
    for name in IDENTIFIERS {
        let Some(was) = old.identifier(name) else { continue };
        let is = new.attribute(name);
        identified |= was == is;
        note(was != is && !same_but_for_suffix(was, is), name, was, is);
    }
    let same_address = match (&old.address, &new.address) {
        (Some(was), Some(is)) => was.same_path(is) && !was.queries_conflict(is),
        (was, is) => was == is,
    };
    note(!same_address, "address", old.attribute("href"), new.attribute("href"));
    let renamed = |was, is| !matches!(caption(was, is), Wording::Equal | Wording::Contradicts(Contradiction::Figure));
    note(renamed(&a.context.group, &b.context.group), "group", &a.context.group, &b.context.group);
    note(
        caption(&a.context.dialog, &b.context.dialog) != Wording::Equal,
        "dialog",
        &a.context.dialog,
        &b.context.dialog,
    );
    if !identified && a.context.row.is_empty() && a.context.group.is_empty() {
        note(renamed(&a.context.heading, &b.context.heading), "heading", &a.context.heading, &b.context.heading);
    }
    changes
}

/// `field-kqzx` and `field-wmpa`: a random suffix need not have a digit in it.
fn same_but_for_suffix(old: &str, new: &str) -> bool {
    let stem = |value: &'_ str| value.rsplit_once(['-', '_']).map(|(stem, suffix)| (stem.to_owned(), suffix.len()));
    super::profile::is_generated(new) && stem(old).is_some_and(|old| Some(old) == stem(new))
}

/// Whether the two have the same attributes, apart from state and generated values.
pub(crate) fn same_markup(old: &Profile, new: &Profile) -> bool {
    IDENTIFIERS.iter().all(|name| old.identifier(name) == new.identifier(name))
        && ["type", "icon"].iter().all(|name| old.attribute(name) == new.attribute(name))
        && old.address == new.address
        && old.element.path == new.element.path
}

/// An element as a person would point it out: `button "Delete" in the row "Crate 12"`.
pub fn describe(element: &Element) -> String {
    let context = &element.context;
    let mut text = if element.role.is_empty() { element.tag.clone() } else { element.role.clone() };
    let name = name_of(element);
    let frame = context
        .frames
        .last()
        .and_then(|frame| [&frame.title, &frame.name, &frame.url].into_iter().find(|text| !text.is_empty()));
    let key = row::key_of(element).or(context.row.first().map(String::as_str)).filter(|key| *key != name).unwrap_or("");
    let places = [
        ("in the row ", if context.row.is_empty() { "" } else { key }),
        ("in the dialog ", &context.dialog),
        ("in ", &context.group),
        ("under ", &context.heading),
        ("beside ", key),
    ];
    let place = places.into_iter().find(|(_, text)| !text.is_empty());
    let parts = [Some(("", name)), place, frame.map(|frame| ("in the frame ", frame.as_str()))];
    for (lead, value) in parts.into_iter().flatten().filter(|(_, value)| !value.is_empty()) {
        text += &format!(" {lead}\"{}\"", shorten(value, 60));
    }
    text
}
