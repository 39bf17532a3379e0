//! A session in a browser that was already running.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::support::{Lab, Site, steps};

/// A person's own browser, with a debugging port.
struct Theirs(Child, String);

impl Theirs {
    fn start(lab: &Lab, url: &str) -> Self {
        let mut command = Command::new(reenact_browser::find_browser(false).unwrap());
        command.args(["--headless", "--no-sandbox", "--no-first-run", "--disable-background-networking"]);
        command.arg("--remote-debugging-port=0").arg(format!("--user-data-dir={}", lab.path("theirs").display()));
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command.arg(url).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut said = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
        let socket = said.find_map(|line| Some(line.split_once("listening on ws://")?.1.to_owned())).unwrap();
        std::thread::spawn(move || said.count());
        Self(child, format!("http://{}", socket.split_once('/').unwrap().0))
    }
}

impl Drop for Theirs {
    fn drop(&mut self) {
        // Debian starts the browser through a script, which would leave it behind.
        #[cfg(unix)]
        let _ = Command::new("kill").args(["-KILL", "--", &format!("-{}", self.0.id())]).status();
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn only_tabs_that_it_opened_or_was_told_to_use_are_recorded_and_the_browser_outlives_it() {
    let (lab, site) = (Lab::new(), Site::new());
    let mail = "<title>Mail</title><button onclick=\"document.title = 'Sent'\">Send</button>\
        <script>setInterval(() => fetch('/private-poll'), 50)</script>";
    let theirs = Theirs::start(&lab, &site.page("/mail", mail));
    site.page("/popup", "<title>Popup</title>");
    lab.ok(&["--cdp-url", &theirs.1, "daemon", "start"]);
    let work = site.page("/work", "<a href=/popup target=_blank>Open</a>");
    let bundle = lab.record("own", &[&["navigate", &work], &["click", "a"]]);
    let titles: Vec<_> =
        lab.ok(&["list-pages"])["pages"].as_array().unwrap().iter().map(|tab| tab["title"].clone()).collect();
    assert_eq!((titles.len(), &titles[1]), (2, &"Popup".into()));
    let recorded = serde_json::to_string(&steps(bundle.as_ref())).unwrap();
    assert!(recorded.contains("/popup") && !recorded.contains("private-poll"), "{recorded}");

    lab.fails(&["use-tab", "nothing like it"], 1, "no_page");
    let bundle = lab.record("told", &[&["use-tab", "/mail"], &["click", "button"]]);
    lab.ok(&["daemon", "stop"]);
    assert_eq!(lab.ok(&["--cdp-url", &theirs.1, "use-tab", "/mail"])["title"], "Sent");
    lab.ok(&["replay", &bundle]);
}

#[test]
fn an_address_that_is_no_browser_is_an_error_and_so_is_attaching_a_session_that_has_one() {
    let (lab, site) = (Lab::new(), Site::new());
    assert!(lab.fails(&["--cdp-url", &site.url(""), "snapshot"], 1, "no_browser").contains("cannot attach"));
    lab.ok(&["snapshot"]);
    lab.fails(&["--cdp-url", &site.url(""), "snapshot"], 2, "other_browser");
}
