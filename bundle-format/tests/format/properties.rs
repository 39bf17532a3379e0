//! What holds for any input.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use reenact_bundle_format::{Action, Actor, Captured, Point, Step, Value, decode_text, printable, salt, shorten};

use crate::support::Recording;

fn action() -> impl Strategy<Value = Action> {
    // Chromium lays pages out in 64ths of a pixel.
    let length = || (-1 << 24..1 << 24).prop_map(|units: i32| f64::from(units) / 64.0);
    let point = || (length(), length()).prop_map(|(x, y)| Point { x, y });
    let value = prop_oneof![
        any::<String>().prop_map(Value::Text),
        any::<(String, String)>().prop_map(|(secret, origin)| Value::Secret { secret, origin }),
    ];
    prop_oneof![
        (0..4u32).prop_map(Action::clicks),
        "(?s).*".prop_map(|code| Action::Eval { code }),
        any::<Vec<String>>().prop_map(|labels| Action::Select { labels }),
        value.prop_map(|value| Action::Fill { value }),
        (proptest::option::of(point()), proptest::option::of(point())).prop_map(|(from, to)| Action::Drag { from, to }),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 48, failure_persistence: None, ..Default::default() })]

    #[test]
    fn steps_read_back_from_the_journal_as_they_were(actions in proptest::collection::vec((action(), "(?s).*"), 0..6)) {
        let mut recording = Recording::of(0);
        let mut steps: Vec<_> = actions.into_iter().map(|(action, told)| Step::new(Actor::Agent, action, told)).collect();
        for step in &mut steps {
            recording.journal.append(step, Captured::default(), &[]).unwrap();
        }
        let read: Vec<_> = recording.journal.records().map(|record| record.unwrap().step.unwrap()).collect();
        prop_assert_eq!(read, steps);
    }

    #[test]
    fn an_attachment_comes_back_from_under_its_salt(content: Vec<u8>) {
        let mut recording = Recording::of(0);
        let name = recording.journal.attach(&mut std::io::Cursor::new(&content)).unwrap();
        let stored = std::fs::read(recording.file(&name)).unwrap();
        prop_assert!(stored.len() >= content.len() + 32);
        prop_assert_eq!(salt::attachment_content(&stored), content);
    }

    #[test]
    fn a_log_cut_anywhere_recovers_just_its_whole_steps(cut: proptest::sample::Index) {
        let mut recording = Recording::of(3);
        let mut whole = 0;
        recording.edit_log(|lines| {
            let mut steps = lines.split_off(1).concat();
            steps.truncate(cut.index(steps.len() + 1));
            whole = steps.matches('\n').count();
            lines.push(steps);
        });
        let expected: Vec<_> = (1..=whole).map(|n| format!("step {n}")).chain(["the end".into()]).collect();
        prop_assert_eq!(recording.recover(), expected);
    }

    #[test]
    fn a_log_with_any_character_changed_recovers_with_a_gap_and_no_false_step(at: proptest::sample::Index) {
        let mut recording = Recording::of(3);
        recording.edit_log(|lines| {
            let mut steps = lines.split_off(1).concat();
            let at = at.index(steps.len() - 1);
            steps.replace_range(at..=at, "~");
            lines.push(steps);
        });
        let told = recording.recover();
        prop_assert!(told.contains(&"gap".into()));
        for (number, told) in (1..).zip(told) {
            prop_assert!(told == format!("step {number}") || !told.starts_with("step"), "{}", told);
        }
    }

    #[test]
    fn text_survives_the_encodings_that_editors_use(text in "(?s).*") {
        let marked = format!("\u{feff}{text}");
        let utf_16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect();
        for bytes in [marked.clone().into_bytes(), utf_16(u16::to_le_bytes), utf_16(u16::to_be_bytes)] {
            prop_assert_eq!(&decode_text(&bytes), &text);
        }
    }

    #[test]
    fn text_for_a_terminal_is_short_and_holds_no_control_character(text in "(?s).*", limit in 1..40usize) {
        let line = shorten(&text, limit);
        prop_assert!(line.chars().count() <= limit);
        prop_assert!(!printable(&line).contains(char::is_control));
    }
}
