//! Lists an unpacked bundle.

use std::path::Path;

use super::{Member, names};
use crate::error::Refusal;
use crate::{Problem, limits};

pub(super) fn members(root: &Path) -> Result<Vec<Member>, Refusal> {
    let mut members = Vec::new();
    let mut pending = vec![(root.to_owned(), String::new())];
    while let Some((folder, prefix)) = pending.pop() {
        for entry in std::fs::read_dir(folder)? {
            let entry = entry?;
            let mut name = format!("{prefix}{}", entry.file_name().to_string_lossy());
            names::check(&name)?;
            // This does not follow links.
            let metadata = entry.metadata()?;
            if metadata.is_dir() {
                name.push('/');
                pending.push((entry.path(), name.clone()));
            } else if !metadata.is_file() {
                return Err(Problem::invalid(&name, "is a symlink or a special file").into());
            }
            members.push(Member { name: name.into(), size: metadata.len(), data: Default::default() });
            if members.len() as u64 > limits::ENTRIES {
                return Err(Problem::Limit(format!("it has {} entries or more", members.len()), limits::ENTRIES).into());
            }
        }
    }
    Ok(members)
}
