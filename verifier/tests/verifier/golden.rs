//! A committed bundle of format 1, with every kind of step, then a redaction, a sign-off and a timestamp. Its
//! signer's key expired a second after that timestamp, and the authority's certificates a day later.

use std::path::{Path, PathBuf};

use reenact_bundle_format::Action;
use reenact_verifier::{Bundle, Standing, Trust};
use serde_json::{Value, json};

fn golden(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("golden").join(name)
}

fn open() -> Bundle {
    let mut trust = Trust::default();
    trust.add_signers(&golden("allowed_signers")).unwrap();
    trust.add_authorities(&golden("authority.pem")).unwrap();
    Bundle::open(&golden("attested.zip"), &trust).unwrap()
}

/// Whether all that was stored, salt aside, came through reading.
fn survives(stored: &Value, read: &Value) -> bool {
    match stored {
        Value::Object(fields) => fields.iter().all(|(name, field)| name == "salt" || survives(field, &read[name])),
        Value::Array(items) => items.iter().enumerate().all(|(index, item)| survives(item, &read[index])),
        other => other == read,
    }
}

#[test]
fn the_golden_bundle_is_intact_and_trusted() {
    let bundle = open();
    bundle.require_trusted().unwrap();
    assert_eq!(bundle.digest(), "98ea495dc1f63249250d9f17fca94944c3d97bc069ed4cb5543a8bac1c90c1f9");
    let kinds: Vec<_> = bundle.attestations().iter().map(|it| json!(it)["kind"].clone()).collect();
    assert_eq!(kinds, ["redaction", "sign_off", "timestamp"]);
    assert_eq!(bundle.attestations()[2].stamp.as_ref().unwrap().at.to_string(), "2027-01-02T10:29:54.691Z");
}

#[test]
fn a_key_is_judged_at_the_time_of_a_trusted_timestamp() {
    let line = std::fs::read_to_string(golden("allowed_signers")).unwrap();
    let mut signer: reenact_verifier::AllowedSigner = line.lines().next().unwrap().parse().unwrap();
    assert_eq!(open().signer().standing, Standing::Trusted);

    // The bundle claims to be from 09:00, but the timestamp shows only that it was signed by 10:29.
    signer.valid_before = "2027-01-02T10:00:00Z".parse().ok();
    let mut trust = Trust::default();
    trust.add_signer(signer);
    trust.add_authorities(&golden("authority.pem")).unwrap();
    let bundle = Bundle::open(&golden("attested.zip"), &trust).unwrap();
    assert!(matches!(bundle.signer().standing, Standing::Expired { .. }));
}

#[test]
fn every_field_of_the_golden_bundle_is_still_read() {
    let bundle = open();
    let check = |name: &str, read: Value| {
        if let Some(stored) = bundle.read(name).unwrap() {
            assert!(survives(&serde_json::from_slice(&stored).unwrap(), &read), "{name} was read as {read}");
        }
    };
    check("manifest.json", json!(bundle.manifest()));
    for record in bundle.records().map(Result::unwrap) {
        assert!(record.step.as_ref().map_or(record.entry.number == 2, |step| step.action != Action::Unknown));
        check(&record.entry.files.step, json!(record.step));
        if let Some(page) = &record.entry.files.page {
            check(page, json!(bundle.outline(&record.entry).unwrap()));
        }
    }
}
