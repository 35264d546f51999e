//! Capability, accuracy with its interval, F1, hallucination drop and the baseline.

use std::collections::BTreeMap;

use rand::Rng;
use serde::Serialize;

use super::{Grade, score};
use crate::dataset::{AnswerKind, Letter, Question};
use crate::seed;

const RESAMPLES: usize = 2000;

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

/// Scores added up in millionths, which is exact, so that their order cannot matter.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Tally {
    pub millionths: i64,
    pub n: usize,
}

impl Tally {
    pub fn of(score: f64) -> Self {
        Self { millionths: (score * 1e6).round() as i64, n: 1 }
    }

    pub fn mean(self) -> Option<f64> {
        (self.n > 0).then(|| self.millionths as f64 / (1e6 * self.n as f64))
    }
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.millionths += other.millionths;
        self.n += other.n;
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        let mut sum = Self::default();
        tallies.for_each(|tally| sum += tally);
        sum
    }
}

/// Answers about one material rise and fall together, so the material is the unit of chance.
pub(super) fn material(question: &Question) -> (&str, &str) {
    (&question.domain, &question.material.name)
}

type Answers<'a> = Vec<(&'a Question, &'a Grade)>;

/// The same results give the same metrics, in whatever order they come.
pub fn metrics(results: &[Scored]) -> Metrics {
    let mut materials = BTreeMap::<_, Tally>::new();
    let mut tasks = BTreeMap::<_, Answers>::new();
    let mut answered = 0;
    for &Scored { question, grade } in results {
        let Some((grade, score)) = grade.and_then(|grade| Some((grade, grade.score?))) else {
            continue;
        };
        *materials.entry(material(question)).or_default() += Tally::of(score);
        tasks.entry((&question.domain, &question.task().id)).or_default().push((question, grade));
        answered += usize::from(grade.answered());
    }
    let materials: Vec<_> = materials.into_values().collect();
    let total: Tally = materials.iter().copied().sum();
    let constant: Tally = tasks.values().map(best_constant).sum();
    Metrics {
        n: total.n,
        errors: results.iter().filter(|result| result.grade.is_none()).count(),
        capability: (total.n > 0).then(|| answered as f64 / total.n as f64),
        accuracy: total.mean(),
        accuracy_ci: (total.n > 0).then(|| bootstrap(&materials)),
        f1: mean(tasks.values().filter_map(f1)),
        hallucination_drop: Tally { n: answered, ..total }.mean().map(|right| 1.0 - right),
        baseline: Tally { n: total.n, ..constant }.mean(),
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, n) = values.fold((0.0, 0u32), |(sum, n), value| (sum + value, n + 1));
    (n > 0).then(|| sum / f64::from(n))
}

/// The 95% percentile interval of the mean. One material says nothing of the others.
fn bootstrap(materials: &[Tally]) -> [f64; 2] {
    if materials.len() < 2 {
        return [0.0, 1.0];
    }
    let mut rng = seed::rng(0, &["bootstrap"]);
    let mut draw = || materials[rng.random_range(0..materials.len() as u32) as usize];
    let mut resample = || materials.iter().map(|_| draw()).sum::<Tally>().mean();
    let mut means: Vec<_> = (0..RESAMPLES).filter_map(|_| resample()).collect();
    means.sort_unstable_by(f64::total_cmp);
    [means[RESAMPLES / 40], means[RESAMPLES - 1 - RESAMPLES / 40]]
}

/// The mean F1 of the options that are true or chosen anywhere in one task.
fn f1(answers: &Answers) -> Option<f64> {
    let (mut hits, mut mentions) = ([0.0; 5], [0.0; 5]);
    for (question, grade) in answers {
        let Some(key) = question.rubric.key() else { continue };
        hits[key.index()] += f64::from(grade.choice == Some(key));
        grade.choice.into_iter().chain([key]).for_each(|letter| mentions[letter.index()] += 1.0);
    }
    let present = hits.into_iter().zip(mentions).filter(|(_, mentions)| *mentions > 0.0);
    mean(present.map(|(hits, mentions)| 2.0 * hits / mentions))
}

/// The scores that the best constant answer earns on one task.
fn best_constant(answers: &Answers) -> Tally {
    let rubrics = || answers.iter().map(|(question, _)| &question.rubric);
    let truths = || rubrics().filter_map(|rubric| rubric.truth.as_deref());
    let best = match &answers[0].0.task().answer {
        AnswerKind::Class { classes, .. } => {
            let count =
                |class: &String| truths().filter(|truth| truth.eq_ignore_ascii_case(class)).count();
            classes.iter().map(count).max().unwrap_or(0) as f64
        }
        &AnswerKind::Number { tolerance, relative } => {
            let numbers = truths().filter_map(|truth| truth.parse().ok());
            most_overlapping(numbers.map(|truth| score::accepted(truth, tolerance, relative)))
                as f64
        }
        _ => {
            let keys: Vec<_> = rubrics().filter_map(|rubric| rubric.key()).collect();
            let total = |letter| keys.iter().map(|&key| score::of_option(letter, key)).sum();
            Letter::ALL.into_iter().map(total).fold(0.0, f64::max)
        }
    };
    Tally::of(best)
}

fn most_overlapping(ranges: impl Iterator<Item = [f64; 2]>) -> usize {
    let (mut lows, mut highs): (Vec<_>, Vec<_>) = ranges.map(|[low, high]| (low, high)).unzip();
    lows.sort_unstable_by(f64::total_cmp);
    highs.sort_unstable_by(f64::total_cmp);
    let holding = |(at, low): (usize, &f64)| {
        (at + 1).saturating_sub(highs.partition_point(|high| high < low))
    };
    lows.iter().enumerate().map(holding).max().unwrap_or(0)
}
