//! What a daemon that ends of its own accord leaves for the next, so that callers find the session as it was.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use reenact_browser::{Cookie, KeptTab};
use serde::{Deserialize, Serialize};

use crate::safe::Safe;
use crate::{Home, Result, stored};

const PURPOSE: &str = "resume";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Resume {
    /// Completes "The session was restarted".
    pub reason: String,
    pub headed: bool,
    pub executable: Option<PathBuf>,
    /// The address of the browser that the session had attached to.
    pub attached: Option<String>,
    pub goal: Option<String>,
    pub paused: bool,
    pub cookies: Vec<Cookie>,
    pub tabs: Vec<KeptTab>,
    /// The name and labels of the recording that is to carry on from one that had to be sealed.
    pub recording: Option<(String, BTreeMap<String, String>)>,
}

/// Always under the key file: a daemon that goes idle has no caller to give it a passphrase.
fn safe(home: &Home) -> Safe {
    Safe::new(home, None, PURPOSE)
}

fn path(session: &Path) -> PathBuf {
    session.join("resume.json")
}

impl Resume {
    pub fn read(home: &Home, session: &Path) -> Result<Option<Self>> {
        safe(home).read(&path(session))
    }

    pub fn write(&self, home: &Home, session: &Path) -> Result<()> {
        safe(home).write(&path(session), self)
    }

    pub fn forget(session: &Path) -> Result<()> {
        stored::remove(&path(session)).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_golden_resume_file_opens() {
        let folder = stored::golden("resume-v1");
        let resume =
            Resume::read(&serde_json::from_value(serde_json::json!(folder)).unwrap(), &folder).unwrap().unwrap();
        assert_eq!((resume.tabs[0].number, resume.tabs[0].url.as_str()), (1, "data:text/html,golden"));
        assert_eq!(resume.cookies[0].name, "sid");
    }
}
