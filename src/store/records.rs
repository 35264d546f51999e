//! What the database holds about runs, as the rest of the program sees it.

use std::sync::Arc;

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use serde::{Deserialize, Serialize};

use crate::dataset::Question;
use crate::grade::{Grade, Scored, Vote, judge};
use crate::llm::{Params, Reply};
use crate::prompt::Examples;

pub type RunId = i64;

/// Why a run was made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunKind {
    /// A single question.
    Ask,
    Batch,
    /// A step of the optimiser.
    Search,
}

/// Where a run stands. All but `Running` and `Done` can be resumed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    Running,
    Done,
    /// Everything was asked, but some requests failed.
    Incomplete,
    Paused,
    Cancelled,
    /// Its process died, or it has not started.
    Interrupted,
    OverBudget,
    /// Stopped by a fault that the user must fix.
    Failed,
}

/// Gives an enum its JSON name in the database and on screen.
macro_rules! named {
    ($type:ty) => {
        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let name = serde_json::to_value(self).map_err(|_| std::fmt::Error)?;
                f.pad(name.as_str().unwrap_or_default())
            }
        }

        impl FromSql for $type {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                serde_json::from_value(value.as_str()?.into()).map_err(FromSqlError::other)
            }
        }
    };
}
named!(RunKind);
named!(RunState);

/// How a run asks its questions.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub base_url: Option<String>,
    pub params: Params,
    /// Asks again even what the cache could answer.
    pub no_cache: bool,
    /// Asks only the first expert.
    pub quick: bool,
    pub judge: Option<String>,
    pub judge_url: Option<String>,
    pub judge_scope: judge::Scope,
    /// The model that rewrites prompts, where it is not the answering one.
    pub reflector: Option<String>,
    pub concurrency: Option<usize>,
    /// In dollars, over the whole run.
    pub budget: Option<f64>,
}

impl Settings {
    /// A copy that is fit to store.
    pub fn without_secrets(&self) -> Self {
        let base_url = self.base_url.as_deref().map(public_address);
        let judge_url = self.judge_url.as_deref().map(public_address);
        Self { base_url, judge_url, ..self.clone() }
    }
}

/// The address without any password, or key in its query.
pub fn public_address(address: &str) -> String {
    let Ok(mut url) = reqwest::Url::parse(address) else { return address.to_owned() };
    let _ = (url.set_username(""), url.set_password(None));
    let version = url.query_pairs().find(|(name, _)| name == "api-version");
    url.set_query(version.map(|(name, value)| format!("{name}={value}")).as_deref());
    url.into()
}

/// A run and how far it has come.
#[derive(Debug, Clone, PartialEq)]
pub struct Run {
    pub id: RunId,
    pub session: super::Session,
    pub kind: RunKind,
    pub label: String,
    pub settings: Settings,
    pub state: RunState,
    /// Why it stopped.
    pub message: Option<String>,
    pub total: usize,
    pub graded: usize,
    pub errors: usize,
    /// How many of its answers the prompt gives away.
    pub leaky: usize,
    /// The mean of the scores so far.
    pub accuracy: Option<f64>,
    /// In dollars.
    pub spent: f64,
    /// Spent working, without pauses.
    pub seconds: f64,
    pub created: jiff::Timestamp,
}

impl Run {
    pub fn finished(&self) -> usize {
        self.graded + self.errors
    }

    /// Counts in an answer that has just come, this long after the one before.
    pub fn count(&mut self, answer: &Answer, after: std::time::Duration) {
        self.seconds += after.as_secs_f64();
        if let Some(score) = answer.score() {
            let sum = self.accuracy.unwrap_or(0.0) * self.graded as f64 + score;
            self.accuracy = Some(sum / (self.graded + 1) as f64);
        }
        *if answer.error.is_some() { &mut self.errors } else { &mut self.graded } += 1;
    }

    /// Questions a second.
    pub fn speed(&self) -> Option<f64> {
        (self.finished() > 0 && self.seconds > 0.0).then(|| self.finished() as f64 / self.seconds)
    }

