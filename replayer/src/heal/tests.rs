//! In each case the first element of `before` is recorded. Where it should be found, it is the last of `after`.

use super::*;
use crate::sample::{Build, button, element, field, link, page, record};

#[derive(Debug, PartialEq)]
enum Expected {
    Same,
    Healed,
    Refused,
}
use Expected::{Healed, Refused, Same};

#[track_caller]
fn check(expected: Expected, before: impl IntoIterator<Item = Element>, after: impl IntoIterator<Item = Element>) {
    let (before, after) = (page(before), page(after));
    let fingerprint = record(&before, 0);
    let verdict = locate(&fingerprint, &after);
    let outcome = match verdict {
        Verdict::Same(_) => Same,
        Verdict::Healed(..) => Healed,
        Verdict::Refused(_) => Refused,
    };
    let story =
        format!("{} -> {:?}: {verdict:?}", describe(&before[0]), after.iter().map(describe).collect::<Vec<_>>());
    assert_eq!(outcome, expected, "{story}");
    assert!(verdict.index().is_none_or(|index| index == after.len() - 1), "{story}");
    assert_eq!(locate(&fingerprint, &before), Verdict::Same(0), "unchanged {story}");
    // The runner's short cut must agree with the whole page.
    let namesakes: Vec<_> =
        after.iter().filter(|it| (&it.role, &it.name) == (&before[0].role, &before[0].name)).cloned().collect();
    if let Verdict::Same(index) = locate(&fingerprint, &namesakes) {
        assert_eq!(verdict.index().map(|index| &after[index]), Some(&namesakes[index]), "short cut {story}");
    }
}

/// Each line is `old -> new`.
fn pairs(lines: &str) -> impl Iterator<Item = (&str, &str)> {
    lines.lines().filter_map(|line| line.trim().split_once(" -> "))
}

fn identified(name: &str) -> Element {
    button(name).with("id", "primary").with("data-testid", "action").with("class", "main")
}

#[test]
fn a_button_that_says_something_else_is_refused_whatever_ids_it_has() {
    let lines = "
        Publish -> Unpublish
        Archive project -> Erase project
        Enable alerts -> Disable alerts
        Turn on sync -> Turn off sync
        Log in -> Log out
        Sign in -> Sign up
        Save -> Don't save
        Save -> Save and publish
        Save -> Save as template
        Save draft -> Save
        Delete -> Delete all
        Delete -> Delete account
        Delete draft -> Delete account
        Delete -> Delete permanently
        Approve -> Reject
        Add to cart -> Add to wishlist
        Export -> Import
        Pay $20 -> Pay $200
        Pay $10.00 -> Pay $1000
        Pay $20 -> Pay €20
        Delete 3 items -> Delete 30 items
        Delete selected (3) -> Delete selected (12)
        Add 1 item -> Add 5 items
        Page 2 -> Page 3
        Plan A -> Plan B
        Plan A -> Plan
        Invite bob -> Invite bobby
        Move up -> Move down
        Zoom + -> Zoom -
        + -> -
        ‹ -> ›
        10:30 -> 11:30
        C++ -> C
        Yes -> No
        Move savings to checking -> Move checking to savings
        Transfer to savings -> Transfer from savings
        Frobnicate -> Defrobnicate
        Merge -> Force merge
        Order -> Cancel order
        Subscription -> Cancel subscription
        Speichern -> Nicht speichern
        保存 -> 不保存
        保存 -> 删除";
    pairs(lines).for_each(|(old, new)| check(Refused, [identified(old)], [identified(new)]));
}

#[test]
fn a_harmless_rewording_heals() {
    let lines = "
        Save -> Save changes
        Sign in -> Log in
        Add to cart -> Add to basket
        Delete -> Remove
        Next -> Continue
        Publish this article -> Publish article
        Buy -> Buy now";
    pairs(lines).for_each(|(old, new)| check(Healed, [button(old)], [button("Help"), button(new)]));
    check(Healed, [identified("Download")], [identified("Download report")]);
    check(Healed, [identified("Send message")], [identified("Send")]);
    check(Healed, [button("Delete").heading("Project")], [button("Delete project").heading("Project")]);
}

