//! What grading a reply comes to.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::dataset::{Letter, Rubric};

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

    pub(super) fn without_answer(rubric: &Rubric, reason: Unanswered) -> Self {
        let why = match reason {
            Unanswered::Declined => "declined to answer",
            Unanswered::CutOff => "cut off before an answer",
            Unanswered::Unreadable => "no single answer could be read",
        };
        let score = rubric.truth.as_ref().map(|_| 0.0);
        Self { unanswered: Some(reason), score, why: why.to_owned(), ..Self::default() }
    }
}
