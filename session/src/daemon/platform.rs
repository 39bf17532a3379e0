//! All that differs between platforms in running a daemon.

use std::io;
use std::path::Path;
use std::process::Command;

use interprocess::local_socket::{GenericFilePath, Name, ToFsName};
use reenact_bundle_format::salt;

/// A new socket address that no other user can reach: in the session's private folder, or where that path is too
/// long for a socket, in a private folder of its own. Windows gives a named pipe to its creator's account alone.
pub(super) fn new_socket(folder: &Path) -> io::Result<String> {
    if cfg!(windows) {
        return Ok(format!(r"\\.\pipe\reenact-{}", salt::random_hex()));
    }
    let socket = match folder.join("daemon.sock") {
        short if short.as_os_str().len() < 100 => short,
        _ => reenact_bundle_format::fs::private_temporary_dir(Path::new("/tmp"))?.keep().join("daemon.sock"),
    };
    Ok(socket.to_string_lossy().into())
}

pub(super) fn remove_socket(socket: &str, folder: &Path) {
    let _ = std::fs::remove_file(socket);
    if let Some(own) = Path::new(socket).parent().filter(|parent| *parent != folder) {
        let _ = std::fs::remove_dir(own);
    }
}

pub(super) fn socket_name(socket: &str) -> io::Result<Name<'_>> {
    socket.to_fs_name::<GenericFilePath>()
}

pub(crate) const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };

/// Lets a child outlive the terminal and the process group that started it.
pub(super) fn detach(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    return std::os::unix::process::CommandExt::process_group(command, 0);
    // DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP
    #[cfg(windows)]
    return std::os::windows::process::CommandExt::creation_flags(command, 0x208);
}

/// Has a long-lived child hand large buffers back to the system. Unless told, glibc keeps those of up to 32 MB.
pub(super) fn keep_lean(command: &mut Command) {
    if cfg!(target_env = "gnu") {
        command.env("MALLOC_MMAP_THRESHOLD_", "1048576");
    }
}

/// This program's path. Linux marks that of one that has been replaced since it started.
pub(super) fn own_executable() -> io::Result<std::path::PathBuf> {
    let path = std::env::current_exe()?;
    Ok(path.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map(Into::into).unwrap_or(path))
}

/// Listens from now on for the system's request to end.
#[cfg(unix)]
pub(super) fn signalled() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut term, mut int) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! { _ = term.recv() => {}, _ = int.recv() => {}, _ = hangup.recv() => {} }
    })
}

#[cfg(windows)]
pub(super) fn signalled() -> io::Result<impl Future<Output = ()>> {
    let mut shutdown = tokio::signal::windows::ctrl_shutdown()?;
    Ok(async move {
        shutdown.recv().await;
    })
}

#[cfg(unix)]
pub(super) fn kill(pid: u32) -> io::Result<()> {
    let pid = i32::try_from(pid).ok().and_then(rustix::process::Pid::from_raw).ok_or(io::ErrorKind::InvalidInput)?;
    Ok(rustix::process::kill_process(pid, rustix::process::Signal::KILL)?)
}

#[cfg(windows)]
pub(super) fn kill(pid: u32) -> io::Result<()> {
    let ended = Command::new("taskkill").args(["/F", "/PID", &pid.to_string()]).output()?;
    if ended.status.success() { Ok(()) } else { Err(io::Error::other("taskkill failed")) }
}

/// On Windows, the access list of the account's data folder applies, and is not checked.
pub(crate) fn is_open_to_others(path: &Path) -> bool {
    #[cfg(unix)]
    return path.metadata().is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o077 != 0);
    #[cfg(windows)]
    return false;
}

pub(crate) fn close_to_others(path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    std::fs::set_permissions(
        path,
        std::os::unix::fs::PermissionsExt::from_mode(if path.is_dir() { 0o700 } else { 0o600 }),
    )?;
    Ok(())
}

/// Whether a window that this process opened would be seen.
pub(crate) fn has_display() -> bool {
    let set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if cfg!(any(target_os = "macos", windows)) {
        !set("SSH_CONNECTION")
    } else {
        set("DISPLAY") || set("WAYLAND_DISPLAY")
    }
}
