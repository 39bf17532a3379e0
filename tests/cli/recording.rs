//! What a recording holds, and what it must not.

use std::path::Path;

use base64::Engine;
use serde_json::{Value, json};

use crate::support::{Lab, Site, steps, unzip};

pub fn frame(bundle: &str, step: &Value, which: &str) -> image::RgbImage {
    image::load_from_memory(&unzip(bundle.as_ref())[step["files"][which].as_str().unwrap()]).unwrap().into_rgb8()
}

/// Fails if any file of the bundle, or any other file that Reenact wrote, holds one of `texts`.
#[track_caller]
pub fn assert_nowhere(lab: &Lab, bundle: &str, texts: &[&str]) {
    fn stored(folder: &Path, files: &mut Vec<(String, Vec<u8>)>) {
        for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                stored(&path, files);
            } else if path.is_file() {
                files.push((path.display().to_string(), std::fs::read(path).unwrap_or_default()));
            }
        }
    }
    let mut files: Vec<_> = unzip(bundle.as_ref()).into_iter().collect();
    stored(&lab.home(), &mut files);
    for (name, bytes) in files {
        let content = String::from_utf8_lossy(&bytes).replace('\0', "");
        texts.iter().for_each(|text| assert!(!content.contains(text), "{name} holds {text}"));
    }
}

#[test]
fn each_steps_frames_show_the_page_just_before_and_just_after_it() {
    let (lab, site) = (Lab::new(), Site::new());
    let page = "<body style='background: #000'><div style='height: 3000px'></div><script>n = 0</script>
        <button id=next onclick=\"document.body.style.background = `rgb(${n += 12}, 0, 0)`\">Next</button>";
    let url = site.page("/", page);
    let mut commands = vec![vec!["navigate", url.as_str()]];
    commands.extend(std::iter::repeat_n(vec!["click", "#next"], 20));
    let bundle = lab.record("frames", &commands.iter().map(Vec::as_slice).collect::<Vec<_>>());
    lab.ok(&["replay", &bundle, "--output", "run.zip"]);
    // A full browser draws when it likes, and so is pictured in another way than the headless shell.
    let full = reenact_browser::find_browser(true).unwrap();
    lab.ok(&["--browser", full.to_str().unwrap(), "replay", &bundle, "--output", "full.zip"]);
    let runs = ["run.zip", "full.zip"].map(|run| lab.path(run).display().to_string());
    for bundle in runs.into_iter().chain([bundle]) {
        let steps = steps(bundle.as_ref());
        for (count, step) in steps.iter().enumerate().skip(1) {
            for (which, clicks) in [("before", count - 1), ("after", count)] {
                let picture = frame(&bundle, step, which);
                assert_eq!(picture.dimensions(), (1280, 720));
                let red = usize::from(picture.get_pixel(900, 100)[0]);
                assert!(red.abs_diff(clicks * 12) <= 4, "{which} step {} of {bundle}: {red}", count + 1);
            }
        }
        let point = |axis: &str| steps[1]["target"]["point"][axis].as_f64().unwrap() as u32;
        assert!(
            frame(&bundle, &steps[1], "before").get_pixel(point("x") - 17, point("y"))[1] > 100,
            "the frame is from after scrolling"
        );
    }
}

#[test]
fn identical_frames_are_stored_once_and_the_manifest_says_who_and_with_what() {
    let (lab, site) = (Lab::new(), Site::new());
    lab.ok(&["goal", "Count to three"]);
    let bundle = lab.record(
        "still",
        &[&["navigate", &site.page("/", "<h1>Still</h1>")], &["eval", "1"], &["eval", "2"], &["eval", "3"]],
    );
    let files = unzip(bundle.as_ref());
    assert_eq!(files.keys().filter(|name| name.starts_with("frames/")).count(), 2);
    let manifest: Value = serde_json::from_slice(&files["manifest.json"]).unwrap();
    assert_eq!(
        (&manifest["goal"], &manifest["steps"], &manifest["viewport"]["width"]),
        (&json!("Count to three"), &json!(4), &json!(1280))
    );
    assert!(
        manifest["operator"].as_str().unwrap().contains('@')
            && manifest["browser"]["product"].as_str().unwrap().contains("Chrom")
    );
    assert_eq!(lab.ok(&["recordings"])["recordings"][0]["path"], bundle);
    lab.fails(&["record-stop"], 1, "not_recording");
}

