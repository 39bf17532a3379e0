//! Console calls and uncaught exceptions, as lines of text.

use reenact_bundle_format::{ConsoleLine, Timestamp};
use serde_json::Value;

use crate::events::text;

pub(super) fn line(method: &str, params: &Value) -> Option<ConsoleLine> {
    let (level, line) = match method {
        "Runtime.consoleAPICalled" => {
            let level = match text(&params["type"]) {
                "assert" => "error",
                level @ ("info" | "warning" | "error" | "debug") => level,
                _ => "log",
            };
            (level, params["args"].as_array()?.iter().map(argument).collect::<Vec<_>>().join(" "))
        }
        "Runtime.exceptionThrown" => {
            let details = &params["exceptionDetails"];
            ("error", format!("{} {}", text(&details["text"]), argument(&details["exception"])))
        }
        _ => return None,
    };
    Some(ConsoleLine { level: level.into(), text: super::clip(&line), at: Timestamp::now() })
}

fn argument(object: &Value) -> String {
    match (&object["value"], object["preview"]["properties"].as_array()) {
        (Value::String(string), _) => string.clone(),
        (Value::Null, Some(properties)) if object["subtype"] != "error" => {
            // Chromium shortens a long string in the middle, which would leave both ends of a secret unrecognised.
            let shown = |value| if text(value).contains('…') { "…" } else { text(value) };
            let fields: Vec<_> =
                properties.iter().map(|p| format!("{}: {}", text(&p["name"]), shown(&p["value"]))).collect();
            format!("{{{}}}", fields.join(", "))
        }
        (Value::Null, _) => [&object["description"], &object["subtype"], &object["type"]]
            .into_iter()
            .find_map(Value::as_str)
            .unwrap_or_default()
            .into(),
        (value, _) => value.to_string(),
    }
}
