//! Balanced accuracy and Matthews' correlation coefficient, for one task with classes.

use std::cmp::Reverse;

use crate::dataset::AnswerKind;
use crate::grade::scored::{Answers, mean};

/// How often each class was true, was answered, and was both.
pub struct Confusion {
    truths: Vec<usize>,
    answers: Vec<usize>,
    hits: Vec<usize>,
}

impl Confusion {
    /// `None` for a task without classes.
    ///
    /// The score decides what is right, since a judge or the user may have given it. A miss that
    /// names no wrong class counts as the commonest wrong one, so no answer is never the safe one.
    pub fn of(answers: &Answers) -> Option<Self> {
        let (first, _) = answers.first()?;
        let AnswerKind::Class { classes, .. } = &first.task().answer else {
            return None;
        };
        let class = |name: &Option<String>| {
            let name = name.as_deref()?.trim();
            classes.iter().position(|class| class.eq_ignore_ascii_case(name))
        };
        let known: Vec<_> = answers
            .iter()
            .filter_map(|(question, grade)| Some((class(&question.rubric.truth)?, grade)))
            .collect();

        let zeros = vec![0; classes.len()];
        let mut counts = Self { truths: zeros.clone(), answers: zeros.clone(), hits: zeros };
        for &(truth, _) in &known {
            counts.truths[truth] += 1;
        }

        for &(truth, grade) in &known {
            let answer = if grade.score == Some(1.0) {
                Some(truth)
            } else {
                let named = class(&grade.extracted).filter(|&named| named != truth);
                named.or_else(|| counts.commonest_but(truth))
            };
            let Some(answer) = answer else { continue };
            counts.answers[answer] += 1;
            counts.hits[answer] += usize::from(answer == truth);
        }
        (!known.is_empty()).then_some(counts)
    }

    fn commonest_but(&self, truth: usize) -> Option<usize> {
        let others = (0..self.truths.len()).filter(|&class| class != truth);
        others.min_by_key(|&class| Reverse(self.truths[class]))
    }

    /// The mean recall of the classes that are true anywhere.
    pub fn balanced_accuracy(&self) -> Option<f64> {
        let present = self.hits.iter().zip(&self.truths).filter(|(_, truths)| **truths > 0);
        mean(present.map(|(&hits, &truths)| hits as f64 / truths as f64))
    }

    /// A constant answer recalls one class fully and the others not at all.
    pub fn constant_balanced_accuracy(&self) -> f64 {
        1.0 / self.truths.iter().filter(|&&truths| truths > 0).count() as f64
    }

    /// Gorodkin's form for any number of classes. It is 0 where truths or answers never vary.
    pub fn mcc(&self) -> f64 {
        let dot = |xs: &[usize], ys: &[usize]| -> f64 {
            xs.iter().zip(ys).map(|(&x, &y)| x as f64 * y as f64).sum()
        };
        let total = self.truths.iter().sum::<usize>() as f64;
        let hits = self.hits.iter().sum::<usize>() as f64;

        let covariance = hits * total - dot(&self.truths, &self.answers);
        let truths_variance = total * total - dot(&self.truths, &self.truths);
        let answers_variance = total * total - dot(&self.answers, &self.answers);
        let scale = (truths_variance * answers_variance).sqrt();
        if scale > 0.0 { covariance / scale } else { 0.0 }
    }
}
