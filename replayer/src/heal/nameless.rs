//! Identity where a name is lacking on either side, as with an icon. The markup has to speak.

use super::changes::same_markup;
use super::identity::{Pair, SAME_AREA, SAME_SPOT};
use super::profile::{IDENTIFIERS, Kind, Profile, is_generated};
use super::target::Objection;
use super::wording::{Contradiction, other_action};
use super::words::Words;

pub(super) fn markup_agrees(pair: &Pair) -> Result<bool, Objection> {
    let Pair { old, new, score, identified, .. } = *pair;
    let same_kind = old.kind == new.kind && old.element.tag == new.element.tag;
    if !(same_kind || identified || score.place >= SAME_AREA || old.same_page(new)) {
        return Ok(false);
    }
    if !old.same_page(new) {
        contradiction(pair).map_or(Ok(()), Err)?;
        if old.address.is_some() && new.address.is_some() && !identified {
            return Ok(false);
        }
    }
    let acts_alike =
        same_verb(old, new) && old.kind.is_field() == new.kind.is_field() && (same_kind || new.kind.is_clickable());
    Ok(identified
        || pair.address_suffices()
        || (same_kind && looks_the_same(pair))
        || (score.place >= SAME_AREA && (acts_alike || identifier_says_the_same(old, new))))
}

fn contradiction(&Pair { target, old, new, identified, .. }: &Pair) -> Option<Objection> {
    let redrawn = match (old.attribute("icon"), new.attribute("icon")) {
        // With no picture inside, a button gets its icon from a class.
        ("", _) | (_, "") => old.kind == Kind::Button && !identified && loses_class(old, new) && loses_class(new, old),
        (was, is) => was != is,
    };
    if !old.kind.is_field() && other_action(old.purpose(), new.purpose()) {
        Some(Contradiction::Verb.reason())
    } else if redrawn && old.name.is_empty() && new.name.is_empty() && !same_verb(old, new) {
        Some("it shows another icon")
    } else if old.kind == Kind::Toggle && !target.is_in_row() && old.attribute("value") != new.attribute("value") {
        Some("it stands for another value")
    } else {
        None
    }
}

/// For two elements of one kind.
fn looks_the_same(&Pair { target, old, new, score, rarity, .. }: &Pair) -> bool {
    let same = |name| !old.attribute(name).is_empty() && old.attribute(name) == new.attribute(name);
    if same("icon") || (old.kind.is_field() && (same("name") || target.is_in_row())) {
        return true;
    }
    let styled_alike = score.classes >= 0.6 || same("id") || same("name");
    let in_place = score.place >= SAME_SPOT && (score.surroundings_agree || rarity.classes_are_rare());
    old.name.is_empty()
        && new.name.is_empty()
        && (same_markup(old, new) || (styled_alike && (in_place || target.is_in_row())))
}

fn same_verb(old: &Profile, new: &Profile) -> bool {
    old.purpose().list.iter().any(|word| word.is_verb() && new.purpose().has(&word.stem))
}

/// Whether `a` has a class that an author chose, and `b` lacks.
fn loses_class(a: &Profile, b: &Profile) -> bool {
    let kept = |class| b.attribute("class").split_whitespace().any(|other| other == class);
    a.attribute("class").split_whitespace().any(|class| !is_generated(class) && !kept(class))
}

/// `menu` and `menuButton`, or a link "Cart" and an icon with the id `cart`.
fn identifier_says_the_same(old: &Profile, new: &Profile) -> bool {
    let labels = |profile: &Profile| {
        let identifiers = IDENTIFIERS.iter().filter_map(|name| profile.identifier(name));
        identifiers.map(Words::of_identifier).chain([profile.name.clone()]).collect::<Vec<_>>()
    };
    let new = labels(new);
    labels(old).iter().any(|old| new.iter().any(|new| old.overlap(new) == 1.0))
}
