//! Driving a page from the command line.

use crate::support::{Lab, Site};

#[test]
fn a_ref_from_an_older_snapshot_is_an_error() {
    let (lab, site) = (Lab::new(), Site::new());
    lab.ok(&["navigate", &site.page("/", "<button onclick=\"document.title = 'clicked'\">Go</button>")]);
    let old = lab.find("Go");
    let new = lab.find("Go");
    lab.fails(&["click", &old], 1, "stale_ref");
    assert_eq!(lab.eval("document.title"), "");
    assert_eq!(lab.ok(&["click-ref", &new])["title"], "clicked");
}
