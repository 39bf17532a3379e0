//! Notes on the page: each is a step, tied to the frame that its author saw.

use reenact_browser::{Frame, ImageFormat};
use reenact_bundle_format::{Action, Actor, Annotation, Failure, Mark, Step, Viewport, shorten};
use reenact_recorder::{Done, Seen};

use crate::Result;
use crate::call::Call;
use crate::timeline::TimelineEntry;

const LONGEST_TEXT: usize = 10_000;

/// The page at one moment, with no secrets.
#[derive(Clone)]
pub(crate) struct Still {
    pub frame: Option<Frame>,
    pub page: u32,
    pub url: String,
    pub viewport: Viewport,
}

pub(crate) fn check_text(text: &str, may_be_empty: bool) -> Result<()> {
    let message = match text.chars().count() {
        _ if text.trim().is_empty() && !may_be_empty => "the text is empty".into(),
        length if length > LONGEST_TEXT => format!("the text has {length} characters"),
        _ => return Ok(()),
    };
    Err(Failure::usage("bad_text", message, format!("Write from 1 to {LONGEST_TEXT} characters.")))
}

fn narrate(Annotation { text, prompt, marks }: &Annotation) -> String {
    let quoted = |text: &str| format!("\"{}\"", shorten(text, 200));
    let said = if text.is_empty() { String::new() } else { format!(": {}", quoted(text)) };
    let element = marks.iter().find_map(|mark| match mark {
        Mark::Element { role, name, .. } => Some(if name.is_empty() { format!("the {role}") } else { quoted(name) }),
        _ => None,
    });
    match (prompt, element) {
        (Some(prompt), _) => format!("Answered {}{said}", quoted(prompt)),
        (None, Some(element)) => format!("Marked {element} for the agent{said}"),
        (None, None) if marks.is_empty() => format!("Noted {}", quoted(text)),
        (None, None) => format!("Drew on the page{said}"),
    }
}

impl Call {
    pub async fn still(&self) -> Result<Still> {
        let needles = self.executor().await?.gate().needles();
        self.look(async |page| {
            let frame = match page.frame(ImageFormat::Jpeg, &needles).await {
                // A note on a dialog is still worth keeping.
                Err(reenact_browser::Error::DialogOpen(_)) => None,
                frame => Some(frame?),
            };
            Ok(Still { frame, page: page.number(), url: page.url(), viewport: page.viewport() })
        })
        .await
    }

    /// Records an annotation on `still`, or on the page as it is now.
    pub async fn annotate(&self, actor: Actor, annotation: Annotation, still: Option<Still>) -> Result<TimelineEntry> {
        check_text(&annotation.text, !annotation.marks.is_empty())?;
        let Still { frame, page, url, viewport } = match still {
            Some(still) => still,
            None => self.still().await?,
        };
        let executor = self.executor().await?;
        // What a person was typing comes first, and may be a secret that the note repeats.
        executor.flush().await;
        let annotation = executor.scrubbed(&annotation);
        let narration = narrate(&annotation);
        let mut step = Step::new(actor, Action::Annotation { annotation }, narration);
        (step.author, step.goal) = (Some(self.caller.operator()), executor.goal());
        (step.page, step.url, step.url_after, step.viewport) = (page, url.clone(), url, viewport);
        step.masked = frame.as_ref().is_some_and(|frame| frame.masked);
        let seen = Seen { before: frame, ..Seen::default() };
        let since = self.session.timeline.last();
        let done = executor.commit(Done { seen, ..executor.scrubbed(&step).into() }, &[]);
        let hidden = || Failure::new("sensitive", "nothing is kept in sensitive mode", "Try again when it has ended.");
        done.failure.map_or_else(|| self.session.timeline.after(since).pop().ok_or_else(hidden), Err)
    }
}
