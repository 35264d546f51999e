//! Whether the values of one material are possible, and agree with each other.

use crate::chem::{self, Cell, Formula, Molecule};
use crate::dataset::convert::convert;
use crate::dataset::finding::{Check, Finding, Place, Severity, quoted};
use crate::dataset::normalise::key;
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
    for task in &domain.tasks {
        row.truth(task);
    }
    row.signs_and_counts();
    let formula = row.molecule();
    row.ec_number();
    row.active_site();
    row.stability();
    row.band_gap();
    row.magnetism();
    row.cell();
    formula
}

impl Task {
    /// Why no material can have this value, if none can.
    pub fn impossibility(&self, value: f64) -> Option<String> {
        let (side, limit) = match self.answer.range() {
            (Some(min), _) if value < min => ("below", min),
            (_, Some(max)) if value > max => ("above", max),
            _ => return impossibility_in_column(&self.id, value),
        };
        let [value, limit] = [value, limit].map(|number| self.stated(&number.to_string()));
        Some(format!("{value} is impossible, being {side} {limit}"))
    }
}

fn impossibility_in_column(column: &str, value: f64) -> Option<String> {
    if COUNTS.contains(&column) && value.fract() != 0.0 {
        return Some(format!("{value} is not a whole number"));
    }
    (POSITIVE.contains(&column) && value == 0.0).then(|| "it cannot be 0".into())
}

