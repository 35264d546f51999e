//! Variants side by side, their race, and what History does with many revisions.

use super::failures::with_molecules;
use super::{Harness, teachable_model};
use crate::mock::{Mock, Response};

const GOOD: &str = "Good. {{ question }}";

/// The truth is 1. It is right where the prompt says "Good", or where the model is called so.
fn pupil() -> Mock {
    Mock::start(|request| {
        let is_good = request.says("Good") || request.body["model"] == "good";
        Response::text(if is_good { "It is **polar**.\nAnswer: 1" } else { "Answer: 3" })
    })
}

/// With the bare question as r1, and a better r2 in the editor.
fn with_two_revisions(mock: &Mock) -> Harness {
    let mut tui = with_molecules(mock);
    tui.replace_prompt(GOOD).press("ctrl+r").wait_for("Grading · r2");
    tui
}

#[test]
fn variants_answer_side_by_side_and_the_loser_of_their_race_stops_early() {
    let mock = pupil();
    let mut tui = with_two_revisions(&mock);
    tui.press("alt+v").wait_for("[x] r2").wait_for("[x] r1");
    tui.type_text("few-shot-cot").press("space enter");
    tui.wait_for("r2 · 1, off by +0.00")
        .wait_for("r1 · 3, off by +2.00")
        .wait_for("few-shot-cot · 3");
    tui.press("right").wait_for("m1, truth 1").wait_for("r1 · 3, off by +2.00");

    tui.press("r").wait_for("3 variants on 36 dev materials").press("y").wait_for("r2 wins.");
    tui.wait_for("MAE 0.00 on 36  wins").wait_for("lost to r2: +2.00");
    for (width, height) in [(80, 24), (160, 45)] {
        tui.resize(width, height).press("home");
        insta::assert_snapshot!(format!("variants_{width}x{height}"), tui.screen());
    }
    assert!(mock.requests().len() <= 36 + 2 * 24 + 6, "{}", mock.requests().len());

    tui.press("down enter").wait_for("Working with r1.").wait_for("Prompt · logp · r1");
}

#[test]
fn a_model_is_a_variant_and_one_variant_is_too_few() {
    let mock = pupil();
    let mut tui = with_molecules(&mock);
    tui.press("V enter").wait_for("two to four variants, not 1").wait_for("[x] draft");
    tui.press("end space enter").type_text("openai:good").press("enter");
    tui.wait_for("draft · 3, off by +2.00").wait_for("openai:good · 1, off by +0.00");

    tui.press("down enter").press("ctrl+r").wait_for("Answer: 1");
    assert_eq!(tui.setup().model(), "openai:good");
}

#[test]
fn a_revision_keeps_its_name_and_star() {
    let mock = pupil();
    let mut tui = with_two_revisions(&mock);
    tui.press("f5 down * n").type_text("bare").press("enter").wait_for("r1 ★ bare");
    tui.press("up n").type_text("bare").press("enter").wait_for("r1 is called \"bare\" already");
    tui.restart().press("f5").wait_for("r1 ★ bare");
    tui.press("down *").wait_for("r1 bare");
}

#[test]
fn the_optimisers_candidates_share_one_line_until_it_is_opened() {
    let mock = teachable_model();
    let mut tui = Harness::zero_shot(&mock);
    let id = tui.setup().prompt_id();
    for number in 1..=5 {
        tui.engine().add_candidate(&id, &format!("{number}. {{{{ question }}}}"));
    }
    tui.engine().star_revision(&id, 3, true).unwrap();

    let screen = tui.press("f5").wait_for("4 optimiser candidates").screen();
    assert!(screen.contains("r3 ★") && screen.contains("r1–r5"), "{screen}");
    let screen = tui.press("down enter").screen();
    assert!(!screen.contains("optimiser candidates") && screen.contains("  r4 "), "{screen}");
}
