//! A score or a verdict credits only the prompt.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::mock::{Mock, Request, Response};
use crate::support::{Home, scatter};

const RUN: &str = "run --data mine.toml --json";

/// Twenty things, each with a yes-or-no truth.
fn write_data(home: &Home, truth: impl Fn(usize) -> &'static str) {
    let rows: String = (0..20).map(|row| format!("thing{row},{}\n", truth(row))).collect();
    home.write("mine.csv", format!("name,shiny\n{rows}"));
    home.write(
        "mine.toml",
        r#"domain = "thing"
table = "mine.csv"
identity = [{ id = "name", name = "name" }]
[[tasks]]
id = "shiny"
name = "shine"
question = "Is it shiny?"
answer = { kind = "class", classes = ["Yes", "No"] }
"#,
    );
}

fn home_with_data() -> Home {
    let home = Home::new();
    write_data(&home, |_| "Yes");
    home.write("a.prompt", "{{ question }}");
    home.write("b.prompt", "Look closely. {{ question }}");
    home
}

fn saying(is_yes: bool) -> Response {
    Response::text(if is_yes { "Answer: Yes" } else { "Answer: No" })
}

fn right_when_warm(request: &Request) -> Response {
    saying(request.body["temperature"] == json!(1.0))
}

fn accuracy(results: &Value) -> f64 {
    results["results"][0]["accuracy"].as_f64().unwrap()
}

#[test]
fn other_conditions_earn_the_prompt_no_verdict_until_it_is_run_under_them() {
    let (home, mock) = (home_with_data(), Mock::start(right_when_warm));
    home.on(&mock, &format!("{RUN} --prompt a.prompt --temperature 0")).ok();
    home.on(&mock, &format!("{RUN} --prompt b.prompt --temperature 1")).ok();

    let compared = home.line("compare 1 2 --json").ok();
    assert_eq!(
        (&compared.json()["verdict"], &compared.json()["differs"]),
        (&json!(null), &json!(["temperature"]))
    );
    assert!(compared.stderr.contains("--rerun"));
    assert!(home.line("compare 1 2").ok().stdout.contains("temperature 0 → 1"));
    assert!(home.line("report 1 2 --format html").ok().stdout.contains("no verdict"));

    let again = home.line("compare 1 2 --rerun --json").ok().json();
    assert_eq!((&again["verdict"], &again["difference"]), (&json!("noise"), &json!(0.0)));
    assert_eq!(again["differs"], json!([]));
}

#[test]
fn one_prompt_under_two_conditions_gets_a_verdict_on_the_conditions() {
    let (home, mock) = (home_with_data(), Mock::start(right_when_warm));
    home.on(&mock, &format!("{RUN} --prompt a.prompt --temperature 0")).ok();
    home.on(&mock, &format!("{RUN} --prompt a.prompt --temperature 1")).ok();

    let text = home.line("compare 1 2").ok().stdout;
    assert!(text.contains("better:") && text.contains("the verdict is on: temperature"), "{text}");
}

#[test]
fn another_server_or_other_parameters_in_the_config_are_other_conditions() {
    let (home, mock) = (home_with_data(), Mock::replying("Answer: Yes"));
    for (prompt, top_p) in [("a", 0.1), ("b", 0.9)] {
        let url = mock.url();
        home.write(
            "c.toml",
            format!("[endpoints.lab]\nbase_url = \"{url}\"\nparams = {{ top_p = {top_p} }}"),
        );
        home.line(&format!("{RUN} --config c.toml --model lab:m --prompt {prompt}.prompt")).ok();
    }
    assert_eq!(home.line("compare 1 2 --json").ok().json()["differs"], json!(["server"]));
}

#[test]
fn corrected_truths_are_not_paired_until_the_old_run_is_rescored() {
    let (home, mock) = (home_with_data(), Mock::replying("Answer: No"));
    home.on(&mock, &format!("{RUN} --prompt a.prompt")).ok();
    write_data(&home, |_| "No");
    home.on(&mock, &format!("{RUN} --prompt b.prompt")).ok();
    home.line("compare 1 2").fails(2, "another wording or truth");

    let rescored = home.line("rescore 1 --data mine.toml --json").ok();
    assert!(rescored.stderr.contains("20 truths changed"), "{rescored:?}");
    assert_eq!(accuracy(&rescored.json()), 1.0);
    assert_eq!(home.line("compare 1 2 --json").ok().json()["verdict"], "noise");
}

#[test]
fn a_truth_that_leaves_its_options_is_not_scored() {
    let (home, mock) = (Home::new(), Mock::start(Mock::guess));
    home.write("mine.csv", "name,smiles,logp\nethanol,CCO,-0.3\n");
    home.on(&mock, "run --data mine.csv --strategy zero-shot --task logp").ok();
    home.write("mine.csv", "name,smiles,logp\nethanol,CCO,12\n");

    let rescored = home.line("rescore --data mine.csv --json").ok();
    assert!(rescored.stderr.contains("left unscored"), "{rescored:?}");
    assert_eq!(rescored.json()["results"][0]["unscored"], 1);
}

#[test]
fn misses_are_those_by_todays_truths_and_take_the_prompt_that_is_given() {
    let (home, mock) = (home_with_data(), Mock::replying("Answer: Yes"));
    home.on(&mock, &format!("{RUN} --prompt a.prompt")).ok();
    write_data(&home, |row| if row < 3 { "No" } else { "Yes" });

    let rerun = home.line(&format!("{RUN} --misses --prompt b.prompt")).ok();
    assert!(rerun.stderr.contains("3 truths changed"), "{rerun:?}");
    let asked = &mock.requests()[20..];
    assert!(asked.len() == 3 && asked.iter().all(|request| request.says("Look closely.")));
}

