//! What an auditor does with a bundle: unzip it, read the report, and run the commands in `VERIFY.txt`.

use std::process::Command;

use serde_json::json;

use crate::support::{Lab, Site};

fn shell(lab: &Lab, folder: &str, script: &str) -> bool {
    Command::new("sh").args(["-c", script]).current_dir(lab.path(folder)).output().unwrap().status.success()
}

fn record(lab: &Lab) -> String {
    let site = Site::new();
    let page = "<input aria-label=Note><button onclick=\"console.error('out of ink'); fetch('/missing')\">\
                &lt;img src=x onerror=document.title=1&gt;</button>";
    let page = site.page("/", page);
    lab.record("audit", &[&["navigate", &page], &["click", "button"], &["fill", "input", "a private remark"]])
}

/// Unzips a bundle, changes it with a script, and gives the numbers of the checks in its `VERIFY.txt` that fail.
fn failing_checks(lab: &Lab, bundle: &str, change: &str) -> String {
    assert!(shell(lab, "", &format!("rm -rf copy && unzip -q {bundle} -d copy")));
    let instructions = std::fs::read_to_string(lab.path("copy/VERIFY.txt")).unwrap();
    assert!(shell(lab, "copy", change), "{change}");
    let (mut check, mut failing) = (' ', Vec::new());
    for line in instructions.lines() {
        check = line.split_once(". ").and_then(|(number, _)| number.parse().ok()).unwrap_or(check);
        if line.starts_with("    ") && !shell(lab, "copy", line) {
            failing.push(check);
        }
    }
    failing.dedup();
    failing.into_iter().collect()
}

#[test]
fn the_stock_commands_pass_an_intact_bundle_and_catch_each_alteration() {
    let lab = Lab::new();
    record(&lab);
    std::fs::write(lab.path("allowed_signers"), lab.text(&["key", "show"])).unwrap();
    assert!(shell(&lab, "", "ssh-keygen -q -t ed25519 -N '' -f stranger"));
    let sign = |namespace, list| format!("rm {list}.sig; ssh-keygen -Y sign -f ../stranger -n {namespace} {list}");
    let cases = [
        ("true", ""),
        ("sed 1d SHA256SUMS > list; mv list SHA256SUMS; rm manifest.json", "1"),
        (&sign("reenact-bundle", "SHA256SUMS"), "1"),
        ("echo >> report.html", "24"),
        ("rm frames/*", "25"),
        ("touch frames/extra.jpg", "3"),
        ("ln -s report.html link", "3"),
    ];
    for (change, expected) in cases {
        assert_eq!(failing_checks(&lab, "audit.zip", change), expected, "{change}");
    }

    lab.ok(&["countersign", "audit.zip", "--note", "Reviewed"]);
    assert_eq!(failing_checks(&lab, "audit.zip", "true"), "");
    lab.ok(&["redact", "audit.zip", "--step", "3", "--reason", "Private", "--output", "less.zip"]);
    // Check 5 takes the place of check 2.
    let cases = [
        ("true", "2"),
        ("rm timeline.jsonl", "25"),
        ("echo >> attestations/002/report.html", "24"),
        ("touch attestations/001/extra", "24"),
        ("rm -r attestations/001", "24"),
        ("rm -r attestations/002", "25"),
        (&sign("reenact-attestation", "attestations/002/SHA256SUMS"), "24"),
    ];
    for (change, expected) in cases {
        assert_eq!(failing_checks(&lab, "less.zip", change), expected, "{change}");
    }
}

#[test]
fn the_unzipped_report_shows_its_frames_and_can_be_stepped_through_and_searched() {
    let lab = Lab::new();
    record(&lab);
    assert!(shell(&lab, "", "unzip -q audit.zip -d copy"));
    lab.ok(&["navigate", &format!("file://{}", lab.path("copy/report.html").display())]);
    let ids = |selector: &str| lab.eval(&format!("Array.from(document.querySelectorAll('{selector}'), (it) => it.id)"));
    let loaded = "Promise.all(Array.from(document.querySelectorAll('main img'), (it) => it.decode().then(() => it.naturalWidth)))";
    assert_eq!(lab.eval(loaded), json!(vec![1280; 6]));
    assert_eq!(lab.eval("[document.title, filmstrip.children.length]"), json!(["audit · Browser recording", 3]));
    assert!(lab.eval("document.querySelector('#step-2 h2').textContent").as_str().unwrap().contains("<img src=x"));

    for key in ["End", "ArrowLeft", "f"] {
        lab.ok(&["press", key]);
    }
    assert_eq!(ids("article[aria-current]"), json!(["step-2"]));
    assert_eq!(lab.eval("zoom.open && zoom.querySelectorAll('.target').length"), 1);
    lab.ok(&["press", "Escape"]);

    lab.ok(&["fill", "#search", "OUT of ink"]);
    assert_eq!(ids("article:not([hidden])"), json!(["step-2"]));
    lab.ok(&["assert", "--checks", r#"[{"kind":"text_visible","text":"out of ink"}]"#]);
}
