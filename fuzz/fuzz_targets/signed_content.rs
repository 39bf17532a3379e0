//! A signer can sign anything. The input is a file's name, a line feed, and new content for that file of the golden
//! bundle, which is then listed and signed again so that the checks behind the signature are reached.
#![no_main]

use std::io::{Cursor, Write};
use std::sync::LazyLock;

use reenact_bundle_format::{SigningKey, attestation, layout};
use reenact_fuzz::{Files, GOLDEN, open};
use reenact_verifier::RedactionRequest;
use sha2::{Digest, Sha256};

static KEY: LazyLock<SigningKey> = LazyLock::new(|| SigningKey::generate(""));

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(end) = input.iter().position(|byte| *byte == b'\n') else { return };
    let Some((name, _)) = GOLDEN.get_key_value(&*String::from_utf8_lossy(&input[..end])) else { return };
    let mut files = GOLDEN.clone();
    files.insert(name.clone(), input[end + 1..].into());
    sign(&mut files);
    open(&zip(&files), |bundle| {
        assert!(bundle.records().all(|record| record.is_ok()), "what verifies can be read");
        let _ = bundle.plan_redaction(&RedactionRequest { steps: [1, 3].into(), ..Default::default() });
    });
});

/// Replaces each digest of a golden file by that of the file as it now is, and signs each list in turn.
fn sign(files: &mut Files) {
    let folders = [String::new()].into_iter().chain((1..=3).map(|number| attestation::path(number, "")));
    for folder in folders {
        let list = format!("{folder}{}", layout::SUMS);
        for name in [format!("{folder}{}", attestation::STATEMENT), list.clone()] {
            let Some(mut text) = files.get(&name).map(|it| String::from_utf8_lossy(it).into_owned()) else { continue };
            for (old, new) in GOLDEN.values().zip(files.values()).filter(|(old, new)| old != new) {
                text = text.replace(&hex::encode(Sha256::digest(old)), &hex::encode(Sha256::digest(new)));
            }
            files.insert(name, text.into());
        }
        let namespace = if folder.is_empty() { layout::NAMESPACE } else { attestation::NAMESPACE };
        files.insert(format!("{list}.sig"), KEY.sign(namespace, &files[&list]).into());
    }
}

fn zip(files: &Files) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (name, content) in files {
        zip.start_file(name, stored).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}
