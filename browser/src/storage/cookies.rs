//! Cookies, between the protocol's form and that of Playwright's `storageState`.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::StorageState;
use crate::{Context, Result};

const WITH_THE_SESSION: f64 = -1.0;
const LONG_AGO: f64 = 1.0;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    pub name: String,
    pub value: String,
    /// With a leading dot if subdomains get it too.
    pub domain: String,
    pub path: String,
    /// In seconds since 1970.
    #[serde(default = "with_the_session")]
    pub expires: f64,
    #[serde(default)]
    pub http_only: bool,
    #[serde(default)]
    pub secure: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub same_site: Option<String>,
    /// The top-level site of a partitioned cookie.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partition_key: Option<String>,
    #[serde(default, rename = "_crHasCrossSiteAncestor", skip_serializing_if = "Option::is_none")]
    pub cross_site_ancestor: Option<bool>,
}

fn with_the_session() -> f64 {
    WITH_THE_SESSION
}

impl Cookie {
    /// None for one in a partition that no later page can be in.
    fn from_protocol(mut cookie: Value) -> Option<Self> {
        let key = cookie["partitionKey"].take();
        cookie["partitionKey"] = key["topLevelSite"].clone();
        cookie["_crHasCrossSiteAncestor"] = key["hasCrossSiteAncestor"].clone();
        (cookie["partitionKeyOpaque"] != true).then(|| serde_json::from_value(cookie).ok())?
    }

    fn to_protocol(&self) -> Value {
        let mut cookie = json!(self);
        if let Some(site) = &self.partition_key {
            let crosses = self.cross_site_ancestor.unwrap_or(true);
            cookie["partitionKey"] = json!({ "topLevelSite": site, "hasCrossSiteAncestor": crosses });
        }
        cookie
    }

    fn goes_to(&self, host: &str) -> bool {
        let under = self.domain.starts_with('.') && host.ends_with(&self.domain);
        under || self.domain.trim_start_matches('.') == host
    }
}

impl Context {
    fn storage_params(&self, mut params: Value) -> Value {
        if let Some(id) = self.protocol_id() {
            params["browserContextId"] = json!(id);
        }
        params
    }

    pub async fn cookies(&self) -> Result<Vec<Cookie>> {
        #[derive(Deserialize)]
        struct Jar {
            cookies: Vec<Value>,
        }
        let jar: Jar = self.shared.root.call("Storage.getCookies".into(), &self.storage_params(json!({}))).await?;
        Ok(jar.cookies.into_iter().filter_map(Cookie::from_protocol).collect())
    }

    pub async fn set_cookies(&self, cookies: &[Cookie]) -> Result<()> {
        let cookies: Vec<_> = cookies.iter().map(Cookie::to_protocol).collect();
        let params = self.storage_params(json!({ "cookies": cookies }));
        self.shared.root.call::<Value, _>("Storage.setCookies".into(), &params).await.map(drop)
    }

    pub(super) async fn replace_cookies(&self, state: &StorageState) -> Result<()> {
        let visited =
            state.origins.iter().filter_map(|stored| Some(url::Url::parse(&stored.origin).ok()?.host_str()?.into()));
        let domains = state.cookies.iter().map(|cookie| cookie.domain.trim_start_matches('.').to_owned());
        let hosts: std::collections::HashSet<String> = domains.chain(visited).collect();
        let mut old = self.cookies().await?;
        old.retain(|cookie| hosts.iter().any(|host| cookie.goes_to(host)));
        // The browser refuses a whole list for one bad cookie, so nothing is deleted until it has taken the new ones.
        self.set_cookies(&state.cookies).await?;
        if !old.is_empty() {
            old.iter_mut().for_each(|cookie| cookie.expires = LONG_AGO);
            self.set_cookies(&old).await?;
            self.set_cookies(&state.cookies).await?;
        }
        Ok(())
    }
}
