//! The figures of a group of results, each beside those that take no model.

mod classes;
pub(super) mod errors;
pub(super) mod interval;
mod neighbours;
mod regression;
#[cfg(test)]
pub(super) mod tests;

use std::collections::BTreeMap;

use serde::Serialize;

use super::answer::tidy;
use super::score;
use super::scored::{Answers, Scored, Tally, material, mean};
use crate::dataset::{AnswerKind, Bound, Letter, Rubric};
use classes::Confusion;
use errors::Errors;
use regression::Regression;

/// The metrics of a group of results. Figures that are undefined are `None`.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Metrics {
    /// Scored answers, which leaves out errors and questions without a score.
    pub n: usize,
    pub errors: usize,
    pub capability: Option<f64>,
    pub accuracy: Option<f64>,
    /// 95% interval, with the material as the unit of chance.
    pub accuracy_ci: Option<[f64; 2]>,
    pub f1: Option<f64>,
    pub hallucination_drop: Option<f64>,
    /// The same as the constant answer's accuracy.
    pub baseline: Option<f64>,
    /// Those of the `n` that give no answer.
    pub unanswered: usize,
    /// From here to `error_unit`: for one task in value form.
    pub mae: Option<f64>,
    pub mae_ci: Option<[f64; 2]>,
    pub rmse: Option<f64>,
    /// The mean of answer minus truth.
    pub bias: Option<f64>,
    pub r2: Option<f64>,
    pub spearman: Option<f64>,
    /// Questions with no usable value in any repeat, whose error is a `Charge`.
    pub charged: usize,
    pub error_unit: Option<String>,
    /// This and `mcc`: the mean over the tasks with classes.
    pub balanced_accuracy: Option<f64>,
    pub mcc: Option<f64>,
    pub baselines: Baselines,
}

/// What is scored with no model.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Baselines {
    pub constant: Baseline,
    pub neighbours: NeighboursBaseline,
}

/// The nearest measured materials' own answers, on the scored questions that have them.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct NeighboursBaseline {
    #[serde(flatten)]
    pub figures: Baseline,
    pub n: usize,
    /// Whether the prompt's MAE, or else its accuracy, is better on the same questions.
    pub beaten: Option<bool>,
}

/// The figures of a way to answer with no model, with the meanings that they have in `Metrics`.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Baseline {
    pub accuracy: Option<f64>,
    pub mae: Option<f64>,
    pub rmse: Option<f64>,
    pub bias: Option<f64>,
    pub r2: Option<f64>,
    pub spearman: Option<f64>,
    pub balanced_accuracy: Option<f64>,
    pub mcc: Option<f64>,
}

/// The same results give the same metrics, in whatever order they come.
pub fn metrics(results: &[Scored]) -> Metrics {
    let mut metrics = with_constant_baseline(results);
    metrics.baselines.neighbours = of_neighbours(results, &metrics);
    metrics
}

fn of_neighbours(results: &[Scored], all: &Metrics) -> NeighboursBaseline {
    let mut own = Vec::new();
    let mut grades = Vec::new();
    for result in results {
        let is_scored = result.grade.is_some_and(|grade| grade.score.is_some());
        if is_scored && let Some(grade) = neighbours::grade(result.question) {
            own.push(*result);
            grades.push(grade);
        }
    }

    let theirs = own.iter().zip(&grades).map(|(own, grade)| Scored { grade: Some(grade), ..*own });
    let Metrics { n, accuracy, mae, rmse, bias, r2, spearman, balanced_accuracy, mcc, .. } =
        with_constant_baseline(&theirs.collect::<Vec<_>>());
    let figures = Baseline { accuracy, mae, rmse, bias, r2, spearman, balanced_accuracy, mcc };

    let own = if n == all.n { all } else { &with_constant_baseline(&own) };
    let beaten = match own.mae.zip(mae) {
        Some((own, theirs)) => Some(tidy(own) < tidy(theirs)),
        None => own.accuracy.zip(accuracy).map(|(own, theirs)| own > theirs),
    };
    NeighboursBaseline { figures, n, beaten }
}

