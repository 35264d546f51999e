//! The parity plot of a task in value form: each answer against its truth.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use super::{Headline, Series};
use crate::dataset::{Bound, Task};
use crate::engine::{Answer, scored};
use crate::grade::{Errors, QuestionError, metrics};
use crate::text::{amount, count, signed};

/// The axes reach this share of the truths' range beyond them. Wilder answers stand at the edge.
const MARGIN: f64 = 0.5;

/// One series on one task.
#[derive(Debug, Clone, Serialize)]
pub struct Parity {
    pub task: String,
    pub unit: Option<String>,
    pub error_unit: Option<String>,
    /// Whether the axes are logarithmic.
    pub log: bool,
    /// The largest error first.
    pub points: Vec<Point>,
    /// Questions with no value to plot.
    pub unanswered: usize,
    /// What both axes begin and end at, in the task's unit.
    pub range: [f64; 2],
}

#[derive(Debug, Clone, Serialize)]
pub struct Point {
    pub id: String,
    pub material: String,
    /// The limit, where the truth is a bound.
    pub truth: f64,
    /// `<` or `>`.
    pub bound: Option<char>,
    /// The median of the repeats.
    pub answer: f64,
    pub error: f64,
    /// The ids of the stored answers behind it.
    #[serde(skip)]
    pub answers: Vec<i64>,
    /// Where it lies on each axis, from 0 to 1 unless it is beyond the edge.
    #[serde(skip)]
    pub x: f64,
    #[serde(skip)]
    pub y: f64,
}

impl Series {
    /// One for each task in value form that has an error to show.
    pub fn parities(&self) -> Vec<Parity> {
        let in_value_form =
            || self.answers.iter().filter(|answer| answer.question.rubric.is_value_form());
        let tasks: BTreeSet<&str> =
            in_value_form().map(|answer| answer.trial.task.as_str()).collect();
        let of_task =
            |task| in_value_form().filter(|answer| answer.trial.task == task).collect::<Vec<_>>();
        tasks.into_iter().filter_map(|task| Parity::of(&of_task(task))).collect()
    }

    /// `n 90  MAE 0.74 [0.61, 0.90] (constant 1.62)  RMSE 0.98  bias +0.10  R² 0.71  ρ 0.85`.
    pub fn errors_in_a_line(&self, task: &str) -> String {
        let metrics =
            metrics(&scored(self.answers.iter().filter(|answer| answer.trial.task == task)));
        let named = |name: &str, figure: Option<String>| Some(format!("{name} {}", figure?));
        let parts = [
            named("n", Some(metrics.n.to_string())),
            named("MAE", metrics.mae.map(amount)),
            metrics.mae_ci.map(|[low, high]| format!("[{}, {}]", amount(low), amount(high))),
            Headline::of(&metrics)
                .and_then(Headline::baselines)
                .map(|baselines| format!("({baselines})")),
            named("RMSE", metrics.rmse.map(amount)),
            named("bias", metrics.bias.map(signed)),
            named("R²", metrics.r2.map(amount)),
            named("ρ", metrics.spearman.map(amount)),
            (metrics.errors > 0).then(|| count(metrics.errors, "error")),
        ];
        let parts: Vec<String> =
            parts.into_iter().flatten().map(|part| part.replace(' ', "\u{a0}")).collect();
        parts.join(" ")
    }
}

impl Parity {
    fn of(answers: &[&Answer]) -> Option<Self> {
        let task = answers.first()?.question.task();
        let errors = Errors::of(&scored(answers.iter().copied()))?.questions;

        let mut ids = HashMap::<&str, Vec<i64>>::new();
        for answer in answers {
            ids.entry(&answer.question.id).or_default().push(answer.id);
        }
        let mut points: Vec<Point> = errors
            .iter()
            .filter_map(|one| Point::of(one, ids.remove(&*one.question.id)?))
            .collect();
        points.sort_by(|one, other| other.error.abs().total_cmp(&one.error.abs()));

        let [low, high] = axis(task, &points)?;
        let share = |value| (task.on_scale(value).unwrap_or(f64::MIN) - low) / (high - low);
        for point in &mut points {
            point.x = share(point.truth);
            point.y = share(point.answer);
        }

        Some(Self {
            task: task.id.clone(),
            unit: task.unit.clone(),
            error_unit: task.error_unit().map(str::to_owned),
            log: task.log,
            unanswered: errors.len() - points.len(),
            points,
            range: [low, high].map(|end| task.off_scale(end)),
        })
    }

