//! The state of a search, which is all that is needed to resume it.

use std::sync::Arc;

use rand::Rng;
use serde::{Deserialize, Serialize};

use crate::dataset::{Dataset, Split};
use crate::engine::order::{Arm, Order};
use crate::engine::prompts::PromptChoice;
use crate::error::BadInput;
use crate::grade::{Measure, Verdict, mean};
use crate::store::{Conditions, Document, Limits, ModelRef, RunKind, Sample};
use crate::text::{count, dollars};

/// A search for a better prompt. The database holds it in this shape.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Search {
    pub name: String,
    pub task: String,
    pub strategy: String,
    pub conditions: Conditions,
    /// The model that rewrites prompts, where it is not the answering one.
    pub reflector: Option<ModelRef>,
    #[serde(rename = "settings")]
    pub limits: Limits,
    /// What all its figures are.
    #[serde(default)]
    pub metric: Measure,
    pub max_requests: Option<u64>,
    pub requests: u64,
    pub dollars: f64,
    /// The revision that it starts from.
    pub start: u32,
    pub parts: Parts,
    /// Where the start fails on the `dev` materials that are not held out, a line each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub weak_spots: Vec<String>,
    /// The start first, once it is scored.
    pub candidates: Vec<Candidate>,
    pub steps: Vec<Step>,
    /// Once set, no more steps are taken: the final materials may have been seen.
    pub searched: bool,
    pub conclusion: Option<Conclusion>,
}

/// Materials by name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Parts {
    pub training: Vec<String>,
    pub validation: Vec<String>,
    /// For the final comparison only.
    pub held_out: Vec<String>,
    /// `dev` where the data has no `test` split.
    pub held_out_split: Split,
}

/// A prompt that was scored on validation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    pub revision: u32,
    pub parent: Option<u32>,
    pub change: String,
    /// A score or an absolute error for each validation material.
    pub scores: Vec<f64>,
    /// The requests used by the time it was scored.
    pub requests: u64,
}

/// One try at a better prompt.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub parent: u32,
    pub change: String,
    pub outcome: Outcome,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Outcome {
    /// No child was run.
    Rejected {
        why: String,
    },
    /// The means are those of parent and child on the training batch.
    NoBetter {
        revision: u32,
        batch: [f64; 2],
    },
    Kept {
        revision: u32,
        batch: [f64; 2],
        validation: f64,
    },
}

/// The paired comparison of the best candidate with the start.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Conclusion {
    pub revision: u32,
    pub n: usize,
    pub before: f64,
    pub after: f64,
    pub difference: f64,
    pub difference_ci: [f64; 2],
    pub verdict: Verdict,
    pub baseline: Option<f64>,
}

impl Document for Search {
    const KIND: &'static str = "search";

    fn name(&self) -> String {
        self.name.clone()
    }
}

impl Candidate {
    pub fn mean(&self) -> f64 {
        mean(self.scores.iter().copied()).unwrap_or(0.0)
    }
}

impl Search {
    /// The prompt `text` on these materials. Only the final comparison is a batch.
    pub(super) fn order(
        &self,
        dataset: &Dataset,
        text: &str,
        materials: &[String],
        kind: RunKind,
    ) -> Result<Order, BadInput> {
        let seed = self.conditions.params.seed;
        let question = |name: &String| dataset.question(name, &self.task, seed).map(Arc::new);
        let arm = Arm {
            strategy: self.strategy.clone(),
            prompt: PromptChoice::Text { name: "the template".into(), text: text.to_owned() },
            conditions: self.conditions.clone(),
            questions: materials.iter().map(question).collect::<Result<_, _>>()?,
        };
        Ok(Order::new(kind, Sample::Fair, vec![arm], self.limits))
    }

    /// The best on validation; of equals, the earliest.
    pub fn best(&self) -> Option<&Candidate> {
        let is_better =
            |next: &Candidate, best: &Candidate| self.metric.gain(next.mean() - best.mean()) > 1e-9;
        self.candidates.iter().reduce(|best, next| if is_better(next, best) { next } else { best })
    }

    /// Whether the best candidate leaves anything to gain on validation.
    pub(super) fn can_improve(&self) -> bool {
        self.best().is_some_and(|best| match self.metric {
            Measure::Accuracy => best.mean() < 1.0,
            Measure::Mae => best.mean() > 0.0,
        })
    }

    /// Whether the limit on requests allows this many more.
    pub(super) fn can_afford(&self, requests: u64) -> bool {
        self.max_requests.is_none_or(|most| self.requests + requests <= most)
    }

