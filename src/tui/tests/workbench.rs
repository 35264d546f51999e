use super::Harness;
use super::harness::EDITED_OUTSIDE;
use crate::engine::Opening;
use crate::llm::Config;
use crate::mock::{Mock, Response};
use crate::tui::context::Message;

#[test]
fn a_run_shows_the_experts_the_vote_and_the_grade() {
    let mock = Mock::start(|request| match request.question().contains("NMR") {
        true => Response::text("<think>D2O</think>Two exchange.\nAnswer: 2"),
        false => Response::text("Three OH and one NH.\nAnswer: 4"),
    });
    let mut tui = Harness::new(&mock);
    tui.press("ctrl+r")
        .wait_for("this question  r1 1.0")
        .press("ctrl+r")
        .wait_for("cached")
        .wait_for("(2 of 3)")
        .wait_for("draws it");
    tui.until("the analogues", |screen| !screen.contains("searching"));
    insta::assert_snapshot!(tui.screen());
    assert_eq!(mock.requests().len(), 3);
    tui.press("ctrl+n").until("a fresh sample", |screen| {
        mock.requests().len() == 6 && screen.contains("(2 of 3)")
    });
    assert!(!tui.screen().contains("cached"));
}

#[test]
fn asking_for_the_answer_alone_leaves_out_the_options() {
    let mock = Mock::replying("Answer: 4");
    let mut tui = Harness::new(&mock);
    tui.press("D ctrl+r").wait_for("this question");
    tui.press("D ctrl+r").until("the experts' requests", |_| mock.requests().len() == 4);

    let has_options: Vec<bool> = mock.requests().iter().map(|sent| sent.says("E) ")).collect();
    assert_eq!(has_options, [false, true, true, true]);
}

#[test]
fn the_filter_finds_materials_tasks_and_both() {
    let mut tui = Harness::new(&Mock::replying(""));
    let found = [
        ("licoo2", "LiCoO2", "space_group"),
        ("pacl don", "paclitaxel", "hbond_donors"),
        ("logp", "paclitaxel", "logp"),
        ("C9H8O4", "aspirin", "logp"),
        ("si band gap", "Si", "band_gap"),
    ];
    for (typed, material, task) in found {
        tui.press("/").type_text(typed).press("enter");
        assert_eq!((&*tui.setup().material, &*tui.setup().task), (material, task), "{typed}");
    }
}

#[test]
fn keys_typed_ahead_of_the_filter_act_on_the_matches_of_the_whole_text() {
    let mut tui = Harness::new(&Mock::replying(""));
    let screen = tui.press("/").type_text("acid logp").wait_for("    logp ").press("down").screen();
    tui.press("esc").send(Message::Burst("/acid logp".into())).press("down enter");
    assert!(screen.contains(&format!("▸ {} ", tui.setup().material)), "{screen}");
    assert_eq!(tui.setup().task, "logp");
}

#[test]
fn errors_and_leaks_show_as_they_are_typed() {
    let mock = Mock::replying("Answer: 4");
    let mut tui = Harness::new(&mock);
    tui.press("tab enter")
        .type_text("{{ smile }}")
        .wait_for("✗ line 8: unknown variable \"smile\"");
    tui.press("ctrl+r")
        .wait_for("✗ the prompt, line 8")
        .press("ctrl+u")
        .paste("Paclitaxel has 4 donors.")
        .wait_for("! leak on line 8");
    assert!(mock.requests().is_empty());
    tui.press("ctrl+r").wait_for("Grading · r2 · leaky");
}

#[test]
fn run_on_all_says_whether_the_gain_is_real_and_leads_to_the_losses() {
    let mock = Mock::start(|request| {
        Response::text(if request.says("Most have few.") { "Answer: A" } else { "Answer: D" })
    });
    let mut tui = Harness::new(&mock);
    tui.press("tab enter")
        .paste("Most have few.")
        .press("ctrl+g")
        .wait_for("Ctrl+G again runs r1 to compare");
    tui.press("ctrl+g")
        .wait_for("Run 2 done")
        .wait_for("vs r1  +0.83 [+0.65, +0.99] better")
        .wait_for("r2 on all 47  0.86 (neighbours 0.74,");
    tui.press("f8").wait_for("1 of 3 that got worse").wait_for("score 0.0").wait_for("┏ Prompt");
    tui.press("f5")
        .wait_for("+ Most have few.")
        .press("down enter")
        .wait_for("Prompt · hbond_donors · r1");
}

#[test]
fn the_draft_and_the_place_are_there_on_return() {
    let mock = Mock::replying("Answer: 1.2");
    let mut tui = Harness::new(&mock);
    tui.press("/")
        .type_text("aspirin logp")
        .press("enter tab enter")
        .paste("水 is wide")
        .press("ctrl+r")
        .wait_for("score 1.0");
    tui.paste(" and unrun")
        .restart()
        .wait_for("水 is wide and unrun")
        .wait_for("logp · edited")
        .wait_for("score 1.0");
}

#[test]
fn a_cancelled_or_failed_run_says_so_and_grades_nothing() {
    let mock = Mock::scripted([
        Response::text("Counting the hydroxyls").stalled(),
        Response::error(401, "bad key"),
    ]);
    let mut tui = Harness::new(&mock);
    tui.press("ctrl+t")
        .wait_for("hydroxyls▌")
        .press("esc")
        .wait_for("cancelled")
        .press("ctrl+t")
        .wait_for("bad key");
    assert!(!tui.screen().contains("score"));
}

