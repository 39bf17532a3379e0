//! What speaks for and against an element serving each intent.

use reenact_bundle_format::Element;

use super::Intent;
use crate::heal::{attribute, is_grave, name_of};

/// Lower-case words with a space on either side of each, so that a phrase is found only as whole words.
struct Phrases(String);

impl Phrases {
    fn new<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut spaced = String::from(" ");
        for text in texts {
            let mut after_lower = false;
            for c in text.chars().chain([' ']) {
                if (!c.is_alphanumeric() || (after_lower && c.is_uppercase())) && !spaced.ends_with(' ') {
                    spaced.push(' ');
                }
                spaced.extend(c.to_lowercase().filter(|_| c.is_alphanumeric()));
                after_lower = c.is_lowercase();
            }
        }
        Self(spaced)
    }

    /// Whether it contains one of the `|`-separated phrases.
    fn has(&self, phrases: &str) -> bool {
        let whole =
            |(at, found): (usize, &str)| self.0[..at].ends_with(' ') && self.0[at + found.len()..].starts_with(' ');
        phrases.split('|').any(|phrase| self.0.match_indices(phrase).any(whole))
    }

    /// Whether it is one of them.
    fn is(&self, phrases: &str) -> bool {
        phrases.split('|').any(|phrase| self.0.trim() == phrase)
    }

    fn starts(&self, phrases: &str) -> bool {
        phrases.split('|').any(|phrase| self.0[1..].strip_prefix(phrase).is_some_and(|rest| rest.starts_with(' ')))
    }
}

const REPEAT: &str = "confirm|confirmation|repeat|retype|again|verify|re enter";
const RETREAT: &str = "cancel|back|previous|reset|clear|close|dismiss|skip|no|not|forgot";
const SIGN_IN: &str = "sign in|log in|login|signin|log on|sign on";
const PAGER: &str = "pagination|paginator|pager|paging|pages";
const CROSSES: [&str; 7] = ["×", "✕", "✖", "✗", "⨯", "x", "X"];

/// The sum of the weights whose clue holds.
fn weigh<const N: usize>(clues: [(bool, f64); N]) -> f64 {
    clues.iter().filter(|(holds, _)| *holds).map(|(_, weight)| weight).sum()
}

/// The weight of the strongest clue that holds.
fn best<const N: usize>(clues: [(bool, f64); N]) -> f64 {
    clues.iter().filter(|(holds, _)| *holds).map(|(_, weight)| *weight).fold(0.0, f64::max)
}

/// Circumstances adjust a score, but make none from nothing.
fn adjusted<const N: usize>(base: f64, circumstances: [(bool, f64); N]) -> f64 {
    if base > 0.0 { base + weigh(circumstances) } else { 0.0 }
}

pub(super) struct Seen<'a> {
    element: &'a Element,
    name: Phrases,
    /// The words in its identifiers, classes and icon.
    markup: Phrases,
    /// The words in the text, titles and names around it.
    setting: Phrases,
    /// Whether it is in the form that has the focus, if a form has.
    in_focused_form: Option<bool>,
}

impl<'a> Seen<'a> {
    pub fn new(element: &'a Element, focus: Option<&Element>) -> Self {
        let context = &element.context;
        let markup = ["id", "name", "class", "data-testid", "icon", "placeholder", "title"];
        let focused_form = focus.and_then(form_of);
        Self {
            element,
            name: Phrases::new([name_of(element)]),
            markup: Phrases::new(markup.map(|name| attribute(element, name))),
            setting: Phrases::new(
                [&context.dialog, &context.group, &context.heading, &element.nearby]
                    .into_iter()
                    .chain(&context.beside)
                    .map(String::as_str),
            ),
            in_focused_form: focused_form.map(|form| form_of(element) == Some(form)),
        }
    }

