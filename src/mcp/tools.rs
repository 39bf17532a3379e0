//! Tools from commands: their schemas, their arguments and their answers.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reenact_bundle_format::{Failure, fs};
use reenact_session::{Caller, Command, Reply};
use rmcp::model::{CallToolResult, ContentBlock, JsonObject, Tool, ToolAnnotations};
use serde_json::{Value, json};

use super::schema;

/// The commands that an agent is offered. The rest manage keys, secrets and processes, or need a terminal.
#[rustfmt::skip]
const OFFERED: &[&str] = &[
    "navigate", "back", "forward", "reload", "snapshot", "screenshot",
    "click", "dblclick", "hover", "drag", "fill", "type", "press", "select-option", "check", "uncheck", "upload-file",
    "scroll", "set-viewport", "dialog", "act", "eval", "wait-for", "assert", "console", "network",
    "list-pages", "new-page", "switch-page", "close-page",
    "record-start", "record-stop", "recordings", "verify", "replay", "save-state", "restore-state",
    "view", "goal", "timeline", "pause", "resume", "step", "abort", "takeover", "release-control",
    "annotate", "annotation-request", "annotations",
];
const SCRIPTS: &str = "execute";
const READ_ONLY: &[&str] = &["snapshot", "console", "network", "list-pages", "verify", "timeline", "annotations"];
/// Waiting is what these are for, so they take a `timeout`.
const PATIENT: &[&str] = &["wait-for", "assert", "annotation-request", "replay", SCRIPTS];
/// In bytes: about 20,000 tokens.
const LONGEST_ANSWER: usize = 80_000;

pub(super) struct Tools(Vec<(&'static str, Tool)>);

impl Tools {
    pub fn new(with_scripts: bool) -> Self {
        let commands = schema::commands();
        let offered = OFFERED.iter().chain(with_scripts.then_some(&SCRIPTS));
        Self(offered.map(|command| (*command, tool(command, commands[*command].clone()))).collect())
    }

    pub fn list(&self) -> Vec<Tool> {
        self.0.iter().map(|(_, tool)| tool.clone()).collect()
    }

    pub async fn call(&self, name: &str, arguments: JsonObject, caller: Caller) -> CallToolResult {
        let (reply, image) = self.run(name, arguments, caller).await.unwrap_or_else(|failure| (failure.into(), None));
        let text = self.text_of(&reply);
        let content =
            Vec::from_iter([(!text.is_empty()).then(|| ContentBlock::text(text)), image].into_iter().flatten());
        match reply.failure {
            Some(_) => CallToolResult::error(content),
            None if content.is_empty() => CallToolResult::success(vec![ContentBlock::text("Nothing")]),
            None => CallToolResult::success(content),
        }
    }

    async fn run(
        &self,
        name: &str,
        mut arguments: JsonObject,
        mut caller: Caller,
    ) -> Result<(Reply, Option<ContentBlock>), Failure> {
        let unknown = || Failure::usage("usage", format!("there is no tool {name}"), "List the tools.");
        let (command, tool) = self.0.iter().find(|(_, tool)| tool.name == name).ok_or_else(unknown)?;
        let bad = |why: String| {
            let hint = format!("Its arguments are {}", tool.schema_as_json_value());
            Failure::usage("usage", format!("bad arguments for {name}: {why}"), hint)
        };
        arguments.retain(|_, value| !value.is_null());
        if let Some(stray) = arguments.keys().find(|key| tool.input_schema["properties"].get(key).is_none()) {
            return Err(bad(format!("it takes no {stray:?}")));
        }
        if let Some(timeout) = arguments.remove("timeout") {
            caller.options.timeout = Some(timeout.as_u64().ok_or_else(|| bad("timeout is in milliseconds".into()))?);
        }
        let unsaved = *command == "screenshot" && !arguments.contains_key("output");
        let scratch = unsaved.then(|| fs::private_temporary_dir(&std::env::temp_dir())).transpose();
        let scratch = scratch.map_err(|error| Failure::writing(&std::env::temp_dir(), error))?;
        if let Some(folder) = &scratch {
            arguments.insert("output".into(), json!(folder.path().join("screenshot.jpg")));
        }
        // Serde quotes a value of the wrong type, which may be a password.
        let mistake = |error: serde_json::Error| match error.to_string().split_once(", expected ") {
            Some((_, expected)) => bad(format!("expected {expected}")),
            None => bad(error.to_string()),
        };
        let parsed: Command = serde_json::from_value(json!({ *command: arguments })).map_err(mistake)?;
        let mut reply = super::run(parsed, caller).await;
        let path = reply.fields.get("path").and_then(Value::as_str).filter(|_| *command == "screenshot");
        let image = path.map(|path| image(Path::new(path))).transpose()?;
        if unsaved {
            reply.text.clear();
        }
        Ok((reply, image))
    }

    fn text_of(&self, reply: &Reply) -> String {
        let text = reply.text.trim_end();
        let kept = &text[..text.floor_char_boundary(LONGEST_ANSWER)];
        let cut = (kept.len() < text.len()).then(|| {
            let left = text.len() - kept.len();
            format!("[{left} more bytes are left out. Reach the rest with a text=... or CSS target, or browser_eval.]")
        });
        let error = reply
            .failure
            .iter()
            .map(|Failure { message, hint, .. }| format!("Error: {message}\n{}", self.reworded(hint)));
        let notices = reply.notices.iter().map(|notice| format!("Note: {notice}"));
        let parts = notices.chain([kept.to_owned()]).chain(cut).chain(error);
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
    }

    /// A hint names commands, in backticks. An agent knows them as tools.
    fn reworded(&self, hint: &str) -> String {
        self.0.iter().fold(hint.into(), |hint, (command, tool)| {
            let name = &tool.name;
            hint.replace(&format!("`{command}`"), &format!("`{name}`"))
                .replace(&format!("`{command} "), &format!("`{name} "))
        })
    }
}

fn tool(command: &str, mut schema: JsonObject) -> Tool {
    let mut description =
        schema.remove("description").and_then(|text| text.as_str().map(String::from)).unwrap_or_default();
    if PATIENT.contains(&command) {
        schema["properties"]["timeout"] = json!({ "type": "integer", "description": "In milliseconds" });
    }
    if command == "screenshot" {
        description = "A picture of the viewport, with secrets painted over. A snapshot costs less".into();
        schema["properties"]["output"]["description"] = "Also save it to this .png or .jpg file".into();
        schema.remove("required");
    }
    let tool = Tool::new(format!("browser_{}", command.replace('-', "_")), description, schema);
    if READ_ONLY.contains(&command) { tool.annotate(ToolAnnotations::new().read_only(true)) } else { tool }
}

fn image(path: &Path) -> Result<ContentBlock, Failure> {
    let bytes = std::fs::read(path).map_err(|error| Failure::reading(path, error))?;
    let kind = if bytes.starts_with(b"\x89PNG") { "image/png" } else { "image/jpeg" };
    Ok(ContentBlock::image(STANDARD.encode(bytes), kind))
}