    pub fn seconds_left(&self) -> Option<f64> {
        Some(self.total.saturating_sub(self.finished()) as f64 / self.speed()?)
    }
}

/// One prompt on one task and model.
#[derive(Debug, Clone, PartialEq)]
pub struct Trial {
    pub task: String,
    pub strategy: String,
    pub model: String,
    pub revision: u32,
    pub prompt: String,
    pub examples: Examples,
    pub tool_assisted: bool,
    /// Only its first expert is asked.
    pub quick: bool,
}

/// One asking of one question, and what came of it.
#[derive(Debug, Clone)]
pub struct Answer {
    pub id: i64,
    pub run: RunId,
    pub trial: Arc<Trial>,
    pub question: Arc<Question>,
    /// Counted from 0.
    pub repeat: u32,
    /// The prompt gives this answer away.
    pub leaky: bool,
    /// The experts' replies that have arrived. Empty when loaded with `Detail::Grades`.
    pub ballots: Vec<Ballot>,
    /// Also kept beside an error when only the judge failed.
    pub grades: Option<Grades>,
    pub error: Option<String>,
    /// The user's own grade.
    pub overridden: Option<Grade>,
}

/// One expert's reply.
#[derive(Debug, Clone, PartialEq)]
pub struct Ballot {
    /// The expert's place in the prompt.
    pub position: usize,
    pub expert: Option<String>,
    pub reply: Reply,
    pub cached: bool,
}

/// Every grader's view of an answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Grades {
    pub rule: Panel,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judge: Option<Panel>,
}

/// The experts' grades by one grader, and their vote.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Panel {
    pub experts: Vec<Grade>,
    pub vote: Vote,
}

impl Panel {
    /// The grade of the answer that won the vote.
    pub fn grade(&self) -> Option<&Grade> {
        self.vote.grade(&self.experts)
    }
}

impl Grades {
    /// The judge's panel where there is one.
    pub fn standing(&self) -> &Panel {
        self.judge.as_ref().unwrap_or(&self.rule)
    }
}

impl Answer {
    pub fn is_pending(&self) -> bool {
        self.grades.is_none() && self.error.is_none()
    }

    /// The grade that counts: the user's, else the judge's, else the rule's. None for an error.
    pub fn grade(&self) -> Option<&Grade> {
        let graded = self.grades.as_ref().filter(|_| self.error.is_none());
        self.overridden.as_ref().or_else(|| graded?.standing().grade())
    }

    pub fn score(&self) -> Option<f64> {
        self.grade()?.score
    }

    /// The bytes of an expert's reply that the rules read as its answer.
    pub fn words_read(&self, position: usize) -> Option<std::ops::Range<usize>> {
        self.grades.as_ref()?.rule.experts.get(position)?.span.clone()
    }

    /// The reply that won the vote.
    pub fn winning_ballot(&self) -> Option<&Ballot> {
        let winner = self.grades.as_ref()?.standing().vote.winner;
        self.ballots.iter().find(|ballot| ballot.position == winner)
    }

    /// Puts the user's score over the graders', which stay in `grades`.
    pub(super) fn set_override(&mut self, score: f64, note: String) {
        let original = self.grades.as_ref().and_then(|grades| grades.standing().grade());
        let mut grade = original.cloned().unwrap_or_default();
        // A reply that earns something was an answer, whatever the reader made of it.
        grade.unanswered = grade.unanswered.filter(|_| score == 0.0);
        self.overridden = Some(Grade { score: Some(score), why: note, ..grade });
    }
}

/// The answers that are no longer pending, as the metrics take them.
pub fn scored<'a>(answers: impl IntoIterator<Item = &'a Answer>) -> Vec<Scored<'a>> {
    let finished = answers.into_iter().filter(|answer| !answer.is_pending());
    finished.map(|answer| Scored { question: &answer.question, grade: answer.grade() }).collect()
}
