//! Saved states.

use axum::Router;
use axum::http::{HeaderMap, header};
use axum::response::{AppendHeaders, Html};
use axum::routing::get;
use serde_json::{Value, json};

use crate::support::process::is_on_disk;
use crate::support::{Lab, Site, repository, unzip};

const TOKEN: &str = "k7f3a9c1e5b2d8046x";

const STORE: &str = "
    localStorage.theme = 'dark'; localStorage.packed = '\\ud800'; sessionStorage.step = location.hostname;
    const open = indexedDB.open('app', 3);
    open.onupgradeneeded = () => {
      open.result.createObjectStore('users', { keyPath: 'id' }).createIndex('byName', 'name', { unique: true });
      open.transaction.objectStore('users').put({ id: 7, name: 'Ana' });
      const value = { at: new Date(5), bytes: new Uint8Array([1, 2]), tags: new Map([['a', new Set([1n])]]) };
      open.result.createObjectStore('odd').put(Object.assign(value, { self: value }), [1, 'k']);
      if (location.hash) open.transaction.objectStore('odd').put(new File(['hi'], 'a.txt'), 'file');
    };
    await new Promise(done => open.onsuccess = done); 0";

const READ: &str = "
    const got = request => new Promise(done => request.onsuccess = () => done(request.result));
    const db = await got(indexedDB.open('app')), store = name => db.transaction(name).objectStore(name);
    const odd = await got(store('odd').get([1, 'k']));
    [localStorage.theme, localStorage.packed === '\\ud800', db.version, (await got(store('users').index('byName').get('Ana'))).id,
     +odd.at, odd.bytes[1], odd.tags.get('a').has(1n), odd.self === odd]";

fn stored() -> Value {
    json!(["dark", true, 3, 7, 5, 2, true, true])
}

/// `/login` sets cookies, and `/dashboard` has those that it was sent as its title.
fn site() -> Site {
    let cookies = [
        format!("sid={TOKEN}; HttpOnly"),
        "lasting=1; Max-Age=9999".into(),
        "part=1; Secure; SameSite=None; Partitioned".into(),
    ];
    let login = async move || (AppendHeaders(cookies.map(|cookie| (header::SET_COOKIE, cookie))), Html("<p>In"));
    let dashboard = async |headers: HeaderMap| {
        let mut sent: Vec<_> =
            headers.get(header::COOKIE).map_or("", |sent| sent.to_str().unwrap()).split("; ").collect();
        sent.sort();
        Html(format!("<title>{}</title><script>early = sessionStorage.step</script>", sent.join(" ")))
    };
    Site::with(Router::new().route("/login", get(login)).route("/dashboard", get(dashboard)))
}

fn signed_in() -> String {
    format!("lasting=1 part=1 sid={TOKEN}")
}

#[test]
fn a_state_carries_every_origin_into_another_session_before_its_first_navigation() {
    let (lab, site) = (Lab::new(), site());
    let at = |host: &str, path: &str| site.url(path).replace("127.0.0.1", host);
    for host in ["127.0.0.1", "localhost"] {
        lab.ok(&["--session", "myapp", "navigate", &at(host, "/login#file")]);
        lab.ok(&["--session", "myapp", "eval", STORE]);
    }
    let asked = site.requests().len();
    lab.ok(&["--session", "myapp", "save-state", "myapp-auth"]);
    assert_eq!(lab.ok(&["-s", "myapp", "list-pages"])["pages"].as_array().unwrap().len(), 1);
    assert!(!is_on_disk(&lab.home().join("states"), TOKEN));

    let lab = lab.with("REENACT_SESSION", "test-logged-in");
    lab.ok(&["restore-state", "myapp-auth"]);
    assert_eq!(lab.ok(&["list-pages"])["pages"][0]["url"], "about:blank");
    assert!(site.requests()[asked..].iter().all(|request| request.contains("favicon")), "{:?}", site.requests());
    for host in ["127.0.0.1", "localhost"] {
        lab.ok(&["navigate", &at(host, "/dashboard")]);
        assert_eq!(lab.eval("[document.title, early]"), json!([signed_in(), host]));
        assert_eq!(lab.eval(READ), stored());
        assert_eq!(lab.eval("(await got(store('odd').get('file'))).text()"), "hi");
    }
    // What the page does to its sessionStorage afterwards stands.
    lab.eval("sessionStorage.step = 'later'");
    lab.ok(&["reload"]);
    assert_eq!(lab.eval("early"), "later");
    assert_eq!(lab.ok(&["--session", "test-anonymous", "navigate", &at("localhost", "/dashboard")])["title"], "");
}

