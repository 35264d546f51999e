//! Values in real units, and predictions for a table with no truths.

use serde_json::{Value, json};

use crate::mock::{Mock, Request, Response};
use crate::support::{Home, Output, eventually};

const MINE: &str = "--data mine.csv --task logp --strategy zero-shot";

/// The number of carbons in the alcohol that is asked about.
fn carbons(request: &Request) -> f64 {
    let question = request.question();
    let smiles =
        question.split_whitespace().find(|word| word.starts_with('C') && word.contains('O'));
    smiles.unwrap_or_default().matches('C').count() as f64
}

/// Alcohol n has a logP of n, and the model is too high by n / 10.
fn overestimating() -> Mock {
    Mock::start(|request| Response::text(&format!("Answer: {:.1}", carbons(request) * 1.1)))
}

/// The first ten alcohols are `dev`, and the next `held_out` are `test`.
fn home_with_alcohols(held_out: usize) -> Home {
    let home = Home::new();
    let row = |n: usize| {
        format!("ol{n},{}O,{n},{}\n", "C".repeat(n), if n <= 10 { "dev" } else { "test" })
    };
    home.write(
        "mine.csv",
        format!("name,smiles,logp,split\n{}", (1..=10 + held_out).map(row).collect::<String>()),
    );
    home.write("new.csv", "lot,smiles,remark\n007,CCCCO,\"a, b\"\n008,C(C,=1+1\n009,CCO,\n");
    home
}

fn near(value: &Value, expected: f64) -> bool {
    value.as_f64().is_some_and(|value| (value - expected).abs() < 1e-6)
}

#[test]
fn a_run_in_value_form_reports_errors_beside_the_constant_answers() {
    let (home, mock) = (home_with_alcohols(0), overestimating());
    let result =
        &home.on(&mock, &format!("run {MINE} --form value --json")).ok().json()["results"][0];
    assert!(near(&result["mae"], 0.55) && near(&result["bias"], 0.55), "{result}");
    assert!(near(&result["spearman"], 1.0) && near(&result["baselines"]["constant"]["mae"], 2.5));
    assert!(!mock.requests()[0].says("(A)"));

    let table = home.line("report").ok().stdout;
    assert!(
        table.contains("MAE") && table.contains("constant") && table.contains("2.50"),
        "{table}"
    );
    assert!(home.line("runs").ok().stdout.contains("MAE 0.55"));

    let plot = &home.line("report --parity --json").ok().json()["parity"][0];
    assert_eq!(
        (&plot["points"][0]["material"], &plot["points"][0]["answer"]),
        (&json!("ol10"), &json!(11.0))
    );
    assert!(home.line("report --parity").ok().stdout.contains("a  ol10"));
    assert_eq!(home.line("report --format html").ok().stdout.matches("\"><circle").count(), 10);
}

#[test]
fn leaving_hard_questions_unanswered_gains_nothing() {
    let home = home_with_alcohols(0);
    let shy = Mock::start(|request| match carbons(request) {
        n if n > 5.0 && request.says("Be careful.") => Response::text("I do not know."),
        n => Response::text(&format!("Answer: {:.1}", n * 1.1)),
    });
    home.write("shy.prompt", "Be careful. {{ question }}");
    home.on(&shy, &format!("run {MINE} --form value")).ok();
    home.on(&shy, &format!("run {MINE} --form value --prompt shy.prompt")).ok();

    let compared = home.line("compare 1 2 --json").ok().json();
    assert_eq!(
        (&compared["metric"], &compared["sides"][1]["unanswered"]),
        (&json!("mae"), &json!(5))
    );
    assert!(compared["difference"].as_f64().unwrap() > 0.0);
}

#[test]
fn every_row_comes_back_in_order_and_a_bad_one_gets_a_note() {
    let (home, mock) = (home_with_alcohols(0), overestimating());
    let predicted = home.on(&mock, &format!("predict new.csv {MINE}")).ok();
    let lines: Vec<_> = predicted.stdout.trim_start_matches('\u{feff}').lines().collect();

    assert_eq!(
        lines[0],
        "lot,smiles,remark,prediction,unit,low,high,spread,nearest,similarity,note"
    );
    assert!(lines[1].starts_with("007,CCCCO,\"a, b\",4.4,,,,"), "{lines:?}");
    assert!(lines[2].starts_with("008,C(C,=1+1,,") && lines[2].contains("SMILES"), "{lines:?}");
    assert!(lines[3].starts_with("009,CCO,,2.2,"));
    assert!(predicted.stderr.contains("run --task logp --form value"), "{predicted:?}");
}

