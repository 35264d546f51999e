//! Where a prompt fails, against a model that is too high on aryl chlorides.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::json;

use crate::mock::{Mock, Request, Response};
use crate::support::{Home, scatter};

pub const DATA: &str = "--data mine.toml --task affinity";

/// Sixty molecules named `m0` to `m59`, whose truth is their number modulo 7. Ten are aryl
/// chlorides, and ten more are alkyl chlorides.
pub fn home_with_molecules() -> Home {
    let ends = ["c1ccccc1Cl", "c1ccccc1", "Cl", "O", "C(=O)O", "c1ccccc1O"];
    let row =
        |at: usize| format!("m{at},{}{},{},dev\n", "C".repeat(1 + at / 6), ends[at % 6], at % 7);
    let home = Home::new();
    home.write(
        "mine.csv",
        format!("name,smiles,affinity,split\n{}", (0..60).map(row).collect::<String>()),
    );
    home.write(
        "mine.toml",
        r#"domain = "ligand"
table = "mine.csv"
identity = [{ id = "name", name = "name" }, { id = "smiles", name = "SMILES" }]
[[tasks]]
id = "affinity"
name = "affinity"
question = "What is its affinity?"
answer = { kind = "number", tolerance = 0.1 }
"#,
    );
    home
}

/// The number of the molecule that is asked about.
pub fn molecule(request: &Request) -> usize {
    static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\bm(\d+)\b").unwrap());
    NAME.captures(request.question()).unwrap()[1].parse().unwrap()
}

fn biased(request: &Request) -> Response {
    if request.says("<text>") {
        return Response::text("<text>Chlorine lowers it.</text>");
    }
    let at = molecule(request);
    let error = if at.is_multiple_of(6) { 2.0 } else { (scatter(at) % 11) as f64 / 10.0 - 0.5 };
    let error = if at == 7 { -9.0 } else { error };
    Response::text(&format!("Answer: {}", (at % 7) as f64 + error))
}

fn after_a_batch() -> (Home, Mock) {
    let (home, mock) = (home_with_molecules(), Mock::start(biased));
    home.on(&mock, &format!("run {DATA} --strategy zero-shot")).ok();
    (home, mock)
}

#[test]
fn reports_name_the_group_and_the_worst_answers() {
    let (home, _mock) = after_a_batch();
    let report = home.line("report --weak-spots --worst 2 --json").ok().json();
    let spots = report["weak_spots"].as_array().unwrap();
    assert_eq!(spots.len(), 1, "{report}");
    for (field, value) in [
        ("group", json!("aryl chlorides")),
        ("n", json!(10)),
        ("bias", json!(2.0)),
        ("mae", json!(2.0)),
    ] {
        assert_eq!(spots[0][field], value);
    }
    let worst = report["worst"].as_array().unwrap();
    assert_eq!(
        (worst.len(), &worst[0]["material"], &worst[0]["error"]),
        (2, &json!("m7"), &json!(-9.0))
    );

    for format in ["table", "md", "html"] {
        let text =
            home.line(&format!("report --weak-spots --worst 1 --format {format}")).ok().stdout;
        assert!(text.contains("too high by 2.00") && text.contains("off by -9.00"), "{text}");
    }
    assert!(
        home.line("report --weak-spots --format csv").ok().stdout.contains("aryl chlorides,10,")
    );
    home.line("report --weak-spots --worst 1 --format csv").fails(2, "one table");
}

#[test]
fn a_pattern_splits_a_report_and_may_hold_commas() {
    let (home, _mock) = after_a_batch();
    let report = home.line("report --by task,smarts:c[F,Cl] --weak-spots --json").ok().json();
    let results = report["results"].as_array().unwrap();
    let sizes: Vec<_> =
        results.iter().map(|result| json!([result["group"], result["n"]])).collect();
    assert_eq!(json!(sizes), json!([["affinity", 60], ["matches", 10], ["does not match", 50]]));
    assert_eq!(report["weak_spots"][0]["group"], "smarts:c[F,Cl]");
    home.line("report --by smarts:c[F").fails(2, "unclosed bracket");
}

#[test]
fn suggestions_and_the_optimiser_are_told_of_the_weak_spot() {
    let (home, mock) = after_a_batch();
    let told = || {
        let is_told = |request: &&Request| request.says("aryl chlorides (");
        mock.requests().iter().filter(is_told).count()
    };
    home.on(&mock, "suggest m0 affinity --data mine.toml --strategy zero-shot").ok();
    assert_eq!(told(), 1);
    home.on(&mock, &format!("optimize {DATA} --strategy zero-shot --max-requests 60")).ok();
    assert!(told() > 1);
}
