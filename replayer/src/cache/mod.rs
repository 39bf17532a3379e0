//! What has worked before, by site, page and intent, in one SQLite file that parallel runs can share.
//!
//! An entry is only ever a suggestion: whoever recalls one checks it against the page and the recording.

mod key;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::time::Duration;

use reenact_bundle_format::{Diagnostic, Exit, Fingerprint, Timestamp, fs};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OptionalExtension, TransactionBehavior, params};
use serde::Serialize;

pub use key::{Key, Lesson};

/// "RNAC", which marks a database as one of ours.
const APPLICATION_ID: i32 = 0x524e_4143;
const VERSION: i32 = 1;
/// Beyond this, the entries that were used longest ago go.
const MOST_ENTRIES: u32 = 10_000;

const SCHEMA: &str = "
    CREATE TABLE entries (
        site TEXT NOT NULL, page TEXT NOT NULL, intent TEXT NOT NULL,
        fingerprint TEXT NOT NULL, successes INTEGER NOT NULL, used_at INTEGER NOT NULL,
        PRIMARY KEY (site, page, intent)
    );
    CREATE INDEX by_age ON entries (used_at);";

#[derive(Debug, thiserror::Error)]
pub enum CacheError {
    #[error("{} is another program's database, not an intent cache", .0.display())]
    Foreign(PathBuf),
    #[error("cannot use the intent cache {}: {cause}", path.display())]
    Unusable { path: PathBuf, cause: String },
}

impl Diagnostic for CacheError {
    fn code(&self) -> &'static str {
        "cache_unusable"
    }

    fn hint(&self) -> String {
        "Give --cache the path of a file that Reenact may create and write.".into()
    }

    fn exit(&self) -> Exit {
        Exit::Usage
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Entry {
    #[serde(flatten)]
    pub key: Key,
    /// The element, in words.
    pub element: String,
    pub successes: u32,
    pub used_at: Timestamp,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Stats {
    pub entries: u32,
    pub sites: u32,
    /// How many interactions the entries were learned from.
    pub successes: u32,
    pub bytes: u64,
}

/// Holds no connection between calls, so the file can be cleared, replaced or restored at any time.
#[derive(Debug, Clone)]
pub struct Cache {
    path: PathBuf,
}

enum Fault {
    Foreign,
    /// Damaged, or written by another version.
    Unreadable,
    Other(String),
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            // `Unknown` is SQLITE_ERROR, which these fixed statements get only from a damaged schema.
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown) | None => Self::Unreadable,
            Some(_) => Self::Other(error.to_string()),
        }
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Self::Other(error.to_string())
    }
}

