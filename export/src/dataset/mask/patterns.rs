//! What counts as an e-mail address, a phone number or a card number. In doubt, too much is masked.

use std::ops::Range;

use regex::Regex;

use crate::dataset::Masks;

/// A place in a text, and what to put there.
pub(super) type Found = (Range<usize>, &'static str);

/// A narration may cut an address short.
const EMAIL: &str = r"[\p{L}\p{N}_][\p{L}\p{N}._%+'-]*(?:@|%40)(?:(?:[\p{L}\p{N}-]+\.)+\p{L}{2,}|[\p{L}\p{N}.-]*…)";

/// `~` is what may stand between groups of digits, also in an address, and `<` and `>` are the edges of a word.
const PHONE: &str = r"(?x)
      (?:\+|%2[Bb]) \d (?: [()]? ~? [()]? \d ){7,14} >
    | (?:<1~?)? (?: \(\d{3}\)~? | <\d{3}~ ) \d{3} ~ \d{4} >
    | (?: \(0\d{1,4}\) | <0[1-9]\d{0,3} /? ) (?: ~? \d ){7,9} >
    | < (?: 1?[2-9]\d\d[2-9]\d{6} | \d{3}~\d{4}~\d{4} | \d{5}\x20\d{5} | \d{3}-\d{4} ) >";

/// Dates that would pass for a national number once the hour follows them.
const DATE: &str = r"^\d\d[./-]\d\d[./-](?:19|20)\d\d(?:\x20|$)";
const DIGIT_GROUPS: &str = r"<\d{3,}(?:(?:~|\+)\d+)*>";

pub(super) struct Patterns {
    masks: Masks,
    email: Regex,
    phone: Regex,
    date: Regex,
    digit_groups: Regex,
    /// A group of digits, with an escaped space kept apart from it.
    group: Regex,
}

fn compile(pattern: &str) -> Regex {
    let expanded = pattern.replace('~', r"(?:[\x20\u{a0}.\u{2010}-\u{2013}-]|%20)").replace(['<', '>'], r"(?-u:\b)");
    Regex::new(&expanded.replace(r"\d", "[0-9]")).expect("the patterns are valid")
}

impl Patterns {
    pub fn new(masks: Masks) -> Self {
        let [email, phone, date, digit_groups, group] = [EMAIL, PHONE, DATE, DIGIT_GROUPS, r"%20|\d+"].map(compile);
        Self { masks, email, phone, date, digit_groups, group }
    }

    /// In order, and apart from each other.
    pub fn find(&self, text: &str) -> Vec<Found> {
        let mut found = Vec::new();
        if self.masks.email && text.contains(['@', '%']) {
            found.extend(self.email.find_iter(text).map(|it| (it.range(), "[email]")));
        }
        if text.bytes().filter(u8::is_ascii_digit).count() >= 7 {
            if self.masks.card {
                self.digit_groups.find_iter(text).for_each(|run| self.cards(run, &mut found));
            }
            if self.masks.phone {
                let numbers = self.phone.find_iter(text).filter(|it| !self.date.is_match(it.as_str()));
                found.extend(numbers.map(|it| (it.range(), "[phone]")));
            }
        }
        found.sort_by_key(|(range, _)| range.start);
        found.dedup_by(|(next, _), (kept, _)| {
            let overlaps = next.start < kept.end;
            kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
            overlaps
        });
        found
    }

    /// A card's number may have other numbers beside it, such as its expiry date, so each run of groups is tried.
    fn cards(&self, run: regex::Match, found: &mut Vec<Found>) {
        let groups: Vec<_> = self.group.find_iter(run.as_str()).filter(|it| it.as_str() != "%20").collect();
        for first in 0..groups.len() {
            let mut digits = Vec::new();
            for (count, last) in groups[first..].iter().take(5).enumerate() {
                digits.extend(last.as_str().bytes().take(20).map(|digit| u32::from(digit - b'0')));
                let looks_printed = count == 3 && groups[first..first + 4].iter().all(|group| group.len() == 4);
                if looks_printed || is_card(&digits) {
                    found.push((run.start() + groups[first].start()..run.start() + last.end(), "[card]"));
                }
            }
        }
    }
}

/// It has the length, the first digit and the Luhn check digit of a payment card's number.
fn is_card(digits: &[u32]) -> bool {
    let weighed = digits.iter().rev().enumerate().map(|(at, digit)| digit << (at % 2)).map(|it| it / 10 + it % 10);
    (13..=19).contains(&digits.len()) && (2..=6).contains(&digits[0]) && weighed.sum::<u32>().is_multiple_of(10)
}

#[cfg(test)]
mod tests {
    use crate::dataset::mask::Masker;

    #[test]
    fn each_kind_is_masked_as_people_write_it() {
        let masker = Masker::new("all".parse().unwrap());
        let emails =
            ["ann@example.com", "o'neil+x@mail.example.co.uk", "zoë@bücher.example", "ann%40example.com", "ann@exam…"];
        let phones = [
            "+1 415 555 0132",
            "+14155550132",
            "%2B14155550132",
            "(415) 555-0132",
            "415-555-0132",
            "415.555.0132",
            "1-800-555-0199",
            "4155550132",
            "555-0132",
            "+44 (0)20 7946 0958",
            "020 7946 0958",
            "07700 900123",
            "01 99 00 12 34",
            "030/23125000",
            "(02) 5550 1234",
            "+1 (415) 555\u{2011}0132",
        ];
        let cards = [
            "4111111111111111",
            "4111 1111 1111 1111",
            "3782-822463-10005",
            "4111+1111+1111+1111",
            "1234 5678 9012 3456",
        ];
        for (label, samples) in [("[email]", &emails[..]), ("[phone]", &phones), ("[card]", &cards)] {
            for sample in samples {
                assert_eq!(masker.text(&format!("é: {sample}, or?q={sample}")), format!("é: {label}, or?q={label}"));
            }
        }
        assert_eq!(masker.text("4111 1111 1111 1111 12/29"), "[card] 12/29");
    }

    #[test]
    fn dates_prices_and_addresses_stay() {
        let masker = Masker::new("all".parse().unwrap());
        let kept = [
            "2026-03-01 09:30:00",
            "01.03.2026 09:30",
            "$1,234,567.89",
            "http://127.0.0.1:8702/a/12",
            "192.168.100.200",
            "1772357400000",
            "@handle",
            "Chrome/156.0.8078.73",
            "550e8400-e29b-41d4-a716-446655440000",
            "2019-2024",
        ];
        for text in kept {
            assert_eq!(masker.text(text), text);
        }
    }

    #[test]
    fn only_the_chosen_kinds_are_masked() {
        assert_eq!(Masker::new("phone".parse().unwrap()).text("a@example.com 415-555-0132"), "a@example.com [phone]");
    }
}
