//! The vote among experts.

use serde::{Deserialize, Serialize};

use super::{Grade, items};
use crate::dataset::{AnswerKind, Rubric};

/// The outcome of a vote. The database holds it in this shape.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Vote {
    /// The expert whose grade stands.
    pub winner: usize,
    /// How many experts gave the winning answer.
    pub agreeing: usize,
}

/// The vote over the experts' grades, of which there is at least one.
pub fn vote(rubric: &Rubric, grades: &[Grade]) -> Vote {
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
    Vote { winner, agreeing }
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
    use crate::grade::{grade, tests::rubric};

    fn held(rubric: &Rubric, replies: &[&str]) -> (usize, usize) {
        let grades: Vec<_> = replies.iter().map(|reply| grade(rubric, reply, false)).collect();
        let Vote { winner, agreeing } = vote(rubric, &grades);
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

    #[test]
    fn open_answers_agree_however_they_are_written() {
        let formula = rubric("molecular_formula", "C2H6O", "null");
        assert_eq!(held(&formula, &["CH4O", "CH3CH2OH", "C2H6O"]), (1, 2));
        assert_eq!(held(&formula, &["CH4O", "C2H6O"]), (0, 1));
        let ligand = rubric("ligand", "ATP", "null");
        assert_eq!(held(&ligand, &["FAD", "Mg2+, ATP", "ATP and magnesium"]), (1, 2));
    }
}
