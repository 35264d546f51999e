//! `models`, `doctor`, keys and proxies through the real binary, and `ask` against llama.cpp.

use serde_json::{Value, json};

use crate::mock::{Mock, Response};
use crate::support::{Home, Output};

const KEY: &str = "sk-test-0123456789";

fn offering(name: &'static str) -> Mock {
    Mock::start(move |request| match request.path.as_str() {
        "/v1/models" => Response::json(200, json!({"data": [{"id": name}]})),
        _ => Response::text("OK"),
    })
}

/// A home whose config has the endpoint `lab`, with its key in `LAB_KEY`.
fn home_with_lab(mock: &Mock) -> Home {
    let (home, url) = (Home::new(), mock.url());
    let config =
        format!("model = 'lab:m'\n[endpoints.lab]\nbase_url = '{url}'\nkey_variable = 'LAB_KEY'");
    home.write(".config/chemprompt/config.toml", config);
    home
}

fn with_keys(home: &Home, args: &[&str]) -> Output {
    Output::of(home.command(args).env("LAB_KEY", KEY).env("OPENAI_API_KEY", KEY))
}

fn check(report: &Value, name: &str) -> Value {
    report["checks"].as_array().unwrap().iter().find(|c| c["check"] == name).unwrap().clone()
}

#[test]
fn models_lists_sizes_and_providers_without_asking_any() {
    let mock = offering("m");
    let home = home_with_lab(&mock);
    let listing = home.run(&["models", "--json"]).ok().json();
    let lab = json!({
        "name": "lab", "base_url": mock.url(), "key_variable": "LAB_KEY", "missing_key": "LAB_KEY",
        "configured": true
    });
    assert_eq!((&listing["default"], &listing["providers"][0]), (&json!("lab:m"), &lab));
    let embedded = listing["embedded"].as_array().unwrap();
    assert_eq!(embedded.is_empty(), !cfg!(feature = "local"));
    assert!(embedded.iter().all(|size| size["downloaded"] == false));
    let table = with_keys(&home, &["models"]).ok().stdout;
    assert!(table.contains("from LAB_KEY") && table.contains("needs GEMINI_API_KEY"), "{table}");
    assert!(!table.contains(KEY) && mock.requests().is_empty());
}

#[test]
fn models_lists_what_a_server_offers_and_a_key_stays_with_its_endpoint() {
    let (lab, other) = (offering("big"), offering("odd\u{1b}[2J"));
    let home = home_with_lab(&lab);
    let listing = with_keys(&home, &["models", "lab", "--json"]).ok().json();
    assert_eq!(listing, json!({"provider": "lab", "models": ["lab:big"]}));
    assert_eq!(lab.requests()[0].header("authorization").unwrap(), format!("Bearer {KEY}"));
    let names = with_keys(&home, &["models", "--base-url", &other.url()]).ok().stdout;
    assert_eq!(names, "openai:odd␛[2J\n");
    with_keys(&home, &["models", "lab", "--base-url", &other.url()]).ok();
    assert!(!format!("{:?}", other.requests()).contains(KEY));
    home.run(&["models", "lab"]).fails(2, "LAB_KEY");
    home.run(&["models", "labb"]).fails(2, "Did you mean \"lab\"?");
}

#[test]
fn plain_http_on_loopback_needs_no_certificates_and_takes_no_proxy() {
    let (mock, proxy, home) = (offering("m"), offering("proxied"), Home::new());
    let mut command = home.command(&["models", "--base-url", &mock.url()]);
    command.env("SSL_CERT_FILE", home.path("none")).env("SSL_CERT_DIR", home.path("none"));
    command.env("HTTP_PROXY", proxy.url()).env("ALL_PROXY", proxy.url());
    assert_eq!(Output::of(&mut command).ok().stdout, "openai:m\n");
    assert!(proxy.requests().is_empty());
}

#[test]
fn doctor_passes_a_sound_set_up() {
    let mock = offering("m");
    let report = with_keys(&home_with_lab(&mock), &["doctor", "--json"]).ok().json();
    assert_eq!(report["ok"], true);
    // The model has no price, which is worth a note.
    for (name, status) in [("config", "ok"), ("database", "ok"), ("model", "note")] {
        assert_eq!(check(&report, name)["status"], status, "{report}");
    }
    let text = Home::new().run(&["doctor", "--base-url", &mock.url()]).ok().stdout;
    assert!(text.contains("offers 1 model"), "{text}");
}

