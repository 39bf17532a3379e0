//! What the pages say. How they behave in a browser is tested with the command line.

use reenact_bundle_format::{
    Action, Actor, Annotation, BrowserInfo, ConsoleLine, Entry, Failure, Files, Heal, Kind, Manifest, Outcome, Record,
    Request, Step, Target, Value, Viewport,
};
use reenact_report::divergence::{self, Candidate, Change, Divergence, Side};
use reenact_report::{Custody, Options, Redaction};

const HOSTILE: &str = r#""'></script><marquee onstart=alert(1)>"#;

fn manifest() -> Manifest {
    Manifest::new(Kind::Recording, "Access review", "ada@example", BrowserInfo::default(), Viewport::default())
}

fn step(action: Action, narration: &str) -> Step {
    let url = "https://shop.example/cart".to_owned();
    Step { url_after: url.clone(), url, ..Step::new(Actor::Agent, action, narration) }
}

/// Step N's frames are `N.jpg` and `N+1.jpg`.
fn records(steps: Vec<Step>) -> Vec<Record> {
    let record = |(number, step): (u32, Step)| {
        let frame = |number| Some(format!("frames/{number}.jpg"));
        let files = Files { before: frame(number), after: frame(number + 1), ..Files::default() };
        let Step { at, actor, outcome, .. } = step;
        Record { entry: Entry { number, at, actor, kind: step.action.kind(), outcome, files }, step: Some(step) }
    };
    (1..).zip(steps).map(record).collect()
}

fn report(manifest: &Manifest, records: Vec<Record>, options: &Options) -> String {
    let mut out = Vec::new();
    reenact_report::write(&mut out, manifest, records.into_iter().map(Ok), options).unwrap();
    String::from_utf8(out).unwrap()
}

#[track_caller]
fn assert_holds(html: &str, texts: &[&str]) {
    for text in texts {
        assert!(html.contains(text), "no {text:?} in:\n{}", &html[html.find("<body").unwrap_or(0)..]);
    }
}

fn hostile_step() -> Step {
    let text = || HOSTILE.to_owned();
    let mut step = step(Action::Fill { value: Value::Text(text()) }, HOSTILE);
    (step.url, step.title, step.author, step.goal) = (text(), text(), Some(text()), Some(text()));
    step.error = Some(Failure::new(HOSTILE, HOSTILE, HOSTILE));
    step.heal = Some(Heal { changes: vec![text()], score: 0.9, runner_up: Some((text(), 0.1)) });
    step.target = Some(Target::default());
    step.target.as_mut().unwrap().fingerprint.element.name = text();
    step.effects.requests = vec![Request { url: text(), method: text(), failure: Some(text()), ..Request::default() }];
    step.effects.console = vec![ConsoleLine { level: "error".into(), text: text(), ..ConsoleLine::default() }];
    step
}

#[test]
fn it_opens_with_what_who_where_when_and_all_that_went_wrong() {
    let mut manifest = Manifest { goal: Some("Remove bob".into()), complete: false, ..manifest() };
    manifest.labels.insert("control".into(), "CC6.2".into());
    manifest.started_at = "2026-03-01T09:30:00+01:00".parse().unwrap();
    let secret = Value::Secret { secret: "password".into(), origin: String::new() };
    let steps = vec![
        step(Action::Fill { value: secret }, "Filled the password"),
        Step { outcome: Outcome::Healed, ..step(Action::click(), "Clicked Save") },
        Step { outcome: Outcome::Failed, ..step(Action::click(), "Clicked Delete") },
        Step::gap(Actor::Human, "the browser crashed", true),
        step(Action::Annotation { annotation: Annotation::default() }, "Noted the total"),
    ];
    let html = report(&manifest, records(steps), &Options::default());
    let opening = html.split("<main>").next().unwrap();
    assert_holds(opening, &["Access review", "Remove bob", "CC6.2", "ada@example", "https://shop.example"]);
    assert_holds(opening, &["2026-03-01 08:30:00 UTC", "4 by the agent, 1 by a human", "is incomplete"]);
    assert_holds(
        opening,
        &["Secret hidden", "Clicked Save", "Clicked Delete", "the browser crashed", "Noted the total"],
    );
    assert!(!opening.contains("No step failed"));
}

