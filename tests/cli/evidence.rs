//! Verifying, trusting, timestamping, signing off and redacting real recordings.

use std::path::{Path, PathBuf};
use std::process::Command;

use axum::Router;
use axum::body::Bytes;
use axum::routing::post;

use crate::support::{Django, Lab, Outcome, Site, unzip};

const NUMBER: &str = "078-05-1120";

/// Opens a form, fills it as step 2, and goes on through two other pages.
fn form(lab: &Lab, stop: &[&str]) -> Outcome {
    let site = Site::new();
    let [form, second, third] = [("/a", "<input aria-label=Number>"), ("/b", "Saved"), ("/c", "Goodbye")]
        .map(|(path, html)| site.page(path, html));
    lab.ok(&["record-start", "--name", "form"]);
    for command in [&["navigate", &form][..], &["fill", "input", NUMBER], &["navigate", &second], &["navigate", &third]]
    {
        lab.ok(command);
    }
    lab.run(&[&["record-stop", "--output", "form.zip"], stop].concat())
}

fn shell(folder: &Path, script: &str) -> bool {
    Command::new("sh").args(["-ec", script]).current_dir(folder).output().unwrap().status.success()
}

/// An `openssl ts` authority at `/tsa`, whose one certificate is `tsa.pem` in `folder`.
fn authority(folder: PathBuf) -> Site {
    let settings = "[tsa]\ndefault_tsa = tsa\nserial = serial\nsigner_cert = tsa.pem\nsigner_key = tsa.key\n\
                    default_policy = 1.2.3\ndigests = sha256\nsigner_digest = sha256\n";
    std::fs::write(folder.join("tsa.cnf"), settings).unwrap();
    let certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=tsa -keyout tsa.key -out tsa.pem \
                   -addext extendedKeyUsage=critical,timeStamping";
    assert!(shell(&folder, certify));
    let answer = async move |query: Bytes| {
        std::fs::write(folder.join("query"), query).unwrap();
        assert!(shell(&folder, "openssl ts -reply -config tsa.cnf -queryfile query -out answer"));
        std::fs::read(folder.join("answer")).unwrap()
    };
    Site::with(Router::new().route("/tsa", post(answer)))
}

#[test]
fn verify_keeps_intact_apart_from_trusted() {
    let (signer, auditor) = (Lab::new(), Lab::new());
    let bundle = form(&signer, &[]).json["path"].as_str().unwrap().to_owned();
    let verdict = |lab: &Lab, arguments: &[&str]| {
        let outcome = lab.run(&[&["verify"], arguments].concat());
        let last = outcome.json["bundles"].as_array().unwrap().last().unwrap();
        (outcome.code, last["intact"] == true, last["trusted"] == true)
    };
    assert_eq!(verdict(&signer, &[&bundle]), (0, true, true));
    assert_eq!(verdict(&auditor, &[&bundle]), (3, true, false));
    assert!(!auditor.home().join("signing_key").exists());

    let line = signer.text(&["key", "show"]);
    std::fs::write(auditor.path("signers"), &line).unwrap();
    assert_eq!(verdict(&auditor, &[&bundle, "--signers", "signers"]), (0, true, true));
    auditor.ok(&["key", "trust", line.trim()]);
    assert_eq!(verdict(&auditor, &[&bundle]), (0, true, true));
    assert_eq!(verdict(&auditor, &[&bundle, "signers"]), (2, false, false));

    assert!(shell(&auditor.path(""), &format!("unzip -q '{bundle}' -d copy; echo >> copy/timeline.jsonl")));
    assert_eq!(verdict(&auditor, &[&bundle, "copy"]), (1, false, false));
    assert!(auditor.fails(&["show", "copy"], 1, "not_intact").contains("timeline.jsonl was altered"));

    auditor.ok(&["key", "revoke", "signers"]);
    assert!(auditor.fails(&["verify", &bundle], 3, "untrusted").contains("revoked"));
    assert_eq!(auditor.ok(&["key", "list"])["keys"][0]["standing"], "revoked");
}

