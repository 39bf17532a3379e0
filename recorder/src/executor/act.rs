//! Each kind of action, as input to the page.

use std::time::Duration;

use reenact_browser::{Attempt, Chord, Click, Error as BrowserError, FieldKind, Needs, Page, Ready};
use reenact_bundle_format::{Action, Check, Failure, Point};

use super::run::{Run, Waiting};
use super::typing::Typed;
use crate::{Locate, Result, Secret, describe_check, origin_of};

const SEEN: Needs =
    Needs { visible: true, enabled: false, editable: false, pointer: false, field: false, scroll: true, offset: None };
const UNSEEN: Needs = Needs { visible: false, scroll: false, ..SEEN };
const POINTED_AT: Needs = Needs { pointer: true, ..SEEN };
const CLICKED: Needs = Needs { enabled: true, ..POINTED_AT };
const FIELD: Needs = Needs { enabled: true, field: true, ..SEEN };

fn needs_of(action: &Action) -> Needs {
    match action {
        Action::Click { offset, .. } => Needs { offset: *offset, ..CLICKED },
        Action::Hover => POINTED_AT,
        Action::Check { .. } => Needs { field: true, ..CLICKED },
        Action::Fill { .. } | Action::Type { .. } => Needs { editable: true, ..FIELD },
        Action::Select { .. } => FIELD,
        Action::Upload { .. } => Needs { field: true, visible: false, ..CLICKED },
        _ => UNSEEN,
    }
}

/// Input that opens a dialog has gone in.
fn delivered(result: Result<Attempt<()>>) -> Result<Attempt<()>> {
    match result {
        Err(crate::Error::Browser(BrowserError::DialogOpen(_))) => Ok(Ok(())),
        other => other,
    }
}

