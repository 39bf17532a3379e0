//! A Chrome DevTools Recorder file, as `@puppeteer/replay` runs it.

mod selectors;

use std::path::Path;

use reenact_bundle_format::{Action, Button, Check, Step, Value as Typed, Viewport};
use reenact_verifier::Bundle;
use serde_json::{Value, json};

use self::selectors::{selectors, xpath};
use super::{Planned, SECRET, awaitable, is_blank, notices, plan, quoted};
use crate::output::Output;
use crate::{ExportError, Notices, Result};

const USE_PLAYWRIGHT: &str = "`reenact export playwright` can express it, and `reenact replay` can run it.";
/// In milliseconds, the most that the format allows.
const TIMEOUT: u32 = 30_000;

/// The format has no way to read a secret from elsewhere.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Secrets {
    Refuse,
    /// Write `[secret:NAME]`, for the user to replace.
    Placeholder,
}

pub fn recorder(bundle: &Bundle, path: &Path, secrets: Secrets) -> Result<Notices> {
    let mut output = Output::create(bundle, path)?;
    let planned = plan(bundle)?;
    let first = &planned.iter().find(|it| it.acts()).expect("a plan has an action").step;
    let mut steps = vec![set_viewport(first.viewport)];
    if !is_blank(&first.url) && !matches!(first.action, Action::Navigate { .. }) {
        steps.push(navigate(&first.url));
    }
    let (mut by_position, mut has_placeholders) = (Vec::new(), false);
    for planned in planned.iter().filter(|it| it.acts()) {
        let written = Writer { planned, step: &planned.step, in_first_tab: planned.step.page == first.page }.steps()?;
        if Value::from(written.as_slice()).to_string().contains(SECRET) {
            has_placeholders = true;
            if secrets == Secrets::Refuse {
                let hint = "`reenact export playwright` takes secrets from the environment. Or pass \
                            --secret-placeholders, and replace each [secret:NAME] in the file yourself.";
                return Err(ExportError::step(&planned.step, "a Recorder file would have to hold its secret", hint));
            }
        }
        by_position.extend(planned.target.iter().filter(|it| it.is_by_position_alone()).map(|_| planned.step.number));
        steps.extend(written);
    }
    let flow = json!({ "title": bundle.manifest().name, "timeout": TIMEOUT, "steps": steps });
    output.write(|out| writeln!(out, "{flow:#}"))?;
    output.finish()?;
    let mut notices = notices(bundle, &planned, &by_position);
    notices.extend(has_placeholders.then(|| "Replace each [secret:NAME] in the file before you run it.".into()));
    Ok(notices)
}

fn set_viewport(Viewport { width, height, scale, mobile, touch }: Viewport) -> Value {
    json!({
        "type": "setViewport", "width": width, "height": height, "deviceScaleFactor": scale,
        "isMobile": mobile, "hasTouch": touch, "isLandscape": false,
    })
}

fn navigate(url: &str) -> Value {
    json!({ "type": "navigate", "url": url })
}

fn key(kind: &str, key: &str) -> Value {
    json!({ "type": kind, "key": key })
}

fn expression(code: String) -> Value {
    json!({ "type": "waitForExpression", "expression": code })
}

struct Writer<'a> {
    planned: &'a Planned,
    step: &'a Step,
    in_first_tab: bool,
}

