//! Real Playwright and Puppeteer on the CDP endpoint.

use std::io::{BufRead, BufReader, Write};

use crate::support::{Django, Lab, Site, steps, unzip};

const COUNTER: &str = "<title>0</title><button onclick='document.title++'>Add</button>";

#[test]
fn several_clients_and_the_command_line_share_one_browser() {
    let (lab, site) = (Lab::new(), Site::new());
    lab.ok(&["navigate", &site.page("/", COUNTER)]);
    lab.node(
        &[&site.url("/")],
        r"const [one, two, three] = await Promise.all([playwright(), playwright(), puppeteer()]);
        for (const { page } of [one, two, three]) await page.click('button');
        const apart = await one.browser.newContext();
        const tabs = await Promise.all([apart.newPage(), two.context.newPage(), three.browser.newPage()]);
        await Promise.all(tabs.map(async (tab) => {
          await tab.goto(args[0]);
          await tab.click('button');
          assert.equal(await tab.title(), '1');
          await tab.close();
        }));",
    );
    assert_eq!(lab.ok(&["click", "button"])["title"], "4");
}

#[test]
fn a_client_cannot_close_the_browser_and_leaves_the_viewport_as_reenact_knows_it() {
    let (lab, site) = (Lab::new(), Site::new());
    lab.ok(&["navigate", &site.page("/", COUNTER)]);
    let browser = lab.ok(&["daemon", "health"])["browser_pid"].clone();
    lab.node(
        &[],
        r"const first = await playwright();
        const session = await first.browser.newBrowserCDPSession();
        await assert.rejects(session.send('Browser.crash'), /shared/);
        await first.context.close();
        await (await puppeteer()).browser.close();",
    );
    assert_eq!(lab.ok(&["daemon", "health"])["browser_pid"], browser);
    lab.ok(&["wait-for", "--condition", "expression", "--value", "innerWidth == 800"]);
    lab.ok(&["screenshot", "--output", "shot.png"]);
    assert_eq!(image::image_dimensions(lab.path("shot.png")).unwrap(), (800, 600));
}

#[test]
fn the_endpoint_wants_its_token_its_own_host_and_no_web_page() {
    let lab = Lab::new();
    let url = lab.text(&["cdp-url"]);
    let (host, path) = url.trim().strip_prefix("ws://").unwrap().split_once('/').unwrap();
    assert!(host.starts_with("127.0.0.1:"));
    let status = |path: &str, headers: &str| {
        let mut stream = std::net::TcpStream::connect(host).unwrap();
        let upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
            Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==";
        write!(stream, "GET /{path} HTTP/1.1\r\n{headers}\r\n{upgrade}\r\n\r\n").unwrap();
        BufReader::new(stream).lines().next().unwrap().unwrap().split(' ').nth(1).unwrap().to_owned()
    };
    let ours = format!("Host: {host}");
    assert_eq!(status(path, &ours), "101");
    for wrong in ["", "cdp/", "json/version", &path[..path.len() - 1], &format!("{path}0")] {
        assert_eq!(status(wrong, &ours), "403", "{wrong}");
    }
    assert_eq!(status(path, "Host: rebound.test"), "403");
    assert_eq!(status(path, &format!("{ours}\r\nOrigin: http://page.test")), "403");
    assert_eq!(status(path, &format!("{ours}\r\nOrigin: null")), "403");
}

#[test]
fn pause_step_abort_and_takeover_hold_a_client() {
    let (lab, site) = (Lab::new(), Site::new());
    lab.ok(&["navigate", &site.page("/", &format!("{COUNTER}<input>"))]);
    lab.node(
        &[],
        r"const { page } = await playwright();
        await reenact('pause');
        for (const act of [() => page.click('button'), () => page.fill('input', 'text')]) {
          const action = act();
          assert(await isHeld(action));
          await reenact('step');
          await action;
        }
        await reenact('abort');
        await assert.rejects(page.mouse.click(20, 20), /aborted/);
        await reenact('resume');
        await reenact('takeover');
        const click = page.click('button');
        assert(await isHeld(click));
        assert.equal((await reenact('snapshot')).title, '1');
        await reenact('release-control');
        await click;
        assert.equal(await page.title(), '2');",
    );
}

