//! Whether a daemon is in use.

use tokio::sync::watch;

/// Counts the reasons why the daemon is not idle.
#[derive(Default)]
pub(crate) struct Activity(watch::Sender<usize>);

/// Keeps the daemon from being idle until it is dropped.
pub(crate) struct Hold(watch::Sender<usize>);

impl Activity {
    pub fn hold(&self) -> Hold {
        self.0.send_modify(|holds| *holds += 1);
        Hold(self.0.clone())
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.send_modify(|holds| *holds -= 1);
    }
}
