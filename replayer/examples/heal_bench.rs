//! Scores the healer on recorded properties of real pages, years apart.
//!
//! `heal_bench DIR [--verbose]`, where DIR holds `pages.jsonl.gz` and `cases.jsonl` in the Similo data's format. Each
//! case is tried as it is, and again with the right answer taken off the page. The last line is JSON, in percent.

mod tally;

use std::collections::BTreeMap;
use std::error::Error;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use reenact_bundle_format::{Element, Fingerprint, Rect};
use reenact_replayer::heal;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tally::Tally;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Properties {
    xpath: String,
    tag: String,
    id: String,
    name: String,
    class: String,
    href: String,
    alt: String,
    is_button: bool,
    r#box: Rect,
    text: String,
    neighbor_text: String,
}

impl From<Properties> for Element {
    /// The data has no roles, so each element gets the one that its tag implies.
    fn from(from: Properties) -> Self {
        let role = match from.tag.as_str() {
            "a" => "link",
            "button" => "button",
            "input" if from.is_button => "button",
            "input" | "textarea" => "textbox",
            "select" => "combobox",
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => "heading",
            _ => "",
        };
        let attributes =
            [("id", from.id), ("name", from.name), ("class", from.class), ("href", from.href), ("alt", from.alt)];
        Self {
            role: role.into(),
            tag: from.tag,
            text: from.text,
            attributes: attributes
                .into_iter()
                .filter(|(_, value)| !value.is_empty())
                .map(|(name, value)| (name.into(), value))
                .collect(),
            rect: from.r#box,
            path: from.xpath,
            nearby: from.neighbor_text,
            ..Self::default()
        }
    }
}

#[derive(Deserialize)]
struct Page {
    site: String,
    candidates: Vec<Properties>,
}

#[derive(Deserialize)]
struct Case {
    id: String,
    site: String,
    target: Properties,
    accept: Vec<usize>,
    remove: Vec<usize>,
    #[serde(default)]
    has_twin: bool,
    #[serde(default)]
    disputed: bool,
}

fn lines<T: DeserializeOwned>(reader: impl Read) -> serde_json::Result<Vec<T>> {
    serde_json::Deserializer::from_reader(BufReader::new(reader)).into_iter().collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args().nth(1).ok_or("usage: heal_bench DIR [--verbose]")?;
    let open = |name| File::open(Path::new(&folder).join(name)).map_err(|error| format!("{folder}/{name}: {error}"));
    let pages: BTreeMap<String, Vec<Element>> = lines::<Page>(MultiGzDecoder::new(open("pages.jsonl.gz")?))?
        .into_iter()
        .map(|page| (page.site, page.candidates.into_iter().map(Element::from).collect()))
        .collect();
    let (mut total, mut sites) = (Tally::default(), BTreeMap::<String, Tally>::new());
    for case in lines::<Case>(open("cases.jsonl")?)?.into_iter().filter(|case| !case.disputed) {
        let page = pages.get(&case.site).ok_or_else(|| format!("no page for {}", case.site))?;
        let fingerprint = Fingerprint { element: case.target.into(), ..Fingerprint::default() };
        let site = sites.entry(case.site).or_default();
        let mut attempt = |candidates: &[Element], is_gone: bool| {
            let verdict = heal::locate(&fingerprint, candidates);
            let is_right = verdict.index().map(|index| !is_gone && case.accept.contains(&index));
            tally::explain(&case.id, is_gone, is_right, &verdict, candidates);
            total.add(is_gone, is_right);
            site.add(is_gone, is_right);
        };
        attempt(page, false);
        if !case.has_twin {
            let kept = page.iter().enumerate().filter(|(index, _)| !case.remove.contains(index));
            attempt(&kept.map(|(_, element)| element.clone()).collect::<Vec<_>>(), true);
        }
    }
    for (site, tally) in &sites {
        println!("{site:<16}{tally}");
    }
    println!("{}", total.percentages());
    Ok(())
}
