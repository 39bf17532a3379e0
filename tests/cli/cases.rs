//! The hard pages of `fixtures/cases`, driven by refs with no sleep and no script, and then replayed.

use serde_json::Value;

use crate::support::{Lab, Site, repository};

/// Does the steps of a case on the open page.
pub fn drive(lab: &Lab, case: &str) {
    let folder = repository("fixtures/cases").join(case);
    let description: Value = serde_json::from_slice(&std::fs::read(folder.join("case.json")).unwrap()).unwrap();
    for step in description["steps"].as_array().unwrap() {
        let [action, name, text, onto] =
            ["action", "name", "text", "to_name"].map(|field| step[field].as_str().unwrap_or_default());
        let refs = lab.find_all(&[name, if onto.is_empty() { name } else { onto }]);
        let file = folder.join(text);
        let done = lab.ok(&match action {
            "click" | "hover" => vec![action, &refs[0]],
            "type" => vec!["fill", &refs[0], text],
            "press" => vec!["press", text],
            "select_option" => vec!["select-option", &refs[0], text],
            "set_checked" => vec!["check", &refs[0]],
            "drag" => vec!["drag", &refs[0], &refs[1]],
            "upload_file" => vec!["upload-file", &refs[0], file.to_str().unwrap()],
            other => panic!("unknown action {other}"),
        });
        if let Some(answer) = step["dialog"].as_str() {
            assert!(done["dialog"]["message"].is_string(), "{done}");
            lab.ok(&["dialog", answer]);
        }
    }
}

fn passes_and_replays(case: &str) {
    let (lab, site) = (Lab::new().with("REENACT_SECRET_PASSWORD", "canary Zq7&plum/42"), Site::new());
    let bundle = lab.record_with("case", || {
        lab.ok(&["navigate", &site.url(&format!("/cases/{case}/"))]);
        drive(&lab, case);
    });
    assert_eq!(lab.eval("document.title"), "PASS");

    let elsewhere = Site::new();
    lab.ok(&["navigate", "about:blank"]);
    let replayed = lab.ok(&["--session", "default", "replay", &bundle, "--base-url", &elsewhere.url("")]);
    assert_eq!(replayed["runs"][0]["status"], "passed", "{replayed}");
    assert_eq!(lab.eval("document.title + ' ' + location.port"), format!("PASS {}", elsewhere.port));
}

macro_rules! cases {
    ($($name:ident)*) => {
        $(#[test]
        fn $name() {
            passes_and_replays(&stringify!($name).replace('_', "-"));
        })*
    };
}

cases! {
    contenteditable_model controlled_form dialog_confirm drag_html5 hover_menu iframe_cross_origin ime_composition
    popup_roundtrip secret_spread shadow_closed shadow_open_nested upload_hidden_input wait_hydration
}
