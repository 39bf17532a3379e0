//! Whether anything identifies a candidate as the target, beyond standing where it stood. The more its name has
//! changed, the more else has to agree.

use super::address::Address;
use super::changes::same_markup;
use super::profile::{Kind, Profile, name_of};
use super::score::{Rarity, Score};
use super::target::{Objection, Target};
use super::wording::{Contradiction, Wording, compare, only_in, other_action};
use super::words::{Word, Words};

/// The [`Score::place`] of an element that is in the same part of the page.
pub(super) const SAME_AREA: f64 = 0.45;
/// The [`Score::place`] of an element that has hardly moved.
pub(super) const SAME_SPOT: f64 = 0.6;
/// Vertical distances, in pixels: about half a screen, and two screens.
const NEAR: f64 = 400.0;
const FAR: f64 = 1500.0;

pub(crate) fn check(target: &Target, new: &Profile, score: &Score, rarity: &Rarity) -> Result<(), Objection> {
    let old = &target.profile;
    let identified = target.shared_identifiers(new).next().is_some();
    let pair = Pair { target, old, new, score, rarity, identified };
    let wording = compare(&old.name, &new.name);
    // A symbol is no name to hold a word against.
    let nameless = old.name.is_empty() || new.name.is_empty() || old.name.list.is_empty() != new.name.list.is_empty();
    let found = match wording {
        _ if old.is_record() && new.is_record() && old.element.tag == new.element.tag => true,
        _ if old.is_region() && new.is_region() && pair.is_same_region() => true,
        _ if nameless => super::nameless::markup_agrees(&pair)?,
        Wording::Equal | Wording::Equivalent => identified || pair.name_suffices(wording),
        _ if target.is_translated(new) && !other_action(&old.name, &new.name) => {
            target.is_sole_holder_of_identifier(new) || pair.address_suffices()
        }
        Wording::Extended => pair.address_suffices() || pair.extension_is_harmless() || pair.address_spells_old_name(),
        Wording::Missing | Wording::Replaced | Wording::Unrelated => {
            pair.address_suffices() || pair.is_relabelled_field(wording) || pair.address_spells_old_name()
        }
        // A link may show a counter in place of its name.
        Wording::Contradicts(Contradiction::Figure)
            if !old.name.list.iter().any(Word::is_figure) && old.name.overlap(&new.name) == 0.0 =>
        {
            pair.address_suffices()
        }
        Wording::Contradicts(why) if identified || score.place >= SAME_SPOT || old.name.overlap(&new.name) > 0.0 => {
            return Err(why.reason());
        }
        Wording::Contradicts(_) => false,
    };
    match wording {
        _ if found => pair.check_kind(),
        _ if nameless => Err("only its place ties it to the recorded element"),
        Wording::Equal | Wording::Equivalent => pair.check_kind().and(Err("only its name agrees")),
        _ => Err("it has another name"),
    }
}

pub(super) struct Pair<'a> {
    pub target: &'a Target<'a>,
    pub old: &'a Profile<'a>,
    pub new: &'a Profile<'a>,
    pub score: &'a Score,
    pub rarity: &'a Rarity<'a>,
    /// They share an identifier that an author chose.
    pub identified: bool,
}

