//! Writes a captured step as the executor writes its own.

use std::sync::Arc;
use std::time::Duration;

use reenact_browser::{Left, Moment, Observed, Status};
use reenact_bundle_format::{Action, Step};
use tokio::time::timeout;

use super::listen::Deed;
use super::looks::Look;
use crate::executor::capture::PATIENCE;
use crate::executor::run::Run;
use crate::{Executor, Request, Seen};

/// How things stood when a step ended. The page may have moved on since.
pub(super) struct Ending<'a> {
    pub moment: &'a Moment,
    pub left: Left,
    pub observed: Observed,
    pub after: Option<Arc<Look>>,
}

pub(super) async fn write(executor: &Executor, mut deed: Deed, before: Option<Arc<Look>>, ending: Ending<'_>) {
    let Ending { moment, left, mut observed, after } = ending;
    let (watcher, layout) = (deed.watcher.clone(), before.as_ref().map(|look| &look.layout));
    let files = async { timeout(PATIENCE, deed.files.take()?).await.ok()?.ok() }.await.unwrap_or_default();
    let mut targets = [None, None];
    for (target, spot) in targets.iter_mut().zip([&deed.spot, &deed.onto]) {
        let Some(spot) = spot else { continue };
        *target = timeout(PATIENCE, spot.target(layout)).await.ok();
    }
    if matches!(deed.action, Action::NewPage) && observed.effects.opened.is_empty() {
        observed.effects.opened.push(deed.page.number());
    }
    if matches!(deed.action, Action::Upload { .. }) && deed.spot.is_none() {
        deed.action = Action::Gap { reason: "files were given to an input outside the page".into(), acted: true };
    }

    let mut carried = executor.turn.lock().await;
    if let Action::Gap { reason, acted } = &deed.action {
        executor.note(Step { author: watcher.author, ..Step::gap(watcher.actor, reason, *acted) }, Seen::default());
        return;
    }
    let request =
        Request { actor: watcher.actor, author: watcher.author, ..Request::new(deed.action.clone(), PATIENCE) };
    let mut run = Run::new(executor, &mut carried, request, deed.page.clone(), false);
    [run.step.target, run.step.drop_target] = targets;
    run.step.url.clone_from(&deed.url);
    run.step.at = deed.moment.time - deed.moment.at.saturating_duration_since(deed.began);
    run.step.duration_ms = millis(moment.at.saturating_duration_since(deed.began));
    run.element = deed.spot.as_ref().map(|spot| spot.handle.clone());
    hide_text(&mut run, &deed);

    let state = left.field.filter(|(field, _)| Some(field) == run.element.as_ref()).map(|(_, state)| state);
    let status = status_of(left.status, after.as_deref(), moment);
    if run.note_outcome(&moment.url, status, state).is_err() {
        // The box did not change, which a replay would not put up with from a check.
        run.step.action = Action::click();
    }
    let frame = |look: &Option<Arc<Look>>| look.as_ref().map(|look| look.frame.clone());
    let outline = before.as_ref().map(|look| look.outline.clone());
    run.seen = Seen { before: frame(&before), after: frame(&after).or_else(|| frame(&before)), outline };
    let secret_field = run.element.clone().filter(|_| run.typed.is_secret());
    let mut done = run.through_gate(observed);
    (done.step.url_after, done.step.effects.dialog) =
        executor.gate.scrub_all(&(moment.url.clone(), moment.dialog.clone()));
    executor.commit(done, &files);
    drop(carried);
    if let Some(field) = secret_field {
        let _ = timeout(PATIENCE, field.mark_secret()).await;
    }
}

/// The next step's own document is read at the very end of this one, but only a look sees into every frame.
fn status_of(left: Option<Status>, after: Option<&Look>, end: &Moment) -> Option<Status> {
    let Some(mut status) = left else { return Some(after?.status.clone()) };
    for complaint in after.filter(|look| look.ended <= end.at).into_iter().flat_map(|look| &look.status.invalid) {
        if !status.invalid.contains(complaint) {
            status.invalid.push(complaint.clone());
        }
    }
    Some(status)
}

/// Neither call can fail, since the text names no secret that would have to be given.
fn hide_text(run: &mut Run, deed: &Deed) {
    match (&deed.action, &deed.spot, &deed.answers) {
        (Action::Fill { value }, Some(spot), _) => drop(run.text_for(value, &spot.origin, spot.secret.as_deref())),
        (Action::Dialog { text, .. }, _, Some(dialog)) => drop(run.answer_for(dialog, text.as_ref())),
        _ => {}
    }
}

fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}
