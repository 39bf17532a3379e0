//! A person with the viewer open in a browser of their own, who uses only its mouse and keyboard.

use std::time::{Duration, Instant};

use reenact_browser::{Browser, Chord, LaunchOptions, Page};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::support::Lab;

/// Polls until `look` gives an answer.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(answer) = look() {
            return answer;
        }
        assert!(began.elapsed() < Duration::from_secs(60), "never: {what}");
        std::thread::sleep(Duration::from_millis(30));
    }
}

pub fn link(lab: &Lab, options: &[&str]) -> String {
    lab.text(&[&["view", "--print-only"], options].concat()).lines().last().unwrap().into()
}

pub struct Person {
    page: Page,
    _browser: Browser,
    runtime: Runtime,
}

impl Person {
    /// Connected, and seeing the page.
    pub fn watching(lab: &Lab, options: &[&str]) -> Self {
        let person = Self::at(&link(lab, options));
        person.until("live.width > 0 && curtain.hidden");
        person
    }

    pub fn in_control(lab: &Lab) -> Self {
        let person = Self::watching(lab, &["--as", "Dana"]);
        person.click("#take");
        person.reads("#status", "You have control");
        person
    }

    pub fn at(url: &str) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let browser = runtime.block_on(Browser::launch(&LaunchOptions::default())).unwrap();
        let page = runtime.block_on(browser.default_context().current()).unwrap();
        let person = Self { page, _browser: browser, runtime };
        person.open(url);
        person
    }

    pub fn open(&self, url: &str) {
        self.eval("window.left = true");
        self.runtime.block_on(self.page.navigate(url)).unwrap();
        self.until("!window.left && document.readyState === 'complete'");
    }

    #[track_caller]
    pub fn eval(&self, code: &str) -> Value {
        self.runtime.block_on(self.page.eval(code)).unwrap()
    }

    /// Waits until an expression is truthy, and gives its value.
    #[track_caller]
    pub fn until(&self, code: &str) -> Value {
        let truthy = format!("(await ({code})) || null");
        eventually(code, || self.runtime.block_on(self.page.eval(&truthy)).ok().filter(|value| !value.is_null()))
    }

    #[track_caller]
    pub fn reads(&self, selector: &str, text: &str) {
        let (selector, text) = (json!(selector), json!(text));
        self.until(&format!(
            "[...document.querySelectorAll({selector})].some(e => e.checkVisibility() && e.innerText.includes({text}))"
        ));
    }

    /// Waits until the live frame has this colour at a point of the driven page.
    #[track_caller]
    pub fn sees(&self, (x, y): (f64, f64), colour: [u8; 3]) {
        let pixel = format!("live.getContext('2d').getImageData({x}, {y}, 1, 1).data");
        self.until(&format!("{colour:?}.every((part, i) => Math.abs(part - {pixel}[i]) < 16)"));
    }

    pub fn send(&self, method: &'static str, params: Value) -> Value {
        self.runtime.block_on(self.page.session().unwrap().call(method.into(), &params)).unwrap()
    }

    /// Presses at the first point of the window, and lets go at the last.
    fn stroke(&self, points: &[(f64, f64)]) {
        let mouse = |phase: &str, (x, y): (f64, f64), button: &str, buttons: u8| {
            let event = json!({ "type": phase, "x": x, "y": y, "button": button, "buttons": buttons, "clickCount": 1 });
            self.send("Input.dispatchMouseEvent", event);
        };
        mouse("mouseMoved", points[0], "none", 0);
        mouse("mousePressed", points[0], "left", 1);
        points[1..].iter().for_each(|point| mouse("mouseMoved", *point, "left", 1));
        mouse("mouseReleased", points[points.len() - 1], "left", 0);
    }

    /// The middle of one of the viewer's own controls, once it can be used.
    #[track_caller]
    fn middle(&self, selector: &str) -> (f64, f64) {
        let middle = "e.checkVisibility() && !e.disabled && (b => [b.x + b.width / 2, b.y + b.height / 2])(e.getBoundingClientRect())";
        serde_json::from_value(self.until(&format!("(e => {middle})(document.querySelector({}))", json!(selector))))
            .unwrap()
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.stroke(&[self.middle(selector)]);
    }

    #[track_caller]
    pub fn hover(&self, selector: &str) {
        self.move_to(self.middle(selector));
    }

    pub fn move_to(&self, (x, y): (f64, f64)) {
        self.send("Input.dispatchMouseEvent", json!({ "type": "mouseMoved", "x": x, "y": y }));
    }

    /// Where a point of the driven page is in this window.
    pub fn in_window(&self, (x, y): (f64, f64)) -> (f64, f64) {
        let surface = "(still.hidden ? live : still).getBoundingClientRect()";
        let place = self.eval(&format!("(b => [b.x + {x} * b.width / 1280, b.y + {y} * b.width / 1280])({surface})"));
        serde_json::from_value(place).unwrap()
    }

    /// The middle of the driven page's element of this name, which a person would find by eye.
    #[track_caller]
    pub fn find(&self, name: &str) -> (f64, f64) {
        let elements = "(await (await import('/assets/link.js')).ask('elements', {}, true))";
        let rect = self.until(&format!("{elements}?.find(e => e.name === {})?.rect", json!(name)));
        let [x, y, width, height]: [f64; 4] = serde_json::from_value(rect).unwrap();
        (x + width / 2.0, y + height / 2.0)
    }

    #[track_caller]
    pub fn click_on_page(&self, name: &str) {
        self.drag_on_page(&[self.find(name)]);
    }

    pub fn drag_on_page(&self, points: &[(f64, f64)]) {
        self.stroke(&points.iter().map(|point| self.in_window(*point)).collect::<Vec<_>>());
    }

    pub fn press(&self, chord: &str) {
        self.runtime.block_on(self.page.press(&Chord::parse(chord).unwrap())).unwrap();
    }

    pub fn write(&self, text: &str) {
        text.chars().for_each(|character| self.press(&character.to_string()));
    }
}