#[test]
fn uploads_and_downloads_are_kept_so_that_a_replay_needs_no_local_file() {
    let (lab, site) = (Lab::new(), Site::new());
    site.page("/report.csv", "a,b\n1,2\n");
    let url = site.page("/", "<input id=f type=file onchange='files[0].text().then(text => fetch(`/got?${files[0].name}=${text}`))'><a id=d href=/report.csv download>Get</a>");
    std::fs::write(lab.path("note.txt"), "original").unwrap();
    let bundle = lab.record_with("files", || {
        lab.ok(&["navigate", &url]);
        lab.fails(&["upload-file", "#f", "missing.txt"], 2, "unreadable");
        lab.ok(&["upload-file", "#f", "note.txt"]);
        let saved = lab.ok(&["click", "#d"]);
        assert_eq!(std::fs::read_to_string(saved["downloads"][0].as_str().unwrap()).unwrap(), "a,b\n1,2\n");
        assert!(lab.ok(&["click", "#d"])["downloads"][0] != saved["downloads"][0]);
    });
    assert_eq!(unzip(bundle.as_ref()).values().filter(|bytes| bytes.ends_with(b"a,b\n1,2\n")).count(), 1);
    std::fs::write(lab.path("note.txt"), "changed").unwrap();
    let elsewhere = Site::new();
    elsewhere.page("/report.csv", "other");
    elsewhere.page("/", "<input id=f type=file onchange='files[0].text().then(text => fetch(`/got?${files[0].name}=${text}`))'><a id=d href=/report.csv download>Get</a>");
    lab.ok(&["replay", &bundle, "--base-url", &elsewhere.url("")]);
    assert!(elsewhere.requests().contains(&"GET /got?note.txt=original".into()), "{:?}", elsewhere.requests());
}

#[test]
fn a_password_that_the_page_spreads_is_in_no_file_output_or_frame() {
    let (lab, site, password) = (Lab::new(), Site::new(), "canary Zq7&plum/42");
    let bundle = lab.record_with("spread", || {
        lab.ok(&["navigate", &site.url("/cases/secret-spread/")]);
        crate::cases::drive(&lab, "secret-spread");
        lab.eval("document.body.insertAdjacentHTML('beforeend', `<p id=echo style='font-size: 40px'>${[...pw.value].map(c => `<b>${c}</b>`).join('')}`)");
    });
    let basic = base64::engine::general_purpose::STANDARD.encode(format!("demo:{password}"));
    let forms = ["Zq7", "plum", &basic[8..24]];
    assert_nowhere(&lab, &bundle, &forms);
    for command in [
        &["snapshot"][..],
        &["console"],
        &["network"],
        &["timeline"],
        &["eval", "[pw.value, btoa('demo:' + pw.value)]"],
    ] {
        let printed = lab.text(command) + &lab.ok(command).to_string();
        forms.iter().for_each(|form| assert!(!printed.contains(form), "{command:?} printed {printed}"));
    }
    let steps = steps(bundle.as_ref());
    assert_eq!(steps[1]["narration"], "Typed the secret \"password\" into \"Password\"");
    let picture = frame(&bundle, steps.last().unwrap(), "after");
    for element in ["pw", "echo.firstChild", "echo.lastChild"] {
        let rect = lab.eval(&format!("{element}.getBoundingClientRect().toJSON()"));
        let span =
            |from: &str, to: &str| rect[from].as_f64().unwrap() as u32 + 2..rect[to].as_f64().unwrap() as u32 - 2;
        let lightest = span("top", "bottom")
            .flat_map(|y| span("left", "right").map(move |x| (x, y)))
            .map(|(x, y)| picture.get_pixel(x, y)[1])
            .max();
        assert!(lightest < Some(90), "{element} can be read");
    }
}

