//! Scores the page script and the healer together, on saved pages years apart. It only locates, in a browser that can
//! reach no host.
//!
//! `heal_pages DIR [--verbose]`, where each folder in DIR holds `old.html`, `new.html` and `cases.json`, as in the
//! WebEvo data. An answer is right if it is the labelled element, its parent or a child. The last line is JSON, in
//! percent, for the targets that are controls and for all of them.

mod tally;

use std::error::Error;
use std::path::Path;

use reenact_browser::{Browser, LaunchOptions, Page, Selector};
use reenact_bundle_format::Fingerprint;
use reenact_replayer::heal;
use serde::Deserialize;
use tally::Tally;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Deserialize)]
struct Cases {
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    id: String,
    expect: String,
    old_xpath: String,
    old_action_xpath: Option<String>,
    new_xpath: Option<String>,
    new_action_xpath: Option<String>,
    old_visible: Option<bool>,
    new_visible: Option<bool>,
    #[serde(default)]
    disputed: bool,
}

impl Case {
    /// Nobody acts on what cannot be seen.
    fn is_usable(&self) -> bool {
        !self.disputed && self.old_visible != Some(false) && (self.expect == "gone" || self.new_visible != Some(false))
    }
}

async fn open(page: &Page, file: &Path) -> Result<()> {
    let url = url::Url::from_file_path(file.canonicalize()?).map_err(|()| "not a file's path")?;
    page.navigate(url.as_str()).await?;
    Ok(page.context().settle(None, |_, _| {}).await.map(drop)?)
}

async fn fingerprint(page: &Page, xpath: &str) -> Result<Fingerprint> {
    let found = page.find(&Selector::Anywhere(format!("xpath={xpath}"))).await?;
    Ok(found.map_err(|why| format!("{xpath} is {why}"))?.fingerprint().await?)
}

/// Whether two paths are the same, or those of a parent and its child.
fn adjoin(a: &str, b: &str) -> bool {
    let parent = |path| str::rsplit_once(path, '/').map(|(parent, _)| parent);
    a == b || parent(a) == Some(b) || parent(b) == Some(a)
}

async fn score(page: &Page, site: &Path, controls: &mut Tally, all: &mut Tally) -> Result<()> {
    let Cases { mut cases } = serde_json::from_slice(&std::fs::read(site.join("cases.json"))?)?;
    cases.retain(Case::is_usable);
    open(page, &site.join("old.html")).await?;
    let mut recorded = vec![];
    for case in &cases {
        recorded.push(fingerprint(page, case.old_action_xpath.as_ref().unwrap_or(&case.old_xpath)).await?);
    }
    open(page, &site.join("new.html")).await?;
    for (case, recorded) in cases.iter().zip(recorded) {
        let candidates = page.stand_ins(&recorded.element.role).await?.elements;
        let mut right = vec![];
        for xpath in case.new_xpath.iter().chain(&case.new_action_xpath) {
            right.push(fingerprint(page, xpath).await?.element.path);
        }
        let verdict = heal::locate(&recorded, &candidates);
        let is_right = verdict.index().map(|index| right.iter().any(|path| adjoin(path, &candidates[index].path)));
        let is_gone = case.expect == "gone";
        tally::explain(&case.id, is_gone, is_right, &verdict, &candidates);
        all.add(is_gone, is_right);
        if case.old_action_xpath.is_some() {
            controls.add(is_gone, is_right);
        }
    }
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let folder = std::env::args().nth(1).ok_or("usage: heal_pages DIR [--verbose]")?;
    let mut sites = std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    sites.sort();
    let browser = Browser::launch(&LaunchOptions { offline: true, ..LaunchOptions::default() }).await?;
    let page = browser.default_context().current().await?;
    let (mut controls, mut all) = (Tally::default(), Tally::default());
    for site in sites.iter().filter(|site| site.is_dir()) {
        score(&page, site, &mut controls, &mut all).await?;
    }
    browser.close().await;
    println!("controls: {controls}\nall:      {all}");
    println!("{}", serde_json::json!({ "controls": controls.percentages(), "all": all.percentages() }));
    Ok(())
}
