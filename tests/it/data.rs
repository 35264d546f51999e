//! The `data` command, and `--data`.

use serde_json::json;

use crate::mock::{Mock, Response};
use crate::support::{Home, Output};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/data/examples");

#[test]
fn the_built_in_data_has_no_errors_and_1280_test_questions() {
    let report = Home::new().run(&["data", "check", "--json"]).ok().json();
    assert_eq!(report["errors"], 0);
    let domains = report["domains"].as_array().unwrap();
    assert_eq!(domains.iter().map(|domain| domain["test"].as_u64().unwrap()).sum::<u64>(), 1280);
}

#[test]
fn errors_fail_the_check_and_warnings_do_not() {
    let home = Home::new();
    home.write("warned.csv", "name,mp\nurea,133\nmelamine,>300\n");
    let warned = home.run(&["data", "check", "--data", "warned.csv"]).ok();
    assert!(warned.stdout.ends_with("0 errors, 1 warning\n"), "{warned:?}");

    home.write("wrong.csv", "name,smiles,formula\nethanol,CCO,C2H4O\n");
    let report = home.run(&["data", "check", "wrong.csv", "--json"]).fails(1, "").json();
    let finding = json!({
        "severity": "error", "check": "formula", "file": "wrong.csv", "row": 2,
        "column": "molecular_formula", "message": "\"ethanol\": C2H4O, but its SMILES gives C2H6O",
    });
    assert_eq!(report["findings"], json!([finding]));
    home.run(&["data", "check", "wrng.csv"]).fails(2, "Did you mean \"wrong.csv\"?");
}

#[test]
fn init_makes_a_spreadsheet_askable_and_overwrites_nothing() {
    let home = Home::new();
    home.write("lab/acids.csv", std::fs::read(format!("{EXAMPLES}/acids/acids.csv")).unwrap());
    home.run(&["questions", "--data", "lab/acids.csv"]).fails(2, "data init");
    home.write("lab/prompts/expert.prompt", "Mine. {{ question }}");

    let files = home.run(&["data", "init", "lab/acids.csv", "--json"]).ok().json();
    assert_eq!(files["written"][0], "lab/acids.toml");
    assert_eq!(files["kept"], json!(["lab/prompts/expert.prompt"]));
    assert!(home.run(&["data", "check", "lab"]).ok().stdout.ends_with("0 errors, 0 warnings\n"));
    let sent = |strategy: &str| {
        let ask = ["ask", "benzoic acid", "pka", "--data", "lab/acids.csv", "--dry-run", "--json"];
        home.run(&[&ask[..], &["--strategy", strategy]].concat()).ok().json()
    };
    let mine = &sent("expert")["requests"][0]["messages"][0]["content"];
    assert!(mine.as_str().unwrap().starts_with("Mine. Name: benzoic acid"), "{mine}");
    for strategy in ["zero-shot", "few-shot", "zero-shot-cot", "few-shot-cot", "domain-knowledge"] {
        assert!(home.path(&format!("lab/prompts/{strategy}.prompt")).is_file());
        assert_eq!(sent(strategy)["leaks"], json!([]));
    }
    let again = home.run(&["data", "init", "lab/acids.csv", "--json"]).ok().json();
    assert_eq!(again["written"], json!([]));
}

#[test]
fn a_domain_from_outside_chemistry_is_asked_and_graded() {
    let (home, server) = (Home::new(), Mock::replying("Answer: India and China"));
    let data = format!("{EXAMPLES}/countries");
    assert!(home.run(&["data", "check", &data]).ok().stdout.ends_with("0 errors, 0 warnings\n"));
    let model = ["--model", "openai:m", "--base-url", &server.url()];
    let ask = ["ask", "nepal", "neighbours", "--data", &data, "--json"];
    assert_eq!(home.run(&[&ask[..], &model].concat()).ok().json()["score"], 1.0);
}

#[test]
fn a_download_with_another_checksum_is_not_kept() {
    let home = Home::new();
    let server = Mock::start(|_| Response::empty(200, "text/csv").then("name,mp\nurea,133\n"));
    let mut fetch = home.command(&["data", "fetch", "paper"]);
    Output::of(fetch.env("CHEMPROMPT_PAPER_URL", server.url())).fails(1, "has the checksum");
    assert!(server.requests()[0].path.ends_with("/eval_dataset_small_molecule.csv"));
    home.run(&["questions", "--data", "paper"]).fails(2, "data fetch paper");
}

#[test]
fn paper_names_the_fetched_files() {
    let home = Home::new();
    let tables = [
        ("small_molecule", "Name,Melting Point (unit: ℃)\nurea,133℃\nurea,133℃\n"),
        (
            "enzyme",
            "Enzyme, EC (Enzyme Commission number),Substrate,Ligand\nurease,3.5.1.5 ,urea,N/A\n",
        ),
        ("crystal_material", "MP-id,Formula,Band Gap (unit: eV)\nmp-149,Si,0.61 eV"),
    ];
    for (name, table) in tables {
        home.write(&format!(".local/share/chemprompt/paper/eval_dataset_{name}.csv"), table);
    }
    let questions = home.run(&["questions", "--data", "paper", "--json"]).ok().json_lines();
    let truths: Vec<_> = questions.iter().map(|question| &question["truth"]).collect();
    assert_eq!(truths, ["133", "urea", "0.61"]);
}

#[test]
fn a_run_on_the_test_split_says_how_often_it_has_been_looked_at() {
    let home = Home::new();
    let mock = Mock::replying("Answer: A");
    home.write("t.csv", "name,logp,split\nurea,-2.11,dev\nphenol,1.46,test\n");
    let run = |flags: &str| home.on(&mock, &format!("run --data t.csv {flags}")).ok().stderr;

    assert!(!run("--split dev").contains("looked at"));
    assert!(run("--split test").contains("has not been looked at"));
    assert!(run("--split test --session other").contains("looked at 1 time before"));
    assert!(run("--split test --dry-run").contains("looked at 2 times before"));
}

#[test]
fn init_drafts_the_target_alone_as_its_flags_say() {
    let home = Home::new();
    let rows = (1..=10).map(|n| format!("{n},{},{n}.5,-{n},7\n", "C".repeat(n)));
    home.write("t.csv", format!("No,smiles,logP,Solubility,salt\n{}", rows.collect::<String>()));
    let init = |flags: &[&str]| home.run(&[&["data", "init", "t.csv", "--target"], flags].concat());

    init(&["solubilty"]).fails(2, "Did you mean \"Solubility\"?");
    init(&["solubility"]).fails(2, "--unit");
    assert!(!home.path("t.toml").exists());

    let wording = ["--question", "How soluble?", "--given", "salt"];
    init(&[&["solubility", "--unit", "log mol/L", "--hold-out", "random"], &wording[..]].concat())
        .ok();
    let held = home.run(&["questions", "--data", "t.csv", "--split", "test", "--json"]).ok();
    assert_eq!(held.json_lines().len(), 2);
    assert!(
        held.stdout.contains("Given: salt 7\\nHow soluble?")
            && held.stdout.contains("in log mol/L")
    );

    init(&["3", "--log"]).ok();
    let report = home.run(&["data", "check", "t.csv", "--json"]).ok().json();
    assert_eq!(
        report["domains"],
        json!([{ "id": "t", "materials": 10, "tasks": 2, "dev": 16, "test": 4 }])
    );
}