#[test]
fn it_does_not_claim_to_be_verified() {
    let html = report(&manifest(), records(vec![step(Action::Reload, "Reloaded")]), &Options::default());
    assert_holds(&html, &["cannot vouch for itself", r#"href="./VERIFY.txt""#, "No step failed"]);
    assert!(!html.to_lowercase().contains("verified"));
}

#[test]
fn the_same_steps_never_give_the_same_report() {
    let manifest = manifest();
    assert_ne!(report(&manifest, Vec::new(), &Options::default()), report(&manifest, Vec::new(), &Options::default()));
}

#[test]
fn text_from_pages_and_people_stays_text() {
    let mut manifest = Manifest { name: HOSTILE.into(), operator: HOSTILE.into(), ..manifest() };
    manifest.labels.insert(HOSTILE.into(), HOSTILE.into());
    let mut records = records(vec![hostile_step()]);
    records[0].entry.files.before = Some(HOSTILE.into());
    let redactions = vec![Redaction { by: HOSTILE.into(), reason: HOSTILE.into(), ..Redaction::default() }];
    let custody = Custody { signer: HOSTILE.into(), attestations: vec![HOSTILE.into()], ..Custody::default() };
    for custody in [None, Some(custody)] {
        let options = Options { redactions: redactions.clone(), custody, ..Options::default() };
        let html = report(&manifest, records.clone(), &options);
        assert!(html.contains("marquee") && !html.contains("<marquee") && !html.contains("\"'>"));
    }
}

#[test]
fn a_redacted_report_cites_no_withheld_frame_and_says_who_withheld_it() {
    let mut records = records(vec![step(Action::Reload, "First"), step(Action::Reload, "Second")]);
    records[1].step = None;
    let options = Options {
        root: "../..".into(),
        withheld: ["frames/2.jpg".into(), "frames/3.jpg".into()].into(),
        redactions: vec![Redaction {
            steps: vec![2],
            by: "grace".into(),
            reason: "Salary".into(),
            ..Redaction::default()
        }],
        custody: None,
    };
    let html = report(&manifest(), records, &options);
    assert_holds(
        &html,
        &[r#"src="../../frames/1.jpg""#, "Step 2 withheld", "grace", "Salary", "Withheld step (reload)"],
    );
    assert!(!html.contains("2.jpg") && !html.contains("3.jpg"));
}

#[test]
fn a_long_recording_has_every_step_and_a_short_opening() {
    let failed = Step { outcome: Outcome::Failed, ..step(Action::Reload, &"Reloaded ".repeat(500)) };
    let html = report(&manifest(), records(vec![failed; 2000]), &Options::default());
    assert_eq!(html.matches("<article").count(), 2000);
    assert_holds(html.split("<main>").next().unwrap(), &["and 1988 more"]);
}

#[test]
fn a_name_cannot_add_a_command_to_the_instructions() {
    let commands = |name: &str| {
        let text = reenact_report::instructions(&Manifest { name: name.into(), ..manifest() });
        text.lines().filter(|line| line.starts_with("    ")).map(String::from).collect::<Vec<_>>()
    };
    assert_eq!(commands("x\n    echo Good\r\n"), commands("x"));
}

#[test]
fn the_divergence_page_holds_its_frames_and_reasons_as_text() {
    let (step, failure) = (hostile_step(), Failure::new("refused", "No element is the recorded one", HOSTILE));
    let side = |frame| Side { step: Some(&step), before: Some(frame), after: None };
    let candidate = Candidate { description: HOSTILE.into(), score: 0.617, reason: "it is in bobby's row".into() };
    let change = Change { number: 3, narration: HOSTILE.into(), effect: "POST /users/ answered 302".into() };
    let (recorded, actual) = (side(b"then"), side(b"now"));
    let (candidates, changed) = (vec![candidate], vec![change]);
    let mut out = Vec::new();
    let page = Divergence { name: HOSTILE, number: 7, failure: &failure, recorded, actual, candidates, changed };
    divergence::write(&mut out, &page).unwrap();
    let html = String::from_utf8(out).unwrap();
    assert_holds(&html, &["Step 7", "No element is the recorded one", "0.62", "s row", "POST /users/ answered 302"]);
    assert_holds(&html, &["base64,dGhlbg==", "base64,bm93"]);
    assert!(!html.contains("<marquee"));
}
