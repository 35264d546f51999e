//! The measured materials that are most like a given one. `docs/analogues.md` has the method.

mod feature;
mod identity;
mod measure;
mod memo;
mod sources;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use crate::commonest::commonest;
use crate::dataset::{
    AnswerKind, Dataset, Domain, Material, Measured, Neighbours, ShownAnalogue, Split, Task,
    significant,
};
use crate::error::BadInput;
use identity::Substances;
use measure::{Description, Measure};
pub use sources::{edition, has_task};

/// How many analogues the neighbours' own answer rests on, as a baseline.
pub const NEIGHBOURS: usize = 5;

/// The materials that may serve as analogues for one task. Build it once, off the UI thread.
#[derive(Debug)]
pub struct Pool {
    task: Task,
    measure: Measure,
    substances: Substances,
    entries: Vec<Entry>,
}

#[derive(Debug)]
struct Entry {
    material: Arc<Material>,
    substance: usize,
    description: Description,
}

/// An entry of the pool, by its index, and how like the wanted material it is.
#[derive(Clone, Copy)]
struct Hit {
    similarity: f32,
    entry: usize,
}

/// A measured material, and how like the one asked about it is.
#[derive(Debug, Clone, PartialEq)]
pub struct Analogue {
    pub material: Arc<Material>,
    /// In the task's unit, and never a bound.
    pub truth: String,
    /// From 0 to 1.
    pub similarity: f64,
}

/// What a search found.
#[derive(Debug, Clone, PartialEq)]
pub struct Nearest {
    /// The most similar first, and each substance once.
    pub analogues: Vec<Analogue>,
    /// Whether nothing in the pool is much like the material, or it cannot be compared at all.
    pub is_unlike: bool,
}

impl Pool {
    /// The pool of a domain's `dev` and `example` rows and those of the `further` datasets. The
    /// built-in benchmark also gets the shipped pool. Give the whole domain: its `test` rows say
    /// what to keep out. It fails if a further dataset lacks the task, or has it in a foreign unit.
    pub fn new(domain: &Domain, task: &Task, further: &[&Dataset]) -> Result<Self, BadInput> {
        let rows = sources::rows(domain, task, further)?;
        let (substances, substance_of_row) = Substances::of(domain, &rows);

        let mut is_held_out = vec![false; rows.len()];
        for (material, substance) in rows.iter().zip(&substance_of_row) {
            is_held_out[*substance] |= material.split == Split::Test;
        }
        let usable: Vec<(Arc<Material>, usize)> = rows
            .into_iter()
            .zip(substance_of_row)
            .filter(|(material, substance)| {
                !is_held_out[*substance] && has_exact_truth(material, task)
            })
            .collect();

        let materials: Vec<&Material> = usable.iter().map(|(material, _)| &**material).collect();
        let measure = Measure::fitting(domain, task, &materials);
        let entry = |(material, substance): (Arc<Material>, usize)| {
            Some(Entry { description: measure.describe(&material)?, material, substance })
        };
        let entries = usable.into_iter().filter_map(entry).collect();

        Ok(Self { task: task.clone(), measure, substances, entries })
    }

    /// How many rows it offers.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    #[cfg(feature = "bench")]
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Up to `count` analogues of a material, which need not be of the pool or have a truth.
    pub fn nearest(&self, material: &Material, count: usize) -> Nearest {
        let Some(wanted) = self.measure.describe(material) else {
            return Nearest { analogues: Vec::new(), is_unlike: true };
        };
        let itself = self.substances.matching(material);

        // The best row of each substance, so that one compound at five temperatures is one analogue.
        let mut best: Vec<Option<Hit>> = vec![None; self.substances.count()];
        let mut is_unlike = true;
        for (index, entry) in self.entries.iter().enumerate() {
            if itself.contains(&entry.substance) {
                continue;
            }
            let likeness = self.measure.compare(&wanted, &entry.description);
            is_unlike &= !likeness.is_close;
            let known = &mut best[entry.substance];
            if known.is_none_or(|hit| likeness.similarity > hit.similarity) {
                *known = Some(Hit { similarity: likeness.similarity, entry: index });
            }
        }

        let mut found: Vec<Hit> = best.into_iter().flatten().collect();
        let order = |one: &Hit, other: &Hit| {
            other.similarity.total_cmp(&one.similarity).then(one.entry.cmp(&other.entry))
        };
        if count < found.len() {
            found.select_nth_unstable_by(count, order);
            found.truncate(count);
        }
        found.sort_unstable_by(order);

        let analogues = found.into_iter().map(|hit| self.analogue(hit));
        Nearest { analogues: analogues.collect(), is_unlike }
    }

    fn analogue(&self, Hit { similarity, entry }: Hit) -> Analogue {
        let material = &self.entries[entry].material;
        Analogue {
            material: Arc::clone(material),
            truth: material.value(&self.task.id).unwrap_or_default().to_owned(),
            similarity: (f64::from(similarity) * 1000.0).round() / 1000.0,
        }
    }

    /// What the nearest analogues alone say of a material, with no model.
    #[cfg(any(test, feature = "bench"))]
    pub fn baseline(&self, material: &Material) -> Option<String> {
        self.nearest(material, NEIGHBOURS).answer(&self.task)
    }
}

impl Analogue {
    /// As a prompt shows it.
    pub fn shown(&self, domain: &Domain, task: &Task) -> ShownAnalogue {
        let stated = domain.identity.iter().chain(&task.givens).filter(|id| **id != task.id);
        let value = |id: &String| Some((id.clone(), self.material.value(id)?.to_owned()));
        ShownAnalogue {
            name: self.material.name.clone(),
            text: domain.briefly(&self.material, task),
            values: stated.filter_map(value).collect(),
            truth: self.truth.clone(),
            similarity: self.similarity,
        }
    }
}

impl Nearest {
    /// What the first [`NEIGHBOURS`] of them say. `None` if there are none.
    pub fn neighbours(mut self, task: &Task) -> Option<Neighbours> {
        self.analogues.truncate(NEIGHBOURS);
        let nearest = self.analogues.first()?;
        Some(Neighbours {
            answer: self.answer(task)?,
            nearest: nearest.material.name.clone(),
            similarity: nearest.similarity,
            is_unlike: self.is_unlike,
        })
    }

    /// The analogues' own answer, written as a truth: their median, or else their most common value.
    pub fn answer(&self, task: &Task) -> Option<String> {
        if task.is_numerical() {
            return self.median(task).map(|median| median.to_string());
        }

        // Of equally common values, that of the nearer analogue.
        commonest(self.analogues.iter().map(|analogue| &analogue.truth)).cloned()
    }

    fn median(&self, task: &Task) -> Option<f64> {
        let mut values: Vec<f64> =
            self.analogues.iter().filter_map(|one| one.truth.parse().ok()).collect();
        values.sort_by(f64::total_cmp);
        let low = *values.get(values.len().checked_sub(1)? / 2)?;
        let high = values[values.len() / 2];

        // Between two counts or space groups there is no value.
        if low == high || matches!(task.answer, AnswerKind::Values { .. }) {
            return Some(low);
        }
        let middle = task.off_scale(task.on_scale(low)?.midpoint(task.on_scale(high)?));
        Some(significant(middle, 12))
    }
}

fn has_exact_truth(material: &Material, task: &Task) -> bool {
    let is_exact = |truth| {
        let value = Measured::parse(truth).and_then(Measured::exact);
        value.and_then(|value| task.on_scale(value)).is_some()
    };
    material.value(&task.id).is_some_and(|truth| !task.is_numerical() || is_exact(truth))
}
