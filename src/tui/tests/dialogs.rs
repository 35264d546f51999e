//! Every dialog at the smallest usual size, and at a large one.

use regex::Regex;
use serde_json::json;

use super::failures::with_molecules;
use super::tables::{like_esol, open};
use super::{Harness, teachable_model};
use crate::llm::Config;
use crate::mock::{Mock, Response};
use crate::tui::context::{Message, to_cx};
use crate::tui::data::tell_notes;

/// The box with this title, and the footer. The view behind it has snapshots of its own.
fn cropped(screen: &str, title: &str) -> String {
    let corner = format!("┏ {title}");
    let mut rows = screen.lines().skip_while(|row| !row.contains(&corner)).peekable();
    let (before, top) = rows.peek().unwrap().split_once(&corner).unwrap();
    let left = before.chars().count();
    let width = corner.chars().count() + top.chars().take_while(|c| *c != '┓').count() + 1;

    let mut shown: Vec<String> = Vec::new();
    for row in rows {
        shown.push(row.chars().skip(left).take(width).collect());
        if shown.last().is_some_and(|row| row.starts_with('┗')) {
            break;
        }
    }
    // The number of empty rows may follow the number of files in a folder.
    shown.dedup();
    shown.extend(screen.lines().last().map(str::to_owned));
    shown.join("\n")
}

/// Takes the snapshot of the open dialog, and leaves it open.
#[track_caller]
fn snapshot(tui: &mut Harness, name: &str, title: &str) {
    // Paths, addresses, keys and downloads differ from machine to machine.
    let local = Regex::new(r"( /\w| /\.|https?://|needs \$|on disk|[\d.]+ [MG]B).*").unwrap();
    // The time of an estimate follows the speed of earlier runs, and moves the words after it.
    let estimate = Regex::new(r"(?s)price\b.*?(\n┃ ›|\n┗)").unwrap();
    let mut both = String::new();
    for (width, height) in [(160, 45), (80, 24)] {
        let screen = tui.resize(width, height).wait_for(&format!("┏ {title}")).screen();
        let dialog = cropped(&screen, title);
        let dialog = estimate.replace(&dialog, "[time]$1");
        let dialog = local.replace_all(&dialog, |found: &regex::Captures| {
            if found[0].starts_with(' ') { " [local]" } else { "[local]" }
        });
        both = format!("{width}×{height}\n{dialog}\n\n{both}");
    }
    insta::assert_snapshot!(name, both);
}

/// Opens each dialog with its keys, takes its snapshot and closes it.
#[track_caller]
fn each(tui: &mut Harness, dialogs: &[[&str; 3]]) {
    for [keys, name, title] in dialogs {
        snapshot(tui.press(keys), name, title);
        tui.press("esc");
    }
}

#[test]
fn the_dialogs_of_every_view() {
    let mut tui = Harness::new(&Mock::replying(""));
    let dialogs = [
        ["f1", "help", "Help"],
        ["ctrl+p", "palette", "Commands"],
        ["s", "strategy", "Strategy"],
        [",", "settings", "Settings"],
        ["S", "sessions", "Sessions"],
        ["S down enter", "new_session", "New session"],
        ["S down down enter", "rename_session", "Rename"],
        ["S down down down enter", "delete_session", "Are you sure"],
        ["S end up up enter", "export_session", "Export"],
        ["S end up enter", "import_session", "Import"],
        ["O b u i l t - i n", "open_data", "Open data"],
        ["O end up up enter", "type_a_path", "Open data"],
        ["m c o n n e c t enter", "connect", "Connect"],
        ["m end enter", "model_by_name", "Model"],
    ];
    each(&mut tui, &dialogs);
}

#[cfg(feature = "local")]
#[test]
fn the_dialogs_of_the_embedded_model() {
    let mut tui = Harness::zero_shot(&Mock::replying(""));
    each(&mut tui, &[["m", "model", "Model"]]);

    tui.choose(|choices| choices.judge = Some("local:nobody/nothing".into()));
    each(&mut tui, &[["ctrl+r", "download", "Are you sure"]]);

    tui.choose(|choices| choices.models = vec!["local:nobody/nothing".into()]);
    each(&mut tui, &[["ctrl+r home enter", "offer_direct", "What to ask for"]]);
}

#[test]
fn the_dialogs_of_the_workbench() {
    let mock = Mock::start(|request| {
        Response::text(if request.says("<text>") { "<text>Count NH.</text>" } else { "Answer: 2" })
    });
    let mut tui = Harness::new(&mock);
    tui.press("ctrl+t").wait_for("this question");
    let dialogs = [
        ["ctrl+o", "preview", "Preview"],
        ["a", "add_material", "Your own material"],
        ["t", "set_truth", "The "],
        ["n", "add_question", "A question"],
        ["delete", "forget", "Are you sure"],
        ["T", "test_split", "Are you sure"],
        ["o", "override", "Your grade"],
        ["f", "follow_up", "Follow up"],
        ["Y", "save_reply", "Save the reply"],
        ["i", "suggestion", "Suggestion"],
        ["A", "ablation", "Which line"],
        ["tab ctrl+s", "export_prompt", "Export the prompt"],
    ];
    each(&mut tui, &dialogs);
}