    pub fn score(&self, intent: Intent) -> f64 {
        let role = self.element.role.as_str();
        let eligible = match intent {
            Intent::MainContent => true,
            _ if intent.takes_value() => {
                ["textbox", "searchbox", "combobox"].contains(&role) && self.element.tag != "select"
            }
            _ => ["button", "link", "menuitem"].contains(&role) && !self.is("type", "file"),
        };
        if !eligible || self.element.disabled {
            return 0.0;
        }
        match intent {
            Intent::FillEmail => self.credential(self.email()),
            Intent::FillUsername => self.credential(self.username()),
            Intent::FillPassword => self.password(),
            Intent::SearchField => self.search(),
            Intent::SubmitForm => self.submit(),
            Intent::PrimaryCta => self.call_to_action(),
            Intent::NextStep => self.next_step(),
            Intent::AuthAction => self.sign_in(),
            Intent::CloseDialog => self.close_dialog(),
            Intent::Dismiss => self.dismiss(),
            Intent::AcceptCookies => self.accept_cookies(),
            Intent::BackNavigation => self.back(),
            Intent::PaginationNext => self.pager("next", "next|older", &["›", ">", "→", "»"]),
            Intent::PaginationPrev => self.pager("prev", "previous|prev|newer", &["‹", "<", "←", "«"]),
            Intent::MainContent => self.main_content(),
        }
    }

    /// Whether the attribute, a list of tokens, holds `token`.
    fn is(&self, name: &str, token: &str) -> bool {
        attribute(self.element, name).split_whitespace().any(|given| given.eq_ignore_ascii_case(token))
    }

    fn says(&self, phrases: &str) -> bool {
        self.name.has(phrases) || self.markup.has(phrases)
    }

    fn inside(&self, tag: &str) -> bool {
        self.element.path.contains(&format!("/{tag}["))
    }

    fn in_dialog(&self) -> bool {
        !self.element.context.dialog.is_empty()
    }

    fn is_wordless(&self) -> bool {
        self.name.0.trim().is_empty()
    }

    fn is_submit(&self) -> bool {
        let by_default =
            self.element.tag == "button" && attribute(self.element, "type").is_empty() && self.inside("form");
        by_default || self.is("type", "submit") || self.is("type", "image")
    }

    fn is_side_form(&self) -> bool {
        let topic = "newsletter|subscribe|search";
        self.says(topic) || Phrases::new([self.element.context.group.as_str()]).has(topic) || self.inside("footer")
    }

    /// The form being filled in comes first, then an open dialog's.
    fn prominence(&self) -> f64 {
        weigh([
            (self.in_focused_form == Some(true), 0.2),
            (self.in_focused_form == Some(false), -0.4),
            (self.in_dialog(), 0.15),
        ])
    }

    fn credential(&self, base: f64) -> f64 {
        let base = if self.is("type", "password") || self.is("type", "search") { 0.0 } else { base };
        adjusted(base, [(true, self.prominence()), (self.says(REPEAT), -0.4), (self.is_side_form(), -0.2)])
    }

    fn email(&self) -> f64 {
        let typed = self.is("type", "email") || self.is("autocomplete", "email");
        let words = "email|e mail|emailaddress";
        let base = best([(typed, 0.9), (self.name.has(words), 0.85), (self.markup.has(words), 0.8)]);
        adjusted(base, [(self.element.tag == "textarea" || self.name.has("subject|body|code|message"), -0.6)])
    }

    fn username(&self) -> f64 {
        let words = "username|user name|user id|userid|login|account name";
        best([
            (self.is("autocomplete", "username") || self.name.has(words) || self.name.is("user"), 0.9),
            (
                self.is("name", "username")
                    || self.is("id", "username")
                    || self.is("name", "user")
                    || self.is("name", "login"),
                0.85,
            ),
            (self.markup.has("username|user name|userid"), 0.7),
            // Many sites sign people in by their address.
            (self.email() > 0.0 && self.setting.has(SIGN_IN), 0.65),
            (self.email() > 0.0, 0.4),
        ])
    }

