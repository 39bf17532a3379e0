//! Statements added after sealing, and attempts to misuse them.

use reenact_bundle_format::{Diagnostic, Exit, SigningKey};

use crate::support::{Lab, Unpacked, author, request};

const FIRST: &str = "attestations/001/";
const STATEMENT: &str = "attestations/001/statement.json";

fn signed_off(lab: &Lab, notes: &[&str]) -> Unpacked {
    let path = lab.bundle();
    for note in notes {
        lab.open(&path).unwrap().countersign(note, &author("ada", &lab.key), &path).unwrap();
    }
    Unpacked::from(&path)
}

fn redacted(lab: &Lab) -> Unpacked {
    Unpacked::from(&lab.redact(&lab.bundle(), &request(&[2])).unwrap())
}

#[test]
fn a_sign_off_changes_nothing_that_was_signed_and_its_signer_is_judged() {
    let mut lab = Lab::new();
    let (path, reviewer) = (lab.bundle(), SigningKey::generate(""));
    let original = Unpacked::from(&path);
    lab.open(&path).unwrap().countersign("Looks right", &author("rev", &reviewer), &path).unwrap();
    let mut files = Unpacked::from(&path);
    files.remove(FIRST);
    assert_eq!(files, original);

    let error = lab.open(&path).unwrap().require_trusted().unwrap_err();
    assert!(error.exit() == Exit::Untrusted && error.to_string().contains("the sign-off's signer"), "{error}");
    lab.trust.add_own_key("reviewer", reviewer.public_key());
    let bundle = lab.open(&path).unwrap();
    bundle.require_trusted().unwrap();
    assert!(bundle.attestations()[0].to_string().contains("\"Looks right\". Key reviewer"));
}

#[test]
fn an_edited_sign_off_fails() {
    let lab = Lab::new();
    let mut files = signed_off(&lab, &["Rejected"]);
    files.replace(STATEMENT, "Rejected", "Accepted");
    lab.refuses(files.zip(), "statement.json was altered");
}

#[test]
fn a_sign_off_cannot_be_taken_from_the_middle_or_swapped_there() {
    let lab = Lab::new();
    let mut files = signed_off(&lab, &["Rejected", "Agreed"]);
    files.replace(STATEMENT, "Rejected", "Accepted");
    files.sign(FIRST, &lab.key);
    lab.refuses(files.zip(), "002/statement.json does not follow from the signature before it");
    files.remove(FIRST);
    lab.refuses(files.zip(), "attestations/002/statement.json was added");
}

#[test]
fn a_sign_off_cannot_be_moved_to_another_bundle() {
    let lab = Lab::new();
    let mut files = signed_off(&lab, &["Agreed"]);
    files.0.retain(|name, _| name.starts_with(FIRST));
    files.0.extend(Unpacked::from(&lab.bundle()).0);
    lab.refuses(files.zip(), "is about another bundle");
}

#[test]
fn an_attestation_needs_its_own_namespace() {
    let lab = Lab::new();
    let mut files = signed_off(&lab, &["Agreed"]);
    files.put(
        "attestations/001/SHA256SUMS.sig",
        lab.key.sign("reenact-bundle", &files.0["attestations/001/SHA256SUMS"]),
    );
    lab.refuses(files.zip(), "not \"reenact-attestation\"");
}

#[test]
fn an_attestation_cannot_carry_other_files_in() {
    let lab = Lab::new();
    let mut files = signed_off(&lab, &["Agreed"]);
    files.put("attestations/001/report.html", "Another story");
    files.sign(FIRST, &lab.key);
    lab.refuses(files.zip(), "001/report.html does not belong in this kind of attestation");
}

#[test]
fn withheld_files_are_missing_without_the_statement() {
    let lab = Lab::new();
    let mut files = redacted(&lab);
    files.remove(FIRST);
    lab.refuses(files.zip(), "is missing");
}

#[test]
fn a_redaction_excuses_only_the_files_that_it_lists() {
    let lab = Lab::new();
    let mut files = redacted(&lab);
    let step = files.first("steps/");
    files.remove(&step);
    lab.refuses(files.zip(), &format!("{step} is missing"));

    files.replace(STATEMENT, "\"files\": [", &format!("\"files\": [\"{step}\","));
    files.sign(FIRST, &lab.key);
    lab.refuses(files.zip(), "does not name the steps whose files it withholds");
}

#[test]
fn a_redaction_cannot_withhold_the_timeline() {
    let lab = Lab::new();
    let mut files = redacted(&lab);
    files.replace(STATEMENT, "\"files\": [", "\"files\": [\"timeline.jsonl\",");
    files.remove("timeline.jsonl");
    files.sign(FIRST, &lab.key);
    lab.refuses(files.zip(), "withholds timeline.jsonl, which it may not");
}

#[test]
fn a_file_put_in_the_place_of_a_withheld_one_fails() {
    let lab = Lab::new();
    let mut files = redacted(&lab);
    files.put("report.html", "Nothing was withheld");
    lab.refuses(files.zip(), "report.html is in the bundle, although a redaction says it was withheld");
}

#[test]
fn a_strangers_redaction_is_intact_but_not_trusted() {
    let lab = Lab::new();
    let mut files = redacted(&lab);
    files.sign(FIRST, &SigningKey::generate(""));
    let bundle = lab.open(&lab.write("b.zip", files.zip())).unwrap();
    assert!(bundle.signer().is_trusted());
    assert!(bundle.require_trusted().unwrap_err().to_string().contains("the redaction's signer"));
}
