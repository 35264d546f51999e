//! Two series side by side: the paired difference and the questions behind it.

use std::collections::HashMap;

use serde::{Serialize, Serializer};

use super::figures::{judge_score, rounded_mean, rule_score};
use super::table::Table;
use super::{Figures, Marks, Series, figure};
use crate::engine::{Answer, Difference, Pairing, RunId, RunState, Withheld};
use crate::grade::{Change, Measure, Verdict, same_question};
use crate::text::{self, count};

/// A comparison on the questions that both series scored.
#[derive(Debug, Clone, Serialize)]
pub struct Paired {
    /// What `before`, `after` and their difference are.
    pub metric: Measure,
    pub unit: Option<String>,
    pub n: usize,
    pub before: f64,
    pub after: f64,
    pub difference: f64,
    pub difference_ci: [f64; 2],
    /// `None` where it is withheld.
    pub verdict: Option<Verdict>,
    #[serde(serialize_with = "reason")]
    pub withheld: Option<Withheld>,
    /// The names of the conditions that are not the same, and how they are not.
    pub differs: Vec<&'static str>,
    pub differences: Vec<Difference>,
    /// About the least gain that these materials can show.
    pub detectable: Option<f64>,
    /// Questions that only one side scored.
    pub unpaired: usize,
    /// Questions that are left out because their text or truth differs, as under another seed.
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
    /// The constant answer's figure.
    pub baseline: Option<f64>,
    pub rule_accuracy: Option<f64>,
    /// Of the whole series, since a failed request is paired with nothing.
    pub errors: usize,
    pub unanswered: usize,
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

/// `40 questions can show a gain of about 0.25 or more`.
fn what_can_show(questions: usize, detectable: Option<f64>) -> String {
    let questions = count(questions, "question");
    match detectable {
        Some(gain) => {
            format!("{questions} can show a gain of about {} or more", text::amount(gain))
        }
        None => format!("{questions} cannot show any gain"),
    }
}

impl Side {
    fn of(series: &Series, answers: &[&Answer], metric: Measure) -> Self {
        let Figures { metrics, marks, rule_accuracy, .. } = Figures::of(answers);
        Self {
            run: series.run,
            state: series.state,
            strategy: series.strategy.clone(),
            revision: series.revision(),
            model: series.model.clone(),
            baseline: match metric {
                Measure::Accuracy => metrics.baseline,
                Measure::Mae => metrics.baselines.constant.mae,
            },
            rule_accuracy: rule_accuracy.filter(|_| metric == Measure::Accuracy),
            errors: series.answers.iter().filter(|answer| answer.error.is_some()).count(),
            unanswered: metrics.unanswered,
            marks,
        }
    }
}

impl Grading {
    fn of(answers: &[&Answer]) -> Self {
        Self {
            rule_score: rounded_mean(answers.iter().filter_map(|answer| rule_score(answer))),
            judge_score: rounded_mean(answers.iter().filter_map(|answer| judge_score(answer))),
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

fn reason<S: Serializer>(withheld: &Option<Withheld>, output: S) -> Result<S::Ok, S::Error> {
    withheld.map(Withheld::reason).serialize(output)
}

fn by_question(series: &Series) -> HashMap<&str, Vec<&Answer>> {
    let mut questions = HashMap::<_, Vec<_>>::new();
    for answer in series.answers.iter().filter(|answer| answer.score().is_some()) {
        questions.entry(&*answer.question.id).or_default().push(answer);
    }
    questions
}

impl Paired {
    /// Fails, saying why, when they share no scored question.
    pub fn new(before: &Series, after: &Series) -> Result<Self, String> {
        let pairing = Pairing::of(before.side(), after.side())?;
        let verdict = pairing.verdict();
        let Pairing { comparison: found, differences, withheld } = pairing;

        let old = by_question(before);
        let new = by_question(after);
        let is_paired = |id: &&&str| {
            new.get(**id).is_some_and(|new| same_question(&old[**id][0].question, &new[0].question))
        };
        let paired: Vec<&str> = old.keys().filter(is_paired).copied().collect();
        let side = |series: &Series, own: &HashMap<&str, Vec<&Answer>>| {
            let answers: Vec<_> = paired.iter().flat_map(|id| &own[id]).copied().collect();
            Side::of(series, &answers, found.metric)
        };
        let sides = [side(before, &old), side(after, &new)];

        let changed = |change: Change| {
            let sides = [&old, &new].map(|own| Grading::of(&own[&*change.id]));
            let question = &sides[0].answer.question;
            Changed {
                material: question.material.name.clone(),
                task: question.task().id.clone(),
                change,
                sides,
            }
        };
        let unit = paired.first().and_then(|id| old[id][0].question.task().error_unit());
        let mut differs: Vec<_> = differences.iter().map(|difference| difference.name).collect();
        differs.dedup();

        Ok(Self {
            metric: found.metric,
            unit: unit.filter(|_| found.metric == Measure::Mae).map(str::to_owned),
            n: found.n,
            before: found.before,
            after: found.after,
            difference: found.difference,
            difference_ci: found.difference_ci,
            verdict,
            withheld,
            differs,
            differences,
            detectable: found.detectable,
            unpaired: (old.len() + new.len())
                .saturating_sub(2 * (found.n + found.changed_questions)),
            reworded: found.changed_questions,
            sides,
            changed: found.changed.into_iter().map(changed).collect(),
        })
    }

    /// `better`, or `no verdict, since the conditions are not the same`.
    pub fn verdict_text(&self) -> String {
        match self.withheld {
            Some(withheld) => format!("no verdict, since {}", withheld.reason()),
            None => self.verdict.map(|verdict| verdict.to_string()).unwrap_or_default(),
        }
    }

    /// `better: +0.120 [+0.030, +0.220] on 40 questions (9 better, 2 worse)`.
    pub fn conclusion(&self) -> String {
        let gain = |one: &Changed| self.metric.gain(one.change.after - one.change.before);
        let better = self.changed.iter().filter(|one| gain(one) > 0.0).count();
        let worse = self.changed.len() - better;

        let verdict = self.verdict_text();
        let difference = self.difference_text();
        let n = count(self.n, "question");
        format!("{verdict}: {difference} on {n} ({better} better, {worse} worse)")
    }

    pub(super) fn difference_text(&self) -> String {
        let Self { difference, difference_ci: [low, high], .. } = self;
        let name = if self.metric == Measure::Mae { "MAE " } else { "" };
        let unit = self.unit.as_ref().map(|unit| format!(" {unit}")).unwrap_or_default();
        format!("{name}{difference:+.3} [{low:+.3}, {high:+.3}]{unit}")
    }

    /// What weakens the comparison, and the meaning of its marks.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if !self.differences.is_empty() {
            let differences: Vec<_> = self.differences.iter().map(ToString::to_string).collect();
            let about = if self.verdict.is_some() {
                "the prompt is the same, so the verdict is on"
            } else {
                "what differs"
            };
            notes.push(format!("{about}: {}", differences.join(", ")));
        }
        if self.verdict == Some(Verdict::Noise) {
            notes.push(what_can_show(self.n, self.detectable));
        }

        if self.unpaired > 0 {
            let questions = count(self.unpaired, "question");
            notes.push(format!("{questions} left out, scored on one side only"));
        }
        if self.reworded > 0 {
            let questions = count(self.reworded, "question");
            notes.push(format!(
                "{questions} left out, put differently on the two sides (options, givens or truth)"
            ));
        }

        for (name, side) in ["before", "after"].iter().zip(&self.sides) {
            notes.extend(side.marks.legend().iter().map(|line| format!("{name}: {line}")));
        }
        notes
    }

    /// The two sides as lines for a terminal.
    pub fn sides_text(&self) -> String {
        let name = if self.metric == Measure::Mae { "MAE" } else { "accuracy" };
        let mut table =
            Table::new(["", "run", "strategy", "model", name, "baseline", "by rule", "errors"]);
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
                if side.errors > 0 { side.errors.to_string() } else { String::new() },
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
