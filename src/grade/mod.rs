//! Reading replies, scoring them, the vote and the metrics. No I/O.

mod answer;
mod compare;
mod glossary;
mod items;
pub mod judge;
mod mention;
mod metrics;
mod outcome;
mod plain;
mod read;
mod rule;
mod score;
#[cfg(test)]
mod tests;
mod value;
mod vote;

pub use compare::{Change, Comparison, Verdict, compare};
pub use mention::{Mention, mention};
pub use metrics::{Metrics, Scored, metrics};
pub use outcome::{Grade, Unanswered};
pub use read::split_thinking;
pub use rule::grade;
pub use vote::{Vote, vote};
