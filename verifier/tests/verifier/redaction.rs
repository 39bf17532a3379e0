//! What a redaction takes out, what it refuses, and what it lets be.

use reenact_bundle_format::{Action, Diagnostic, Exit, Navigation, Node, Target};
use reenact_verifier::RedactionRequest;

use crate::support::{Lab, Scene, Unpacked, author, fill, request};

const NUMBER: &str = "078-05-1120";

/// A click that leaves the page.
fn leave(page: &[&str]) -> Scene {
    let mut scene = Scene::new(Action::click(), page);
    scene.step.effects.navigations.push(Navigation::default());
    scene
}

fn at(url: &str, mut scene: Scene) -> Scene {
    scene.step.url = url.into();
    scene
}

/// Opens a form, enters `value` as step 2 and submits it. The given steps follow, from step 4.
fn form(lab: &Lab, value: &str, later: Vec<Scene>) -> std::path::PathBuf {
    let mut entering = at("https://hr.example/admin/", Scene::new(fill(value), &["Form"]));
    entering.step.target.insert(Target::default()).fingerprint.element.name = "Field".into();
    let scenes = [leave(&["Start"]), entering, with_field(value, leave(&["Form"]))];
    lab.record("bundle.zip", scenes.into_iter().chain(later).collect())
}

fn with_field(value: &str, mut scene: Scene) -> Scene {
    scene.page.push(Node { role: "textbox".into(), name: "Field".into(), value: value.into(), ..Node::default() });
    scene
}

#[test]
fn a_step_goes_with_its_neighbours_views_of_the_same_pages_and_the_rest_still_verifies() {
    let lab = Lab::new();
    let path = form(&lab, NUMBER, vec![leave(&["Saved"])]);
    let redacted = lab.redact(&path, &request(&[2])).unwrap();
    let files = Unpacked::from(&redacted);
    assert!(!files.holds(NUMBER) && !files.0.contains_key("report.html"));
    assert_eq!([0, 1, 2, 3, 4].map(|n| files.holds(&format!("frame {n}"))), [true, false, false, true, false]);

    let bundle = lab.open(&redacted).unwrap();
    bundle.require_trusted().unwrap();
    assert_eq!(bundle.digest(), lab.open(&path).unwrap().digest());
    assert_eq!(bundle.records().map(|it| it.unwrap().step.is_some()).collect::<Vec<_>>(), [true, false, true, true]);
    assert_eq!(bundle.outline(&bundle.entries()[2]).unwrap(), None);
    assert_eq!(bundle.read(&bundle.report()).unwrap().unwrap(), b"<h1>Less</h1>");
    assert!(bundle.attestations()[0].to_string().starts_with("Redacted (step 2 withheld"));
}

#[test]
fn the_last_frame_is_kept_only_on_request_since_it_cannot_be_searched() {
    let lab = Lab::new();
    let request = RedactionRequest { keep_unsearched: true, ..request(&[2]) };
    assert!(Unpacked::from(&lab.redact(&form(&lab, NUMBER, vec![]), &request).unwrap()).holds("frame 3"));
}

#[test]
fn a_value_that_remains_in_any_form_names_the_step() {
    for (value, later) in [
        (NUMBER, leave(&["Saved 078-05-1120."])),
        (NUMBER, leave(&["ID078051120"])),
        (NUMBER, leave(&["078", "05", "1120"])),
        (NUMBER, Scene::new(fill(NUMBER), &[])),
        ("Zoë O'Neil", at("https://hr.example/?q=Zo%C3%AB+O%27Neil", leave(&[]))),
        ("Smith", leave(&["Welcome, SMITH."])),
        ("山田", leave(&["山田様"])),
        ("42", with_field("42", leave(&["Check your answers"]))),
        ("receipt 4711", Scene::new(Action::Upload { files: vec![Default::default()] }, &[])),
    ] {
        let lab = Lab::new();
        let error = lab.redact(&form(&lab, value, vec![leave(&["Saved"]), later]), &request(&[2])).unwrap_err();
        assert!(error.to_string().contains(&format!("step 5 still has {value:?}")), "{error}");
        assert_eq!(error.exit(), Exit::Failed);
        assert!(!lab.path("redacted-0.zip").exists());
    }
}

#[test]
fn common_words_and_short_numbers_do_not_block_a_redaction() {
    for value in ["admin", "42", "no", "Save", "click", "agent"] {
        let lab = Lab::new();
        let later = at("https://hr.example/admin/42/", leave(&["Saved", "Site administration", "42 users, no more"]));
        lab.redact(&form(&lab, value, vec![later]), &request(&[2])).unwrap_or_else(|error| panic!("{error}"));
    }
}

