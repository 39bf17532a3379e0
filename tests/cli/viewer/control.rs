//! Watching, pausing, stepping and aborting, and the history.

use super::person::{Person, link};
use super::{COUNTER, Waiting, narrations, open, title};
use crate::support::steps;

#[test]
fn the_keys_pause_step_abort_and_resume_the_agent() {
    let (lab, _site) = open(COUNTER);
    let person = Person::watching(&lab, &[]);
    person.press("Space");
    person.reads("#status", "Paused");
    let [first, second, third] =
        ["Add", "Remove", "Add"].map(|name| Waiting::start(&lab, &["click", &format!("text={name}")]));
    assert!(first.why.contains("paused"), "{}", first.why);
    person.reads("#pending", "Click text=Remove");
    assert_eq!(title(&lab), "0");

    person.press("ArrowRight");
    assert_eq!(first.reply()["title"], "1");
    person.press("Escape");
    assert_eq!(second.reply()["error"]["code"], "aborted");
    person.reads("#entries .failed", "Aborted: click text=Remove");
    assert_eq!(title(&lab), "1");

    person.press("Space");
    assert_eq!(third.reply()["title"], "2");
    person.reads("#status", "Agent has control");
}

#[test]
fn a_held_command_whose_caller_has_gone_never_fires() {
    let (lab, _site) = open(COUNTER);
    let person = Person::watching(&lab, &[]);
    lab.ok(&["pause"]);
    Waiting::start(&lab, &["click", "text=Remove"]).kill();
    let kept = Waiting::start(&lab, &["click", "text=Add"]);
    person.until("pending.children.length === 1 && pending.innerText.includes('Add')");
    person.click("#resume");
    assert_eq!(kept.reply()["title"], "1");
}

#[test]
fn an_abort_with_nothing_waiting_refuses_only_the_next_action() {
    let (lab, _site) = open(COUNTER);
    lab.ok(&["abort"]);
    lab.fails(&["click", "text=Remove"], 1, "aborted");
    assert_eq!(lab.ok(&["click", "text=Add"])["title"], "1");
}

#[test]
fn an_action_that_is_still_looking_for_its_target_yields_to_an_abort_or_a_takeover() {
    let (lab, _site) = open(COUNTER);
    let person = Person::watching(&lab, &[]);
    for (button, code) in [("#abort", "aborted"), ("#take", "taken_over")] {
        std::thread::scope(|scope| {
            scope.spawn(|| lab.fails(&["--timeout", "120000", "click", "#later"], 1, code));
            person.reads("#pending .running", "Click #later");
            person.click(button);
        });
    }
}

#[test]
fn the_page_shows_the_frame_the_goal_the_target_and_the_refs() {
    let (lab, site) = open(COUNTER);
    let person = Person::watching(&lab, &[]);
    person.sees((900.0, 500.0), [0, 0, 255]);
    lab.ok(&["goal", "Add <b>one</b>"]);
    person.reads("#goal", "Add <b>one</b>");
    assert_eq!(person.eval("address.value"), site.url("/"));
    assert_eq!(
        person.eval("(b => document.elementFromPoint(b.right - 2, b.bottom - 2).id)(live.getBoundingClientRect())"),
        "live"
    );

    let add = lab.find("Add");
    person.press("r");
    person.until(&format!("boxes.textContent.includes('{add}')"));
    person.press("r");
    person.until("boxes.children.length === 0");
    lab.ok(&["click", &add]);
    person.until("ring.getAttribute('width') > 20 && cursor.style.translate");
    lab.ok(&["new-page"]);
    person.until("tabs.children.length === 2");
    person.sees((900.0, 500.0), [255, 255, 255]);
}

#[test]
fn a_recording_starts_and_stops_in_the_viewer() {
    let (lab, _site) = open(COUNTER);
    let person = Person::watching(&lab, &[]);
    person.click("#record-start");
    person.reads("#recording", "Recording");
    lab.ok(&["click", "text=Add"]);
    person.click("#record-stop");
    person.reads("#message", "Sealed 2 steps");
    let path = lab.ok(&["recordings"])["recordings"][0]["path"].as_str().unwrap().to_owned();
    assert_eq!(steps(path.as_ref())[1]["narration"], "Clicked \"Add\"");
}

#[test]
fn the_history_and_its_frames_outlive_the_daemon() {
    let (lab, _site) = open(COUNTER);
    lab.record("flow", &[&["click", "text=Add"]]);
    lab.ok(&["daemon", "stop"]);
    assert_eq!(narrations(&lab, "agent")[1], "Clicked \"Add\"");
    let person = Person::at(&link(&lab, &["--history"]));
    person.reads("#review", "Clicked \"Add\"");
    person.until("still.querySelector('image')");
    person.click("#to-live");
    person.hover("#entry-2");
    person.until("!preview.hidden && preview.querySelector('image')");
    assert!(lab.ok(&["daemon", "health"])["browser_pid"].is_null());
}

#[test]
fn a_secret_that_the_page_shows_is_painted_over_in_the_live_frame() {
    let page = "<input type=password id=p oninput='echo.textContent = p.value; document.title = p.value'>
        <p id=echo style='position: fixed; top: 200px; margin: 0; font: 60px monospace; background: #f00'></p>";
    let (lab, _site) = open(page);
    let person = Person::watching(&lab, &[]);
    lab.ok(&["fill", "#p", "tangerine-4471"]);
    person.reads("#entries", "the secret \"password\"");
    for x in [30.0, 200.0, 450.0] {
        person.sees((x, 235.0), [40, 40, 40]);
    }
    assert_eq!(person.eval("document.documentElement.outerHTML.includes('tangerine')"), false);
}

#[test]
fn a_viewer_that_draws_nothing_is_sent_no_more_frames_and_holds_up_no_action() {
    let (lab, _site) =
        open(&format!("{COUNTER}<p id=clock></p><script>setInterval(() => clock.append('.'), 30)</script>"));
    let person = Person::watching(&lab, &[]);
    person.eval(
        "window.sent = 0;
        const socket = new WebSocket(`ws://${location.host}/socket`, sessionStorage.pass);
        socket.onmessage = ({data}) => sent += data instanceof Blob; 0",
    );
    person.until("sent === 2");
    (0..5).for_each(|_| drop(lab.ok(&["--no-narration-delay", "click", "text=Add"])));
    person.until("entries.children.length === 6");
    assert_eq!(person.eval("sent"), 2);
}
