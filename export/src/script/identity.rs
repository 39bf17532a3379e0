//! Chooses what tells a recorded element from every other on its page.

use reenact_bundle_format::{Element, HIDDEN, Node, Target};

use super::css_string;
use crate::outline::{ancestors, descendants, find_target};

const ROWS: [&str; 4] = ["row", "listitem", "article", "treeitem"];
const REGIONS: [&str; 12] = [
    "dialog",
    "alertdialog",
    "group",
    "radiogroup",
    "form",
    "navigation",
    "region",
    "table",
    "main",
    "banner",
    "complementary",
    "contentinfo",
];
/// The roles on which this project, Playwright and Chromium agree.
const ROLES: [&str; 22] = [
    "button",
    "checkbox",
    "combobox",
    "group",
    "heading",
    "img",
    "link",
    "listbox",
    "menuitem",
    "menuitemcheckbox",
    "menuitemradio",
    "option",
    "radio",
    "region",
    "searchbox",
    "slider",
    "spinbutton",
    "switch",
    "tab",
    "tabpanel",
    "textbox",
    "treeitem",
];
const ATTRIBUTES: [&str; 9] =
    ["data-testid", "data-test", "data-test-id", "data-cy", "data-qa", "id", "name", "aria-label", "placeholder"];

#[derive(Clone)]
pub(super) struct Identity {
    pub element: Element,
    /// See [`Fingerprint::icon`](reenact_bundle_format::Fingerprint::icon).
    pub icon: bool,
    pub scope: Scope,
    pub mark: Mark,
}

/// The part of the page in which the mark is the element's alone.
#[derive(Clone)]
pub(super) enum Scope {
    Page,
    /// The row or item that shows the text `key`.
    Row {
        role: String,
        tag: String,
        key: String,
    },
    Region {
        role: String,
        name: String,
    },
}

#[derive(Clone, PartialEq)]
pub(super) enum Mark {
    RoleAndName,
    Role,
    Text,
    Attribute(&'static str),
    Position,
}

impl Identity {
    pub fn of(target: &Target, nodes: &[Node]) -> Self {
        let page = Page { target, element: &target.fingerprint.element, nodes };
        let scopes = page.scopes();
        let mut choices =
            page.marks().into_iter().flat_map(|mark| scopes.iter().map(move |scope| (scope.clone(), mark.clone())));
        let (scope, mark) = choices.find(|(scope, mark)| page.singles_out(scope, mark)).unwrap_or_else(|| {
            let row = scopes.iter().find(|scope| matches!(scope, Scope::Row { .. }) && page.rows(scope) == 1);
            (row.cloned().unwrap_or(Scope::Page), Mark::Position)
        });
        Self { element: page.element.clone(), icon: target.fingerprint.icon, scope, mark }
    }

    pub fn is_by_position_alone(&self) -> bool {
        self.mark == Mark::Position && matches!(self.scope, Scope::Page)
    }

    /// The steps of the element's path, such as `td[2]`, from its row if that is its scope.
    pub fn path(&self) -> Vec<&str> {
        let mut steps: Vec<_> = self.element.path.split('/').skip(1).collect();
        if let Scope::Row { tag, .. } = &self.scope {
            let row =
                steps[..steps.len().saturating_sub(1)].iter().rposition(|step| step.split('[').next() == Some(tag));
            steps.drain(..row.map_or(0, |row| row + 1));
        }
        steps
    }

    /// [`path`](Self::path) as CSS selectors, with a new one after each shadow root.
    pub fn css_path(&self) -> Vec<String> {
        let css = |step: &&str| {
            let (tag, place) = step.trim_end_matches(']').rsplit_once('[').unwrap_or((step, "1"));
            if matches!(tag, "html" | "body") { tag.into() } else { format!("{}:nth-of-type({place})", css_name(tag)) }
        };
        let path = self.path();
        path.split(|step| *step == "#shadow-root")
            .map(|part| part.iter().map(css).collect::<Vec<_>>().join(" > "))
            .collect()
    }

    pub fn css_attribute(&self, name: &str) -> String {
        css_attribute(&css_name(&self.element.tag), name, &self.element.attributes[name])
    }
}

pub(super) fn css_attribute(tag: &str, name: &str, value: &str) -> String {
    let is_word = value.starts_with(|c: char| c.is_ascii_alphabetic()) && css_name(value) == value;
    if name == "id" && is_word { format!("#{value}") } else { format!("{tag}[{name}={}]", css_string(value)) }
}

fn css_name(name: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    name.chars().map(|c| if plain(c) { c.into() } else { format!("\\{:x} ", u32::from(c)) }).collect()
}

/// Text that the page will show again just as it was recorded: not cut, and with no token removed.
pub(super) fn is_whole(text: &str) -> bool {
    let cut = text.len() > 50 && text.ends_with('…');
    !text.is_empty() && !text.contains(HIDDEN) && !cut
}

/// False for what looks generated, such as `:r1:` or `ember482`.
pub(super) fn is_stable(value: &str) -> bool {
    is_whole(value) && value.bytes().filter(u8::is_ascii_digit).count() < 2 && !value.contains([':', '«'])
}

struct Page<'a> {
    target: &'a Target,
    element: &'a Element,
    nodes: &'a [Node],
}

