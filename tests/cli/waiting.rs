//! An action waits for what it started, and for nothing else. No test here sleeps between commands.

use std::time::Duration;

use axum::Router;
use axum::routing::{any, get};

use crate::support::{Lab, Site};

fn on(html: &str) -> (Lab, Site) {
    let slow = async || {
        tokio::time::sleep(Duration::from_millis(400)).await;
        "answer"
    };
    let site = Site::with(Router::new().route("/slow", any(slow)).route("/never", get(std::future::pending::<()>)));
    let lab = Lab::new();
    lab.ok(&["navigate", &site.page("/", html)]);
    (lab, site)
}

#[test]
fn a_debounce_and_the_chain_of_requests_behind_it_are_waited_for() {
    let (lab, _site) = on("<input id=q><script>q.oninput = () => setTimeout(async () => {
        await fetch('/slow'); const text = await (await fetch('/slow', { method: 'POST' })).text()
        setTimeout(() => document.title = text, 100) }, 300)</script>");
    assert_eq!(lab.ok(&["fill", "#q", "x"])["title"], "answer");
}

#[test]
fn a_late_result_is_waited_for_but_not_the_end_of_a_toast() {
    let (lab, _site) = on("<button id=late onclick=\"out.textContent = 'Loading…'; setTimeout(() => document.title = 'done', 1600)\">Late</button>
        <button id=toast onclick=\"out.textContent = 'Saved'; setTimeout(() => out.textContent = '', 4900)\">Toast</button><p id=out></p>");
    assert_eq!(lab.ok(&["click", "#late"])["title"], "done");
    lab.ok(&["click", "#toast"]);
    assert_eq!(lab.eval("out.textContent"), "Saved");
}

