//! Finds `playwright-core`, installing it on first use.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use reenact_bundle_format::{Failure, fs};

use crate::{Caller, Result};

/// The release that the tests run against, as in package.json.
const VERSION: &str = "1.66.1";
const PACKAGE: &str = "node_modules/playwright-core";

/// The folder of the package that scripts are to use.
pub(crate) async fn playwright(caller: &Caller) -> Result<PathBuf> {
    if let Some(given) = std::env::var_os("REENACT_PLAYWRIGHT").filter(|given| !given.is_empty()) {
        let given = caller.path(given);
        let found = [given.join(PACKAGE), given.join("playwright-core"), given.clone()];
        let missing = || {
            let message = format!("REENACT_PLAYWRIGHT is {}, which holds no playwright-core", given.display());
            Failure::usage("no_playwright", message, advice())
        };
        return found.into_iter().find(|folder| folder.join("browsers.json").is_file()).ok_or_else(missing);
    }
    let folder = caller.home.path().join(format!("playwright-{VERSION}"));
    if !folder.exists() {
        install(caller.home.path(), &folder).await?;
    }
    Ok(folder.join(PACKAGE))
}

/// The folder appears whole or not at all, so callers may race.
async fn install(home: &Path, folder: &Path) -> Result<()> {
    let staging = fs::create_private_dir(home).and_then(|()| fs::private_temporary_dir(home));
    let staging = staging.map_err(|error| Failure::writing(home, error))?;
    let _ = writeln!(std::io::stderr(), "note: installing playwright-core {VERSION} with npm, this once");
    let mut npm = tokio::process::Command::new(crate::daemon::platform::NPM);
    npm.args(["install", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error", "--prefix"]);
    npm.arg(staging.path()).arg(format!("playwright-core@{VERSION}")).stdin(Stdio::null()).kill_on_drop(true);
    let failed = |why: &str| Failure::new("no_playwright", format!("cannot install playwright-core: {why}"), advice());
    let output = npm.output().await.map_err(|error| failed(&format!("cannot start npm: {error}")))?;
    if !output.status.success() {
        return Err(failed(String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or("npm failed")));
    }
    match std::fs::rename(staging.path(), folder) {
        Err(error) if !folder.exists() => Err(Failure::writing(folder, error)),
        _ => Ok(()),
    }
}

fn advice() -> String {
    format!(
        "With Node.js 20 or later, run `npm install playwright-core@{VERSION}`, and set REENACT_PLAYWRIGHT to its \
         {PACKAGE} folder."
    )
}

#[test]
fn the_pinned_release_is_the_one_that_the_tests_use() {
    assert!(include_str!("../../../package.json").contains(&format!("\"playwright-core\": \"{VERSION}\"")));
}
