//! A fresh copy of Django's admin.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};

use super::{Lab, repository};

pub struct Django {
    server: Child,
    port: u16,
    _scratch: tempfile::TempDir,
}

impl Django {
    pub const PASSWORD: &str = "fixture-Pw-5820";

    /// `version` is "3.2" or "5.2". `admin` and the staff users exist from the start.
    pub fn start(version: &str, staff: &[&str]) -> Self {
        let package = repository(&format!(".tools/django-{version}"));
        assert!(package.exists(), "Django {version} is not installed: run scripts/setup.sh test");
        let scratch = tempfile::tempdir().unwrap();
        let mut python = Command::new("python3");
        python
            .arg(repository("fixtures/admin_site.py"))
            .arg("0")
            .args(staff)
            .env("PYTHONPATH", package)
            .env("TMPDIR", scratch.path());
        let mut server = python.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let port = BufReader::new(server.stdout.take().unwrap()).lines().next().expect("Django starts").unwrap();
        Self { server, port: port.parse().unwrap(), _scratch: scratch }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// Whether each user is staff, from the database.
    pub fn staff(&self) -> serde_json::Value {
        let (mut stream, mut answer) = (std::net::TcpStream::connect(("127.0.0.1", self.port)).unwrap(), String::new());
        stream.write_all(b"GET /staff.json HTTP/1.0\r\nHost: localhost\r\nConnection: close\r\n\r\n").unwrap();
        stream.read_to_string(&mut answer).unwrap();
        serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1).unwrap()
    }

    /// Logs in, opens Users, opens bob, unchecks Staff status and saves.
    pub fn review_access(&self, lab: &Lab) {
        lab.ok(&["navigate", &self.url("/admin/")]);
        lab.ok(&["fill", "#id_username", "admin"]);
        lab.ok(&["fill", "#id_password", Self::PASSWORD]);
        for name in ["Log in", "Users", "bob"] {
            lab.ok(&["click", &lab.find(name)]);
        }
        lab.ok(&["uncheck", &lab.find("Staff status")]);
        lab.ok(&["click", &lab.find("Save")]);
    }
}

impl Drop for Django {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
