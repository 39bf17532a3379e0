//! Times one heal against the size of the page, in the worst case: every candidate is a namesake in a row of its own.

use std::time::Instant;

use reenact_bundle_format::{Context, Element, Fingerprint, Rect};
use reenact_replayer::heal;

fn control(row: usize, name: &str) -> Element {
    let cells = [&format!("Customer {row}"), "Pending", "Jan 3, 2027 10:41", "$12.00", name];
    let attributes = [("id", format!("delete-{row}")), ("class", "btn btn-small danger".into())];
    Element {
        tag: "button".into(),
        role: "button".into(),
        name: name.into(),
        attributes: attributes.map(|(name, value)| (name.into(), value)).into(),
        rect: Rect { x: 900.0, y: 30.0 * row as f64, width: 80.0, height: 24.0 },
        path: format!("/html[1]/body[1]/main[1]/table[1]/tbody[1]/tr[{row}]/td[5]/button[1]"),
        nearby: cells[..4].join(" "),
        context: Context { row: cells.map(Into::into).into(), heading: "Customers".into(), ..Context::default() },
        ..Element::default()
    }
}

fn main() {
    for size in [500, 5_000, 50_000] {
        let row = size / 2;
        let look_alikes = (1..=Fingerprint::NAMESAKES).map(|offset| control(row + offset, "Delete")).collect();
        let fingerprint = Fingerprint { element: control(row, "Delete"), look_alikes, icon: false };
        let page: Vec<_> = (0..size).map(|row| control(row, "Remove")).collect();
        let time = |_| {
            let start = Instant::now();
            assert_eq!(heal::locate(&fingerprint, &page).index(), Some(row));
            start.elapsed()
        };
        let best = (0..5).map(time).min().unwrap_or_default();
        println!("{size:>6} candidates  {best:>9.1?}  {:.1?} each", best / size as u32);
    }
}
