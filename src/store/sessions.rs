//! Named sessions, each with its own drafts, revisions and runs.

use anyhow::{Context, Result};
use rusqlite::Connection;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Json, Store, execute, rows, runs, value};
use crate::error::bad_input;
use crate::text::{did_you_mean, is_unsafe};

const FIRST_NAME: &str = "default";

#[derive(Debug, Clone, PartialEq)]
pub struct Session {
    pub id: i64,
    pub name: String,
}

/// A session as lists show it.
#[derive(Debug, Clone, Serialize)]
pub struct SessionSummary {
    pub name: String,
    pub current: bool,
    pub revisions: u32,
    pub runs: u32,
}

impl Store {
    /// The named session, created if need be; without a name, the current one.
    pub fn session(&self, name: Option<&str>) -> Result<Session> {
        let name = match name {
            Some(name) => name.trim().to_owned(),
            None => self.read(current)?,
        };
        match self.read(|db| find(db, &name))? {
            Some(session) => Ok(session),
            None => self.write(|db| find(db, &name)?.map_or_else(|| create(db, &name), Ok)),
        }
    }

    pub fn existing_session(&self, name: &str) -> Result<Session> {
        if let Some(session) = self.read(|db| find(db, name))? {
            return Ok(session);
        }
        let known = self.sessions()?;
        let hint = did_you_mean(name, known.iter().map(|session| session.name.as_str()));
        Err(bad_input!("there is no session \"{name}\".{hint}").into())
    }

    pub fn create_session(&self, name: &str) -> Result<Session> {
        self.write(|db| create(db, name.trim()))
    }

    /// Makes the session the one that is used when none is named.
    pub fn switch_session(&self, session: &Session) -> Result<()> {
        let sql =
            "UPDATE sessions SET opened = (SELECT max(opened) + 1 FROM sessions) WHERE id = ?";
        self.write(|db| execute(db, sql, [session.id]).map(drop))
    }

    pub fn rename_session(&self, session: &Session, name: &str) -> Result<Session> {
        let name = name.trim();
        self.write(|db| {
            check_free(db, name)?;
            execute(db, "UPDATE sessions SET name = ? WHERE id = ?", (name, session.id))?;
            Ok(Session { id: session.id, name: name.to_owned() })
        })
    }

    /// Deletes the session with its runs and the replies that only it used, beyond recovery.
    pub fn delete_session(&self, session: &Session) -> Result<()> {
        self.write(|db| {
            let ids = |sql| rows(db, sql, [session.id], |row| row.get::<_, i64>(0));
            let side_replies = ids("SELECT reply FROM side_replies WHERE session = ?")?;

            runs::delete(db, self.path(), &ids("SELECT id FROM runs WHERE session = ?")?)?;
            execute(db, "DELETE FROM sessions WHERE id = ?", [session.id])?;
            runs::delete_unused_replies(db, &side_replies)?;
            runs::delete_unused_copies(db)
        })?;
        self.erase_deleted()
            .context("the session is deleted, but its text may still be in the file")
    }

    pub fn sessions(&self) -> Result<Vec<SessionSummary>> {
        let sql = "SELECT name, (SELECT count(*) FROM revisions WHERE session = s.id),
                          (SELECT count(*) FROM runs WHERE session = s.id)
                   FROM sessions s ORDER BY name";
        self.read(|db| {
            let current = current(db)?;
            rows(db, sql, [], |row| {
                let (name, revisions, runs): (String, _, _) = row.try_into()?;
                Ok(SessionSummary { current: name == current, name, revisions, runs })
            })
        })
    }

    /// Where the user left the TUI. A place that cannot be read is as good as none.
    pub fn place<T: DeserializeOwned>(&self, session: &Session) -> Result<Option<T>> {
        let sql = "SELECT place FROM sessions WHERE id = ? AND place IS NOT NULL";
        let text: Option<String> = self.read(|db| value(db, sql, [session.id]))?;
        Ok(text.and_then(|text| serde_json::from_str(&text).ok()))
    }

    pub fn save_place(&self, session: &Session, place: &impl Serialize) -> Result<()> {
        let sql = "UPDATE sessions SET place = ? WHERE id = ?";
        self.write(|db| execute(db, sql, (Json(place), session.id)).map(drop))
    }
}

fn current(db: &Connection) -> Result<String> {
    let sql = "SELECT name FROM sessions WHERE opened > 0 ORDER BY opened DESC LIMIT 1";
    Ok(value(db, sql, [])?.unwrap_or_else(|| FIRST_NAME.to_owned()))
}

pub(super) fn find(db: &Connection, name: &str) -> Result<Option<Session>> {
    let id = value(db, "SELECT id FROM sessions WHERE name = ?", [name])?;
    Ok(id.map(|id| Session { id, name: name.to_owned() }))
}

pub(super) fn create(db: &Connection, name: &str) -> Result<Session> {
    check_free(db, name)?;
    // The first session is current from the start, so that it stays so when it is renamed.
    execute(db, "INSERT INTO sessions (name, opened) VALUES (?1, ?1 = ?2)", [name, &current(db)?])?;
    Ok(Session { id: db.last_insert_rowid(), name: name.to_owned() })
}

fn check_free(db: &Connection, name: &str) -> Result<()> {
    if name.is_empty() || name.chars().count() > 80 || name.contains(|c| is_unsafe(c) || c == '\n')
    {
        return Err(bad_input!("a session's name is one line of 1 to 80 characters").into());
    }
    match find(db, name)? {
        Some(_) => Err(bad_input!("there is already a session \"{name}\"").into()),
        None => Ok(()),
    }
}
