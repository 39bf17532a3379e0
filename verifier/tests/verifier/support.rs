//! Makes bundles without a browser.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use reenact_bundle_format::{
    Action, Actor, Attachment, BrowserInfo, Captured, Journal, Kind, Manifest, Node, Outline, SigningKey, Step, Value,
    Viewport, layout,
};
use reenact_verifier::{Bundle, Trust, VerifyError};
use tempfile::TempDir;

/// A temporary folder, and a key that is trusted in it.
pub struct Lab {
    folder: TempDir,
    pub key: SigningKey,
    pub trust: Trust,
}

/// A step, and the page that it began on. Each page has a frame of its own.
pub struct Scene {
    pub step: Step,
    pub page: Vec<Node>,
}

impl Scene {
    pub fn new(action: Action, page: &[&str]) -> Self {
        let page = page.iter().map(|text| Node { role: "text".into(), name: (*text).into(), ..Node::default() });
        Self { step: Step::new(Actor::Agent, action, "Did something"), page: page.collect() }
    }
}

pub fn fill(text: &str) -> Action {
    Action::Fill { value: Value::Text(text.into()) }
}

impl Lab {
    pub fn new() -> Self {
        let key = SigningKey::generate("");
        let mut trust = Trust::default();
        trust.add_own_key("ada@example", key.public_key());
        Self { folder: TempDir::new().unwrap(), key, trust }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn open(&self, path: &Path) -> Result<Bundle, VerifyError> {
        Bundle::open(path, &self.trust)
    }

    /// Three steps, of which the last is a person's upload.
    pub fn bundle(&self) -> PathBuf {
        let mut upload = Scene::new(Action::Upload { files: vec![Attachment::default()] }, &["Attach a receipt"]);
        upload.step.actor = Actor::Human;
        let navigate = Scene::new(Action::Navigate { url: "https://shop.example/".into() }, &[]);
        self.record("bundle.zip", vec![navigate, Scene::new(fill("Grace Hopper"), &["Checkout"]), upload])
    }

    pub fn record(&self, name: &str, scenes: Vec<Scene>) -> PathBuf {
        let manifest = Manifest::new(Kind::Recording, "test", "ada", BrowserInfo::default(), Viewport::default());
        let mut journal = Journal::create(&self.path("journal"), manifest, &self.key).unwrap();
        let frame = |index: usize| [b"\xFF\xD8", format!("frame {index}").as_bytes()].concat();
        for (index, Scene { mut step, page }) in scenes.into_iter().enumerate() {
            if let Action::Upload { files } = &mut step.action {
                files[0].file = Some(journal.attach(&mut Cursor::new("receipt 4711")).unwrap());
            }
            let outline = Outline { nodes: page, ..Outline::default() };
            let seen =
                Captured { before: Some(&frame(index)), after: Some(&frame(index + 1)), outline: Some(&outline) };
            journal.append(&mut step, seen, &[]).unwrap();
        }
        let mut writer = journal.pack(&self.path(name)).unwrap();
        writer.add(layout::REPORT, |out| out.write_all(b"<h1>Report</h1>")).unwrap();
        writer.add(layout::INSTRUCTIONS, |out| out.write_all(b"How to verify")).unwrap();
        journal.discard().unwrap();
        writer.finish(&self.key).unwrap().path
    }
}
