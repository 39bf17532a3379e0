//! Replaying bundles: trust, secrets, effects and what CI needs.

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};

use axum::Router;
use axum::http::StatusCode;
use axum::routing::post;
use serde_json::{Value, json};

use crate::support::{Django, Lab, Site, steps, unzip};

fn statuses(run: &Value) -> Vec<&str> {
    run["steps"].as_array().unwrap().iter().map(|step| step["status"].as_str().unwrap()).collect()
}

#[test]
fn an_access_review_in_django_replays_on_a_fresh_copy_and_really_changes_bob() {
    let (lab, site) = (Lab::new(), Django::start("5.2", &["alice", "bob"]));
    let bundle = lab.record_with("review", || site.review_access(&lab));
    assert_eq!(steps(bundle.as_ref())[6]["narration"], "Unchecked \"Staff status\"");
    crate::recording::assert_nowhere(&lab, &bundle, &[Django::PASSWORD]);
    let digest = lab.ok(&["verify", &bundle])["bundles"][0]["digest"].clone();

    let copy = Django::start("5.2", &["alice", "bob"]);
    let replay = ["replay", &bundle, "--base-url", &copy.url("")];
    assert!(lab.fails(&replay, 2, "missing_secret").contains("REENACT_SECRET_PASSWORD"));
    let lab = lab.with("REENACT_SECRET_PASSWORD", "not-the-password-1");
    assert!(lab.fails(&replay, 1, "effect_differs").contains("step 4: the page now answers with a validation error"));
    let lab = lab.with("REENACT_SECRET_PASSWORD", Django::PASSWORD);
    let run = lab.ok(&replay)["runs"][0].clone();
    assert_eq!(run["status"], "passed", "{run}");
    assert_eq!(copy.staff(), json!({ "admin": true, "alice": true, "bob": false }));

    let evidence = run["bundle"].as_str().unwrap();
    lab.ok(&["verify", evidence]);
    crate::recording::assert_nowhere(&lab, evidence, &[Django::PASSWORD]);
    let manifest: Value = serde_json::from_slice(&unzip(evidence.as_ref())["manifest.json"]).unwrap();
    assert_eq!((&manifest["kind"], &manifest["source"]["digest"]), (&json!("replay"), &digest));
}

#[test]
fn only_an_intact_bundle_from_a_trusted_signer_is_run() {
    let (author, stranger, site) = (Lab::new(), Lab::new(), Site::new());
    let bundle = author.record("visit", &[&["navigate", &site.page("/", "<p>Hello")]]);
    let visits = site.requests().len();
    let refused = stranger.run(&["replay", &bundle]);
    assert!(refused.code == 3 && refused.error("hint").contains("key trust"), "{refused:?}");
    std::fs::write(stranger.path("notes.zip"), "not a zip").unwrap();
    assert_eq!(stranger.run(&["replay", "notes.zip"]).code, 2);
    author.fails(&["replay", &bundle, "--output", &bundle], 2, "usage");
    assert_eq!(site.requests().len(), visits);
    std::fs::write(stranger.path("signers"), author.text(&["key", "show"])).unwrap();
    assert_eq!(
        stranger.ok(&["replay", &bundle, "--signers", "signers", "--no-evidence"])["runs"][0]["bundle"],
        Value::Null
    );
}

#[test]
fn a_secret_is_typed_only_into_the_origin_that_it_was_recorded_for() {
    let (lab, site, other) = (Lab::new().with("REENACT_SECRET_PASSWORD", "hunter2-hunter2"), Site::new(), Site::new());
    let login = "<label>Password <input id=pw type=password oninput=\"fetch('/typed')\"></label>";
    site.page("/login", login);
    let bundle = lab.record("login", &[&["navigate", &site.url("/login")], &["fill", "#pw", "hunter2-hunter2"]]);
    site.page("/login", &format!("<script>location = '{}'</script>", other.page("/login", login)));
    assert!(lab.fails(&["replay", &bundle], 1, "secret_origin").contains(&other.url("")));
    assert!(!other.requests().contains(&"GET /typed".into()));
}

/// Records one step on `before`, replays it on `after`, and gives the run.
fn replayed_on(before: &str, step: &[&str], after: &str) -> Value {
    let (lab, site) = (Lab::new(), Site::new());
    site.page("/next", "<p>Next");
    let bundle = lab.record("flow", &[&["navigate", &site.page("/", before)], step]);
    site.page("/", after);
    lab.run(&["--timeout", "3000", "replay", &bundle]).json["runs"][0].clone()
}

