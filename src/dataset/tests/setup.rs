//! Proposed roles, drafted task files, later changes and hold-outs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::*;
use crate::chem::Molecule;
use crate::dataset::{Draft, HoldOutBy, Role, Setup};

/// A table in a folder of its own.
struct TableFile {
    _folder: tempfile::TempDir,
    table: PathBuf,
}

impl TableFile {
    fn new(name: &str, content: impl AsRef<[u8]>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let table = folder.path().join(name);
        std::fs::write(&table, content).unwrap();
        Self { _folder: folder, table }
    }

    fn of(name: &str) -> Self {
        Self::new(name, fixture(name))
    }

    fn setup(&self) -> Setup {
        Setup::open(&self.table, 0).unwrap()
    }

    fn asking(&self, header: &str) -> Setup {
        let mut setup = self.setup();
        setup.choose_answer(setup.column_named(header).unwrap());
        setup
    }

    fn save(&self, setup: &Setup) -> Dataset {
        let Draft { path, text } = setup.draft().unwrap();
        std::fs::write(path, text).unwrap();
        Dataset::open(&self.table).unwrap()
    }
}

/// The columns in use, in the order that they are shown in.
fn roles(setup: &Setup) -> String {
    let used = setup.columns().into_iter().filter(|column| column.role != Role::Unused);
    used.map(|column| format!("{}={}", column.header, column.role)).collect::<Vec<_>>().join(" ")
}

fn first_question(setup: &Setup) -> String {
    setup.preview().unwrap().question.text
}

#[test]
fn roles_are_proposed_with_the_answer_first() {
    let cases = [
        (
            "ids_as_tasks.csv",
            "expt=answer CMPD_CHEMBLID=id iupac=identity smiles=identity Model=split",
        ),
        ("polymorphs.csv", "band_gap=answer task_id=identity formula=identity"),
        ("pka_types.csv", "pka_value=answer SMILES=identity pka_type=given T=given"),
        ("design.csv", "SMILES=answer description=identity"),
        ("uniprot_entry.tsv", "Length=answer Entry=id Protein names=identity Organism=identity"),
        (
            "activity_relation.csv",
            "Standard Value=answer Molecule ChEMBL ID=id Smiles=identity Standard Relation=relation \
             Standard Units=unit",
        ),
    ];
    for (name, expected) in cases {
        assert_eq!(roles(&TableFile::of(name).setup()), expected);
    }
}

#[test]
fn a_draft_of_all_columns_asks_no_id_row_number_or_prediction() {
    let cases = [
        ("ids_as_tasks.csv", "expt number"),
        ("header_per_litre.csv", "measured_log_solubility number"),
        (
            "pubchem_headers.csv",
            "molecular_weight number, molecular_formula formula, h_bond_donor_count number, \
             h_bond_acceptor_count number",
        ),
    ];
    for (name, expected) in cases {
        let file = TableFile::of(name);
        let mut setup = file.setup();
        setup.ask_all();
        let dataset = file.save(&setup);
        let tasks = dataset.domains[0].tasks.iter().map(|task| {
            let kind = serde_json::to_value(&task.answer).unwrap()["kind"].clone();
            format!("{} {}", task.id, kind.as_str().unwrap())
        });
        assert_eq!(tasks.collect::<Vec<_>>().join(", "), expected);
    }
}

#[test]
fn a_unit_in_words_becomes_the_unit_of_the_question() {
    assert_eq!(
        first_question(&TableFile::of("header_per_litre.csv").setup()),
        "Name: Phenol\nSMILES: Oc1ccccc1\nWhat is its measured log solubility?\n\
         End with a line \"Answer: \" followed by the value in log mol/L."
    );
}

#[test]
fn an_export_gives_bounds_on_a_log_scale() {
    let file = TableFile::of("activity_relation.csv");
    let dataset = file.save(&file.setup());
    let first = &questions(&dataset)[0];

    assert_eq!(truths(&dataset), ["250", ">10000", "<3", "40"]);
    assert_noted(&dataset, "\"ug.mL-1\" cannot be converted to nM");
    assert_eq!(first.material.name, "CHEMBL9000001");
    assert!(first.task().log && first.text.starts_with("SMILES: Oc1ccccc1\nWhat is its IC50?"));
}

