//! Reading a bundle that is intact.

use reenact_bundle_format::{Diagnostic, Exit, salt};
use reenact_verifier::{Bundle, Trust, find_bundles};

use crate::support::{Lab, fill};

#[test]
fn a_sealed_journal_reads_back() {
    let lab = Lab::new();
    let bundle = lab.open(&lab.bundle()).unwrap();
    bundle.require_trusted().unwrap();
    assert_eq!(bundle.signer().name.as_deref(), Some("ada@example"));
    let records: Vec<_> = bundle.records().map(Result::unwrap).collect();
    assert_eq!(records[1].step.as_ref().unwrap().action, fill("Grace Hopper"));
    assert_eq!(bundle.outline(&records[1].entry).unwrap().unwrap().nodes[0].name, "Checkout");
    let upload = bundle.read(&records[2].entry.files.attachments[0]).unwrap().unwrap();
    assert_eq!(salt::attachment_content(&upload), b"receipt 4711");
}

#[test]
fn a_key_found_in_the_bundle_is_not_trusted_and_the_hint_says_how_to_trust_it() {
    let lab = Lab::new();
    let bundle = Bundle::open(&lab.bundle(), &Trust::default()).unwrap();
    let error = bundle.require_trusted().unwrap_err();
    assert_eq!(error.exit(), Exit::Untrusted);
    assert!(error.hint().contains(&format!("reenact key trust 'NAME {}'", bundle.signer().key)));
}

#[test]
fn a_file_changed_after_the_check_is_refused_when_it_is_read() {
    let lab = Lab::new();
    let path = lab.bundle();
    let bundle = lab.open(&path).unwrap();
    let mut bytes = std::fs::read(&path).unwrap();
    let at = bytes.windows(7).position(|window| window == b"frame 0").unwrap();
    bytes[at] = b'F';
    std::fs::write(&path, bytes).unwrap();
    let error = bundle.read(bundle.entries()[0].files.before.as_ref().unwrap()).unwrap_err();
    assert_eq!(error.code(), "not_intact");
}

#[test]
fn threads_can_share_a_bundle() {
    let lab = Lab::new();
    let bundle = std::sync::Arc::new(lab.open(&lab.bundle()).unwrap());
    let threads = [bundle.clone(), bundle].map(|it| std::thread::spawn(move || it.records().flatten().count()));
    assert_eq!(threads.map(|thread| thread.join().unwrap()), [3, 3]);
}

#[test]
fn a_folder_of_bundles_expands_in_order_whatever_their_names() {
    let lab = Lab::new();
    let bundles = ["runs/a/z.zip", "runs/b.evidence", "runs/c.zip"].map(|name| lab.record(name, Vec::new()));
    std::fs::write(lab.path("runs/notes.txt"), "not a bundle").unwrap();
    std::fs::write(lab.path("runs/._c.zip"), "Finder's").unwrap();
    assert_eq!(find_bundles([lab.path("runs")]).unwrap(), bundles);

    std::fs::create_dir(lab.path("empty")).unwrap();
    assert_eq!(find_bundles([lab.path("empty")]).unwrap_err().exit(), Exit::Usage);
}