fn with_constant_baseline(results: &[Scored]) -> Metrics {
    let mut materials = BTreeMap::<_, Tally>::new();
    let mut tasks = BTreeMap::<_, Answers>::new();
    let mut answered = 0;
    for &Scored { question, grade } in results {
        let Some(grade) = grade else { continue };
        let Some(score) = grade.score else { continue };
        *materials.entry(material(question)).or_default() += Tally::of(score);
        tasks.entry((&question.domain, &question.task().id)).or_default().push((question, grade));
        answered += usize::from(grade.answered());
    }

    let materials: Vec<_> = materials.into_values().collect();
    let total: Tally = materials.iter().copied().sum();
    let constant: Tally = tasks.values().map(best_constant).sum();
    let baseline = Tally { n: total.n, ..constant }.mean();

    let mut metrics = Metrics {
        n: total.n,
        errors: results.iter().filter(|result| result.grade.is_none()).count(),
        capability: (total.n > 0).then(|| answered as f64 / total.n as f64),
        accuracy: total.mean(),
        accuracy_ci: (total.n > 0).then(|| interval::of_accuracy(&materials)),
        f1: mean(tasks.values().filter_map(f1)),
        hallucination_drop: Tally { n: answered, ..total }.mean().map(|right| 1.0 - right),
        baseline,
        unanswered: total.n - answered,
        ..Metrics::default()
    };
    metrics.baselines.constant.accuracy = baseline;

    metrics.add_classes(&tasks.values().filter_map(Confusion::of).collect::<Vec<_>>());
    if let Some(errors) = Errors::of(results) {
        metrics.add_errors(&errors);
    }
    metrics
}

impl Metrics {
    fn add_classes(&mut self, tasks: &[Confusion]) {
        self.balanced_accuracy = mean(tasks.iter().filter_map(Confusion::balanced_accuracy));
        self.mcc = mean(tasks.iter().map(Confusion::mcc));

        let constant = &mut self.baselines.constant;
        constant.balanced_accuracy = mean(tasks.iter().map(Confusion::constant_balanced_accuracy));
        constant.mcc = self.mcc.map(|_| 0.0);
    }

    fn add_errors(&mut self, Errors { questions, .. }: &Errors) {
        let Some(value) = regression::best_constant(questions) else { return };
        let Regression { mae, rmse, bias, r2, spearman } =
            Regression::of_constant(questions, value);
        let constant = &mut self.baselines.constant;
        *constant = Baseline { mae, rmse, bias, r2, spearman, ..*constant };

        let own = Regression::of(questions);
        let sizes: Vec<_> = questions.iter().map(|one| one.error.abs()).collect();
        self.mae = own.mae;
        self.mae_ci = interval::of_mae(&sizes, constant.mae.unwrap_or(0.0));
        self.rmse = own.rmse;
        self.bias = own.bias;
        self.r2 = own.r2;
        self.spearman = own.spearman;
        self.charged = questions.iter().filter(|one| one.value.is_none()).count();
        self.error_unit = questions[0].question.task().error_unit().map(str::to_owned);
    }
}

/// The mean F1 of the options that are true or chosen anywhere in one task.
fn f1(answers: &Answers) -> Option<f64> {
    let mut hits = [0.0; 5];
    let mut mentions = [0.0; 5];
    for (question, grade) in answers {
        let Some(key) = question.rubric.key() else { continue };
        hits[key.index()] += f64::from(grade.choice == Some(key));
        mentions[key.index()] += 1.0;
        if let Some(choice) = grade.choice {
            mentions[choice.index()] += 1.0;
        }
    }

    let present = hits.into_iter().zip(mentions).filter(|(_, mentions)| *mentions > 0.0);
    mean(present.map(|(hits, mentions)| 2.0 * hits / mentions))
}

/// The scores that the best constant answer earns on one task.
fn best_constant(answers: &Answers) -> Tally {
    let rubrics = || answers.iter().map(|(question, _)| &question.rubric);
    let truths = || rubrics().filter_map(|rubric| rubric.truth.as_deref());

    let (first, _) = answers[0];
    let best = match &first.task().answer {
        AnswerKind::Class { classes, .. } => {
            let count =
                |class: &String| truths().filter(|truth| truth.eq_ignore_ascii_case(class)).count();
            classes.iter().map(count).max().unwrap_or(0) as f64
        }
        _ if first.rubric.is_value_form() => {
            most_overlapping(rubrics().filter_map(accepted)) as f64
        }
        _ => {
            let keys: Vec<_> = rubrics().filter_map(|rubric| rubric.key()).collect();
            let total = |letter| keys.iter().map(|&key| score::of_option(letter, key)).sum();
            Letter::ALL.into_iter().map(total).fold(0.0, f64::max)
        }
    };
    Tally::of(best)
}

/// The lowest and the highest value that count as right, on the scale of the errors.
fn accepted(rubric: &Rubric) -> Option<[f64; 2]> {
    let truth = rubric.measured()?;
    let centre = rubric.task.on_scale(truth.value)?;
    let margin = rubric.task.tolerance(truth.value)?;

    let [low, high] = [centre - margin, centre + margin].map(tidy);
    Some(match truth.bound {
        None => [low, high],
        Some(Bound::Below) => [f64::NEG_INFINITY, high],
        Some(Bound::Above) => [low, f64::INFINITY],
    })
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
