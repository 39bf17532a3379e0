//! A client's protocol commands: which of them act, and what they allow to count as its steps.

use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use reenact_browser::Page;
use regex::Regex;
use serde_json::Value;

use super::{Member, Watcher, Watchers, Watching};

/// A page's report of input may come a little after the browser's answer to the command that sent it.
const LATE: Duration = Duration::from_millis(150);
/// On a busy machine it may come this late, which is allowed for when no person could be the cause.
const VERY_LATE: Duration = Duration::from_secs(2);
/// A press that comes this soon after a move is one action with it.
const SAME_CLICK: Duration = Duration::from_millis(50);
/// A longer script is a client's library being installed, which mentions every way to act.
const LONGEST_SCRIPT: usize = 8192;

static SENDS_EVENTS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"dispatchEvent|selectOptions|setInputFiles|\.click\(|\.fill\(").expect("the pattern is valid")
});

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Call {
    Input,
    /// A script that may send events of its own.
    Script,
    Navigate,
    Answer,
    Open,
    Close,
}

#[derive(Default)]
pub(super) struct Calls {
    under_way: Vec<Call>,
    /// When each kind last ended.
    ended: Vec<(Call, Instant)>,
    /// Whether the last thing that it did was to type a character.
    typing: bool,
    /// When it last moved the pointer over a page whose look was up to date.
    looked: Option<Instant>,
}

/// One command of a client, from before it is forwarded until it has been answered.
#[must_use]
pub struct ClientCall(Option<(Arc<Member>, Call)>);

impl ClientCall {
    /// Call this when the browser has answered. It never holds the client up.
    pub async fn done(self) {}
}

impl Drop for ClientCall {
    fn drop(&mut self) {
        let Some((member, call)) = &self.0 else { return };
        let mut calls = member.calls.lock();
        if let Some(index) = calls.under_way.iter().position(|other| other == call) {
            calls.under_way.swap_remove(index);
        }
        calls.ended.retain(|(other, _)| other != call);
        calls.ended.push((*call, Instant::now()));
    }
}

impl Watching {
    /// Call this when the client has begun to wait for its target to stand still. The frame from before its click can
    /// be taken meanwhile.
    pub fn expect_click(&self, tab: Page) {
        if let Some(looks) = self.executor.watchers.looks() {
            looks.take_ahead(tab);
        }
    }

    /// Call this before forwarding a command, in the order that they came; any that cannot act costs nothing.
    /// `tab` is the target id of the page that it goes to. It takes the frame from before, and makes what follows
    /// this watcher's doing.
    pub async fn client_call<'a>(&self, method: &str, params: &Value, tab: impl Into<Option<&'a str>>) -> ClientCall {
        let tab = tab.into();
        self.executor.fit_capture();
        let Some(looks) = self.executor.watchers.looks() else { return ClientCall(None) };
        let (call, starts_step) = classify(method, params, &mut self.member.calls.lock().typing);
        let looked = self.member.calls.lock().looked.take().is_some_and(|at| at.elapsed() < SAME_CLICK);
        let context = self.executor.context();
        match tab.and_then(|tab| context.page_of_target(tab)).or_else(|| context.current_if_any()) {
            Some(_) if looked && params["type"] == "mousePressed" => {}
            Some(page) if starts_step => drop(looks.take(&page).await),
            Some(page) if params["type"] == "mouseMoved" => {
                let confirmed = looks.confirm_ahead(&page).await;
                self.member.calls.lock().looked = confirmed.then(Instant::now);
            }
            _ => {}
        }
        self.member.calls.lock().under_way.extend(call);
        ClientCall(call.map(|call| (self.member.clone(), call)))
    }
}

/// What a command may do, and whether a step may start with it.
fn classify(method: &str, params: &Value, typing: &mut bool) -> (Option<Call>, bool) {
    let phase = params["type"].as_str().unwrap_or_default();
    let key = params["key"].as_str().unwrap_or_default();
    let (call, starts_step) = match method {
        "Input.dispatchKeyEvent" if matches!(phase, "keyUp" | "char") || key == "Shift" => {
            return (Some(Call::Input), false);
        }
        "Input.dispatchKeyEvent" if key.chars().count() > 1 && key != "Backspace" => (Some(Call::Input), true),
        "Input.dispatchKeyEvent" | "Input.insertText" | "Input.imeSetComposition" => {
            return (Some(Call::Input), !std::mem::replace(typing, true));
        }
        "Input.dispatchMouseEvent" | "Input.dispatchTouchEvent" | "Input.dispatchDragEvent" => {
            let first = params["clickCount"].as_u64().is_none_or(|count| count < 2);
            (Some(Call::Input), first && matches!(phase, "mousePressed" | "touchStart"))
        }
        "DOM.setFileInputFiles" => (Some(Call::Input), true),
        "Page.navigate" | "Page.reload" | "Page.navigateToHistoryEntry" => (Some(Call::Navigate), true),
        "Page.handleJavaScriptDialog" => (Some(Call::Answer), false),
        "Target.createTarget" => (Some(Call::Open), true),
        "Target.closeTarget" | "Page.close" => (Some(Call::Close), true),
        "Runtime.callFunctionOn" | "Runtime.evaluate" => match event_sender(params) {
            // Playwright's `fill` mostly just selects the text, and real input follows.
            Some(found) => (Some(Call::Script), found != ".fill("),
            None => (None, false),
        },
        _ => (None, false),
    };
    *typing = false;
    (call, starts_step)
}

/// The words by which a script, or one that is passed to it, may send events.
fn event_sender(params: &Value) -> Option<&str> {
    let passed = params["arguments"].as_array().into_iter().flatten().map(|argument| &argument["value"]);
    let texts = [&params["expression"], &params["functionDeclaration"]].into_iter().chain(passed);
    let mut scripts = texts.filter_map(Value::as_str).filter(|script| script.len() <= LONGEST_SCRIPT);
    scripts.find_map(|script| Some(SENDS_EVENTS.find(script)?.as_str()))
}

impl Watchers {
    /// The watcher with such a call under way, or ended no longer ago than `within`.
    pub(super) fn caller(&self, call: Call, within: Duration) -> Option<Watcher> {
        let since = |member: &Member| {
            let calls = member.calls.lock();
            let ended = calls.ended.iter().find(|(other, _)| *other == call).map(|(_, at)| at.elapsed());
            calls.under_way.contains(&call).then_some(Duration::ZERO).or(ended.filter(|ago| *ago < within))
        };
        let members = self.members.lock();
        let callers = members.iter().filter_map(|member| Some((since(member)?, member)));
        callers.min_by_key(|(ago, _)| *ago).map(|(_, member)| member.watcher.clone())
    }

    /// The next character that any client types starts a step.
    pub(super) fn end_typing(&self) {
        self.members.lock().iter().for_each(|member| member.calls.lock().typing = false);
    }

    /// Who did what a client does by such a call, and a person by hand.
    pub(super) fn doer(&self, call: Call) -> Option<Watcher> {
        self.caller(call, LATE).or_else(|| self.person()).or_else(|| self.caller(call, VERY_LATE))
    }
}
