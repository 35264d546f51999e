//! Structures on the whole screen, and the Cases view with its dialogs.

use super::Harness;
use crate::mock::{Mock, Response};

const CINNAMAL_PRODUCT: &str = "O=CCC(c1ccccc1)c1cn(C)c2ccccc12";

fn has_braille(screen: &str) -> bool {
    screen.contains(|c| ('⠁'..='⣿').contains(&c))
}

#[track_caller]
fn snapshot(tui: &mut Harness, name: &str) {
    for (width, height) in [(160, 45), (80, 24)] {
        let screen = tui.resize(width, height).screen();
        insta::assert_snapshot!(format!("{name}_{width}x{height}"), screen);
    }
}

/// The Cases view at a turn of the first case, once its structures are laid out.
fn at_turn(mock: &Mock, turn: usize) -> Harness {
    let mut tui = Harness::new(mock);
    tui.resize(160, 60).press("f4");
    for _ in 1..turn {
        tui.press("right");
    }
    tui.until("the turn's structures", has_braille);
    tui
}

#[test]
fn a_molecule_too_large_for_its_pane_is_described_and_one_key_draws_it() {
    let mut tui = Harness::new(&Mock::replying(""));
    let small = tui.wait_for("p or Alt+P draws it").screen();
    assert!(small.contains("11 stereocentres") && small.contains("ester (4)"), "{small}");
    assert!(!has_braille(&small), "{small}");

    snapshot(tui.press("p"), "picture");
    tui.press("p").wait_for("Grading");
    // In the editor the letter is text.
    assert!(has_braille(&tui.press("e alt+p").screen()));
}

#[test]
fn a_smiles_answer_stands_beside_the_truth() {
    let mock = Mock::replying("Answer: CCBr");
    let mut tui = Harness::zero_shot(&mock);
    let table = tui.folder.path().join("reactions.csv");
    std::fs::write(&table, "reactant,product\nCCO.Cl,CCCl\nCCCO.Cl,CCCCl\nCC(C)O.Br,CC(C)Br\n")
        .unwrap();
    tui.press("O").paste(&table.to_string_lossy()).press("enter").wait_for("product");
    tui.press("ctrl+r").wait_for("answer and truth").press("alt+p");

    let screen = tui.screen();
    assert!(
        ["1 of 2", "answer", "truth", "Br", "Cl"].iter().all(|one| screen.contains(one)),
        "{screen}"
    );
    assert!(tui.press("right").screen().contains('+'));
}

#[test]
fn a_fork_to_another_question_is_graded_against_what_the_user_says() {
    let mock = Mock::start(|_| Response::text(&format!("Answer: {CINNAMAL_PRODUCT}")));
    let mut tui = at_turn(&mock, 6);
    snapshot(tui.press("e").paste(" Take cinnamaldehyde instead."), "fork");
    snapshot(tui.press("ctrl+r"), "fork_checkpoints");

    tui.press("ctrl+u").paste("C1CC").press("enter").wait_for("is no SMILES");
    assert!(mock.requests().is_empty());
    tui.press("ctrl+u").paste(CINNAMAL_PRODUCT).press("tab ctrl+u enter");
    tui.wait_for("Turn 8 of 8").wait_for("r run live");

    let screen = tui.resize(160, 60).press("left left").screen();
    assert!(screen.contains("product: score 1.0, the same structure"), "{screen}");
    assert!(screen.contains("to another question") && !screen.contains("7 product"), "{screen}");
    snapshot(tui.wait_for("the answer beside the truth").press("c"), "branches");
}

#[test]
fn a_kept_truth_is_drawn_beside_the_answer() {
    let mock = Mock::start(|_| Response::text(&format!("Answer: {CINNAMAL_PRODUCT}")));
    let mut tui = at_turn(&mock, 6);
    tui.press("e ctrl+r").wait_for("Turn 8 of 8").wait_for("r run live");
    tui.press("left left").wait_for("the answer beside the truth");
    snapshot(tui.press("p"), "answer_and_truth");
}

#[test]
fn a_reaction_and_the_other_dialogs_of_the_cases_view() {
    let mut tui = at_turn(&Mock::replying(""), 8);
    snapshot(&mut tui, "enantiomer");
    for (key, name) in [
        ("p", "reaction"),
        ("f", "follow_up"),
        ("b", "beside"),
        ("a", "save_case"),
        ("x", "export_case"),
        ("o", "open_case"),
    ] {
        snapshot(tui.press(key), name);
        tui.press("esc");
    }

    tui.press("a").paste("mine").press("enter").resize(160, 60).until("its picture", has_braille);
    snapshot(tui.press("delete"), "delete_case");
}
