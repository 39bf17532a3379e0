//! Reads a Chrome DevTools Recorder file, as `@puppeteer/replay` defines it.

use std::path::Path;
use std::time::Duration;

use reenact_browser::{Chord, Selector};
use reenact_bundle_format::{
    Action, Button, Check, Comparison, ElementQuery, Failure, NetworkConditions, Point, Value, Viewport, decode_text,
};
use serde::Deserialize;
use serde_json::Map;

use crate::flow::{Cue, Scripted};

const LARGEST_FILE: u64 = 64 << 20;
const MODIFIERS: [&str; 4] = ["Alt", "Control", "Meta", "Shift"];

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    title: String,
    timeout: Option<u64>,
    steps: Vec<serde_json::Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Step {
    #[serde(flatten)]
    kind: Kind,
    #[serde(default)]
    selectors: Vec<Chain>,
    #[serde(default)]
    frame: Vec<u32>,
    target: Option<String>,
    timeout: Option<u64>,
    #[serde(default)]
    asserted_events: Vec<Asserted>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a selector is a string or a list of strings")]
enum Chain {
    One(String),
    Many(Vec<String>),
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
enum Asserted {
    Navigation { url: Option<String> },
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Kind {
    SetViewport {
        width: u32,
        height: u32,
        device_scale_factor: Option<f64>,
        is_mobile: Option<bool>,
        has_touch: Option<bool>,
    },
    Navigate {
        url: String,
    },
    Click(Click),
    DoubleClick(Click),
    Hover {},
    Change {
        value: String,
    },
    KeyDown {
        key: String,
    },
    KeyUp {
        key: String,
    },
    Scroll {
        x: Option<f64>,
        y: Option<f64>,
    },
    Close {},
    EmulateNetworkConditions {
        download: f64,
        upload: f64,
        latency: f64,
    },
    WaitForElement {
        #[serde(default)]
        operator: Comparison,
        count: Option<u32>,
        visible: Option<bool>,
        #[serde(default)]
        attributes: Map<String, serde_json::Value>,
        #[serde(default)]
        properties: Map<String, serde_json::Value>,
    },
    WaitForExpression {
        expression: String,
    },
    CustomStep {
        name: String,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Click {
    offset_x: Option<f64>,
    offset_y: Option<f64>,
    button: Option<PointerButton>,
    duration: Option<f64>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
enum PointerButton {
    Primary,
    Auxiliary,
    Secondary,
    Back,
    Forward,
}

pub(crate) fn is_recorder_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) && !path.is_dir()
}

/// The flow's title, and a cue for each of its steps.
pub(crate) fn read(path: &Path) -> Result<(String, Vec<Cue>), Failure> {
    let size = path.metadata().map_err(|error| Failure::reading(path, error))?.len();
    let bad = |why: String| {
        let hint = "Export the flow again from the Recorder panel of Chrome's DevTools, as JSON.";
        Failure::usage("bad_flow", format!("{} is not a usable Recorder file: {why}", path.display()), hint)
    };
    if size > LARGEST_FILE {
        return Err(bad(format!("it is larger than {} MB", LARGEST_FILE >> 20)));
    }
    let text = decode_text(&std::fs::read(path).map_err(|error| Failure::reading(path, error))?);
    let (title, cues) = parse(&text).map_err(bad)?;
    Ok((if title.is_empty() { path.file_stem().unwrap_or_default().to_string_lossy().into() } else { title }, cues))
}

fn parse(text: &str) -> Result<(String, Vec<Cue>), String> {
    let file: File = serde_json::from_str(text).map_err(|error| error.to_string())?;
    if file.steps.is_empty() {
        return Err("it has no steps".into());
    }
    let numbered = |number: usize| move |why: String| format!("step {}: {why}", number + 1);
    let steps = file
        .steps
        .iter()
        .enumerate()
        .map(|(index, step)| Step::deserialize(step).map_err(|e| numbered(index)(e.to_string())));
    let steps = steps.collect::<Result<Vec<_>, _>>()?;
    let mut keys = Keys::default();
    let cue =
        |(index, step): (usize, &Step)| keys.cue(step, steps.get(index + 1), file.timeout).map_err(numbered(index));
    Ok((file.title, steps.iter().enumerate().map(cue).collect::<Result<_, _>>()?))
}

/// The format gives each key's going down and coming up. They become presses, with their modifiers.
#[derive(Default)]
struct Keys {
    held: Vec<String>,
    pressed: Vec<String>,
}

impl Keys {
    fn cue(&mut self, step: &Step, next: Option<&Step>, default_timeout: Option<u64>) -> Result<Cue, String> {
        if let Kind::CustomStep { name } = &step.kind {
            return Ok(Cue::Skipped(format!("The custom step \"{name}\", which only its own runner can do")));
        }
        let chain = |chain: &Chain| match chain {
            Chain::One(selector) => vec![selector.clone()],
            Chain::Many(selectors) => selectors.clone(),
        };
        let alternatives: Vec<_> = step.selectors.iter().map(chain).filter(|chain| !chain.is_empty()).collect();
        let aimed = matches!(step.kind, Kind::Click(_) | Kind::DoubleClick(_) | Kind::Hover {} | Kind::Change { .. });
        if alternatives.is_empty() && (aimed || matches!(step.kind, Kind::WaitForElement { .. })) {
            return Err("it has no selectors".into());
        }
        let Some(action) = self.action(step, &alternatives)? else { return Ok(Cue::Merged) };
        // The Recorder may put the navigation that Enter causes on the key's release.
        let release =
            next.filter(|next| matches!((&step.kind, &next.kind), (Kind::KeyDown { .. }, Kind::KeyUp { .. })));
        let asserted = step.asserted_events.iter().chain(release.iter().flat_map(|next| &next.asserted_events)).next();
        let targeted = aimed || (matches!(step.kind, Kind::Scroll { .. }) && !alternatives.is_empty());
        Ok(Cue::Scripted(Box::new(Scripted {
            action,
            target: targeted.then(|| Selector::Recorder { alternatives, frame: step.frame.clone() }),
            tab: step.target.clone().filter(|target| target != "main"),
            timeout: step.timeout.or(default_timeout).map(Duration::from_millis),
            navigates: asserted.is_some() && step.frame.is_empty(),
            destination: asserted.and_then(|Asserted::Navigation { url }| url.clone()).filter(|url| !url.is_empty()),
        })))
    }

    fn action(&mut self, step: &Step, selectors: &[Vec<String>]) -> Result<Option<Action>, String> {
        Ok(Some(match &step.kind {
            &Kind::SetViewport { width, height, device_scale_factor, is_mobile, has_touch } => {
                // Zero means the device's own scale.
                let scale = device_scale_factor.filter(|scale| *scale != 0.0).unwrap_or(1.0);
                let viewport =
                    Viewport { width, height, scale, mobile: is_mobile == Some(true), touch: has_touch == Some(true) };
                viewport.is_possible().then_some(Action::SetViewport { viewport }).ok_or(Viewport::LIMITS)?
            }
            Kind::Navigate { url } => Action::Navigate { url: url.clone() },
            Kind::Click(click) => self.click(click, 1),
            Kind::DoubleClick(click) => self.click(click, 2),
            Kind::Hover {} => Action::Hover,
            Kind::Change { value } => Action::Fill { value: Value::Text(value.clone()) },
            Kind::KeyDown { key } => return self.key_down(key),
            Kind::KeyUp { key } => return Ok(self.key_up(key)),
            Kind::Scroll { x, y } => Action::Scroll { x: x.unwrap_or(0.0), y: y.unwrap_or(0.0), relative: false },
            // The runner gives it the number of the step's own tab.
            Kind::Close {} => Action::ClosePage { page: 0 },
            &Kind::EmulateNetworkConditions { download, upload, latency } => {
                Action::EmulateNetwork { conditions: NetworkConditions { download, upload, latency_ms: latency } }
            }
            Kind::WaitForElement { operator, count, visible, attributes, properties } => Action::WaitFor {
                check: Check::Elements(ElementQuery {
                    selectors: selectors.to_vec(),
                    frame: step.frame.clone(),
                    operator: *operator,
                    count: count.unwrap_or(1),
                    visible: visible.unwrap_or(true),
                    attributes: attributes.clone(),
                    properties: properties.clone(),
                }),
            },
            Kind::WaitForExpression { expression } => {
                Action::WaitFor { check: Check::Expression { code: expression.clone(), frame: step.frame.clone() } }
            }
            Kind::CustomStep { .. } => return Ok(None),
        }))
    }

    fn click(&self, click: &Click, count: u32) -> Action {
        let button = match click.button.unwrap_or(PointerButton::Primary) {
            PointerButton::Primary => Button::Left,
            PointerButton::Auxiliary => Button::Middle,
            PointerButton::Secondary => Button::Right,
            PointerButton::Back => Button::Back,
            PointerButton::Forward => Button::Forward,
        };
        let offset = click.offset_x.zip(click.offset_y).map(|(x, y)| Point { x, y });
        Action::Click {
            button,
            count,
            modifiers: self.held.clone(),
            offset,
            hold_ms: click.duration.unwrap_or(0.0) as u64,
        }
    }

    fn key_down(&mut self, key: &str) -> Result<Option<Action>, String> {
        if let Some(modifier) = modifier(key) {
            self.held.retain(|held| held != modifier);
            self.held.push(modifier.into());
            return Ok(None);
        }
        let chord = [self.held.as_slice(), &[key.into()]].concat().join("+");
        Chord::parse(&chord).map_err(|error| error.to_string())?;
        self.pressed.push(key.to_lowercase());
        Ok(Some(Action::Press { key: chord }))
    }

    /// The Recorder folds a typed character's going down into a `change`, and leaves its coming up, which a page may
    /// be listening for.
    fn key_up(&mut self, key: &str) -> Option<Action> {
        self.held.retain(|held| Some(held.as_str()) != modifier(key));
        let pressed = self
            .pressed
            .iter()
            .position(|pressed| *pressed == key.to_lowercase())
            .map(|index| self.pressed.remove(index));
        (pressed.is_none() && modifier(key).is_none() && Chord::parse(key).is_ok())
            .then(|| Action::KeyUp { key: key.into() })
    }
}

fn modifier(key: &str) -> Option<&'static str> {
    MODIFIERS.into_iter().find(|modifier| matches!(key.strip_prefix(modifier), Some("" | "Left" | "Right")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn held_modifiers_join_the_keys_and_clicks_under_them() {
        let steps = r##"{"steps": [{"type": "keyDown", "key": "Control"}, {"type": "keyDown", "key": "a"},
            {"type": "keyUp", "key": "a"}, {"type": "click", "selectors": ["#a"]}, {"type": "keyUp", "key": "Control"},
            {"type": "keyDown", "key": "a"}]}"##;
        let action = |cue: &Cue| if let Cue::Scripted(step) = cue { Some(step.action.clone()) } else { None };
        let click = Action::Click {
            button: Button::Left,
            count: 1,
            modifiers: vec!["Control".into()],
            offset: None,
            hold_ms: 0,
        };
        let press = |key: &str| Some(Action::Press { key: key.into() });
        let actions: Vec<_> = parse(steps).unwrap().1.iter().map(action).collect();
        assert_eq!(actions, [None, press("Control+a"), None, Some(click), None, press("a")]);
    }

    #[test]
    fn a_mistake_is_named_with_its_step() {
        for (step, why) in [
            (r#"{"type": "swipe"}"#, "step 2: unknown variant `swipe`"),
            (r#"{"type": "navigate"}"#, "step 2: missing field `url`"),
            (r#"{"type": "click"}"#, "step 2: it has no selectors"),
            (r#"{"type": "keyDown", "key": "Bogus"}"#, "step 2: unknown key"),
        ] {
            let error = parse(&format!(r#"{{"steps": [{{"type": "close"}}, {step}]}}"#)).unwrap_err();
            assert!(error.starts_with(why), "{error}");
        }
    }
}
