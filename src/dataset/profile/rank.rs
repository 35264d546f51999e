//! Which columns are likely to be the answer.

use std::cmp::Reverse;

use super::{Nature, Profile, Sample};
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
/// The tasks that a header means in any table. A `length` or a `density` may be a river's.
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
            (Rank::Exported, _) if self.has(first, Nature::Relation) => rank == best,
            (Rank::Marked, Rank::Descriptor) => false,
            (_, Rank::Descriptor) => !is_wide && self.built_in_task(index).is_some(),
            _ => !is_wide || best <= Rank::Number || rank >= Rank::WellKnown,
        });
        if best == Rank::Descriptor {
            ranked = self.ranked();
        }

        let mut answers: Vec<usize> = ranked.iter().take(MOST_TASKS).map(|one| one.0).collect();
        answers.sort_unstable();
        answers
    }

    fn has(&self, owner: usize, nature: Nature) -> bool {
        self.companion(owner, nature).is_some()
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
        Some(match sample.nature {
            Nature::Descriptor => Rank::Descriptor,
            Nature::Property if label.has(&["description", "caption"]) => return None,
            Nature::Property if self.has(*index, Nature::Unit) => Rank::Exported,
            Nature::Property if is_marked => Rank::Marked,
            Nature::Property if label.has(PROPERTIES) || label.is(&["class"]) => Rank::WellKnown,
            Nature::Property if self.built_in_task(*index).is_some() => Rank::BuiltIn,
            Nature::Property if sample.is_numerical => Rank::Number,
            Nature::Property => Rank::Words,
            _ => return None,
        })
    }

    /// In a table with no property: a product, an EC number, or the molecule that is described.
    fn last_resort(&self) -> Option<usize> {
        let last = |nature| self.of_nature(nature).last().map(|sample| sample.index);
        let candidates = [
            last(Nature::Structure),
            last(Nature::EcNumber),
            last(Nature::Smiles).filter(|_| last(Nature::Property).is_some()),
            last(Nature::Condition),
        ];
        candidates.into_iter().flatten().find(|&index| !self.identity(Some(index)).is_empty())
    }

    /// The columns that identify a material when this one is the answer, as questions order them.
    pub fn identity(&self, answer: Option<usize>) -> Vec<usize> {
        let others = || self.columns.iter().filter(|sample| Some(sample.index) != answer);
        let of = |nature| others().find(|sample| sample.nature == nature);
        let mut identity: Vec<&Sample> = Nature::IDENTITY.into_iter().filter_map(of).collect();

        // An organism alone singles nothing out.
        if identity.iter().all(|sample| sample.nature == Nature::Organism) {
            let is_words = |sample: &&Sample| {
                !sample.is_numerical
                    && matches!(sample.nature, Nature::Property | Nature::Condition)
            };
            let id = of(Nature::Id);
            let comes_first =
                |sample: &&Sample| id.is_none_or(|id| id.is_numerical || sample.index < id.index);
            let words = others().filter(is_words).find(|sample| sample.could_name_rows());
            let naming = of(Nature::Structure)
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
        let has = |natures: &[Nature]| self.columns.iter().any(|one| natures.contains(&one.nature));
        let [molecule, enzyme, crystal] = &*TASK_FILES;
        let is_protein =
            has(&[Nature::UniprotId, Nature::EcNumber, Nature::Sequence, Nature::Organism]);
        let is_solid = has(&[Nature::MpId, Nature::Formula]);
        let files = [
            (crystal, is_solid),
            (molecule, is_solid || has(&[Nature::Smiles])),
            (enzyme, is_protein && !has(&[Nature::Smiles])),
        ];

        files.into_iter().find_map(|(file, is_about)| {
            let fields: Vec<_> = file.tasks.iter().map(|task| task.field()).collect();
            let found = Matcher::new(&fields).cell(index, &sample.label.name)?;
            let task = &*file.tasks[found.field];
            let is_meant = is_about || UNMISTAKABLE.contains(&task.id.as_str());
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
