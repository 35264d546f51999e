//! Drafts, and the revisions that running them makes.

use anyhow::Result;
use rusqlite::{Connection, params};
use serde::Serialize;

use super::{Store, execute, rows, value};
use crate::error::bad_input;

/// Which prompt: a session has one for each task and strategy.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct PromptId {
    pub session: i64,
    pub task: String,
    pub strategy: String,
}

impl PromptId {
    pub fn new(session: &super::Session, task: &str, strategy: &str) -> Self {
        Self { session: session.id, task: task.to_owned(), strategy: strategy.to_owned() }
    }

    fn params(&self) -> (i64, &str, &str) {
        (self.session, &self.task, &self.strategy)
    }
}

/// A text of a prompt that was run. One text has one number.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Revision {
    pub number: u32,
    pub parent: Option<u32>,
    /// Where it came from, if not from the editor.
    pub note: String,
    pub text: String,
    pub created: i64,
    /// What the user calls it; empty for nothing.
    pub name: String,
    pub starred: bool,
}

impl Revision {
    /// How the note of a revision that the optimiser made begins.
    pub const BY_OPTIMISER: &str = "optimiser: ";

    /// `r3`, or `r3 ★ halogen rule`.
    pub fn label(&self) -> String {
        let star = if self.starred { " ★" } else { "" };
        format!("r{}{star} {}", self.number, self.name).trim_end().to_owned()
    }

    pub fn is_candidate(&self) -> bool {
        self.note.starts_with(Self::BY_OPTIMISER)
    }

    pub fn made(&self) -> jiff::Timestamp {
        jiff::Timestamp::from_second(self.created).unwrap_or_default()
    }
}

const OF_PROMPT: &str = "session = ?1 AND task = ?2 AND strategy = ?3";

impl Store {
    pub fn draft(&self, id: &PromptId) -> Result<Option<String>> {
        self.read(|db| {
            value(db, &format!("SELECT text FROM drafts WHERE {OF_PROMPT}"), id.params())
        })
    }

    /// Saves the draft. Unless the old one is `seen`, it is kept as a revision, whose number is
    /// given: so a writer never loses another's text.
    pub fn save_draft(
        &self,
        id: &PromptId,
        text: &str,
        seen: Option<&str>,
        note: &str,
    ) -> Result<Option<u32>> {
        let old = format!("SELECT text FROM drafts WHERE {OF_PROMPT}");
        let save = "INSERT OR REPLACE INTO drafts VALUES (?, ?, ?, ?)";

        self.write(|db| {
            let old: Option<String> = value(db, &old, id.params())?;
            let unseen = old.filter(|old| old != text && Some(old.as_str()) != seen);
            let kept = unseen.map(|old| revise(db, id, &old, None, note)).transpose()?;
            execute(db, save, (id.session, &id.task, &id.strategy, text))?;
            Ok(kept)
        })
    }

    /// Oldest first.
    pub fn revisions(&self, id: &PromptId) -> Result<Vec<Revision>> {
        let sql = format!(
            "SELECT number, parent, note, text, created, name, starred
             FROM revisions WHERE {OF_PROMPT} ORDER BY number"
        );
        self.read(|db| {
            rows(db, &sql, id.params(), |row| {
                let (number, parent, note, text, created, name, starred) = row.try_into()?;
                Ok(Revision { number, parent, note, text, created, name, starred })
            })
        })
    }

    pub fn revision(&self, id: &PromptId, number: u32) -> Result<Revision> {
        let found = self.revisions(id)?.into_iter().find(|revision| revision.number == number);
        found.ok_or_else(|| {
            bad_input!("the {} prompt of {} has no revision {number}", id.strategy, id.task).into()
        })
    }

    /// The number of the revision with this text, made if it is new. Its parent is the one given,
    /// or else the revision that was last run.
    pub fn revise(
        &self,
        id: &PromptId,
        text: &str,
        parent: Option<u32>,
        note: &str,
    ) -> Result<u32> {
        self.write(|db| revise(db, id, text, parent, note))
    }

    /// Stores the revision's name and star.
    pub fn mark_revision(&self, id: &PromptId, revision: &Revision) -> Result<()> {
        let sql = format!(
            "UPDATE revisions SET name = ?5, starred = ?6 WHERE {OF_PROMPT} AND number = ?4"
        );
        let Revision { number, name, starred, .. } = revision;
        let params = (id.session, &id.task, &id.strategy, number, name, starred);
        self.write(|db| execute(db, &sql, params).map(drop))
    }

    /// The models that have been asked in any session, the latest first.
    pub fn models_asked(&self) -> Result<Vec<String>> {
        let sql = "SELECT model FROM trials GROUP BY model ORDER BY max(id) DESC";
        self.read(|db| rows(db, sql, [], |row| row.get(0)))
    }

    pub fn last_revision_run(&self, id: &PromptId) -> Result<Option<u32>> {
        self.read(|db| value(db, &last_run(), id.params()))
    }

    /// The strategies, built in or not, that have a revision for the task.
    pub fn strategies_used(&self, session: &super::Session, task: &str) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT strategy FROM revisions WHERE session = ? AND task = ?";
        self.read(|db| rows(db, sql, (session.id, task), |row| row.get(0)))
    }
}

/// The query for the revision that was run last.
fn last_run() -> String {
    format!(
        "SELECT revision FROM trials JOIN runs ON runs.id = run
         WHERE {OF_PROMPT} AND kind IN ('ask', 'batch') ORDER BY trials.id DESC LIMIT 1"
    )
}

fn revise(
    db: &Connection,
    id: &PromptId,
    text: &str,
    parent: Option<u32>,
    note: &str,
) -> Result<u32> {
    let (session, task, strategy) = id.params();
    let known = format!("SELECT number FROM revisions WHERE {OF_PROMPT} AND text = ?4");
    let last_run = last_run();
    let add = format!(
        "INSERT INTO revisions (session, task, strategy, number, parent, note, text)
             SELECT ?1, ?2, ?3, coalesce(max(number), 0) + 1, coalesce(?4, ({last_run})), ?5, ?6
             FROM revisions WHERE {OF_PROMPT} RETURNING number"
    );

    if let Some(number) = value(db, &known, (session, task, strategy, text))? {
        return Ok(number);
    }
    Ok(value(db, &add, params![session, task, strategy, parent, note, text])?.unwrap_or(1))
}
