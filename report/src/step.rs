//! One step's card in the report, and the parts of it that the divergence page shares.

use askama::Template;
use reenact_bundle_format::{
    Action, Actor, Annotation, Attachment, ConsoleLine, Entry, Mark, Outcome, Point, Record, Request, Step, Target,
    Value, Viewport,
};

use crate::{Options, Redaction, words};

/// The frames of this many steps load with the page. The rest load as they come into view, which keeps a long report
/// quick, but which not every way of printing waits for.
const EAGER_STEPS: u32 = 150;

/// What a reader must not miss about a step, gravest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Flag {
    Failed,
    Gap,
    Withheld,
    Healed,
    Note,
    Secret,
}

impl Flag {
    pub fn class(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Gap => "gap",
            Self::Withheld => "withheld",
            Self::Healed => "healed",
            Self::Note => "note",
            Self::Secret => "secret",
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Failed => "Failed",
            Self::Gap => "Gap",
            Self::Withheld => "Withheld",
            Self::Healed => "Healed",
            Self::Note => "Annotation",
            Self::Secret => "Secret hidden",
        }
    }

    fn of(Record { entry, step }: &Record) -> Vec<Self> {
        let secret = step.as_ref().is_some_and(|step| step.masked || matches!(typed(step), Some(Value::Secret { .. })));
        let flags = [
            (Self::Failed, entry.outcome == Outcome::Failed),
            (Self::Gap, entry.kind == "gap"),
            (Self::Withheld, step.is_none()),
            (Self::Healed, entry.outcome == Outcome::Healed),
            (Self::Note, entry.kind == "annotation"),
            (Self::Secret, secret),
        ];
        flags.into_iter().filter_map(|(flag, set)| set.then_some(flag)).collect()
    }
}

/// A frame, with what is drawn over it.
#[derive(Template)]
#[template(path = "frame.html")]
pub(crate) struct Frame<'a> {
    pub caption: &'static str,
    /// Absent when the frame was withheld.
    pub source: Option<String>,
    pub viewport: Viewport,
    /// The step whose targets and annotation are drawn.
    pub marked: Option<&'a Step>,
    pub lazy: bool,
}

#[derive(Template)]
#[template(path = "step.html")]
pub(crate) struct Card<'a> {
    entry: &'a Entry,
    step: Option<&'a Step>,
    options: &'a Options,
    pub flags: Vec<Flag>,
    /// Set on the first step under a goal other than the one before.
    pub new_goal: Option<&'a str>,
}

impl<'a> Card<'a> {
    pub fn new(record: &'a Record, options: &'a Options) -> Self {
        Self { entry: &record.entry, step: record.step.as_ref(), options, flags: Flag::of(record), new_goal: None }
    }

    fn frames(&self) -> Vec<Frame<'a>> {
        let Some(step) = self.step else { return Vec::new() };
        let frame = |caption, file: &String, marked| Frame {
            caption,
            source: (!self.options.withheld.contains(file)).then(|| self.options.href(file)),
            viewport: step.viewport,
            marked,
            lazy: self.options.custody.is_none() && self.entry.number > EAGER_STEPS,
        };
        let files = &self.entry.files;
        let after = if files.before == files.after { "After (no visible change)" } else { "After" };
        let before = files.before.as_ref().map(|file| frame("Before", file, Some(step)));
        before.into_iter().chain(files.after.as_ref().map(|file| frame(after, file, None))).collect()
    }

    fn redaction(&self) -> Option<&Redaction> {
        self.options.redactions.iter().find(|redaction| redaction.steps.contains(&self.entry.number))
    }

    /// Each upload and download, with the word for it.
    fn attachments(&self) -> Vec<(&'static str, &'a Attachment)> {
        let Some(step) = self.step else { return Vec::new() };
        let uploads = if let Action::Upload { files } = &step.action { files.as_slice() } else { &[] };
        let downloads = step.effects.downloads.iter().map(|file| ("Downloaded", file));
        uploads.iter().map(|file| ("Uploaded", file)).chain(downloads).collect()
    }
}

fn typed(step: &Step) -> Option<&Value> {
    match &step.action {
        Action::Fill { value } | Action::Type { value } => Some(value),
        Action::Dialog { text, .. } => text.as_ref(),
        _ => None,
    }
}

fn annotation(step: &Step) -> Option<&Annotation> {
    if let Action::Annotation { annotation } = &step.action { Some(annotation) } else { None }
}

/// Where the pointer went, unless the target is so small that its box says as much, and a dot would hide its text.
fn telling_point(target: &Target) -> Option<Point> {
    target.point.filter(|_| target.rect.height > 60.0)
}

fn polyline(points: &[Point]) -> String {
    points.iter().map(|Point { x, y }| format!("{x:.0},{y:.0} ")).collect()
}

pub(crate) fn request_failed(request: &Request) -> bool {
    request.failure.is_some() || request.status.is_some_and(|status| status >= 400)
}

pub(crate) fn is_error(line: &ConsoleLine) -> bool {
    line.level == "error"
}

#[derive(Template)]
#[template(path = "requests.html")]
pub(crate) struct Requests<'a>(pub Vec<&'a Request>);

impl Requests<'_> {
    fn failed(&self) -> usize {
        self.0.iter().filter(|request| request_failed(request)).count()
    }
}

#[derive(Template)]
#[template(path = "console.html")]
pub(crate) struct Console<'a>(pub Vec<&'a ConsoleLine>);

impl Console<'_> {
    fn errors(&self) -> usize {
        self.0.iter().filter(|line| is_error(line)).count()
    }
}