    /// `answer ↑ against truth →, in eV`.
    pub fn caption(&self) -> String {
        let unit = self.unit.as_ref().map(|unit| format!(", in {unit}")).unwrap_or_default();
        let log = if self.log { ", on log axes" } else { "" };
        let left_out = if self.unanswered > 0 {
            format!("; {} unanswered not shown", self.unanswered)
        } else {
            String::new()
        };
        format!("answer ↑ against truth →{unit}{log}{left_out}")
    }

    /// The rows of the plot, the top one first, with the diagonal where answer equals truth.
    pub fn grid(&self, width: usize, height: usize) -> Vec<Vec<char>> {
        let mut grid = vec![vec![' '; width]; height];
        let mut put = |(column, row): (usize, usize), mark| {
            if let Some(cell) = grid.get_mut(row).and_then(|row| row.get_mut(column)) {
                *cell = mark;
            }
        };

        for step in 0..height {
            let share = step as f64 / height.saturating_sub(1).max(1) as f64;
            put(cell_at(share, share, width, height), '·');
        }
        for point in self.points.iter().rev() {
            put(point.cell(width, height), point.mark());
        }
        grid
    }

    /// The labels to the left of the grid's rows, each ending in the axis.
    pub fn side(&self, height: usize) -> Vec<String> {
        let [low, high] = self.range.map(amount);
        let width = low.len().max(high.len());
        let label = |row| match row {
            0 => format!("{high:>width$} ┤"),
            _ if row + 1 == height => format!("{low:>width$} ┤"),
            _ => format!("{:width$} │", ""),
        };
        (0..height).map(label).collect()
    }

    /// The two lines below a grid of this width.
    pub fn foot(&self, width: usize) -> [String; 2] {
        let [low, high] = self.range.map(amount);
        let indent = " ".repeat(low.len().max(high.len()) + 1);
        let rest = width.saturating_sub(low.len()).max(high.len() + 1);
        [format!("{indent}└{}", "─".repeat(width)), format!("{indent} {low}{high:>rest$}")]
    }
}

/// The ends of both axes, on the task's scale.
fn axis(task: &Task, points: &[Point]) -> Option<[f64; 2]> {
    let ends = |value: fn(&Point) -> f64| {
        let scaled = || points.iter().filter_map(|point| task.on_scale(value(point)));
        Some([scaled().reduce(f64::min)?, scaled().reduce(f64::max)?])
    };
    let [lowest, highest] = ends(|point| point.truth)?;
    let [low_answer, high_answer] = ends(|point| point.answer)?;

    let span = if highest > lowest { highest - lowest } else { lowest.abs().max(1.0) };
    let low = low_answer.max(lowest - MARGIN * span).min(lowest);
    let high = high_answer.min(highest + MARGIN * span).max(highest);
    Some(if high > low { [low, high] } else { [low - span / 2.0, high + span / 2.0] })
}

fn cell_at(x: f64, y: f64, width: usize, height: usize) -> (usize, usize) {
    let step = |share: f64, cells: usize| {
        (share.clamp(0.0, 1.0) * cells.saturating_sub(1) as f64).round() as usize
    };
    (step(x, width), step(1.0 - y, height))
}

impl Point {
    fn of(error: &QuestionError, answers: Vec<i64>) -> Option<Self> {
        let question = error.question;
        let truth = question.rubric.measured()?;
        Some(Self {
            id: question.id.clone(),
            material: question.material.name.clone(),
            truth: truth.value,
            bound: truth.bound.map(|bound| if bound == Bound::Above { '>' } else { '<' }),
            answer: error.value?,
            error: error.error,
            answers,
            x: 0.0,
            y: 0.0,
        })
    }

    /// Its column and row in a grid.
    pub fn cell(&self, width: usize, height: usize) -> (usize, usize) {
        cell_at(self.x, self.y, width, height)
    }

    /// A triangle where the answer is beyond the edge, and the bound's sign where there is one.
    pub fn mark(&self) -> char {
        match self.y {
            y if y > 1.0 + 1e-9 => '▲',
            y if y < -1e-9 => '▼',
            _ => self.bound.unwrap_or('●'),
        }
    }

    pub fn truth_text(&self) -> String {
        format!("{}{}", String::from_iter(self.bound), amount(self.truth))
    }
}
