//! Every dialog at the smallest usual size, and at a large one.

use regex::Regex;

use super::tables::{like_esol, open};
use super::{Harness, teachable_model};
use crate::mock::{Mock, Response};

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
