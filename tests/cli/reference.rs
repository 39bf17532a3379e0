//! The command reference.

use crate::support::{Lab, repository};

#[test]
fn the_command_reference_is_current() {
    let written = std::fs::read_to_string(repository("docs/commands.md")).unwrap().replace("\r\n", "\n");
    assert!(written == Lab::new().text(&["reference"]), "run: cargo run -q -- reference > docs/commands.md");
}
