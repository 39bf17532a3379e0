//! Each way of acting gives one step, which replays.

use serde_json::json;

use super::person::Person;
use crate::support::{Site, repository};

#[test]
fn a_double_click_is_one_step_and_selecting_text_is_none() {
    let person = Person::on(
        "<p><span id=from>Some words</span> to <span id=to>select</span></p>
         <p><span id=note ondblclick=\"document.title = 'PASS'\">Rename</span></p>",
    );
    person.drag("#from", "#to");
    person.clicks("#note", 2);
    person.passed_by(&[r#"Double-clicked "Rename""#]);
}

#[test]
fn enter_that_submits_is_one_step_and_has_the_requests() {
    let site = Site::new();
    site.page(
        "/",
        "<form action=/found><input name=q aria-label=Query><input name=r aria-label=Region><button>Go</button>",
    );
    site.page("/found", "<script>document.title = location.search === '?q=abc&r=eu' ? 'PASS' : 'WRONG'</script>");
    let person = Person::at(site, "/");
    person.click("[name=q]");
    person.types("ac");
    person.press("ArrowLeft");
    person.types("b");
    person.press("Tab");
    person.types("eu");
    person.press("Enter");
    let steps = person.passed_by(&[
        r#"Typed "abc" into "Query""#,
        r#"Pressed Tab in "Query""#,
        r#"Typed "eu" into "Region""#,
        r#"Pressed Enter in "Region""#,
    ]);
    assert!(steps[2]["effects"]["navigations"].is_null() && steps[2]["url_after"] == person.site.url("/"));
    assert_eq!(steps[3]["effects"]["navigations"][0]["status"], 200);
}

#[test]
fn enter_breaks_a_line_unless_the_page_takes_it() {
    let person = Person::on(
        "<textarea id=notes aria-label=Notes></textarea><textarea id=chat aria-label=Chat></textarea><script>
         chat.onkeydown = e => { if (e.key !== 'Enter') return; e.preventDefault();
           if (notes.value + chat.value === 'a\\nbhi') document.title = 'PASS'; chat.value = '' }</script>",
    );
    person.fill("#notes", "a\nb");
    person.fill("#chat", "hi");
    person.press("Enter");
    person.sees("document.title === 'PASS'");
    let steps = person.did(&[r#"Typed "a b" into "Notes""#, r#"Typed "hi" into "Chat""#, r#"Pressed Enter in "Chat""#]);
    assert_eq!(steps[0]["action"]["value"], "a\nb");
    person.replays_to("document.title === 'PASS'");
}

#[test]
fn sliders_dates_and_radio_buttons_give_their_values() {
    let person = Person::on(
        "<form oninput=\"if (volume.value == 100 && day.value == '2027-03-04' && post.checked) document.title = 'PASS'\">
         <input id=volume type=range aria-label=Volume> <span id=end>loud</span>
         <input id=day type=date aria-label=Day> <label id=way><input id=post type=radio name=way> By post</label>",
    );
    person.drag("#volume", "#end");
    person.press("Tab");
    person.types("03042027");
    person.click("#way");
    person.passed_by(&[
        r#"Typed "100" into "Volume""#,
        r#"Pressed Tab in "Volume""#,
        r#"Typed "2027-03-04" into "Day""#,
        r#"Checked "By post""#,
    ]);
}

#[test]
fn a_drag_by_pointer_events_lands_on_what_is_under_the_dragged_thing() {
    let person = Person::on(
        "<div id=card style='position: absolute; left: 10px; top: 10px; padding: 20px; user-select: none'>Card</div>
         <div id=bin style='margin: 200px; width: 200px; height: 100px'>Archive</div><script>
         card.onpointerdown = e => card.setPointerCapture(e.pointerId);
         card.onpointermove = e => { if (e.buttons) Object.assign(card.style, { left: e.x - 30 + 'px', top: e.y - 30 + 'px' }) };
         card.onpointerup = e => { if (document.elementsFromPoint(e.x, e.y).includes(bin)) document.title = 'PASS' }</script>",
    );
    person.drag("#card", "#bin");
    person.passed_by(&[r#"Dragged "Card" to "Archive""#]);
}

#[test]
fn only_the_hover_that_opened_the_menu_is_a_step() {
    let person = Person::on(
        "<button id=help>Help</button> <button id=file>File</button><script>
         for (const owner of [help, file]) owner.onmouseenter = () => setTimeout(() => {
           document.querySelector('div')?.remove();
           document.body.insertAdjacentHTML('beforeend', `<div style='position: absolute; top: 32px'>
             <button id=${owner.id}-item onclick='document.title = \"PASS\"'>Open ${owner.id}</button></div>`) }, 50)</script>",
    );
    person.hover("#help");
    person.place("#help-item");
    person.hover("#file");
    person.click("#file-item");
    person.passed_by(&[r#"Hovered over "File""#, r#"Clicked "Open file""#]);
}

#[test]
fn a_scroll_is_a_step_only_when_the_page_answers_it() {
    let person = Person::on(
        "<div style='height: 600px'></div><button id=more>More</button><div style='height: 2000px'></div><script>
         onscroll = () => { if (scrollY > 1500 && !window.last) document.body.insertAdjacentHTML('beforeend',
           `<button id=last style='height: 60px' onclick='document.title = \"PASS\"'>Last</button>`) }</script>",
    );
    person.wheel(300.0);
    person.sees("scrollY === 300");
    person.click("#more");
    person.wheel(1500.0);
    person.sees("'last' in window");
    person.eval("last.scrollIntoView()");
    person.click("#last");
    person.sees("document.title === 'PASS'");
    let steps = person.did(&[r#"Clicked "More""#, "Scrolled the page to 0, 1800", r#"Clicked "Last""#]);
    assert_eq!(steps[1]["action"]["y"], 1800.0);
    person.replays_to("document.title === 'PASS'");
}

#[test]
fn the_address_bar_and_the_history_buttons_are_steps_but_a_pages_own_moves_are_not() {
    let site = Site::new();
    site.page("/", "<title>one</title><button onclick='history.forward()'>Onward</button>");
    site.page("/hop", "<script>location.replace('/two')</script>");
    site.page("/two", "<title>two</title>");
    let person = Person::at(site, "/");
    let arrive = |title: &str| {
        person.sees(&format!("document.title === '{title}' && !window.stale"));
        person.eval("window.stale = true");
    };
    let travel = |by: i64| {
        let history = person.send("Page.getNavigationHistory", json!({}));
        let entry = &history["entries"][usize::try_from(history["currentIndex"].as_i64().unwrap() + by).unwrap()];
        person.send("Page.navigateToHistoryEntry", json!({ "entryId": entry["id"] }));
    };
    person.send("Page.navigate", json!({ "url": person.site.url("/hop") }));
    arrive("two");
    person.send("Page.reload", json!({}));
    arrive("two");
    travel(-1);
    arrive("one");
    travel(1);
    arrive("two");
    travel(-1);
    person.click("button");
    arrive("two");
    let steps = person.did(&[
        "Opened /hop",
        "Reloaded the page",
        "Went back",
        "Went forward",
        "Went back",
        r#"Clicked "Onward""#,
    ]);
    assert_eq!(steps[0]["effects"]["requests"][0]["url"], person.site.url("/hop"));
    assert!(steps[0]["effects"]["requests"][0]["background"].is_null());
    person.replays_to("document.title === 'two'");
}

#[test]
fn going_to_another_tab_and_closing_one_are_steps() {
    let site = Site::new();
    site.page("/", "<a href=/terms target=_blank>Terms</a> <button onclick=\"document.title = 'PASS'\">Agree</button>");
    site.page("/terms", "<h1>Small print</h1>");
    let person = Person::at(site, "/");
    person.click("a");
    let (terms, _) = person.place("h1");
    person.click("button");
    person.runtime.block_on(person.executor.flush());
    // Sooner, and it could be the page that closed it.
    std::thread::sleep(std::time::Duration::from_secs(1));
    person.runtime.block_on(terms.close()).unwrap();
    person.passed_by(&[r#"Clicked "Terms""#, "Switched to tab 1", r#"Clicked "Agree""#, "Closed tab 2"]);
}

#[test]
fn a_prompt_keeps_its_answer() {
    let person = Person::on("<button onclick=\"document.title = prompt('Verdict?')\">Judge</button>");
    person.click("button");
    person.answer(true, "PASS");
    person.passed_by(&[r#"Clicked "Judge""#, r#"Answered the dialog with "PASS""#]);
}

#[test]
fn files_for_an_input_outside_the_document_are_kept() {
    let person = Person::on(
        "<button onclick=\"window.input = Object.assign(document.createElement('input'), { type: 'file' });
           input.onchange = async () => { if ((await input.files[0].text()).includes('lamps')) document.title = 'PASS' };
           input.click()\">Import</button>",
    );
    person.click("button");
    person.until("the input", || (person.eval("'input' in window") == true).then_some(()));
    person.choose_file("input", &repository("fixtures/cases/upload-hidden-input/receipt.txt"));
    person.passed_by(&[r#"Uploaded "receipt.txt" through "Import""#]);
}

#[test]
fn text_that_the_page_takes_out_of_its_field_is_not_lost() {
    let person = Person::on(
        "<input id=tags aria-label=Tags><script>let all = '';
         const take = () => { all += tags.value.trim() + '/'; tags.value = '' };
         tags.onkeydown = e => { if (e.key === ',') { e.preventDefault(); take() } };
         tags.oninput = () => { if (tags.value.endsWith(';')) take() };
         onclick = e => { if (e.target !== tags && all + tags.value === 'red/tan;/blue') document.title = 'PASS' }</script>",
    );
    person.fill("#tags", "red,tan;blue");
    let (page, blank) = (person.page(), reenact_bundle_format::Point { x: 500.0, y: 400.0 });
    ["mousePressed", "mouseReleased"].into_iter().for_each(|phase| person.mouse(&page, phase, blank, 1));
    person.passed_by(&[
        r#"Typed "red" into "Tags""#,
        r#"Pressed , in "Tags""#,
        r#"Typed "tan;" into "Tags""#,
        r#"Typed "blue" into "Tags""#,
        "Clicked the html",
    ]);
}

#[test]
fn a_frame_that_is_added_later_or_written_by_script_is_watched() {
    let site = Site::new();
    site.page("/inner", "<button id=one onclick='parent.done++'>Loaded</button>");
    site.page(
        "/",
        "<body><script>var done = 0;
         const add = (src) => document.body.appendChild(Object.assign(document.createElement('iframe'), { src, title: src }));
         add('/inner').contentWindow.document;
         const written = add('about:blank').contentDocument;
         setTimeout(() => { written.open(); written.write('<button id=two onclick=parent.done++>Written</button>'); written.close() }, 100)
         </script>",
    );
    let person = Person::at(site, "/");
    person.click("#one");
    person.click("#two");
    person.did(&[r#"Clicked "Loaded""#, r#"Clicked "Written""#]);
    person.replays_to("done === 2");
}

#[test]
fn what_a_click_redraws_under_the_pointer_is_no_hover() {
    let person = Person::on(
        "<div id=bar><button id=drop>Drop</button></div><script>drop.onclick = () => setTimeout(() => bar.innerHTML =
           `<button>Undo</button><p style='position: absolute'><button id=next onclick=\"document.title = 'PASS'\">Next</button>`, 30)
         </script>",
    );
    person.click("#drop");
    person.click("#next");
    person.passed_by(&[r#"Clicked "Drop""#, r#"Clicked "Next""#]);
}
