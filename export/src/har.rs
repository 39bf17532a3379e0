//! HAR 1.2. A bundle keeps no bodies, cookies or request headers, so neither does this.

use std::collections::HashMap;
use std::path::Path;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use reenact_bundle_format::{Request, Step, Timestamp};
use reenact_report::words::count;
use reenact_verifier::Bundle;
use serde_json::{Value, json};
use url::{Position, Url};

use crate::output::Output;
use crate::{Notices, Result};

/// What browsers leave as it is after the host, but RFC 3986, and so a HAR validator, does not allow.
const NOT_IN_URI: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

pub fn har(bundle: &Bundle, path: &Path) -> Result<Notices> {
    let mut output = Output::create(bundle, path)?;
    output.write(|out| out.write_all(b"{\"log\":{\"entries\":["))?;
    let mut pages = Pages::default();
    let (mut separator, mut withheld, mut dropped) = ("\n", 0, 0);
    for record in bundle.records() {
        let Some(step) = record?.step else {
            withheld += 1;
            continue;
        };
        dropped += step.effects.dropped;
        for request in &step.effects.requests {
            let entry = entry(request, step.number, &pages.of(&step));
            output.write(|out| write!(out, "{separator}{entry}"))?;
            separator = ",\n";
        }
    }
    let manifest = bundle.manifest();
    let (browser, version) = manifest.browser.product.split_once('/').unwrap_or((&manifest.browser.product, ""));
    let rest = json!({
        "version": "1.2",
        "creator": { "name": "reenact", "version": env!("CARGO_PKG_VERSION") },
        "browser": { "name": browser, "version": version },
        "comment": format!("From the bundle {}, signed by {}.", bundle.digest(), bundle.signer()),
        "pages": pages.all,
    });
    output.write(|out| writeln!(out, "\n],{}}}", &rest.to_string()[1..]))?;
    output.finish()?;
    let notices = [
        (withheld > 0).then(|| format!("Left out: the requests of {}.", count(withheld, "withheld step"))),
        (dropped > 0).then(|| format!("The recording did not keep {dropped} requests and console lines.")),
    ];
    Ok(notices.into_iter().flatten().collect())
}

#[derive(Default)]
struct Pages {
    all: Vec<Value>,
    /// By tab, the step with which its present page began.
    began: HashMap<u32, u32>,
}

impl Pages {
    /// The id of the page that a step's requests belong to. A step that loads a document begins a new one.
    fn of(&mut self, step: &Step) -> String {
        let loads = step.effects.navigations.iter().any(|navigation| !navigation.same_document);
        if self.began.get(&step.page).is_none_or(|&began| loads && began != step.number) {
            self.began.insert(step.page, step.number);
            self.all.push(json!({
                "startedDateTime": time(step.at),
                "id": format!("page_{}", step.number),
                "title": if step.title.is_empty() { &step.url_after } else { &step.title },
                "pageTimings": { "onContentLoad": -1, "onLoad": -1 },
            }));
        }
        format!("page_{}", self.began[&step.page])
    }
}

fn entry(request: &Request, step: u32, page: &str) -> Value {
    let url = Url::parse(&request.url).ok();
    let query: Vec<_> = url.iter().flat_map(Url::query_pairs).map(|(name, value)| pair(&name, &value)).collect();
    let headers: Vec<_> = request.headers.iter().map(|(name, value)| pair(name, value)).collect();
    let header = |name| request.headers.get(name).map(String::as_str);
    let duration = request.duration_ms.unwrap_or(0.0).max(0.0);
    json!({
        "pageref": page,
        "startedDateTime": time(request.at),
        "time": duration,
        "request": {
            "method": request.method,
            "url": url.as_ref().map_or_else(|| request.url.clone(), uri),
            "httpVersion": request.protocol,
            "cookies": [], "headers": [], "queryString": query, "headersSize": -1, "bodySize": -1,
        },
        "response": {
            "status": request.status.unwrap_or(0),
            "statusText": "",
            "httpVersion": request.protocol,
            "cookies": [],
            "headers": headers,
            "content": { "size": request.size, "mimeType": header("content-type").unwrap_or("x-unknown") },
            "redirectURL": header("location").unwrap_or_default(),
            "headersSize": -1, "bodySize": -1,
            "_transferSize": request.size,
            "_error": request.failure,
        },
        "cache": {},
        // Only the whole duration is recorded, and HAR requires the parts to add up to it.
        "timings": { "send": 0, "wait": duration, "receive": 0 },
        "_resourceType": request.resource,
        "_step": step,
    })
}

/// Without its fragment, as HAR requires.
fn uri(url: &Url) -> String {
    let rest = utf8_percent_encode(&url[Position::BeforePath..Position::AfterQuery], NOT_IN_URI);
    format!("{}{rest}", &url[..Position::BeforePath])
}

fn pair(name: &str, value: &str) -> Value {
    json!({ "name": name, "value": value })
}

fn time(at: Timestamp) -> String {
    format!("{at:.3}")
}
