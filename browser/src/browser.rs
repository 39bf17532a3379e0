//! A running browser.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::{browser, target};
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::sync::{Notify, mpsc};
use tokio::time::timeout;

use crate::attach::{self, Link};
use crate::cdp::Connection;
use crate::launch::Process;
use crate::model::{DEFAULT_CONTEXT, Model, Shared};
use crate::{Context, Error, Identity, LaunchOptions, Result, Session, events, instrument};

const START_PATIENCE: Duration = Duration::from_secs(30);
/// How long a browser may take to write its profile out before it is killed.
const CLOSE_PATIENCE: Duration = Duration::from_secs(5);

/// The process ends when this is dropped, or when ours does: Chromium exits when its pipe closes.
pub struct Browser {
    shared: Arc<Shared>,
    process: Mutex<Option<Process>>,
    /// In place of a process, for a browser that we attached to.
    link: Mutex<Option<Link>>,
    downloads: PathBuf,
    product: Arc<str>,
    headed: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    product: String,
    user_agent: String,
}

impl Browser {
    pub async fn launch(options: &LaunchOptions) -> Result<Self> {
        let (shared, commands) = unconnected();
        let reader = shared.clone();
        let mut process = Process::start(options, commands, move |message| receive(&reader, message))?;
        let version = timeout(START_PATIENCE, shared.root.ask::<Version, _>(browser::GetVersionParams::default()));
        let Ok(Ok(Version { product, user_agent })) = version.await else { return Err(process.failure()) };
        shared.model.lock().user_agent = user_agent;
        shared.model.lock().pacing = process.paced.then(crate::pace::Pacing::new);
        let downloads = process.scratch.path().join("downloads");
        let (process, link) = (Mutex::new(Some(process)), Mutex::default());
        let browser = Self { shared, process, link, downloads, product: product.into(), headed: options.headed };
        browser.add_context(DEFAULT_CONTEXT, options.identity.clone());
        browser.shared.root.send(instrument::auto_attach("page")).await?;
        Ok(browser)
    }

    /// Joins a running browser at its WebSocket address. Its other tabs and its downloads are left alone.
    pub async fn attach(url: &str, identity: Identity) -> Result<Self> {
        let (shared, commands) = unconnected();
        shared.model.lock().adopted = Some(Default::default());
        shared.model.lock().context(DEFAULT_CONTEXT).identity = identity;
        let reader = shared.clone();
        let joining = async {
            let link = Link::open(url, commands, move |message| receive(&reader, message)).await?;
            let version: Version = shared.root.ask(browser::GetVersionParams::default()).await?;
            shared.root.send(instrument::auto_attach("page")).await.map(|()| (link, version))
        };
        let silent = Error::Attach("it did not answer as a Chromium would".into());
        let (link, Version { product, user_agent }) = timeout(START_PATIENCE, joining).await.map_err(|_| silent)??;
        let headed = !user_agent.contains("Headless");
        shared.model.lock().user_agent = user_agent;
        let (process, link) = (Mutex::default(), Mutex::new(Some(link)));
        Ok(Self { shared, process, link, downloads: PathBuf::new(), product: product.into(), headed })
    }

    /// The profile's own context.
    pub fn default_context(&self) -> Context {
        self.context(DEFAULT_CONTEXT)
    }

    /// A context with no cookies or storage, which shares none with any other.
    pub async fn new_context(&self, identity: Identity) -> Result<Context> {
        let created: target::CreateBrowserContextReturns =
            self.shared.root.ask(target::CreateBrowserContextParams::default()).await?;
        self.add_context(created.browser_context_id.as_ref(), identity);
        Ok(self.context(created.browser_context_id.as_ref()))
    }

    fn context(&self, id: &str) -> Context {
        let (downloads, product) = (self.downloads.clone(), self.product.clone());
        Context { shared: self.shared.clone(), id: id.into(), downloads, product }
    }

    fn add_context(&self, id: &str, identity: Identity) {
        self.context(id).with(|context| (context.identity, context.log.hears_downloads) = (identity, true));
        self.shared.root.post(browser::SetDownloadBehaviorParams {
            behavior: browser::SetDownloadBehaviorBehavior::AllowAndName,
            browser_context_id: self.context(id).protocol_id(),
            download_path: Some(self.downloads.to_string_lossy().into()),
            events_enabled: Some(true),
        });
    }

    /// The browser's own protocol session.
    pub fn session(&self) -> &Session {
        &self.shared.root
    }

    pub fn process_id(&self) -> Option<u32> {
        self.process.lock().as_ref().map(Process::id)
    }

    pub fn has_window(&self) -> bool {
        self.headed
    }

    pub fn is_running(&self) -> bool {
        !self.shared.model.lock().gone
    }

    /// Resolves when the browser has gone, for whatever reason.
    pub async fn exited(&self) {
        let _ = self.shared.until(|_| None::<Result<()>>).await;
    }

    /// Returns when the process has ended. A browser that we attached to is only let go of.
    pub async fn close(&self) {
        self.link.lock().take();
        let Some(process) = self.process.lock().take() else { return };
        if !process.disposable {
            self.shared.root.post(browser::CloseParams::default());
            let _ = timeout(CLOSE_PATIENCE, self.exited()).await;
        }
    }
}

/// A model with no browser yet, and the commands that are sent to it.
fn unconnected() -> (Arc<Shared>, mpsc::UnboundedReceiver<String>) {
    let (outgoing, commands) = mpsc::unbounded_channel();
    let root = Session { connection: Arc::new(Connection::new(outgoing)), id: None };
    (Arc::new(Shared { root, model: Mutex::new(Model::default()), changed: Notify::new() }), commands)
}

fn receive(shared: &Arc<Shared>, message: Option<&str>) {
    let Some(message) = message else {
        shared.model.lock().gone = true;
        shared.root.connection.close();
        return shared.changed.notify_waiters();
    };
    if let Some(event) = shared.root.connection.receive(message).filter(|event| !attach::declines(shared, event)) {
        events::apply(shared, &event);
    }
}
