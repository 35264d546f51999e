//! Which columns are likely to be the answer.

use std::cmp::Reverse;

use super::{ColumnKind, Profile, Sample};
use crate::dataset::built_in::TASK_FILES;
use crate::dataset::header::Matcher;
use crate::dataset::{AnswerKind, Task};

/// Words by which a table points at its own answer.
const MARKS: &[&str] =
    &["measured", "expt", "exp", "experimental", "observed", "obs", "target", "label", "y"];
/// Words of the properties that tables are most often made for.
const PROPERTIES: &[&str] = &[
    "pic50",
    "pec50",
    "pki",
    "pkd",
    "pchembl",
    "ic50",
    "ec50",
    "ki",
    "kd",
    "ld50",
    "activity",
    "solubility",
    "sol",
    "logs",
    "logd",
    "pka",
    "yield",
    "gap",
    "bandgap",
    "melting",
    "active",
];
/// The tasks that a header means in any table. A `length` or a `density` may be of anything.
const UNMISTAKABLE: [&str; 5] =
    ["melting_point", "solubility", "molecular_weight", "logp", "band_gap"];
/// With more properties than this, most are features.
const MOST_TASKS: usize = 30;

/// How likely a column is to be the answer, the least first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Descriptor,
    Words,
    Number,
    BuiltIn,
    WellKnown,
    Marked,
    /// It has a unit column of its own, as the one value in each row of a database export has.
    Exported,
}

impl Profile {
    /// The columns that could be asked, the likeliest first.
    pub fn answers(&self) -> Vec<usize> {
        self.ranked().into_iter().map(|(index, _)| index).collect()
    }

    /// The columns worth a task each when the user names none, in the table's order.
    pub fn all_answers(&self) -> Vec<usize> {
        let mut ranked = self.ranked();
        let Some(&(first, best)) = ranked.first() else { return Vec::new() };
        let is_wide = ranked.len() > MOST_TASKS;
        ranked.retain(|&(index, rank)| match (best, rank) {
            _ if index == first => true,
            (Rank::Exported, _) if self.has(first, ColumnKind::Relation) => rank == best,
            (Rank::Marked, Rank::Descriptor) => false,
            (_, Rank::Descriptor) => !is_wide && self.built_in_task(index).is_some(),
            _ => !is_wide || best <= Rank::Number || rank >= Rank::WellKnown,
        });

        if best == Rank::Descriptor {
            ranked = self.ranked();
        }

        let mut answers: Vec<usize> =
            ranked.iter().take(MOST_TASKS).map(|&(index, _)| index).collect();
        answers.sort_unstable();
        answers
    }

    fn has(&self, owner: usize, kind: ColumnKind) -> bool {
        self.companion(owner, kind).is_some()
    }

    fn ranked(&self) -> Vec<(usize, Rank)> {
        let rank = |sample: &Sample| Some((sample.index, self.rank(sample)?));
        let mut ranked: Vec<_> = self.columns.iter().filter_map(rank).collect();
        let identity = self.identity(None);
        ranked.retain(|(index, _)| !identity.contains(index));

        // Among equals, a column of one value is the least worth asking.
        ranked.sort_by_key(|&(index, rank)| {
            let Sample { texts, is_numerical, .. } = &self.columns[index];
            let is_constant = texts.iter().all(|text| *text == texts[0]);
            (Reverse(rank), is_constant, !is_numerical)
        });
        if ranked.is_empty() {
            ranked.extend(self.last_resort().map(|index| (index, Rank::Words)));
        }
        ranked
    }

