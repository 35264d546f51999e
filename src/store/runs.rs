//! Creating, listing, claiming and ending runs.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use rusqlite::{Connection, params};

use super::{Conditions, Limits, Sheet, execute, keep_copy, lock, rows, sheets, value};
use super::{Json, Run, RunId, RunKind, RunLock, RunState, Sample, Session, Store, Trial};
use crate::dataset::Question;
use crate::error::bad_input;

/// A run before it is stored.
#[derive(Debug, Clone)]
pub struct NewRun {
    pub kind: RunKind,
    pub label: String,
    pub sample: Sample,
    pub data: String,
    pub limits: Limits,
    pub trials: Vec<Trial>,
    /// In the order of asking.
    pub answers: Vec<NewAnswer>,
    /// For a run that predicts.
    pub sheet: Option<Sheet>,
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
           count(a.id) FILTER (WHERE a.leaky), r.sample, r.data, count(coalesce(o.score, a.score)),
           r.mae, r.notes
    FROM runs r JOIN sessions s ON s.id = r.session LEFT JOIN answers a ON a.run = r.id
    LEFT JOIN overrides o ON o.session = r.session AND o.fingerprint = a.fingerprint
                         AND o.truth IS a.truth";

fn lock_name(run: RunId) -> String {
    format!("run-{run}")
}

impl Store {
    pub fn create_run(&self, session: &Session, run: &NewRun) -> Result<RunId> {
        let add_run = "INSERT INTO runs (session, kind, label, settings, sample, data, state)
                       VALUES (?, ?, ?, ?, ?, ?, 'interrupted')";
        let add_answer =
            "INSERT INTO answers (run, trial, question_id, question, truth, repeat, leaky, neighbours)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?)";

        self.write(|db| {
            let NewRun { kind, label, sample, data, limits, .. } = run;
            let row = (session.id, kind.to_string(), label, Json(limits), sample.to_string(), data);
            execute(db, add_run, row)?;
            let id = db.last_insert_rowid();

            if let Some(sheet) = &run.sheet {
                sheets::add(db, id, sheet)?;
            }

            let trials = run.trials.iter().map(|trial| add_trial(db, id, trial));
            let trials: Vec<i64> = trials.collect::<Result<_>>()?;

            for NewAnswer { trial, question, repeat, leaky } in &run.answers {
                let copy = keep_copy(db, question)?;
                let truth = &question.rubric.truth;
                let neighbours = question.neighbours.as_ref().map(Json);
                execute(
                    db,
                    add_answer,
                    (id, trials[*trial], &question.id, copy, truth, repeat, leaky, neighbours),
                )?;
            }
            Ok(id)
        })
    }

    /// Has the rest of a trial asked under other conditions. The answers that are graded keep
    /// theirs, so the rest becomes a trial of its own.
    pub fn continue_under(&self, run: RunId, trial: &Trial, conditions: Conditions) -> Result<()> {
        let move_rest = "UPDATE answers SET trial = ? WHERE trial = ? AND state != 'graded'";
        let drop_if_empty = "DELETE FROM trials
                             WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM answers WHERE trial = ?1)";

        self.write(|db| {
            let rest = add_trial(db, run, &Trial { conditions, ..trial.clone() })?;
            execute(db, move_rest, (rest, trial.id))?;
            execute(db, drop_if_empty, [trial.id]).map(drop)
        })
    }

    /// Notes the conditions under which all of a trial's answers were graded again.
    pub fn set_conditions(&self, trial: i64, conditions: &Conditions) -> Result<()> {
        let sql = "UPDATE trials SET conditions = ? WHERE id = ?";
        self.write(|db| execute(db, sql, (Json(conditions), trial)).map(drop))
    }

    pub fn run(&self, id: RunId) -> Result<Run> {
        let found = self.select_runs("r.id = ?", [id])?.pop();
        found.ok_or_else(|| bad_input!("there is no run {id}; `chemprompt runs` lists them").into())
    }

    /// The batches and predictions of a session or of all, newest first.
    pub fn batches(&self, session: Option<&Session>) -> Result<Vec<Run>> {
        self.select_runs(
            "r.kind IN ('batch', 'predict') AND (?1 IS NULL OR r.session = ?1)",
            [session.map(|s| s.id)],
        )
    }

    /// The batches and single questions that ask a task, in a session or in all, newest first.
    pub fn runs_of_task(&self, task: &str, session: Option<&Session>) -> Result<Vec<RunId>> {
        let sql = "SELECT DISTINCT run FROM trials JOIN runs ON runs.id = run
                   WHERE task = ?1 AND kind IN ('ask', 'batch') AND (?2 IS NULL OR session = ?2)
                   ORDER BY run DESC";
        self.read(|db| rows(db, sql, (task, session.map(|session| session.id)), |row| row.get(0)))
    }

