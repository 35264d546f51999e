//! Errors in real units, and predictions.

use super::verdicts::{open_table, zero_shot};
use crate::mock::Mock;

#[test]
fn a_tuned_prompt_predicts_for_a_table_with_an_interval_from_its_own_errors() {
    let mock = Mock::replying("Answer: 2");
    let mut tui = zero_shot(&mock);
    tui.press("v");
    open_table(&mut tui, 5.0);
    tui.press("ctrl+g").wait_for("Run 1 done").wait_for("MAE 3.00");

    let folder = tui.folder.path().to_owned();
    std::fs::write(folder.join("new.csv"), "id,smiles\n007,c1ccccc1\n").unwrap();
    tui.press("P").wait_for("new.csv").type_text("new").press("enter");
    tui.wait_for("new-predicted.csv").press("enter").wait_for("1 request").press("enter");
    tui.wait_for("predicted 1 of 1 row").press("f3").wait_for("predicts new.csv");
    tui.press("enter").wait_for("Predictions of run 2");

    let written = std::fs::read_to_string(folder.join("new-predicted.csv")).unwrap();
    let row = written.lines().nth(1).unwrap();
    assert!(row.starts_with("007,c1ccccc1,2,") && row.contains(",-1,5,"), "{written}");
}

#[test]
fn a_score_is_never_listed_among_errors() {
    let mock = Mock::replying("Answer: 1.1");
    let mut tui = super::failures::with_molecules(&mock);
    let screen = tui.press("ctrl+r").wait_for("this question").screen();
    assert!(screen.contains("▸ logp            +0.10"), "{screen}");

    let screen = tui.press("right").screen();
    assert!(screen.contains("  m0                   ✓"), "{screen}");
}
