//! Whether a daemon is in use.

use std::time::Duration;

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

    /// Follows the number of holds.
    pub fn subscribe(&self) -> watch::Receiver<usize> {
        self.0.subscribe()
    }

    /// Ends when nothing has held it for the `window` of that moment, and no caller is `connected`. A caller that
    /// only asks how the daemon is does not start the window again. A window of zero never ends.
    pub async fn idle(&self, window: impl Fn() -> Duration, connected: &Self) {
        let mut holds = self.subscribe();
        loop {
            let (free, window) = (*holds.borrow_and_update() == 0, window());
            let passed = async {
                tokio::time::sleep(window).await;
                let _ = connected.subscribe().wait_for(|callers| *callers == 0).await;
            };
            tokio::select! {
                biased;
                _ = holds.changed() => {}
                () = passed, if free && !window.is_zero() => return,
            }
        }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.send_modify(|holds| *holds -= 1);
    }
}
