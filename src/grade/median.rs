//! The median of several answers in value form, whether from experts or from repeats.

use super::answer::{Amount, tidy};
use super::outcome::Grade;
use super::value::number;
use crate::dataset::Task;

/// What several values amount to.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Median {
    /// In the task's unit. Of an even count, it is midway on the task's scale.
    pub value: f64,
    /// The highest value minus the lowest, in the task's error unit. `None` for a single value.
    pub spread: Option<f64>,
}

impl Grade {
    /// The number that stands for the answer to a numerical task, in the task's unit.
    /// Stored grades can hold a range or a limit.
    pub fn value(&self) -> Option<f64> {
        let text = self.extracted.as_deref().filter(|_| self.answered())?;
        let amount = if let Some((low, high)) = text.split_once(" to ") {
            Amount::Between(low.parse().ok()?, high.parse().ok()?)
        } else if let Some(limit) = text.strip_prefix("below ") {
            Amount::Below(limit.parse().ok()?)
        } else if let Some(limit) = text.strip_suffix(" or more") {
            Amount::Above(limit.parse().ok()?)
        } else {
            Amount::Exact(text.parse().ok()?)
        };
        Some(number(amount)).filter(|value| value.is_finite())
    }
}

/// `None` without a value. Values with no logarithm count on a log task only if there is no other.
pub fn median<'a>(task: &Task, grades: impl IntoIterator<Item = &'a Grade>) -> Option<Median> {
    let mut values: Vec<_> = grades.into_iter().filter_map(Grade::value).collect();
    values.sort_unstable_by(f64::total_cmp);
    let highest = *values.last()?;
    let Some(top) = task.on_scale(highest) else {
        return Some(Median { value: highest, spread: None });
    };
    values.retain(|&value| task.on_scale(value).is_some());

    let low = values[(values.len() - 1) / 2];
    let high = values[values.len() / 2];
    let middle = task.off_scale(task.on_scale(low)?.midpoint(task.on_scale(high)?));
    let spread = tidy(top - task.on_scale(values[0])?);
    Some(Median {
        value: if low == high { low } else { tidy(middle) },
        spread: (values.len() > 1 && spread.is_finite()).then_some(spread),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_amount_reads_back_from_its_grade() {
        for amount in [
            Amount::Exact(-1.5e-7),
            Amount::Between(-3.0, -1.0),
            Amount::Below(3.0),
            Amount::Above(1e4),
        ] {
            let grade = Grade { extracted: Some(amount.to_string()), ..Grade::default() };
            assert_eq!(grade.value(), Some(number(amount)));
        }
        assert_eq!(Grade { extracted: Some("NaN".into()), ..Grade::default() }.value(), None);
    }
}
