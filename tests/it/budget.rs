//! A budget against services that count in awkward ways. Each mock keeps the true bill.

use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::json;

use crate::mock::{Mock, Request, Response};
use crate::support::{Home, eventually};

const RUN: &str = "run --config config.toml --strategy zero-shot --task logp --split test";
/// Only output costs anything.
const DOLLARS_PER_TOKEN: f64 = 1e-5;

struct Service {
    mock: Mock,
    home: Home,
    tokens: Arc<AtomicU64>,
}

impl Service {
    /// The handler gives a response, and the tokens that are billed for it.
    fn new(settings: &str, handler: fn(&Request) -> (Response, u64)) -> Self {
        let tokens = Arc::new(AtomicU64::new(0));
        let bill = tokens.clone();
        let mock = Mock::start(move |request| {
            let (response, billed) = handler(request);
            bill.fetch_add(billed, Ordering::SeqCst);
            response
        });

        let home = Home::new();
        let config = format!(
            "model = 'lab:m'\n[endpoints.lab]\nbase_url = '{}'\nretry_wait = 0.001\n\
             price = {{ input = 0, output = 10 }}\n{settings}",
            mock.url()
        );
        home.write("config.toml", config);
        Self { mock, home, tokens }
    }

    fn billed(&self) -> f64 {
        self.tokens.load(Ordering::SeqCst) as f64 * DOLLARS_PER_TOKEN
    }

    fn recorded(&self) -> f64 {
        self.home.line("runs --json").json()["dollars"].as_f64().unwrap()
    }

    #[track_caller]
    fn assert_recorded_is_billed(&self) {
        let (recorded, billed) = (self.recorded(), self.billed());
        assert!((recorded - billed).abs() < 1e-9, "{recorded} recorded, {billed} billed");
    }
}

/// The most tokens that the request allows, over all its choices.
fn allowed(request: &Request) -> u64 {
    request.body["max_tokens"].as_u64().unwrap() * request.body["n"].as_u64().unwrap_or(1)
}

fn using(tokens: u64, text: &str, reason: &str) -> (Response, u64) {
    let usage = json!({"prompt_tokens": 10, "completion_tokens": tokens});
    (Response::counted(text, reason, usage), tokens)
}

#[test]
fn a_budget_holds_however_the_service_counts() {
    type Handler = fn(&Request) -> (Response, u64);
    let cases: [(&str, Handler); 5] = [
        ("params.max_tokens = 2000", |request| using(allowed(request), "Answer: A", "stop")),
        ("params.n = 8", |request| using(allowed(request), "Answer: A", "stop")),
        ("# thinking is only in the total, and passes the limit", |_| {
            let usage = json!({"prompt_tokens": 10, "completion_tokens": 3, "total_tokens": 1510});
            (Response::counted("Answer: A", "stop", usage), 1500)
        }),
        ("# no counts", |request| {
            (Response::counted("Answer: A", "stop", json!(null)), allowed(request))
        }),
        ("# cut during hidden reasoning", |request| (Response::events([]).cut(), allowed(request))),
    ];
    for (settings, handler) in cases {
        let service = Service::new(settings, handler);
        service.home.line(&format!("{RUN} --max-tokens 500 --budget 0.05")).fails(1, "over budget");
        let billed = service.billed();
        assert!(billed > 0.02 && billed <= 0.05 + 1e-9, "{settings}: {billed}");
        service.assert_recorded_is_billed();
    }
}

#[test]
fn requests_that_are_turned_down_cost_nothing() {
    let service = Service::new("", |request| match request.number {
        0 => (Response::rate_limited("0"), 0),
        1 => (Response::error(500, "oops"), 0),
        2 => (Response::error(400, "flagged by moderation"), 0),
        _ => using(7, "Answer: A", "stop"),
    });
    service.home.line(&format!("{RUN} --limit 3 --budget 1")).ok();
    assert!(service.billed() > 0.0);
    service.assert_recorded_is_billed();
}

#[test]
fn streams_that_are_cancelled_or_killed_are_paid_for() {
    for signal in ["-INT", "-KILL"] {
        let service =
            Service::new("", |request| (Response::events([]).stalled(), allowed(request)));
        let line = format!("{RUN} --limit 2 --budget 1");
        let mut command = service.home.command(&line.split(' ').collect::<Vec<_>>());
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        eventually("both requests", || service.mock.requests().len() == 2);
        eventually("their reservations", || service.recorded() > 0.02);

        let kill = format!("kill {signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        child.wait().unwrap();
        service.assert_recorded_is_billed();
    }
}

#[test]
fn params_that_remove_the_limit_are_refused_under_a_budget() {
    let service = Service::new("params.max_tokens = -1", |_| using(1, "Answer: A", "stop"));
    service.home.line(&format!("{RUN} --budget 1")).fails(2, "needs a limit");
    assert!(service.mock.requests().is_empty());
}

#[test]
fn a_limit_that_starves_a_reasoning_model_stops_the_run_early() {
    let service = Service::new("", |request| match allowed(request) {
        limit @ ..2000 => using(limit, "", "length"),
        _ => using(2000, "Answer: A", "stop"),
    });
    for flags in ["--budget 5", "--max-tokens 100"] {
        let before = service.mock.requests().len();
        let line = format!("{RUN} --concurrency 1 {flags}");
        service.home.line(&line).fails(1, "Raise --max-tokens");
        assert_eq!(service.mock.requests().len() - before, 3);
    }
    service.home.line(&format!("{RUN} --limit 4 --budget 5 --max-tokens 3000")).ok();
}

#[test]
fn under_a_budget_the_judge_may_use_a_raised_limit() {
    let service = Service::new("", |_| using(1, "Hmm, well.", "stop"));
    let line = format!("{RUN} --limit 1 --budget 5 --max-tokens 3000 --judge lab:judge");
    service.home.line(&line).fails(1, "verdict cannot be read");

    let requests = service.mock.requests();
    let judged = requests.iter().find(|request| request.body["model"] == "judge").unwrap();
    assert_eq!(allowed(judged), 3000);
}
