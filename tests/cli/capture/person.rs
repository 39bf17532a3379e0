//! A person at a watched browser, who has only a mouse and a keyboard.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use reenact_browser::{Browser, Chord, LaunchOptions, Needs, Page, Selector};
use reenact_bundle_format::{Action, Actor, Kind, Manifest, Point, SigningKey};
use reenact_recorder::{Executor, Recording, Request, Watcher, Watching};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::support::{Lab, Site, steps};

pub const PASSWORD: &str = "canary Zq7&plum/42";
const PATIENCE: Duration = Duration::from_secs(30);
/// Nobody moves a hand faster than this.
const REACTION: Duration = Duration::from_millis(120);

pub struct Person {
    pub lab: Lab,
    pub site: Site,
    pub executor: Arc<Executor>,
    pub watching: Watching,
    recording: Arc<Recording>,
    _browser: Browser,
    pub runtime: Runtime,
}

impl Person {
    /// At a page of the test's own.
    pub fn on(html: &str) -> Self {
        let site = Site::new();
        site.page("/", html);
        Self::at(site, "/")
    }

    pub fn at(site: Site, path: &str) -> Self {
        let (lab, runtime) = (Lab::new().with("REENACT_SECRET_PASSWORD", PASSWORD), Runtime::new().unwrap());
        let (browser, executor, recording, watching) = runtime.block_on(async {
            let browser = Browser::launch(&LaunchOptions::default()).await.unwrap();
            let context = browser.default_context();
            let info = context.browser_info().await.unwrap();
            let manifest = Manifest::new(Kind::Recording, "by hand", "Dana", info, context.identity().viewport);
            let recording = Recording::start(&lab.path("journal"), manifest, SigningKey::generate("test")).unwrap();
            let (executor, recording) = (Arc::new(Executor::new(context, None)), Arc::new(recording));
            executor.attach(recording.clone(), false).await.unwrap();
            let watching = executor.watch(Watcher { actor: Actor::Human, author: Some("Dana".into()) });
            executor.perform(Request::new(Action::Navigate { url: site.url(path) }, PATIENCE)).await.unwrap();
            (browser, executor, recording, watching)
        });
        Self { lab, site, executor, watching, recording, _browser: browser, runtime }
    }

    pub fn page(&self) -> Page {
        self.executor.context().current_if_any().unwrap()
    }

    /// Input that opens a dialog or closes its tab is never answered.
    pub fn send_to(&self, page: &Page, method: &'static str, params: Value) -> Value {
        let sent = page.session().unwrap().call(method.into(), &params);
        self.runtime.block_on(page.unless_blocked(sent)).unwrap_or_default()
    }

    pub fn send(&self, method: &'static str, params: Value) -> Value {
        self.send_to(&self.page(), method, params)
    }

    pub fn eval(&self, code: &str) -> Value {
        self.runtime.block_on(self.page().eval(code)).unwrap_or_default()
    }

    #[track_caller]
    pub fn until<T>(&self, what: &str, mut found: impl FnMut() -> Option<T>) -> T {
        let deadline = Instant::now() + PATIENCE;
        loop {
            std::thread::sleep(REACTION);
            match found() {
                Some(found) => return found,
                None => assert!(Instant::now() < deadline, "never saw {what}"),
            }
        }
    }

    #[track_caller]
    pub fn sees(&self, condition: &str) {
        self.until(condition, || (self.eval(condition) == true).then_some(()));
    }

    /// Where something is, in whichever tab shows it, once it can be used.
    pub fn place(&self, selector: &str) -> (Page, Point) {
        let needs = Needs { visible: true, enabled: true, pointer: true, ..Needs::default() };
        let look = async |page: Page| {
            let handle = page.find(&Selector::Anywhere(selector.into())).await.ok()?.ok()?;
            Some((page, handle.prepare(needs).await.ok()?.ok()?.target.point?))
        };
        let pages = || self.executor.context().pages().into_iter();
        self.until(selector, || pages().find_map(|page| self.runtime.block_on(look(page))))
    }

    pub fn mouse(&self, page: &Page, phase: &str, at: Point, count: u32) {
        let held = phase == "mousePressed" || (phase == "mouseMoved" && count > 0);
        let button = if count > 0 { "left" } else { "none" };
        let event = json!({ "type": phase, "x": at.x, "y": at.y, "button": button, "buttons": u8::from(held), "clickCount": count });
        self.send_to(page, "Input.dispatchMouseEvent", event);
    }

