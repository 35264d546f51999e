//! Creating, listing, claiming and ending runs.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use rusqlite::{Connection, params};

use super::{Json, Run, RunId, RunKind, RunLock, RunState, Session, Settings, Store, Trial};
use super::{execute, keep_copy, lock, rows, value};
use crate::dataset::Question;
use crate::error::bad_input;

/// A run before it is stored.
#[derive(Debug, Clone)]
pub struct NewRun {
    pub kind: RunKind,
    pub label: String,
    pub settings: Settings,
    pub trials: Vec<Trial>,
    /// In the order of asking.
    pub answers: Vec<NewAnswer>,
}

#[derive(Debug, Clone)]
pub struct NewAnswer {
    /// An index into the run's trials.
    pub trial: usize,
    pub question: Arc<Question>,
    pub repeat: u32,
    pub leaky: bool,
}

const SELECT_RUN: &str = "
    SELECT r.id, s.id, s.name, r.kind, r.label, r.settings, r.state, r.message, r.spent, r.seconds,
           r.created, count(a.id), count(a.id) FILTER (WHERE a.state = 'graded'),
           count(a.id) FILTER (WHERE a.state = 'error'), avg(coalesce(o.score, a.score)),
           count(a.id) FILTER (WHERE a.leaky)
    FROM runs r JOIN sessions s ON s.id = r.session LEFT JOIN answers a ON a.run = r.id
    LEFT JOIN overrides o ON o.session = r.session AND o.fingerprint = a.fingerprint";

fn lock_name(run: RunId) -> String {
    format!("run-{run}")
}

impl Store {
    pub fn create_run(&self, session: &Session, run: &NewRun) -> Result<RunId> {
        self.write(|db| {
            let sql = "INSERT INTO runs (session, kind, label, settings, state)
                       VALUES (?, ?, ?, ?, 'interrupted')";
            execute(
                db,
                sql,
                (
                    session.id,
                    run.kind.to_string(),
                    &run.label,
                    Json(run.settings.without_secrets()),
                ),
            )?;
            let id = db.last_insert_rowid();
            let mut trial_ids = Vec::new();
            for t in &run.trials {
                let sql = "INSERT INTO trials VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)";
                let examples = Json(&t.examples);
                let row = params![
                    id,
                    t.task,
                    t.strategy,
                    t.model,
                    t.revision,
                    t.prompt,
                    examples,
                    t.tool_assisted
                ];
                execute(db, sql, row)?;
                trial_ids.push(db.last_insert_rowid());
            }
            for a in &run.answers {
                let sql = "INSERT INTO answers (run, trial, question_id, question, repeat, leaky)
                           VALUES (?, ?, ?, ?, ?, ?)";
                let copy = keep_copy(db, &a.question)?;
                execute(
                    db,
                    sql,
                    (id, trial_ids[a.trial], &a.question.id, copy, a.repeat, a.leaky),
                )?;
            }
            Ok(id)
        })
    }

    pub fn run(&self, id: RunId) -> Result<Run> {
        let found = self.select_runs("r.id = ?", [id])?.pop();
        found.ok_or_else(|| bad_input!("there is no run {id}; `chemprompt runs` lists them").into())
    }

    /// The batches of a session or of all, newest first.
    pub fn batches(&self, session: Option<&Session>) -> Result<Vec<Run>> {
        self.select_runs(
            "r.kind = 'batch' AND (?1 IS NULL OR r.session = ?1)",
            [session.map(|s| s.id)],
        )
    }

    /// The batches and single questions that ask a task, in a session or in all, newest first.
    pub fn runs_of_task(&self, task: &str, session: Option<&Session>) -> Result<Vec<RunId>> {
        let sql = "SELECT DISTINCT run FROM trials JOIN runs ON runs.id = run
                   WHERE task = ?1 AND kind != 'search' AND (?2 IS NULL OR session = ?2)
                   ORDER BY run DESC";
        self.read(|db| rows(db, sql, (task, session.map(|session| session.id)), |row| row.get(0)))
    }

    /// The newest batch of a session or of all; where there is none, the newest single question.
    pub fn latest_run(&self, session: Option<&Session>) -> Result<Run> {
        let sql = "SELECT id FROM runs WHERE ?1 IS NULL OR session = ?1
                   ORDER BY kind = 'batch' DESC, id DESC LIMIT 1";
        match self.read(|db| value(db, sql, [session.map(|session| session.id)]))? {
            Some(id) => self.run(id),
            None => Err(bad_input!("there is no run yet; `chemprompt run` starts one").into()),
        }
    }

    /// The session's newest run of any kind.
    pub fn newest_run(&self, session: &Session) -> Result<RunId> {
        let sql = "SELECT id FROM runs WHERE session = ? ORDER BY id DESC LIMIT 1";
        let newest = self.read(|db| value(db, sql, [session.id]))?;
        Ok(newest.ok_or_else(|| bad_input!("there is no answer yet; `chemprompt ask` gets one"))?)
    }