impl Writer<'_> {
    fn refuse<T>(&self, lack: &str) -> Result<T> {
        Err(ExportError::step(self.step, format!("the Recorder format has no way to {lack}"), USE_PLAYWRIGHT))
    }

    fn steps(&self) -> Result<Vec<Value>> {
        let mut steps = self.action()?;
        let is_key = |step: &Value| step["type"] == "keyDown" || step["type"] == "keyUp";
        if !self.in_first_tab && steps.iter().any(is_key) {
            return self.refuse("press keys in a second tab");
        }
        for step in steps.iter_mut().filter(|_| !self.in_first_tab) {
            step["target"] = self.step.url.as_str().into();
        }
        let effects = &self.step.effects;
        let waits = matches!(self.step.action, Action::WaitFor { .. } | Action::Assert { .. });
        let same_tab = effects.opened.is_empty() && effects.closed.is_empty();
        // The runner waits for a navigation of the step's own frame, and a recording has those of the top one.
        let cause = steps.iter_mut().rfind(|step| step["type"] != "keyUp" && step["frame"].is_null());
        if let Some((navigation, cause)) = effects.navigations.last().zip(cause).filter(|_| same_tab && !waits)
            && cause["type"] != "navigate"
        {
            cause["assertedEvents"] = json!([{ "type": "navigation", "url": navigation.url.split(['?', '[']).next() }]);
        }
        Ok(steps)
    }

    fn action(&self) -> Result<Vec<Value>> {
        let step = match &self.step.action {
            Action::Navigate { url } => navigate(url),
            // As Chrome's own recorder writes them.
            Action::Back | Action::Forward | Action::Reload => navigate(&self.step.url_after),
            Action::Click { .. } => return self.click(),
            Action::Check { checked } if self.planned.is("checked") == Some(*checked) => {
                self.on(json!({ "type": "hover" }))?
            }
            Action::Check { .. } => return self.click(),
            Action::Hover => self.on(json!({ "type": "hover" }))?,
            Action::Fill { value } => self.change(value)?,
            Action::Type { value } => {
                self.change(&self.step.effects.value.clone().map_or_else(|| value.clone(), Typed::Text))?
            }
            Action::Press { key } => return self.press(key),
            Action::KeyDown { key: name } => key("keyDown", name),
            Action::KeyUp { key: name } => key("keyUp", name),
            // `change` takes an option's value, and a recording has its label.
            Action::Select { labels } => self.script(
                &format!("(element, {})", json!(labels)),
                include_str!("../../../templates/recorder/select.js.txt"),
            )?,
            Action::Scroll { x, y, relative } => self.scroll(*x, *y, *relative)?,
            Action::SetViewport { viewport } => set_viewport(*viewport),
            Action::EmulateNetwork { conditions: it } => json!({
                "type": "emulateNetworkConditions", "download": it.download, "upload": it.upload, "latency": it.latency_ms,
            }),
            Action::Eval { code } => {
                expression(format!("Promise.resolve((0, eval)({})).then(() => true)", quoted(&awaitable(code))))
            }
            Action::WaitFor { check: one } => check(one),
            Action::Assert { checks } => return Ok(checks.iter().map(check).collect()),
            Action::ClosePage { page } if *page == self.step.page => json!({ "type": "close" }),
            // Each step names its own tab.
            Action::SwitchPage { .. } => return Ok(Vec::new()),
            Action::ClosePage { .. } => return self.refuse("close another tab"),
            Action::NewPage => return self.refuse("open a tab"),
            Action::Drag { .. } => return self.refuse("drag"),
            Action::Upload { .. } => return self.refuse("upload a file"),
            Action::Dialog { .. } => return self.refuse("answer a dialog"),
            Action::RestoreState { .. } => return self.refuse("restore a saved login"),
            Action::Annotation { .. } | Action::Note { .. } | Action::Gap { .. } | Action::Unknown => {
                return Ok(Vec::new());
            }
        };
        Ok(vec![step])
    }

    /// Aims a step at the target.
    fn on(&self, mut step: Value) -> Result<Value> {
        step["selectors"] = json!(selectors(self.planned.required()?));
        Ok(self.in_frame(step))
    }

    fn in_frame(&self, mut step: Value) -> Value {
        let frames = self.planned.target.iter().flat_map(|it| &it.element.context.frames);
        let indexes: Vec<_> = frames.map(|frame| frame.index).collect();
        if !indexes.is_empty() {
            step["frame"] = indexes.into();
        }
        step
    }

    /// Calls a function with the target, for what the format can do only through script.
    fn script(&self, arguments: &str, function: &str) -> Result<Value> {
        let Some(xpath) = xpath(self.planned.required()?) else { return self.refuse("do this inside a shadow root") };
        let found = format!("document.evaluate({}, document, null, 9).singleNodeValue", quoted(&xpath));
        Ok(self.in_frame(expression(format!("((element) => element && ({}){arguments})({found})", function.trim()))))
    }

    fn change(&self, value: &Typed) -> Result<Value> {
        let value = match value {
            Typed::Text(text) => text.clone(),
            Typed::Secret { secret, .. } => format!("{SECRET}{secret}]"),
        };
        self.on(json!({ "type": "change", "value": value }))
    }

    fn click(&self) -> Result<Vec<Value>> {
        let plain = Action::click();
        let action = if matches!(self.step.action, Action::Click { .. }) { &self.step.action } else { &plain };
        let Action::Click { button, count, modifiers, offset, hold_ms } = action else { unreachable!("it is a click") };
        let kind = match count {
            1 => "click",
            2 => "doubleClick",
            _ => return self.refuse("click more than twice"),
        };
        let rect = self.step.target.as_ref().map(|target| target.rect).unwrap_or_default();
        let point = self.step.target.as_ref().and_then(|target| target.point).unwrap_or(rect.center());
        let (x, y) = offset.map_or((point.x - rect.x, point.y - rect.y), |offset| (offset.x, offset.y));
        let mut click = self.on(json!({ "type": kind, "offsetX": x.round(), "offsetY": y.round() }))?;
        match button {
            Button::Left => {}
            Button::Middle => click["button"] = "auxiliary".into(),
            Button::Right => click["button"] = "secondary".into(),
            Button::Back | Button::Forward => click["button"] = json!(button),
        }
        if *hold_ms > 0 {
            click["duration"] = (*hold_ms).into();
        }
        Ok(holding(modifiers.iter().map(String::as_str).collect(), Some(click)))
    }

    fn press(&self, chord: &str) -> Result<Vec<Value>> {
        let (held, last) = chord.strip_suffix('+').map_or((chord, None), |held| (held, Some("+")));
        let keys = holding(held.split('+').filter(|key| !key.is_empty()).chain(last).collect(), None);
        let unfocused = self.planned.is("focused") == Some(false);
        let focus = unfocused.then(|| self.script("(element)", "(field) => (field.focus(), true)")).transpose()?;
        Ok(focus.into_iter().chain(keys).collect())
    }

    fn scroll(&self, x: f64, y: f64, relative: bool) -> Result<Value> {
        match (relative, &self.planned.target) {
            (false, None) => Ok(json!({ "type": "scroll", "x": x, "y": y })),
            (false, Some(_)) => self.on(json!({ "type": "scroll", "x": x, "y": y })),
            (true, None) => Ok(expression(format!("(scrollBy({x}, {y}), true)"))),
            (true, Some(_)) => self.script("(element)", &format!("(box) => (box.scrollBy({x}, {y}), true)")),
        }
    }
}

