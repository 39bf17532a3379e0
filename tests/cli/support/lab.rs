//! A user's machine: a home and a working folder of its own, and the `reenact` program.

use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// Its daemons are stopped on drop.
pub struct Lab {
    folder: TempDir,
    /// Set for every command.
    pub environment: Vec<(String, String)>,
}

/// What a command run with `--json` gave.
#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub json: Value,
}

impl Outcome {
    pub fn error(&self, field: &str) -> &str {
        self.json["error"][field].as_str().unwrap_or_else(|| panic!("no error in {}", self.json))
    }
}

impl Lab {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), environment: Vec::new() }
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    /// A path in the working folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn home(&self) -> PathBuf {
        self.path("home")
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_reenact"));
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("REENACT_") && name != "REENACT_BROWSER")
        {
            command.env_remove(name);
        }
        command
            .current_dir(self.folder.path())
            .env("REENACT_HOME", self.home())
            .envs(self.environment.clone())
            .args(arguments);
        command
    }

    pub fn output(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().unwrap()
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        let output = self.output(&[&["--json"], arguments].concat());
        let json = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{arguments:?} gave {output:?}"));
        Outcome { code: output.status.code().unwrap(), json }
    }

    /// The JSON of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> Value {
        let Outcome { code, json } = self.run(arguments);
        assert!(code == 0 && json["ok"] == true, "{arguments:?} exited with {code}: {json}");
        json
    }

    /// The message of a command that must fail with this exit code and error code.
    #[track_caller]
    pub fn fails(&self, arguments: &[&str], exit: i32, code: &str) -> String {
        let outcome = self.run(arguments);
        assert_eq!(
            (outcome.code, outcome.json["error"]["code"].as_str()),
            (exit, Some(code)),
            "{arguments:?}: {}",
            outcome.json
        );
        assert!(!outcome.error("hint").is_empty());
        outcome.error("message").into()
    }

    /// What a command that must succeed prints for a person.
    #[track_caller]
    pub fn text(&self, arguments: &[&str]) -> String {
        let output = self.output(arguments);
        assert!(output.status.success(), "{arguments:?} gave {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn eval(&self, code: &str) -> Value {
        self.ok(&["eval", code])["value"].clone()
    }

    /// Takes a snapshot, and gives the ref of the first element with this name.
    #[track_caller]
    pub fn find(&self, name: &str) -> String {
        self.find_all(&[name]).remove(0)
    }

    #[track_caller]
    pub fn find_all(&self, names: &[&str]) -> Vec<String> {
        let snapshot = self.ok(&["snapshot"]);
        let find = |name: &&str| {
            let found = snapshot["elements"].as_array().unwrap().iter().find(|element| element["name"] == *name);
            found.unwrap_or_else(|| panic!("no {name:?} in {snapshot}"))["ref"].as_str().unwrap().into()
        };
        names.iter().map(find).collect()
    }

    /// Records commands, and gives the bundle's path.
    #[track_caller]
    pub fn record(&self, name: &str, commands: &[&[&str]]) -> String {
        self.record_with(name, || commands.iter().for_each(|command| drop(self.ok(command))))
    }

    pub fn record_with(&self, name: &str, act: impl FnOnce()) -> String {
        self.ok(&["record-start", "--name", name]);
        act();
        self.ok(&["record-stop", "--output", &format!("{name}.zip")])["path"].as_str().unwrap().into()
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        for session in std::fs::read_dir(self.home().join("sessions")).into_iter().flatten().flatten() {
            let _ = self.command(&["--session", &session.file_name().to_string_lossy(), "daemon", "stop"]).output();
        }
    }
}
