//! Facts computed from a question's inputs, rounded as a chemist would quote them.

use std::collections::BTreeMap;

use super::{Cell, Formula, Group, Molecule, ec_class, fixed};

/// Facts computed from a question's own inputs, by name, for templates.
/// What cannot be computed from them is absent. Values carry no unit.
pub fn facts(inputs: &BTreeMap<String, String>) -> BTreeMap<String, String> {
    let input = |id: &str| inputs.get(id).map(|value| value.trim());
    let molecule = input("smiles").and_then(|smiles| Molecule::parse(smiles).ok());
    let written = ["formula", "molecular_formula"]
        .into_iter()
        .find_map(|id| Some((input(id)?, Formula::parse(input(id)?).ok()?)));

    let mut facts = Vec::new();
    if let Some(molecule) = &molecule {
        facts.extend(of_molecule(molecule));
        facts.extend(of_structure(molecule));
    } else if let Some((text, formula)) = &written {
        // Hill order would turn LiCoO2 into CoLiO2, which nobody quotes.
        facts.extend(of_formula((*text).to_owned(), formula, formula.weight()));
        facts.extend(formula.electronegativities().map(|all| ("electronegativities", all)));
        facts.extend(formula.oxidation_states().map(|all| ("oxidation_states", all)));
    }

    if let Some(cell) = Cell::of(inputs) {
        let formula = written.map(|(_, formula)| formula).or_else(|| Some(molecule?.formula()));
        let z = input("z").and_then(|z| z.parse().ok());
        let density = formula.zip(z).and_then(|(formula, z)| cell.density(&formula, z));
        facts.extend(cell.volume().map(|volume| ("cell_volume", fixed(volume, 2))));
        facts.extend(density.map(|density| ("density", fixed(density, 3))));
    }
    facts.extend(input("ec").and_then(ec_class).map(|class| ("ec_class", class.to_owned())));
    facts.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

fn of_formula(text: String, formula: &Formula, weight: f64) -> [(&'static str, String); 3] {
    [
        ("formula", text),
        ("molecular_weight", fixed(weight, 2)),
        ("atom_counts", formula.atom_counts()),
    ]
}

fn of_molecule(molecule: &Molecule) -> impl Iterator<Item = (&'static str, String)> {
    let composition =
        of_formula(molecule.charged_formula(), &molecule.formula(), molecule.weight());
    composition.into_iter().chain([
        ("hbond_donors", molecule.donors().to_string()),
        ("hbond_acceptors", molecule.acceptors().to_string()),
        ("logp", fixed(molecule.logp(), 2)),
        ("stereocentres", molecule.stereocentres().to_string()),
        ("rule_of_five_violations", molecule.rule_of_five_violations().to_string()),
    ])
}

fn of_structure(molecule: &Molecule) -> impl Iterator<Item = (&'static str, String)> {
    let scaffold = Some(molecule.scaffold()).filter(|scaffold| !scaffold.is_empty());

    let facts = [
        ("functional_groups", Some(named_groups(molecule))),
        ("rings", molecule.rings().map(|count| count.to_string())),
        ("aromatic_rings", molecule.aromatic_rings().map(|count| count.to_string())),
        ("rotatable_bonds", molecule.rotatable_bonds().map(|count| count.to_string())),
        ("tpsa", molecule.tpsa().map(|area| fixed(area, 2))),
        ("scaffold", scaffold),
    ];
    facts.into_iter().filter_map(|(name, value)| Some((name, value?)))
}

/// `ester, aryl chloride (2)`, or `none`.
pub(super) fn named_groups(molecule: &Molecule) -> String {
    let counted = |group: &Group| match group.matches.len() {
        1 => group.name.to_owned(),
        times => format!("{} ({times})", group.name),
    };
    let groups: Vec<String> = molecule.functional_groups().iter().map(counted).collect();
    if groups.is_empty() { "none".to_owned() } else { groups.join(", ") }
}
