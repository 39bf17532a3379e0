//! Times, sizes and elements, in the words that every page and caption uses.

use reenact_bundle_format::{Actor, Element, Timestamp, shorten};

/// `2026-03-01 09:30:00 UTC`
pub fn time(at: &Timestamp) -> String {
    at.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}

pub fn actor(actor: &Actor) -> &'static str {
    match actor {
        Actor::Agent => "Agent",
        Actor::Human => "Human",
    }
}

/// `1 step`, `2 steps`
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub(crate) fn duration(milliseconds: u64) -> String {
    let seconds = milliseconds / 1000;
    match seconds {
        0 => format!("{milliseconds} ms"),
        1..60 => format!("{:.1} s", milliseconds as f64 / 1000.0),
        60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        _ => format!("{} h {} min", seconds / 3600, seconds % 3600 / 60),
    }
}

pub(crate) fn size(bytes: u64) -> String {
    match bytes {
        0..1000 => format!("{bytes} B"),
        1000..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

/// `button “Delete” in the row “bob · bob@example.com”`
pub(crate) fn element(element: &Element) -> String {
    let mut words = if element.role.is_empty() { format!("<{}>", element.tag) } else { element.role.clone() };
    if let Some(name) = [&element.name, &element.label, &element.text].into_iter().find(|name| !name.is_empty()) {
        words += &format!(" “{}”", shorten(name, 80));
    }
    let context = &element.context;
    let frame = context.frames.last().map(|frame| if frame.title.is_empty() { &frame.url } else { &frame.title });
    let places = [("row", &context.row.join(" · ")), ("group", &context.group), ("dialog", &context.dialog)];
    for (place, name) in places.into_iter().chain(frame.map(|name| ("frame", name))) {
        if !name.is_empty() {
            words += &format!(" in the {place} “{}”", shorten(name, 80));
        }
    }
    words
}