    /// A password is never typed where it would show.
    fn password(&self) -> f64 {
        let is_new = self.is("autocomplete", "new-password") || self.name.has("new");
        let base = best([(self.is("type", "password"), 0.9), (self.is("autocomplete", "current-password"), 0.8)]);
        let other_secret = self.says("cvv|cvc|pin|otp|token|api key|ssn");
        adjusted(base, [(true, self.prominence()), (self.says(REPEAT), -0.4), (is_new, -0.15), (other_secret, -0.6)])
    }

    fn search(&self) -> f64 {
        let base = best([
            (self.element.role == "searchbox", 0.9),
            (self.name.has("search") || self.is("name", "q"), 0.85),
            (self.markup.has("search|searchbar|searchbox|query") || self.inside("search"), 0.75),
            (self.says("find|filter|keywords"), 0.45),
        ]);
        adjusted(
            base,
            [(self.says("filter") && base > 0.5, -0.2), (self.in_dialog(), 0.15), (self.inside("footer"), -0.15)],
        )
    }

    fn submit(&self) -> f64 {
        let commits = self.name.starts("submit|save|send|continue|create|register|sign up|apply|update|confirm")
            || self.name.has(SIGN_IN);
        let base = best([(self.is_submit(), 0.7), (commits && self.element.role == "button", 0.6)]);
        let variant = self.name.has("and|as|another|with|draft");
        let leaves =
            self.name.has(RETREAT) || self.name.has("log out|sign out|logout|delete|remove|discard|erase|show|hide");
        adjusted(
            base,
            [
                (commits && self.is_submit(), 0.15),
                (true, self.prominence()),
                (variant, -0.2),
                (self.is_side_form() && self.in_focused_form != Some(true), -0.1),
                (leaves, -0.7),
            ],
        )
    }

    fn call_to_action(&self) -> f64 {
        let invites = "get started|start|try|sign up|join|buy|shop|order|book|add to cart|add to basket|checkout|check out|\
                       download|subscribe|create|request|continue";
        let styled = self.markup.has("primary|cta");
        let rect = self.element.rect;
        let looks_pressable = self.element.role == "button" || self.markup.has("btn|button");
        let base = weigh([
            (styled, 0.6),
            (self.name.starts(invites), if styled { 0.2 } else { 0.45 }),
            (self.is_submit() && !styled, 0.35),
        ]);
        let destroys = self.name.has("delete|remove|erase|discard|log out|sign out") || self.name.has(RETREAT);
        adjusted(
            base,
            [
                (looks_pressable, 0.15),
                (rect.width * rect.height >= 6000.0, 0.1),
                (self.inside("nav") || self.inside("footer") || self.markup.has("secondary|outline"), -0.25),
                (rect.y > 900.0, -0.15),
                (destroys || self.setting.has("cookie|cookies"), -0.7),
            ],
        )
    }

    fn next_step(&self) -> f64 {
        let base = best([
            (self.name.is("next|continue|proceed|next step|save and continue"), 0.85),
            (self.name.starts("continue to|proceed to|next"), 0.7),
            (self.is_wordless() && self.markup.has("next"), 0.5),
        ]);
        let pages =
            self.says("page|slide|image|photo|month|carousel") || self.setting.has(PAGER) || self.is("rel", "next");
        adjusted(base, [(true, self.prominence()), (pages, -0.35)])
    }

    fn sign_in(&self) -> f64 {
        let base = best([
            (self.name.is(SIGN_IN), 0.8),
            (self.name.starts(SIGN_IN) && !self.name.has("with|help"), 0.7),
            (self.name.is("sign up|register|create account|create an account"), 0.6),
            (self.name.has(SIGN_IN), 0.4),
        ]);
        adjusted(base, [(self.is_submit(), 0.15), (true, self.prominence())])
    }

    /// How surely it closes what it is in. "Close account" does not.
    fn closes(&self) -> f64 {
        let object = "close dialog|close modal|close window|close popup|close banner|close notification|close this dialog|\
                      close message|close alert|dismiss notification|dismiss message|dismiss alert|dismiss banner";
        let cross = CROSSES.contains(&name_of(self.element).trim());
        best([
            (self.name.is("close|dismiss") || self.name.is(object), 0.9),
            (cross && !self.markup.has("delete|remove|destroy") && self.element.context.row.is_empty(), 0.75),
            (self.is_wordless() && self.markup.has("close|dismiss"), 0.75),
        ])
    }

