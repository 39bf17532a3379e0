//! `session.json`: how a session's browser appears to sites, and where it has been. It outlives every restart.

use std::collections::BTreeSet;
use std::path::Path;

use reenact_browser::{Context, Identity, LaunchOptions};
use reenact_bundle_format::{Failure, Viewport};
use serde::{Deserialize, Serialize};

use crate::{Caller, Globals, Result, stored};

const FILE: &str = "session.json";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Remembered {
    pub identity: Identity,
    /// The last viewport given as a setting. Giving it again does not undo a later `set-viewport`.
    asked_viewport: Option<Viewport>,
    pub visited: BTreeSet<String>,
}

/// With the user agent, locale and time zone that a caller gave.
pub(crate) fn overridden(identity: Identity, options: &Globals) -> Identity {
    Identity {
        user_agent: options.user_agent.clone().or(identity.user_agent),
        locale: options.locale.clone().or(identity.locale),
        time_zone: options.time_zone.clone().or(identity.time_zone),
        viewport: identity.viewport,
    }
}

impl Remembered {
    pub fn read(session: &Path) -> Result<Self> {
        Ok(stored::read(&session.join(FILE))?.unwrap_or_default())
    }

    pub fn write(&self, session: &Path) -> Result<()> {
        stored::write(&session.join(FILE), self)
    }

    /// With the settings that a caller gave.
    pub fn given(mut self, options: &Globals) -> Self {
        self.identity = overridden(self.identity, options);
        if let Some(viewport) = options.viewport.filter(|viewport| Some(*viewport) != self.asked_viewport) {
            (self.identity.viewport, self.asked_viewport) = (viewport, Some(viewport));
        }
        self
    }

    /// With what has happened in the browser since.
    pub fn updated(&self, context: &Context) -> Self {
        Self { identity: context.identity(), visited: context.visited(), asked_viewport: self.asked_viewport }
    }

    /// A browser cannot take a new launch setting, and a caller must not believe that it did.
    pub fn require_compatible(&self, launched: &LaunchOptions, caller: &Caller) -> Result<()> {
        let (now, wanted, asked) =
            (&self.identity, self.clone().given(&caller.options).identity, caller.launch_options());
        let running = || launched.executable.clone().or_else(|| reenact_browser::find_browser(launched.headed).ok());
        let other_executable =
            asked.executable.is_some() && asked.executable != launched.executable && asked.executable != running();
        let conflicts = [
            ("--headed", asked.headed && !launched.headed),
            ("--browser", other_executable),
            ("--user-agent", wanted.user_agent != now.user_agent),
            ("--locale", wanted.locale != now.locale),
            ("--time-zone", wanted.time_zone != now.time_zone),
            ("--viewport", wanted.viewport != now.viewport),
        ];
        let Some((flag, _)) = conflicts.into_iter().find(|(_, conflicts)| *conflicts) else { return Ok(()) };
        let name = caller.session_name();
        Err(Failure::usage(
            "setting_conflict",
            format!("{flag} cannot apply: the browser of the session \"{name}\" is already running otherwise"),
            format!("Run `reenact --session {name} daemon stop` first, or use another --session."),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_golden_identity_opens() {
        let golden: Remembered = stored::read(&stored::golden("session-v1.json")).unwrap().unwrap();
        assert_eq!((golden.identity.locale.as_deref(), golden.identity.viewport.width), (Some("de-DE"), 800));
        assert!(golden.visited.contains("https://example.com"));
    }
}
