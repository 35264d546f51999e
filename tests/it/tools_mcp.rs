//! Tools of MCP servers: a scripted one in `sh`, and the example in Python.

use std::process::{Command, Stdio};

use serde_json::json;

use crate::mock::{Mock, Request, Response};
use crate::support::{Home, Output, eventually};
use crate::tools::offered;

const RUN: &str = "run --task logp --prompt lab.prompt --limit 4 --json";
const ASK: &str = "ask aspirin logp --prompt lab.prompt --json";
const SERVER: &str = "command = 'sh'\nargs = ['server.sh']";

/// The name of a file beside the config, where servers run.
fn beside(name: &str) -> String {
    format!(".config/chemprompt/{name}")
}

fn home_with_server(settings: &str) -> Home {
    let home = Home::new();
    home.write(&beside("config.toml"), format!("[mcp_servers.lab]\n{settings}"));
    home.write(&beside("server.sh"), include_str!("../fixtures/mcp_server.sh"));
    home.write("lab.prompt", "--- tools\nlab.probe\n--- user\n{{ question }}");
    home
}

fn lines(home: &Home, name: &str) -> Vec<String> {
    let text = std::fs::read_to_string(home.path(&beside(name))).unwrap_or_default();
    text.lines().map(str::to_owned).collect()
}

/// Makes these calls of `probe`, and then answers.
fn probing(request: &Request, hows: &[&str]) -> Response {
    if !request.tool_results().is_empty() {
        return Response::text("Answer: A");
    }
    let arguments: Vec<String> = hows.iter().map(|how| json!({"how": how}).to_string()).collect();
    Response::calling(&arguments.iter().map(|one| ("probe", one.as_str())).collect::<Vec<_>>())
}

#[track_caller]
fn assert_none_is_left(home: &Home) {
    let pids = lines(home, "pids");
    assert!(!pids.is_empty());
    // In a container nothing may collect an orphan that has ended, which then stays a zombie.
    let is_running = |pid: &String| {
        let state = Output::of(Command::new("ps").args(["-o", "stat=", "-p", pid])).stdout;
        !state.trim().is_empty() && !state.trim().starts_with('Z')
    };
    eventually("the servers to end", || !pids.iter().any(is_running));
}

#[test]
fn results_are_stored_so_that_nothing_later_needs_the_server() {
    let (home, mock) =
        (home_with_server(SERVER), Mock::start(|request| probing(request, &["well"])));
    let first = home.on(&mock, RUN).ok().json()["results"][0].clone();
    assert_eq!(first["calls_by_tool"], json!({"probe": 4}));
    assert_eq!(lines(&home, "pids").len(), 1);

    // Each call gives another reading, so a second one would lead to new requests.
    home.line("sessions export default moved").ok();
    home.line("sessions import moved --db other.db").ok();
    home.on(&mock, RUN).ok();
    home.on(&mock, &format!("{RUN} --db other.db")).ok();
    assert_eq!((mock.requests().len(), lines(&home, "calls").len()), (8, 4));

    home.write(&beside("server.sh"), include_str!("../fixtures/mcp_server.sh"));
    home.on(&mock, RUN).ok();
    assert_eq!((mock.requests().len(), lines(&home, "calls").len()), (12, 8));
    assert_none_is_left(&home);

    home.write(&beside("config.toml"), "");
    assert_eq!(home.line("rescore 1 --json").ok().json()["results"][0], first);
    let exported = home.line("export 1 --db other.db").ok().json_lines();
    assert!(
        exported[0]["replies"][0]["calls"][0]["result"].as_str().unwrap().starts_with("reading")
    );
}