    fn rank(&self, sample: &Sample) -> Option<Rank> {
        let Sample { index, label, .. } = sample;
        let is_marked = label.has(MARKS) || label.tag.is_some() || label.is(&["value"]);
        Some(match sample.kind {
            ColumnKind::Descriptor => Rank::Descriptor,
            ColumnKind::Property if label.has(&["description", "caption"]) => return None,
            ColumnKind::Property if self.has(*index, ColumnKind::Unit) => Rank::Exported,
            ColumnKind::Property if is_marked => Rank::Marked,
            ColumnKind::Property if label.has(PROPERTIES) || label.is(&["class"]) => {
                Rank::WellKnown
            }
            ColumnKind::Property if self.built_in_task(*index).is_some() => Rank::BuiltIn,
            ColumnKind::Property if sample.is_numerical => Rank::Number,
            ColumnKind::Property => Rank::Words,
            _ => return None,
        })
    }

    /// In a table with no property: a product, an EC number, or the molecule that is described.
    fn last_resort(&self) -> Option<usize> {
        let last = |kind| self.of_kind(kind).last().map(|sample| sample.index);
        let candidates = [
            last(ColumnKind::Structure),
            last(ColumnKind::EcNumber),
            last(ColumnKind::Smiles).filter(|_| last(ColumnKind::Property).is_some()),
            last(ColumnKind::Condition),
        ];
        candidates.into_iter().flatten().find(|&index| !self.identity(Some(index)).is_empty())
    }

    /// The columns that identify a material when this one is the answer, as questions order them.
    pub fn identity(&self, answer: Option<usize>) -> Vec<usize> {
        let others = || self.columns.iter().filter(|sample| Some(sample.index) != answer);
        let of = |kind| others().find(|sample| sample.kind == kind);
        let mut identity: Vec<&Sample> = ColumnKind::IDENTITY.into_iter().filter_map(of).collect();

        // An organism alone singles nothing out.
        if identity.iter().all(|sample| sample.kind == ColumnKind::Organism) {
            let is_words = |sample: &&Sample| {
                !sample.is_numerical
                    && matches!(sample.kind, ColumnKind::Property | ColumnKind::Condition)
            };
            let id = of(ColumnKind::Id);
            let comes_first =
                |sample: &&Sample| id.is_none_or(|id| id.is_numerical || sample.index < id.index);
            let words = others().filter(is_words).find(|sample| sample.could_name_rows());
            let naming = of(ColumnKind::Structure)
                .or(words.filter(comes_first))
                .or(id)
                .or_else(|| others().find(is_words));
            identity.splice(0..0, naming);
        }
        identity.into_iter().map(|sample| sample.index).collect()
    }

    /// The built-in task that a column's header names, given what the table is about.
    pub fn built_in_task(&self, index: usize) -> Option<&'static Task> {
        let sample = &self.columns[index];
        let has = |kinds: &[ColumnKind]| self.columns.iter().any(|one| kinds.contains(&one.kind));

        let [molecule, enzyme, crystal] = &*TASK_FILES;
        let is_protein = has(&[
            ColumnKind::UniprotId,
            ColumnKind::EcNumber,
            ColumnKind::Sequence,
            ColumnKind::Organism,
        ]);
        let is_solid = has(&[ColumnKind::MpId, ColumnKind::Formula]);
        let files = [
            (crystal, is_solid),
            (molecule, is_solid || has(&[ColumnKind::Smiles])),
            (enzyme, is_protein && !has(&[ColumnKind::Smiles])),
        ];

        files.into_iter().find_map(|(file, is_in_domain)| {
            let fields: Vec<_> = file.tasks.iter().map(|task| task.field()).collect();
            let found = Matcher::new(&fields).cell(index, &sample.label.name)?;
            let task = &*file.tasks[found.field];
            let is_meant = is_in_domain || UNMISTAKABLE.contains(&task.id.as_str());
            let suits = match task.answer {
                _ if task.is_numerical() => sample.is_numerical,
                AnswerKind::Class { .. } => {
                    super::guess::mostly(&sample.texts, |text| task.clean_truth(text).is_ok())
                }
                _ => !sample.is_numerical,
            };
            // `Solubility (ethanol)` is not the solubility in water.
            (is_meant && suits && found.remarks.is_empty()).then_some(task)
        })
    }
}