#[test]
fn each_condition_makes_a_question() {
    let file = TableFile::of("conditions.csv");
    let dataset = file.save(&file.setup());
    let text = &questions(&dataset)[1].text;

    assert_eq!(truths(&dataset), ["51.2", "47.4", "37.2", "53.7", "42.2"]);
    assert!(text.contains("Given: temperature 600 K\n") && text.ends_with("in J/mol K."), "{text}");
}

#[test]
fn a_contradicted_unit_must_be_given_and_an_assumed_one_stays_known_as_such() {
    let file = TableFile::of("log_solubility.csv");
    let mut setup = file.setup();
    assert_refused(setup.preview(), "needs its unit");
    setup.set_unit("log mol/L").unwrap();
    assert_refused(setup.set_log(true), "logarithms already");
    assert_eq!(truths(&file.save(&setup)), ["1.49", "0.96", "-0.05", "-2.24", "-3.6"]);

    let file = TableFile::of("kelvin.csv");
    assert_noted(&file.save(&file.setup()), "°C is assumed");
    let mut setup = file.setup();
    assert!(setup.answer().unwrap().is_unit_assumed);
    setup.set_unit("K").unwrap();
    let dataset = file.save(&setup);
    assert_eq!(dataset.notes, [""; 0]);
    assert_eq!(questions(&dataset)[3].rubric.answer_text().unwrap(), "1811 K");
}

#[test]
fn another_unit_converts_a_column_that_states_its_own() {
    let file = TableFile::new("t.csv", "name,bp (K),bp (°F)\nwater,373.15,0\n");
    let mut setup = file.asking("bp (K)");
    assert_refused(setup.set_unit("eV"), "cannot be converted");
    setup.set_unit("°C").unwrap();
    assert_eq!(truths(&file.save(&setup)), ["100"]);
}

#[test]
fn any_column_can_be_the_answer() {
    let file = TableFile::of("sequence_ec.csv");
    let mut setup = file.asking("Sequence");
    assert!(first_question(&setup).contains("EC number: 3.1.1.3\n"));

    setup.choose_answer(setup.column_named("EC number").unwrap());
    let text = first_question(&setup);
    assert!(text.contains("Sequence: MKTAY") && !text.contains("3.1.1.3"), "{text}");
    assert_eq!(truths(&file.save(&setup)), ["3.1.1.3", "3.1.1.3", "2.7.1.1"]);
}

#[test]
fn a_later_change_keeps_the_other_tasks_and_all_hand_edits() {
    let file = TableFile::new("t.csv", "name,pKa,bp (°C),T (K)\na,4.7,118,298\nb,3.8,101,298\n");
    let mine = "# Mine.\ndomain = \"acid\"\n\n[[identity]]\nid = \"name\"\nname = \"Acid\"\n\n\
        [[tasks]]\nid = \"pka\"\nname = \"pKa\"\nquestion = \"Old?\" # ask Kim\n\
        answer = { kind = \"intervals\", step = 1 }\n";
    std::fs::write(file.table.with_extension("toml"), mine).unwrap();
    assert!(!Setup::is_needed(&file.table));

    let mut setup = file.setup();
    assert_eq!(setup.draft().unwrap().text, mine);
    setup.set_question("New?").unwrap();
    setup.choose_answer(setup.column_named("bp").unwrap());

    let text = setup.draft().unwrap().text;
    for part in mine.replace("Old", "New").split("\n\n") {
        assert!(text.contains(part), "{text}");
    }
    assert_eq!(truths(&file.save(&setup)), ["4.7", "118", "3.8", "101"]);
}

#[test]
fn no_choice_of_roles_gives_a_task_file_that_cannot_be_read() {
    let file = TableFile::of("activity_relation.csv");
    let mut setup = file.setup();
    for step in 0..400 {
        let draw = |what| crate::seed::number(step, &[what]) as usize;
        setup.set_role(draw("column") % 8, Role::ALL[draw("role") % Role::ALL.len()]);
        if let Err(error) = setup.draft() {
            assert!(error.0.contains("no column"), "{step}: {error}");
        }
    }
}

