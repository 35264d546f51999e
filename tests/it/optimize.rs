//! The optimiser, against a model that answers well once it is told the rule.

use crate::mock::{Mock, Request, Response};
use crate::support::Home;

const SEARCH: &str = "optimize --task stability --strategy zero-shot --json";

fn pupil(request: &Request, rewrite: &str) -> Response {
    let on_hull = request.question().contains("hull 0 eV");
    Response::text(match (request.says("<text>"), request.says("Stable only at zero.")) {
        (true, _) => rewrite,
        (_, true) if on_hull => "Answer: Yes",
        (_, true) => "Answer: No",
        _ => "I cannot say.",
    })
}

#[test]
fn it_finds_the_rule_within_the_budget_and_sends_test_only_at_the_end() {
    let (home, mock) =
        (Home::new(), Mock::start(|request| pupil(request, "<text>Stable only at zero.</text>")));
    let found = home.on(&mock, &format!("{SEARCH} --max-requests 90 --apply")).ok().json();
    assert_eq!([&found["test"]["before"], &found["test"]["after"]], [0.0, 1.0], "{found}");
    assert!(found["summary"].as_str().unwrap().starts_with("a real gain"));
    let test = home.line("questions --task stability --split test --json").json_lines();
    let is_test = |request: &Request| {
        test.iter().any(|question| request.says(question["text"].as_str().unwrap()))
    };
    let sent = mock.requests();
    assert!(sent.len() <= 90 && found["requests"] == sent.len());
    assert_eq!(sent.iter().position(is_test), Some(sent.len() - 2 * 15));
    assert!(
        home.line("prompt show stability --strategy zero-shot")
            .stdout
            .contains("Stable only at zero.")
    );
}

#[test]
fn children_that_leak_or_break_are_rejected_and_no_gain_is_called_none() {
    for (rewrite, why) in [
        ("It is {{ answer }}.", "it leaks"),
        ("{% if %}", "the template"),
        ("--- expert: x\ny", "marker"),
    ] {
        let mock = Mock::start(move |request| pupil(request, rewrite));
        let found = Home::new().on(&mock, &format!("{SEARCH} --max-requests 60")).ok().json();
        assert!(found["steps"][0]["outcome"]["why"].as_str().unwrap().contains(why), "{found}");
        assert!(
            found["summary"].as_str().unwrap().starts_with("no real gain")
                && mock.requests().len() <= 60
        );
    }
}

#[test]
fn right_answers_become_examples_and_missed_classes_are_covered() {
    let mock = Mock::start(|request| {
        Response::text(if request.says("<text>") {
            ""
        } else {
            "It lies low enough to last a while.\nAnswer: Yes"
        })
    });
    let home = Home::new();
    home.on(&mock, &format!("{SEARCH} --max-requests 60")).ok();
    let child = home.line("prompt show stability --strategy zero-shot --revision 2").ok().stdout;
    assert_eq!(
        (child.matches("--- example: ").count(), child.matches("It lies low").count()),
        (2, 1),
        "{child}"
    );
}

#[test]
fn a_search_that_was_stopped_resumes_to_the_same_result() {
    let mock = Mock::start(|request| match request.number {
        12 => Response::error(401, "expired"),
        _ => pupil(request, "Stable only at zero."),
    });
    let (home, search) = (Home::new(), format!("{SEARCH} --max-requests 90 --concurrency 1"));
    home.on(&mock, &search).fails(1, "--resume");
    let (resumed, whole) = (
        home.line("optimize --task stability --resume --json").ok().json(),
        Home::new().on(&mock, &search).ok().json(),
    );
    assert_eq!((&resumed["test"], &resumed["steps"]), (&whole["test"], &whole["steps"]));
    home.on(&mock, &format!("{SEARCH} --max-requests 5")).fails(2, "allow at least");
}
