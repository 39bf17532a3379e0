//! A test for Playwright's runner, valid as JavaScript and as TypeScript.

mod code;

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use askama::Template;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reenact_bundle_format::{Action, Attachment, Button, Outcome, Step, printable, salt, secret_variable, shorten};
use reenact_verifier::Bundle;
use url::Url;

use self::code::{Code, Helper, literal, object, point};
use super::{Identity, Planned, RECORD_AGAIN, awaitable, is_blank, notices, plan};
use crate::output::Output;
use crate::{ExportError, Notices, Result};

const USE_REPLAY: &str = "Run the bundle with `reenact replay` instead.";

pub fn playwright(bundle: &Bundle, path: &Path) -> Result<Notices> {
    let mut output = Output::create(bundle, path)?;
    let steps = plan(bundle)?;
    let mut test = Test::new(bundle, &steps);
    if !steps.iter().any(|planned| planned.was_busy) {
        test.lines.push(test.code.call(Helper::Busy, "await waitWhileBusy(page);".into()));
    }
    // A dialog blocks the action that opens it, so its answers are set up with that action.
    for group in steps.chunk_by(|_, next| !next.acts() || matches!(next.step.action, Action::Dialog { .. })) {
        test.group(group)?;
    }
    output.write(|out| test.write_into(out))?;
    output.finish()?;
    let by_position =
        |it: &&Planned| it.acts() && it.target.iter().chain(&it.drop_target).any(Identity::is_by_position_alone);
    let mut notices =
        notices(bundle, &steps, &steps.iter().filter(by_position).map(|it| it.step.number).collect::<Vec<_>>());
    notices.extend(test.code.variables.iter().map(|variable| format!("The test needs {variable} in its environment.")));
    Ok(notices)
}

#[derive(Template)]
#[template(path = "playwright/test.js.txt")]
struct Test<'a> {
    bundle: &'a Bundle,
    /// The first site visited. Addresses on it are relative, so that the test can run against another.
    origin: Option<String>,
    first: &'a Step,
    lines: Vec<String>,
    code: Code,
    /// The variable that holds each tab.
    pages: HashMap<u32, String>,
    /// Declarations of the files that are uploaded.
    files: Vec<String>,
}

fn comment(text: &str) -> String {
    printable(&shorten(text, 110))
}

impl<'a> Test<'a> {
    fn new(bundle: &'a Bundle, steps: &'a [Planned]) -> Self {
        let urls =
            steps.iter().flat_map(|it| [&it.step.url, &it.step.url_after]).filter_map(|url| Url::parse(url).ok());
        let origin = urls.map(|url| url.origin()).find(|origin| origin.is_tuple()).map(|it| it.ascii_serialization());
        let first = &steps.iter().find(|it| it.acts()).expect("a plan has an action").step;
        Self {
            bundle,
            origin,
            first,
            lines: Vec::new(),
            code: Code::default(),
            pages: HashMap::new(),
            files: Vec::new(),
        }
    }

    fn options(&self) -> Vec<String> {
        let (viewport, browser) = (self.first.viewport, &self.bundle.manifest().browser);
        let given = |text: &String| (!text.is_empty()).then(|| literal(text));
        let options = [
            ("baseURL", self.origin.as_ref().map(|it| format!("process.env.REENACT_BASE_URL ?? {}", literal(it)))),
            ("viewport", Some(format!("{{ width: {}, height: {} }}", viewport.width, viewport.height))),
            ("deviceScaleFactor", (viewport.scale != 1.0).then(|| viewport.scale.to_string())),
            ("isMobile", viewport.mobile.then(|| "true".into())),
            ("hasTouch", viewport.touch.then(|| "true".into())),
            ("locale", given(&browser.locale)),
            ("timezoneId", given(&browser.time_zone)),
        ];
        options.into_iter().filter_map(|(key, value)| Some(format!("{key}: {},", value?))).collect()
    }

    /// An action, followed by the answers to its dialogs and by steps that need only a comment.
    fn group(&mut self, group: &[Planned]) -> Result<()> {
        let (lead, rest) = group.split_first().expect("a group has a step");
        self.describe(&lead.step);
        if lead.acts() {
            let page = self.page(&lead.step);
            let acting: Vec<_> = group.iter().filter(|it| it.acts()).map(|it| &it.step).collect();
            let actions = self.action(&page, lead)?;
            self.perform(&page, actions, &acting);
        }
        rest.iter().for_each(|planned| self.describe(&planned.step));
        Ok(())
    }

