//! Analogues in prompts, `similar`, the neighbours' baseline and `--direct`.

use serde_json::{Value, json};

use crate::mock::{Mock, Response};
use crate::support::Home;

const TASK_FILE: &str = r#"
domain = "alkanol"

[[identity]]
id = "name"
name = "Name"

[[identity]]
id = "smiles"
name = "SMILES"

[[tasks]]
id = "bp"
name = "boiling point"
question = "What is its boiling point?"
unit = "°C"
answer = { kind = "number", tolerance = 5 }
"#;

/// Chains of 1 to 7 carbons that boil at ten times their length. That of 4 is held out.
fn home_with_chains() -> Home {
    let row = |n: usize| {
        let split = if n == 4 { "test" } else { "dev" };
        format!("c{n},{}O,{},{split}\n", "C".repeat(n), 10 * n)
    };
    let home = Home::new();
    home.write(
        "a.csv",
        "name,smiles,bp,split\n".to_owned() + &(1..=7).map(row).collect::<String>(),
    );
    home.write("a.toml", TASK_FILE);
    home.write("more/b.csv", "name,smiles,bp\nc8,CCCCCCCCO,80\nbutanol,OCCCC,41\n");
    home
}

fn texts<'a>(request: &'a Value, role: &str) -> Vec<&'a str> {
    let messages = request["messages"].as_array().unwrap().iter();
    messages.filter(|one| one["role"] == role).map(|one| one["content"].as_str().unwrap()).collect()
}

#[test]
fn a_prompt_shows_what_similar_lists_with_the_nearest_last() {
    let home = Home::new();
    let listed = home.line("similar aspirin logp --json").ok().json_lines();
    let dry = home.line("ask aspirin logp --strategy analogues --dry-run --json").ok().json();

    let answer = |one: &Value| format!("Answer: {}", one["truth"].as_str().unwrap());
    let expected: Vec<String> = listed.iter().rev().map(answer).collect();
    assert_eq!(listed.len(), 5);
    assert_eq!(texts(&dry["requests"][0], "assistant"), expected);
    let nearest = texts(&dry["requests"][0], "user")[4];
    assert!(nearest.contains(listed[0]["material"].as_str().unwrap()) && !nearest.contains('?'));
    assert_eq!(dry["leaks"], json!([]));
}

#[test]
fn a_pool_is_read_by_the_task_file_of_the_data_and_brings_in_no_test_material() {
    let home = home_with_chains();
    let listed = home.line("similar c7 bp --data a.csv --pool more/b.csv --limit 9 --json").ok();

    let mut names: Vec<String> =
        listed.json_lines().iter().map(|one| one["material"].as_str().unwrap().into()).collect();
    names.sort();
    assert_eq!(names, ["c1", "c2", "c3", "c5", "c6", "c8"]);
    home.line("similar c7 bp --data a.csv --pool gone.csv").fails(2, "gone.csv");
}

#[test]
fn what_was_assumed_or_left_out_of_a_pool_is_said() {
    let (home, mock) = (Home::new(), Mock::replying("Answer: 1"));
    home.write(
        "more.csv",
        "name,smiles,mp\nethanol,CCO,159\nurea,NC(N)=O,406\nglycine,NCC(=O)O,dec",
    );

    let run = "run --task melting_point --strategy analogues --limit 1 --pool more.csv";
    for output in [home.line("similar aspirin melting_point --pool more.csv"), home.on(&mock, run)]
    {
        let said = output.ok().stderr;
        assert!(said.contains("more.csv, row 4") && said.contains("°C"), "{said}");
    }
}

#[test]
fn every_prompt_is_measured_beside_the_neighbours_and_reports_need_no_data() {
    let (home, mock) = (home_with_chains(), Mock::replying("Answer: 500"));
    home.on(&mock, "run --data a.csv --strategy zero-shot").ok();
    std::fs::remove_file(home.path("a.csv")).unwrap();

    // The median of the other five is 50 for the three short chains and 30 for the three long ones.
    let result = &home.line("report --json").ok().json()["results"][0];
    let neighbours = &result["baselines"]["neighbours"];
    assert_eq!([&neighbours["mae"], &neighbours["accuracy"]], [&json!(30.0), &json!(0.0)]);
    assert_eq!(neighbours["beaten"], false);
    for format in ["table", "md", "html"] {
        let report = home.line(&format!("report --format {format}")).ok().stdout;
        assert!(report.contains("does not beat the neighbours"), "{report}");
    }
    assert!(home.line("report --format csv").ok().stdout.contains("neighbours_mae"));
}

#[test]
fn a_prompt_that_beats_the_neighbours_gets_no_warning() {
    let home = home_with_chains();
    let mock = Mock::start(|request| {
        let length = (1..=7).find(|n| request.question().contains(&format!("Name: c{n}")));
        Response::text(&format!("Answer: {}", 10 * length.unwrap()))
    });
    let report = home.on(&mock, "run --data a.csv --strategy analogues").ok().stdout;
    assert!(report.contains("neighbours") && !report.contains("does not beat"), "{report}");
}