    fn select_runs(
        &self,
        condition: &str,
        params: impl rusqlite::Params + Copy,
    ) -> Result<Vec<Run>> {
        let sql = format!("{SELECT_RUN} WHERE {condition} GROUP BY r.id ORDER BY r.id DESC");
        let mut runs = self.read(|db| rows(db, &sql, params, read_run))?;
        for run in &mut runs {
            if run.state == RunState::Running && !lock::is_held(self.path(), &lock_name(run.id)) {
                // It may have ended since it was read.
                let sql = format!("{SELECT_RUN} WHERE r.id = ? GROUP BY r.id");
                *run = self
                    .read(|db| rows(db, &sql, [run.id], read_run))?
                    .pop()
                    .unwrap_or(run.clone());
                if run.state == RunState::Running {
                    run.state = RunState::Interrupted;
                }
            }
        }
        Ok(runs)
    }

    /// The sole right to change a run's answers.
    pub fn claim(&self, run: RunId) -> Result<RunLock> {
        lock::take(self.path(), &lock_name(run))?.ok_or_else(|| {
            anyhow!("run {run} is already running; stop it with `chemprompt runs cancel {run}`")
        })
    }

    /// Marks a run as running under these settings, and its errors as to be asked again.
    pub fn begin(&self, run: RunId, settings: &Settings) -> Result<()> {
        let sql = "UPDATE runs SET state = 'running', wanted = NULL, message = NULL, settings = ? WHERE id = ?";
        let again = "UPDATE answers SET state = 'pending', error = NULL, grades = NULL
                     WHERE run = ? AND state = 'error'";
        self.write(|db| {
            execute(db, sql, (Json(settings.without_secrets()), run))
                .and(execute(db, again, [run]))
                .map(drop)
        })
    }

    /// Adds working time, and tells whether a watcher has asked the run to stop.
    pub fn heartbeat(&self, run: RunId, seconds: f64) -> Result<Option<RunState>> {
        let sql = "UPDATE runs SET seconds = seconds + ? WHERE id = ? RETURNING wanted";
        Ok(self.write(|db| value(db, sql, (seconds, run)))?.flatten())
    }

    /// Asks whichever process works on the run to stop it in this state.
    pub fn ask_to_stop(&self, run: RunId, state: RunState) -> Result<()> {
        let sql = "UPDATE runs SET wanted = ? WHERE id = ?";
        self.write(|db| execute(db, sql, (state.to_string(), run)).map(drop))
    }

    pub fn end(&self, run: RunId, state: RunState, message: Option<&str>) -> Result<()> {
        let sql = "UPDATE runs SET state = ?, message = ?, wanted = NULL WHERE id = ?";
        self.write(|db| execute(db, sql, (state.to_string(), message, run)).map(drop))
    }

    pub fn delete_run(&self, run: RunId) -> Result<()> {
        self.write(|db| delete(db, self.path(), &[run]))
    }
}

/// Deletes runs, with the replies and copies that nothing else uses.
pub(super) fn delete(db: &Connection, database: &Path, runs: &[RunId]) -> Result<()> {
    for &run in runs {
        if lock::is_held(database, &lock_name(run)) {
            return Err(anyhow!("run {run} is running; cancel it first"));
        }
        let sql = "SELECT reply FROM ballots JOIN answers ON answers.id = answer WHERE run = ?";
        let used: Vec<i64> = rows(db, sql, [run], |row| row.get(0))?;
        execute(db, "DELETE FROM runs WHERE id = ?", [run])?;
        let sql = "DELETE FROM replies WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM ballots WHERE reply = ?1)";
        used.into_iter().try_for_each(|reply| execute(db, sql, [reply]).map(drop))?;
    }
    let sql = "DELETE FROM copies
               WHERE digest NOT IN (SELECT question FROM answers UNION SELECT opening FROM replies)";
    execute(db, sql, []).map(drop)
}

fn read_run(row: &rusqlite::Row) -> rusqlite::Result<Run> {
    let count = |column| row.get::<_, u32>(column).map(|n| n as usize);
    Ok(Run {
        id: row.get(0)?,
        session: Session { id: row.get(1)?, name: row.get(2)? },
        kind: row.get(3)?,
        label: row.get(4)?,
        settings: row.get::<_, Json<_>>(5)?.0,
        state: row.get(6)?,
        message: row.get(7)?,
        spent: row.get(8)?,
        seconds: row.get(9)?,
        created: jiff::Timestamp::from_second(row.get(10)?).unwrap_or_default(),
        total: count(11)?,
        graded: count(12)?,
        errors: count(13)?,
        accuracy: row.get(14)?,
        leaky: count(15)?,
    })
}
