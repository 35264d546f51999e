//! The paired comparison of two sets of results.

mod evidence;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::collections::BTreeMap;

use serde::Serialize;

use super::metrics::errors::{Charge, Repeats, has_error, is_one_value_task};
use super::scored::{Scored, Tally, material, mean};
use crate::dataset::{AnswerKind, Question};
use evidence::{Difference, Evidence, mean_size};

/// The chance that equal prompts ever get a verdict.
const LEVEL: f64 = 0.05;

/// What a paired difference amounts to. Displays as `better`, `worse` or `could be noise`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Better,
    Worse,
    Noise,
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Better => "better",
            Self::Worse => "worse",
            Self::Noise => "could be noise",
        })
    }
}

/// The figure that is compared.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    #[default]
    Accuracy,
    /// For one task in value form. Lower is better.
    Mae,
}

impl Measure {
    /// A difference, after minus before, with its sign turned so that more is better.
    pub fn gain(self, difference: f64) -> f64 {
        match self {
            Self::Accuracy => difference,
            Self::Mae => -difference,
        }
    }

    /// Scores are kept to millionths, so that gains and losses cancel exactly.
    fn rounded(self, figure: f64) -> f64 {
        self.mean([figure].into_iter())
    }

    fn mean(self, figures: impl Iterator<Item = f64>) -> f64 {
        let mean = match self {
            Self::Accuracy => figures.map(Tally::of).sum::<Tally>().mean(),
            Self::Mae => mean(figures),
        };
        mean.unwrap_or(0.0)
    }
}

/// A question whose score, or absolute error, differs between two runs.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Change {
    pub id: String,
    pub before: f64,
    pub after: f64,
}

/// Two sets of results compared on the questions that both scored.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Comparison {
    /// What `before`, `after` and all that follows from them are.
    pub metric: Measure,
    pub n: usize,
    pub before: f64,
    pub after: f64,
    /// After minus before.
    pub difference: f64,
    /// A 95% interval that holds whenever the user stops. It leaves out 0 if there is a verdict.
    pub difference_ci: [f64; 2],
    pub verdict: Verdict,
    /// About the least gain that these materials can show. `None` when they are too few for any.
    pub detectable: Option<f64>,
    /// Questions that both sides scored, left out because their text, options or truth differ.
    pub changed_questions: usize,
    /// The largest loss first.
    pub changed: Vec<Change>,
}

/// Whether answers to the two can be paired: the same was asked, and the same counts as right.
pub fn same_question(one: &Question, other: &Question) -> bool {
    let tolerance = |question: &Question| match question.task().answer {
        AnswerKind::Number { tolerance, relative } => Some((tolerance, relative)),
        _ => None,
    };
    one.id == other.id
        && one.text == other.text
        && one.rubric.options == other.rubric.options
        && one.rubric.truth == other.rubric.truth
        && one.rubric.counterpart == other.rubric.counterpart
        && one.task().log == other.task().log
        && tolerance(one) == tolerance(other)
}

/// `None` when the two have scored no question that is the same.
pub fn compare(before: &[Scored], after: &[Scored]) -> Option<Comparison> {
    compare_among(before, after, 1)
}

/// One of several comparisons. The chance of a false verdict in any of them is that of one alone.
pub fn compare_among(
    before: &[Scored],
    after: &[Scored],
    comparisons: usize,
) -> Option<Comparison> {
    let (pairs, changed_questions) = paired(before, after);
    if pairs.is_empty() {
        return None;
    }

    let questions = || pairs.iter().map(|pair| pair.before.question);
    let is_value_form = is_one_value_task(questions()) && questions().all(has_error);
    let metric = if is_value_form { Measure::Mae } else { Measure::Accuracy };
    let figures = match metric {
        Measure::Accuracy => scores(&pairs),
        Measure::Mae => absolute_errors(pairs),
    };

    let materials = by_material(&figures, metric);
    let largest = figures.iter().map(|one| one.before.max(one.after)).fold(0.0, f64::max);
    let level = LEVEL / comparisons.max(1) as f64;
    let (unit, limit) = match metric {
        Measure::Accuracy => (1.0, 1.0),
        Measure::Mae => (mean_size(&materials).unwrap_or(typical_error(&figures)), largest),
    };
    let evidence = Evidence { materials: &materials, unit, level };

    Some(Comparison {
        metric,
        n: figures.len(),
        before: metric.mean(figures.iter().map(|one| one.before)),
        after: metric.mean(figures.iter().map(|one| one.after)),
        difference: metric.mean(figures.iter().map(Figures::difference)),
        difference_ci: evidence.interval(limit),
        verdict: match (evidence.direction(), metric) {
            (Ordering::Equal, _) => Verdict::Noise,
            (Ordering::Greater, Measure::Accuracy) | (Ordering::Less, Measure::Mae) => {
                Verdict::Better
            }
            _ => Verdict::Worse,
        },
        detectable: evidence.detectable().map(|gain| gain.min(limit)),
        changed_questions,
        changed: changes(&figures, metric),
    })
}

