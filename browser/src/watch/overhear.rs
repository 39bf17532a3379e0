//! Picks out the events that tell of somebody's action. Each is seen before the model has changed for it.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::{BINDING, Happening, NavigationKind, Scene, Watch, report, tell};
use crate::Page;
use crate::cdp::Event;
use crate::events::text;
use crate::model::{DEFAULT_CONTEXT, Load, Model, Tab};

/// A navigation that a page asked for longer ago than this has been abandoned.
const REQUEST_LIFE: Duration = Duration::from_secs(3);

pub(crate) fn overhear(model: &mut Model, event: &Event, params: &Value) {
    if model.contexts.values().all(|context| context.watch.is_none()) {
        return;
    }
    let heard = match (event.method, event.session) {
        ("Target.attachedToTarget", None) => opened(model, &params["targetInfo"]),
        ("Target.detachedFromTarget", None) => closed(model, text(&params["sessionId"])),
        (_, Some(session)) => in_tab(model, session, event.method, params),
        _ => None,
    };
    let Some((page, happening)) = heard else { return };
    let context = page.context.clone();
    if let Some(listener) = model.context(&context.id).watch.as_ref().map(|watch| watch.listener.clone()) {
        listener(page, happening, &mut Scene { model, context: &context });
    }
}

fn opened(model: &Model, info: &Value) -> Option<(Page, Happening)> {
    let target: Arc<str> = text(&info["targetId"]).into();
    if info["type"] != "page" || model.tabs.contains_key(&target) {
        return None;
    }
    let state = model.contexts.get(text(&info["browserContextId"])).or(model.contexts.get(DEFAULT_CONTEXT))?;
    let page = Page { context: state.watch.as_ref()?.context.clone(), target, number: state.tabs_opened + 1 };
    let (by_page, dialogue) = (info["openerId"].is_string(), info["canAccessOpener"] == true);
    Some((page, Happening::Opened { url: text(&info["url"]).into(), by_page, dialogue }))
}

fn closed(model: &Model, session: &str) -> Option<(Page, Happening)> {
    let target = model.sessions.get(session)?.clone();
    let tab = model.tabs.get(&target).filter(|tab| tab.session.id.as_deref() == Some(session))?;
    let context = model.contexts.get(&tab.context)?.watch.as_ref()?.context.clone();
    let last = model.tabs_of(&tab.context).count() == 1;
    Some((Page { context, target, number: tab.number }, Happening::Closed { last }))
}

fn in_tab(model: &mut Model, session: &str, method: &str, params: &Value) -> Option<(Page, Happening)> {
    let target = model.sessions.get(session)?;
    let tab = model.tabs.get(target)?;
    let state = model.contexts.get_mut(&tab.context)?;
    let watch = state.watch.as_mut()?;
    watch.blank.into_iter().for_each(|blank| state.log.blank_echoes(blank));
    let page = Page { context: watch.context.clone(), target: target.clone(), number: tab.number };
    let in_top = params["frameId"] == **target || params["frame"]["id"] == **target;
    // No script is run again in a world that outlives its document's listeners: after `document.open`, or where a
    // new tab's or frame's first page inherits the blank one's.
    if matches!(method, "Page.frameNavigated" | "Page.documentOpened")
        && let Some(frame) = tab.frames.get(text(&params["frame"]["id"]))
    {
        tell(frame, true);
    }
    let happening = match method {
        "Runtime.bindingCalled" if params["name"] == BINDING => {
            // Only our own world has the binding, and only that world's id is known to a frame.
            let (frame, _) = tab.frames.iter().find(|(_, frame)| {
                let ours = frame.world.as_ref().is_some_and(|world| params["executionContextId"] == world.id);
                ours && frame.session.id.as_deref() == Some(session)
            })?;
            report::read(&page.document_of(tab, frame)?, text(&params["payload"]))?
        }
        "Page.frameStartedNavigating" if in_top => navigating(watch, tab, target, params)?,
        "Page.frameNavigated" if in_top => Happening::Navigated { same_document: false },
        "Page.navigatedWithinDocument" if in_top => Happening::Navigated { same_document: true },
        "Page.javascriptDialogOpening" => Happening::DialogOpened,
        "Page.javascriptDialogClosed" => {
            let (dialog, accept) = (tab.dialog.as_ref()?.dialog.clone(), params["result"] == true);
            let text = (accept && dialog.kind == "prompt").then(|| text(&params["userInput"]).into());
            Happening::Answered { dialog, accept, text }
        }
        "Page.fileChooserOpened" => {
            let document = page.document_of(tab, &text(&params["frameId"]).into())?;
            let node = params["backendNodeId"].as_i64()?;
            watch.runtime.spawn(async move { document.call_with_node("watchChooser", node, "").await });
            Happening::ChooserOpened
        }
        _ => return None,
    };
    Some((page, happening))
}

fn navigating(watch: &mut Watch, tab: &Tab, target: &str, params: &Value) -> Option<Happening> {
    // The event may come twice for one navigation.
    let loader = text(&params["loaderId"]);
    let repeated = std::mem::replace(&mut watch.last_loader, loader.into()) == loader && !loader.is_empty();
    let load = tab.frames.get(target)?.load;
    let asked = load.is_some_and(|(load, since)| load == Load::Requested && since.elapsed() < REQUEST_LIFE);
    let kind = match text(&params["navigationType"]) {
        kind if kind.starts_with("reload") => NavigationKind::Reload,
        kind if kind.starts_with("history") => NavigationKind::History,
        _ => NavigationKind::Address,
    };
    (!repeated && !asked).then(|| Happening::Navigating { url: text(&params["url"]).into(), kind })
}
