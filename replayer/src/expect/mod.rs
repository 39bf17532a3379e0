//! What must come of a replayed step: the effects that it had when it was recorded.

mod likeness;

use reenact_bundle_format::{Action, Request, Step, Value};
use reenact_recorder::{Expect, Verdict};

pub(crate) use self::likeness::same_place;
use self::likeness::{same_message, same_site};
use crate::flow::Scripted;

/// Path segments of endpoints that only count or watch visitors.
const TELEMETRY: &[&str] = &[
    "analytics",
    "beacon",
    "cdn-cgi",
    "collect",
    "heartbeat",
    "keepalive",
    "metrics",
    "ping",
    "rum",
    "socket.io",
    "telemetry",
    "track",
];

pub(crate) struct AsRecorded<'a> {
    pub recorded: &'a Step,
    /// Tabs and downloads that earlier steps brought sooner than they did in the recording.
    pub early_tabs: usize,
    pub early_downloads: usize,
}

/// A request by which a step changed something on its own site.
pub(crate) fn changes_state(request: &Request, page: &str) -> bool {
    let mut path = request.url.split(['?', '#']).next().unwrap_or_default().split('/');
    !["GET", "HEAD", "OPTIONS"].contains(&request.method.as_str())
        && !request.background
        && same_site(&request.url, page)
        && !path.any(|segment| TELEMETRY.contains(&segment))
}

fn failed(request: &Request) -> bool {
    request.status.map_or(request.failure.as_ref().is_some_and(|why| why != "net::ERR_ABORTED"), |status| status >= 400)
}

fn outcome(request: &Request) -> String {
    request.status.map(|status| status.to_string()).or(request.failure.clone()).unwrap_or_default()
}

fn same_request(a: &Request, b: &Request) -> bool {
    a.method == b.method && same_place(&a.url, &b.url)
}

impl Expect for AsRecorded<'_> {
    fn judge(&self, actual: &Step) -> Verdict {
        let parts = [Self::validation, Self::dialog, Self::requests, Self::arrivals, Self::navigation, Self::value];
        let verdicts = parts.map(|part| part(self, actual));
        let wrong = verdicts.iter().find(|verdict| matches!(verdict, Verdict::Wrong(_)));
        wrong.or(verdicts.iter().find(|verdict| **verdict != Verdict::Met)).cloned().unwrap_or(Verdict::Met)
    }
}

