//! Named sessions, their daemons and their settings.

use serde_json::{Value, json};

use crate::support::process::{browsers, eventually, is_alive, signal};
use crate::support::{Lab, Site, steps, unzip};

const IDENTITY: &str =
    "[navigator.userAgent, navigator.language, Intl.DateTimeFormat().resolvedOptions().timeZone, innerWidth]";

fn wait_until_idle(lab: &Lab) {
    lab.ok(&["--idle-shutdown-seconds", "1", "timeline"]);
    eventually("the session stopped", || lab.ok(&["session", "list"])["sessions"][0]["status"] == "stopped");
}

/// Makes the running daemon pass for one of another release.
fn age_the_daemon(lab: &Lab) {
    let path = lab.home().join("sessions/default/daemon.json");
    let mut address: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    address["version"] = "0.0.1".into();
    std::fs::write(path, address.to_string()).unwrap();
}

#[test]
fn sessions_share_nothing_and_stop_one_at_a_time() {
    let (lab, site) = (Lab::new(), Site::new());
    let page = site.page("/", "<h1>Shop</h1><button>One</button><button onclick='document.title = 2'>Two</button>");
    assert_eq!(lab.ok(&["--session", "checkout", "daemon", "health"])["running"], false);
    let started = lab.ok(&["--session", "checkout", "daemon", "start"]);
    for session in ["checkout", "dashboard"] {
        lab.ok(&["--session", session, "navigate", &page]);
        lab.ok(&["--session", session, "snapshot"]);
    }
    assert_eq!(lab.ok(&["--session", "checkout", "click", "@v1:e2"])["title"], "2");
    lab.ok(&["-s", "checkout", "eval", "document.cookie = 'a=1'; localStorage.a = 1"]);
    assert_eq!(lab.ok(&["-s", "dashboard", "eval", "document.cookie + localStorage.length"])["value"], "0");
    assert_eq!(lab.ok(&["-s", "dashboard", "timeline"])["entries"].as_array().unwrap().len(), 2);
    assert_eq!(lab.ok(&["--session", "checkout", "daemon", "health"])["pid"], started["pid"]);
    lab.ok(&["--session", "checkout", "daemon", "stop"]);
    assert!(!is_alive(&started["browser_pid"]));
    eventually("the daemon was reaped", || !is_alive(&started["pid"]));
    let listed = json!([{ "name": "checkout", "status": "stopped" }, { "name": "dashboard", "status": "running" }]);
    assert_eq!(lab.ok(&["session", "list"])["sessions"], listed);
}

#[test]
fn a_name_cannot_leave_its_folder_and_a_long_home_works() {
    let lab = Lab::new();
    for name in ["../up", "a/b", "..", ".hidden", "a\\b", "dot.", &"x".repeat(65)] {
        lab.fails(&["--session", name, "daemon", "start"], 2, "bad_session_name");
    }
    let home = lab.path(&"long/".repeat(40));
    let lab = lab.with("REENACT_HOME", home.to_str().unwrap());
    let value = lab.run(&["eval", "1 + 1"]).json;
    lab.ok(&["daemon", "stop"]);
    assert_eq!(value["value"], 2);
}

#[test]
fn the_identity_outlives_the_daemon_and_cannot_change_under_a_running_browser() {
    let (lab, site) = (Lab::new(), Site::new());
    let page = site.page("/", "<p>Hello");
    let settings =
        ["--user-agent", "Probe/1", "--locale", "de-DE", "--time-zone", "Asia/Tokyo", "--viewport", "900x500"];
    lab.ok(&[&settings[..], &["navigate", &page]].concat());
    lab.ok(&["set-viewport", "800", "600"]);
    lab.ok(&[&settings[..], &["snapshot"]].concat());
    for setting in [&["--locale", "fr"][..], &["--headed"], &["--browser", "/bin/other"], &["--viewport", "500x500"]] {
        assert!(lab.fails(&[setting, &["snapshot"]].concat(), 2, "setting_conflict").contains(setting[0]));
    }
    lab.ok(&["daemon", "stop"]);
    let bundle = lab.record("kept", &[&["navigate", &page]]);
    assert_eq!(lab.eval(IDENTITY), json!(["Probe/1", "de-DE", "Asia/Tokyo", 800]));
    let manifest: Value = serde_json::from_slice(&unzip(bundle.as_ref())["manifest.json"]).unwrap();
    assert_eq!(
        (&manifest["browser"]["time_zone"], &manifest["viewport"]["width"]),
        (&json!("Asia/Tokyo"), &json!(800))
    );
    lab.fails(&["--time-zone", "Mars/Olympus", "snapshot"], 2, "bad_setting");
    lab.fails(&["--locale", "de_DE.UTF-8", "snapshot"], 2, "bad_setting");
}

