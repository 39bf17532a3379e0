//! An element, read once into the terms in which it is compared.

use std::cell::OnceCell;

use reenact_bundle_format::Element;

use super::address::Address;
use super::words::Words;

/// Attributes by which an author names one element.
pub(crate) const IDENTIFIERS: [&str; 7] =
    ["data-testid", "data-test-id", "data-test", "data-cy", "data-qa", "id", "name"];

/// What icons are called, and what they stand for.
const PICTURES: [(&str, &str); 4] =
    [("trash", "delete"), ("pencil", "edit"), ("magnifying-glass", "search"), ("xmark", "close")];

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
    nearby: OnceCell<Words>,
    hints: OnceCell<Words>,
}

impl<'a> Profile<'a> {
    pub fn new(element: &'a Element) -> Self {
        let address = Address::parse(attribute(element, "href"));
        let kind = Kind::of(element, address.is_some());
        let name = Words::of_name(name_of(element));
        Self { element, kind, name, address, nearby: OnceCell::new(), hints: OnceCell::new() }
    }

    pub fn attribute(&self, name: &str) -> &'a str {
        attribute(self.element, name)
    }

    /// The attribute, unless a framework or a position made it up.
    pub fn identifier(&self, name: &str) -> Option<&'a str> {
        Some(self.attribute(name)).filter(|value| !value.is_empty() && !is_generated(value))
    }

    pub fn nearby(&self) -> &Words {
        self.nearby.get_or_init(|| Words::new(&self.element.nearby))
    }

    /// Its name, or else the words in its markup that say what it is for.
    pub fn purpose(&self) -> &Words {
        if !self.name.is_empty() {
            return &self.name;
        }
        self.hints.get_or_init(|| {
            let values = IDENTIFIERS.iter().chain(&["icon", "class"]).map(|name| self.attribute(name));
            let markup = values.collect::<Vec<_>>().join(" ");
            Words::of_identifier(&PICTURES.iter().fold(markup, |markup, (picture, verb)| markup.replace(picture, verb)))
        })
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

/// Whether one holds the other.
pub(crate) fn nested(a: &Element, b: &Element) -> bool {
    let inside = |inner: &str, outer: &str| inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/'));
    !a.path.is_empty()
        && !b.path.is_empty()
        && (inside(&a.path, &b.path) || inside(&b.path, &a.path))
        && a.context.frames == b.context.frames
}
