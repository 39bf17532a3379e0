//! Makes bundles without a browser.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::process::Command;

use reenact_bundle_format::{
    Action, Actor, Attachment, BrowserInfo, Captured, Diagnostic, Exit, Journal, Kind, Manifest, Node, Outline,
    SigningKey, Step, Value, Viewport, attestation, layout,
};
use reenact_verifier::{Author, Bundle, RedactError, RedactionRequest, Trust, VerifyError};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::raw_zip::{self, RawEntry};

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

pub fn author(name: &str, key: &SigningKey) -> Author {
    Author { name: name.into(), key: key.clone() }
}

pub fn request(steps: &[u32]) -> RedactionRequest {
    RedactionRequest { steps: steps.iter().copied().collect(), reason: "Personal data".into(), ..Default::default() }
}

impl Lab {
    pub fn redact(&self, path: &Path, request: &RedactionRequest) -> Result<PathBuf, RedactError> {
        let bundle = self.open(path).unwrap();
        let output = self.path(&format!("redacted-{}.zip", bundle.attestations().len()));
        let plan = bundle.plan_redaction(request)?;
        bundle.redact(&plan, &author("ada", &self.key), &output, |_, _, out| out.write_all(b"<h1>Less</h1>")).unwrap();
        Ok(output)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    /// Asserts that a zip of these bytes fails its integrity check, with a message that holds `expected`.
    #[track_caller]
    pub fn refuses(&self, zip: Vec<u8>, expected: &str) {
        let error = self.open(&self.write("altered.zip", zip)).expect_err("it should be refused");
        assert!(error.to_string().contains(expected), "{error}");
        assert_eq!(error.exit(), Exit::Failed, "{error}");
    }

    /// Runs a shell script in the lab's folder.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        let output = Command::new("sh").args(["-ec", script]).current_dir(self.folder.path()).output().unwrap();
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }
}

/// A bundle's files as an ordinary zip reader sees them, to be changed at will.
#[derive(Debug, Clone, PartialEq)]
pub struct Unpacked(pub BTreeMap<String, Vec<u8>>);

impl Unpacked {
    pub fn from(path: &Path) -> Self {
        let mut zip = zip::ZipArchive::new(std::fs::File::open(path).unwrap()).unwrap();
        let files = (0..zip.len()).map(|index| {
            let (mut file, mut content) = (zip.by_index(index).unwrap(), Vec::new());
            file.read_to_end(&mut content).unwrap();
            (String::from_utf8(file.name_raw().into()).unwrap(), content)
        });
        Self(files.collect())
    }

    pub fn first(&self, prefix: &str) -> String {
        self.0.keys().find(|name| name.starts_with(prefix)).unwrap().clone()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.0[name].clone()).unwrap()
    }

    pub fn put(&mut self, name: &str, content: impl Into<Vec<u8>>) {
        self.0.insert(name.into(), content.into());
    }

    pub fn remove(&mut self, prefix: &str) {
        self.0.retain(|name, _| !name.starts_with(prefix));
    }

    #[track_caller]
    pub fn replace(&mut self, name: &str, old: &str, new: &str) {
        assert!(self.text(name).contains(old), "{name} has no {old}");
        self.put(name, self.text(name).replacen(old, new, 1));
    }

    pub fn holds(&self, text: &str) -> bool {
        self.0.values().any(|content| String::from_utf8_lossy(content).contains(text))
    }

    /// Lists the files of the bundle, or of the attestation in `folder`, as they now are.
    pub fn list(&mut self, folder: &str) {
        let is_own = |name: &str| name.starts_with(folder) && name.starts_with("attestations/") != folder.is_empty();
        let files = self.0.iter().filter(|(name, _)| is_own(name) && !name.contains(layout::SUMS));
        let list: String = files.map(|(name, it)| format!("{}  {name}\n", hex::encode(Sha256::digest(it)))).collect();
        self.put(&format!("{folder}SHA256SUMS"), list);
    }

    /// Lists and signs them, as a careless or dishonest holder of a key could.
    pub fn sign(&mut self, folder: &str, key: &SigningKey) {
        self.list(folder);
        let namespace = if folder.is_empty() { layout::NAMESPACE } else { attestation::NAMESPACE };
        self.put(&format!("{folder}SHA256SUMS.sig"), key.sign(namespace, &self.0[&format!("{folder}SHA256SUMS")]));
    }

    pub fn entries(&self) -> Vec<RawEntry> {
        self.0.iter().map(|(name, content)| RawEntry::new(name, content)).collect()
    }

    pub fn zip(&self) -> Vec<u8> {
        raw_zip::write(&self.entries())
    }
}
