use super::Intent::*;
use super::*;
use crate::sample::{Build, button, element, field, link, page, record};

fn chosen(intent: Intent, elements: &[Element], situation: &Situation) -> Option<usize> {
    find(intent, elements, situation).ok().map(|matches| matches[0].index)
}

/// Each intent finds the first element, in either order, and nothing once that is gone.
#[test]
fn each_intent_finds_its_element_and_none_of_the_decoys() {
    let cookies = |name| button(name).dialog("We use cookies");
    let password = |label| field(label).with("type", "password");
    let cases = [
        (FillEmail, vec![field("Work address").with("type", "email"), field("Confirm email"), field("Email subject")]),
        (FillUsername, vec![field("Username:"), field("First name"), password("Login password")]),
        (
            FillPassword,
            vec![password("Password"), password("Confirm password"), field("Password hint"), password("CVV")],
        ),
        (SearchField, vec![field("").with("name", "q"), field("Filter navigation items"), field("Research area")]),
        (
            SubmitForm,
            vec![
                button("Save").within("form[1]"),
                button("Delete").within("form[1]"),
                button("Log out").within("form[2]"),
            ],
        ),
        (
            PrimaryCta,
            vec![
                link("Get started", "/go").with("class", "btn btn-primary"),
                button("Delete").with("class", "primary"),
            ],
        ),
        (NextStep, vec![button("Continue"), button("Continue with Google"), button("Next slide")]),
        (AuthAction, vec![button("Log in"), button("Log out"), button("Sign in with Google")]),
        (CloseDialog, vec![button("×").dialog("Offer"), button("Close account").dialog("Offer"), button("Cancel")]),
        (Dismiss, vec![button("No thanks"), button("Dismiss employee"), button("OK").dialog("Delete this file?")]),
        (
            AcceptCookies,
            vec![cookies("Accept all"), cookies("Accept only necessary"), cookies("Reject all"), button("Accept")],
        ),
        (BackNavigation, vec![link("Back to orders", "/orders"), link("Back to top", "#top"), button("Back up now")]),
        (PaginationNext, vec![link("›", "?page=3"), link("‹", "?page=1"), button("Next month")]),
        (PaginationPrev, vec![link("Newer posts", "/1"), link("Older posts", "/3"), button("Previous slide")]),
        (MainContent, vec![element("main", "main", ""), element("nav", "navigation", "Main")]),
    ];
    assert_eq!(cases.len(), Intent::value_variants().len());
    for (intent, elements) in cases {
        let (mut elements, nothing) = (page(elements), Situation::default());
        assert_eq!(chosen(intent, &elements, &nothing), Some(0), "{intent}");
        assert_eq!(chosen(intent, &elements[1..], &nothing), None, "{intent}");
        elements.reverse();
        assert_eq!(chosen(intent, &elements, &nothing), Some(elements.len() - 1), "{intent}");
    }
}

#[test]
fn a_tie_is_refused_with_both_listed_until_one_has_served() {
    let elements = page([field("Email").group("Billing"), field("Email").group("Shipping")]);
    let refusal = find(FillEmail, &elements, &Situation::default()).unwrap_err();
    assert_eq!(refusal.reason, "several elements fit fill_email equally well");
    assert_eq!(refusal.candidates[1].description, r#"textbox "Email" in "Shipping""#);
    let remembered = record(&elements, 1);
    assert_eq!(chosen(FillEmail, &elements, &Situation { remembered: Some(&remembered), focus: None }), Some(1));
}

#[test]
fn a_memory_does_not_make_an_unfit_element_fit() {
    let elements = page([button("Delete").within("form[1]")]);
    let remembered = record(&elements, 0);
    assert_eq!(chosen(SubmitForm, &elements, &Situation { remembered: Some(&remembered), focus: None }), None);
}

#[test]
fn the_form_being_filled_in_is_the_one_submitted_whatever_was_submitted_before() {
    let elements =
        page([button("Save").within("form[1]"), field("Query").within("form[2]"), button("Go").within("form[2]")]);
    let remembered = record(&elements, 0);
    let situation = Situation { focus: Some(&elements[1]), remembered: Some(&remembered) };
    assert_eq!(chosen(SubmitForm, &elements, &situation), Some(2));
}

#[test]
fn two_links_to_the_next_page_are_no_tie() {
    let elements = page([link("Next", "?page=2"), link("Next", "?page=2")]);
    assert_eq!(chosen(PaginationNext, &elements, &Situation::default()), Some(0));
}

#[test]
fn confirming_a_deletion_does_not_teach_what_accepts_cookies() {
    let elements = page([button("Yes, I'm sure").within("form[1]")]);
    assert_eq!(Intent::served_by(&Action::click(), &elements[0]), [SubmitForm]);
}
