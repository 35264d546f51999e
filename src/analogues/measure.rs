//! How alike two materials are, from what a question states of them and nothing else.

use super::feature::{Feature, Kind};
use crate::dataset::{Domain, Material, Task};

/// What a condition counts where the pool's row does not state it.
const UNSTATED: f32 = 0.25;
/// Conditions that share nothing scale a similarity by this, so that the substance still ranks.
const LEAST_CONDITIONS: f32 = 0.05;
/// Below this, conditions are unlike.
const CLOSE_CONDITIONS: f32 = 0.25;

/// The columns to compare. A similarity is that of the substance times that of the conditions.
#[derive(Debug)]
pub(super) struct Measure {
    substance: Vec<Column>,
    conditions: Vec<Column>,
    /// Below this, substances are unlike.
    close: f32,
}

#[derive(Debug)]
struct Column {
    id: String,
    kind: Kind,
    weight: f32,
}

/// A material's feature for each of the measure's columns, the substance's first.
#[derive(Debug)]
pub(super) struct Description(Box<[Option<Feature>]>);

pub(super) struct Likeness {
    pub similarity: f32,
    pub is_close: bool,
}

impl Measure {
    /// The measure for molecules, crystals or enzymes if at least half of the materials can be read
    /// as such, and else the general one.
    pub fn fitting(domain: &Domain, task: &Task, materials: &[&Material]) -> Self {
        let identity: Vec<&str> =
            domain.identity.iter().map(String::as_str).filter(|id| *id != task.id).collect();
        let givens: Vec<&str> = task.givens.iter().map(String::as_str).collect();
        let stated = |&(id, ..): &(&str, Kind, f32)| identity.contains(&id) || givens.contains(&id);
        let fits = |id: &str, kind: Kind| {
            let sample = || materials.iter().step_by(materials.len() / 100 + 1);
            let read = sample().filter_map(|one| Feature::read(kind, one.value(id)?));
            stated(&(id, kind, 0.0)) && read.count() * 2 >= sample().count()
        };

        let (substance, close) = if fits("smiles", Kind::Smiles) {
            (vec![("smiles", Kind::Smiles, 1.0)], 0.5)
        } else if fits("formula", Kind::Formula) {
            (vec![("formula", Kind::Formula, 1.0)], 0.5)
        } else if fits("ec", Kind::Ec) || fits("sequence", Kind::Sequence) {
            let all = [
                ("ec", Kind::Ec, 0.5),
                ("name", Kind::Text, 0.4),
                ("organism", Kind::Text, 0.1),
                ("sequence", Kind::Sequence, 1.0),
            ];
            (all.into_iter().filter(stated).collect(), 0.25)
        } else {
            return Self::general(&identity, &givens, materials);
        };

        let is_condition = |id: &&str| {
            !["formula", "molecular_formula"].contains(id)
                && substance.iter().all(|(own, ..)| own != id)
        };
        let conditions = givens.iter().copied().filter(is_condition);
        Self {
            conditions: conditions.map(|id| Column::fitting(id, 1.0, materials)).collect(),
            substance: substance
                .into_iter()
                .map(|(id, kind, weight)| Column { id: id.into(), kind, weight })
                .collect(),
            close,
        }
    }

    /// All that is stated counts. A name says little beside a given value.
    fn general(identity: &[&str], givens: &[&str], materials: &[&Material]) -> Self {
        let identity = identity.iter().map(|id| Column::fitting(id, 0.25, materials));
        let givens = givens.iter().map(|id| Column::fitting(id, 1.0, materials));
        Self { substance: identity.chain(givens).collect(), conditions: Vec::new(), close: 0.25 }
    }

    /// `None` if nothing of its substance can be read.
    pub fn describe(&self, material: &Material) -> Option<Description> {
        let feature = |column: &Column| Feature::read(column.kind, material.value(&column.id)?);
        let features: Box<[_]> =
            self.substance.iter().chain(&self.conditions).map(feature).collect();
        features[..self.substance.len()]
            .iter()
            .any(Option::is_some)
            .then_some(Description(features))
    }

    pub fn compare(&self, wanted: &Description, other: &Description) -> Likeness {
        let (own_substance, own_conditions) = wanted.0.split_at(self.substance.len());
        let (their_substance, their_conditions) = other.0.split_at(self.substance.len());
        let substance = mean(&self.substance, own_substance, their_substance, 0.0);
        let conditions = mean(&self.conditions, own_conditions, their_conditions, UNSTATED);

        Likeness {
            similarity: (substance * conditions.max(LEAST_CONDITIONS)).clamp(0.0, 1.0),
            is_close: substance >= self.close && conditions >= CLOSE_CONDITIONS,
        }
    }
}

/// The weighted mean over the columns that the wanted material has, or 1 if it has none.
fn mean(
    columns: &[Column],
    wanted: &[Option<Feature>],
    other: &[Option<Feature>],
    missing: f32,
) -> f32 {
    let mut sum = 0.0;
    let mut weights = 0.0;
    for ((column, wanted), other) in columns.iter().zip(wanted).zip(other) {
        if let Some(wanted) = wanted {
            sum += column.weight * other.as_ref().map_or(missing, |other| wanted.similarity(other));
            weights += column.weight;
        }
    }
    if weights > 0.0 { sum / weights } else { 1.0 }
}

impl Column {
    /// Numbers in steps of their standard deviation, if most of its values are numbers; else text.
    fn fitting(id: &str, weight: f32, materials: &[&Material]) -> Self {
        let values = || materials.iter().filter_map(|material| material.value(id));
        let numbers: Vec<f64> = values()
            .filter_map(|value| value.parse().ok())
            .filter(|n: &f64| n.is_finite())
            .collect();
        if numbers.len() * 2 <= values().count() {
            return Self { id: id.into(), kind: Kind::Text, weight };
        }

        let size = numbers.len() as f64;
        let mean = numbers.iter().sum::<f64>() / size;
        let deviation =
            (numbers.iter().map(|number| (number - mean).powi(2)).sum::<f64>() / size).sqrt();
        // Where all were measured at one temperature, a tenth of it is one step.
        let scale = if deviation > mean.abs() * 1e-9 {
            deviation
        } else {
            (mean.abs() / 10.0).max(f64::MIN_POSITIVE)
        };
        Self { id: id.into(), kind: Kind::Number { scale }, weight }
    }
}
