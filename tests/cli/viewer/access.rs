//! Who can reach the viewer.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use super::person::{Person, link};
use super::{COUNTER, open, title};

fn address_of(link: &str) -> String {
    link.split('/').nth(2).unwrap().into()
}

/// The status of a request to the viewer that `link` leads to.
fn status(link: &str, path: &str, headers: &str) -> u16 {
    let mut stream = TcpStream::connect(address_of(link)).unwrap();
    write!(stream, "GET {path} HTTP/1.1\r\n{headers}\r\n\r\n").unwrap();
    let mut line = [0; 12];
    stream.read_exact(&mut line).unwrap();
    std::str::from_utf8(&line[9..]).unwrap().parse().unwrap()
}

/// Forwards a new local port, as `ssh -L` does. Gives its address, and its connections.
fn tunnel(to: String) -> (String, Arc<Mutex<Vec<TcpStream>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, open) =
        (format!("localhost:{}", listener.local_addr().unwrap().port()), Arc::<Mutex<Vec<_>>>::default());
    let noted = open.clone();
    std::thread::spawn(move || {
        for near in listener.incoming().flatten() {
            let Ok(far) = TcpStream::connect(&to) else { return };
            for (from, to) in [(&near, &far), (&far, &near)] {
                let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                std::thread::spawn(move || (std::io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
            }
            noted.lock().unwrap().push(near);
        }
    });
    (address, open)
}

#[test]
fn a_link_works_once_and_a_reload_works_for_whoever_used_it() {
    let (lab, _site) = open(COUNTER);
    let link = link(&lab, &[]);
    let first = Person::at(&link);
    first.click("#take");
    first.reads("#status", "You have control");
    first.open(first.eval("location.href").as_str().unwrap());
    first.reads("#status", "You have control");
    assert_eq!(first.eval("[document.cookie, location.search].join('')"), "");

    let second = Person::at(&link);
    second.reads("#curtain", "This link no longer works");
    assert_eq!(second.eval("entries.children.length + live.width"), 0);
}

#[test]
fn only_a_visit_to_this_machine_with_a_fresh_token_is_let_in() {
    let (lab, site) = open(COUNTER);
    let (fresh, expired) = (link(&lab, &[]), link(&lab, &["--expires-in", "0"]));
    let path = |link: &str| link[link.find("/viewer").unwrap()..].to_owned();
    let own = format!("Host: {}", address_of(&fresh));
    assert_eq!(status(&fresh, &path(&expired), &own), 403);
    assert_eq!(status(&fresh, "/viewer", &own), 403);
    let foreign = format!("{own}\r\nOrigin: {}", site.url(""));
    for headers in ["Host: rebound.example", &foreign, &format!("{own}\r\nSec-Purpose: prefetch")] {
        assert_eq!(status(&fresh, &path(&fresh), headers), 403, "{headers}");
    }
    assert_eq!(status(&fresh, &path(&fresh), &own), 200);
    assert_eq!(status(&fresh, &path(&fresh), &own), 403);
}

#[test]
fn the_driven_page_cannot_open_the_socket_even_with_a_pass() {
    let (lab, _site) = open(COUNTER);
    let person = Person::watching(&lab, &[]);
    let socket = person.eval("`new WebSocket('ws://${location.host}/socket', '${sessionStorage.pass}')`");
    let opens = |socket: &str| {
        format!("new Promise(end => Object.assign({socket}, {{onopen: () => end(true), onerror: () => end(false)}}))")
    };
    assert_eq!(lab.eval(&opens(socket.as_str().unwrap())), false);
    assert_eq!(person.eval(&opens(socket.as_str().unwrap())), true);
    assert_eq!(person.eval(&opens("new WebSocket(`ws://${location.host}/socket`, 'wrong')")), false);
}

#[test]
fn it_works_through_a_tunnel_on_another_port_and_reconnects_by_itself() {
    let (lab, _site) = open(COUNTER);
    let link = link(&lab, &[]);
    let (near, connections) = tunnel(address_of(&link));
    let person = Person::at(&link.replace(&address_of(&link), &near));
    person.reads("#status", "Agent has control");
    connections.lock().unwrap().drain(..).for_each(|stream| drop(stream.shutdown(Shutdown::Both)));
    lab.ok(&["click", "text=Add"]);
    person.reads("#entries", "Clicked \"Add\"");
    assert_eq!(person.eval("entries.children.length"), 2);
}

#[test]
fn a_watch_only_guest_is_offered_no_control_and_is_refused_it() {
    let (lab, _site) = open(COUNTER);
    let guest = Person::watching(&lab, &["--watch-only"]);
    assert_eq!(guest.eval("[controls, tools, noting].some(e => e.checkVisibility())"), false);
    lab.ok(&["takeover"]);
    guest.reads("#status", "has control");
    guest.click_on_page("Add");
    for order in ["'pause'", "'hand_back'", "'drive', {deed: {deed: 'reload'}}"] {
        assert_eq!(guest.eval(&format!("await (await import('/assets/link.js')).ask({order}) === undefined")), true);
    }
    guest.reads("#message", "only lets you watch");
    assert_eq!(title(&lab), "0");
}
