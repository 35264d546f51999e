//! Holds today's binary to what release 0.1.0 printed and stored. `fixtures/release_1/record.py`
//! made the fixtures with that release; they are never renewed from a later one.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::mock::{Mock, Response};
use crate::pty::Pty;
use crate::support::{Home, Output, eventually};

/// The release's intervals and verdicts were not valid, so only their types are kept.
const CORRECTED: [&str; 4] = ["accuracy_ci", "difference_ci", "verdict", "summary"];
/// Sentences for people and estimates, where they are made anew and not read from the database.
const MADE_ANEW: [&str; 4] = ["why", "message", "seconds", "reply_tokens"];

/// How much of a recorded output must stay.
#[derive(Clone, Copy, PartialEq)]
enum Pin {
    Stored,
    Computed,
    TypesOnly,
}

/// A command, and what the release printed for it.
#[derive(Deserialize)]
struct Step {
    args: Vec<String>,
    json: Option<Value>,
    text: Option<String>,
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/release_1").join(name)
}

fn json_values(text: &str) -> Vec<Value> {
    serde_json::Deserializer::from_str(text).into_iter().map(Result::unwrap).collect()
}

fn recorded(name: &str) -> Vec<Value> {
    json_values(&fs::read_to_string(fixture(name)).unwrap())
}

/// The files of someone who used the release. The mock is their proxy, so that the server's
/// address, which is part of every cache key, is the same whatever port the mock has.
struct User {
    home: Home,
    mock: Mock,
}

impl User {
    fn new() -> Self {
        let home = Home::new();
        for entry in fs::read_dir(fixture("home")).unwrap().map(Result::unwrap) {
            home.write(entry.file_name().to_str().unwrap(), fs::read(entry.path()).unwrap());
        }
        home.write("tuned.session", fs::read(fixture("tuned.session")).unwrap());

        let mock = Mock::start(|request| match request.body {
            Value::Null => Response::json(200, json!({"data": [{"id": "small"}]})),
            _ => Response::text("<text>Count with care.</text>"),
        });
        Self { home, mock }
    }

    fn with_database() -> Self {
        let user = Self::new();
        user.home.write("test.db", fs::read(fixture("format_1.db")).unwrap());
        user
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = self.home.command(args);
        command.env("CHEMPROMPT_CONFIG", "config.toml");
        command.env("HTTP_PROXY", self.mock.url().trim_end_matches("/v1"));
        command
    }

    /// Runs the recorded commands in order, and reports every difference at once.
    fn replay(&self, name: &str, pin: Pin) {
        let mut faults = Vec::new();
        for step in recorded(name) {
            let step: Step = serde_json::from_value(step).unwrap();
            let args: Vec<_> = step.args.iter().map(String::as_str).collect();
            let place = format!("`{}`", args.join(" "));
            let asked_before = self.mock.requests().len();
            let output = Output::of(&mut self.command(&args));

            if pin != Pin::TypesOnly && self.mock.requests().len() > asked_before {
                faults.push(format!("{place} asked the server, though its replies are stored"));
            } else if output.status != 0 {
                faults.push(format!("{place} ended with {}: {}", output.status, output.stderr));
            } else if let Some(then) = &step.json {
                faults.extend(differences(then, &json_values(&output.stdout).into(), pin, &place));
            } else if step.text.as_ref() != Some(&output.stdout) {
                faults.push(format!("{place} printed {:?}, not {:?}", output.stdout, step.text));
            }
        }
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }
}

/// Where today's JSON breaks a program that was written for the release's. Fields may be added.
fn differences(then: &Value, now: &Value, pin: Pin, place: &str) -> Vec<String> {
    let is_kept = match (then, now) {
        (Value::Object(then), Value::Object(now)) => {
            let of_field = |(name, then): (&String, &Value)| match now.get(name) {
                Some(now) => differences(then, now, pin_of(name, pin), &format!("{place}.{name}")),
                None => vec![format!("{place}.{name} is gone")],
            };
            return then.iter().flat_map(of_field).collect();
        }
        (Value::Array(then), Value::Array(now)) if pin == Pin::TypesOnly => then
            .iter()
            .all(|then| now.iter().any(|now| differences(then, now, pin, place).is_empty())),
        (Value::Array(then), Value::Array(now)) if then.len() == now.len() => {
            let of_item = |at| differences(&then[at], &now[at], pin, &format!("{place}[{at}]"));
            return (0..then.len()).flat_map(of_item).collect();
        }
        (Value::Null, _) if pin == Pin::TypesOnly => true,
        _ if pin == Pin::TypesOnly => std::mem::discriminant(then) == std::mem::discriminant(now),
        (Value::Number(then), Value::Number(now)) if then.is_f64() => {
            (then.as_f64().unwrap() - now.as_f64().unwrap()).abs() < 1e-9
        }
        _ => then == now,
    };
    if is_kept { Vec::new() } else { vec![format!("{place} was {then} and is {now}")] }
}

