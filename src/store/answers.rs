//! Reading answers, and storing their grades apart from the replies.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use anyhow::{Context, Result};
use rusqlite::{Connection, Row};

use super::message::StoredMessage;
use super::{
    Answer, Ballot, Conditions, Json, PromptId, RunId, Store, ToolUse, Trial, Turn, execute,
    keep_copy, rows, value,
};
use crate::dataset::Question;
use crate::error::bad_input;
use crate::prompt::Message;
use crate::seed;

/// How much of an answer to load.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Detail {
    Grades,
    Replies,
}

/// The latest score on a question under some conditions.
pub struct LatestScore {
    pub question: String,
    pub truth: Option<String>,
    pub conditions: Arc<Conditions>,
    pub score: f64,
    pub leaky: bool,
}

const FROM_ANSWERS: &str = "
    FROM answers a JOIN trials t ON t.id = a.trial JOIN runs r ON r.id = t.run
    LEFT JOIN overrides o ON o.session = r.session AND o.fingerprint = a.fingerprint
                         AND o.truth IS a.truth";
const OF_PROMPT: &str = "r.session = ?1 AND t.task = ?2 AND t.strategy = ?3";

impl Store {
    /// A run's answers in the order of asking, pending ones too.
    pub fn answers(&self, run: RunId, detail: Detail) -> Result<Vec<Answer>> {
        self.read(|db| select(db, "a.run = ?", [run], detail))
    }

    /// The answers that are still to be asked or that failed, with any replies that have arrived.
    pub fn open_answers(&self, run: RunId) -> Result<Vec<Answer>> {
        self.read(|db| select(db, "a.run = ? AND a.state != 'graded'", [run], Detail::Replies))
    }

    /// One answer with its replies.
    pub fn answer(&self, id: i64) -> Result<Answer> {
        self.read(|db| select(db, "a.id = ?", [id], Detail::Replies))?
            .pop()
            .context("the answer was deleted")
    }

    /// What a prompt's fair batches gave, oldest first: for each revision, set of conditions,
    /// question and repeat, the latest graded answer, or else the latest error.
    pub fn fair_answers(&self, id: &PromptId) -> Result<Vec<Answer>> {
        self.read(|db| {
            select(db, &latest_fair(), (id.session, &id.task, &id.strategy), Detail::Grades)
        })
    }

    /// Every graded answer of a prompt's revisions to one question, oldest first.
    pub fn answers_to(&self, id: &PromptId, question: &str) -> Result<Vec<Answer>> {
        let condition = format!(
            "{OF_PROMPT} AND r.kind NOT IN ('predict', 'ablation')
             AND a.question_id = ?4 AND a.state = 'graded'"
        );
        let params = (id.session, &id.task, &id.strategy, question);
        self.read(|db| select(db, &condition, params, Detail::Grades))
    }

    /// How many runs, in all sessions, have graded any of a task's questions. They are given by id,
    /// each with its truth.
    pub fn runs_that_graded(&self, task: &str, truths: &BTreeMap<String, &str>) -> Result<usize> {
        let sql = "SELECT count(DISTINCT t.run) FROM trials t JOIN answers a ON a.trial = t.id
                   WHERE t.task = ? AND a.state = 'graded'
                     AND (a.question_id, a.truth) IN (SELECT key, value FROM json_each(?))";
        let truths = serde_json::to_string(truths)?;
        self.read(|db| Ok(value::<u32>(db, sql, (task, &truths))?.unwrap_or(0) as usize))
    }

    /// The latest scores of a strategy on a model, oldest first.
    pub fn latest_scores(
        &self,
        session: i64,
        strategy: &str,
        model: &str,
    ) -> Result<Vec<LatestScore>> {
        let sql = format!(
            "SELECT a.question_id, a.truth, a.trial, coalesce(o.score, a.score), a.leaky,
                    max(a.id) AS latest {FROM_ANSWERS}
             WHERE r.session = ? AND r.kind IN ('ask', 'batch') AND t.strategy = ? AND t.model = ?
               AND a.score IS NOT NULL
             GROUP BY a.question_id, a.truth, t.conditions ORDER BY latest"
        );
        let of_trials = "SELECT t.id, t.conditions FROM trials t JOIN runs r ON r.id = t.run
                         WHERE r.session = ? AND t.strategy = ? AND t.model = ?";
        let params = (session, strategy, model);

        self.read(|db| {
            let trials = rows(db, of_trials, params, |row| {
                Ok((row.get(0)?, Arc::new(row.get::<_, Json<Conditions>>(1)?.0)))
            })?;
            let trials: HashMap<i64, Arc<Conditions>> = trials.into_iter().collect();

            rows(db, &sql, params, |row| {
                Ok(LatestScore {
                    question: row.get(0)?,
                    truth: row.get(1)?,
                    conditions: trials.get(&row.get(2)?).cloned().unwrap_or_default(),
                    score: row.get(3)?,
                    leaky: row.get(4)?,
                })
            })
        })
    }

