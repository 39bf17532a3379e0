//! The numbers of script sessions. Each is a file that names the session it joined, and is emptied rather than
//! removed, so that a deleted number never comes to mean another agent's session.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use reenact_bundle_format::{Failure, fs};

use crate::{Home, Result};

fn folder(home: &Home) -> PathBuf {
    home.path().join("scripts")
}

fn file(home: &Home, id: u32) -> PathBuf {
    folder(home).join(id.to_string())
}

pub(crate) fn create(home: &Home, joined: &str) -> Result<u32> {
    home.session_folder(joined)?;
    let failed = |error| Failure::writing(&folder(home), error);
    fs::create_private_dir(&folder(home)).map_err(failed)?;
    let mut id = 0;
    loop {
        id += 1;
        // A named session may have a number for its name.
        if home.session_folder(&id.to_string())?.exists() {
            continue;
        }
        match fs::private_file().create_new(true).open(file(home, id)) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            made => return made.and_then(|mut file| file.write_all(joined.as_bytes())).map(|()| id).map_err(failed),
        }
    }
}

/// The number that `name` is, and the session that it joined. `None` if it was never a script session's.
pub(crate) fn find(home: &Home, name: &str) -> Result<Option<(u32, String)>> {
    let Some(id) = name.parse().ok().filter(|id: &u32| id.to_string() == name) else { return Ok(None) };
    match std::fs::read_to_string(file(home, id)) {
        Ok(joined) if joined.is_empty() => Err(unknown(name)),
        joined => Ok(joined.ok().map(|joined| (id, joined))),
    }
}

pub(crate) fn list(home: &Home) -> Vec<(u32, String)> {
    let entries = std::fs::read_dir(folder(home)).into_iter().flatten().flatten();
    let mut all: Vec<_> = entries.filter_map(|entry| find(home, entry.file_name().to_str()?).ok()?).collect();
    all.sort();
    all
}

pub(crate) fn delete(home: &Home, id: u32) -> Result<()> {
    std::fs::write(file(home, id), "").map_err(|error| Failure::writing(&file(home, id), error))
}

pub(crate) fn unknown(name: &str) -> Failure {
    let hint = "Make one with `session new`, or see `session list`.";
    Failure::usage("no_session", format!("there is no script session {name}"), hint)
}
