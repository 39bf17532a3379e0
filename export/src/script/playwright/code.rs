//! Values, elements and checks as JavaScript expressions. Page text only ever becomes a string literal.

use std::collections::BTreeSet;

use reenact_bundle_format::{Check, ElementQuery, FrameId, HIDDEN, Point, Value, printable, secret_variable};
use url::Url;

use crate::script::identity::{Identity, Mark, Scope, css_attribute, is_stable};
use crate::script::{SECRET, quoted};

/// A function that the test file declares, if it calls it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Helper {
    Busy,
    Env,
    Icon,
    Path,
    Response,
    Dialogs,
    Visible,
    Elements,
}

impl Helper {
    pub fn source(self) -> &'static str {
        match self {
            Self::Busy => include_str!("../../../templates/playwright/busy.js.txt"),
            Self::Env => include_str!("../../../templates/playwright/env.js.txt"),
            Self::Icon => include_str!("../../../templates/playwright/icon.js.txt"),
            Self::Path => include_str!("../../../templates/playwright/path.js.txt"),
            Self::Response => include_str!("../../../templates/playwright/response.js.txt"),
            Self::Dialogs => include_str!("../../../templates/playwright/dialogs.js.txt"),
            Self::Visible => include_str!("../../../templates/playwright/visible.js.txt"),
            Self::Elements => include_str!("../../../templates/playwright/elements.js.txt"),
        }
    }
}

#[derive(Default)]
pub(super) struct Code {
    pub helpers: BTreeSet<Helper>,
    /// The environment variables that the test needs.
    pub variables: BTreeSet<String>,
}

pub(super) fn literal(text: &str) -> String {
    let escaped = text.replace('\\', r"\\").replace('\'', r"\'").replace('\n', r"\n").replace('\t', r"\t");
    format!("'{}'", printable(&escaped).replace('\u{2028}', r"\u2028").replace('\u{2029}', r"\u2029"))
}

/// `{ a: 1, b: 2 }` of the entries that are there, or nothing.
pub(super) fn object<const N: usize>(entries: [(&str, Option<String>); N]) -> String {
    let entries: Vec<_> = entries.into_iter().filter_map(|(key, value)| Some(format!("{key}: {}", value?))).collect();
    if entries.is_empty() { String::new() } else { format!("{{ {} }}", entries.join(", ")) }
}

pub(super) fn point(Point { x, y }: Point) -> String {
    format!("{{ x: {x}, y: {y} }}")
}

impl Code {
    pub fn call(&mut self, helper: Helper, expression: String) -> String {
        self.helpers.insert(helper);
        expression
    }

    pub fn variable(&mut self, variable: String) -> String {
        self.variables.insert(variable.clone());
        self.call(Helper::Env, format!("env('{variable}')"))
    }

    pub fn value(&mut self, value: &Value) -> String {
        match value {
            Value::Text(text) => self.text(text),
            Value::Secret { secret, .. } => self.variable(secret_variable(secret)),
        }
    }

    /// Recorded text, with each secret's placeholder filled from the environment.
    pub fn text(&mut self, text: &str) -> String {
        self.filled(text, |secret| secret)
    }

    pub fn address(&mut self, url: &str) -> String {
        self.filled(url, |secret| format!("encodeURIComponent({secret})"))
    }

    fn filled(&mut self, mut text: &str, wrap: impl Fn(String) -> String) -> String {
        let mut parts = Vec::new();
        while let Some((before, (name, after))) =
            text.split_once(SECRET).and_then(|(it, rest)| Some((it, rest.split_once(']')?)))
        {
            parts.extend((!before.is_empty()).then(|| literal(before)));
            parts.push(wrap(self.variable(secret_variable(name))));
            text = after;
        }
        parts.extend((!text.is_empty() || parts.is_empty()).then(|| literal(text)));
        parts.join(" + ")
    }

    /// A predicate for an address with the same path, whatever its ids. A fragment counts if it is a route.
    pub fn path(&mut self, url: &str) -> Option<String> {
        let url = Url::parse(url).ok().filter(|url| url.has_host())?;
        let route = url.fragment().filter(|it| it.starts_with(['/', '!'])).and_then(|it| it.split('?').next());
        let whole = format!("{}{}", url.path(), route.map(|route| format!("#{route}")).unwrap_or_default());
        let varies = |part: &str| {
            let is_id = part.len() >= 20 || part.contains(|c: char| c.is_ascii_digit());
            is_id || part.contains(SECRET) || part.contains(HIDDEN)
        };
        let parts: Vec<_> = whole.split('/').map(|part| if varies(part) { "*" } else { part }).collect();
        Some(self.call(Helper::Path, format!("path({})", literal(&parts.join("/")))))
    }

