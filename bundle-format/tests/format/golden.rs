//! A journal that a killed daemon left is sealed by whichever release runs next.

use std::path::Path;

use reenact_bundle_format::{Journal, SigningKey, fs};

fn copy(from: &Path, to: &Path) {
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (source, target) = (entry.path(), to.join(entry.file_name()));
        if source.is_dir() {
            copy(&source, &target);
        } else {
            fs::write_atomically(&target, &std::fs::read(source).unwrap()).unwrap();
        }
    }
}

#[test]
fn the_golden_journal_is_recovered_whole() {
    let folder = tempfile::tempdir().unwrap();
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("golden/journal-v1"), folder.path());
    // The key was made for this journal, and signs nothing else.
    let key = SigningKey::load(&folder.path().join("key")).unwrap();
    let journal = Journal::recover(folder.path(), &key, "the daemon was killed").unwrap();
    let records: Vec<_> = journal.records().map(Result::unwrap).collect();
    assert_eq!(records.iter().map(|record| &record.entry.kind).collect::<Vec<_>>(), ["navigate", "click", "gap"]);
    assert_eq!(records[1].step.as_ref().unwrap().narration, "Clicked \"Go\"");
    journal.pack(&folder.path().join("sealed.zip")).unwrap().finish(&key).unwrap();
}
