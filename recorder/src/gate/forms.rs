//! The ways in which a secret may be written.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// Blanking anything shorter everywhere would damage the evidence, and give the secret away by where it was blanked.
const SHORTEST: usize = 6;
/// The start of a secret that is this long is hidden too: a page sees each such start as it is typed.
const SHORTEST_PREFIX: usize = 8;
const LONGEST_PREFIX: usize = 64;
/// Words that pages use themselves.
const COMMON: &[&str] = &[
    "000000",
    "111111",
    "123456",
    "1234567",
    "12345678",
    "123456789",
    "account",
    "administrator",
    "changeme",
    "default",
    "example",
    "letmein",
    "manager",
    "password",
    "private",
    "qwerty",
    "sample",
    "secret",
    "service",
    "system",
    "testing",
    "username",
    "welcome",
];

const STRICT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
/// As `encodeURIComponent`.
pub(super) const COMPONENT: &AsciiSet = &STRICT.remove(b'!').remove(b'*').remove(b'\'').remove(b'(').remove(b')');
const FORM: &AsciiSet = &STRICT.remove(b'*').add(b'~');
const KEEPING_SLASH: &AsciiSet = &STRICT.remove(b'/');
/// What a browser escapes in a query, or a path, that it is given raw.
const QUERY: &AsciiSet = &percent_encoding::CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'\'');
const PATH: &AsciiSet = &QUERY.remove(b'\'').add(b'`').add(b'{').add(b'}').add(b'^').add(b'|');

pub(super) fn is_searchable(value: &str) -> bool {
    value.trim().chars().count() >= SHORTEST && !COMMON.contains(&value.trim().to_lowercase().as_str())
}

/// A card number, by its length, its issuer's digit and its check digit.
pub(crate) fn card_digits(value: &str) -> Option<String> {
    let digits: String = value.chars().filter(|c| !matches!(c, ' ' | '-')).collect();
    let shaped = (15..=19).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit());
    let luhn = digits.bytes().rev().enumerate().map(|(place, byte)| {
        let weighted = u32::from(byte.wrapping_sub(b'0')) << (place % 2);
        weighted / 10 + weighted % 10
    });
    (shaped && digits.starts_with(['2', '3', '4', '5', '6']) && luhn.sum::<u32>() % 10 == 0).then_some(digits)
}

/// As a person may read it.
pub(super) fn plain(value: &str) -> Vec<String> {
    let mut forms = vec![value.to_owned(), value.split_whitespace().collect::<Vec<_>>().join(" ")];
    if let Some(digits) = card_digits(value) {
        let groups: Vec<_> = (0..digits.len()).step_by(4).map(|at| &digits[at..digits.len().min(at + 4)]).collect();
        forms.extend(["", " ", "-"].map(|between| groups.join(between)));
    }
    forms
}

/// Plain, and escaped for a URL, HTML and JSON.
fn escaped(value: &str) -> Vec<String> {
    let mut forms = plain(value);
    for set in [STRICT, COMPONENT, FORM, KEEPING_SLASH, QUERY, PATH, NON_ALPHANUMERIC] {
        let once = utf8_percent_encode(value, set).to_string();
        for once in [once.replace("%20", "+"), once] {
            // Twice, as inside a `next=` parameter.
            forms.extend([utf8_percent_encode(&once, COMPONENT).to_string(), once]);
        }
    }
    let text = value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    for quote in ["\"", "&quot;", "&#34;"] {
        forms.extend(
            ["'", "&#39;", "&#x27;", "&apos;"].map(|apostrophe| text.replace('"', quote).replace('\'', apostrophe)),
        );
    }
    let json = serde_json::Value::from(value).to_string();
    let json = &json[1..json.len() - 1];
    for more in [&['\0'][..], &['<', '>', '&'], &['<', '>', '&', '\'']] {
        let unit = |unit: u16| match char::from_u32(unit.into()).filter(|c| c.is_ascii() && !more.contains(c)) {
            Some(kept) => kept.to_string(),
            None => format!("\\u{unit:04x}"),
        };
        forms.push(json.encode_utf16().map(unit).collect());
    }
    forms.extend([json.to_owned(), json.replace('/', "\\/")]);
    forms
}

/// In base64, the characters that it alone decides, at each of the three places where it can start.
fn base64(value: &str) -> Vec<String> {
    let mut forms = Vec::new();
    for engine in [STANDARD_NO_PAD, URL_SAFE_NO_PAD] {
        forms.push(engine.encode(value));
        for (offset, shared) in [(0, 0), (1, 2), (2, 3)] {
            let bytes = [&[0; 2][..offset], value.as_bytes()].concat();
            forms.push(engine.encode(&bytes)[shared..bytes.len() * 4 / 3].to_owned());
        }
    }
    let in_urls: Vec<_> = forms.iter().map(|form| utf8_percent_encode(form, COMPONENT).to_string()).collect();
    [forms, in_urls].concat()
}

fn distinct(mut forms: Vec<String>) -> Vec<String> {
    forms.sort();
    forms.dedup();
    forms
}

pub(super) fn whole(value: &str) -> Vec<String> {
    distinct([escaped(value), base64(value)].concat())
}

pub(super) fn prefixes(value: &str) -> Vec<String> {
    let ends = value.char_indices().map(|(at, _)| at).take(LONGEST_PREFIX).skip(SHORTEST_PREFIX);
    // A start such as "Administ" may be an ordinary word; one with a digit or a sign in it is not.
    let telling = |start: &&str| is_searchable(start) && !start.trim().chars().all(char::is_alphabetic);
    let starts = ends.map(|end| &value[..end]).filter(telling);
    let written = |start: &str| {
        let component = utf8_percent_encode(start, COMPONENT).to_string();
        [start.to_owned(), component.replace("%20", "+"), component]
    };
    distinct(starts.flat_map(written).collect())
}

/// A token is only ever passed on, so it needs fewer forms. There can be hundreds.
pub(super) fn of_token(value: &str) -> Vec<String> {
    let decoded = percent_encoding::percent_decode_str(value).decode_utf8_lossy().into_owned();
    distinct(vec![value.to_owned(), utf8_percent_encode(value, COMPONENT).to_string(), decoded])
}
