//! How replies and prompts read on a small screen.

use super::Harness;
use crate::mock::{Mock, Response};

const REPLY: &str = r"**Three** OH in $\mathrm{C_{47}H_{51}}$, so \boxed{4}";

#[test]
fn a_reply_is_formatted_as_it_streams_and_raw_on_request() {
    let mock = Mock::start(|_| Response::text(REPLY).stalled());
    let mut tui = Harness::zero_shot(&mock);
    tui.press("ctrl+r").wait_for("Three OH in C₄₇H₅₁, so 4▌");
    tui.press("R").wait_for(r"**Three** OH in $\mathrm{C_{47}H_{51}}$").wait_for("raw ·");
    tui.press("R").wait_for("C₄₇H₅₁");
}

#[test]
fn the_raw_text_is_copied_from_the_workbench_and_from_results() {
    let mock = Mock::replying(REPLY);
    let mut tui = Harness::zero_shot(&mock);
    tui.press("ctrl+r").wait_for("score 1.0").press("y");
    assert_eq!(tui.copied(), [REPLY]);

    tui.press("ctrl+g").wait_for("Run 2 done").press("f3 enter tab tab enter end");
    tui.wait_for("Three OH in C₄₇H₅₁").press("R").wait_for("**Three**").press("y");
    assert_eq!(tui.copied(), [REPLY, REPLY]);
}

#[test]
fn experts_are_tabs_until_columns_are_wide_enough() {
    let mock = Mock::start(|request| match request.question().contains("NMR") {
        true => Response::text("Two exchange.\nAnswer: 2"),
        false => Response::text("Three OH and one NH.\nAnswer: 4"),
    });
    let mut tui = Harness::new(&mock);
    let screen = tui.press("ctrl+r").wait_for("(2 of 3)").screen();
    assert!(screen.contains("▸medicinal chemist: C ─ 2: C ─ 3: B"), "{screen}");
    assert!(!screen.contains("Two exchange."));

    tui.press("tab tab right right").wait_for("▸NMR spectroscopist: B").wait_for("Two exchange.");
    let screen = tui.resize(160, 45).screen();
    assert!(screen.contains("Two exchange.") && screen.contains("Three OH"), "{screen}");
}

#[test]
fn the_pane_in_focus_gets_the_room() {
    let steps: String = (1..=30).map(|n| format!("step {n}\n")).collect();
    let mock = Mock::replying(&format!("{steps}Answer: 4"));
    let mut tui = Harness::zero_shot(&mock);
    let steps_shown = |tui: &mut Harness| tui.screen().matches("step ").count();

    tui.press("tab ctrl+r").wait_for("this question");
    assert_eq!(steps_shown(&mut tui), 3);
    assert_eq!(steps_shown(tui.press("tab")), 10);
}

#[test]
fn the_editor_says_where_it_breaks_a_smiles() {
    let mut tui = Harness::zero_shot(&Mock::replying(""));
    let smiles = "CC(=O)Oc1ccccc1C(=O)O";
    let screen =
        tui.replace_prompt(&format!("A long line that ends in aspirin: {smiles}")).screen();
    assert!(
        screen.contains("aspirin: CC(=O)↩") && screen.contains("┃ Oc1ccccc1C(=O)O "),
        "{screen}"
    );
    assert_eq!(screen.lines().filter(|row| row.contains('↩') && row.ends_with('┃')).count(), 1);
}

#[test]
fn the_parity_page_says_why_it_is_empty() {
    let mock = Mock::replying("Hard to say.");
    let mut tui = Harness::zero_shot(&mock);
    tui.press("ctrl+g").wait_for("Run 1 done").press("f3 enter tab tab tab tab");
    tui.wait_for("None of these tasks was asked for its value");

    tui.press("f2 v ctrl+g").wait_for("Run 2 done").press("f3 enter");
    tui.wait_for("no point to plot among 47 replies; 47 had no readable value.");
}
