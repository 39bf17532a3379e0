//! Whose signature counts.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use reenact_bundle_format::{Diagnostic, Exit, SigningKey, Timestamp};
use reenact_verifier::{AllowedSigner, Bundle, Standing, Trust};

use crate::support::{Lab, Unpacked};

/// The standing of the lab's key under an `allowed_signers` file in which `KEY` stands for it.
fn standing(lab: &Lab, mut trust: Trust, file: &str) -> Standing {
    trust.add_signers(&lab.write("signers", file.replace("KEY", &lab.key.public_key().to_string()))).unwrap();
    Bundle::open(&lab.path("bundle.zip"), &trust).unwrap().signer().standing.clone()
}

#[test]
fn allowed_signers_lines_mean_what_they_mean_to_ssh_keygen() {
    let lab = Lab::new();
    lab.bundle();
    lab.shell("unzip -q bundle.zip 'SHA256SUMS*'");
    for (file, trusted) in [
        ("ada KEY", true),
        ("# team\n\n  bob,ada\tKEY her laptop", true),
        ("ada namespaces=\"git,reenact-bundle\" KEY", true),
        ("ada NAMESPACES=\"re?nact-*\" KEY", true),
        ("ada namespaces=\"git\" KEY", false),
        ("ada namespaces=\"*,!reenact-b*\" KEY", false),
        ("ada namespaces=\"reenact\" KEY", false),
        ("ada valid-after=\"20200101\",valid-before=\"29990101000000Z\" KEY", true),
        ("ada valid-before=\"202001011200Z\" KEY", false),
        ("ada valid-after=\"29990101\" KEY", false),
        ("ada valid-before=\"99991231Z\" KEY", true),
        ("ada cert-authority KEY", false),
        ("ada namespaces=\"git\" KEY\nada KEY", true),
        ("# ada KEY", false),
    ] {
        assert_eq!(standing(&lab, Trust::default(), file) == Standing::Trusted, trusted, "{file}");
        let stock = "ssh-keygen -Y verify -f signers -I ada -n reenact-bundle -s SHA256SUMS.sig < SHA256SUMS || true";
        assert_eq!(lab.shell(stock).starts_with("Good"), trusted, "{file}");
    }
}

#[test]
fn terms_set_for_the_verifiers_own_key_apply() {
    let lab = Lab::new();
    lab.bundle();
    let found = standing(&lab, lab.trust.clone(), "ada valid-before=\"20200101Z\" KEY");
    assert_eq!(found, Standing::Expired { since: "2020-01-01T00:00:00Z".parse().unwrap() });
}

#[test]
fn a_backdated_bundle_does_not_revive_an_expired_key() {
    let lab = Lab::new();
    let mut files = Unpacked::from(&lab.bundle());
    let year = format!("\"{}-", Timestamp::now().strftime("%Y"));
    for content in files.0.values_mut() {
        *content = String::from_utf8_lossy(content).replace(&year, "\"2016-").into();
    }
    files.sign("", &lab.key);
    lab.write("bundle.zip", files.zip());
    assert!(matches!(standing(&lab, Trust::default(), "a valid-before=\"20200101\" KEY"), Standing::Expired { .. }));
}

#[test]
fn a_revoked_key_is_not_trusted_whatever_else_lists_it() {
    let lab = Lab::new();
    lab.bundle();
    let mut trust = lab.trust.clone();
    trust.add_revoked(&lab.write("revoked", lab.key.public_key().to_string())).unwrap();
    assert_eq!(standing(&lab, trust, "ada KEY"), Standing::Revoked);
}

#[test]
fn a_signers_file_from_a_windows_editor_is_read_like_any_other() {
    let lab = Lab::new();
    let text = format!("\u{feff}ada {}\r\n", lab.key.public_key().to_string());
    for bytes in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        let mut trust = Trust::default();
        trust.add_signers(&lab.write("signers", bytes)).unwrap();
        assert_eq!(trust.keys()[0].name.as_deref(), Some("ada"));
    }
}

#[test]
fn a_line_that_is_not_understood_is_an_error_and_not_a_wider_trust() {
    let lab = Lab::new();
    for (line, expected) in [
        ("KEY", "needs a name"),
        ("a\" b\"c KEY", "stray double quote"),
        ("ada ssh-ed25519 AAAA", "no valid public key"),
        ("ada valid-until=\"20200101\" KEY", "\"valid-until\" is neither an option"),
        ("ada valid-before=\"2020-01-01\" KEY", "is not a time"),
        ("ada valid-before=20200101 KEY", "needs double quotes"),
        ("ada namespaces=\"a\",namespaces=\"b\" KEY", "given twice"),
    ] {
        let file = lab.write("signers", format!("# team\n{}", line.replace("KEY", &lab.key.public_key().to_string())));
        let error = Trust::default().add_signers(&file).unwrap_err();
        assert!(error.to_string().starts_with("line 2 of") && error.to_string().contains(expected), "{error}");
        assert_eq!(error.exit(), Exit::Usage);
    }
}

#[test]
fn keys_and_signatures_from_ssh_keygen_work() {
    let lab = Lab::new();
    let mut files = Unpacked::from(&lab.bundle());
    lab.write("list", &files.0["SHA256SUMS"]);
    lab.shell("ssh-keygen -qt ed25519 -N '' -f id; ssh-keygen -qY sign -f id -n reenact-bundle list");
    lab.shell("ssh-keygen -qp -a 1 -N sesame -f id");
    files.put("SHA256SUMS.sig", std::fs::read(lab.path("list.sig")).unwrap());

    assert!(SigningKey::unlock(&lab.path("id"), Some("wrong")).is_err());
    let mut trust = Trust::default();
    trust.add_own_key("me", SigningKey::unlock(&lab.path("id"), Some("sesame")).unwrap().public_key());
    Bundle::open(&lab.write("b.zip", files.zip()), &trust).unwrap().require_trusted().unwrap();
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, failure_persistence: None, ..Default::default() })]

    #[test]
    fn an_allowed_signer_reads_back_from_its_line(
        name in "[a-zé][a-z@.,* ]{0,12}",
        namespaces in proptest::option::of("[a-z*!, -]{0,12}"),
        times in [proptest::option::of(0..1i64 << 34), proptest::option::of(0..1i64 << 34)],
        cert_authority: bool,
    ) {
        let [valid_after, valid_before] = times.map(|time| time.map(|second| Timestamp::from_second(second).unwrap()));
        let plain = AllowedSigner::new(&name, SigningKey::generate("").public_key().clone());
        let signer = AllowedSigner { namespaces, valid_after, valid_before, cert_authority, ..plain };
        prop_assert_eq!(signer.to_string().parse(), Ok(signer));
    }
}
