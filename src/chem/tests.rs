//! Formulas, SMILES and facts, against known values and RDKit.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{Formula, Molecule, Smarts, facts};

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

pub fn columns(pairs: &[(&str, &str)]) -> BTreeMap<String, String> {
    pairs.iter().map(|(id, value)| ((*id).to_owned(), (*value).to_owned())).collect()
}

/// A molecule as RDKit 2026.09 describes it.
#[derive(serde::Deserialize)]
pub struct Reference {
    pub name: String,
    pub smiles: String,
    shuffled: String,
    formula: String,
    weight: f64,
    donors: usize,
    acceptors: usize,
    logp: f64,
    stereocentres: usize,
    scaffold: String,
    rings: usize,
    aromatic_rings: usize,
    rotatable_bonds: usize,
    tpsa: f64,
    groups: String,
    /// The CIP letters, in the order of the atoms.
    pub configurations: String,
}

pub fn references() -> Vec<Reference> {
    let table = include_bytes!("../../tests/fixtures/chem/rdkit.csv");
    csv::Reader::from_reader(&table[..]).deserialize().map(Result::unwrap).collect()
}

#[test]
fn molecules_agree_with_rdkit() {
    for rdkit in references() {
        let name = &rdkit.name;
        let ours = Molecule::parse(&rdkit.smiles).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(ours.formula(), Formula::parse(&rdkit.formula).unwrap(), "{name}");
        assert!((ours.weight() - rdkit.weight).abs() < 1e-3, "{name}");
        assert!((ours.logp() - rdkit.logp).abs() < 1e-4, "{name}");
        // RDKit does not count water as a donor, though its O carries hydrogen.
        assert_eq!(
            (ours.donors(), ours.acceptors(), ours.stereocentres()),
            (
                rdkit.donors + usize::from(name.ends_with("water")),
                rdkit.acceptors,
                rdkit.stereocentres
            ),
            "{name}"
        );
        let shuffled = Molecule::parse(&rdkit.shuffled).unwrap();
        assert_eq!(shuffled.canonical(), ours.canonical(), "{name}");
        assert_eq!(ours.scaffold(), rdkit.scaffold, "{name}");
    }
}

#[test]
fn rings_bonds_surface_and_groups_agree_with_rdkit() {
    let mut differences = Vec::new();
    for rdkit in references() {
        let ours = Molecule::parse(&rdkit.smiles).unwrap();
        let group = |group: &super::Group| {
            let atoms = |atoms: &Vec<usize>| {
                atoms.iter().map(usize::to_string).collect::<Vec<_>>().join("-")
            };
            format!(
                "{} {}",
                group.name,
                group.matches.iter().map(atoms).collect::<Vec<_>>().join(" ")
            )
        };
        let groups = ours.functional_groups().iter().map(group).collect::<Vec<_>>().join("; ");
        let counts =
            [ours.rings(), ours.aromatic_rings(), ours.rotatable_bonds()].map(Option::unwrap);
        let tpsa = ours.tpsa().unwrap();

        let agrees = counts == [rdkit.rings, rdkit.aromatic_rings, rdkit.rotatable_bonds]
            && (tpsa - rdkit.tpsa).abs() < 0.006
            && groups == rdkit.groups;
        differences
            .extend((!agrees).then(|| format!("{}: {counts:?} {tpsa} {groups}", rdkit.name)));
    }
    assert_eq!(differences, [""; 0]);
}

#[test]
fn groups_have_the_names_that_a_chemist_gives_them() {
    for (smiles, names) in [
        ("CCOP(=S)(OCC)Oc1nc(Cl)c(Cl)cc1Cl", "aromatic nitrogen, thiophosphate, aryl chloride (3)"),
        ("CC(=O)Nc1ccc(O)cc1", "amide, phenol, benzene ring"),
        ("CNC(=O)Oc1ccccc1", "carbamate, benzene ring"),
        ("Nc1ccc(cc1)N(=O)=O", "aryl amine, nitro, benzene ring"),
        ("O=C1CCCO1", "lactone"),
        ("CC(=O)OC(C)=O", "anhydride"),
        ("[NH3+]CC([O-])=O", "carboxylic acid, primary amine"),
        ("ClCC(F)(F)F", "trifluoromethyl, alkyl chloride"),
        ("CCCC", "none"),
    ] {
        assert_eq!(facts(&columns(&[("smiles", smiles)]))["functional_groups"], names);
    }
}

#[test]
fn a_smarts_gives_its_atoms_or_says_why_not() {
    let matches = |pattern: &str, smiles: &str| {
        Smarts::parse(pattern).unwrap().matches(&Molecule::parse(smiles).unwrap())
    };
    assert_eq!(matches("cCl", "ClC1=CC=C(Cl)C=C1"), Ok(vec![vec![0, 1], vec![4, 5]]));
    assert_eq!(matches("[OH]", "COC"), Ok(vec![]));
    assert!(matches("*.*.*.*.*.*.*.*", &"C".repeat(60)).is_err());

    for bad in ["", "[C", "C(", "C1C", "é", &"(".repeat(5000)] {
        assert!(Smarts::parse(bad).is_err(), "{bad:.9}");
    }
    assert!(Smarts::parse(&format!("{}C{}", "C(".repeat(330), ")".repeat(330))).is_ok());
}