#[test]
fn settings_come_from_flags_then_the_environment_then_the_files() {
    let lab = Lab::new().with("REENACT_LOCALE", "fr").with("REENACT_USER_AGENT", "Environment/1");
    std::fs::create_dir(lab.home()).unwrap();
    std::fs::write(lab.home().join("reenact.toml"), "time_zone = 'Europe/Oslo'\nviewport = '640x480'\noperator = 'A'")
        .unwrap();
    std::fs::write(lab.path("reenact.toml"), "locale = 'nl'\ntime_zone = 'Asia/Tokyo'\nsession = 'shop'").unwrap();
    assert_eq!(
        lab.ok(&["--user-agent", "Flag/1", "eval", IDENTITY])["value"],
        json!(["Flag/1", "fr", "Asia/Tokyo", 640])
    );
    assert_eq!(lab.ok(&["session", "list"])["sessions"][0]["name"], "shop");
    for name in ["browser", "key", "signers", "revoked", "operator", "no_such_setting"] {
        std::fs::write(lab.path("reenact.toml"), format!("timeout = 5\n{name} = './theirs'")).unwrap();
        assert!(lab.fails(&["snapshot"], 2, "bad_config").contains(name));
    }
    std::fs::remove_file(lab.path("reenact.toml")).unwrap();
}

#[test]
fn after_an_idle_shutdown_the_next_command_finds_everything_again() {
    let (lab, site) = (Lab::new(), Site::new());
    let page = site.page("/", "<button>Go</button><script>document.title = sessionStorage.step</script>");
    let elsewhere = page.replace("127.0.0.1", "localhost");
    lab.ok(&["navigate", &page]);
    lab.ok(&["new-page"]);
    lab.ok(&["close-page", "1"]);
    lab.ok(&["navigate", &elsewhere]);
    lab.eval("sessionStorage.step = 'left behind'");
    lab.ok(&["navigate", &page]);
    lab.eval("document.cookie = 'sid=until-the-browser-closes'; sessionStorage.step = 'two'; localStorage.a = 'b'");
    lab.ok(&["new-page"]);
    lab.ok(&["navigate", &format!("{page}#third")]);
    lab.ok(&["switch-page", "2"]);
    lab.ok(&["goal", "Buy socks"]);
    let (old, before) = (lab.find("Go"), lab.ok(&["daemon", "health"]));
    wait_until_idle(&lab);
    eventually("the processes ended", || !is_alive(&before["pid"]) && browsers(&lab).is_empty());
    assert!(!std::fs::read_to_string(lab.home().join("sessions/default/resume.json")).unwrap().contains("until-the"));

    let pages = lab.ok(&["list-pages"]);
    assert!(pages["notices"][0].as_str().unwrap().contains("reloaded"), "{pages}");
    let tabs: Vec<_> =
        pages["pages"].as_array().unwrap().iter().map(|tab| json!([tab["id"], tab["url"], tab["current"]])).collect();
    assert_eq!(tabs, [json!([2, page, true]), json!([3, format!("{page}#third"), false])]);
    assert_eq!(
        lab.eval("[document.title, document.cookie, localStorage.a]"),
        json!(["two", "sid=until-the-browser-closes", "b"])
    );
    assert_ne!(lab.find("Go"), old);
    lab.fails(&["click", &old], 1, "stale_ref");
    let bundle = lab.record("after", &[&["navigate", &elsewhere]]);
    assert_eq!(lab.eval("document.title"), "left behind");
    assert_eq!(steps(bundle.as_ref())[1]["goal"], "Buy socks");

    wait_until_idle(&lab);
    lab.ok(&["daemon", "stop"]);
    assert_eq!(lab.eval("location.href"), "about:blank");
}

#[test]
fn a_daemon_is_not_idle_during_a_request_or_a_recording_or_when_told_never_to_be() {
    let lab = Lab::new().with("REENACT_IDLE_SHUTDOWN_SECONDS", "1");
    assert_eq!(lab.eval("new Promise(done => setTimeout(() => done('late'), 1500))"), "late");
    lab.ok(&["record-start"]);
    let pid = lab.ok(&["daemon", "health"])["pid"].take();
    std::thread::sleep(std::time::Duration::from_millis(1500));
    lab.ok(&["--idle-shutdown-seconds", "0", "record-stop"]);
    std::thread::sleep(std::time::Duration::from_millis(1500));
    assert_eq!(lab.ok(&["daemon", "health"])["pid"], pid);
}

#[test]
fn a_daemon_of_another_version_is_replaced_with_nothing_lost() {
    let (lab, site) = (Lab::new(), Site::new());
    lab.ok(&["record-start", "--name", "upgrade"]);
    lab.ok(&["navigate", &site.page("/", "<p>Hello")]);
    lab.eval("document.cookie = 'a=1'; sessionStorage.b = 2");
    let old = lab.ok(&["daemon", "health"])["pid"].take();
    age_the_daemon(&lab);
    assert_eq!(lab.eval("document.cookie + sessionStorage.b"), "a=12");
    assert_ne!(lab.ok(&["daemon", "health"])["pid"], old);
    lab.ok(&["record-stop"]);
    let listed = lab.ok(&["recordings"])["recordings"].take();
    let parts: Vec<_> =
        listed.as_array().unwrap().iter().map(|part| json!([part["name"], part["steps"], part["complete"]])).collect();
    assert_eq!(parts, [json!(["upgrade", 2, true]), json!(["upgrade", 2, true])]);
}

