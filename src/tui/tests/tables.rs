//! From a user's table to a fair test. The tables are model-written, and their values made up.

use std::collections::HashSet;
use std::path::PathBuf;

use super::Harness;
use crate::dataset::Split;
use crate::engine::Opening;
use crate::mock::Mock;

/// The columns of Delaney's ESOL table.
const ESOL_HEADER: &str = "Compound ID,ESOL predicted log solubility in mols per litre,\
    Minimum Degree,Molecular Weight,Number of H-Bond Donors,Number of Rings,\
    Number of Rotatable Bonds,Polar Surface Area,measured log solubility in mols per litre,smiles";

/// Thirty molecules on ten scaffolds.
pub fn like_esol() -> String {
    let stems: Vec<&str> =
        "meth eth prop but pent hex hept oct non dec undec dodec".split(' ').collect();
    let row = |n: usize| {
        let ring = 3 + n % 10;
        let chain = 1 + n / 10;
        let name = format!("cyclo{}yl{}anol", stems[ring - 1], stems[chain - 1]);
        let smiles = format!("O{}C1{}1", "C".repeat(chain), "C".repeat(ring - 1));
        let measured = -0.25 * (n + 1) as f64;
        let weight = 14 * (ring + chain) + 16;
        format!("{name},{},1,{weight}.1,1,1,{chain},20.23,{measured},{smiles}\n", measured - 0.5)
    };
    format!("{ESOL_HEADER}\n{}", (0..30).map(row).collect::<String>())
}

fn write(tui: &Harness, name: &str, table: &str) -> PathBuf {
    let path = tui.folder.path().join(name);
    std::fs::write(&path, table).unwrap();
    path
}

pub fn open(tui: &mut Harness, name: &str, table: &str) -> PathBuf {
    let path = write(tui, name, table);
    tui.press("O").paste(&path.to_string_lossy()).press("enter");
    path
}

fn names_in(tui: &Harness, split: Split) -> Vec<String> {
    let setup = tui.setup();
    let materials = setup.workspace.dataset.domains[0].materials.iter();
    materials.filter(|one| one.split == split).map(|one| one.name.clone()).collect()
}

#[test]
fn a_table_like_esol_runs_one_key_after_it_is_picked() {
    let mock = Mock::replying("Answer: -1");
    let mut tui = Harness::zero_shot(&mock);
    let table = open(&mut tui, "esol.csv", &like_esol());
    tui.wait_for("Set up esol.csv");
    assert!(!table.with_extension("toml").exists());

    tui.press("ctrl+r").wait_for("off by");
    let asked = mock.requests()[0].question().to_owned();
    assert!(asked.contains("the value in log mol/L") && !asked.contains("predicted"), "{asked}");

    let file = std::fs::read_to_string(table.with_extension("toml")).unwrap();
    assert!(file.contains("by = \"scaffold\""), "{file}");
    assert_eq!(names_in(&tui, Split::Test).len(), 6);
}

#[test]
fn the_command_line_opens_the_screen_also_for_a_table_that_fits_no_task() {
    let folder = tempfile::tempdir().unwrap();
    let table = folder.path().join("brain.csv");
    std::fs::write(&table, "num,name,p_np,smiles\n1,ethanol,1,CCO\n2,urea,0,NC(N)=O\n").unwrap();

    let mut tui = Harness::new(&Mock::replying(""));
    tui.restart_with(Opening { data: Some(table), ..Opening::default() });
    tui.wait_for("Set up brain.csv").wait_for("blood-brain barrier?").press("ctrl+s");
    assert_eq!(tui.setup().question().unwrap().rubric.truth.as_deref(), Some("Yes"));
}

#[test]
fn the_same_screen_changes_the_task_file_later() {
    let mut tui = Harness::zero_shot(&Mock::replying(""));
    let table = open(&mut tui, "esol.csv", &like_esol());
    let held_out = names_in(tui.press("ctrl+s"), Split::Test);

    tui.press("C w ctrl+u").type_text("How soluble is it?").press("enter");
    tui.press("/").type_text("polar").press("enter enter").type_text("given").press("enter");
    tui.wait_for("Given: polar surface area 20.23").press("ctrl+s").wait_for("Wrote esol.toml");

    let question = tui.setup().question().unwrap().text;
    assert!(question.contains("20.23\nHow soluble is it?"), "{question}");
    assert_eq!(names_in(&tui, Split::Test), held_out);

    // What another program wrote meanwhile is not overwritten.
    let task_file = table.with_extension("toml");
    let edited = std::fs::read_to_string(&task_file).unwrap() + "# mine\n";
    tui.press("C w").type_text("!").press("enter");
    std::fs::write(&task_file, &edited).unwrap();
    tui.press("ctrl+s").wait_for("changed meanwhile");
    assert_eq!(std::fs::read_to_string(&task_file).unwrap(), edited);
}

#[test]
fn the_answer_is_found_among_six_hundred_columns_at_any_size() {
    let cells = |cell: &dyn Fn(usize) -> String| (0..600).map(cell).collect::<Vec<_>>().join(",");
    let mut table = format!("smiles,{}\n", cells(&|column| format!("feature_{column}")));
    for row in 1..=3 {
        table +=
            &format!("{}O,{}\n", "C".repeat(row + 1), cells(&|column| format!("{column}.{row}")));
    }

    let mut tui = Harness::zero_shot(&Mock::replying(""));
    open(&mut tui, "wide.csv", &table);
    tui.wait_for("601 columns").press("/").type_text("_577").press("enter space");
    for (width, height) in [(30, 8), (200, 9), (33, 70)] {
        tui.resize(width, height).wait_for("Set up").press("tab").wait_for("First").press("tab");
    }
    tui.resize(80, 24).wait_for("truth 577.1").press("ctrl+s");
    assert_eq!(tui.setup().workspace.dataset.domains[0].tasks.len(), 1);
}