impl AsRecorded<'_> {
    /// A field that complains while it is being filled in has not refused anything yet.
    fn validation(&self, actual: &Step) -> Verdict {
        let submits = matches!(actual.action, Action::Click { .. } | Action::Press { .. } | Action::Dialog { .. });
        match actual.effects.invalid.first() {
            Some(error) if submits && self.recorded.effects.invalid.is_empty() => {
                Verdict::Wrong(format!("the page now answers with a validation error: {error}"))
            }
            _ => Verdict::Met,
        }
    }

    fn dialog(&self, actual: &Step) -> Verdict {
        match (&self.recorded.effects.dialog, &actual.effects.dialog) {
            (None, None) => Verdict::Met,
            (Some(recorded), None) => Verdict::Waiting(format!("the dialog \"{}\"", recorded.message)),
            (None, Some(new)) => Verdict::Wrong(format!("a dialog that was not recorded opened: \"{}\"", new.message)),
            (Some(recorded), Some(now))
                if recorded.kind == now.kind && same_message(&recorded.message, &now.message) =>
            {
                Verdict::Met
            }
            (Some(recorded), Some(now)) => {
                Verdict::Wrong(format!("the dialog said \"{}\", and now says \"{}\"", recorded.message, now.message))
            }
        }
    }

    fn requests(&self, actual: &Step) -> Verdict {
        let (recorded, now) = (&self.recorded.effects.requests, &actual.effects.requests);
        for request in now.iter().filter(|request| failed(request) && !request.background) {
            let mut before = recorded.iter().filter(|old| same_request(old, request));
            let broken_read = request.status >= Some(500)
                && ["fetch", "xhr"].contains(&request.resource.as_str())
                && before.clone().next().is_some();
            let retried =
                now.iter().any(|other| same_request(other, request) && other.at > request.at && !failed(other));
            if (changes_state(request, &actual.url) || broken_read) && !retried && !before.any(failed) {
                return Verdict::Wrong(format!(
                    "{} {} now fails with {}",
                    request.method,
                    request.url,
                    outcome(request)
                ));
            }
        }
        for old in recorded.iter().filter(|old| changes_state(old, &self.recorded.url) && old.status.is_some()) {
            let mut answered =
                now.iter().filter(|request| same_request(old, request) && request.status.is_some()).peekable();
            let Some(first) = answered.peek().copied() else {
                return Verdict::Waiting(format!("the answer to {} {}", old.method, old.url));
            };
            if !answered.any(|request| failed(request) == failed(old)) {
                return Verdict::Wrong(format!(
                    "{} {} gave {}, and now gives {}",
                    old.method,
                    old.url,
                    outcome(old),
                    outcome(first)
                ));
            }
        }
        Verdict::Met
    }

    fn navigation(&self, actual: &Step) -> Verdict {
        let loaded =
            |step: &Step| step.effects.navigations.iter().rfind(|navigation| !navigation.same_document).cloned();
        let (before, now) = (loaded(self.recorded), loaded(actual));
        let broken = |navigation: &Option<reenact_bundle_format::Navigation>| {
            navigation.as_ref()?.status.filter(|status| *status >= 400)
        };
        if let (None, Some(status)) = (broken(&before), broken(&now)) {
            return Verdict::Wrong(format!("{} now answers with HTTP {status}", actual.url_after));
        }
        let destination = &self.recorded.url_after;
        let moved = !same_place(&self.recorded.url, destination);
        if self.recorded.effects.navigations.is_empty() || (!moved && before.is_none()) {
            return Verdict::Met;
        }
        let arrived = same_place(destination, &actual.url_after) || followed_healed_link(actual);
        if arrived && (moved || !actual.effects.navigations.is_empty()) {
            return Verdict::Met;
        }
        let instead = if actual.effects.navigations.is_empty() {
            String::new()
        } else {
            format!(" (it went to {})", actual.url_after)
        };
        Verdict::Waiting(format!("the navigation to {destination}{instead}"))
    }

    fn arrivals(&self, actual: &Step) -> Verdict {
        let (recorded, now) = (&self.recorded.effects, &actual.effects);
        if now.opened.len() + self.early_tabs < recorded.opened.len() {
            return Verdict::Waiting("the new tab".into());
        }
        match recorded.downloads.get(now.downloads.len() + self.early_downloads) {
            Some(missing) => Verdict::Waiting(format!("the download of \"{}\"", missing.name)),
            None => Verdict::Met,
        }
    }

    fn value(&self, actual: &Step) -> Verdict {
        let (Some(recorded), Some(now)) = (&self.recorded.effects.value, &actual.effects.value) else {
            return Verdict::Met;
        };
        let stuck = match &actual.action {
            // What the page made of the typed text, a format or a generated suffix, is its own affair.
            Action::Fill { value: Value::Text(typed) } if recorded != typed => now.is_empty() == recorded.is_empty(),
            Action::Type { value: Value::Text(typed) } => now.ends_with(typed) || !recorded.ends_with(typed),
            _ => now == recorded,
        };
        if stuck {
            Verdict::Met
        } else {
            Verdict::Wrong(format!("the value did not stick: it should be \"{recorded}\", but is \"{now}\""))
        }
    }
}

/// A link that was healed with a new address has done its job if it led there.
fn followed_healed_link(step: &Step) -> bool {
    let href = step
        .target
        .as_ref()
        .filter(|_| step.heal.is_some())
        .and_then(|target| target.fingerprint.element.attributes.get("href"));
    let address =
        href.filter(|href| !href.starts_with('#')).and_then(|href| url::Url::parse(&step.url).ok()?.join(href).ok());
    !step.effects.navigations.is_empty() && address.is_some_and(|address| same_place(address.as_str(), &step.url_after))
}

/// A Recorder file knows of no effect but a navigation.
impl Expect for Scripted {
    fn judge(&self, actual: &Step) -> Verdict {
        if let Some(dialog) = &actual.effects.dialog {
            return Verdict::Wrong(format!(
                "a dialog opened, which a Recorder file cannot answer: \"{}\"",
                dialog.message
            ));
        }
        let navigated = !actual.effects.navigations.is_empty() || matches!(self.action, Action::Navigate { .. });
        let visited = || actual.effects.navigations.iter().map(|navigation| &navigation.url);
        let requested = || {
            actual.effects.requests.iter().filter(|request| request.resource == "document").map(|request| &request.url)
        };
        let reached =
            |url: &String| visited().chain(requested()).chain([&actual.url_after]).any(|other| same_place(url, other));
        match &self.destination {
            _ if !self.navigates || !actual.effects.opened.is_empty() => Verdict::Met,
            _ if !navigated => Verdict::Waiting("the navigation".into()),
            Some(url) if !reached(url) => {
                Verdict::Waiting(format!("the navigation to {url} (it went to {})", actual.url_after))
            }
            _ => Verdict::Met,
        }
    }
}
