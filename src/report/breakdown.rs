//! The metrics of each series, split by a property of the task or of the material.

use std::collections::BTreeMap;

use super::{Figures, Metric, Report, distinct};
use crate::dataset::{Dataset, Question};
use crate::engine::Answer;
use crate::error::{BadInput, bad_input};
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

/// What tells a group from the others, and orders them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct GroupKey<'a> {
    /// Empty unless names are unique only within a domain.
    domain: &'a str,
    rank: usize,
    name: &'a str,
}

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
    fn key<'a>(&self, question: &'a Question) -> Option<GroupKey<'a>> {
        let ranked = |rank: usize, name: &'a str| GroupKey { domain: "", rank, name };
        let in_domain = |name: &'a str| GroupKey { domain: &question.domain, rank: 0, name };
        let coded = |code: &'a Option<String>| {
            let code = code.as_deref()?;
            let rank = CODES.iter().position(|(known, _)| *known == code);
            Some(ranked(rank.unwrap_or(CODES.len()), code))
        };

        let task = question.task();
        match self {
            Self::All => Some(ranked(0, "all")),
            Self::Domain => Some(ranked(0, &question.domain)),
            Self::Task => Some(in_domain(&task.id)),
            Self::Output => coded(&task.output),
            Self::Paradigm => coded(&task.paradigm),
            Self::Complexity => coded(&task.complexity),
            Self::Trait(id) => {
                question.traits.get(id).map(|group| ranked(group.rank, &group.label))
            }
            Self::Material => Some(in_domain(&question.material.name)),
            Self::Smarts { matches, .. } => {
                match matches.get(question.material.value("smiles")?)? {
                    true => Some(ranked(0, "matches")),
                    false => Some(ranked(1, "does not match")),
                }
            }
        }
    }

    fn meaning(&self, name: &str) -> Option<&'static str> {
        let is_coded = matches!(self, Self::Output | Self::Paradigm | Self::Complexity);
        CODES.iter().find(|(code, _)| is_coded && *code == name).map(|(_, meaning)| *meaning)
    }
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
        let applies = |by: &Grouping| self.answers().any(|a| by.key(&a.question).is_some());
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
            let name = self.name();
            let near = did_you_mean(id, ids.iter().copied());
            bad_input!(
                "{name} cannot be split by \"{id}\".{near} --by takes {}, smarts:PATTERN.",
                ids.join(", ")
            )
        })
    }

    pub fn breakdown(&self, by: &Grouping) -> Breakdown {
        let mut members = BTreeMap::<GroupKey, Vec<Vec<&Answer>>>::new();
        for (index, series) in self.series.iter().enumerate() {
            for answer in &series.answers {
                let Some(key) = by.key(&answer.question) else { continue };
                let group = members.entry(key).or_insert_with(|| vec![vec![]; self.series.len()]);
                group[index].push(answer);
            }
        }

        let mut uses = BTreeMap::<&str, usize>::new();
        for key in members.keys() {
            *uses.entry(key.name).or_default() += 1;
        }

        let mut groups = Vec::new();
        for (GroupKey { domain, name, .. }, members) in members {
            let is_ambiguous = uses[name] > 1 && !domain.is_empty();
            let figures = members.iter().map(|own| (!own.is_empty()).then(|| Figures::of(own)));
            groups.push(Group {
                name: if is_ambiguous { format!("{domain}/{name}") } else { name.to_owned() },
                meaning: by.meaning(name),
                figures: figures.collect(),
            });
        }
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
