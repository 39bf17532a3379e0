//! Daemons and browsers that are killed.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Instant;

use serde_json::{Value, json};

use crate::support::process::{browsers, eventually, is_alive, signal};
use crate::support::{Lab, Site, steps};

const ROUNDS: u64 = 200;
const LANES: u64 = 4;

fn kinds(recording: &Value) -> Vec<Value> {
    steps(Path::new(recording["path"].as_str().unwrap())).iter().map(|step| step["action"]["kind"].clone()).collect()
}

/// Records two steps and kills the daemon. Gives the journal's log.
fn cut_recording(lab: &Lab, site: &Site) -> PathBuf {
    let id = lab.ok(&["record-start"])["id"].take();
    lab.ok(&["navigate", &site.page("/", "<button>Go</button>")]);
    lab.ok(&["click", "button"]);
    signal("KILL", &lab.ok(&["daemon", "health"])["pid"]);
    lab.home().join("sessions/default/journals").join(id.as_str().unwrap()).join("journal.log")
}

#[test]
fn the_command_after_a_kill_seals_the_cut_recording() {
    let (lab, site) = (Lab::new(), Site::new());
    cut_recording(&lab, &site);
    let first = lab.ok(&["recordings"])["recordings"][0].take();
    assert_eq!((&first["complete"], &first["recovered"]), (&json!(false), &json!(true)));
    assert_eq!(kinds(&first), ["navigate", "click", "gap"]);
    assert!(lab.text(&["verify", first["path"].as_str().unwrap()]).to_lowercase().contains("incomplete"));
    lab.ok(&["replay", first["path"].as_str().unwrap()]);
    eventually("no browser was left", || browsers(&lab).is_empty());

    cut_recording(&lab, &site);
    assert!(lab.ok(&["navigate", &site.url("/")])["notices"].to_string().contains("cut short"));
    assert_eq!(kinds(&lab.ok(&["recordings"])["recordings"][1]), ["navigate", "click", "gap"]);
}

#[test]
fn a_journal_altered_after_a_kill_never_passes_for_a_recording() {
    let (lab, site) = (Lab::new(), Site::new());
    let alter = |from, to| {
        let log = cut_recording(&lab, &site);
        std::fs::write(&log, std::fs::read_to_string(&log).unwrap().replacen(from, to, 1)).unwrap();
        lab.ok(&["recordings"])
    };
    let step = alter("\"click\"", "\"hover\"")["recordings"][0].take();
    assert_eq!(kinds(&step), ["navigate", "gap", "gap"]);
    assert_eq!(lab.run(&["replay", step["path"].as_str().unwrap()]).code, 1);
    let manifest = alter("\"operator\":\"", "\"operator\":\"not ");
    assert_eq!(
        (manifest["recordings"].as_array().unwrap().len(), manifest["damaged"].as_array().unwrap().len()),
        (1, 1)
    );
}

#[test]
fn a_kill_just_after_sealing_keeps_the_whole_bundle() {
    let lab = Lab::new();
    let bundle = lab.record("whole", &[&["eval", "1"]]);
    let listed = lab.ok(&["recordings"])["recordings"].take();
    lab.ok(&["daemon", "stop"]);
    let (session, id) = (lab.home().join("sessions/default"), listed[0]["id"].as_str().unwrap());
    std::fs::remove_file(session.join(format!("recordings/{id}.json"))).unwrap();
    std::fs::create_dir(session.join(format!("journals/{id}"))).unwrap();
    std::fs::write(session.join(format!("journals/{id}.sealing")), json!({ "version": 1, "path": bundle }).to_string())
        .unwrap();
    let after = lab.ok(&["recordings"]);
    assert_eq!((&after["recordings"], &after["open"]), (&listed, &json!([])));
}

