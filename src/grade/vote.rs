//! The vote among experts.

use serde::{Deserialize, Serialize};

use super::answer::{Amount, Answer};
use super::median::{Median, median};
use super::outcome::Grade;
use super::{items, score};
use crate::dataset::{AnswerKind, Rubric};

/// The outcome of a vote. The database holds it in this shape.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Vote {
    /// The expert whose grade stands, or who is nearest to `between`.
    pub winner: usize,
    /// How many experts gave the winning answer.
    pub agreeing: usize,
    /// In value form: the median of the experts' values, in the task's unit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub median: Option<f64>,
    /// In value form: the highest value minus the lowest, in the task's error unit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spread: Option<f64>,
    /// The grade of the median, where that is no expert's answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub between: Option<Box<Grade>>,
}

impl Vote {
    /// The grade that stands for the experts whose grades were voted on.
    pub fn grade<'a>(&'a self, experts: &'a [Grade]) -> Option<&'a Grade> {
        self.between.as_deref().or_else(|| experts.get(self.winner))
    }
}

/// The vote over the experts' grades, of which there is at least one.
pub fn vote(rubric: &Rubric, grades: &[Grade]) -> Vote {
    match median(&rubric.task, grades).filter(|_| rubric.is_value_form()) {
        Some(median) => by_median(rubric, grades, median),
        None => by_count(rubric, grades),
    }
}

fn by_median(rubric: &Rubric, grades: &[Grade], Median { value, spread }: Median) -> Vote {
    let distance = |expert: &usize| {
        grades[*expert].value().map_or(f64::INFINITY, |own| (own / 2.0 - value / 2.0).abs())
    };
    let nearest = (0..grades.len()).min_by(|one, other| distance(one).total_cmp(&distance(other)));
    let winner = nearest.unwrap_or(0);
    let winning = grades[winner].value();

    let between = (winning != Some(value)).then(|| {
        let grade = score::score(rubric, &Answer::Amount(Amount::Exact(value)));
        Box::new(Grade { why: format!("as the experts' median, {}", grade.why), ..grade })
    });
    let agreeing = grades.iter().filter(|grade| grade.value() == winning).count();
    Vote { winner, agreeing, median: Some(value), spread, between }
}

fn by_count(rubric: &Rubric, grades: &[Grade]) -> Vote {
    let ballots: Vec<_> = grades.iter().map(|grade| ballot(rubric, grade)).collect();
    let support = |expert: usize| {
        ballots.iter().flatten().filter(|&own| Some(own) == ballots[expert].as_ref()).count()
    };
    let agreeing = (0..grades.len()).map(support).max().unwrap_or(0);
    let leaders: Vec<_> = (0..grades.len()).filter(|&expert| support(expert) == agreeing).collect();

    let mut options: Vec<_> = leaders.iter().filter_map(|&expert| grades[expert].choice).collect();
    options.sort();
    // An even number of options has two in the middle, and the earlier expert's stands.
    let middle =
        options.get(options.len().saturating_sub(1) / 2..=options.len() / 2).unwrap_or(&[]);
    let is_median =
        |&&expert: &&usize| grades[expert].choice.is_some_and(|own| middle.contains(&own));
    let winner = leaders.iter().find(is_median).or(leaders.first()).copied().unwrap_or(0);
    Vote { winner, agreeing, ..Vote::default() }
}

/// Equal for grades that give the same answer.
fn ballot(rubric: &Rubric, grade: &Grade) -> Option<Vec<String>> {
    if let Some(choice) = grade.choice {
        return Some(vec![choice.to_string()]);
    }
    let extracted = grade.extracted.as_deref().unwrap_or_default();
    grade.answered().then(|| match rubric.task.answer {
        AnswerKind::List { items: kind, .. } => {
            let mut keys: Vec<_> =
                items::of_truth(extracted, kind).iter().map(|item| item.key()).collect();
            keys.sort();
            keys
        }
        AnswerKind::Text => vec![items::letters(extracted)],
        _ => vec![extracted.to_owned()],
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grade::metrics::tests::valued;
    use crate::grade::{grade, tests::rubric};

    fn held(rubric: &Rubric, replies: &[&str]) -> (usize, usize) {
        let grades: Vec<_> = replies.iter().map(|reply| grade(rubric, reply, false)).collect();
        let Vote { winner, agreeing, .. } = vote(rubric, &grades);
        (winner, agreeing)
    }

    #[test]
    fn the_most_given_option_wins_and_a_tie_goes_to_the_median() {
        let donors = rubric("hbond_donors", "4", "[0, 2, 4, 6, 8]");
        assert_eq!(held(&donors, &["A", "Answer: 4", "C"]), (1, 2));
        assert_eq!(held(&donors, &["E", "A", "B"]), (2, 1));
        assert_eq!(held(&donors, &["I don't know", "D", "B"]), (1, 1));
        assert_eq!(held(&donors, &["C", "Answer: 3", "3 donors"]), (1, 2));
        assert_eq!(held(&donors, &["", "I don't know"]), (0, 0));
    }

    /// The vote, and the grade that stands.
    fn on_values(rubric: &Rubric, replies: &[&str]) -> (Vote, Grade) {
        let grades: Vec<_> = replies.iter().map(|reply| grade(rubric, reply, false)).collect();
        let vote = vote(rubric, &grades);
        let standing = vote.grade(&grades).unwrap().clone();
        (vote, standing)
    }

    #[test]
    fn values_vote_by_their_median_and_show_their_spread() {
        let (vote, standing) = on_values(&valued("3", false), &["9", "I don't know", "1", "3"]);
        assert_eq!((vote.winner, vote.median, vote.spread), (3, Some(3.0), Some(8.0)));
        assert_eq!((vote.between, standing.score), (None, Some(1.0)));

        assert_eq!(on_values(&valued("3", false), &["1", "1", "3", "4", "5"]).0.median, Some(3.0));
        assert_eq!(on_values(&valued("3", false), &["2"]).0.spread, None);
        assert_eq!(on_values(&valued("3", false), &["", "I don't know"]).0, Vote::default());
    }

    #[test]
    fn a_median_that_is_nobodys_answer_has_its_own_grade() {
        let (vote, standing) = on_values(&valued("3", false), &["1", "5"]);
        assert_eq!((standing.value(), standing.score), (Some(3.0), Some(1.0)));
        assert_eq!(serde_json::from_value(serde_json::json!(vote)).ok(), Some(vote));

        let (vote, standing) = on_values(&valued("100", true), &["10", "-5", "1000"]);
        assert_eq!((standing.value(), vote.spread), (Some(100.0), Some(2.0)));
    }

    #[test]
    fn a_vote_stored_by_the_release_loads() {
        let stored: Vote = serde_json::from_str(r#"{"winner":1,"agreeing":2}"#).unwrap();
        assert_eq!(stored, Vote { winner: 1, agreeing: 2, ..Vote::default() });
    }

    #[test]
    fn open_answers_agree_however_they_are_written() {
        let formula = rubric("molecular_formula", "C2H6O", "null");
        assert_eq!(held(&formula, &["CH4O", "CH3CH2OH", "C2H6O"]), (1, 2));
        assert_eq!(held(&formula, &["CH4O", "C2H6O"]), (0, 1));
        let ligand = rubric("ligand", "ATP", "null");
        assert_eq!(held(&ligand, &["FAD", "Mg2+, ATP", "ATP and magnesium"]), (1, 2));
    }
}