    /// Clicks after crossing the page from its corner, over whatever lies between.
    pub fn reach(&self, selector: &str) {
        let (page, to) = self.place(selector);
        for part in (1..10).map(|tenths| f64::from(tenths) / 10.0) {
            self.mouse(&page, "mouseMoved", Point { x: to.x * part, y: to.y * part }, 0);
        }
        self.click(selector);
    }

    pub fn hover(&self, selector: &str) -> (Page, Point) {
        let (page, at) = self.place(selector);
        self.mouse(&page, "mouseMoved", at, 0);
        std::thread::sleep(REACTION);
        (page, at)
    }

    pub fn clicks(&self, selector: &str, times: u32) {
        let (page, at) = self.hover(selector);
        for count in 1..=times {
            self.mouse(&page, "mousePressed", at, count);
            self.mouse(&page, "mouseReleased", at, count);
        }
    }

    pub fn click(&self, selector: &str) {
        self.clicks(selector, 1);
    }

    pub fn drag(&self, source: &str, onto: &str) {
        let ((_, to), (page, from)) = (self.place(onto), self.hover(source));
        self.mouse(&page, "mousePressed", from, 1);
        for part in [0.1, 0.3, 0.6, 0.9, 1.0, 1.0] {
            let at = Point { x: from.x + (to.x - from.x) * part, y: from.y + (to.y - from.y) * part };
            self.mouse(&page, "mouseMoved", at, 1);
        }
        self.mouse(&page, "mouseReleased", to, 1);
    }

    pub fn wheel(&self, distance: f64) {
        self.send(
            "Input.dispatchMouseEvent",
            json!({ "type": "mouseWheel", "x": 50, "y": 50, "deltaX": 0, "deltaY": distance }),
        );
    }

    pub fn press(&self, key: &str) {
        let _ = self.runtime.block_on(self.page().press(&Chord::parse(key).unwrap()));
    }

    pub fn types(&self, text: &str) {
        text.chars().for_each(|character| self.press(&character.to_string()));
    }

    /// With a slip and its correction, or through an input method.
    pub fn fill(&self, selector: &str, text: &str) {
        self.click(selector);
        if text.is_ascii() {
            self.types("x");
            self.press("Backspace");
            return self.types(text);
        }
        self.send("Input.imeSetComposition", json!({ "text": "やま", "selectionStart": 2, "selectionEnd": 2 }));
        self.send(
            "Input.dispatchKeyEvent",
            json!({ "type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229 }),
        );
        self.send("Input.insertText", json!({ "text": text }));
    }

    pub fn answer(&self, accept: bool, text: &str) {
        let page = self.until("a dialog", || Some(self.page()).filter(|page| page.dialog().is_some()));
        let answer = json!({ "accept": accept, "promptText": text });
        let sent = page.session().unwrap().call::<Value, _>("Page.handleJavaScriptDialog".into(), &answer);
        self.runtime.block_on(sent).unwrap();
    }

    /// Does what the system's file chooser would for the input that `input` gives.
    pub fn choose_file(&self, input: &str, file: &Path) {
        std::thread::sleep(REACTION);
        let object = self.send("Runtime.evaluate", json!({ "expression": input }));
        self.send("DOM.setFileInputFiles", json!({ "files": [file], "objectId": object["result"]["objectId"] }));
    }

    /// Seals the recording, and checks every step after the first, which opened the page.
    #[track_caller]
    pub fn did(&self, expected: &[&str]) -> Vec<Value> {
        let key = SigningKey::load_or_create(&self.lab.home().join("signing_key"), "test").unwrap();
        self.runtime.block_on(self.executor.seal(&self.recording, key, self.bundle())).unwrap();
        let steps = steps(&self.bundle()).split_off(1);
        let told = steps.iter().map(|step| step["narration"].as_str().unwrap().replace(&self.site.url(""), ""));
        assert_eq!(told.collect::<Vec<_>>(), expected);
        steps
    }

    pub fn bundle(&self) -> PathBuf {
        self.lab.path("by-hand.zip")
    }

    /// Replays in another browser, where `condition` must then hold.
    #[track_caller]
    pub fn replays_to(&self, condition: &str) {
        self.lab.ok(&["navigate", "about:blank"]);
        let replayed = self.lab.ok(&["--session", "default", "replay", self.bundle().to_str().unwrap()]);
        assert_eq!(replayed["runs"][0]["status"], "passed", "{replayed}");
        assert_eq!(self.lab.eval(condition), true, "{condition}");
    }

    /// The page passed, by exactly these steps, and they replay.
    #[track_caller]
    pub fn passed_by(&self, expected: &[&str]) -> Vec<Value> {
        self.sees("document.title === 'PASS'");
        let steps = self.did(expected);
        self.replays_to("document.title === 'PASS'");
        steps
    }
}