#[test]
fn a_browser_crash_is_told_and_recorded_and_a_signal_seals_the_recording() {
    let (lab, site) = (Lab::new(), Site::new());
    let page = site.page("/", "<p>Hello");
    lab.ok(&["record-start"]);
    lab.ok(&["navigate", &page]);
    let health = lab.ok(&["daemon", "health"]);
    // Debian starts the browser through a script, so the id may be that of its parent.
    signal("KILL", &json!(-health["browser_pid"].as_i64().unwrap()));
    eventually("the crash was seen", || lab.ok(&["daemon", "health"])["browser_pid"].is_null());
    assert!(lab.ok(&["navigate", &page])["notices"][0].as_str().unwrap().contains("crashed"));
    signal("TERM", &health["pid"]);
    eventually("all had ended", || !is_alive(&health["pid"]) && browsers(&lab).is_empty());
    let sealed = lab.ok(&["recordings"])["recordings"][0].take();
    assert_eq!(kinds(&sealed), ["navigate", "gap", "navigate", "gap"]);
    assert_eq!((&sealed["complete"], &sealed["recovered"]), (&json!(false), &json!(false)));
}

/// Starts a recording and acts, and kills the daemon `moment` hundredths of the way through that.
fn round(lab: &Lab, page: &str, moment: u64, length: &mut std::time::Duration) {
    lab.ok(&["timeline"]);
    let pid = lab.ok(&["daemon", "health"])["pid"].take();
    let commands = ["record-start", &format!("navigate {page}"), "press a", "press b", "record-stop"];
    let began = Instant::now();
    let mut batch =
        lab.command(&[&["--json", "batch"], &commands[..]].concat()).stdout(Stdio::piped()).spawn().unwrap();
    while began.elapsed() < length.mul_f64(moment as f64 / 100.0) {
        if batch.try_wait().unwrap().is_some() {
            *length = began.elapsed();
            break;
        }
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    signal("KILL", &pid);
    let outcome: Value = serde_json::from_slice(&batch.wait_with_output().unwrap().stdout).unwrap();
    // The machine's load changes, and later moments must still be reached.
    *length = length.mul_f64(1.02);
    let acknowledged: Vec<_> =
        outcome["results"].as_array().unwrap().iter().filter(|result| result["ok"] == true).collect();
    lab.ok(&["daemon", "stop"]);
    let listed = lab.ok(&["recordings"]);
    assert_eq!((&listed["open"], &listed["damaged"]), (&json!([]), &json!([])), "{outcome}");
    if let Some(started) = acknowledged.first() {
        let recording = listed["recordings"].as_array().unwrap().iter().find(|listed| listed["id"] == started["id"]);
        let kept = kinds(recording.unwrap_or_else(|| panic!("the recording of {outcome} was lost")));
        // A command that came after the kill went to a new daemon, which told it so.
        let before = acknowledged[1..].iter().take_while(|result| !result["notices"].to_string().contains("cut short"));
        let wanted = ["navigate", "press", "press"].into_iter().take(before.count());
        assert!(
            wanted.enumerate().all(|(at, kind)| kept.get(at).is_some_and(|kept| kept == kind)),
            "{kept:?} of {outcome}"
        );
    }
}

#[test]
fn kills_at_random_moments_leave_no_process_and_lose_no_acknowledged_step() {
    let rounds = std::env::var("KILL_ROUNDS").map_or(ROUNDS, |rounds| rounds.parse().unwrap());
    let site = Site::new();
    let page = &site.page("/", "<button>Go</button>");
    std::thread::scope(|scope| {
        for lane in 0..LANES {
            scope.spawn(move || {
                let lab = Lab::new().with("REENACT_VIEWPORT", "200x100");
                let mut length = std::time::Duration::from_secs(60);
                round(&lab, page, 100, &mut length);
                for number in (lane..rounds).step_by(LANES as usize) {
                    round(&lab, page, number * 7919 % 101, &mut length);
                }
                lab.ok(&["verify", lab.home().join("sessions/default/recordings").to_str().unwrap()]);
                eventually("no browser was left", || browsers(&lab).is_empty());
            });
        }
    });
}
