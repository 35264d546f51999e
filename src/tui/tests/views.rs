use super::{Harness, teachable_model};
use crate::mock::{Mock, Response};

#[test]
fn a_built_batch_leads_to_charts_a_heat_map_and_its_replies() {
    let mock = Mock::start(Mock::guess);
    let mut tui = Harness::new(&mock);
    tui.press("space right space f3 n")
        .wait_for("2 marked")
        .type_text("strat")
        .press("enter space enter")
        .type_text("start")
        .press("enter");
    tui.wait_for("4 questions, 8 requests").press("enter").wait_for("Run 1 done").press("enter");
    insta::assert_snapshot!(tui.screen());
    tui.press("tab tab enter").wait_for("── reply").press("esc x");
    assert!(std::fs::read_to_string(tui.name_file("report.html")).unwrap().contains("paclitaxel"));
    tui.press("enter w").wait_for("Grading · r1 · openai:mock");
    assert_eq!(tui.setup().strategy, "zero-shot");
}

#[test]
fn a_batch_can_be_cancelled_resumed_and_its_errors_asked_again() {
    let mock = Mock::start(|request| match request.number {
        0 => Response::text("Hm").stalled(),
        1 => Response::error(400, "refused"),
        _ => Response::text("Answer: A"),
    });
    let mut tui = Harness::zero_shot(&mock);
    tui.press("ctrl+g f3")
        .wait_for("46 of 47")
        .press("x")
        .wait_for("cancelled")
        .press("r")
        .wait_for("Run 1 done");
    assert_eq!(mock.requests().len(), 49);
    tui.press("M").wait_for("9 questions, 9 requests");
}

#[test]
fn a_reference_replays_without_a_model_and_a_fork_keeps_its_parent() {
    let mock = Mock::replying("Answer: 2");
    let mut tui = Harness::new(&mock);
    tui.resize(160, 45);
    tui.press("f4")
        .wait_for("reference, model-written")
        .press("+ + + space")
        .wait_for("Turn 2 of 8 · playing 16×")
        .press("right");
    assert!(mock.requests().is_empty());
    tui.press("e")
        .paste(" Think of the amide.")
        .press("ctrl+r")
        .wait_for("still hold?")
        .press("enter")
        .wait_for("Turn 8 of 8")
        .wait_for("r run live");
    assert!(mock.requests().len() == 6 && mock.requests()[0].says("Think of the amide."));
    tui.press("c").wait_for("from macmillan at turn 3").press("esc x");
    assert!(
        std::fs::read_to_string(tui.name_file("fork.md")).unwrap().contains("Think of the amide.")
    );
}

#[test]
fn a_case_runs_with_and_without_its_knowledge_side_by_side() {
    let mock = Mock::replying("Answer: 2");
    let mut tui = Harness::new(&mock);
    tui.resize(160, 45);
    tui.press("f4 K").wait_for("openai:mock, without knowledge").wait_for("r run live");
    let informed =
        mock.requests().iter().filter(|request| request.says("In a SMILES each letter")).count();
    assert_eq!((informed, mock.requests().len()), (8, 16));
}

#[test]
fn a_follow_up_continues_the_answer_and_can_become_a_case() {
    let mock =
        Mock::scripted([Response::text("Answer: 4"), Response::text("Because of the amide.")]);
    let mut tui = Harness::new(&mock);
    tui.press("ctrl+t")
        .wait_for("score 1.0")
        .press("f")
        .paste("Why?")
        .press("enter")
        .wait_for("Because of the amide.")
        .wait_for("r run live");
    assert!(mock.requests()[1].says("Answer: 4"));
    tui.press("a").paste("donors").press("enter").wait_for("▸ donors");
}

#[test]
fn a_search_ends_in_a_verdict_and_its_best_can_be_adopted() {
    let mock = teachable_model();
    let mut tui = Harness::zero_shot(&mock);
    tui.press("f6 n")
        .type_text("100")
        .press("enter")
        .wait_for("The search found a real gain")
        .press("enter")
        .wait_for("+ Few donors.");
    tui.press("a").wait_for("Prompt · hbond_donors · r2");
}

#[test]
fn sessions_keep_their_own_drafts() {
    let mut tui = Harness::new(&Mock::replying(""));
    tui.press("tab enter")
        .paste("only in default")
        .press("esc S")
        .type_text("new ses")
        .press("enter")
        .paste("taxanes")
        .press("enter");
    assert!(!tui.wait_for("taxanes ·").screen().contains("only in default"));
    tui.press("S").type_text("default").press("enter").wait_for("only in default");
}

#[test]
fn a_spreadsheet_opens_and_runs() {
    let mock = Mock::replying("Answer: -0.3");
    let mut tui = Harness::new(&mock);
    std::fs::write(tui.folder.path().join("lab.csv"), "Name;SMILES;LogP\nour alcohol;CCO;-0,31\n")
        .unwrap();
    tui.press("O").type_text("type a path").press("enter").name_file("lab.csv");
    tui.wait_for("▾ our alcohol")
        .press("/")
        .type_text("logp")
        .press("enter ctrl+t")
        .wait_for("score 1.0");
}

#[test]
fn the_sample_session_opens_without_a_model() {
    let mock = Mock::replying("");
    let mut tui = Harness::new(&mock);
    tui.press("f3 b").wait_for("sample ·").press("enter").wait_for("local:smollm2");
    assert!(mock.requests().is_empty());
}

#[test]
fn a_typed_path_opens_and_a_table_of_new_tasks_gets_a_task_file() {
    let mut tui = Harness::new(&Mock::replying(""));
    let table = tui.folder.path().join("acids.csv");
    std::fs::write(&table, include_str!("../../../data/examples/acids/acids.csv")).unwrap();
    tui.press("O")
        .paste(&table.to_string_lossy())
        .press("enter")
        .wait_for("Set up acids.csv")
        .press("ctrl+s");
    tui.wait_for("Prompt · pka");
    assert!(table.with_extension("toml").exists());
}
