//! Whether a candidate is in the target's form, group and section. Titles get reworded, so how far one may change
//! depends on what is at stake.

use reenact_bundle_format::Context;

use super::context::caption;
use super::profile::{Profile, is_generated};
use super::target::Target;
use super::wording::{Contradiction, Wording, other_action};
use super::words::Words;

pub(crate) fn is_same(target: &Target, candidate: &Profile) -> bool {
    let only_leads_there = target.profile.same_page(candidate) && !target.profile.name.has_verb();
    only_leads_there || (same_form(target, candidate) && same_titles(target, candidate))
}

fn same_form(target: &Target, candidate: &Profile) -> bool {
    let (old, new) = (&target.profile.element.context.form, &candidate.element.context.form);
    let was_a_namesakes =
        !new.is_empty() && !is_generated(new) && target.namesakes().any(|other| other.element.context.form == *new);
    let (was, is) = (Words::of_identifier(old), Words::of_identifier(new));
    old == new || !(was_a_namesakes || (was.has_verb() && other_action(&was, &is)))
}

fn titles(context: &Context) -> (&str, &str) {
    (&context.group, &context.heading)
}

fn same_titles(target: &Target, candidate: &Profile) -> bool {
    let (old, new) = (&target.profile.element.context, &candidate.element.context);
    if titles(old) == titles(new) {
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
    let stakes = Stakes { target: &target.profile, identified: target.is_sole_holder_of_identifier(candidate) };
    let namesakes = target.namesakes().map(|namesake| &namesake.element.context);
    let elsewhere: Vec<_> =
        namesakes.filter(|other| titles(other) != titles(old) && other.dialog == old.dialog).collect();
    let is_theirs = |other: &&Context| {
        let fits_as_well =
            caption(&other.group, &new.group) <= group && caption(&other.heading, &new.heading) <= heading;
        titles(other) == titles(new) || (fits_as_well && group.max(heading) < Wording::Missing)
    };
    // In a row, the heading is either the row's own or one that all the rows share.
    let elsewhere: Vec<_> = elsewhere
        .into_iter()
        .filter(|other| old.row.is_empty() || !old.row.contains(&old.heading) || other.group != old.group)
        .collect();
    if elsewhere.iter().any(is_theirs) {
        return false;
    }
    let by_group = elsewhere.iter().any(|other| other.group != old.group);
    let by_heading = elsewhere.iter().any(|other| other.group == old.group);
    let is_anchored =
        !old.row.is_empty() || (!old.group.is_empty() && group <= Wording::Equivalent && !stakes.destroys());
    let heading_holds = if is_anchored && !by_heading {
        heading != Wording::Contradicts(Contradiction::Opposite)
    } else {
        stakes.allow(heading, by_heading, old.is_subheading && new.is_subheading)
    };
    heading_holds && stakes.allow(group, by_group, true)
}

struct Stakes<'a> {
    target: &'a Profile<'a>,
    /// The candidate has an identifier that was the target's alone.
    identified: bool,
}

impl Stakes<'_> {
    fn destroys(&self) -> bool {
        self.target.purpose().destroys()
    }

    /// `decisive` is for a title that told the target from its namesakes, `encloses` for one that is not the page's.
    fn allow(&self, change: Wording, decisive: bool, encloses: bool) -> bool {
        let purpose = self.target.purpose();
        let is_field = self.target.kind.is_field();
        let is_grave = purpose.is_grave() && !is_field;
        match change {
            Wording::Equal | Wording::Equivalent => true,
            Wording::Contradicts(Contradiction::Opposite) => false,
            Wording::Extended => !(decisive && is_grave),
            _ if decisive => self.identified && !is_grave,
            Wording::Missing => true,
            _ if self.destroys() && !is_field => false,
            // A page's title may hold a number that is new in each run.
            Wording::Contradicts(Contradiction::Figure) => !(encloses && (is_field || purpose.is_bare_verb())),
            _ if encloses => !is_field && !is_grave && (self.identified || !purpose.is_bare_verb()),
            Wording::Unrelated | Wording::Contradicts(_) if purpose.has("send") => true,
            _ => !is_grave,
        }
    }
}
