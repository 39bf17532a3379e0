use reenact_bundle_format::{Action, Actor, Diagnostic, Exit, Outcome, Step, Value};
use reenact_export::{ExportError, Secrets};
use reenact_verifier::{Bundle, Trust};

use crate::support::{Lab, Scene, fill, node};

impl Lab {
    fn playwright(&self, scenes: Vec<Scene>) -> Result<String, ExportError> {
        reenact_export::playwright(&self.open(&self.record("a.zip", scenes)), &self.path("test.js"))?;
        Ok(std::fs::read_to_string(self.path("test.js")).unwrap())
    }

    fn recorder(&self, scenes: Vec<Scene>, secrets: Secrets) -> Result<String, ExportError> {
        reenact_export::recorder(&self.open(&self.record("a.zip", scenes)), &self.path("flow.json"), secrets)?;
        Ok(std::fs::read_to_string(self.path("flow.json")).unwrap())
    }
}

fn password() -> Scene {
    Scene::button(
        Action::Fill { value: Value::Secret { secret: "db-password".into(), origin: String::new() } },
        "Password",
    )
}

#[test]
fn a_button_in_a_row_is_found_by_what_only_that_row_shows() {
    let row = |name: &str, y: f64| {
        [
            node(0, "row", "tr", "", [0.0, y, 60.0, 10.0]),
            node(1, "text", "", "Active", [0.0, y, 20.0, 10.0]),
            node(1, "text", "", name, [20.0, y, 20.0, 10.0]),
            node(1, "button", "button", "Delete", [40.0, y, 20.0, 10.0]),
        ]
    };
    let scene = Scene::on(Action::click(), [row("bobby", 0.0), row("bob", 10.0)].concat(), 7).with(|step| {
        step.target.as_mut().unwrap().fingerprint.element.context.row = vec!["Active".into(), "bob".into()];
    });
    let test = Lab::new().playwright(vec![scene]).unwrap();
    let expected = r#"page.getByRole('row').filter({ has: page.locator('text="bob"') }).getByRole('button', { name: 'Delete', exact: true }).click()"#;
    assert!(test.contains(expected), "{test}");
}

#[test]
fn page_text_cannot_become_code_in_a_test() {
    let text = "\\');\nfail();\u{2028}fail();\r//";
    let test =
        Lab::new().playwright(vec![Scene::button(fill(text), text).with(|step| step.narration = text.into())]).unwrap();
    assert!(test.contains(r".fill('\\\');\nfail();\u2028fail();\u{d}//')"), "{test}");
    assert!(!test.contains(['\u{2028}', '\r']) && !test.contains("\nfail"));
}

#[test]
fn a_test_takes_secrets_from_the_environment() {
    let url = "https://shop.example/in?key=[secret:api]".into();
    let test = Lab::new().playwright(vec![Scene::new(Action::Navigate { url }), password()]).unwrap();
    assert!(test.contains("goto('/in?key=' + encodeURIComponent(env('REENACT_SECRET_API')))"), "{test}");
    assert!(test.contains(".fill(env('REENACT_SECRET_DB_PASSWORD'))"), "{test}");
}

#[test]
fn a_recorder_file_holds_a_secrets_placeholder_only_if_asked() {
    let lab = Lab::new();
    assert!(lab.recorder(vec![password()], Secrets::Refuse).unwrap_err().to_string().starts_with("step 1 "));
    assert!(!lab.path("flow.json").exists());
    assert!(lab.recorder(vec![password()], Secrets::Placeholder).unwrap().contains("[secret:db-password]"));
}

#[test]
fn a_step_that_a_script_cannot_do_is_an_error_that_names_it() {
    let (lab, start) = (Lab::new(), || Scene::new(Action::Reload));
    let drag = Scene::button(Action::Drag { from: None, to: None }, "Card")
        .with(|step| step.narration = "Dragged Card".into());
    let error = lab.recorder(vec![start(), drag], Secrets::Refuse).unwrap_err();
    assert_eq!(error.to_string(), "step 2 (Dragged Card) cannot be exported: the Recorder format has no way to drag");
    let gap = Scene(Step::gap(Actor::Human, "crash", true), Vec::new());
    assert!(lab.playwright(vec![start(), gap]).unwrap_err().to_string().contains("step 2 (Not captured: crash)"));
    let redacted = lab.redact(&lab.record("b.zip", vec![start(), start()]), 2);
    let error = reenact_export::playwright(&lab.open(&redacted), &lab.path("test.js")).unwrap_err();
    assert!(error.to_string().ends_with("it was withheld"));
}

#[test]
fn a_step_that_failed_is_not_repeated() {
    let failed = Scene::button(Action::click(), "Delete").with(|step| step.outcome = Outcome::Failed);
    let test = Lab::new().playwright(vec![Scene::new(Action::Reload), failed]).unwrap();
    assert!(test.contains("// 2. Left out") && !test.contains("click("), "{test}");
}

#[test]
fn nothing_is_written_from_an_untrusted_bundle_or_over_the_bundle() {
    let lab = Lab::new();
    let path = lab.record("a.zip", vec![Scene::new(Action::Reload)]);
    let untrusted = Bundle::open(&path, &Trust::default()).unwrap();
    for export in [reenact_export::har, reenact_export::playwright, reenact_export::video] {
        assert_eq!(export(&untrusted, &lab.path("out")).unwrap_err().exit(), Exit::Untrusted);
        assert_eq!(export(&lab.open(&path), &path).unwrap_err().exit(), Exit::Usage);
    }
    assert!(!lab.path("out").exists());
}