fn rings(rows: std::ops::Range<usize>) -> String {
    let row = |n: usize| {
        format!("{}C1{}C1,{n}.5\n", "O".to_owned() + &"C".repeat(n / 20), "C".repeat(1 + n % 20))
    };
    rows.map(row).collect()
}

fn splits(dataset: &Dataset) -> BTreeMap<String, Split> {
    dataset.domains[0].materials.iter().map(|one| (one.name.clone(), one.split)).collect()
}

#[test]
fn a_hold_out_takes_a_fifth_and_adding_rows_moves_none() {
    for by in [HoldOutBy::Scaffold, HoldOutBy::Random] {
        let file = TableFile::new("t.csv", format!("smiles,y\n{}", rings(0..60)));
        let mut setup = file.setup();
        assert!(Setup::is_needed(&file.table));
        assert_eq!(setup.proposed_hold_out(), Some(HoldOutBy::Scaffold));
        setup.set_hold_out(Some(by)).unwrap();

        let before = splits(&file.save(&setup));
        assert_eq!(before.values().filter(|split| **split == Split::Test).count(), 12);
        assert_eq!(before[&setup.preview().unwrap().question.material.name], Split::Dev);
        let scaffolds = |split| -> BTreeSet<String> {
            let own = before.iter().filter(|(_, own)| **own == split);
            own.map(|(smiles, _)| Molecule::parse(smiles).unwrap().scaffold()).collect()
        };
        assert_eq!(
            scaffolds(Split::Dev).is_disjoint(&scaffolds(Split::Test)),
            by == HoldOutBy::Scaffold
        );

        std::fs::write(&file.table, format!("smiles,y\n{}{}", rings(60..90), rings(0..60)))
            .unwrap();
        let mut again = file.setup();
        again.set_hold_out(Some(by)).unwrap();
        let after = splits(&file.save(&again));
        assert!(before.iter().all(|(name, split)| after[name] == *split));
    }
}

#[test]
fn a_substance_is_held_out_under_all_its_conditions_or_none() {
    let file = TableFile::of("conditions.csv");
    let mut setup = file.setup();
    assert_refused(setup.set_hold_out(Some(HoldOutBy::Scaffold)), "needs a column of SMILES");
    setup.set_hold_out(Some(HoldOutBy::Random)).unwrap();

    let splits = splits(&file.save(&setup));
    let held: Vec<_> =
        splits.iter().filter(|(_, split)| **split == Split::Test).map(|(name, _)| name).collect();
    assert_eq!(held, ["CaO (1000 K)", "CaO (300 K)"]);
    assert_eq!(TableFile::of("ids_as_tasks.csv").setup().hold_out_choices(), []);
}

#[test]
fn only_a_table_that_its_built_in_tasks_do_not_suit_needs_a_set_up() {
    let needs_setup = |table: &[u8]| super::open(table).unwrap().needs_setup;
    for domain in ["molecule", "enzyme", "crystal"] {
        let table = std::fs::read(format!("{}/data/{domain}.csv", env!("CARGO_MANIFEST_DIR")));
        assert!(!needs_setup(&table.unwrap()), "{domain}");
    }
    for name in ["kelvin.csv", "polymorphs.csv", "mixed_units.csv", "uniprot_entry.tsv"] {
        assert!(!needs_setup(&super::fixture(name)), "{name}");
    }
    for name in ["header_per_litre.csv", "log_solubility.csv"] {
        assert!(needs_setup(&super::fixture(name)), "{name}");
    }
}

#[test]
fn a_column_of_one_value_is_not_proposed_before_its_equals() {
    let folder = tempfile::tempdir().unwrap();
    let table = folder.path().join("t.csv");
    std::fs::write(&table, "smiles,Class,pIC50\nCCO,1,9.1\nCCN,1,8.8\n").unwrap();

    let mut setup = Setup::open(&table, 0).unwrap();
    assert_eq!(setup.answer().unwrap().question, "What is its pIC50?");
    setup.choose_answer(1);
    assert_eq!(setup.answer().unwrap().question, "Is it in the positive class?");
}