    fn describe(&mut self, step: &Step) {
        let failed = if step.outcome == Outcome::Failed { "Left out, as it failed: " } else { "" };
        self.lines.push(String::new());
        self.lines.push(format!("// {}. {failed}{}", step.number, comment(&step.narration)));
    }

    fn name_page(&mut self, number: u32) -> String {
        let name = if self.pages.is_empty() { "page".into() } else { format!("page{}", self.pages.len() + 1) };
        self.pages.entry(number).or_insert(name).clone()
    }

    /// The variable for a step's tab. One that was open before the recording began is opened first.
    fn page(&mut self, step: &Step) -> String {
        let known = self.pages.contains_key(&step.page);
        let page = self.name_page(step.page);
        if !known && page != "page" {
            self.lines.push(format!("const {page} = await page.context().newPage();"));
        }
        if !known && !is_blank(&step.url) && !matches!(step.action, Action::Navigate { .. }) {
            let goto = self.goto(&page, &step.url);
            self.lines.push(format!("await {goto};"));
        }
        page
    }

    fn goto(&mut self, page: &str, url: &str) -> String {
        let relative = self.origin.as_ref().and_then(|origin| url.strip_prefix(origin));
        let relative = relative.filter(|rest| rest.starts_with('/') && !rest.starts_with("//"));
        format!("{page}.goto({})", self.code.address(relative.unwrap_or(url)))
    }

    /// Writes the calls, together with a wait for each thing that they caused when they were recorded.
    fn perform(&mut self, page: &str, mut calls: Vec<String>, steps: &[&Step]) {
        let opens = steps.iter().filter(|step| step.action != Action::NewPage).flat_map(|step| &step.effects.opened);
        let opened: Vec<_> = opens.map(|&number| self.name_page(number)).collect();
        let mut waits = Vec::new();
        for index in 0..opened.len() {
            let later = format!(", ((seen) => () => seen++ === {index})(0)");
            waits.push(format!("page.context().waitForEvent('page'{})", if index > 0 { &later } else { "" }));
        }
        waits.extend(self.waits(page, steps));
        waits.extend(calls.pop());
        self.lines.extend(calls.into_iter().map(|call| format!("await {call};")));
        let bind = if opened.is_empty() { String::new() } else { format!("const [{}] = ", opened.join(", ")) };
        if waits.len() > 1 || !opened.is_empty() {
            self.lines.push(format!("{bind}await Promise.all(["));
            self.lines.extend(waits.into_iter().map(|wait| format!("  {wait},")));
            self.lines.push("]);".into());
        } else {
            self.lines.extend(waits.into_iter().map(|call| format!("await {call};")));
        }
        let moved = steps.iter().rev().find_map(|step| step.effects.navigations.last());
        let stays = opened.is_empty() && steps.iter().all(|step| step.effects.closed.is_empty());
        let is_check = matches!(steps[0].action, Action::WaitFor { .. } | Action::Assert { .. });
        let arrived =
            moved.filter(|it| stays && !is_check && steps[0].action != Action::Navigate { url: it.url.clone() });
        if let Some(path) = arrived.and_then(|navigation| self.code.path(&navigation.url)) {
            self.lines.push(format!("await {page}.waitForURL({path});"));
        }
    }

    fn waits(&mut self, page: &str, steps: &[&Step]) -> Vec<String> {
        let mut waits = BTreeSet::new();
        let answers: Vec<_> = steps.iter().filter_map(|step| self.answer(step)).collect();
        if !answers.is_empty() {
            waits.insert(self.code.call(Helper::Dialogs, format!("answerDialogs({page}, {})", answers.join(", "))));
        }
        // A check causes nothing. What was seen during it may have come before it in this run.
        for step in steps.iter().filter(|step| !matches!(step.action, Action::WaitFor { .. } | Action::Assert { .. })) {
            if !step.effects.downloads.is_empty() {
                waits.insert(format!("{page}.waitForEvent('download')"));
            }
            for request in step.effects.requests.iter().filter(|it| !it.background && same_site(&it.url, &step.url)) {
                let changes = matches!(request.method.as_str(), "POST" | "PUT" | "PATCH" | "DELETE");
                if let Some(status) = request.status.filter(|_| changes && request.resource != "ping")
                    && let Some(path) = self.code.path(&request.url)
                {
                    let wait = format!("expectResponse(page, '{}', {path}, {status})", request.method);
                    waits.insert(self.code.call(Helper::Response, wait));
                }
            }
        }
        waits.into_iter().collect()
    }

