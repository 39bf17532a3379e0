//! `vault login`: a sign-in form of one page, or one that asks for the password on a second.

use reenact_bundle_format::{Action, Failure};
use reenact_recorder::{Request, origin_of};
use reenact_replayer::by_intent::ByIntent;
use reenact_replayer::intent::Intent;

use super::vault::{address, unknown};
use crate::call::Call;
use crate::vault::{Vault, names_for, no_entry};
use crate::{Reply, Result};

struct Login<'a> {
    call: &'a Call,
    replies: Vec<Reply>,
}

pub(super) async fn login(call: &Call, given: Option<&str>) -> Result<Reply> {
    let (page, origin) = match given {
        Some(given) => address(given).map(|(url, origin)| (Some(url.to_string()), origin))?,
        None => (None, origin_of(&call.look(async |page| Ok(page.url())).await?)),
    };
    let entry = Vault::of(&call.caller)?.entries()?.remove(&origin).ok_or_else(|| unknown(&origin))?;
    entry.value("password").ok_or_else(|| no_entry(&origin, "password"))?;
    let page = page.map(|page| if page == format!("{origin}/") { entry.url.clone() } else { page });
    let named = names_for(Intent::FillUsername).iter().any(|name| entry.value(name).is_some());
    let mut login = Login { call, replies: Vec::new() };
    let failure = login.sign_in(page, &origin, named).await.err();
    let text: Vec<_> = login.replies.iter().map(|reply| reply.text.as_str()).collect();
    Ok(Reply { text: text.join("\n"), ..login.replies.last().cloned().unwrap_or_default() }.failed(failure))
}

impl Login<'_> {
    async fn sign_in(&mut self, page: Option<String>, origin: &str, named: bool) -> Result<()> {
        if let Some(url) = page {
            self.keep(self.call.act(Action::Navigate { url }).await?)?;
        }
        let now = origin_of(&self.call.look(async |page| Ok(page.url())).await?);
        if now != origin {
            let hint = format!("If that is its sign-in page, run `vault save {now}` and sign in there.");
            return Err(Failure::new(
                "secret_origin",
                format!("{origin} led to {now}, so nothing was filled in"),
                hint,
            ));
        }
        if named {
            let by_email = self.shows(Intent::FillEmail).await?;
            self.fill(if by_email { Intent::FillEmail } else { Intent::FillUsername }).await?;
            if !self.shows(Intent::FillPassword).await? {
                self.submit().await?;
            }
        }
        self.fill(Intent::FillPassword).await?;
        self.submit().await?;
        if self.shows(Intent::FillPassword).await? {
            let hint = "Take a `snapshot` to see why. If the password has changed, run `vault save` again.";
            return Err(Failure::new(
                "login_refused",
                "the form was sent, but the page still asks for a password",
                hint,
            ));
        }
        Ok(())
    }

    fn target(&self, intent: Intent) -> Result<ByIntent> {
        Ok(ByIntent::new(intent, self.call.caller.cache()?))
    }

    async fn shows(&self, intent: Intent) -> Result<bool> {
        let (target, executor) = (self.target(intent)?, self.call.executor().await?);
        Ok(self.call.look(async |page| target.look(page, executor.gate()).await).await?.is_some())
    }

    async fn fill(&mut self, intent: Intent) -> Result<()> {
        self.keep(self.call.fill_from_vault(&self.target(intent)?, names_for(intent)).await?)
    }

    async fn submit(&mut self) -> Result<()> {
        let target = self.target(Intent::SubmitForm)?;
        self.keep(self.call.perform(Request { target: Some(&target), ..self.call.request(Action::click()) }).await?)
    }

    fn keep(&mut self, mut reply: Reply) -> Result<()> {
        let failure = reply.failure.take();
        self.replies.push(reply);
        failure.map_or(Ok(()), Err)
    }
}