#[test]
fn a_replay_fails_when_a_recorded_effect_does_not_come() {
    let button = |script: &str| {
        format!("<button id=b onclick=\"{script}\">Go</button><div class=errorlist id=e hidden>Name is taken</div>")
    };
    let download = "Object.assign(document.createElement('a'), { href: '/next', download: 'a.html' }).click()";
    for (before, after, why) in [
        ("location = '/next'", "", "the navigation to"),
        ("location = '/next'", "location = '/gone'", "HTTP 404"),
        ("fetch('/next', { method: 'POST' })", "", "the answer to POST"),
        ("confirm('Keep it?')", "confirm('Erase it?')", "now says \"Erase it?\""),
        (download, "", "the download of"),
        ("window.open('/next')", "", "the new tab"),
        ("", "e.hidden = false", "validation error: Name is taken"),
    ] {
        let run = replayed_on(&button(before), &["click", "#b"], &button(after));
        assert_eq!(statuses(&run), ["passed", "failed"], "{before}: {run}");
        assert!(run["error"]["message"].as_str().unwrap().contains(why), "{run}");
    }
    let run = replayed_on("<input id=a>", &["fill", "#a", "12345"], "<input id=a maxlength=3>");
    assert!(run["error"]["message"].as_str().unwrap().contains("did not stick"), "{run}");
    let check = ["assert", "--checks", r#"[{"kind": "text_visible", "text": "Saved"}]"#];
    assert_eq!(replayed_on("<p>Saved", &check, "<p>Save")["error"]["code"], "assertion_failed");
}

#[test]
fn changing_ids_tokens_and_background_traffic_fail_nothing() {
    let page = |extra: &str| {
        format!(
            "<button id=b onclick=\"history.pushState(0, '', `/orders/${{Date.now()}}?t=${{Math.random()}}`);
        fetch('/next?' + Date.now(), {{ method: 'POST' }}); {extra}\">Order</button>"
        )
    };
    let before = page("navigator.sendBeacon('/seen'); fetch('/analytics/hit', { method: 'POST' })")
        + "<script>setInterval(() => fetch('/poll', { method: 'POST' }), 20)</script>";
    let run = replayed_on(&before, &["click", "#b"], &page("fetch('/missing.png')"));
    assert_eq!(run["status"], "passed", "{run}");
}

#[test]
fn a_failure_shows_the_first_divergence_and_what_had_already_changed() {
    let status = Arc::new(AtomicU16::new(200));
    let answer = status.clone();
    let site = Site::with(
        Router::new().route("/pay", post(async move || StatusCode::from_u16(answer.load(Ordering::Relaxed)).unwrap())),
    );
    let (lab, url) = (Lab::new(), site.page("/", "<button id=a onclick=\"fetch('/', { method: 'PUT' })\">Add</button><button id=p onclick=\"fetch('/pay', { method: 'POST' })\">Pay &lt;now&gt;</button>"));
    let bundle = lab.record("pay", &[&["navigate", &url], &["click", "#a"], &["click", "#p"], &["eval", "1"]]);
    status.store(500, Ordering::Relaxed);
    let run = lab.run(&["replay", &bundle, "--junit", "junit.xml"]).json["runs"][0].clone();
    assert_eq!(statuses(&run), ["passed", "passed", "failed", "skipped"]);
    assert!(run["details"].to_string().contains("Step 2 had already changed something"), "{run}");
    assert!(std::fs::read_to_string(run["failure_page"].as_str().unwrap()).unwrap().contains("now fails with 500"));
    let junit = std::fs::read_to_string(lab.path("junit.xml")).unwrap();
    assert!(junit.contains("failures=\"1\"") && !junit.contains("<now>"), "{junit}");
    lab.fails(&["replay", run["bundle"].as_str().unwrap()], 1, "cannot_replay");
}

#[test]
fn a_healed_run_fails_under_strict_and_its_bundle_is_the_new_baseline() {
    let (lab, site) = (Lab::new(), Site::new());
    let bundle = lab.record(
        "save",
        &[
            &["navigate", &site.page("/", "<form><button id=save type=button>Save</button></form>")],
            &["click", "#save"],
        ],
    );
    site.page("/", "<form><button id=save type=button>Save changes</button></form>");
    lab.fails(&["replay", &bundle, "--strict"], 1, "healed");
    assert_eq!(lab.ok(&["replay", &bundle, "--output", "baseline.zip"])["runs"][0]["status"], "healed");
    assert!(steps(&lab.path("baseline.zip"))[1]["heal"]["changes"][0].as_str().unwrap().contains("Save changes"));
    assert_eq!(lab.ok(&["replay", "baseline.zip", "--strict"])["runs"][0]["status"], "passed");
}

#[test]
fn a_variable_replaces_a_typed_value_and_what_later_shows_it() {
    let (lab, site) = (Lab::new(), Site::new());
    lab.ok(&[
        "navigate",
        &site.page(
            "/",
            "<label>Team name: <input id=n onchange='made.textContent = value; made.hidden = false'></label>
        <button id=made hidden onclick=\"fetch('/opened?' + textContent)\"></button>",
        ),
    ]);
    let bundle = lab.record("team", &[&["fill", "#n", "red"], &["press", "Enter"], &["click", "#made"]]);
    assert_eq!(lab.ok(&["replay", &bundle, "--var", "team name=blue"])["runs"][0]["status"], "passed");
    assert!(site.requests().contains(&"GET /opened?blue".into()));
    lab.fails(&["replay", &bundle, "--var", "tema=blue"], 2, "unknown_variable");
}

#[test]
fn jobs_run_in_contexts_that_share_nothing_and_shards_split_the_inputs() {
    let (lab, site) = (Lab::new(), Site::new());
    let url =
        site.page("/", "<script>document.write(localStorage.seen ? 'Again' : 'First'); localStorage.seen = 1</script>");
    let bundle =
        lab.record("one", &[&["navigate", &url], &["wait-for", "--condition", "text_visible", "--value", "First"]]);
    std::fs::create_dir(lab.path("suite")).unwrap();
    (1..=3).for_each(|number| drop(std::fs::copy(&bundle, lab.path(&format!("suite/{number}.zip")))));
    let count =
        |arguments: &[&str]| lab.ok(&[&["replay", "suite"], arguments].concat())["runs"].as_array().unwrap().len();
    assert_eq!(count(&["--jobs", "2", "--output", "runs"]), 3);
    assert_eq!(lab.ok(&["verify", "runs"])["bundles"].as_array().unwrap().len(), 3);
    assert_eq!([count(&["--shard", "1/2"]), count(&["--shard", "2/2"]), count(&["--shard", "4/4"])], [2, 1, 0]);
}

#[test]
fn a_recorder_file_with_every_step_and_selector_kind_becomes_a_bundle_that_replays() {
    let (lab, site) = (Lab::new().with("REENACT_SECRET_PASSWORD", "import-Pw-77"), Site::new());
    site.page("/frame", "<button onclick=\"top.log('frame')\">Framed</button>");
    site.page("/popup", "<button onclick=\"opener.log('popup')\">Allow</button>");
    let url = site.page("/", "<script>seen = []; log = what => seen.push(what)</script>
        <button onclick=\"log('aria')\" ondblclick=\"log('double')\" oncontextmenu=\"log('right'); return false\">Save</button>
        <p onmouseenter=\"log('hover')\">Some text</p><input id=pw type=password><input id=q onkeydown=\"event.key == 'Enter' && log(value)\">
        <select onchange=log(value)><option value=a>b<option value=b>a</select><a id=pop onclick=\"window.open('/popup')\">Pop</a>
        <x-y><template shadowrootmode=open><i onclick=\"log('shadow')\">In</i></template></x-y><iframe src=/frame></iframe><div style='height: 3000px'></div>");
    let click = |selectors: Value| json!({ "type": "click", "selectors": selectors, "offsetX": 2, "offsetY": 2 });
    let flow = json!({ "title": "every kind", "steps": [
        { "type": "setViewport", "width": 900, "height": 600, "deviceScaleFactor": 1, "isMobile": false, "hasTouch": false, "isLandscape": false },
        { "type": "emulateNetworkConditions", "download": -1, "upload": -1, "latency": 5 },
        { "type": "navigate", "url": url, "assertedEvents": [{ "type": "navigation", "url": url, "title": "" }] },
        click(json!([["#gone"], ["aria/Save[role=\"button\"]"]])),
        { "type": "doubleClick", "selectors": ["xpath///button"], "offsetX": 2, "offsetY": 2 },
        { "type": "click", "selectors": ["button"], "button": "secondary", "duration": 20, "offsetX": 2, "offsetY": 2 },
        { "type": "hover", "selectors": [["text/Some text"]] },
        { "type": "change", "selectors": [["#pw"]], "value": "import-Pw-77" },
        { "type": "keyUp", "key": "7" },
        { "type": "change", "selectors": [["#q"]], "value": "typed" },
        { "type": "keyDown", "key": "Enter" }, { "type": "keyUp", "key": "Enter" },
        { "type": "change", "selectors": [["select"]], "value": "b" },
        click(json!([["x-y", "i"]])), click(json!([["pierce/i"]])),
        { "type": "click", "selectors": [["button"]], "frame": [0], "offsetX": 2, "offsetY": 2 },
        click(json!([["#pop"]])),
        { "type": "click", "selectors": [["button"]], "target": site.url("/popup"), "offsetX": 2, "offsetY": 2 },
        { "type": "close", "target": site.url("/popup") },
        { "type": "scroll", "x": 0, "y": 400 },
        { "type": "customStep", "name": "mine", "parameters": {} },
        { "type": "waitForElement", "selectors": ["input"], "operator": "==", "count": 2 },
        { "type": "waitForElement", "selectors": ["#q"], "properties": { "value": "typed" }, "attributes": { "id": "q" } },
        { "type": "waitForElement", "selectors": ["#gone"], "visible": false },
        { "type": "waitForExpression", "expression":
            "[seen, scrollY, innerWidth].join() == 'aria,aria,aria,double,right,hover,typed,b,shadow,shadow,frame,popup,400,900'" },
    ]});
    std::fs::write(lab.path("flow.json"), format!("\u{feff}{flow:#}").replace('\n', "\r\n")).unwrap();
    let run = lab.ok(&["replay", "flow.json", "--output", "flow.zip"])["runs"][0].clone();
    assert_eq!(statuses(&run).len(), 25);
    crate::recording::assert_nowhere(&lab, run["bundle"].as_str().unwrap(), &["import-Pw-77", "Released 7"]);
    assert_eq!(lab.ok(&["replay", "flow.zip"])["runs"][0]["status"], "passed");
}