#[test]
fn an_idle_client_takes_neither_the_dialogs_nor_the_downloads_of_others() {
    let (lab, site) = (Lab::new(), Site::new());
    site.page("/list.csv", "a,b");
    let page = "<button onclick='document.title = confirm(1)'>Ask</button><a href=/list.csv download>Get</a>";
    lab.ok(&["navigate", &site.page("/", page)]);
    lab.node(
        &[],
        r"const { readFileSync } = await import('node:fs');
        const [idle, { page }] = [await playwright(), await playwright()];
        assert.equal((await reenact('click', 'button')).dialog.kind, 'confirm');
        assert.equal((await reenact('dialog', 'accept')).title, 'true');
        await page.evaluate(() => (document.title = ''));
        page.on('dialog', (dialog) => setTimeout(() => dialog.accept(), 300));
        await page.click('button');
        assert.equal(await idle.page.title(), 'true');
        const got = await reenact('click', 'a');
        assert.equal(got.downloads && readFileSync(got.downloads[0], 'utf8'), 'a,b', JSON.stringify(got));
        const [download] = await Promise.all([page.waitForEvent('download'), page.click('a')]);
        assert.equal(readFileSync(await download.path(), 'utf8'), 'a,b');",
    );
}

#[test]
fn a_password_from_before_the_recording_stays_hidden() {
    let page = "<input type=password id=a><input type=password id=b>
        <button onclick='document.body.append(`${a.value} and ${b.value}`)'>Show</button>";
    let (lab, site) = (Lab::new(), Site::new());
    lab.ok(&["navigate", &site.page("/", page)]);
    lab.node(
        &[],
        r"const [one, two] = [await playwright(), await puppeteer()];
        await one.page.fill('#a', 'Quince-7731');
        await one.page.title();
        await two.page.type('#b', 'Medlar-2209');
        await two.page.click('button');",
    );
    assert!(lab.text(&["snapshot"]).contains("[hidden] and [hidden]"));
}

#[test]
fn a_clients_own_scripts_are_noted_and_its_librarys_are_not() {
    let (lab, site) = (Lab::new(), Site::new());
    lab.ok(&["navigate", &site.page("/", &format!("{COUNTER}<input><select><option>a<option>b</select>"))]);
    lab.node(
        &[],
        r"const [one, two] = [(await playwright()).page, (await puppeteer()).page];
        await one.fill('input', 'x');
        await one.selectOption('select', 'b');
        await one.locator('input').inputValue();
        await (await one.$('button')).click();
        await one.evaluate(() => (window.first = 'never-typed'));
        await two.waitForSelector('button');
        await two.type('input', 'y');
        await two.select('select', 'a');
        await two.locator('button').click();
        await Promise.all([one.title(), two.title(), one.content(), two.content()]);
        await two.evaluate(() => (window.second = 2));",
    );
    let notes: Vec<_> = lab.narrations().into_iter().filter(|line| line.starts_with("Ran a script")).collect();
    let expected = ["() => (window.first = \"…\")", "() => (window.second = 2)"];
    assert_eq!(notes, expected.map(|code| format!("Ran a script in the page: {code}")));
}

/// Records a client's review of one site, and replays it on another.
fn review_access_with(client: &str) {
    let lab = Lab::new().with("REENACT_SECRET_PASSWORD", Django::PASSWORD);
    let [django, fresh] = [(); 2].map(|()| Django::start("5.2", &["bob"]));
    let bundle = lab.record_with("review", || drop(lab.node(&[&django.url("/admin/"), Django::PASSWORD], client)));
    let mut recorded = steps(bundle.as_ref());
    recorded.retain(|step| step["action"]["kind"] != "set_viewport");
    let kinds: Vec<_> =
        recorded.iter().map(|step| step["action"]["kind"].as_str().unwrap().replace("type", "fill")).collect();
    assert_eq!(kinds, ["navigate", "fill", "fill", "click", "click", "click", "check", "click"]);
    for step in &recorded[1..] {
        assert!(
            step["actor"] == "agent" && step["files"]["before"].is_string() && step["files"]["after"].is_string(),
            "{step}"
        );
    }
    for (name, content) in unzip(bundle.as_ref()) {
        assert!(!String::from_utf8_lossy(&content).contains(Django::PASSWORD), "{name}");
    }
    lab.ok(&["verify", &bundle]);
    lab.ok(&["replay", &bundle, "--base-url", &fresh.url("")]);
    assert_eq!([&django.staff()["bob"], &fresh.staff()["bob"]], [false, false]);
}

#[test]
fn playwright_does_the_access_review_and_its_bundle_verifies_and_replays() {
    review_access_with(
        r"const { page } = await playwright();
        await page.goto(args[0]);
        await page.getByLabel('Username').fill('admin');
        await page.getByLabel('Password').fill(args[1]);
        await page.getByRole('button', { name: 'Log in' }).click();
        await page.getByRole('link', { name: 'Users', exact: true }).click();
        await page.getByRole('link', { name: 'bob', exact: true }).click();
        await page.getByLabel('Staff status').uncheck();
        await page.getByRole('button', { name: 'Save', exact: true }).click();
        await page.getByText('changed successfully').waitFor();",
    );
}

