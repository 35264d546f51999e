//! The built-in tools, through the real binary.

use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::mock::{Mock, Request, Response};
use crate::support::{Home, eventually};

const ASK: &str = "ask aspirin molecular_weight --form value --strategy tool-calling";
const RUN: &str = "run --task molecular_weight --form value --strategy tool-calling --limit 4";
const SUM: (&str, &str) = ("calculate", r#"{"expression":"90.08*2"}"#);

/// Looks the weight up beside a call of no tool, passes it through `calculate`, and answers.
fn weigher(request: &Request) -> Response {
    let results = request.tool_results();
    let weight = || results[0].lines().find_map(|line| line.strip_prefix("molecular_weight: "));
    match results.len() {
        0 => Response::calling(&[("facts", "{}"), ("oracle", "{}")]),
        2 => Response::calling(&[("calculate", &json!({"expression": weight()}).to_string())]),
        _ => Response::text(&format!("Answer: {} g/mol", results[2])),
    }
}

/// The names of the tools that a request offers.
pub fn offered(request: &Request) -> Vec<&str> {
    let tools = request.body["tools"].as_array().into_iter().flatten();
    tools.filter_map(|tool| tool["function"]["name"].as_str()).collect()
}

#[test]
fn calls_are_run_shown_and_stored_and_a_rerun_asks_nothing() {
    let (home, mock) = (Home::new(), Mock::start(weigher));
    let shown = home.on(&mock, ASK).ok().stdout;
    for part in
        ["Call: facts {}", "Error: there is no tool \"oracle\"", "Result: 180.16", "score 1.0"]
    {
        assert!(shown.contains(part), "{shown}");
    }
    let all = ["calculate", "facts", "match_smarts", "convert_unit", "similar"];
    assert_eq!(offered(&mock.requests()[2]), all);

    let again = home.on(&mock, &format!("{ASK} --json")).ok().json();
    assert_eq!(mock.requests().len(), 3);
    assert_eq!((&again["tool_calls"], &again["tool_assisted"]), (&json!(3), &json!(true)));
    assert_eq!(
        again["replies"][0]["calls"][2],
        json!({"name": "calculate", "arguments": r#"{"expression":"180.16"}"#, "result": "180.16", "is_error": false})
    );
}

#[test]
fn anthropic_gets_both_results_in_one_turn() {
    let call = |index: u64, input: &str| {
        let block = json!({"type": "tool_use", "id": format!("t{index}"), "name": "calculate", "input": {}});
        let (start, rest) = input.split_at(5);
        let piece = |piece| json!({"type": "content_block_delta", "index": index, "delta": {"type": "input_json_delta", "partial_json": piece}});
        [
            json!({"type": "content_block_start", "index": index, "content_block": block}),
            piece(start),
            piece(rest),
        ]
    };
    let ending = |reason: &str| {
        [
            json!({"type": "message_delta", "delta": {"stop_reason": reason}}),
            json!({"type": "message_stop"}),
        ]
    };
    let calls = [call(0, SUM.1), call(1, r#"{"expression":"1/0"}"#)].concat();
    let text = json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Answer: 180.16"}});
    let mock = Mock::scripted([
        Response::events(calls.into_iter().chain(ending("tool_use"))),
        Response::events([text].into_iter().chain(ending("end_turn"))),
    ]);

    let line = format!("{ASK} --json --model anthropic:mock --base-url {}", mock.url());
    assert_eq!(Home::new().line(&line).ok().json()["score"], 1.0);
    let results = &mock.requests()[1].body["messages"][2]["content"];
    assert_eq!(
        results[0],
        json!({"type": "tool_result", "tool_use_id": "t0", "content": "180.16", "is_error": false})
    );
    assert_eq!((&results[1]["tool_use_id"], &results[1]["is_error"]), (&json!("t1"), &json!(true)));
}

#[test]
fn reports_count_the_calls_also_in_an_imported_session() {
    let (home, mock) = (Home::new(), Mock::start(weigher));
    let result = home.on(&mock, &format!("{RUN} --json")).ok().json()["results"][0].clone();
    assert_eq!((&result["tool_calls"], &result["tool_errors"]), (&json!(12), &json!(4)));
    assert_eq!(result["calls_by_tool"], json!({"(unknown)": 4, "calculate": 4, "facts": 4}));

    home.line("sessions export default moved").ok();
    home.line("sessions import moved --db other.db").ok();
    let counted = "in 4 of 4 answers, 12 tool calls ((unknown) 4, calculate 4, facts 4), 4 failed";
    for format in ["table", "html"] {
        let report = home.line(&format!("report 1 --db other.db --format {format}")).ok().stdout;
        assert!(report.contains(counted), "{report}");
    }

    let idle = Home::new().on(&Mock::replying("Answer: 1"), RUN).ok().stdout;
    assert!(idle.contains("called no tool in 4 answers"), "{idle}");
}

#[test]
fn a_kill_between_two_steps_loses_no_finished_one() {
    let is_open = Arc::new(AtomicBool::new(false));
    let mock = Mock::start({
        let is_open = is_open.clone();
        move |request| match request.tool_results().len() == 3 && !is_open.load(Ordering::SeqCst) {
            true => Response::events([]).stalled(),
            false => weigher(request),
        }
    });
    let home = Home::new();
    let mut child = home.command_on(&mock, RUN).stderr(Stdio::null()).spawn().unwrap();
    eventually("every third step", || mock.requests().len() == 12);
    child.kill().and_then(|()| child.wait()).unwrap();

    is_open.store(true, Ordering::SeqCst);
    let result = home.line("run --resume --no-cache --json").ok().json()["results"][0].clone();
    assert_eq!((&result["accuracy"], &result["tool_calls"]), (&json!(1.0), &json!(12)));

    let bodies = |requests: &[Request]| {
        let last = requests.iter().filter(|request| request.tool_results().len() == 3);
        last.map(|request| request.body.to_string()).collect::<std::collections::BTreeSet<_>>()
    };
    let requests = mock.requests();
    assert_eq!(requests.len(), 16);
    assert_eq!(bodies(&requests[..12]), bodies(&requests[12..]));
}

#[test]
fn a_model_that_never_stops_calling_is_stopped_and_may_be_asked_for_its_answer() {
    let mock = Mock::start(|request| match request.says("Now give only") {
        true => Response::text("Answer: 180.16"),
        false => Response::calling(&[SUM; 17]),
    });
    let home = Home::new();
    let output = home.on(&mock, &format!("{ASK} --json")).ok();
    assert!(output.stderr.contains("stopped after 8 rounds"), "{output:?}");
    assert_eq!(output.json()["answered"], false);

    let requests = mock.requests();
    assert_eq!(requests.len(), 10);
    let results = requests[9].tool_results();
    assert_eq!(results.iter().filter(|result| **result == "180.16").count(), 8 * 16);
    assert!(results[16].contains("only 16 calls") && results[8 * 17].contains("give your answer"));

    assert_eq!(home.on(&mock, &format!("{ASK} --clarify --json")).ok().json()["score"], 1.0);
    assert_eq!(mock.requests()[10].tool_results(), results);
}

#[test]
fn the_budget_holds_between_steps() {
    let (home, mock) = (Home::new(), Mock::start(|_| Response::calling(&[SUM])));
    let endpoint = format!("base_url = '{}'\nprice = {{ input = 0, output = 1000 }}", mock.url());
    home.write("c.toml", format!("[endpoints.lab]\n{endpoint}"));

    let line = format!("{RUN} --config c.toml --model lab:m --max-tokens 10 --budget 0.055");
    home.line(&line).fails(1, "budget");
    assert_eq!(mock.requests().len(), 5);
}

#[test]
fn similar_gives_the_analogues_and_never_the_material_itself() {
    let home = Home::new();
    let nearest = home.line("similar aspirin melting_point --limit 10 --json").ok().json_lines();
    let about_nearest = json!({"material": nearest[0]["material"]}).to_string();
    let mock = Mock::scripted([
        Response::calling(&[("similar", r#"{"count":99}"#), ("similar", &about_nearest)]),
        Response::text("Answer: 1"),
    ]);
    home.on(&mock, "ask aspirin melting_point --form value --strategy tool-calling").ok();

    let request = &mock.requests()[1];
    let [own, other] = request.tool_results()[..] else { panic!("{request:?}") };
    assert_eq!(own.lines().count(), 10);
    for (line, analogue) in own.lines().zip(&nearest) {
        let has = |field: &str| line.contains(analogue[field].as_str().unwrap());
        assert!(has("material") && has("truth"), "{line}");
    }
    assert!(other.starts_with("Error: similar is only about the material"), "{other}");
}

#[test]
fn a_model_that_cannot_call_tools_is_found_before_the_batch() {
    let home = Home::new();
    #[cfg(feature = "local")]
    {
        home.line(RUN).fails(2, "the embedded model cannot call tools");
        assert_eq!(home.line("runs --json").ok().stdout, "");
    }

    let refusing = Mock::start(|_| Response::error(400, "m does not support tools").after_ms(100));
    home.on(&refusing, RUN).fails(1, "cannot call tools with mock");
    assert_eq!(refusing.requests().len(), 1);

    let dropping = Mock::start(|_| {
        Response::json(200, json!({"chat_template_caps": {"supports_tools": false}}))
    });
    home.line(&format!("{RUN} --model llamacpp:m --base-url {}", dropping.url()))
        .fails(1, "its chat template has no place for them");
    assert!(dropping.requests().iter().all(|request| request.path.starts_with("/props")));
}

#[test]
fn a_prompts_tools_are_checked_previewed_and_left_out_of_a_direct_question() {
    let (home, mock) = (Home::new(), Mock::replying("Answer: 1"));
    home.write("typo.prompt", "--- tools\nfacts\ncalculat\n");
    home.on(&mock, "ask urea logp --prompt typo.prompt").fails(2, "line 3: there is no tool");

    let preview = home.on(&mock, &format!("{ASK} --dry-run --json")).ok().json();
    assert_eq!(preview["tools"][0]["schema"]["required"], json!(["expression"]));
    home.on(&mock, "prompt export logp --strategy tool-calling -o ask.py").fails(2, "cannot run");

    assert!(home.on(&mock, &format!("{ASK} --direct")).ok().stderr.contains("no tool is offered"));
    assert_eq!(mock.requests()[0].body["tools"], Value::Null);
}

#[test]
fn ablate_finds_the_tool_that_helps() {
    let mock = Mock::start(|request| match offered(request).contains(&"facts") {
        true if request.tool_results().is_empty() => Response::calling(&[("facts", "{}")]),
        true => {
            let weight = request.tool_results()[0].split("molecular_weight: ").nth(1).unwrap();
            Response::text(&format!("Answer: {}", weight.lines().next().unwrap()))
        }
        false => Response::text("Answer: 1"),
    });
    let home = Home::new();
    home.write("mine.prompt", "--- tools\ncalculate, facts\nconvert_unit\n");

    let line = "ablate --task molecular_weight --form value --prompt mine.prompt --limit 24 --json";
    let found = home.on(&mock, line).ok().json();
    let parts = found["parts"].as_array().unwrap().iter();
    assert_eq!(
        parts.map(|part| json!([part["text"], part["verdict"]])).collect::<Value>(),
        json!([
            ["calculate", "could be noise"],
            ["facts", "helps"],
            ["convert_unit", "could be noise"]
        ])
    );
}

#[test]
fn a_search_keeps_enough_requests_for_the_rounds_of_its_final_comparison() {
    let mock = Mock::start(|request| match request.tool_results().len() {
        _ if offered(request).is_empty() => Response::text(&format!("Rule {}.", request.number)),
        0 | 1 => Response::calling(&[SUM]),
        _ => Response::text("Answer: 1"),
    });
    let search = "optimize --task logp --form value --strategy tool-calling --max-requests 120";
    let found = Home::new().on(&mock, &format!("{search} --json")).ok().json();

    assert_eq!(found["test"]["n"], 5, "{found}");
    assert!(mock.requests().len() <= 120);
}

fn llama(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("set {variable} as .ci/run does"))
}

#[test]
#[ignore = "needs llama.cpp"]
fn llama_calls_a_tool_and_gets_its_result_through_both_routes() {
    // So small a model calls a tool only after it has been shown how.
    let shown = ["2+3", "7*8", "9-4"].map(|sum| {
        let call = format!(r#"{{"name": "calculate", "arguments": {{"expression": "{sum}"}}}}"#);
        format!("--- user\nWhat is {sum}?\n--- assistant\n<tool_call>\n{call}\n</tool_call>\n")
    });
    let home = Home::new();
    home.write(
        "sum.prompt",
        format!("--- tools\ncalculate\n{}--- user\nWhat is 12*15?", shown.concat()),
    );

    for model in ["llamacpp:smollm2", "anthropic:smollm2"] {
        let url = llama("CHEMPROMPT_TEST_LLAMA_TOOLS_URL");
        let ask =
            "ask aspirin molecular_weight --prompt sum.prompt --temperature 0 --max-tokens 40";
        let answer =
            home.line(&format!("{ask} --json --model {model} --base-url {url}")).ok().json();

        let reply = &answer["replies"][0];
        assert_eq!(reply["calls"][0]["name"], "calculate", "{answer}");
        assert_eq!(reply["calls"][0]["result"], "180", "{answer}");
        let [first, last] =
            [&reply["earlier"][0], reply].map(|one| one["usage"]["prompt"].as_u64());
        assert!(first.is_some() && last > first, "the server read no result: {answer}");
    }
}

#[test]
#[ignore = "needs llama.cpp"]
fn llama_with_a_template_that_drops_tools_is_refused() {
    let url = llama("CHEMPROMPT_TEST_LLAMA_URL");
    let line = format!("{RUN} --model llamacpp:smollm2 --base-url {url}");
    Home::new().line(&line).fails(1, "cannot call tools");
}
