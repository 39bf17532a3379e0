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

/// Lets a child outlive the terminal and the process group that started it.
pub(super) fn detach(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    return std::os::unix::process::CommandExt::process_group(command, 0);
    // DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP
    #[cfg(windows)]
    return std::os::windows::process::CommandExt::creation_flags(command, 0x208);
}
