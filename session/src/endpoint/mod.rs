//! The CDP endpoint: other programs drive the session's browser through it, and what they do becomes steps.

mod client;
mod door;
mod lane;
mod meaning;
mod tabs;

use std::sync::Arc;

use reenact_bundle_format::Failure;
use tokio::sync::OnceCell;
use tokio::task::spawn_local;

pub(crate) use self::tabs::{Driver, Tabs, is_blank};
use crate::Result;
use crate::call::Call;

#[derive(Default)]
pub(crate) struct Endpoint {
    pub tabs: Tabs,
    url: OnceCell<String>,
}

impl Call {
    /// The endpoint's address. It listens from the first time that this is asked until the daemon ends.
    pub async fn endpoint_url(&self) -> Result<String> {
        self.executor().await?;
        let open = async || {
            let (url, mut arrivals) = door::open().await.map_err(|error| {
                Failure::new("endpoint", format!("cannot listen on loopback: {error}"), "Check the firewall's rules.")
            })?;
            let call = Arc::new(Self::new(self.caller.clone(), self.session.clone()));
            spawn_local(async move {
                while let Some(arrival) = arrivals.recv().await {
                    spawn_local(client::serve(call.clone(), arrival));
                }
            });
            Ok(url)
        };
        self.session.endpoint.url.get_or_try_init(open).await.cloned()
    }
}
