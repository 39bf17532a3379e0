//! Driving a page from the command line.

use crate::support::{Lab, Site};

fn on(html: &str) -> (Lab, Site) {
    let (lab, site) = (Lab::new(), Site::new());
    lab.ok(&["navigate", &site.page("/", html)]);
    (lab, site)
}

#[test]
fn a_stale_ref_is_an_error_and_never_another_element() {
    let (lab, _site) =
        on("<ul><li><b>Ann</b> <button onclick=\"document.title += 'x'; b.textContent = 'Bob'\">Delete</button></ul>
        <button id=go onclick=remove()>Go</button><script>b = document.querySelector('b')</script>");
    let old = lab.find("Go");
    let refs = lab.find_all(&["Go", "Delete"]);
    lab.fails(&["click", &old], 1, "stale_ref");
    lab.ok(&["click-ref", &refs[1]]);
    assert!(lab.fails(&["click", &refs[1]], 1, "stale_ref").contains("its row now shows something else"));
    assert_eq!(lab.eval("document.title"), "x");
    lab.eval("go.remove()");
    lab.fails(&["click", &refs[0]], 1, "stale_ref");
    lab.ok(&["reload"]);
    lab.fails(&["click", &refs[1]], 1, "stale_ref");
    lab.fails(&["click", "@e1"], 2, "bad_ref");
}

#[test]
fn a_selector_must_single_out_one_visible_element() {
    let (lab, _site) = on(
        "<button id=a onclick=\"document.title = id\">Save</button><button id=b>Save all</button><button hidden>Save</button>",
    );
    let message = lab.fails(&["click", "button"], 1, "ambiguous");
    assert!(message.contains("#a \"Save\"") && message.contains("#b \"Save all\""), "{message}");
    assert_eq!(lab.ok(&["click", "text=Save"])["title"], "a");
    assert_eq!(lab.ok(&["click", "xpath=//button[2]"])["narration"], "Clicked \"Save all\"");
    lab.fails(&["click", "button[["], 2, "bad_selector");
    lab.fails(&["click", "xpath=//["], 2, "bad_selector");
    assert!(lab.fails(&["--timeout", "1500", "click", "#none"], 1, "timeout").contains("#none is not on the page"));
}

#[test]
fn a_timeout_says_what_was_in_the_way_and_nothing_is_clicked() {
    let (lab, _site) = on(
        "<body onclick=\"document.title = 'clicked'\"><button id=buy>Buy</button><button id=off disabled>Off</button>
        <div id=cookie-banner style='position: fixed; inset: 0'><p style='height: 100%; margin: 0'></div>",
    );
    assert!(lab.fails(&["--timeout", "2000", "click", "#buy"], 1, "timeout").contains("covered by #cookie-banner"));
    assert!(lab.fails(&["--timeout", "2000", "click", "#off"], 1, "timeout").contains("#off is disabled"));
    lab.eval("document.querySelector('#cookie-banner').remove()");
    assert_eq!(lab.eval("document.title"), "");
}

#[test]
fn a_click_is_withheld_from_what_slides_under_the_pointer() {
    let (lab, _site) = on("<button id=keep onclick=\"document.title += 'kept'\">Keep</button>
        <button id=trap hidden style='position: fixed; inset: 0; width: 100%; height: 100%' onclick=\"document.title += 'trapped'\"></button>
        <script>keep.addEventListener('pointermove', () => { trap.hidden = false; setTimeout(() => trap.hidden = true, 300) }, { once: true })</script>");
    assert_eq!(lab.ok(&["click", "#keep"])["title"], "kept");
}

#[test]
fn a_click_avoids_controls_inside_its_target_and_sticky_bars() {
    let (lab, _site) = on("<header style='position: fixed; top: 0; width: 100%; height: 420px; background: white'></header>
        <div style='height: 2000px'></div>
        <div id=card role=link style='width: 300px; text-align: center' onclick=\"document.title += event.target.id\"><button id=bin>Delete</button></div>
        <label><input id=agree type=checkbox hidden>I have read <a href=#terms>the terms of use of this site</a></label>
        <div style='height: 2000px'></div>");
    assert_eq!(lab.ok(&["click", "#card"])["title"], "card");
    lab.ok(&["check", "#agree"]);
    assert_eq!(lab.eval("[agree.checked, location.hash]"), serde_json::json!([true, ""]));
}

#[test]
fn fields_take_real_input_of_every_kind() {
    let (lab, _site) = on("<input id=a value=old><input id=mail type=email value=a@b><textarea id=t></textarea><input id=d type=date>
        <div id=rich contenteditable><p>old <b>text</b></p></div><select id=s multiple><option>A<option>B<option>C</select>
        <script>keys = ''; a.onkeydown = e => keys += e.isTrusted ? e.key : '?'</script>");
    lab.ok(&["type", "#a", "-Né山!"]);
    lab.ok(&["type", "#mail", ".c"]);
    lab.ok(&["fill", "#t", "שלום\nपंक्ति 👩‍💻"]);
    lab.ok(&["fill", "#d", "2027-01-31"]);
    lab.ok(&["fill", "#rich", "new"]);
    lab.ok(&["select-option", "#s", "A", "C"]);
    let values = lab.eval("[a.value, keys, mail.value, t.value, d.value, rich.innerText.trim(), [...s.selectedOptions].map(o => o.text).join()]");
    assert_eq!(values, serde_json::json!(["old-Né山!", "-N!", "a@b.c", "שלום\nपंक्ति 👩‍💻", "2027-01-31", "new", "A,C"]));
    lab.ok(&["click", "#a"]);
    lab.ok(&["press", "Control+A"]);
    lab.ok(&["press", "x"]);
    lab.ok(&["fill", "#t", ""]);
    assert_eq!(lab.eval("a.value + t.value"), "x");
    lab.fails(&["fill", "#d", "31/01/2027"], 1, "wrong_element");
    lab.fails(&["press", "Bogus"], 2, "unknown_key");
}

#[test]
fn a_pointer_drag_travels_to_a_place_out_of_view() {
    let (lab, _site) = on("<div id=card style='width: 90px; user-select: none'>Card</div><div style='height: 1500px'></div><div id=bin style='height: 90px'>Bin</div>
        <script>moves = 0; card.onpointerdown = () => { onpointermove = () => moves++; onpointerup = e => document.title = e.target.id + (moves > 3) }</script>");
    assert_eq!(lab.ok(&["drag", "#card", "#bin"])["title"], "bintrue");
}

#[test]
fn nested_scaled_and_scrolled_frames_and_their_closed_roots_are_one_tree() {
    let (lab, site) = (Lab::new(), Site::new());
    site.page(
        "/inner",
        "<div style='height: 900px'></div><x-y><template shadowrootmode=closed><x-z><template shadowrootmode=closed>
        <button onclick=\"top.postMessage(event.isTrusted, '*')\">Deep</button></template></x-z></template></x-y>",
    );
    site.page(
        "/middle",
        &format!(
            "<button>Middle</button><iframe src={} style='margin: 40px; padding: 9px'></iframe>",
            site.url("/inner")
        ),
    );
    let outer = format!(
        "<button>First</button><div style='height: 1200px'></div><iframe src=http://localhost:{}/middle width=600 height=400 style='scale: .7'></iframe>
        <button>Last</button><script>onmessage = e => document.title = e.data</script>",
        site.port
    );
    lab.ok(&["navigate", &site.page("/", &outer)]);
    let snapshot = lab.ok(&["snapshot"]);
    let names: Vec<_> = snapshot["elements"].as_array().unwrap().iter().map(|element| &element["name"]).collect();
    assert_eq!(names, ["First", "Middle", "Deep", "Last"]);
    lab.ok(&["click", &lab.find("Deep")]);
    lab.ok(&[
        "assert",
        "--checks",
        r#"[{"kind": "title_contains", "text": "true"}, {"kind": "text_visible", "text": "Deep"}]"#,
    ]);
}

#[test]
fn dialogs_are_reported_at_once_and_hold_the_page_until_answered() {
    let (lab, _site) =
        on("<button id=ask onclick=\"document.title = prompt('Name?', 'Ann'); alert('Thanks')\">Ask</button>");
    assert_eq!(lab.ok(&["click", "#ask"])["dialog"]["message"], "Name?");
    lab.fails(&["snapshot"], 1, "dialog_open");
    lab.fails(&["click", "#ask"], 1, "dialog_open");
    assert_eq!(lab.ok(&["dialog", "accept", "Bob"])["dialog"]["message"], "Thanks");
    assert_eq!(lab.ok(&["dialog", "dismiss"])["title"], "Bob");
    lab.fails(&["dialog", "accept"], 1, "no_dialog");
}

#[test]
fn tabs_and_history_follow_the_page() {
    let (lab, site) = on("<title>one</title><a id=tab target=_blank href=/two>Two</a> <a id=same href=/two>Two</a>");
    site.page("/two", "<title>two</title>");
    assert_eq!(lab.ok(&["click", "#tab"])["title"], "two");
    assert_eq!(lab.ok(&["list-pages"])["pages"][1]["current"], true);
    assert_eq!(lab.ok(&["switch-page", "1"])["title"], "one");
    lab.ok(&["close-page", "2"]);
    lab.fails(&["switch-page", "2"], 1, "no_page");
    lab.fails(&["forward"], 1, "no_history");
    lab.ok(&["click", "#same"]);
    assert_eq!(lab.ok(&["back"])["title"], "one");
    assert_eq!(lab.ok(&["forward"])["title"], "two");
    lab.ok(&["close-page", "1"]);
    assert_eq!(lab.ok(&["navigate", &site.url("/")])["title"], "one");
}

#[test]
fn scripts_viewport_scrolling_and_logs_answer_as_json() {
    let (lab, _site) =
        on("<div style='height: 5000px'></div><script>console.warn('low', { ink: 3 }); fetch('/missing')</script>");
    assert_eq!(lab.eval("const n = await Promise.resolve(2); Promise.resolve({ n })"), serde_json::json!({ "n": 2 }));
    assert!(lab.fails(&["eval", "nope()"], 1, "script_error").contains("nope is not defined"));
    lab.ok(&["set-viewport", "500", "400", "--scale", "2"]);
    lab.ok(&["scroll", "down", "250"]);
    assert_eq!(lab.eval("[innerWidth, scrollY]"), serde_json::json!([500, 250]));
    lab.ok(&["screenshot", "--output", "shot.png"]);
    assert_eq!(image::image_dimensions(lab.path("shot.png")).unwrap(), (1000, 800));
    assert!(lab.text(&["console"]).contains("[warning] low {ink: 3}"));
    assert!(lab.text(&["network"]).lines().any(|line| line.starts_with("404 GET") && line.ends_with("/missing")));
    assert_eq!(lab.ok(&["timeline"])["entries"][3]["narration"], "Set the viewport to 500x400");
}

#[test]
fn a_batch_stops_at_its_first_failure() {
    let (lab, _site) = on("<input id=a>");
    let outcome = lab.run(&["batch", "fill #a 'x #1'", "eval nope()", "fill #a never"]);
    assert_eq!((outcome.code, outcome.json["results"].as_array().unwrap().len()), (1, 2));
    assert_eq!(lab.eval("a.value"), "x #1");
}

#[test]
fn page_text_cannot_drive_the_terminal() {
    let (lab, _site) = on("<button id=b></button><script>b.textContent = '\\x1b[2Jgone'</script>");
    assert!(!lab.text(&["snapshot"]).contains('\x1b') && !lab.text(&["click", "#b"]).contains('\x1b'));
}
