use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn knowing(value: &str) -> Gate {
    let gate = Gate::default();
    gate.remember("password", value);
    gate
}

#[test]
fn a_secret_is_removed_in_each_encoding() {
    let gate = knowing("canary Zq7&plum/42");
    for written in [
        "canary Zq7&plum/42",
        "canary%20Zq7%26plum%2F42",
        "canary%20Zq7%26plum%2f42",
        "canary+Zq7%26plum%2F42",
        "canary%2520Zq7%2526plum%252F42",
        "canary%20Zq7&plum/42",
        "canary Zq7&amp;plum/42",
        r"canary Zq7&plum\/42",
        r"canary Zq7\u0026plum/42",
        "Y2FuYXJ5IFpxNyZwbHVtLzQy",
    ] {
        assert_eq!(gate.scrub(&format!("<{written}>")), "<[secret:password]>", "{written}");
    }
}

#[test]
fn the_start_of_a_secret_that_is_being_typed_is_removed() {
    assert_eq!(knowing("canary Zq7&plum/42").scrub("typed canary Zq7&p"), "typed [hidden]");
}

#[test]
fn a_short_or_common_secret_is_not_blanked_in_ordinary_text() {
    for secret in ["123", "admin", "Password", "Administrator1"] {
        let text = "admin 123 changed the password of the Administrator";
        assert_eq!(knowing(secret).scrub(text), text);
    }
}

#[test]
fn a_card_number_is_removed_however_it_is_grouped() {
    let gate = knowing("4242424242424242");
    assert_eq!(gate.scrub("4242 4242 4242 4242, 4242-4242-4242-4242"), "[secret:password], [secret:password]");
    assert_eq!(card_digits("4242 4242 4242 4241"), None);
}

#[test]
fn names_are_numbered_within_a_recording_and_start_again_with_the_next() {
    let gate = knowing("first-secret-1");
    assert_eq!(gate.remember("password", "second-secret-2"), "password_2");
    assert_eq!(gate.remember("otp", "first-secret-1"), "password");
    gate.forget_names();
    assert_eq!(gate.remember("password", "second-secret-2"), "password");
    assert_eq!(gate.scrub("first-secret-1 second-secret-2"), "[hidden] [secret:password]");
}

#[test]
fn credentials_in_addresses_are_hidden_and_settings_are_not() {
    for (given, kept) in [
        ("/a?csrf_token=abcdefgh12&page=2", "/a?csrf_token=[hidden]&page=2"),
        ("/a;jsessionid=0A1B2C3D4E?pin=123", "/a;jsessionid=[hidden]?pin=[hidden]"),
        ("/cb#access_token=eyJhbGciOi.x&code=DE", "/cb#access_token=[hidden]&code=DE"),
        ("/in?next=%2Fa%3Ftoken%3Dabcdefgh12%26q%3D1", "/in?next=%2Fa%3Ftoken%3D[hidden]%26q%3D1"),
        ("https://ann:hunter2@example.test/", "https://ann:[hidden]@example.test/"),
        ("/talks?session=2&q=token", "/talks?session=2&q=token"),
    ] {
        assert_eq!(Gate::default().scrub(given), kept);
    }
}

#[test]
fn a_session_cookie_is_hidden_wherever_it_turns_up_and_a_preference_is_not() {
    let gate = Gate::default();
    gate.note_credentials(&[("id".into(), "k3j2h4g5f6d7s8a9q0".into()), ("theme".into(), "high-contrast".into())]);
    assert_eq!(gate.scrub("/s/k3j2h4g5f6d7s8a9q0/high-contrast"), "/s/[hidden]/high-contrast");
}

#[test]
fn a_file_is_copied_less_its_secrets() {
    let mut copy = Vec::new();
    knowing("hunter2-hunter2").scrub_stream(&b"\xFF\x00pw=hunter2-hunter2\n"[..], &mut copy).unwrap();
    assert_eq!(copy, b"\xFF\x00pw=[secret:password]\n");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_secret_survives_json_a_form_or_base64(secret in "[!-~][ -~é山]{9,24}[0-9]", before in "[a-z]{0,5}") {
        let gate = knowing(&secret);
        let form: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
        for written in [serde_json::to_string(&secret).unwrap(), form, STANDARD.encode(format!("{before}{secret}!"))] {
            prop_assert!(gate.scrub(&written).contains("[secret:password]"), "{written}");
        }
    }
}