#[test]
fn a_run_resumes_with_its_analogues_once_the_data_is_gone() {
    let home = home_with_chains();
    let down = Mock::start(|_| Response::error(401, "no key"));
    assert_ne!(home.on(&down, "run --data a.csv --strategy analogues").status, 0);
    std::fs::remove_file(home.path("a.csv")).unwrap();

    let mock = Mock::replying("Answer: 30");
    home.on(&mock, "run --resume 1").ok();
    assert_eq!(mock.requests().len(), 6);
    assert!(mock.requests().iter().all(|sent| texts(&sent.body, "assistant").len() == 5));
}

#[test]
fn the_pool_is_a_condition_only_of_prompts_that_draw_on_it() {
    let (home, mock) = (home_with_chains(), Mock::replying("Answer: 30"));
    for flags in ["analogues", "analogues --pool more/b.csv", "zero-shot", "zero-shot --direct"] {
        home.on(&mock, &format!("run --data a.csv --strategy {flags}")).ok();
    }

    let differs =
        |runs| home.line(&format!("compare {runs} --json")).ok().json()["differs"].clone();
    assert_eq!(differs("1 2"), json!(["pool"]));
    assert_eq!(differs("3 2"), json!([]));
    assert!(differs("3 4").as_array().unwrap().contains(&json!("direct")));
}

#[test]
fn direct_sends_one_request_whose_start_all_questions_share() {
    let (home, mock) = (Home::new(), Mock::replying("Answer: 1"));
    home.on(&mock, "run --task logp --limit 3 --direct").ok();

    let sent = mock.requests();
    assert_eq!(sent.len(), 3);
    let start = |at: usize| sent[at].body["messages"].as_array().unwrap().split_last().unwrap().1;
    assert!(start(0).len() > 1 && start(0) == start(1) && start(1) == start(2));
    assert!(sent[0].says("only one line") && !sent[0].says("Reason") && !sent[0].says("As a "));
}

#[test]
fn direct_asks_for_the_value_unless_options_are_chosen() {
    let (home, mock) = (Home::new(), Mock::replying("Answer: 1"));
    home.on(&mock, "ask aspirin logp --direct").ok();
    home.on(&mock, "ask aspirin logp --direct --form options").ok();

    let has_options: Vec<bool> = mock.requests().iter().map(|sent| sent.says("E) ")).collect();
    assert_eq!(has_options, [false, true]);
}

#[test]
fn a_rescore_keeps_the_log_scale_of_a_task_asked_for_its_value() {
    let (home, mock) = (Home::new(), Mock::replying("Answer: 0.001 mg/L"));
    home.on(&mock, "run --task solubility --limit 3 --direct").ok();

    let results = |command| home.line(command).ok().json()["results"].clone();
    let reported = results("report 1 --json");
    assert_eq!(reported[0]["error_unit"], "log units");
    assert_eq!(results("rescore 1 --json"), reported);
}

#[test]
fn direct_and_reasoned_replies_are_estimated_apart() {
    let mock = Mock::start(|request| {
        let tokens = if request.says("only one line") { 4 } else { 300 };
        let usage = json!({"prompt_tokens": 50, "completion_tokens": tokens});
        Response::counted("Answer: A", "stop", usage)
    });
    let home = Home::new();
    let run = "run --task logp --strategy zero-shot --limit 3 --no-cache";
    let estimates = || {
        ["--direct", ""].map(|flag| {
            let dry = home.on(&mock, &format!("{run} --dry-run --json {flag}")).ok().json();
            dry["reply_tokens"].as_u64().unwrap()
        })
    };

    assert_eq!(estimates(), [30, 600]);
    home.on(&mock, run).ok();
    assert_eq!(estimates(), [30, 900]);
    home.on(&mock, &format!("{run} --direct")).ok();
    assert_eq!(estimates(), [12, 900]);
}

#[test]
fn predictions_name_the_nearest_and_note_a_stranger() {
    let (home, mock) = (home_with_chains(), Mock::replying("Answer: 80"));
    home.write("new.csv", "name,smiles\nc8,CCCCCCCCO\nhcb,Clc1c(Cl)c(Cl)c(Cl)c(Cl)c1Cl\n");
    let line = "predict new.csv --data a.csv --task bp --strategy zero-shot --json";
    let rows = home.on(&mock, line).ok().json_lines();

    assert_eq!([&rows[0]["nearest"], &rows[0]["note"]], [&json!("c7"), &Value::Null]);
    assert!(rows[0]["similarity"].as_f64() > rows[1]["similarity"].as_f64());
    assert_eq!(rows[1]["note"], "unlike anything measured");
}

#[test]
fn python_with_analogues_is_for_one_material_and_says_so() {
    let (home, mock) = (home_with_chains(), Mock::replying(""));
    let export = home.on(&mock, "prompt export bp --data a.csv --strategy analogues -o a.py").ok();

    assert!(export.stderr.contains("only about c1, since its analogues"), "{export:?}");
    let file = std::fs::read_to_string(home.path("a.py")).unwrap();
    assert!(file.contains("Answer: 20") && !file.contains("${smiles}"), "{file}");
    assert!(file.contains("ONLY_ABOUT = \"c1\""), "{file}");
}
