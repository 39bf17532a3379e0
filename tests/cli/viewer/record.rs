//! `record`: a person, in the viewer or in a real window, with no agent.

use serde_json::json;

use super::Waiting;
use super::person::{Person, eventually};
use crate::support::{Lab, Site, steps};

/// Starts `record` with no display, and opens the link that it gives.
fn record(lab: &Lab, site: &Site) -> (Waiting, Person) {
    let page = site.page("/", "<input aria-label=Password type=password>");
    let mut recording = Waiting::start(lab, &["record", &page, "--output", "hand.zip"]);
    let person = Person::at(recording.next_line().trim());
    person.reads("#status", "You have control");
    person.click_on_page("Password");
    person.write("tangerine-4471");
    // Orders are done in turn, so the answer to this one means that the keys have gone in.
    person.find("Password");
    (recording, person)
}

fn assert_sealed(lab: &Lab, recording: Waiting) {
    assert_eq!(recording.reply()["complete"], true);
    let steps = steps(&lab.path("hand.zip"));
    assert_eq!(json!([steps.len(), steps[1]["actor"]]), json!([2, "human"]));
    assert_eq!(steps[1]["narration"], r#"Typed the secret "password" into "Password""#);
    assert_eq!(std::fs::read_dir(lab.home().join("sessions")).unwrap().count(), 0);
}

fn without_display() -> Lab {
    Lab::new().with("DISPLAY", "").with("WAYLAND_DISPLAY", "").with("SSH_CONNECTION", "remote")
}

#[test]
fn record_with_no_display_uses_the_viewer_and_seals_on_finish() {
    let (lab, site) = (without_display(), Site::new());
    let (recording, person) = record(&lab, &site);
    person.click("#finish");
    assert_sealed(&lab, recording);
}

#[cfg(unix)]
#[test]
fn record_seals_on_ctrl_c_with_the_typing_that_was_pending() {
    let (lab, site) = (without_display(), Site::new());
    let (recording, _person) = record(&lab, &site);
    std::process::Command::new("kill").args(["-INT", &recording.child.id().to_string()]).status().unwrap();
    assert_sealed(&lab, recording);
}

#[test]
fn record_seals_when_the_viewer_is_closed() {
    let (lab, site) = (without_display(), Site::new());
    let (recording, person) = record(&lab, &site);
    drop(person);
    assert_sealed(&lab, recording);
}

#[test]
fn record_seals_when_its_terminal_is_killed() {
    let (lab, site) = (without_display(), Site::new());
    let (recording, _person) = record(&lab, &site);
    recording.kill();
    eventually("the bundle", || lab.path("hand.zip").exists().then_some(()));
    assert_eq!(steps(&lab.path("hand.zip"))[1]["narration"], r#"Typed the secret "password" into "Password""#);
}

#[test]
fn record_refuses_an_output_that_it_could_not_write_before_any_work_is_done() {
    let lab = without_display();
    std::fs::write(lab.path("file"), "").unwrap();
    lab.fails(&["record", "about:blank", "--output", "file/hand.zip"], 1, "unwritable");
}
