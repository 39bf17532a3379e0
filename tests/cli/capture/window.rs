//! `record` in a real window, on an X server of the test's own, with a real pointer and keyboard.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use super::person::PASSWORD;
use crate::support::process::eventually;
use crate::support::{Lab, Site, steps, unzip};

/// Ends its process on drop.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.0.try_wait() {
            // Unlike a kill, this lets an X server remove its socket.
            let _ = Command::new("kill").arg(self.0.id().to_string()).status();
        }
        let _ = self.0.wait();
    }
}

const FORM: &str = "<style>input, select, label { position: absolute; left: 0; width: 400px; height: 60px }</style>
    <form action=/in method=post><input name=user aria-label=User style='top: 0'>
    <input name=pw type=password aria-label=Password style='top: 70px'>
    <select name=role aria-label=Role style='top: 140px'><option>Guest<option>Auditor</select>
    <label style='top: 210px'><input name=keep type=checkbox style='position: static; width: 20px'>Remember me</label>
    <button hidden></button></form><script>
    onmousemove = e => fetch(`/pointer?${e.clientX},${e.clientY}`);
    onsubmit = e => fetch(`/sent?${[...new FormData(e.target)].map(([name, value]) => name === 'pw' ? value.length : value)}`, { keepalive: true });
    onchange = e => fetch(`/changed?${e.target.name}`)</script>";

#[test]
fn a_person_in_a_real_window_is_recorded_until_they_close_it() {
    let mut server = Command::new("Xvfb");
    server.args(["-displayfd", "1", "-screen", "0", "1400x1000x24", "-nolisten", "tcp", "-noreset"]);
    let mut server = Running(server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("Xvfb is installed"));
    let display = format!(":{}", BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap());
    let xdotool = |words: &[&str]| {
        assert!(Command::new("xdotool").env("DISPLAY", &display).args(words).status().unwrap().success());
    };
    let (lab, site) = (Lab::new().with("REENACT_SECRET_PASSWORD", PASSWORD), Site::new());
    site.page("/in", "<title>Signed in</title><script>onload = () => fetch('/shown?in')</script>");
    site.page("/report", "<title>Report</title><script>onload = () => fetch('/shown?report')</script>");
    let count = |request: &str| site.requests().iter().filter(|seen| *seen == request).count();
    let wait_for = |request: &str| eventually(request, || count(request) > 0);

    let mut record = lab.command(&["record", &site.page("/", FORM), "--output", "window.zip"]);
    record.env("DISPLAY", &display).env_remove("WAYLAND_DISPLAY").stdout(Stdio::null()).stderr(Stdio::piped());
    let mut record = Running(record.spawn().unwrap());
    let mut said = BufReader::new(record.0.stderr.take().unwrap()).lines();
    assert!(said.any(|line| line.unwrap().contains("Close the browser's window")));

    // The page says where a point of the screen lies in it.
    let pointer = || site.requests().iter().find_map(|seen| Some(seen.strip_prefix("GET /pointer?")?.to_owned()));
    eventually("the page saw the pointer", || {
        xdotool(&["mousemove", "301", "500", "mousemove", "300", "500"]);
        pointer().is_some()
    });
    let top = 500 - pointer().unwrap().split_once(',').unwrap().1.parse::<i32>().unwrap();
    let click =
        |y: i32| xdotool(&["mousemove", "300", &(top + y).to_string(), "sleep", "0.3", "click", "1", "sleep", "0.3"]);

    click(30);
    xdotool(&["type", "danz"]);
    xdotool(&["key", "BackSpace", "a"]);
    click(170);
    wait_for("GET /changed?user");
    xdotool(&["sleep", "1", "key", "Down", "Return"]);
    wait_for("GET /changed?role");
    click(240);
    click(100);
    xdotool(&["type", PASSWORD]);
    xdotool(&["key", "Return"]);
    wait_for("GET /shown?in");
    xdotool(&["key", "ctrl+l", "sleep", "0.5", "type", &format!("{}\n", site.url("/report"))]);
    wait_for("GET /shown?report");
    xdotool(&["sleep", "1", "key", "ctrl+w"]);
    eventually("the recording was sealed", || record.0.try_wait().unwrap().is_some());
    assert!(record.0.wait().unwrap().success());

    let recorded = steps(&lab.path("window.zip"));
    let told = recorded.iter().map(|step| step["narration"].as_str().unwrap().replace(&site.url(""), ""));
    let expected = [
        "Opened /",
        r#"Typed "dana" into "User""#,
        r#"Chose "Auditor" in "Role""#,
        r#"Checked "Remember me""#,
        r#"Typed the secret "password" into "Password""#,
        r#"Pressed Enter in "Password""#,
        "Opened /report",
    ];
    assert_eq!(told.collect::<Vec<_>>(), expected);
    for step in &recorded[1..] {
        assert!(step["actor"] == "human" && step["files"]["after"].is_string(), "{step}");
    }
    for (name, content) in unzip(&lab.path("window.zip")) {
        assert!(!String::from_utf8_lossy(&content).contains("canary"), "{name}");
    }
    lab.ok(&["replay", "window.zip"]);
    assert_eq!(count(&format!("GET /sent?dana,{},Auditor,on", PASSWORD.len())), 2);
}