/// Presses keys in order, does something while they are down, and releases them.
fn holding(keys: Vec<&str>, during: Option<Value>) -> Vec<Value> {
    let ups = keys.iter().rev().map(|name| key("keyUp", name));
    keys.iter().map(|name| key("keyDown", name)).chain(during).chain(ups).collect()
}

fn check(check: &Check) -> Value {
    let find = |selector: &str| {
        format!("({})({})", include_str!("../../../templates/recorder/find.js.txt").trim(), quoted(selector))
    };
    let in_frame = |mut step: Value, frame: &[u32]| {
        if !frame.is_empty() {
            step["frame"] = frame.into();
        }
        step
    };
    expression(match check {
        Check::TextVisible { text } => format!("{}.length > 0", find(&format!("text={text}"))),
        Check::TextHidden { text } => format!("{}.length === 0", find(&format!("text={text}"))),
        Check::SelectorVisible { selector } => format!("{}.length > 0", find(selector)),
        Check::SelectorHidden { selector } => format!("{}.length === 0", find(selector)),
        Check::UrlContains { text } => format!("location.href.includes({})", quoted(text)),
        Check::TitleContains { text } => format!("document.title.includes({})", quoted(text)),
        Check::ValueEquals { selector, value } => {
            format!(
                "{}.some((e) => [e.value ?? e.innerText, e.selectedOptions?.[0]?.label].includes({}))",
                find(selector),
                quoted(value)
            )
        }
        Check::Checked { selector, checked } => {
            format!("{}.some((e) => (e.checked ?? e.ariaChecked === 'true') === {checked})", find(selector))
        }
        Check::NetworkIdle => "document.readyState === 'complete' && \
             performance.getEntriesByType('resource').every((it) => it.responseEnd < performance.now() - 500)"
            .into(),
        Check::Expression { code, frame } => return in_frame(expression(code.clone()), frame),
        Check::Elements(query) => {
            let mut step = json!(query);
            step["type"] = "waitForElement".into();
            return step;
        }
    })
}
