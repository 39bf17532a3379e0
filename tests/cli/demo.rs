//! The first thing that a new user runs.

use crate::support::Lab;

#[test]
fn the_demo_records_verifies_and_heals_a_checkout_and_keeps_the_card_out() {
    let lab = Lab::new();
    let printed = lab.text(&["demo", "--output", "results"]);
    for line in
        ["intact and trusted", "healed: Clicked \"Place your order\"", "Clicked \"Add to basket\" in \"Desk lamp\""]
    {
        assert!(printed.contains(line), "{printed}");
    }
    assert!(!printed.contains("4242 4242"));
    for bundle in ["results/checkout.zip", "results/replay.zip"] {
        lab.ok(&["verify", bundle]);
        crate::recording::assert_nowhere(&lab, lab.path(bundle).to_str().unwrap(), &["4242 4242", "42424242"]);
    }
}
