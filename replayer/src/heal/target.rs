//! The recorded target, with what stood beside it.

use reenact_bundle_format::Element;

use super::profile::{IDENTIFIERS, Profile};
use super::row::Row;

/// Why a candidate is not the target.
pub(crate) type Objection = &'static str;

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

    /// Whether it was one of a table's or a list's controls.
    pub fn is_in_row(&self) -> bool {
        !self.profile.element.context.row.is_empty()
    }

    pub fn is_translated(&self, candidate: &Profile) -> bool {
        let language = |profile: &Profile| {
            profile.element.context.language.split('-').next().map(str::to_lowercase).filter(|code| !code.is_empty())
        };
        language(&self.profile).zip(language(candidate)).is_some_and(|(old, new)| old != new)
    }

    /// The identifiers that an author gave the target, and that the candidate has too.
    pub fn shared_identifiers(&self, candidate: &Profile) -> impl Iterator<Item = &'static str> {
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
}
