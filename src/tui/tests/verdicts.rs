//! What the workbench counts, and that it loses no text.

use serde_json::json;

use super::Harness;
use crate::mock::{Mock, Response};

pub fn zero_shot(mock: &Mock) -> Harness {
    let mut tui = Harness::zero_shot(mock);
    tui.resize(160, 45);
    tui
}

/// Opens a table of twelve alcohols that all have this logP.
pub fn open_table(tui: &mut Harness, logp: f64) {
    let rows: String = (1..=12).map(|n| format!("ol{n},{}O,{logp}\n", "C".repeat(n))).collect();
    let table = tui.folder.path().join("mine.csv");
    std::fs::write(&table, format!("name,smiles,logp\n{rows}")).unwrap();

    let source = crate::engine::Source::open(Some(&table)).unwrap();
    let mut opened = tui.engine().with_source(tui.setup(), source).unwrap();
    opened.task = "logp".into();
    tui.change(|setup| *setup = opened);
}

#[test]
fn a_changed_temperature_gets_no_verdict_until_the_older_prompt_is_run_under_it() {
    let mock = Mock::start(|request| {
        Response::text(if request.body["temperature"] == json!(1.0) {
            "Answer: A"
        } else {
            "Answer: E"
        })
    });
    let mut tui = zero_shot(&mock);
    tui.press("ctrl+g").wait_for("Run 1 done").press(",").type_text("1").press("enter");
    tui.wait_for("r1 has no score now: temperature default → 1");

    tui.press("tab ctrl+end").type_text(" x").press("ctrl+g").wait_for("Run 2 done");
    tui.wait_for("vs r1  no verdict: temperature default → 1").wait_for("again runs r1");
    tui.press("ctrl+g").wait_for("Run 3 done").wait_for("vs r1  nothing changed; could be noise");
}

#[test]
fn only_the_open_data_with_todays_truths_counts() {
    let mock = Mock::replying("Answer: 2");
    let mut tui = zero_shot(&mock);
    tui.press("/").type_text("logp").press("enter v ctrl+g").wait_for("Run 1 done");

    open_table(&mut tui, 5.0);
    tui.press("ctrl+g").wait_for("Run 2 done").wait_for("r1 on all 12  MAE 3.00");

    open_table(&mut tui, 2.0);
    tui.press("tab ctrl+end").type_text(" x").press("ctrl+g").wait_for("Run 3 done");
    tui.wait_for("vs r1  no verdict: 12 questions changed in the data");
}

#[test]
fn reruns_of_misses_and_single_questions_leave_a_revisions_score_as_it_is() {
    let mock = Mock::start(|request| {
        Response::text(if request.number < 47 { "Answer: E" } else { "Answer: A" })
    });
    let mut tui = zero_shot(&mock);
    let score = |screen: String| {
        let (_, rest) = screen.split_once("r1 on all 47").unwrap();
        rest.split_whitespace().next().unwrap().to_owned()
    };
    let before =
        score(tui.press("ctrl+g").wait_for("Run 1 done").wait_for("r1 on all 47").screen());

    tui.press("f3 M").wait_for("no revision's score").press("enter").wait_for("Run 2 done");
    tui.press("f2 right ctrl+n").wait_for("score 1.0");
    assert_eq!(score(tui.press("f5 f2").screen()), before);
}

#[test]
fn a_score_shows_its_errors() {
    let mock = Mock::start(|request| match request.number {
        ..25 => Response::error(400, "no"),
        _ => Response::text("Answer: A"),
    });
    let mut tui = zero_shot(&mock);
    tui.press("ctrl+g")
        .wait_for("Run 1 has")
        .press("ctrl+l")
        .wait_for("r1 on 22 of 47")
        .wait_for("25 errors");
    tui.press("f5").wait_for("on 22, 25 errors").press("f3").wait_for(", 25 errors");
}

#[test]
fn a_text_that_another_writer_saved_is_kept() {
    let mut tui = zero_shot(&Mock::replying(""));
    let database = tui.folder.path().join("db");
    let other = crate::engine::Engine::open(&database, Default::default()).unwrap();
    other.replace_draft(&tui.setup().prompt_id(), "Theirs. {{ question }}").unwrap();

    tui.press("tab").type_text("Mine.").wait_for("That text is kept as r1");
    tui.press("f5").wait_for("Theirs.").press("f2").wait_for("Mine.");
}

#[test]
fn a_remembered_strategy_that_the_task_lacks_is_not_fatal() {
    let mut tui = Harness::new(&Mock::replying(""));
    tui.change(|setup| setup.strategy = "mine".into()).restart();
    tui.wait_for("since hbond_donors has no mine prompt");
}

#[test]
fn a_session_that_was_deleted_elsewhere_is_named_plainly() {
    let mut tui = zero_shot(&Mock::replying("Answer: 4"));
    tui.engine().delete_session(&tui.setup().workspace.session).unwrap();
    tui.press("ctrl+r").wait_for("has deleted this session");
}

#[cfg(feature = "local")]
#[test]
fn a_helper_model_is_not_downloaded_unasked() {
    let mock = Mock::replying("Answer: 8");
    let mut tui = zero_shot(&mock);
    tui.choose(|choices| choices.reflector = Some("local:nobody/nothing".into()));
    tui.press("ctrl+r")
        .wait_for("score 0.0")
        .press("f10")
        .wait_for("Download local:nobody/nothing");

    tui.press("esc").choose(|choices| choices.judge = Some("local:nobody/nothing".into()));
    for keys in ["ctrl+n", "ctrl+g"] {
        tui.press(keys).wait_for("ownload").press("esc");
    }
    assert_eq!(mock.requests().len(), 1);
}

#[test]
fn a_second_turn_shows_below_the_first() {
    let mock = Mock::scripted([
        Response::finishing("Let me count the", "length"),
        Response::text("Answer: 4"),
    ]);
    let mut tui = zero_shot(&mock);
    tui.choose(|choices| choices.clarify = true).press("ctrl+r").wait_for("score 1.0");
    tui.restart().wait_for("Let me count the").wait_for("» Now give only").wait_for("Answer: 4");
}
