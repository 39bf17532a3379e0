//! Whether a candidate belongs to the same thing as the target: its row, dialog, section and frame.

use reenact_bundle_format::{Context, Element, FrameId};

use super::address::Address;
use super::profile::{Profile, is_generated, name_of};
use super::row::{self, Row};
use super::section;
use super::target::{Objection, Target};
use super::wording::{Contradiction, Wording, compare, only_in};
use super::words::{Words, timeless};

pub(crate) fn check(target: &Target, candidate: &Profile) -> Result<(), Objection> {
    let (old, new) = (&target.profile.element.context, &candidate.element.context);
    let require = |holds: bool, objection| if holds { Ok(()) } else { Err(objection) };
    let same_frames =
        old.frames.len() == new.frames.len() && old.frames.iter().zip(&new.frames).all(|(a, b)| same_frame(a, b));
    require(same_frames, "it is in another frame")?;
    require(same_row(target, candidate), "it is in another row")?;
    if target.is_translated(candidate) {
        return require(old.dialog.is_empty() && new.dialog.is_empty(), "its dialog is in another language");
    }
    if old.dialog.is_empty() == new.dialog.is_empty() {
        require(caption(&old.dialog, &new.dialog) <= Wording::Equivalent, "its dialog asks another question")?;
    } else {
        let titled =
            |dialog: &str, heading: &str| !heading.is_empty() && caption(dialog, heading) <= Wording::Equivalent;
        require(
            titled(&old.dialog, &new.heading) || titled(&new.dialog, &old.heading),
            if new.dialog.is_empty() {
                "it is outside the recorded dialog"
            } else {
                "it is in a dialog that was not recorded"
            },
        )?;
    }
    require(same_question(&target.profile, new), "it answers another question")?;
    require(section::is_same(target, candidate), "it is in another form or section")
}

/// Compares two titles or questions.
pub(crate) fn caption(old: &str, new: &str) -> Wording {
    if old == new {
        return Wording::Equal;
    }
    compare(&Words::of_name(&timeless(old)), &Words::of_name(&timeless(new)))
}

fn same_frame(old: &FrameId, new: &FrameId) -> bool {
    let chosen = |a: &str, b: &str| (![a, b].iter().any(|name| name.is_empty() || is_generated(name))).then(|| a == b);
    let titled = (!old.title.is_empty() && !new.title.is_empty())
        .then(|| caption(&old.title, &new.title) <= Wording::Equivalent);
    let named = chosen(&old.name, &new.name).or(chosen(&old.id, &new.id));
    let inline = |url: &str| ["about:", "blob:", "data:"].iter().any(|scheme| url.starts_with(scheme));
    let located = match (Address::parse(&old.url), Address::parse(&new.url)) {
        (Some(a), Some(b)) if !inline(&old.url) || !inline(&new.url) => {
            Some(a.same_path(&b) && !a.queries_conflict(&b))
        }
        _ => None,
    };
    let placed = old.twins == 0 || (old.index, old.twins) == (new.index, new.twins);
    let opposed = caption(&old.heading, &new.heading) == Wording::Contradicts(Contradiction::Opposite);
    placed && !opposed && titled.unwrap_or(located != Some(false) && named != Some(false))
}

fn same_row(target: &Target, candidate: &Profile) -> bool {
    let profile = &target.profile;
    let (old, new) = (profile.element, candidate.element);
    let numbered = profile.address.as_ref().is_some_and(Address::is_numbered);
    if profile.same_page(candidate) && !numbered && !profile.name.has_verb() {
        return true;
    }
    let recorded = target.row.as_ref().filter(|_| !row::texts(new).is_empty());
    if !target.is_in_row() && new.context.row.is_empty() {
        // The words beside a lone button may be advice or a greeting, so only a short name binds, and only an action on it.
        let is_name = |row: &&Row| {
            row.key().is_some_and(|key| key.split(' ').count() <= 4 && key != old.context.heading.to_lowercase())
        };
        let acts = profile.purpose().is_grave() || profile.purpose().is_bare_verb();
        return !acts || recorded.filter(is_name).is_none_or(|row| row.is_row_of(new));
    }
    if let Some(row) = recorded {
        return row.is_row_of(new);
    }
    // A layout gained or lost its rows. What named the record must still be at hand.
    let (key, other) = target.row.as_ref().map_or_else(|| (row::key_of(new), old), |row| (row.key(), new));
    key.is_none_or(|key| mentions(other, key)) || target.is_sole_holder_of_identifier(candidate)
}

fn mentions(element: &Element, key: &str) -> bool {
    let key = Words::new(key);
    let texts = [name_of(element), &element.context.heading, &element.context.group];
    // An untitled form is known by its button.
    let is_its_button = key.has_verb()
        && element.path.contains("/form[")
        && only_in(&key, &Words::new(&element.nearby)).next().is_none();
    is_its_button || texts.iter().any(|text| Words::new(text).spelling == key.spelling)
}

/// Whether a question that stands beside an answer such as "OK" is still the same one.
fn same_question(target: &Profile, new: &Context) -> bool {
    let question = |context: &'_ Context| context.beside.iter().find(|text| text.ends_with('?')).cloned();
    let answers = target.name.is_grave() || ["ok", "next", "not"].iter().any(|stem| target.name.has(stem));
    !answers
        || question(&target.element.context)
            .zip(question(new))
            .is_none_or(|(old, new)| caption(&old, &new) <= Wording::Equivalent)
}
