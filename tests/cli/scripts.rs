//! Script sessions: `session new`, and Playwright code with `-e`.

use std::process::Stdio;

use crate::support::{Lab, Site, repository};

const OWN_PAGE: &str = "state.page = context.pages().find(p => p.url() === 'about:blank') ?? await context.newPage()";

/// A machine with sessions 1 and 2.
fn two_sessions() -> Lab {
    let lab = Lab::new().with("REENACT_PLAYWRIGHT", repository("node_modules/playwright-core").to_str().unwrap());
    assert_eq!([lab.text(&["session", "new"]), lab.text(&["session", "new"])], ["1\n", "2\n"]);
    lab
}

#[track_caller]
fn run(lab: &Lab, session: &str, code: &str) -> String {
    lab.text(&["-s", session, "-e", code]).trim_end().into()
}

#[test]
fn state_is_kept_apart_listed_reset_and_deleted() {
    let lab = two_sessions();
    assert_eq!(run(&lab, "1", "state.users = ['Alice', 'Bob']"), "");
    assert_eq!(run(&lab, "2", "console.log(state.users)"), "undefined");
    run(&lab, "1", "state.myPage = page; state.userData = state.users; delete state.users");
    let listed = lab.text(&["session", "list"]);
    assert!(listed.starts_with("ID  State Keys\n--------------\n1   myPage, userData\n2   -\n"), "{listed}");
    lab.ok(&["session", "reset", "1"]);
    assert_eq!(run(&lab, "1", "Object.keys(state)"), "[]");
    lab.ok(&["session", "delete", "1"]);
    for gone in
        [&["-s", "1", "-e", "0"][..], &["-s", "1", "snapshot"], &["-s", "9", "-e", "0"], &["session", "reset", "1"]]
    {
        lab.fails(gone, 2, "no_session");
    }
    assert_eq!(lab.text(&["session", "new"]), "3\n");
}

#[test]
fn pages_and_listeners_last_between_calls_and_tabs_are_shared() {
    let (lab, site) = (two_sessions(), Site::new());
    let url = site.page("/myapp.com", "<title>Example</title>");
    run(&lab, "1", &format!("{OWN_PAGE}\nawait state.page.goto('{url}')\nstate.results = []"));
    assert_eq!(
        run(&lab, "1", "console.log(state.results.length) // 0\nstate.results.push(await state.page.title())"),
        "0"
    );
    run(&lab, "1", "state.page.on('console', (line) => state.results.push(line.text()))");
    let existing = "const pages = context.pages().filter(x => x.url().includes('myapp.com'))
        if (pages.length === 0) throw new Error('No myapp.com page found')
        state.targetPage = pages[0]";
    run(&lab, "2", existing);
    let logs =
        |text: &str| format!("await state.page.evaluate(() => console.log('{text}')); console.log(state.results)");
    assert_eq!(run(&lab, "1", &logs("heard")), "[ 'Example', 'heard' ]");
    run(&lab, "1", "state.page.removeAllListeners()");
    assert_eq!(run(&lab, "1", &logs("unheard")), "[ 'Example', 'heard' ]");

    run(&lab, "2", "await state.targetPage.close()");
    let reopen =
        format!("if (!state.page || state.page.isClosed()) {{\n{OWN_PAGE}\n}}\nawait state.page.goto('{url}')");
    run(&lab, "1", &reopen);
    assert_eq!(run(&lab, "1", "await state.page.title()"), "Example");
}

#[test]
fn two_sessions_never_take_the_same_blank_tab() {
    let (lab, site) = (two_sessions(), Site::new());
    lab.ok(&["daemon", "start"]);
    let racing = ["1", "2"].map(|id| lab.command(&["-s", id, "-e", OWN_PAGE]).spawn().unwrap());
    assert!(racing.into_iter().all(|mut child| child.wait().unwrap().success()));
    lab.ok(&["session", "new"]);
    assert_eq!(["1", "2", "3"].map(|id| run(&lab, id, "context.pages().length")), ["1", "1", "0"]);
    run(&lab, "1", &format!("await state.page.goto('{}')", site.page("/", "")));
    assert_eq!(run(&lab, "2", "state.page.url()"), "about:blank");
    assert_eq!(run(&lab, "3", "context.pages().length"), "1");
}

#[test]
fn each_session_has_its_own_current_page_in_the_browser_that_it_joined() {
    let (lab, site) = (two_sessions(), Site::new());
    let [a, b] = ["a", "b"].map(|name| site.page(&format!("/{name}"), &format!("<title>{name}</title>")));
    run(&lab, "1", &format!("await page.goto('{a}')"));
    lab.ok(&["-s", "2", "navigate", &b]);
    assert_eq!(lab.ok(&["-s", "1", "snapshot"])["title"], "a");
    assert_eq!(lab.ok(&["-s", "1", "eval", "document.title"])["value"], "a");
    assert_eq!(run(&lab, "2", "await page.title()"), "b");
    assert_eq!(lab.ok(&["list-pages"])["pages"].as_array().unwrap().len(), 2);
    lab.ok(&["-s", "shop", "navigate", &a]);
    lab.ok(&["session", "new", "--join", "shop"]);
    assert_eq!(run(&lab, "3", "context.pages().length + await page.title()"), "1a");
}

