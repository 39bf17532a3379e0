use std::path::Path;

use reenact_browser::Browser;
use reenact_bundle_format::Failure;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::daemon::{self, platform};
use crate::{Caller, Reply, Result, recordings, stored};

/// Check the browser, the keys, the home's permissions, and what killed daemons left behind
#[derive(Clone, clap::Args, Serialize, Deserialize, JsonSchema)]
pub struct Doctor {
    /// Close what other users can read, seal recordings that were cut short, and delete stale files
    #[arg(long)]
    #[serde(default)]
    pub fix: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Ok,
    Fixed,
    Warning,
    Failed,
}

#[derive(Serialize)]
struct Finding {
    check: &'static str,
    status: Status,
    detail: String,
}

impl Finding {
    fn of(check: &'static str, result: Result<String>) -> Self {
        let failed = |Failure { message, hint, .. }| (Status::Failed, format!("{message}. {hint}"));
        let (status, detail) = result.map_or_else(failed, |detail| (Status::Ok, detail));
        Self { check, status, detail }
    }
}

impl Run for Doctor {
    async fn run(self, caller: &Caller) -> Result<Reply> {
        let mut findings = vec![
            Finding::of("browser", browser(caller).await),
            Finding::of("home", home(caller.home.path())),
            Finding::of("signing key", signing_key(caller)),
            Finding::of(
                "vault",
                crate::vault::Vault::of(caller)?.entries().map(|entries| format!("entries: {}", entries.len())),
            ),
        ];
        findings.extend(self.permissions(caller));
        for name in caller.home.session_names() {
            let folder = caller.home.session_folder(&name)?;
            let stale = daemon::if_stopped(&folder, || self.stale_files(caller, &folder)).await;
            findings.extend(stale.unwrap_or_default().unwrap_or_default());
        }
        let line = |Finding { check, status, detail }: &Finding| {
            format!("{:<7}  {check}: {detail}\n", serde_json::json!(status).as_str().unwrap_or_default())
        };
        let failed: Vec<_> =
            findings.iter().filter(|finding| finding.status == Status::Failed).map(|finding| finding.check).collect();
        let failure = (!failed.is_empty()).then(|| {
            Failure::new("unhealthy", format!("these checks failed: {}", failed.join(", ")), "Each says what to do.")
        });
        Ok(Reply::new(findings.iter().map(line).collect::<String>()).with("checks", findings).failed(failure))
    }
}

impl Doctor {
    fn found(
        &self,
        check: &'static str,
        unfixed: Status,
        what: String,
        fix: impl FnOnce() -> std::io::Result<()>,
    ) -> Finding {
        let (status, detail) = match self.fix.then(fix) {
            None => (unfixed, format!("{what}. Run `doctor --fix`.")),
            Some(Ok(())) => (Status::Fixed, what),
            Some(Err(error)) => (Status::Failed, format!("{what}, and that cannot be put right: {error}")),
        };
        Finding { check, status, detail }
    }

    /// Everything private is one of these, or inside one.
    fn permissions(&self, caller: &Caller) -> Vec<Finding> {
        let home = &caller.home;
        let private =
            [home.key_path(), home.vault_key_path(), home.path().join("sessions"), home.path().join("states")];
        let open = private.iter().filter(|path| platform::is_open_to_others(path));
        let found = |path: &std::path::PathBuf| {
            self.found("permissions", Status::Failed, format!("other users can read {}", path.display()), || {
                platform::close_to_others(path)
            })
        };
        let findings: Vec<_> = open.map(found).collect();
        if findings.is_empty() {
            vec![Finding::of("permissions", Ok("keys, states and sessions are private".into()))]
        } else {
            findings
        }
    }

    fn stale_files(&self, caller: &Caller, session: &Path) -> Vec<Finding> {
        let stale = |what, fix: &dyn Fn() -> std::io::Result<()>| self.found("stale files", Status::Warning, what, fix);
        let mut findings = Vec::new();
        if daemon::has_remains(session) {
            findings.push(stale(
                format!("a daemon that was killed left its address in {}", session.display()),
                &|| {
                    daemon::clear_remains(session);
                    Ok(())
                },
            ));
        }
        if !recordings::journals(session).is_empty() {
            findings.push(stale(format!("a recording in {} was cut short", session.display()), &|| {
                let news = recordings::recover(session, caller).join(" ");
                if recordings::journals(session).is_empty() { Ok(()) } else { Err(std::io::Error::other(news)) }
            }));
        }
        let is_temporary = |path: &std::path::PathBuf| {
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(".reenact-"))
        };
        for path in stored::children(&session.join("recordings")).into_iter().filter(is_temporary) {
            findings.push(stale(format!("{} was never finished", path.display()), &|| std::fs::remove_file(&path)));
        }
        let altered = |path: std::path::PathBuf| {
            let detail =
                format!("the journal {} was altered on disk. Find out by what, then delete it.", path.display());
            Finding { check: "stale files", status: Status::Warning, detail }
        };
        findings.extend(recordings::damaged(session).into_iter().map(altered));
        findings
    }
}

async fn browser(caller: &Caller) -> Result<String> {
    let options = caller.launch_options();
    let path = options.executable.clone().map_or_else(|| reenact_browser::find_browser(options.headed), Ok)?;
    let browser = Browser::launch(&options).await?;
    let info = tokio::time::timeout(caller.timeout(), browser.default_context().browser_info()).await;
    browser.close().await;
    let stuck = |_| {
        Failure::new("timeout", format!("{} starts, but opens no page", path.display()), "Try another with --browser.")
    };
    Ok(format!("{} at {}", info.map_err(stuck)??.product, path.display()))
}

fn home(path: &Path) -> Result<String> {
    let probe = reenact_bundle_format::fs::temporary_beside(&path.join("probe"));
    probe.map(|_| format!("{} is writable", path.display())).map_err(|error| Failure::writing(path, error))
}

fn signing_key(caller: &Caller) -> Result<String> {
    let path = caller.options.key.as_ref().map_or_else(|| caller.home.key_path(), |path| caller.path(path));
    if caller.options.key.is_none() && !path.exists() {
        return Ok("none yet; the first recording makes one".into());
    }
    caller.signing_key().map(|_| path.display().to_string())
}
