use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use reenact_bundle_format::{
    Action, Actor, BrowserInfo, Captured, Entry, Journal, Kind, Manifest, SigningKey, Step, Viewport,
};
use tempfile::TempDir;

pub struct Recording {
    pub folder: TempDir,
    pub key: SigningKey,
    pub journal: Journal,
    pub entries: Vec<Entry>,
}

impl Recording {
    /// Steps narrated `step 1`, `step 2` and so on. The frame after each is the one before the next.
    pub fn of(steps: u8) -> Self {
        let (folder, key) = (TempDir::new().unwrap(), SigningKey::generate(""));
        let manifest = Manifest::new(Kind::Recording, "test", "ada", BrowserInfo::default(), Viewport::default());
        let mut journal = Journal::create(&folder.path().join("journal"), manifest, &key).unwrap();
        let append = |number: u8| {
            let seen =
                Captured { before: Some(&[0xFF, 0xD8, number - 1]), after: Some(&[0xFF, 0xD8, number]), outline: None };
            journal.append(&mut Step::new(Actor::Human, Action::click(), format!("step {number}")), seen, &[]).unwrap()
        };
        let entries = (1..=steps).map(append).collect();
        Self { folder, key, journal, entries }
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.journal.folder().join(name)
    }

    pub fn edit_log(&self, edit: impl FnOnce(&mut Vec<String>)) {
        let log = std::fs::read_to_string(self.file("journal.log")).unwrap();
        let mut lines = log.split_inclusive('\n').map(str::to_owned).collect();
        edit(&mut lines);
        std::fs::write(self.file("journal.log"), lines.concat()).unwrap();
    }

    pub fn output(&self) -> PathBuf {
        self.folder.path().join("out/bundle.zip")
    }

    pub fn seal(&self) -> BTreeMap<String, Vec<u8>> {
        unzip(&self.journal.pack(&self.output()).unwrap().finish(&self.key).unwrap().path)
    }

    /// Recovers the journal, checks that it seals, and returns its steps' narrations, with `gap` for damage.
    pub fn recover(&mut self) -> Vec<String> {
        self.journal = Journal::recover(self.journal.folder(), &self.key, "the end").unwrap();
        self.seal();
        let steps = self.journal.records().map(|record| record.unwrap().step.unwrap());
        let tell = |step: Step| match step.action {
            Action::Gap { acted: true, .. } => "gap".into(),
            Action::Gap { reason, .. } => reason,
            _ => step.narration,
        };
        steps.map(tell).collect()
    }
}

fn unzip(path: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut zip = zip::ZipArchive::new(std::fs::File::open(path).unwrap()).unwrap();
    let files = (0..zip.len()).map(|index| {
        let (mut file, mut content) = (zip.by_index(index).unwrap(), Vec::new());
        file.read_to_end(&mut content).unwrap();
        (String::from_utf8(file.name_raw().into()).unwrap(), content)
    });
    files.collect()
}
