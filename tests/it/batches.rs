//! Batches: resuming, detaching, budgets, and the faults of a service.

use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;

use crate::mock::{Mock, Response};
use crate::support::{Home, eventually};

const RUN: &str = "run --strategy zero-shot --task logp --split test --json";

fn clean_results(line: &str) -> Value {
    Home::new().on(&Mock::start(Mock::guess), line).ok().json()["results"].clone()
}

/// Answers ten requests, and then none until the flag is set.
fn stalling() -> (Mock, Arc<AtomicBool>) {
    let open = Arc::new(AtomicBool::new(false));
    let is_open = open.clone();
    let mock =
        Mock::start(move |request| match request.number < 10 || is_open.load(Ordering::SeqCst) {
            true => Mock::guess(request),
            false => Response::text("Answer: E").stalled(),
        });
    (mock, open)
}

#[test]
fn after_a_kill_only_what_was_in_flight_is_asked_again() {
    let (home, (mock, open)) = (Home::new(), stalling());
    let mut child = home
        .command_on(&mock, &format!("{RUN} --concurrency 4"))
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    eventually("four stalled requests", || mock.requests().len() == 14);
    home.line("run --resume").fails(1, "already running");
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(home.line("runs --json").json()["state"], "interrupted");
    open.store(true, Ordering::SeqCst);
    assert_eq!(home.line("run --resume --json").ok().json()["results"], clean_results(RUN));
    assert_eq!(mock.requests().len(), 44);
}

#[test]
fn a_detached_run_outlives_its_starter_and_can_be_stopped_and_watched() {
    let (home, (mock, open)) = (Home::new(), stalling());
    home.on(&mock, &format!("{RUN} --detach")).ok();
    eventually("ten answers", || home.line("runs --json").json()["graded"] == 10);
    assert!(home.line("runs cancel").ok().stderr.contains("cancelled at 10 of 40"));
    open.store(true, Ordering::SeqCst);
    home.line("run --resume --detach").ok();
    assert_eq!(home.line("runs watch --json").ok().json()["results"], clean_results(RUN));
}

#[test]
fn repeats_are_separate_samples_and_each_is_cached() {
    let (home, mock) = (Home::new(), Mock::start(Mock::guess));
    for repeats in [2, 3] {
        home.on(&mock, &format!("{RUN} --repeats {repeats}")).ok();
        assert_eq!(mock.requests().len(), 40 * repeats);
    }
    home.on(&mock, &format!("{RUN} --min-accuracy 0.99")).fails(3, "is below 0.99");
}

#[test]
fn with_three_in_ten_requests_failing_the_totals_are_those_of_a_clean_run() {
    let mock = Mock::start(|request| match crate::support::scatter(request.number) % 20 {
        0 => Response::rate_limited("0"),
        1 => Response::error(500, "oops"),
        2 => Response::text("Answer: E").cut(),
        3 => Response::text("Answer: E").failing(),
        4 => Response::text("Answer: E").stalled(),
        5 => Mock::guess(request).split(),
        _ => Mock::guess(request),
    });
    let (home, run) =
        (Home::new(), "run --strategy zero-shot --split test --limit 160 --concurrency 64 --json");
    home.write(
        "config.toml",
        format!(
            "[endpoints.openai]\nbase_url = \"{}\"\nstall_timeout = 2\nretry_wait = 0.01\n",
            mock.url()
        ),
    );
    assert_eq!(
        home.on(&mock, &format!("{run} --config config.toml")).ok().json()["results"],
        clean_results(run)
    );
    assert!(mock.requests().len() > 190);
}

#[test]
fn a_wrong_key_stops_the_run_with_one_message_and_it_can_be_resumed() {
    let (home, refusing) = (Home::new(), Mock::start(|_| Response::error(401, "no such key")));
    assert_eq!(
        home.on(&refusing, RUN).fails(1, "--resume 1").stderr.matches("no such key").count(),
        1
    );
    assert!(refusing.requests().len() < 40);
    assert_eq!(
        home.on(&Mock::start(Mock::guess), "run --resume --json").ok().json()["state"],
        "done"
    );
}

#[test]
fn a_budget_is_never_passed_and_needs_a_price() {
    let mock = Mock::start(Mock::guess);
    let home = priced(&mock);
    let paid = format!("{RUN} --config config.toml --model lab:mock --max-tokens 10");
    assert!(home.line(&format!("{paid} --dry-run")).ok().json()["dollars"].as_f64() > Some(2.0));
    home.line(&format!("{paid} --budget 2")).fails(1, "over budget");
    let spent = home.line("runs --json").json()["dollars"].as_f64().unwrap();
    assert!(spent > 1.0 && spent <= 2.0, "{spent}");
    home.on(&mock, "run --budget 1").fails(2, "needs the price");
}

fn priced(mock: &Mock) -> Home {
    let home = Home::new();
    let price = "price = { input = 1000, output = 1000 }";
    home.write(
        "config.toml",
        format!("model = \"lab:mock\"\n[endpoints.lab]\nbase_url = \"{}\"\n{price}", mock.url()),
    );
    home
}

#[test]
fn streams_that_break_off_count_against_the_budget() {
    let mock = Mock::start(|_| Response::text("Let me think").cut());
    let home = priced(&mock);
    let run = "run --config config.toml --strategy zero-shot --task logp --material aspirin --max-tokens 10";
    home.line(&format!("{run} --budget 0.35")).fails(1, "over budget");
    let spent = home.line("runs --json").json()["dollars"].as_f64().unwrap();
    assert!(spent > 0.0 && spent <= 0.35 && mock.requests().len() < 4, "{spent}");
}

#[test]
fn a_budget_caps_replies_and_still_finds_them_in_the_cache() {
    let mock = Mock::start(Mock::guess);
    let home = priced(&mock);
    for flags in ["--limit 2", "--limit 4 --budget 100", "--limit 4"] {
        home.line(&format!("run --config config.toml --strategy zero-shot {flags}")).ok();
    }
    let is_capped =
        |request: &crate::mock::Request| request.body.to_string().contains("tokens\":1024");
    assert_eq!(
        mock.requests().iter().map(is_capped).collect::<Vec<_>>(),
        [false, false, true, true]
    );
}
