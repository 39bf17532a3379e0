//! A secret that a replay was given, and the only places where it may go.

use percent_encoding::utf8_percent_encode;
use reenact_bundle_format::Failure;
use zeroize::Zeroizing;

use super::{forms, placeholder};

#[derive(Clone)]
pub struct Secret {
    pub name: String,
    pub value: Zeroizing<String>,
    pub origins: Vec<String>,
}

/// As a page's `origin` gives it.
pub fn origin_of(url: &str) -> String {
    url::Url::parse(url).map_or_else(|_| "null".into(), |url| url.origin().ascii_serialization())
}

impl Secret {
    pub(crate) fn value_for(&self, origin: &str) -> Result<&str, Failure> {
        if self.origins.iter().any(|allowed| allowed == origin) {
            return Ok(&self.value);
        }
        Err(Failure::new(
            "secret_origin",
            format!(
                "the secret \"{}\" belongs to {}, and was not given to {origin}",
                self.name,
                self.origins.join(" and ")
            ),
            "If the site has moved, say so with --base-url or --map-origin.",
        ))
    }

    /// Puts secrets back where `text` has their placeholders, for use at `origin`.
    pub(crate) fn expand(secrets: &[Self], text: &str, origin: &str, in_url: bool) -> Result<String, Failure> {
        secrets.iter().filter(|secret| text.contains(&placeholder(&secret.name))).try_fold(
            text.to_owned(),
            |text, secret| {
                let value = secret.value_for(origin)?;
                let written =
                    if in_url { utf8_percent_encode(value, forms::COMPONENT).to_string() } else { value.into() };
                Ok(text.replace(&placeholder(&secret.name), &written))
            },
        )
    }
}
