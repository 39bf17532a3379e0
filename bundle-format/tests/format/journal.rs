//! Journalling, sealing, and recovery from a journal that was cut or altered.

use reenact_bundle_format::{Diagnostic, Journal, Manifest, SigningKey};
use sha2::{Digest, Sha256};

use crate::support::Recording;

#[test]
fn sealing_lists_every_file_with_its_digest() {
    let mut files = Recording::of(2).seal();
    files.remove("SHA256SUMS.sig").unwrap();
    let list = String::from_utf8(files.remove("SHA256SUMS").unwrap()).unwrap();
    let mut listed: Vec<_> = list.lines().collect();
    listed.sort_by_key(|line| &line[66..]);
    let expected: Vec<_> =
        files.iter().map(|(name, it)| format!("{}  {name}", hex::encode(Sha256::digest(it)))).collect();
    assert_eq!(listed, expected);
    let manifest: Manifest = serde_json::from_slice(&files["manifest.json"]).unwrap();
    assert_eq!((manifest.steps, manifest.complete), (2, true));
}

#[test]
fn identical_content_is_stored_once() {
    let recording = Recording::of(2);
    assert_eq!(recording.entries[0].files.after, recording.entries[1].files.before);
    assert_eq!(recording.seal().keys().filter(|name| name.starts_with("frames/")).count(), 3);
}

#[test]
fn the_same_content_in_another_recording_shares_no_name_and_no_digest() {
    let (first, second) = (Recording::of(1).seal(), Recording::of(1).seal());
    for (name, content) in first.iter().filter(|(name, _)| name.contains('/')) {
        assert!(!second.contains_key(name) && !second.values().any(|other| other == content), "{name}");
    }
}

#[test]
fn nothing_appears_at_the_output_until_it_is_signed() {
    let recording = Recording::of(1);
    let writer = recording.journal.pack(&recording.output()).unwrap();
    assert!(!recording.output().exists());
    drop(writer);
    assert_eq!(std::fs::read_dir(recording.output().parent().unwrap()).unwrap().count(), 0);
}

#[test]
fn a_journal_altered_while_it_is_open_does_not_seal() {
    let changes: [fn(&Recording); 4] = [
        |it| it.edit_log(|lines| lines[1] = lines[1].replace("human", "agent")),
        |it| it.edit_log(|lines| drop(lines.pop())),
        |it| it.edit_log(|lines| lines.swap(1, 2)),
        |it| std::fs::write(it.file(&it.entries[0].files.step), "{}").unwrap(),
    ];
    for change in changes {
        let recording = Recording::of(2);
        change(&recording);
        assert_eq!(recording.journal.pack(&recording.output()).err().unwrap().code(), "journal_altered");
    }
}

#[test]
fn recovery_keeps_every_step_and_says_that_the_recording_is_incomplete() {
    let mut recording = Recording::of(2);
    assert_eq!(recording.recover(), ["step 1", "step 2", "the end"]);
    assert!(!recording.journal.manifest.complete && recording.journal.manifest.recovered);
}

#[test]
fn a_last_line_that_was_cut_is_no_step_and_no_damage() {
    let mut recording = Recording::of(2);
    recording.edit_log(|lines| lines[2].truncate(100));
    assert_eq!(recording.recover(), ["step 1", "the end"]);
}

#[test]
fn an_altered_or_removed_line_is_recovered_as_a_gap() {
    let changes: [fn(&mut Vec<String>); 2] =
        [|lines| lines[2] = lines[2].replace("human", "agent"), |lines| drop(lines.remove(2))];
    for change in changes {
        let mut recording = Recording::of(4);
        recording.edit_log(change);
        // Step 3 begins on a frame that only the line of step 2 vouched for.
        assert_eq!(recording.recover(), ["step 1", "gap", "gap", "step 4", "the end"]);
    }
}

#[test]
fn an_altered_file_makes_a_gap_of_each_step_that_cites_it() {
    let mut recording = Recording::of(3);
    std::fs::write(recording.file(recording.entries[0].files.after.as_ref().unwrap()), "another picture").unwrap();
    assert_eq!(recording.recover(), ["gap", "gap", "step 3", "the end"]);
}

#[test]
fn a_journal_under_another_key_is_not_recovered() {
    let recording = Recording::of(1);
    let error = Journal::recover(recording.journal.folder(), &SigningKey::generate(""), "").err().unwrap();
    assert_eq!(error.code(), "journal_altered");
}
