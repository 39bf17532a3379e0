//! Paths that every system unpacks to the same place.

use std::collections::HashMap;

use super::Member;
use crate::error::Refusal;
use crate::{Problem, limits};

/// Refuses a path that would leave the folder that it is unpacked in, or that unzip tools read differently.
pub(super) fn check(name: &str) -> Result<(), Problem> {
    if name.len() > limits::NAME {
        return Err(Problem::Limit(format!("a path has {} bytes", name.len()), limits::NAME as u64));
    }
    let parts = || name.strip_suffix('/').unwrap_or(name).split('/');
    let has_drive = matches!(name.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    let reason = if name.starts_with('/') || has_drive || name.split(['/', '\\']).any(|part| part == "..") {
        "is a path that leaves the bundle's folder"
    } else if name.contains('\\') {
        "has a backslash, which only some unzip tools take for a folder"
    } else if name.contains(char::is_control) || parts().any(|part| part.is_empty() || part == ".") {
        "is a path that unzip tools read differently"
    } else if parts().count() > limits::FOLDER_DEPTH {
        return Err(Problem::Limit(format!("{name} is {} folders deep", parts().count()), limits::FOLDER_DEPTH as u64));
    } else {
        return Ok(());
    };
    Err(Problem::invalid(&name.replace('\n', "\\n"), reason))
}

/// Whether a signed list may hold this path: one that no file system changes, and no tool needs to quote.
pub(crate) fn is_portable(name: &str) -> bool {
    let portable = |part: &str| {
        let stem = part.split('.').next().unwrap_or_default().to_ascii_uppercase();
        let is_device = matches!(
            stem.as_bytes(),
            b"CON" | b"PRN" | b"AUX" | b"NUL" | [b'C', b'O', b'M', b'0'..=b'9'] | [b'L', b'P', b'T', b'0'..=b'9']
        );
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
            && !part.ends_with('.')
            && !is_device
    };
    name.len() <= limits::NAME && name.split('/').all(portable)
}

/// Refuses members of which one would overwrite another on some file system.
pub(super) fn check_distinct(members: &[Member]) -> Result<(), Refusal> {
    let mut problems = Vec::new();
    let mut seen = HashMap::with_capacity(members.len());
    for Member { name, .. } in members {
        match seen.insert(name.to_lowercase(), name) {
            Some(other) if other == name => problems.push(Problem::invalid(name, "is a duplicate entry")),
            Some(other) => problems.push(Problem::invalid(name, format!("differs from {other} only in case"))),
            None => {}
        }
    }
    for (folded, name) in &seen {
        if let Some(file) = folded.match_indices('/').find_map(|(end, _)| seen.get(&folded[..end])) {
            problems.push(Problem::invalid(name, format!("needs a folder where {file} is a file")));
        }
    }
    Refusal::unless_empty(problems)
}
