//! A person at the page through the viewer, and the bundles that come of it.

use serde_json::json;

use super::person::{Person, eventually};
use super::{COUNTER, Waiting, narrations, open, title};
use crate::support::{Lab, Site, steps, unzip};

#[test]
fn a_takeover_holds_the_agent_and_tells_it_what_the_person_did() {
    let (lab, _site) = open(COUNTER);
    let stale = lab.find("Remove");
    let person = Person::in_control(&lab);
    let held = Waiting::start(&lab, &["click", &stale]);
    assert!(held.why.contains("Dana has control"), "{}", held.why);
    person.click_on_page("Add");
    // These go to the site, where the first presses the button again.
    ["Space", "ArrowRight", "Escape", "r"].iter().for_each(|key| person.press(key));
    eventually("two clicks", || (title(&lab) == "2").then_some(()));
    assert_eq!(person.eval("refs.ariaPressed"), "false");
    person.click("#release");

    let reply = held.reply();
    assert_eq!(reply["error"]["code"], "stale_ref");
    let news = reply["notices"].to_string();
    assert!(news.contains("Dana had control") && news.contains(r#"Clicked \"Add\""#), "{news}");
    let fresh = news.split("\\n").find(|line| line.contains("button \\\"Remove")).unwrap().split(' ').next().unwrap();
    assert_eq!(lab.ok(&["click", fresh])["title"], "99");
}

/// Records a hard page as a person would do it, checks that it passes and replays, and gives the person's steps.
fn through_the_viewer(case: &str, act: impl FnOnce(&Lab, &Person)) -> Vec<String> {
    in_lab(&Lab::new(), case, act)
}

fn in_lab(lab: &Lab, case: &str, act: impl FnOnce(&Lab, &Person)) -> Vec<String> {
    let site = Site::new();
    let bundle = lab.record_with(case, || {
        lab.ok(&["navigate", &site.url(&format!("/cases/{case}/"))]);
        let person = Person::in_control(lab);
        act(lab, &person);
        eventually("the page passes", || (title(lab) == "PASS").then_some(()));
        person.click("#release");
        person.reads("#status", "Agent has control");
    });
    lab.ok(&["-s", "again", "replay", &bundle]);
    lab.ok(&["-s", "again", "assert", "--checks", r#"[{"kind": "title_contains", "text": "PASS"}]"#]);
    narrations(lab, "human")
}

#[test]
fn a_form_with_a_correction_and_a_drop_down_becomes_steps_that_replay() {
    let done = through_the_viewer("controlled-form", |_, person| {
        person.click_on_page("Quantity");
        ["Control+a", "1", "3", "Backspace", "2"].iter().for_each(|key| person.press(key));
        person.click_on_page("Paper size");
        person.reads("#widget", "Large");
        person.write("l\n");
        person.click_on_page("Gift wrap");
        person.click_on_page("Place order");
    });
    let wanted = [
        r#"Typed "12" into "Quantity""#,
        r#"Chose "Large" in "Paper size""#,
        r#"Checked "Gift wrap""#,
        r#"Clicked "Place order""#,
    ];
    assert_eq!(done, wanted);
}

#[test]
fn a_dialog_is_answered_in_the_viewer() {
    through_the_viewer("dialog-confirm", |_, person| {
        person.click_on_page("Empty basket");
        person.click("#accept");
    });
}

#[test]
fn a_file_chooser_takes_a_file_from_the_viewers_machine() {
    let done = through_the_viewer("upload-hidden-input", |lab, person| {
        std::fs::write(lab.path("receipt.txt"), "two lamps").unwrap();
        person.click_on_page("Attach receipt");
        person.reads("#chooser", "Choose");
        let input = person.send("Runtime.evaluate", json!({ "expression": "files" }))["result"]["objectId"].clone();
        person.send("DOM.setFileInputFiles", json!({ "objectId": input, "files": [lab.path("receipt.txt")] }));
    });
    assert_eq!(done, [r#"Uploaded "receipt.txt" through "Attach receipt""#]);
}

#[test]
fn composed_text_goes_to_the_site() {
    through_the_viewer("ime-composition", |_, person| {
        person.click_on_page("Station");
        person.send("Input.imeSetComposition", json!({ "text": "やまかわ", "selectionStart": 4, "selectionEnd": 4 }));
        person.send("Input.insertText", json!({ "text": "山川" }));
        person.press("Enter");
    });
}

#[test]
fn a_popup_is_shown_while_it_is_open() {
    through_the_viewer("popup-roundtrip", |_, person| {
        for (name, tabs) in [("Link account", 1), ("Allow access", 2), ("Finish setup", 1)] {
            person.until(&format!("tabs.children.length === {tabs}"));
            person.click_on_page(name);
        }
    });
}

#[test]
fn a_drag_goes_to_the_site() {
    through_the_viewer("drag-html5", |_, person| {
        let [from, to] = ["Paint fence", "Done"].map(|name| person.find(name));
        let along = |step: u8| f64::from(step.min(8)) / 8.0;
        let path = (0..11).map(along).map(|part| (from.0 + (to.0 - from.0) * part, from.1 + (to.1 - from.1) * part));
        person.drag_on_page(&path.collect::<Vec<_>>());
    });
}

#[test]
fn typing_and_clicks_reach_frames_shadow_roots_and_editors() {
    for (case, field, text, button) in [
        ("iframe-cross-origin", "Voucher code", "MAPLE7", "Redeem"),
        ("shadow-open-nested", "Shelf name", "Attic", "Add shelf"),
        ("contenteditable-model", "Message", "see you at noon", "Send"),
    ] {
        let done = through_the_viewer(case, |_, person| {
            person.click_on_page(field);
            person.write(text);
            person.click_on_page(button);
        });
        assert_eq!(done, [format!("Typed {text:?} into {field:?}"), format!("Clicked {button:?}")]);
    }
}

#[test]
fn a_click_reaches_a_closed_shadow_root() {
    let done = through_the_viewer("shadow-closed", |_, person| person.click_on_page("Publish note"));
    assert_eq!(done, [r#"Clicked "Publish note""#]);
}

#[test]
fn a_click_on_a_page_that_wakes_late_replays() {
    let done = through_the_viewer("wait-hydration", |lab, person| {
        eventually("the page wakes", || (!lab.text(&["snapshot"]).contains("busy")).then_some(()));
        person.click_on_page("Start timer");
    });
    assert_eq!(done, [r#"Clicked "Start timer""#]);
}

#[test]
fn the_hover_that_opened_a_menu_is_a_step() {
    let done = through_the_viewer("hover-menu", |_, person| {
        person.move_to(person.in_window(person.find("Reports")));
        person.click_on_page("Monthly totals");
    });
    assert_eq!(done, [r#"Hovered over "Reports""#, r#"Clicked "Monthly totals""#]);
}

#[test]
fn a_password_that_the_page_spreads_is_in_no_file_and_replays_by_name() {
    let lab = Lab::new().with("REENACT_SECRET_PASSWORD", "canary Zq7&plum/42");
    let done = in_lab(&lab, "secret-spread", |_, person| {
        person.click_on_page("Password");
        person.write("canary Zq7&plum/42");
        person.click_on_page("Show characters");
        person.click_on_page("Sign in");
    });
    assert_eq!(done[0], r#"Typed the secret "password" into "Password""#);
    for bytes in unzip(&lab.path("secret-spread.zip")).values().chain([&lab.text(&["timeline"]).into_bytes()]) {
        assert!(!String::from_utf8_lossy(bytes).contains("Zq7"));
    }
}

#[test]
fn paste_the_wheel_a_picker_and_the_address_bar_reach_the_site() {
    let page = "<body style='height: 3000px' onscroll='document.title = `scrolled`'>
        <input aria-label=City oninput='document.title = value'>
        <input aria-label=Day type=date value=2027-01-01 onchange='document.title = value'>";
    let (lab, site) = open(page);
    let person = Person::in_control(&lab);
    let titled = |wanted: &str| eventually(wanted, || (title(&lab) == wanted).then_some(()));
    person.click("#note");
    person.write("Zürich");
    ["Control+a", "Control+x"].iter().for_each(|key| person.press(key));
    person.click_on_page("City");
    person.press("Control+v");
    titled("Zürich");

    person.click_on_page("Day");
    person.until("widget.querySelector('input:focus')");
    person.press("ArrowUp");
    person.click("#widget button");
    titled("2027-02-01");

    let (x, y) = person.in_window((600.0, 400.0));
    person
        .send("Input.dispatchMouseEvent", json!({ "type": "mouseWheel", "x": x, "y": y, "deltaX": 0, "deltaY": 400 }));
    titled("scrolled");

    person.click("#address");
    person.write(&format!("{}\n", site.page("/next", "<title>next</title>")));
    titled("next");
    person.click("#back");
    person.reads("#entries", "Went back");
    person.click("#address");
    person.write(&format!("file://{}\n", lab.path("").display()));
    person.reads("#message", "only http and https");
}

#[test]
fn sensitive_mode_shows_and_keeps_nothing_and_leaves_a_gap() {
    let page = "<title>form</title><body style='background: #00f'><input aria-label=Diagnosis id=d>
        <button onclick='fetch(`/save?${d.value}`); console.log(d.value); document.title = d.value;
            document.body.style.background = `#f00`'>Save</button>
        <button onclick='d.value = ``; document.title = `form`; document.body.style.background = `#0f0`'>Clear</button>";
    let (lab, _site) = open(page);
    let (person, other) = (Person::in_control(&lab), Person::watching(&lab, &[]));
    let [field, save, clear] = ["Diagnosis", "Save", "Clear"].map(|name| person.find(name));
    let bundle = lab.record_with("private", || {
        person.click("#sensitive");
        other.reads("#curtain", "Dana is in sensitive mode");
        person.drag_on_page(&[field]);
        person.write("measles");
        person.drag_on_page(&[save]);
        person.sees((900.0, 500.0), [255, 0, 0]);
        person.reads("#tabs", "measles");
        other.sees((900.0, 500.0), [0, 0, 255]);
        assert_eq!(other.eval("document.documentElement.outerHTML.includes('measles')"), false);
        lab.fails(&["release-control"], 1, "sensitive");
        let looking = Waiting::start(&lab, &["snapshot"]);
        person.drag_on_page(&[clear]);
        person.click("#sensitive");
        assert_eq!(looking.reply()["title"], "form");
        other.sees((900.0, 500.0), [0, 255, 0]);
        other.reads("#entries .gap", "sensitive mode");
        lab.ok(&["release-control"]);
        lab.ok(&["press", "Shift"]);
    });
    let gap = &steps(bundle.as_ref())[1];
    assert_eq!(json!([gap["action"]["kind"], gap["action"]["acted"], gap["author"]]), json!(["gap", true, "Dana"]));
    let told = ["timeline", "network", "console"].map(|command| lab.text(&[command]).into_bytes());
    for bytes in unzip(bundle.as_ref()).values().chain(&told) {
        assert!(!String::from_utf8_lossy(bytes).contains("measles"));
    }
}

#[test]
fn a_connected_program_hears_nothing_of_sensitive_mode_and_carries_on_after_it() {
    let page = "<title>form</title><input aria-label=Diagnosis id=d>
        <button onclick='console.log(d.value); fetch(`/save?${d.value}`); location = `/result?${d.value}`'>Save</button>";
    let (lab, site) = open(page);
    site.page("/result", "<title>result</title><script>console.log(location.search)</script><a href=/end>Leave</a>");
    let end = site.page("/end", "<title>end</title><button onclick='document.title = `done`'>Finish</button>");
    let client = r"const { writeFileSync } = await import('node:fs');
        const { page, context } = await playwright();
        const heard = [];
        page.on('console', (line) => heard.push(line.text()));
        for (const event of ['request', 'response', 'framenavigated']) page.on(event, (it) => heard.push(it.url()));
        await context.route('**', (route) => (heard.push(route.request().url()), route.continue()));
        writeFileSync(`${folder}/listening`, '');
        await page.waitForURL(args[0], { timeout: 0 });
        await page.click('button');
        assert.equal(await page.title(), 'done');
        assert.doesNotMatch(heard.join(), /measles|result/);";
    std::thread::scope(|scope| {
        scope.spawn(|| lab.node(&[&end], client));
        eventually("the client listens", || lab.path("listening").exists().then_some(()));
        let person = Person::in_control(&lab);
        let [field, save] = ["Diagnosis", "Save"].map(|name| person.find(name));
        person.click("#sensitive");
        person.until("sensitive.ariaPressed === 'true'");
        person.drag_on_page(&[field]);
        person.write("measles");
        person.drag_on_page(&[save]);
        person.reads("#tabs", "result");
        person.drag_on_page(&[(20.0, 16.0)]);
        person.reads("#tabs", "end");
        person.click("#release");
        person.reads("#status", "Agent has control");
    });
}
