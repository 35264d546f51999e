//! `ask`, `questions`, `prompt`, `material`, `override` and the judge.

use serde_json::json;

use crate::mock::{Mock, Response};
use crate::support::Home;

#[test]
fn the_test_split_has_1280_questions_and_each_key_holds_its_truth() {
    let questions = Home::new().line("questions --split test --json").ok().json_lines();
    assert_eq!(questions.len(), 1280);
    for question in questions.iter().filter(|question| !question["key"].is_null()) {
        let truth: f64 = question["truth"].as_str().unwrap().parse().unwrap();
        let option = &question["options"]["ABCDE".find(question["key"].as_str().unwrap()).unwrap()];
        let within = option[0].as_f64().is_none_or(|low| low <= truth)
            && option[1].as_f64().is_none_or(|high| truth < high);
        assert!(option.as_f64().map_or(within, |value| value == truth), "{question}");
    }
}

#[test]
fn ask_sends_what_the_dry_run_shows_and_then_uses_the_cache() {
    let (home, mock) = (Home::new(), Mock::replying("Answer: 4"));
    let dry = home.on(&mock, "ask PACLITAXEL hbond_donors --dry-run --json").ok().json();
    assert!(mock.requests().is_empty() && dry["leaks"] == json!([]));
    let first = home.on(&mock, "ask paclitaxel hbond_donors --json").ok().json();
    assert_eq!(
        [&first["choice"], &first["score"], &first["replies"][2]["cached"]],
        [&json!("C"), &json!(1.0), &json!(false)]
    );
    for request in dry["requests"].as_array().unwrap() {
        assert!(mock.requests().iter().any(|sent| sent.body["messages"] == request["messages"]));
    }
    assert!(home.on(&mock, "ask paclitaxel hbond_donors").ok().stdout.contains("(cached)"));
    assert_eq!(mock.requests().len(), 3);
    home.on(&mock, "ask paclitaxel hbond_donors --quick --fresh").ok();
    assert_eq!(mock.requests().len(), 4);
}

#[test]
fn bad_input_is_named_with_its_place() {
    let home = Home::new();
    home.line("ask paclitaxl logp").fails(2, "Did you mean \"paclitaxel\"?");
    home.write("bad.prompt", "--- system\nx\n{{ smile }}");
    home.line("ask aspirin logp --prompt bad.prompt --dry-run")
        .fails(2, "bad.prompt, line 3: unknown variable");
    home.write("leaky.prompt", "{{ question }} {{ truth }}");
    assert_eq!(
        home.line("ask aspirin logp --prompt leaky.prompt --dry-run --json").ok().json()["leaks"]
            [0]["line"],
        1
    );
}

#[test]
fn a_set_prompt_is_the_sessions_own_and_each_run_makes_a_revision() {
    let (home, mock) = (Home::new(), Mock::replying("Answer: A"));
    home.write("mine.prompt", "Mine. {{ question }}");
    home.on(&mock, "ask aspirin logp").ok();
    home.line("prompt set logp --prompt mine.prompt").ok();
    home.on(&mock, "ask aspirin logp").ok();
    assert!(mock.requests()[3].question().starts_with("Mine. Name: aspirin"));
    assert_eq!(home.line("prompt history logp --json").ok().json_lines()[1]["parent"], 1);
    assert!(!home.line("prompt show logp --session other").ok().stdout.contains("Mine."));
}

#[test]
fn an_own_crystal_gets_its_density_as_a_truth() {
    let (home, mock) = (Home::new(), Mock::replying("Answer: 2.0 g/cm3"));
    home.line("material add KCl --name sylvite --cell 6.29,6.29,6.29 --z 4").ok();
    assert_eq!(home.on(&mock, "ask sylvite crystal_density --json").ok().json()["truth"], "1.990");
    assert_eq!(home.on(&mock, "ask sylvite band_gap --json").ok().json()["score"], json!(null));
    home.line("material add C1CC").fails(2, "^");
}

#[test]
fn an_override_survives_rescoring_and_keeps_the_original() {
    let (home, mock) = (Home::new(), Mock::replying("Answer: 8"));
    home.on(&mock, "ask paclitaxel hbond_donors").ok();
    home.line("override paclitaxel hbond_donors 0.6 --note close").ok();
    assert_eq!(home.line("rescore --json").ok().json()["results"][0]["accuracy"], 0.6);
    assert_eq!(home.line("export --format jsonl").ok().json()["rule_score"], 0.0);
}

#[test]
fn a_verdict_that_cannot_be_read_is_an_error_and_not_a_zero() {
    let (home, mock) = (Home::new(), Mock::replying("Hmm, well."));
    let results = home
        .on(&mock, "run --task logp --limit 2 --strategy zero-shot --judge openai:judge --json")
        .fails(1, "verdict cannot be read")
        .json();
    assert_eq!([&results["results"][0]["n"], &results["results"][0]["errors"]], [0, 2]);
    home.write(
        "replies.jsonl",
        r#"{"task": "drugability", "truth": "Yes", "reply": "Hmm, well."}"#,
    );
    assert_eq!(
        home.on(&mock, "grade replies.jsonl --judge openai:judge")
            .fails(1, "line 1: the judge's")
            .stdout,
        ""
    );
}

#[test]
fn suggest_prints_a_diff_and_applies_it_only_when_told() {
    let mock = Mock::start(|request| {
        Response::text(if request.says("<text>") {
            "<text>Count NH too.</text>"
        } else {
            "Answer: 2"
        })
    });
    let home = Home::new();
    let is_applied = || home.line("prompt show hbond_donors").stdout.contains("Count NH too.");
    assert!(
        home.on(&mock, "suggest paclitaxel hbond_donors").ok().stdout.contains("+Count NH too.")
            && !is_applied()
    );
    home.on(&mock, "suggest paclitaxel hbond_donors --apply").ok();
    assert!(is_applied());
}

#[test]
fn the_man_page_and_completions_know_the_commands() {
    let home = Home::new();
    assert!(
        ["man", "completions bash", "completions zsh"].iter().all(|line| home
            .line(line)
            .ok()
            .stdout
            .contains("optimize"))
    );
}