impl Run<'_> {
    /// Returns once the input has gone in.
    pub async fn act(&mut self) -> Result<()> {
        let action = self.request.action.clone();
        match (&action, self.request.target) {
            (Action::WaitFor { check }, _) => self.wait_for(std::slice::from_ref(check)).await,
            (Action::Assert { checks }, _) => self.wait_for(checks).await,
            (Action::Drag { from, to }, Some(source)) => self.drag(source, *from, *to).await,
            (Action::RestoreState { name }, _) => self.restore_state(name).await,
            (_, Some(target)) => loop {
                self.step.heal = None;
                let ready = self.aim(target, needs_of(&action)).await?;
                let attempt = self.act_on(&ready, &action).await?;
                if self.unless_hindered(attempt).is_some() {
                    return Ok(());
                }
                self.pause().await;
            },
            (_, None) => self.act_on_page(&action).await,
        }
    }

    async fn restore_state(&mut self, name: &str) -> Result<()> {
        let missing = format!("there is no saved state \"{name}\"");
        let state = self.request.state.ok_or(Failure::usage("no_such_state", missing, "See `state list`."))?;
        self.executor.gate.note_state(state);
        self.page.ensure_usable()?;
        self.begin(false).await?;
        Ok(self.page.context().restore_state(state).await?)
    }

    fn take_aim(&mut self, ready: &Ready) {
        self.step.target = Some(ready.target.clone());
        self.element = Some(ready.handle.clone());
        self.waiting = Waiting::Page;
    }

    /// The last things before input: the frame, the observer, and the start of what counts as the action's doing.
    async fn begin(&mut self, tell_page: bool) -> Result<()> {
        self.capture_before().await?;
        self.disturbed = true;
        Ok(self.page.begin_action(tell_page).await?)
    }

    async fn act_on(&mut self, ready: &Ready, action: &Action) -> Result<Attempt<()>> {
        self.take_aim(ready);
        let text = match action {
            Action::Fill { value } | Action::Type { value } => {
                self.text_for(value, &ready.origin, ready.secret.as_deref())?
            }
            Action::Press { key } if edits(key)? => {
                self.key_into(ready);
                Default::default()
            }
            _ => Default::default(),
        };
        if self.typed.is_secret() {
            ready.handle.mark_secret().await?;
        }
        let framed = !ready.fingerprint().element.context.frames.is_empty();
        self.begin(framed || matches!(action, Action::Upload { .. } | Action::Scroll { .. })).await?;
        delivered(self.send_to(ready, action, &text).await)
    }

    async fn send_to(&mut self, ready: &Ready, action: &Action, text: &str) -> Result<Attempt<()>> {
        Ok(match action {
            Action::Click { button, count, modifiers, hold_ms, .. } => {
                let hold = Duration::from_millis(*hold_ms);
                ready.click(&Click { button: *button, count: *count, modifiers: modifiers.clone(), hold }).await?
            }
            Action::Hover => Ok(ready.hover().await?),
            // The Recorder format's `change` is for drop-downs too, and gives the option's value.
            Action::Fill { .. } if ready.kind == FieldKind::Select => self.select(ready, &[text.into()], true).await?,
            Action::Fill { .. } => ready.fill(text).await?,
            Action::Type { .. } => ready.type_text(text).await?,
            Action::Press { key } => ready.press(&Chord::parse(key)?).await?,
            Action::Select { labels } => self.select(ready, labels, false).await?,
            Action::Check { checked } => match ready.checked {
                Some(now) if now == *checked => Ok(()),
                Some(_) => ready.click(&Click::default()).await?,
                None => {
                    return Err(
                        BrowserError::Unsuitable("it is not a checkbox, a radio button or a switch".into()).into()
                    );
                }
            },
            Action::Upload { .. } => {
                self.waiting = Waiting::Condition("no file chooser opened".into());
                ready.upload(&self.request.files).await?
            }
            Action::Scroll { x, y, relative } => Ok(self.page.scroll(Some(&ready.handle), *x, *y, *relative).await?),
            _ => return Err(unsupported(action, "with").into()),
        })
    }

    async fn select(&mut self, ready: &Ready, wanted: &[String], value_first: bool) -> Result<Attempt<()>> {
        let chosen = ready.select(wanted, value_first).await?;
        let secret = self.typed.is_secret();
        Ok(chosen
            .map(|labels| self.step.action = if secret { self.step.action.clone() } else { Action::Select { labels } }))
    }

    async fn drag(&mut self, source: &dyn Locate, from: Option<Point>, to: Option<Point>) -> Result<()> {
        let onto = self.request.drop_target.ok_or_else(|| unsupported(&self.step.action, "without"))?;
        loop {
            // The place to drop is found first, so that nothing is picked up that cannot be put down.
            let Some(place) = self.try_aim(onto, UNSEEN).await? else {
                self.waiting = Waiting::DropTarget(format!("{} is not on the page", onto.describe()));
                self.pause().await;
                continue;
            };
            let ready = self.aim(source, Needs { offset: from, ..CLICKED }).await?;
            let in_view = place.handle.prepare(Needs { scroll: false, offset: to, ..POINTED_AT }).await?.ok();
            self.take_aim(&ready);
            let drop_target = in_view.as_ref().unwrap_or(&place).target.clone();
            self.step.drop_target = Some(drop_target.clone());
            self.begin(true).await?;
            let grabbed = ready.grab(drop_target.rect.center()).await?;
            let Some(at) = self.unless_hindered(grabbed) else {
                self.pause().await;
                continue;
            };
            let mut held = Held { page: self.page.clone(), at: Some(at) };
            let mut point = in_view.and_then(|place| place.target.point);
            while point.is_none() {
                match place.handle.prepare(Needs { offset: to, ..POINTED_AT }).await? {
                    Ok(place) => point = place.target.point,
                    Err(why) => {
                        self.waiting = Waiting::DropTarget(format!("{} is {why}", onto.describe()));
                        self.pause().await;
                    }
                }
            }
            let dropped = self.page.drop_at(at, point.unwrap_or(at)).await;
            held.at = None;
            return match dropped {
                Err(BrowserError::Detached | BrowserError::DialogOpen(_)) => Ok(()),
                dropped => Ok(dropped?),
            };
        }
    }

    async fn act_on_page(&mut self, action: &Action) -> Result<()> {
        let (page, secrets) = (self.page.clone(), self.request.secrets);
        let here = origin_of(&page.url());
        let mut answer = None;
        match action {
            Action::Press { key } | Action::KeyDown { key } | Action::KeyUp { key } => self.aim_at_focus(key).await?,
            Action::Dialog { text, .. } => {
                let dialog = page.dialog().ok_or(BrowserError::NoDialog)?;
                answer = self.answer_for(&dialog, text.as_ref())?;
            }
            Action::SwitchPage { page: number } | Action::ClosePage { page: number } => {
                drop(page.context().page(*number)?)
            }
            Action::Navigate { .. } | Action::Reload | Action::Back | Action::Forward | Action::NewPage => {
                if let Some(dialog) = page.dialog() {
                    return Err(BrowserError::DialogOpen(dialog).into());
                }
            }
            _ => page.ensure_usable()?,
        }
        let in_page = !matches!(
            action,
            Action::Navigate { .. }
                | Action::Reload
                | Action::NewPage
                | Action::SwitchPage { .. }
                | Action::ClosePage { .. }
        );
        self.begin(in_page && page.ensure_usable().is_ok()).await?;
        let context = page.context();
        let sent = match action {
            Action::Navigate { url } => page.navigate(&Secret::expand(secrets, url, &origin_of(url), true)?).await,
            Action::Back => page.traverse(false).await,
            Action::Forward => page.traverse(true).await,
            Action::Reload => page.reload().await,
            Action::Press { key } => page.press(&Chord::parse(key)?).await,
            Action::KeyDown { key } => page.key_down(&Chord::parse(key)?).await,
            Action::KeyUp { key } => page.key_up(&Chord::parse(key)?).await,
            Action::Scroll { x, y, relative } => page.scroll(None, *x, *y, *relative).await,
            Action::SetViewport { viewport } => {
                context.set_default_viewport(*viewport);
                page.set_viewport(*viewport).await
            }
            Action::EmulateNetwork { conditions } => page.emulate_network(*conditions).await,
            Action::Dialog { accept, .. } => page.answer_dialog(*accept, answer.as_deref().map(String::as_str)).await,
            Action::NewPage => context.new_page().await.map(drop),
            Action::SwitchPage { page } => context.switch_to(&context.page(*page)?),
            Action::ClosePage { page } => context.page(*page)?.close().await,
            Action::Eval { code } => {
                page.eval(&Secret::expand(secrets, code, &here, false)?).await.map(|value| self.value = value)
            }
            _ => return Err(unsupported(action, "without").into()),
        };
        match sent {
            // It opened a dialog, navigated the page or closed it, and must not be done again.
            Err(BrowserError::DialogOpen(_) | BrowserError::Detached | BrowserError::Closed) => Ok(()),
            sent => Ok(sent?),
        }
    }

    /// A key goes to whatever has the focus, which the step names so that a replay can check it.
    async fn aim_at_focus(&mut self, key: &str) -> Result<()> {
        let edits = edits(key)?;
        let Some(focused) = self.page.focused().await? else { return Ok(()) };
        let Ok(ready) = focused.prepare(UNSEEN).await? else { return Ok(()) };
        self.take_aim(&ready);
        match self.request.action {
            // Which character it was must not be told, and a page that takes a secret does not care.
            Action::KeyUp { .. } if edits && ready.secret.is_some() => {
                self.step.action = Action::Note { text: "Released a key in a secret field".into() };
            }
            Action::Press { .. } | Action::KeyDown { .. } if edits => self.key_into(&ready),
            _ => {}
        }
        if !matches!(self.typed, Typed::Secret { .. }) && ready.target.rect.width * ready.target.rect.height == 0.0 {
            // No replay could find it by sight.
            self.step.target = None;
        }
        Ok(())
    }

    async fn wait_for(&mut self, checks: &[Check]) -> Result<()> {
        self.capture_before().await?;
        let (secrets, origin) = (self.request.secrets, origin_of(&self.page.url()));
        let expand = |check: &Check| {
            let mut check = check.clone();
            if let Check::TextVisible { text } | Check::TextHidden { text } | Check::ValueEquals { value: text, .. } =
                &mut check
            {
                *text = Secret::expand(secrets, text, &origin, false)?;
            }
            Ok(check)
        };
        let checks = checks.iter().map(expand).collect::<Result<Vec<_>>>()?;
        'trying: loop {
            self.may_go_on()?;
            let page = self.page.context().current().await?;
            for check in &checks {
                let held = match page.check(check).await {
                    Err(BrowserError::Detached | BrowserError::Closed) => Err("the page is changing".into()),
                    held => held?,
                };
                if let Err(instead) = held {
                    self.waiting =
                        Waiting::Condition(format!("expected that {}, but {instead}", describe_check(check)));
                    self.pause().await;
                    continue 'trying;
                }
            }
            return self.read_outcome().await;
        }
    }
}

/// Whether a key changes a field's text.
fn edits(key: &str) -> Result<bool> {
    Ok(Chord::parse(key)?.character().is_some() || ["backspace", "delete"].contains(&key.to_lowercase().as_str()))
}

fn unsupported(action: &Action, with: &str) -> Failure {
    let message = format!("a step of kind \"{}\" cannot be done {with} a target", action.kind());
    Failure::usage("unsupported_step", message, "If a newer version of Reenact recorded it, upgrade.")
}

/// Lets go of a drag that is abandoned half way, as by a timeout.
struct Held {
    page: Page,
    at: Option<Point>,
}

impl Drop for Held {
    fn drop(&mut self) {
        self.at.into_iter().for_each(|at| self.page.abandon_drag(at));
    }
}