/// One material that is being checked.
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

    fn warning(&mut self, check: Check, column: &str, message: String) {
        self.report(Severity::Warning, check, column, message);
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
        match parse(text) {
            Ok(parsed) => Some(parsed),
            Err(error) => {
                let message = format!("{} cannot be read: {error}", quoted(text));
                self.error(Check::Unreadable, column, message);
                None
            }
        }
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
            if let Some(why) =
                self.number(column).and_then(|value| impossibility_in_column(column, value))
            {
                self.error(Check::Impossible, column, why);
            }
        }
    }

    /// Compares the stated formula, weight and counts with the SMILES, and gives its formula.
    fn molecule(&mut self) -> Option<String> {
        let molecule = self.parsed("smiles", Molecule::parse);
        let computed = molecule.as_ref().map(Molecule::formula);
        let stated = ["molecular_formula", "formula"].map(|id| self.formula(id, computed.as_ref()));

        if let Some(molecule) = &molecule {
            self.weight(molecule.weight(), "SMILES");
            let donors = "the count of N, O and S atoms that carry hydrogen";
            self.hydrogen_bonds("hbond_donors", donors, molecule.donors());
            self.hydrogen_bonds("hbond_acceptors", "RDKit's count", molecule.acceptors());
        } else if let Some(formula) = stated.iter().flatten().next() {
            self.weight(formula.weight(), "formula");
        }
        computed.map(|formula| formula.hill())
    }

    /// Reads a column's formula, and compares it with the one that the SMILES gives.
    fn formula(&mut self, column: &str, computed: Option<&Formula>) -> Option<Formula> {
        let stated = self.parsed(column, Formula::parse)?;
        if let Some(computed) = computed
            && *computed != stated.without_isotopes()
        {
            let message = format!("{}, but its SMILES gives {}", stated.hill(), computed.hill());
            self.error(Check::Formula, column, message);
        }
        Some(stated)
    }

    fn weight(&mut self, computed: f64, source: &str) {
        let Some(stated) = self.amount("molecular_weight", "g/mol") else { return };
        // Tables round, and atomic weights are revised now and then.
        let tolerance = if stated.fract() == 0.0 { 0.5 } else { 0.06 } + computed * 2e-4;
        if (stated - computed).abs() > tolerance {
            let message = format!("{stated} g/mol, but its {source} gives {computed:.2}");
            self.error(Check::Weight, "molecular_weight", message);
        }
    }

    /// Only a warning, because databases count by different rules.
    fn hydrogen_bonds(&mut self, column: &str, rule: &str, counted: usize) {
        let Some(stated) = self.number(column) else { return };
        if stated != counted as f64 {
            let message = format!("{stated}, but {rule} is {counted} for its SMILES");
            self.warning(Check::HydrogenBonds, column, message);
        }
    }

    fn ec_number(&mut self) {
        let Some(ec) = self.material.value("ec") else { return };
        let Some(class) = chem::ec_class(ec) else {
            return self.error(Check::Impossible, "ec", format!("{} is no EC number", quoted(ec)));
        };

        if let Some(stated) = self.material.value("category")
            && !key(class).starts_with(&key(stated))
        {
            let message = format!("{stated}, but EC {ec} is one of the {class}");
            self.error(Check::EcClass, "category", message);
        }
    }

    fn active_site(&mut self) {
        let residues = self.material.value("active_site").unwrap_or_default();
        let digits = residues.split(|c: char| !c.is_ascii_digit());
        let positions = digits.filter_map(|digits| digits.parse::<u32>().ok());

        if let Some(last) = positions.max()
            && let Some(length) = self.number("amino_acids")
            && f64::from(last) > length
        {
            let message = format!("position {last} lies beyond its {length} amino acids");
            self.error(Check::Impossible, "active_site", message);
        }
    }

    fn stability(&mut self) {
        let hull = self.amount("energy_above_hull", "eV/atom");
        let message = match (self.yes_or_no("stability"), hull) {
            (Some(true), Some(hull)) if hull > ROUNDING => {
                format!("stable, yet {hull} eV/atom above the hull")
            }
            (Some(false), Some(0.0)) => "not stable, yet on the hull".into(),
            _ => return,
        };
        self.error(Check::Stability, "stability", message);
    }

    fn band_gap(&mut self) {
        let Some(gap) = self.amount("band_gap", "eV") else { return };
        let is_metallic = self.yes_or_no("metallic");
        if is_metallic == Some(true) && gap > ROUNDING {
            let message = format!("metallic, yet its band gap is {gap} eV");
            self.error(Check::Metallicity, "metallic", message);
        } else if is_metallic == Some(false) && gap == 0.0 {
            let message = "not metallic, yet its band gap is 0".into();
            self.error(Check::Metallicity, "metallic", message);
        }

        if self.yes_or_no("direct_gap") == Some(true) && gap == 0.0 {
            let message = "a direct gap, yet its band gap is 0".into();
            self.error(Check::DirectGap, "direct_gap", message);
        }
    }

    fn magnetism(&mut self) {
        let ordering = self.material.value("ordering").map(key);
        if let Some(moment) = self.number("magnetization").filter(|moment| *moment > 0.1)
            && ordering.as_deref() == Some("nonmagnetic")
        {
            let message = format!("non-magnetic, yet its magnetization is {moment}");
            self.warning(Check::Ordering, "ordering", message);
        }
    }

    fn cell(&mut self) {
        let Some(cell) = self.stated_cell() else { return };
        if cell.volume().is_none() {
            let message = "no cell has these lengths and angles".into();
            self.error(Check::Impossible, "angle_gamma", message);
        }
        if let Some(message) = self.density_mismatch(&cell) {
            self.error(Check::Density, "crystal_density", message);
        }
    }

    fn stated_cell(&self) -> Option<Cell> {
        let amounts = |columns: [&str; 3], unit| {
            let [a, b, c] = columns.map(|column| self.amount(column, unit));
            Some([a?, b?, c?])
        };
        Some(Cell {
            lengths: amounts(["lattice_a", "lattice_b", "lattice_c"], "Å")?,
            angles: amounts(["angle_alpha", "angle_beta", "angle_gamma"], "°")?,
        })
    }

    /// How the stated density differs from the cell's, if it does.
    fn density_mismatch(&self, cell: &Cell) -> Option<String> {
        let formula = Formula::parse(self.material.value("formula")?).ok()?;
        let per_formula_unit = cell.density(&formula, 1.0)?;
        let stated = self.amount("crystal_density", "g/cm³")?;

        let z = self.number("z");
        let implied_z = stated / per_formula_unit;
        let computed = per_formula_unit * z.unwrap_or(implied_z.round().max(1.0));
        let differs = (stated / computed - 1.0).abs() > DENSITY_TOLERANCE;

        differs.then(|| match z {
            Some(z) => format!("{stated} g/cm³, but its cell with Z = {z} gives {computed:.2}"),
            None => format!("{stated} g/cm³ would put {implied_z:.2} formula units in its cell"),
        })
    }
}
