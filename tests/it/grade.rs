//! `chemprompt grade`, and through it every file of labelled replies.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::Home;

/// An expected score of null stands for any score below 1.
fn meets(graded: &Value, expected: &Value) -> bool {
    expected.as_object().unwrap().iter().all(|(key, wanted)| match key.as_str() {
        "score" if wanted.is_null() => graded[key].as_f64().is_some_and(|score| score < 1.0),
        "score" => graded[key].as_f64() == wanted.as_f64(),
        _ => graded[key] == *wanted,
    })
}

/// A task file with the name of a file of replies holds its tasks. A line with `known` says how it
/// is still misread, and must lose that mark once it is read rightly.
#[test]
fn labelled_replies_get_their_grades() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/replies");
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let (mut misread, mut total) = (Vec::new(), 0);
    for file in files.filter(|file| file.extension().is_some_and(|ending| ending == "jsonl")) {
        let tasks = file.with_extension("toml");
        let mut args = vec!["grade", file.to_str().unwrap()];
        if tasks.exists() {
            args.extend(["--data", tasks.to_str().unwrap()]);
        }
        let graded = Home::new().run(&args).ok().json_lines();
        let lines = std::fs::read_to_string(&file).unwrap();
        assert_eq!(graded.len(), lines.lines().count());
        for (line, graded) in lines.lines().zip(graded) {
            total += 1;
            let labelled: Value = serde_json::from_str(line).unwrap();
            let is_known_misreading = labelled["known"].is_string();
            if meets(&graded, &labelled["expect"]) == is_known_misreading {
                misread.push(format!("{line}\n  {graded}"));
            }
        }
    }
    assert!(total > 0 && misread.is_empty(), "of {total}:\n{}", misread.join("\n"));
}

#[test]
fn a_line_may_be_sparse_and_come_from_windows() {
    let input = "\u{feff}{\"id\": 7, \"task\": \"density\", \"truth\": 1.26, \"reply\": \"1261 kg/m³\"}\r\n\r\n\
        {\"task\": \"logp\", \"truth\": null, \"options\": null, \"reply\": null, \"cut_off\": true}";
    let lines = Home::new().run_with_input(&["grade"], input).ok().json_lines();
    let read = json!({"id": 7, "answered": true, "choice": null, "extracted": "1.261", "score": 1.0,
        "why": "1.261 g/cm³ agrees with the truth, 1.26 g/cm³", "unanswered": null,
        "rule_score": 1.0, "judge_score": null});
    let cut = json!({"id": 3, "answered": false, "choice": null, "extracted": null, "score": null,
        "why": "cut off before an answer", "unanswered": "cut_off",
        "rule_score": null, "judge_score": null});
    assert_eq!(lines, [read, cut]);
}

#[test]
fn a_bad_line_is_named_and_the_others_are_graded() {
    let bad = [
        (r#"{"task": "#, "EOF"),
        ("[1]", "not a JSON object"),
        (r#"{"task": "densty", "truth": "1", "reply": ""}"#, "density"),
        (r#"{"task": "density", "truth": "1", "response": ""}"#, "missing field `reply`"),
        (r#"{"task": "density", "truth": "heavy", "reply": ""}"#, "a plain number"),
        (r#"{"task": "logp", "truth": "1", "options": [1], "reply": ""}"#, "five entries"),
        (r#"{"task": "logp", "truth": "9", "options": [1, 2, 3, 4, 5], "reply": ""}"#, "no option"),
    ];
    let good = r#"{"id": "last", "task": "metallic", "truth": "Yes", "reply": "yes"}"#;
    let input = format!("{}\n{good}\n", bad.map(|(line, _)| line).join("\n"));
    let output = Home::new().run_with_input(&["grade"], input).fails(2, "line 1:");
    assert_eq!(output.stderr.lines().count(), bad.len());
    for ((said, (_, cause)), number) in output.stderr.lines().zip(bad).zip(1..) {
        assert!(said.contains(&format!("line {number}:")) && said.contains(cause), "{said}");
    }
    assert_eq!(output.json()["score"], 1.0);
}

#[test]
fn a_truth_of_nan_is_unknown_but_the_word_in_a_text_stays() {
    let input = r#"{"id": "\" NaN", "task": "density", "truth": NaN, "reply": "Answer: 1.1"}"#;
    let line = Home::new().run_with_input(&["grade"], input).ok().json();
    assert_eq!([&line["id"], &line["extracted"]], ["\" NaN", "1.1"]);
    assert_eq!(line["score"], Value::Null);
}

#[test]
fn a_missing_file_is_bad_input() {
    Home::new().run(&["grade", "absent.jsonl"]).fails(2, "cannot read absent.jsonl");
}
