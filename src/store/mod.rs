//! The SQLite database: sessions, prompts, runs, replies and grades.

mod answers;
mod documents;
mod file;
mod lock;
mod message;
mod prompts;
mod records;
mod replies;
mod runs;
mod sample;
mod sessions;
mod transfer;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, ValueRef};
use rusqlite::{Connection, ToSql, TransactionBehavior};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use answers::Detail;
pub use documents::Document;
pub use lock::RunLock;
pub use prompts::{PromptId, Revision};
pub use records::*;
pub use replies::{Exchange, Seat};
pub use runs::{NewAnswer, NewRun};
pub use sessions::{Session, SessionSummary};

/// An open database. Clones share one connection.
#[derive(Clone)]
pub struct Store {
    connection: Arc<Mutex<Connection>>,
    path: Arc<PathBuf>,
}

impl Store {
    /// Opens the database, creating or migrating it. Any other file is refused and left as it is.
    pub fn open(path: &Path) -> Result<Self> {
        let (connection, path) = file::open(path)?;
        crate::file::protect_database(&path);
        Ok(Self { connection: Arc::new(Mutex::new(connection)), path: Arc::new(path) })
    }

    /// Opens the database, checks all of it and describes it in a line.
    pub fn check(path: &Path) -> Result<String> {
        Self::open(path)?.read(file::check)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn read<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Deferred, work)
    }

    /// Takes the write lock first, so that two writers wait for each other instead of failing.
    fn write<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Immediate, work)
    }

    fn transact<T>(
        &self,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Connection) -> Result<T>,
    ) -> Result<T> {
        let mut connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        let attempt = || {
            let transaction = connection.transaction_with_behavior(behavior)?;
            let result = work(&transaction)?;
            transaction.commit()?;
            Ok(result)
        };
        attempt().map_err(|error| file::explain(error, &self.path))
    }
}

/// A column that holds JSON.
struct Json<T>(T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        let text = serde_json::to_string(&self.0);
        text.map(Into::into).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Json).map_err(FromSqlError::other)
    }
}

/// All rows of a query.
fn rows<T>(
    db: &Connection,
    sql: &str,
    params: impl rusqlite::Params,
    read: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
) -> Result<Vec<T>> {
    Ok(db.prepare_cached(sql)?.query_map(params, read)?.collect::<Result<_, _>>()?)
}

/// The first column of a query's first row, if there is one.
fn value<T: FromSql>(
    db: &Connection,
    sql: &str,
    params: impl rusqlite::Params,
) -> Result<Option<T>> {
    Ok(rows(db, sql, params, |row| row.get(0))?.into_iter().next())
}

fn execute(db: &Connection, sql: &str, params: impl rusqlite::Params) -> Result<usize> {
    Ok(db.prepare_cached(sql)?.execute(params)?)
}

/// Keeps one copy of the value however often it is stored, and gives the digest that finds it.
fn keep_copy(db: &Connection, value: &impl Serialize) -> Result<[u8; 32]> {
    let body = serde_json::to_string(value)?;
    let digest = crate::seed::digest(&[&body]);
    execute(db, "INSERT OR IGNORE INTO copies VALUES (?, ?)", (digest, body))?;
    Ok(digest)
}