    /// The newest batch of a session or of all; where there is none, the newest single question.
    pub fn latest_run(&self, session: Option<&Session>) -> Result<Run> {
        let sql = "SELECT id FROM runs WHERE kind != 'ablation' AND (?1 IS NULL OR session = ?1)
                   ORDER BY kind = 'batch' DESC, id DESC LIMIT 1";
        match self.read(|db| value(db, sql, [session.map(|session| session.id)]))? {
            Some(id) => self.run(id),
            None => Err(bad_input!("there is no run yet; `chemprompt run` starts one").into()),
        }
    }

    /// The newest batch or prediction; where there is none, the newest single question.
    pub fn latest_job(&self, session: Option<&Session>) -> Result<Run> {
        let sql = "SELECT max(id) FROM runs WHERE (?1 IS NULL OR session = ?1) AND kind IN ('batch', 'predict')";
        match self.read(|db| value(db, sql, [session.map(|session| session.id)]))?.flatten() {
            Some(id) => self.run(id),
            None => self.latest_run(session),
        }
    }

    /// The session's newest run of any kind but an ablation.
    pub fn newest_run(&self, session: &Session) -> Result<RunId> {
        let sql = "SELECT id FROM runs WHERE session = ? AND kind != 'ablation'
                   ORDER BY id DESC LIMIT 1";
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

    /// Marks a run as running within these limits, and its errors as to be asked again.
    pub fn begin(&self, run: RunId, limits: Limits) -> Result<()> {
        let sql = "UPDATE runs SET state = 'running', wanted = NULL, message = NULL,
                   settings = json_patch(settings, ?) WHERE id = ?";
        let again = "UPDATE answers SET state = 'pending', error = NULL, grades = NULL
                     WHERE run = ? AND state = 'error'";
        self.write(|db| {
            execute(db, sql, (Json(limits), run))?;
            execute(db, again, [run]).map(drop)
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

    /// Whether all of a run's trials ask one task for its value.
    pub fn asks_one_value_task(&self, run: RunId) -> Result<bool> {
        let sql = "SELECT count(DISTINCT task) = 1 AND min(conditions ->> 'form' IS 'value')
                   FROM trials JOIN runs ON runs.id = run WHERE run = ? AND kind != 'predict'";
        Ok(self.read(|db| value::<Option<bool>>(db, sql, [run]))?.flatten().unwrap_or(false))
    }

    /// Notes, once, something that the user should know about the replies.
    pub fn add_note(&self, run: RunId, note: &str) -> Result<()> {
        let sql = "UPDATE runs SET notes = json_insert(notes, '$[#]', ?2)
                   WHERE id = ?1 AND ?2 NOT IN (SELECT value FROM json_each(notes))";
        self.write(|db| execute(db, sql, (run, note)).map(drop))
    }

    pub fn set_mae(&self, run: RunId, mae: Option<f64>) -> Result<()> {
        self.write(|db| execute(db, "UPDATE runs SET mae = ? WHERE id = ?", (mae, run)).map(drop))
    }

    pub fn delete_run(&self, run: RunId) -> Result<()> {
        self.write(|db| {
            delete(db, self.path(), &[run])?;
            delete_unused_copies(db)
        })
    }
}

fn add_trial(db: &Connection, run: RunId, trial: &Trial) -> Result<i64> {
    let row = params![
        run,
        trial.task,
        trial.strategy,
        trial.model(),
        trial.revision,
        trial.prompt,
        Json(&trial.examples),
        trial.tool_assisted,
        Json(&trial.conditions),
        Json(&trial.tools),
    ];
    execute(db, "INSERT INTO trials VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)?;
    Ok(db.last_insert_rowid())
}

/// Deletes runs, with the replies that nothing else uses.
pub(super) fn delete(db: &Connection, database: &Path, runs: &[RunId]) -> Result<()> {
    for &run in runs {
        if lock::is_held(database, &lock_name(run)) {
            return Err(anyhow!("run {run} is running; cancel it first"));
        }
        let sql = "SELECT reply FROM ballots JOIN answers ON answers.id = answer WHERE run = ?1
                   UNION SELECT reply FROM turns JOIN answers ON answers.id = answer WHERE run = ?1";
        let used: Vec<i64> = rows(db, sql, [run], |row| row.get(0))?;
        execute(db, "DELETE FROM runs WHERE id = ?", [run])?;
        delete_unused_replies(db, &used)?;
    }
    Ok(())
}

/// Deletes those of the replies that nothing uses.
pub(super) fn delete_unused_replies(db: &Connection, replies: &[i64]) -> Result<()> {
    let sql = "DELETE FROM replies WHERE id = ?1
               AND NOT EXISTS (SELECT 1 FROM ballots WHERE reply = ?1)
               AND NOT EXISTS (SELECT 1 FROM turns WHERE reply = ?1)
               AND NOT EXISTS (SELECT 1 FROM side_replies WHERE reply = ?1)";
    replies.iter().try_for_each(|reply| execute(db, sql, [reply]).map(drop))
}

pub(super) fn delete_unused_copies(db: &Connection) -> Result<()> {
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
        limits: row.get::<_, Json<_>>(5)?.0,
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
        sample: row.get(16)?,
        data: row.get(17)?,
        scored: count(18)?,
        mae: row.get(19)?,
        notes: row.get::<_, Json<_>>(20)?.0,
    })
}