#[test]
fn doctor_finds_a_wrong_key_and_a_corrupt_database() {
    let mock = Mock::scripted([Response::error(401, &format!("wrong key {KEY}"))]);
    let home = home_with_lab(&mock);
    home.write("test.db", "not a database ".repeat(100));
    let output = with_keys(&home, &["doctor", "--json"]);
    let report = output.json();
    assert_eq!((output.status, &report["ok"]), (1, &json!(false)));
    assert_eq!(check(&report, "database")["status"], "problem");
    assert!(check(&report, "model")["detail"].as_str().unwrap().contains("LAB_KEY"));
    assert!(!output.stdout.contains(KEY));
}

#[test]
fn a_broken_config_is_bad_input_and_a_finding_of_doctor() {
    let home = Home::new();
    home.write("c.toml", "\nmodle = 'x'");
    home.run(&["models", "--config", "c.toml"]).fails(2, "c.toml, line 2");
    home.run(&["models", "--config", "absent.toml"]).fails(2, "absent.toml");
    Output::of(home.command(&["models"]).env("CHEMPROMPT_CONFIG", "not-yet.toml")).ok();
    let output = home.run(&["doctor", "--config", "c.toml"]);
    assert!(output.status == 1 && output.stdout.contains("Did you mean \"model\"?"), "{output:?}");
}

/// Runs a command against llama.cpp's OpenAI route, then against its Anthropic route.
fn on_llama(home: &Home, args: &[&str]) -> [Output; 2] {
    let url = std::env::var("CHEMPROMPT_TEST_LLAMA_URL")
        .expect("start .ci/llama_server.sh and set CHEMPROMPT_TEST_LLAMA_URL to what it prints");
    ["openai:smollm2", "anthropic:smollm2"]
        .map(|model| home.run(&[args, &["--model", model, "--base-url", &url]].concat()))
}

#[test]
#[ignore = "needs llama.cpp"]
fn llama_gives_the_same_reply_through_both_routes() {
    let ask =
        "ask aspirin molecular_weight --strategy zero-shot --temperature 0 --max-tokens 8 --json";
    let replies = on_llama(&Home::new(), &ask.split(' ').collect::<Vec<_>>())
        .map(|output| output.ok().json()["replies"][0].clone());
    assert!(replies[0]["text"].as_str().unwrap().len() > 3, "{replies:?}");
    assert_eq!(replies[0]["text"], replies[1]["text"]);
    assert!(replies.iter().all(|reply| reply["cached"] == false));
}

#[test]
#[ignore = "needs llama.cpp"]
fn llama_lists_its_model_and_passes_doctor() {
    for output in on_llama(&Home::new(), &["models"]) {
        assert!(output.ok().stdout.ends_with(":smollm2\n"));
    }
    for output in on_llama(&Home::new(), &["doctor"]) {
        assert!(output.ok().stdout.contains("answered in"));
    }
}

#[test]
#[ignore = "needs llama.cpp"]
fn llama_finds_a_long_prompt_too_long() {
    let home = Home::new();
    home.write("long.prompt", "Think well. ".repeat(3000) + "{{ question }}");
    for output in on_llama(&home, &["ask", "aspirin", "logp", "--prompt", "long.prompt"]) {
        output.fails(1, "too long");
    }
}

#[test]
fn a_reply_that_a_filter_cut_is_declined_and_stays_in_the_denominator() {
    let mock = Mock::start(|request| match request.number {
        0 => Response::error(400, "Invalid prompt: we've limited access for safety reasons"),
        _ => Response::finishing("Answer: A", "content_filter: PROHIBITED_CONTENT"),
    });
    let run = "run --strategy zero-shot --task logp --limit 10 --json";
    let result = Home::new().on(&mock, run).ok().json()["results"][0].clone();
    let figures = ["n", "errors", "accuracy", "capability"].map(|name| result[name].as_f64());
    assert_eq!(figures, [10.0, 0.0, 0.0, 0.0].map(Some), "{result}");
}
