//! The five options of a numerical question.

use serde::{Deserialize, Serialize};

use super::AnswerKind;
use super::wording::with_unit;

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
        self.label_in(None)
    }

    /// For where room is short: `4`, `120–140`, `<1`, `≥1000`, `-2 to -1.5`.
    pub fn short(self) -> String {
        match self {
            Self::Interval(None, Some(high)) => format!("<{high}"),
            Self::Interval(Some(low), None) => format!("≥{low}"),
            Self::Interval(Some(low), Some(high)) if low >= 0.0 => format!("{low}–{high}"),
            _ => self.label(),
        }
    }

    /// With the unit: `120 to 140 °C`, `1000 mg/L or more`.
    pub fn label_in(self, unit: Option<&str>) -> String {
        let amount = |value: f64| with_unit(&value.to_string(), unit);
        match self {
            Self::Value(value) => amount(value),
            Self::Interval(Some(low), Some(high)) => format!("{low} to {}", amount(high)),
            Self::Interval(None, Some(high)) => format!("below {}", amount(high)),
            Self::Interval(Some(low), None) => format!("{} or more", amount(low)),
            Self::Interval(None, None) => "any value".to_owned(),
        }
    }

    /// The interval with this index among those that the edges cut the number line into.
    pub(super) fn between(edges: &[f64], index: usize) -> Self {
        let low = index.checked_sub(1).and_then(|before| edges.get(before));
        Self::Interval(low.copied(), edges.get(index).copied())
    }

    fn is_possible(self, min: Option<f64>, max: Option<f64>) -> bool {
        let min = min.unwrap_or(f64::MIN);
        let max = max.unwrap_or(f64::MAX);
        match self {
            Self::Value(value) => (min..=max).contains(&value),
            Self::Interval(low, high) => {
                high.is_none_or(|high| high > min) && low.is_none_or(|low| low <= max)
            }
        }
    }
}

/// Five adjacent options, ascending.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Options(pub [Choice; 5]);

impl Options {
    /// The options around a truth, or `None` for a kind of answer that has none.
    /// `draw` places the truth evenly among the positions that keep every option possible.
    pub fn around(kind: &AnswerKind, truth: f64, draw: u64) -> Option<Self> {
        let nine = match *kind {
            AnswerKind::Intervals { step, .. } if is_resolved(truth, step) => {
                intervals(truth, step)
            }
            AnswerKind::Values { step, .. } if is_resolved(truth, step) => values(truth, step),
            _ => return Self::fixed(kind),
        };

        let (min, max) = kind.range();
        // The truth is the middle one of the nine, so the window that starts at 4 - p has it at p.
        let window = |position: usize| Self(std::array::from_fn(|i| nine[4 - position + i]));
        let possible = |position: usize| {
            let Self(choices) = window(position);
            choices.iter().filter(|choice| choice.is_possible(min, max)).count()
        };

        // All five, unless the range is too narrow or the truth itself lies outside it.
        let most = (0..5).map(possible).max()?;
        let positions: Vec<usize> = (0..5).filter(|&p| possible(p) == most).collect();
        Some(window(positions[(draw % positions.len() as u64) as usize]))
    }

    /// The options that do not depend on the truth, if the kind of answer has such.
    pub fn fixed(kind: &AnswerKind) -> Option<Self> {
        let AnswerKind::Fixed { edges, .. } = kind else { return None };
        Some(Self(std::array::from_fn(|index| Choice::between(edges, index))))
    }

    /// The option that holds the value.
    pub fn holding(&self, value: f64) -> Option<Letter> {
        Letter::ALL.into_iter().find(|letter| self.0[letter.index()].holds(value))
    }
}

/// Whether floating point can still tell neighbouring options apart this far from zero.
pub(super) fn is_resolved(truth: f64, step: f64) -> bool {
    step > 0.0 && (truth / step).abs() < 1e12
}

/// The interval that holds the truth, between four on either side.
fn intervals(truth: f64, step: f64) -> [Choice; 9] {
    let places = decimals(step);
    let edge = |multiple: f64| rounded(multiple * step, places);
    // Division can slip by one at an edge: 0.3 / 0.1 is just below 3.
    let near = (truth / step).round();
    let own = if edge(near) <= truth { near } else { near - 1.0 };
    let edges: [f64; 10] = std::array::from_fn(|i| edge(own + i as f64 - 4.0));
    std::array::from_fn(|i| Choice::between(&edges, i + 1))
}

/// The truth, between four values on either side.
fn values(truth: f64, step: f64) -> [Choice; 9] {
    let places = decimals(step).max(decimals(truth));
    std::array::from_fn(|i| Choice::Value(rounded(truth + (i as f64 - 4.0) * step, places)))
}

fn decimals(value: f64) -> usize {
    value.to_string().split_once('.').map_or(0, |(_, fraction)| fraction.len())
}

/// The number that a person would write: the very one that parsing that text gives, and never -0.
fn rounded(value: f64, places: usize) -> f64 {
    let written = if places == 0 { Ok(value.round()) } else { format!("{value:.places$}").parse() };
    written.unwrap_or(value) + 0.0
}
