//! Elements for tests, built as the page script would describe them.

use reenact_bundle_format::{Element, Fingerprint, FrameId, Rect};

pub fn element(tag: &str, role: &str, name: &str) -> Element {
    Element { tag: tag.into(), role: role.into(), name: name.into(), ..Element::default() }
}

pub fn button(name: &str) -> Element {
    element("button", "button", name)
}

pub fn link(name: &str, href: &str) -> Element {
    element("a", "link", name).with("href", href)
}

pub fn field(label: &str) -> Element {
    Element { label: label.into(), ..element("input", "textbox", label) }
}

pub trait Build: Sized {
    fn edit(self, change: impl FnOnce(&mut Element)) -> Element;

    fn with(self, name: &str, value: &str) -> Element {
        self.edit(|element| drop(element.attributes.insert(name.into(), value.into())))
    }

    /// `cells` are separated by ` | `.
    fn row(self, cells: &str) -> Element {
        self.edit(|element| element.context.row = cells.split(" | ").map(Into::into).collect())
    }

    fn dialog(self, question: &str) -> Element {
        self.edit(|element| element.context.dialog = question.into())
    }

    fn group(self, name: &str) -> Element {
        self.edit(|element| element.context.group = name.into())
    }

    fn heading(self, text: &str) -> Element {
        self.edit(|element| element.context.heading = text.into())
    }

    fn frame(self, url: &str, title: &str) -> Element {
        self.edit(|element| {
            element.context.frames.push(FrameId { url: url.into(), title: title.into(), ..FrameId::default() })
        })
    }

    /// Puts it inside `parent`, such as `form[2]`.
    fn within(self, parent: &str) -> Element {
        self.edit(|element| element.path = format!("/{parent}"))
    }
}

impl Build for Element {
    fn edit(mut self, change: impl FnOnce(&mut Element)) -> Element {
        change(&mut self);
        self
    }
}

/// Lays the elements out one below another.
pub fn page(elements: impl IntoIterator<Item = Element>) -> Vec<Element> {
    let place = |(index, element): (usize, Element)| Element {
        path: format!("/html[1]/body[1]{}/div[{}]/{}[1]", element.path, index + 1, element.tag),
        rect: Rect { x: 8.0, y: 40.0 * index as f64, width: 90.0, height: 24.0 },
        ..element
    };
    elements.into_iter().enumerate().map(place).collect()
}

/// The fingerprint of `page[index]`.
pub fn record(page: &[Element], index: usize) -> Fingerprint {
    let others = page.iter().enumerate().filter(|(at, other)| *at != index && other.role == page[index].role);
    let look_alikes = others.map(|(_, other)| other.clone()).collect();
    Fingerprint { element: page[index].clone(), look_alikes, icon: false }
}