impl Page<'_> {
    /// Best first.
    fn marks(&self) -> Vec<Mark> {
        let Element { tag, role, name, text, attributes, .. } = self.element;
        let is_field = matches!(tag.as_str(), "input" | "textarea");
        // A file input is mostly hidden, which takes its role away.
        let is_file = attributes.get("type").is_some_and(|kind| kind == "file");
        let has_role =
            ROLES.contains(&role.as_str()) && tag != "summary" && !is_file && (role != "textbox" || is_field);
        let by_attribute = ATTRIBUTES.into_iter().filter(|name| attributes.get(*name).is_some_and(|it| is_stable(it)));
        // What holds other elements has a text that changes with them.
        let by_text = (is_whole(text) && self.nodes.iter().any(|node| node.name == *text)).then_some(Mark::Text);
        // A symbol that is in no text or attribute comes from a style sheet, and tools disagree on whether it is a name.
        let is_named = name.contains(char::is_alphanumeric)
            || (!name.is_empty() && (name == text || attributes.values().any(|value| value == name)));
        let by_name = (has_role && is_named && is_whole(name)).then_some(Mark::RoleAndName);
        let by_role = (has_role && !is_named).then_some(Mark::Role);
        let by_class = attributes.get("class").filter(|class| is_stable(class)).map(|_| Mark::Attribute("class"));
        by_name
            .into_iter()
            .chain(by_text.filter(|_| !has_role))
            .chain(by_attribute.map(Mark::Attribute))
            .chain(by_role)
            .chain(by_class)
            .collect()
    }

    /// Best first.
    fn scopes(&self) -> Vec<Scope> {
        let around = |node: &Node| node.rect.contains(self.target.rect.center());
        let holders: Vec<&Node> = match find_target(self.nodes, self.target) {
            Some(index) => ancestors(self.nodes, index).collect(),
            None => self.nodes.iter().rev().filter(|node| around(node)).collect(),
        };
        let row = holders.iter().find(|node| ROWS.contains(&node.role.as_str()));
        let keys = self.element.context.row.iter().filter(|key| is_whole(key));
        let rows = row.into_iter().flat_map(|row| {
            keys.clone().map(|key| Scope::Row { role: row.role.clone(), tag: row.tag.clone(), key: key.clone() })
        });
        let regions = holders.iter().filter(|node| REGIONS.contains(&node.role.as_str()));
        let regions = regions.map(|node| Scope::Region { role: node.role.clone(), name: node.name.clone() });
        // A "Delete" in a table's only row is still that row's, and must not be found in the row that replaces it.
        let needs_row = matches!(self.element.role.as_str(), "button" | "checkbox")
            && row.is_some_and(|row| row.role != "article")
            && keys.clone().next().is_some_and(|key| !self.element.name.contains(key));
        let (first, last) = if needs_row { (None, Some(Scope::Page)) } else { (Some(Scope::Page), None) };
        first.into_iter().chain(rows).chain(regions).chain(last).collect()
    }

    /// The indexes of the nodes that a scope covers.
    fn within(&self, scope: &Scope) -> Vec<usize> {
        let mut inside: Vec<_> = match scope {
            Scope::Page => return (0..self.nodes.len()).collect(),
            _ => self.roots(scope).flat_map(|root| descendants(self.nodes, root)).collect(),
        };
        inside.sort_unstable();
        inside.dedup();
        inside
    }

    fn roots(&self, scope: &Scope) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(move |&index| {
            let node = &self.nodes[index];
            match scope {
                Scope::Page => false,
                Scope::Region { role, name } => node.role == *role && (name.is_empty() || node.name == *name),
                Scope::Row { role, key, .. } => {
                    node.role == *role && self.nodes[descendants(self.nodes, index)].iter().any(|it| it.name == *key)
                }
            }
        })
    }

    fn rows(&self, scope: &Scope) -> usize {
        self.roots(scope).count()
    }

    /// The outline lists the whole page but no attributes; the look-alikes have attributes, but are only the nearest.
    fn singles_out(&self, scope: &Scope, mark: &Mark) -> bool {
        let own = self.element;
        let twin = |other: &&Element| match mark {
            Mark::RoleAndName => other.name == own.name,
            Mark::Text => other.text == own.text,
            Mark::Attribute(name) => other.attributes.get(*name) == own.attributes.get(*name),
            Mark::Role | Mark::Position => true,
        };
        let mut twins = self.target.fingerprint.look_alikes.iter().filter(twin);
        let listed = |matches: &dyn Fn(&Node) -> bool| {
            self.within(scope).into_iter().filter(|&at| matches(&self.nodes[at])).count()
        };
        let count = match mark {
            Mark::RoleAndName => listed(&|node| node.role == own.role && node.name == own.name),
            Mark::Role => listed(&|node| node.role == own.role),
            Mark::Text => listed(&|node| node.name == own.text && node.role != "listitem" && !is_field(node)),
            // Many elements share a class, so it counts only if the look-alikes are all that there are of the kind.
            Mark::Attribute("class") => {
                let kin = self.nodes.iter().filter(|node| node.tag == own.tag && node.role == own.role).count();
                if (1..=self.target.fingerprint.look_alikes.len() + 1).contains(&kin) { 1 } else { 2 }
            }
            Mark::Attribute(_) | Mark::Position => 1,
        };
        match scope {
            Scope::Page => count <= 1 && twins.next().is_none() && (*mark != Mark::Role || count == 1),
            Scope::Row { key, .. } => {
                count == 1 && self.rows(scope) == 1 && !twins.any(|it| it.context.row.contains(key))
            }
            Scope::Region { .. } => count == 1 && !matches!(mark, Mark::Attribute(_)),
        }
    }
}

/// A field's name is its label's text, not its own.
fn is_field(node: &Node) -> bool {
    matches!(node.tag.as_str(), "input" | "select" | "textarea")
}