#[test]
fn the_interval_comes_from_held_out_errors_under_the_same_conditions() {
    let (home, mock) = (home_with_alcohols(9), overestimating());
    let predict = |more: &str| {
        let output = home.on(&mock, &format!("predict new.csv {MINE} --json {more}")).ok();
        (output.json_lines().remove(0), output.stderr)
    };

    home.on(&mock, &format!("run {MINE} --form value")).ok();
    let (row, told) = predict("");
    assert!(near(&row["low"], 3.4) && told.contains("10 dev materials"), "{row} {told}");

    home.on(&mock, &format!("run {MINE} --form value --split test")).ok();
    let (row, told) = predict("");
    assert!(near(&row["high"], 4.4 + 1.9) && told.contains("9 held-out materials"), "{row} {told}");

    assert_eq!(predict("--temperature 1").0["low"], json!(null));
}

#[test]
fn a_prediction_is_resumed_or_detached_and_then_written() {
    let home = home_with_alcohols(0);
    let mock = Mock::start(|request| match request.number {
        0 => Response::error(400, "=HYPERLINK(1)"),
        _ => Response::text("Answer: 3"),
    });
    let written = || std::fs::read_to_string(home.path("out.jsonl")).unwrap_or_default();

    home.on(&mock, &format!("predict new.csv {MINE} -o out.jsonl")).fails(1, "--resume");
    assert!(written().contains("the request failed"));
    home.line("run --resume --detach").ok();
    eventually("both predictions", || written().matches("\"prediction\":3").count() == 2);
    assert_eq!(mock.requests().len(), 3);

    home.on(&mock, &format!("predict new.csv {MINE} -o new.csv")).fails(2, "is your data");
    home.on(&mock, &format!("predict new.csv {MINE} -o out.pdf")).fails(2, ".xlsx");
}

#[test]
fn a_search_in_value_form_lowers_the_error() {
    let home = home_with_alcohols(20);
    let mock =
        Mock::start(|request| match (request.says("<text>"), request.says("Count carbons.")) {
            (true, _) => Response::text("<text>Count carbons.</text>"),
            (_, true) => Response::text(&format!("Answer: {}", carbons(request) + 2.0)),
            _ => Response::text(&format!("Answer: {}", carbons(request) + 9.0)),
        });
    let search = home
        .on(&mock, &format!("optimize {MINE} --form value --max-requests 150 --json"))
        .ok()
        .json();

    assert_eq!(
        (&search["metric"], &search["test"]["verdict"]),
        (&json!("mae"), &json!("better")),
        "{search}"
    );
    assert!(near(&search["test"]["before"], 9.0) && near(&search["test"]["after"], 2.0));
}

/// `CHEMPROMPT_TEST_PYTHON` names a Python that has the `openai` package.
#[test]
#[ignore = "needs Python with the OpenAI SDK"]
fn the_python_file_sends_what_we_send() {
    let python = std::env::var("CHEMPROMPT_TEST_PYTHON").expect("set CHEMPROMPT_TEST_PYTHON");
    let home = Home::new();
    let mock = Mock::start(|request| match request.body["stream"] == true {
        true => Response::text("Answer: 1"),
        false => Response::json(200, json!({"choices": [{"message": {"content": "Answer: 1"}}]})),
    });
    home.write("odd.prompt", "--- knowledge\nIt costs $5 {or} \"\"\" \\n.\n--- examples: 2\n--- expert: a\nA\n--- expert: b\nB");
    let flags = "--prompt odd.prompt --form value --temperature 0.3 --max-tokens 99";
    let sent = |from: usize, ignored: &[&str]| {
        let mut bodies: Vec<Value> =
            mock.requests()[from..].iter().map(|request| request.body.clone()).collect();
        for body in bodies.iter_mut().filter_map(Value::as_object_mut) {
            body.retain(|name, _| !name.starts_with("stream") && !ignored.contains(&name.as_str()));
        }
        bodies.sort_by_key(|body| body["messages"].to_string());
        bodies
    };
    let in_python = |code: &str| {
        Output::of(&mut home.shell(&format!("{python} -c 'import tuned; {code}'"))).ok()
    };

    home.on(&mock, &format!("prompt export logp --material aspirin {flags} -o tuned.py")).ok();
    home.on(&mock, &format!("ask aspirin logp {flags}")).ok();
    let ours = sent(0, &[]);
    assert_eq!(
        in_python("print(tuned.ask(**tuned.EXAMPLE))").stdout,
        "['Answer: 1', 'Answer: 1']\n"
    );
    assert_eq!(sent(2, &[]), ours);

    home.write("one.csv", "name,smiles,logp\nour ester,CCOC(C)=O,0.7\n");
    home.on(
        &mock,
        "prompt export logp --material aspirin --strategy expert --form value -o tuned.py",
    )
    .ok();
    home.run(&[
        "ask",
        "our ester",
        "logp",
        "--data",
        "one.csv",
        "--strategy",
        "expert",
        "--form",
        "value",
        "--model",
        "openai:mock",
        "--base-url",
        &mock.url(),
    ])
    .ok();
    let ours = sent(4, &["seed"]);
    in_python(r#"tuned.ask(name="our ester", smiles="CCOC(C)=O")"#);
    assert_eq!(sent(5, &["seed"]), ours);
}
