//! Waits until what an action started has ended, and for nothing that it did not start.

use std::time::{Duration, Instant};

use serde::Deserialize;

use crate::log::Busy;
use crate::model::{Load, Model};
use crate::{Context, Error, FieldState, Handle, Page, Result, Status};

// A request for a page is waited for without limit. The stages around it may never end on a healthy page.
const REQUESTED_PATIENCE: Duration = Duration::from_secs(1);
const PARSING_PATIENCE: Duration = Duration::from_secs(10);
const LOADING_PATIENCE: Duration = Duration::from_secs(3);
/// A page that keeps starting new work for this long is not going to stop.
const RESTLESS_AFTER: Duration = Duration::from_secs(6);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

/// A page that has come to rest, and the element that was acted on, if it is still there.
#[derive(Deserialize)]
pub struct Rest {
    pub status: Status,
    pub state: Option<FieldState>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Look {
    Working { pending: String },
    Resting(Rest),
}

impl Page {
    /// From here on, what the page starts is an action's doing. Input aimed at an element tells its document itself.
    pub async fn begin_action(&self, tell_page: bool) -> Result<()> {
        self.context.with(|context| context.log.begin_action());
        if tell_page { self.main_frame().await?.call("beginAction", ()).await } else { Ok(()) }
    }

    /// Whether a timer, a spinner or an unfinished document in any frame suggests that more is to come.
    pub async fn may_change(&self) -> Result<bool> {
        let answers = self.ask_all(|document| document.call::<bool, _>("mayChange", ())).await?;
        Ok(answers.iter().any(|(_, may)| *may))
    }

    /// A count that moves on when the page is changed, or is seen to have scrolled. None while that would not tell:
    /// when the page animates or has frames.
    pub async fn activity(&self) -> Option<u64> {
        self.with(|tab| tab.frames.len() == 1).ok()?.then_some(())?;
        self.main_frame().await.ok()?.call("activity", ()).await.ok()?
    }

    /// Whether a document or a request that the last action started is still on its way.
    pub fn is_loading(&self) -> bool {
        busy(&mut self.context.shared.model.lock(), &self.context.id).is_some()
    }
}

impl Context {
    /// Returns when loads, requests, timers and animations have ended, or a dialog has opened. It follows the
    /// current tab, and tells `waiting_for` each thing that it waits for, and whether the action's outcome is
    /// unknown without it. It gives what the action has left, where the last look has shown that.
    pub async fn settle(
        &self,
        acted_on: Option<&Handle>,
        mut waiting_for: impl FnMut(String, bool),
    ) -> Result<Option<Rest>> {
        let mut restless_at = None;
        let mut pause = Duration::ZERO;
        loop {
            let stirs = self.until_idle(&mut waiting_for).await?;
            let Some(page) = self.current_if_any() else { return Ok(None) };
            let (pending, rest) = match look(&page, acted_on).await {
                Ok(Look::Working { pending }) => (Some(pending), None),
                Ok(Look::Resting(rest)) => (None, Some(rest)),
                Err(Error::DialogOpen(_)) => return Ok(None),
                Err(Error::Detached | Error::Closed) => (Some("the next page".into()), None),
                Err(error) => return Err(error),
            };
            let stirred = self.with(|context| context.log.stirs) != stirs;
            let restless = Instant::now() > *restless_at.get_or_insert(Instant::now() + RESTLESS_AFTER);
            if (restless || (pending.is_none() && !stirred)) && !page.is_loading() {
                // Only the top document was read.
                return Ok(rest.filter(|_| page.with(|tab| tab.frames.len() == 1).unwrap_or_default()));
            }
            if let Some(what) = pending {
                waiting_for(what, false);
                page.hurry();
                // A page's timers send no event when they end.
                let _ = tokio::time::timeout(pause, self.changed()).await;
                pause = (pause * 2 + Duration::from_millis(1)).min(LONGEST_PAUSE);
            }
        }
    }

    /// Waits for what the browser's events tell of. Returns the log's count of stirs at that moment.
    async fn until_idle(&self, waiting_for: &mut impl FnMut(String, bool)) -> Result<u64> {
        loop {
            let changed = self.changed();
            let Busy { what, until, essential } = {
                let mut model = self.shared.model.lock();
                if model.gone {
                    return Err(Error::BrowserGone);
                }
                let Some(busy) = busy(&mut model, &self.id) else { return Ok(model.context(&self.id).log.stirs) };
                busy
            };
            waiting_for(what, essential);
            match until {
                Some(until) => drop(tokio::time::timeout_at(until.into(), changed).await),
                None => changed.await,
            }
        }
    }
}

/// Asks the document that was acted on first, since it may pass work on to the top one.
async fn look(page: &Page, acted_on: Option<&Handle>) -> Result<Look> {
    if page.with(|tab| std::mem::take(&mut tab.unrendered))? {
        page.update_rendering().await?;
    }
    let elsewhere = acted_on.filter(|handle| handle.document.frame != page.target);
    if let Some(Handle { document, .. }) = elsewhere
        && let Ok(Some(pending)) = document.call("pendingWork", ()).await
    {
        return Ok(Look::Working { pending });
    }
    let top = page.main_frame().await?;
    let here = acted_on.filter(|handle| handle.document.world.unique_id == top.world.unique_id);
    match (top.call("outcome", (here.map(|handle| handle.id),)).await?, elsewhere) {
        (Look::Resting(rest), Some(handle)) => Ok(Look::Resting(Rest { state: handle.state().await.ok(), ..rest })),
        (look, _) => Ok(look),
    }
}

fn busy(model: &mut Model, context: &str) -> Option<Busy> {
    let began = model.context(context).log.action_began;
    if let Some(target) = model.context(context).current.clone() {
        let tab = model.tabs.get(&target)?;
        if tab.obstacle().is_some() {
            return None;
        }
        let loading = tab.frames.iter().find_map(|(id, frame)| {
            let (load, since) = frame.load?;
            let patience = match load {
                Load::Started if *id == target => {
                    return Some(Busy { what: "the server to answer".into(), until: None, essential: true });
                }
                _ if Some(since) < began => return None,
                Load::Requested => REQUESTED_PATIENCE,
                Load::Committed if *id == target => PARSING_PATIENCE,
                _ => LOADING_PATIENCE,
            };
            let until = Some(since + patience).filter(|until| *until > Instant::now())?;
            Some(Busy { what: format!("{} to load", frame.url), until: Some(until), essential: false })
        });
        if loading.is_some() {
            return loading;
        }
    }
    model.context(context).log.busy()
}
