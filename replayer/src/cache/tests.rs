use reenact_bundle_format::{Action, Actor, Outcome, Step, Target, Value};

use super::*;
use crate::intent::Intent;
use crate::sample::{button, field, page, record};

fn lesson(url: &str, name: &str) -> Lesson {
    Lesson { key: Key::of_intent(url, Intent::SubmitForm), fingerprint: record(&page([button(name)]), 0) }
}

fn scratch() -> (tempfile::TempDir, Cache) {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::at(folder.path().join("session/cache.sqlite"));
    (folder, cache)
}

#[test]
fn a_lesson_is_recalled_for_the_same_page_with_any_port_number_or_query() {
    let (_folder, cache) = scratch();
    let taught = lesson("http://shop.test:8000/orders/17/edit?token=abc", "Save");
    cache.learn(std::slice::from_ref(&taught)).unwrap();
    let recall = |url| cache.recall(&Key::of_intent(url, Intent::SubmitForm)).unwrap();
    assert_eq!(recall("http://shop.test:9000/orders/52/edit"), Some(taught.fingerprint));
    assert_eq!(recall("http://shop.test/orders/52/delete"), None);
    assert_eq!(recall("http://other.test/orders/17/edit"), None);
    assert_eq!(cache.list().unwrap()[0].key.page, "/orders/*/edit");
}

#[test]
fn reading_makes_no_file() {
    let (_folder, cache) = scratch();
    assert_eq!(cache.stats().unwrap(), Stats::default());
    assert_eq!(cache.clear().unwrap(), 0);
    assert!(!cache.path().exists());
}

#[test]
fn clearing_leaves_nothing_in_the_file() {
    let (_folder, cache) = scratch();
    cache.learn(&[lesson("http://a.test/", "Confidential"), lesson("http://b.test/", "Save")]).unwrap();
    assert_eq!(cache.clear().unwrap(), 2);
    assert!(!String::from_utf8_lossy(&std::fs::read(cache.path()).unwrap()).contains("Confidential"));
}

#[test]
fn parallel_writers_lose_nothing() {
    let (_folder, cache) = scratch();
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| (0..10).for_each(|_| cache.learn(&[lesson("http://a.test/", "Save")]).unwrap()));
        }
    });
    assert!(matches!(cache.stats().unwrap(), Stats { entries: 1, sites: 1, successes: 80, .. }));
}

#[test]
fn a_damaged_cache_is_rebuilt_and_its_bytes_are_kept() {
    let damages: [fn(&mut Vec<u8>); 4] = [
        |bytes| *bytes = b"not a database, but long enough to be mistaken for a header".to_vec(),
        |bytes| bytes.truncate(5000),
        |bytes| bytes[4096..].fill(0xAA),
        // The format's version.
        |bytes| bytes[63] = 9,
    ];
    for damage in damages {
        let (_folder, cache) = scratch();
        cache.learn(&[lesson("http://a.test/", "Save")]).unwrap();
        let mut bytes = std::fs::read(cache.path()).unwrap();
        damage(&mut bytes);
        std::fs::write(cache.path(), &bytes).unwrap();
        cache.learn(&[lesson("http://b.test/", "Send")]).unwrap();
        assert_eq!(cache.list().unwrap().len(), 1);
        assert_eq!(std::fs::read(cache.path().with_added_extension("corrupt")).unwrap(), bytes);
    }
}

#[test]
fn another_programs_database_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("app.db");
    Connection::open(&path).unwrap().execute_batch("CREATE TABLE entries (x); INSERT INTO entries VALUES (1)").unwrap();
    let before = std::fs::read(&path).unwrap();
    assert!(matches!(Cache::at(&path).clear(), Err(CacheError::Foreign(_))));
    assert_eq!(std::fs::read(&path).unwrap(), before);
}

#[cfg(unix)]
#[test]
fn the_file_is_closed_to_other_users() {
    use std::os::unix::fs::PermissionsExt;
    let (_folder, cache) = scratch();
    cache.learn(&[lesson("http://a.test/", "Save")]).unwrap();
    assert_eq!(std::fs::metadata(cache.path()).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn the_golden_file_of_version_1_opens() {
    let (_folder, cache) = scratch();
    fs::write_atomically(cache.path(), include_bytes!("../../golden/cache-v1.sqlite")).unwrap();
    let expected = lesson("https://shop.test/orders/1", "Save");
    assert_eq!(cache.recall(&expected.key).unwrap(), Some(expected.fingerprint));
}

#[test]
fn only_a_step_that_succeeded_teaches() {
    let mut step = Step::new(Actor::Agent, Action::Fill { value: Value::Text("a@b.test".into()) }, "");
    step.target = Some(Target { fingerprint: record(&page([field("Email")]), 0), ..Target::default() });
    assert_eq!(Lesson::from_step(&step)[0].key.intent, "fill_email");
    step.outcome = Outcome::Failed;
    assert_eq!(Lesson::from_step(&step), []);
}
