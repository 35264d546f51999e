//! The SQLite database: sessions, prompts, runs, replies and grades.

mod answers;
mod conditions;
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
mod sheets;
mod sql;
mod tools;
mod transfer;
mod upgrade;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use rusqlite::{Connection, TransactionBehavior};

pub use answers::Detail;
pub use conditions::{Conditions, Difference, Limits, ModelRef};
pub use documents::Document;
pub use lock::RunLock;
pub use prompts::{PromptId, Revision};
pub use records::*;
pub use replies::{Exchange, Owner, Slot};
pub use runs::{NewAnswer, NewRun};
pub use sessions::{Session, SessionSummary};
pub use sheets::{Calibration, Sheet, SheetCell, SheetRow};
use sql::{Json, execute, keep_copy, rows, value};
pub use tools::{McpTool, OfferedTool, ToolCallKey, ToolOutput, ToolUse};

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

    /// Like [`Self::open`], but where the disk is read-only or full it opens for reading alone.
    pub fn open_to_read(path: &Path) -> Result<Self> {
        Self::open(path).or_else(|error| {
            let connection = file::open_read_only(path).map_err(|_| error)?;
            Ok(Self { connection: Arc::new(Mutex::new(connection)), path: Arc::new(path.into()) })
        })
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

    /// Rewrites the file, so that nothing which was deleted can still be read in it.
    fn erase_deleted(&self) -> Result<()> {
        let connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        let erased = connection.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);");
        erased.map_err(|error| file::explain(error.into(), &self.path))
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
