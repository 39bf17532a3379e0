use std::collections::BTreeMap;
use std::io::{IsTerminal, Read};
use std::path::Path;

use reenact_bundle_format::{Failure, decode_text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use zeroize::Zeroizing;

use super::Run;
use crate::call::Call;
use crate::vault::Vault as Store;
use crate::{Caller, Reply, Result, daemon};

const LARGEST_INPUT: u64 = 1 << 20;

type Values = BTreeMap<String, Zeroizing<String>>;

/// Keep this session's credentials, encrypted, each for one origin
#[derive(Clone, clap::Subcommand, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Vault {
    /// Keep credentials for a sign-in page's origin, beside any others that it has
    ///
    /// On a terminal it asks for them. Otherwise standard input holds one line for each --field, or a JSON object
    /// such as {"username": "ana", "password": "..."}.
    Save {
        /// The sign-in page
        url: String,
        /// What to read: username, email, password, or the name of a recording's secret [default: password, and on
        /// a terminal username too]
        #[arg(long = "field", value_name = "NAME")]
        #[serde(default)]
        fields: Vec<String>,
    },
    /// List the origins, with the names of their values
    List,
    /// Forget an origin's credentials
    Delete { url: String },
    /// Fill in and submit a sign-in form
    Login {
        /// An origin, whose saved sign-in page is opened, or a page of it [default: the current page]
        url: Option<String>,
    },
}

/// The whole address, less any credentials in it, and its origin.
pub(super) fn address(given: &str) -> Result<(url::Url, String)> {
    let whole = super::navigate::complete(given)?;
    let not_web =
        || Failure::usage("bad_url", "that is not a web address", "Give one such as https://example.com/login.");
    let (mut url, origin) = url::Url::parse(&whole).ok().zip(crate::states::web_origin(&whole)).ok_or_else(not_web)?;
    let _ = url.set_username("").and(url.set_password(None));
    Ok((url, origin))
}

pub(super) fn unknown(origin: &str) -> Failure {
    Failure::usage(
        "no_such_entry",
        format!("this session's vault has no entry for {origin}"),
        "See `vault list`, or add one with `vault save`.",
    )
}

impl Run for Vault {
    async fn run(self, caller: &Caller) -> Result<Reply> {
        let store = Store::of(caller)?;
        match self {
            Self::Save { url, fields } => save(&store, &url, &fields),
            Self::List => list(&store),
            Self::Delete { url } => {
                let (_, origin) = address(&url)?;
                store.change(|entries| entries.remove(&origin).ok_or_else(|| unknown(&origin)))?;
                Ok(Reply::new(format!("Deleted the entry for {origin}")).with("origin", origin))
            }
            Self::Login { .. } => daemon::send(caller, self.into()).await,
        }
    }

    async fn in_session(self, call: &Call) -> Result<Reply> {
        let Self::Login { url } = self else {
            return Err(Failure::usage(
                "usage",
                "this command does not run in a session",
                "Run it from the command line.",
            ));
        };
        super::login::login(call, url.as_deref()).await
    }
}

fn save(store: &Store, url: &str, fields: &[String]) -> Result<Reply> {
    let (url, origin) = address(url)?;
    // A wrong key is told before anything is typed.
    store.entries()?;
    let mut values = if std::io::stdin().is_terminal() { ask(fields) } else { read(fields) }?;
    values.retain(|_, value| !value.is_empty());
    if values.is_empty() {
        return Err(bad_input("no value was given"));
    }
    let names: Vec<_> = values.keys().cloned().collect();
    store.change(|entries| {
        let entry = entries.entry(origin.clone()).or_default();
        if entry.url.is_empty() || url.as_str() != format!("{origin}/") {
            entry.url = url.into();
        }
        entry.values.extend(values.into_iter().map(|(name, value)| (name.to_lowercase(), value)));
        Ok(())
    })?;
    Ok(Reply::new(format!("Saved {} for {origin}", names.join(" and "))).with("origin", origin).with("fields", names))
}

fn list(store: &Store) -> Result<Reply> {
    let (mut text, mut listed) = (String::new(), Vec::new());
    for (origin, entry) in store.entries()? {
        let names: Vec<_> = entry.values.into_keys().collect();
        text += &format!("{origin}  {}\n", names.join(", "));
        listed.push(json!({ "origin": origin, "url": entry.url, "fields": names }));
    }
    Ok(Reply::new(if listed.is_empty() { "The vault is empty".into() } else { text }).with("entries", listed))
}

fn bad_input(problem: &str) -> Failure {
    Failure::usage(
        "bad_input",
        problem,
        "Pipe in one line for each --field (by default the password), or a JSON object of texts.",
    )
}

fn ask(fields: &[String]) -> Result<Values> {
    let usual = ["username".to_owned(), "password".to_owned()];
    let ask = |name: &String| {
        let typed = rpassword::prompt_password(format!("{name} (not shown): "));
        Ok((name.clone(), typed.map_err(|error| Failure::reading(Path::new("the terminal"), error))?.into()))
    };
    (if fields.is_empty() { &usual } else { fields }).iter().map(ask).collect()
}

/// No error quotes the input.
fn read(fields: &[String]) -> Result<Values> {
    let mut bytes = Zeroizing::new(Vec::new());
    let read = std::io::stdin().take(LARGEST_INPUT + 1).read_to_end(&mut bytes);
    if read.map_err(|error| Failure::reading(Path::new("standard input"), error))? as u64 > LARGEST_INPUT {
        return Err(bad_input("standard input is larger than 1 MiB"));
    }
    let text = Zeroizing::new(decode_text(&bytes));
    if fields.is_empty() && text.trim_start().strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"')) {
        return serde_json::from_str(&text).map_err(|_| bad_input("standard input is not a JSON object of texts"));
    }
    let usual = ["password".to_owned()];
    let (names, lines) = (if fields.is_empty() { &usual } else { fields }, text.trim_end_matches(['\r', '\n']).lines());
    let count = lines.clone().count();
    if count != names.len() {
        return Err(bad_input(&format!("standard input has {count} lines for {}", names.join(" and "))));
    }
    Ok(names.iter().cloned().zip(lines.map(|line| line.to_owned().into())).collect())
}
