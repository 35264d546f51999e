//! MAE, RMSE, bias, R² and Spearman's ρ, for a prompt and for the constant answer.

use super::errors::{QuestionError, scaled_truth};
use crate::dataset::Bound;
use crate::grade::scored::mean;

/// The figures of one set of answers. Those that are undefined are `None`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Regression {
    pub mae: Option<f64>,
    pub rmse: Option<f64>,
    pub bias: Option<f64>,
    pub r2: Option<f64>,
    pub spearman: Option<f64>,
}

/// A question whose truth is no bound, on the scale of the errors.
struct Exact {
    truth: f64,
    answer: f64,
    error: f64,
    is_answered: bool,
}

impl Exact {
    fn of(one: &QuestionError) -> Option<Self> {
        let task = one.question.task();
        let truth = task.on_scale(one.question.rubric.measured()?.exact()?)?;
        // The value itself, since adding the error to the truth would split equal answers.
        let answer = one.value.and_then(|value| task.on_scale(value)).unwrap_or(truth + one.error);
        Some(Self { truth, answer, error: one.error, is_answered: one.value.is_some() })
    }
}

impl Regression {
    pub fn of(errors: &[QuestionError]) -> Self {
        let exact: Vec<_> = errors.iter().filter_map(Exact::of).collect();
        let truths: Vec<_> = exact.iter().map(|one| one.truth).collect();
        let answers: Vec<_> = exact.iter().map(|one| one.answer).collect();
        let squared_errors: f64 = exact.iter().map(|one| one.error.powi(2)).sum();

        Self {
            mae: mean(errors.iter().map(|one| one.error.abs())),
            rmse: mean(errors.iter().map(|one| one.error.powi(2))).map(f64::sqrt),
            bias: mean(exact.iter().filter(|one| one.is_answered).map(|one| one.error)),
            r2: variation(&truths).map(|variation| 1.0 - squared_errors / variation),
            spearman: correlation(&ranks(&truths), &ranks(&answers)),
        }
    }

    /// The figures of giving `value` to every one of these questions.
    pub fn of_constant(errors: &[QuestionError], value: f64) -> Self {
        let constant = errors.iter().filter_map(|&QuestionError { question, .. }| {
            let error = question.rubric.error_of(value)?;
            Some(QuestionError { question, value: Some(value), spread: None, error })
        });
        Self::of(&constant.collect::<Vec<_>>())
    }
}

/// The one answer with the least MAE, in the task's unit: the median of the truths.
///
/// The error against a bound grows on one side only. So where an exact truth counts twice, a bound
/// counts once at its limit and once at the end of the range on its open side.
pub fn best_constant(errors: &[QuestionError]) -> Option<f64> {
    let rubrics = || errors.iter().map(|one| &one.question.rubric);
    let lowest = rubrics().filter_map(scaled_truth).reduce(f64::min)?;
    let highest = rubrics().filter_map(scaled_truth).reduce(f64::max)?;

    let mut points = Vec::new();
    for rubric in rubrics() {
        let truth = scaled_truth(rubric)?;
        points.push(truth);
        points.push(match rubric.measured()?.bound {
            None => truth,
            Some(Bound::Below) => lowest,
            Some(Bound::Above) => highest,
        });
    }
    points.sort_unstable_by(f64::total_cmp);

    let middle = points[errors.len() - 1].midpoint(points[errors.len()]);
    Some(errors[0].question.task().off_scale(middle))
}

/// The sum of squares about the mean. `None` when the values are all the same.
fn variation(values: &[f64]) -> Option<f64> {
    let centre = mean(values.iter().copied())?;
    let varies = values.iter().any(|&value| value != values[0]);
    varies.then(|| values.iter().map(|value| (value - centre).powi(2)).sum())
}

fn correlation(xs: &[f64], ys: &[f64]) -> Option<f64> {
    let x_mean = mean(xs.iter().copied())?;
    let y_mean = mean(ys.iter().copied())?;
    let products: f64 = xs.iter().zip(ys).map(|(x, y)| (x - x_mean) * (y - y_mean)).sum();
    Some(products / (variation(xs)? * variation(ys)?).sqrt())
}

/// Equal values share the mean of their ranks.
fn ranks(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);

    let rank = |value: &f64| {
        let below = sorted.partition_point(|other| other < value);
        let up_to = sorted.partition_point(|other| other <= value);
        (below + 1 + up_to) as f64 / 2.0
    };
    values.iter().map(rank).collect()
}
