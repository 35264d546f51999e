//! The metrics of each series, split by a property of the task or of the material.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Marks, Report, distinct};
use crate::dataset::{Dataset, Question};
use crate::engine::{Answer, ToolUse, scored};
use crate::error::{BadInput, bad_input};
use crate::grade::{Metrics, metrics};
use crate::text::did_you_mean;

/// What to split answers by.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Grouping {
    All,
    Domain,
    Task,
    Output,
    Paradigm,
    Complexity,
    Trait(String),
    Material,
    /// `smarts:PATTERN`, and by SMILES whether it matches.
    Smarts {
        id: String,
        matches: BTreeMap<String, bool>,
    },
}

const SMARTS: &str = "smarts:";

/// The paper's codes for groups of tasks in its order, and what they stand for.
const CODES: [(&str, &str); 12] = [
    ("NL", "numerical by logic"),
    ("NE", "numerical by experiment"),
    ("VL", "verbal by logic"),
    ("VE", "verbal by experiment"),
    ("Ar", "arithmetic"),
    ("Sp", "spatial"),
    ("Li", "literal reasoning"),
    ("Co", "common retrieval"),
    ("Un", "uncommon retrieval"),
    ("none", "no property given"),
    ("one", "one property given"),
    ("multiple", "several given"),
];

/// A group's place among the others: its domain where names are unique only there, rank and name.
type Place<'a> = (&'a str, usize, &'a str);

impl Grouping {
    pub fn id(&self) -> &str {
        match self {
            Self::All => "all",
            Self::Domain => "domain",
            Self::Task => "task",
            Self::Output => "output",
            Self::Paradigm => "paradigm",
            Self::Complexity => "complexity",
            Self::Trait(id) => id,
            Self::Material => "material",
            Self::Smarts { id, .. } => id,
        }
    }

    /// The ids in a list such as `task,smarts:[F,Cl]`. A pattern takes the rest of the list.
    pub fn ids(list: &str) -> Vec<&str> {
        let (plain, pattern) = list.split_at(list.find(SMARTS).unwrap_or(list.len()));
        plain.split(',').chain([pattern]).filter(|id| !id.is_empty()).collect()
    }

    pub(super) fn pattern(&self) -> Option<&str> {
        self.id().strip_prefix(SMARTS)
    }

    /// `None` where the question has no such property.
    fn place<'a>(&self, question: &'a Question) -> Option<Place<'a>> {
        let coded = |code: &'a Option<String>| {
            let code = code.as_deref()?;
            let rank = CODES.iter().position(|(known, _)| *known == code);
            Some(("", rank.unwrap_or(CODES.len()), code))
        };
        let task = question.task();
        match self {
            Self::All => Some(("", 0, "all")),
            Self::Domain => Some(("", 0, &question.domain)),
            Self::Task => Some((&question.domain, 0, &task.id)),
            Self::Output => coded(&task.output),
            Self::Paradigm => coded(&task.paradigm),
            Self::Complexity => coded(&task.complexity),
            Self::Trait(id) => question.traits.get(id).map(|group| ("", group.rank, &*group.label)),
            Self::Material => Some((&question.domain, 0, &question.material.name)),
            Self::Smarts { matches, .. } => {
                match matches.get(question.material.value("smiles")?)? {
                    true => Some(("", 0, "matches")),
                    false => Some(("", 1, "does not match")),
                }
            }
        }
    }

    fn meaning(&self, name: &str) -> Option<&'static str> {
        let is_coded = matches!(self, Self::Output | Self::Paradigm | Self::Complexity);
        CODES.iter().find(|(code, _)| is_coded && *code == name).map(|(_, meaning)| *meaning)
    }
}

/// A figure that charts can show.
#[derive(Debug, Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Metric {
    #[default]
    Accuracy,
    Capability,
    F1,
    #[value(alias = "hallucination_drop", alias = "drop")]
    HallucinationDrop,
    Mae,
}

impl Metric {
    /// Those that run from 0 to 1.
    pub const SHARES: [Self; 4] =
        [Self::Accuracy, Self::Capability, Self::F1, Self::HallucinationDrop];