impl Pair<'_> {
    fn check_kind(&self) -> Result<(), Objection> {
        let (old, new) = (self.old.kind, self.new.kind);
        if old != new && (old.is_field() || new.is_field() || (old.is_clickable() && new == Kind::Heading)) {
            return Err("it is another kind of element");
        }
        if old.is_clickable() && new == Kind::Plain && self.new.attribute("cursor").is_empty() {
            return Err("it is only text");
        }
        let shown = |profile: &Profile| Words::new(&profile.element.text);
        let (was, is) = (&self.old.element, &self.new.element);
        if old.is_clickable()
            && was.name == is.name
            && was.text != is.text
            && shown(self.old).has_verb()
            && other_action(&shown(self.old), &shown(self.new))
        {
            return Err(Contradiction::Verb.reason());
        }
        let chooses_otherwise = |(a, b): (&Address, &Address)| a.same_path(b) && a.queries_conflict(b);
        if self.old.name.has_verb()
            && self.old.address.as_ref().zip(self.new.address.as_ref()).is_some_and(chooses_otherwise)
        {
            return Err("it leads to another choice");
        }
        let action = |profile: &Profile| profile.address.as_ref().map(Address::slug).filter(Words::has_verb);
        match action(self.old).zip(action(self.new)) {
            Some((old, new)) if other_action(&old, &new) => Err("it leads to another action"),
            _ => Ok(()),
        }
    }

    fn is_same_region(&self) -> bool {
        let (old, new) = (self.old, self.new);
        let much_the_same = old.name.list.len() >= 8 && old.name.overlap(&new.name) >= 0.6;
        let same_title = old.name.list.len() >= 2
            && old.name.list.first() == new.name.list.first()
            && old.element.path == new.element.path;
        old.element.tag == new.element.tag
            && (self.target.is_sole_holder_of_identifier(new)
                || (self.score.path >= 0.7 && much_the_same)
                || same_title
                || (!old.element.role.is_empty() && same_markup(old, new)))
    }

    /// Whether the same words stand around it, wherever on the page that now is.
    fn same_company(&self) -> bool {
        let (old, new) = (&self.old.element.context, &self.new.element.context);
        let same = |a: &String, b: &String| !a.is_empty() && a == b;
        self.score.surroundings >= 0.5
            || same(&old.group, &new.group)
            || same(&old.heading, &new.heading)
            || same(&old.dialog, &new.dialog)
            || (!old.row.is_empty() && !new.row.is_empty())
    }

    /// A page repeats its words in menus, titles and footers, so a name counts only in its own part of the page.
    fn name_suffices(&self, wording: Wording) -> bool {
        let (a, b) = (self.old.element, self.new.element);
        let moved = (a.rect.y - b.rect.y).abs();
        let in_footer = |path: &str| path.rsplit_once("/footer").is_some();
        if self.same_company() || a.path == b.path {
            return true;
        }
        if moved > NEAR && (in_footer(&a.path) && !in_footer(&b.path)) {
            return false;
        }
        let in_area = self.score.place >= SAME_AREA;
        match (self.old.kind, self.new.kind) {
            (Kind::Link, Kind::Link) if self.score.address >= 0.5 => moved <= FAR || self.score.place >= 0.35,
            (Kind::Plain | Kind::Heading, _) | (_, Kind::Plain) => {
                in_area || (moved <= NEAR && self.score.place >= 0.35)
            }
            (Kind::Link, Kind::Link) => in_area || (moved <= NEAR && wording == Wording::Equal),
            // A busy page often has a link and a button of one name, which do different things.
            (Kind::Link, _) | (_, Kind::Link) => {
                self.score.place >= SAME_SPOT || (moved <= FAR && self.rarity.page_is_sparse())
            }
            // What is added above pushes a control straight down.
            _ => moved <= FAR || self.score.place >= SAME_SPOT || (a.rect.x, a.rect.width) == (b.rect.x, b.rect.width),
        }
    }

    /// A link that leads to the same page from the same part of this one is the same link, whatever it is called.
    pub fn address_suffices(&self) -> bool {
        let (old, new) = (self.old, self.new);
        let Some(address) = old.address.as_ref().filter(|_| old.same_page(new)) else { return false };
        let named = |profile: &Profile| address.slug().overlap(&profile.name) > 0.0;
        let nameless = old.name.is_empty() && new.name.is_empty();
        let moved = (old.element.rect.y - new.element.rect.y).abs();
        let placed = (self.score.place >= SAME_AREA && moved <= NEAR)
            || self.score.path >= 0.9
            || self.same_company()
            || (nameless && moved <= NEAR);
        let is_own = !address.is_numbered() || nameless || (named(old) && named(new));
        placed && is_own && (self.rarity.address_is_rare() || nameless)
    }

    /// A renamed link often keeps its old name in its address: "Women's Fashion" at `/women-clothing`.
    fn address_spells_old_name(&self) -> bool {
        let Some(slug) = self.new.address.as_ref().map(Address::slug) else { return false };
        let remembers = only_in(&self.old.name, &slug).next().is_none() && self.old.name.content().next().is_some();
        let only_there =
            only_in(&self.old.name, &self.new.name).next().is_some() || slug.overlap(&self.old.name) == 1.0;
        self.old.address.is_none()
            && remembers
            && only_there
            && !self.old.name.has_verb()
            && self.score.place >= SAME_SPOT
    }

    /// "Download" and "Download report" are one button if the page was about the report, or an identifier says so.
    fn extension_is_harmless(&self) -> bool {
        let (old, new) = (self.old, self.new);
        let changed: Vec<_> = only_in(&old.name, &new.name).chain(only_in(&new.name, &old.name)).collect();
        if changed.iter().any(|word| word.is_verb() && !["view", "search"].contains(&&*word.stem)) {
            return false;
        }
        let context = &old.element.context;
        let subject = [&context.heading, &context.group, &context.dialog].into_iter().chain(&context.row);
        let subject: Vec<_> = subject.map(|text| Words::new(text)).collect();
        if old.name.has_verb() && changed.iter().all(|word| subject.iter().any(|words| words.has(&word.stem))) {
            return self.identified || self.name_suffices(Wording::Extended);
        }
        // "Submit" may say what it submits, but "Delete" may not find something new to delete.
        let grows = only_in(&new.name, &old.name).next().is_some();
        let reaches_further = grows && old.name.is_grave() && !old.name.has("send") && !old.name.has("confirm");
        // In a list of records or options, a longer name is another one.
        let in_list = self.target.is_in_row() || old.address.as_ref().is_some_and(Address::is_numbered);
        let is_option = old.kind == Kind::Toggle && self.shares_identifier_with_others();
        if reaches_further || (in_list && !old.name.has_verb()) || is_option {
            return false;
        }
        // "Help - opens a menu" is "Help", explained.
        let lead = name_of(old.element).split_once(" - ");
        let unexplained = lead.is_some_and(|(lead, _)| Words::new(lead).spelling == new.name.spelling);
        let slug = |profile: &Profile| profile.address.as_ref().map(|address| address.slug().spelling);
        let same_slug = !in_list && slug(old).is_some_and(|old| !old.is_empty() && Some(old) == slug(new));
        // An id such as `primary` names a slot, which can hold "Pro" today and "Pro Plus" tomorrow.
        let describes = |name| Words::of_identifier(old.attribute(name)).overlap(&old.name) > 0.0;
        let vouches = old.name.has_verb() || old.kind.is_field() || self.target.shared_identifiers(new).any(describes);
        (self.identified && vouches)
            || (same_slug && self.score.place >= SAME_SPOT)
            || (unexplained && old.kind == Kind::Button && self.score.place >= SAME_AREA)
    }

    /// The buttons of a radio group all have one `name`.
    fn shares_identifier_with_others(&self) -> bool {
        !self.target.is_sole_holder_of_identifier(self.new)
            || self.old.attribute("value") != self.new.attribute("value")
    }

    /// A field that is sent under the same name is the same field, whatever example it shows.
    fn is_relabelled_field(&self, wording: Wording) -> bool {
        let (old, new) = (self.old, self.new);
        let Some(sent_as) = old.identifier("name").filter(|name| *name == new.attribute("name")) else { return false };
        let labelled = |profile: &Profile| {
            !profile.element.label.is_empty() || profile.element.attributes.contains_key("aria-label")
        };
        let sent_as = Words::of_identifier(sent_as);
        let fits = |profile: &Profile| only_in(&sent_as, &profile.name).next().is_none();
        old.kind.is_field()
            && old.kind != Kind::Toggle
            && self.target.is_sole_holder_of_identifier(new)
            && (!labelled(old)
                || !labelled(new)
                || fits(new)
                || (wording == Wording::Unrelated
                    && fits(old)
                    && !old.attribute("type").is_empty()
                    && old.attribute("type") != "text"
                    && old.attribute("type") == new.attribute("type")))
    }
}
