//! The `facts` command.

use serde_json::json;

use crate::support::Home;

const ASPIRIN: &str = "CC(=O)Oc1ccccc1C(=O)O";

fn is_braille(c: char) -> bool {
    ('\u{2801}'..='\u{28ff}').contains(&c)
}

#[test]
fn a_smiles_gives_its_properties_as_json() {
    let expected = json!({
        "read_as": "smiles", "smiles": ASPIRIN, "formula": "C9H8O4", "molecular_weight": 180.16,
        "atom_counts": "C 9, H 8, O 4", "hbond_donors": 1, "hbond_acceptors": 3, "logp": 1.31,
        "stereocentres": 0, "rule_of_five_violations": 0, "rings": 1, "aromatic_rings": 1,
        "functional_groups": "carboxylic acid, ester, benzene ring", "rotatable_bonds": 2,
        "tpsa": 63.6, "scaffold": "c1ccccc1",
    });
    assert_eq!(Home::new().run(&["facts", ASPIRIN, "--json"]).ok().json(), expected);
}

#[test]
fn the_picture_is_braille_or_ascii_and_plain_in_a_pipe() {
    let home = Home::new();
    let braille = home.run(&["facts", ASPIRIN]).ok().stdout;
    assert!(braille.contains("180.16 g/mol") && braille.contains(is_braille), "{braille}");
    assert!(!braille.contains('\u{1b}'));
    let ascii = home.run(&["facts", "NaCl", "--cell", "5.64,5.64,5.64", "--ascii"]).ok().stdout;
    assert!(ascii.is_ascii() && ascii.contains("a = 5.64 A"), "{ascii}");
}

#[test]
fn a_cell_and_z_give_the_density() {
    let home = Home::new();
    let cell = "2.816,2.816,14.054,90,90,120";
    let facts = home.run(&["facts", "LiCoO2", "--cell", cell, "--z", "3", "--json"]).ok().json();
    assert_eq!([&facts["cell_volume"], &facts["density"]], [96.52, 5.052]);
    assert_eq!(facts["oxidation_states"], "Li +1, Co +3, O -2");
    assert_eq!(facts["electronegativities"], "Li 0.98, Co 1.88, O 3.44");
    home.run(&["facts", "H2O", "--cell", "1,2"]).fails(2, "three or six numbers");
    home.run(&["facts", "H2O", "--cell", "1,1,1,10,20,90"]).fails(2, "no cell has");
    home.run(&["facts", "H2O", "--z", "4"]).fails(2, "--z needs a cell");
}

#[test]
fn a_text_that_reads_both_ways_says_so() {
    let home = Home::new();
    let methanol = home.run(&["facts", "CO", "--json"]).ok();
    assert_eq!(methanol.json()["formula"], "CH4O");
    assert!(methanol.stderr.contains("--as formula"), "{methanol:?}");
    let monoxide = home.run(&["facts", "CO", "--as", "formula", "--json"]).ok();
    assert_eq!(monoxide.json()["molecular_weight"], 28.01);
    assert_eq!(monoxide.stderr, "");
    assert_eq!(home.run(&["facts", "Co", "--json"]).ok().json()["molecular_weight"], 58.93);
}

#[test]
fn a_bad_smiles_gets_a_caret() {
    let home = Home::new();
    let caret = "unclosed ring 1 at character 3\n  CC1CCCC\n    ^\n";
    home.run(&["facts", "CC1CCCC"]).fails(2, caret);
    home.run(&["facts", "Ca(OH]2"]).fails(2, "  Ca(OH]2\n       ^\n");
}

#[test]
fn a_material_is_found_by_name() {
    let home = Home::new();
    let facts = home.run(&["facts", "Paclitaxel", "--json"]).ok().json();
    assert_eq!([&facts["read_as"], &facts["formula"]], ["material", "C47H51NO14"]);
    home.run(&["facts", "paclitaxl"]).fails(2, "Did you mean \"paclitaxel\"?");
}

#[test]
fn pictures_are_saved() {
    let home = Home::new();
    // Benzene has no letters, so its PNG needs no font.
    home.run(&["facts", "c1ccccc1", "--svg", "ring.svg", "--png", "ring.png"]).ok();
    let svg = std::fs::read_to_string(home.path("ring.svg")).unwrap();
    assert_eq!(svg.matches("<path").count(), 9);
    assert!(std::fs::read(home.path("ring.png")).unwrap().starts_with(b"\x89PNG"));
    home.run(&["facts", "H2O", "--svg", "water.svg"]).fails(2, "no picture");
    home.run(&["facts", "O=O", "--svg", "no/such.svg"]).fails(1, "cannot write no/such.svg");
}