#[test]
fn counters_case_and_decoration_are_no_change() {
    let lines = "
        Inbox (3) -> Inbox (12)
        Cart 0 items -> Cart 2 items
        3 notifications -> 4 notifications
        Log out -> LOGOUT
        Next -> Next →
        Synced 2 minutes ago -> Synced just now";
    pairs(lines).for_each(|(old, new)| check(Same, [button(old)], [button(new)]));
}

#[test]
fn generated_ids_state_classes_hosts_and_tokens_are_no_change() {
    let save = |id, class| button("Save").with("id", id).with("class", class);
    check(Same, [save(":r1:", "btn")], [button("Help"), save(":ra:", "btn focused")]);
    check(
        Same,
        [link("Orders", "http://localhost:81/u/7/orders?t=9f8a7c6d5e")],
        [link("Orders", "https://app.test/u/9/orders?t=1b2c3d4e5f")],
    );
}

fn rows(rows: &str) -> Vec<Element> {
    rows.split("; ").map(|cells| button("Delete").row(&format!("{cells} | Edit | Delete"))).collect()
}

#[test]
fn a_row_is_followed_while_its_times_states_and_amounts_change() {
    let lines = "
        Crate 12; Crate 11 -> Crate 120; Crate 11; Crate 12
        Backup | Running | 2 min ago; Sync | Idle | 1 h ago -> Sync | Running | 2 min ago; Backup | Finished | just now
        Mug | $12.00 | 3; Pot | $30.00 | 1 -> Pot | $12.00 | 3; Mug | $14.50 | 2
        1 | bob; 2 | eve -> 1 | eve; 2 | bob
        INV-1042 | Ann | Jan 3, 2027; INV-1043 | Ann | Jan 4, 2027 -> INV-1043 | Ann | Jan 3, 2027; INV-1042 | Joe | Feb 1, 2027
        Ann | $20; Ann | $30 -> Ann | $30; Ann | $20
        bob | bob@a.test; eve | eve@a.test -> eve | Eve | eve@a.test; bob | Robert | bob@a.test
        Report · edited 10:31; Notes · edited 09:00 -> Notes · edited 10:31; Report · edited 11:02
        Pending | Mug; Shipped | Pot -> Pending | Pot; Shipped | Mug
        10:30 | Free; 11:00 | Free -> 11:00 | Free; 10:30 | Free";
    pairs(lines).for_each(|(old, new)| check(Same, rows(old), rows(new)));
}

#[test]
fn another_row_is_refused() {
    let lines = "
        Crate 12; Crate 11 -> Crate 120; Crate 11
        Crate 12 -> Crate 13
        bob | Active; eve | Active -> bobby | Active; eve | Active
        bob -> bob smith
        bob.smith -> bobsmith
        Report -> Report (copy)
        John | Smith; Ann | Lee -> John | Doe; Ann | Lee
        Bob | Sales | bob@a.test -> Bob | Sales | bob@b.test
        1042 | Ann; 1041 | Joe -> 1043 | Ann; 1041 | Joe
        Ann | $20; Ann | $30 -> Ann | $30
        Ann | $20; Ann | $30 -> Ann | $25; Ann | $30
        2027-01-03 | Backup; 2027-01-04 | Backup -> 2027-01-05 | Backup; 2027-01-04 | Backup
        Ann | Joe; Joe | Eve -> Joe | Ann; Joe | Eve
        Fix login | Ann; Fix signup | Joe -> Fix logout | Ann; Fix signup | Joe
        12 Main Street; 14 Main Street -> 16 Main Street; 14 Main Street
        2 Oak Lane | Flat -> 3 Oak Lane | Flat
        admin | Active -> editor | Active
        Mug -> Mug; Mug";
    pairs(lines).for_each(|(old, new)| check(Refused, rows(old), rows(new)));
}

#[test]
fn a_records_link_is_known_by_its_name_and_not_by_its_number() {
    let user = |name: &str, id: u32| link(name, &format!("/user/{id}/change/")).row(&format!("{name} | {name}@a.test"));
    check(Same, [user("bob", 2), user("admin", 1)], [user("alice", 2), user("bob", 3)]);
    check(Refused, [user("bob", 2), user("admin", 1)], [user("bobby", 2), user("admin", 1)]);
    check(Refused, [link("bob", "/user/2")], [link("bob smith", "/user/2")]);
    check(Refused, [link("Invoice March", "/invoice/2")], [link("Invoice April", "/invoice/2")]);
    check(Refused, [link("bob", "/users/bob")], [link("bob jones", "/users/bob-jones")]);
}