    fn answer(&mut self, step: &Step) -> Option<String> {
        let Action::Dialog { accept, text } = &step.action else { return None };
        let text = text.as_ref().map(|text| self.code.value(text)).unwrap_or_default();
        Some(if *accept { format!("(dialog) => dialog.accept({text})") } else { "(dialog) => dialog.dismiss()".into() })
    }

    /// The calls that do a step, in order.
    fn action(&mut self, page: &str, planned: &Planned) -> Result<Vec<String>> {
        let step = &planned.step;
        let call = match &step.action {
            Action::Navigate { url } => self.goto(page, url),
            Action::Back => format!("{page}.goBack()"),
            Action::Forward => format!("{page}.goForward()"),
            Action::Reload => format!("{page}.reload()"),
            Action::Press { key } if planned.target.is_none() => format!("{page}.keyboard.press({})", literal(key)),
            Action::KeyDown { key } => format!("{page}.keyboard.down({})", literal(key)),
            Action::KeyUp { key } => format!("{page}.keyboard.up({})", literal(key)),
            Action::Scroll { x, y, relative } if planned.target.is_none() => {
                format!("{page}.evaluate(() => window.{}({x}, {y}))", scroll_method(*relative))
            }
            Action::SetViewport { viewport } => {
                format!("{page}.setViewportSize({{ width: {}, height: {} }})", viewport.width, viewport.height)
            }
            Action::EmulateNetwork { conditions: it } => format!(
                "(await page.context().newCDPSession({page})).send('Network.emulateNetworkConditions', {{ offline: {}, \
                 latency: {}, downloadThroughput: {}, uploadThroughput: {} }})",
                it.download == 0.0 && it.upload == 0.0,
                it.latency_ms,
                it.download,
                it.upload
            ),
            Action::SwitchPage { page } => format!("{}.bringToFront()", self.tab(*page, step)),
            Action::ClosePage { page } => format!("{}.close()", self.tab(*page, step)),
            Action::Eval { code } => format!("{page}.evaluate({})", self.code.text(&awaitable(code))),
            Action::RestoreState { name } => {
                format!(
                    "page.context().setStorageState({})",
                    self.code.variable(secret_variable(name).replacen("SECRET", "STATE", 1))
                )
            }
            Action::NewPage | Action::WaitFor { .. } | Action::Assert { .. } | Action::Dialog { .. } => {
                self.statements(page, planned);
                return Ok(Vec::new());
            }
            _ => return self.on_element(page, planned),
        };
        Ok(vec![call])
    }

    /// The variable for the tab that a step switches to or closes.
    fn tab(&mut self, number: u32, step: &Step) -> String {
        self.page(&Step { page: number, url: step.url_after.clone(), ..step.clone() })
    }

    fn statements(&mut self, page: &str, planned: &Planned) {
        let checks = match &planned.step.action {
            Action::WaitFor { check } => std::slice::from_ref(check),
            Action::Assert { checks } => checks,
            Action::NewPage => {
                for &number in &planned.step.effects.opened {
                    self.page(&Step { page: number, url: String::new(), ..planned.step.clone() });
                }
                &[]
            }
            _ => &[],
        };
        self.lines.extend(checks.iter().map(|check| self.code.check(page, check, planned.has_frames)));
    }

