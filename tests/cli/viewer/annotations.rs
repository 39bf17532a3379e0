//! Notes, drawings, marks for the agent, and the agent's questions.

use serde_json::{Value, json};

use super::person::Person;
use super::{COUNTER, Waiting, open};
use crate::support::{steps, unzip};

#[test]
fn notes_and_drawings_reach_the_history_the_list_the_bundle_and_the_report() {
    let (lab, _site) = open(COUNTER);
    let person = Person::watching(&lab, &["--as", "Dana"]);
    let bundle = lab.record_with("noted", || {
        person.click("#note");
        person.write("Looks <right>\n");
        person.reads("#entries", "Noted \"Looks <right>\"");
        person.click("#tool-stroke");
        person.until("!drawing.hidden");
        // The drawing stays on the frame that it was begun on.
        lab.ok(&["navigate", "about:blank"]);
        person.drag_on_page(&[(100.0, 100.0), (150.0, 180.0), (300.0, 200.0)]);
        person.click("#tool-box");
        person.drag_on_page(&[(600.0, 400.0), (400.0, 300.0)]);
        person.write("Here\n");
        person.reads("#entries", "Drew on the page: \"Here\"");
        lab.ok(&["annotate", "From the agent"]);
    });
    let listed = lab.ok(&["annotations"])["annotations"].as_array().unwrap().clone();
    let told = |note: &Value| (note["text"].clone(), note["actor"].clone());
    assert_eq!(
        json!(listed.iter().map(told).collect::<Vec<_>>()),
        json!([["Looks <right>", "human"], ["Here", "human"], ["From the agent", "agent"]])
    );
    assert_eq!((&listed[1]["author"], &listed[1]["marks"][0]["shape"]), (&json!("Dana"), &json!("stroke")));
    let rect: [f64; 4] = serde_json::from_value(listed[1]["marks"][1]["rect"].clone()).unwrap();
    assert!(rect.iter().zip([400.0, 300.0, 200.0, 100.0]).all(|(got, wanted)| (got - wanted).abs() < 3.0), "{rect:?}");

    let (files, drawing) = (unzip(bundle.as_ref()), steps(bundle.as_ref()).remove(3));
    let frame = image::load_from_memory(&files[drawing["files"]["before"].as_str().unwrap()]).unwrap().into_rgb8();
    assert!(frame.get_pixel(900, 500)[0] < 20, "the frame is of the blue page");
    assert_eq!(drawing["author"], "Dana");
    assert!(String::from_utf8_lossy(&files["report.html"]).contains("From the agent"));
}

#[test]
fn a_marked_element_comes_first_in_the_next_snapshot_only() {
    let (lab, _site) = open(COUNTER);
    let person = Person::watching(&lab, &["--as", "Dana"]);
    person.click("#tool-element");
    person.until("!drawing.hidden");
    person.click_on_page("Remove");
    person.write("Use this one\n");
    person.reads("#entries", "Marked \"Remove\" for the agent");
    let first = lab.ok(&["snapshot"])["elements"][0].clone();
    assert_eq!(json!([first["name"], first["note"], first["marked_by"]]), json!(["Remove", "Use this one", "Dana"]));
    assert_eq!(lab.ok(&["click", first["ref"].as_str().unwrap()])["title"], "99");
    assert!(!lab.text(&["snapshot"]).contains("Use this one"));
}

#[test]
fn a_request_shows_its_prompt_and_returns_the_answer() {
    let (lab, _site) = open(COUNTER);
    let person = Person::watching(&lab, &["--as", "Dana"]);
    let asking = Waiting::start(&lab, &["annotation-request", "Is the price right?"]);
    person.reads("#question", "Is the price right?");
    person.click("#answer");
    person.write("Yes, or near\n");
    let reply = asking.reply();
    assert_eq!(json!([reply["answer"], reply["annotation"]["author"]]), json!(["Yes, or near", "Dana"]));

    lab.fails(&["--timeout", "50", "annotation-request", "Anyone?"], 1, "timeout");
    lab.ok(&["annotation-request", "And the tax?", "--no-wait"]);
    assert_eq!(lab.ok(&["annotations"])["unanswered"], json!(["And the tax?"]));
    person.reads("#question", "And the tax?");
    person.click("#answer");
    person.write("No\n");
    let after = reply["annotation"]["number"].to_string();
    assert_eq!(lab.ok(&["annotations", "--after", &after, "--wait"])["annotations"][0]["prompt"], "And the tax?");
}