#[test]
fn a_rerun_of_misses_earns_no_verdict_and_lifts_no_later_run() {
    let home = home_with_data();
    let mock = Mock::start(|request| {
        saying(request.number >= 20 || scatter(request.number).is_multiple_of(5))
    });
    let first = home.on(&mock, &format!("{RUN} --prompt a.prompt")).ok().json();
    assert_eq!(accuracy(&home.line(&format!("{RUN} --misses 1 --no-cache")).ok().json()), 1.0);

    let compared = home.line("compare 1 2 --json").ok();
    assert_eq!(compared.json()["verdict"], json!(null));
    assert!(compared.stderr.contains("only earlier misses"));
    let again = home.on(&mock, &format!("{RUN} --prompt a.prompt")).ok().json();
    assert_eq!(accuracy(&again), accuracy(&first));
}

#[test]
fn errors_stand_beside_the_score() {
    let home = home_with_data();
    let mock = Mock::start(|request| match request.number {
        ..12 => Response::error(400, "no"),
        _ => saying(true),
    });
    home.on(&mock, &format!("{RUN} --prompt a.prompt")).fails(1, "12 errors");
    assert!(home.line("runs").ok().stdout.contains("1.00, 12 errors"));
}

#[test]
fn one_address_is_refused_for_two_providers() {
    let mock = Mock::replying("Answer: Yes");
    let line = format!("{RUN} --prompt a.prompt --model ollama:big");
    home_with_data().on(&mock, &line).fails(2, "two providers");
    assert!(mock.requests().is_empty());
}

#[test]
fn the_rest_of_a_run_at_another_server_keeps_its_own_conditions() {
    let home = home_with_data();
    let first =
        Mock::start(
            |request| if request.number < 8 { saying(true) } else { Response::error(400, "no") },
        );
    home.on(&first, &format!("{RUN} --prompt a.prompt")).fails(1, "--resume");

    let second = Mock::replying("Answer: Yes");
    let resumed = home.line(&format!("run --resume --base-url {}", second.url())).ok();
    assert!(resumed.stderr.contains("under other conditions: server"), "{resumed:?}");
    home.on(&second, &format!("{RUN} --prompt b.prompt")).ok();
    assert_eq!(home.line("compare 1 2 --json").ok().json()["differs"], json!(["server"]));
}

#[test]
fn an_override_lapses_when_the_truth_changes() {
    let (home, mock) = (home_with_data(), Mock::replying("Answer: No"));
    let overridden = || {
        let asked = home.on(&mock, "ask thing0 shiny --data mine.toml --prompt a.prompt --json");
        asked.ok().json()["overridden"].clone()
    };
    overridden();
    home.line("override thing0 shiny 0.5").ok();
    assert_eq!(overridden(), true);

    write_data(&home, |_| "No");
    assert_eq!(overridden(), false);
}

#[test]
fn a_judge_skips_the_cache_when_told_to() {
    let (home, mock) = (Home::new(), Mock::replying("Answer: 1.26"));
    let line = json!({"task": "density", "truth": 1.26, "reply": "Somewhat denser than water."});
    home.write("replies.jsonl", line.to_string());
    for _ in 0..2 {
        home.line(&format!(
            "grade replies.jsonl --no-cache --judge-all --judge openai:j --base-url {}",
            mock.url()
        ));
    }
    assert_eq!(mock.requests().len(), 2);
}

#[test]
fn an_ignored_flag_draws_a_warning_and_is_not_in_the_help() {
    let home = Home::new();
    let listed = home.line("sessions --temperature 1 --json").ok();
    assert_eq!(listed.stderr, "warning: sessions ignores --temperature\n");
    assert_eq!(home.line("questions --limit 1 --seed 3 --json").ok().stderr, "");

    let help = |line| home.line(line).ok().stdout;
    assert!(
        !help("sessions --help").contains("--temperature")
            && help("sessions --help").contains("--db")
    );
    assert!(
        !help("case list --help").contains("--model")
            && help("case fork --help").contains("--model")
    );
}

#[test]
fn an_unreadable_reply_is_clarified_once_and_both_turns_are_kept() {
    let home = home_with_data();
    let second_turns = std::sync::Arc::new(AtomicUsize::new(0));
    let counted = second_turns.clone();
    let mock = Mock::start(move |request| match request.says("only your final answer") {
        true => saying(counted.fetch_add(1, Ordering::SeqCst) < 100),
        false => Response::finishing("Let me think about whether", "length"),
    });
    let ask = "ask thing0 shiny --data mine.toml --prompt a.prompt";
    assert_eq!(home.on(&mock, &format!("{ask} --json")).ok().json()["unanswered"], "cut_off");

    let shown = home.on(&mock, &format!("{ask} --clarify")).ok().stdout;
    assert!(
        shown.contains("whether") && shown.contains("asked again") && shown.contains("score 1.0")
    );
    home.on(&mock, &format!("{ask} --clarify")).ok();
    assert_eq!((mock.requests().len(), second_turns.load(Ordering::SeqCst)), (2, 1));

    home.line("sessions export default moved").ok();
    home.line("sessions import moved --db other.db").ok();
    let reply = &home.line("export --db other.db").ok().json()["replies"][0];
    assert_eq!(
        (&reply["earlier"][0]["text"], &reply["text"]),
        (&json!("Let me think about whether"), &json!("Answer: Yes"))
    );
}