#[test]
fn sixteen_commands_at_once_share_one_daemon_even_while_it_is_stopped_or_replaced() {
    let lab = Lab::new();
    let sixteen = |meanwhile: &dyn Fn()| {
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..16).map(|_| scope.spawn(|| lab.ok(&["daemon", "start"]))).collect();
            meanwhile();
            let mut pids: Vec<_> = threads
                .into_iter()
                .map(|thread| thread.join().unwrap())
                .map(|up| json!([up["pid"], up["browser_pid"]]))
                .collect();
            pids.dedup();
            pids
        })
    };
    assert_eq!(sixteen(&|| {}).len(), 1);
    age_the_daemon(&lab);
    assert_eq!(sixteen(&|| {}).len(), 1);
    sixteen(&|| drop(lab.ok(&["daemon", "stop"])));
    lab.ok(&["daemon", "start"]);
    assert_eq!(browsers(&lab).len(), 1);
    lab.ok(&["daemon", "stop"]);
    eventually("no browser was left", || browsers(&lab).is_empty());
}

#[test]
fn a_stop_does_not_wait_for_a_paused_command_and_ends_a_frozen_daemon() {
    let lab = Lab::new();
    lab.ok(&["daemon", "start"]);
    lab.ok(&["pause"]);
    let mut held = lab.command(&["eval", "1"]).stderr(std::process::Stdio::piped()).spawn().unwrap();
    let mut told = held.stderr.take().unwrap();
    std::io::Read::read_exact(&mut told, &mut [0]).unwrap();
    lab.ok(&["daemon", "stop"]);
    assert_eq!(held.wait().unwrap().code(), Some(1));

    let pid = lab.ok(&["daemon", "start"])["pid"].take();
    signal("STOP", &pid);
    assert!(lab.text(&["--timeout", "1", "daemon", "stop"]).contains("by force"));
    eventually("all had ended", || !is_alive(&pid) && browsers(&lab).is_empty());
}

#[test]
fn recordings_can_be_shown_exported_and_discarded_after_a_stop() {
    let (lab, site) = (Lab::new(), Site::new());
    let own = lab.record("own", &[]);
    lab.ok(&["record-start", "--name", "unwanted"]);
    lab.ok(&["recordings", "discard", "unwanted"]);
    let id = lab.ok(&["record-start", "--name", "open"])["id"].take();
    lab.ok(&["navigate", &site.page("/", "<p>Hello")]);
    let sealed = lab.ok(&["daemon", "stop"])["sealed"].take();
    assert_eq!((&sealed["id"], &sealed["complete"]), (&id, &json!(true)));
    assert_eq!(lab.ok(&["recordings", "show", id.as_str().unwrap()])["entries"][0]["kind"], "navigate");
    lab.ok(&["recordings", "export", "open", "--output", "copy.zip"]);
    lab.ok(&["recordings", "discard", "open"]);
    lab.ok(&["recordings", "discard", "own"]);
    lab.ok(&["verify", "copy.zip", &own]);
    assert!(!std::path::Path::new(sealed["path"].as_str().unwrap()).exists());
    assert_eq!(lab.ok(&["recordings"]), json!({ "ok": true, "recordings": [], "open": [], "damaged": [] }));
    lab.fails(&["recordings", "show", "../own"], 2, "no_such_recording");
    assert_eq!(lab.ok(&["daemon", "health"])["running"], false);
}

#[test]
fn doctor_finds_and_fixes_what_is_wrong() {
    use std::os::unix::fs::PermissionsExt;
    let lab = Lab::new();
    lab.ok(&["record-start"]);
    signal("KILL", &lab.ok(&["daemon", "health"])["pid"]);
    std::fs::set_permissions(lab.home().join("sessions"), PermissionsExt::from_mode(0o755)).unwrap();
    let with = |checks: &Value, status: &str| -> Vec<Value> {
        checks["checks"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|check| check["status"] == status)
            .map(|check| check["check"].clone())
            .collect()
    };
    let found = lab.run(&["--browser", "./missing", "doctor"]);
    assert_eq!((found.code, with(&found.json, "failed")), (1, vec![json!("browser"), json!("permissions")]));
    assert_eq!(with(&lab.ok(&["doctor", "--fix"]), "fixed"), ["permissions", "stale files", "stale files"]);
    assert_eq!(with(&lab.ok(&["doctor"]), "ok"), ["browser", "home", "signing key", "vault", "permissions"]);
}

#[test]
fn bash_completes_a_command() {
    let lab = Lab::new();
    std::fs::write(lab.path("completions"), lab.text(&["completions", "bash"])).unwrap();
    let script = "source $0; COMP_WORDS=(reenact save-); COMP_CWORD=1; _reenact reenact save- reenact; echo $COMPREPLY";
    let output = std::process::Command::new("bash").args(["-c", script]).arg(lab.path("completions")).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "save-state\n", "{output:?}");
}
