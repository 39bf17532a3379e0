//! What the person in control does to the page. Input goes in as it came, and the recorder's one capture path makes
//! steps of it. What a browser would handle outside the page goes through the executor.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures_util::future::BoxFuture;
use reenact_browser::{Error as BrowserError, FileChooser, Handle, Input, Page, Widget};
use reenact_bundle_format::{Action, Actor, Button, Failure, Value as Text, fs};
use reenact_recorder::{Executor, Gate, Locate, Request, Search};
use serde_json::{Value, json};
use tokio::sync::{Notify, watch};
use tokio::task::JoinHandle;

use super::Seat;
use super::order::{Deed, Upload};
use crate::Result;
use crate::commands::complete_address;
use crate::control::ControlState;

#[derive(Default)]
pub(super) struct Hand {
    /// The drop-down or picker that the viewer is drawing.
    widget: RefCell<Option<(Handle, Widget)>>,
    /// Whether the last press opened that instead of going to the page, so that its release must not go either.
    withheld: Cell<bool>,
    chooser: std::rc::Rc<Chooser>,
    listening: RefCell<Option<JoinHandle<()>>>,
}

#[derive(Default)]
struct Chooser {
    open: RefCell<Option<FileChooser>>,
    opened: Notify,
}

impl Hand {
    /// Gives whether the chooser takes several files.
    pub async fn chooser_opened(&self) -> bool {
        self.chooser.opened.notified().await;
        self.chooser.open.borrow().as_ref().is_some_and(|chooser| chooser.multiple)
    }

    /// A page may open a chooser for some seconds after a press, so the wait outlasts the input. It must not outlast
    /// the takeover, or it would take the chooser that an agent's upload opens.
    fn listen_for_chooser(&self, page: &Page, mut control: watch::Receiver<ControlState>) {
        page.intercept_choosers(true);
        let (page, chooser) = (page.clone(), self.chooser.clone());
        let listen = tokio::task::spawn_local(async move {
            tokio::select! {
                _ = control.wait_for(|state| state.person.is_none()) => {}
                opened = page.next_chooser() => if let Ok(opened) = opened {
                    chooser.open.replace(Some(opened));
                    chooser.opened.notify_one();
                }
            }
        });
        self.listening.replace(Some(listen)).iter().for_each(JoinHandle::abort);
    }
}

/// An element that the person has already pointed at.
struct Pointed(Handle);

impl Locate for Pointed {
    fn locate<'a>(&'a self, _: &'a Page, _: &'a Gate) -> BoxFuture<'a, reenact_recorder::Result<Search>> {
        Box::pin(async {
            match self.0.state().await {
                Err(BrowserError::Detached) => Err(gone().into()),
                _ => Ok(Search::Found(self.0.clone(), None)),
            }
        })
    }

    fn describe(&self) -> String {
        "the field".into()
    }
}

fn gone() -> Failure {
    Failure::new("field_gone", "that field is no longer on the page", "Click it again.")
}