#[test]
fn a_link_is_known_by_where_it_leads() {
    check(Healed, [link("Help", "/support")], [link("Support", "/support")]);
    check(Healed, [link("Pricing", "/pricing")], [link("Pricing", "/plans")]);
    check(Refused, [link("Help", "#")], [link("Support", "#")]);
    check(Refused, [link("Choose", "/buy?plan=free")], [link("Choose", "/buy?plan=pro")]);
    check(Refused, [link("Approve", "/decide")], [link("Reject", "/decide")]);
    check(Refused, [link("Go", "/item/3/edit")], [link("Go", "/item/3/delete")]);
    check(
        Refused,
        [link("Choose", "/buy?plan=free"), link("Choose", "/buy?plan=pro")],
        [link("Choose", "/buy?plan=pro")],
    );
}

#[test]
fn a_link_may_become_a_button_but_not_a_heading_or_a_field() {
    check(Healed, [link("Log out", "/logout")], [link("Help", "/help"), button("Log out")]);
    check(Refused, [link("Billing", "/billing")], [element("h1", "heading", "Billing")]);
    check(Refused, [button("Search")], [field("Search")]);
    check(Refused, [field("Password").with("type", "password")], [field("Password")]);
}

#[test]
fn a_dialog_must_ask_the_same_question() {
    let confirm = |question| [identified("Confirm").dialog(question)];
    let lines = "
        Keep this draft? -> Close your account?
        Delete bob? -> Delete bobby?
        Delete 3 files? -> Delete 300 files?
        Delete this file? -> Delete this file and its backups?
        Share with the team? -> Stop sharing with the team?";
    pairs(lines).for_each(|(old, new)| check(Refused, confirm(old), confirm(new)));
    check(Healed, confirm("Delete bob?"), confirm("Are you sure you want to delete bob?"));
    check(Same, confirm("Restore the copy from 10:31?"), confirm("Restore the copy from 10:31?"));
    check(Refused, confirm("Keep this draft?"), [identified("Confirm")]);
    check(Refused, [identified("Confirm")], confirm("Close your account?"));
}

#[test]
fn identical_fields_are_told_apart_by_their_form_or_section() {
    let grouped = |name| field("Street").with("name", "street").group(name);
    let headed = |name| field("Street").with("name", "street").heading(name);
    for street in [grouped, headed] {
        check(Same, [street("Billing"), street("Shipping")], [street("Shipping"), street("Billing")]);
        check(Refused, [street("Billing"), street("Shipping")], [street("Shipping")]);
        check(Refused, [street("Buyer"), street("Seller")], [street("Agent"), street("Seller")]);
        check(Refused, [street("Billing address")], [street("Shipping address")]);
        check(Refused, [street("Guest 1"), street("Guest 2")], [street("Guest 3"), street("Guest 2")]);
    }
    check(Healed, [grouped("Billing"), grouped("Shipping")], [grouped("Shipping details"), grouped("Billing details")]);
    check(Refused, [identified("Delete").heading("Project Alpha")], [identified("Delete").heading("Project Beta")]);
    check(Same, [button("Continue").heading("Order 1041 placed")], [button("Continue").heading("Order 1042 placed")]);
}

#[test]
fn another_frame_is_refused() {
    let pay = |url, title| button("Pay").frame(url, title);
    check(
        Same,
        [pay("http://a.test:1/pay?s=123", "Card")],
        [pay("/ad", "Offer"), pay("http://a.test:2/pay?s=456", "Card")],
    );
    check(Refused, [pay("/pay", "")], [pay("/ad", "")]);
    check(Refused, [pay("/pay", "Card")], [pay("/pay", "Donation")]);
    check(Refused, [pay("/pay", "Card")], [button("Pay")]);
    check(Refused, [button("Pay")], [pay("/pay", "Card")]);
}

