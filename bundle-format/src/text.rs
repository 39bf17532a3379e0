//! Text that comes from pages and users, on its way in from a file or out to a person.

/// Decodes a text file as editors save it: UTF-8, or whatever its byte order mark says.
pub fn decode_text(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// Escapes what a terminal would obey rather than show. Line feeds and tabs stay.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (c.is_control() && c != '\n' && c != '\t') {
            out.extend(c.escape_unicode());
        } else {
            out.push(c);
        }
    }
    out
}

/// The first name that is free, among those that `name` makes with no number, with 2, with 3 and so on.
pub fn first_free<T>(name: impl Fn(Option<u32>) -> T, is_free: impl Fn(&T) -> bool) -> T {
    [None].into_iter().chain((2..).map(Some)).map(name).find(is_free).expect("some number is free")
}

/// Puts `text` on one line of at most `limit` characters.
pub fn shorten(text: &str, limit: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.chars().count() <= limit {
        return line;
    }
    line.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}