#[test]
fn puppeteer_does_the_access_review_and_its_bundle_verifies_and_replays() {
    review_access_with(
        r"const { page } = await puppeteer();
        const follow = (selector) => Promise.all([page.waitForNavigation(), page.click(selector)]);
        await page.goto(args[0]);
        await page.type('#id_username', 'admin');
        await page.type('#id_password', args[1]);
        for (const selector of ['[type=submit]', '.model-user th a', '#result_list a::-p-text(bob)']) await follow(selector);
        await page.click('#id_is_staff');
        await follow('[name=_save]');",
    );
}

#[test]
fn a_clients_choices_files_dialogs_and_history_are_steps_that_replay() {
    let form = "<select aria-label=Size><option>Small<option>Large</select><input type=file aria-label=Receipt>\
        <button onclick=\"document.querySelector('[type=file]').files[0].text().then((text) => fetch(`/sent?\
        ${document.querySelector('select').value}-${text}-${prompt('Name')}`)).then(() => location = '/done')\">Send</button>";
    let clients = [
        ("playwright", "await page.selectOption('select', 'Large'); await page.setInputFiles('input', file);"),
        ("puppeteer", "await page.select('select', 'Large'); await (await page.$('input')).uploadFile(file);"),
    ];
    for (client, fill_in) in clients {
        let (lab, site) = (Lab::new(), Site::new());
        std::fs::write(lab.path("receipt.txt"), "paid").unwrap();
        site.page("/done", "Done");
        site.page("/sent", "");
        let code = format!(
            "const [{{ page }}, file] = [await {client}(), `${{folder}}/receipt.txt`];
            await page.goto(args[0]);
            {fill_in}
            page.on('dialog', (dialog) => dialog.accept('Ann'));
            await Promise.all([page.waitForNavigation(), page.click('button')]);
            await page.reload();
            await page.goBack();"
        );
        let bundle = lab.record_with("form", || drop(lab.node(&[&site.page("/", form)], &code)));
        let kinds = steps(bundle.as_ref()).into_iter().map(|step| step["action"]["kind"].as_str().unwrap().to_owned());
        let kinds: Vec<_> = kinds.filter(|kind| kind != "set_viewport").collect();
        assert_eq!(kinds, ["navigate", "select", "upload", "click", "dialog", "reload", "back"], "{client}");
        lab.ok(&["replay", &bundle]);
        assert_eq!(site.requests().iter().filter(|sent| *sent == "GET /sent?Large-paid-Ann").count(), 2, "{client}");
    }
}

#[test]
fn tabs_that_all_animate_at_once_share_the_browser() {
    let (lab, site) = (Lab::new(), Site::new());
    let page = "<a href=/ target=_blank>More</a><script>
        requestAnimationFrame(function draw() { document.body.append('.'); requestAnimationFrame(draw) })</script>";
    lab.ok(&["navigate", &site.page("/", page)]);
    let browser = lab.ok(&["daemon", "health"])["browser_pid"].clone();
    (0..3).for_each(|_| drop(lab.ok(&["click", "a"])));
    lab.node(
        &[],
        r"const { context } = await playwright();
        const animate = () => new Promise((done) => setInterval(() => document.body.innerText.length > 200 && done(), 20));
        await Promise.all(context.pages().map((tab) => tab.evaluate(animate).then(() => tab.screenshot())));",
    );
    assert_eq!(lab.ok(&["daemon", "health"])["browser_pid"], browser);
}

#[test]
fn a_clients_frames_show_the_page_just_before_each_click() {
    // The page changes late, at times while the client is already aiming at it.
    let page = "<body style='background: #000'><script>n = 0; before = [];
        paint = () => document.body.style.background = `rgb(${n += 12}, 0, 0)`</script>
        <div style='height: 900px'></div><button onclick='before.push(n); disabled = true;
            setTimeout(() => (paint(), disabled = false), before.length % 4 * 15)'>Next</button>";
    let (lab, site) = (Lab::new(), Site::new());
    lab.ok(&["navigate", &site.page("/", page)]);
    let clicks = "const { page } = await playwright(); for (let n = 0; n < 12; n++) await page.click('button');";
    let bundle = lab.record_with("clicks", || drop(lab.node(&[], clicks)));
    let (steps, reds) = (steps(bundle.as_ref()), lab.eval("before"));
    assert_eq!(steps.len(), 13);
    for (step, red) in steps[1..].iter().zip(reds.as_array().unwrap()) {
        let picture = crate::recording::frame(&bundle, step, "before");
        assert!(u64::from(picture.get_pixel(900, 100)[0]).abs_diff(red.as_u64().unwrap()) <= 4, "{step}");
        let point = |axis: &str| step["target"]["point"][axis].as_f64().unwrap() as u32;
        assert!(picture.get_pixel(point("x") - 17, point("y"))[1] > 100, "the frame is from after scrolling");
    }
}
