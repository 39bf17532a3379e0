//! What the top of a report says about the steps as a whole. It stays small however many there are.

use reenact_bundle_format::{Actor, Record, shorten};
use url::Url;

use crate::step::Flag;
use crate::words;

/// How many sites, people, or steps of one flag are named. The rest are counted.
const NAMED: usize = 12;

#[derive(Default)]
pub(crate) struct Summary {
    by_agent: u32,
    by_human: u32,
    pub people: Vec<String>,
    pub sites: Vec<String>,
    pub more_sites: bool,
    pub flagged: Vec<Flagged>,
    /// The first goal of any step, for a manifest that has none.
    pub goal: Option<String>,
    last_url: String,
}

pub(crate) struct Flagged {
    pub flag: Flag,
    pub count: usize,
    /// The first few, by number and narration.
    pub steps: Vec<(u32, String)>,
}

impl Summary {
    pub fn add(&mut self, record: &Record, flags: &[Flag]) {
        match record.entry.actor {
            Actor::Agent => self.by_agent += 1,
            Actor::Human => self.by_human += 1,
        }
        for &flag in flags {
            self.flag(flag, record);
        }
        let Some(step) = &record.step else { return };
        if let Some(author) = &step.author {
            remember(&mut self.people, author);
        }
        if self.goal.is_none() {
            self.goal.clone_from(&step.goal);
        }
        self.visit(&step.url);
        self.visit(&step.url_after);
    }

    fn flag(&mut self, flag: Flag, record: &Record) {
        let index = self.flagged.binary_search_by_key(&flag, |flagged| flagged.flag).unwrap_or_else(|index| {
            self.flagged.insert(index, Flagged { flag, count: 0, steps: Vec::new() });
            index
        });
        let flagged = &mut self.flagged[index];
        flagged.count += 1;
        if flagged.steps.len() < NAMED {
            let narration = record.step.as_ref().map(|step| shorten(&step.narration, 120));
            flagged.steps.push((record.entry.number, narration.unwrap_or_default()));
        }
    }

    fn visit(&mut self, url: &str) {
        if url == self.last_url {
            return;
        }
        url.clone_into(&mut self.last_url);
        let site = match Url::parse(url) {
            Ok(url) if url.has_host() => url.origin().ascii_serialization(),
            Ok(url) if url.scheme() == "file" => "local files".into(),
            _ => return,
        };
        self.more_sites |= !remember(&mut self.sites, &site);
    }

    pub fn steps(&self) -> String {
        words::count(self.by_agent + self.by_human, "step")
    }

    pub fn actors(&self) -> String {
        match (self.by_agent, self.by_human) {
            (0, 0) => String::new(),
            (_, 0) => "by the agent".into(),
            (0, _) => "by a human".into(),
            (agent, human) => format!("{agent} by the agent, {human} by a human"),
        }
    }

    pub fn has_both_actors(&self) -> bool {
        self.by_agent > 0 && self.by_human > 0
    }
}

/// Whether `names` holds `name` afterwards.
fn remember(names: &mut Vec<String>, name: &str) -> bool {
    let known = names.iter().any(|known| known == name);
    let fits = !known && names.len() < NAMED;
    if fits {
        names.push(name.into());
    }
    known || fits
}
