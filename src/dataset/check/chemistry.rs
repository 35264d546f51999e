//! Whether the values of one material are possible, and agree with each other.

use crate::chem::{self, Cell, Formula, Molecule};
use crate::dataset::field::{convert, key};
use crate::dataset::finding::{Check, Finding, Place, Severity, quoted};
use crate::dataset::{AnswerKind, Domain, Material, Task};

const COUNTS: [&str; 5] = ["hbond_acceptors", "hbond_donors", "amino_acids", "space_group", "z"];
const POSITIVE: [&str; 7] =
    ["molecular_weight", "density", "crystal_density", "lattice_a", "lattice_b", "lattice_c", "z"];

/// Energies up to this, in eV or eV/atom, may be rounding and so prove nothing.
const ROUNDING: f64 = 0.001;
/// The share by which a measured density may differ from that of the ideal cell.
const DENSITY_TOLERANCE: f64 = 0.03;

/// Adds what is wrong with a material, and gives the formula of its SMILES.
pub(super) fn check(
    domain: &Domain,
    material: &Material,
    place: &Place,
    findings: &mut Vec<Finding>,
) -> Option<String> {
    let mut row = Row { domain, material, place, findings };
    domain.tasks.iter().for_each(|task| row.truth(task));
    row.signs_and_counts();
    let formula = row.molecule();
    row.enzyme();
    row.electronics();
    row.cell();
    formula
}

impl Task {
    /// Why no material can have this value, if none can.
    pub fn impossibility(&self, value: f64) -> Option<String> {
        let (side, limit) = match self.answer.range() {
            (Some(min), _) if value < min => ("below", min),
            (_, Some(max)) if value > max => ("above", max),
            _ => return misfit(&self.id, value),
        };
        let [value, limit] = [value, limit].map(|number| self.stated(&number.to_string()));
        Some(format!("{value} is impossible, being {side} {limit}"))
    }
}

fn misfit(column: &str, value: f64) -> Option<String> {
    if COUNTS.contains(&column) && value.fract() != 0.0 {
        return Some(format!("{value} is not a whole number"));
    }
    (POSITIVE.contains(&column) && value == 0.0).then(|| "it cannot be 0".into())
}

struct Row<'a> {
    domain: &'a Domain,
    material: &'a Material,
    place: &'a Place,
    findings: &'a mut Vec<Finding>,
}

