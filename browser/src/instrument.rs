//! Sets up each new tab and cross-process frame while it is still paused, so that nothing in it goes unseen.

use chromiumoxide::cdp::browser_protocol::{emulation, network, page, target};
use chromiumoxide::cdp::js_protocol::runtime;
use reenact_bundle_format::Viewport;

use crate::{Identity, Session, script};

/// Asks for targets of one type to be attached, and paused until they are set up.
pub(crate) fn auto_attach(kind: &str) -> target::SetAutoAttachParams {
    let entry = target::FilterEntry { exclude: None, r#type: Some(kind.into()) };
    target::SetAutoAttachParams {
        flatten: Some(true),
        filter: Some(target::TargetFilter::new(vec![entry])),
        ..target::SetAutoAttachParams::new(true, true)
    }
}

pub(crate) fn set_viewport(session: &Session, viewport: Viewport) -> impl Future<Output = crate::Result<()>> + use<> {
    let Viewport { width, height, scale, mobile, touch } = viewport;
    session.post(emulation::SetTouchEmulationEnabledParams::new(touch));
    session.send(emulation::SetDeviceMetricsOverrideParams {
        screen_width: Some(width.into()),
        screen_height: Some(height.into()),
        ..emulation::SetDeviceMetricsOverrideParams::new(width, height, scale, mobile)
    })
}

/// Nothing here waits for a reply: a paused target gives none until it is resumed.
pub(crate) fn instrument(session: &Session, identity: &Identity, own_user_agent: &str, is_tab: bool) {
    session.post(runtime::EnableParams::default());
    session.post(runtime::AddBindingParams {
        execution_context_name: Some(script::WORLD.into()),
        ..runtime::AddBindingParams::new(script::EXPECT)
    });
    // Bodies are never read, so Chromium need not keep or send them.
    session.post(network::EnableParams {
        max_total_buffer_size: Some(1),
        max_resource_buffer_size: Some(1),
        max_post_data_size: Some(1),
        ..Default::default()
    });
    for (source, world) in [(script::causes_script(), None), (script::page_script(), Some(script::WORLD))] {
        session.post(page::AddScriptToEvaluateOnNewDocumentParams {
            world_name: world.map(Into::into),
            run_immediately: Some(true),
            ..page::AddScriptToEvaluateOnNewDocumentParams::new(source)
        });
    }
    session.post(auto_attach("iframe"));
    if is_tab {
        drop(set_viewport(session, identity.viewport));
        session.post(emulation::SetFocusEmulationEnabledParams::new(true));
    }
    if identity.user_agent.is_some() || identity.locale.is_some() {
        session.post(emulation::SetUserAgentOverrideParams {
            accept_language: identity.locale.clone(),
            ..emulation::SetUserAgentOverrideParams::new(identity.user_agent.as_deref().unwrap_or(own_user_agent))
        });
    }
    if identity.locale.is_some() {
        session.post(emulation::SetLocaleOverrideParams { locale: identity.locale.clone() });
    }
    if let Some(zone) = &identity.time_zone {
        session.post(emulation::SetTimezoneOverrideParams::new(zone));
    }
    session.post(runtime::RunIfWaitingForDebuggerParams::default());
}