    pub fn name(self) -> &'static str {
        match self {
            Self::Accuracy => "Accuracy",
            Self::Capability => "Capability",
            Self::F1 => "F1",
            Self::Mae => "MAE",
            Self::HallucinationDrop => "Hallucination drop",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Accuracy => "the mean score",
            Self::Mae => "the mean absolute error; lower is better",
            Self::Capability => "the share of questions answered",
            Self::F1 => "over the options of numerical tasks",
            Self::HallucinationDrop => "1 − accuracy / capability; lower is better",
        }
    }

    /// The bar for this metric. Only accuracy and MAE have an interval and a baseline.
    pub fn bar(self, metrics: &Metrics) -> Bar {
        let plain = |value| Bar { value, interval: None, baseline: None };
        match self {
            Self::Accuracy => {
                let Metrics { accuracy, accuracy_ci, baseline, .. } = *metrics;
                Bar { value: accuracy, interval: accuracy_ci, baseline }
            }
            Self::Mae => Bar {
                value: metrics.mae,
                interval: metrics.mae_ci,
                baseline: metrics.baselines.constant.mae,
            },
            Self::Capability => plain(metrics.capability),
            Self::F1 => plain(metrics.f1),
            Self::HallucinationDrop => plain(metrics.hallucination_drop),
        }
    }
}

/// One bar of a chart.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Bar {
    pub value: Option<f64>,
    pub interval: Option<[f64; 2]>,
    pub baseline: Option<f64>,
}

impl Bar {
    /// The bar on a scale from 0 to 1, where 1 stands for `full`.
    pub fn scaled(self, full: f64) -> Self {
        let scale = |figure: f64| figure / full;
        Self {
            value: self.value.map(scale),
            interval: self.interval.map(|ends| ends.map(scale)),
            baseline: self.baseline.map(scale),
        }
    }

    /// The bar in block characters, with `│` at the baseline, or `┃` where the bar passes it.
    pub fn drawn(self, width: usize) -> Vec<char> {
        const EIGHTHS: [char; 9] = ['·', '▏', '▎', '▍', '▌', '▋', '▊', '▉', '█'];
        let eighths = (self.value.unwrap_or(0.0) * 8.0 * width as f64).round() as usize;
        let mut cells: Vec<_> =
            (0..width).map(|cell| EIGHTHS[eighths.saturating_sub(8 * cell).min(8)]).collect();
        if let (Some(baseline), Some(last)) = (self.baseline, width.checked_sub(1)) {
            let at = ((baseline * width as f64) as usize).min(last);
            cells[at] = if self.value > self.baseline { '┃' } else { '│' };
        }
        cells
    }
}

/// Everything that is reported about some answers.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Figures {
    #[serde(flatten)]
    pub metrics: Metrics,
    /// Not asked yet.
    pub pending: usize,
    /// Replied to, but with no truth or in need of a judge.
    pub unscored: usize,
    #[serde(flatten)]
    pub marks: Marks,
    /// What the rules alone give, where a judge or the user had a say.
    pub rule_accuracy: Option<f64>,
    #[serde(flatten)]
    pub tool_use: ToolUse,
}

impl Figures {
    pub fn of(answers: &[&Answer]) -> Self {
        let finished = scored(answers.iter().copied());
        let (metrics, marks) = (metrics(&finished), Marks::of(answers.iter().copied()));
        let counted = answers.iter().filter(|answer| answer.score().is_some());
        Self {
            pending: answers.len() - finished.len(),
            unscored: finished.len() - metrics.n - metrics.errors,
            rule_accuracy: mean(counted.filter_map(|a| rule_score(a)))
                .filter(|_| marks.is_regraded()),
            tool_use: ToolUse::sum(answers.iter().copied()),
            metrics,
            marks,
        }
    }
}

pub(super) fn rule_score(answer: &Answer) -> Option<f64> {
    answer.grades.as_ref()?.rule.grade()?.score
}

pub(super) fn judge_score(answer: &Answer) -> Option<f64> {
    answer.grades.as_ref()?.judge.as_ref()?.grade()?.score
}

/// Rounded to billionths, so that the order of adding does not show.
pub(super) fn mean(scores: impl Iterator<Item = f64>) -> Option<f64> {
    let scores: Vec<_> = scores.collect();
    let mean = scores.iter().sum::<f64>() / scores.len() as f64;
    (!scores.is_empty()).then(|| (mean * 1e9).round() / 1e9)
}

/// A report split by one grouping.
#[derive(Debug, Clone)]
pub struct Breakdown {
    pub by: Grouping,
    /// `Output type`, `Molecular weight (g/mol)`.
    pub title: String,
    pub groups: Vec<Group>,
}

#[derive(Debug, Clone)]
pub struct Group {
    pub name: String,
    /// What a code such as `NL` stands for.
    pub meaning: Option<&'static str>,
    /// For each series of the report, in its order; `None` where it has no answer here.
    pub figures: Vec<Option<Figures>>,
}

impl Breakdown {
    pub fn figures(&self) -> impl Iterator<Item = &Figures> {
        self.groups.iter().flat_map(|group| group.figures.iter().flatten())
    }