#[test]
fn a_key_is_never_replaced_and_new_terms_for_one_replace_the_old() {
    let lab = Lab::new();
    let line = lab.text(&["key", "generate", "--output", "ci"]);
    lab.fails(&["key", "generate", "--output", "ci"], 2, "key_exists");
    assert_eq!(lab.text(&["key", "show", "--key", "ci"]), line);

    lab.ok(&["key", "trust", &line]);
    lab.ok(&["key", "trust", &line.replacen(' ', " valid-before=\"20200101\" ", 1)]);
    assert_eq!(lab.ok(&["key", "list"])["keys"][0]["standing"], "expired");
    lab.fails(&["key", "trust", "ci"], 2, "bad_key");
}

#[test]
fn a_recording_is_sealed_although_the_authority_is_down_and_is_timestamped_later() {
    let lab = Lab::new();
    let authority = authority(lab.path(""));
    let stopped = form(&lab, &["--tsa", &authority.url("/down")]);
    assert_eq!((stopped.code, stopped.error("code")), (1, "timestamp_failed"));
    assert!(stopped.error("message").contains("is sealed") && stopped.error("hint").contains("reenact timestamp"));
    lab.ok(&["verify", stopped.json["path"].as_str().unwrap()]);
    assert!(lab.fails(&["verify", "form.zip", "--tsa-ca", "tsa.pem"], 3, "untrusted").contains("no timestamp"));

    lab.ok(&["timestamp", "form.zip", "--tsa", &authority.url("/tsa")]);
    assert!(lab.text(&["verify", "form.zip", "--tsa-ca", "tsa.pem"]).contains("by \"CN=tsa\", trusted"));
}

#[test]
fn a_timestamped_signed_off_and_redacted_bundle_passes_verify_and_the_stock_commands() {
    let lab = Lab::new();
    let authority = authority(lab.path(""));
    assert_eq!(form(&lab, &["--tsa", &authority.url("/tsa")]).code, 0);
    lab.ok(&["countersign", "form.zip", "--note", "Reviewed"]);
    let redact = ["redact", "form.zip", "--step", "2", "--reason", "Personal data", "--output"];
    lab.fails(&[&redact[..], &["./form.zip"]].concat(), 2, "usage");
    lab.ok(&[&redact[..], &["less.zip"]].concat());

    let files = unzip(&lab.path("less.zip"));
    assert!(files.values().all(|content| !String::from_utf8_lossy(content).contains(NUMBER)));
    assert!(String::from_utf8_lossy(&files["attestations/003/report.html"]).contains("Personal data"));
    let shown = lab.text(&["show", "less.zip", "--tsa-ca", "tsa.pem"]);
    for expected in ["intact and trusted", "\"Reviewed\"", "step 2 withheld", "\"Personal data\"", "(withheld)"] {
        assert!(shown.contains(expected), "{shown}");
    }

    std::fs::write(lab.path("allowed_signers"), lab.text(&["key", "show"])).unwrap();
    assert!(shell(&lab.path(""), "unzip -q less.zip -d less"));
    let instructions = String::from_utf8_lossy(&files["VERIFY.txt"]);
    let commands = instructions.lines().filter(|line| line.starts_with("    "));
    let failed: Vec<_> = commands.filter(|command| !shell(&lab.path("less"), command)).map(str::trim).collect();
    // The instructions say that another check takes this one's place in a redacted bundle.
    assert_eq!(failed, ["sha256sum --check --strict --quiet SHA256SUMS"]);
}

#[test]
fn on_a_real_application_only_withheld_data_that_remains_stops_a_redaction() {
    let (lab, django) = (Lab::new(), Django::start("5.2", &["bob"]));
    let bundle = lab.record_with("review", || django.review_access(&lab));
    let redact = |steps| ["redact", &bundle, "--step", steps, "--reason", "Not in scope", "--output", "less.zip"];
    assert!(lab.fails(&redact("2"), 1, "value_remains").contains("step 3 still has \"admin\""));
    assert!(!lab.path("less.zip").exists());
    // The click on bob records the rows around it, which are content of the page that step 5 opened.
    assert!(lab.fails(&redact("5"), 1, "value_remains").contains("step 6 still has \"admin@example.test\""));
    for steps in ["1", "2,3,4", "5,6", "7", "8"] {
        lab.ok(&redact(steps));
        lab.ok(&["verify", "less.zip"]);
    }
}