impl Seat {
    pub(super) async fn drive(&self, deed: Deed) -> Result<Value> {
        let acts = !matches!(deed, Deed::Input { input: Input::Move(_) | Input::Wheel { .. } } | Deed::Copy);
        match self.call.claim_control(self.number, acts).await {
            // Input that was on its way when control passed is no mistake of the person's.
            Err(_) if matches!(deed, Deed::Input { .. }) => return Ok(Value::Null),
            claimed => claimed?,
        }
        let executor = self.call.executor().await?;
        let page = executor.context().current().await?;
        let mut target = None;
        let action = match deed {
            Deed::Input { input } => return self.input(&executor, &page, input).await,
            Deed::Copy => return Ok(executor.gate().scrub(&page.selected_text().await?).into()),
            Deed::Choose { index } => {
                let Some((handle, Widget::List { options })) = self.hand.widget.take() else { return Err(gone()) };
                target = Some(Pointed(handle));
                Action::Select { labels: vec![options.get(index).ok_or_else(gone)?.label.clone()] }
            }
            Deed::Pick { value } => {
                target = Some(Pointed(self.hand.widget.take().ok_or_else(gone)?.0));
                Action::Fill { value: Text::Text(value) }
            }
            Deed::Upload { files } => {
                let (chooser, folder) = (self.hand.chooser.open.take(), page.context().uploads_folder());
                let files = files.iter().map(|file| file.save(&folder)).collect::<Result<Vec<_>>>()?;
                return Ok(chooser.ok_or_else(gone)?.answer(&files).await.map(|()| Value::Null)?);
            }
            Deed::Navigate { url } => Action::Navigate { url: web_address(&url)? },
            Deed::Back => Action::Back,
            Deed::Forward => Action::Forward,
            Deed::Reload => Action::Reload,
            Deed::NewTab => Action::NewPage,
            Deed::SwitchTab { tab } => Action::SwitchPage { page: tab },
            Deed::CloseTab { tab } => Action::ClosePage { page: tab },
            Deed::Dialog { accept, text } => Action::Dialog { accept, text: text.map(Text::Text) },
        };
        let (target, author) = (target.as_ref().map(|target| target as &dyn Locate), Some(self.call.caller.operator()));
        let request = Request { target, actor: Actor::Human, author, ..self.call.request(action) };
        executor.perform(request).await?.failure.map_or(Ok(Value::Null), Err)
    }

    async fn input(&self, executor: &Executor, page: &Page, input: Input) -> Result<Value> {
        let relay = async {
            let opening = match &input {
                Input::Down(pointer) if pointer.button == Some(Button::Left) => Some(Some(pointer.at)),
                Input::KeyDown(key) if key.opens_widget() => Some(None),
                Input::Up(_) | Input::KeyUp(_) if self.hand.withheld.take() => return Ok(Value::Null),
                _ => None,
            };
            let widget = match opening {
                Some(place) => page.widget_at(place).await.ok().flatten(),
                None => None,
            };
            if let Some((handle, widget)) = widget {
                let answer = json!(executor.gate().scrub_all(&widget));
                self.hand.widget.replace(Some((handle, widget)));
                self.hand.withheld.set(true);
                return Ok(answer);
            }
            if matches!(input, Input::Down(_)) || matches!(&input, Input::KeyDown(key) if key.may_activate()) {
                self.hand.withheld.set(false);
                self.hand.listen_for_chooser(page, self.call.session.control.subscribe());
                self.call.learn_unseen_secret(executor, page).await;
            }
            page.relay(input).await.map(|()| Value::Null)
        };
        match tokio::time::timeout(self.call.caller.timeout(), relay).await {
            // As in a window of their own, input to a page that is blocked or going away is lost.
            Ok(Err(BrowserError::DialogOpen(_) | BrowserError::Detached | BrowserError::Closed)) => Ok(Value::Null),
            Ok(relayed) => Ok(relayed?),
            Err(_) => {
                let why = page.unstick().await.unwrap_or("the page did not answer");
                Err(Failure::new("timeout", why, "Try again, or reload the page."))
            }
        }
    }
}

/// A guest drives web pages. The files of the machine that the browser runs on are not theirs to read.
fn web_address(given: &str) -> Result<String> {
    let address = complete_address(given)?;
    if url::Url::parse(&address).is_ok_and(|url| matches!(url.scheme(), "http" | "https") || address == "about:blank") {
        return Ok(address);
    }
    Err(Failure::usage("bad_url", "the viewer opens only http and https addresses", "Use `navigate` for others."))
}

impl Upload {
    /// Each file has a folder of its own, so that it keeps its name.
    fn save(&self, uploads: &Path) -> Result<PathBuf> {
        let bad = |why: &str| Failure::reading(Path::new(&self.name), why);
        let name = Path::new(&self.name).file_name().ok_or_else(|| bad("it has no name"))?;
        let bytes = STANDARD.decode(&self.base64).map_err(|_| bad("it did not arrive whole"))?;
        let path = uploads.join(reenact_bundle_format::salt::random_hex()).join(name);
        fs::write_atomically(&path, &bytes).map_err(|error| Failure::writing(&path, error))?;
        Ok(path)
    }
}
