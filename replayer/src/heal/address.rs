//! Where a link or a frame leads, less what differs between deployments and visits.

use super::words::{Words, is_code};

/// Stands for a record's number or a token.
const VARIABLE: &str = "*";

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Address {
    /// The first label of a host such as `help.example.com`, which says as much as a folder does.
    subdomain: String,
    /// `example` in `help.example.com`. Empty for a local or a relative address.
    site: String,
    /// The path's segments, then the fragment's.
    segments: Vec<String>,
    query: Vec<String>,
}

impl Address {
    /// `None` for a link that only runs a script.
    pub fn parse(url: &str) -> Option<Self> {
        let url = url.trim().to_lowercase();
        if !leads_somewhere(&url) {
            return None;
        }
        let (url, fragment) = url.split_once('#').unwrap_or((&url, ""));
        let (url, query) = url.split_once('?').unwrap_or((url, ""));
        let (host, path) =
            url.split_once("//").map_or(("", url), |(_, rest)| rest.split_once('/').unwrap_or((rest, "")));
        let labels: Vec<_> = host.split('.').collect();
        let named = labels.len() > 2 && labels[0] != "www" && !labels[0].contains(|c: char| c.is_ascii_digit());
        let segments = path.split('/').chain(fragment.split('/')).map(without_extension);
        let query = query.split('&').filter_map(|pair| pair.split_once('='));
        Some(Self {
            subdomain: if named { labels[0].into() } else { String::new() },
            site: labels.iter().rev().nth(1).filter(|label| label.parse::<u8>().is_err()).copied().unwrap_or("").into(),
            segments: segments.filter(|segment| !["", "index"].contains(segment)).map(masked).collect(),
            query: query.map(|(key, value)| format!("{key}={}", masked(value))).collect(),
        })
    }

    /// Whether both lead to the same kind of page, on whatever host.
    pub fn same_path(&self, other: &Self) -> bool {
        self.segments == other.segments
    }

    /// Whether a parameter that both have differs in a word: `?plan=free` and `?plan=pro`.
    pub fn queries_conflict(&self, other: &Self) -> bool {
        let worded = |pair: &&String| {
            pair.split_once('=')
                .is_some_and(|(_, value)| value.len() < 16 && value.bytes().all(|b| b.is_ascii_lowercase()))
        };
        let key = |pair: &'_ str| pair.split('=').next().map(str::to_owned);
        self.query
            .iter()
            .filter(worded)
            .any(|a| !other.query.contains(a) && other.query.iter().filter(worded).any(|b| key(a) == key(b)))
    }

    pub fn same_page(&self, other: &Self) -> bool {
        let same_site = self.site == other.site || self.site.is_empty() || other.site.is_empty();
        let same_host = same_site && (!self.segments.is_empty() || self.subdomain == other.subdomain);
        same_host && self.same_path(other) && !self.queries_conflict(other)
    }

    /// Whether it picks a record by number. The same number may be another record in another database.
    pub fn is_numbered(&self) -> bool {
        self.segments.iter().any(|segment| segment == VARIABLE) || self.query.iter().any(|pair| pair.ends_with("id=*"))
    }

    /// The words of its last segment, which often repeat the link's name.
    pub fn slug(&self) -> Words {
        Words::of_identifier(self.segments.last().unwrap_or(&self.subdomain))
    }

    pub fn words(&self) -> Words {
        Words::of_identifier(&format!("{} {}", self.subdomain, self.segments.join(" ")))
    }
}

pub(crate) fn leads_somewhere(url: &str) -> bool {
    !(url.is_empty() || url.ends_with('#') || url.ends_with("#!") || url.starts_with("javascript:"))
}

/// A path with its numbers and tokens masked: `/orders/*/edit`.
pub(crate) fn page_pattern(path: &str) -> String {
    format!("/{}", path.split('/').filter(|segment| !segment.is_empty()).map(masked).collect::<Vec<_>>().join("/"))
}

fn without_extension(segment: &str) -> &str {
    [".html", ".htm", ".php", ".aspx", ".jsp"].iter().find_map(|end| segment.strip_suffix(end)).unwrap_or(segment)
}

fn masked(part: &str) -> String {
    let varies =
        part.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') || part.split(['-', '_', '.']).any(is_code);
    let is_hex = part.len() >= 12 && part.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    if varies || is_hex { VARIABLE.into() } else { part.into() }
}