impl Cache {
    /// The file is made when there is first something to learn.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn recall(&self, key: &Key) -> Result<Option<Fingerprint>, CacheError> {
        self.if_present(|database| {
            let query = "SELECT fingerprint FROM entries WHERE site = ? AND page = ? AND intent = ?";
            let stored = database.query_row(query, [&key.site, &key.page, &key.intent], |row| row.get::<_, String>(0));
            stored.optional()?.as_deref().map(parse).transpose()
        })
    }

    /// Stores all of the lessons or none.
    pub fn learn(&self, lessons: &[Lesson]) -> Result<(), CacheError> {
        if lessons.is_empty() {
            return Ok(());
        }
        self.with(|database| {
            let transaction = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
            for Lesson { key, fingerprint } in lessons {
                let stored = serde_json::to_string(fingerprint).expect("a fingerprint is plain data");
                transaction.execute(
                    "INSERT INTO entries VALUES (?1, ?2, ?3, ?4, 1, ?5)
                     ON CONFLICT DO UPDATE SET fingerprint = ?4, successes = successes + 1, used_at = ?5",
                    params![key.site, key.page, key.intent, stored, Timestamp::now().as_millisecond()],
                )?;
            }
            transaction.execute(
                "DELETE FROM entries WHERE rowid IN (SELECT rowid FROM entries ORDER BY used_at DESC LIMIT -1 OFFSET ?)",
                [MOST_ENTRIES],
            )?;
            Ok(transaction.commit()?)
        })
    }

    pub fn list(&self) -> Result<Vec<Entry>, CacheError> {
        self.if_present(|database| {
            let mut query = database.prepare("SELECT * FROM entries ORDER BY site, page, intent")?;
            let entries = query.query_and_then([], |row| {
                Ok(Entry {
                    key: Key { site: row.get("site")?, page: row.get("page")?, intent: row.get("intent")? },
                    element: crate::heal::describe(&parse(&row.get::<_, String>("fingerprint")?)?.element),
                    successes: row.get("successes")?,
                    used_at: Timestamp::from_millisecond(row.get("used_at")?).map_err(|_| Fault::Unreadable)?,
                })
            })?;
            entries.collect()
        })
    }

    pub fn stats(&self) -> Result<Stats, CacheError> {
        self.if_present(|database| {
            let bytes = std::fs::metadata(&self.path)?.len();
            let query = "SELECT count(*), count(DISTINCT site), coalesce(sum(successes), 0) FROM entries";
            Ok(database.query_row(query, [], |row| {
                Ok(Stats { entries: row.get(0)?, sites: row.get(1)?, successes: row.get(2)?, bytes })
            })?)
        })
    }

    /// Forgets everything, and says how many entries that was.
    pub fn clear(&self) -> Result<usize, CacheError> {
        self.if_present(|database| {
            let forgotten = database.execute("DELETE FROM entries", [])?;
            database.execute_batch("VACUUM")?;
            Ok(forgotten)
        })
    }

    fn if_present<T: Default>(&self, work: impl Fn(&mut Connection) -> Result<T, Fault>) -> Result<T, CacheError> {
        if self.path.exists() { self.with(work) } else { Ok(T::default()) }
    }

    fn with<T>(&self, work: impl Fn(&mut Connection) -> Result<T, Fault>) -> Result<T, CacheError> {
        let attempt = || work(&mut self.open()?);
        let outcome = match attempt() {
            Err(Fault::Unreadable) => self.rebuild().and_then(|()| attempt()),
            outcome => outcome,
        };
        outcome.map_err(|fault| match fault {
            Fault::Foreign => CacheError::Foreign(self.path.clone()),
            Fault::Unreadable => CacheError::Unusable { path: self.path.clone(), cause: "it is damaged".into() },
            Fault::Other(cause) => CacheError::Unusable { path: self.path.clone(), cause },
        })
    }

    fn connect(&self) -> Result<Connection, Fault> {
        // Closing a file drops this process's locks on it, so only a file that does not exist yet is opened here.
        if !self.path.exists() {
            match fs::temporary_beside(&self.path)?.into_temp_path().persist_noclobber(&self.path) {
                Err(failed) if failed.error.kind() != std::io::ErrorKind::AlreadyExists => {
                    return Err(failed.error.into());
                }
                _ => {}
            }
        }
        let database = Connection::open(&self.path)?;
        database.busy_timeout(Duration::from_secs(20))?;
        Ok(database)
    }

    fn open(&self) -> Result<Connection, Fault> {
        let mut database = self.connect()?;
        // What a power cut damages is rebuilt, so no step waits for the disk.
        database.pragma_update(None, "synchronous", "OFF")?;
        if is_blank(&database)? {
            let transaction = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
            if is_blank(&transaction)? {
                transaction.execute_batch(SCHEMA)?;
                transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
                transaction.pragma_update(None, "user_version", VERSION)?;
            }
            transaction.commit()?;
        }
        Ok(database)
    }

    /// Empties the file through SQLite, which respects other runs' locks. The path may have been given by mistake, so
    /// what was there is kept beside it.
    fn rebuild(&self) -> Result<(), Fault> {
        let kept = self.path.with_added_extension("corrupt");
        if !kept.exists() {
            std::fs::copy(&self.path, kept)?;
        }
        let database = self.connect()?;
        database.set_db_config(DbConfig::SQLITE_DBCONFIG_RESET_DATABASE, true)?;
        Ok(database.execute_batch("VACUUM")?)
    }
}

/// Whether the database is new. If not, it must be a cache of this version.
fn is_blank(database: &Connection) -> Result<bool, Fault> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                 FROM pragma_application_id, pragma_user_version";
    match database.query_row(query, [], |row| Ok((row.get(0)?, row.get(1)?, row.get::<_, u32>(2)?)))? {
        (_, _, 0) => Ok(true),
        (APPLICATION_ID, VERSION, _) => Ok(false),
        (APPLICATION_ID, _, _) => Err(Fault::Unreadable),
        _ => Err(Fault::Foreign),
    }
}

fn parse(stored: &str) -> Result<Fingerprint, Fault> {
    serde_json::from_str(stored).map_err(|_| Fault::Unreadable)
}
