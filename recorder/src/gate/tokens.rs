//! Credentials that nobody typed: cookies, CSRF and session tokens, and the URL parameters that carry them.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Whether a parameter, cookie or hidden field of this name holds a credential.
fn names_credential(name: &str) -> bool {
    const PARTS: &[&str] =
        &["token", "csrf", "xsrf", "secret", "passw", "sessid", "session", "apikey", "signature", "credential", "saml"];
    const WHOLE: &[&str] =
        &["sid", "auth", "authorization", "pwd", "pass", "pin", "otp", "cvv", "cvc", "sig", "jwt", "sesskey"];
    let name = name.to_lowercase().replace(['_', '-', '.'], "");
    PARTS.iter().any(|part| name.contains(part)) || WHOLE.contains(&name.as_str()) || name.ends_with("nonce")
}

/// Whether a value looks random rather than chosen.
fn looks_random(value: &str) -> bool {
    let has = |class: fn(&char) -> bool| value.chars().any(|c| class(&c));
    value.len() >= 16 && has(char::is_ascii_digit) && has(char::is_ascii_alphabetic) && !value.contains([' ', '@'])
}

/// Whether a cookie or header is worth removing wherever its value shows up.
pub(super) fn is_cookie_token(name: &str, value: &str) -> bool {
    is_field_token(name, value) || looks_random(value)
}

/// A hidden field with a random value is often a record's id, so only its name can mark it as a token.
pub(super) fn is_field_token(name: &str, value: &str) -> bool {
    names_credential(name) && value.len() >= 8 && super::forms::is_searchable(value) && !value.starts_with(['/', '['])
}

/// Whether a URL's parameter must be hidden.
fn is_secret_parameter(name: &str, value: &str) -> bool {
    let in_oauth = matches!(name, "code" | "state" | "key" | "ticket");
    // `session=2` and `max_tokens=50` are settings, but no PIN is too short to hide.
    let setting = value.len() < 8 && ["session", "token"].iter().any(|word| name.to_lowercase().contains(word));
    !value.starts_with('[') && ((names_credential(name) && !setting) || (in_oauth && looks_random(value)))
}

/// Replaces the password and each secret parameter of every URL in `text` with what `hide` gives for its name and
/// value.
pub(super) fn hide_in_urls<'a>(text: &'a str, mut hide: impl FnMut(&str, &str) -> String) -> Cow<'a, str> {
    static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
        let parameter = r#"((?:[?&;#]|%3[Ff]|%26)([A-Za-z0-9_.\-]+)(?:=|%3[Dd]))([^&;#?\x00- "'<>]+)"#;
        Regex::new(&format!(r"{parameter}|(://[^/:@\x00- ]+:)([^/@\x00- ]+)@")).expect("the pattern is valid")
    });
    if !text.contains(['=', '@', '%']) {
        return text.into();
    }
    CREDENTIAL.replace_all(text, |found: &Captures| match (found.get(3), found.get(5)) {
        (Some(value), _) if is_secret_parameter(&found[2], value.as_str()) => {
            format!("{}{}", &found[1], hide(&found[2], value.as_str()))
        }
        // A `next=` parameter holds another address.
        (Some(value), _) => format!("{}{}", &found[1], hide_nested(value.as_str())),
        (_, Some(password)) if !password.as_str().starts_with('[') => {
            format!("{}{}@", &found[4], hide("password", password.as_str()))
        }
        _ => found[0].to_owned(),
    })
}

fn hide_nested(value: &str) -> String {
    let mut parts = value.split("%26");
    let hidden = |part: &str| {
        let start = part.rfind("%3F").map_or(0, |at| at + 3);
        match part[start..].split_once("%3D") {
            Some((name, value)) if is_secret_parameter(name, value) => {
                format!("{}{name}%3D{}", &part[..start], super::HIDDEN)
            }
            _ => part.to_owned(),
        }
    };
    parts.by_ref().map(hidden).collect::<Vec<_>>().join("%26")
}
