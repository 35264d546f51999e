//! A race's standing, in the words that the command line and the TUI both use.

use super::Headline;
use crate::engine::race::{Race, Runner};
use crate::text::signed;

/// `MAE 0.74 on 24`.
pub fn score(runner: &Runner) -> String {
    let Some(headline) = Headline::of(&runner.metrics) else { return String::new() };
    let mut score = format!("{} on {}", headline.text(), runner.asked);
    if runner.metrics.errors > 0 {
        score += &format!(", {}", crate::text::count(runner.metrics.errors, "error"));
    }
    score
}

/// `leads`, or `lost to r3: +0.40 [+0.11, +0.69]`.
pub fn place(race: &Race, at: usize) -> String {
    let runner = &race.runners[at];
    let Some(gap) = &runner.behind else {
        let word = match (race.leader == Some(at), race.winner()) {
            (false, _) => "",
            (true, None) => "leads",
            (true, Some(_)) => "wins",
        };
        return word.to_owned();
    };

    let [low, high] = gap.comparison.difference_ci.map(signed);
    let figures = format!("{} [{low}, {high}]", signed(gap.comparison.difference));
    match runner.has_lost() {
        true => format!("lost to {}: {figures}", gap.leader),
        false => format!("could be noise: {figures}"),
    }
}
