//! Which line helps, against a model whose error depends on two lines of the prompt.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use crate::failures::{DATA, home_with_molecules, molecule};
use crate::mock::{Mock, Request, Response};
use crate::support::Home;

const PROMPT: &str = "--- knowledge\nIdle one.\nGood rule.\nIdle two.\nBad rule.\nIdle three.\n\
                      --- user\n{{ question }}\n";

/// Any change to a request draws new noise.
fn pupil(request: &Request) -> Response {
    let mut hasher = DefaultHasher::new();
    request.body["messages"].to_string().hash(&mut hasher);
    let noise = (hasher.finish() % 100) as f64 / 100.0;

    let error = noise + f64::from(!request.says("Good")) + f64::from(request.says("Bad"));
    Response::text(&format!("Answer: {}", (molecule(request) % 7) as f64 + error))
}

fn home_with_prompt() -> Home {
    let home = home_with_molecules();
    home.write("mine.prompt", PROMPT);
    home
}

fn ablate(more: &str) -> String {
    format!("ablate {DATA} --prompt mine.prompt --json {more}")
}

fn verdicts(found: &Value) -> Value {
    found["parts"].as_array().unwrap().iter().map(|part| part["verdict"].clone()).collect()
}

#[test]
fn planted_lines_are_found_and_settled_ones_cost_no_more() {
    let (home, mock) = (home_with_prompt(), Mock::start(pupil));
    assert_eq!(home.on(&mock, &ablate("--dry-run")).ok().json()["requests"], 6 * 60);
    assert_eq!(mock.requests().len(), 0);

    let found = home.on(&mock, &ablate("")).ok().json();
    let idle = "could be noise";
    assert_eq!(verdicts(&found), json!([idle, "helps", idle, "hurts", idle]), "{found}");
    let [good, bad] = [1, 3].map(|at| &found["parts"][at]);
    assert_eq!((&good["line"], &good["text"]), (&json!(3), &json!("Good rule.")));
    for (part, planted) in [(good, 1.0), (bad, -1.0)] {
        let [low, high] = [0, 1].map(|end| part["effect_ci"][end].as_f64().unwrap());
        assert!(low < planted && planted < high && low * high > 0.0, "{part}");
    }

    let sent = mock.requests().len();
    assert!(sent <= 4 * 60 + 2 * 24 && found["requests"] == sent, "{sent}");
    assert_eq!(home.on(&mock, &ablate("")).ok().json()["parts"], found["parts"]);
    assert_eq!(mock.requests().len(), sent);
}

#[test]
fn idle_lines_are_seldom_marked_however_many_there_are() {
    let (home, mock) = (home_with_molecules(), Mock::start(pupil));
    let lines: String = (0..20).map(|number| format!("Idle {number}.\n")).collect();
    home.write("mine.prompt", format!("--- knowledge\n{lines}"));
    let found = home.on(&mock, &ablate("--limit 36")).ok().json();
    assert_eq!(verdicts(&found), json!(vec!["could be noise"; 20]));
}

#[test]
fn it_leaves_no_revision_or_run_until_the_harmful_line_is_dropped() {
    let (home, mock) = (home_with_prompt(), Mock::start(pupil));
    let of_prompt = |command: &str| {
        home.line(&format!("prompt {command} affinity --data mine.toml --strategy mine"))
    };
    home.on(&mock, &format!("run {DATA} --prompt mine.prompt")).ok();
    let stored = || [of_prompt("history").ok().stdout, home.line("report --json").ok().stdout];
    let before = stored();

    home.on(&mock, &ablate("--limit 24")).ok();
    assert_eq!(stored(), before);

    home.on(&mock, &ablate("--limit 24 --apply")).ok();
    assert_eq!(of_prompt("show").ok().stdout, PROMPT.replace("Bad rule.\n", ""));
    assert!(of_prompt("history").ok().stdout.contains("without 1 part that hurt"));
}

#[test]
fn it_resumes_after_a_fault_without_asking_anything_twice() {
    let failing = Mock::start(|request| match request.number {
        100 => Response::error(401, "expired"),
        _ => pupil(request),
    });
    let (home, line) = (home_with_prompt(), ablate("--limit 24 --concurrency 1"));
    home.on(&failing, &line).fails(1, "the same command goes on");
    let resumed = home.on(&failing, &line).ok().json();

    let steady = Mock::start(pupil);
    assert_eq!(resumed["parts"], home_with_prompt().on(&steady, &line).ok().json()["parts"]);
    assert_eq!(failing.requests().len(), steady.requests().len() + 1);
}

#[test]
fn a_prompt_without_parts_is_refused() {
    let (home, mock) = (home_with_molecules(), Mock::start(pupil));
    home.on(&mock, &format!("ablate {DATA} --strategy zero-shot")).fails(2, "no part to leave out");
}

#[test]
fn the_analogues_are_one_part() {
    let mock = Mock::start(|request| {
        let has_analogues = request.body["messages"].as_array().unwrap().len() > 1;
        Response::text(if has_analogues { "Answer: 3" } else { "Answer: 30" })
    });
    let home = home_with_molecules();
    home.write("mine.prompt", "--- similar: 2\n--- user\n{{ question }}\n");
    let found = home.on(&mock, &ablate("")).ok().json();
    assert_eq!(found["parts"][0]["text"], "--- similar: 2");
    assert_eq!(verdicts(&found), json!(["helps"]));
}
