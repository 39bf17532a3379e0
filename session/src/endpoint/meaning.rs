//! What a client's command amounts to: an action, a script of its own, or the library's housekeeping.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

#[derive(Debug, PartialEq)]
pub(super) enum Meaning {
    /// It leaves the page as it is.
    Reads,
    /// Part of an action that does not count as one: moving the pointer, holding a modifier.
    Accompanies,
    /// Releasing a key or a button.
    Ends,
    /// It is held by a pause, and counts as one `step`.
    Acts,
    /// As `Acts`, and the text may follow in a command of its own.
    Fills,
    /// The client's own code, with its strings blanked.
    Script(String),
}

pub(super) const RESIZE: &str = "Emulation.setDeviceMetricsOverride";
/// What shows the page without running a script in it.
const LOOKS: [&str; 5] =
    ["Page.captureScreenshot", "Page.printToPDF", "DOM.getDocument", "DOMSnapshot.", "Accessibility."];
const ACTIONS: &[&str] = &[
    "DOM.setFileInputFiles",
    "Input.insertText",
    "Input.imeSetComposition",
    "Input.synthesizeTapGesture",
    "Input.synthesizeScrollGesture",
    "Page.close",
    "Page.handleJavaScriptDialog",
    "Page.navigate",
    "Page.navigateToHistoryEntry",
    "Page.reload",
    "Page.setDocumentContent",
    "Target.closeTarget",
    "Target.createTarget",
];
const SCRIPTS: [&str; 2] = ["Runtime.evaluate", "Runtime.callFunctionOn"];
/// The input events that begin an action.
const BEGINNINGS: [&str; 5] = ["mousePressed", "mouseWheel", "keyDown", "rawKeyDown", "touchStart"];
const ENDINGS: [&str; 4] = ["mouseReleased", "keyUp", "touchEnd", "touchCancel"];
const MODIFIERS: [&str; 4] = ["Alt", "Control", "Meta", "Shift"];
/// In the scripts with which Playwright and Puppeteer change a field without real input.
const LIBRARY_ACTIONS: [&str; 4] =
    ["injected.selectOptions(", "injected.setInputFiles(", "injected.dispatchEvent(", ".dispatchEvent(new "];
/// In the code that Playwright installs in each document.
const BUNDLE: &str = "const module = {}";
/// In their other scripts.
const LIBRARY_MARKS: [&str; 6] =
    ["injected", "__playwright", BUNDLE, "pptr:internal", "puppeteer-core", "node_modules%2Fpuppeteer"];

/// Whether a command has to wait its turn behind the client's earlier actions.
pub(super) fn is_ordered(method: &str) -> bool {
    method.starts_with("Input.")
        || method.starts_with("Runtime.releaseObject")
        || method == RESIZE
        || LOOKS.iter().any(|look| method.starts_with(look))
        || SCRIPTS.contains(&method)
        || ACTIONS.contains(&method)
}

/// Whether the page may be waiting for this command, which therefore is never held.
pub(super) fn lets_page_go_on(method: &str) -> bool {
    method.starts_with("Fetch.") || ["Runtime.runIfWaitingForDebugger", "Debugger.resume"].contains(&method)
}

/// Whether a command adds to or corrects the text of the field that has the focus.
pub(super) fn types(method: &str, params: &Value) -> bool {
    let edits = |key: &str| key.chars().count() == 1 || ["Backspace", "Shift"].contains(&key);
    method == "Input.insertText" || (method == "Input.dispatchKeyEvent" && params["key"].as_str().is_some_and(edits))
}

/// Whether this is Playwright watching its target for two frames, as it does before a click.
pub(super) fn awaits_stillness(params: &Value) -> bool {
    let code = params["functionDeclaration"].as_str().unwrap_or_default();
    code.contains("injected.checkElementStates(") && code.contains("stable") && !code.contains(BUNDLE)
}

/// The isolated worlds that a client has been told of, by session and id. Libraries keep their own code there.
#[derive(Default)]
pub(super) struct Worlds(HashSet<(String, i64)>);

impl Worlds {
    pub fn created(&mut self, session: &str, context: &Value) {
        let key = (session.to_owned(), context["id"].as_i64().unwrap_or_default());
        let name = context["name"].as_str().unwrap_or_default();
        if name.starts_with("__playwright") || name.starts_with("__puppeteer") {
            self.0.insert(key);
        } else {
            self.0.remove(&key);
        }
    }

    pub fn cleared(&mut self, session: &str) {
        self.0.retain(|(other, _)| other != session);
    }

