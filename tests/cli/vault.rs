//! The vault.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::process::is_on_disk;
use crate::support::{Django, Lab, Site, steps, unzip};

const PASSWORD: &str = "vault-Pw-7731";
const EMAIL: &str = "ana.lopez@example.com";
const FORM: &str = "<form method=post action=/dashboard><label>Email <input type=email name=email></label>
    <label>Password <input type=password name=password></label><button>Sign in</button></form>";

fn save(lab: &Lab, arguments: &[&str], input: impl AsRef<[u8]>) -> Value {
    let mut command = lab.command(&[&["--json", "vault", "save"], arguments].concat());
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    // It may refuse before it reads.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap()
}

fn credentials() -> String {
    json!({ "email": EMAIL, "password": PASSWORD }).to_string()
}

/// `/dashboard` says whether it was sent the right credentials, and repeats them.
fn site() -> Site {
    let dashboard = async |form: String| {
        let verdict =
            if form.contains("email=ana.lopez%40example.com&password=vault-Pw-7731") { "Welcome" } else { "Wrong" };
        axum::response::Html(format!("<title>{verdict}</title><h1>{verdict}</h1><p>{form}"))
    };
    Site::with(axum::Router::new().route("/dashboard", axum::routing::post(dashboard)))
}

#[test]
fn entries_are_encrypted_listed_without_values_and_kept_to_their_session() {
    let lab = Lab::new();
    assert_eq!(save(&lab, &["https://example.com/login"], format!("\u{feff}{PASSWORD}\r\n"))["ok"], true);
    save(&lab, &["example.com", "--field", "email", "--field", "pin"], format!("{EMAIL}\n4821\n"));
    let entry = json!({ "origin": "https://example.com", "url": "https://example.com/login", "fields": ["email", "password", "pin"] });
    assert_eq!(lab.ok(&["vault", "list"])["entries"], json!([entry]));
    assert!(!is_on_disk(&lab.home(), PASSWORD) && !is_on_disk(&lab.home(), "example.com"));
    assert_eq!(lab.ok(&["-s", "other", "vault", "list"])["entries"], json!([]));
    for input in ["", "one\ntwo", r#"{"password": ["vault-Pw-7731"]}"#] {
        let refused = save(&lab, &["example.com"], input);
        assert!(refused["error"]["code"] == "bad_input" && !refused.to_string().contains(PASSWORD), "{refused}");
    }
    lab.ok(&["vault", "delete", "https://example.com/any"]);
    lab.fails(&["vault", "delete", "example.com"], 2, "no_such_entry");
}

#[test]
fn saves_at_once_lose_no_entry() {
    let lab = &Lab::new();
    std::thread::scope(|scope| {
        (0..8).for_each(|n| drop(scope.spawn(move || save(lab, &[&format!("site{n}.example")], PASSWORD))))
    });
    assert_eq!(lab.ok(&["vault", "list"])["entries"].as_array().unwrap().len(), 8);
}

#[test]
fn a_wrong_or_missing_key_is_an_error_and_overwrites_nothing() {
    let mut lab = Lab::new().with("REENACT_VAULT_KEY", "right");
    save(&lab, &["example.com"], PASSWORD);
    let path = lab.home().join("sessions/default/vault.json");
    let before = std::fs::read(&path).unwrap();
    for key in ["wrong", ""] {
        lab = lab.with("REENACT_VAULT_KEY", key);
        assert_eq!(save(&lab, &["example.org"], "other")["error"]["code"], "wrong_key");
        lab.fails(&["vault", "delete", "example.com"], 2, "wrong_key");
    }
    assert_eq!(std::fs::read(&path).unwrap(), before);
    save(&lab, &["-s", "filed", "example.com"], PASSWORD);
    std::fs::remove_file(lab.home().join("vault_key")).unwrap();
    assert!(lab.fails(&["-s", "filed", "vault", "list"], 2, "wrong_key").contains("key file"));
}

