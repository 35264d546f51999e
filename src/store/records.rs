//! What the database holds about runs, as the rest of the program sees it.

use std::sync::Arc;

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use serde::{Deserialize, Serialize};

use super::conditions::{Conditions, Limits};
use super::tools::{OfferedTool, ToolUse};
use crate::dataset::{Question, Rubric};
use crate::grade::{Grade, Scored, Vote, vote};
use crate::llm::Reply;
use crate::prompt::{Examples, Message};
use crate::text;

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
    /// For a table with no truths.
    Predict,
    /// A round of an ablation. Its prompts are no revisions.
    Ablation,
}

/// How a run's questions were chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sample {
    /// All of them, or a seeded draw. Only such a batch enters a revision's score.
    Fair,
    /// By name.
    Picked,
    /// Because an earlier run missed them. They would rise by chance alone, so earn no verdict.
    Misses,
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
named!(Sample);

/// A run and how far it has come.
#[derive(Debug, Clone, PartialEq)]
pub struct Run {
    pub id: RunId,
    pub session: super::Session,
    pub kind: RunKind,
    pub label: String,
    pub sample: Sample,
    /// The path of its data; empty for the built-in data, and `None` where it is not known.
    pub data: Option<String>,
    pub limits: Limits,
    pub state: RunState,
    /// Why it stopped.
    pub message: Option<String>,
    /// What to tell of its replies, such as a setting that a service dropped, a sentence each.
    pub notes: Vec<String>,
    pub total: usize,
    pub graded: usize,
    pub errors: usize,
    /// How many answers have a score.
    pub scored: usize,
    /// How many of its answers the prompt gives away.
    pub leaky: usize,
    /// The mean of the scores so far.
    pub accuracy: Option<f64>,
    /// For one task in value form: the mean of its series' MAE, as last worked out.
    pub mae: Option<f64>,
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

    /// Its MAE or else its accuracy, with what weakens that: `0.67, 25 errors`.
    pub fn score(&self) -> String {
        let mut score = match (self.mae, self.accuracy) {
            (Some(mae), _) => format!("MAE {}", text::amount(mae)),
            (None, Some(accuracy)) => format!("{accuracy:.2}"),
            (None, None) => "-".to_owned(),
        };
        if self.leaky > 0 {
            score += " leaky";
        }
        if self.errors > 0 {
            score += &format!(", {}", text::count(self.errors, "error"));
        }
        score
    }

    /// Counts in an answer that has just come, this long after the one before.
    pub fn count(&mut self, answer: &Answer, after: std::time::Duration) {
        self.seconds += after.as_secs_f64();
        if let Some(score) = answer.score() {
            let sum = self.accuracy.unwrap_or(0.0) * self.scored as f64 + score;
            self.scored += 1;
            self.accuracy = Some(sum / self.scored as f64);
        }
        match answer.error {
            Some(_) => self.errors += 1,
            None => self.graded += 1,
        }
    }

    /// Questions a second.
    pub fn speed(&self) -> Option<f64> {
        (self.finished() > 0 && self.seconds > 0.0).then(|| self.finished() as f64 / self.seconds)
    }

    pub fn seconds_left(&self) -> Option<f64> {
        Some(self.total.saturating_sub(self.finished()) as f64 / self.speed()?)
    }
}

/// One prompt on one task, under one set of conditions.
#[derive(Debug, Clone, PartialEq)]
pub struct Trial {
    /// 0 until it is stored.
    pub id: i64,
    pub task: String,
    pub strategy: String,
    pub revision: u32,
    pub prompt: String,
    pub examples: Examples,
    pub tools: Vec<OfferedTool>,
    /// The prompt holds computed facts, or offers tools.
    pub tool_assisted: bool,
    pub conditions: Conditions,
}

impl Trial {
    /// The answering model's name.
    pub fn model(&self) -> &str {
        &self.conditions.model.name
    }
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
    /// Of the ballots, also where those are not loaded.
    pub tool_use: ToolUse,
    /// Also kept beside an error when only the judge failed.
    pub grades: Option<Grades>,
    pub error: Option<String>,
    /// The user's own grade.
    pub overridden: Option<Grade>,
}

/// One expert's latest reply.
#[derive(Debug, Clone, PartialEq)]
pub struct Ballot {
    /// The expert's place in the prompt.
    pub position: usize,
    pub expert: Option<String>,
    pub reply: Reply,
    pub cached: bool,
    /// What the expert replied before, oldest first.
    pub earlier: Vec<Turn>,
}

/// A reply that did not end its conversation.
#[derive(Debug, Clone, PartialEq)]
pub struct Turn {
    pub reply: Reply,
    pub cached: bool,
    /// What the model was sent in return.
    pub response: Vec<Message>,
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
    pub fn of(rubric: &Rubric, experts: Vec<Grade>) -> Self {
        Self { vote: vote(rubric, &experts), experts }
    }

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

    /// In value form: the answer minus the truth, in the task's error unit.
    pub fn off_by(&self) -> Option<f64> {
        let rubric = &self.question.rubric;
        rubric.error_of(self.grade()?.value()?).filter(|_| rubric.is_value_form())
    }

    /// For sorting misses: the size of the error, and without one more than any.
    pub fn size_of_miss(&self) -> f64 {
        self.off_by().map_or(f64::INFINITY, f64::abs)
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
