//! Two series side by side: the paired difference and the questions behind it.

use std::collections::HashMap;

use serde::Serialize;

use super::breakdown::{judge_score, mean, rule_score};
use super::table::Table;
use super::{Figures, Marks, Series, figure};
use crate::grade::{Change, Verdict, compare};
use crate::store::{Answer, RunId, RunState, scored};
use crate::text::count;

/// A comparison on the questions that both series scored.
#[derive(Debug, Clone, Serialize)]
pub struct Paired {
    pub n: usize,
    pub before: f64,
    pub after: f64,
    pub difference: f64,
    pub difference_ci: [f64; 2],
    pub verdict: Verdict,
    /// Questions that only one side scored.
    pub unpaired: usize,
    /// Paired questions whose text or truth differs, as under another seed.
    pub reworded: usize,
    /// Before, then after.
    pub sides: [Side; 2],
    /// The largest loss first.
    pub changed: Vec<Changed>,
}

/// One of the two series, on the paired questions.
#[derive(Debug, Clone, Serialize)]
pub struct Side {
    pub run: RunId,
    pub state: RunState,
    pub strategy: String,
    pub revision: Option<u32>,
    pub model: String,
    pub baseline: Option<f64>,
    pub rule_accuracy: Option<f64>,
    #[serde(flatten)]
    pub marks: Marks,
}

#[derive(Debug, Clone, Serialize)]
pub struct Changed {
    #[serde(flatten)]
    pub change: Change,
    pub material: String,
    pub task: String,
    pub sides: [Grading; 2],
}

/// How one side's score on a question came about.
#[derive(Debug, Clone, Serialize)]
pub struct Grading {
    pub rule_score: Option<f64>,
    pub judge_score: Option<f64>,
    #[serde(flatten)]
    pub marks: Marks,
    /// The first of its answers.
    #[serde(skip)]
    pub answer: Answer,
}

impl Grading {
    fn of(answers: &[&Answer]) -> Self {
        Self {
            rule_score: mean(answers.iter().filter_map(|answer| rule_score(answer))),
            judge_score: mean(answers.iter().filter_map(|answer| judge_score(answer))),
            marks: Marks::of(answers.iter().copied()),
            answer: answers[0].clone(),
        }
    }

    /// `0.80 J (rule 0.40)`.
    pub fn describe(&self, score: f64) -> String {
        let rule = self.rule_score.filter(|_| self.marks.is_regraded());
        let rule = rule.map(|rule| format!(" (rule {rule:.2})")).unwrap_or_default();
        self.marks.after(&format!("{score:.2}")) + &rule
    }
}

fn by_question(series: &Series) -> HashMap<&str, Vec<&Answer>> {
    let mut questions = HashMap::<_, Vec<_>>::new();
    for answer in series.answers.iter().filter(|answer| answer.score().is_some()) {
        questions.entry(&*answer.question.id).or_default().push(answer);
    }
    questions
}

impl Paired {
    /// `None` when they share no scored question.
    pub fn new(before: &Series, after: &Series) -> Option<Self> {
        let found = compare(&scored(&before.answers), &scored(&after.answers))?;
        let (old, new) = (by_question(before), by_question(after));
        let shared = || old.keys().filter(|id| new.contains_key(*id));
        let side = |series: &Series, own: &HashMap<&str, Vec<&Answer>>| {
            let answers: Vec<_> = shared().flat_map(|id| &own[id]).copied().collect();
            let Figures { metrics, marks, rule_accuracy, .. } = Figures::of(&answers);
            let (run, state, baseline) = (series.run, series.state, metrics.baseline);
            let (strategy, model) = (series.strategy.clone(), series.model.clone());
            Side {
                run,
                state,
                strategy,
                revision: series.revision(),
                model,
                baseline,
                rule_accuracy,
                marks,
            }
        };
        let is_reworded = |id: &&&str| {
            let (old, new) = (&old[*id][0].question, &new[*id][0].question);
            old.text != new.text || old.rubric.truth != new.rubric.truth
        };
        let changed = |change: Change| {
            let sides = [&old, &new].map(|own| Grading::of(&own[&*change.id]));
            let question = &sides[0].answer.question;
            let (material, task) = (question.material.name.clone(), question.task().id.clone());
            Changed { change, material, task, sides }
        };
        Some(Self {
            n: found.n,
            before: found.before,
            after: found.after,
            difference: found.difference,
            difference_ci: found.difference_ci,
            verdict: found.verdict,
            unpaired: old.len() + new.len() - 2 * found.n,
            reworded: shared().filter(is_reworded).count(),
            sides: [side(before, &old), side(after, &new)],
            changed: found.changed.into_iter().map(changed).collect(),
        })
    }

    /// `better: +0.120 [+0.030, +0.220] on 40 questions (9 up, 2 down)`.
    pub fn conclusion(&self) -> String {
        let up = self.changed.iter().filter(|one| one.change.after > one.change.before).count();
        let (down, n) = (self.changed.len() - up, count(self.n, "question"));
        format!("{}: {} on {n} ({up} up, {down} down)", self.verdict, self.difference_text())
    }

    pub(super) fn difference_text(&self) -> String {
        let Self { difference, difference_ci: [low, high], .. } = self;
        format!("{difference:+.3} [{low:+.3}, {high:+.3}]")
    }

    /// What weakens the comparison, and the meaning of its marks.
    pub fn notes(&self) -> Vec<String> {
        let cautions = [
            (self.unpaired, "left out, scored on one side only"),
            (self.reworded, "put differently on the two sides (options, givens or truth)"),
        ];
        let cautions = cautions.into_iter().filter(|(n, _)| *n > 0);
        let mut notes: Vec<_> =
            cautions.map(|(n, what)| format!("{} {what}", count(n, "question"))).collect();
        for (name, side) in ["before", "after"].iter().zip(&self.sides) {
            notes.extend(side.marks.legend().iter().map(|line| format!("{name}: {line}")));
        }
        notes
    }

    /// The two sides as lines for a terminal.
    pub fn sides_text(&self) -> String {
        let mut table =
            Table::new(["", "run", "strategy", "model", "accuracy", "baseline", "by rule"]);
        for (side, (name, accuracy)) in
            self.sides.iter().zip([("before", self.before), ("after", self.after)])
        {
            table.push([
                name.into(),
                side.run.to_string(),
                side.revision
                    .map_or(side.strategy.clone(), |number| format!("{} r{number}", side.strategy)),
                side.model.clone(),
                side.marks.after(&figure(Some(accuracy))),
                figure(side.baseline),
                side.rule_accuracy.map(|rule| figure(Some(rule))).unwrap_or_default(),
            ]);
        }
        table.text()
    }

    /// Everything, for a terminal.
    pub fn text(&self) -> String {
        let mut table = Table::new(["material", "task", "change", "before", "after"]);
        for Changed { change, material, task, sides: [old, new] } in &self.changed {
            table.push([
                crate::text::fit(material, 32),
                task.clone(),
                format!("{:+.2}", change.after - change.before),
                old.describe(change.before),
                new.describe(change.after),
            ]);
        }
        let notes: String = self.notes().iter().map(|note| format!("{note}\n")).collect();
        let changed =
            if self.changed.is_empty() { "no score changed\n".into() } else { table.text() };
        format!("{}\n{}\n{notes}\n{changed}", self.sides_text(), self.conclusion())
    }
}
