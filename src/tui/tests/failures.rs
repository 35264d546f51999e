//! Where a prompt fails, and which line helps.

use super::Harness;
use crate::mock::{Mock, Response};

/// Opens 36 molecules with a logP of 1, of which six are aryl chlorides.
pub fn with_molecules(mock: &Mock) -> Harness {
    let ends = ["c1ccccc1Cl", "c1ccccc1", "Cl", "O", "C(=O)O", "c1ccccc1O"];
    let row = |at: usize| format!("m{at},{}{},1,dev\n", "C".repeat(1 + at / 6), ends[at % 6]);
    let rows: String = (0..36).map(row).collect();

    let mut tui = Harness::new(mock);
    let table = tui.folder.path().join("mine.csv");
    std::fs::write(&table, format!("name,smiles,logp,split\n{rows}")).unwrap();
    let source = crate::engine::Source::open(Some(&table)).unwrap();
    let mut opened = tui.engine().with_source(tui.setup(), source).unwrap();
    opened.task = "logp".into();
    opened.strategy = "zero-shot".into();

    tui.change(|setup| *setup = opened);
    tui.choose(|choices| choices.form = Some(crate::dataset::Form::Value));
    tui
}

#[test]
fn grading_names_the_weak_spot_and_a_key_steps_through_it() {
    let mock = Mock::start(|request| {
        Response::text(if request.says("c1ccccc1Cl") { "Answer: 3" } else { "Answer: 1.1" })
    });
    let mut tui = with_molecules(&mock);
    tui.resize(160, 45).press("ctrl+g").wait_for("Run 1 done");
    tui.wait_for("weak spot  aryl chlorides, n 6, too high by 2.00");
    tui.press("W W").wait_for("of 6 in aryl chlorides");
    assert!(tui.setup().question().unwrap().text.contains("c1ccccc1Cl"));

    tui.press("f3 enter tab tab").wait_for("▸ aryl chlorides  6  too high by 2.00");
    tui.press("down enter").wait_for("Answer: 3");
}

#[test]
fn the_margin_marks_each_part_until_its_line_or_the_conditions_change() {
    let mock = Mock::start(|request| {
        let error = 2 * usize::from(!request.says("Good")) + usize::from(request.says("Bad"));
        Response::text(&format!("Answer: {}", 1 + error))
    });
    let mut tui = with_molecules(&mock);
    tui.press("tab ctrl+home").paste("--- knowledge\nGood.\nBad.\nIdle.\n--- user\n");
    tui.press("ctrl+g").wait_for("Run 1 done").press("f12").wait_for("3 parts on 36 dev");
    assert_eq!(mock.requests().len(), 36);

    tui.press("y").wait_for("helps 1, hurts 1, undecided 1. Alt+X drops").press("ctrl+home");
    tui.wait_for("▲2.00 Good.").wait_for("▼1.00 Bad.").wait_for("·     Idle.");
    tui.wait_for("r2 on all 36  MAE 1.00");

    tui.press("alt+x").wait_for("r3 lacks the parts that hurt");
    assert!(!tui.wait_for("▲2.00 Good.").screen().contains("Bad."));
    tui.press("ctrl+g").wait_for("vs r2  -1.00");

    tui.press("ctrl+home down end").type_text("!").wait_for("△ Good.!");
    tui.press("backspace").wait_for("▲2.00 Good.");
    tui.choose(|choices| choices.clarify = true).wait_for("△ Good.");
}

#[test]
fn escape_stops_an_ablation_and_no_part_is_marked() {
    let mock = Mock::start(|_| Response::text("Hm").stalled());
    let mut tui = with_molecules(&mock);
    tui.replace_prompt("--- knowledge\nGood.\nBad.\n--- user\n{{ question }}");
    tui.press("f12").wait_for("2 parts on 36 dev").press("y").wait_for("Esc cancel");

    let screen = tui.press("esc").wait_for("Stopped. F12 goes on from here.").screen();
    assert!(screen.contains("┃ Good.") && !screen.contains("Esc cancel"), "{screen}");
    tui.press("f12").wait_for("2 parts on 36 dev");
}

#[test]
fn the_parity_page_says_why_it_has_no_point() {
    let mock = Mock::replying("It depends.");
    let mut tui = with_molecules(&mock);
    tui.press("ctrl+g").wait_for("Run 1 done").press("f3 enter");
    tui.wait_for("no point to plot among 36 replies; 36 had no readable value.");
}
