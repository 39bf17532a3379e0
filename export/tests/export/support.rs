use std::path::{Path, PathBuf};

use image::codecs::jpeg::JpegEncoder;
use image::{Rgb, RgbImage};
use reenact_bundle_format::{
    Action, Actor, BrowserInfo, Captured, Journal, Kind, Manifest, Node, Outline, SigningKey, Step, Target, Value,
    Viewport, layout,
};
use reenact_verifier::{Author, Bundle, RedactionRequest, Trust};
use tempfile::TempDir;

pub const VIEWPORT: Viewport = Viewport { width: 64, height: 32, scale: 2.0, mobile: false, touch: false };

/// A temporary folder, and a key that is trusted in it.
pub struct Lab {
    folder: TempDir,
    pub key: SigningKey,
    pub trust: Trust,
}

/// A step, and the page that it began on.
pub struct Scene(pub Step, pub Vec<Node>);

pub fn node(depth: u32, role: &str, tag: &str, name: &str, rect: [f64; 4]) -> Node {
    Node { depth, role: role.into(), tag: tag.into(), name: name.into(), rect: rect.into(), ..Node::default() }
}

pub fn fill(text: &str) -> Action {
    Action::Fill { value: Value::Text(text.into()) }
}

impl Scene {
    pub fn new(action: Action) -> Self {
        let mut step = Step::new(Actor::Agent, action, "Did something");
        (step.url, step.url_after, step.viewport) =
            ("https://shop.example/".into(), "https://shop.example/".into(), VIEWPORT);
        Self(step, Vec::new())
    }

    /// An action on one of the page's nodes.
    pub fn on(action: Action, page: Vec<Node>, index: usize) -> Self {
        let (Self(mut step, _), node) = (Self::new(action), &page[index]);
        let target = step.target.insert(Target { rect: node.rect, ..Target::default() });
        let element = &mut target.fingerprint.element;
        (element.role, element.tag, element.name) = (node.role.clone(), node.tag.clone(), node.name.clone());
        element.path = format!("/html[1]/body[1]/{}[1]", node.tag);
        Self(step, page)
    }

    pub fn button(action: Action, name: &str) -> Self {
        Self::on(action, vec![node(0, "button", "button", name, [4.0, 4.0, 20.0, 10.0])], 0)
    }

    pub fn with(mut self, change: impl FnOnce(&mut Step)) -> Self {
        change(&mut self.0);
        self
    }
}

/// A light grey image that no other index has.
fn frame(index: usize) -> Vec<u8> {
    let mut jpeg = Vec::new();
    JpegEncoder::new(&mut jpeg).encode_image(&RgbImage::from_pixel(128, 64, Rgb([255 - 4 * index as u8; 3]))).unwrap();
    jpeg
}

impl Lab {
    pub fn new() -> Self {
        let key = SigningKey::generate("");
        let mut trust = Trust::default();
        trust.add_own_key("ada", key.public_key());
        Self { folder: TempDir::new().unwrap(), key, trust }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn open(&self, path: &Path) -> Bundle {
        Bundle::open(path, &self.trust).unwrap()
    }

    pub fn record(&self, name: &str, scenes: Vec<Scene>) -> PathBuf {
        let manifest = Manifest::new(Kind::Recording, name, "ada", BrowserInfo::default(), VIEWPORT);
        let mut journal = Journal::create(&self.path("journal"), manifest, &self.key).unwrap();
        for (index, Scene(mut step, nodes)) in scenes.into_iter().enumerate() {
            let (before, after, outline) = (frame(index), frame(index + 1), Outline { nodes, truncated: false });
            let seen = Captured { before: Some(&before), after: Some(&after), outline: Some(&outline) };
            journal.append(&mut step, seen, &[]).unwrap();
        }
        let mut writer = journal.pack(&self.path(name)).unwrap();
        writer.add(layout::REPORT, |_| Ok(())).unwrap();
        writer.add(layout::INSTRUCTIONS, |_| Ok(())).unwrap();
        journal.discard().unwrap();
        writer.finish(&self.key).unwrap().path
    }

    pub fn redact(&self, path: &Path, step: u32) -> PathBuf {
        let (bundle, output) = (self.open(path), self.path(&format!("without-{step}.zip")));
        let request = RedactionRequest { steps: [step].into(), reason: "Personal".into(), ..Default::default() };
        let author = Author { name: "ada".into(), key: self.key.clone() };
        let plan = bundle.plan_redaction(&request).unwrap();
        bundle.redact(&plan, &author, &output, |_, _, _| Ok(())).unwrap();
        output
    }
}