    /// The figure that a full bar stands for.
    pub fn full_bar(&self, metric: Metric) -> f64 {
        let bars = self.figures().map(|figures| metric.bar(&figures.metrics));
        let longest = bars
            .flat_map(|bar| [bar.value, bar.baseline])
            .flatten()
            .fold(f64::MIN_POSITIVE, f64::max);
        if metric == Metric::Mae { longest } else { 1.0 }
    }
}

impl Group {
    /// The name, and what it stands for.
    pub fn title(&self) -> String {
        self.meaning.map_or_else(|| self.name.clone(), |words| format!("{}: {words}", self.name))
    }
}

impl Report {
    /// The groupings that the stored questions allow, `All` first.
    pub fn groupings(&self) -> Vec<Grouping> {
        use Grouping::{All, Complexity, Domain, Material, Output, Paradigm, Task};
        let traits = distinct(self.answers().flat_map(|answer| answer.question.traits.keys()));
        let traits = traits.into_iter().map(|id| Grouping::Trait(id.clone()));
        let all = [All, Domain, Task, Output, Paradigm, Complexity].into_iter().chain(traits);
        let applies = |by: &Grouping| self.answers().any(|a| by.place(&a.question).is_some());
        all.chain([Material]).filter(|by| *by == All || applies(by)).collect()
    }

    /// The grouping with this id.
    pub fn grouping(&self, id: &str) -> Result<Grouping, BadInput> {
        if let Some(pattern) = id.strip_prefix(SMARTS) {
            let matches = self.matches(pattern).map_err(|why| bad_input!("--by {id}: {why}"))?;
            return Ok(Grouping::Smarts { id: id.to_owned(), matches });
        }

        let all = self.groupings();
        all.iter().find(|by| by.id().eq_ignore_ascii_case(id)).cloned().ok_or_else(|| {
            let ids: Vec<_> = all[1..].iter().map(Grouping::id).collect();
            let (name, near) = (self.name(), did_you_mean(id, ids.iter().copied()));
            bad_input!(
                "{name} cannot be split by \"{id}\".{near} --by takes {}, smarts:PATTERN.",
                ids.join(", ")
            )
        })
    }

    pub fn breakdown(&self, by: &Grouping) -> Breakdown {
        let mut members = BTreeMap::<Place, Vec<Vec<&Answer>>>::new();
        for (index, series) in self.series.iter().enumerate() {
            for answer in &series.answers {
                let Some(place) = by.place(&answer.question) else { continue };
                let group = members.entry(place).or_insert_with(|| vec![vec![]; self.series.len()]);
                group[index].push(answer);
            }
        }
        let group = |(&(domain, _, name), members): (&Place, &Vec<Vec<&Answer>>)| {
            let figures = members.iter().map(|own| (!own.is_empty()).then(|| Figures::of(own)));
            (
                domain.to_owned(),
                Group {
                    name: name.to_owned(),
                    meaning: by.meaning(name),
                    figures: figures.collect(),
                },
            )
        };
        let groups = told_apart(members.iter().map(group).collect());
        Breakdown { by: by.clone(), title: self.title(by), groups }
    }

    pub fn title(&self, by: &Grouping) -> String {
        let title = match by {
            Grouping::All => "Overall",
            Grouping::Domain => "Domain",
            Grouping::Task => "Task",
            Grouping::Output => "Output type",
            Grouping::Paradigm => "Reasoning paradigm",
            Grouping::Complexity => "Complexity",
            Grouping::Material => "Material",
            Grouping::Smarts { id, .. } => id,
            Grouping::Trait(id) => self.trait_name(id).unwrap_or(id),
        };
        title.to_owned()
    }

    /// Runs keep only a trait's id, so only a built-in one has a name.
    fn trait_name(&self, id: &str) -> Option<&'static str> {
        let question = &self.answers().find(|a| a.question.traits.contains_key(id))?.question;
        let traits = &Dataset::built_in().domain(&question.domain)?.traits;
        traits.iter().find(|known| known.id == id).map(|known| known.name.as_str())
    }
}

/// Puts the domain before any name that two domains share.
fn told_apart(groups: Vec<(String, Group)>) -> Vec<Group> {
    let mut uses = BTreeMap::<String, usize>::new();
    groups.iter().for_each(|(_, group)| *uses.entry(group.name.clone()).or_default() += 1);
    let named = |(domain, mut group): (String, Group)| {
        if uses[&group.name] > 1 && !domain.is_empty() {
            group.name = format!("{domain}/{}", group.name);
        }
        group
    };
    groups.into_iter().map(named).collect()
}