    fn on_element(&mut self, page: &str, planned: &Planned) -> Result<Vec<String>> {
        let (step, identity) = (&planned.step, planned.required()?);
        let element = self.code.locator(page, identity);
        let mut calls = Vec::new();
        let call = match &step.action {
            Action::Click { .. } => click(step)?,
            Action::Hover => "hover()".into(),
            Action::Fill { value } => format!("fill({})", self.code.value(value)),
            Action::Type { value } => {
                let typed = self.code.value(value);
                // Playwright puts the caret at the start of a field that it focuses.
                let adds = step.effects.value.as_ref().is_some_and(|whole| literal(whole) != typed);
                calls.extend((adds && planned.is("focused") != Some(true)).then(|| format!("{element}.press('End')")));
                format!("pressSequentially({typed})")
            }
            Action::Press { key } => format!("press({})", literal(key)),
            Action::Select { labels } => {
                let options = labels.iter().map(|label| format!("{{ label: {} }}", self.code.text(label)));
                format!("selectOption([{}])", options.collect::<Vec<_>>().join(", "))
            }
            Action::Check { checked } => if *checked { "check()" } else { "uncheck()" }.into(),
            Action::Scroll { x, y, relative } => format!("evaluate((e) => e.{}({x}, {y}))", scroll_method(*relative)),
            Action::Drag { from, to } => {
                let onto = planned
                    .drop_target
                    .as_ref()
                    .ok_or_else(|| ExportError::step(step, "it has no drop target", RECORD_AGAIN))?;
                let options = [
                    ("sourcePosition", from.map(point)),
                    ("targetPosition", to.map(point)),
                    ("steps", Some("10".into())),
                ];
                format!("dragTo({}, {})", self.code.locator(page, onto), object(options))
            }
            Action::Upload { files } => {
                let files = files.iter().map(|file| self.file(step, file)).collect::<Result<Vec<_>>>()?.join(", ");
                if identity.element.attributes.get("type").is_none_or(|kind| kind != "file") {
                    let choose =
                        format!("{page}.waitForEvent('filechooser').then((chooser) => chooser.setFiles([{files}]))");
                    return Ok(vec![format!("Promise.all([{choose}, {element}.click()])")]);
                }
                format!("setInputFiles([{files}])")
            }
            _ => return Err(ExportError::step(step, "Playwright has no such action", USE_REPLAY)),
        };
        calls.push(format!("{element}.{call}"));
        Ok(calls)
    }

    /// Declares an uploaded file in the test, and returns its variable.
    fn file(&mut self, step: &Step, file: &Attachment) -> Result<String> {
        let stored = file.file.as_ref().map(|name| self.bundle.read(name)).transpose()?.flatten();
        let stored =
            stored.ok_or_else(|| ExportError::step(step, "the bundle does not keep its file", RECORD_AGAIN))?;
        let (variable, content) =
            (format!("file{}", self.files.len() + 1), STANDARD.encode(salt::attachment_content(&stored)));
        let name = literal(&file.name);
        // Given no type, Playwright takes it from the name, as the browser did.
        self.files.push(format!(
            "const {variable} = {{ name: {name}, mimeType: '', buffer: Buffer.from('{content}', 'base64') }};"
        ));
        Ok(variable)
    }
}

/// Near enough to leave out a third party's analytics, which a test must not depend on.
fn same_site(one: &str, other: &str) -> bool {
    let site = |url| Some(Url::parse(url).ok()?.host_str()?.rsplit('.').take(2).collect::<String>());
    site(one) == site(other)
}

fn scroll_method(relative: bool) -> &'static str {
    if relative { "scrollBy" } else { "scrollTo" }
}

fn click(step: &Step) -> Result<String> {
    let Action::Click { button, count, modifiers, offset, hold_ms } = &step.action else {
        unreachable!("it is a click")
    };
    let button = match button {
        Button::Left => None,
        Button::Middle => Some("'middle'".into()),
        Button::Right => Some("'right'".into()),
        Button::Back | Button::Forward => {
            return Err(ExportError::step(step, "Playwright has no such button", USE_REPLAY));
        }
    };
    let keys: Vec<_> = modifiers.iter().map(|key| literal(key)).collect();
    let options = object([
        ("button", button),
        ("clickCount", (*count > 2).then(|| count.to_string())),
        ("modifiers", (!keys.is_empty()).then(|| format!("[{}]", keys.join(", ")))),
        ("position", offset.map(point)),
        ("delay", (*hold_ms > 0).then(|| hold_ms.to_string())),
    ]);
    Ok(format!("{}({options})", if *count == 2 { "dblclick" } else { "click" }))
}