#[test]
fn secrets_typed_key_by_key_or_into_the_wrong_place_stay_out_and_still_replay() {
    let (lab, site) = (Lab::new(), Site::new());
    let url = site.page("/", "<input id=pw type=password oninput=\"console.log(value); fetch('/strength?p=' + value)\">
        <input id=code autocomplete=one-time-code><input id=plain><input id=any>
        <button id=go onclick=\"document.title = [pw.value.length, code.value.length, plain.value.length, any.value.length]\">Go</button>");
    let bundle = lab.record_with("keys", || {
        lab.ok(&["navigate", &url]);
        lab.fails(&["--timeout", "1000", "fill", "#typo", "Qx9-misplaced"], 1, "timeout");
        lab.ok(&["type", "#pw", "Wv7"]);
        for key in ["Ж", "Ω", "Backspace", "Ф"] {
            lab.ok(&["press", key]);
        }
        lab.ok(&["fill", "#code", "907712"]);
        lab.ok(&["fill", "#plain", "4242 4242 4242 4242"]);
        lab.ok(&["fill", "#any", "Zebra-Key-31", "--secret", "licence"]);
        assert_eq!(lab.ok(&["click", "#go"])["title"], "5,6,19,12");
    });
    assert_nowhere(
        &lab,
        &bundle,
        &["Qx9-mis", "Wv7Ж", "=Wv7", "\"Wv7", "Pressed Ж", "\"Ω", "\"907712", "4242 4242", "Zebra-Key"],
    );
    let message = lab.fails(&["replay", &bundle], 2, "missing_secret");
    let secrets =
        [("PASSWORD", "12345"), ("OTP", "654321"), ("CARD_NUMBER", "4111 1111 1111 1111"), ("LICENCE", "Other-Key-99")];
    let lab = secrets.iter().fold(lab, |lab, (name, value)| {
        assert!(message.contains(&format!("REENACT_SECRET_{name}")), "{message}");
        lab.with(&format!("REENACT_SECRET_{name}"), value)
    });
    lab.ok(&["replay", &bundle, "--output", "run.zip"]);
    assert_eq!(steps(&lab.path("run.zip")).last().unwrap()["title"], "5,6,19,12");
}

#[test]
fn cookies_and_tokens_stay_out_and_a_common_password_is_hidden_by_its_field_alone() {
    let (lab, site) = (Lab::new(), Site::new());
    let url = site.page("/", "<h1>admin area</h1><input id=pw type=password><input type=hidden name=csrf value=c5rf00112233445566>
        <script>document.cookie = 'sid=' + 'k9'.repeat(10)</script><a href='/out?token=t0ken11223344'>Out</a>
        <button id=go onclick=\"fetch('/x/' + document.cookie.slice(4) + '/' + document.querySelector('[name=csrf]').value,
            { headers: { Authorization: 'Bearer b3arer998877665544' } }); console.log('b3arer998877665544')\">Go</button>");
    let bundle = lab.record(
        "tokens",
        &[&["navigate", &format!("{url}?access_token=link5566778899")], &["fill", "#pw", "admin"], &["click", "#go"]],
    );
    assert_nowhere(&lab, &bundle, &["c5rf0011", "k9k9k9", "t0ken112", "b3arer99", "link5566", "\"admin\""]);
    assert!(unzip(bundle.as_ref()).values().any(|bytes| String::from_utf8_lossy(bytes).contains("admin area")));
    assert!(lab.fails(&["replay", &bundle], 2, "missing_secret").contains("REENACT_SECRET_ACCESS_TOKEN"));
}

#[test]
fn a_bundle_that_cannot_be_written_leaves_the_recording_open_and_whole() {
    let (lab, site) = (Lab::new(), Site::new());
    std::fs::write(lab.path("file"), "").unwrap();
    let bundle = lab.record_with("kept", || {
        lab.ok(&["navigate", &site.page("/", "<p>Hello")]);
        lab.fails(&["record-stop", "--output", "file/out.zip"], 1, "unwritable");
        lab.eval("1");
    });
    assert_eq!(steps(bundle.as_ref()).len(), 2);
}