#[test]
fn a_server_gets_no_key_and_its_standard_error_goes_to_the_log() {
    let own = "env = { MODE = 'fast' }\npass_variables = ['LIMS_TOKEN']";
    let home = home_with_server(&format!("{SERVER}\n{own}"));
    let mock = Mock::start(|request| probing(request, &["well"]));
    let mut command = home.command_on(&mock, ASK);
    command.env("OPENAI_API_KEY", "sk-secret").env("HF_TOKEN", "hf-secret");
    let output = Output::of(command.env("LIMS_TOKEN", "7").env("CHEMPROMPT_LOG", "log")).ok();

    let environment = lines(&home, "environment").join("\n");
    assert!(environment.contains("MODE=fast") && environment.contains("LIMS_TOKEN=7"));
    assert!(
        !environment.contains("secret") && !environment.contains("CHEMPROMPT"),
        "{environment}"
    );

    let noise = "a line on standard error";
    assert!(!output.stderr.contains(noise) && !output.stdout.contains(noise));
    assert!(std::fs::read_to_string(home.path("log")).unwrap().contains(noise));

    let greedy = home_with_server(&format!("{SERVER}\npass_variables = ['OPENAI_API_KEY']"));
    greedy.on(&mock, ASK).fails(2, "OPENAI_API_KEY holds the key of a model");
}

#[test]
fn errors_go_back_to_the_model_and_a_long_result_is_cut() {
    let mock = Mock::start(|request| probing(request, &["fail", "refuse", "long", "file"]));
    home_with_server(SERVER).on(&mock, ASK).ok();

    let request = &mock.requests()[1];
    let results = request.tool_results();
    assert_eq!(results[..2], ["Error: no such sample", "Error: how is wrong"]);
    assert!(results[2].len() <= 8000 && results[2].ends_with("has 50000 bytes]"));
    assert_eq!(results[3], "pKa 4.7");
}

#[test]
fn a_server_without_a_handshake_is_used_too() {
    let home = home_with_server(&format!("{SERVER}\nenv = {{ ERA = 'new' }}"));
    let mock = Mock::start(|request| probing(request, &["well"]));
    home.on(&mock, ASK).ok();

    assert_eq!(mock.requests()[1].tool_results(), ["reading 1"]);
    assert!(lines(&home, "calls")[0].contains("2026-07-28"));
    assert_none_is_left(&home);
}

#[test]
fn a_server_that_waits_for_the_terminal_is_ended_while_the_run_goes_on() {
    let home = home_with_server(&format!("{SERVER}\ntimeout = 1"));
    let mock = Mock::start(|request| match request.number {
        0 => probing(request, &["prompt"]),
        _ => Response::events([]).stalled(),
    });
    let mut command = home.command_on(&mock, RUN);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("the call", || home.path(&beside("calls")).exists());

    assert_none_is_left(&home);
    assert_eq!(child.try_wait().unwrap(), None);
    child.kill().and_then(|()| child.wait()).unwrap();
}

#[test]
fn a_server_that_hangs_dies_or_floods_costs_one_question() {
    for (how, limit, saying) in [
        ("hang", 5, "no result in 5s"),
        ("die", 60, "ended without"),
        ("flood", 60, "wrote more than"),
    ] {
        let home = home_with_server(&format!("{SERVER}\ntimeout = {limit}"));
        let mock = Mock::start(move |request| {
            probing(request, &[if request.number == 0 { how } else { "well" }])
        });
        let result = home.on(&mock, RUN).json()["results"][0].clone();
        assert_eq!((&result["n"], &result["errors"]), (&json!(3), &json!(1)), "{how}");
        assert!(home.line("export").ok().stdout.contains(saying), "{how}");
        assert_none_is_left(&home);

        home.write(&beside("mended"), "");
        assert_eq!(home.line("run --resume --json").ok().json()["results"][0]["n"], 4);
        assert_eq!(mock.requests().len(), 8);
    }
}

#[test]
fn no_signal_leaves_a_server_running_or_loses_a_finished_call() {
    for signal in ["-INT", "-TERM", "-KILL"] {
        let home = home_with_server(SERVER);
        let mock = Mock::start(|request| probing(request, &["well", "hang"]));
        let mut command = home.command_on(&mock, &RUN.replace("--limit 4", "--limit 1"));
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        eventually("the second call", || home.path(&beside("hanging")).exists());

        Output::of(&mut home.shell(&format!("kill {signal} {}", child.id()))).ok();
        child.wait().unwrap();
        assert_none_is_left(&home);

        home.write(&beside("mended"), "");
        home.line("run --resume").ok();
        assert_eq!(mock.requests()[1].tool_results(), ["reading 1", "reading 3"]);
    }
}

