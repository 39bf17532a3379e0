//! Whether two addresses or messages are the same but for ids, times and tokens.

use std::sync::LazyLock;

use regex::Regex;
use url::Url;

/// A path segment that a server made up. A version such as `v2` or a page such as `step2` is not one.
fn is_generated(segment: &str) -> bool {
    let digits = segment.bytes().filter(u8::is_ascii_digit).count();
    let numbered = segment
        .split(['-', '_', '.', ':'])
        .any(|part| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit()));
    let mixed_case =
        segment.contains(char::is_lowercase) && segment.chars().skip(1).filter(char::is_ascii_uppercase).count() >= 3;
    numbered
        || digits >= 3
        || (segment.len() >= 6 && (digits > 0 || mixed_case) && !is_word_and_digit(segment))
        || segment.contains('[')
}

fn is_word_and_digit(segment: &str) -> bool {
    let stem = segment.split('.').next().unwrap_or_default().trim_end_matches(|c: char| c.is_ascii_digit());
    stem.bytes().all(|byte| byte.is_ascii_lowercase() || matches!(byte, b'-' | b'_'))
}

/// The path, and a fragment that an application routes by.
fn segments(url: &Url) -> impl Iterator<Item = &str> {
    let route =
        url.fragment().filter(|fragment| fragment.starts_with(['/', '!'])).and_then(|route| route.split('?').next());
    url.path().split('/').chain(route.unwrap_or_default().split('/')).filter(|segment| !segment.is_empty())
}

/// Queries are left out: they are where times, tokens and cursors go.
pub(crate) fn same_place(recorded: &str, actual: &str) -> bool {
    let (Ok(a), Ok(b)) = (Url::parse(recorded), Url::parse(actual)) else { return recorded == actual };
    // Another copy of a site has other ports, and on this machine, either name for it.
    let host = |url: &Url| url.host_str().map(|host| host.trim_start_matches("www.").replace("localhost", "127.0.0.1"));
    let alike = |(a, b): (&str, &str)| a == b || (is_generated(a) && (is_generated(b) || b.len() == a.len()));
    host(&a) == host(&b) && segments(&a).count() == segments(&b).count() && segments(&a).zip(segments(&b)).all(alike)
}

/// Whether two hosts belong to one site, as `app.example.com` and `api.example.com` do.
pub(super) fn same_site(a: &str, b: &str) -> bool {
    let site = |url: &str| {
        let host = Url::parse(url).ok()?.host_str()?.replace("localhost", "127.0.0.1");
        Some(host.rsplit('.').take(2).map(str::to_owned).collect::<Vec<_>>())
    };
    site(a) == site(b)
}

/// A short number is kept, since it is more often a count or a row's name than an id.
pub(super) fn same_message(recorded: &str, actual: &str) -> bool {
    static CHANGING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)#[0-9]+|[0-9]+([:/.-][0-9]+){2,}|[0-9]+:[0-9]+|\w*[0-9]\w*[0-9]\w*[0-9]\w*[0-9]\w*")
            .expect("the pattern is valid")
    });
    CHANGING.replace_all(recorded, "#") == CHANGING.replace_all(actual, "#")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_and_queries_may_change_but_words_may_not() {
        for (recorded, actual, same) in [
            ("/user/2/change/", "/user/31/change/?next=1", true),
            ("/o/9f8b2c1e-77aa-4b1c-9d3e-0a1b2c3d4e5f", "/o/11111111-aaaa-4b1c-9d3e-ffffffffffff", true),
            ("/o/ord_a1b2c3", "/o/ord_zz9yyx", true),
            ("/#/active", "/#/completed", false),
            ("/checkout/step2", "/checkout/step3", false),
            ("/orders/7", "/orders/new", false),
            ("/account", "/login", false),
        ] {
            assert_eq!(
                same_place(&format!("http://a.test{recorded}"), &format!("http://a.test:81{actual}")),
                same,
                "{recorded}"
            );
        }
    }

    #[test]
    fn a_message_may_change_its_ids_and_times_but_not_its_question() {
        assert!(same_message("Order 10482 placed at 9:14", "Order 99120 placed at 17:02"));
        assert!(!same_message("Delete Crate 12?", "Delete Crate 120?"));
        assert!(!same_message("Keep this draft?", "Close your account?"));
    }
}