#[test]
fn the_dialogs_of_runs_and_results() {
    let mock = Mock::replying("Three **OH** and one NH.\n\nAnswer: 4");
    let mut tui = Harness::zero_shot(&mock);
    let building = [
        ["f3 n", "new_batch", "New batch"],
        ["n down enter", "batch_tasks", "Tasks"],
        ["n down down enter", "batch_domains", "Domains"],
        ["n end up up enter", "batch_strategies", "Strategies"],
        ["n end up enter", "batch_models", "Models"],
        ["n end enter", "batch_size", "Size"],
        ["n enter", "start_batch", "Start this batch"],
    ];
    each(&mut tui, &building);

    tui.press("ctrl+g").wait_for("Run 1 done");
    let reading = [
        ["f3 delete", "delete_run", "Are you sure"],
        ["enter b", "group_by", "Show"],
        ["x", "export_report", "Export the report"],
        ["tab tab enter", "stored_reply", "4-nitrophenol"],
    ];
    each(&mut tui, &reading);
}

#[test]
fn the_dialogs_of_a_table_and_its_predictions() {
    let mock = Mock::replying("Answer: -2");
    let mut tui = Harness::zero_shot(&mock);
    let table = open(&mut tui, "esol.csv", &like_esol());
    let setting_up = [
        ["/", "find_column", "Find a column"],
        ["enter", "role", "Role of"],
        ["w", "wording", "Wording"],
        ["u", "unit", "Unit"],
        ["h", "hold_out", "Hold-out"],
        ["w ! enter esc", "leave_unsaved", "Are you sure"],
    ];
    each(&mut tui, &setting_up);

    tui.press("ctrl+s ctrl+g").wait_for("Run 1 done");
    let new = "name,smiles\nphenol,Oc1ccccc1\ncyclohexanol,OC1CCCCC1\n";
    std::fs::write(table.with_file_name("new.csv"), new).unwrap();
    let predicting = [
        ["H", "score_hold_out", "Start this batch"],
        ["P", "predict_for", "Predict"],
        ["P n e w enter", "predict_to", "Write the predictions"],
    ];
    each(&mut tui, &predicting);

    tui.press("P n e w enter enter enter").wait_for("Wrote new-predicted.csv");
    each(&mut tui, &[["f3 enter", "predictions", "Predictions"]]);
}

#[test]
fn the_dialogs_of_a_search() {
    let mock = teachable_model();
    let mut tui = Harness::zero_shot(&mock);
    snapshot(tui.press("f6 n"), "new_search", "Optimise hbond");
    tui.type_text("100").press("enter").wait_for("The search found");
    each(&mut tui, &[["enter", "candidate", "r2, against"]]);
}

#[test]
fn the_dialogs_of_history_and_variants() {
    let mock = Mock::replying("Answer: 1");
    let mut tui = with_molecules(&mock);
    tui.replace_prompt("Be brief. {{ question }}").press("ctrl+r").wait_for("Grading · r2");
    let dialogs = [
        ["f5 n", "name_revision", "Name r2"],
        ["V", "choose_variants", "Side by side"],
        ["V end space enter", "another_model", "Another model"],
        ["V enter r", "race", "Race on all"],
    ];
    each(&mut tui, &dialogs);
}

#[test]
fn the_dialogs_of_servers_and_tools() {
    let mock = Mock::start(|request| match request.path.ends_with("/models") {
        true => Response::json(200, json!({"data": [{"id": "small"}, {"id": "large"}]})),
        false if request.tool_results().is_empty() => {
            Response::calling(&[("calculate", r#"{"expression":"3+1"}"#)])
        }
        false => Response::text("Answer: 4"),
    });
    let mut tui = Harness::zero_shot(&mock);
    tui.replace_prompt("--- tools\ncalculate\n--- user\n{{ question }}");
    tui.press("ctrl+r").wait_for("score 1.0");
    let dialogs = [
        ["tab space", "tool_calls", "1 tool call"],
        ["m t h i s space s e r v e r enter", "server_models", "Models of"],
    ];
    each(&mut tui, &dialogs);
}

#[test]
fn the_dialogs_of_files() {
    let mut tui = Harness::new(&Mock::replying(""));
    tui.press("tab ctrl+s").name_file("db");
    snapshot(&mut tui, "replace_file", "Are you sure");

    let notes =
        ["row 2 has no name", "row 5 is row 4 again", "row 9 has no value"].map(String::from);
    tui.press("esc").send(Message::Update(to_cx(move |cx| tell_notes(&notes, cx))));
    snapshot(&mut tui, "notes", "Notes on your data");
}

#[test]
fn the_dialog_of_a_run_that_is_over_its_budget() {
    let mock = Mock::replying("Answer: 4");
    let file = tempfile::NamedTempFile::new().unwrap();
    let price = "price = { input = 1000, output = 1000 }";
    std::fs::write(&file, format!("[endpoints.lab]\nbase_url = \"{}\"\n{price}", mock.url()))
        .unwrap();

    let mut tui = Harness::with_config(&mock, Config::load(Some(file.path())).unwrap());
    tui.choose(|choices| {
        choices.models = vec!["lab:mock".into()];
        choices.base_url = None;
        choices.limits.budget = Some(0.01);
    });
    tui.press("ctrl+g").wait_for("Run 1 stopped");
    each(&mut tui, &[["f3 r", "raise_budget", "Resume"]]);
}