#[test]
fn only_the_config_names_a_program() {
    let (home, mock) =
        (home_with_server(SERVER), Mock::start(|request| probing(request, &["die"])));
    home.on(&mock, RUN);
    home.line("sessions export default moved").ok();

    let stranger = home_with_server(SERVER);
    stranger.write("moved", std::fs::read(home.path("moved")).unwrap());
    for line in
        ["sessions import moved --db new.db", "report 1 --db new.db", "rescore 1 --db new.db"]
    {
        assert!(stranger.line(line).status < 2, "{line}");
    }
    stranger.write(&beside("config.toml"), "");
    stranger.line("run --resume 1 --db new.db").fails(2, "calls the MCP server lab");

    stranger.write("lab.prompt", format!("--- tools\nsh {}", beside("server.sh")));
    stranger.on(&mock, ASK).fails(2, "there is no tool or MCP server \"sh\"");
    assert!(lines(&stranger, "pids").is_empty());
}

#[test]
fn tools_are_listed_and_get_names_that_providers_take() {
    let (home, mock) = (home_with_server(SERVER), Mock::replying("Answer: A"));
    assert_eq!(home.line("tools --json").ok().json_lines()[6]["name"], "lab.nmr.shift");

    home.write("lab.prompt", "--- tools\nlab\nlab.nmr.shift\nfacts");
    home.on(&mock, ASK).ok();
    assert_eq!(offered(&mock.requests()[0]), ["probe", "nmr_shift", "facts_2", "facts"]);
    let schema = &mock.requests()[0].body["tools"][0]["function"]["parameters"];
    assert_eq!(*schema, json!({"type": "object", "properties": {}}));

    home.write("lab.prompt", "--- tools\nlab.prob");
    home.on(&mock, ASK).fails(2, "Did you mean \"probe\"?");
}

#[test]
fn a_server_that_does_not_start_is_found_before_anything_is_asked() {
    let mock = Mock::replying("Answer: A");
    for (settings, saying) in [
        ("command = './absent'", "lab cannot be started"),
        ("command = 'false'", "CHEMPROMPT_LOG"),
        ("command = 'sleep'\nargs = ['600']\nstart_timeout = 0.2", "raise its start_timeout"),
        ("args = []", "missing field `command`"),
    ] {
        home_with_server(settings).on(&mock, RUN).fails(2, saying);
    }
    assert!(mock.requests().is_empty());
}

#[test]
#[ignore = "needs Python with mcp and rdkit"]
fn the_example_server_gives_rdkits_results() {
    let python = std::env::var("CHEMPROMPT_TEST_PYTHON").expect("set it as .ci/run does");
    let home = home_with_server(&format!("command = '{python}'\nargs = ['rdkit_server.py']"));
    home.write(&beside("rdkit_server.py"), include_str!("../../examples/rdkit_server.py"));
    home.write("lab.prompt", "--- tools\nlab");

    let esterify = "[C:1](=[O:2])[OH].[OH:3][CH2:4]>>[C:1](=[O:2])[OH0:3][CH2:4]";
    let reaction = json!({"reaction_smarts": esterify, "reactants": ["CC(=O)O", "CCO"]});
    let mock = Mock::scripted([
        Response::calling(&[
            ("exact_mass", r#"{"smiles":"CC(=O)Oc1ccccc1C(=O)O"}"#),
            ("react", &reaction.to_string()),
            ("exact_mass", r#"{"smiles":"C1CC"}"#),
            ("exact_mass", "{}"),
        ]),
        Response::text("Answer: A"),
    ]);
    let output = home.on(&mock, ASK).ok();
    assert!(!output.stderr.contains("SMILES Parse Error"), "{output:?}");

    let request = &mock.requests()[1];
    assert_eq!(offered(request), ["exact_mass", "react"]);
    let results = request.tool_results();
    assert_eq!(results[..2], ["180.0423", "CCOC(C)=O"]);
    assert!(
        results[2].starts_with("Error") && results[2].contains("not a valid SMILES"),
        "{results:?}"
    );
    assert!(results[3].starts_with("Error") && results[3].contains("smiles"), "{results:?}");
}
