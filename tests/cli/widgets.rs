//! Widgets that trip browser tools, each driven by refs and then replayed.

use reenact_browser::{Browser, LaunchOptions};
use serde_json::{Value, json};

use crate::support::{Lab, Site, steps};

/// A word that starts with `@` is the name of an element, whose ref takes its place.
fn passes_and_replays(html: &str, commands: &[&[&str]]) {
    let (lab, site) = (Lab::new(), Site::new());
    let page = format!("<script>pass = ok => top.document.title = ok ? 'PASS' : 'WRONG'</script>{html}");
    let bundle = lab.record_with("widget", || {
        lab.ok(&["navigate", &site.page("/", &page)]);
        for command in commands {
            let names: Vec<_> = command.iter().filter_map(|word| word.strip_prefix('@')).collect();
            let mut refs = if names.is_empty() { Vec::new() } else { lab.find_all(&names) }.into_iter();
            let words: Vec<_> = command
                .iter()
                .map(|word| if word.starts_with('@') { refs.next().unwrap() } else { (*word).into() })
                .collect();
            lab.ok(&words.iter().map(String::as_str).collect::<Vec<_>>());
        }
    });
    assert_eq!(lab.eval("document.title"), "PASS");
    assert_eq!(lab.ok(&["replay", &bundle, "--output", "run.zip"])["runs"][0]["status"], "passed");
    assert_eq!(steps(&lab.path("run.zip")).last().unwrap()["title"], "PASS");
}

#[test]
fn a_combobox_that_suggests_after_a_pause_and_closes_on_blur() {
    passes_and_replays(
        "<label>City <input role=combobox id=c onblur='list.hidden = true'></label><ul role=listbox id=list hidden></ul><script>
        c.oninput = () => { clearTimeout(window.t); t = setTimeout(() => { list.hidden = false
            list.innerHTML = ['Paris', 'Parma'].map(city => `<li role=option onmousedown=\"pass(textContent == 'Parma')\">${city}`).join('') }, 350) }</script>",
        &[&["type", "@City", "Par"], &["click", "@Parma"]],
    );
}

#[test]
fn a_list_that_draws_only_the_rows_in_view() {
    passes_and_replays(
        "<div id=v role=list aria-label=Rows style='height: 200px; overflow: auto; position: relative'><div style='height: 40000px' id=rows></div></div><script>
        (v.onscroll = () => { const first = Math.floor(v.scrollTop / 40); rows.innerHTML = [0, 1, 2, 3, 4].map(i =>
            `<button style='position: absolute; top: ${(first + i) * 40}px' onclick='pass(${first + i} == 502)'>Row ${first + i}</button>`).join('') })()</script>",
        &[&["scroll", "down", "20000", "--within", "@Rows"], &["click", "@Row 502"]],
    );
}

#[test]
fn editors_in_written_and_sandboxed_frames() {
    passes_and_replays(
        "<iframe sandbox srcdoc='<label>Inert <input></label>'></iframe><iframe id=f title=Editor></iframe>
        <button onclick=\"pass(f.contentDocument.body.innerText.trim() == 'hello')\">Send</button><script>
        f.contentDocument.write('<body contenteditable aria-label=Message>old</body>'); f.contentDocument.close()</script>",
        &[&["fill", "@Inert", "x"], &["fill", "@Message", "hello"], &["click", "@Send"]],
    );
}

#[test]
fn a_modal_that_slides_in_over_a_spinner() {
    passes_and_replays(
        "<style>dialog[open] { animation: in .4s } @keyframes in { from { translate: 0 -300px } }</style>
        <button onclick=\"veil.hidden = false; setTimeout(() => { veil.hidden = true; d.showModal() }, 1300)\">Remove</button>
        <div id=veil class=spinner hidden style='position: fixed; inset: 0'></div>
        <dialog id=d><p>Sure?</p><button onclick=pass(false)>No</button><button onclick=pass(event.isTrusted)>Yes</button></dialog>",
        &[&["click", "@Remove"], &["click", "@Yes"]],
    );
}

#[test]
fn a_row_of_boxes_that_each_take_one_key() {
    passes_and_replays(
        "<div id=row><input aria-label='Seat letter' maxlength=1><input maxlength=1><input maxlength=1></div><script>
        row.oninput = e => e.target.nextSibling ? e.target.nextSibling.focus() : pass([...row.children].map(i => i.value).join('') == 'B12')</script>",
        &[&["type", "@Seat letter", "B12"]],
    );
}

#[test]
fn a_double_click_edit_and_a_page_that_asks_before_it_is_left() {
    passes_and_replays(
        "<span style='cursor: pointer' ondblclick='e.hidden = false'>Untitled</span><input id=e aria-label=Title hidden><a href='/?left'>Leave</a>
        <script>if (location.search) pass(true); else onbeforeunload = event => event.preventDefault()</script>",
        &[&["dblclick", "@Untitled"], &["fill", "@Title", "New"], &["click", "@Leave"], &["dialog", "dismiss"], &["click", "@Leave"], &["dialog", "accept"]],
    );
}

#[test]
fn a_field_under_its_floating_label_and_a_button_that_wakes_up_late() {
    passes_and_replays(
        "<div style='position: relative'><input id=n aria-label=Name oninput='setInterval(() => b.disabled = false, 600)'><span style='position: absolute; inset: 0; width: 220px'>Name</span></div>
        <button id=b disabled onclick=\"pass(n.value == 'Ann')\">Next</button>",
        &[&["fill", "@Name", "Ann"], &["click", "@Next"]],
    );
}

#[tokio::test]
async fn roles_and_names_are_those_of_chromiums_own_accessibility_tree() {
    let site = tokio::task::spawn_blocking(Site::new).await.unwrap();
    let options =
        LaunchOptions { executable: std::env::var_os("REENACT_BROWSER").map(Into::into), ..Default::default() };
    let browser = Browser::launch(&options).await.unwrap();
    let page = browser.default_context().current().await.unwrap();
    page.navigate(&site.url("/pages/names.html")).await.unwrap();
    page.context().settle(None, |_, _| {}).await.unwrap();

    let nodes = page.structure().await.unwrap().outline.nodes;
    let mut ours: Vec<_> =
        nodes.iter().filter(|node| node.interactive).map(|node| format!("{} {}", node.role, node.name)).collect();
    let tree: Value = page.session().unwrap().call("Accessibility.getFullAXTree".into(), &json!({})).await.unwrap();
    let describe = |node: &Value| {
        Some((node["role"]["value"].as_str()?.to_owned(), node["name"]["value"].as_str()?.trim().to_owned()))
    };
    let roles = "button link textbox searchbox spinbutton checkbox radio slider combobox tab switch menuitem";
    let theirs = tree["nodes"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(describe)
        .filter(|(role, _)| roles.split(' ').any(|control| control == role));
    let mut theirs: Vec<_> = theirs.map(|(role, name)| format!("{role} {name}")).collect();
    ours.sort();
    theirs.sort();
    assert_eq!((ours.len(), &ours), (30, &theirs));
}
