//! Real recordings, exported and handed to each format's real consumer.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Django, Lab, Site, repository};

/// Runs a program in the lab's folder, and gives what it printed.
#[track_caller]
fn consume(lab: &Lab, program: impl AsRef<Path>, arguments: &[&str]) -> String {
    let mut command = Command::new(program.as_ref());
    command.args(arguments).current_dir(lab.path("")).envs(lab.environment.clone());
    command.env("BROWSER", browser()).env("NODE_PATH", repository("node_modules"));
    let output = command.env("HF_HOME", lab.path("cache")).env("HF_HUB_OFFLINE", "1").output();
    let output =
        output.unwrap_or_else(|error| panic!("{}: {error}; run scripts/setup.sh test", program.as_ref().display()));
    let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(output.status.success(), "{out}\n{errors}");
    out
}

fn browser() -> std::ffi::OsString {
    std::env::var_os("REENACT_BROWSER").unwrap_or_else(|| reenact_browser::find_browser(false).unwrap().into())
}

fn consumer(name: &str) -> String {
    repository("tests/consumers").join(name).to_str().unwrap().into()
}

fn python(lab: &Lab, script: &str, path: &str) -> Value {
    serde_json::from_str(&consume(lab, repository(".venv/bin/python"), &[&consumer(script), path])).unwrap()
}

/// Exports each bundle as a test, and runs them all.
#[track_caller]
fn run_in_playwright(lab: &Lab, bundles: &[&str]) {
    for (index, bundle) in bundles.iter().enumerate() {
        lab.ok(&["export", "playwright", bundle, "--output", &format!("{index}.spec.ts")]);
    }
    let config = "module.exports = { workers: 1, use: { launchOptions: { executablePath: process.env.BROWSER } } };";
    std::fs::write(lab.path("playwright.config.js"), config).unwrap();
    let said = consume(lab, repository("node_modules/.bin/playwright"), &["test", "--reporter=line"]);
    assert!(said.contains(&format!("{} passed", bundles.len())), "{said}");
}

#[test]
fn a_recording_does_the_same_replayed_directly_and_through_both_scripts() {
    let lab = Lab::new();
    let site = Site::new();
    site.page("/log", "");
    let bundle = lab.record_with("stockroom", || {
        lab.ok(&["navigate", &site.url("/stockroom.html")]);
        lab.ok(&["click", "main > a[data-log]"]);
        lab.ok(&["fill", "[name=item]", "nuts"]);
        lab.ok(&["type", "[name=item]", " & 'washers'"]);
        lab.ok(&["press", "Enter"]);
        lab.ok(&["select-option", "select", "High"]);
        lab.ok(&["check", "[name=cold]"]);
        for target in
            [".loud", "[data-log='remove bolt']", "[data-log='tick sweep']", "[data-log=shadow]", "[data-log=save]"]
        {
            lab.ok(&["click", target]);
        }
        lab.ok(&["click", "[data-log=note]"]);
        lab.ok(&["dblclick", "text=Aisle nine"]);
        lab.ok(&["click", &lab.find("Confirm frame")]);
        lab.ok(&["eval", "await Promise.resolve(); report('eval')"]);
        lab.ok(&["scroll", "down"]);
        lab.ok(&["click", "text=Help"]);
        lab.ok(&["click", "text=Confirm popup"]);
        lab.ok(&["switch-page", "1"]);
        lab.ok(&["click", "text=Finish"]);
        lab.ok(&[
            "assert",
            "--checks",
            r#"[{"kind":"text_visible","text":"Stockroom done"},{"kind":"url_contains","text":"done"}]"#,
        ]);
    });
    let mut seen = 0;
    // Sorted, since the requests of two quick steps can overtake each other.
    let mut log = || {
        let all = site.requests().split_off(seen);
        seen += all.len();
        let mut entries: Vec<_> = all.into_iter().filter(|request| request.starts_with("POST /log")).collect();
        entries.sort();
        entries
    };
    let recorded = log();
    assert_eq!(recorded.len(), 12, "{recorded:?}");
    lab.ok(&["replay", &bundle]);
    assert_eq!(log(), recorded, "replay");
    run_in_playwright(&lab, &[&bundle]);
    assert_eq!(log(), recorded, "Playwright");
    lab.ok(&["export", "recorder", &bundle, "--output", "flow.json"]);
    consume(&lab, "node", &[&consumer("recorder.js"), "flow.json"]);
    assert_eq!(log(), recorded, "@puppeteer/replay");
    lab.ok(&["replay", "flow.json"]);
    assert_eq!(log(), recorded, "the Recorder file, replayed");
}

