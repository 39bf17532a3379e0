//! Fetches an RFC 3161 timestamp for a sealed bundle. This is the only request that Reenact makes by itself.

use std::path::{Path, PathBuf};
use std::time::Duration;

use reenact_bundle_format::{Failure, Timestamp};
use reenact_verifier::{Bundle, Trust, limits};
use url::Url;

use crate::{Caller, Result};

/// Checks the value of `--tsa`, so that a command can refuse a bad one before it does anything.
pub fn parse_url(text: &str) -> Result<String, String> {
    let is_web = Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
    if is_web { Ok(text.into()) } else { Err("expected an http:// or https:// URL".into()) }
}

/// Timestamps a sealed bundle in place, and returns the authority's time. If this fails the bundle stays as it was,
/// and the error says so and how to add the timestamp later. Call it in the caller's process, for its proxy settings.
pub async fn timestamp(caller: &Caller, bundle: &Path, url: &str) -> Result<Timestamp> {
    timestamp_into(caller, bundle.into(), bundle.into(), url).await
}

pub(crate) async fn timestamp_into(caller: &Caller, path: PathBuf, output: PathBuf, url: &str) -> Result<Timestamp> {
    let (author, timeout, url) = (caller.author()?, caller.timeout(), url.to_owned());
    let work = move || {
        let bundle = Bundle::open(&path, &Trust::default())?;
        let query = bundle.timestamp_query();
        let added = post(&url, &query.body(), timeout)
            .and_then(|answer| Ok(bundle.add_timestamp(&query, &answer, &author, &output)?));
        added.map_err(|failure| Failure {
            message: format!("{} is sealed, but the timestamp was not added: {failure}", path.display()),
            hint: format!("{} Add it later with `reenact timestamp {path:?} --tsa URL`.", failure.hint),
            ..failure
        })
    };
    tokio::task::spawn_blocking(work).await.expect("timestamping does not panic")
}

fn post(url: &str, query: &[u8], timeout: Duration) -> Result<Vec<u8>> {
    let agent = ureq::Agent::config_builder().timeout_global(Some(timeout)).build().new_agent();
    let answer = agent.post(url).content_type("application/timestamp-query").send(query);
    answer.and_then(|mut answer| answer.body_mut().with_config().limit(limits::PROOF).read_to_vec()).map_err(|error| {
        // The rest of the URL may hold an account's password or token.
        let origin = Url::parse(url).map(|url| url.origin().ascii_serialization()).unwrap_or_default();
        let message = format!("the timestamp authority at {origin} gave no timestamp ({error})");
        Failure::new("timestamp_failed", message, "Check the URL and the network.")
    })
}