#[test]
fn the_state_of_a_checkbox_is_no_value() {
    let lab = Lab::new();
    let clicks = ["One", "Two", "Three"].map(|title| {
        let mut click = Scene::new(Action::click(), &[title]);
        click.step.effects.value = Some("unchecked".into());
        click
    });
    assert!(Unpacked::from(&lab.redact(&lab.record("b.zip", clicks.into()), &request(&[1])).unwrap()).holds("frame 3"));
}

#[test]
fn a_last_frame_that_must_still_show_the_value_names_its_step() {
    let lab = Lab::new();
    let path = lab.record("b.zip", vec![Scene::new(fill(NUMBER), &[]), with_field(NUMBER, Scene::new(fill("x"), &[]))]);
    assert!(lab.redact(&path, &request(&[1])).unwrap_err().to_string().contains("step 2 still has"));
}

#[test]
fn the_hint_gives_steps_that_will_do() {
    let lab = Lab::new();
    let later =
        vec![Scene::new(fill("Grace Hopper"), &[NUMBER]), leave(&["a"]), leave(&["Grace Hopper"]), leave(&["b"])];
    let path = form(&lab, NUMBER, later);
    let hint = lab.redact(&path, &request(&[2])).unwrap_err().hint();
    assert!(hint.contains(": --step 2 --step 3 --step 4 --step 5 --step 6."), "{hint}");
    let files = Unpacked::from(&lab.redact(&path, &request(&[2, 3, 4, 5, 6])).unwrap());
    assert!(!files.holds(NUMBER) && !files.holds("Hopper"));
}

#[test]
fn a_value_in_the_manifest_a_sign_off_or_the_reason_is_refused_unless_allowed() {
    let lab = Lab::new();
    let path = form(&lab, "test", vec![]);
    lab.open(&path).unwrap().countersign("Saw test", &author("ada", &lab.key), &path).unwrap();
    let request = RedactionRequest { reason: "Hides test".into(), ..request(&[2]) };
    let message = lab.redact(&path, &request).unwrap_err().to_string();
    assert!(["the manifest", "attestation 1", "the reason"].iter().all(|place| message.contains(place)), "{message}");
    lab.redact(&path, &RedactionRequest { allowed: vec!["test".into()], ..request }).unwrap();
}

#[test]
fn an_identifier_from_a_withheld_page_may_not_linger_in_a_neighbours_details() {
    let lab = Lab::new();
    let next = at(&format!("https://hr.example/people/{NUMBER}"), leave(&["Record", NUMBER]));
    let path = lab.record("b.zip", vec![leave(&["Start"]), next]);
    assert!(lab.redact(&path, &request(&[1])).unwrap_err().to_string().contains("step 2 still has"));
}

#[test]
fn page_text_that_other_pages_show_too_is_pointed_out_and_refused_if_named() {
    let lab = Lab::new();
    let pages = ["One", "Two", "Three"].map(|title| leave(&[title, "Ask help@hr.example"]));
    let path = lab.record("b.zip", pages.into());
    let plan = lab.open(&path).unwrap().plan_redaction(&request(&[1])).unwrap();
    assert!(plan.notices[0].contains("\"help@hr.example\", is also on the page of step 3"), "{:?}", plan.notices);
    let named = RedactionRequest { texts: vec!["help@hr.example".into()], ..request(&[1]) };
    assert!(lab.redact(&path, &named).unwrap_err().to_string().contains("step 3 still has"));
}

#[test]
fn a_withheld_page_is_withheld_wherever_it_comes_back() {
    let lab = Lab::new();
    let path = lab.record("b.zip", ["Salaries", "Two", "Three", "Salaries"].map(|text| leave(&[text])).into());
    let files = Unpacked::from(&lab.redact(&path, &request(&[1])).unwrap());
    assert!(!files.holds("Salaries") && !files.holds("frame 3") && files.holds("frame 2"));
}

#[test]
fn a_second_redaction_takes_the_first_ones_report() {
    let lab = Lab::new();
    let first = lab.redact(&lab.bundle(), &request(&[2])).unwrap();
    assert_eq!(lab.redact(&first, &request(&[2])).unwrap_err().exit(), Exit::Usage);
    let second = lab.redact(&first, &request(&[3])).unwrap();
    assert_eq!(lab.open(&second).unwrap().report(), "attestations/002/report.html");
    let files = Unpacked::from(&second);
    assert!(!files.0.contains_key("attestations/001/report.html") && !files.holds("receipt 4711"));
}

#[test]
fn a_step_that_does_not_exist_is_bad_usage() {
    let lab = Lab::new();
    for step in [0, 4] {
        assert_eq!(lab.redact(&lab.bundle(), &request(&[step])).unwrap_err().exit(), Exit::Usage);
    }
}