    /// Stores the questions of these answers in place of those that they were asked with.
    pub fn save_questions<'a>(&self, answers: impl IntoIterator<Item = &'a Answer>) -> Result<()> {
        let sql = "UPDATE answers SET question = ?, truth = ? WHERE id = ?";
        self.write(|db| {
            for Answer { id, question, .. } in answers {
                execute(db, sql, (keep_copy(db, question)?, &question.rubric.truth, id))?;
            }
            Ok(())
        })
    }

    /// Stores what came of the answers, and puts any override of the same replies on them.
    pub fn save_grades<'a>(&self, answers: impl IntoIterator<Item = &'a mut Answer>) -> Result<()> {
        let save = "UPDATE answers SET state = ?, error = ?, grades = ?, score = ?, fingerprint = ? WHERE id = ?";
        let overrides =
            "SELECT o.score, o.note FROM overrides o JOIN runs r ON r.session = o.session
                         WHERE r.id = ? AND o.fingerprint = ? AND o.truth IS ?";

        self.write(|db| {
            for answer in answers {
                answer.overridden = None;
                answer.tool_use = ToolUse::of(&answer.ballots, &answer.trial.tools);

                let state = if answer.error.is_some() { "error" } else { "graded" };
                let grades = answer.grades.as_ref().map(Json);
                let fingerprint = fingerprint(answer);
                execute(
                    db,
                    save,
                    (state, &answer.error, grades, answer.score(), fingerprint, answer.id),
                )?;

                let key = (answer.run, fingerprint, &answer.question.rubric.truth);
                if let Some((score, note)) = rows(db, overrides, key, |row| row.try_into())?.pop() {
                    answer.set_override(score, note);
                }
            }
            Ok(())
        })
    }

    /// Overrides the grade of these replies to this question throughout the session, for as long
    /// as its truth stays. `None` removes the override.
    pub fn override_grade(&self, answer: i64, grade: Option<(f64, &str)>) -> Result<()> {
        let of_answer =
            "FROM answers a JOIN runs r ON r.id = a.run WHERE a.id = ?1 AND a.grades IS NOT NULL";
        let changed = self.write(|db| match grade {
            Some((score, _)) if !(0.0..=1.0).contains(&score) => {
                Err(bad_input!("a score is a number from 0 to 1, not {score}").into())
            }
            Some((score, note)) => {
                let sql = format!("INSERT OR REPLACE INTO overrides SELECT session, fingerprint, ?2, ?3, truth {of_answer}");
                execute(db, &sql, (answer, score, note))
            }
            None => {
                let sql = format!("DELETE FROM overrides WHERE (session, fingerprint) IN (SELECT session, fingerprint {of_answer})");
                execute(db, &sql, [answer]).map(|_| 1)
            }
        })?;
        if changed == 0 {
            Err(bad_input!("this answer has no reply to grade").into())
        } else {
            Ok(())
        }
    }
}

/// The condition that picks [`Store::fair_answers`].
fn latest_fair() -> String {
    format!(
        "a.id IN (SELECT coalesce(max(a.id) FILTER (WHERE a.state = 'graded'), max(a.id))
                  {FROM_ANSWERS} WHERE {OF_PROMPT}
                  AND r.kind = 'batch' AND r.sample = 'fair' AND a.state != 'pending'
                  GROUP BY t.revision, t.conditions, a.question, a.repeat)"
    )
}

fn fingerprint(answer: &Answer) -> [u8; 32] {
    let question = [&answer.question.id, &answer.question.text];
    let replies = answer.ballots.iter().map(|ballot| &ballot.reply.text);
    seed::digest(&question.into_iter().chain(replies).map(String::as_str).collect::<Vec<_>>())
}

fn answers_where(condition: &str) -> String {
    format!(
        "SELECT a.id, a.run, a.trial, a.question, a.repeat, a.leaky, a.grades, a.error, o.score, o.note,
                a.neighbours {FROM_ANSWERS} WHERE {condition} ORDER BY a.id"
    )
}

