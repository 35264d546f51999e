//! What a session keeps whole, as JSON: own materials, dialogues and searches.

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Json, RunLock, Session, Store, execute, lock, rows, value};

/// Something that a session keeps under a name. It must hold no row id, which importing changes.
pub trait Document: Serialize + DeserializeOwned {
    const KIND: &'static str;

    /// Unique among the session's documents of this kind.
    fn name(&self) -> String;
}

impl Store {
    /// Adds the document, or replaces the one of its name.
    pub fn save_document<T: Document>(&self, session: &Session, document: &T) -> Result<()> {
        let sql = "INSERT INTO documents (session, kind, name, body) VALUES (?, ?, ?, ?)
                   ON CONFLICT DO UPDATE SET body = excluded.body";
        let params = (session.id, T::KIND, document.name(), Json(document));
        self.write(|db| execute(db, sql, params).map(drop))
    }

    /// Oldest first.
    pub fn documents<T: Document>(&self, session: &Session) -> Result<Vec<T>> {
        let sql = "SELECT body FROM documents WHERE session = ? AND kind = ? ORDER BY id";
        self.read(|db| rows(db, sql, (session.id, T::KIND), |row| Ok(row.get::<_, Json<T>>(0)?.0)))
    }

    pub fn delete_document<T: Document>(&self, session: &Session, name: &str) -> Result<()> {
        let sql = "DELETE FROM documents WHERE session = ? AND kind = ? AND name = ?";
        self.write(|db| execute(db, sql, (session.id, T::KIND, name)).map(drop))
    }

    /// The sole right to work on a saved document, or `None` while another process has it.
    pub fn claim_document<T: Document>(
        &self,
        session: &Session,
        name: &str,
    ) -> Result<Option<RunLock>> {
        let sql = "SELECT id FROM documents WHERE session = ? AND kind = ? AND name = ?";
        let id: Option<i64> = self.read(|db| value(db, sql, (session.id, T::KIND, name)))?;
        lock::take(self.path(), &format!("document-{}", id.unwrap_or_default()))
    }
}