#[test]
fn stereoisomers_are_equal_only_when_flat() {
    for pair in [["C[C@H](N)C(=O)O", "C[C@@H](N)C(=O)O"], ["F/C=C/F", "F/C=C\\F"]] {
        let [one, other] = pair.map(|smiles| Molecule::parse(smiles).unwrap());
        assert_ne!(one.canonical(), other.canonical());
        assert_eq!(one.canonical_flat(), other.canonical_flat());
    }
}

#[test]
fn a_cxsmiles_and_a_doubled_backslash_are_read_as_rdkit_reads_them() {
    let canonical = |smiles| Molecule::parse(smiles).unwrap().canonical();
    assert_eq!(canonical("C[C@H](N)C(=O)O |&1:1|"), canonical("C[C@H](N)C(=O)O"));
    assert_eq!(canonical(r"C/C=C\\C"), canonical(r"C/C=C\C"));
}

#[test]
fn a_labelled_formula_agrees_with_its_smiles() {
    for (smiles, formula) in
        [("[2H]O[2H]", "D2O"), ("[2H]C(Cl)(Cl)Cl", "CDCl3"), ("[13CH3]O", "[13C]H4O")]
    {
        let molecule = Molecule::parse(smiles).unwrap();
        let formula = Formula::parse(formula).unwrap();
        assert_eq!(formula.without_isotopes(), molecule.formula());
        assert!((formula.weight() - molecule.weight()).abs() < 0.002, "{smiles}");
    }
}

#[test]
fn the_rule_of_five_counts_as_lipinski_did() {
    let methotrexate = "CN(Cc1cnc2nc(N)nc(N)c2n1)c1ccc(cc1)C(=O)N[C@@H](CCC(=O)O)C(=O)O";
    assert_eq!(Molecule::parse(methotrexate).unwrap().rule_of_five_violations(), 2);
}

#[test]
fn a_bad_smiles_says_where() {
    for (smiles, at, cause) in [
        ("", 0, "expected an atom"),
        ("CC()C", 3, "expected an atom"),
        ("C=(C)", 2, "expected an atom"),
        ("CC=", 3, "expected an atom"),
        ("C..C", 2, "expected an atom"),
        ("  CC(C", 4, "unclosed branch"),
        ("CC)C", 2, "no open branch"),
        ("Cc1ccccc", 2, "unclosed ring 1"),
        ("CC[NH", 2, "unclosed bracket"),
        ("CC[Xx]", 3, "unknown element"),
        ("CNa", 2, "brackets"),
        ("CCé", 2, "unexpected"),
        ("C[*]", 1, "wildcard"),
        ("ClCC(C)(C)(C)C", 3, "too many bonds to C"),
        ("CCO(C)C", 2, "too many bonds to O"),
        ("CCc1ccnc1", 2, "[nH]"),
        ("CCcC", 2, "outside a ring"),
        ("CC11", 3, "ring 1"),
        ("C12CC12", 6, "ring 2"),
        (&"C".repeat(600), 500, "500 atoms"),
        (&"C1CC1".repeat(70), 324, "64 rings"),
    ] {
        let error = Molecule::parse(smiles).unwrap_err();
        assert!(error.at == at && error.cause.contains(cause), "{smiles}: {error:?}");
    }
}

#[test]
fn the_deepest_smiles_allowed_fits_a_small_stack() {
    let nested = format!("{}C{}", "C(".repeat(499), ")".repeat(499));
    assert_eq!(Molecule::parse(&nested).unwrap().formula().hill(), "C500H1002");
}

#[test]
fn formulas_are_read_as_chemists_write_them() {
    for (hill, spellings) in [
        ("C2H4O2", "CH3COOH|C₂H₄O₂|C2 H4 O2|C_2H_{4}O_2|CH3-C(=O)OH| CH3CO2H (aq) "),
        ("CuH10O9S", "CuSO4·5H2O|CuSO4.5H2O|CuSO4 * 5 H2O|CuSO₄•5H₂O|CuSO4(H2O)5"),
        ("CaHO4.5S", "CaSO4·0.5H2O|CaSO4.0.5H2O|CaSO4·½H2O|CaSO4·1/2H2O"),
        ("Al2H4O9Si2", "Al2O3.2SiO2.2H2O|Al2Si2O5(OH)4"),
        ("Ca3O5Si", "3CaO·SiO2"),
        ("La0.7MnO3Sr0.3", "La0.7Sr0.3MnO3|(La0.35Sr0.15)2MnO3|La₀.₇Sr₀.₃MnO₃"),
        ("Ba2Cu3O6.5Y", "YBa2Cu3O6.5"),
        ("C6FeN6", "[Fe(CN)6]4-|{Fe(CN)6}^3-"),
        ("O4S", "SO4^2-|SO₄²⁻|SO4 2-|SO42-|O4S-2|SO4^{2-}|SO4(2-)|SO4--"),
        ("H4N", "NH4+|NH₄⁺"),
        ("Fe", "Fe3+|Fe³⁺|Fe+++"),
        ("O2", "O₂-|O₂⁻"),
        ("C80Dy3N", "Dy3N@C80"),
        ("[13C]H4O", "[13C]H3OH"),
        ("CCl3D", "CDCl3|C[2H]Cl3"),
        ("CO", "CO"),
        ("Co", "Co"),
    ] {
        for text in spellings.split('|') {
            assert_eq!(Formula::parse(text).map(|f| f.hill()).as_deref(), Ok(hill), "{text}");
        }
    }
}