#[test]
fn code_has_the_documented_globals_and_its_callers_folder_and_environment() {
    let (lab, site) = (two_sessions(), Site::new());
    std::fs::write(lab.path("note.txt"), "here").unwrap();
    let code = format!(
        "await new Promise((done) => setTimeout(done, 1)); clearInterval(setInterval(() => {{}}))
        console.log(require('fs').readFileSync(require('path').join('.', 'note.txt'), 'utf8'), crypto.randomUUID().length,
          await (await fetch(new URL('{}'))).text(), Buffer.from('a').length, new URLSearchParams('b=2').get('b'))",
        site.page("/data.txt", "fetched")
    );
    assert_eq!(run(&lab, "1", &code), "here 36 fetched 1 2");
    assert_eq!(run(&lab.with("LATER", "set"), "1", "process.env.LATER"), "set");
}

#[test]
fn a_popup_is_listed_with_a_warning() {
    let (lab, site) = (two_sessions(), Site::new());
    let popup = site.page("/accounts", "<p data-email onclick=\"document.title = 'chosen'\">me</p>");
    let url = site.page("/", "<button onclick=\"open('/accounts', '', 'popup')\">Login with Google</button>");
    run(&lab, "1", &format!("{OWN_PAGE}; await state.page.goto('{url}')"));
    let code = "await Promise.all([context.waitForEvent('page'), state.page.locator('button:has-text(\"Login with Google\")').click()])
        await state.page.waitForTimeout(1000)
        const pages = context.pages()
        const loginPage = pages[pages.length - 1]
        await loginPage.locator('[data-email]').first().click()
        console.log(await loginPage.title())";
    let warning = format!("[WARNING] New page opened from current page (index 1, initial url: {popup})");
    assert_eq!(run(&lab, "1", code), format!("{warning}\nchosen"));
}

#[test]
fn an_exception_gives_its_line_and_a_script_cannot_close_the_browser() {
    let lab = two_sessions();
    let fails = |code| lab.fails(&["-s", "1", "-e", code], 1, "script_error");
    assert_eq!(fails("state.kept = 1\n\nthrow new Error('no')"), "line 3: Error: no");
    assert!(fails("let a\nlet b = )").starts_with("line 2: SyntaxError"));
    assert!(fails("1\nawait page.click('#absent', { timeout: 1 })").starts_with("line 2: TimeoutError"));
    assert!(fails("await context.close()").contains("cannot close"));
    assert!(fails("await context.browser().close()").contains("cannot close"));
    assert_eq!(run(&lab, "1", "state.kept + await page.evaluate(() => 1)"), "2");
}

#[test]
fn an_endless_loop_times_out_keeps_its_data_and_harms_no_other_session() {
    let (lab, site) = (two_sessions(), Site::new());
    run(&lab, "1", "state.list = [1]; state.tab = page");
    run(&lab, "2", "state.mine = 2");
    let endless = "console.log('begun'); await page.title(); while (true);";
    let mut looping = lab.command(&["-s", "1", "--timeout", "4000", "-e", endless]);
    let looping = looping.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let other = format!("await (await context.newPage()).goto('{}'); console.log(state.mine)", site.page("/", ""));
    assert_eq!(run(&lab, "2", &other), "2");
    let output = looping.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &b"begun\n"[..]));
    assert!(String::from_utf8_lossy(&output.stderr).contains("timed out"));
    assert_eq!(run(&lab, "1", "console.log(state.list, state.tab === page)"), "[ 1 ] true");
}

#[test]
fn a_missing_node_or_playwright_says_how_to_get_it() {
    let lab = two_sessions();
    lab.ok(&["daemon", "start"]);
    let lab = lab.with("PATH", "");
    lab.fails(&["-s", "1", "-e", "0"], 1, "no_node");
    let lab = lab.with("REENACT_PLAYWRIGHT", "");
    assert!(lab.run(&["-s", "1", "-e", "0"]).error("hint").contains("npm install playwright-core@"));
}

#[test]
fn a_pause_holds_a_script_and_does_not_count_against_its_timeouts() {
    let (lab, site) = (two_sessions(), Site::new());
    lab.ok(&["-s", "1", "navigate", &site.page("/", "<button onclick=\"document.title = 'clicked'\">Go</button>")]);
    run(&lab, "1", "await page.title()");
    lab.ok(&["pause"]);
    let mut script =
        lab.command(&["-s", "1", "--timeout", "6000", "-e", "await page.click('button')"]).spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_secs(7));
    assert_eq!(lab.ok(&["snapshot"])["title"], "");
    lab.ok(&["resume"]);
    assert!(script.wait().unwrap().success());
    assert_eq!(lab.ok(&["snapshot"])["title"], "clicked");
}
