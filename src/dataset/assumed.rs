//! Units that a table does not state: saying so, and seeing whether its values allow them.

use super::Domain;
use super::field::Reading;
use super::finding::{Check, Finding, Place};
use super::layout::{Layout, Source};
use super::task_file::TaskFile;

/// The range that nearly all real values of a built-in task lie in, in its unit.
const PLAUSIBLE: [(&str, &str, f64, f64); 15] = [
    ("melting_point", "°C", -273.15, 4500.0),
    ("density", "g/cm³", 0.0, 30.0),
    ("solubility", "mg/L", 0.0, 2e7),
    ("molecular_weight", "g/mol", 1.0, f64::MAX),
    ("angle_alpha", "°", 4.0, 180.0),
    ("angle_beta", "°", 4.0, 180.0),
    ("angle_gamma", "°", 4.0, 180.0),
    ("lattice_a", "Å", 1.5, 200.0),
    ("lattice_b", "Å", 1.5, 200.0),
    ("lattice_c", "Å", 1.5, 200.0),
    ("crystal_density", "g/cm³", 0.0, 30.0),
    ("formation_energy", "eV/atom", -10.0, 10.0),
    ("energy_above_hull", "eV/atom", -10.0, 10.0),
    ("band_gap", "eV", -1.0, 25.0),
    ("magnetization", "µB/f.u.", -1000.0, 1000.0),
];

/// A column whose numbers are taken to be in its task's unit.
#[derive(Debug, Clone)]
pub(super) struct Assumption {
    pub task: String,
    unit: String,
    place: Place,
    /// How many numbers have no unit of their own.
    numbers: usize,
    /// Those of them that make no sense in the unit.
    implausible: Vec<f64>,
}

impl Assumption {
    /// One implausible value may be a typing error. One in twenty points to another unit.
    pub fn is_contradicted(&self) -> bool {
        let odd = self.implausible.len();
        odd * 2 > self.numbers || (odd >= 2 && odd * 20 >= self.numbers)
    }

    /// Why the unit cannot be right.
    pub fn contradiction(&self) -> Option<String> {
        let Self { unit, numbers, .. } = self;
        let example = self.implausible.first().filter(|_| self.is_contradicted())?;
        let odd = self.implausible.len();
        Some(format!(
            "it states no unit, and {odd} of its {numbers} values, such as {example}, cannot be in \
             {unit}"
        ))
    }

    pub fn finding(&self) -> Finding {
        let advice = "Put the unit in the header, or give it with `chemprompt data init FILE \
                      --target COLUMN --unit UNIT`";
        match self.contradiction() {
            Some(why) => self.place.error(Check::Unit, format!("not scored: {why}. {advice}")),
            None => self.place.note(format!("it states no unit, so {} is assumed", self.unit)),
        }
    }
}

impl Domain {
    /// The unit that a task's truths are taken to have, if its table does not state it.
    pub fn assumed_unit(&self, task_id: &str) -> Option<&str> {
        self.assumptions.iter().find(|one| one.task == task_id).map(|one| one.unit.as_str())
    }

    /// Why a task has no truths, if its values contradict the unit that would be assumed.
    pub fn unit_contradiction(&self, task_id: &str) -> Option<String> {
        self.assumptions
            .iter()
            .filter(|one| one.task == task_id)
            .find_map(Assumption::contradiction)
    }
}

/// The assumptions that reading a table rests on.
pub(super) fn in_table(file: &TaskFile, layout: &Layout) -> Vec<Assumption> {
    let is_unstated = |source: &&Source| {
        let assumed = file.assumed_units.get(source.field.id).map(String::as_str);
        let is_stated = source.notation.unit.is_some() || source.unit_column.is_some();
        !is_stated && assumed.is_some() && assumed == source.field.unit
    };
    layout.sources.iter().filter(is_unstated).filter_map(|one| of_column(one, layout)).collect()
}

fn of_column(source: &Source, layout: &Layout) -> Option<Assumption> {
    let task = source.field.id;
    let unit = source.field.unit?;
    let range = PLAUSIBLE.iter().find(|(id, own, ..)| (*id, *own) == (task, unit));
    let is_plausible =
        |value: f64| range.is_none_or(|&(.., low, high)| (low..=high).contains(&value));

    let mut assumption = Assumption {
        task: task.to_owned(),
        unit: unit.to_owned(),
        place: layout.table.place.column(&source.header),
        numbers: 0,
        implausible: Vec::new(),
    };
    let cells = layout.rows.iter().filter_map(|row| row.get(source.index));
    for cell in cells.filter(|cell| cell.is_bare_number()) {
        let value = match source.field.read(cell, &source.notation) {
            Ok(
                Reading::Exact(value) | Reading::Adjusted(value, _) | Reading::Inexact(value, _),
            ) => value.parse().ok(),
            Ok(Reading::Bound(limit)) => Some(limit.value),
            _ => continue,
        };
        assumption.numbers += 1;
        if let Some(value) = value
            && !is_plausible(value)
        {
            assumption.implausible.push(value);
        }
    }
    (assumption.numbers > 0).then_some(assumption)
}
