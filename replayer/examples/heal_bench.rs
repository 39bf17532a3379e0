//! Scores the healer on recorded properties of real pages, years apart.
//!
//! `heal_bench DIR [--verbose]`, where DIR holds `pages.jsonl.gz` and `cases.jsonl` in the Similo data's format. Each
//! case is tried as it is, and again with the right answer taken off the page. The last line is JSON, in percent.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use reenact_bundle_format::{Element, Fingerprint, Rect};
use reenact_replayer::heal::{self, Verdict};
use serde::Deserialize;
use serde::de::DeserializeOwned;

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

#[derive(Default)]
struct Counts {
    cases: u32,
    right: u32,
    wrong: u32,
    gone: u32,
    answered_when_gone: u32,
}

impl Counts {
    fn add(&mut self, right: Option<bool>, answered_when_gone: Option<bool>) {
        self.cases += 1;
        self.right += u32::from(right == Some(true));
        self.wrong += u32::from(right == Some(false));
        self.gone += u32::from(answered_when_gone.is_some());
        self.answered_when_gone += u32::from(answered_when_gone == Some(true));
    }

    fn percentages(&self) -> serde_json::Value {
        let percent = |count: u32, of: u32| (f64::from(count) * 10_000.0 / f64::from(of.max(1))).round() / 100.0;
        serde_json::json!({
            "right": percent(self.right, self.cases),
            "wrong": percent(self.wrong, self.cases),
            "answered_when_gone": percent(self.answered_when_gone, self.gone),
        })
    }
}

fn lines<T: DeserializeOwned>(reader: impl Read) -> serde_json::Result<Vec<T>> {
    serde_json::Deserializer::from_reader(BufReader::new(reader)).into_iter().collect()
}

fn explain(id: &str, outcome: &str, verdict: &Verdict, candidates: &[Element]) {
    match (verdict, verdict.index()) {
        (Verdict::Refused(refusal), _) => println!("{id} {outcome}: {refusal}"),
        (_, index) => println!("{id} {outcome}: {:?}", index.map(|index| (index, heal::describe(&candidates[index])))),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args().nth(1).ok_or("usage: heal_bench DIR [--verbose]")?;
    let verbose = std::env::args().any(|argument| argument == "--verbose");
    let open = |name| File::open(Path::new(&folder).join(name)).map_err(|error| format!("{folder}/{name}: {error}"));
    let pages: BTreeMap<String, Vec<Element>> = lines::<Page>(MultiGzDecoder::new(open("pages.jsonl.gz")?))?
        .into_iter()
        .map(|page| (page.site, page.candidates.into_iter().map(Element::from).collect()))
        .collect();
    let (mut total, mut sites) = (Counts::default(), BTreeMap::<String, Counts>::new());
    for case in lines::<Case>(open("cases.jsonl")?)?.into_iter().filter(|case| !case.disputed) {
        let page = pages.get(&case.site).ok_or_else(|| format!("no page for {}", case.site))?;
        let fingerprint = Fingerprint { element: case.target.into(), ..Fingerprint::default() };
        let verdict = heal::locate(&fingerprint, page);
        let right = verdict.index().map(|index| case.accept.contains(&index));
        if verbose && right != Some(true) {
            explain(&case.id, if right.is_some() { "WRONG" } else { "REFUSED" }, &verdict, page);
        }
        let answered_when_gone = (!case.has_twin).then(|| {
            let kept = page.iter().enumerate().filter(|(index, _)| !case.remove.contains(index));
            let rest: Vec<_> = kept.map(|(_, element)| element.clone()).collect();
            let verdict = heal::locate(&fingerprint, &rest);
            if verbose && verdict.index().is_some() {
                explain(&case.id, "ANSWERED WHEN GONE", &verdict, &rest);
            }
            verdict.index().is_some()
        });
        total.add(right, answered_when_gone);
        sites.entry(case.site).or_default().add(right, answered_when_gone);
    }
    for (site, counts) in &sites {
        println!("{site:<16}{:>4} cases  {}", counts.cases, counts.percentages());
    }
    println!("{}", total.percentages());
    Ok(())
}
