//! The recorded target, and whether a candidate has what it takes to be it.

use reenact_bundle_format::Element;

use super::address::Address;
use super::lexicon::{Sense, opposed};
use super::profile::{IDENTIFIERS, Kind, Profile};
use super::row::Row;
use super::score::{Rarity, Score};
use super::wording::{Contradiction, Wording, compare, only_in};
use super::words::Words;

/// Why a candidate is not the target.
pub(crate) type Objection = &'static str;

const ONLY_PLACE: Objection = "nothing but its place ties it to the recorded element";
const OTHER_NAME: Objection = "it has another name";
const WEAK: Objection = "it is named alike, but too little else agrees";

pub(crate) struct Target<'a> {
    pub profile: Profile<'a>,
    pub look_alikes: Vec<Profile<'a>>,
    pub row: Option<Row>,
}

impl<'a> Target<'a> {
    pub fn new(element: &'a Element, look_alikes: &'a [Element]) -> Self {
        let row = Row::new(element, look_alikes.iter());
        Self { profile: Profile::new(element), look_alikes: look_alikes.iter().map(Profile::new).collect(), row }
    }

    /// The look-alikes that had the target's very name.
    pub fn namesakes(&self) -> impl Iterator<Item = &Profile<'a>> {
        self.look_alikes.iter().filter(|other| other.name.spelling == self.profile.name.spelling)
    }

    pub fn is_translated(&self, candidate: &Profile) -> bool {
        let language = |profile: &Profile| {
            profile.element.context.language.split('-').next().map(str::to_lowercase).filter(|code| !code.is_empty())
        };
        language(&self.profile).zip(language(candidate)).is_some_and(|(old, new)| old != new)
    }

    /// The identifiers that an author gave the target, and that the candidate has too.
    fn shared_identifiers(&self, candidate: &Profile) -> impl Iterator<Item = &'static str> {
        IDENTIFIERS
            .into_iter()
            .filter(|name| self.profile.identifier(name).is_some_and(|value| value == candidate.attribute(name)))
    }

    /// Whether the candidate has an identifier of the target's that none of its look-alikes had.
    pub fn is_sole_holder_of_identifier(&self, candidate: &Profile) -> bool {
        let shared_before =
            |name: &str| self.look_alikes.iter().any(|other| other.attribute(name) == self.profile.attribute(name));
        self.shared_identifiers(candidate).any(|name| !shared_before(name))
    }

    /// Requires evidence that the candidate is the target, beyond standing where it stood.
    pub fn identify(&self, candidate: &Profile, score: &Score, rarity: &Rarity) -> Result<(), Objection> {
        let old = &self.profile;
        let wording = compare(&old.name, &candidate.name);
        let identified = self.shared_identifiers(candidate).next().is_some();
        let addressed = self.is_addressed(candidate, rarity);
        let found = match wording {
            _ if self.is_translated(candidate) && wording != Wording::Equal => {
                (identified && self.is_sole_holder_of_identifier(candidate)) || addressed
            }
            Wording::Equal if old.name.is_empty() => {
                self.is_same_nameless(candidate, score, identified || addressed)?
            }
            Wording::Missing => self.is_same_nameless(candidate, score, identified || addressed)?,
            Wording::Equal | Wording::Equivalent => identified || addressed || self.name_suffices(candidate, score),
            Wording::Extended => addressed || self.extension_is_harmless(candidate, score, identified),
            Wording::Replaced | Wording::Unrelated => addressed || self.is_relabelled_field(candidate, wording),
            // A link may show a counter in place of its name.
            Wording::Contradicts(Contradiction::Figure)
                if addressed && !old.name.list.iter().any(|word| word.is_figure()) =>
            {
                true
            }
            Wording::Contradicts(_) if old.name.overlap(&candidate.name) == 0.0 && !identified && score.place < 0.5 => {
                false
            }
            Wording::Contradicts(contradiction) => return Err(contradiction.reason()),
        };
        match wording {
            _ if found => self.check_kind(candidate),
            Wording::Equal | Wording::Missing if old.name.is_empty() => Err(ONLY_PLACE),
            Wording::Equal | Wording::Equivalent | Wording::Extended => self.check_kind(candidate).and(Err(WEAK)),
            _ => Err(OTHER_NAME),
        }
    }

    fn check_kind(&self, candidate: &Profile) -> Result<(), Objection> {
        let (old, new) = (self.profile.kind, candidate.kind);
        let compatible =
            old == new || !(old.is_field() || new.is_field() || (old.is_clickable() && new == Kind::Heading));
        if !compatible {
            return Err("it is another kind of element");
        }
        let verbs = |address: &Option<Address>| address.as_ref().map(Address::slug).filter(Words::has_verb);
        match verbs(&self.profile.address).zip(verbs(&candidate.address)) {
            Some((old, new)) if other_verb(&old, &new) => Err("it leads to another action"),
            _ => Ok(()),
        }
    }

    /// Whether it is a link to the same page, and few others are.
    fn is_addressed(&self, candidate: &Profile, rarity: &Rarity) -> bool {
        let old = &self.profile;
        let Some(address) = old.address.as_ref().filter(|_| old.same_page(candidate)) else { return false };
        let shared_before =
            self.look_alikes.iter().any(|other| other.same_page(old) && other.name.spelling != old.name.spelling);
        if old.name.spelling == candidate.name.spelling && !old.name.is_empty() {
            return true;
        }
        let spelled_out = || address.slug().overlap(&old.name) > 0.0 && address.slug().overlap(&candidate.name) > 0.0;
        rarity.address_is_rare() && !shared_before && (!address.is_numbered() || spelled_out())
    }

    /// With nothing else to go by, a name is enough for the same kind of control. Text repeats all over a page, so
    /// for anything else the surroundings must agree.
    fn name_suffices(&self, candidate: &Profile, score: &Score) -> bool {
        let old = &self.profile;
        let supported = score.place >= 0.5 || score.surroundings >= 0.5;
        match (old.kind, candidate.kind) {
            (Kind::Link, Kind::Link) => supported || score.address >= 0.3,
            (Kind::Plain, _) | (_, Kind::Plain) | (Kind::Heading, _) => supported,
            (old, new) => {
                old == new
                    || supported
                    || score.place >= 0.3
                    || (!self.profile.element.context.heading.is_empty()
                        && self.profile.element.context.heading == candidate.element.context.heading)
            }
        }
    }

    /// "Download" and "Download report" are one button if the page was about the report, or an identifier says so.
    fn extension_is_harmless(&self, candidate: &Profile, score: &Score, identified: bool) -> bool {
        let old = &self.profile;
        let context = &old.element.context;
        let subject =
            Words::new(&format!("{} {} {} {}", context.heading, context.group, context.dialog, context.row.join(" ")));
        let mut changed = only_in(&old.name, &candidate.name).chain(only_in(&candidate.name, &old.name));
        if old.name.has_verb() && changed.all(|word| subject.has(&word.stem)) {
            return identified || self.name_suffices(candidate, score);
        }
        // In a list of records, a longer name is another record.
        let is_record =
            !old.name.has_verb() && (self.row.is_some() || old.address.as_ref().is_some_and(Address::is_numbered));
        let same_markup = score.place >= 0.7 && score.address >= 0.6;
        !old.name.is_grave() && !is_record && (identified || same_markup)
    }

    /// A field that is sent under the same name is the same field, whatever its label or its example says.
    fn is_relabelled_field(&self, candidate: &Profile, wording: Wording) -> bool {
        let old = &self.profile;
        let Some(sent_as) = old.identifier("name").filter(|name| *name == candidate.attribute("name")) else {
            return false;
        };
        let labelled = |profile: &Profile| !profile.element.label.is_empty();
        let fits_both =
            || [old, candidate].iter().all(|profile| Words::of_identifier(sent_as).overlap(&profile.name) > 0.0);
        matches!(old.kind, Kind::Text | Kind::Password | Kind::Choice | Kind::File)
            && self.is_sole_holder_of_identifier(candidate)
            && (!labelled(old) || !labelled(candidate) || (wording == Wording::Replaced && fits_both()))
    }

    /// Where a name is lacking on either side, the markup has to speak.
    fn is_same_nameless(&self, candidate: &Profile, score: &Score, anchored: bool) -> Result<bool, Objection> {
        let old = &self.profile;
        let purpose =
            |profile: &'_ Profile| if profile.name.is_empty() { profile.hints().clone() } else { profile.name.clone() };
        let (was, is) = (purpose(old), purpose(candidate));
        if !old.kind.is_field() && other_verb(&was, &is) {
            return Err(Contradiction::Verb.reason());
        }
        let both_nameless = old.name.is_empty() && candidate.name.is_empty();
        let icons = (old.attribute("icon"), candidate.attribute("icon"));
        let same_verb = was.list.iter().any(|word| word.is_verb() && is.has(&word.stem));
        if both_nameless
            && !icons.0.is_empty()
            && !icons.1.is_empty()
            && icons.0 != icons.1
            && !same_verb
            && !old.same_page(candidate)
        {
            return Err("it shows another icon");
        }
        let same_kind = old.kind == candidate.kind && old.element.tag == candidate.element.tag;
        let same_icon = !icons.0.is_empty() && icons.0 == icons.1;
        let same_id = !old.attribute("id").is_empty() && old.attribute("id") == candidate.attribute("id");
        let in_place = both_nameless && same_kind && (score.classes >= 0.6 || same_id) && score.place >= 0.6;
        let in_row =
            same_kind && self.row.is_some() && (old.kind.is_field() || (both_nameless && score.classes >= 0.6));
        let unchanged =
            both_nameless && same_kind && super::changes::same_markup(old, candidate) && score.surroundings_agree;
        Ok(anchored
            || in_place
            || in_row
            || unchanged
            || (same_kind && (same_icon || (same_verb && score.place >= 0.5))))
    }
}

/// Whether each names an action that the other does not, or the two are opposed.
fn other_verb(old: &Words, new: &Words) -> bool {
    let acts = |a, b| only_in(a, b).any(|word| word.is_verb());
    let turns_grave = only_in(new, old).any(|word| word.sense == Sense::GraveVerb && word.stem != "send");
    (acts(old, new) && acts(new, old))
        || turns_grave
        || only_in(old, new).any(|a| only_in(new, old).any(|b| opposed(&a.stem, &b.stem)))
}
