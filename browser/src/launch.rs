//! Starts a browser process and connects to it over a pipe.

use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use reenact_bundle_format::{Viewport, fs, shorten};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use tokio::sync::mpsc;

use crate::platform::{self, Piped};
use crate::{Error, Result};

const FLAGS: &[&str] = &[
    "--remote-debugging-pipe",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-dev-shm-usage",
    "--disable-search-engine-choice-screen",
    "--hide-crash-restore-bubble",
    // A tab that is not in front still has to run and paint.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-hang-monitor",
    "--disable-ipc-flooding-protection",
    "--disable-popup-blocking",
    "--disable-prompt-on-repost",
    "--disable-smooth-scrolling",
    "--allow-pre-commit-input",
    // Never ask for the system's keychain.
    "--password-store=basic",
    "--use-mock-keychain",
    "--force-color-profile=srgb",
    "--disable-features=DeferRendererTasksAfterInput,RenderDocument,BackForwardCache,PaintHolding,Prerender2,\
     Translate,MediaRouter,OptimizationHints,HttpsUpgrades,AutofillServerCommunication,PasswordLeakDetection,\
     SessionStorageSqlite",
];

/// What Chromium's `--deterministic-mode` sets, short of pacing every tab. With only the first, a frame that is drawn
/// around a navigation may never end.
const PACED_FLAGS: &[&str] = &[
    "--run-all-compositor-stages-before-draw",
    "--disable-checker-imaging",
    "--disable-image-animation-resync",
    "--disable-new-content-rendering-timeout",
    "--disable-threaded-animation",
];

/// What a site can tell about the browser. A field that is not set keeps the browser's own.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Identity {
    pub user_agent: Option<String>,
    pub locale: Option<String>,
    pub time_zone: Option<String>,
    pub viewport: Viewport,
}

#[derive(Debug, Clone, Default)]
pub struct LaunchOptions {
    /// Found on the machine when not set.
    pub executable: Option<PathBuf>,
    pub headed: bool,
    /// A temporary one when not set.
    pub profile: Option<PathBuf>,
    /// Becomes its standard input, so that a lock on it lasts for as long as the browser does, even if we do not.
    pub held_open: Option<std::sync::Arc<std::fs::File>>,
    /// That of the default context.
    pub identity: Identity,
    /// In a browser that does not let us begin its frames, paint as soon as something changes rather
    /// than sixty times a second. Pictures come sooner, but it keeps a core busy, so it must not sit idle.
    pub eager: bool,
    /// Resolve no host, so that a saved page cannot reach the site that it came from.
    pub offline: bool,
}

pub(crate) struct Process {
    child: Child,
    executable: PathBuf,
    errors: std::fs::File,
    /// Holds downloads, and the profile if that is temporary.
    pub scratch: TempDir,
    pub disposable: bool,
    /// Whether a tab can be made to draw only when told to.
    pub paced: bool,
}

impl Process {
    /// Starts the browser. What arrives on `commands` is sent to it; its messages go to `receive`, in order, and
    /// `None` when it has gone.
    pub fn start(
        options: &LaunchOptions,
        mut commands: mpsc::UnboundedReceiver<String>,
        mut receive: impl FnMut(Option<&str>) + Send + 'static,
    ) -> Result<Self> {
        let executable = options.executable.clone().map_or_else(|| platform::find_browser(options.headed), Ok)?;
        let failed = |error: std::io::Error| Error::Launch { path: executable.clone(), reason: error.to_string() };
        let scratch = platform::scratch_folder(options.profile.as_deref()).map_err(failed)?;
        options.profile.as_deref().map(keep_passing_data_off_disk).transpose().map_err(failed)?;
        let errors = tempfile::tempfile().map_err(failed)?;
        let mut command = command(&executable, options, &scratch);
        let paced = !options.headed && platform::can_pace(&executable);
        if paced {
            command.args(PACED_FLAGS);
        } else if options.eager {
            command.arg("--disable-frame-rate-limit");
        }
        let input = options.held_open.as_ref().map(|file| file.try_clone()).transpose().map_err(failed)?;
        command
            .stdin(input.map_or_else(Stdio::null, Stdio::from))
            .stdout(Stdio::null())
            .stderr(errors.try_clone().map_err(failed)?);
        let Piped { child, commands: mut pipe, messages } = platform::spawn_piped(command).map_err(failed)?;
        std::thread::spawn(move || {
            while let Some(mut message) = commands.blocking_recv() {
                message.push('\0');
                if pipe.write_all(message.as_bytes()).is_err() {
                    break;
                }
            }
        });
        std::thread::spawn(move || {
            for message in BufReader::with_capacity(256 * 1024, messages).split(0).map_while(Result::ok) {
                receive(Some(&String::from_utf8_lossy(&message)));
            }
            receive(None);
        });
        Ok(Self { child, executable, errors, scratch, disposable: options.profile.is_none(), paced })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// The error for a browser that did not answer, with the last thing that it said.
    pub fn failure(&mut self) -> Error {
        let mut said = String::new();
        let _ = self.errors.rewind().and_then(|()| self.errors.read_to_string(&mut said));
        let telling = said.lines().find(|line| line.contains("FATAL") || line.contains("Missing X server"));
        let reason = telling.or(said.lines().last()).unwrap_or("it did not answer as a Chromium would");
        Error::Launch { path: self.executable.clone(), reason: shorten(reason, 400) }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        platform::kill(&mut self.child);
        let _ = self.child.wait();
    }
}

/// The HTTP cache holds addresses with their tokens, and session storage whatever a page keeps for a moment, such as
/// a password between two screens. Neither needs to outlast the browser. It has no switch for this, but where it
/// cannot open them, it does without the one and keeps the other in memory.
fn keep_passing_data_off_disk(profile: &std::path::Path) -> std::io::Result<()> {
    let data = profile.join("Default");
    // LevelDB gives up at once on a `CURRENT` that it can neither read nor delete. It would try for seconds to make
    // a folder where a file is, and hold up the first page that uses the storage.
    fs::create_private_dir(&data.join("Session Storage/CURRENT/unused"))?;
    fs::private_file().open(data.join("Cache")).map(drop)
}

fn command(executable: &std::path::Path, options: &LaunchOptions, scratch: &TempDir) -> Command {
    let mut command = Command::new(executable);
    let mut profile = std::ffi::OsString::from("--user-data-dir=");
    profile.push(options.profile.clone().unwrap_or_else(|| scratch.path().join("profile")));
    let Viewport { width, height, .. } = options.identity.viewport;
    command.args(FLAGS).arg(profile);
    if options.headed {
        // The window is taller than the page by its tabs and address bar.
        command.arg(format!("--window-size={width},{}", height + 140)).arg("about:blank");
    } else {
        command.args(["--headless", "--mute-audio", "--hide-scrollbars", "--disable-gpu", "--no-startup-window"]);
        // Without this a headless browser tells pages that it has no mouse, and they drop their hover styles.
        command.arg(
            "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
        );
        command.arg(format!("--window-size={width},{height}"));
    }
    if options.offline {
        command.args(["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"]);
    }
    withhold_our_variables(&mut command);
    command
}

/// Keeps the `REENACT_` variables, which may hold secrets and keys, from a process that we start.
pub fn withhold_our_variables(command: &mut Command) {
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("REENACT_")) {
        command.env_remove(name);
    }
}