    pub fn locator(&mut self, page: &str, identity: &Identity) -> String {
        let element = &identity.element;
        let root =
            element.context.frames.iter().fold(page.to_owned(), |outer, frame| format!("{outer}.{}", enter(frame)));
        let scope = match &identity.scope {
            Scope::Page => root,
            Scope::Region { role, name } => format!("{root}.{}", self.by_role(role, name)),
            // Unlike `getByText`, this selector also finds a text that shares its element with others.
            Scope::Row { role, key, .. } => {
                let has = format!("{root}.locator({})", self.text(&format!("text={}", quoted(key))));
                format!("{root}.{}.filter({{ has: {has} }})", self.by_role(role, ""))
            }
        };
        let own = match identity.mark {
            Mark::RoleAndName if identity.icon => {
                let name = self.text(&element.name);
                self.call(
                    Helper::Icon,
                    format!("getByRole({}, {{ name: besideIcon({name}) }})", literal(&element.role)),
                )
            }
            Mark::RoleAndName => self.by_role(&element.role, &element.name),
            Mark::Role => self.by_role(&element.role, ""),
            Mark::Text => {
                format!("getByText({}, {{ exact: true }}).filter({{ visible: true }})", self.text(&element.text))
            }
            Mark::Attribute("data-testid") => format!("getByTestId({})", self.text(&element.attributes["data-testid"])),
            // Only visible elements were seen not to share the class.
            Mark::Attribute("class") => {
                format!("locator({})", literal(&(identity.css_attribute("class") + ":visible")))
            }
            Mark::Attribute(name) => format!("locator({})", self.text(&identity.css_attribute(name))),
            Mark::Position => {
                let from_row = if matches!(identity.scope, Scope::Row { .. }) { ":scope > " } else { "" };
                format!("locator({})", literal(&format!("{from_row}{}", identity.css_path().join(" > "))))
            }
        };
        format!("{scope}.{own}")
    }

    fn by_role(&mut self, role: &str, name: &str) -> String {
        let name =
            if name.is_empty() { String::new() } else { format!(", {{ name: {}, exact: true }}", self.text(name)) };
        format!("getByRole({}{name})", literal(role))
    }

    /// A statement that waits for a check to hold.
    pub fn check(&mut self, page: &str, check: &Check, has_frames: bool) -> String {
        let mut shows = |method: &str, argument: &str, visible: bool| {
            let find = format!("{method}({})", self.text(argument));
            let not = if visible { ".not" } else { "" };
            if has_frames {
                let count = self.call(Helper::Visible, format!("countVisible({page}, (frame) => frame.{find})"));
                return format!("await expect.poll(() => {count}){not}.toBe(0);");
            }
            format!("await expect({page}.{find}.filter({{ visible: true }})){not}.toHaveCount(0);")
        };
        match check {
            Check::TextVisible { text } => shows("getByText", text, true),
            Check::TextHidden { text } => shows("getByText", text, false),
            Check::SelectorVisible { selector } => shows("locator", selector, true),
            Check::SelectorHidden { selector } => shows("locator", selector, false),
            Check::NetworkIdle => format!("await {page}.waitForLoadState('networkidle');"),
            Check::UrlContains { text } => {
                format!("await expect.poll(() => {page}.url()).toContain({});", self.address(text))
            }
            Check::TitleContains { text } => {
                format!("await expect.poll(() => {page}.title()).toContain({});", self.text(text))
            }
            Check::ValueEquals { selector, value } => {
                let field = format!("{page}.locator({})", self.text(selector));
                // A recorded check on a list names its option's label.
                let read = "(e) => [...(e.selectedOptions ?? [])].map((o) => o.label).concat(e.value ?? e.innerText)";
                format!("await expect.poll(() => {field}.evaluate({read})).toContain({});", self.text(value))
            }
            Check::Checked { selector, checked } => {
                let not = if *checked { "" } else { ".not" };
                format!("await expect({page}.locator({})){not}.toBeChecked();", self.text(selector))
            }
            Check::Expression { code, frame } => {
                format!("await {}.waitForFunction({});", child_frame(page, frame), self.text(code))
            }
            Check::Elements(query) => self.elements(page, query),
        }
    }

    fn elements(&mut self, page: &str, query: &ElementQuery) -> String {
        let query_json = serde_json::to_string(query).expect("a query is plain data");
        let matched = format!("elementsMatch({}, {query_json})", child_frame(page, &query.frame));
        format!("await expect.poll(() => {}).toBe(true);", self.call(Helper::Elements, matched))
    }
}

fn child_frame(page: &str, indexes: &[u32]) -> String {
    let children: String = indexes.iter().map(|index| format!(".childFrames()[{index}]")).collect();
    if children.is_empty() { page.into() } else { format!("{page}.mainFrame(){children}") }
}

fn enter(frame: &FrameId) -> String {
    let marks = [("title", &frame.title), ("name", &frame.name), ("id", &frame.id)];
    match marks.into_iter().find(|(_, value)| is_stable(value)) {
        Some(("title", title)) => {
            let selectors = ["title", "aria-label"].map(|name| css_attribute("iframe", name, title));
            format!("frameLocator({})", literal(&selectors.join(", ")))
        }
        Some((name, value)) => format!("frameLocator({})", literal(&css_attribute(":is(iframe, frame)", name, value))),
        None => format!("locator('iframe, frame').nth({}).contentFrame()", frame.index),
    }
}
