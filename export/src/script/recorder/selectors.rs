//! An element in the selectors of the Recorder format.

use crate::script::identity::{Identity, Mark, Scope, is_stable, is_whole};

/// The runner takes whichever alternative matches first, so each must single the element out by itself.
pub(super) fn selectors(identity: &Identity) -> Vec<Vec<String>> {
    let element = &identity.element;
    let mut selectors = Vec::new();
    let is_plain = !element.name.contains(['[', '\\']) && element.role != "img";
    if matches!(identity.scope, Scope::Page) {
        match identity.mark {
            Mark::RoleAndName if is_plain => {
                selectors.push(format!("aria/{}[role=\"{}\"]", element.name, element.role))
            }
            // The runner would wait for ever on a hidden element of the same class.
            Mark::Attribute(name) if name != "class" => {
                selectors.push(format!("pierce/{}", identity.css_attribute(name)))
            }
            _ => {}
        }
    }
    // Chromium's names can differ from the recorded ones, in case for one, so they never stand alone if they need not.
    let xpath = xpath(identity).filter(|_| selectors.is_empty() || predicate(identity).is_some());
    let mut chains: Vec<_> =
        selectors.into_iter().chain(xpath.map(|it| format!("xpath/{it}"))).map(|it| vec![it]).collect();
    if chains.is_empty() {
        chains.push(Identity { scope: Scope::Page, ..identity.clone() }.css_path());
    }
    chains
}

/// The element by its place, in its row if it has one, and by its text or an attribute. XPath cannot enter a shadow root.
pub(super) fn xpath(identity: &Identity) -> Option<String> {
    if identity.element.path.contains("#shadow-root") {
        return None;
    }
    let is_plain = |tag: &str| tag.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let in_html = |tag: &str| is_plain(tag) && !matches!(tag, "svg" | "math");
    let mut foreign = false;
    let path = identity.path().into_iter().map(|step| {
        let (tag, place) = step.rsplit_once('[')?;
        foreign |= !in_html(tag);
        Some(if foreign { format!("/*[local-name()={}][{place}", xpath_string(tag)?) } else { format!("/{step}") })
    });
    let row = match &identity.scope {
        Scope::Row { tag, key, .. } => format!("//{tag}[.//text()[normalize-space()={}]]", xpath_string(key)?),
        _ => String::new(),
    };
    Some(format!("{row}{}{}", path.collect::<Option<String>>()?, predicate(identity).unwrap_or_default()))
}

fn predicate(identity: &Identity) -> Option<String> {
    let element = &identity.element;
    // The recorded text has a space between blocks and nothing for hidden parts. XPath's is the other way round.
    let by_text = xpath_string(&element.text).filter(|_| is_whole(&element.text)).map(|whole| {
        let squeezed = whole.replace(' ', "");
        format!("[.//text()[normalize-space()={whole}] or translate(normalize-space(), ' \u{a0}', '')={squeezed}]")
    });
    by_text.or_else(|| {
        let class = (identity.mark == Mark::Attribute("class")).then_some("class");
        ["value", "aria-label", "id", "name", "title", "placeholder"].into_iter().chain(class).find_map(|name| {
            let value = element.attributes.get(name).filter(|value| is_stable(value))?;
            let varies = name == "value" && matches!(identity.scope, Scope::Row { .. });
            Some(format!("[@{name}={}]", xpath_string(value).filter(|_| !varies)?))
        })
    })
}

/// XPath has no escapes, and the runner drops backslashes.
fn xpath_string(text: &str) -> Option<String> {
    let parts: Vec<_> = text.split('\'').map(|part| format!("'{part}'")).collect();
    let joined = parts.join(r#","'","#);
    (!text.contains('\\')).then(|| if parts.len() > 1 { format!("concat({joined})") } else { joined })
}
