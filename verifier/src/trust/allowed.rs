//! A line of an `allowed_signers` file, as ssh-keygen(1) describes it under ALLOWED SIGNERS.

use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use ssh_key::PublicKey;

use super::Standing;

/// Stands for the last day of the year 9999, a common way to say "never", which is later than any `Timestamp`.
const LATEST: Timestamp = Timestamp::constant(253_402_207_200, 0);

#[derive(Debug, Clone, PartialEq)]
pub struct AllowedSigner {
    pub principals: String,
    pub key: PublicKey,
    /// A comma-separated list of patterns. Without it, any namespace will do.
    pub namespaces: Option<String>,
    pub valid_after: Option<Timestamp>,
    pub valid_before: Option<Timestamp>,
    /// The key vouches for certificates, and not for signatures of its own.
    pub cert_authority: bool,
}

impl AllowedSigner {
    pub fn new(principals: &str, key: PublicKey) -> Self {
        let principals = principals.into();
        Self { principals, key, namespaces: None, valid_after: None, valid_before: None, cert_authority: false }
    }

    /// How this line judges a signature by its key.
    pub(super) fn standing(&self, namespace: &str, at: Timestamp) -> Standing {
        if self.namespaces.as_ref().is_some_and(|patterns| !matches_list(patterns, namespace)) {
            Standing::OtherNamespace { namespace: namespace.into() }
        } else if let Some(from) = self.valid_after.filter(|from| at < *from) {
            Standing::NotYetValid { from }
        } else if let Some(since) = self.valid_before.filter(|until| at.as_second() > until.as_second()) {
            Standing::Expired { since }
        } else {
            Standing::Trusted
        }
    }

    fn set_option(&mut self, option: &str) -> Result<(), String> {
        let (name, quoted) = option.split_once('=').unwrap_or((option, ""));
        let value = unquote(quoted).ok_or(format!("the value of {name} needs double quotes"));
        let repeated = match name.to_ascii_lowercase().as_str() {
            "cert-authority" => std::mem::replace(&mut self.cert_authority, true),
            "namespaces" => self.namespaces.replace(value?.into()).is_some(),
            "valid-after" => self.valid_after.replace(parse_time(value?)?).is_some(),
            "valid-before" => self.valid_before.replace(parse_time(value?)?).is_some(),
            _ => return Err(format!("{name:?} is neither an option nor the start of a public key")),
        };
        if repeated { Err(format!("{name} is given twice")) } else { Ok(()) }
    }
}

impl FromStr for AllowedSigner {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, String> {
        let (principals, rest) = split_unquoted(line.trim(), char::is_whitespace);
        let (mut options, key) = match parse_key(rest) {
            Some(key) => ("", key),
            None if parse_key(line).is_some() => return Err("it needs a name before the key".into()),
            None => {
                let (options, rest) = split_unquoted(rest, char::is_whitespace);
                (options, parse_key(rest).ok_or("it has no valid public key")?)
            }
        };
        let principals = unquote(principals).unwrap_or(principals);
        if principals.is_empty() || principals.contains('"') {
            return Err("its name is empty, or has a stray double quote".into());
        }
        let mut signer = Self::new(principals, key);
        while !options.is_empty() {
            let (option, rest) = split_unquoted(options, |c| c == ',');
            signer.set_option(option)?;
            options = rest;
        }
        Ok(signer)
    }
}

/// The line, with its times in UTC.
impl std::fmt::Display for AllowedSigner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let time = |name, at: Option<Timestamp>| at.map(|at| format!("{name}=\"{}\"", at.strftime("%Y%m%d%H%M%SZ")));
        let options = [
            self.cert_authority.then(|| "cert-authority".into()),
            self.namespaces.as_ref().map(|patterns| format!("namespaces=\"{patterns}\"")),
            time("valid-after", self.valid_after),
            time("valid-before", self.valid_before),
        ];
        let options = options.into_iter().flatten().collect::<Vec<_>>().join(",");
        let quote = if self.principals.contains(char::is_whitespace) { "\"" } else { "" };
        let space = if options.is_empty() { "" } else { " " };
        let key = PublicKey::from(self.key.key_data().clone()).to_string();
        write!(f, "{quote}{}{quote} {options}{space}{key}", self.principals)
    }
}

/// Reads `TYPE BASE64`, and ignores any comment after it.
pub(super) fn parse_key(text: &str) -> Option<PublicKey> {
    let mut words = text.split_whitespace();
    PublicKey::from_openssh(&format!("{} {}", words.next()?, words.next()?)).ok()
}

fn split_unquoted(text: &str, is_separator: impl Fn(char) -> bool) -> (&str, &str) {
    let mut quoted = false;
    let parts = text.split_once(|c| {
        quoted ^= c == '"';
        !quoted && is_separator(c)
    });
    parts.map_or((text, ""), |(first, rest)| (first, rest.trim_start()))
}

fn unquote(text: &str) -> Option<&str> {
    text.strip_prefix('"')?.strip_suffix('"').filter(|inner| !inner.contains('"'))
}

/// `YYYYMMDD[HHMM[SS]]`, in the local time zone unless `Z` or `UTC` follows.
fn parse_time(text: &str) -> Result<Timestamp, String> {
    let upper = text.to_ascii_uppercase();
    let (digits, zone) = match upper.strip_suffix('Z').or(upper.strip_suffix("UTC")) {
        Some(digits) => (digits, TimeZone::UTC),
        None => (upper.as_str(), TimeZone::system()),
    };
    let time = DateTime::strptime("%Y%m%d%H%M%S", format!("{digits:0<14}")).ok();
    let time = time.map(|time| zone.to_timestamp(time).unwrap_or(LATEST));
    time.filter(|_| matches!(digits.len(), 8 | 12 | 14) && digits.bytes().all(|byte| byte.is_ascii_digit()))
        .ok_or(format!("{text:?} is not a time of the form YYYYMMDD[HHMM[SS]][Z]"))
}

/// One pattern must match, and none that is negated by `!`.
fn matches_list(patterns: &str, text: &str) -> bool {
    let mut patterns = patterns.split(',');
    !patterns.clone().filter_map(|pattern| pattern.strip_prefix('!')).any(|pattern| matches(pattern, text))
        && patterns.any(|pattern| matches(pattern, text))
}

/// `*` stands for any text and `?` for any one character.
fn matches(pattern: &str, text: &str) -> bool {
    // Whether the pattern so far matches the first `i` bytes of the text.
    let mut reached: Vec<_> = (0..=text.len()).map(|i| i == 0).collect();
    for symbol in pattern.bytes() {
        if symbol == b'*' {
            (1..reached.len()).for_each(|i| reached[i] |= reached[i - 1]);
        } else {
            let advanced = text.bytes().zip(&reached).map(|(byte, so_far)| *so_far && [byte, b'?'].contains(&symbol));
            reached = [false].into_iter().chain(advanced).collect();
        }
    }
    reached[text.len()]
}
