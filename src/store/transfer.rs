//! Moving a session between databases. The file is itself a database with that one session, so
//! the same migrations open it in later releases.

use std::path::Path;

use anyhow::Result;
use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};

use super::{Session, Store, execute, rows, sessions, value};
use crate::error::bad_input;
use crate::file::{self, Mode};

const RUNS: &str = "SELECT id FROM runs WHERE session = ?1";
const ANSWERS: &str =
    "SELECT id FROM answers WHERE run IN (SELECT id FROM runs WHERE session = ?1)";

impl Store {
    /// Writes the session to a new file.
    pub fn export_session(&self, session: &Session, path: &Path) -> Result<()> {
        file::check_writable(path, Mode::NewPrivate)?;
        let scratch = tempfile::tempdir()?;
        let single = Self::open(&scratch.path().join("session"))?;
        self.copy_session(session, &single, &session.name)?;

        let whole = scratch.path().join("whole");
        let connection =
            single.connection.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        connection.execute("VACUUM INTO ?", [whole.to_string_lossy()])?;
        file::write(path, std::fs::read(&whole)?, Mode::NewPrivate)
    }

    /// Adds the session in an exported file, under the given name or else a free one like its own.
    pub fn import_session(&self, file: &[u8], name: Option<&str>) -> Result<Session> {
        let scratch = tempfile::tempdir()?;
        let path = scratch.path().join("session");
        std::fs::write(&path, file)?;
        let source = Self::open(&path).map_err(|error| {
            bad_input!("{}", error.to_string().replace(&*path.to_string_lossy(), "to import"))
        })?;

        let [only] = &source.sessions()?[..] else {
            return Err(
                bad_input!("this is not one session; `sessions export` writes such files").into()
            );
        };

        let taken = self.sessions()?;
        let numbered = (2..).map(|n| format!("{} {n}", only.name));
        let mut free = [only.name.clone()].into_iter().chain(numbered);
        let free = free.find(|name| taken.iter().all(|session| session.name != *name));
        let name = name.map(str::to_owned).or(free).unwrap_or_default();
        source.copy_session(&source.existing_session(&only.name)?, self, &name)
    }

    fn copy_session(&self, session: &Session, target: &Store, name: &str) -> Result<Session> {
        self.read(|from| {
            target.write(|to| {
                let copy = sessions::create(to, name)?;
                let place: Option<Option<String>> =
                    value(from, "SELECT place FROM sessions WHERE id = ?", [session.id])?;
                execute(
                    to,
                    "UPDATE sessions SET place = ? WHERE id = ?",
                    (place.flatten(), copy.id),
                )?;
                Copier::new(from, to, session.id, copy.id)?.copy_all()?;
                Ok(copy)
            })
        })
    }
}

/// Copies a session's rows, moving their ids past those in use.
struct Copier<'a> {
    from: &'a Connection,
    to: &'a Connection,
    session: i64,
    /// The session's id in the database that it is copied to.
    copy: i64,
    shifts: Vec<IdShift>,
}

/// What is added to the ids of one table.
struct IdShift {
    table: &'static str,
    /// The name of the columns that refer to it.
    column: &'static str,
    by: i64,
}

impl<'a> Copier<'a> {
    fn new(from: &'a Connection, to: &'a Connection, session: i64, copy: i64) -> Result<Self> {
        let mut shifts = vec![IdShift { table: "sessions", column: "session", by: copy - session }];
        let tables = [
            ("documents", ""),
            ("runs", "run"),
            ("trials", "trial"),
            ("answers", "answer"),
            ("replies", "reply"),
        ];
        for (table, column) in tables {
            let sql = format!(
                "SELECT max(coalesce((SELECT max(id) FROM {table}), 0),
                            coalesce((SELECT seq FROM sqlite_sequence WHERE name = '{table}'), 0))"
            );
            shifts.push(IdShift { table, column, by: value(to, &sql, [])?.unwrap_or(0) });
        }
        Ok(Self { from, to, session, copy, shifts })
    }

    fn copy_all(&self) -> Result<()> {
        for table in ["drafts", "revisions", "documents", "overrides", "runs"] {
            self.copy(table, "session = ?1")?;
        }
        let replies = format!(
            "id IN (SELECT reply FROM ballots WHERE answer IN ({ANSWERS})
                    UNION SELECT reply FROM turns WHERE answer IN ({ANSWERS})
                    UNION SELECT reply FROM side_replies WHERE session = ?1)"
        );
        let copies = format!(
            "digest IN (SELECT question FROM answers WHERE run IN ({RUNS})
                        UNION SELECT opening FROM replies WHERE {replies})"
        );
        self.copy("trials", &format!("run IN ({RUNS})"))?;
        self.copy("sheets", &format!("run IN ({RUNS})"))?;
        self.copy("answers", &format!("run IN ({RUNS})"))?;
        self.copy("replies", &replies)?;
        self.copy("tool_results", &format!("reply IN (SELECT id FROM replies WHERE {replies})"))?;
        self.copy("ballots", &format!("answer IN ({ANSWERS})"))?;
        self.copy("turns", &format!("answer IN ({ANSWERS})"))?;
        self.copy("side_replies", "session = ?1")?;
        self.copy("copies", &copies)?;

        // A session from elsewhere must not decide which file this machine writes.
        let sql =
            format!("UPDATE sheets SET body = json_remove(body, '$.output') WHERE run IN ({RUNS})");
        execute(self.to, &sql, [self.copy]).map(drop)
    }

    fn copy(&self, table: &str, condition: &str) -> Result<()> {
        let columns: Vec<String> =
            rows(self.to, "SELECT name FROM pragma_table_info(?)", [table], |row| row.get(0))?;
        let shifted = |column: &String| {
            let applies = |shift: &&IdShift| {
                shift.column == column || (shift.table == table && column == "id")
            };
            match self.shifts.iter().find(applies) {
                Some(shift) => format!("{column} + {}", shift.by),
                None => column.clone(),
            }
        };

        let selected: Vec<String> = columns.iter().map(shifted).collect();
        let mut select = self
            .from
            .prepare(&format!("SELECT {} FROM {table} WHERE {condition}", selected.join(", ")))?;
        let insert = format!(
            "INSERT OR IGNORE INTO {table} VALUES ({})",
            vec!["?"; columns.len()].join(", ")
        );

        let mut found = select.query([self.session])?;
        while let Some(row) = found.next()? {
            let values: Result<Vec<Value>, _> =
                (0..columns.len()).map(|column| row.get(column)).collect();
            execute(self.to, &insert, params_from_iter(values?))?;
        }
        Ok(())
    }
}
