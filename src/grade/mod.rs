//! Reading replies, scoring them, the vote and the metrics. No I/O.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::dataset::{Letter, Question, Rubric};

/// Why a reply counts as unanswered.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unanswered {
    Declined,
    CutOff,
    Unreadable,
}

/// What was read in a reply and what it scores. The database holds it in this shape.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Grade {
    /// `None` when the reply commits to an answer.
    pub unanswered: Option<Unanswered>,
    pub choice: Option<Letter>,
    /// The answer reduced to a letter, value in the task's unit, class, formula, SMILES or list.
    pub extracted: Option<String>,
    /// The bytes of the reply that were read.
    pub span: Option<Range<usize>>,
    /// `None` when there is no truth, or when only a judge can tell.
    pub score: Option<f64>,
    /// The reason for the score, in one line; it names a conflict of letter and value.
    pub why: String,
}

impl Grade {
    pub fn answered(&self) -> bool {
        self.unanswered.is_none()
    }
}

/// Grades a reply by rule. `cut_off` says that the model was stopped by its token limit.
pub fn grade(_rubric: &Rubric, _reply: &str, _cut_off: bool) -> Grade {
    todo!()
}

/// The outcome of a vote. The database holds it in this shape.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Vote {
    /// The expert whose grade stands.
    pub winner: usize,
    /// How many experts gave the winning answer.
    pub agreeing: usize,
}

/// The vote over the experts' grades, of which there is at least one.
pub fn vote(_rubric: &Rubric, _grades: &[Grade]) -> Vote {
    todo!()
}

/// Splits a reply, perhaps still arriving, into what stands in think tags and the rest.
pub fn split_thinking(_reply: &str) -> (Option<Range<usize>>, Range<usize>) {
    todo!()
}

/// One question's final result, as the metrics see it. `grade` is `None` when the request failed.
#[derive(Debug, Clone, Copy)]
pub struct Scored<'a> {
    pub question: &'a Question,
    pub grade: Option<&'a Grade>,
}

/// The metrics of a group of results. Figures that are undefined are `None`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Metrics {
    /// Scored answers, which leaves out errors and questions without a score.
    pub n: usize,
    pub errors: usize,
    pub capability: Option<f64>,
    pub accuracy: Option<f64>,
    /// 95% interval, seeded, resampling materials.
    pub accuracy_ci: Option<[f64; 2]>,
    pub f1: Option<f64>,
    pub hallucination_drop: Option<f64>,
    pub baseline: Option<f64>,
}

/// The same results give the same metrics, in whatever order they come.
pub fn metrics(_results: &[Scored]) -> Metrics {
    todo!()
}

/// What a paired difference amounts to. Displays as `better`, `worse` or `could be noise`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Better,
    Worse,
    Noise,
}

/// A question whose mean score over its repeats differs between two runs.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Change {
    pub id: String,
    pub before: f64,
    pub after: f64,
}

/// Two sets of results compared on the questions that both scored.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Comparison {
    pub n: usize,
    pub before: f64,
    pub after: f64,
    pub difference: f64,
    pub difference_ci: [f64; 2],
    pub verdict: Verdict,
    /// The largest loss first.
    pub changed: Vec<Change>,
}

/// Pairs results by question id. `None` when they share no scored question.
pub fn compare(_before: &[Scored], _after: &[Scored]) -> Option<Comparison> {
    todo!()
}

/// What a model that judges is asked, and how its verdict is read.
pub mod judge {
    use super::*;
    use crate::prompt::Message;

    /// How much goes through the judge.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    pub enum Scope {
        /// Unreadable replies and open answers.
        #[default]
        Needed,
        /// All alignment and all verbal tasks, as in the paper.
        All,
    }

    /// One reply put before the judge.
    pub struct Hearing {
        pub messages: Vec<Message>,
    }

    /// The hearing for a reply, or `None` when the rule's grade is enough in this scope.
    pub fn hearing(
        _rubric: &Rubric,
        _reply: &str,
        _by_rule: &Grade,
        _scope: Scope,
    ) -> Option<Hearing> {
        todo!()
    }

    impl Hearing {
        /// The judge's grade, or why its verdict cannot be read.
        pub fn verdict(&self, _rubric: &Rubric, _judge_reply: &str) -> Result<Grade, String> {
            todo!()
        }
    }
}
