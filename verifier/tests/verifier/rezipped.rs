//! What people do to a bundle with ordinary tools.

use crate::support::Lab;

fn unpacked() -> (Lab, String) {
    let lab = Lab::new();
    let digest = lab.open(&lab.bundle()).unwrap().digest().to_owned();
    lab.shell("unzip -q bundle.zip -d 'Prüfung 1'");
    (lab, digest)
}

#[test]
fn an_unpacked_folder_verifies_and_counts_as_one_bundle() {
    let (lab, digest) = unpacked();
    let folder = lab.path("Prüfung 1");
    assert_eq!(lab.open(&folder).unwrap().digest(), digest);
    assert_eq!(reenact_verifier::find_bundles([&folder]).unwrap(), [folder]);
}

#[test]
fn a_bundle_zipped_again_verifies_with_the_same_digest() {
    let (lab, digest) = unpacked();
    for script in [
        "cd Pr* && zip -qr ../again.zip .",
        "zip -qr again.zip Pr*",
        "zip -qr9XD again.zip Pr*",
        "zip -qr0 again.zip Pr*",
        "zip -qr -fz again.zip Pr*",
        "zip -qr - Pr* | cat > again.zip",
        "python3 -m zipfile -c again.zip Pr*",
    ] {
        lab.shell(&format!("rm -f again.zip; {script}"));
        let bundle = lab.open(&lab.path("again.zip")).unwrap_or_else(|error| panic!("{script}: {error}"));
        assert_eq!(bundle.digest(), digest, "{script}");
    }
}

#[test]
fn what_lies_beside_the_top_folder_is_named_as_added() {
    let (lab, _) = unpacked();
    lab.shell("mkdir __MACOSX; touch __MACOSX/._x report.html; zip -qr again.zip Pr* __MACOSX report.html");
    let message = lab.open(&lab.path("again.zip")).unwrap_err().to_string();
    assert!(message.contains("__MACOSX/._x was added: it is not in the signed list (macOS Finder"), "{message}");
    assert!(message.contains("report.html was added"), "{message}");
}

#[test]
fn changes_to_an_unpacked_folder_are_named() {
    for (script, expected) in [
        ("touch .DS_Store", ".DS_Store was added"),
        ("echo >> report.html", "report.html was altered"),
        ("rm VERIFY.txt", "VERIFY.txt is missing"),
        ("mv report.html ..; ln -s ../report.html .", "report.html is a symlink"),
        ("mv frames ..; ln -s ../frames .", "frames is a symlink"),
        ("rm report.html; mkfifo report.html", "report.html is a symlink or a special file"),
    ] {
        let (lab, _) = unpacked();
        lab.shell(&format!("cd Pr*; {script}"));
        let message = lab.open(&lab.path("Prüfung 1")).unwrap_err().to_string();
        assert!(message.contains(expected), "{script}: {message}");
    }
}
