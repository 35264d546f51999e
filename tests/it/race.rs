//! Races, against a model whose error depends on its name and on the prompt.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use crate::failures::{DATA, home_with_molecules, molecule};
use crate::mock::{Mock, Request, Response};
use crate::support::Home;

/// Any change to a request draws new noise.
fn pupil(request: &Request) -> Response {
    let mut hasher = DefaultHasher::new();
    request.body.to_string().hash(&mut hasher);
    let noise = (hasher.finish() % 100) as f64 / 100.0;

    let is_bad = request.says("Bad") || request.body["model"] == "bad";
    let error = noise + 2.0 * f64::from(is_bad);
    Response::text(&format!("Answer: {}", (molecule(request) % 7) as f64 + error))
}

fn race(variants: &str) -> String {
    format!("race {variants} {DATA} --strategy zero-shot --json")
}

fn column(found: &Value, field: &str) -> Value {
    found["variants"].as_array().unwrap().iter().map(|one| one[field].clone()).collect()
}

/// With r1, which is bad, and r2, which is named "plain".
fn home_with_revisions(mock: &Mock) -> Home {
    let home = home_with_molecules();
    for text in ["Bad. {{ question }}", "Plain. {{ question }}"] {
        home.write("mine.prompt", text);
        let run = format!("run {DATA} --strategy zero-shot --prompt mine.prompt --limit 1");
        home.on(mock, &run).ok();
    }
    home.line(&format!("prompt mark {DATA} --strategy zero-shot --name plain --star")).ok();
    home
}

#[test]
fn clear_losers_stop_early_and_equals_run_to_the_end() {
    let mock = Mock::start(pupil);
    let home = home_with_revisions(&mock);
    let line = race("r1 plain expert openai:bad");
    let found = home.on(&mock, &line).ok().json();

    assert_eq!(column(&found, "variant"), json!(["r1", "r2 ★ plain", "expert", "openai:bad"]));
    let asked: Vec<u64> = serde_json::from_value(column(&found, "n")).unwrap();
    assert!(asked[0] <= 24 && asked[1] == 60 && asked[2] == 60 && asked[3] <= 24, "{found}");
    let verdicts = column(&found, "verdict");
    assert!(verdicts[0] == "worse" && verdicts[3] == "worse" && found["winner"].is_null());

    let sent = mock.requests().len();
    assert!(sent as u64 <= asked.iter().sum::<u64>() + 2, "{sent}");
    assert_eq!(column(&home.on(&mock, &line).ok().json(), "mae"), column(&found, "mae"));
    assert_eq!(mock.requests().len(), sent);
    assert!(home.line("runs --json").ok().stdout.contains("lost a race to"));
}

#[test]
fn the_winner_is_asked_about_every_material() {
    let mock = Mock::start(pupil);
    let found = home_with_molecules().on(&mock, &race("openai:bad draft")).ok().json();
    assert_eq!((&found["winner"], &found["variants"][1]["n"]), (&json!("draft"), &json!(60)));
}

#[test]
fn a_variant_whose_requests_all_fail_ends_the_race_with_the_cause() {
    let mock = Mock::start(|request| match request.body["model"] == "bad" {
        true => Response::error(401, "expired"),
        false => pupil(request),
    });
    home_with_molecules().on(&mock, &race("draft openai:bad")).fails(1, "expired");
}

#[test]
fn variants_are_checked_before_anything_is_asked() {
    let mock = Mock::start(pupil);
    let home = home_with_molecules();
    for (variants, cause) in [
        ("draft", "two to four"),
        ("draft draft", "chosen twice"),
        ("draft r9", "no revision 9"),
        ("draft exprt", "Did you mean \"expert\"?"),
    ] {
        home.on(&mock, &race(variants)).fails(2, cause);
    }
    assert_eq!(mock.requests().len(), 0);
}
