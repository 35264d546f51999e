//! The five options of a numerical question.

use serde::{Deserialize, Serialize};

use super::AnswerKind;

/// One of A to E. In JSON, the letter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Letter {
    A,
    B,
    C,
    D,
    E,
}

impl Letter {
    pub const ALL: [Self; 5] = [Self::A, Self::B, Self::C, Self::D, Self::E];

    pub fn index(self) -> usize {
        self as usize
    }
}

impl std::fmt::Display for Letter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{self:?}")
    }
}

/// One option. In JSON, a number or `[low, high]` with null for an open end.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Choice {
    Value(f64),
    /// Half-open: holds its low end but not its high end.
    Interval(Option<f64>, Option<f64>),
}

impl Choice {
    pub fn holds(self, value: f64) -> bool {
        match self {
            Self::Value(own) => (own - value).abs() < 1e-9,
            Self::Interval(low, high) => {
                low.is_none_or(|low| value >= low) && high.is_none_or(|high| value < high)
            }
        }
    }

    /// Without the unit: `4`, `120 to 140`, `below 1`, `1000 or more`.
    pub fn label(self) -> String {
        todo!()
    }
}

/// Five adjacent options, ascending.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Options(pub [Choice; 5]);

impl Options {
    /// The options around a truth, or `None` for a kind of answer that has none.
    /// `draw` places the truth evenly among the positions that keep every option possible.
    pub fn around(_kind: &AnswerKind, _truth: f64, _draw: u64) -> Option<Self> {
        todo!()
    }

    /// The option that holds the value.
    pub fn holding(&self, value: f64) -> Option<Letter> {
        Letter::ALL.into_iter().find(|letter| self.0[letter.index()].holds(value))
    }
}