fn pin_of(field: &str, outer: Pin) -> Pin {
    // A case's reference replies are graded each time that they are shown.
    if outer == Pin::Stored && field == "checkpoints" {
        return Pin::Computed;
    }

    let is_made_anew = outer == Pin::Computed && MADE_ANEW.contains(&field);
    if is_made_anew || CORRECTED.contains(&field) { Pin::TypesOnly } else { outer }
}

#[test]
fn only_added_fields_and_corrected_values_pass_for_the_same() {
    let then = json!({"n": 2, "rows": [{"score": 0.5}], "verdict": "better"});
    let breaks = |now: Value| differences(&then, &now, Pin::Stored, "").len();

    assert_eq!(breaks(json!({"n": 2, "rows": [{"score": 0.5, "new": 1}], "verdict": "noise"})), 0);
    assert_eq!(breaks(json!({"n": 2.0, "rows": [{"score": 0.6}], "verdict": null})), 3);
    assert_eq!(breaks(json!({"rows": [], "verdict": "better"})), 2);
}

#[test]
fn its_database_opens_whole() {
    User::with_database().replay("database.jsonl", Pin::Stored);
}

#[test]
fn its_exported_session_opens_whole() {
    User::new().replay("session.jsonl", Pin::Stored);
}

#[test]
fn its_cached_replies_answer_with_no_request() {
    let user = User::with_database();
    user.replay("cache.jsonl", Pin::Computed);

    let never_asked = ["ask", "paclitaxel", "hbond_donors", "--temperature", "0.1"];
    Output::of(&mut user.command(&never_asked)).ok();
    assert_eq!(user.mock.requests().len(), 3);
}

#[test]
fn its_config_task_file_prompt_and_case_mean_the_same() {
    User::new().replay("files.jsonl", Pin::Computed);
}

#[test]
fn commands_whose_output_varies_keep_their_fields() {
    User::with_database().replay("shapes.jsonl", Pin::TypesOnly);
}

#[test]
fn the_tui_opens_where_it_was_left() {
    let user = User::with_database();
    user.home.write("config.toml", "[endpoints.lab]\nbase_url = 'http://lab.invalid/v1'");

    let mut pty = Pty::start(&user.command(&[]));
    pty.wait_for("A draft that was never run.").send("\x12");

    eventually("a request", || !user.mock.requests().is_empty());
    let request = &user.mock.requests()[0];
    assert!(request.says("my-alcohol") && request.says("A draft that was never run."));
    assert_eq!(request.body["model"], "large");
    assert_eq!(request.body["temperature"], 0.3);
}

#[test]
fn its_built_in_questions_are_asked_as_before() {
    let questions = Home::new().line("questions --split all --json").ok().json_lines();
    let text = |question: &Value, name: &str| question[name].as_str().unwrap_or("").to_owned();
    let today: HashMap<_, _> =
        questions.iter().map(|one| ((text(one, "task"), text(one, "material")), one)).collect();

    let mut faults = Vec::new();
    for line in recorded("questions.jsonl") {
        let sample = &line["sample"];
        let task = text(sample, "task");
        for (material, digest) in line["digests"].as_object().unwrap() {
            let place = format!("{task} of {material}");
            let Some(question) = today.get(&(task.clone(), material.clone())) else {
                faults.push(format!("{place} is gone"));
                continue;
            };

            let fields = ["id", "split", "truth", "key", "text"].map(|name| text(question, name));
            let bytes = Sha256::digest(fields.join("\n"));
            if *digest != format!("{bytes:x}")[..8] {
                faults.push(format!("{place} has changed: {question}"));
            }
            if sample["material"] == *material {
                faults.extend(differences(sample, question, Pin::Stored, &place));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Words are read in order, so the help appears only if all before `--help` was accepted.
#[test]
fn every_command_still_takes_its_flags() {
    let home = Home::new();
    for line in fs::read_to_string(fixture("flags.txt")).unwrap().lines() {
        let output = home.line(&format!("{line} --help"));
        assert_eq!(output.status, 0, "{line}: {}", output.stderr);
    }

    home.line("run --no-such-flag --help").fails(2, "--no-such-flag");
    home.line("report --format no-such-format --help").fails(2, "no-such-format");
}
