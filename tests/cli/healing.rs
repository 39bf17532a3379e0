//! Finding a recorded target on a changed page.

use std::time::Duration;

use axum::Router;
use axum::routing::get;
use reenact_browser::{Browser, LaunchOptions, Page, Selector};
use reenact_bundle_format::{Element, Fingerprint};
use reenact_replayer::heal::{self, Verdict};
use serde_json::Value;

use crate::support::{Django, Lab, Site, steps};

/// Shows `html`, and gives the fingerprint of the element marked `data-it`, if there is one.
async fn show(page: &Page, html: &str) -> Option<Fingerprint> {
    page.navigate(&format!("data:text/html;charset=utf-8,<!doctype html>{}", html.replace('#', "%23"))).await.unwrap();
    page.context().settle(None, |_, _| {}).await.unwrap();
    let marked = page.find(&Selector::Anywhere("[data-it]".into())).await.unwrap().ok()?;
    Some(marked.fingerprint().await.unwrap())
}

/// What the healer makes of the page, both from all of it and from the target's namesakes alone.
async fn result(page: &Page, recorded: &Fingerprint, marked: Option<&Fingerprint>) -> (&'static str, Verdict) {
    let is_marked = |found: &Element| {
        marked.is_some_and(|it| {
            found.path.starts_with(&it.element.path) && found.context.frames == it.element.context.frames
        })
    };
    let namesakes = page.candidates(Some(&recorded.element)).await.unwrap().elements;
    let all = page.stand_ins(&recorded.element.role).await.unwrap().elements;
    let verdict = heal::locate(recorded, &all);
    let result = match (heal::locate(recorded, &namesakes), &verdict) {
        (Verdict::Same(index), _) if !is_marked(&namesakes[index]) => "wrong among its namesakes",
        (_, Verdict::Refused(_)) => "refused",
        (_, Verdict::Same(index)) if is_marked(&all[*index]) => "same",
        (_, Verdict::Healed(index, _)) if is_marked(&all[*index]) => "healed",
        _ => "wrong",
    };
    (result, verdict)
}

#[tokio::test]
async fn each_redesign_is_followed_or_refused_as_it_should_be() {
    let browser = Browser::launch(&LaunchOptions::default()).await.unwrap();
    let page = browser.default_context().current().await.unwrap();
    let mut faults = vec![];
    let cases: Vec<_> = include_str!("../../fixtures/healing/redesigns.txt").split("\n== ").skip(1).collect();
    for case in &cases {
        let [title, before, "--", after] = case.trim().lines().collect::<Vec<_>>()[..] else {
            panic!("malformed: {case}")
        };
        let recorded = show(&page, before).await.unwrap_or_else(|| panic!("nothing is marked in {title}"));
        let (unchanged, verdict) = result(&page, &recorded, Some(&recorded)).await;
        faults.extend((unchanged != "same").then(|| format!("{title}, unchanged: {unchanged}: {verdict:?}")));
        let marked = show(&page, after).await;
        let (changed, verdict) = result(&page, &recorded, marked.as_ref()).await;
        let as_expected =
            title.starts_with(changed) || (title.starts_with("found") && ["same", "healed"].contains(&changed));
        faults.extend((!as_expected).then(|| format!("{title}: {changed}: {verdict:?}")));
    }
    browser.close().await;
    assert!(cases.len() > 50 && faults.is_empty(), "{}", faults.join("\n"));
}

/// Every button reports its click to the server, by its `data-is`.
fn publish(site: &Site, html: &str) -> String {
    site.page(
        "/",
        &format!("{html}<script>onclick = (e) => new Image().src = '/clicked/' + e.target.dataset.is</script>"),
    )
}

/// Records a click on the only button of `html`.
fn record_click(lab: &Lab, site: &Site, html: &str) -> String {
    lab.record("flow", &[&["navigate", &publish(site, html)], &["click", "button"]])
}

/// The run, and what it clicked.
fn replay(lab: &Lab, site: &Site, bundle: &str, timeout: &str) -> (Value, Vec<String>) {
    let earlier = site.requests().len();
    let run = lab.run(&["replay", bundle, "--timeout", timeout]).json["runs"][0].clone();
    let clicked = site.requests()[earlier..]
        .iter()
        .filter_map(|request| Some(request.strip_prefix("GET /clicked/")?.to_owned()))
        .collect();
    (run, clicked)
}

