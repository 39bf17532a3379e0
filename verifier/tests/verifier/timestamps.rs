//! RFC 3161 timestamps from `openssl ts`.

use std::path::Path;

use reenact_bundle_format::{Diagnostic, Exit, Timestamp};
use reenact_verifier::Bundle;

use crate::authority::{Authority, P256};
use crate::support::{Lab, Unpacked, author};

fn open_with(lab: &Lab, path: &Path, certificates: &Path) -> Bundle {
    let mut trust = lab.trust.clone();
    trust.add_authorities(certificates).unwrap();
    Bundle::open(path, &trust).unwrap()
}

#[track_caller]
fn assert_doubts(bundle: &Bundle, expected: &str) {
    let error = bundle.require_trusted().unwrap_err();
    assert!(error.exit() == Exit::Untrusted && error.to_string().contains(expected), "{error}");
}

#[test]
fn tokens_of_the_usual_kinds_verify_here_and_with_openssl() {
    for (key, settings) in [
        ("rsa:2048", "ess_cert_id_alg = sha1\ness_cert_id_chain = yes"),
        (P256, "ess_cert_id_alg = sha256\nclock_precision_digits = 6\naccuracy = secs:1\nordering = yes"),
        ("ec -pkeyopt ec_paramgen_curve:P-384", "signer_digest = sha512\ness_cert_id_alg = sha512\ntsa_name = yes"),
    ] {
        let (lab, authority) = (Lab::new(), Authority::new(key, settings));
        let (path, before) = (lab.bundle(), Timestamp::now());
        authority.stamp(&lab, &path, |_| {});
        let bundle = open_with(&lab, &path, &authority.root());
        bundle.require_trusted().unwrap();
        let stamp = bundle.attestations()[0].stamp.as_ref().unwrap();
        assert_eq!(stamp.authority.as_deref(), Some("CN=tsa"));
        assert!((before.as_second() - 1..=Timestamp::now().as_second()).contains(&stamp.at.as_second()));
        let token = "-in attestations/001/timestamp.tsr -data SHA256SUMS.sig";
        lab.shell(&format!("unzip -q bundle.zip; openssl ts -verify {token} -CAfile {:?}", authority.root()));
    }
}

#[test]
fn a_timestamp_is_believed_only_from_an_authority_that_was_named() {
    let (lab, authority) = (Lab::new(), Authority::new(P256, ""));
    let path = lab.bundle();
    assert_doubts(&open_with(&lab, &path, &authority.root()), "it has no timestamp");

    authority.stamp(&lab, &path, |_| {});
    let unchecked = lab.open(&path).unwrap();
    unchecked.require_trusted().unwrap();
    assert!(unchecked.attestations()[0].to_string().contains("not checked"));
    assert_doubts(&open_with(&lab, &path, &Authority::new(P256, "").root()), "does not lead to a trusted one");
    open_with(&lab, &path, &authority.0.path("tsa.pem")).require_trusted().unwrap();
}

#[test]
fn a_stranger_can_add_a_timestamp_only_if_its_authority_is_trusted() {
    let (lab, authority) = (Lab::new(), Authority::new(P256, ""));
    let path = lab.bundle();
    authority.stamp(&Lab::new(), &path, |_| {});
    assert_doubts(&lab.open(&path).unwrap(), "the key that added a timestamp");
    open_with(&lab, &path, &authority.root()).require_trusted().unwrap();
}

#[test]
fn a_token_with_a_changed_time_or_signature_is_not_trusted() {
    let (lab, authority) = (Lab::new(), Authority::new(P256, ""));
    let path = lab.bundle();
    authority.stamp(&lab, &path, |answer| {
        let time = answer.windows(4).position(|window| window == b"\x18\x0f20").unwrap();
        answer[time + 4] = b'1';
    });
    assert_doubts(&open_with(&lab, &path, &authority.root()), "its signature is not over its content");
    let mut expired = reenact_verifier::Trust::default();
    expired.add_signer(format!("ada valid-before=\"20200101\" {}", lab.key.public_key().to_string()).parse().unwrap());
    assert_doubts(&Bundle::open(&path, &expired).unwrap(), "the key expired");

    let path = lab.bundle();
    authority.stamp(&lab, &path, |answer| *answer.last_mut().unwrap() ^= 1);
    assert_doubts(&open_with(&lab, &path, &authority.root()), "its signature is wrong");
}

#[test]
fn a_token_signed_with_a_certificate_for_another_purpose_is_not_trusted() {
    let (lab, authority) = (Lab::new(), Authority::new(P256, ""));
    authority.certify("web", P256, "-extensions serving -CA root.pem -CAkey root.key");
    let path = lab.bundle();
    // `openssl ts` refuses such a certificate, so the token's content is signed again with `openssl cms`.
    authority.stamp(&lab, &path, |answer| {
        authority.0.shell(
            "openssl ts -reply -config tsa.cnf -in answer.tsr -token_out -out token
             openssl cms -verify -noverify -inform DER -in token -out info
             openssl cms -sign -binary -nodetach -cades -in info -signer web.pem -inkey web.key -outform DER -out token \
               -econtent_type 1.2.840.113549.1.9.16.1.4
             openssl ts -reply -config tsa.cnf -in token -token_in -out answer.tsr",
        );
        *answer = std::fs::read(authority.0.path("answer.tsr")).unwrap();
    });
    assert_doubts(&open_with(&lab, &path, &authority.root()), "is not one for timestamps");
}

#[test]
fn a_token_for_another_bundle_fails() {
    let (lab, authority) = (Lab::new(), Authority::new(P256, ""));
    let other = authority.answer(&lab.open(&lab.bundle()).unwrap().timestamp_query().body());
    let path = lab.bundle();
    authority.stamp(&lab, &path, |_| {});
    let mut files = Unpacked::from(&path);
    files.put("attestations/001/timestamp.tsr", other);
    files.sign("attestations/001/", &lab.key);
    lab.refuses(files.zip(), "is a timestamp of something other than the signature before it");
}

#[test]
fn a_refusal_a_replayed_answer_or_a_web_page_is_not_added() {
    let lab = Lab::new();
    let path = lab.bundle();
    let earlier = lab.open(&path).unwrap().timestamp_query().body();
    for (answer, expected) in [
        (Authority::new(P256, "digests = sha512").answer(&earlier), "is a refusal (status 2) \"Message digest"),
        (Authority::new(P256, "").answer(&earlier), "is to another request"),
        (b"<h1>Sign in to the proxy</h1>".into(), "is not an RFC 3161 timestamp"),
    ] {
        let bundle = lab.open(&path).unwrap();
        let query = bundle.timestamp_query();
        let error = bundle.add_timestamp(&query, &answer, &author("ada", &lab.key), &path).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
        assert!(lab.open(&path).unwrap().attestations().is_empty());
    }
}