#[test]
fn values_that_contradict_the_assumed_unit_wait_for_the_right_one() {
    let mut tui = Harness::zero_shot(&Mock::replying(""));
    let table = include_str!("../../../tests/fixtures/tables/log_solubility.csv");
    let table = open(&mut tui, "log_solubility.csv", table);
    tui.wait_for("needs its unit").press("ctrl+s");
    assert!(!table.with_extension("toml").exists());

    tui.press("esc").wait_for("its unit is unknown").press("C u").type_text("log mol/L");
    tui.press("enter ctrl+s").wait_for("truth 1.49 log mol/L");
}

#[test]
fn a_table_of_built_in_tasks_opens_at_once_and_grading_says_what_is_assumed() {
    let mut tui = Harness::zero_shot(&Mock::replying(""));
    let table = open(&mut tui, "metals.csv", "name,melting point\ntin,505.1\niron,1811\n");
    tui.press("ctrl+l").wait_for("truth 505.1 °C").wait_for("°C is assumed");
    assert!(!table.with_extension("toml").exists());

    // Saving alone confirms nothing.
    tui.press("C ctrl+s ctrl+l").wait_for("Grading").wait_for("°C is assumed");
    let screen = tui.press("C u K enter ctrl+s").wait_for("truth 505.1 K").screen();
    assert!(!screen.contains("assumed"), "{screen}");
}

#[test]
fn the_hold_out_is_scored_on_request_and_every_look_is_counted() {
    let mock = Mock::replying("Answer: 0");
    let mut tui = Harness::zero_shot(&mock);
    open(&mut tui, "esol.csv", &like_esol());
    tui.press("ctrl+s ctrl+g").wait_for("Run 1 done");

    let held_out = names_in(&tui, Split::Test);
    let is_sent = |name: &String| mock.requests().iter().any(|one| one.says(name));
    assert!(!held_out.iter().any(is_sent));

    tui.press("H").wait_for("not been looked").press("enter").wait_for("Run 2 done");
    assert!(held_out.iter().all(is_sent));
    let dataset = tui.setup().workspace.dataset;
    let (domain, task) = dataset.task(&tui.setup().task).unwrap();
    let truths = domain.materials.iter().filter(|one| one.split == Split::Test);
    let sum: f64 = truths.map(|one| -one.truth(task).unwrap().parse::<f64>().unwrap()).sum();
    let line = format!("r1 on hold-out 6  MAE {}  1 look", crate::text::amount(sum / 6.0));
    tui.wait_for(&line).wait_for("r1 on all 24");

    let data = tui.setup().workspace.source.path.map(|table| table.with_extension("toml"));
    let choices = tui.setup().choices().clone();
    let session = Some("other".to_owned());
    tui.restart_with(Opening { session, data, choices, ..Opening::default() });
    tui.resize(160, 45).press("H").wait_for("1 time");
}

#[test]
fn examples_and_suggestions_never_come_from_the_hold_out() {
    let mock = Mock::replying("Answer: 9");
    let mut tui = Harness::zero_shot(&mock);
    open(&mut tui, "esol.csv", &like_esol());
    tui.press("ctrl+s").replace_prompt("--- examples: 20\n--- user\n{{ question }}");
    tui.press("ctrl+r").wait_for("off by");

    let request = &mock.requests()[0];
    let sent = |split| names_in(&tui, split).iter().filter(|name| request.says(name)).count();
    assert_eq!([sent(Split::Dev), sent(Split::Test)], [21, 0]);

    tui.press("esc T down enter ctrl+r").wait_for("off by").press("i").wait_for("test split");
    assert_eq!(mock.requests().len(), 2);
}

#[test]
fn a_large_table_is_run_on_a_seeded_sample_that_can_be_extended() {
    let rows: String = (0..320).map(|n| format!("m{n},{}\n", n % 7)).collect();
    let table = format!("name,logp\n{rows}");
    let asked = |mock: &Mock| -> HashSet<String> {
        mock.requests().iter().map(|request| request.question().to_owned()).collect()
    };
    let first_sample = |mock: &Mock| {
        let mut tui = Harness::zero_shot(mock);
        open(&mut tui, "large.csv", &table);
        tui.press("ctrl+g").wait_for("Run 1 done").wait_for("r1 on 100 of 320");
        tui
    };

    let mocks = [Mock::replying("Answer: A"), Mock::replying("Answer: A")];
    let [mut tui, _again] = mocks.each_ref().map(first_sample);
    assert_eq!(asked(&mocks[0]).len(), 100);
    assert_eq!(asked(&mocks[0]), asked(&mocks[1]));

    // The larger sample holds the smaller, whose replies are cached.
    tui.wait_for("extends the sample to 200").press("ctrl+g").wait_for("Run 2 done");
    tui.wait_for("r1 on 200 of 320");
    assert_eq!(mocks[0].requests().len(), 200);
}