    /// An object's id is `isolate.context.number`.
    fn is_library(&self, session: &str, params: &Value) -> bool {
        let of_object = || params["objectId"].as_str()?.split('.').nth(1)?.parse().ok();
        let context = params["contextId"].as_i64().or(params["executionContextId"].as_i64()).or_else(of_object);
        context.is_some_and(|context| self.0.contains(&(session.to_owned(), context)))
    }

    pub fn meaning(&self, session: &str, method: &str, params: &Value) -> Meaning {
        if SCRIPTS.contains(&method) {
            let code = code_of(params);
            if !self.is_library(session, params) && !LIBRARY_MARKS.iter().any(|mark| code.contains(mark)) {
                return Meaning::Script(outline(&code));
            }
            // A library's bundle holds the code of every action.
            let has = |mark: &&str| code.contains(mark) && !code.contains(BUNDLE);
            return match () {
                () if has(&"injected.fill(") => Meaning::Fills,
                () if LIBRARY_ACTIONS.iter().any(has) => Meaning::Acts,
                () => Meaning::Reads,
            };
        }
        let follows = params["clickCount"].as_u64() > Some(1) || MODIFIERS.iter().any(|key| params["key"] == *key);
        match params["type"].as_str() {
            _ if ACTIONS.contains(&method) => Meaning::Acts,
            _ if !method.starts_with("Input.dispatch") => Meaning::Reads,
            Some(kind) if BEGINNINGS.contains(&kind) && !follows => Meaning::Acts,
            Some(kind) if ENDINGS.contains(&kind) => Meaning::Ends,
            _ => Meaning::Accompanies,
        }
    }
}

/// An action in words that hold nothing of what it types or where it goes.
pub(super) fn describe(method: &str, params: &Value) -> String {
    let what = match method {
        "Input.dispatchMouseEvent" if params["type"] == "mouseWheel" => "scroll",
        "Input.dispatchMouseEvent" => "click",
        "Input.dispatchKeyEvent" => "key press",
        "Input.insertText" => "typing",
        "Page.navigate" => "navigation",
        _ if SCRIPTS.contains(&method) => "script",
        _ => method,
    };
    format!("a connected program's {what}")
}

/// The code that a call runs, without Playwright's wrapper and without its arguments.
fn code_of(params: &Value) -> String {
    let given = params["expression"].as_str().or(params["functionDeclaration"].as_str()).unwrap_or_default();
    let Some((_, call)) = given.split_once("=> utilityScript.evaluate(") else { return given.into() };
    let inline = call.find('"').and_then(|at| serde_json::Deserializer::from_str(&call[at..]).into_iter().next()?.ok());
    // Older releases pass it as an argument.
    inline.or_else(|| params["arguments"][3]["value"].as_str().map(Into::into)).unwrap_or_else(|| given.into())
}

/// Code on one line, less its comments, strings and long numbers: any of them may be a secret that was never typed.
fn outline(code: &str) -> String {
    static LITERALS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s)"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|`(?:[^`\\]|\\.)*`?|//[^\n]*|/\*.*?\*/|\d{4,}"#)
            .expect("the pattern is valid")
    });
    let blanked = LITERALS.replace_all(code, |found: &regex::Captures| match found[0].as_bytes()[0] {
        b'/' => "",
        b'0'..=b'9' => "…",
        _ => "\"…\"",
    });
    reenact_bundle_format::shorten(&blanked.split_whitespace().collect::<Vec<_>>().join(" "), 200)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_script_is_noted_without_its_strings_or_arguments() {
        let wrapped = r#"(utilityScript, ...handles) => utilityScript.evaluate(true, true,
            "(pin) => login('it\\'s secret', pin, 482913) // or hunter2", [{"s":"also secret"}], handles)"#;
        let meaning = Worlds::default().meaning("s", SCRIPTS[1], &json!({ "functionDeclaration": wrapped }));
        assert_eq!(meaning, Meaning::Script("(pin) => login(\"…\", pin, …)".into()));
    }

    #[test]
    fn code_in_a_library_world_is_not_the_clients_own() {
        let mut worlds = Worlds::default();
        worlds.created("s", &json!({ "id": 4, "name": "__playwright_utility_world_1" }));
        let call = json!({ "functionDeclaration": "() => document.title", "objectId": "-77.4.1" });
        assert_eq!(worlds.meaning("s", SCRIPTS[1], &call), Meaning::Reads);
        worlds.cleared("s");
        assert!(matches!(worlds.meaning("s", SCRIPTS[1], &call), Meaning::Script(_)));
    }
}
