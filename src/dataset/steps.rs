//! Steps and tolerances that suit a column of numbers.

use super::AnswerKind;
use super::number::significant;

/// The greatest whole number that a column of counts is expected to hold.
const MOST_COUNTED: f64 = 20.0;

/// Where a column's numbers lie, without the lowest and the highest 5%.
pub(super) struct Spread {
    least: f64,
    low: f64,
    middle: f64,
    high: f64,
    is_whole: bool,
}

impl Spread {
    pub fn of(mut values: Vec<f64>) -> Option<Self> {
        values.sort_by(f64::total_cmp);
        let outliers = values.len() / 20;
        Some(Self {
            least: *values.first()?,
            low: values[outliers],
            middle: values[values.len() / 2],
            high: values[values.len() - 1 - outliers],
            is_whole: values.iter().all(|value| value.fract() == 0.0),
        })
    }

    pub fn is_count(&self) -> bool {
        self.is_whole && self.least >= 0.0 && self.high <= MOST_COUNTED
    }

    /// Whether the numbers span orders of magnitude, so that no one step suits them.
    pub fn is_wide(&self) -> bool {
        self.least > 0.0 && self.high / self.low > 1000.0
    }

    /// A round number, about a tenth of the range.
    pub fn step(&self) -> f64 {
        let range =
            if self.high > self.low { self.high - self.low } else { self.high.abs().max(1.0) };
        let size = range / 10.0;

        let power = 10f64.powf(size.log10().floor());
        let factor = [5.0, 2.0].into_iter().find(|factor| factor * power <= size).unwrap_or(1.0);
        significant(factor * power, 1)
    }
}

/// Five options that tell these truths apart. `None` without truths.
pub(super) fn options_for(truths: Vec<f64>, log: bool) -> Option<AnswerKind> {
    let spread = Spread::of(truths)?;
    if spread.is_count() && !log {
        return Some(AnswerKind::Values { step: 1.0, min: Some(0.0), max: None });
    }
    if (log || spread.is_wide()) && spread.middle > 0.0 {
        let decade = spread.middle.log10().floor();
        let edges = [-1.0, 0.0, 1.0, 2.0].map(|shift| significant(10f64.powf(decade + shift), 1));
        return Some(AnswerKind::Fixed { edges, min: Some(0.0), max: None });
    }
    Some(AnswerKind::Intervals { step: spread.step(), min: None, max: None })
}