#[test]
fn restoring_replaces_what_the_state_knows_and_leaves_other_sites_alone() {
    let (lab, site) = (Lab::new(), site());
    let other = site.url("/dashboard").replace("127.0.0.1", "localhost");
    lab.ok(&["navigate", &site.url("/login")]);
    lab.eval(STORE);
    // The origin is remembered, although no tab has been there since.
    lab.ok(&["daemon", "stop"]);
    assert_eq!(lab.ok(&["save-state", "early"])["origins"], 1);
    lab.ok(&["navigate", &other]);
    lab.eval("document.cookie = 'other=1'");
    lab.ok(&["navigate", &site.url("/dashboard")]);
    lab.eval("document.cookie = 'late=1'; localStorage.late = sessionStorage.late = 1; window.held = indexedDB.open('app'); 0");
    lab.ok(&["restore-state", "early"]);
    lab.ok(&["reload"]);
    assert_eq!(lab.eval("[document.title, localStorage.late ?? 0, sessionStorage.length]"), json!(["lasting=1", 0, 0]));
    assert_eq!(lab.eval(READ), stored());
    lab.ok(&["navigate", &other]);
    assert_eq!(lab.eval("document.title"), "other=1");
}

#[test]
fn playwright_reads_an_exported_state_and_writes_one_that_imports() {
    let (lab, site) = (Lab::new(), site());
    lab.ok(&["navigate", &site.url("/login")]);
    lab.eval(STORE);
    lab.ok(&["save-state", "ours"]);
    assert!(
        lab.ok(&["state", "export", "ours", "--output", "ours.json"])["notices"].to_string().contains("sessionStorage")
    );
    let mut node = std::process::Command::new("node");
    node.arg(repository("tests/consumers/storage_state.js")).arg(reenact_browser::find_browser(false).unwrap());
    let output =
        node.arg(lab.path("ours.json")).arg(site.url("/dashboard")).arg(lab.path("theirs.json")).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), signed_in(), "{output:?}");

    let lab = lab.with("REENACT_SESSION", "imported");
    lab.ok(&["state", "import", "theirs", "theirs.json"]);
    lab.ok(&["restore-state", "theirs"]);
    lab.ok(&["navigate", &site.url("/dashboard")]);
    assert_eq!((lab.eval("document.title"), lab.eval(READ)), (json!(signed_in()), stored()));
}

#[test]
fn a_replay_restores_the_state_that_it_is_given_or_that_was_recorded() {
    let (lab, site) = (Lab::new(), site());
    lab.ok(&["navigate", &site.url("/login")]);
    lab.ok(&["save-state", "auth"]);
    let check = "if (!document.title.includes('sid=')) throw new Error('signed out')";
    let flow: [&[&str]; 2] = [&["navigate", &site.url("/dashboard")], &["eval", check]];
    let mut lab = lab.with("REENACT_SESSION", "recorder");
    let restoring = lab.record("restoring", &[&["restore-state", "auth"], flow[0], flow[1]]);
    let plain = lab.record("plain", &flow);
    assert!(unzip(restoring.as_ref()).values().all(|file| !String::from_utf8_lossy(file).contains(TOKEN)));
    lab.environment.clear();
    lab.ok(&["replay", &restoring]);
    assert_eq!(lab.run(&["replay", &plain]).code, 1);
    lab.ok(&["replay", &plain, "--state", "auth"]);
    lab.ok(&["state", "delete", "auth"]);
    lab.fails(&["replay", &restoring], 2, "no_such_state");
}

#[test]
fn bad_names_files_and_keys_are_refused_and_overwrite_nothing() {
    let lab = Lab::new().with("REENACT_VAULT_KEY", "right");
    let state = r#"{"cookies": [{"name": "a", "value": "b", "domain": "example.com", "path": "/"}], "origins": []}"#;
    std::fs::write(lab.path("good.json"), format!("\u{feff}{state}\r\n")).unwrap();
    lab.ok(&["state", "import", "kept", "good.json"]);
    let before = std::fs::read(lab.home().join("states/kept.json")).unwrap();
    lab.fails(&["state", "import", "../kept", "good.json"], 2, "bad_state_name");
    lab.fails(&["restore-state", "missing"], 2, "no_such_state");
    lab.fails(&["save-state", "kept"], 1, "nothing_to_save");
    for bad in ["", "{}", r#"{"cookies": "hunter2"}"#, r#"{"cookies": [], "origins": [{"origin": "file:///hunter2"}]}"#]
    {
        std::fs::write(lab.path("bad.json"), bad).unwrap();
        assert!(!lab.fails(&["state", "import", "kept", "bad.json"], 2, "bad_state").contains("hunter2"));
    }
    let lab = lab.with("REENACT_VAULT_KEY", "wrong");
    for command in [&["restore-state", "kept"][..], &["save-state", "kept"], &["state", "import", "kept", "good.json"]]
    {
        lab.fails(command, 2, "wrong_key");
    }
    assert_eq!(std::fs::read(lab.home().join("states/kept.json")).unwrap(), before);
    assert_eq!(lab.ok(&["state", "list"])["states"][0]["name"], "kept");
}
