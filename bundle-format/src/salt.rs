//! Every content file holds a random salt, so that once it is withheld its digest cannot confirm a guess.

const ATTACHMENT_HEADER: usize = 33;

/// 128 random bits in hexadecimal.
pub fn random_hex() -> String {
    hex::encode(random::<16>())
}

pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system supplies randomness");
    bytes
}

/// A JSON object of one or more fields, with a `salt` field added.
pub(crate) fn json(object: &[u8]) -> Vec<u8> {
    [br#"{"salt":""#, random_hex().as_bytes(), b"\",", &object[1..]].concat()
}

/// A JPEG with a comment segment added. JFIF requires its own segment to come first.
pub(crate) fn jpeg(image: &[u8]) -> Vec<u8> {
    let after_header = match image {
        [0xFF, 0xD8, 0xFF, 0xE0, high, low, ..] => 4 + usize::from(u16::from_be_bytes([*high, *low])),
        _ => 2,
    };
    let (header, rest) = image.split_at(after_header.min(image.len()));
    [header, &[0xFF, 0xFE, 0, 34], random_hex().as_bytes(), rest].concat()
}

/// The line that comes before an attachment's own bytes.
pub(crate) fn attachment_header() -> String {
    random_hex() + "\n"
}

/// An attachment's own bytes, given the content of its file in `files/`.
pub fn attachment_content(stored: &[u8]) -> &[u8] {
    stored.get(ATTACHMENT_HEADER..).unwrap_or_default()
}
