//! Evaluates the statements that `wait-for` and `assert` make.

use std::time::Duration;

use reenact_bundle_format::{Check, shorten};
use serde_json::Value;

use crate::{Attempt, FieldState, Page, Result};

/// Long enough for a page to send its next request on the heels of the last.
const NETWORK_IDLE: Duration = Duration::from_millis(250);

fn holds(true_now: bool, otherwise: impl FnOnce() -> String) -> Attempt<()> {
    if true_now { Ok(()) } else { Err(otherwise()) }
}

impl Page {
    /// Whether a check holds now, and if not, what is the case instead.
    pub async fn check(&self, check: &Check) -> Result<Attempt<()>> {
        Ok(match check {
            Check::NetworkIdle => {
                let idle = self.context.with(|context| context.log.network_idle_for());
                holds(!self.is_loading() && idle >= Some(NETWORK_IDLE), || "requests are still in flight".into())
            }
            Check::TextVisible { text } => holds(self.shows_text(text).await?, || "the page does not show it".into()),
            Check::TextHidden { text } => holds(!self.shows_text(text).await?, || "the page shows it".into()),
            Check::SelectorVisible { selector } => holds(self.shows(selector).await?, || "no match is visible".into()),
            Check::SelectorHidden { selector } => holds(!self.shows(selector).await?, || "a match is visible".into()),
            Check::UrlContains { text } => {
                holds(self.url().contains(text), || format!("the address is {}", self.url()))
            }
            Check::TitleContains { text } => {
                let title = self.title().await?;
                holds(title.contains(text), || format!("the title is \"{title}\""))
            }
            Check::ValueEquals { selector, value } => self.field(selector).await?.and_then(|field| {
                let actual = field.value.unwrap_or_default();
                let shown =
                    if field.secret { "another secret".into() } else { format!("\"{}\"", shorten(&actual, 200)) };
                holds(actual == *value, || format!("it holds {shown}"))
            }),
            Check::Checked { selector, checked } => self.field(selector).await?.and_then(|field| {
                holds(field.checked == Some(*checked), || {
                    format!("it is {}checked", if *checked { "not " } else { "" })
                })
            }),
            Check::Expression { code, frame } => {
                let Some(document) = self.document_at(frame).await? else {
                    return Ok(Err("its frame is not there".into()));
                };
                let value = self.eval_in(&document, code).await?;
                let falsy =
                    [Value::Null, false.into(), 0.into(), "".into(), "NaN".into(), "-0".into()].contains(&value);
                holds(!falsy, || format!("it is {value}"))
            }
            Check::Elements(query) => {
                let Some(document) = self.document_at(&query.frame).await? else {
                    return Ok(Err("its frame is not there".into()));
                };
                let matched: bool = document.call("elementsMatch", (query,)).await?;
                if !matched {
                    document.adopt_closed_roots().await?;
                }
                holds(matched, || "the page's elements do not match".into())
            }
        })
    }

    async fn shows_text(&self, text: &str) -> Result<bool> {
        let look = async || {
            let answers = self.ask_all(|document| document.call::<bool, _>("showsText", (text,))).await?;
            Ok(answers.iter().any(|(_, shown)| *shown))
        };
        Ok(look().await? || (self.adopt_closed_roots().await? && look().await?))
    }

    async fn shows(&self, selector: &str) -> Result<bool> {
        let look = async || Ok(self.matches(selector).await?.visible() > 0);
        Ok(look().await? || (self.adopt_closed_roots().await? && look().await?))
    }

    async fn field(&self, selector: &str) -> Result<Attempt<FieldState>> {
        match self.find(&crate::Selector::Anywhere(selector.into())).await? {
            Ok(handle) => handle.state().await.map(Ok),
            Err(absent) => Ok(Err(format!("it is {absent}"))),
        }
    }
}
