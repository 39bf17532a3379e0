//! What sites have stored in a context, taken out of one browser and put into another.

mod aside;
mod cookies;
mod tabs;
mod track;

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use self::aside::Aside;
pub(crate) use self::aside::intercept;
pub use self::cookies::Cookie;
pub use self::tabs::KeptTab;
pub(crate) use self::track::{ContextStorage, TabStorage, navigated};
use crate::{Context, Result, script};

/// Playwright's `storageState`, with `sessionStorage` added.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct StorageState {
    pub cookies: Vec<Cookie>,
    #[serde(default)]
    pub origins: Vec<OriginStorage>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OriginStorage {
    pub origin: String,
    #[serde(default)]
    pub local_storage: Vec<StoredItem>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub session_storage: Vec<StoredItem>,
    /// Each a database, as `storage.js` writes it.
    #[serde(default, rename = "indexedDB", skip_serializing_if = "Vec::is_empty")]
    pub indexed_db: Vec<Box<RawValue>>,
}

/// Both are kept as JSON text, since a page's strings need not be valid Unicode.
#[derive(Clone, Serialize, Deserialize)]
pub struct StoredItem {
    name: Box<RawValue>,
    value: Box<RawValue>,
}

impl StoredItem {
    /// Its name and value, if both are text.
    pub fn text(&self) -> Option<(String, String)> {
        serde_json::from_str(self.name.get()).ok().zip(serde_json::from_str(self.value.get()).ok())
    }
}

/// An expression that evaluates `call` beside the functions of `storage.js`, with `input` in scope.
fn with_input(call: &str, input: &impl Serialize) -> String {
    static SOURCE: LazyLock<String> =
        LazyLock::new(|| script::join(&[include_str!("../../js/clones.js"), include_str!("../../js/storage.js")]));
    let input = json!(serde_json::to_string(input).expect("storage is plain data"));
    format!("(input => {{ 'use strict';\n{}\nreturn {call} }})(JSON.parse({input}))", *SOURCE)
}

impl Context {
    /// The cookies, and the storage of every origin visited. Also gives, in words, what could not be copied.
    pub async fn save_state(&self) -> Result<(StorageState, Vec<String>)> {
        let mut state = StorageState { cookies: self.cookies().await?, origins: Vec::new() };
        let (visited, mut left_out) = (self.visited(), Vec::new());
        if visited.is_empty() {
            return Ok((state, left_out));
        }
        let aside = Aside::open(self).await?;
        for origin in &visited {
            let read: Option<(_, Vec<String>)> = aside.at(origin, &with_input("readOrigin()", &())).await?;
            let Some((stored, uncopied)) = read else { continue };
            state.origins.push(stored);
            left_out.extend(uncopied);
        }
        drop(aside);
        // Where tabs differ, the current one counts.
        let (mut pages, current) = (self.pages(), self.current_if_any().map(|page| page.number()));
        pages.sort_by_key(|page| Some(page.number()) == current);
        for page in pages {
            for (origin, items) in page.session_storage().await? {
                if let Some(stored) = state.origins.iter_mut().find(|stored| stored.origin == origin) {
                    stored.session_storage = items;
                }
            }
        }
        Ok((state, left_out))
    }

    /// Replaces the cookies and storage of the sites that the state knows. It asks nothing of any server.
    pub async fn restore_state(&self, state: &StorageState) -> Result<()> {
        self.replace_cookies(state).await?;
        if state.origins.is_empty() {
            return Ok(());
        }
        let page = self.current().await?;
        self.add_visited(state.origins.iter().map(|stored| stored.origin.clone()));
        let aside = Aside::open(self).await?;
        for stored in &state.origins {
            aside.delete_databases(&stored.origin).await?;
            aside.at::<()>(&stored.origin, &with_input("writeOrigin(input)", stored)).await?;
            page.set_session_storage(&stored.origin, &stored.session_storage).await?;
        }
        Ok(())
    }
}
