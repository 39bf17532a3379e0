//! An element, read once into the terms in which it is compared.

use std::cell::OnceCell;

use reenact_bundle_format::Element;

use super::address::Address;
use super::words::Words;

/// Attributes by which an author names one element.
pub(crate) const IDENTIFIERS: [&str; 7] =
    ["data-testid", "data-test-id", "data-test", "data-cy", "data-qa", "id", "name"];

/// What icons are called, and what they stand for.
const PICTURES: [(&str, &str); 11] = [
    ("🗑", " delete "),
    ("✎", " edit "),
    ("✏", " edit "),
    ("🔍", " search "),
    ("×", " close "),
    ("✕", " close "),
    ("+", " add "),
    ("trash", "delete"),
    ("pencil", "edit"),
    ("magnifying-glass", "search"),
    ("xmark", "close"),
];

/// What can be done with an element.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Leads to an address.
    Link,
    /// Does something when clicked.
    Button,
    Text,
    Password,
    Choice,
    Toggle,
    File,
    Heading,
    /// Has no role that says.
    Plain,
}

impl Kind {
    fn of(element: &Element, leads_somewhere: bool) -> Self {
        match (element.role.as_str(), attribute(element, "type")) {
            (_, "password") => Self::Password,
            (_, "file") => Self::File,
            ("link" | "menuitem" | "tab", _) if leads_somewhere => Self::Link,
            ("link" | "button" | "menuitem" | "tab" | "option" | "treeitem", _) => Self::Button,
            ("checkbox" | "switch" | "radio" | "menuitemcheckbox" | "menuitemradio", _) => Self::Toggle,
            ("combobox" | "listbox", _) if element.tag != "input" => Self::Choice,
            ("textbox" | "searchbox" | "spinbutton" | "combobox" | "slider", _) => Self::Text,
            ("heading", _) => Self::Heading,
            _ if element.tag == "input" || element.tag == "textarea" => Self::Text,
            _ => Self::Plain,
        }
    }

    pub fn is_field(self) -> bool {
        matches!(self, Self::Text | Self::Password | Self::Choice | Self::Toggle | Self::File)
    }

    pub fn is_clickable(self) -> bool {
        matches!(self, Self::Link | Self::Button)
    }
}

pub(crate) struct Profile<'a> {
    pub element: &'a Element,
    pub kind: Kind,
    pub name: Words,
    pub address: Option<Address>,

    hints: OnceCell<Words>,
}

impl<'a> Profile<'a> {
    pub fn new(element: &'a Element) -> Self {
        let address = Address::parse(attribute(element, "href"));
        let kind = Kind::of(element, address.is_some());
        let name = Words::of_name(name_of(element));
        Self { element, kind, name, address, hints: OnceCell::new() }
    }

    pub fn attribute(&self, name: &str) -> &'a str {
        attribute(self.element, name)
    }

    /// The attribute, unless a framework or a position made it up.
    pub fn identifier(&self, name: &str) -> Option<&'a str> {
        Some(self.attribute(name)).filter(|value| !value.is_empty() && !is_generated(value))
    }

    /// Its name, or else the words in its markup that say what it is for.
    pub fn purpose(&self) -> &Words {
        if !self.name.list.is_empty() {
            return &self.name;
        }
        self.hints.get_or_init(|| {
            let values = IDENTIFIERS.iter().chain(&["icon", "class"]).map(|name| self.attribute(name));
            let markup = values.chain([name_of(self.element)]).collect::<Vec<_>>().join(" ");
            Words::of_identifier(&PICTURES.iter().fold(markup, |markup, (picture, verb)| markup.replace(picture, verb)))
        })
    }

    /// Whether it is a whole row or card, whose text is not a name but several cells.
    pub fn is_record(&self) -> bool {
        let Element { text, context, .. } = self.element;
        let is_own = matches!(&context.row[..], [first, second, ..] if text.starts_with(first.as_str()) && text.contains(second.as_str()));
        is_own && !self.kind.is_field() && !self.name.list.first().is_some_and(|word| word.is_verb())
    }

    /// Whether it is a part of the page, such as a list that scrolls, whose text is only its present content.
    pub fn is_region(&self) -> bool {
        let element = self.element;
        let by_role = ["form", "list", "main", "navigation", "table", "grid", "log"].contains(&element.role.as_str());
        self.kind == Kind::Plain && element.name.is_empty() && (by_role || element.rect.height >= 100.0)
    }

    /// Whether both lead to the same page, and so do the same thing.
    pub fn same_page(&self, other: &Self) -> bool {
        self.address.as_ref().zip(other.address.as_ref()).is_some_and(|(a, b)| a.same_page(b))
    }
}

pub(crate) fn attribute<'a>(element: &'a Element, name: &str) -> &'a str {
    element.attributes.get(name).map_or("", String::as_str)
}

/// What a person would call it.
pub(crate) fn name_of(element: &Element) -> &str {
    let own = [&element.name, &element.label, &element.text].map(String::as_str);
    let attributes = ["placeholder", "alt", "title"].map(|name| attribute(element, name));
    own.into_iter().chain(attributes).find(|text| !text.trim().is_empty()).unwrap_or("")
}

/// Whether an identifier may be different at the next visit, or belong to whatever stands in the same place.
pub(crate) fn is_generated(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_digit() || c == '«') || value.contains(":r") || value.contains("_r_")
}

/// `phone2` or `form-0-title`: a field's name that counts, and so is the same at the next visit.
pub(crate) fn is_counted(name: &str) -> bool {
    (1..=2).contains(&name.bytes().filter(u8::is_ascii_digit).count())
        && name.starts_with(char::is_alphabetic)
        && name.split(|c: char| c.is_ascii_digit()).filter(|part| !part.is_empty()).all(|part| part.len() > 1)
}

/// Whether one holds the other.
pub(crate) fn nested(a: &Element, b: &Element) -> bool {
    let inside = |inner: &str, outer: &str| inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/'));
    !a.path.is_empty()
        && !b.path.is_empty()
        && (inside(&a.path, &b.path) || inside(&b.path, &a.path))
        && a.context.frames == b.context.frames
}