/// One question's grades on both sides.
struct Pair<'a> {
    before: Repeats<'a>,
    after: Repeats<'a>,
}

impl<'a> Pair<'a> {
    fn figures(&self, figure: impl Fn(&Repeats) -> f64) -> Figures<'a> {
        Figures {
            question: self.before.question,
            before: figure(&self.before),
            after: figure(&self.after),
        }
    }
}

/// The repeats of each question that is the same on both sides, and how many others share an id.
fn paired<'a>(before: &[Scored<'a>], after: &[Scored<'a>]) -> (Vec<Pair<'a>>, usize) {
    let mut after = by_question(after);
    let mut pairs = Vec::new();
    let mut changed = 0;
    for (id, old_versions) in by_question(before) {
        let Some(new_versions) = after.remove(id) else { continue };
        let pair = old_versions.into_iter().find_map(|old| {
            let new = new_versions.iter().find(|new| same_question(old.question, new.question))?;
            Some(Pair { before: old, after: new.clone() })
        });
        match pair {
            Some(pair) => pairs.push(pair),
            None => changed += 1,
        }
    }
    (pairs, changed)
}

/// For each id, the versions of the question that were scored.
fn by_question<'a>(results: &[Scored<'a>]) -> BTreeMap<&'a str, Vec<Repeats<'a>>> {
    let mut questions = BTreeMap::<_, Vec<Repeats>>::new();
    for &Scored { question, grade } in results {
        let Some(grade) = grade.filter(|grade| grade.score.is_some()) else { continue };
        let versions = questions.entry(question.id.as_str()).or_default();
        match versions.iter_mut().find(|version| same_question(version.question, question)) {
            Some(version) => version.grades.push(grade),
            None => versions.push(Repeats { question, grades: vec![grade] }),
        }
    }
    questions
}

/// One question's score or absolute error on each side.
struct Figures<'a> {
    question: &'a Question,
    before: f64,
    after: f64,
}

impl Figures<'_> {
    fn difference(&self) -> f64 {
        self.after - self.before
    }
}

fn scores<'a>(pairs: &[Pair<'a>]) -> Vec<Figures<'a>> {
    let mean_score = |repeats: &Repeats| {
        let mean = Measure::Accuracy.mean(repeats.grades.iter().filter_map(|grade| grade.score));
        Measure::Accuracy.rounded(mean)
    };
    pairs.iter().map(|pair| pair.figures(mean_score)).collect()
}

/// Both sides have the same number of repeats, since a median of more is closer to the truth, and
/// the same charge, so that no answer never beats an answer.
fn absolute_errors(mut pairs: Vec<Pair<'_>>) -> Vec<Figures<'_>> {
    for Pair { before, after } in &mut pairs {
        before.grades.truncate(after.grades.len());
        after.grades.truncate(before.grades.len());
    }

    let charge = Charge::among(pairs.iter().flat_map(|pair| [&pair.before, &pair.after]));
    let size = |repeats: &Repeats| charge.error(repeats.question, &repeats.grades).error.abs();
    pairs.iter().map(|pair| pair.figures(size)).collect()
}

/// Stands for the size of a difference where there is none.
fn typical_error(figures: &[Figures]) -> f64 {
    let mean = Measure::Mae.mean(figures.iter().map(|one| one.before));
    if mean > 0.0 { mean } else { 1.0 }
}

fn by_material(figures: &[Figures], metric: Measure) -> Vec<Difference> {
    let mut materials = BTreeMap::<_, Difference>::new();
    for one in figures {
        let difference = materials.entry(material(one.question)).or_default();
        difference.sum = metric.rounded(difference.sum + one.difference());
        difference.questions += 1;
    }
    materials.into_values().collect()
}

fn changes(figures: &[Figures], metric: Measure) -> Vec<Change> {
    let gain = |one: &Figures| metric.gain(metric.rounded(one.difference()));
    let mut changed: Vec<_> = figures.iter().filter(|one| gain(one) != 0.0).collect();
    changed.sort_by(|one, other| gain(one).total_cmp(&gain(other)));

    let change = |one: &Figures| Change {
        id: one.question.id.clone(),
        before: one.before,
        after: one.after,
    };
    changed.into_iter().map(change).collect()
}