    fn close_dialog(&self) -> f64 {
        let base = self.closes().max(best([(self.name.is("cancel|not now|no thanks|maybe later"), 0.6)]));
        adjusted(base, [(!self.in_dialog(), if base > 0.7 { -0.2 } else { -0.3 })])
    }

    fn dismiss(&self) -> f64 {
        let declines = self.name.is("no thanks|no thank you|not now|maybe later|later|skip|got it|remind me later");
        let acknowledges = self.name.is("ok|okay") && !is_grave(&self.element.context.dialog);
        let base = best([
            (self.name.starts("dismiss") && self.closes() > 0.0, 1.05),
            (true, self.closes()),
            (declines, 0.6),
            (self.name.is("cancel") && self.in_dialog(), 0.45),
            (acknowledges, 0.35),
        ]);
        adjusted(base, [(self.in_dialog(), 0.15)])
    }

    fn accept_cookies(&self) -> f64 {
        let topic = "cookie|cookies|consent|gdpr|onetrust|tracking";
        let accepts = self.name.starts(
            "accept|allow|agree|i agree|i accept|yes|alle akzeptieren|akzeptieren|tout accepter|accepter|aceptar",
        );
        let base = best([(accepts, 0.3), (self.name.is("ok|okay|got it|i understand"), 0.15)]);
        let partly = self.name.has("only|necessary|essential|required|selected|selection|not|reject|decline|settings");
        adjusted(
            base,
            [
                (self.says(topic) || self.setting.has(topic), 0.5),
                (self.name.has("accept all|allow all"), 0.15),
                (partly, -0.6),
            ],
        )
    }

    fn back(&self) -> f64 {
        let base = best([
            (self.name.is("back|go back|previous step"), 0.9),
            (self.name.starts("back to|return to|go back to") && !self.name.has("top"), 0.75),
            (self.is_wordless() && (self.markup.has("back") || name_of(self.element).trim() == "←"), 0.65),
            (self.name.is("previous"), 0.6),
        ]);
        adjusted(base, [(self.in_dialog(), 0.15), (self.setting.has(PAGER), -0.3)])
    }

    fn pager(&self, relation: &str, words: &str, arrows: &[&str]) -> f64 {
        let name = name_of(self.element).trim();
        let arrow = arrows.iter().position(|arrow| *arrow == name);
        let in_pager = self.says(PAGER) || self.setting.has(PAGER) || attribute(self.element, "href").contains("page");
        let base = best([
            (self.is("rel", relation), 0.95),
            (self.name.has(words) && self.name.has("page|posts|results|entries"), 0.85),
            (self.name.is(words), 0.65),
            (self.is_wordless() && self.markup.has(words), 0.5),
            // Beside a single arrow, a double one leads to the last page.
            (arrow.is_some(), if arrow == Some(arrows.len() - 1) { 0.35 } else { 0.5 }),
        ]);
        adjusted(
            base,
            [(in_pager, 0.25), (self.says("slide|carousel|month|step"), -0.4), (self.is_submit() && !in_pager, -0.2)],
        )
    }

    fn main_content(&self) -> f64 {
        let conventional = ["main", "content", "main-content", "maincontent"];
        best([
            (self.element.role == "main", 1.0),
            (conventional.iter().any(|name| self.is("id", name)), 0.8),
            (self.element.role == "article", 0.65),
            (conventional.iter().any(|name| self.is("class", name)), 0.6),
        ])
    }
}

/// The path of the form that holds an element, and the frames that hold that.
fn form_of(element: &Element) -> Option<(&str, Vec<u32>)> {
    let start = element.path.rfind("/form[")?;
    let end = start + element.path[start..].find(']')?;
    Some((&element.path[..end], element.context.frames.iter().map(|frame| frame.index).collect()))
}
