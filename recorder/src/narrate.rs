//! Steps in plain words.

use reenact_bundle_format::{Action, Button, Check, Fingerprint, Outcome, Step, Value, shorten};

fn quoted(text: &str) -> String {
    format!("\"{}\"", shorten(text, 80))
}

/// `"Save"`, or where a name alone would not tell it from others, `"Delete" in "Crate 12"`.
pub fn describe_element(fingerprint: &Fingerprint) -> String {
    let element = &fingerprint.element;
    let words = [&element.name, &element.label, &element.text].into_iter().find(|words| !words.is_empty());
    let kind = if element.role.is_empty() { &element.tag } else { &element.role };
    let named = words.map_or_else(|| format!("the {kind}"), |words| quoted(words.trim_end_matches([':', '*', ' '])));
    let alike = words.is_none() || fingerprint.look_alikes.iter().any(|other| other.name == element.name);
    match element.context.row.iter().find(|text| Some(*text) != words) {
        Some(key) if alike => format!("{named} in {}", quoted(key)),
        _ => named,
    }
}

/// Completes "waited until ...".
pub fn describe_check(check: &Check) -> String {
    match check {
        Check::NetworkIdle => "the network is idle".into(),
        Check::TextVisible { text } => format!("{} is visible", quoted(text)),
        Check::TextHidden { text } => format!("{} is not visible", quoted(text)),
        Check::SelectorVisible { selector } => format!("{selector} is visible"),
        Check::SelectorHidden { selector } => format!("{selector} is not visible"),
        Check::UrlContains { text } => format!("the address contains {}", quoted(text)),
        Check::TitleContains { text } => format!("the title contains {}", quoted(text)),
        Check::ValueEquals { selector, value } => format!("{selector} holds {}", quoted(value)),
        Check::Checked { selector, checked } => format!("{selector} is {}checked", if *checked { "" } else { "not " }),
        Check::Expression { code, .. } => format!("{} is true", quoted(code)),
        Check::Elements(query) => {
            let selector = query.selectors.first().map(|chain| chain.join(" >> ")).unwrap_or_default();
            format!("{selector} is {}", if query.visible { "there" } else { "gone" })
        }
    }
}

fn describe_value(value: &Value) -> String {
    match value {
        Value::Text(text) => quoted(text),
        Value::Secret { secret, .. } => format!("the secret \"{secret}\""),
    }
}

/// Narrates a step that is already free of secrets. `sought` stands in for a target that was never found.
pub fn narrate(step: &Step, sought: Option<&str>) -> String {
    let found = step.target.as_ref().map(|target| describe_element(&target.fingerprint));
    let target = found.or(sought.map(Into::into));
    let (verb, past, rest) = clause(step, target.as_deref());
    let sentence =
        if step.outcome == Outcome::Failed { format!("Could not {verb} {rest}") } else { format!("{past} {rest}") };
    sentence.trim().into()
}

fn clause(step: &Step, target: Option<&str>) -> (&'static str, &'static str, String) {
    let it = target.unwrap_or("the page").to_owned();
    let at = |preposition: &str| target.map(|target| format!(" {preposition} {target}")).unwrap_or_default();
    let list = |items: Vec<String>| items.join(", ");
    let toggled = step.effects.value.as_deref().filter(|_| is_checkable(step));
    match &step.action {
        Action::Navigate { url } => ("open", "Opened", shorten(url, 200)),
        Action::Back => ("go", "Went", "back".into()),
        Action::Forward => ("go", "Went", "forward".into()),
        Action::Reload => ("reload", "Reloaded", "the page".into()),
        Action::Click { button: Button::Right, .. } => ("right-click", "Right-clicked", it),
        Action::Click { count: 2.., .. } => ("double-click", "Double-clicked", it),
        Action::Click { .. } if toggled == Some("checked") => ("check", "Checked", it),
        Action::Click { .. } if toggled == Some("unchecked") => ("uncheck", "Unchecked", it),
        Action::Click { .. } => ("click", "Clicked", it),
        Action::Hover => ("hover", "Hovered", format!("over {it}")),
        Action::Fill { value: Value::Text(text) } if text.is_empty() => ("clear", "Cleared", it),
        Action::Fill { value } | Action::Type { value } => ("type", "Typed", describe_value(value) + &at("into")),
        Action::Press { key } => ("press", "Pressed", format!("{key}{}", at("in"))),
        Action::KeyDown { key } => ("hold", "Held", format!("down {key}")),
        Action::KeyUp { key } => ("release", "Released", key.clone()),
        Action::Select { labels } => {
            ("choose", "Chose", list(labels.iter().map(|label| quoted(label)).collect()) + &at("in"))
        }
        Action::Check { checked: true } => ("check", "Checked", it),
        Action::Check { checked: false } => ("uncheck", "Unchecked", it),
        Action::Drag { .. } => {
            let onto = step.drop_target.as_ref().map(|drop| format!(" to {}", describe_element(&drop.fingerprint)));
            ("drag", "Dragged", it + &onto.unwrap_or_default())
        }
        Action::Upload { files } => {
            ("upload", "Uploaded", list(files.iter().map(|file| quoted(&file.name)).collect()) + &at("through"))
        }
        Action::Scroll { x, y, relative } => {
            ("scroll", "Scrolled", format!("{it} {} {x}, {y}", if *relative { "by" } else { "to" }))
        }
        Action::SetViewport { viewport } => {
            ("set", "Set", format!("the viewport to {}x{}", viewport.width, viewport.height))
        }
        Action::EmulateNetwork { conditions } => {
            ("slow", "Slowed", format!("the network to {} ms a request", conditions.latency_ms))
        }
        Action::Dialog { accept: true, text: Some(text) } => {
            ("answer", "Answered", format!("the dialog with {}", describe_value(text)))
        }
        Action::Dialog { accept: true, .. } => ("accept", "Accepted", target.unwrap_or("the dialog").into()),
        Action::Dialog { accept: false, .. } => ("dismiss", "Dismissed", target.unwrap_or("the dialog").into()),
        Action::NewPage => ("open", "Opened", "a new tab".into()),
        Action::SwitchPage { page } => ("switch", "Switched", format!("to tab {page}")),
        Action::ClosePage { page } => ("close", "Closed", format!("tab {page}")),
        Action::Eval { code } => ("run", "Ran", format!("the script {}", quoted(code))),
        Action::WaitFor { check } => ("see", "Saw", format!("that {}", describe_check(check))),
        Action::Assert { checks } => (
            "confirm",
            "Confirmed",
            format!("that {}", checks.iter().map(describe_check).collect::<Vec<_>>().join(" and ")),
        ),
        Action::RestoreState { name } => ("restore", "Restored", format!("the saved state {}", quoted(name))),
        Action::Annotation { annotation } => ("note", "Noted", quoted(&annotation.text)),
        Action::Note { text } => ("note", "", text.clone()),
        Action::Gap { reason, .. } => ("go past a gap:", "Not captured:", reason.clone()),
        Action::Unknown => ("do", "Did", "something that this version does not know".into()),
    }
}

fn is_checkable(step: &Step) -> bool {
    let role = step.target.as_ref().map(|target| target.fingerprint.element.role.as_str());
    matches!(role, Some("checkbox" | "switch" | "menuitemcheckbox"))
}
