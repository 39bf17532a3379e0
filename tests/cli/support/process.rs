//! The processes that a lab has started.

use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::Lab;

/// Signals a process whose id the lab's daemon gave, or with a negative id its group.
pub fn signal(name: &str, pid: &Value) {
    let script = format!("kill -{name} {}", pid.as_i64().expect("a process id"));
    assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
}

/// The process groups, one for each browser, that use a profile in the lab's home.
pub fn browsers(lab: &Lab) -> std::collections::BTreeSet<String> {
    let listed = Command::new("ps").args(["-A", "-ww", "-o", "pgid=", "-o", "args="]).output().unwrap();
    let (listed, home) = (String::from_utf8_lossy(&listed.stdout), format!("--user-data-dir={}", lab.home().display()));
    listed
        .lines()
        .filter(|line| line.contains(&home))
        .flat_map(|line| line.split_whitespace().next())
        .map(Into::into)
        .collect()
}

pub fn is_alive(pid: &Value) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(90);
    while !holds() {
        assert!(Instant::now() < deadline, "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Whether any file under a folder holds the text.
pub fn is_on_disk(folder: &std::path::Path, text: &str) -> bool {
    std::fs::read_dir(folder).unwrap().flatten().any(|entry| match std::fs::read(entry.path()) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).contains(text),
        Err(_) => entry.path().is_dir() && is_on_disk(&entry.path(), text),
    })
}
