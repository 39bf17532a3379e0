//! `reenact.toml`. A setting comes from a flag, else the environment, else the file in the current folder, else the
//! one in the home.

use std::path::{Path, PathBuf};

use reenact_bundle_format::{Failure, Timestamp, Viewport, decode_text};
use serde::Deserialize;

use crate::{Globals, Home, Result};

const FILE: &str = "reenact.toml";
const LARGEST_FILE: u64 = 1 << 20;

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    session: Option<String>,
    timeout: Option<u64>,
    headed: Option<bool>,
    no_narration_delay: Option<bool>,
    idle_shutdown_seconds: Option<u64>,
    user_agent: Option<String>,
    locale: Option<String>,
    time_zone: Option<String>,
    viewport: Option<String>,
    browser: Option<PathBuf>,
    key: Option<PathBuf>,
    signers: Option<PathBuf>,
    revoked: Option<PathBuf>,
    operator: Option<String>,
}

fn bad_file(path: &Path, problem: impl std::fmt::Display, hint: impl Into<String>) -> Failure {
    Failure::usage("bad_config", format!("{}: {problem}", path.display()), hint)
}

impl File {
    fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let hint = "Correct the file. Each line is `name = value`, with text in quotes.";
        let Some(size) = path.metadata().ok().filter(std::fs::Metadata::is_file).map(|file| file.len()) else {
            return Ok(Self::default());
        };
        if size > LARGEST_FILE {
            return Err(bad_file(&path, "it is larger than 1 MiB", hint));
        }
        let text = decode_text(&std::fs::read(&path).map_err(|error| Failure::reading(&path, error))?);
        toml::from_str(&text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            bad_file(&path, format!("line {}: {}", before.split('\n').count(), error.message()), hint)
        })
    }

    /// The current folder may be anybody's checkout, so it has no say in what runs, what signs, or whom to trust.
    fn refuse_authority(&self, cwd: &Path, home: &Path) -> Result<()> {
        let given = [
            ("browser", self.browser.is_some()),
            ("key", self.key.is_some()),
            ("signers", self.signers.is_some()),
            ("revoked", self.revoked.is_some()),
            ("operator", self.operator.is_some()),
        ];
        let Some((name, _)) = given.into_iter().find(|(_, given)| *given) else { return Ok(()) };
        let hint = format!("Remove it, and give --{name} or set it in {}.", home.join(FILE).display());
        Err(bad_file(&cwd.join(FILE), format!("a file in the current folder cannot set `{name}`"), hint))
    }

    /// Fills in what is not yet set. Paths are relative to the file's own folder.
    fn fill(self, options: &mut Globals, folder: &Path) -> Result<()> {
        fn or<T>(option: &mut Option<T>, other: Option<T>) {
            *option = option.take().or(other);
        }
        let viewport = self.viewport.as_deref().map(parse_viewport).transpose();
        let viewport = viewport.map_err(|why| bad_file(&folder.join(FILE), "that is not a viewport", why))?;
        or(&mut options.viewport, viewport);
        or(&mut options.session, self.session);
        or(&mut options.timeout, self.timeout);
        or(&mut options.idle_shutdown_seconds, self.idle_shutdown_seconds);
        or(&mut options.user_agent, self.user_agent);
        or(&mut options.locale, self.locale);
        or(&mut options.time_zone, self.time_zone);
        or(&mut options.operator, self.operator);
        or(&mut options.browser, self.browser.map(|path| executable(folder, &path)));
        or(&mut options.key, self.key.map(|path| folder.join(path)));
        or(&mut options.signers, self.signers.map(|path| folder.join(path)));
        or(&mut options.revoked, self.revoked.map(|path| folder.join(path)));
        Ok(())
    }
}

/// A bare name is left to be looked for on the PATH.
pub(crate) fn executable(folder: &Path, path: &Path) -> PathBuf {
    if path.components().count() > 1 { folder.join(path) } else { path.into() }
}

/// Completes the flags and the environment from the files, and checks the result.
pub(crate) fn complete(mut options: Globals, cwd: &Path, home: &Home) -> Result<Globals> {
    let at_home = cwd.canonicalize().ok() == home.path().canonicalize().ok();
    let (local, own) = (if at_home { File::default() } else { File::read(cwd)? }, File::read(home.path())?);
    local.refuse_authority(cwd, home.path())?;
    options.headed |= local.headed.or(own.headed) == Some(true);
    options.no_narration_delay |= local.no_narration_delay.or(own.no_narration_delay) == Some(true);
    local.fill(&mut options, cwd)?;
    own.fill(&mut options, home.path())?;
    check_identity(&options)?;
    Ok(options)
}

pub(crate) fn parse_viewport(text: &str) -> Result<Viewport, String> {
    let parse = || {
        let (width, height) = text.split_once(['x', 'X', '×'])?;
        Some(Viewport { width: width.trim().parse().ok()?, height: height.trim().parse().ok()?, ..Default::default() })
    };
    parse().filter(|viewport| viewport.is_possible()).ok_or(format!("Write it like 1280x720. {}", Viewport::LIMITS))
}

/// The browser would ignore a bad value, and show sites its own.
fn check_identity(options: &Globals) -> Result<()> {
    let check = |value: &Option<String>, is_good: fn(&str) -> bool, what: &str, hint: &str| match value {
        Some(value) if !is_good(value) => Err(Failure::usage("bad_setting", format!("{value:?} is not {what}"), hint)),
        _ => Ok(()),
    };
    let is_header = |text: &str| !text.is_empty() && !text.contains(char::is_control);
    check(&options.user_agent, is_header, "a user agent", "Give one line of text.")?;
    check(&options.locale, is_language_tag, "a locale", "Give a language tag, such as de or en-GB.")?;
    check(&options.time_zone, is_time_zone, "a time zone", "Give its IANA name, such as Europe/Berlin.")
}

fn is_language_tag(text: &str) -> bool {
    let mut parts = text.split('-');
    let is_part = |part: &str, lengths: std::ops::RangeInclusive<usize>, class: fn(char) -> bool| {
        lengths.contains(&part.len()) && part.chars().all(class)
    };
    parts.next().is_some_and(|language| is_part(language, 2..=3, |c| c.is_ascii_alphabetic()))
        && parts.all(|part| is_part(part, 1..=8, |c| c.is_ascii_alphanumeric()))
}

/// On a machine with no time zone database, any name passes.
fn is_time_zone(name: &str) -> bool {
    let known = |name| Timestamp::UNIX_EPOCH.in_tz(name).is_ok();
    known(name) || !known("Europe/London")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_gives_the_same_settings_however_it_was_saved() {
        let text = "timeout = 5\r\nuser_agent = \"Zoë\"\r\n";
        let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.into(), format!("\u{feff}{text}").into_bytes(), utf16] {
            let folder = tempfile::tempdir().unwrap();
            std::fs::write(folder.path().join(FILE), bytes).unwrap();
            let file = File::read(folder.path()).unwrap();
            assert_eq!((file.timeout, file.user_agent.as_deref()), (Some(5), Some("Zoë")));
        }
    }
}
