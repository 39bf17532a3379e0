//! Real clients, written in JavaScript.

use std::process::Command;

use super::{Lab, repository};

impl Lab {
    /// Runs a module that must succeed, and gives what it prints. It has the exports of `tests/clients/support.mjs`
    /// as globals, and `given` as `args`.
    #[track_caller]
    pub fn node(&self, given: &[&str], code: &str) -> String {
        let reenact = self.command(&[]);
        let mut node = Command::new("node");
        for (name, value) in reenact.get_envs() {
            match value {
                Some(value) => node.env(name, value),
                None => node.env_remove(name),
            };
        }
        let code =
            format!("Object.assign(globalThis, await import('./tests/clients/support.mjs'));\n{code}\nprocess.exit();");
        node.args(["--input-type=module", "--eval", &code, "--"]).args(given).current_dir(repository(""));
        let output = node.env("PROGRAM", reenact.get_program()).env("FOLDER", self.path("")).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout).into_owned();
        assert!(output.status.success(), "{printed}\n{}", String::from_utf8_lossy(&output.stderr));
        printed
    }

    /// What the timeline says was done.
    pub fn narrations(&self) -> Vec<String> {
        let timeline = self.ok(&["timeline"]);
        timeline["entries"]
            .as_array()
            .unwrap()
            .iter()
            .map(|entry| entry["narration"].as_str().unwrap().into())
            .collect()
    }
}