#[test]
fn polling_is_background_traffic_however_it_is_written() {
    let (lab, _site) = on("<button id=go onclick=\"fetch('/slow?caused', { method: 'POST' })\">Go</button><script>
        setInterval(() => fetch('/slow?interval', { method: 'POST' }), 150);
        (async () => { for (;;) { await new Promise(r => setTimeout(r, 100)); await (await fetch('/?loop')).text() } })();
        (function poll() { const x = new XMLHttpRequest(); x.onload = () => setTimeout(poll, 80); x.open('GET', '/?xhr'); x.send() })();
        fetch('/never')</script>");
    let bundle = lab.record("polling", &[&["click", "#go"], &["wait-for", "--condition", "network_idle"]]);
    let steps = crate::support::steps(bundle.as_ref());
    let requests = steps[1]["effects"]["requests"].as_array().unwrap();
    let caused: Vec<_> = requests.iter().filter(|request| request["background"] != true).collect();
    assert!(requests.len() > 1 && caused.len() == 1, "{requests:?}");
    assert_eq!(caused[0]["status"], 200);
}

#[test]
fn a_moving_target_is_clicked_once_it_is_still() {
    let (lab, _site) = on(
        "<button id=b onclick=\"document.title = Math.round(this.getBoundingClientRect().x)\" style='position: absolute; left: 0'>B</button>",
    );
    lab.eval("void b.animate({ left: '600px' }, { duration: 1500, fill: 'forwards' })");
    assert_eq!(lab.ok(&["click", "#b"])["title"], "600");
}

#[test]
fn a_redirect_by_script_is_followed() {
    let (lab, site) = on("<a id=go href=/hop>Go</a>");
    site.page("/hop", "<script>setTimeout(() => location = '/end', 150)</script>");
    site.page("/end", "<script>fetch('/slow').then(r => r.text()).then(text => document.title = text)</script>");
    assert_eq!(lab.ok(&["click", "#go"])["title"], "answer");
}

#[test]
fn checks_wait_and_say_what_they_found_instead() {
    let (lab, _site) = on("<p id=p>Pending</p><input id=a value=1>");
    lab.eval("void setInterval(() => p.textContent = 'Saved', 700)");
    lab.ok(&["wait-for", "--condition", "text_visible", "--value", "Saved"]);
    lab.ok(&["wait-for", "--condition", "selector_hidden", "--value", ".spinner"]);
    let checks = r##"[{"kind": "value_equals", "selector": "#a", "value": "2"}]"##;
    assert!(
        lab.fails(&["--timeout", "1500", "assert", "--checks", checks], 1, "assertion_failed")
            .contains("it holds \"1\"")
    );
    lab.fails(&["assert", "--checks", r#"[{"kind": "looks_nice"}]"#], 2, "bad_checks");
    lab.fails(&["wait-for", "--condition", "url_contains"], 2, "usage");
}

#[test]
fn the_session_and_its_recording_outlive_an_unreachable_hung_or_crashed_page() {
    let (lab, site) = on("<button id=hang onclick='for (;;);'>Hang</button>");
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let bundle = lab.record_with("trouble", || {
        assert!(lab.fails(&["--timeout", "4000", "click", "#hang"], 1, "timeout").contains("hung"));
        assert_eq!(lab.eval("1 + 1"), 2);
        assert!(
            lab.fails(&["--timeout", "3000", "navigate", &site.url("/never")], 1, "timeout").contains("did not answer")
        );
        assert!(
            lab.fails(&["navigate", &format!("http://{closed}/")], 1, "unreachable").contains("ERR_CONNECTION_REFUSED")
        );
        assert_eq!(lab.run(&["navigate", "chrome://crash"]).code, 1);
        lab.ok(&["navigate", &site.url("/")]);
        lab.find("Hang");
    });
    let outcomes: Vec<_> = crate::support::steps(bundle.as_ref()).iter().map(|step| step["outcome"].clone()).collect();
    assert_eq!(outcomes, ["ok", "failed", "ok", "failed", "failed", "failed", "ok"]);
}

#[test]
fn a_missing_browser_is_named_with_what_to_install() {
    for browser in ["/nowhere/chromium", "false"] {
        let outcome = Lab::new().with("REENACT_BROWSER", browser).run(&["navigate", "about:blank"]);
        assert!(
            outcome.code == 1
                && outcome.error("message").contains(browser)
                && outcome.error("hint").contains("Install")
        );
    }
}

#[test]
fn a_download_link_is_waited_for_however_slow_its_server() {
    let late = async || {
        tokio::time::sleep(Duration::from_millis(1500)).await;
        "a,b"
    };
    let routes = Router::new().route("/report.csv", get(late));
    let (lab, site) = (Lab::new(), Site::with(routes));
    let page = "<a href=/report.csv download>Link</a> <button onclick=\"Object.assign(document.createElement('a'),
        { href: window.URL.createObjectURL(new Blob(['a,b'])), download: 'made.csv' }).click()\">Script</button>";
    lab.ok(&["navigate", &site.page("/", page)]);
    for target in ["a", "button"] {
        let path = lab.ok(&["click", target])["downloads"][0].as_str().map(String::from).expect(target);
        assert_eq!(std::fs::read_to_string(path).unwrap(), "a,b");
    }
}

#[test]
fn a_page_that_needs_frames_gets_them_between_actions() {
    let page = "<input autofocus aria-label=First onkeydown='document.title = `key`'><div style='height: 3000px'></div>
        <p id=end>End</p><script>new IntersectionObserver(([{ isIntersecting }]) => isIntersecting &&
            end.insertAdjacentHTML('afterend', `<button onclick='document.title = 2'>More</button>`)).observe(end)</script>";
    let (lab, site) = (Lab::new(), Site::new());
    lab.ok(&["navigate", &site.page("/", page)]);
    assert_eq!(lab.ok(&["press", "x"])["narration"], r#"Pressed x in "First""#);
    lab.ok(&["hover", "#end"]);
    assert_eq!(lab.ok(&["click", "text=More"])["title"], "2");
}

#[test]
fn pictures_keep_coming_through_many_loads_of_a_page_that_animates() {
    let page =
        "<style>a { display: block; animation: fade 1s infinite } @keyframes fade { to { opacity: 0.5 } }</style>
        <script>for (const began = Date.now(); Date.now() - began < 30; );</script>
        <img src=/pages/none.png><a href=?next onclick='search += Math.random()'>Next</a>";
    let (lab, site) = (Lab::new(), Site::new());
    let bundle = lab.record_with("loads", || {
        lab.ok(&["navigate", &site.page("/", page)]);
        lab.ok(&[&["batch"], &["click a"; 30][..]].concat());
    });
    let steps = crate::support::steps(bundle.as_ref());
    assert_eq!(steps.iter().filter(|step| step["files"]["after"].is_string()).count(), 31);
}
