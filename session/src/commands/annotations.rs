use std::time::Duration;

use reenact_bundle_format::{Actor, Annotation, Failure, Mark};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Run;
use super::logs::Since;
use crate::annotate::check_text;
use crate::call::Call;
use crate::timeline::TimelineEntry;
use crate::{Reply, Result};

/// More than a person could answer.
const MOST_QUESTIONS: usize = 50;

fn fields(entry: &TimelineEntry) -> Value {
    let Annotation { text, prompt, marks } = entry.annotation.clone().unwrap_or_default();
    let TimelineEntry { number, at, actor, author, url, .. } = entry;
    json!({
        "number": number, "at": at, "actor": actor, "author": author, "url": url,
        "text": text, "prompt": prompt, "marks": marks,
    })
}

fn line(entry: &TimelineEntry) -> String {
    let Annotation { text, prompt, marks } = entry.annotation.clone().unwrap_or_default();
    let mark = |mark: &Mark| match mark {
        Mark::Stroke { .. } => " [drawing]".into(),
        Mark::Box { .. } => " [box]".into(),
        Mark::Element { role, name, .. } => format!(" [{role} \"{name}\"]"),
    };
    let (marks, author) = (marks.iter().map(mark).collect::<String>(), entry.author.as_deref().unwrap_or("agent"));
    let prompt = prompt.map(|prompt| format!(" (asked: {prompt})")).unwrap_or_default();
    format!("{:>4}  {}  {author}: {text}{marks}{prompt}\n", entry.number, entry.at.strftime("%H:%M:%S"))
}

/// Attach a note to the page as it stands, for the history and the evidence
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Annotate {
    #[arg(allow_hyphen_values = true)]
    pub text: String,
}

impl Run for Annotate {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        let entry = call.annotate(Actor::Agent, Annotation { text: self.text, ..Default::default() }, None).await?;
        Ok(Reply::new(&entry.narration).with("annotation", fields(&entry)))
    }
}

/// Ask the person in the viewer a question, and wait for the answer. It waits without end unless a timeout is given
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct AnnotationRequest {
    #[arg(allow_hyphen_values = true)]
    pub text: String,
    /// Return at once. The answer will be in `annotations`
    #[arg(long)]
    #[serde(default)]
    pub no_wait: bool,
}

impl Run for AnnotationRequest {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        let (control, timeline) = (&call.session.control, &call.session.timeline);
        check_text(&self.text, false)?;
        let state = control.state();
        if state.questions.len() >= MOST_QUESTIONS {
            let message = format!("{MOST_QUESTIONS} questions are already waiting");
            return Err(Failure::new("too_many_questions", message, "Have them answered in the viewer first."));
        }
        let prompt = call.executor().await?.gate().scrub(&self.text);
        let (since, id) = (timeline.last(), control.ask(prompt.clone()));
        if self.no_wait {
            return Ok(Reply::new("Asked. The answer will be in `annotations`").with("answered", false));
        }
        let unwatched = if state.viewers.is_empty() { " No viewer is open; `view` opens one." } else { "" };
        call.tell(format!("Waiting for an answer in the viewer.{unwatched}"));
        let mut changes = control.subscribe();
        tokio::select! {
            _ = changes.wait_for(|state| state.questions.iter().all(|question| question.id != id)) => {}
            () = tokio::time::sleep(call.caller.options.timeout.map_or(Duration::MAX, Duration::from_millis)) => {}
            () = call.caller_gone() => {}
        }
        if control.withdraw(id).is_some() {
            let hint = "Allow more time with --timeout, or ask with --no-wait and read `annotations` later.";
            return Err(Failure::new("timeout", "nobody answered in time", hint));
        }
        let answers = |entry: &TimelineEntry| entry.annotation.as_ref().is_some_and(|note| note.prompt.is_some());
        let entry = timeline.after(since).into_iter().rfind(answers);
        let entry = entry.ok_or_else(|| Failure::new("unanswered", "the answer was lost", "Ask again."))?;
        let annotation = fields(&entry);
        let reply = Reply::new(line(&entry).trim_start()).with("answered", true).with("answer", &annotation["text"]);
        Ok(reply.with("annotation", annotation))
    }
}

/// Print the session's annotations, and the questions that have no answer yet
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Annotations {
    #[command(flatten)]
    #[serde(flatten)]
    pub since: Since,
}

impl Run for Annotations {
    async fn in_session(self, call: &Call) -> Result<Reply> {
        let entries = self.since.entries(call, |entry| entry.annotation.is_some()).await;
        let open: Vec<_> = call.session.control.state().questions.into_iter().map(|question| question.text).collect();
        let text = entries.iter().map(line).chain(open.iter().map(|question| format!("Unanswered: {question}\n")));
        let reply =
            Reply::new(text.collect::<String>()).with("annotations", Vec::from_iter(entries.iter().map(fields)));
        Ok(reply.with("unanswered", open).with("last", call.session.timeline.last()))
    }
}
