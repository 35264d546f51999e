//! Tables to predict for.

use super::*;
use crate::dataset::{OutputCell, Unmeasured};

/// Reads `new` against the first task that is drafted from `measured`.
fn against(measured: &str, new: &str) -> Result<Unmeasured, String> {
    let folder = tempfile::tempdir().unwrap();
    let [table, other] = ["t.csv", "new.csv"].map(|name| folder.path().join(name));
    std::fs::write(&table, measured).unwrap();
    std::fs::write(&other, new).unwrap();
    let draft = super::draft_of(&table);
    std::fs::write(draft.path, draft.text).unwrap();

    let domain = &Dataset::open(&table).unwrap().domains[0];
    domain.unmeasured(&other, &domain.tasks[0].id).map_err(|error| error.0)
}

#[test]
fn every_row_comes_back_with_its_cells_and_a_question_or_a_note() {
    let new =
        "lot,canonical_smiles,pKa\n007,CCO,1.50\n\n008,C(C,\n007,CCO,1.50\n009,,\n010,CC,1,5\n";
    let file = against("Smiles,pKa\nCC(=O)O,4.76\nOC=O,3.75\n", new).unwrap();
    let own = |text: &str| OutputCell::Own(text.into());

    assert_eq!(file.header, ["lot", "canonical_smiles", "pKa", ""]);
    assert_eq!(file.rows[0].cells, [own("007"), own("CCO"), own("1.50"), OutputCell::Empty]);
    assert_eq!(file.rows.len(), 6);
    for (index, saying) in
        [(1, "empty"), (2, "SMILES cannot be read"), (4, "identifies"), (5, "4 cells")]
    {
        assert_refused(file.rows[index].question.clone(), saying);
    }

    let [first, again] = [0, 3].map(|index| file.rows[index].question.clone().unwrap());
    assert!(first.text == again.text && first.id != again.id);
    assert!(first.rubric.is_value_form() && first.material.value("pka").is_none());
}

#[test]
fn a_condition_is_converted_taken_over_or_missed() {
    let measured = "formula,Temperature (K),pressure (bar),Cp\nMgO,300,1,37\nMgO,600,1,47\n";
    let file = against(measured, "Composition,temperature (°C)\nCaO,25\nSrO,\nBaO,hot\n").unwrap();
    let text = &file.rows[0].question.as_ref().unwrap().text;

    assert!(
        text.starts_with("Formula: CaO\nGiven: temperature 298.15 K; pressure 1 bar\n"),
        "{text}"
    );
    assert_refused(file.rows[1].question.clone(), "the temperature is missing");
    assert_refused(file.rows[2].question.clone(), "\"hot\" is not a number");
    assert_refused(against(measured, "formula\nCaO\n"), "Add a column \"Temperature (K)\"");
    assert_refused(against(measured, "x,y\n1,2\n"), "no column identifies a material");
}

#[test]
fn a_built_in_task_is_asked_for_its_value() {
    let file = tempfile::Builder::new().suffix(".smi").tempfile().unwrap();
    std::fs::write(&file, "CCO ethanol\n").unwrap();
    let (domain, _) = Dataset::built_in().task("solubility").unwrap();
    let rows = domain.unmeasured(file.path(), "solubility").unwrap().rows;

    let text = &rows[0].question.as_ref().unwrap().text;
    assert!(
        text.starts_with("Name: ethanol\nSMILES: CCO\n") && text.ends_with("the value in mg/L.")
    );
}