#[test]
fn an_override_stands_beside_the_rule() {
    let mock = Mock::replying("Answer: 8");
    let mut tui = Harness::new(&mock);
    tui.press("ctrl+t")
        .wait_for("score 0.0")
        .press("o")
        .type_text("0.6")
        .press("tab")
        .type_text("close enough")
        .press("enter");
    tui.wait_for("yours 0.6 close enough").wait_for("rule 0.0");
}

#[test]
fn a_pasted_smiles_is_graded_at_once_and_a_bad_one_is_pointed_at() {
    let mock = Mock::replying("Answer: 2");
    let mut tui = Harness::new(&mock);
    tui.paste("OCC(O")
        .press("enter")
        .wait_for("cannot read the SMILES")
        .type_text(")C")
        .press("enter ctrl+t")
        .wait_for("score 1.0");
    tui.press("n")
        .paste("How many oxygens?")
        .press("enter ctrl+t")
        .wait_for("no truth")
        .press("t")
        .type_text("2")
        .press("enter");
    tui.wait_for("grades it against the new truth").press("ctrl+t").wait_for("score 1.0");
    tui.restart().wait_for("OCC(O)C C3H8O2").wait_for("▸ How many oxygens?");
}

#[test]
fn a_suggestion_is_a_diff_that_changes_nothing_until_accepted() {
    let mock = Mock::start(|request| {
        Response::text(if request.says("<text>") {
            "<text>Count NH too.</text>"
        } else {
            "Answer: 2"
        })
    });
    let mut tui = Harness::new(&mock);
    tui.press("ctrl+t").wait_for("score 0.4").press("f10").wait_for("+ Count NH too.").press("r");
    assert!(
        mock.requests()[1].says("2 is B, next to the right option")
            && !tui.screen().contains("Count NH too.")
    );
    tui.press("f10")
        .wait_for("+ Count NH too.")
        .press("e")
        .wait_for("hbond_donors · edited")
        .wait_for("┃ Count NH too.");
}

#[test]
fn the_preview_is_what_is_sent_and_the_export_is_the_draft() {
    let mock = Mock::replying("Answer: 4");
    let mut tui = Harness::new(&mock);
    tui.press("ctrl+o")
        .wait_for("Preview · 3 requests")
        .press("esc ctrl+t")
        .wait_for("score 1.0")
        .press("tab ctrl+s");
    let path = tui.name_file("sent.json");
    let exported: serde_json::Value =
        serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert_eq!(exported["requests"][0]["messages"], mock.requests()[0].body["messages"]);
    tui.press("ctrl+s").name_file("sent.json");
    tui.wait_for("Replace it?");
}

#[test]
fn the_first_run_on_an_embedded_model_asks_before_it_downloads() {
    let mut tui = Harness::new(&Mock::replying(""));
    tui.choose(|choices| choices.models = vec!["local:nobody/nothing".into()]);
    tui.press("ctrl+r").wait_for("Choose a model").wait_for("Connect to a server");
}

#[test]
fn one_undo_takes_back_the_outside_editor_a_reset_or_a_restore() {
    let replacements: [fn(&mut Harness); 3] = [
        |tui| _ = tui.press("f9").wait_for(EDITED_OUTSIDE),
        |tui| _ = tui.press("ctrl+p").paste("original prompt").press("enter"),
        |tui| _ = tui.press("f5 down enter"),
    ];
    for replace in replacements {
        let mock = Mock::replying("Answer: 4");
        let mut tui = Harness::new(&mock);
        tui.press("tab enter").paste("My own rule.").press("ctrl+t").wait_for("score 1.0");

        replace(&mut tui);
        assert!(!tui.screen().contains("My own rule."));
        assert!(tui.press("ctrl+z").screen().contains("My own rule."));
        assert!(!tui.press("ctrl+y").screen().contains("My own rule."));
        assert!(tui.press("ctrl+z").restart().screen().contains("My own rule."));
    }
}

#[test]
fn keys_that_arrive_together_are_text_in_the_editor_and_commands_elsewhere() {
    let mut tui = Harness::new(&Mock::replying(""));
    tui.send(Message::Burst("/logp\r\t".into()));
    assert_eq!(tui.setup().task, "logp");

    let screen = tui.send(Message::Burst("\ra\tS\rb".into())).screen();
    assert!(screen.contains("┃ a    S") && screen.contains("┏ Prompt"), "{screen}");
}

#[test]
fn a_bound_alt_key_acts_and_an_unbound_one_is_escape_and_that_key() {
    let mock = Mock::start(|_| Response::text("Hm").stalled());
    let keys = [("history".to_owned(), vec!["alt+h".to_owned()])].into();
    let mut tui = Harness::with_config(&mock, Config { keys, ..Config::default() });

    tui.press("ctrl+g alt+h").wait_for("History · hbond_donors");
    assert!(!tui.is_stopping_batches());

    tui.press("f2 alt+2").wait_for("Run 1 cancelled").wait_for("┏ Runs");
}

#[test]
fn a_named_material_of_the_other_split_is_not_passed_over_in_silence() {
    let mut tui = Harness::new(&Mock::replying(""));
    let material = Some("paclitaxel".into());
    tui.restart_with(Opening { material, test_split: true, ..Opening::default() });
    tui.wait_for("since paclitaxel is not in the test split.");
}
