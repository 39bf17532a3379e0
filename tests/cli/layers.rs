//! The crates depend on each other in one direction only.

use crate::support::repository;

#[test]
fn each_crate_imports_only_those_below_it() {
    let below_session = "bundle-format verifier report browser recorder export replayer";
    for (name, allowed) in [
        ("bundle-format", ""),
        ("verifier", "bundle-format"),
        ("report", "bundle-format"),
        ("browser", "bundle-format"),
        ("recorder", "bundle-format browser report"),
        ("export", "bundle-format browser report verifier"),
        ("replayer", "bundle-format browser report verifier recorder"),
        ("session", below_session),
        ("viewer", "bundle-format session"),
    ] {
        let manifest = std::fs::read_to_string(repository(name).join("Cargo.toml")).unwrap();
        for import in manifest.lines().filter_map(|line| line.strip_prefix("reenact-")?.split(['.', ' ']).next()) {
            assert!(allowed.split(' ').any(|it| it == import), "{name} imports {import}");
        }
    }
}