#[test]
fn a_heal_is_signed_into_the_run_and_remembered_but_never_built_upon() {
    let (lab, site) = (Lab::new(), Site::new());
    let bundle = record_click(&lab, &site, "<button id=get data-is=it>Download report</button>");
    publish(&site, "<button data-is=help>Help</button><button id=get data-is=it>Download</button>");
    for _ in 0..2 {
        let (run, clicked) = replay(&lab, &site, &bundle, "30000");
        assert_eq!((&run["status"], clicked), (&"healed".into(), vec!["it".into()]));
        let heal = &steps(run["bundle"].as_str().unwrap().as_ref())[1]["heal"];
        assert_eq!(heal["changes"][0], r#"name "Download report" became "Download""#);
        assert_eq!(heal["runner_up"][0], r#"button "Help""#);
    }
    assert!(lab.text(&["cache", "list"]).contains(r#"button "Download"  (2×)"#));

    // One small change from what the cache holds, but not the recorded button.
    publish(&site, "<button id=get data-is=other>Download invoice</button>");
    let (run, clicked) = replay(&lab, &site, &bundle, "3000");
    assert_eq!((&run["status"], clicked), (&"failed".into(), vec![]));
}

#[test]
fn a_failed_run_teaches_the_cache_nothing() {
    let (lab, site) = (Lab::new(), Site::new());
    let url = publish(&site, "<button data-is=it>Save</button><p>Welcome");
    let welcome = r#"[{"kind": "text_visible", "text": "Welcome"}]"#;
    let bundle = lab.record("flow", &[&["navigate", &url], &["click", "button"], &["assert", "--checks", welcome]]);
    lab.ok(&["cache", "clear"]);
    publish(&site, "<button data-is=it>Save changes</button>");
    let (run, clicked) = replay(&lab, &site, &bundle, "5000");
    assert_eq!((&run["status"], clicked), (&"failed".into(), vec!["it".into()]));
    assert_eq!(lab.ok(&["cache", "stats"])["entries"], 0);
}

#[test]
fn a_stand_in_does_not_win_over_a_target_that_is_late() {
    let slow = async || tokio::time::sleep(Duration::from_millis(2500)).await;
    let (lab, site) = (Lab::new(), Site::with(Router::new().route("/slow", get(slow))));
    let bundle = record_click(&lab, &site, "<button data-is=it>Save</button>");
    let add = "() => document.body.insertAdjacentHTML('beforeend', '<button data-is=it>Save</button>')";
    for late in [format!("fetch('/slow').then({add})"), format!("setTimeout({add}, 2500)")] {
        publish(&site, &format!("<button data-is=stand-in>Save changes</button><script>{late}</script>"));
        let (run, clicked) = replay(&lab, &site, &bundle, "30000");
        assert_eq!((&run["status"], clicked), (&"passed".into(), vec!["it".into()]), "{late}");
    }
}

#[test]
fn an_access_review_survives_a_django_upgrade_but_not_another_user() {
    let lab = Lab::new().with("REENACT_SECRET_PASSWORD", Django::PASSWORD);
    let old = Django::start("3.2", &["bob"]);
    let bundle = lab.record_with("review", || {
        old.review_access(&lab);
        lab.ok(&["click", &lab.find("Log out")]);
    });

    let new = Django::start("5.2", &["alice", "bob"]);
    assert_eq!(lab.ok(&["replay", &bundle, "--base-url", &new.url("")])["runs"][0]["status"], "healed");
    assert_eq!((&new.staff()["alice"], &new.staff()["bob"]), (&true.into(), &false.into()));

    let other = Django::start("5.2", &["bobby"]);
    let outcome = lab.run(&["replay", &bundle, "--base-url", &other.url(""), "--timeout", "8000"]);
    assert_eq!(outcome.code, 1);
    assert!(outcome.json.to_string().contains(r#"link \"bobby\""#), "{}", outcome.json);
    assert_eq!(other.staff()["bobby"], true);
}
