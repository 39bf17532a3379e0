//! Whether a candidate belongs to the same thing as the target: its row, dialog, section and frame.

use reenact_bundle_format::{Element, FrameId};

use super::address::Address;
use super::profile::{Kind, Profile, is_generated, name_of};
use super::row;
use super::target::{Objection, Target};
use super::wording::{Contradiction, Wording, compare};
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
    require(same_section(target, candidate), "it is in another form or section")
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
    titled.unwrap_or(located != Some(false) && named != Some(false))
}

fn same_row(target: &Target, candidate: &Profile) -> bool {
    let (old, new) = (target.profile.element, candidate.element);
    let same_link =
        target.profile.same_page(candidate) && !target.profile.address.as_ref().is_some_and(Address::is_numbered);
    if same_link && !target.profile.name.has_verb() {
        return true;
    }
    match (&target.row, new.context.row.is_empty()) {
        (None, true) => true,
        (Some(row), false) => row.is_row_of(new),
        // A layout gained or lost its rows. What named the record must still be at hand.
        (Some(row), true) => {
            row.key().is_none_or(|key| mentions(new, key)) || target.is_sole_holder_of_identifier(candidate)
        }
        (None, false) => {
            row::key_of(new).is_none_or(|key| mentions(old, key) || Words::new(key).spelling == candidate.name.spelling)
                || target.is_sole_holder_of_identifier(candidate)
        }
    }
}

fn mentions(element: &Element, key: &str) -> bool {
    let key = Words::new(key);
    [name_of(element), &element.context.heading, &element.context.group]
        .iter()
        .any(|text| Words::new(text).spelling == key.spelling)
}

fn same_section(target: &Target, candidate: &Profile) -> bool {
    let profile = &target.profile;
    if profile.kind == Kind::Link && profile.same_page(candidate) && !profile.name.has_verb() {
        return true;
    }
    let (old, new) = (&profile.element.context, &candidate.element.context);
    let (group, heading) = (caption(&old.group, &new.group), caption(&old.heading, &new.heading));
    // A legend may have become a heading, or the other way round.
    let crossed = |a: &str, b: &str| !a.is_empty() && caption(a, b) <= Wording::Equivalent;
    if (group == Wording::Missing || heading == Wording::Missing)
        && (crossed(&old.group, &new.heading) || crossed(&old.heading, &new.group))
    {
        return true;
    }
    let identified = target.is_sole_holder_of_identifier(candidate);
    let grave = profile.name.is_grave();
    let allows = |wording: Wording, told_namesakes_apart: bool, encloses: bool| match wording {
        Wording::Equal | Wording::Equivalent => true,
        Wording::Contradicts(Contradiction::Opposite) => false,
        _ if told_namesakes_apart => identified && !grave,
        Wording::Extended | Wording::Missing => true,
        _ if grave => false,
        Wording::Contradicts(Contradiction::Figure) => !encloses,
        Wording::Contradicts(_) => !encloses && !profile.kind.is_field() && profile.name.has_verb(),
        Wording::Replaced => !encloses,
        Wording::Unrelated => !encloses || identified,
    };
    let namesakes = || target.namesakes().map(|namesake| &namesake.element.context);
    let by_group = namesakes().any(|other| other.group != old.group);
    let by_heading =
        namesakes().any(|other| other.heading != old.heading && other.group == old.group && other.row == old.row);
    let was_a_namesakes = namesakes().any(|other| (&other.group, &other.heading) == (&new.group, &new.heading))
        && (&old.group, &old.heading) != (&new.group, &new.heading)
        && old.row.is_empty();
    // A heading that merely comes before a named group or a row says little about it.
    let heading_matters =
        by_heading || (old.row.is_empty() && (old.group.is_empty() || group > Wording::Equivalent || grave));
    !was_a_namesakes && allows(group, by_group, true) && (!heading_matters || allows(heading, by_heading, false))
}
