//! Whether a candidate belongs to the same thing as the target: its row, dialog, section and frame.

use reenact_bundle_format::{Context, Element, FrameId};

use super::address::Address;
use super::profile::{Profile, is_generated, name_of};
use super::row::{self, Row};
use super::target::{Objection, Target};
use super::wording::{Contradiction, Wording, compare, other_action};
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
    require(same_form(target, candidate) && same_section(target, candidate), "it is in another form or section")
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
    let profile = &target.profile;
    let (old, new) = (profile.element, candidate.element);
    let numbered = profile.address.as_ref().is_some_and(Address::is_numbered);
    if profile.same_page(candidate) && !numbered && !profile.name.has_verb() {
        return true;
    }
    let recorded = target.row.as_ref().filter(|_| !row::texts(new).is_empty());
    if !target.is_in_row() && new.context.row.is_empty() {
        // The words beside a lone button may be a record's name or only advice, so they bind grave actions alone.
        let is_name = |row: &&Row| row.key().is_some_and(|key| key.split(' ').count() <= 4);
        return !profile.purpose().is_grave() || recorded.filter(is_name).is_none_or(|row| row.is_row_of(new));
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
    [name_of(element), &element.context.heading, &element.context.group]
        .iter()
        .any(|text| Words::new(text).spelling == key.spelling)
}

fn same_form(target: &Target, candidate: &Profile) -> bool {
    let (old, new) = (&target.profile.element.context.form, &candidate.element.context.form);
    let was_a_namesakes =
        !new.is_empty() && !is_generated(new) && target.namesakes().any(|other| other.element.context.form == *new);
    let (was, is) = (Words::of_identifier(old), Words::of_identifier(new));
    old == new || !(was_a_namesakes || (was.has_verb() && other_action(&was, &is)))
}

fn same_section(target: &Target, candidate: &Profile) -> bool {
    let profile = &target.profile;
    let (old, new) = (&profile.element.context, &candidate.element.context);
    let titles = |context: &'_ Context| (context.group.clone(), context.heading.clone());
    if titles(old) == titles(new) || (profile.same_page(candidate) && !profile.name.has_verb()) {
        return true;
    }
    let (group, heading) = (caption(&old.group, &new.group), caption(&old.heading, &new.heading));
    // A legend may have become a heading, or the other way round.
    let crossed = |a: &str, b: &str| !a.is_empty() && caption(a, b) <= Wording::Equivalent;
    if [group, heading].contains(&Wording::Missing)
        && (crossed(&old.group, &new.heading) || crossed(&old.heading, &new.group))
    {
        return true;
    }
    let namesakes = || target.namesakes().map(|namesake| &namesake.element.context);
    let fits_as_well = |other: &Context| {
        titles(other) != titles(old)
            && caption(&other.group, &new.group) <= group
            && caption(&other.heading, &new.heading) <= heading
    };
    let stakes = Stakes {
        grave: profile.purpose().is_grave(),
        identified: target.is_sole_holder_of_identifier(candidate),
        is_field: profile.kind.is_field(),
    };
    if namesakes().any(fits_as_well)
        && !(stakes.identified
            && group.max(heading) >= Wording::Missing
            && !namesakes().any(|other| titles(other) == titles(new)))
    {
        return false;
    }
    let by_group = namesakes().any(|other| other.group != old.group);
    let by_heading =
        namesakes().any(|other| other.heading != old.heading && other.group == old.group && other.row == old.row);
    // A heading that merely comes before a row or a named group says little about it.
    let heading_matters =
        by_heading || (old.row.is_empty() && (old.group.is_empty() || group > Wording::Equivalent || stakes.grave));
    stakes.allow_group(group, by_group) && (!heading_matters || stakes.allow_heading(heading, by_heading))
}

/// How far the title over an element may change. `decisive` is for a title that told it from its namesakes.
struct Stakes {
    grave: bool,
    identified: bool,
    is_field: bool,
}

impl Stakes {
    fn allow_heading(&self, change: Wording, decisive: bool) -> bool {
        match change {
            Wording::Equal | Wording::Equivalent => true,
            Wording::Contradicts(Contradiction::Opposite) => false,
            Wording::Extended => !(decisive && self.grave),
            _ if decisive => self.identified && !self.grave,
            Wording::Missing => true,
            _ if self.grave => false,
            Wording::Contradicts(Contradiction::Verb | Contradiction::Scope) => !self.is_field,
            _ => true,
        }
    }

    /// A group holds its controls, so it may not change into another as a heading may.
    fn allow_group(&self, change: Wording, decisive: bool) -> bool {
        self.allow_heading(change, decisive)
            && (change <= Wording::Missing || (change == Wording::Unrelated && self.identified && !self.is_field))
    }
}