#[test]
fn hard_pages_pass_in_playwright_and_the_recorder_export_names_what_it_cannot_do() {
    let (lab, site) = (Lab::new(), Site::new());
    std::fs::copy(repository("fixtures/cases/upload-hidden-input/receipt.txt"), lab.path("receipt.txt")).unwrap();
    let case = |name: &str, act: &dyn Fn()| {
        lab.record_with(name, || {
            lab.ok(&["navigate", &site.url(&format!("/cases/{name}/"))]);
            act();
            lab.ok(&["assert", "--checks", r#"[{"kind":"title_contains","text":"PASS"}]"#]);
        })
    };
    let click = |name: &str| drop(lab.ok(&["click", &lab.find(name)]));
    let drag = case("drag-html5", &|| drop(lab.ok(&["drag", "#card", "#done"])));
    let upload =
        case("upload-hidden-input", &|| drop(lab.ok(&["upload-file", &lab.find("Attach receipt"), "receipt.txt"])));
    let popup =
        case("popup-roundtrip", &|| ["Link account", "Allow access", "Finish setup"].into_iter().for_each(click));
    let busy = case("wait-hydration", &|| click("Start timer"));
    let asks = "<button onclick=\"document.title = confirm('Sure?') && prompt('Word?')\">Go</button>";
    let dialogs = lab.record(
        "dialogs",
        &[
            &["navigate", &site.page("/asks", asks)],
            &["click", "button"],
            &["dialog", "accept"],
            &["dialog", "accept", "PASS"],
            &["assert", "--checks", r#"[{"kind":"title_contains","text":"PASS"}]"#],
        ],
    );
    run_in_playwright(&lab, &[&drag, &upload, &popup, &busy, &dialogs]);
    let message = lab.fails(&["export", "recorder", &drag, "--output", "flow.json"], 1, "inexpressible_step");
    assert!(message.starts_with("step 2 (Dragged"), "{message}");
}

#[test]
fn an_access_review_exports_to_every_format_without_its_password() {
    let (recorded_on, fresh) = (Django::start("5.2", &["alice", "bob"]), Django::start("5.2", &["bobby", "bob"]));
    let lab = Lab::new();
    let bundle = lab.record_with("review", || recorded_on.review_access(&lab));
    let digest = lab.ok(&["export", "har", &bundle, "--output", "review.har"])["digest"].as_str().unwrap().to_owned();
    let requests: Vec<(String, u16)> = serde_json::from_value(python(&lab, "har.py", "review.har")).unwrap();
    let posts = requests.iter().filter(|(method, _)| method == "POST");
    assert_eq!(posts.map(|(_, status)| *status).collect::<Vec<_>>(), [302, 302]);

    lab.ok(&["export", "pdf", &bundle, "--output", "review.pdf"]);
    let text = consume(&lab, "pdftotext", &["review.pdf", "-"]);
    let signer = lab.ok(&["verify", &bundle])["bundles"][0]["signer"]["fingerprint"].as_str().unwrap().to_owned();
    for expected in [&digest, &signer, "Staff status", "Declaration of the custodian", "Page 2 of"] {
        assert!(text.contains(expected), "no {expected} in {text}");
    }
    assert!(consume(&lab, "pdfimages", &["-list", "review.pdf"]).matches("jpeg").count() >= 15);

    lab.ok(&["export", "video", &bundle, "--output", "review"]);
    let probe = ["-v", "error", "-show_entries", "stream=width,height:format=duration", "-of", "csv=p=0", "review"];
    assert_eq!(consume(&lab, "ffprobe", &probe).split_whitespace().collect::<Vec<_>>(), ["1280,800", "16.000000"]);

    let lab = lab.with("REENACT_SECRET_PASSWORD", Django::PASSWORD).with("REENACT_BASE_URL", &fresh.url(""));
    run_in_playwright(&lab, &[&bundle]);
    assert_eq!((&fresh.staff()["bob"], &fresh.staff()["bobby"]), (&json!(false), &json!(true)));
    for text in ["review.har", "0.spec.ts"]
        .map(|name| std::fs::read_to_string(lab.path(name)).unwrap())
        .into_iter()
        .chain([text])
    {
        assert!(!text.contains(Django::PASSWORD));
    }
    lab.with("PATH", "").fails(&["export", "video", &bundle, "--output", "review.mp4"], 2, "no_ffmpeg");
}

#[test]
fn a_data_set_loads_in_each_format_with_boxes_on_their_targets() {
    let (lab, site) = (Lab::new(), Site::new());
    let button = |name: &str| {
        format!(
            "<button aria-label={name} onclick=\"this.remove()\" style=\"width: 90px; height: 40px; border: 0; background: #00a000\"></button>"
        )
    };
    let frame = site.page("/frame", &button("Inner")).replace("127.0.0.1", "localhost");
    let space = "<div style=\"height: 1500px\">&lt;a &amp; b&gt;</div>";
    let page = format!(
        "{space}<iframe src={frame} style=\"margin-left: 130px; border: 9px solid\"></iframe>{space}{}",
        button("Outer")
    );
    let bundles = ["1", "2"].map(|scale| {
        lab.ok(&["set-viewport", "640", "400", "--scale", scale]);
        lab.record_with(scale, || {
            lab.ok(&["navigate", &site.page("/", &page)]);
            ["Inner", "Outer"].into_iter().for_each(|name| drop(lab.ok(&["click", &lab.find(name)])));
        })
    });
    for format in ["parquet", "jsonl", "mind2web"] {
        let exported = lab.ok(&["export", "dataset", &bundles[0], &bundles[1], "--format", format, "--output", format]);
        let loaded = python(&lab, "dataset.py", format);
        let rows = loaded["splits"]["train"].as_array().unwrap();
        assert_eq!(exported["rows"], rows.len());
        assert!(format == "jsonl" || loaded["duckdb_rows"] == rows.len());
        let clicks: Vec<_> =
            rows.iter().filter(|row| row["action"] == "click" || row["target_tag"] == "button").collect();
        let mut widths: Vec<_> = clicks.iter().map(|row| row["screenshot"]["size"][0].as_u64().unwrap()).collect();
        widths.sort_unstable();
        assert_eq!(widths, [640, 640, 1280, 1280], "{format}");
        for row in clicks {
            let ([x, y, width, height], seen) = (target_box(row), &row["screenshot"]["coloured"]);
            let is_near = |(at, edge): (usize, f64)| (seen[at].as_f64().unwrap() - edge).abs() <= 2.0;
            assert!([x, y, x + width, y + height].into_iter().enumerate().all(is_near), "{seen} in {row}");
        }
    }
}

fn target_box(row: &Value) -> [f64; 4] {
    let Some(candidate) = row["pos_candidates"][0].as_str() else {
        return ["x", "y", "width", "height"].map(|side| row["target_box"][side].as_f64().unwrap());
    };
    let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    let attributes = parse(parse(candidate)["attributes"].as_str().unwrap());
    serde_json::from_str(&format!("[{}]", attributes["bounding_box_rect"].as_str().unwrap())).unwrap()
}

#[test]
fn masked_splits_from_several_shards_load_as_one_data_set_and_a_bad_bundle_is_named() {
    let (lab, site) = (Lab::new(), Site::new());
    let page =
        site.page("/", "<p style=\"color: #00a000; font-size: 60px\"><b>ann</b>@example.com</p><button>Go</button>");
    for name in ["a", "b", "c", "d"] {
        lab.record(name, &[&["navigate", &page], &["click", "button"]]);
    }
    std::fs::write(lab.path("bad.zip"), "not a zip").unwrap();
    let export =
        ["export", "dataset", "a.zip", "b.zip", "bad.zip", "c.zip", "d.zip", "--output", "out", "--mask", "email"];
    let outcomes =
        ["1/2", "2/2"].map(|shard| lab.run(&[&export[..], &["--split", "train=1,test=1", "--shard", shard]].concat()));
    let failed: Vec<_> = outcomes.iter().filter(|outcome| outcome.code != 0).collect();
    assert!(failed.len() == 1 && failed[0].error("message").contains("bad.zip"), "{outcomes:?}");
    let loaded = python(&lab, "dataset.py", "out");
    let rows = loaded["splits"].as_object().unwrap().values().flat_map(|rows| rows.as_array().unwrap());
    let clicks: Vec<_> = rows.filter(|row| row["action"] == "click").collect();
    assert_eq!(clicks.len(), 4);
    assert!(clicks.iter().all(|row| row["screenshot"]["size"][0] == 1280 && row["screenshot"]["coloured"].is_null()));
    assert!(!loaded.to_string().contains("@example.com"));
}
