//! Input that Reenact did not send becomes steps: all of it, once, and nothing else.

mod cases;
mod gestures;
mod person;
#[cfg(target_os = "linux")]
mod window;

use std::time::Duration;

use reenact_browser::Selector;
use reenact_bundle_format::{Action, Actor};
use reenact_recorder::{Request, Watcher};
use serde_json::{Value, json};

use self::person::{PASSWORD, Person};
use crate::support::{Django, Site, unzip};

/// The red of a step's frame, near its top right corner.
fn red(person: &Person, step: &Value, frame: &str) -> u8 {
    let file = &unzip(&person.bundle())[step["files"][frame].as_str().unwrap()];
    image::load_from_memory(file).unwrap().into_rgb8().get_pixel(900, 100)[0]
}

#[test]
fn a_step_has_its_box_and_true_frames_from_before_and_after() {
    let person = Person::on(
        "<button style='position: absolute; left: 40px; top: 30px; width: 100px; height: 50px'
           onpointerdown=\"document.documentElement.style.background = 'black'; this.remove()\">Dark</button>",
    );
    person.click("button");
    let steps = person.did(&[r#"Clicked "Dark""#]);
    assert_eq!(steps[0]["target"]["rect"], json!([40.0, 30.0, 100.0, 50.0]));
    assert!(red(&person, &steps[0], "before") > 200 && red(&person, &steps[0], "after") < 50);
    let outline = &unzip(&person.bundle())[steps[0]["files"]["page"].as_str().unwrap()];
    assert!(String::from_utf8_lossy(outline).contains("Dark"));
}

#[test]
fn a_page_cannot_forge_a_step() {
    let person = Person::on(
        "<form onsubmit='return false'><input id=field><input id=box type=checkbox><label for=box id=caption>Box</label>
         <select id=list><option>a<option>b</select><button id=go>Go</button></form><p style='height: 3000px'>",
    );
    let forged = person.eval(
        "go.click(); box.click(); caption.click(); field.focus(); document.execCommand('insertText', false, 'forged');
         document.forms[0].requestSubmit(); list.value = 'b'; scrollTo(0, 500); document.body.append('more');
         history.pushState(0, '', '/elsewhere');
         for (const type of ['pointerdown', 'pointerup', 'keydown', 'beforeinput', 'input', 'change', 'drop', 'wheel'])
           for (const target of [field, list, go]) target.dispatchEvent(new Event(type, { bubbles: true }));
         [field.value, typeof reenactReport, typeof reenact]",
    );
    assert_eq!(forged, json!(["forged", "undefined", "undefined"]));
    person.did(&[]);
}

#[test]
fn a_password_is_a_secret_from_its_first_key() {
    let person = Person::on(
        "<input id=user aria-label=User><input id=pw type=password aria-label=Password><p id=echo></p><script>
         pw.onkeydown = e => console.log('key=' + e.key);
         pw.oninput = () => { console.log('so far=' + pw.value); fetch('/strength?so-far=' + pw.value); echo.textContent = pw.value }
         </script>",
    );
    person.fill("#user", "dana");
    person.fill("#pw", PASSWORD);
    assert_eq!(person.executor.gate().scrub(PASSWORD).len(), "[hidden]".len());
    person.press("Enter");
    let steps = person.did(&[
        r#"Typed "dana" into "User""#,
        r#"Typed the secret "password" into "Password""#,
        r#"Pressed Enter in "Password""#,
    ]);
    assert_eq!(steps[1]["masked"], true);
    for (name, bytes) in unzip(&person.bundle()) {
        let text = String::from_utf8_lossy(&bytes);
        for trace in ["canary", "Zq7", "key=x", "key=c", "so far=", "so-far="] {
            assert!(!text.contains(trace) || name.ends_with(".jpg"), "{name} holds {trace}");
        }
    }
}

#[test]
fn the_executors_own_actions_are_not_captured_and_come_after_pending_typing() {
    let person = Person::on("<input aria-label=Name><button>Save</button>");
    let other = person.runtime.block_on(async { person.executor.watch(Watcher::default()) });
    person.fill("input", "Ada");
    let save = Selector::Anywhere("button".into());
    let request = Request { target: Some(&save), ..Request::new(Action::click(), Duration::from_secs(30)) };
    person.runtime.block_on(person.executor.perform(request)).unwrap();
    person.click("input");
    person.types("m");
    person.runtime.block_on(other.stop());
    let steps = person.did(&[r#"Typed "Ada" into "Name""#, r#"Clicked "Save""#, r#"Typed "Adam" into "Name""#]);
    assert_eq!(steps.iter().map(|step| &step["actor"]).collect::<Vec<_>>(), ["human", "agent", "human"]);
}

#[test]
fn scripted_events_count_only_during_a_clients_call() {
    let person = Person::on("<select id=size aria-label=Size><option>S<option>M<option>L</select>");
    let client =
        person.runtime.block_on(async { person.executor.watch(Watcher { actor: Actor::Agent, author: None }) });
    let choose = |size: &str| {
        format!("size.value = '{size}'; for (const type of ['input', 'change']) size.dispatchEvent(new Event(type))")
    };
    let params = json!({ "expression": choose("M") });
    let call = person.runtime.block_on(client.client_call("Runtime.evaluate", &params, None));
    person.send("Runtime.evaluate", params);
    person.runtime.block_on(async {
        call.done().await;
        person.watching.ready().await;
    });
    person.eval(&choose("L"));
    assert_eq!(person.did(&[r#"Chose "M" in "Size""#])[0]["actor"], "agent");
}

#[test]
fn an_access_review_by_hand_replays_on_another_site() {
    let [django, fresh] = [(); 2].map(|()| Django::start("5.2", &["bob"]));
    let site = Site::new();
    site.page("/", &format!("<a href={}>Admin</a>", django.url("/admin/")));
    let mut person = Person::at(site, "/");
    person.reach("a");
    person.fill("#id_username", "admin");
    person.fill("#id_password", Django::PASSWORD);
    person.press("Enter");
    for target in [".model-user th a", "text=bob", "[for=id_is_staff]"] {
        person.reach(target);
    }
    person.wheel(5000.0);
    person.reach("[name=_save]");
    person.place(".success");
    person.did(&[
        r#"Clicked "Admin""#,
        r#"Typed "admin" into "Username""#,
        r#"Typed the secret "password" into "Password""#,
        r#"Pressed Enter in "Password""#,
        r#"Clicked "Users""#,
        r#"Clicked "bob""#,
        r#"Unchecked "Staff status""#,
        r#"Clicked "Save""#,
    ]);
    person.site.page("/", &format!("<a href={}>Admin</a>", fresh.url("/admin/")));
    person.lab.environment = vec![("REENACT_SECRET_PASSWORD".into(), Django::PASSWORD.into())];
    let moved = format!("{}={}", django.url(""), fresh.url(""));
    person.lab.ok(&["replay", person.bundle().to_str().unwrap(), "--map-origin", &moved]);
    assert_eq!([&django.staff()["bob"], &fresh.staff()["bob"]], [false, false]);
}
