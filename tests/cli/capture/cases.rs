//! The hard pages of `fixtures/cases`, done by hand.

use serde_json::Value;

use super::person::Person;
use crate::support::{Site, repository};

fn by_hand(case: &str, expected: &[&str]) {
    let person = Person::at(Site::new(), &format!("/cases/{case}/"));
    let folder = repository("fixtures/cases").join(case);
    let description: Value = serde_json::from_slice(&std::fs::read(folder.join("case.json")).unwrap()).unwrap();
    for step in description["steps"].as_array().unwrap() {
        let [action, name, selector, text] =
            ["action", "name", "selector", "text"].map(|field| step[field].as_str().unwrap_or_default());
        match action {
            "click" => person.click(selector),
            "hover" => drop(person.hover(selector)),
            "type" => person.fill(selector, text),
            "press" => person.press(text),
            "select_option" => {
                person.click(&format!("text={name}"));
                person.types(text);
            }
            "set_checked" => person.click("#skin"),
            "drag" => person.drag(selector, text),
            "upload_file" => {
                person.click(&format!("text={name}"));
                person.choose_file(&format!("document.querySelector('{selector}')"), &folder.join(text));
            }
            other => panic!("unknown action {other}"),
        }
        if step["dialog"] == "accept" {
            person.answer(true, "");
        }
    }
    for step in person.passed_by(expected) {
        assert_eq!((&step["actor"], &step["author"]), (&"human".into(), &"Dana".into()));
    }
}

macro_rules! cases {
    ($($name:ident: $steps:expr,)*) => {
        $(#[test]
        fn $name() {
            by_hand(&stringify!($name).replace('_', "-"), &$steps);
        })*
    };
}

cases! {
    contenteditable_model: [r#"Typed "see you at noon" into "Message""#, r#"Clicked "Send""#],
    controlled_form: [
        r#"Typed "12" into "Quantity""#, r#"Chose "Large" in "Paper size""#, r#"Checked "Gift wrap""#,
        r#"Clicked "Place order""#,
    ],
    dialog_confirm: [r#"Clicked "Empty basket""#, r#"Accepted the dialog "Take everything out of the basket?""#],
    drag_html5: [r#"Dragged "Paint fence" to "Done""#],
    hover_menu: [r#"Hovered over "Reports""#, r#"Clicked "Monthly totals""#],
    iframe_cross_origin: [r#"Typed "MAPLE7" into "Voucher code""#, r#"Clicked "Redeem""#],
    ime_composition: [r#"Typed "山川" into "Station""#, r#"Pressed Enter in "Station""#],
    popup_roundtrip: [r#"Clicked "Link account""#, r#"Clicked "Allow access""#, r#"Clicked "Finish setup""#],
    secret_spread: [
        r#"Typed the secret "password" into "Password""#, r#"Clicked "Show characters""#, r#"Clicked "Sign in""#,
    ],
    shadow_closed: [r#"Clicked "Publish note""#],
    shadow_open_nested: [r#"Typed "Attic" into "Shelf name""#, r#"Clicked "Add shelf""#],
    upload_hidden_input: [r#"Uploaded "receipt.txt" through "Attach receipt""#],
    wait_hydration: [r#"Clicked "Start timer""#],
}