    /// `MAE` or `score`.
    pub fn figure_name(&self) -> &'static str {
        if self.metric == Measure::Mae { "MAE" } else { "score" }
    }

    /// For each candidate, the validation questions on which none does better.
    fn wins(&self) -> Vec<usize> {
        let wins = |one: &Candidate, at: usize| {
            let own = one.scores[at];
            let earns = self.metric == Measure::Mae || own > 0.0;
            let is_no_better = |other: &Candidate| self.metric.gain(other.scores[at] - own) <= 0.0;
            earns && self.candidates.iter().all(is_no_better)
        };
        let count = |one: &Candidate| (0..one.scores.len()).filter(|&at| wins(one, at)).count();
        self.candidates.iter().map(count).collect()
    }

    /// A candidate's revision, drawn in proportion to its wins.
    pub(super) fn parent(&self, rng: &mut impl Rng) -> u32 {
        let tickets = self.candidates.iter().zip(self.wins());
        let tickets: Vec<u32> =
            tickets.flat_map(|(one, wins)| std::iter::repeat_n(one.revision, wins)).collect();
        if tickets.is_empty() {
            self.start
        } else {
            tickets[rng.random_range(0..tickets.len() as u32) as usize]
        }
    }

    /// `120 of 300 requests, $0.12 of $1.00`.
    pub fn spending(&self) -> String {
        let requests = match self.max_requests {
            Some(most) => format!("{} of {most} requests", self.requests),
            None => count(self.requests as usize, "request"),
        };
        match self.limits.budget {
            Some(most) => format!("{requests}, {} of {}", dollars(self.dollars), dollars(most)),
            None if self.dollars > 0.0 => format!("{requests}, {}", dollars(self.dollars)),
            None => requests,
        }
    }

    /// The result in a sentence.
    pub fn verdict(&self) -> Option<String> {
        let conclusion = self.conclusion.as_ref()?;
        let Conclusion { revision, before, after, difference, verdict, .. } = *conclusion;
        let start = self.start;
        let split = if self.parts.held_out_split == Split::Test { "test" } else { "held-out dev" };
        let questions = count(conclusion.n, &format!("{split} question"));
        let scores = if self.metric == Measure::Mae { "has an MAE of" } else { "scores" };

        if revision == start {
            return Some(format!(
                "no real gain: nothing beat r{start} on validation. \
                 It {scores} {before:.2} on {questions}"
            ));
        }

        let words = if verdict == Verdict::Better { "a real gain" } else { "no real gain" };
        let [low, high] = conclusion.difference_ci;
        Some(format!(
            "{words}: r{revision} {scores} {after:.2} and r{start} {before:.2} on {questions}, \
             {difference:+.2} [{low:+.2}, {high:+.2}], {verdict}"
        ))
    }
}

impl std::fmt::Display for Step {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { parent, change, outcome } = self;
        match outcome {
            Outcome::Rejected { why } => write!(f, "r{parent}, {change}: rejected, {why}"),
            Outcome::NoBetter { revision, batch: [old, new] } => {
                write!(f, "r{parent} → r{revision}, {change}: batch {old:.2} → {new:.2}, dropped")
            }
            Outcome::Kept { revision, batch: [old, new], validation } => {
                write!(
                    f,
                    "r{parent} → r{revision}, {change}: batch {old:.2} → {new:.2}, kept, validation {validation:.2}"
                )
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parents_are_drawn_in_proportion_to_their_wins() {
        let candidate = |revision, scores: [f64; 4]| Candidate {
            revision,
            parent: None,
            change: String::new(),
            scores: scores.into(),
            requests: 0,
        };
        let search = Search {
            name: String::new(),
            task: String::new(),
            strategy: String::new(),
            conditions: Conditions::default(),
            reflector: None,
            limits: Limits::default(),
            metric: Measure::Accuracy,
            max_requests: None,
            requests: 0,
            dollars: 0.0,
            start: 1,
            parts: Parts {
                training: vec![],
                validation: vec![],
                held_out: vec![],
                held_out_split: Split::Test,
            },
            weak_spots: Vec::new(),
            candidates: vec![
                candidate(1, [0.4, 0.4, 0.4, 0.0]),
                candidate(2, [1.0, 1.0, 1.0, 0.0]),
                candidate(3, [0.0, 0.0, 0.0, 1.0]),
            ],
            steps: Vec::new(),
            searched: false,
            conclusion: None,
        };

        let mut rng = crate::seed::rng(0, &[]);
        let mut drawn = [0; 4];
        for _ in 0..4000 {
            drawn[search.parent(&mut rng) as usize] += 1;
        }
        assert!(drawn[1] == 0 && (2900..3100).contains(&drawn[2]), "{drawn:?}");
        assert_eq!(search.best().map(|best| best.revision), Some(2));
    }
}