fn select(
    db: &Connection,
    condition: &str,
    params: impl rusqlite::Params,
    detail: Detail,
) -> Result<Vec<Answer>> {
    let mut shared = SharedParts::default();
    let mut statement = db.prepare_cached(&answers_where(condition))?;
    let read = |row: &Row| -> Result<Answer> {
        let id = row.get(0)?;
        let trial = shared.trial(db, row.get(2)?)?;
        let needs_ballots = detail == Detail::Replies || !trial.tools.is_empty();
        let ballots = if needs_ballots { ballots(db, id)? } else { Vec::new() };

        let mut answer = Answer {
            id,
            run: row.get(1)?,
            tool_use: ToolUse::of(&ballots, &trial.tools),
            trial,
            question: shared.question(db, (row.get(3)?, row.get(10)?))?,
            repeat: row.get(4)?,
            leaky: row.get(5)?,
            ballots: if detail == Detail::Replies { ballots } else { Vec::new() },
            grades: row.get::<_, Option<Json<_>>>(6)?.map(|json| json.0),
            error: row.get(7)?,
            overridden: None,
        };
        if let Some(score) = row.get(8)? {
            answer.set_override(score, row.get(9)?);
        }
        Ok(answer)
    };
    statement.query_and_then(params, read)?.collect()
}

fn ballots(db: &Connection, answer: i64) -> Result<Vec<Ballot>> {
    let sql =
        "SELECT position, expert, body, cached FROM ballots JOIN replies ON replies.id = reply
               WHERE answer = ? ORDER BY position";
    let mut ballots = rows(db, sql, [answer], |row| {
        let (position, expert, Json(reply), cached): (u32, _, _, _) = row.try_into()?;
        Ok(Ballot { position: position as usize, expert, reply, cached, earlier: Vec::new() })
    })?;

    let sql =
        "SELECT position, body, cached, response FROM turns JOIN replies ON replies.id = reply
               WHERE answer = ? ORDER BY position, number";
    let turns = rows(db, sql, [answer], |row| {
        let (position, Json(reply), cached, Json(response)): (u32, _, _, Json<Vec<StoredMessage>>) =
            row.try_into()?;
        let response = response.into_iter().map(Message::from).collect();
        Ok((position as usize, Turn { reply, cached, response }))
    })?;
    for (position, turn) in turns {
        if let Some(ballot) = ballots.iter_mut().find(|ballot| ballot.position == position) {
            ballot.earlier.push(turn);
        }
    }
    Ok(ballots)
}

/// The digest of a question's copy, and its neighbours as JSON.
type QuestionKey = ([u8; 32], Option<String>);

/// What many answers have in common, read and held once.
#[derive(Default)]
struct SharedParts {
    trials: HashMap<i64, Arc<Trial>>,
    questions: HashMap<QuestionKey, Arc<Question>>,
    by_material: HashMap<String, Arc<crate::dataset::Material>>,
    by_task: HashMap<String, Arc<crate::dataset::Task>>,
}

impl SharedParts {
    fn trial(&mut self, db: &Connection, id: i64) -> Result<Arc<Trial>> {
        let sql =
            "SELECT task, strategy, revision, prompt, examples, tool_assisted, conditions, tools
                   FROM trials WHERE id = ?";
        let read = |row: &Row| {
            Ok(Trial {
                id,
                task: row.get(0)?,
                strategy: row.get(1)?,
                revision: row.get(2)?,
                prompt: row.get(3)?,
                examples: row.get::<_, Json<_>>(4)?.0,
                tool_assisted: row.get(5)?,
                conditions: row.get::<_, Json<_>>(6)?.0,
                tools: row.get::<_, Json<_>>(7)?.0,
            })
        };
        Ok(match self.trials.entry(id) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => {
                new.insert(Arc::new(db.prepare_cached(sql)?.query_row([id], read)?)).clone()
            }
        })
    }

    fn question(&mut self, db: &Connection, key: QuestionKey) -> Result<Arc<Question>> {
        if let Some(known) = self.questions.get(&key) {
            return Ok(known.clone());
        }
        let (digest, neighbours) = &key;
        let copy = value(db, "SELECT body FROM copies WHERE digest = ?", [digest])?;
        let Json::<Question>(mut question) = copy.context("the database has lost a question")?;
        question.neighbours = neighbours.as_deref().map(serde_json::from_str).transpose()?;

        share(&mut self.by_material, question.material.name.clone(), &mut question.material);
        share(&mut self.by_task, question.task().id.clone(), &mut question.rubric.task);
        Ok(self.questions.entry(key).or_insert(Arc::new(question)).clone())
    }
}

fn share<T: PartialEq>(known: &mut HashMap<String, Arc<T>>, name: String, part: &mut Arc<T>) {
    let first = known.entry(name).or_insert_with(|| part.clone());
    if first == part {
        *part = first.clone();
    }
}

#[cfg(test)]
impl Store {
    /// How often SQLite has run the query of [`Self::fair_answers`] on this connection.
    pub fn reads_of_fair_answers(&self) -> i32 {
        let sql = answers_where(&latest_fair());
        self.read(|db| Ok(db.prepare_cached(&sql)?.get_status(rusqlite::StatementStatus::Run)))
            .unwrap()
    }
}
