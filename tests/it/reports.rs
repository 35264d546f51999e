//! `report`, `compare` and `export`.

use crate::mock::{Mock, Response};
use crate::support::Home;

#[test]
fn the_groups_hold_the_papers_numbers_of_questions() {
    let (home, mock) = (Home::new(), Mock::replying("Answer: A"));
    home.on(&mock, "run --strategy zero-shot --split test").ok();
    let sizes = |by: &str| {
        let results =
            home.line(&format!("report --by {by} --format json")).ok().json()["results"].take();
        results
            .as_array()
            .unwrap()
            .iter()
            .map(|row| format!("{} {}", row["group"].as_str().unwrap(), row["n"]))
            .collect::<Vec<_>>()
            .join(", ")
    };
    assert_eq!(sizes("output"), "NL 120, NE 680, VL 200, VE 280");
    assert_eq!(sizes("paradigm"), "Ar 80, Sp 200, Li 240, Co 280, Un 480");
    assert_eq!(sizes("complexity"), "none 800, one 360, multiple 120");
    home.line("report --by tsak").fails(2, "Did you mean \"task\"?");
}

#[test]
fn compare_gives_the_paired_difference_and_what_changed() {
    let mock = Mock::start(|request| {
        Response::text(if request.says("short steps") { "Answer: Yes" } else { "I cannot say." })
    });
    let home = Home::new();
    for strategy in ["zero-shot", "zero-shot-cot"] {
        home.on(&mock, &format!("run --task metallic --split test --strategy {strategy}")).ok();
    }
    let metals = home
        .line("questions --task metallic --split test --json")
        .json_lines()
        .iter()
        .filter(|one| one["truth"] == "Yes")
        .count();
    let paired = home.line("compare 1 2 --json").ok().json();
    assert_eq!(
        (paired["difference"].as_f64(), paired["changed"].as_array().unwrap().len()),
        (Some(metals as f64 / 40.0), metals)
    );
    assert!(home.line("compare 2 1").ok().stdout.contains("worse: -0."));
}

#[test]
fn outside_text_is_never_markup_or_a_formula_and_negative_numbers_stay_numbers() {
    let (home, mock) =
        (Home::new(), Mock::replying("=cmd()|<script>alert(1)</script>\nAnswer: -0.3"));
    home.write("data.csv", "name,smiles,logp\n=1+1|<b>,CCO,-0.31\n");
    home.on(&mock, "run --data data.csv --task logp --strategy zero-shot").ok();
    let page = home.line("report --format html").ok().stdout;
    assert!(
        page.contains("&lt;script&gt;alert") && !page.contains("<script") && !page.contains("|<b>")
    );
    assert!(!home.line("report --format md --by material").ok().stdout.contains("|<b>"));
    for line in ["export --format csv", "report --format csv --by material"] {
        let table = home.line(line).ok().stdout;
        let cells: Vec<String> = csv::Reader::from_reader(table.as_bytes())
            .records()
            .flat_map(|row| row.unwrap().iter().map(str::to_owned).collect::<Vec<_>>())
            .collect();
        assert!(
            cells.iter().any(|cell| cell.contains("=1+1"))
                && cells.iter().all(|cell| !cell.starts_with('=')),
            "{table}"
        );
    }
    assert!(home.line("export --format csv").stdout.contains(",-0.31,"));
}

#[test]
fn a_model_narrows_an_export_and_an_override_finds_the_latest_answer() {
    let (home, mock) = (Home::new(), Mock::start(Mock::guess));
    home.on(
        &mock,
        "run --task logp --limit 2 --strategy zero-shot --model openai:a --model openai:b",
    )
    .ok();
    let exported = home.line("export --model openai:b").ok().json_lines();
    assert!(exported.len() == 2 && exported.iter().all(|line| line["model"] == "openai:b"));
    home.on(&mock, "ask aspirin density").ok();
    assert!(home.line("override aspirin density 0.5").ok().stderr.contains("run 2:"));
}