impl Row<'_> {
    fn report(&mut self, severity: Severity, check: Check, column: &str, message: String) {
        let message = format!("{}: {message}", quoted(&self.material.name));
        self.findings.push(Finding { severity, check, place: self.place.column(column), message });
    }

    fn error(&mut self, check: Check, column: &str, message: String) {
        self.report(Severity::Error, check, column, message);
    }

    fn number(&self, column: &str) -> Option<f64> {
        self.material.value(column)?.parse().ok()
    }

    /// In the unit that a check computes with, since a task file may choose another.
    fn amount(&self, column: &str, unit: &str) -> Option<f64> {
        let value = self.number(column)?;
        self.domain.unit(column).map_or(Some(value), |own| convert(value, own, unit))
    }

    fn yes_or_no(&self, column: &str) -> Option<bool> {
        match key(self.material.value(column)?).as_str() {
            "yes" => Some(true),
            "no" => Some(false),
            _ => None,
        }
    }

    fn parsed<T>(
        &mut self,
        column: &str,
        parse: fn(&str) -> Result<T, chem::ParseError>,
    ) -> Option<T> {
        let text = self.material.value(column)?;
        let fault = |error| format!("{} cannot be read: {error}", quoted(text));
        parse(text).map_err(|error| self.error(Check::Unreadable, column, fault(error))).ok()
    }

    /// Whether a truth is one that its task allows.
    fn truth(&mut self, task: &Task) {
        match (&task.answer, task.id.as_str()) {
            // These are read further on.
            (_, "smiles" | "formula" | "molecular_formula") => {}
            (AnswerKind::Smiles { .. }, id) => drop(self.parsed(id, Molecule::parse)),
            (AnswerKind::Formula, id) => drop(self.parsed(id, Formula::parse)),
            _ => {}
        }
        if let Some(why) = self.number(&task.id).and_then(|value| task.impossibility(value)) {
            self.error(Check::Impossible, &task.id, why);
        }
    }

    /// The same for the columns that are no tasks.
    fn signs_and_counts(&mut self) {
        let domain = self.domain;
        for column in domain.column_ids().filter(|column| domain.task(column).is_none()) {
            if let Some(why) = self.number(column).and_then(|value| misfit(column, value)) {
                self.error(Check::Impossible, column, why);
            }
        }
    }

    fn molecule(&mut self) -> Option<String> {
        let molecule = self.parsed("smiles", Molecule::parse);
        let computed = molecule.as_ref().map(Molecule::formula);
        let mut weight = molecule.as_ref().map(|molecule| (molecule.weight(), "SMILES"));
        for column in ["molecular_formula", "formula"] {
            let Some(stated) = self.parsed(column, Formula::parse) else { continue };
            weight = weight.or(Some((stated.weight(), "formula")));
            if let Some(computed) =
                computed.as_ref().filter(|own| **own != stated.without_isotopes())
            {
                let message =
                    format!("{}, but its SMILES gives {}", stated.hill(), computed.hill());
                self.error(Check::Formula, column, message);
            }
        }
        if let Some((stated, (computed, source))) =
            self.amount("molecular_weight", "g/mol").zip(weight)
        {
            // Tables round, and atomic weights are revised now and then.
            let tolerance = if stated.fract() == 0.0 { 0.5 } else { 0.06 } + computed * 2e-4;
            if (stated - computed).abs() > tolerance {
                let message = format!("{stated} g/mol, but its {source} gives {computed:.2}");
                self.error(Check::Weight, "molecular_weight", message);
            }
        }
        if let Some(molecule) = &molecule {
            let donors = "the count of N, O and S atoms that carry hydrogen";
            self.hydrogen_bonds("hbond_donors", donors, molecule.donors());
            self.hydrogen_bonds("hbond_acceptors", "RDKit's count", molecule.acceptors());
        }
        computed.map(|formula| formula.hill())
    }

    /// Only a warning, because databases count by different rules.
    fn hydrogen_bonds(&mut self, column: &str, rule: &str, counted: usize) {
        let Some(stated) = self.number(column) else { return };
        if stated != counted as f64 {
            let message = format!("{stated}, but {rule} is {counted} for its SMILES");
            self.report(Severity::Warning, Check::HydrogenBonds, column, message);
        }
    }

    fn enzyme(&mut self) {
        if let Some(ec) = self.material.value("ec") {
            let stated = self.material.value("category");
            match (chem::ec_class(ec), stated) {
                (None, _) => {
                    self.error(Check::Impossible, "ec", format!("{} is no EC number", quoted(ec)))
                }
                (Some(class), Some(stated)) if !key(class).starts_with(&key(stated)) => {
                    let message = format!("{stated}, but EC {ec} is one of the {class}");
                    self.error(Check::EcClass, "category", message);
                }
                _ => {}
            }
        }
        let residues = self.material.value("active_site").unwrap_or_default();
        let last = residues
            .split(|c: char| !c.is_ascii_digit())
            .filter_map(|n| n.parse::<u32>().ok())
            .max();
        if let Some((last, length)) = last.zip(self.number("amino_acids"))
            && f64::from(last) > length
        {
            let message = format!("position {last} lies beyond its {length} amino acids");
            self.error(Check::Impossible, "active_site", message);
        }
    }

    fn electronics(&mut self) {
        let hull = self.amount("energy_above_hull", "eV/atom");
        let gap = self.amount("band_gap", "eV");
        let contradiction = match (self.yes_or_no("stability"), hull) {
            (Some(true), Some(hull)) if hull > ROUNDING => {
                Some(format!("stable, yet {hull} eV/atom above the hull"))
            }
            (Some(false), Some(0.0)) => Some("not stable, yet on the hull".into()),
            _ => None,
        };
        contradiction.into_iter().for_each(|it| self.error(Check::Stability, "stability", it));
        let contradiction = match (self.yes_or_no("metallic"), gap) {
            (Some(true), Some(gap)) if gap > ROUNDING => {
                Some(format!("metallic, yet its band gap is {gap} eV"))
            }
            (Some(false), Some(0.0)) => Some("not metallic, yet its band gap is 0".into()),
            _ => None,
        };
        contradiction.into_iter().for_each(|it| self.error(Check::Metallicity, "metallic", it));
        if self.yes_or_no("direct_gap") == Some(true) && gap == Some(0.0) {
            self.error(
                Check::DirectGap,
                "direct_gap",
                "a direct gap, yet its band gap is 0".into(),
            );
        }
        let ordering = self.material.value("ordering").map(key);
        if let Some(moment) = self.number("magnetization").filter(|moment| *moment > 0.1)
            && ordering.as_deref() == Some("nonmagnetic")
        {
            let message = format!("non-magnetic, yet its magnetization is {moment}");
            self.report(Severity::Warning, Check::Ordering, "ordering", message);
        }
    }

    fn cell(&mut self) -> Option<()> {
        let three = |columns: [&str; 3], unit| {
            let [a, b, c] = columns.map(|column| self.amount(column, unit));
            Some([a?, b?, c?])
        };
        let lengths = three(["lattice_a", "lattice_b", "lattice_c"], "Å")?;
        let cell =
            Cell { lengths, angles: three(["angle_alpha", "angle_beta", "angle_gamma"], "°")? };
        if cell.volume().is_none() {
            self.error(
                Check::Impossible,
                "angle_gamma",
                "no cell has these lengths and angles".into(),
            );
        }
        let formula = Formula::parse(self.material.value("formula")?).ok()?;
        let per_unit = cell.density(&formula, 1.0)?;
        let stated = self.amount("crystal_density", "g/cm³")?;
        let z = self.number("z");
        let computed = per_unit * z.unwrap_or((stated / per_unit).round().max(1.0));
        if (stated / computed - 1.0).abs() > DENSITY_TOLERANCE {
            let message = match z {
                Some(z) => format!("{stated} g/cm³, but its cell with Z = {z} gives {computed:.2}"),
                None => format!(
                    "{stated} g/cm³ would put {:.2} formula units in its cell",
                    stated / per_unit
                ),
            };
            self.error(Check::Density, "crystal_density", message);
        }
        Some(())
    }
}
