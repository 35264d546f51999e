//! The results that statistics are made of, and how they are added up.

use super::outcome::Grade;
use crate::dataset::Question;

/// One question's final result, as the metrics see it. `grade` is `None` when the request failed.
#[derive(Debug, Clone, Copy)]
pub struct Scored<'a> {
    pub question: &'a Question,
    pub grade: Option<&'a Grade>,
}

/// Scores added up in millionths, which is exact, so that their order cannot matter.
#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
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
        for tally in tallies {
            sum += tally;
        }
        sum
    }
}

/// Answers about one material rise and fall together, so the material is the unit of chance.
pub fn material(question: &Question) -> (&str, &str) {
    (&question.domain, &question.material.name)
}

/// The scored answers to one task.
pub type Answers<'a> = Vec<(&'a Question, &'a Grade)>;

pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, n) = values.into_iter().fold((0.0, 0u32), |(sum, n), value| (sum + value, n + 1));
    (n > 0).then(|| sum / f64::from(n))
}
