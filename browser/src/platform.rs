//! All that differs between Linux, macOS and Windows in finding, starting and driving a browser.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use crate::{Error, Result};

pub(crate) const INSTALL_HINT: &str = if cfg!(target_os = "linux") {
    "Install one (Debian: `apt-get install chromium chromium-headless-shell`), or set REENACT_BROWSER to its path."
} else {
    "Install Google Chrome or Microsoft Edge, or set REENACT_BROWSER to the browser's path."
};

pub(crate) const SHORTCUTS_USE_META: bool = cfg!(target_os = "macos");

const HEADLESS_SHELLS: &[&str] = &["chromium-headless-shell", "chrome-headless-shell"];
const BROWSERS: &[&str] =
    &["google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "microsoft-edge", "chrome", "msedge"];

/// The headless shell if there is one and no window is wanted, else Chrome, Chromium or Edge.
pub fn find_browser(headed: bool) -> Result<PathBuf> {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let shells = if headed { &[] } else { HEADLESS_SHELLS };
    let on_path = shells.iter().chain(BROWSERS).flat_map(|name| {
        std::env::split_paths(&search_path)
            .map(move |folder| folder.join(name).with_extension(std::env::consts::EXE_EXTENSION))
    });
    on_path.chain(installed_applications()).find(|path| path.is_file()).ok_or(Error::NoBrowser)
}

/// Whether a browser lets us begin its frames. Only the headless shell does, and not on macOS.
pub(crate) fn can_pace(executable: &Path) -> bool {
    let name = executable.file_stem().unwrap_or_default().to_string_lossy().replace('_', "-");
    name.ends_with("headless-shell") && !cfg!(target_os = "macos")
}

fn installed_applications() -> Vec<PathBuf> {
    if cfg!(target_os = "macos") {
        let application = |name| format!("/Applications/{name}.app/Contents/MacOS/{name}").into();
        return ["Google Chrome", "Chromium", "Microsoft Edge"].map(application).into();
    }
    let programs = [r"Google\Chrome\Application\chrome.exe", r"Microsoft\Edge\Application\msedge.exe"];
    let roots = || ["PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"].into_iter().filter_map(std::env::var_os);
    programs.iter().flat_map(|program| roots().map(move |root| Path::new(&root).join(program))).collect()
}

/// A browser process, and our ends of its debugging pipe.
pub(crate) struct Piped {
    pub child: Child,
    pub commands: Box<dyn Write + Send>,
    pub messages: Box<dyn Read + Send>,
}

/// Chromium reads commands from descriptor 3 and writes to 4.
#[cfg(unix)]
pub(crate) fn spawn_piped(mut command: Command) -> io::Result<Piped> {
    use command_fds::{CommandFdExt, FdMapping};
    use std::os::unix::process::CommandExt;

    let ((its_commands, commands), (messages, its_messages)) = (io::pipe()?, io::pipe()?);
    let mappings = vec![
        FdMapping { parent_fd: its_commands.into(), child_fd: 3 },
        FdMapping { parent_fd: its_messages.into(), child_fd: 4 },
    ];
    // Chromium's sandbox cannot start as root.
    if rustix::process::geteuid().is_root() {
        command.arg("--no-sandbox");
    }
    // Its own process group keeps Ctrl-C from ending it before we have sealed, and lets `kill` reach its helpers.
    let child = command.process_group(0).fd_mappings(mappings).map_err(io::Error::other)?.spawn()?;
    Ok(Piped { child, commands: Box::new(commands), messages: Box::new(messages) })
}

/// Chromium inherits the two handles that `--remote-debugging-io-pipes` names.
#[cfg(windows)]
pub(crate) fn spawn_piped(mut command: Command) -> io::Result<Piped> {
    use interprocess::os::windows::unnamed_pipe::CreationOptions;
    use std::os::windows::io::{AsHandle, AsRawHandle};

    let pipe = || CreationOptions::new().inheritable(true).create();
    // A duplicate is not inheritable, so only the browser's ends stay open in it.
    let private = |end: &dyn AsHandle| end.as_handle().try_clone_to_owned().map(std::fs::File::from);
    let (commands, its_commands) = pipe().and_then(|(ours, its)| Ok((private(&ours)?, its)))?;
    let (its_messages, messages) = pipe().and_then(|(its, ours)| Ok((its, private(&ours)?)))?;
    let handles = [its_commands.as_raw_handle() as usize, its_messages.as_raw_handle() as usize];
    let child = command.arg(format!("--remote-debugging-io-pipes={},{}", handles[0], handles[1])).spawn()?;
    Ok(Piped { child, commands: Box::new(commands), messages: Box::new(messages) })
}

/// Ends a browser and its helpers at once. Call it before the child is reaped, while its id is still ours.
pub(crate) fn kill(child: &mut Child) {
    #[cfg(unix)]
    let _ = rustix::process::kill_process_group(rustix::process::Pid::from_child(child), rustix::process::Signal::KILL);
    let _ = child.kill();
}

/// A private folder that is deleted on drop. Inside a lasting profile, the next start finds and clears what a
/// killed process left.
pub(crate) fn scratch_folder(profile: Option<&Path>) -> io::Result<tempfile::TempDir> {
    let parent = profile.map_or_else(std::env::temp_dir, |profile| profile.join("reenact-scratch"));
    if profile.is_some() {
        let _ = std::fs::remove_dir_all(&parent);
        reenact_bundle_format::fs::create_private_dir(&parent)?;
    }
    reenact_bundle_format::fs::private_temporary_dir(&parent)
}