#[test]
fn a_replay_takes_a_secret_from_the_default_vault_for_its_origin_alone() {
    let (lab, site) = (Lab::new(), site());
    let login = site.page("/login", FORM);
    let flow: [&[&str]; 4] = [
        &["navigate", &login],
        &["fill", "[name=email]", EMAIL],
        &["fill", "[name=password]", PASSWORD],
        &["click", "button"],
    ];
    let bundle = lab.record("login", &flow);
    lab.fails(&["replay", &bundle], 2, "missing_secret");
    save(&lab, &[&login], PASSWORD);
    lab.ok(&["replay", &bundle]);
    lab.fails(&["replay", &bundle, "--base-url", &login.replace("127.0.0.1", "localhost")], 2, "missing_secret");
    lab.fails(&["replay", &bundle, "--session", "other"], 2, "missing_secret");
}

#[test]
fn a_value_typed_by_hand_is_recorded_under_its_name_in_the_vault() {
    let (lab, site) = (Lab::new(), site());
    let login = site.page("/login", FORM);
    save(&lab, &[&login], credentials());
    let bundle = lab.record("typed", &[&["navigate", &login], &["fill", "[name=email]", EMAIL]]);
    assert_eq!(steps(bundle.as_ref())[1]["action"]["value"]["secret"], "email");
    lab.ok(&["replay", &bundle]);
}

#[test]
fn a_value_is_hidden_although_it_was_never_typed() {
    let (lab, site) = (Lab::new(), Site::new());
    lab.ok(&["navigate", &site.page("/", &format!("<p>Your password is {PASSWORD}"))]);
    save(&lab, &["example.com"], PASSWORD);
    assert!(!lab.text(&["snapshot"]).contains(PASSWORD));
}

#[test]
fn intents_fill_from_the_vault_and_the_recording_holds_no_value() {
    let (lab, site) = (Lab::new().with("REENACT_SESSION", "myapp"), site());
    let login = site.page("/login", FORM);
    lab.ok(&["navigate", &login]);
    assert!(lab.fails(&["act", "--intent", "fill_email"], 2, "no_value").contains(&site.url("")));
    save(&lab, &[&login], credentials());
    let bundle = lab.record_with("login", || {
        lab.ok(&["act", "--intent", "fill_email"]);
        lab.ok(&["act", "--intent", "fill_password"]);
        assert_eq!(lab.ok(&["act", "--intent", "submit_form"])["title"], "Welcome");
        lab.ok(&["wait-for", "--condition", "network_idle"]);
    });
    let text: String = unzip(bundle.as_ref()).values().map(|file| String::from_utf8_lossy(file).into_owned()).collect();
    assert!(!text.contains(PASSWORD) && !text.contains("ana.lopez"));
    lab.ok(&["replay", &bundle]);
    assert_eq!(lab.eval("document.title"), "Welcome");
}

#[test]
fn an_entry_is_filled_at_no_other_origin_and_in_no_foreign_frame() {
    let (lab, site) = (Lab::new(), site());
    let foreign = site.page("/login", FORM).replace("127.0.0.1", "localhost");
    save(&lab, &[&site.url("/login")], credentials());
    lab.ok(&["navigate", &foreign]);
    lab.fails(&["act", "--intent", "fill_password"], 2, "no_value");
    lab.fails(&["vault", "login"], 2, "no_such_entry");
    lab.ok(&["navigate", &site.page("/framed", &format!("<iframe src='{foreign}' width=900></iframe>"))]);
    lab.fails(&["act", "--intent", "fill_password"], 1, "secret_origin");
}

#[test]
fn login_goes_through_a_form_of_two_pages() {
    let (lab, site) = (Lab::new(), site());
    let first =
        site.page("/first", "<form action=/second><label>Email <input type=email></label><button>Next</button></form>");
    let second = format!(
        "<form method=post action=/dashboard><input type=hidden name=email value={EMAIL}>
        <label>Password <input type=password name=password></label><button>Sign in</button></form>"
    );
    site.page("/second", &second);
    save(&lab, &[&first], credentials());
    assert_eq!(lab.ok(&["vault", "login", &site.url("")])["title"], "Welcome");
}

#[test]
fn login_signs_in_to_django_and_says_when_it_was_refused() {
    let (lab, django) = (Lab::new(), Django::start("5.2", &[]));
    let page = django.url("/admin/");
    save(&lab, &[&page, "--field", "username", "--field", "password"], "admin\nnot-the-password");
    lab.fails(&["vault", "login", &page], 1, "login_refused");
    save(&lab, &[&page], Django::PASSWORD);
    assert_eq!(lab.ok(&["vault", "login"])["url"], page);
}
