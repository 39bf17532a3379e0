//! `act`, `find-best` and the cache that they share.

use crate::support::{Django, Lab, Site};

const TWO_EMAILS: &str = "<fieldset><legend>Billing</legend><label>Email <input id=billing></label></fieldset>
    <fieldset><legend>Shipping</legend><label>Email <input id=shipping></label></fieldset>";

#[test]
fn intents_alone_sign_in_to_django_and_search_it() {
    let (lab, django) = (Lab::new(), Django::start("5.2", &["bob", "eve"]));
    lab.ok(&["navigate", &django.url("/admin/auth/user/")]);
    lab.ok(&["act", "--intent", "fill_username", "--value", "admin"]);
    lab.ok(&["act", "--intent", "fill_password", "--value", Django::PASSWORD]);
    lab.ok(&["act", "--intent", "submit_form"]);
    lab.ok(&["act", "--intent", "search_field", "--value", "eve"]);
    assert!(lab.ok(&["act", "--intent", "submit_form"])["url"].as_str().unwrap().ends_with("?q=eve"));
    assert!(lab.ok(&["act", "--intent", "main_content"])["text"].as_str().unwrap().contains("Select user to change"));
    let stored = std::fs::read(lab.ok(&["cache", "stats"])["path"].as_str().unwrap()).unwrap();
    assert!(!String::from_utf8_lossy(&stored).contains(Django::PASSWORD));
}

#[test]
fn a_tie_is_refused_until_a_fill_has_shown_which_is_meant() {
    let (lab, site) = (Lab::new(), Site::new());
    lab.ok(&["navigate", &site.page("/", TWO_EMAILS)]);
    let fill = ["act", "--intent", "fill_email", "--value", "ada@example.test"];
    let message = lab.fails(&fill, 1, "no_clear_match");
    assert!(message.contains(r#""Email" in "Billing""#) && message.contains(r#""Email" in "Shipping""#), "{message}");
    assert_eq!(lab.eval("billing.value + shipping.value"), "");
    assert_eq!(lab.ok(&["cache", "stats"])["entries"], 0);

    lab.ok(&["fill", "#shipping", "x"]);
    assert_eq!(lab.ok(&fill)["cached"], true);
    assert_eq!(lab.eval("billing.value + '|' + shipping.value"), "|ada@example.test");
    assert!(lab.text(&["cache", "list"]).contains(r#"127.0.0.1/  fill_email  textbox "Email" in "Shipping""#));
    assert_eq!(lab.ok(&["--session", "other", "cache", "stats"])["entries"], 0);

    lab.ok(&["cache", "clear"]);
    lab.fails(&["find-best", "--intent", "fill_email"], 1, "no_clear_match");
}

#[test]
fn find_best_gives_a_ref_and_does_nothing() {
    let (lab, site) = (Lab::new(), Site::new());
    let banner = "<div>We use cookies. <button>Reject all</button> <button onclick=\"document.title='ok'\">Accept all</button></div>";
    lab.ok(&["navigate", &site.page("/", banner)]);
    let found = lab.ok(&["find-best", "--intent", "accept_cookies"]);
    assert_eq!(lab.eval("document.title"), "");
    assert_eq!(lab.ok(&["click", found["ref"].as_str().unwrap()])["title"], "ok");
}

#[test]
fn a_value_is_required_where_one_is_typed_and_refused_elsewhere() {
    let lab = Lab::new();
    lab.fails(&["act", "--intent", "fill_email"], 2, "no_value");
    lab.fails(&["act", "--intent", "dismiss", "--value", "x"], 2, "usage");
}
