//! Reading replies, scoring them, the vote and the metrics. No I/O.

mod answer;
mod compare;
mod glossary;
mod items;
pub mod judge;
mod median;
mod mention;
mod metrics;
mod outcome;
mod plain;
mod read;
mod rule;
mod score;
mod scored;
mod spots;
#[cfg(test)]
mod tests;
mod thinking;
mod value;
mod vote;

pub use compare::{Change, Comparison, Verdict, compare};
pub use compare::{Measure, compare_among, same_question};
pub use median::median;
pub use mention::{Mention, mention};
pub use metrics::{
    Baseline, errors::Errors, errors::QuestionError, interval::conformal_half_width,
};
pub use metrics::{Baselines, Metrics, metrics};
pub use outcome::{Grade, Unanswered};
pub use read::split_thinking;
pub use rule::grade;
pub use scored::{Scored, mean};
pub use spots::{WeakSpot, matching, weak_spots, worst};
pub use thinking::without_thinking;
pub use vote::{Vote, vote};