#[test]
fn a_tie_is_refused_and_recorded_twins_must_stand_as_they_stood() {
    let export = || button("Export");
    check(Refused, [export()], [export(), export()]);
    check(Refused, [export(), export()], [export()]);
    check(Refused, [export(), export()], [button("Help"), export(), export()]);
    check(Refused, [button("Save")], [button("Save changes"), button("Save now")]);
}

#[test]
fn a_disabled_twin_is_neither_a_rival_nor_a_stand_in() {
    let disabled = |element: Element| element.edit(|element| element.disabled = true);
    check(Same, [button("Send")], [disabled(button("Send")), button("Send")]);
    let send = |group| button("Send").group(group);
    check(Same, [send("Reply"), disabled(send("Forward"))], [send("Forward"), disabled(send("Reply"))]);
}

#[test]
fn an_icon_button_is_known_by_its_icon_and_never_by_its_place() {
    let icon = |name| button("").with("class", "icon").with("icon", name);
    check(Same, [icon("trash"), icon("pencil")], [icon("pencil"), icon("trash")]);
    check(Refused, [icon("trash"), icon("pencil")], [icon("star"), icon("pencil")]);
    check(Refused, [icon("archive").with("id", "act")], [icon("trash").with("id", "act")]);
    check(Healed, [icon("trash")], [icon("trash").edit(|it| it.name = "Delete".into())]);
    check(Healed, [button("Search").with("id", "go")], [icon("lens").with("id", "go")]);
    check(Refused, [button("Save").with("id", "go")], [icon("trash").with("id", "go")]);
}

#[test]
fn a_translated_page_is_followed_by_identifiers_alone() {
    let spoken = |language: &str, element: Element| element.edit(|element| element.context.language = language.into());
    let (save, cancel) = (|name| button(name).with("id", "save"), |name| button(name).with("id", "cancel"));
    let before = [spoken("en", save("Save")), spoken("en", cancel("Cancel"))];
    check(Healed, before.clone(), [spoken("de", cancel("Abbrechen")), spoken("de", save("Speichern"))]);
    check(Healed, before.clone(), [spoken("fi", cancel("Peruuta")), spoken("fi", save("Tallenna"))]);
    check(Refused, before.clone(), [spoken("fi", button("Tallenna"))]);
    check(Refused, before, [spoken("de", save("Löschen"))]);
}

#[test]
fn a_field_keeps_its_identity_under_a_new_label_only_if_that_still_fits() {
    let named = |label, name| field(label).with("name", name);
    check(Healed, [named("Email", "email")], [named("Work email", "email")]);
    check(Healed, [named("Town", "city")], [named("City", "city")]);
    check(Refused, [named("Email", "contact")], [named("Phone", "contact")]);
    check(Refused, [named("First name", "name")], [named("Last name", "name")]);
    check(Refused, [field("Name")], [field("Company name")]);
    check(Refused, [named("Email", "email")], [named("Confirm email", "email")]);
    let option = |label| element("input", "radio", label).with("name", "plan").with("value", label);
    check(Refused, [option("Pro"), option("Free")], [option("Pro Plus"), option("Free")]);
}

#[test]
fn a_look_alike_does_not_inherit_a_removed_targets_step() {
    check(Refused, [button("Save"), button("Save changes")], [button("Save changes")]);
    check(
        Refused,
        [identified("Export"), button("Export").with("id", "other")],
        [button("Export").with("id", "other")],
    );
}

#[test]
fn a_heal_and_a_refusal_explain_themselves() {
    let before = page([button("Save").with("id", "save")]);
    let Verdict::Healed(0, heal) = locate(&record(&before, 0), &page([button("Save changes"), button("Cancel")]))
    else {
        panic!()
    };
    assert_eq!(heal.changes, [r#"name "Save" became "Save changes""#, r#"id "save" is gone"#]);
    assert_eq!(heal.runner_up.unwrap().0, r#"button "Cancel""#);
    let Verdict::Refused(refusal) = locate(&record(&page(rows("Crate 12")), 0), &page(rows("Crate 120"))) else {
        panic!()
    };
    assert_eq!(refusal.candidates[0].description, r#"button "Delete" in the row "Crate 120""#);
    assert_eq!(refusal.candidates[0].why, "it is in another row");
}