#[test]
fn a_bad_formula_says_where() {
    let deep = "(".repeat(100_000);
    for (text, at) in [
        ("", 0),
        ("water", 0),
        ("C₂Xy", 2),
        ("Ca(OH2", 2),
        ("Ca(OH]2", 5),
        ("Ca()", 3),
        ("H2O)", 3),
        ("C02", 1),
        ("H0", 1),
        ("2H2O", 0),
        ("CuSO4·xH2O", 6),
        ("(H99999)99999", 12),
        (&deep, 32),
    ] {
        assert_eq!(Formula::parse(text).unwrap_err().at, at, "{text:.20}");
    }
}

#[test]
fn facts_come_from_the_inputs_alone() {
    let aspirin = facts(&columns(&[("smiles", "CC(=O)Oc1ccccc1C(=O)O"), ("logp", "9")]));
    let expected = columns(&[
        ("formula", "C9H8O4"),
        ("molecular_weight", "180.16"),
        ("atom_counts", "C 9, H 8, O 4"),
        ("hbond_donors", "1"),
        ("hbond_acceptors", "3"),
        ("logp", "1.31"),
        ("stereocentres", "0"),
        ("rule_of_five_violations", "0"),
        ("functional_groups", "carboxylic acid, ester, benzene ring"),
        ("rings", "1"),
        ("aromatic_rings", "1"),
        ("rotatable_bonds", "2"),
        ("tpsa", "63.60"),
        ("scaffold", "c1ccccc1"),
    ]);
    assert_eq!(aspirin, expected);
    assert_eq!(facts(&columns(&[("ec", "4.2.1.1")])), columns(&[("ec_class", "Lyases")]));
    assert_eq!(facts(&columns(&[("name", "urea"), ("smiles", "C(")])), columns(&[]));
}

pub fn lithium_cobalt_oxide() -> BTreeMap<String, String> {
    let cell =
        super::Cell::COLUMNS.into_iter().zip(["2.816", "2.816", "14.054", "90", "90", "120"]);
    columns(&cell.chain([("formula", "LiCoO2"), ("z", "3")]).collect::<Vec<_>>())
}

#[test]
fn density_needs_the_whole_cell_and_z() {
    let mut inputs = lithium_cobalt_oxide();
    assert_eq!(facts(&inputs)["density"], "5.052");
    inputs.remove("z");
    assert_eq!(facts(&inputs)["cell_volume"], "96.52");
    assert!(!facts(&inputs).contains_key("density"));
    inputs.remove("angle_gamma");
    assert!(!facts(&inputs).contains_key("cell_volume"));
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_formula_is_refused_in_place_or_survives_hill_order(
        text in "(C|H|O|Na|Cl|[0-9]|₂|[()·.+^_ -]|H2O){0,12}|\\PC{0,12}"
    ) {
        match Formula::parse(&text) {
            Ok(formula) => {
                let again = Formula::parse(&formula.hill()).unwrap();
                prop_assert!(formula.weight() > 0.0);
                prop_assert_eq!(again.hill(), formula.hill());
            }
            Err(error) => prop_assert!(error.at <= text.chars().count()),
        }
    }

    #[test]
    fn a_bracket_multiplies(body in "((C|H|Fe|Cl)[1-9]?){1,6}", times in 1..20_usize) {
        let bracketed = Formula::parse(&format!("({body}){times}")).unwrap();
        prop_assert_eq!(bracketed, Formula::parse(&body.repeat(times)).unwrap());
    }

    #[test]
    fn a_smiles_is_refused_in_place_or_survives_rewriting(
        text in r"C(C|C|N|O|c1ccccc1|\(C\)|[12=#()./]|\[C@H\]|\[Fe\]|\[O-\]){0,9}|\PC{0,9}"
    ) {
        match Molecule::parse(&text) {
            Ok(molecule) => {
                let again = Molecule::parse(&molecule.canonical()).unwrap();
                prop_assert_eq!(again.formula(), molecule.formula());
            }
            Err(error) => prop_assert!(error.at <= text.chars().count()),
        }
    }
}
