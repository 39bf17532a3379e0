//! Named alterations of a bundle's files. Each must fail, and say what is wrong.

use reenact_bundle_format::{Diagnostic, Exit, SigningKey};
use reenact_verifier::VerifyError;

use crate::support::{Lab, Unpacked};

/// Each case changes the files, and gives what the message must hold.
macro_rules! refused {
    ($($name:ident: |$files:ident, $lab:pat_param| $change:expr;)*) => {$(
        #[test]
        fn $name() {
            let lab = Lab::new();
            let (mut $files, $lab) = (Unpacked::from(&lab.bundle()), &lab);
            let expected = $change;
            lab.refuses($files.zip(), &expected);
        }
    )*};
}

refused! {
    changed_frame: |files, _| {
        let frame = files.first("frames/");
        files.put(&frame, "another picture");
        format!("{frame} was altered")
    };
    deleted_frame: |files, _| {
        let frame = files.first("frames/");
        files.remove(&frame);
        format!("{frame} is missing")
    };
    person_relabelled_as_agent: |files, _| {
        files.replace("timeline.jsonl", "human", "agent");
        "timeline.jsonl was altered"
    };
    changed_report: |files, _| {
        files.replace("report.html", "Report", "Verified");
        "report.html was altered"
    };
    deleted_manifest: |files, _| {
        files.remove("manifest.json");
        "manifest.json is missing"
    };
    added_file: |files, _| {
        files.put("frames/extra.jpg", "more");
        "frames/extra.jpg was added"
    };
    added_folder: |files, _| {
        files.put("approved by the auditor/", "");
        "approved by the auditor/ was added"
    };
    added_file_among_attestations: |files, _| {
        files.put("attestations/approval.txt", "Approved");
        "attestations/approval.txt was added"
    };
    stray_ds_store: |files, _| {
        files.put("frames/.DS_Store", "Finder's");
        "frames/.DS_Store was added: it is not in the signed list (macOS Finder makes this"
    };
    list_rewritten_to_match: |files, _| {
        files.replace("timeline.jsonl", "human", "agent");
        files.list("");
        "SHA256SUMS.sig is not a valid signature"
    };
    deleted_list: |files, _| {
        files.0.remove("SHA256SUMS");
        "SHA256SUMS is missing"
    };
    deleted_signature: |files, _| {
        files.remove("SHA256SUMS.sig");
        "SHA256SUMS.sig is missing"
    };
    text_around_the_signature: |files, _| {
        files.put("SHA256SUMS.sig", format!("Approved\n{}", files.text("SHA256SUMS.sig")));
        "SHA256SUMS.sig"
    };
    signature_for_another_purpose: |files, lab| {
        files.put("SHA256SUMS.sig", lab.key.sign("git", &files.0["SHA256SUMS"]));
        "was made for the namespace \"git\""
    };
    file_listed_twice: |files, _| {
        files.put("SHA256SUMS", files.text("SHA256SUMS").repeat(2));
        "lists manifest.json a second time"
    };
    list_that_leaves_the_folder: |files, _| {
        files.replace("SHA256SUMS", "report.html", "../report.html");
        "has a path that it may not list"
    };
    list_with_a_windows_device: |files, lab| {
        files.put("frames/nul.jpg", "lost when unpacked");
        files.sign("", &lab.key);
        "has a path that it may not list"
    };
    signed_truncated_timeline: |files, lab| {
        files.put("timeline.jsonl", files.text("timeline.jsonl").lines().next().unwrap());
        files.sign("", &lab.key);
        "timeline.jsonl has 1 steps, but the manifest says 3"
    };
    signed_steps_out_of_sequence: |files, lab| {
        files.put("timeline.jsonl", files.text("timeline.jsonl").split_inclusive('\n').rev().collect::<String>());
        files.sign("", &lab.key);
        "line 1 is out of sequence: it holds step 3"
    };
    signed_without_a_cited_frame: |files, lab| {
        let frame = files.first("frames/");
        files.remove(&frame);
        files.sign("", &lab.key);
        format!("{frame} is cited by step")
    };
    signed_timeline_that_contradicts_a_step: |files, lab| {
        files.replace("timeline.jsonl", "human", "agent");
        files.sign("", &lab.key);
        "disagrees with the timeline about step 3"
    };
    signed_actor_given_twice: |files, lab| {
        files.replace("timeline.jsonl", r#""actor":"human""#, r#""actor":"human","actor":"agent""#);
        files.sign("", &lab.key);
        "duplicate field `actor`"
    };
    signed_upload_of_a_local_file: |files, lab| {
        let (attachment, step) = (files.first("files/"), step_file(&files, 3));
        files.replace(&step, &attachment, "/home/ada/notes.txt");
        files.sign("", &lab.key);
        "disagrees with the timeline about step 3"
    };
    signed_deep_nesting: |files, lab| {
        files.replace("manifest.json", "{", &format!("{{\"x\":{}{},", "[".repeat(100_000), "]".repeat(100_000)));
        files.sign("", &lab.key);
        "manifest.json is nested 100001 deep, which is past the limit of 100"
    };
}

fn step_file(files: &Unpacked, number: usize) -> String {
    let line = files.text("timeline.jsonl").lines().nth(number - 1).unwrap().to_owned();
    serde_json::from_str::<reenact_bundle_format::Entry>(&line).unwrap().files.step
}

#[test]
fn every_altered_missing_and_added_file_is_named_at_once() {
    let lab = Lab::new();
    let mut files = Unpacked::from(&lab.bundle());
    files.remove("frames/");
    files.put("report.html", "changed");
    files.put("note.txt", "added");
    let Err(VerifyError::NotIntact { problems, .. }) = lab.open(&lab.write("b.zip", files.zip())) else { panic!() };
    assert_eq!(problems.len(), 4 + 1 + 1, "{problems:?}");
}

#[test]
fn signed_again_by_another_key_it_is_intact_but_not_trusted() {
    let lab = Lab::new();
    let mut files = Unpacked::from(&lab.bundle());
    files.put("report.html", "changed");
    files.sign("", &SigningKey::generate("ada@example"));
    let bundle = lab.open(&lab.write("b.zip", files.zip())).unwrap();
    assert_eq!(bundle.require_trusted().unwrap_err().exit(), Exit::Untrusted);
    assert_eq!(bundle.signer().name, None);
}

#[test]
fn a_step_of_an_unknown_kind_verifies_but_a_later_format_does_not() {
    let lab = Lab::new();
    let mut files = Unpacked::from(&lab.bundle());
    for name in ["timeline.jsonl".into(), step_file(&files, 1)] {
        files.replace(&name, "navigate", "teleport");
    }
    files.sign("", &lab.key);
    assert_eq!(lab.open(&lab.write("b.zip", files.zip())).unwrap().entries()[0].kind, "teleport");

    files.put("manifest.json", r#"{"format_version": 2}"#);
    files.sign("", &lab.key);
    assert_eq!(lab.open(&lab.write("c.zip", files.zip())).unwrap_err().code(), "unsupported_version");
}

#[test]
fn what_never_was_a_bundle_is_bad_input_and_not_an_altered_bundle() {
    let lab = Lab::new();
    let other_zip = Unpacked([("notes.txt".into(), b"hello".into())].into()).zip();
    for content in [&b""[..], b"just some text", &other_zip] {
        let error = lab.open(&lab.write("b.zip", content)).unwrap_err();
        assert_eq!((error.code(), error.exit()), ("not_a_bundle", Exit::Usage), "{error}");
    }
    assert_eq!(lab.open(&lab.path("absent.zip")).unwrap_err().code(), "unreadable");
}
